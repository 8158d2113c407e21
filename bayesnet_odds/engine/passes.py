"""Run a plan: forwards for probabilities, backwards for their derivatives."""

from collections.abc import Collection, Sequence

import numpy as np

from bayesnet_odds.engine.batch import Batch, Prefixes
from bayesnet_odds.engine.plan import Plan
from bayesnet_odds.engine.potential import Potential, contract
from bayesnet_odds.engine.problem import Piece, Problem
from bayesnet_odds.engine.schedule import budget, improved, schedule
from bayesnet_odds.model.frozen import Array

_SPLIT_SECONDS = 0.2


def log_joint(problem: Problem, batch: Batch, memory: float | None = None) -> Array:
    """Return ln P(the findings on in a row, the outputs' states), with axes (row, outputs...).

    Raises `TooLargeError`, before any work is done, if that cannot be done within `memory` bytes.
    """
    runs = []
    for first, *others in schedule(problem, batch, budget(memory)):
        logs = _forward(first)
        for plan in others:
            logs = np.logaddexp(logs, _forward(plan))
        runs.append(logs)
    return np.concatenate(runs) if runs[1:] else runs[0]


def log_marginals(
    problem: Problem, variables: Sequence[int], memory: float | None = None
) -> list[Array]:
    """Return ln P(all the findings, the variable's state) for each variable.

    Each variable gets a child with one state, whose table is all ones. The derivative of
    P(findings) by that table is the answer, and one backward pass gives them all.
    """
    batch = Prefixes([0] * len(problem.observations), 0, 1)
    problem = problem.copy()
    if len(variables) == 1:
        problem.outputs = list(variables)
        return list(log_joint(problem, batch, memory))
    probes = [problem.add((v,), np.ones((problem.sizes[v], 1))) for v in variables]
    plan = improved(Plan(Piece(problem, batch, probes)))
    if plan.peak_bytes(backward=True) > budget(memory) or plan.seconds > _SPLIT_SECONDS:
        middle = len(variables) // 2  # fewer variables have fewer ancestors
        halves = (variables[:middle], variables[middle:])
        return [logs for half in halves for logs in log_marginals(problem, half, memory)]
    marginals = []
    for variable, derivative in zip(variables, backward(plan, range(len(probes))), strict=True):
        logs = derivative.logs()[0]
        if variable in plan.piece.fixed:
            states = np.arange(problem.sizes[variable])
            logs = np.where(states == plan.piece.fixed[variable], logs, -np.inf)
        marginals.append(logs)
    return marginals


def _forward(plan: Plan) -> Array:
    batch, outputs = plan.piece.batch, plan.piece.problem.outputs
    potentials = dict(enumerate(plan.piece.potentials()))
    for number, (a, b, keep) in enumerate(plan.contractions, len(potentials)):
        potentials[number] = contract(potentials.pop(a), potentials.pop(b), keep, batch)
    (root,) = potentials.values() or [Potential([], np.ones(1), 0.0)]
    logs = root.logs().transpose(0, *[root.variables.index(output) + 1 for output in outputs])
    if root.key is None:
        return logs.repeat(len(batch), axis=0)
    return logs.take(batch.variant_of_each_row(root.key), axis=0)


def backward(plan: Plan, wanted: Collection[int]) -> list[Potential]:
    """Return the derivative of a plan's sum by each wanted potential, numbered as in the plan."""
    batch = plan.piece.batch
    potentials = plan.piece.potentials()
    needed = set(wanted)
    for a, b, keep in plan.contractions:
        if a in needed or b in needed:
            needed.add(len(potentials))
        potentials.append(contract(potentials[a], potentials[b], keep, batch))
    root = potentials[-1]
    ones = Potential(root.variables, np.ones_like(root.values[:1]), 0.0)
    derivatives = {len(potentials) - 1: ones}
    for a, b, _ in reversed(plan.contractions):
        potentials.pop()
        if (above := derivatives.pop(len(potentials), None)) is None:
            continue
        for side, other in ((a, b), (b, a)):
            if side in needed:
                derivatives[side] = contract(above, potentials[other], plan.scopes[side], batch)
    return [derivatives[number] for number in wanted]
