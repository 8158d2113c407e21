"""Score tests of whether a column's residuals are related to the features of other columns.

Rows are compared within *strata*, as in the test of Cochran, Mantel and Haenszel, so it does not
matter if a column's own distribution is wrong. Arrays have the rows on their last axis.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.engine.batch import Key
from bayesnet_odds.model.frozen import Array

_NO_VARIANCE = 1e-9
_MOST_ROUNDS, _CLOSE_ENOUGH = 30, 0.01  # of proportional fitting, and its gap in cases


class Strata:
    """Rows in runs that agree in some `keys`, and so in the first, which gives their *group*.

    Attributes
    ----------
    rows
        Which rows of the table these are, sorted.
    order
        Where each of them was among the `rows` that were passed in.
    """

    def __init__(self, rows: Key, keys: Sequence[Any], weights: Array) -> None:
        self.order = np.lexsort([key[rows] for key in reversed(keys)])
        self.rows = rows[self.order]
        self.weights = weights[self.rows]
        changes = np.diff([key[self.rows] for key in keys], prepend=-2) != 0
        self._starts = np.flatnonzero(changes.any(axis=0))
        self._lengths = np.diff(self._starts, append=len(rows))
        edges = [*np.flatnonzero(changes[0]).tolist(), len(rows)]
        self.groups = list(map(slice, edges, edges[1:]))
        self.sizes = self.spread(self.sums(self.weights))

    def sums(self, values: Any) -> Array:
        return np.asarray(np.add.reduceat(values, self._starts, axis=-1))

    def spread(self, values: Any) -> Array:
        """Give each row the value of its stratum."""
        return np.repeat(values, self._lengths, axis=-1)

    def means(self, values: Array, weights: Array) -> Array:
        return self.spread(_ratio(self.sums(values * weights), self.sums(weights)))

    def centred(self, values: Array, weights: Array, basis: Sequence[Array] = ()) -> Array:
        """Take out each stratum's mean, and its regression on a `basis`. A NaN becomes 0."""
        if (is_blank := np.isnan(values)).any():
            values = np.where(is_blank, 0, values)
            values -= self.means(values, weights * ~is_blank)
            values[is_blank] = 0
        else:
            values = values - self.means(values, weights)
        for line in basis:
            values -= line * self.spread(self.sums(values * (line * weights)))
        return values

    def basis(self, covariates: Sequence[Array]) -> list[Array]:
        """Return some covariates centred, and made orthonormal, within each stratum."""
        basis: list[Array] = []
        for values in covariates:
            line = self.centred(values / (values.std() or 1), self.weights, basis)
            squares = self.spread(self.sums(line**2 * self.weights))
            basis.append(_ratio(line, np.sqrt(squares * (squares > _NO_VARIANCE))))
        return basis

    def normal_scores(self, values: Array) -> Array:
        """Replace values by the normal quantiles of their mid-ranks within their strata."""
        stratum = self.spread(np.arange(len(self._starts)))
        ties = Strata(np.arange(len(values)), [stratum, _ranked(values)], self.weights)
        tied = ties.sums(ties.weights)
        sizes = self.sums(self.weights)
        ranks = ties.spread(tied.cumsum() - tied / 2) - self.spread(sizes.cumsum() - sizes)
        scores = np.empty(len(values))
        scores[ties.order] = standard_scores(ranks / self.sizes)
        return scores

    def freedom(self, fitted: int) -> Array:
        """Return what a variance must be multiplied by, for the numbers fitted to its stratum."""
        return _ratio(self.sizes, np.where(self.sizes >= fitted + 1, self.sizes - fitted, 0))


def standard_scores(shares: Array) -> Array:
    """Return the normal quantiles of some probabilities, up to about 7 either way."""
    from scipy.special import ndtri

    return np.asarray(ndtri(np.clip(shares, 1e-12, 1 - 1e-12)))


def _ranked(values: Array) -> Key:
    return np.unique(values, return_inverse=True)[1]


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))


class Residuals(NamedTuple):
    """Some features of a column less what was expected, with their variances.

    `jumps` say how far each is from normal: the variance times the square of a typical step.
    """

    errors: Array
    variances: Array
    jumps: Array


def _residuals(errors: Array, variances: Array, thirds: Array, fourths: Array) -> Residuals:
    """A rare step shows in the third moment or, if it can go either way, in the fourth."""
    jumps = np.maximum(_ratio(thirds**2, variances), fourths - 3 * variances**2)
    return Residuals(errors, variances, jumps)


def state_features(count: int) -> Array:
    """Return the features of each state: whether it is each one, and its place in their order."""
    return np.eye(1, count) if count < 3 else np.vstack([np.eye(count), np.arange(count) / count])


def state_residuals(seen: Array, chances: Array) -> Residuals:
    """Compare the states that were `seen`, as rows of 0 and 1, with their chances."""
    features = state_features(len(chances))
    means, squares, cubes, fourths = (features**power @ chances for power in (1, 2, 3, 4))
    variances = np.maximum(squares - means**2, 0)
    thirds = cubes - means * (3 * variances + means**2)
    fourths -= means * (4 * thirds + means * (6 * variances + means**2))
    errors, _, jumps = _residuals(features @ seen - means, variances, thirds, fourths)
    return Residuals(errors, variances, np.minimum(jumps, variances))  # as no step is above 1


def calibrated(seen: Array, chances: Array, strata: Strata) -> Array:
    """Scale each state's chances to its count in each stratum, which keeps their odds ratios."""
    counts, chances = strata.sums(seen * strata.weights), np.maximum(chances, 1e-12)
    expected = strata.sums(chances * strata.weights)
    for _ in range(_MOST_ROUNDS):
        chances *= strata.spread(_ratio(counts, expected))
        chances /= chances.sum(axis=0)
        expected = strata.sums(chances * strata.weights)
        if np.abs(expected - counts).max() < _CLOSE_ENOUGH:
            break
    return chances


def score_features(values: Array, strata: Strata) -> Array:
    """Return the features of a measurement: how high each value is, and how far from the middle."""
    scores = strata.normal_scores(values)
    return np.array([scores, strata.normal_scores(np.abs(scores).round(9))])


def score_residuals(scores: Array, strata: Strata) -> Residuals:
    """Compare some scores with the others in their strata."""
    errors = strata.centred(scores, strata.weights)
    moments = (strata.means(errors**power, strata.weights) for power in (2, 3, 4))
    return _residuals(errors, *moments)


def related(
    residuals: Residuals, features: Array, strata: Strata, basis: Sequence[Array] = ()
) -> Array:
    """Add up the products of residuals and features, by (sum, group, feature, residual).

    The three sums are the statistic, its variance, and its `jumps`.
    """
    terms = np.array(residuals) * strata.weights
    centred = strata.centred(features, terms[1].sum(axis=0), basis)
    squares = centred * centred
    return np.array(
        [
            [power[:, group] @ term[:, group].T for group in strata.groups]
            for power, term in zip((centred, squares, squares * squares), terms, strict=True)
        ]
    )


def verdicts(sums: Array, starts: Sequence[int]) -> tuple[Array, Array]:
    """Return a p-value and the largest standard score for each run of features, from its start.

    Every feature and residual is a test, in all groups together and in each. The least p-value is
    corrected for their number, with half of the allowance going to the groups.
    """
    parts = [sums.sum(axis=1, keepdims=True), sums] if sums.shape[1] > 1 else [sums]
    p_values, scores = np.ones(len(starts)), np.zeros(len(starts))
    for part in parts:
        p, z = _tails(*part)
        tests = np.add.reduceat((part[1] > _NO_VARIANCE).sum(axis=(0, 2)), starts)
        least = np.minimum.reduceat(p.min(axis=(0, 2)), starts)
        p_values = np.minimum(p_values, least * np.maximum(tests, 1) * len(parts))
        scores = np.maximum(scores, np.maximum.reduceat(z.max(axis=(0, 2)), starts))
    return p_values, scores


def _tails(statistics: Array, variances: Array, jumps: Array) -> tuple[Array, Array]:
    """Return two-sided p-values, and standard scores.

    Where cells are sparse, a sum moves in a few large steps, and a normal tail would be far too
    thin. So it is taken as a Poisson count of steps, whose size comes from its `jumps`. With
    many cases that is the normal tail.
    """
    from scipy.special import gammainc

    is_tested = variances > _NO_VARIANCE
    sds = np.sqrt(np.where(is_tested, variances, 1))
    scores = np.abs(statistics) / sds * is_tested
    steps = np.maximum(np.sqrt(jumps) / sds**2, 1e-3)  # in standard deviations
    return np.minimum(2 * gammainc(steps**-2 + scores / steps, steps**-2), 1), scores


def holm(p_values: Array) -> Array:
    """Correct ascending p-values for their number (Holm, 1979)."""
    return np.minimum(np.maximum.accumulate(p_values * np.arange(len(p_values), 0, -1)), 1)
