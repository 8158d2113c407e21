"""What one backward pass gives: the derivative by every table, and so every marginal.

For a marginal, a variable gets a *probe*: a child with one state, whose table is all ones. The
derivative of P(findings) by that table is P(findings, the variable's state).
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

import numpy as np

from bayesnet_odds.engine.batch import Batch, Prefixes
from bayesnet_odds.engine.integrals.quadrature import integrated
from bayesnet_odds.engine.noisy.noisy_marginals import marginals_by_rows
from bayesnet_odds.engine.passes import backward, run_batch
from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.planning.pruning import Pruned
from bayesnet_odds.engine.planning.schedule import (
    first_plan,
    fits,
    improved,
    is_costly,
    plan_like,
    schedule,
)
from bayesnet_odds.engine.problem import Problem, Subproblem
from bayesnet_odds.engine.resources.memory import budget, room_left, warm_up_allocator
from bayesnet_odds.engine.resources.progress import PATIENCE, counting
from bayesnet_odds.model.frozen import Array

_WORTH_SEARCHING = 1e8  # seconds that a quick plan may cost, for a search to bring it within reach


def log_derivatives(
    problem: Problem, count: int, variables: Sequence[int], memory: float | None
) -> tuple[Array, dict[int, Array]]:
    """Return ln P(the first `count` findings, outputs), and ln of its derivatives by tables.

    Those have axes (the table's..., outputs...). Of `variables`, only the ones that the findings
    and outputs depend on are there.
    """
    batch = Prefixes([0] * count + [1] * (len(problem.observations) - count), 0, 1)
    at_means, problem = problem, integrated(problem, batch, memory, varied=variables)
    subproblem = Subproblem(problem, batch)
    kept = set(subproblem.kept)
    subproblem.varied = [variable for variable in dict.fromkeys(variables) if variable in kept]
    plan = improved(first_plan(subproblem, budget(memory)), budget(memory))
    # Each derivative is filled out to its whole table, for every state of the outputs.
    entries = sum(problem.tables[variable].size for variable in subproblem.varied)
    whole = 8 * entries * math.prod(problem.sizes[output] for output in problem.outputs)
    room_left(memory, plan.peak_bytes(backward=True) + 2 * whole, "varying every number")
    total, found = _derivatives(plan)
    for variable in at_means.network.unknown_degrees.keys() & found.keys():
        tables = problem.tables[variable], at_means.tables[variable]
        found[variable] = _at_means(found[variable], *tables)
    return total, found


def _at_means(logs: Array, table: Array, at_means: Array) -> Array:
    """Turn ln of a derivative by a table over the points of unknowns into that at their means.

    An entry moves at all the points at once, in proportion to its value at each.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(at_means > 0, np.log(table) - np.log(at_means), 0.0)
    logs = logs + ratios.reshape(*table.shape, *[1] * (logs.ndim - table.ndim))
    return np.asarray(
        np.logaddexp.reduce(logs.reshape(-1, *logs.shape[table.ndim - at_means.ndim :]))
    )


def log_marginals(
    problem: Problem, variables: Sequence[int], memory: float | None = None
) -> list[Array]:
    """Return ln P(all the findings, its state, outputs) for each variable."""
    if not variables:
        return []
    batch = problem.all_on()
    problem = integrated(problem, batch, memory, variables).copy()
    memory = budget(memory)
    warm_up_allocator(memory)
    if by_rows := marginals_by_rows(problem, variables, memory):
        rest = [variable for variable in variables if variable not in by_rows]
        by_rows.update(zip(rest, log_marginals(problem, rest, memory), strict=True))
        return [by_rows[variable] for variable in variables]
    probes = [problem.add((v,), np.ones((problem.sizes[v], 1))) for v in variables]
    plan = first_plan(_probed(problem, batch, probes), memory)
    if len(probes) > 1 and not fits(plan, memory):
        schedule(
            Subproblem(problem, batch), memory
        )  # refuses at once if the findings alone must be
    with counting("nodes") if plan.seconds > PATIENCE else nullcontext(int) as advance:
        found: dict[int, Array] = {}
        for part in _by_probe(plan, probes, memory):
            found |= part
            advance(len(part))
    return [found[probe][:, 0] for probe in probes]


def _probed(problem: Problem, batch: Batch, probes: list[int]) -> Subproblem:
    subproblem = Subproblem(problem, batch, probes)
    subproblem.varied = probes
    return subproblem


def _by_probe(plan: Plan, probes: list[int], memory: float) -> Iterator[dict[int, Array]]:
    """Halve the probes, which leaves fewer ancestors, while that saves time or memory demands."""
    problem, batch = plan.subproblem.problem, plan.subproblem.batch
    is_fitting = fits(plan, memory, backward=True)
    if isinstance(plan.subproblem, Pruned) and plan.seconds < _WORTH_SEARCHING:
        # Each half would need a search of its own, so first see how far one search goes.
        better = improved(plan, memory)
        if fits(better, memory, backward=True):
            yield _derivatives(better)[1]
            return
    if len(probes) > 1 and (is_costly(plan) or not is_fitting):
        halves = _halves(plan, probes)
        plans = [(plan_like(plan, _probed(problem, batch, half), memory), half) for half in halves]
        if sum(half.seconds for half, _ in plans) < plan.seconds or not is_fitting:
            plans.sort(key=lambda pair: -pair[0].seconds)  # so that a refusal comes first
            for half, own in plans:
                yield from _by_probe(half, own, memory)
            return
    better = improved(plan, memory)
    for rival in (better, plan):
        if fits(rival, memory, backward=True):
            yield _derivatives(rival)[1]
            return
    alone = problem.copy()  # a forward pass keeps less, and can be sliced
    alone.outputs.insert(0, problem.families[probes[0]][0])
    yield {probes[0]: run_batch(alone, batch, memory)[0, :, None]}


def _halves(plan: Plan, probes: list[int]) -> list[list[int]]:
    """On a wide network, first set apart the findings' ancestors, which add nothing to the sum."""
    problem, batch = plan.subproblem.problem, plan.subproblem.batch
    if isinstance(plan.subproblem, Pruned):
        needed = set(Subproblem(problem, batch).kept)
        ancestors = [probe for probe in probes if problem.families[probe][0] in needed]
        others = [probe for probe in probes if problem.families[probe][0] not in needed]
        if ancestors and others:
            return [ancestors, others]
    return [probes[: len(probes) // 2], probes[len(probes) // 2 :]]


def _derivatives(plan: Plan) -> tuple[Array, dict[int, Array]]:
    """Run a plan backwards, and fill out the derivative by each varied table to its whole shape."""
    pruned = plan.subproblem if isinstance(plan.subproblem, Pruned) else None
    subproblem, problem = pruned.source if pruned else plan.subproblem, plan.subproblem.problem
    outputs, fixed, varied = problem.outputs, subproblem.fixed, subproblem.varied
    numbers = {variable: number for number, variable in enumerate(subproblem.kept)}
    wanted = range(len(varied)) if pruned else [numbers[variable] for variable in varied]
    root, derivatives = backward(plan, wanted)
    total, found = root.logs_along(outputs)[0], {}
    for variable, derivative in zip(varied, derivatives, strict=True):
        family, scope = problem.families[variable], subproblem.scopes[numbers[variable]]
        if pruned:
            logs = pruned.unpruned_logs(derivative, scope)
        else:
            logs = derivative.logs_along([*scope, *outputs])[0]
        if variable not in scope and variable not in fixed:  # a leaf, folded into its finding
            logs = np.expand_dims(logs, len(scope))
        if variable in subproblem.weighted:
            observation, _ = subproblem.weighted[variable]
            weights = np.asarray(observation.variants)[1, fixed.get(variable, ...)]
            with np.errstate(divide="ignore"):
                logs = logs + np.log(weights).reshape([*np.shape(weights), *[1] * len(outputs)])
        if len(scope) < len(family):
            whole = np.full(problem.tables[variable].shape + total.shape, -np.inf)
            whole[tuple([fixed.get(member, slice(None)) for member in family])] = logs
            logs = whole
        found[variable] = logs
    return total, found
