"""The arrows among findings. Every finding also has the target as a parent."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bayesnet_odds.analyses.learn.sample import (
    LEAST_SPREAD,
    Codes,
    Column,
    Sample,
    centred,
    counts_of,
)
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
    for each class. The noise has the same `sd` in every class, so that a reading further out never
    turns its factor round. `residuals` are what the parents leave of each row's reading.
    """

    column: Column
    parent: Column | None = None
    measured: list[Column] = field(default_factory=list)
    slopes: Array = field(default_factory=lambda: np.zeros(0))
    shifts: Array = field(default_factory=lambda: np.zeros(1))
    sd: float = 0.0
    residuals: Array = field(default_factory=lambda: np.zeros(0))


def families_of(sample: Sample, filled: Sequence[Column]) -> list[Family]:
    """Choose the parents of each column. In `filled`, the columns have stand-ins for blanks."""
    pairs = list(zip(sample.columns, filled, strict=True))
    discrete = [(column, whole) for column, whole in pairs if column.states]
    measured = [(column, whole) for column, whole in pairs if not column.states]
    found = [*_forest(sample.target, discrete), *_regressions(sample.target, measured, discrete)]
    by_name = {family.column.name: family for family in found}
    return [by_name[column.name] for column in sample.columns]


def _can_be_quoted(name: str) -> bool:
    """Tell whether a formula can name a node, as it must a measurement's parent."""
    return "`" not in name and len(name) <= _LONGEST_NAME


def _worth(gain: Array | float, numbers: Array | int, rows: Array | int) -> Array:
    """Return a gain in ln likelihood less its price: BIC's, for so many more numbers."""
    return np.asarray(gain - np.maximum(numbers * np.log(rows + 1) / 2, _LEAST_GAIN * rows))


def _forest(target: Column, columns: list[tuple[Column, Column]]) -> list[Family]:
    """Join the findings with states that depend most on each other, given the class."""
    import networkx as nx
    from scipy.special import xlogy

    def information(counts: Array) -> float:
        return float(xlogy(counts, counts).sum())

    graph: nx.Graph[int] = nx.empty_graph(len(columns))
    classes = target.codes, len(target.states)
    coded = [(column.codes + 1, len(column.states) + 1) for column, _ in columns]
    for a, b in itertools.combinations(graph, 2):
        counts = counts_of(classes, coded[a], coded[b])[:, 1:, 1:]
        gain = information(counts) + information(counts.sum(axis=(1, 2)))
        gain -= information(counts.sum(axis=1)) + information(counts.sum(axis=2))
        free = (counts.any(axis=1).sum(axis=1) - 1).clip(0) * (counts.any(axis=2).sum(axis=1) - 1)
        # The classes share most of a table's numbers, so only one class's are priced in full.
        by_chance = (free.sum() - free.mean()) / 2
        if (worth := float(_worth(gain - by_chance, free.mean(), int(counts.sum())))) > 1e-9:
            graph.add_edge(a, b, weight=worth)
    forest, parents = nx.maximum_spanning_tree(graph), {}
    for tree in nx.connected_components(forest):
        root = max(sorted(tree), key=lambda place: int(columns[place][0].is_seen.sum()))
        parents |= {child: columns[above][1] for above, child in nx.bfs_edges(forest, root)}
    return [Family(column, parents.get(place)) for place, (column, _) in enumerate(columns)]


def _regressions(
    target: Column, columns: list[tuple[Column, Column]], discrete: list[tuple[Column, Column]]
) -> list[Family]:
    """Regress each measurement on those before it that explain most of it, given the class."""
    if not columns:
        return []
    classes = target.codes
    scores = np.array([centred(whole.values, classes) / whole.values.std() for _, whole in columns])
    covariance = scores @ scores.T / len(classes) + LEAST_SPREAD**2 * np.eye(len(columns))
    del scores
    seen = np.array([column.is_seen for column, _ in columns], np.float32)
    together = (seen @ seen.T).astype(float)
    order, families = _in_order(covariance, together.diagonal()), []
    in_use: dict[str, int] = {}
    coded = [(column.is_seen, whole.codes, whole) for column, whole in discrete]
    for place, child in enumerate(order):
        nameable = [other for other in order[:place] if _can_be_quoted(columns[other][0].name)]
        parents = _best_parents(child, nameable, covariance, together[child])
        family = Family(columns[child][0], None, [columns[parent][1] for parent in parents])
        _regress(family, classes)
        room = MOST_COMBINATIONS // math.prod(in_use.values())
        allowed = [c for c in coded if c[2].name in in_use or len(c[2].states) <= room]
        if parent := _best_shift(family, classes, allowed):
            family.parent, in_use[parent.name] = parent, len(parent.states)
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
        worth = _worth(-rows[earlier] * np.log1p(-explained) / 2, 1, rows[earlier])
        if worth[best := int(worth.argmax())] <= 0:
            break
        parents.append(earlier[best])
        left = left - np.outer(left[best], left[best]) / left[best, best]
    return sorted(parents)


def _best_shift(
    family: Family, classes: Codes, candidates: list[tuple[Array, Codes, Column]]
) -> Column | None:
    """Return the finding with states, if any, that explains enough of a measurement's residuals."""
    rows = np.flatnonzero(family.column.is_seen)
    residuals = centred(family.residuals[rows], classes[rows]) / family.sd
    best, most = None, 0.0
    for is_seen, codes, candidate in candidates:
        states, count = codes[rows], int(is_seen[rows].sum())
        sizes = np.bincount(states)
        explained = (np.bincount(states, residuals) ** 2 / sizes.clip(1)).sum() / len(rows)
        gain = -count * math.log1p(-min(explained, 0.999)) / 2
        if (worth := float(_worth(gain, max(1, len(candidate.states) - 1), count))) > most:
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
    family.slopes, family.residuals = found[: len(sds)] / sds, family.column.values.copy()
    for slope, parent in zip(family.slopes, family.measured, strict=True):
        family.residuals -= slope * parent.values
    if family.parent:
        family.shifts = found[len(sds) :]
        family.residuals -= family.shifts[family.parent.codes]
