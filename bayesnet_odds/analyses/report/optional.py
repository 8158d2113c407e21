"""Work that is left out if it would be slow. `explain` loads this, so it imports little."""

from collections.abc import Callable
from typing import TypeVar

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.engine import within
from bayesnet_odds.errors import CaseError

T = TypeVar("T")


def if_possible(seconds: float, work: Callable[[], T]) -> T | None:
    """Do optional work, unless it is too slow, too large, or cannot be done for this case."""
    try:
        return within(seconds, work)
    except CaseError:
        return None


def alone(result: Decomposition, seconds: float) -> list[float] | None:
    """Return each step's weight by itself, unless that would take too long."""
    if result.samples or result.joined:
        return None
    return if_possible(seconds, lambda: list(result.weigher().alone.tolist()))
