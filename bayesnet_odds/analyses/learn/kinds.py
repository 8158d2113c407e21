"""What a column of numbers becomes: a normal or lognormal measurement, or states with cuts."""

import itertools
import math
from dataclasses import replace

import numpy as np

from bayesnet_odds.analyses.learn.sample import Codes, Column, counts_of, spread
from bayesnet_odds.model.frozen import Array

FEWEST_READINGS = 5
"""The distinct numbers that a column needs, to be a measurement."""

_RANGES = (2, 3, 4, 6, 8)
_MOST_CODES = 20  # distinct numbers that may each be a state
_FEWEST_IN_RANGE = 20  # rows, in a table of 1,000 or more
_LONGEST_LOW_TAIL = 5.0  # of a lognormal, in standard deviations of the logarithm
_MARGIN = 15.0  # in natural logarithms: how much better than a measurement cuts must predict
_ROWS_EXAMINED = 10_000


def with_kind(column: Column, classes: Codes, class_count: int) -> Column:
    """Make a column of numbers a measurement, unless ranges of it tell the classes apart better."""
    if column.states:
        return column
    distinct = np.unique(column.values[column.is_seen])
    if len(distinct) < FEWEST_READINGS:
        return _cut(column, _between_all(distinct))
    rows = np.flatnonzero(column.is_seen)
    some = rows[:: math.ceil(len(rows) / _ROWS_EXAMINED)]
    rows = some if column.rows(some).varies else rows
    readings, classes = column.values[rows], classes[rows]
    measurement = column
    if column.can_be_log:
        logs = np.log(readings)
        gain = np.log(spread(readings, classes) / spread(logs, classes)) - logs.mean()
        # A lognormal rules out 0, which may yet turn up if some readings trail off towards it.
        trails_off = logs.mean() - logs.min() > _LONGEST_LOW_TAIL * logs.std()
        # The gain is for each row. Where it is close, a normal reads better.
        if gain > max(2 / len(rows), 0.01) and not trails_off:
            measurement = replace(column, values=np.log(column.values), is_log=True)
    to_beat = _line_evidence(measurement.values[rows], classes, class_count)
    to_beat += min(_MARGIN, 4 + len(rows) / 20)  # a small table cannot show as much
    in_order = np.sort(readings)
    candidates = [_even_cuts(in_order, count) for count in _RANGES]
    if len(distinct) <= _MOST_CODES:
        candidates.append(_between_common(in_order, distinct))
    evidence = [_range_evidence(readings, cuts, classes, class_count) for cuts in candidates]
    best = int(np.argmax(evidence))
    return _cut(column, candidates[best]) if evidence[best] > to_beat else measurement


def _line_evidence(readings: Array, classes: Codes, class_count: int) -> float:
    """Return ln P(classes | readings) if they are normal in each class, less BIC's penalty."""
    sizes = np.bincount(classes, minlength=class_count)
    scores = (readings - readings.mean()) / spread(readings, classes)
    means = np.bincount(classes, scores, class_count) / sizes.clip(1)
    logs = np.log(sizes + 0.5) + scores[:, None] * means - means**2 / 2
    logs -= logs.max(axis=1, keepdims=True)
    fit = logs[np.arange(len(classes)), classes].sum() - np.log(np.exp(logs).sum(axis=1)).sum()
    return float(fit - (class_count - 1) * math.log(len(classes)))


def _range_evidence(readings: Array, cuts: list[float], classes: Codes, class_count: int) -> float:
    """Return ln P(classes | ranges), with each range's shares of the classes integrated out."""
    from scipy.special import gammaln

    if not cuts:
        return -math.inf
    ranges = np.searchsorted(cuts, readings, "right")
    counts = counts_of((ranges, len(cuts) + 1), (classes, class_count))
    prior = class_count * (counts.sum(axis=0) + 1) / (len(classes) + class_count)
    cells = gammaln(counts + prior) - gammaln(prior)
    return float(cells.sum() - (gammaln(counts.sum(1) + class_count) - gammaln(class_count)).sum())


def _between_all(distinct: Array) -> list[float]:
    return [_roundest(low, high) for low, high in itertools.pairwise(distinct.tolist())]


def _between_common(in_order: Array, distinct: Array) -> list[float]:
    """Give each number a range of its own, but join one that is rare to its neighbours."""
    least, cuts, start = min(_FEWEST_IN_RANGE, len(in_order) / 50), [], 0
    for cut in _between_all(distinct):
        below = int(in_order.searchsorted(cut))
        if min(below - start, len(in_order) - below) >= least:
            cuts.append(cut)
            start = below
    return cuts


def _even_cuts(in_order: Array, count: int) -> list[float]:
    """Return round numbers that part some rising readings into about `count` equal ranges."""
    rises = np.flatnonzero(np.diff(in_order)) + 1
    if not len(rises):
        return []
    size = len(in_order) / count
    nearest = {int(rises[np.abs(rises - part * size).argmin()]) for part in range(1, count)}
    cuts = []
    for rise in sorted(nearest):
        near = rises[np.abs(rises - rise) <= size / 10]
        cuts.append(_roundest(float(in_order[near[0] - 1]), float(in_order[near[-1]])))
    return sorted(set(cuts))


def _roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits that is above `low` and at most `high`.

    Examples
    --------
    >>> _roundest(37.2, 41.9), _roundest(2, 3), _roundest(0.0121, 0.0135)
    (40.0, 3.0, 0.013)
    """
    coarsest = -math.ceil(math.log10(high - low)) - 1
    for digits in range(coarsest, coarsest + 4):
        for number in (round((low + high) / 2, digits), round(high, digits)):
            if low < number <= high:
                return number + 0.0  # which is never -0.0
    return high


def _cut(column: Column, cuts: list[float]) -> Column:
    """Turn readings into the ranges that they fall in."""
    readings = column.values[column.is_seen]
    is_whole = bool((readings % 1 == 0).all()) and all(c % 1 == 0 and abs(c) < 1e15 for c in cuts)
    places = np.where(column.is_seen, np.searchsorted(cuts, column.values, "right"), np.nan)
    first, *others = _range_names(cuts, is_whole)
    if first == "0 or less" and readings.min() == 0:  # as of a count
        first = "0"
    return Column(column.name, places, (first, *others), tuple(cuts))


def _range_names(cuts: list[float], is_whole: bool) -> tuple[str, ...]:
    """Name the ranges between some cuts.

    Examples
    --------
    >>> _range_names([0.5, 2], False), _range_names([1, 2, 5], True)
    (('under 0.5', '0.5 to 2', '2 or more'), ('0 or less', '1', '2 to 4', '5 or more'))
    """
    names = [f"{number_text(cuts[0] - 1)} or less" if is_whole else f"under {number_text(cuts[0])}"]
    for low, high in itertools.pairwise(cuts):
        ends = dict.fromkeys([low, high - 1 if is_whole else high])
        names.append(" to ".join(map(number_text, ends)))
    return (*names, f"{number_text(cuts[-1])} or more")


def number_text(number: float) -> str:
    """Write a number exactly, and a whole one with no point."""
    return repr(float(number)).removesuffix(".0")
