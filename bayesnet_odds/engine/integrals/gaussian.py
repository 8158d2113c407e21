"""The density of some of a set of linear Gaussian variables, with the others integrated out.

There are two ways to it. *Rotations* work on each variable's own equation, and never form a
covariance. So they keep their digits beside a vague parent or a nearly exact child, and a long
chain costs no more than its length (George and Heath, 1980). A *Cholesky* factor of the
correlations gives all the prefixes of a case at once, and needs only the variables that were read.
It is used where that is faster, and the correlations are far enough from 1 for it to be as exact.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesnet_odds.engine.batch import Key
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.model.frozen import Array

_LOG_ROOT_2PI = math.log(2 * math.pi) / 2
_MOST_INFLATION = 1e5  # of a variance over what the other variables leave of it, for Cholesky
_LEAST_NUMBER = 1e-290  # below which a double starts to lose digits
_MOST_CORRELATIONS = 2**21
_BLOCK = 2**18  # entries worked on at a time
_PER_CALL, _PER_ENTRY = 1e-5, 1e-8  # seconds, for each coefficient that is rotated
_QUICK_SECONDS = 2e-3  # below which no other way is worth looking at
_CONSTANT = -1  # the place of an equation's constant term, before every variable

Equation = dict[int, Array]
"""The coefficients, by variable, of a sum that has a standard normal distribution."""


class Regression(NamedTuple):
    """A variable as ``intercept + sum(slope * parent) + sd * noise``, in each of several models.

    In a list of these, `slopes` are keyed by the places of earlier ones.
    """

    intercept: Array
    slopes: dict[int, Array]
    sd: Array


class Readings(NamedTuple):
    """Some cases, as ``values[case, column]`` with NaN for a blank, and each column's variable.

    Question i is about the first ``lengths[i]`` columns of the case ``cases[i]``.
    """

    values: Array
    variables: Key
    cases: Key
    lengths: Key


def log_densities(regressions: list[Regression], readings: Readings) -> Array:
    """Return ln of the density by (question, model), or NaN if doubles cannot hold the working."""
    models, questions = len(regressions[0].sd), len(readings.cases)
    logs, is_left = np.empty((questions, models)), np.ones(questions, dtype=bool)
    work = _rotated_coefficients(regressions)

    def rotation_seconds(count: int) -> float:
        return work * (_PER_CALL + _PER_ENTRY * models * count)

    with np.errstate(all="ignore"):
        if rotation_seconds(questions) > _QUICK_SECONDS and (moments := _moments(regressions)):
            sizes = np.isfinite(readings.values).sum(axis=1)
            asked_sizes = sizes[readings.cases]
            for size, cases in enumerate(np.bincount(sizes).tolist()):
                asked = np.flatnonzero(asked_sizes == size) if cases else np.zeros(0, np.intp)
                seconds = _PER_ENTRY * cases * models * size**2 * (1 + size / 300)
                if len(asked) and seconds < rotation_seconds(len(asked)):
                    spend(seconds)
                    for some, found in _by_cholesky(moments, readings, asked, size):
                        logs[some], is_left[some] = found, False
        if len(left := np.flatnonzero(is_left)):
            spend(rotation_seconds(len(left)))
        step = max(1, _BLOCK // 16 // models)
        for start in range(0, len(left), step):
            some = left[start : start + step]
            logs[some] = _by_rotations(regressions, readings, some)
    return logs


def _rotated_coefficients(regressions: list[Regression]) -> int:
    """Estimate how many coefficients the rotations touch, from the graph alone."""
    joined, total = [set(regression.slopes) for regression in regressions], 0
    for earlier in reversed(joined):
        total += (len(earlier) + 1) ** 2
        if earlier:
            latest = max(earlier)
            joined[latest] |= earlier - {latest}
    return total


def _by_rotations(regressions: list[Regression], readings: Readings, asked: Key) -> Array:
    """Integrate out the variables that were not read, children first."""
    columns = {variable: column for column, variable in enumerate(readings.variables.tolist())}
    cases, lengths = readings.cases[asked], readings.lengths[asked]

    def read(variable: int) -> tuple[Array, Array]:
        """Return a variable's readings, with 0 for none, and where it has none."""
        if (column := columns.get(variable)) is None:
            return np.zeros(len(asked)), np.ones(len(asked), dtype=bool)
        values = readings.values[cases, column]
        is_unread = np.isnan(values) | (lengths <= column)
        return np.where(is_unread, 0.0, values), is_unread

    logs = np.zeros((len(regressions[0].sd), len(asked)))
    waiting: dict[int, Equation] = {}  # at most one for each variable, the latest in it

    def file(equation: Equation) -> None:
        while (latest := max(equation)) in waiting:
            waiting[latest], equation = _rotated(waiting[latest], equation, latest)
        if latest == _CONSTANT:
            logs[:] -= equation[_CONSTANT] ** 2 / 2
        else:
            waiting[latest] = equation

    for variable, (intercept, slopes, sd) in reversed(list(enumerate(regressions))):
        (values, is_unread), sd = read(variable), sd[:, None]
        residual, equation = values - intercept[:, None], {variable: is_unread / sd}
        for parent, slope in slopes.items():
            parent_values, is_parent_unread = read(parent)
            residual -= slope[:, None] * parent_values
            equation[parent] = -slope[:, None] * is_parent_unread / sd
        file({**equation, _CONSTANT: residual / sd})
        # Only one equation now holds the variable. If that is unread, both are integrated away.
        equation = waiting.pop(variable)
        pivot = np.abs(equation.pop(variable))
        pivot[pivot < _LEAST_NUMBER] = np.nan
        logs -= np.where(is_unread, np.log(pivot * sd), np.log(sd) + _LOG_ROOT_2PI)
        if not is_unread.all():
            file({other: np.where(is_unread, 0.0, terms) for other, terms in equation.items()})
    return logs.T


def _rotated(a: Equation, b: Equation, variable: int) -> tuple[Equation, Equation]:
    """Return two equations with the same sum of squares, of which the second lacks a variable."""
    length = np.hypot(a[variable], b[variable])
    is_absent = length == 0
    divisor = length + is_absent
    cos, sin = (a[variable] + is_absent) / divisor, b[variable] / divisor
    first, second = {variable: length}, {}
    for other in (a.keys() | b.keys()) - {variable}:
        x, y = a.get(other, 0.0), b.get(other, 0.0)
        first[other], second[other] = cos * x + sin * y, cos * y - sin * x
    return first, second


class _Moments(NamedTuple):
    """Of the variables in each model, which is the first axis."""

    means: Array
    sds: Array
    correlations: Array


def _moments(regressions: list[Regression]) -> _Moments | None:
    """Return the moments, unless they are too many, or a Cholesky factor would lose digits."""
    models, count = len(regressions[0].sd), len(regressions)
    if models * count**2 > _MOST_CORRELATIONS:
        return None
    means, precisions = np.zeros((2, models, count))
    covariances = np.zeros((models, count, count))
    for i, (intercept, slopes, sd) in enumerate(regressions):
        parents, weights = list(slopes), np.reshape(list(slopes.values()), (-1, models)).T
        means[:, i] = intercept + (weights * means[:, parents]).sum(axis=1)
        shared = np.einsum("mp,mpv->mv", weights, covariances[:, parents, :i])
        covariances[:, i, :i] = covariances[:, :i, i] = shared
        covariances[:, i, i] = sd**2 + (weights * shared[:, parents]).sum(axis=1)
        precisions[:, i] += sd**-2
        precisions[:, parents] += (weights / sd[:, None]) ** 2
    variances = covariances.diagonal(axis1=1, axis2=2)
    if not (variances.min() > _LEAST_NUMBER and (variances * precisions).max() < _MOST_INFLATION):
        return None
    sds = np.sqrt(variances)
    covariances /= sds[:, :, None]
    covariances /= sds[:, None, :]
    return _Moments(means, sds, covariances)


def _by_cholesky(
    moments: _Moments, readings: Readings, asked: Key, size: int
) -> Iterator[tuple[Key, Array]]:
    """Answer questions on cases that have `size` readings each, a few cases at a time."""
    asked = asked[readings.cases[asked].argsort(kind="stable")]
    cases, places = np.unique(readings.cases[asked], return_inverse=True)
    step = max(1, _BLOCK // (len(moments.means) * (size + 1) ** 2))
    for start in range(0, len(cases), step):
        values = readings.values[cases[start : start + step]]
        is_read = np.isfinite(values)
        variables = readings.variables[is_read.nonzero()[1]].reshape(len(values), size)
        if (variables == variables[0]).all():  # so that one factor serves them all
            variables = variables[:1]
        factors = np.linalg.cholesky(
            moments.correlations[:, variables[:, :, None], variables[:, None, :]]
        )
        sds, left = moments.sds[:, variables], factors.diagonal(axis1=2, axis2=3)
        scores = (values[is_read].reshape(len(values), size) - moments.means[:, variables]) / sds
        for i in range(size):  # each becomes a standard score, given the readings before it
            scores[..., i] -= np.einsum("...j,...j", factors[..., i, :i], scores[..., :i])
            scores[..., i] /= left[..., i]
        totals = np.zeros((*scores.shape[:2], size + 1))
        totals[..., 1:] = -(scores**2 / 2 + np.log(sds * left) + _LOG_ROOT_2PI).cumsum(axis=2)
        counts = np.zeros((len(values), values.shape[1] + 1), dtype=np.intp)
        counts[:, 1:] = is_read.cumsum(axis=1)
        part = slice(*places.searchsorted([start, start + step]))
        some, case = asked[part], places[part] - start
        yield some, totals[:, case, counts[case, readings.lengths[some]]].T
