"""The arrows among findings. Every finding also has the target as a parent."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from bayesnet_odds.analyses.learn.sample import (
    LEAST_SPREAD,
    Codes,
    Column,
    Sample,
    centred,
    counts_of,
)
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.model.formulas.parsing import MOST_CHARACTERS
from bayesnet_odds.model.frozen import Array

MOST_MEASURED_PARENTS = 4
MOST_COMBINATIONS = 24
"""Of the states of the findings that are parents of measurements, as inference visits each."""

_LONGEST_NAME = MOST_CHARACTERS // (MOST_MEASURED_PARENTS + 1)
_LEAST_GAIN = 0.002  # in ln likelihood for each row: below it an arrow only lengthens the file


@dataclass
class Family:
    """A finding, and its parents besides the target: at most one with states, and measurements.

    A measurement is ``shifts[state of the parent] + slopes @ measured + noise``, plus an intercept
    for each class. The noise has the same `sd` in every class, so that a reading further out does
    not turn its factor round. The parents have stand-ins for their blanks.
    """

    column: Column
    parent: Column | None = None
    measured: list[Column] = field(default_factory=list)
    slopes: Array = field(default_factory=lambda: np.zeros(0))
    shifts: Array = field(default_factory=lambda: np.zeros(1))
    sd: float = 0.0

    def residuals(self) -> Array:
        """Return what the parents leave of each row's reading."""
        left = self.column.values - self.shifts[self.parent.codes if self.parent else 0]
        for slope, parent in zip(self.slopes, self.measured, strict=True):
            left -= slope * parent.values
        return np.asarray(left)

    def in_rows(self, columns: Mapping[str, Column]) -> "Family":
        """Return the same family, with the same numbers, in other rows."""
        return replace(
            self,
            column=columns[self.column.name],
            parent=self.parent and columns[self.parent.name].whole,
            measured=[columns[parent.name].whole for parent in self.measured],
        )


def families_of(sample: Sample) -> list[Family]:
    """Choose the parents of each column that is not constant."""
    columns = [column for column in sample.columns if column.varies]
    discrete = [column for column in columns if column.states]
    measured = [column for column in columns if not column.states]
    found = [*_forest(sample.target, discrete), *_regressions(sample.target, measured, discrete)]
    by_name = {family.column.name: family for family in found}
    return [by_name[column.name] for column in columns]


def _can_be_quoted(name: str) -> bool:
    """Tell whether a formula can name a node, as it must a measurement's parent."""
    return "`" not in name and len(name) <= _LONGEST_NAME


def _worth(gain: Array | float, numbers: Array | float, rows: Array | int, rivals: int) -> Array:
    """Return an arrow's gain in ln likelihood, less its price.

    That is BIC's for so many more `numbers`, and more for having been the best of its `rivals`.
    """
    price = numbers * np.log(rows + 1) / 2 + math.log(rivals)
    return np.asarray(gain - np.maximum(price, _LEAST_GAIN * rows))


def _forest(target: Column, columns: list[Column]) -> list[Family]:
    """Join the findings with states that depend most on each other, given the class."""
    import networkx as nx

    graph: nx.Graph[int] = nx.empty_graph(len(columns))
    classes = target.codes, len(target.states)
    coded = [(column.codes + 1, len(column.states) + 1) for column in columns]
    for a in track(range(len(columns) - 1), "Choosing arrows"):
        (codes, size), shape = coded[a], (classes[1], coded[a][1], -1)
        first = classes[0] * size + codes, classes[1] * size
        tables = [counts_of(first, later).reshape(shape)[:, 1:, 1:] for later in coded[a + 1 :]]
        for b, worth in enumerate(_worth_of_links(tables, len(columns)).tolist(), a + 1):
            if worth > 0:
                graph.add_edge(a, b, weight=worth)
    forest, parents = nx.maximum_spanning_tree(graph), dict[int, Column]()
    for tree in nx.connected_components(forest):
        root = max(sorted(tree), key=lambda place: int(columns[place].is_seen.sum()))
        parents |= {child: columns[above].whole for above, child in nx.bfs_edges(forest, root)}
    return [Family(column, parents.get(place)) for place, column in enumerate(columns)]


def _worth_of_links(tables: list[Array], rivals: int) -> Array:
    """Judge links from one finding to others, each from its counts by (class, state, state)."""
    from scipy.special import xlogy

    starts = np.cumsum([0, *[table.shape[2] for table in tables[:-1]]])

    def by_table(cells: Array) -> Array:
        return np.asarray(np.add.reduceat(cells, starts, axis=-1))

    def information(counts: Array) -> Array:
        return np.asarray(xlogy(counts, counts).reshape(-1, counts.shape[-1]).sum(axis=0))

    counts = np.concatenate(tables, axis=2)
    of_a, of_b = by_table(counts), counts.sum(axis=1)
    sizes = of_a.sum(axis=1)
    gain = by_table(information(counts) - information(of_b))
    gain += information(sizes) - information(of_a)
    free = ((of_a > 0).sum(axis=1) - 1).clip(0) * (by_table(np.sign(of_b)) - 1)
    # The classes share most of a table's numbers, so only one class's are priced in full.
    gain -= (free.sum(axis=0) - free.mean(axis=0)) / 2
    return _worth(gain, free.mean(axis=0), sizes.sum(axis=0), rivals)


def _regressions(target: Column, columns: list[Column], discrete: list[Column]) -> list[Family]:
    """Regress each measurement on those before it that explain most of it, given the class."""
    if not columns:
        return []
    classes, wholes = target.codes, [column.whole for column in columns]
    scores = np.array([centred(whole.values, classes) / whole.values.std() for whole in wholes])
    covariance = scores @ scores.T / len(classes) + LEAST_SPREAD**2 * np.eye(len(columns))
    seen = np.array([column.is_seen for column in columns], np.float32)
    together = (seen @ seen.T).astype(float)
    order = _in_order(covariance, together.diagonal())
    spare_rows = (together - len(target.states) - 1).clip(0)
    coded = [(column, column.whole.codes) for column in discrete]
    families, in_use = [], dict[str, int]()
    for place, child in enumerate(track(order, "Choosing arrows")):
        nameable = [other for other in order[:place] if _can_be_quoted(columns[other].name)]
        parents = _best_parents(child, nameable, covariance, spare_rows[child])
        family = Family(columns[child], None, [wholes[parent] for parent in parents])
        _regress(family, classes)
        room = MOST_COMBINATIONS // math.prod(in_use.values())
        allowed = [(c, codes) for c, codes in coded if c.name in in_use or len(c.states) <= room]
        if parent := _best_shift(family, classes, allowed):
            family.parent, in_use[parent.name] = parent.whole, len(parent.states)
            _regress(family, classes)
        families.append(family)
    return families


def _in_order(covariance: Array, seen: Array) -> list[int]:
    """Put last, again and again, the measurement with the fewest ties to those that are left.

    So its few parents lose little. One that is mostly blank goes last too, as it is a poor parent.
    """
    size = len(covariance)
    precision = np.linalg.inv(covariance + 0.05 * np.diag(covariance.diagonal()))
    left, order = list(range(size)), []
    while left:
        scale = np.sqrt(precision.diagonal())
        ties = np.sort((precision / scale / scale[:, None]) ** 2, axis=1)
        lost = ties[:, : -MOST_MEASURED_PARENTS - 1].sum(axis=1) + 1e-3 * ties.sum(axis=1)
        last = int(np.lexsort((lost, np.round(4 * seen[left] / seen.max())))[0])
        order.append(left.pop(last))
        precision = precision - np.outer(precision[last], precision[last]) / precision[last, last]
        precision = np.delete(np.delete(precision, last, 0), last, 1)
    return order[::-1]


def _best_parents(child: int, earlier: list[int], covariance: Array, rows: Array) -> list[int]:
    """Add parents one at a time, while each explains enough of what the others left."""
    places, parents = [*earlier, child], list[int]()
    left = covariance[np.ix_(places, places)]
    while len(parents) < min(MOST_MEASURED_PARENTS, len(earlier)):
        explained = left[-1, :-1] ** 2 / (left.diagonal()[:-1].clip(1e-12) * left[-1, -1])
        gains = -(rows[earlier] - len(parents)).clip(0) * np.log1p(-explained) / 2
        worth = _worth(gains, 1, rows[earlier], len(earlier))
        if worth[best := int(worth.argmax())] <= 0:
            break
        parents.append(earlier[best])
        left = left - np.outer(left[best], left[best]) / left[best, best]
    return sorted(parents)


def _best_shift(
    family: Family, classes: Codes, candidates: list[tuple[Column, Codes]]
) -> Column | None:
    """Return the finding with states, if any, that explains enough of a measurement's residuals."""
    rows = np.flatnonzero(family.column.is_seen)
    residuals = centred(family.residuals()[rows], classes[rows]) / family.sd
    best, most = None, 0.0
    for candidate, codes in candidates:
        states, count = codes[rows], int(candidate.is_seen[rows].sum())
        sizes = np.bincount(states)
        explained = (np.bincount(states, residuals) ** 2 / sizes.clip(1)).sum() / len(rows)
        gain = -count * math.log1p(-min(explained, 0.999)) / 2
        if (worth := float(_worth(gain, len(candidate.states) - 1, count, len(candidates)))) > most:
            best, most = candidate, worth
    return best


def _regress(family: Family, classes: Codes) -> None:
    """Fit the slopes, shifts and sd of a measurement, on the rows in which it was read."""
    rows = np.flatnonzero(family.column.is_seen)
    readings, classes = family.column.values[rows], classes[rows]
    sds = np.array([parent.values.std() for parent in family.measured])
    terms = [parent.values[rows] / sd for parent, sd in zip(family.measured, sds, strict=True)]
    if family.parent:
        states = family.parent.codes[rows]
        terms += [(states == state).astype(float) for state in range(len(family.parent.states))]
    design = np.reshape([centred(term, classes) for term in terms], (-1, len(rows)))
    ridge = np.where(np.arange(len(terms)) < len(sds), LEAST_SPREAD**2 * len(rows), 0.5)
    within = centred(readings, classes)
    found = np.linalg.solve(design @ design.T + np.diag(ridge), design @ within)
    free = max(1, len(rows) - len(np.unique(classes)) - len(terms))
    # With few rows to spare, the spread leans on that of the whole column.
    variance = (((within - found @ design) ** 2).sum() + readings.var() / free) / free
    family.sd = max(math.sqrt(variance), LEAST_SPREAD * float(readings.std()))
    family.slopes = found[: len(sds)] / sds
    if family.parent:
        family.shifts = found[len(sds) :]
