"""Integrate parameters, by making each a discrete variable over well-chosen points.

A parameter's line is cut into *panels* of 16 Gauss-Legendre points. The first cuts bracket each
prior and the peak of each reading. The engine then gives the integrand of every row of the batch,
and panels are split where that is not smooth. No panel is far longer than its neighbour, so a
narrow peak cannot hide just past an edge. A tail, or an end at which a prior is infinite, is a
*lump*: it gets its exact prior mass, and shrinks until the likelihood is flat across it.

The constants that come from counts are integrated here too: by an exact rule if they have one (see
`unknowns`), and otherwise by panels.
"""

import functools
import itertools
import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from bayesnet_odds.engine.batch import Batch
from bayesnet_odds.engine.contraction.potential import LOGARITHMS
from bayesnet_odds.engine.integrals.unknowns import Stick, Unknowns
from bayesnet_odds.engine.passes import run_batch
from bayesnet_odds.engine.planning.schedule import cost as cost_as_placed
from bayesnet_odds.engine.problem import Problem
from bayesnet_odds.engine.resources.memory import budget, room_left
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
    return _run_placed(integrated(problem, batch, memory), problem.readings, batch, memory)


def _run_placed(
    problem: Problem, read: Collection[int], batch: Batch, memory: float | None
) -> Array:
    """Run a problem in the memory that the tables `read`, over a parameter's points, leave free."""
    spread = [variable for variable in read if problem.parameter_of(variable) is not None]
    if held := sum(problem.tables[variable].nbytes for variable in spread):
        memory = room_left(memory, held, "integrating over the parameters")
    return run_batch(problem, batch, memory)


def cost(problem: Problem, batch: Batch, memory: float | None) -> tuple[float, int]:
    """Estimate the seconds and bound the bytes that a batch would take, without running it."""
    if problem.unknowns:
        unknowns = Unknowns(problem := problem.copy())
        for stick in unknowns.place_rules(memory):
            StickGrid(unknowns, stick, False).place(memory)
        unknowns.check_time(memory)
    return cost_as_placed(problem, batch, memory)


def integrated(
    problem: Problem,
    batch: Batch,
    memory: float | None,
    wanted: Collection[int] = (),
    varied: Collection[int] = (),
) -> Problem:
    """Return a problem whose parameters and unknowns have points enough for every row of a batch.

    There are also enough for the marginals of the `wanted` variables, and for any other numbers
    in the `varied` tables.
    """
    if problem.readings or problem.unknowns:
        problem = problem.copy()
        refined_grids(problem, batch, memory, wanted, varied)
        problem.readings = {}
    return problem


def refined_grids(
    problem: Problem,
    batch: Batch,
    memory: float | None,
    wanted: Collection[int] = (),
    varied: Collection[int] = (),
) -> list["Grid"]:
    """Place the unknowns, and return the refined grid of each parameter that has a reading."""
    parameters = sorted({problem.parameter_of(variable) or 0 for variable in problem.readings})
    nodes, any_tables = problem.network.nodes, bool(varied)
    grids = [Grid(problem, i, nodes[i].name, nodes[i].rows) for i in parameters]
    unknowns = Unknowns(problem, wanted, set(varied)) if problem.unknowns else None
    if unknowns:
        has_wanted = bool(wanted or varied)
        grids += [StickGrid(unknowns, stick, has_wanted) for stick in unknowns.place_rules(memory)]
    for round_ in range(_MOST_ROUNDS + 1):
        for grid in grids:
            grid.place(memory)
        if unknowns:
            unknowns.check_time(memory)
        errors = [grid.errors(batch, memory, any_tables) for grid in grids]
        has_split = False
        for grid, (total, by_panel) in zip(grids, errors, strict=True):
            if total > _AIM and round_ < _MOST_ROUNDS:
                has_split |= grid.split(by_panel)
        if not has_split:
            break
    for grid, (total, _) in zip(grids, errors, strict=True):
        if not total <= _GOOD_ENOUGH:
            raise CaseError(
                f"{grid.name} cannot be integrated to 1e-6 in double precision; rescale the "
                "numbers, or give it a less extreme prior",
                *("constants" if isinstance(grid, StickGrid) else "nodes", grid.name),
            )
    return grids[: len(parameters)]


@functools.cache
def _rule() -> tuple[Array, Array, Array]:
    """Return a panel's points and weights, and the two highest Legendre polynomials there."""
    nodes, weights = np.polynomial.legendre.leggauss(_ORDER)
    highest = np.polynomial.legendre.legvander(nodes, _ORDER - 1)[:, -2:]
    return nodes, weights, np.asarray(highest, float)


class Grid:
    """The panels of one parameter. Its points are theirs, and then those of fixed priors."""

    def __init__(
        self, problem: Problem, parameter: int, name: str, priors: Sequence[Distribution | float]
    ) -> None:
        self.problem, self.parameter, self.name, self.priors = problem, parameter, name, priors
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
        nodes, weights, _ = _rule()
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
        self._put(logs, memory)

    def _put(self, logs: Array, memory: float | None) -> None:
        """Put ln of each prior's weights in the problem, with the tables at the points."""
        problem, parameter = self.problem, self.parameter
        room_left(memory, _BYTES_PER_ENTRY * self._entries(), f"integrating over {self.name}")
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
        cells = len(batch) * len(self.points) * math.prod(problem.sizes[v] for v in problem.outputs)
        if len(batch) > 1 and cells > min(_MOST_CELLS, budget(memory) / _BYTES_PER_CELL):
            return _worst([self._errors(problem, half, memory) for half in batch.halves()])
        problem = problem.copy()
        problem.outputs.append(self.parameter)
        logs = _run_placed(problem, problem.readings, batch, memory)
        return self._roughness(logs.reshape(-1, len(self.points)))

    def _roughness(self, logs: Array) -> tuple[float, Array]:
        """Estimate the errors of some sums, from ln of their terms at the points."""
        count = len(self.lengths)
        logs = logs[:, : count * _ORDER]
        top = logs.max(axis=1, keepdims=True)
        terms = np.exp(logs - np.where(top > -np.inf, top, 0))
        terms /= np.maximum(terms.sum(axis=1, keepdims=True), 1)
        terms = terms.reshape(-1, count, _ORDER)
        # In a smooth panel, the two highest Legendre coefficients vanish.
        *_, highest = _rule()
        errors = np.abs(terms @ highest).sum(axis=2) + self._hidden_bends(terms)
        errors[:, self.is_lump] = _ORDER * np.ptp(terms[:, self.is_lump], axis=2)
        is_too_short = self.lengths < 256 * np.spacing(
            np.abs(self.points[: count * _ORDER : _ORDER])
        )
        errors[:, is_too_short] += terms[:, is_too_short].sum(
            axis=2
        )  # doubles cannot resolve these
        return float(errors.sum(axis=1).max()), errors.max(axis=0)

    def _hidden_bends(self, terms: Array) -> Array | float:
        """Estimate each panel's error from bends past its outer points. A parameter has none."""
        return 0.0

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


class StickGrid(Grid):
    """The panels of one stick of an unknown. It has a prior for each version of the problem."""

    def __init__(self, unknowns: Unknowns, stick: Stick, has_wanted: bool) -> None:
        self.unknowns, self.stick, self.has_wanted = unknowns, stick, has_wanted
        pairs = zip(np.ravel(stick.a).tolist(), np.ravel(stick.b).tolist(), strict=True)
        priors = [Distribution("beta", pair) for pair in pairs]
        super().__init__(unknowns.problem, stick.variable, stick.name, priors)

    def _first_cuts(self, densities: Sequence[Distribution]) -> Iterator[Array]:
        yield from super()._first_cuts(densities)
        yield np.array(self.unknowns.cuts_at_spikes(self.stick))

    def _put(self, logs: Array, memory: float | None) -> None:
        logs = (logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)).reshape(
            *self.stick.a.shape, -1
        )
        self.unknowns.set_points(self.stick, self.points, 1 - self.points, logs)
        self.unknowns.place([self.name], memory)

    def _hidden_bends(self, terms: Array) -> Array:
        """A formula may bend anywhere, so see that the curves of neighbouring panels meet."""
        legendre = np.polynomial.legendre
        nodes, weights = legendre.leggauss(_ORDER)
        to_ends = legendre.legvander(np.array([-1.0, 1.0]), _ORDER - 1) @ np.linalg.inv(
            legendre.legvander(nodes, _ORDER - 1)
        )
        ends = (terms / weights) @ to_ends.T * (1 - nodes[-1])  # as masses past the outer points
        growth = self.lengths[1:] / self.lengths[:-1]
        gaps = np.abs(ends[:, :-1, 1] - ends[:, 1:, 0] / growth)
        gaps[:, self.is_lump[:-1] | self.is_lump[1:]] = 0
        at_right_ends: Array = np.pad(gaps, ((0, 0), (0, 1)))
        at_left_ends: Array = np.pad(gaps * growth, ((0, 0), (1, 0)))
        return at_right_ends + at_left_ends

    def errors(self, batch: Batch, memory: float | None, any_tables: bool) -> tuple[float, Array]:
        found = [self._errors(self.problem, batch, memory)]
        if self.has_wanted:  # whose marginals rest on tables that the findings may not
            alone = self.problem.copy()
            alone.outputs = [self.parameter]
            posterior = run_batch(alone, batch, memory)[-1]
            for variable in self.unknowns.users:
                family, table = alone.families[variable], alone.tables[variable]
                if self.parameter in family and alone.dynamic_ranges[variable] != LOGARITHMS:
                    entries = np.moveaxis(table, family.index(self.parameter), -1)
                    with np.errstate(divide="ignore"):
                        logs = np.log(entries.reshape(-1, len(posterior)))
                    found.append(self._roughness(posterior + logs))
        return _worst(found)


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
