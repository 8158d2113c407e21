"""Every marginal from one backward pass.

Each variable gets a *probe*: a child with one state, whose table is all ones. The derivative of
P(findings) by that table is P(findings, the variable's state).
"""

from collections.abc import Sequence

import numpy as np

from bayesnet_odds.engine.batch import Prefixes
from bayesnet_odds.engine.passes import backward, log_joint
from bayesnet_odds.engine.plan import Plan
from bayesnet_odds.engine.problem import Piece, Problem
from bayesnet_odds.engine.schedule import budget, first_plan, improved, is_costly
from bayesnet_odds.model.frozen import Array


def log_marginals(
    problem: Problem, variables: Sequence[int], memory: float | None = None
) -> list[Array]:
    """Return ln P(all the findings, the variable's state) for each variable."""
    if not variables:
        return []
    problem = problem.copy()
    probes = [problem.add((v,), np.ones((problem.sizes[v], 1))) for v in variables]
    batch = Prefixes([0] * len(problem.observations), 0, 1)
    found = _run(first_plan(Piece(problem, batch, probes)), probes, budget(memory))
    return [found[probe] for probe in probes]


def _run(plan: Plan, probes: list[int], memory: float) -> dict[int, Array]:
    """Halve the probes, which leaves fewer ancestors, while that saves time or memory demands."""
    problem, batch = plan.piece.problem, plan.piece.batch
    is_fitting = plan.peak_bytes(backward=True) <= memory
    if len(probes) > 1 and (is_costly(plan) or not is_fitting):
        halves = [probes[: len(probes) // 2], probes[len(probes) // 2 :]]
        plans = [(Plan(Piece(problem, batch, half), plan.careful), half) for half in halves]
        if sum(half.seconds for half, _ in plans) < plan.seconds or not is_fitting:
            plans.sort(key=lambda pair: -pair[0].seconds)  # so that a refusal comes first
            return _run(*plans[0], memory) | _run(*plans[1], memory)
    if is_fitting:
        better = improved(plan)
        return _derivatives(better if better.peak_bytes(backward=True) <= memory else plan, probes)
    alone = problem.copy()  # a forward pass keeps less, and can be sliced
    alone.outputs = [problem.families[probe][0] for probe in probes]
    return dict(zip(probes, log_joint(alone, batch, memory), strict=False))


def _derivatives(plan: Plan, probes: list[int]) -> dict[int, Array]:
    problem, fixed = plan.piece.problem, plan.piece.fixed
    found = {}
    for probe, derivative in zip(probes, backward(plan, range(len(probes))), strict=True):
        variable = problem.families[probe][0]
        logs = derivative.logs()[0]
        if variable in fixed:
            logs = np.where(np.arange(problem.sizes[variable]) == fixed[variable], logs, -np.inf)
        found[probe] = logs
    return found
