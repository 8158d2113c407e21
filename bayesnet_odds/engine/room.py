"""The memory budget for arrays that an analysis makes outside any plan."""

from bayesnet_odds.engine.schedule import budget
from bayesnet_odds.errors import TooLargeError
from bayesnet_odds.model.numbers import bytes_text


def room_left(memory: float | None, need: int, work: str, advice: str = "") -> float:
    """Return what is left of a budget after `need` bytes for some `work`, or refuse that work."""
    whole = budget(memory)
    if need >= whole:
        raise TooLargeError(
            f"{work} needs about {bytes_text(need)} of memory and the budget is "
            f"{bytes_text(whole)}; raise it (--memory){advice}",
            estimate=need,
        )
    return whole - need
