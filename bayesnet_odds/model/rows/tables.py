"""Turn a written table into an array with axes (parents..., node)."""

import math
import sys
from collections.abc import Mapping, Sequence

import numpy as np

from bayesnet_odds.errors import Error, ModelError, TooLargeError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import candidates, counted, listing, shown
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.conditions import Owners, Parents, Row, assign, is_word
from bayesnet_odds.model.rows.row import ROUNDING, Constants, RowValues, read_numbers

MOST_PARENTS = 40
MOST_ENTRIES = 2**26
"""In all the tables of one network: 512 MiB."""

_SLACK = 0.01 + ROUNDING


def count_entries(name: str, shape: Sequence[int], before: int) -> int:
    """Add a table to the count of a network's entries, refusing one that is past the limits."""
    total = before + math.prod(shape)
    if len(shape) - 1 > MOST_PARENTS or total > MOST_ENTRIES:
        raise TooLargeError(
            f"the table of {name}, with {counted(len(shape) - 1, 'parent')}, is past the limit of "
            f"{MOST_PARENTS} parents a node and {MOST_ENTRIES:,} entries a network; "
            "use noisy_or, or combine some parents in a node of their own",
            *("nodes", name, "parents"),
        )
    return total


def written_rows(node: Node, parents: Parents, constants: Constants) -> tuple[list[Row], Owners]:
    """Read a table that is not an array of numbers already."""

    def read(written: object) -> RowValues:
        return checked_row(written, node, constants)

    if not parents.names:
        _refuse_events(node)
        return [Row(None, read(node.written))], parents.each_its_own()
    if isinstance(node.written, Mapping):
        return assign(node.name, node.written, parents, read)
    shape, rows = (*parents.shape, len(node.states)), []
    for index in np.ndindex(parents.shape):
        row = node.written
        for depth, position in enumerate(index):
            if not _is_list(row, shape[depth]):
                raise _wrong_shape(node, parents, shape).under(*index[:depth])
            row = row[position]
        if not _is_list(row, shape[-1]) and not isinstance(row, tuple):
            raise _wrong_shape(node, parents, shape)
        try:
            rows.append(Row(None, read(row)))
        except Error as error:
            raise _in_row(error, parents, index) from None
    return rows, parents.each_its_own()


def checked_row(written: object, node: Node, constants: Constants) -> RowValues:
    """Read a row whose sum must be near 1."""
    numbers = read_numbers(written, node, constants)
    if abs(sum(numbers.values) - 1) > _SLACK:
        raise _bad_sum(sum(numbers.values))
    return numbers


def ready_array(node: Node, parents: Parents) -> Array | None:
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
            raise _bad_sum(sum(table[tuple(index)].tolist()))
        except Error as error:
            raise _in_row(error, parents, index) from None
    return table


def _refuse_events(root: Node) -> None:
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


def extremes(array: Array) -> tuple[float, float]:
    """Return the least and greatest entry. For a few, Python is faster than NumPy."""
    if array.size > 64:
        return float(array.min()), float(array.max())
    entries = array.ravel().tolist()
    return min(entries), max(entries)


def rescaled(table: Array, parents: Parents) -> tuple[Array, float]:
    """Return a read-only table whose rows sum to 1, and how far from 1 the worst one was."""
    sums = np.add.reduce(table, axis=-1, keepdims=True)
    least, most = extremes(sums)
    worst = max(1 - least, most - 1)
    gaps = np.abs(sums - 1) if worst > 1e-14 else sums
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


def _is_list(value: object, length: int) -> bool:
    if isinstance(value, np.ndarray):
        return bool(value.ndim) and len(value) == length
    return isinstance(value, tuple) and len(value) == length


def _wrong_shape(node: Node, parents: Parents, shape: tuple[int, ...]) -> ModelError:
    fault = "the shape is wrong"
    if node.written is None:
        fault = "there are no rows (fit can learn them from data)"
    return ModelError(
        f"{fault}; key each row by an event such as {shown(parents.combination([0]))}, or give "
        f"an array of shape {shape} with axes {listing([*parents.names, node.name])}"
    )
