"""Maximise a likelihood over the parameters, with the discrete variables still summed.

Each prior that is a density leaves one number *free*. A climb takes them in turn: each is tried at
all the points of its parameter's integral, and then ever more finely round the best. That finds the
highest peak unless parameters are tied through unobserved nodes. Those are climbed again from a
scatter of starts, which for two free numbers amounts to a full grid.

The line search is not one of `scipy.optimize`. Those take one point at a time, while one run of the
engine gives 33 points for about the price of one. They also assume a smooth peak, and here the
best value may lie at a jump, as with a uniform density, or at a pole.
"""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from bayesnet_odds.engine.batch import Batch
from bayesnet_odds.engine.contraction.potential import LOGARITHMS
from bayesnet_odds.engine.integrals.quadrature import refined_grids
from bayesnet_odds.engine.passes import run_batch
from bayesnet_odds.engine.problem import Problem
from bayesnet_odds.engine.resources.memory import budget
from bayesnet_odds.model.distributions import Distribution
from bayesnet_odds.model.frozen import Array

_MOST_SWEEPS, _MOST_ZOOMS = 200, 30
_TOLERANCE = 1e-11
_STARTS, _BEST_STARTS = 128, 6
_CHUNK_CELLS, _BYTES_PER_CELL = 2**21, 64


class BestFit(NamedTuple):
    """The greatest ln P(row 1 | row 0), which is infinite if it has no bound.

    A parameter's value is ``None`` if it makes no difference. For those in `unproven`, there were
    too many combinations to try them all.
    """

    log: float
    values: dict[int, float | None]
    unproven: list[int]


def maximised(
    problem: Problem, batch: Batch, tied: Iterable[Collection[int]], memory: float | None
) -> BestFit:
    """Fit the parameters, of which each set in `tied` may depend on each other."""
    likelihood = _Likelihood(problem, batch, memory)
    log, best = likelihood.climb(likelihood.medians, likelihood.trials)
    unproven = []
    for parameters in tied:
        free = [i for i in likelihood.trials if likelihood.owners[i] in parameters]
        if len(involved := {likelihood.owners[i] for i in free}) > 1:
            unproven += sorted(involved) if len(free) > 2 else []
            for start in likelihood.scatter(best, free) if log < math.inf else ():
                if (rival := likelihood.climb(start, free))[0] > log + _TOLERANCE:
                    log, best = rival
    values = (
        {} if log == math.inf else {p: likelihood.likeliest(p, best) for p in likelihood.places}
    )
    return BestFit(log, values, unproven)


class _Likelihood:
    """The likelihood of *settings*, each of which has one number for every prior.

    A parameter's variable says only which prior applies, and a new output picks the setting.
    """

    def __init__(self, problem: Problem, batch: Batch, memory: float | None) -> None:
        self.problem, self.batch, self.memory = problem.copy(), batch, memory
        grids = refined_grids(self.problem, batch, memory)
        self.setting = self.problem.add((), np.ones(1))
        priors = [prior for grid in grids for prior in grid.priors]
        medians = [p.scipy("median") if isinstance(p, Distribution) else p for p in priors]
        self.medians = np.array(medians)
        self.owners = [grid.parameter for grid in grids for _ in grid.priors]
        self.places = {p: np.flatnonzero(np.equal(self.owners, p)) for p in self.owners}
        self.placed: dict[int, Array] = {}
        for parameter, places in self.places.items():
            owners = problem.network.variables[parameter].owners
            self.problem.put(parameter, np.eye(len(places))[owners], 0.0)
        for variable in problem.readings:
            shape = problem.tables[variable].shape[:-2]
            rows = len(self.places[problem.parameter_of(variable) or 0])
            self.problem.put(variable, np.zeros((*shape, rows, 2)), LOGARITHMS)
        self.cells = sum(self.problem.tables[variable].size for variable in problem.readings)
        self.trials: dict[int, Array] = {}  # for each free number whose prior can apply
        for grid in grids:
            points = np.concatenate([grid.points, grid.cuts, self.medians])
            chances = self.run(grid.parameter)[1]
            for i, chance in zip(self.places[grid.parameter].tolist(), chances, strict=True):
                if isinstance(prior := priors[i], Distribution) and chance > -np.inf:
                    inside = (prior.support[0] <= points) & (points <= prior.support[1])
                    self.trials[i] = np.unique(points[inside & np.isfinite(points)])

    def run(self, output: int) -> Array:
        self.problem.outputs = [output]
        return run_batch(self.problem, self.batch, self.memory)

    def place(self, settings: Array) -> None:
        """Give each reading its table under every setting, or just one if they all agree."""
        problem = self.problem
        problem.put(self.setting, np.ones(len(settings)), 0.0)
        for parameter, places in self.places.items():
            own = settings[:, places]
            own, axis = (own[0], ()) if (own == own[0]).all() else (own, (self.setting,))
            if np.array_equal(own, self.placed.get(parameter, ())):
                continue
            self.placed[parameter] = own
            points, which = np.unique(own, return_inverse=True)
            for variable, readings in problem.readings.items():
                if problem.parameter_of(variable) == parameter:
                    logs = problem.log_densities(variable, readings, points)
                    problem.put(variable, logs.take(which.reshape(own.shape), -2), LOGARITHMS)
                    parents = problem.network.variables[variable].family[:-2]
                    problem.families[variable] = (*parents, *axis, parameter, variable)

    def log_likelihoods(self, settings: Array) -> Array:
        """Return ln P(row 1 | row 0) for each setting."""
        cells = int(min(_CHUNK_CELLS, budget(self.memory) / _BYTES_PER_CELL))
        size, parts = max(1, cells // max(1, self.cells)), []
        for start in range(0, len(settings), size):
            self.place(settings[start : start + size])
            given, together = self.run(self.setting)
            parts.append(together - np.where(given > -np.inf, given, 0))
        return np.concatenate(parts)

    def profiles(self, settings: Array, i: int, trials: Array) -> Array:
        """Return the log likelihoods, by (setting, trial), as one number takes some values."""
        moved = settings.repeat(len(trials), axis=0)
        moved[:, i] = np.tile(trials, len(settings))
        return self.log_likelihoods(moved).reshape(len(settings), -1)

    def climb(self, start: Array, free: Collection[int]) -> tuple[float, Array]:
        """Return the log likelihood and the setting at which no one number can do better."""
        setting, log = start.copy(), -math.inf
        for _ in range(_MOST_SWEEPS):
            if not all(self.line_search(setting, i) for i in free):
                return math.inf, setting
            log, before = self.log_likelihoods(setting[None]).item(), log
            if len(free) < 2 or not log - before > _TOLERANCE:
                break
        return log, setting

    def line_search(self, setting: Array, i: int) -> bool:
        """Move one number to its best value, on ever finer grids; return False at a pole."""
        trials = np.union1d(self.trials[i], setting[i])
        for zoom in range(_MOST_ZOOMS):
            (logs,) = self.profiles(setting[None], i, trials)
            if not zoom and _is_flat(logs):
                return True
            top = int(logs.argmax())
            setting[i], around = trials[top], slice(max(0, top - 1), top + 2)
            if _is_flat(logs[around]) or len(trials) < 5:
                return True
            trials = np.union1d(np.linspace(trials[around][0], trials[around][-1], 33), trials[top])
        return bool(np.sort(logs)[-2] >= logs[top] - 1e-9)  # or it is still rising, to a pole

    def scatter(self, base: Array, free: list[int]) -> Array:
        """Climb roughly from starts that cover each number's range, and return the best ends."""
        rng, settings = np.random.default_rng(0), np.tile(base, (_STARTS, 1))
        coarse = {}
        for i in free:
            coarse[i] = self.trials[i][np.linspace(0, len(self.trials[i]) - 1, _STARTS).astype(int)]
            settings[:, i] = rng.permutation(coarse[i])
        for _ in range(_MOST_SWEEPS):
            before = settings.copy()
            for i in free:
                logs = self.profiles(settings, i, coarse[i])
                settings[:, i] = coarse[i][logs.argmax(axis=1)]
                settings = np.unique(settings, axis=0)
            if np.array_equal(settings, before):
                break
        return settings[(-self.log_likelihoods(settings)).argsort()[:_BEST_STARTS]]

    def likeliest(self, parameter: int, setting: Array) -> float | None:
        """Return a parameter's number under its likeliest prior, if that number matters."""
        self.place(setting[None])
        i = self.places[parameter].item(self.run(parameter)[1].argmax())
        is_irrelevant = i in self.trials and _is_flat(
            self.profiles(setting[None], i, self.trials[i])
        )
        return None if is_irrelevant else setting.item(i)


def _is_flat(logs: Array) -> bool:
    return bool(logs.min() >= logs.max() - _TOLERANCE)
