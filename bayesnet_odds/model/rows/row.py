"""One row of a table: a distribution over a node's states, in any of its written forms."""

import re
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.names import counted, listing, match, shown
from bayesnet_odds.model.numbers import EXACT, is_number_text, parse_number
from bayesnet_odds.model.rows.entries import EntryReader
from bayesnet_odds.model.rows.values import ROUNDING, RowValues

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node
    from bayesnet_odds.model.rows.conditions import Parents

_AFTER_A_COMMA = re.compile(r"0\d\d")


def read_numbers(
    written: Any, node: "Node", constants: Constants, parents: "Parents | None" = None
) -> RowValues:
    """Read a row that may name constants, and hold formulas over them and the `parents`."""
    is_list = isinstance(written, list | tuple)
    is_full = is_list and len(written) == len(node.states)
    if is_full and (values := _plain_probabilities(written)):
        return RowValues(values)
    if isinstance(written, np.ndarray) and written.ndim:
        return RowValues(parse_row(written, node))
    if node.yes and isinstance(written, str | float) and is_number_text(str(written)):
        return RowValues(_by_state({node.yes: written}, node), node.states.index(node.yes))
    entries = EntryReader(node, constants, parents)
    if isinstance(written, str) and (whole := entries.whole_row(written)):
        return whole

    def position(place: Any) -> int:
        if is_list:
            return int(place)
        return node.states.index(match(place, node.states, "a state", ModelError))

    plain: object
    first: object
    if isinstance(written, list | tuple):
        plain, first = [entries.read(*pair) for pair in enumerate(written)], 0
    elif isinstance(written, Mapping):
        plain = {key: entries.read(key, entry) for key, entry in written.items()}
        first = next(iter(written), None)
    else:
        plain, first = entries.read(node.yes, written), node.yes
    values = parse_row(plain, node, entries.is_pending)
    return RowValues(
        values,
        position(first),
        {position(place): name for place, name in entries.named.items()},
        {position(place): formula for place, formula in entries.formulas.items()},
        entries.is_pending,
        len(node.states) == 2 and not (isinstance(plain, list | dict) and len(plain) == 2),
    )


def _plain_probabilities(written: Sequence[Any]) -> list[float] | None:
    """Read a list with ``float``, which is fast, if it holds only plain numbers from 0 to 1."""
    try:
        values = [float(entry) for entry in written if isinstance(entry, str | float)]
    except ValueError:
        return None
    pairs = zip(values, written, strict=False)
    fine = all(sys.float_info.min <= v <= 1 or entry in ("0", "0.0", 0.0) for v, entry in pairs)
    return list(map(abs, values)) if fine and len(values) == len(written) else None


def parse_row(written: object, node: "Node", is_pending: bool = False) -> list[float]:
    """Return one number per state. A full row's sum is left for the table to judge."""
    if isinstance(written, np.ndarray):
        written = written.tolist()
    if written is None or (isinstance(written, Mapping | list | tuple) and not written):
        raise ModelError(
            "the row is empty; give its probabilities, and inside { } quote a key with a comma"
        )
    if isinstance(written, Mapping):
        return _by_state(written, node, is_pending)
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
    """Read one number of a list."""
    return (_plain_probabilities([entry]) or [float(parse_number(entry, ModelError))])[0]


def numbers_by_state(
    written: Mapping[object, object], node: "Node", error: type[Error]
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


def _by_state(
    written: Mapping[object, object], node: "Node", is_pending: bool = False
) -> list[float]:
    numbers = numbers_by_state(written, node, ModelError)
    missing = [state for state in node.states if state not in numbers]
    if missing and len(node.states) == 2:
        (number,) = numbers.values()
        if number > 1:
            raise ModelError(f"{number:.12g} is above 1; write a probability, as in 0.25 or 25%")
        # In decimal, so that the rest of 0.999999999999 is 1e-12 to the last digit.
        numbers[missing[0]] = parse_number(EXACT.subtract(1, number), ModelError)
    elif missing and not is_pending and abs((total := float(sum(numbers.values()))) - 1) > ROUNDING:
        raise ModelError(
            f"the row leaves out {listing(missing)} and sums to {total:.12g}; "
            "give every state its number, or make those given sum to 1"
        )
    return [float(numbers.get(state, 0)) for state in node.states]
