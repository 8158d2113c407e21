"""The checks on any table: its size is within the limits, and each row sums to 1."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayesnet_odds.errors import Error, ModelError, TooLargeError
from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import counted
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.rows.row import read_numbers
from bayesnet_odds.model.rows.values import ROUNDING, RowValues

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node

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


def checked_row(
    written: object, node: "Node", constants: Constants, parents: Parents | None = None
) -> RowValues:
    """Read a row whose sum must be near 1."""
    numbers = read_numbers(written, node, constants, parents)
    if not numbers.is_pending and abs(sum(numbers.values) - 1) > _SLACK:
        raise bad_sum(sum(numbers.values))
    return numbers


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
        raise in_row(bad_sum(sums[tuple(index)].item()), parents, index)
    if worst > 1e-14:  # rows that are already exact stay so, to the bit
        table = table / np.where(gaps > 1e-14, sums, 1.0)
    table.flags.writeable = False
    return table, worst


def bad_sum(total: float) -> ModelError:
    return ModelError(f"the probabilities sum to {total:.12g}; make them sum to 1")


def in_row(error: Error, parents: Parents, index: Sequence[int]) -> Error:
    return error.under(*index, context=f"row {parents.combination(index)}" if index else "")
