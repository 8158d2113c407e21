"""The weight as an exact function of each entry of the tables.

Vary one entry x and scale the rest of its row in proportion. Any probability is then
``(1 - x) * at_0 + x * at_1``, and one backward pass gives both ends for every entry. The factor is
P(evidence, h1) P(h2) over P(evidence, h2) P(h1), all with `given`: a ratio of two quadratics.

Everything here is a natural logarithm, and x goes by its log odds z, so that nothing underflows.
A likelihood is the odds of such an x.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayesnet_odds.engine import Problem, log_derivatives
from bayesnet_odds.inference.joint import under_hypotheses
from bayesnet_odds.inference.logarithms import LN10
from bayesnet_odds.inference.subsets import Indices
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.numbers import NOISE


class Curves(NamedTuple):
    """The four probabilities that make up the factor, with each entry set to 0 and to 1.

    `ends` has the axes (term, x, entry). The terms are the numerator's P(evidence, h1) and P(h2),
    and then the denominator's P(evidence, h2) and P(h1).
    """

    ends: Array

    def take(self, entries: ArrayLike) -> "Curves":
        return Curves(self.ends[..., np.asarray(entries)])

    def at(self, z: Array) -> Array:
        """Return each entry's weight at the log odds z; NaN where the evidence is impossible."""
        terms = _add(self.ends[:, 0] - np.maximum(z, 0), self.ends[:, 1] + np.minimum(z, 0))
        with np.errstate(invalid="ignore"):
            return np.asarray(((terms[0] - terms[3]) - (terms[2] - terms[1])) / LN10)

    def extremes(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Return the least and greatest weight between two log odds."""
        first, last = self.at(low), self.at(high)
        least, most = np.fmin(first, last), np.fmax(first, last)
        # Only an entry that also moves the prior odds can make the weight turn back.
        prior = self.ends[1] - self.ends[3]
        (bent,) = np.nonzero(np.abs(prior[1] - prior[0]) > 1e-14)
        if len(bent):
            curves, low, high = self.take(bent), low[bent], high[bent]
            centre = np.where(np.isfinite(high), high, low)
            with np.errstate(invalid="ignore"):
                slopes = np.nan_to_num(curves.ends[:, 1] - curves.ends[:, 0] + centre)
            a, b, c, d = np.exp(np.clip(slopes, -100, 100))
            for z in _roots(a + b - c - d, 2 * (a * b - c * d), a * b * (c + d) - c * d * (a + b)):
                turn = curves.at(np.clip(np.nan_to_num(centre + z), low, high))
                least[bent], most[bent] = np.fmin(least[bent], turn), np.fmax(most[bent], turn)
        return least, most

    def crossings(self, weight: float) -> list[Array]:
        """Return the two log odds at which each entry may reach a weight, or NaN."""
        above, below = (
            np.array([a[0] + b[0], _add(a[0] + b[1], a[1] + b[0]), a[1] + b[1]])
            for a, b in (self.ends[:2], self.ends[2:])
        )
        below += weight * LN10
        top = np.maximum(above, below).max(axis=0)
        with np.errstate(invalid="ignore"):
            terms = np.exp(above - top) - np.exp(below - top)
            terms[np.abs(above - below) < NOISE / 1000] = 0
            return [np.where(np.abs(self.at(z) - weight) < 1e-6, z, np.nan) for z in _roots(*terms)]


def _roots(c0: Array, c1: Array, c2: Array) -> list[Array]:
    """Return the logarithms of a quadratic's positive roots, or NaN."""
    with np.errstate(all="ignore"):
        half = -(c1 + np.copysign(np.sqrt(c1 * c1 - 4 * c0 * c2), c1)) / 2
        logs = np.log([half / c2, c0 / half])
    return list(np.where(np.isfinite(logs), logs, np.nan))


def _add(a: Array, b: Array) -> Array:
    """``numpy.logaddexp``, in steps that NumPy runs several times faster."""
    top = np.maximum(a, b)
    with np.errstate(invalid="ignore"):
        return np.asarray(top + np.log1p(np.exp(np.fmax(np.minimum(a, b) - top, -800))))


def _sums(logs: Array, counts: Indices) -> tuple[Array, Array]:
    """Within runs along the last axis, return each run's sum, and each term's sum of the others.

    A subtraction loses no digits unless it takes away the largest term, so that one is left out.
    """
    starts = counts.cumsum() - counts

    def summed(logs: Array) -> tuple[Array, Array, Array]:
        top = np.maximum(np.maximum.reduceat(logs, starts, axis=-1), -1e300)
        terms = np.exp(logs - top.repeat(counts, axis=-1))
        return top, terms, np.add.reduceat(terms, starts, axis=-1)

    top, terms, total = summed(logs)
    rest = total.repeat(counts, axis=-1) - terms
    is_largest = rest < terms / 2
    second, _, smaller = summed(np.where(is_largest, -np.inf, logs))
    others = np.where(
        is_largest,
        (second + np.log(smaller)).repeat(counts, axis=-1),
        top.repeat(counts, axis=-1) + np.log(rest),
    )
    return top + np.log(total), others


def log_odds(lines: Sequence[Array]) -> Array:
    """Return the log odds of every number in the lines of some variables, one after another."""
    states = np.repeat([line.shape[1] for line in lines], list(map(len, lines)))
    with np.errstate(divide="ignore"):
        logs = np.log(np.concatenate(lines, axis=None))
        return logs - _sums(logs, states)[1]


def curves_of(case: Case, variables: Sequence[int], memory: float | None) -> Curves:
    """Return the curve of every number in the lines of some variables, one after another."""
    sizes = [case.network.variables[variable].lines().size for variable in variables]

    def solve(problem: Problem) -> Array:
        counts = len(case.given), len(case.given) + len(case.evidence)
        shape = [problem.sizes[output] for output in problem.outputs]
        found = np.empty((np.prod(shape), 2, 2, sum(sizes)))
        for stage, count in enumerate(counts):
            total, derivatives = log_derivatives(problem, count, variables, memory)
            found[:, stage] = total.reshape(-1, 1, 1)
            if derivatives:
                present = np.repeat([variable in derivatives for variable in variables], sizes)
                where = slice(None) if present.all() else present
                with np.errstate(divide="ignore", invalid="ignore"):
                    found[:, stage, 0, where], found[:, stage, 1, where] = _ends(
                        problem, derivatives
                    )
        return np.moveaxis(found.reshape(*shape, -1), -1, 0)

    rows = under_hypotheses(case, solve)
    h1, h2 = (side.reshape(2, 2, -1) * LN10 for side in (rows.h1, rows.h2))
    for side in (h1, h2):  # at an end where a hypothesis is impossible, take the limit
        side[:] = np.where(side[0] == -np.inf, side[:, ::-1], side)
    return Curves(np.array([h1[1], h2[0], h2[1], h1[0]]))


def _ends(problem: Problem, derivatives: dict[int, Array]) -> tuple[Array, Array]:
    """Return the probability with each number at 0 and at 1, with axes (outputs, number)."""
    lines, slopes, is_ratio = [], [], []
    for position, logs in derivatives.items():
        variable = problem.network.variables[position]
        lines.append(variable.lines(problem.tables[position]))
        logs = logs.reshape(-1, lines[-1].shape[1], logs.size // variable.table.size)
        if variable.owners is not None:
            logs, cells = np.full((*lines[-1].shape, logs.shape[-1]), -np.inf), logs
            np.logaddexp.at(logs, variable.owners.ravel(), cells)
        slopes.append(logs.reshape(-1, logs.shape[-1]).T)
        is_ratio.append(problem.network.nodes[variable.node].definition.is_ratio)
    rows = np.array(list(map(len, lines)))
    states = np.repeat([line.shape[1] for line in lines], rows)
    p, slope = np.log(np.concatenate(lines, axis=None)), np.concatenate(slopes, axis=1)
    masses, siblings = _sums(p + slope, states)
    rest = _sums(masses, rows)[1].repeat(states, axis=-1)
    room = _sums(p, states)[1]
    siblings -= room
    if (is_sure := room == -np.inf).any():  # the rest of the row is all 0, and shares equally
        equal = _sums(slope, states)[1] - np.log(np.maximum(states - 1, 1)).repeat(states)
        siblings = np.where(is_sure, equal, siblings)
    at_1 = _add(rest, slope)
    if any(is_ratio):
        at_1 = np.where(np.repeat(is_ratio, [line.size for line in lines]), slope, at_1)
    return _add(rest, siblings), at_1
