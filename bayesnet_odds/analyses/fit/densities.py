"""What measurements add to the E step: the density of a row's readings, and their moments."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.fit.numbers import Counts, Numbers, Places
from bayesnet_odds.formats.tabular.distinct_rows import Mask, Rows
from bayesnet_odds.model.frozen import Array

_LOG_ROOT_2PI = math.log(2 * math.pi) / 2


class Part(NamedTuple):
    """The `rows` that agree with one `combination` of a scope, and each member's line in it."""

    combination: int
    cells: list[int]
    rows: Places


class Densities:
    """The readings of some `members`, as a potential over their discrete parents in `scope`.

    Those are the parents that are `open`. The others are observed in every row that needs them.
    """

    def __init__(
        self,
        numbers: Numbers,
        members: Sequence[int],
        rows: Rows,
        open: Collection[int],
        needed: Mapping[int, Mask],
    ) -> None:
        self.numbers, self.rows, self.members = numbers, rows, members
        self.measurements = [numbers.measurements[member] for member in members]
        self.parents = sorted({parent for each in self.measurements for parent in each.parents})
        self.scope = [parent for parent in self.parents if parent in open]
        self.shape = [len(numbers.network.nodes[parent].states) for parent in self.scope]
        self.used = np.flatnonzero(np.any([needed[member] for member in members], axis=0))
        self.is_learned = any(member in numbers.places for member in members)
        self.entries = math.prod(self.shape) * 4 * len(members)  # held for each row, roughly

    @cached_property
    def parts(self) -> list[Part]:
        """Group the rows by the states of the discrete parents that they have, or may have."""
        columns, fixed = self.rows.columns, [p for p in self.parents if p not in self.scope]
        keys = np.zeros(len(self.used), dtype=np.intp)
        for parent in fixed:
            keys = keys * len(self.numbers.network.nodes[parent].states)
            keys = np.unique(keys + columns[parent][self.used].clip(0), return_inverse=True)[1]
        parts, order = [], keys.argsort(kind="stable")
        for group in np.split(self.used[order], np.flatnonzero(np.diff(keys[order])) + 1):
            states = {parent: max(0, int(columns[parent][group[0]])) for parent in fixed}
            for number, combination in enumerate(itertools.product(*map(range, self.shape))):
                states.update(zip(self.scope, combination, strict=True))
                rows = group
                for parent in filter(columns.__contains__, self.scope):
                    rows = rows[
                        (columns[parent][rows] < 0) | (columns[parent][rows] == states[parent])
                    ]
                cells = [
                    int(np.ravel_multi_index([states[p] for p in each.parents], each.shape))
                    for each in self.measurements
                ]
                if len(rows):
                    parts.append(Part(number, cells, rows))
        return parts

    def logs(self, vector: Array) -> Array:
        """Return ln of the density by (scope..., row)."""
        logs = np.zeros((math.prod(self.shape), len(self.rows)))
        logs[:, self.used] = -np.inf
        tables = [self.numbers.table(member, vector) for member in self.members]
        for part in self.parts:
            lines = [table[cell] for table, cell in zip(tables, part.cells, strict=True)]
            logs[part.combination, part.rows] = self._logs(part, lines)
        return logs.reshape(*self.shape, -1)

    def count(self, vector: Array, weights: Array, counts: Counts) -> None:
        """Add the members' moments, from the weights of each row by (scope..., row)."""
        weights = weights.reshape(-1, len(self.rows))
        tables = [self.numbers.table(member, vector) for member in self.members]
        for each in self.measurements:
            if each.position in self.numbers.places and each.position not in counts:
                counts[each.position] = np.zeros((*each.shape, *[len(each.origin) + 1] * 2))
        for part in self.parts:
            lines = [table[cell] for table, cell in zip(tables, part.cells, strict=True)]
            own = weights[part.combination, part.rows]
            found = zip(self.members, part.cells, self._moments(part, lines, own), strict=True)
            for member, cell, moments in found:
                if member in counts:
                    total = counts[member].reshape(-1, len(moments) + 1, len(moments) + 1)[cell]
                    total[:-1, :-1] += moments
                    total[-1, -1] += own @ self._is_complete[member][part.rows]

    @cached_property
    def _is_complete(self) -> dict[int, Any]:
        """For each member, the rows that have its reading and those of its measured parents."""
        return {
            each.position: np.all([self.rows.has(v) for v in (*each.regressors, each.position)], 0)
            for each in self.measurements
        }

    def _logs(self, part: Part, lines: list[Array]) -> Array:
        distribution = self.measurements[0].distribution(part.cells[0], lines[0])
        return distribution.log_density(self.rows.columns[self.members[0]][part.rows])

    def _moments(self, part: Part, lines: list[Array], weights: Array) -> Iterator[Array]:
        x = self.rows.columns[self.members[0]][part.rows]
        logs = [np.log(np.where(y > 0, y, 1.0)) for y in (x, 1 - x)]
        z = np.array([np.ones_like(x), x, *logs]) - self.measurements[0].origin[:, None]
        yield (z * weights) @ z.T


class GaussianDensities(Densities):
    """Normal or lognormal members, which are linked through readings that are sometimes blank.

    Each member has an equation: a sum of 1 and of readings, which is standard normal. So the blank
    readings of a row are jointly normal, and are found by least squares.
    """

    @cached_property
    def variables(self) -> list[int]:
        """The members, and then their other measured parents."""
        above = (regressor for each in self.measurements for regressor in each.regressors)
        return list(dict.fromkeys([*self.members, *above]))

    @cached_property
    def _readings(self) -> tuple[Array, Array, Array, Mask]:
        """Return z by row, with 0 for a blank; its origin; what logarithms add; and the blanks."""
        z = np.ones((len(self.rows), 1 + len(self.variables)))
        origin, jacobians = np.zeros(z.shape[1]), np.zeros(len(z))
        for column, variable in enumerate(self.variables, 1):
            x = self.rows.columns.get(variable, np.full(len(z), np.nan))
            if self.numbers.measurements[variable].gaussian == "lognormal":
                is_impossible, x = x <= 0, np.log(np.where(x <= 0, 1.0, x))
                if column <= len(self.members):
                    jacobians -= np.where(is_impossible, np.inf, np.nan_to_num(x))
            is_seen = ~np.isnan(x)
            origin[column] = x[is_seen].mean() if is_seen.any() else 0
            z[:, column] = np.where(is_seen, x - origin[column], 0)
        is_blank = ~np.array([self.rows.has(member) for member in self.members]).T
        return z, origin, jacobians, is_blank

    @cached_property
    def _axes(self) -> list[list[int]]:
        """For each member, the places in z of 1, of its regressors and of itself."""
        place = {variable: column for column, variable in enumerate(self.variables, 1)}
        return [
            [0, *map(place.__getitem__, (*m.regressors, m.position))] for m in self.measurements
        ]

    def _equations(self, lines: list[Array]) -> Array:
        origin = self._readings[1]
        equations = np.zeros((len(lines), len(origin)))
        for equation, line, axes in zip(equations, lines, self._axes, strict=True):
            equation[axes] = -line[0], *-line[2:], 1
            equation[0] += equation @ origin
            equation /= line[1]
        return equations

    def _filled(self, rows: Places, equations: Array) -> Iterator[tuple[Any, Array, Places, Array]]:
        """Yield rows with equally many blanks: z filled in, and their places and precisions."""
        z, _, _, is_blank = self._readings
        sizes, precisions = is_blank[rows].sum(axis=1), equations.T @ equations
        for size in np.unique(sizes).tolist():
            some = np.flatnonzero(sizes == size)
            filled = z[rows[some]]
            blanks = 1 + is_blank[rows[some]].nonzero()[1].reshape(len(some), size)
            own = precisions[blanks[:, :, None], blanks[:, None, :]]
            if size:
                pulls = np.take_along_axis(filled @ equations.T @ equations, blanks, axis=1)
                means = -np.linalg.solve(own, pulls[..., None])[..., 0]
                np.put_along_axis(filled, blanks, means, axis=1)
            yield some, filled, blanks, own

    def _logs(self, part: Part, lines: list[Array]) -> Array:
        equations = self._equations(lines)
        logs = self._readings[2][part.rows] - sum(math.log(line[1]) for line in lines)
        for some, filled, blanks, precisions in self._filled(part.rows, equations):
            logs[some] -= ((filled @ equations.T) ** 2).sum(axis=1) / 2
            logs[some] -= (len(lines) - blanks.shape[1]) * _LOG_ROOT_2PI
            if blanks.size:
                logs[some] -= np.linalg.slogdet(precisions)[1] / 2
        return logs

    def _moments(self, part: Part, lines: list[Array], weights: Array) -> Iterator[Array]:
        origin = self._readings[1]
        moments = np.zeros((len(origin), len(origin)))
        for some, filled, blanks, precisions in self._filled(part.rows, self._equations(lines)):
            moments += (filled.T * weights[some]) @ filled
            if blanks.size:
                pairs = blanks[:, :, None] * len(origin) + blanks[:, None, :]
                covariances = np.linalg.inv(precisions) * weights[some, None, None]
                added = np.bincount(pairs.ravel(), covariances.ravel(), moments.size)
                moments += added.reshape(moments.shape)
        for each, axes in zip(self.measurements, self._axes, strict=True):
            shift = np.eye(len(axes))
            shift[1:, 0] = (origin[axes] - each.origin)[1:]
            yield shift @ moments[np.ix_(axes, axes)] @ shift.T
