"""Every kind of node as plain variables with tables, which is all that inference needs.

A node's own variable has the node's position. A noisy node adds more after the network's nodes.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.formulas.degrees import Degrees
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import Names
from bayesnet_odds.model.rows.conditions import Owners, Parents, Row
from bayesnet_odds.model.rows.recipe import Recipe
from bayesnet_odds.model.rows.tables import count_entries, extremes, rescaled

if TYPE_CHECKING:
    from bayesnet_odds.model.kinds.arguments import DistributionRecipe
    from bayesnet_odds.model.node import Node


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
        last row marks a line that nobody wrote, such as that of a cause which does not hold, or
        one that a formula over the parents gives.
    recipe
        How its numbers follow from constants, if any row names one.
    """

    family: tuple[int, ...]
    table: Array
    dynamic_range: float
    node: int
    rows: Sequence[Row] | None = ()
    owners: Owners | None = None
    recipe: "Recipe | DistributionRecipe | None" = None

    @property
    def degrees(self) -> Degrees:
        """The base constants that it depends on, with its degree in each, or ``None``."""
        return self.recipe.degrees if self.recipe else {}

    def lines(self, table: Array | None = None) -> Array:
        """Return the table, or one like it, with one line for each row and for any unwritten."""
        flat = (self.table if table is None else table).reshape(-1, self.table.shape[-1])
        if self.rows is None or self.owners is None:
            return flat
        lines = np.empty((max(len(self.rows), self.owners.max() + 1), flat.shape[1]))
        lines[:] = self.rows[0].value.values
        lines[: len(self.rows)] = [row.value.values for row in self.rows]
        lines[self.owners.ravel()] = flat
        return lines

    def spread(self, lines: Array) -> Array:
        """Make tables of several versions of the `lines`, which have axes (version, row, state)."""
        whole = lines if self.owners is None else lines[:, self.owners.ravel()]
        return whole.reshape(-1, *self.table.shape)


class Columns(NamedTuple):
    """Each variable's family, table, dynamic range and number of states."""

    families: tuple[tuple[int, ...], ...]
    tables: tuple[Array, ...]
    dynamic_ranges: tuple[float, ...]
    sizes: tuple[int, ...]


def columns_of(variables: Sequence[Variable]) -> Columns:
    """Gather the fields of some variables."""
    return Columns(
        tuple([variable.family for variable in variables]),
        tuple([variable.table for variable in variables]),
        tuple([variable.dynamic_range for variable in variables]),
        tuple([variable.table.shape[-1] for variable in variables]),
    )


def dynamic_range_of(table: Array) -> float:
    """Return the most powers of ten between 1 and an entry other than 0."""
    least, most = extremes(table)
    return max(-math.log10(least or table.min(where=table > 0, initial=1.0)), math.log10(most))


class VariableBuilder:
    """Collects the `variables` of a network, while each node's kind adds its own."""

    def __init__(self, nodes: Sequence["Node"], names: Names, constants: Constants) -> None:
        self.nodes, self.names, self.constants = nodes, names, constants
        self.in_logic: dict[str, str] = {}  # for a constant, a node that `equals` a formula of it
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
        recipe: "Recipe | DistributionRecipe | None" = None,
    ) -> None:
        """Set a node's own variable. With no `rows`, its numbers are logic, and never move."""
        position = self.names[name]
        family = (*map(self.names.__getitem__, parents), position)
        self.variables[position] = Variable(
            family, table, dynamic_range_of(table), position, rows, owners, recipe
        )

    def add(
        self,
        name: str,
        parents: Sequence[int],
        table: Array,
        rows: Sequence[Row] = (),
        owners: Owners | None = None,
        recipe: Recipe | None = None,
    ) -> int:
        """Add an auxiliary variable for a node, below other variables, and return its position."""
        position = len(self.variables)
        spread = dynamic_range_of(table) if rows else 0.0  # with no rows, it holds only 0 and 1
        if recipe is None and any(row.value.constants or row.value.formulas for row in rows):
            recipe = Recipe(self.nodes[self.names[name]], self.constants)
            for line, row in enumerate(rows):
                recipe.add(slice(line, line + 1), row.value, {})
        self.variables.append(
            Variable((*parents, position), table, spread, self.names[name], rows, owners, recipe)
        )
        return position
