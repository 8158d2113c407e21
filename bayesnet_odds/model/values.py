"""What a value means: the one rule for findings, the cells of a table and pgmpy's names.

A value names a state if it is spelled like it or, failing that, if the two mean the same number,
interval or truth. A value that names no state may stand for a missing one.
"""

import re
from collections.abc import Collection, Hashable, Sequence
from decimal import Decimal

import numpy as np

from bayesnet_odds.errors import Error
from bayesnet_odds.model.inputs import is_list, text_of
from bayesnet_odds.model.names import candidates, fold, match

MISSING_MARKERS = frozenset({"NA", "na", "NaN", "NAN", "nan", "N/A", "n/a", "#N/A", "<NA>", "?"})
"""What R, pandas, spreadsheets and Weka write for a missing value."""

TRUTH_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_TRUTHS = TRUTH_WORDS | {"y": True, "t": True, "n": False, "f": False, 1: True, 0: False}

# With a leading zero, as in 007, digits are a code and not a number.
_NUMBER = r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,3})?"
_INTERVAL = re.compile(rf"([\[(])\s*({_NUMBER}|-inf)\s*,\s*({_NUMBER}|inf)\s*([\])])")


def meaning(value: object) -> Hashable:
    """Return what is left of a value without its spelling: a number, an interval or a word.

    Examples
    --------
    >>> meaning(1.0) == meaning("1"), meaning("(0,10]") == meaning("(0.0, 10.0]")
    (True, True)
    >>> meaning("007") == meaning(7)
    False
    """
    text = fold(text_of(value))
    if re.fullmatch(_NUMBER, text):
        return Decimal(text)
    if interval := _INTERVAL.fullmatch(text):
        opening, low, high, closing = interval.groups()
        return opening, Decimal(low), Decimal(high), closing
    return text


def matching_states(value: object, states: Sequence[str]) -> list[str]:
    """List the states that a value could mean; exactly one is a match.

    Examples
    --------
    >>> matching_states(2.0, ["1", "2"]), matching_states("TRUE", ["yes", "no"])
    (['2'], ['yes'])
    >>> matching_states(0, ["yes", "no"]), matching_states("no", ["F", "M"])
    (['no'], [])
    """
    if found := candidates(value, states):
        return found
    if value is None or is_list(value):
        return []
    meant, meanings = meaning(value), {state: meaning(state) for state in states}
    if found := [state for state in states if meanings[state] == meant]:
        return found
    if meant not in _TRUTHS:
        return []
    # A letter or a digit is a truth only beside a word, and where the states are the two truths.
    is_pair = len(states) == 2 and set(map(_TRUTHS.get, meanings.values())) == {True, False}
    needed = any if is_pair else all
    return [
        state
        for state, own in meanings.items()
        if _TRUTHS.get(own) == _TRUTHS[meant] and needed(m in TRUTH_WORDS for m in (own, meant))
    ]


def match_state(value: object, states: Sequence[str], node: str, error: type[Error]) -> str:
    """Return the one state of a node that a value means, or raise `error` with the nearest."""
    found = matching_states(value, states)
    return found[0] if len(found) == 1 else match(value, states, f"a state of {node}", error)


def is_blank(value: object) -> bool:
    """Tell whether a value is empty text, ``None``, NaN, or the NA or NaT of pandas."""
    if isinstance(value, str):
        return not value.strip()
    if value is None or is_list(value):
        return value is None
    is_itself = value == value
    return not (isinstance(is_itself, bool | np.bool_) and is_itself)  # NA == NA gives NA


def is_missing_marker(value: object, declared: Collection[str], more: Collection[str] = ()) -> bool:
    """Tell whether a value is one of the usual markers, or of `more`, and not a `declared` name."""
    is_marker = isinstance(value, str) and value.strip() in MISSING_MARKERS
    if not is_marker and not (more and meaning(value) in map(meaning, more)):
        return False
    return meaning(value) not in map(meaning, declared)
