"""Maximise a likelihood over the parameters, with the discrete variables still summed.

Each prior that is a density leaves one number free. They are taken in turn: each is tried at all
the points of its parameter's integral, and then ever more finely round the best.
"""

import math

import numpy as np

from bayesnet_odds.engine.batch import Batch
from bayesnet_odds.engine.passes import run_batch
from bayesnet_odds.engine.problem import Problem
from bayesnet_odds.engine.quadrature import Grid, place, settle
from bayesnet_odds.model.distributions import Distribution
from bayesnet_odds.model.frozen import Array

_MOST_SWEEPS, _MOST_ZOOMS = 200, 30
_SETTLED = 1e-11


def maximised(
    problem: Problem, batch: Batch, memory: float | None
) -> tuple[float, dict[int, float | None]]:
    """Return the greatest ln P(row 1 | row 0), and each parameter's value there.

    The likelihood is infinite if it has no bound. A value is ``None`` if it makes no difference.
    """
    problem = problem.copy()
    fits = [_Fit(grid, batch, memory) for grid in settle(problem, batch, memory)]
    best = -math.inf
    for _ in range(_MOST_SWEEPS):
        if not all([fit.climb() for fit in fits]):  # noqa: C419, as each must be placed
            return math.inf, {}
        given, found = run_batch(problem, batch, memory).tolist()
        best, gain = found - given, found - given - best
        if not gain > _SETTLED:
            break
    return best, {fit.grid.parameter: fit.likeliest() for fit in fits}


class _Fit:
    """One parameter, with a value for each of its priors."""

    def __init__(self, grid: Grid, batch: Batch, memory: float | None) -> None:
        self.grid, self.batch, self.memory = grid, batch, memory
        self.values = np.array(
            [p.scipy("median") if isinstance(p, Distribution) else p for p in grid.priors]
        )
        self.idle: set[int] = set()

    def run(self, row: int, trials: Array) -> Array:
        """Return both rows of the batch, by point: each prior's value, and then one's `trials`."""
        count = len(self.values)
        logs = np.where(np.eye(count, count + len(trials)), 0.0, -np.inf)
        if len(trials):
            logs[row] = np.repeat([-np.inf, 0.0], [count, len(trials)])
        problem = self.grid.problem
        place(problem, self.grid.parameter, np.concatenate([self.values, trials]), logs)
        problem = problem.copy()
        problem.outputs = [self.grid.parameter]
        return run_batch(problem, self.batch, self.memory)

    def profile(self, row: int, trials: Array) -> Array:
        found, count = self.run(row, trials), len(self.values)
        others = np.logaddexp.reduce(found[:, :count], axis=1, keepdims=True)
        given, together = np.logaddexp(others, found[:, count:])
        return np.asarray(together - np.where(given > -np.inf, given, 0))

    def climb(self) -> bool:
        """Move each free value to its best, and tell whether they all have one."""
        is_bounded = True
        for row, prior in enumerate(self.grid.priors):
            if isinstance(prior, Distribution):
                is_bounded &= self.zoom(row, *prior.support)
        self.run(0, np.empty(0))
        return is_bounded

    def zoom(self, row: int, low: float, high: float) -> bool:
        trials = np.concatenate([self.grid.points, self.grid.cuts, self.values])
        trials = np.unique(trials[np.isfinite(trials) & (low <= trials) & (trials <= high)])
        for zoom in range(_MOST_ZOOMS):
            logs = self.profile(row, trials)
            top = int(logs.argmax())
            if not zoom and logs.min() >= logs[top] - _SETTLED:
                self.idle.add(row)
                return True
            self.idle.discard(row)
            self.values[row] = trials[top]
            around = slice(max(0, top - 1), top + 2)
            if logs[around].min() >= logs[top] - _SETTLED or len(trials) < 5:
                return True
            trials = np.union1d(np.linspace(trials[around][0], trials[around][-1], 33), trials[top])
        return bool(np.sort(logs)[-2] >= logs[top] - 1e-9)  # or it is still rising, to a pole

    def likeliest(self) -> float | None:
        row = int(self.run(0, np.empty(0))[1].argmax())
        return None if row in self.idle else self.values.item(row)
