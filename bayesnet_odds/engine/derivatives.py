"""What one backward pass gives: the derivative by every table, and so every marginal.

For a marginal, a variable gets a *probe*: a child with one state, whose table is all ones. The
derivative of P(findings) by that table is P(findings, the variable's state).
"""

import math
from collections.abc import Sequence

import numpy as np

from bayesnet_odds.engine.batch import Prefixes
from bayesnet_odds.engine.memory import budget, room_left, warm_up_allocator
from bayesnet_odds.engine.passes import backward, run_batch
from bayesnet_odds.engine.plan import Plan
from bayesnet_odds.engine.problem import Problem, Subproblem
from bayesnet_odds.engine.quadrature import integrated
from bayesnet_odds.engine.schedule import first_plan, fits, improved, is_costly
from bayesnet_odds.model.frozen import Array


def log_derivatives(
    problem: Problem, count: int, variables: Sequence[int], memory: float | None
) -> tuple[Array, dict[int, Array]]:
    """Return ln P(the first `count` findings, outputs), and ln of its derivatives by tables.

    Those have axes (the table's..., outputs...). Of `variables`, only the ones that the findings
    and outputs depend on are there.
    """
    batch = Prefixes([0] * count + [1] * (len(problem.observations) - count), 0, 1)
    problem = integrated(problem, batch, memory, any_tables=True)
    plan = improved(first_plan(Subproblem(problem, batch)))
    # Each derivative is filled out to its whole table, for every state of the outputs.
    entries = sum(problem.tables[v].size for v in set(variables).intersection(plan.subproblem.kept))
    whole = 8 * entries * math.prod(problem.sizes[output] for output in problem.outputs)
    room_left(memory, plan.peak_bytes(backward=True) + 2 * whole, "varying every number")
    return _derivatives(plan, variables)


def log_marginals(
    problem: Problem, variables: Sequence[int], memory: float | None = None
) -> list[Array]:
    """Return ln P(all the findings, its state, outputs) for each variable."""
    if not variables:
        return []
    batch = Prefixes([0] * len(problem.observations), 0, 1)
    problem = integrated(problem, batch, memory).copy()
    warm_up_allocator(budget(memory))
    probes = [problem.add((v,), np.ones((problem.sizes[v], 1))) for v in variables]
    found = _by_probe(first_plan(Subproblem(problem, batch, probes)), probes, budget(memory))
    return [found[probe][:, 0] for probe in probes]


def _by_probe(plan: Plan, probes: list[int], memory: float) -> dict[int, Array]:
    """Halve the probes, which leaves fewer ancestors, while that saves time or memory demands."""
    problem, batch = plan.subproblem.problem, plan.subproblem.batch
    is_fitting = fits(plan, memory, backward=True)
    if len(probes) > 1 and (is_costly(plan) or not is_fitting):
        halves = [probes[: len(probes) // 2], probes[len(probes) // 2 :]]
        plans = [(Plan(Subproblem(problem, batch, half), plan.careful), half) for half in halves]
        if sum(half.seconds for half, _ in plans) < plan.seconds or not is_fitting:
            plans.sort(key=lambda pair: -pair[0].seconds)  # so that a refusal comes first
            return _by_probe(*plans[0], memory) | _by_probe(*plans[1], memory)
    if is_fitting:
        better = improved(plan)
        return _derivatives(better if fits(better, memory, backward=True) else plan, probes)[1]
    alone = problem.copy()  # a forward pass keeps less, and can be sliced
    alone.outputs.insert(0, problem.families[probes[0]][0])
    return {probes[0]: run_batch(alone, batch, memory)[0, :, None]}


def _derivatives(plan: Plan, variables: Sequence[int]) -> tuple[Array, dict[int, Array]]:
    subproblem, problem = plan.subproblem, plan.subproblem.problem
    outputs, fixed = problem.outputs, subproblem.fixed
    numbers = {variable: number for number, variable in enumerate(subproblem.kept)}
    wanted = {v: numbers[v] for v in variables if v in numbers}
    root, derivatives = backward(plan, wanted.values())
    total, found = root.logs_along(outputs)[0], {}
    for (variable, number), derivative in zip(wanted.items(), derivatives, strict=True):
        family, scope = problem.families[variable], subproblem.scopes[number]
        logs = derivative.logs_along([*scope, *outputs])[0]
        if variable not in scope and variable not in fixed:  # a leaf, folded into its finding
            logs = np.expand_dims(logs, len(scope))
        if variable in subproblem.weighted:
            observation, _ = subproblem.weighted[variable]
            weights = np.asarray(observation.variants)[1, fixed.get(variable, ...)]
            with np.errstate(divide="ignore"):
                logs = logs + np.log(weights).reshape(*np.shape(weights), *[1] * len(outputs))
        if len(scope) < len(family):
            whole = np.full(problem.tables[variable].shape + total.shape, -np.inf)
            whole[tuple([fixed.get(member, slice(None)) for member in family])] = logs
            logs = whole
        found[variable] = logs
    return total, found
