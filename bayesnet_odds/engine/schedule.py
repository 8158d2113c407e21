"""Decide how to run a problem: how hard to plan, where to split the batch, what to slice."""

import math
import random
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bayesnet_odds.engine.batch import Batch
from bayesnet_odds.engine.memory import budget, too_large
from bayesnet_odds.engine.plan import Plan
from bayesnet_odds.engine.problem import Problem, Subproblem

MOST_SLICES = 256
MOST_SLICED_SECONDS = 120.0
"""Past this estimate for one row, slicing gives way to a refusal."""

# Making a plan takes a few times its `overhead`, the time that Python needs to run it. So each
# further effort at planning pays only once a plan's cost is this many times its overhead.
_SPLIT_AT = 15
_PATIENT_AT = 40
_CAREFUL_AT = 20
_WHOLE_CAREFUL_AT = 300  # for a batch of several rows, where a split usually gains more
_RETRY_AT = 20
_MOST_TRIES = 12
_PATIENCE = 2  # how many halvings may fail to save time


class SlicedPlan(NamedTuple):
    """A plan for some rows of a batch, to be added up over the states of the `sliced` variables."""

    plan: Plan
    sliced: Mapping[int, int] = {}  # with their numbers of states

    @property
    def terms(self) -> int:
        return math.prod(self.sliced.values())

    @property
    def seconds(self) -> float:
        return self.plan.seconds * self.terms

    def subproblem(self, term: int) -> Subproblem:
        """Return one term of the sum. They all have the shapes that were planned for."""
        if not term:
            return self.plan.subproblem
        states = np.unravel_index(term, list(self.sliced.values()))
        slices = dict(zip(self.sliced, map(int, states), strict=True))
        return Subproblem(self.plan.subproblem.problem.sliced(slices), self.plan.subproblem.batch)


def schedule(subproblem: Subproblem, memory: float) -> list[SlicedPlan]:
    """Plan all the rows of a batch, in order, so that no step needs more than `memory` bytes."""
    return _split(first_plan(subproblem), memory)


def first_plan(subproblem: Subproblem) -> Plan:
    """Plan quickly, and again with care if there is much to gain."""
    plan = Plan(subproblem)
    worthwhile = _CAREFUL_AT if len(subproblem.batch) == 1 else _WHOLE_CAREFUL_AT
    if plan.seconds <= plan.overhead * worthwhile:
        return plan
    rival = Plan(subproblem, careful=True)
    return rival if 2 * rival.seconds < plan.seconds else plan


def is_costly(plan: Plan, at: float = _SPLIT_AT) -> bool:
    """Tell whether a plan costs enough for a split to be worth looking at."""
    return plan.seconds > plan.overhead * at * (1 + plan.careful)


def fits(plan: Plan, memory: float, backward: bool = False) -> bool:
    """Tell whether a plan stays within a budget."""
    # A plan cannot hold more entries than it has the time to touch, so most need no closer look.
    return (not backward and plan.seconds * 1e11 < memory) or plan.peak_bytes(backward) <= memory


def improved(plan: Plan) -> Plan:
    """Try other orders for as long as that costs little beside running the best so far."""
    for tries in range(plan.careful, _MOST_TRIES):
        if plan.seconds <= plan.overhead * (_CAREFUL_AT + _RETRY_AT * tries):
            break
        rival = Plan(plan.subproblem, tries % 3 < 2, random.Random(tries) if tries else None)
        plan = rival if rival.seconds < plan.seconds else plan
    return plan


def _split(plan: Plan, memory: float, patience: int = _PATIENCE) -> list[SlicedPlan]:
    """Halve the batch while that saves time, or memory demands it.

    In half of a chain, more findings are on throughout and sliced, or off and pruned. The gain
    may show only in the quarters, so a very costly plan has the `patience` to look further.
    """
    problem, batch = plan.subproblem.problem, plan.subproblem.batch
    is_fitting = fits(plan, memory)
    if len(batch) > 1 and (is_costly(plan) or not is_fitting):
        early, late = (Plan(Subproblem(problem, half), plan.careful) for half in batch.halves())
        pays = early.seconds + late.seconds < plan.seconds or not is_fitting
        may_pay = patience and is_costly(plan, _PATIENT_AT)
        if pays or (may_pay and fits(early, memory) and fits(late, memory)):
            patience -= not pays
            later = _split(late, memory, patience)  # first, as that is where a refusal is likely
            runs = _split(early, memory, patience) + later
            if pays or sum(run.seconds for run in runs) < plan.seconds:
                return runs
    better = improved(plan)
    if fits(better, memory):
        return [SlicedPlan(better)]
    return [SlicedPlan(plan) if is_fitting else _sliced(better, memory)]


def _sliced(plan: Plan, memory: float) -> SlicedPlan:
    """Fix the variables of the largest potentials, one by one, until a single term fits."""
    problem, batch, need = plan.subproblem.problem, plan.subproblem.batch, plan.peak_bytes()
    sliced = SlicedPlan(plan)
    while need <= memory * MOST_SLICES and sliced.terms <= MOST_SLICES:
        if sliced.seconds > MOST_SLICED_SECONDS:
            break
        if fits(plan, memory):
            return sliced
        entries: Counter[int] = Counter()
        for scope, size in zip(plan.scopes, plan.sizes, strict=True):
            entries.update(dict.fromkeys(scope.difference(problem.outputs), size))
        if not entries:
            break
        ((variable, _),) = entries.most_common(1)
        chosen = {**sliced.sliced, variable: problem.sizes[variable]}
        term = Subproblem(problem.sliced(dict.fromkeys(chosen, 0)), batch)
        plan = improved(Plan(term, careful=True))
        sliced = SlicedPlan(plan, chosen)
    raise too_large(memory, need, "exact inference", ", or drop findings")


def cost(problem: Problem, batch: Batch, memory: float | None) -> tuple[float, int]:
    """Estimate the seconds and bound the bytes that a batch would take, without running it."""
    runs = schedule(Subproblem(problem, batch), budget(memory))
    return sum(run.seconds for run in runs), max(run.plan.peak_bytes() for run in runs)
