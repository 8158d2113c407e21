"""Importance sampling, for networks too wide for exact inference.

With f = dP/dQ, P(the findings of a prefix) is the mean over draws from Q of f times their
likelihoods. One set of draws serves every prefix, because Q is a mixture: each part aims at one
prefix, by tilting every table towards the findings below it, as one sweep of Pearl's messages
judges them. The tilt affects only the variance. f is taken against the whole mixture.
"""

import graphlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.engine.batch import Prefixes
from bayesnet_odds.engine.potential import LOGARITHMS
from bayesnet_odds.engine.problem import Piece, Problem
from bayesnet_odds.engine.progress import track
from bayesnet_odds.model.frozen import Array

_MOST_AIMS = 32
_FLOOR, _GENTLE_FLOOR = 0.03, 0.5  # of a tilt, as messages round loops are overconfident
_CHUNK_CELLS = 2**22

States = dict[int, NDArray[np.int32]]


class Sums(NamedTuple):
    """For each prefix, ln of the sum over the draws of its weight w, and of three products."""

    plain: Array
    squares: Array
    with_first: Array
    with_previous: Array

    @property
    def effective(self) -> Array:
        """How many equally weighted draws the sample is worth."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nan_to_num(np.exp(2 * self.plain - self.squares)))

    def variances(self) -> tuple[Array, Array]:
        """Return that of ln P(prefix) less that of the first prefix; and less the previous one."""
        own, (first, previous) = 1 / self.effective, _partners(self.plain)
        products = self.with_first - self.plain - first, self.with_previous - self.plain - previous
        a, b = (
            own + other - 2 * np.exp(p) for other, p in zip(_partners(own), products, strict=True)
        )
        return np.maximum(a, 0), np.maximum(b, 0)


def _partners(rows: Array) -> tuple[Array, Array]:
    return rows[:1], np.concatenate([rows[:1], rows[:-1]])


class Sampler:
    """Draws the variables that a chain depends on, and those `wanted`."""

    def __init__(self, problem: Problem, chain: Prefixes, wanted: Sequence[int] = ()) -> None:
        self.problem, self.count = problem, len(chain)
        piece = Piece(problem, chain, wanted)
        parents = {variable: problem.families[variable][:-1] for variable in piece.kept}
        self.order = list(graphlib.TopologicalSorter(parents).static_order())
        self.drawn = piece.inner.union(wanted)
        last = self.count - 1
        spread = np.unique(np.linspace(0, last, _MOST_AIMS).round().astype(int))
        self.aims = np.append(spread, last)  # the last again, with a gentler tilt
        self.floors = np.append(np.full(len(spread), _FLOOR), _GENTLE_FLOOR)[:, None]
        # Later prefixes are harder, and the total needs the first and the last.
        self.shares = np.append(1 + spread, 0) / (1 + spread).sum() * 0.65
        np.add.at(self.shares, [0, -2, -1], [0.1, 0.15, 0.1])
        # For each finding: its prefix, and its log likelihood by its own state or, on a leaf that
        # is not drawn, by its parents' states.
        self.findings: dict[int, tuple[int, Array]] = {}
        with np.errstate(divide="ignore"):
            for (variable, _, variants, _), row in zip(
                problem.observations, chain.first_rows, strict=True
            ):
                table = problem.tables[variable]
                if variants is None:
                    is_log = problem.reaches[variable] == LOGARITHMS
                    logs = table[..., 1] if is_log else np.log(table[..., 1])
                else:
                    logs = np.log(variants[1] if variable in self.drawn else table @ variants[1])
                self.findings[variable] = row, logs
        self.tilts = self._tilts()

    def allows(self, variable: int) -> NDArray[np.bool_]:
        """Tell which states of a drawn variable its own finding leaves possible."""
        _, logs = self.findings.get(variable, (0, np.zeros(self.problem.sizes[variable])))
        return logs > -np.inf

    def _own(self, variable: int) -> Array:
        """Return a finding's likelihoods under each aim, scaled to at most 1."""
        row, logs = self.findings[variable]
        scaled = np.exp(logs - (logs.max() if logs.max() > -np.inf else 0))
        return np.where((self.aims >= row).reshape(-1, *[1] * logs.ndim), scaled, 1.0)

    def _tilts(self) -> dict[int, Array]:
        """Return, by (aim, state), roughly how well it suits the findings at or below it."""
        problem, aims = self.problem, len(self.aims)
        below = {v: np.ones((aims, problem.sizes[v])) for v in self.drawn}
        above: dict[int, Array] = {}
        for variable in filter(self.drawn.__contains__, self.order):
            belief = problem.tables[variable][None]
            for parent in problem.families[variable][:-1]:
                belief = np.einsum("ap...,ap->a...", belief, above[parent])
            if variable in self.findings:
                below[variable] = self._own(variable)
            belief = (belief + 1e-12) * below[variable] + 1e-300
            above[variable] = belief / belief.sum(axis=1, keepdims=True)
        for variable in reversed(self.order):
            parents = problem.families[variable][:-1]
            if variable in self.drawn:
                fit = np.einsum("...s,as->a...", problem.tables[variable], below[variable])
            else:
                fit = self._own(variable)
            for axis, parent in enumerate(parents):
                message = np.moveaxis(fit, axis + 1, -1)
                for other in parents[:axis] + parents[axis + 1 :]:
                    message = np.einsum("ap...,ap->a...", message, above[other])
                # A 0 must mean impossible, and so is kept only where the tables themselves say so.
                others = tuple(i + 1 for i in range(len(parents)) if i != axis)
                is_possible = (fit > 0).any(axis=others) & (below[parent] > 0)
                product = (
                    below[parent] * message / np.maximum(message.max(axis=1, keepdims=True), 1e-300)
                )
                top = np.maximum(product.max(axis=1, keepdims=True), 1e-300)
                below[parent] = np.where(is_possible, np.maximum(product / top, 1e-30), 0)
        floored = {v: np.where(t > 0, np.maximum(t, self.floors), 0) for v, t in below.items()}
        return {variable: tilt for variable, tilt in floored.items() if tilt.min() < 0.98}

    def chunks(self, draws: int, rng: np.random.Generator) -> Iterator[tuple[Array, States]]:
        """Yield the log weights, by (prefix, draw), and the states of some draws at a time."""
        size = max(256, _CHUNK_CELLS // max(self.count, len(self.drawn) // 4, 64))
        for start in track(range(0, draws, size), "Sampling"):
            yield self._draw(min(size, draws - start), rng)

    def _draw(self, size: int, rng: np.random.Generator) -> tuple[Array, States]:
        problem, states = self.problem, States()
        aims = rng.choice(len(self.aims), size, p=self.shares)
        logs, ratios = np.zeros((self.count, size)), np.zeros((size, len(self.aims)))
        for variable in self.order:
            row: NDArray[Any] = np.zeros(size, dtype=np.intp)
            for parent in problem.families[variable][:-1]:
                row = row * problem.sizes[parent] + states[parent]
            if variable in self.drawn:
                lines = problem.tables[variable].reshape(-1, problem.sizes[variable])
                if variable in self.tilts:
                    tilted = lines * self.tilts[variable][:, None]
                    tilted = np.where(tilted.any(axis=2, keepdims=True), tilted, lines)
                    tilted /= tilted.sum(axis=2, keepdims=True)
                    state = _pick(tilted.reshape(-1, lines.shape[1]), aims * len(lines) + row, rng)
                    with np.errstate(divide="ignore", invalid="ignore"):
                        gains = np.log(tilted / lines).reshape(len(tilted), -1).T.copy()
                    ratios += gains.take(row * lines.shape[1] + state, axis=0)
                else:
                    state = _pick(lines, row, rng)
                states[variable] = row = state
            if variable in self.findings:
                prefix, likelihoods = self.findings[variable]
                logs[prefix] += likelihoods.take(row)
        return logs.cumsum(axis=0) - _log_sum(ratios + np.log(self.shares)), states

    def sums(self, draws: int, rng: np.random.Generator) -> Sums:
        parts = [
            [_log_sum(logs + other) for other in (0, logs, *_partners(logs))]
            for logs, _ in self.chunks(draws, rng)
        ]
        return Sums._make(np.logaddexp.reduce(parts, axis=0))


def _pick(lines: Array, rows: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.int32]:
    """Draw a state from each of some lines. One whose probability is 0 is never drawn."""
    bounds = lines.cumsum(axis=1)
    chance, states = rng.random(len(rows)), np.zeros(len(rows), dtype=np.int32)
    for bound in (bounds[:, :-1] / bounds[:, -1:]).T:
        states += chance >= bound.take(rows)
    return states


def _log_sum(logs: Array) -> Array:
    top = np.maximum(logs.max(axis=-1, keepdims=True), -1e300)
    with np.errstate(divide="ignore"):
        return np.asarray(top[..., 0] + np.log(np.exp(logs - top).sum(axis=-1)))
