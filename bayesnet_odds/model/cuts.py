"""Cuts: the boundaries between a node's states, so that a number can stand for a state."""

import bisect
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import counted, shown
from bayesnet_odds.model.numbers import is_number_text, parse_number

if TYPE_CHECKING:
    from bayesnet_odds.model.kinds.base import Kind


def parse_cuts(
    written: object, states: Sequence[str] | None, kind: type["Kind"]
) -> tuple[float, ...]:
    """Read one rising number between each two states, which may not be known yet."""
    if not kind.is_discrete:
        raise ModelError("only a node with states has cuts; remove them")
    if not is_list(written):
        raise ModelError(f"{shown(written)} is not a list; write the cuts as in [40, 65]")
    cuts = tuple([float(parse_number(cut, ModelError, signed=True)) for cut in written])
    if states and len(cuts) != len(states) - 1:
        raise ModelError(
            f"the list has {counted(len(cuts), 'cut')} for {counted(len(states), 'state')}; "
            "give one between each two states"
        )
    if list(cuts) != sorted(set(cuts)):
        raise ModelError("the numbers do not rise; list them from the lowest, each once")
    for place, state in enumerate(states or ()):
        if is_number_text(state) and _place_of(state, cuts) != place:
            raise ModelError(
                f"the number {state} names one state and falls in another; rename that state"
            )
    return cuts


def state_of_number(
    written: object, states: Sequence[str], cuts: Sequence[float] | None
) -> str | None:
    """Return the state in which a number falls, or ``None`` if cuts do not apply.

    Examples
    --------
    >>> [state_of_number(age, ["young", "middle", "old"], [40, 65]) for age in (39.9, "65", "old")]
    ['young', 'old', None]
    """
    if not cuts or isinstance(written, bool | np.bool_):
        return None
    try:
        return states[_place_of(written, cuts)]
    except Error:
        return None


def _place_of(number: object, cuts: Sequence[float]) -> int:
    return bisect.bisect(cuts, float(parse_number(number, ModelError, signed=True)))
