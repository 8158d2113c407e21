"""A measurement's distributions as numbers, and their estimates from sums over the readings.

Each combination of the discrete parents has a *line*: the two arguments of its distribution, and a
slope for each measured parent. It is estimated from its *moments*: the weighted sum of z z', where
z is 1 and then some functions of a row's readings. One more row and column hold, in their corner,
the weight of the rows in which none of those readings was blank.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.distributions import Distribution
from bayesnet_odds.model.formulas.parsing import quoted
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

FEW = 10
"""A row that rests on fewer observations than this is reported."""

_NO_SPREAD = 1e-13  # a variance, as a share of the mean square, that is only rounding


def gaussian_family(node: Node) -> str | None:
    """Return "normal" or "lognormal", if a measurement is that in every row."""
    families = {row.name for row in node.rows} if node.definition.is_measured else set()
    is_gaussian = families in ({"normal"}, {"lognormal"})
    return families.pop() if is_gaussian and not any(r.parameter for r in node.rows) else None


def regressors_of(network: Network, position: int) -> list[int]:
    """Return the parents in which a node's mean may be linear."""
    above = network.families[position][:-1] if gaussian_family(network.nodes[position]) else ()
    return [parent for parent in above if gaussian_family(network.nodes[parent])]


class Measurement:
    """A measurement that names no parameter.

    If it is `gaussian`, z is 1, each of the `regressors` and itself, as logarithms where they are
    lognormal. Otherwise z is 1, x, ln x and ln(1 - x). The `origin` is taken from z, so that
    readings far from 0 keep their digits.
    """

    def __init__(self, network: Network, position: int) -> None:
        node, variable = network.nodes[position], network.variables[position]
        self.network, self.position, self.name = network, position, node.name
        self.parents, self.shape = variable.family[:-1], variable.table.shape[:-1]
        self.gaussian = gaussian_family(node)
        self.regressors = regressors_of(network, position)
        rows = [node.rows[owner] for owner in np.ravel(np.asarray(variable.owners)).tolist()]
        self.families = [row.name for row in rows]
        self.written = np.zeros((len(rows), 2 + len(self.regressors)))
        for line, row in zip(self.written, rows, strict=True):
            line[: len(row.arguments)] = row.arguments
            for slope in row.slopes:
                line[2 + self.regressors.index(network.names[slope.parent])] += slope.coefficient
        self.origin = np.zeros(2 + len(self.regressors) if self.gaussian else 4)

    def middle(self, columns: Mapping[int, Array]) -> Array:
        """Return an `origin` amid some readings."""
        origin = np.zeros(len(self.origin))
        for place, position in enumerate([*self.regressors, self.position], 1):
            x = columns[position]
            is_log = gaussian_family(self.network.nodes[position]) == "lognormal"
            x = np.log(x[x > 0]) if is_log else x[~np.isnan(x)]
            origin[place] = x.mean() if len(x) else 0
        return origin

    def distribution(self, cell: int, line: Array) -> Distribution:
        """Return one line's distribution, without its slopes."""
        count = 1 if self.families[cell] in ("poisson", "exponential") else 2
        return Distribution(self.families[cell], tuple(line[:count].tolist()))

    def text(self, cell: int, line: Array, parents: Sequence[str]) -> str:
        """Write a line as a file does, where the node's parents have the names `parents`."""
        words = [repr(a).removesuffix(".0") for a in self.distribution(cell, line).arguments]
        for regressor, slope in zip(self.regressors, line[2:].tolist(), strict=True):
            term = quoted(parents[self.network.families[self.position].index(regressor)])
            if gaussian_family(self.network.nodes[regressor]) == "lognormal":
                term = f"log({term})"
            words[0] += f" {'-' if slope < 0 else '+'} {abs(slope)!r} * {term}"
        return f"{self.families[cell]}({', '.join(words)})"

    def estimate(self, moments: Array, lines: Array, prior: float) -> tuple[Array, list[int]]:
        """Return the likeliest lines, and the cells whose readings had no spread of their own.

        A cell with no readings gets the line of all the readings together.
        """
        complete, moments = moments[:, -1, -1], moments[:, :-1, :-1]
        lines, flat, total = lines.copy(), list[int](), moments.sum(axis=0)
        if not total[0, 0]:
            return lines, flat
        for cell, family in enumerate(self.families):
            own = moments[cell] if moments[cell, 0, 0] > 1e-100 else total
            if family in ("normal", "lognormal"):
                axes = list(range(len(own))) if self.gaussian else [0, 1 + (family != "normal")]
                line, has_spread = self._regression(own, moments, axes, complete[cell], prior)
            else:
                has_spread = family not in ("gamma", "beta") or _spread(own[:2, :2])[2] > 0
                if not has_spread and not _spread(total[:2, :2])[2]:
                    raise self._no_spread()
                line = self._other(family, own if has_spread else total, lines[cell], prior)
            lines[cell, : len(line)] = line
            if not has_spread:
                flat.append(cell)
        return lines, flat

    def _regression(
        self, own: Array, moments: Array, axes: list[int], complete: float, prior: float
    ) -> tuple[list[float], bool]:
        """Fit by least squares. A few readings borrow the spread that is usual in the others."""
        own, moments = own[axes][:, axes], moments[:, axes][:, :, axes]
        count, (means, slopes, variance) = own[0, 0], _spread(own)
        has_spread, enough = variance > 0, FEW if prior else len(slopes) + 2
        share = complete / enough if has_spread else min(complete, FEW - 1) / FEW
        if share < 1:
            seen = moments[moments[:, 0, 0] > 1e-100]
            within = sum(each[0, 0] * _covariances(each) for each in seen) / seen[:, 0, 0].sum()
            for usual in (within, _covariances(seen.sum(axis=0))):
                mixed = share * _covariances(own) + (1 - share) * usual
                slopes, variance = _least_squares(mixed, own[-1, -1] / count)
                if variance:
                    break
            else:
                raise self._no_spread()
        means = means + self.origin[axes[1:]]
        return [
            means[-1] - slopes @ means[:-1],
            math.sqrt(variance),
            *slopes,
        ], has_spread and complete > 1.5

    def _other(self, family: str, own: Array, line: Array, prior: float) -> list[float]:
        """Fit any other family. The pseudo-count keeps a count that was never seen possible."""
        from scipy import optimize, special

        count = own[0, 0]
        mean, log, log_of_rest = own[0, 1:] / count + self.origin[1:]
        if family == "poisson":
            return [max(mean, prior / 2 / max(count, 1))]
        if family == "binomial":
            least = prior / (count * line[0] + 2 * prior or 1)
            return [line[0], min(max(mean / (line[0] or 1), least), 1 - least)]
        if family == "exponential":
            if mean <= 0:
                raise self._no_spread()
            return [1 / mean]
        variance = _covariances(own)[0, 0]
        if family == "gamma":
            shape, gap = mean**2 / variance, math.log(mean) - log
            if gap > 1e-9:  # below which the moments' answer is the more exact
                shape = optimize.brentq(
                    lambda k: math.log(k) - special.digamma(k) - gap, 0.49 / gap, 1 / gap
                )
            return [shape, shape / mean]

        def gaps(logs: Array) -> Array:
            digammas = special.digamma(np.exp(logs)) - special.digamma(np.exp(logs).sum())
            return np.asarray(digammas - [log, log_of_rest])

        start = np.array([mean, 1 - mean]) * max(mean * (1 - mean) / variance - 1, 1e-3)
        return list(np.exp(optimize.root(gaps, np.log(start), method="lm").x))

    def _no_spread(self) -> CaseError:
        cause = "follows exactly from its parents" if self.regressors else "does not vary"
        return CaseError(
            f"{self.name} {cause} in the data, so it has no spread to learn; "
            "leave it out, or give it states; or rescale it, if its readings are tiny"
        )


def _covariances(moments: Array) -> Array:
    means = moments[0, 1:] / moments[0, 0]
    return np.asarray(moments[1:, 1:] / moments[0, 0] - np.outer(means, means))


def _spread(moments: Array) -> tuple[Array, Array, float]:
    """Return the means, the slopes of the last variable on the others, and the variance left."""
    covariances, squares = _covariances(moments), moments.diagonal()[1:] / moments[0, 0]
    varies = covariances.diagonal() > _NO_SPREAD * squares
    covariances = covariances * np.outer(varies, varies)
    return moments[0, 1:] / moments[0, 0], *_least_squares(covariances, squares[-1])


def _least_squares(covariances: Array, square: float) -> tuple[Array, float]:
    """Return the slopes and the variance left, which is 0 if it is only rounding."""
    slopes = np.zeros(len(covariances) - 1)
    if len(slopes):
        variances = covariances.diagonal()[:-1]
        sds = np.sqrt(np.where(variances > 0, variances, np.inf))
        correlations = covariances[:-1, :-1] / np.outer(sds, sds)
        slopes = np.linalg.lstsq(correlations, covariances[:-1, -1] / sds, rcond=1e-12)[0] / sds
    variance = float(covariances[-1, -1] - slopes @ covariances[:-1, -1])
    return slopes, variance if variance > _NO_SPREAD * square else 0.0
