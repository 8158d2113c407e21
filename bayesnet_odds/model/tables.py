"""Turn a written table into an array with axes (parents..., node)."""

import math
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.model.errors import Error, ModelError, TooLargeError
from bayesnet_odds.model.events import Event, EventParser
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import candidates, counted, fold, listing, shown
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows import ROUNDING, parse_row

MOST_PARENTS = 40
MOST_ENTRIES = 2**26
"""In all the tables of one network: 512 MiB."""

_SLACK = 0.01 + ROUNDING


@dataclass(frozen=True)
class Parents:
    """A node's parents with their states: what the events of its table may mention."""

    names: Mapping[str, tuple[str, ...]]

    def states(self, name: str) -> tuple[str, ...]:
        return self.names[name]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple([len(states) for states in self.names.values()])

    def combination(self, index: Sequence[Any]) -> str:
        """Write the parents' states at an index as an event."""
        pairs = zip(self.names.items(), index, strict=False)
        return ", ".join(f"{name}={states[i]}" for (name, states), i in pairs)


def count_entries(name: str, shape: Sequence[int], before: int) -> int:
    """Add a table to the count of a network's entries, refusing one that is past the limits."""
    total = before + math.prod(shape)
    if len(shape) - 1 > MOST_PARENTS or total > MOST_ENTRIES:
        raise TooLargeError(
            f"the table of {name}, with {counted(len(shape) - 1, 'parent')}, is past the limit of "
            f"{MOST_PARENTS} parents a node and {MOST_ENTRIES:,} entries a network; "
            "combine some parents in a node of their own",
            *("nodes", name, "parents"),
        )
    return total


def build_table(node: Node, parents: Parents) -> tuple[Array | None, float]:
    """Return the node's read-only table, and how far from 1 its worst row summed."""
    try:
        if not parents.names:
            if node.written is None:
                return None, 0.0
            _refuse_events(node)
            table = np.array(parse_row(node.written, node))
        elif isinstance(node.written, Mapping):
            table = _from_events(node, parents)
        else:
            table = _from_array(node, parents)
        return _rescaled(table, parents)
    except Error as error:
        context = f"in the table of {node.name}"
        raise error.under("nodes", node.name, "table", context=context) from None


def _refuse_events(root: Node) -> None:
    """Tell a table whose parents were forgotten from a row with a misspelt state."""
    if not isinstance(root.written, Mapping) or "=" in "".join(root.states):
        return
    for key in root.written:
        if not candidates(key, root.states) and ("=" in text_of(key) or _is_else(key)):
            raise ModelError(
                f"the row {shown(key)} is for parents, and {root.name} has none; "
                "list them under 'parents'",
                key,
            )


def _is_else(key: Hashable) -> bool:
    return isinstance(key, str) and fold(key) == "else"


def _rescaled(table: Array, parents: Parents) -> tuple[Array, float]:
    with np.errstate(over="ignore"):
        sums = table.sum(axis=-1, keepdims=True)
    gaps = np.abs(sums - 1)
    worst = float(gaps.max())
    if worst > _SLACK:
        index = np.argwhere(gaps[..., 0] > _SLACK)[0].tolist()
        raise _in_row(_bad_sum(sums[tuple(index)].item()), parents, index)
    if worst > 1e-14:  # rows that are already exact stay so, to the bit
        table = table / np.where(gaps > 1e-14, sums, 1.0)
    table.flags.writeable = False
    return table, worst


def _bad_sum(total: float) -> ModelError:
    return ModelError(f"the probabilities sum to {total:.12g}; make them sum to 1")


def _in_row(error: Error, parents: Parents, index: Sequence[int]) -> Error:
    return error.under(*index, context=f"row {parents.combination(index)}" if index else "")


def _from_array(node: Node, parents: Parents) -> Array:
    shape = (*parents.shape, len(node.states))
    written = node.written
    if isinstance(written, np.ndarray) and written.dtype.kind in "fiu" and written.shape == shape:
        table = written.astype(float, copy=False)
        wrong = ~(((table >= sys.float_info.min) & (table < np.inf)) | (table == 0))
        for *index, state in np.argwhere(wrong)[:1].tolist():
            try:
                parse_number(table[(*index, state)].item(), ModelError)
            except Error as error:
                raise _in_row(error, parents, index) from None
        return table
    table = np.empty(shape)
    for index in np.ndindex(parents.shape):
        row = written
        for depth, position in enumerate(index):
            if not _is_list(row, shape[depth]):
                raise _wrong_shape(node, parents, shape).under(*index[:depth])
            row = row[position]
        if not _is_list(row, shape[-1]) and not isinstance(row, tuple):
            raise _wrong_shape(node, parents, shape)
        try:
            table[index] = parse_row(row, node)
        except Error as error:
            raise _in_row(error, parents, index) from None
    return table


def _is_list(value: object, length: int) -> bool:
    if isinstance(value, np.ndarray):
        return bool(value.ndim) and len(value) == length
    return isinstance(value, tuple) and len(value) == length


def _wrong_shape(node: Node, parents: Parents, shape: tuple[int, ...]) -> ModelError:
    fault = "there are no rows" if node.written is None else "the shape is wrong"
    return ModelError(
        f"{fault}; key each row by an event such as {shown(parents.combination([0]))}, or give "
        f"an array of shape {shape} with axes {listing([*parents.names, node.name])}"
    )


class _Row(NamedTuple):
    key: Hashable
    region: tuple[frozenset[int], ...]  # for each parent, the states under which the row matches
    is_else: bool
    values: list[float]

    def within(self, other: "_Row") -> bool:
        return all(map(frozenset.issubset, self.region, other.region))

    @property
    def size(self) -> int:
        return math.prod(map(len, self.region))

    @property
    def cells(self) -> tuple[NDArray[np.intp], ...]:
        return np.ix_(*[sorted(states) for states in self.region])


def _from_events(node: Node, parents: Parents) -> Array:
    """Give each combination of the parents' states to the most specific row that matches it."""
    parser = EventParser(parents, f"a parent of {node.name}", ModelError)
    rows = [_read_row(key, row, node, parents, parser) for key, row in node.written.items()]
    first: dict[object, _Row] = {}
    for row in rows:
        if (twin := first.setdefault((row.region, row.is_else), row)) is not row:
            raise ModelError(
                f"the rows {shown(twin.key)} and {shown(row.key)} name the same event; keep one",
                row.key,
            )
    rows.sort(key=lambda row: (row.size, row.is_else))
    owners = np.full(parents.shape, -1, dtype=np.int32)
    for position in range(len(rows)):
        _claim(rows, position, owners, parents)
    if owners.min() < 0:
        missing = parents.combination(np.unravel_index(owners.argmin(), owners.shape))
        raise ModelError(f"no row covers {missing}; add that row, or an 'else' row")
    table: Array = np.array([row.values for row in rows])[owners]
    return table


def _read_row(
    key: Hashable, written: object, node: Node, parents: Parents, parser: EventParser
) -> _Row:
    if not isinstance(key, str | Event):
        example = shown(parents.combination([0] * len(parents.names)))
        raise ModelError(f"the key {key!r} is not text; key each row by an event such as {example}")
    try:
        is_else = _is_else(key)
        values = parse_row(written, node)
        if abs(sum(values) - 1) > _SLACK:
            raise _bad_sum(sum(values))
        conditions = {} if is_else else parser.parse(text_of(key)).conditions
    except Error as error:
        raise error.under(key, context=f"row {shown(key)}") from None
    region = [
        frozenset(map(states.index, conditions[name]) if name in conditions else range(len(states)))
        for name, states in parents.names.items()
    ]
    return _Row(key, tuple(region), is_else, values)


def _claim(rows: list[_Row], position: int, owners: NDArray[np.int32], parents: Parents) -> None:
    """Give a row what the smaller rows before it have left, and check it against its rivals."""
    row = rows[position]
    if row.size == 1 and not row.is_else:
        owners[tuple([min(states) for states in row.region])] = position
        return
    held = owners[row.cells]
    applies = bool(held.min() < 0)
    rivals = [i for i in np.unique(held).tolist() if i >= 0 and not rows[i].within(row)]
    if rivals:
        contested = np.zeros(owners.shape, dtype=bool)
        contested[row.cells] = np.isin(held, rivals)
        for other in rows[:position]:
            if other.within(row):
                contested[other.cells] = False
        applies = applies or bool(contested.any())
        for rival in np.unique(owners[contested]).tolist():
            if not np.allclose(rows[rival].values, row.values, rtol=1e-15, atol=0):
                where = parents.combination(np.argwhere(contested & (owners == rival))[0].tolist())
                raise ModelError(
                    f"the rows {shown(rows[rival].key)} and {shown(row.key)} disagree on {where} "
                    "and neither is the more specific; add a row for that combination",
                    row.key,
                )
    if not applies:
        raise ModelError(
            f"the row {shown(row.key)} never applies, as more specific rows cover it; remove it",
            row.key,
        )
    owners[row.cells] = np.where(held < 0, position, held)
