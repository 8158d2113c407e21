"""All the numbers that are learned, as one vector, and their estimates from counts: the M step.

A number that is written once has one place in the vector, however many tables use it. So the
instances of a template, and the rows that name one constant, pool their counts.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.analyses.fit.measurements import Measurement
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.rows.entries import row_positions
from bayesnet_odds.model.rows.values import RowValues

Places = NDArray[np.intp]
Counts = dict[int, Array]
"""By variable: a count for each entry of its table, or the moments of each of its lines."""


@dataclass
class Goal:
    """What is to be learned.

    Attributes
    ----------
    pools
        For each node with numbers of its own to learn, the first node that shares them.
    constants
        For some variables, the constant to be learned that each of some written rows names.
    unwritten
        The nodes whose numbers are only placeholders.
    """

    pools: Mapping[int, int] = field(default_factory=dict)
    constants: Mapping[int, Mapping[int, str]] = field(default_factory=dict)
    unwritten: Collection[int] = ()
    pseudo_count: float = 0.0
    update: bool = False


class _TableRows(NamedTuple):
    """Some rows of a table, flattened. The first three are by entry, and the others by row."""

    entries: Array
    groups: Places
    priors: Array
    is_free: NDArray[np.bool_]
    stored: Array
    pseudo_counts: Array


_NO_ROWS = _TableRows._make(
    np.zeros(0, kind) for kind in (float, np.intp, float, bool, float, float)
)


class Numbers:
    """The layout of the vector. Tables come first, and then the lines of measurements.

    Attributes
    ----------
    places
        For each variable with something to learn, where each of its numbers is in the vector.
    written
        The vector as the network has it.
    groups
        For each entry of a table, the number of its row: the entries that sum to 1.
    is_free, stored, pseudo_counts
        For each row: whether it is learned; the size of the sample that it rests on so far; and
        what is added to each of its counts.
    priors
        For each entry, all that is added to its count.
    """

    def __init__(self, network: Network, goal: Goal | None = None) -> None:
        self.network, self.goal = network, (goal := goal or Goal())
        self.places: dict[int, Places] = {}
        self.constants: dict[str, Places] = {}
        self._parts = [_NO_ROWS]
        self._size = self._rows = 0
        self.measurements = {
            position: Measurement(network, position)
            for position, node in enumerate(network.nodes)
            if node.definition.is_measured and not any(row.parameter for row in node.rows)
        }
        self.variables_of: dict[int, list[int]] = {}
        for position, variable in enumerate(network.variables):
            self.variables_of.setdefault(variable.node, []).append(position)
        for node, variables in self.variables_of.items():
            for number, position in enumerate(variables) if network.nodes[node].is_discrete else ():
                first = self.variables_of[goal.pools.get(node, node)][number]
                if first in self.places:
                    self.places[position] = self.places[first]
                elif node in goal.pools or position in goal.constants:
                    self._add_table(position)
        columns: list[Any] = list(map(np.concatenate, zip(*self._parts, strict=True)))
        entries, self.groups, self.priors, self.is_free, self.stored, self.pseudo_counts = columns
        lines = []
        for position in filter(self.measurements.__contains__, goal.pools):
            if (first := goal.pools[position]) == position:
                lines.append(written := self.measurements[position].written)
                self.places[first] = self._size + np.arange(written.size).reshape(written.shape)
                self._size += written.size
            self.places[position] = self.places[first]
        self.written: Array = np.concatenate([entries, *map(np.ravel, lines)])

    def _add_table(self, position: int) -> None:
        variable, goal = self.network.variables[position], self.goal
        node, named = self.network.nodes[variable.node], goal.constants.get(position, {})
        table, owners = variable.table, np.asarray(variable.owners)
        is_free = np.full(table.shape[:-1], variable.node in goal.pools)
        sizes = np.asarray(0.0 if node.sample_size is None else node.definition.sizes_of(variable))
        if node.definition.is_factored:
            if not variable.rows:
                return  # a gate
            table, is_free = variable.lines(), np.array([variable.node in goal.pools, False])
            is_free = is_free[: len(table)]
        sizes = np.broadcast_to(sizes, is_free.shape)
        places = self._add_rows(table, is_free, sizes, node.pseudo_count)
        places = places[owners] if node.definition.is_factored else places
        for line, name in named.items():
            row: RowValues = (variable.rows or ())[line].value
            places[owners == line] = self._of_constant(name, row, node.states)
        self.places[position] = places

    def _of_constant(self, name: str, row: RowValues, states: tuple[str, ...]) -> Places:
        """Return the places of a row that is one constant: a whole row, or one of two numbers."""
        constants = self.network.constants
        value = constants.values_in_formulas[name]
        if name not in self.constants:
            entries = np.array([value, 1 - value]) if row.constants else value.numbers
            unknown = self.network.unknowns.get(name)
            weight = sum(unknown.parameters) if unknown else 0.0
            self.constants[name] = self._add_rows(
                entries / entries.sum(), np.array(True), np.array(weight), None
            )
        if row.constants:
            return self.constants[name][:: 1 if 0 in row.constants else -1]
        return np.asarray(self.constants[name][row_positions(value, states)])

    def _add_rows(self, table: Array, is_free: Any, sizes: Array, own: float | None) -> Places:
        """Make room for some rows. An update starts from their counts, and their `own` prior."""
        count, goal = table.shape[-1], self.goal
        lines, stored = table.reshape(-1, count), np.ravel(sizes) * float(goal.update)
        pseudo = np.full(len(lines), goal.pseudo_count)
        priors = np.repeat(pseudo, count).reshape(lines.shape)
        if stored.any():
            pseudo[:] = own or 0
            weights = stored + pseudo * count
            priors = np.where(stored[:, None] > 0, lines * weights[:, None], own or priors)
        groups = np.repeat(self._rows + np.arange(len(lines)), count)
        self._parts.append(
            _TableRows(lines.ravel(), groups, priors.ravel(), is_free.ravel(), stored, pseudo)
        )
        self._size, self._rows = self._size + table.size, self._rows + len(lines)
        return np.arange(self._size - table.size, self._size).reshape(table.shape)

    def table(self, position: int, vector: Array) -> Array:
        """Return a variable's table, or a measurement's lines."""
        if position in self.places:
            return vector[self.places[position]]
        if position in self.measurements:
            return self.measurements[position].written
        return self.network.variables[position].table

    def pooled(self, counts: Counts) -> Array:
        """Add up the counts of each entry of the tables."""
        tables = [position for position in counts if position not in self.measurements]
        places = np.concatenate([np.zeros(0, np.intp), *(self.places[v].ravel() for v in tables)])
        values = np.concatenate([np.zeros(0), *(counts[v].ravel() for v in tables)])
        return np.bincount(places, values, len(self.groups)).astype(float)

    def by_row(self, entries: Array) -> Array:
        """Add up something over the entries of each row."""
        return np.bincount(self.groups, entries, len(self.is_free)).astype(float)

    def moments(self, counts: Counts) -> Counts:
        """Add up the moments of each pool of measurements, under its first."""
        totals: Counts = {}
        for position in filter(self.measurements.__contains__, counts):
            first, own = self.goal.pools[position], counts[position]
            totals[first] = totals.get(first, 0) + own.reshape(-1, *own.shape[-2:])
        return totals

    def estimate(self, counts: Counts, vector: Array, smoothing: float = 0) -> tuple[Array, Counts]:
        """Return the vector that counts make likeliest, and the cells that had no spread.

        A row or a measurement that has no counts stays as it is in `vector`.
        """
        vector, entries, flat = vector.copy(), self.pooled(counts), {}
        is_changed = (self.is_free & (self.by_row(entries) > 0))[self.groups]
        entries += self.priors + smoothing
        shares = entries[is_changed] / self.by_row(entries)[self.groups[is_changed]]
        vector[: len(entries)][is_changed] = np.where(shares > 1e-30, shares, 0)
        for first, moments in self.moments(counts).items():
            places, prior = self.places[first], self.goal.pseudo_count + smoothing
            vector[places], cells = self.measurements[first].estimate(
                moments, vector[places], prior
            )
            if cells:
                flat[first] = np.array(cells)
        return vector, flat

    def softened(self, vector: Array, share: float) -> Array:
        """Mix a `share` of even rows into those that are learned, as EM never leaves a zero."""
        vector, is_free = vector.copy(), self.is_free[self.groups]
        entries, sizes = vector[: len(is_free)], self.by_row(np.ones(len(is_free)))[self.groups]
        entries[is_free] += share * (1 / sizes - entries)[is_free]
        return vector

    def log_prior(self, vector: Array) -> float:
        """Return what the pseudo-counts add to the log-likelihood that EM climbs."""
        entries = vector[: len(self.groups)]
        is_used = self.is_free[self.groups] & (entries > 0)
        return float(self.priors[is_used] @ np.log(entries[is_used]))

    def is_valid(self, vector: Array, like: Array) -> bool:
        """Tell whether some numbers could be those of a network, with no zeros beyond `like`'s."""
        is_wrong = np.sign(vector) != np.sign(like)
        for first in {self.goal.pools[v] for v in self.places if v in self.measurements}:
            places, families = self.places[first], np.array(self.measurements[first].families)
            is_wrong[places[np.isin(families, ("normal", "lognormal")), 0]] = False
            is_wrong[places[:, 2:]] = False
            is_wrong[places[:, 1]] |= (families == "binomial") & (vector[places[:, 1]] > 1)
        return not is_wrong.any()
