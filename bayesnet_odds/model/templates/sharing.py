"""A number written once in a template is one number: each becomes a constant of the network."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bayesnet_odds.errors import Error
from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import is_number_text
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.rows.row import parse_entry
from bayesnet_odds.model.rows.tables import checked_row

Share = Callable[[str, Any], str]
"""From the place of a number or row in its node, and its value, to the name of a new constant."""

_NO_CONSTANTS = Constants({})


def with_shared_numbers(node: Node, parents: Parents, written: Any, share: Share) -> Any:
    """Return a stencil's rows, with a constant in place of each number or row of numbers.

    `node` is as the template has it, with its states. What is not a valid row stays as it is, for
    the network to refuse.
    """

    def in_rows(rows: Any, index: tuple[int, ...]) -> Any:
        if len(index) == len(parents.names):
            is_row = not index or isinstance(rows, tuple | np.ndarray | Mapping)
            return _shared_row(rows, parents.combination(index), node, share) if is_row else rows
        if not isinstance(rows, tuple | np.ndarray) or len(rows) != parents.shape[len(index)]:
            return rows
        return tuple([in_rows(row, (*index, i)) for i, row in enumerate(rows)])

    if not node.definition.has_rows_of_numbers or written is None:
        return written
    if not isinstance(written, Mapping) or not (node.parents or node.definition.is_factored):
        return in_rows(written, ())
    pairs = zip(node.written, written.items(), strict=True)
    return FrozenDict(
        {key: _shared_row(row, text_of(own), node, share) for own, (key, row) in pairs}
    )


def _shared_row(row: Any, place: str, node: Node, share: Share) -> Any:
    row = tuple(row.tolist()) if isinstance(row, np.ndarray) and row.ndim else row
    is_keyed = isinstance(row, Mapping)
    entries = list(row.values()) if is_keyed else list(row) if isinstance(row, tuple) else [row]
    try:
        if node.definition.is_ratio:
            return share(place, parse_entry(row)) if _is_number(row) else row
        if not all(map(_is_number, entries)):
            return _shared_entries(row, entries, place, node, share)
        values = checked_row(row, node, _NO_CONSTANTS).values
    except Error:
        return row
    if len(node.states) == 1:
        return row
    if len(entries) == 1 and len(node.states) == 2:
        name = share(place, entries[0])
        return FrozenDict(dict.fromkeys(row, name)) if is_keyed else name
    if node.states_from and isinstance(row, tuple):  # other instances may have other states
        return share(place, values)
    shares = [value / sum(values) for value in values]
    if len(node.states) == 2:
        # The smaller of the two, whose digits the larger cannot give back.
        state = node.states.index(node.yes) if node.yes else 0
        state = 1 - state if shares[1 - state] < 1e-4 else state
        where = place if node.states[state] == node.yes else _of_state(node.states[state], place)
        return FrozenDict({node.states[state]: share(where, shares[state])})
    return share(place, {"value": dict(zip(node.states, values, strict=True))})


def _shared_entries(row: Any, entries: list[Any], place: str, node: Node, share: Share) -> Any:
    """Share the numbers of a row that also names constants. Of two states, one says it all."""
    if len(node.states) <= 2 or not isinstance(row, Mapping | tuple):
        return row
    states = list(row) if isinstance(row, Mapping) else node.states
    if len(states) != len(entries):
        return row
    shared = [
        share(_of_state(text_of(state), place), parse_entry(entry)) if _is_number(entry) else entry
        for state, entry in zip(states, entries, strict=True)
    ]
    return tuple(shared) if isinstance(row, tuple) else FrozenDict(zip(row, shared, strict=True))


def _of_state(state: str, place: str) -> str:
    return f"{state} | {place}" if place else state


def _is_number(entry: object) -> bool:
    return is_number_text(str(entry))
