"""Run a plan: forwards for probabilities, backwards for their derivatives."""

import contextlib
from collections.abc import Collection

import numpy as np

from bayesnet_odds.engine.batch import Batch
from bayesnet_odds.engine.contraction.absorption import Absorbed, can_absorb
from bayesnet_odds.engine.contraction.potential import Potential, contract
from bayesnet_odds.engine.contraction.tiny import MOST_BYTES, summed_outright
from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.planning.schedule import SlicedPlan, schedule
from bayesnet_odds.engine.problem import Problem, Subproblem
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.engine.resources.memory import budget, warm_up_allocator
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.engine.resources.threads import all_cores
from bayesnet_odds.model.frozen import Array

PARALLEL_SECONDS = 0.05
"""The estimate past which a run is worth starting threads for."""


def run_batch(problem: Problem, batch: Batch, memory: float | None) -> Array:
    """Schedule and run a problem whose tables are all in place."""
    subproblem, memory = Subproblem(problem, batch), budget(memory)
    if memory >= MOST_BYTES and (root := summed_outright(subproblem)):
        return _by_row(root, subproblem)
    warm_up_allocator(memory)
    if can_absorb(subproblem, memory):
        subproblem = Absorbed(subproblem)
        if len(subproblem.scopes) == 1:
            spend(subproblem.seconds)
            return _by_row(subproblem.potentials()[0], subproblem)
    return run_plans(schedule(subproblem, memory))


def run_plans(runs: list[SlicedPlan]) -> Array:
    """Return the rows of some plans, one after another."""
    seconds = sum(run.seconds for run in runs)
    spend(seconds)
    parts: list[Array] = []
    terms = [(run, term) for run in runs for term in range(run.terms)]
    with _cores_for(seconds):
        for run, term in track(terms, "Summing"):
            logs = _forward(run.plan, run.subproblem(term))
            parts.append(np.logaddexp(parts.pop(), logs) if term else logs)
    return np.concatenate(parts) if len(parts) > 1 else parts[0]


def _cores_for(seconds: float) -> contextlib.AbstractContextManager[None]:
    return all_cores() if seconds > PARALLEL_SECONDS else contextlib.nullcontext()


def _forward(plan: Plan, subproblem: Subproblem) -> Array:
    batch, potentials = subproblem.batch, dict(enumerate(subproblem.potentials()))
    for number, (a, b, keep) in enumerate(plan.contractions, len(potentials)):
        spend(0)  # a watcher may stop the work here
        potentials[number] = contract(potentials.pop(a), potentials.pop(b), keep, batch)
    (root,) = potentials.values() or [Potential([], np.ones(1), 0.0)]
    return _by_row(root, subproblem)


def _by_row(root: Potential, subproblem: Subproblem) -> Array:
    logs, rows = root.logs_along(subproblem.problem.outputs), len(subproblem.batch)
    if root.key is not None:
        return logs.take(subproblem.batch.variant_of_each_row(root.key), axis=0)
    return logs if len(logs) == rows else logs.repeat(rows, axis=0)


def backward(plan: Plan, wanted: Collection[int]) -> tuple[Potential, list[Potential]]:
    """Return a plan's result, and its derivative by each wanted potential, by number."""
    spend(3 * plan.seconds)
    with _cores_for(3 * plan.seconds):
        return _backward(plan, wanted)


def _backward(plan: Plan, wanted: Collection[int]) -> tuple[Potential, list[Potential]]:
    batch, outputs = plan.subproblem.batch, plan.subproblem.problem.outputs
    potentials = plan.subproblem.potentials() or [Potential([], np.ones(1), 0.0)]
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
                keep = plan.scopes[side].union(outputs)
                derivatives[side] = contract(above, potentials[other], keep, batch)
    return root, [derivatives[number] for number in wanted]
