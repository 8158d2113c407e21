"""Choose how to find the most probable joint states: each way is exact, or gives up in time."""

import contextlib
import functools
import heapq
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bayesnet_odds.engine.integrals.quadrature import integrated, log_joint
from bayesnet_odds.engine.maxima.beam import Beam
from bayesnet_odds.engine.maxima.tree import Tree
from bayesnet_odds.engine.passes import run_batch
from bayesnet_odds.engine.problem import Problem
from bayesnet_odds.engine.resources.allowance import Allowance, spend
from bayesnet_odds.engine.resources.memory import DEFAULT_MEMORY, budget
from bayesnet_odds.errors import TooLargeError

TIE = 1e-10
"""The gap between two natural logarithms, up to which their probabilities count as equal."""

MOST_SECONDS = 20.0
"""The estimated time that one way of searching may take, for each 2 GiB of the budget."""

_QUICK_SECONDS = 0.05  # for exact bounds, below which no others are planned
_SEARCH_COSTS = 10  # times the making of its bounds, as a guess
_WIDENING = 4
_MOST_BRANCHES = 64  # from one partial assignment
_PER_PASS, _PER_VARIABLE, _PER_BRANCH = 3e-4, 5e-6, 2e-5  # seconds of Python, beside the plan's

Found = list[tuple[float, list[int]]]
"""Joint states, best first, each after ln P(those states | the findings)."""


def most_probable(
    problem: Problem, variables: Sequence[int], count: int, memory: float | None
) -> Found:
    """Return the `count` most probable joint states of some variables, of those that are possible.

    One more follows if it ties with the last.
    """
    placed = integrated(problem, problem.all_on(), memory, variables)
    memory = budget(memory)
    if math.prod([problem.sizes[variable] for variable in variables]) <= _MOST_BRANCHES:
        found = _best_first(placed, variables, count, memory)  # which is then one ordinary sum
    else:
        found = _searched(placed, variables, count, memory)
    if placed is not problem:  # whose points were chosen for the sum, and not for these terms
        total = _log_of(problem, variables, [], memory)
        found = [(_log_of(problem, variables, each, memory) - total, each) for _, each in found]
        found.sort(key=lambda pair: -pair[0])
    return found if _has_tie(found, count) else found[:count]


def _searched(problem: Problem, variables: Sequence[int], count: int, memory: float) -> Found:
    for way in _ways(problem, variables, count, memory):
        with contextlib.suppress(TooLargeError), Allowance(_most_seconds(memory)).charged():
            return way()
    raise TooLargeError(
        f"the search for the best joint states of {len(variables):,} nodes would not finish, as "
        "the network is too wide to maximise and too many states come close to the best; "
        "name fewer nodes, ask for fewer (--top), or raise the budget (--memory)"
    )


def _most_seconds(memory: float) -> float:
    return MOST_SECONDS * max(1.0, memory / DEFAULT_MEMORY)


def _has_tie(found: Found, count: int) -> bool:
    return len(found) > count and found[count][0] >= found[count - 1][0] - TIE


def _ways(
    problem: Problem, variables: Sequence[int], count: int, memory: float
) -> Iterator[Callable[[], Found]]:
    """Yield the ways to search, the most promising first."""
    trees = [exact := Tree.planned(problem, variables, sums_first=True)]
    if exact.plan.subproblem.last and (exact.seconds > _QUICK_SECONDS or not exact.fits(memory)):
        loose = Tree.planned(problem, variables, sums_first=False)
        trees.insert(0 if _SEARCH_COSTS * loose.seconds < exact.seconds else 1, loose)
    trees = [tree for tree in trees if tree.seconds < _most_seconds(memory) and tree.fits(memory)]
    for tree in trees:
        yield functools.partial(_by_beams, tree, variables, count, memory)
    if not trees:
        yield functools.partial(_best_first, problem, variables, count, memory)


def _by_beams(tree: Tree, variables: Sequence[int], count: int, memory: float) -> Found:
    """Widen a beam until nothing that it dropped could be among the best. Exact bounds need one."""
    total, bounds = tree.run()
    room = memory - sum(bound.values.nbytes for bound in bounds.values())
    width, floor = count + 1, -math.inf
    while True:
        beam = Beam(tree, bounds, width, floor, room)
        beam.run()
        states = beam.states[[beam.line[variable] for variable in variables], : count + 1]
        found = list(zip(beam.logs.tolist(), states.T.tolist(), strict=False))
        if len(found) >= count:
            floor = found[count - 1][0] - 2 * TIE
        if tree.is_exact or beam.dropped <= floor + (3 * TIE if _has_tie(found, count) else 0):
            return [(log - total, states) for log, states in found]
        width *= _WIDENING


def _best_first(problem: Problem, variables: Sequence[int], count: int, memory: float) -> Found:
    """Extend the most probable partial assignment, whose probability bounds any completion's.

    Each step is an ordinary sum, so this reaches networks that only pruning or slicing can.
    """
    found: Found = []
    total = 0.0
    queue: list[tuple[float, list[int]]] = [(-math.inf, [])]
    while queue and len(found) <= count:
        cost, states = heapq.heappop(queue)
        if len(found) == count and -cost < found[-1][0] - TIE:
            break
        if len(states) == len(variables):
            found.append((-cost, states))
            continue
        part = _assigned(problem, variables, states)
        for variable in variables[len(states) :]:
            branches = math.prod(problem.sizes[v] for v in [*part.outputs, variable])
            if part.outputs and branches > _MOST_BRANCHES:
                break
            part.outputs.append(variable)
        logs = run_batch(part, part.all_on(), memory)[0]
        if not states:
            total = np.logaddexp.reduce(logs.ravel())
        spend(_PER_PASS + _PER_VARIABLE * len(problem.sizes) + _PER_BRANCH * logs.size)
        for more in np.argwhere(logs > -np.inf).tolist():
            heapq.heappush(queue, (-logs.item(*more), states + more))
    return [(float(log - total), states) for log, states in found]


def _assigned(problem: Problem, variables: Sequence[int], states: Sequence[int]) -> Problem:
    """Return a problem in which the first variables are in some states."""
    part = problem.copy()
    for variable, state in zip(variables, states, strict=False):
        part.observe_state(variable, state)
    return part


def _log_of(
    problem: Problem, variables: Sequence[int], states: Sequence[int], memory: float
) -> float:
    part = _assigned(problem, variables, states)
    return log_joint(part, part.all_on(), memory).item()
