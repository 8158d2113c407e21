"""Many versions of a network's numbers in one batch: for constants, and for random draws."""

from collections.abc import Collection, Hashable, Mapping

import numpy as np

from bayesnet_odds.engine import Batch, Problem, cost, log_joint
from bayesnet_odds.engine.lockstep import FEWEST_AT_ONCE, MOST_AT_ONCE, Lockstep
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.engine.resources.memory import budget, room_left
from bayesnet_odds.inference.d_separation import relevant_nodes
from bayesnet_odds.inference.joint import problem_of, under_hypotheses
from bayesnet_odds.inference.logarithms import LN10
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.network import Network

_CHUNK_BYTES, _LOCKSTEP_BYTES = 2**27, 2**29
_SLOWER_BY_VERSION = 2  # than its estimate, the usual engine is on each of several versions
_BYTES_PER_ENTRY = 64  # of one version of a table, with the copies made while it is built
_SECONDS_PER_ENTRY = 2e-8
_COPIES_AT_POINTS = 8  # of a table, while it is worked out at the points of its unknowns


def relevant_variables(case: Case) -> list[int]:
    """Return the variables with numbers that the user wrote, and that the case can depend on."""
    nodes = set(relevant_nodes(case))
    return [i for i in editable_variables(case.network) if case.network.variables[i].node in nodes]


def editable_variables(network: Network) -> list[int]:
    """Return the variables whose tables hold probabilities or ratios that the user wrote."""
    return [
        position
        for position, variable in enumerate(network.variables)
        if network.nodes[variable.node].definition.is_movable(variable)
    ]


def constant_users(case: Case) -> dict[str, list[int]]:
    """Return, for each constant that names no other, the relevant variables that depend on it."""
    network = case.network
    found: dict[str, list[int]] = {
        n: [] for n, bases in network.constants.degrees.items() if n in bases
    }
    nodes = set(relevant_nodes(case)) if found else set()
    for position, variable in enumerate(network.variables) if found else ():
        for name in variable.degrees if variable.node in nodes else ():
            found[name].append(position)
    return found


class Versions:
    """Weighs a batch, whose first row is the background, with versions of some variables' tables.

    If the `total` number of versions needs several runs, those go in lockstep where that is faster.
    Each version has its own value of the unknowns in `drawn`. Any others are integrated out.

    Attributes
    ----------
    at_once
        How many versions to pass to `weights` at a time. If not even one fits, that is refused.
    seconds
        About what one version takes.
    """

    def __init__(
        self,
        case: Case,
        variables: Collection[int],
        batch: Batch,
        memory: float | None,
        total: int = 1,
        drawn: Collection[str] = (),
    ) -> None:
        self.case, self.batch, self.memory, self._drawn = case, batch, memory, drawn
        tables = _BYTES_PER_ENTRY * sum(case.network.variables[i].table.size for i in variables)
        problem, half = self._without_drawn(problem_of(case)), budget(memory) / 2
        room = room_left(memory, tables, "varying these tables")
        if total > 1:  # draws lose the zeros and ties by which the stated tables can be pruned
            rng = np.random.default_rng(0)
            for i in variables:
                problem.put(i, rng.uniform(0.1, 1, problem.tables[i].shape), 1.0)
        self.seconds, need = cost(problem, batch, room)
        if problem.unknowns:
            need *= _COPIES_AT_POINTS
        size = max(1, need + tables)  # with no findings, there may be nothing to hold
        self.at_once = self._usual_at_once = max(1, int(min(half, _CHUNK_BYTES) // size))
        self._locksteps: dict[Hashable, Lockstep] = {}
        room = min(half, _LOCKSTEP_BYTES)
        is_integrated = problem.readings or problem.unknowns
        if total <= self.at_once or is_integrated or tables * FEWEST_AT_ONCE > room:
            return
        usual = _SLOWER_BY_VERSION * self.seconds
        locksteps = {
            _identity(each): Lockstep(self._without_drawn(each), batch, variables, total, usual)
            for each in _problems(case)
        }
        need = max(lockstep.peak_bytes for lockstep in locksteps.values())
        at_once = min(int(room // (need + tables)), MOST_AT_ONCE)
        slowest = max(lockstep.seconds for lockstep in locksteps.values())
        if at_once >= FEWEST_AT_ONCE and slowest < usual:
            self.at_once, self._locksteps = at_once, locksteps

    def _without_drawn(self, problem: Problem) -> Problem:
        problem.unknowns = {n: p for n, p in problem.unknowns.items() if n not in self._drawn}
        return problem

    def weights(
        self,
        lines: Mapping[int, Array],
        count: int,
        constants: Mapping[str, Array] = FrozenDict(),
        parameters: Mapping[str, Array] = FrozenDict(),
    ) -> Array:
        """Return the weights by (row, version), for `count` versions of each variable's lines.

        `constants` has the versions of any constants from which the lines were made, and
        `parameters` those of any unknown's Dirichlet. A version with NaN in a line weighs NaN.
        """
        case, network = self.case, self.case.network
        is_invalid, spread = np.zeros(count, dtype=bool), {}
        for i, versions in lines.items():
            if (key := id(versions)) not in spread:  # as the instances of a template share theirs
                if constants and (is_nan := np.isnan(versions)).any():
                    is_invalid |= is_nan.any(axis=(1, 2))
                    versions = np.where(is_nan, 0.5, versions)
                spread[key] = network.variables[i].spread(versions)
        tables = {i: spread[id(versions)] for i, versions in lines.items()}
        spend(_SECONDS_PER_ENTRY * sum(table.size for table in tables.values()))
        held = sum(array.nbytes for array in (*lines.values(), *spread.values()))
        room = room_left(self.memory, held, "varying these tables")

        def solve(problem: Problem) -> Array:
            self._without_drawn(problem).unknowns.update(parameters)
            problem.constants = dict(constants)
            logs = self._log_joint(problem, tables, count, room)
            return logs.reshape(-1, *logs.shape[2:])

        def whatever_its_prior(event: Event) -> Array:
            """As in `decompose`, a prior of 0 does not matter on a root that a hypothesis fixes."""
            problem = problem_of(case, [name for name in event.fixed if not network[name].parents])
            problem.outputs = [problem.add_event(event)]
            return np.asarray(solve(problem)[:, 0].reshape(-1, count) / LN10)

        rows, sides = under_hypotheses(case, solve), []
        for event, side in zip(case.hypotheses, (rows.h1, rows.h2), strict=True):
            logs = side.reshape(-1, count)
            sides.append(whatever_its_prior(event) if np.isinf(logs[0]).any() else logs)
        h1, h2 = sides
        with np.errstate(invalid="ignore"):
            return np.where(is_invalid, np.nan, (h1 - h1[0]) - (h2 - h2[0]))

    def _log_joint(
        self, problem: Problem, tables: Mapping[int, Array], count: int, room: float
    ) -> Array:
        """Return natural logarithms with axes (row, version, outputs...)."""
        if lockstep := self._locksteps.get(identity := _identity(problem)):
            logs, is_exact = lockstep.run(tables, count, room)
            if is_exact.mean() < 0.5:  # most of the work would be done twice
                del self._locksteps[identity]
        else:
            logs = np.empty((len(self.batch), count, *[problem.sizes[v] for v in problem.outputs]))
            is_exact = np.zeros(count, dtype=bool)
        left = np.flatnonzero(~is_exact)
        for start in range(0, len(left), self._usual_at_once):
            some, varied = left[start : start + self._usual_at_once], problem.copy()
            chosen = tables if len(some) == count else {i: t[some] for i, t in tables.items()}
            varied.vary(chosen, len(some))
            varied.constants = {name: x[some] for name, x in problem.constants.items()}
            logs[:, some] = log_joint(varied, self.batch, room)
        return logs


def _problems(case: Case) -> list[Problem]:
    """Return the problems that `under_hypotheses` poses for a case, without solving them."""
    problems = []

    def collect(problem: Problem) -> Array:
        problems.append(problem)
        return np.zeros([1, *[problem.sizes[output] for output in problem.outputs]])

    under_hypotheses(case, collect)
    return problems


def _identity(problem: Problem) -> Hashable:
    """Tell the problems of one case apart, by the tables that are not the network's own."""
    own = [variable.table for variable in problem.network.variables]
    return tuple(
        (problem.families[i], table.tobytes())
        for i, table in enumerate(problem.tables)
        if i >= len(own) or table is not own[i]
    )


def row_of(network: Network, name: str) -> Array:
    """Return a constant as a row. That of a number is the number and 1 less it."""
    value = network.constants[name]
    if isinstance(value, float):
        return np.array([value, 1 - value])
    return np.array(list(value if isinstance(value, tuple) else value.values()))
