"""A node with a conditional probability table: a row for each combination of its parents."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.frozen import Array, freeze
from bayesnet_odds.model.inputs import is_frame, text_of
from bayesnet_odds.model.kinds.base import Expansion, Kind
from bayesnet_odds.model.names import candidates, listing, shown
from bayesnet_odds.model.numbers import is_number_text, parse_number
from bayesnet_odds.model.rows.conditions import Owners, Parents, Row, assign, is_word
from bayesnet_odds.model.rows.frames import rows_of_frame
from bayesnet_odds.model.rows.recipe import tabulate
from bayesnet_odds.model.rows.tables import bad_sum, checked_row, in_row
from bayesnet_odds.model.rows.values import RowValues
from bayesnet_odds.model.variables import VariableBuilder

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node


class Table(Kind):
    """A root may have no table, and then has no prior."""

    schema: ClassVar = {
        "description": "A root's row, or rows keyed by events on the parents and by else.",
        "$ref": "#/$defs/numbers",
    }
    has_rows_of_numbers = True
    is_learnable = True

    def read(self, written: object) -> object:
        if is_frame(written):
            written = rows_of_frame(written, self.node.name, self.node.states, self.node.parents)
        return freeze(written)

    def expand(self, parents: Parents, builder: VariableBuilder) -> Expansion:
        node = self.node
        if node.written is None and not node.parents:
            builder.put(node.name, (), np.full(len(node.states), 1 / len(node.states)))
            return Expansion()
        rows = owners = recipe = None
        if (table := _numeric_array(node, parents)) is None:
            rows, owners = _written_rows(node, parents, builder.constants)
            table, owners, recipe = tabulate(node, parents, rows, owners, builder.constants)
        table = builder.rescaled(node.name, table, parents)
        builder.put(node.name, node.parents, table, rows, owners, recipe)
        return Expansion(table)

    def sample_size(self, parents: Parents) -> float | Array:
        """Read one number, or one for each row. There, 0 marks a row that is not from data."""

        def read(written: object) -> float:
            return float(parse_number(written, ModelError))

        sizes = self.node.sample_size
        if self.node.written is not None and isinstance(sizes, Mapping):
            rows, owners = assign(self.node.name, sizes, parents, read)
            return np.array([row.value for row in rows])[owners]
        if parents.names and np.shape(np.array(sizes, dtype=object)) == parents.shape:
            return np.reshape(list(map(read, np.ravel(sizes).tolist())), parents.shape)
        return float(super().sample_size(parents))

    def to_document(self, parents: Parents) -> object:
        written = self.node.written
        if isinstance(written, np.ndarray):
            return _array_as_rows(self.node, parents)
        if not parents.names or isinstance(written, str):
            return self.spelled(written)
        if isinstance(written, Mapping):
            return super().to_document(parents)
        return parents.keyed(np.array(written, dtype=object))

    def table(self) -> Any:
        return self.node.written


def _written_rows(node: "Node", parents: Parents, constants: Constants) -> tuple[list[Row], Owners]:
    """Read a table that is not an array of numbers already."""

    def read(written: object) -> RowValues:
        return checked_row(written, node, constants, parents)

    if not parents.names:
        _refuse_events(node)
        return [Row(None, read(node.written))], parents.one_row_each()
    if isinstance(node.written, Mapping):
        return assign(node.name, node.written, parents, read)
    if isinstance(node.written, str) and not is_number_text(node.written):
        return [Row(None, read(node.written))], np.zeros(parents.shape, dtype=np.int32)
    shape, rows = (*parents.shape, len(node.states)), []
    for index in np.ndindex(parents.shape):
        row = node.written
        for depth, position in enumerate(index):
            if not _is_list(row, shape[depth]):
                raise _wrong_shape(node, parents, shape).under(*index[:depth])
            row = row[position]
        is_named = isinstance(row, str) and row in constants
        if not (_is_list(row, shape[-1]) or isinstance(row, tuple | Mapping) or is_named):
            raise _wrong_shape(node, parents, shape)
        try:
            rows.append(Row(None, read(row)))
        except Error as error:
            raise in_row(error, parents, index) from None
    return rows, parents.one_row_each()


def _numeric_array(node: "Node", parents: Parents) -> Array | None:
    """Return the table, if it was given as an array of numbers of the right shape."""
    written, shape = node.written, (*parents.shape, len(node.states))
    if not (isinstance(written, np.ndarray) and written.dtype.kind in "fiu"):
        return None
    if written.shape != shape:
        return None
    table, count = written.astype(float, copy=False), np.count_nonzero
    if table.max() <= 2 and count(table >= sys.float_info.min) == count(table):
        return table
    wrong = ~((table >= sys.float_info.min) & (table <= 2)) & (table != 0)
    for *index, state in np.argwhere(wrong)[:1].tolist():
        try:
            parse_number(table[(*index, state)].item(), ModelError)
            raise bad_sum(sum(table[tuple(index)].tolist()))
        except Error as error:
            raise in_row(error, parents, index) from None
    return table


def _refuse_events(root: "Node") -> None:
    """Tell a table whose parents were forgotten from a row with a misspelt state."""
    if not isinstance(root.written, Mapping) or "=" in "".join(root.states):
        return
    for key in root.written:
        if not candidates(key, root.states) and ("=" in text_of(key) or is_word(key, "else")):
            raise ModelError(
                f"the row {shown(key)} is for parents, and {root.name} has none; "
                "list them under 'parents'",
                key,
            )


def _is_list(value: object, length: int) -> bool:
    if isinstance(value, np.ndarray):
        return bool(value.ndim) and len(value) == length
    return isinstance(value, tuple) and len(value) == length


def _wrong_shape(node: "Node", parents: Parents, shape: tuple[int, ...]) -> ModelError:
    fault = "the shape is wrong"
    if node.written is None:
        fault = "there are no rows (fit can learn them from data)"
    return ModelError(
        f"{fault}; key each row by an event such as {shown(parents.combination([0]))}, or give "
        f"an array of shape {shape} with axes {listing([*parents.names, node.name])}"
    )


def _array_as_rows(node: "Node", parents: Parents) -> object:
    """Write an array as a person would: short rows, and a very common one as ``else``."""
    table = parents.keyed(np.asarray(node.written, dtype=float))
    if not isinstance(table, dict):
        return table if node.parents else _short_row(node.written.tolist(), node)
    usual, count = Counter(map(tuple, table.values())).most_common(1)[0]
    if count > max(2, len(table) / 4) and node.sample_size is None:
        table = {key: row for key, row in table.items() if tuple(row) != usual} | {"else": usual}
    short = {key: _short_row(row, node) for key, row in table.items()}
    return table if node.yes and any(isinstance(r, Sequence) for r in short.values()) else short


def _short_row(row: Sequence[float], node: "Node") -> object:
    if node.yes and sum(Decimal(repr(number)) for number in row) == 1:
        return row[node.states.index(node.yes)]
    is_certain = len(row) > 2 and max(row) == 1 and row.count(0) == len(row) - 1
    return {node.states[row.index(1)]: 1} if is_certain else row
