"""Integrate parameters, by making each a discrete variable over well-chosen points.

A parameter's line is cut into *panels* of 16 Gauss-Legendre points. The first cuts bracket each
prior and the peak of each reading. The engine then gives the integrand of every row of the batch,
and panels are split where that is not smooth. No panel is far longer than its neighbour, so a
narrow peak cannot hide just past an edge. A tail, or an end at which a prior is infinite, is a
*lump*: it gets its exact prior mass, and shrinks until the likelihood is flat across it.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from bayesnet_odds.engine.batch import Batch
from bayesnet_odds.engine.memory import budget, room_left
from bayesnet_odds.engine.passes import run_batch
from bayesnet_odds.engine.potential import LOGARITHMS
from bayesnet_odds.engine.problem import Problem
from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.distributions import Distribution
from bayesnet_odds.model.frozen import Array

_ORDER = 16
_AIM, _GOOD_ENOUGH = 1e-8, 5e-7  # estimated relative errors of an integral
_MOST_PANELS, _MOST_ROUNDS = 4000, 100
_MOST_CELLS, _BYTES_PER_CELL = 2**23, 64
_BYTES_PER_ENTRY = 16  # of a table, and of the one that it replaces
_MOST_STATES = 256  # of the nodes that pick rows, for every combination to be checked


def log_joint(problem: Problem, batch: Batch, memory: float | None = None) -> Array:
    """Return ln P(the findings on in a row, the outputs' states), with axes (row, outputs...).

    Raises `TooLargeError`, before any work is done, if that cannot be done within `memory` bytes.
    """
    return run_batch(integrated(problem, batch, memory), batch, memory)


def integrated(
    problem: Problem, batch: Batch, memory: float | None, any_tables: bool = False
) -> Problem:
    """Return a problem whose parameters have points enough for every row of a batch.

    With `any_tables`, there are also enough for the states that the tables now make negligible.
    """
    if problem.readings:
        problem = problem.copy()
        refined_grids(problem, batch, memory, any_tables)
        problem.readings = {}
    return problem


def refined_grids(
    problem: Problem, batch: Batch, memory: float | None, any_tables: bool = False
) -> list["Grid"]:
    """Refine and place the grid of each parameter on which some reading depends."""
    parameters = sorted({problem.parameter_of(variable) or 0 for variable in problem.readings})
    grids = [Grid(problem, parameter) for parameter in parameters]
    for round_ in range(_MOST_ROUNDS + 1):
        for grid in grids:
            grid.place(memory)
        errors = [grid.errors(batch, memory, any_tables) for grid in grids]
        has_split = False
        for grid, (total, by_panel) in zip(grids, errors, strict=True):
            if total > _AIM and round_ < _MOST_ROUNDS:
                has_split |= grid.split(by_panel)
        if not has_split:
            break
    for grid, (total, _) in zip(grids, errors, strict=True):
        if not total <= _GOOD_ENOUGH:
            name = problem.network.nodes[grid.parameter].name
            raise CaseError(
                f"{name} cannot be integrated to 1e-6 in double precision; rescale the numbers, "
                "or give it a less extreme prior",
                *("nodes", name),
            )
    return grids


class Grid:
    """The panels of one parameter. Its points are theirs, and then those of fixed priors."""

    def __init__(self, problem: Problem, parameter: int) -> None:
        self.problem, self.parameter = problem, parameter
        self.priors: Sequence[Distribution | float] = problem.network.nodes[parameter].rows
        densities = [prior for prior in self.priors if isinstance(prior, Distribution)]
        ends = [(prior, end) for prior in densities for end in prior.support]
        self.poles = [x for prior, x in ends if math.isinf(x) or prior.log_density(x) == np.inf]
        corners = [end for _, end in ends]
        cuts = np.concatenate([corners, *self._first_cuts(densities)])
        inside = (cuts >= min(corners, default=0)) & (cuts <= max(corners, default=-1))
        self.cuts = _balanced(np.unique(cuts[inside]))

    def _first_cuts(self, densities: Sequence[Distribution]) -> Iterator[Array]:
        for prior in densities:
            mean, sd = prior.scipy("mean"), prior.scipy("std")
            cuts = mean + sd * np.array([-8, -3, 0, 3, 8]) if np.isfinite(sd) else np.ones(1)
            yield cuts[(cuts > prior.support[0]) & (cuts < prior.support[1])]
        for variable, readings in self.problem.readings.items():
            if self.problem.parameter_of(variable) != self.parameter:
                continue
            for use in self.problem.network.nodes[variable].rows:
                if use.parameter:
                    at, width = use.peak(readings)
                    usable = np.isfinite(at) & np.isfinite(width) & (width > 0)
                    # On a binary lattice, so that many readings share their cuts.
                    step = 2.0 ** np.ceil(np.log2(4 * width[usable]))
                    yield ((at[usable] // step + np.arange(-1, 3)[:, None]) * step).ravel()
                    if use.name == "uniform":  # whose density jumps at each reading
                        yield readings

    def place(self, memory: float | None) -> None:
        """Work out the points and weights, and put them in the problem."""
        low, high = self.cuts[:-1, None], self.cuts[1:, None]
        # The four kinds of lump: a left tail, a right tail, and a pole at the left or right end.
        self.lumps = [*np.isinf([low, high]), *np.isin([low, high], self.poles)]
        self.is_lump = np.any(self.lumps, axis=0)[:, 0]
        lengths = np.diff(self.cuts)
        for tail, beside in ((0, 1), (-1, -2)):  # a tail takes the scale of the panel beside it
            if len(lengths) and np.isinf(lengths[tail]):
                lengths[tail] = lengths[beside]
        self.lengths, span = lengths, lengths[:, None]
        nodes, weights = np.polynomial.legendre.leggauss(_ORDER)
        outward, inward = span * 4.0 ** np.arange(_ORDER), span / 4.0 ** np.arange(_ORDER)
        with np.errstate(invalid="ignore"):  # in the branches not taken
            in_lumps = [high + span - outward, low - span + outward, low + inward, high - inward]
            points = np.select(self.lumps, in_lumps, low + span * (nodes + 1) / 2)
        points = np.clip(points, np.nextafter(low, np.inf), np.nextafter(high, -np.inf))
        fixed = [prior for prior in self.priors if not isinstance(prior, Distribution)]
        self.points = np.concatenate([points.ravel(), fixed])
        logs = np.full((len(self.priors), len(self.points)), -np.inf)
        spare = itertools.count(points.size)
        for line, prior in zip(logs, self.priors, strict=True):
            if isinstance(prior, Distribution):
                masses = prior.log_density(points) + np.log(span * weights / 2)
                for lump in np.flatnonzero(self.is_lump):
                    mass = _log_mass(prior, *self.cuts[lump : lump + 2])
                    masses[lump] = mass - math.log(_ORDER) if mass > -np.inf else masses[lump, 0]
                line[: points.size] = masses.ravel()
            else:
                line[next(spare)] = 0.0
        problem, parameter = self.problem, self.parameter
        name = problem.network.nodes[parameter].name
        room_left(memory, _BYTES_PER_ENTRY * self._entries(), f"integrating over {name}")
        problem.put(parameter, logs[problem.network.variables[parameter].owners], LOGARITHMS)
        for variable, readings in problem.readings.items():
            if problem.parameter_of(variable) == parameter:
                table = problem.log_densities(variable, readings, self.points)
                problem.put(variable, table, LOGARITHMS)

    def _entries(self) -> int:
        """Return the size of the tables of the parameter and its readings, over all the points."""
        problem, variables = self.problem, self.problem.network.variables
        lines = variables[self.parameter].table.size + sum(
            variables[variable].table.size * (1 + len(readings))
            for variable, readings in problem.readings.items()
            if problem.parameter_of(variable) == self.parameter
        )
        return lines * len(self.points)

    def errors(self, batch: Batch, memory: float | None, any_tables: bool) -> tuple[float, Array]:
        """Estimate the worst relative error over the batch: in all, and in each panel."""
        if not len(self.lengths):
            return 0.0, np.zeros(0)
        problems = [self.problem, *self._state_by_state()] if any_tables else [self.problem]
        return _worst([self._errors(problem, batch, memory) for problem in problems])

    def _state_by_state(self) -> Iterator[Problem]:
        """Yield problems whose outputs are the nodes that pick the prior and the readings' rows."""
        problem, network = self.problem.copy(), self.problem.network
        users = [v for v in problem.readings if problem.parameter_of(v) == self.parameter]
        families = [network.variables[v].family[:-1] for v in (self.parameter, *users)]
        selectors = sorted(set().union(*families) - {self.parameter})
        for selector in selectors:  # make every state possible
            size = problem.sizes[selector]
            problem.families[selector] = (selector,)
            problem.put(selector, np.ones(size), 0.0)
        if math.prod(problem.sizes[selector] for selector in selectors) <= _MOST_STATES:
            families = [tuple(selectors)]
        for family in dict.fromkeys(families):
            problem.outputs = sorted({*families[0], *family} - {self.parameter})
            yield problem.copy()

    def _errors(self, problem: Problem, batch: Batch, memory: float | None) -> tuple[float, Array]:
        count = len(self.lengths)
        cells = len(batch) * len(self.points) * math.prod(problem.sizes[v] for v in problem.outputs)
        if len(batch) > 1 and cells > min(_MOST_CELLS, budget(memory) / _BYTES_PER_CELL):
            return _worst([self._errors(problem, half, memory) for half in batch.halves()])
        problem = problem.copy()
        problem.outputs.append(self.parameter)
        logs = run_batch(problem, batch, memory).reshape(-1, len(self.points))[:, : count * _ORDER]
        top = logs.max(axis=1, keepdims=True)
        terms = np.exp(logs - np.where(top > -np.inf, top, 0))
        terms /= np.maximum(terms.sum(axis=1, keepdims=True), 1)
        terms = terms.reshape(-1, count, _ORDER)
        # In a smooth panel, the two highest Legendre coefficients vanish.
        nodes, _ = np.polynomial.legendre.leggauss(_ORDER)
        highest = np.polynomial.legendre.legvander(nodes, _ORDER - 1)[:, -2:]
        errors = np.abs(terms @ highest).sum(axis=2)
        errors[:, self.is_lump] = _ORDER * np.ptp(terms[:, self.is_lump], axis=2)
        is_too_short = self.lengths < 256 * np.spacing(
            np.abs(self.points[: count * _ORDER : _ORDER])
        )
        errors[:, is_too_short] += terms[:, is_too_short].sum(
            axis=2
        )  # doubles cannot resolve these
        return float(errors.sum(axis=1).max()), errors.max(axis=0)

    def split(self, errors: Array) -> bool:
        """Cut the rough panels, and tell whether that was possible."""
        rough = errors > min(_AIM / 30, errors.max() / 2)
        low, high, span = self.cuts[:-1, None], self.cuts[1:, None], self.lengths[:, None]
        with np.errstate(invalid="ignore"):  # in the branches not taken
            in_lumps = [high - 64 * span, low + 64 * span, low + span / 64, high - span / 64]
            more = np.select(self.lumps, in_lumps, low + span / 2)[rough]
        cuts = _balanced(np.union1d(self.cuts, more))
        if not len(self.cuts) < len(cuts) <= _MOST_PANELS:
            return False
        self.cuts = cuts
        return True


def _worst(errors: list[tuple[float, Array]]) -> tuple[float, Array]:
    totals, by_panel = zip(*errors, strict=True)
    return float(np.max(totals)), np.max(by_panel, axis=0)


def _balanced(cuts: Array) -> Array:
    """Add cuts until no finite panel is over six times as long as a neighbour."""
    while len(cuts) <= _MOST_PANELS:
        lengths = np.diff(cuts)
        before, after = lengths[:-1], lengths[1:]
        step = np.minimum(4 * np.minimum(before, after), np.maximum(before, after) / 2)
        uneven = np.maximum(before, after) > 6 * np.minimum(before, after)
        more = cuts[1:-1] + np.where(after > before, step, -step)
        more = np.union1d(cuts, more[uneven & np.isfinite(before + after)])
        if len(more) == len(cuts):
            break
        cuts = more
    return cuts


def _log_mass(prior: Distribution, low: float, high: float) -> float:
    """Return ln of a prior's mass between two points, from whichever tail is the smaller."""
    below, above = prior.scipy("logcdf", [high, low]), prior.scipy("logsf", [low, high])
    whole, part = below if below[0] < above[0] else above
    return float(whole + math.log(-math.expm1(part - whole))) if part < whole else -math.inf
