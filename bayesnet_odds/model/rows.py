"""One row of a table: a distribution over a node's states, in any of its written forms."""

import math
import re
import sys
from collections.abc import Mapping
from decimal import Decimal

import numpy as np

from bayesnet_odds.model.errors import Error, ModelError
from bayesnet_odds.model.names import counted, listing, match, shown
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import EXACT, parse_number

ROUNDING = 1e-12
"""What adding up doubles may leave over."""

_AFTER_A_COMMA = re.compile(r"0\d\d")


def parse_row(written: object, node: Node) -> list[float]:
    """Return one number per state. A full row's sum is left for the table to judge."""
    if isinstance(written, np.ndarray):
        written = written.tolist()
    if written is None or (isinstance(written, Mapping | list | tuple) and not written):
        raise ModelError(
            "the row is empty; give its probabilities, and inside { } quote a key with a comma"
        )
    if isinstance(written, Mapping):
        return _by_state(written, node)
    if isinstance(written, list | tuple):
        for entry in written:
            if type(entry) is str and _AFTER_A_COMMA.match(entry):
                raise ModelError(
                    f"{shown(entry)} looks like the end of a number that a comma cut in two; "
                    "write numbers with no thousands separator, as in 1/1000 or 0.001"
                )
        if len(written) != len(node.states):
            raise ModelError(
                f"the row has {counted(len(written), 'number')}; "
                f"give one for each of {listing(node.states)}"
            )
        return [parse_entry(entry) for entry in written]
    if (yes := node.yes) is None:
        raise ModelError(
            f"{shown(written)} alone does not say which state it is for; "
            f"list one number for each of {listing(node.states)}, or give them by state"
        )
    return _by_state({yes: written}, node)


def parse_entry(entry: object) -> float:
    """Read one number of a list, by the short way if it is an ordinary probability."""
    if isinstance(entry, str | float):
        try:
            number = float(entry)
        except ValueError:
            number = math.nan
        if sys.float_info.min <= number <= 1 or entry in ("0", "0.0", 0.0):
            return abs(number)
    return float(parse_number(entry, ModelError))


def numbers_by_state(
    written: Mapping[object, object], node: Node, error: type[Error]
) -> dict[str, Decimal]:
    """Read a mapping from some of a node's states to numbers."""
    numbers: dict[str, Decimal] = {}
    for key, value in written.items():
        try:
            state = match(key, node.states, f"a state of {node.name}", error)
            if state in numbers:
                raise error(f"the state {shown(state)} comes twice; keep one")
            numbers[state] = parse_number(value, error)
        except Error as fault:
            raise fault.under(key) from None
    return numbers


def _by_state(written: Mapping[object, object], node: Node) -> list[float]:
    numbers = numbers_by_state(written, node, ModelError)
    missing = [state for state in node.states if state not in numbers]
    if missing and len(node.states) == 2:
        (number,) = numbers.values()
        if number > 1:
            raise ModelError(f"{number:.12g} is above 1; write a probability, as in 0.25 or 25%")
        # In decimal, so that the rest of 0.999999999999 is 1e-12 to the last digit.
        numbers[missing[0]] = parse_number(EXACT.subtract(1, number), ModelError)
    elif missing and abs((total := float(sum(numbers.values()))) - 1) > ROUNDING:
        raise ModelError(
            f"the row leaves out {listing(missing)} and sums to {total:.12g}; "
            "give every state its number, or make those given sum to 1"
        )
    return [float(numbers.get(state, 0)) for state in node.states]
