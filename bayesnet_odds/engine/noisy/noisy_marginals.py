"""The marginals of many noisy nodes that nothing observed depends on.

One backward pass would have to link the causes of them all. But "at most this strong" links
nothing, so each such question is one row of a batch, and a state's probability is the difference
between two rows. Where that would cancel too many digits, the node is summed on its own.
"""

from collections.abc import Sequence

import numpy as np

from bayesnet_odds.engine.batch import Subsets
from bayesnet_odds.engine.noisy.arrangement import ancestry, gates_of, is_noisy
from bayesnet_odds.engine.passes import run_batch, run_plans
from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.planning.schedule import SlicedPlan, fits, is_settled
from bayesnet_odds.engine.problem import Observation, Problem, Subproblem
from bayesnet_odds.engine.resources.memory import budget
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.kinds.noisy import Gates

FEWEST_NODES = 4
"""How many such nodes must be asked about, for rows to be worth considering."""

_MOST_ROWS, _BATCH_ENTRIES = 128, 2**21  # in one batch, and in its largest potential
_PER_DRAW = 1e-4  # seconds to plan and run one pass
_LEAST_GAP = 1e-6  # between two logarithms, as a share of their size: about nine digits are left


def marginals_by_rows(
    problem: Problem, variables: Sequence[int], memory: float | None
) -> dict[int, Array]:
    """Return ln P(all the findings, its state, outputs) for the variables that suit this way."""
    if not is_noisy(problem.network):
        return {}
    observed = [observation.variable for observation in problem.observations]
    if problem.linked_readings:
        observed += problem.network.linked_measurements
    relevant = ancestry(problem, [*observed, *problem.outputs, *problem.conditions])
    nodes = {
        variable: gates
        for variable in variables
        if variable not in relevant and (gates := gates_of(problem, variable))
    }
    if len(nodes) < FEWEST_NODES:
        return {}
    plan = Plan(Subproblem(problem, problem.all_on()))
    if _is_one_pass_cheaper(plan, nodes):
        return {}
    rows = max(1, min(_MOST_ROWS, _BATCH_ENTRIES // max(plan.sizes, default=1)))
    total = run_batch(problem, problem.all_on(), memory)[0]
    ceilings: dict[int, list[Array]] = {node: [] for node in nodes}
    batches = []
    for count in range(1, max(problem.sizes[node] for node in nodes)):
        some = [node for node in nodes if problem.sizes[node] > count]
        batches += [(count, some[start : start + rows]) for start in range(0, len(some), rows)]
    for count, some in track(batches, "Summing"):
        allowed = {node: nodes[node].weakest_first[:count] for node in some}
        for node, logs in zip(some, _one_at_a_time(problem, allowed, memory), strict=True):
            ceilings[node].append(logs)
    found = {}
    for node in track(list(nodes), "Summing"):
        states = _differences(np.array([*ceilings[node], total]))
        if states is None:
            alone = problem.copy()
            alone.outputs.insert(0, node)
            found[node] = run_batch(alone, alone.all_on(), memory)[0]
        else:
            found[node] = states[np.argsort(nodes[node].weakest_first)]
    return found


def _is_one_pass_cheaper(plan: Plan, nodes: dict[int, Gates]) -> bool:
    """Tell whether the rows are costly, and the nodes so sparse that one pass is less so."""
    problem = plan.subproblem.problem
    by_rows = (plan.seconds - plan.overhead) * len(nodes)
    if by_rows <= _PER_DRAW * sum(len(gates.draws) for gates in nodes.values()):
        return False
    return 3 * Plan(Subproblem(problem, problem.all_on(), nodes)).seconds < by_rows


def _one_at_a_time(problem: Problem, allowed: dict[int, list[int]], memory: float | None) -> Array:
    """Return, for each node, ln P(all the findings, it is in an allowed state, outputs)."""
    always = np.ones((len(problem.observations), len(allowed)), dtype=bool)
    problem = problem.copy()
    for node, states in allowed.items():
        variants = np.zeros((2, problem.sizes[node]))
        variants[0] = variants[1, states] = 1.0
        problem.observations.append(Observation(node, None, variants, 0.0))
    on = np.concatenate([always, np.eye(len(allowed), dtype=bool)])
    plan = Plan(Subproblem(problem, Subsets(on)))
    if is_settled(plan) and fits(plan, budget(memory)):  # and no split of these rows would pay
        return run_plans([SlicedPlan(plan)])
    return run_batch(problem, Subsets(on), memory)


def _differences(ceilings: Array) -> Array | None:
    """Undo running sums along the first axis, in logarithms; or ``None`` if digits would cancel."""
    lower, upper = ceilings[:-1], ceilings[1:]
    is_possible = upper > -np.inf
    size = np.where(is_possible, upper, 0.0)
    gaps = np.where(is_possible, size - lower, np.inf)
    if (gaps < _LEAST_GAP * np.maximum(10, np.abs(size))).any():
        return None
    return np.concatenate([ceilings[:1], upper + np.log(-np.expm1(-gaps))])
