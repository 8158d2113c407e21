"""Integrate over the readings that a measurement could have.

Counts are summed. Otherwise the line is cut into *panels* of Clenshaw-Curtis points, around where
each of the measurement's distributions lies, and panels are split where the integrand is not
smooth. The probabilities of all the readings must come to 1, so a peak cannot be missed in silence.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from statistics import NormalDist

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from bayesnet_odds.engine import Cases, Problem, log_joint
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.distributions import Distribution
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

Integrand = Callable[[Array], Array]
"""From readings to terms by (reading, column)."""

MOST_READINGS, MOST_WITH_PARAMETER = 2**17, 2**13
"""How many readings may be tried. With a parameter, each needs an integral of its own."""

_AIM, _GOOD_ENOUGH = 2e-7, 1e-6
_BLOCK = 4096  # readings at a time
# With a parameter, each reading in a block is weighed at the points that all the others need.
_BLOCK_OF_COUNTS, _BLOCK_OF_DENSITIES = 256, 34
_POINTS, _PIECES = 17, 8  # of a panel
_TAILS, _FEW_TAILS = np.array([1e-30, 1e-12, 1e-5, 0.02, 0.5]), np.array([1e-11, 1e-3, 0.5])
_SDS = np.array([-12, -7, -4, -2, 0, 2, 4, 7, 12])
_SECONDS_PER_BLOCK = 1e-3


def is_averaged(network: Network, node: Node) -> bool:
    """Tell whether a measurement depends on a parameter or on a constant with counts."""
    has_parameter = any(network[parent].definition.is_parameter for parent in node.parents)
    return has_parameter or network.names[node.name] in network.unknown_degrees


def log_densities(problem: Problem, name: str, readings: Array, memory: float | None) -> Array:
    """Return ln P(the findings, outputs), and below it the same joint with each reading."""
    variants = np.arange(len(readings) + 1)[None]
    batch = Cases(len(problem.observations), variants, [0], 0, 1)
    problem.measure(problem.network.names[name], readings)
    return log_joint(problem, batch, memory)


def over_readings(case: Case, node: Node, integrand: Integrand, densities: int) -> Array | None:
    """Integrate each column to 1e-6, or return ``None`` if that cannot be done.

    The first `densities` columns must each come to 1. An infinite term makes its column infinite.
    """
    has_parameter = is_averaged(case.network, node)
    most = MOST_WITH_PARAMETER if has_parameter else MOST_READINGS
    is_count, block = node.rows[0].family.is_count, _BLOCK
    if has_parameter:
        block = _BLOCK_OF_COUNTS if is_count else _BLOCK_OF_DENSITIES

    def in_blocks(readings: Array) -> Iterator[Array]:
        for start in range(0, len(readings), block):
            spend(_SECONDS_PER_BLOCK)
            yield integrand(readings[start : start + block])

    def shortfall(total: Array) -> float:
        return float(abs(total[:densities] - 1).max())

    with contextlib.suppress(CaseError, TooLargeError), np.errstate(all="ignore"):
        marks = list(_landmarks(case, node))
        if is_count:
            total = np.zeros(())
            for terms in in_blocks(_counts(marks, has_parameter, most)):
                total = total + terms.sum(axis=0)
                if has_parameter and shortfall(total) < _AIM / 10:
                    break
            return total if total.ndim and shortfall(total) < _GOOD_ENOUGH else None
        panels = _Panels(_cuts(marks, node), lambda x: np.concatenate(list(in_blocks(x))), most)
        while panels.refine():
            if shortfall(panels.total) < _GOOD_ENOUGH:
                return panels.total
            panels.search()
    return None


class _Panels:
    """The `ends` of each panel, with its `sums` and their `errors` by column."""

    def __init__(self, cuts: Array, integrand: Integrand, most_readings: int) -> None:
        self.integrand, self.readings_left = integrand, most_readings
        self.ends: Array = np.empty((0, 2))
        self.sums: Array = np.empty(0)
        self.errors: Array = np.empty(0)
        self.pending = np.column_stack([cuts[:-1], cuts[1:]])

    @property
    def total(self) -> Array:
        return np.asarray(self.sums.sum(axis=0))

    def refine(self) -> bool:
        """Split the rough panels until the errors are small; or give up, and say so."""
        while 0 < len(self.pending) * _POINTS <= self.readings_left:
            self._add_pending()
            errors = np.where(np.isfinite(self.total), self.errors / abs(self.total).clip(1), 0)
            if errors.sum(axis=0).max() <= _AIM:
                return True
            worst = errors.max(axis=1)
            rising = np.argsort(worst)
            self._split(rising[worst[rising].cumsum() > _AIM / 2], _PIECES)
        return False

    def search(self) -> None:
        """Look for probability that was missed: between the points, and past both ends."""
        low, high = self.ends.min(), self.ends.max()
        self._split(np.arange(len(self.ends)), 2)
        beyond = [[2 * low - high, low], [high, 2 * high - low]]
        self.pending = np.concatenate([self.pending, beyond])

    def _split(self, panels: NDArray[np.intp], pieces: int) -> None:
        cuts = np.linspace(self.ends[panels, 0], self.ends[panels, 1], pieces + 1, axis=1)
        self.pending = np.column_stack([cuts[:, :-1].ravel(), cuts[:, 1:].ravel()])
        self.ends, self.sums, self.errors = (
            np.delete(part, panels, axis=0) for part in (self.ends, self.sums, self.errors)
        )

    def _add_pending(self) -> None:
        low, high = self.pending.T[..., None]
        nodes, weights, to_coefficients = _rule()
        # The outer points lie just inside, as a density may jump or be infinite at a cut.
        points = low + (high - low) * ((nodes + 1) / 2).clip(1e-9, 1 - 1e-9)
        points = points.clip(np.nextafter(low, np.inf), np.nextafter(high, -np.inf))
        terms = self.integrand(points.ravel()).reshape(*points.shape, -1)
        terms = terms * (high - low)[..., None] / 2
        # In a smooth panel, the two highest Chebyshev coefficients vanish.
        sums, errors = weights @ terms, 2 * abs(to_coefficients[-2:] @ terms).sum(axis=1)
        self.ends = np.concatenate([self.ends, self.pending])
        self.sums = np.concatenate([self.sums.reshape(-1, sums.shape[1]), sums])
        self.errors = np.concatenate([self.errors.reshape(-1, sums.shape[1]), errors])
        self.readings_left -= points.size


@functools.cache
def _rule() -> tuple[Array, Array, Array]:
    """Return a panel's points and weights, and what turns values there into coefficients."""
    nodes = chebyshev.chebpts2(_POINTS)
    to_coefficients = np.linalg.inv(chebyshev.chebvander(nodes, _POINTS - 1))
    weights = chebyshev.chebval(1, chebyshev.chebint(to_coefficients, lbnd=-1))
    return nodes, np.asarray(weights, float), np.asarray(to_coefficients, float)


def _quantiles(distribution: Distribution, tails: Array, parameter: object = math.nan) -> Array:
    """Return quantiles that rise along the last axis, from far in one tail to far in the other."""
    at = np.asarray(parameter)[..., None]
    if distribution.family.is_count:  # whose quantiles SciPy cannot find so far out
        mean, sd = (distribution.scipy(moment, parameter=at) for moment in ("mean", "std"))
        most = distribution.arguments[0] if distribution.name == "binomial" else math.inf
        return np.asarray(np.clip(mean + np.array([-12, 12]) * (sd + 2), 0, most))
    if distribution.name == "normal":  # which needs no SciPy
        (mean, sd), below = distribution.values(at), [*map(NormalDist().inv_cdf, tails)]
        return np.asarray(mean + sd * np.array([*below, *np.negative(below[-2::-1])]))
    lower = distribution.scipy("ppf", tails, parameter=at)
    return np.concatenate([lower, distribution.scipy("isf", tails[-2::-1], parameter=at)], axis=-1)


def _landmarks(case: Case, node: Node) -> Iterator[Array]:
    """Yield rising readings across each distribution that a measurement may have."""
    network = case.network
    rows = list(dict.fromkeys(node.rows))
    if network.names[node.name] in network.linked_measurements:
        spans = _linked_spans(case)
        for low, high, sd in (_span(row, spans) for row in rows):
            for marks in (low + sd * _SDS, high + sd * _SDS):
                yield np.exp(marks) if rows[0].name == "lognormal" else marks
        return
    if network.names[node.name] in network.unknown_degrees and rows[0].family.is_count:
        yield np.array([0, MOST_WITH_PARAMETER])  # as the rows hold only the constant's mean
    for row in rows:
        if row.parameter:
            yield from _quantiles(row, _FEW_TAILS[::2], _likely_values(case, row.parameter))
        else:
            yield _quantiles(row, _TAILS)


def _likely_values(case: Case, parameter: str) -> Array:
    """Return values of a parameter: across its priors, and where each reading so far puts it."""
    values = [
        _quantiles(prior, _FEW_TAILS) if isinstance(prior, Distribution) else [prior]
        for prior in case.network[parameter].rows
    ]
    peaks = [
        row.peak(np.array([reading]))[0].item()
        for name, reading in case.findings.items()
        if isinstance(reading, float)
        for row in case.network[name].rows
        if row.parameter == parameter
    ]
    peaks = list(filter(math.isfinite, peaks))
    return np.unique(np.concatenate([*values, np.quantile(peaks, [0, 0.5, 1]) if peaks else []]))


Span = tuple[float, float, float]
"""The lowest and highest mean of a linked measurement on its normal scale, and its greatest sd."""


def _linked_spans(case: Case) -> dict[str, Span]:
    findings, spans = case.findings, dict[str, Span]()
    for node in map(case.network.nodes.__getitem__, case.network.linked_measurements):
        if isinstance(reading := findings.get(node.name), float):
            at = np.log(reading) if node.rows[0].name == "lognormal" else reading
            spans[node.name] = at, at, 0.0
        else:
            lows, highs, sds = zip(*[_span(row, spans) for row in node.rows], strict=True)
            spans[node.name] = min(lows), max(highs), max(sds)
    return spans


def _span(row: Distribution, spans: dict[str, Span]) -> Span:
    low = high = float(row.arguments[0])
    inherited = 0.0
    for parent, slope, _ in row.slopes:
        *means, sd = spans[parent]
        low, high = low + min(slope * m for m in means), high + max(slope * m for m in means)
        inherited += abs(slope) * sd
    return low, high, math.hypot(inherited, float(row.arguments[1]))


def _cuts(landmarks: list[Array], node: Node) -> Array:
    """Put landmarks on a binary lattice, so that many distributions share their cuts."""
    cuts = []
    for marks in landmarks:
        marks = np.unique(marks[np.isfinite(marks)])
        gaps = np.diff(marks, prepend=-np.inf, append=np.inf)
        step = 2.0 ** np.floor(np.log2(np.minimum(gaps[:-1], gaps[1:]) / 2))
        cuts += [np.round(marks / step) * step]
    corners = [
        end
        for row in node.rows
        for end in (row.arguments if row.name == "uniform" else row.family.support)
        if not isinstance(end, str)
    ]
    found = np.unique(np.concatenate([*cuts, corners]))
    return np.asarray(found[np.isfinite(found)])


def _counts(landmarks: list[Array], has_parameter: bool, most: int) -> Array:
    """List the first `most` counts that lie among the landmarks."""
    spans = sorted((marks[0], marks[-1]) for marks in landmarks if np.isfinite(marks).all())
    if has_parameter:  # which takes every value in between
        spans = [(spans[0][0], max(high for _, high in spans))] if spans else []
    counts: list[int] = []
    for low, high in spans:
        start = max(math.floor(low), counts[-1] + 1 if counts else 0)
        counts += range(start, math.ceil(high) + 1)[: most - len(counts)]
    return np.array(counts, dtype=float)
