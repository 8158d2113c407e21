"""Every kind of node as plain variables with tables, which is all that inference needs.

A node's own variable has the node's position. A noisy node adds more after the network's nodes.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import Names
from bayesnet_odds.model.rows.conditions import Owners, Parents, Row
from bayesnet_odds.model.rows.row import Constants
from bayesnet_odds.model.rows.tables import count_entries, extremes, rescaled


class Variable(NamedTuple):
    """A discrete variable with its table, which is all that the engine knows of a node.

    Attributes
    ----------
    family
        The positions of its parents and then its own: the axes of `table`.
    dynamic_range
        The most powers of ten between 1 and an entry other than 0.
    node
        The position of the node that it stands for, or helps to make.
    rows
        The rows as they were written, or ``None`` for a table given as an array.
    owners
        For each combination of the parents, the number of the row that applies. A number past the
        last row marks a line that nobody wrote, such as that of a cause which does not hold.
    """

    family: tuple[int, ...]
    table: Array
    dynamic_range: float
    node: int
    rows: Sequence[Row] | None = ()
    owners: Owners | None = None

    def lines(self, table: Array | None = None) -> Array:
        """Return the table, or one like it, with one line for each row and for any unwritten."""
        flat = (self.table if table is None else table).reshape(-1, self.table.shape[-1])
        if self.rows is None or self.owners is None:
            return flat
        lines = np.array([row.value.values for row in (*self.rows, self.rows[0])])
        lines[self.owners.ravel()] = flat
        return lines[: max(len(self.rows), self.owners.max() + 1)]

    def spread(self, lines: Array) -> Array:
        """Make tables of several versions of the `lines`, which have axes (version, row, state)."""
        whole = lines if self.owners is None else lines[:, self.owners.ravel()]
        return whole.reshape(-1, *self.table.shape)


def dynamic_range_of(table: Array) -> float:
    """Return the most powers of ten between 1 and an entry other than 0."""
    least, most = extremes(table)
    return max(-math.log10(least or table.min(where=table > 0, initial=1.0)), math.log10(most))


class VariableBuilder:
    """Collects the `variables` of a network, while each node's kind adds its own."""

    def __init__(self, names: Names, constants: Constants) -> None:
        self.names, self.constants = names, constants
        self.variables: list[Any] = [None] * len(names)
        self.gaps: dict[str, float] = {}  # how far from 1 each node's worst row summed
        self.entries = 0

    def count(self, name: str, shape: Sequence[int]) -> None:
        """Count a table towards the network's limit, before it is made."""
        self.entries = count_entries(name, shape, self.entries)

    def rescaled(self, name: str, table: Array, parents: Parents) -> Array:
        """Return a read-only table whose rows sum to 1, noting how far off they were."""
        table, gap = rescaled(table, parents)
        if gap > self.gaps.get(name, 0):
            self.gaps[name] = gap
        return table

    def put(
        self,
        name: str,
        parents: Sequence[str],
        table: Array,
        rows: Sequence[Row] | None = (),
        owners: Owners | None = None,
    ) -> None:
        """Set a node's own variable. With no `rows`, its numbers are logic, and never move."""
        position = self.names[name]
        family = (*map(self.names.__getitem__, parents), position)
        self.variables[position] = Variable(
            family, table, dynamic_range_of(table), position, rows, owners
        )

    def add(
        self,
        name: str,
        parents: Sequence[int],
        table: Array,
        rows: Sequence[Row] = (),
        owners: Owners | None = None,
    ) -> int:
        """Add an auxiliary variable for a node, below other variables, and return its position."""
        position = len(self.variables)
        spread = dynamic_range_of(table) if rows else 0.0  # with no rows, it holds only 0 and 1
        self.variables.append(
            Variable((*parents, position), table, spread, self.names[name], rows, owners)
        )
        return position
