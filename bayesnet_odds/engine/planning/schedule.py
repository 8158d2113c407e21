"""Decide how to run a problem: how hard to plan, where to split the batch, what to slice."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from bayesnet_odds.engine.batch import Batch, Cases, Prefixes
from bayesnet_odds.engine.contraction.absorption import Absorbed
from bayesnet_odds.engine.planning.plan import HUGE_ARRAY, PER_HUGE_ENTRY, Plan
from bayesnet_odds.engine.planning.pruning import Pruned, pruning_cost
from bayesnet_odds.engine.planning.search import greedy_plan, greedy_seconds, searched
from bayesnet_odds.engine.problem import Problem, Subproblem
from bayesnet_odds.engine.resources.memory import budget, too_large
from bayesnet_odds.engine.resources.progress import counting
from bayesnet_odds.errors import TooLargeError

MOST_SLICES = 256
MOST_SLICED_SECONDS = 120.0
"""Past this estimate for one row, slicing gives way to a refusal."""

HOPELESS_SECONDS = 1e9
"""Past this estimate for a batch, one row is planned first, in case that is enough to refuse."""

# Making a plan takes a few times its `overhead`, the time that Python needs to run it. So each
# further effort at planning pays only once a plan's cost is this many times its overhead.
_SPLIT_AT = 15
_PATIENT_AT = 40
_CAREFUL_AT = 20
_SWEEP_AT = 100
_WHOLE_CAREFUL_AT = 700  # for a batch of several rows, where a split usually gains more
_SWEEP_FINDINGS = 64  # that switch within a batch, for a sweep to be worth trying
_ABSORB_BELOW = 2.0  # seconds, past which a plan needs all the freedom that it can get
_CASES_BELOW = 1.0  # seconds, below which a chunk of a table is not worth pruning or a search
_SLICE_CANDIDATES = 3
_ROWS_TRIED = (0, 0.5, 0.75, 0.9, 0.25)  # as shares of the way back from the end of a chain
_LONG_SECONDS = 60.0  # for a first plan, past which planning may itself take long enough to show
_PATIENCE = 2  # how many halvings may fail to save time

PRUNE_AT = 4
"""How many times the cost of pruning a plan must cost, for its numbers to be looked at."""


class NarrowPrefixes(Prefixes):
    """A chain to refuse at once if it has a wide row, as its caller can then leave rows out."""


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
        return self.plan.subproblem.sliced(slices)


def schedule(subproblem: Subproblem, memory: float) -> list[SlicedPlan]:
    """Plan all the rows of a batch, in order, so that no step needs more than `memory` bytes."""
    if isinstance(subproblem, Absorbed):
        plan = Plan(subproblem)
        if plan.seconds < _ABSORB_BELOW and fits(plan, memory):
            return split(_reconsidered(plan, memory), memory)
        subproblem = subproblem.source
    plan, batch = first_plan(subproblem, memory), subproblem.batch
    if plan.seconds > HOPELESS_SECONDS and len(batch) > 2:  # the last row may be refused
        while len(batch) > 1:
            _, batch = batch.halves()
        finished(first_plan(Subproblem(subproblem.problem, batch), memory), memory)
    if plan.seconds < _LONG_SECONDS:
        return split(plan, memory)
    with counting("rows planned") as advance:
        return split(plan, memory, advance=advance)


def first_plan(subproblem: Subproblem, memory: float) -> Plan:
    """Plan quickly, and again with care or with pruning if there is much to gain."""
    return _reconsidered(Plan(subproblem), memory)


def _reconsidered(plan: Plan, memory: float) -> Plan:
    subproblem, is_one_row = plan.subproblem, len(plan.subproblem.batch) == 1
    worthwhile = _CAREFUL_AT if is_one_row else _SWEEP_AT
    if plan.seconds <= plan.overhead * worthwhile or is_settled(plan):
        return plan
    if not fits(plan, memory):
        if isinstance(subproblem.batch, NarrowPrefixes):
            _refuse_wide_rows(subproblem.problem, subproblem.batch, memory)
        # Two rows, such as the ends of a chain, are best split and then pruned apart.
        return plan if len(subproblem.batch) == 2 else pruned_plan(subproblem, memory)
    if sum(subproblem.switch_counts) > _SWEEP_FINDINGS:
        rival = Plan(subproblem, sweep=True)
        if rival.seconds <= rival.overhead * _PATIENT_AT:
            return rival
    if not is_one_row and plan.seconds <= plan.overhead * _WHOLE_CAREFUL_AT:
        return plan
    rival = Plan(subproblem, careful=True)
    return rival if 2 * rival.seconds < plan.seconds else plan


def is_settled(plan: Plan) -> bool:
    """Tell whether the order of a plan's noisy causes leaves too little to gain by another."""
    order = plan.subproblem.cause_order
    return order is not None and order.settles(plan)


def _refuse_wide_rows(problem: Problem, batch: Prefixes, memory: float) -> None:
    """Refuse a chain if one of a few rows along it, by its shapes, does not fit in memory.

    A budget below the default is met by slicing, so that it does not change the steps.
    """
    last, memory = batch.stop - 1, max(memory, budget(None))
    for row in dict.fromkeys([last - int((len(batch) - 1) * part) for part in _ROWS_TRIED]):
        subproblem = Subproblem(problem, Prefixes(batch.first_rows, row, row + 1))
        if fits(Plan(subproblem), memory):
            continue
        plan = Plan(subproblem, careful=True)
        if not fits(plan, memory):
            raise _too_wide(plan, memory)


def _too_wide(plan: Plan, memory: float) -> TooLargeError:
    return too_large(memory, plan.peak_bytes(), "exact inference", ", or drop findings")


def pruned_plan(subproblem: Subproblem, memory: float) -> Plan:
    """Prune, if there is the memory to, and plan quickly."""
    if subproblem.cause_order and is_settled(plan := Plan(subproblem)):
        return plan
    if pruning_cost(subproblem)[1] > memory:
        return Plan(subproblem, careful=True)
    return _quick_plan(Pruned(subproblem))


def _quick_plan(subproblem: Subproblem) -> Plan:
    """cotengrust finds the better trees for one row, but only our own planner counts variants."""
    plan = greedy_plan(subproblem)
    return _faster(plan, Plan(subproblem)) if any(subproblem.switch_counts) else plan


def plan_like(model: Plan, subproblem: Subproblem, memory: float) -> Plan:
    """Plan part of a problem with as much effort as the plan of the whole has shown it to need."""
    if isinstance(model.subproblem, Pruned) or not fits(model, memory):
        return pruned_plan(subproblem, memory)
    if isinstance(model.subproblem, Absorbed):
        subproblem = Absorbed(subproblem)
    return Plan(subproblem, model.careful, model.sweep)


def is_costly(plan: Plan, at: float = _SPLIT_AT) -> bool:
    """Tell whether a plan costs enough for a split to be worth looking at."""
    if isinstance(plan.subproblem, Pruned):
        source = plan.subproblem.source
        planning = pruning_cost(source)[0] + greedy_seconds(plan.subproblem)
        return plan.seconds > planning * at / 4
    return plan.seconds > plan.overhead * at * (3 if plan.sweep else 2 if plan.careful else 1)


def fits(plan: Plan, memory: float, backward: bool = False) -> bool:
    """Tell whether a plan stays within a budget."""
    # A plan cannot hold more entries than it has the time to touch, so most need no closer look.
    return (not backward and plan.seconds * 1e11 < memory) or plan.peak_bytes(backward) <= memory


def improved(plan: Plan, memory: float) -> Plan:
    """Make each further effort at a plan that costs little beside running the best so far."""
    subproblem = plan.subproblem
    if not is_costly(plan, _CAREFUL_AT) or is_settled(plan):
        return plan
    if isinstance(subproblem.batch, Cases) and plan.seconds < _CASES_BELOW and fits(plan, memory):
        return _faster(plan, Plan(subproblem, careful=True))  # which is kept for the next chunk
    if isinstance(subproblem, Absorbed):
        subproblem = subproblem.source  # where pruning can read each table apart
    if not isinstance(subproblem, Pruned):
        seconds, need = pruning_cost(subproblem)
        if plan.seconds > PRUNE_AT * seconds and need <= memory:
            rival = _quick_plan(Pruned(subproblem))
            plan = _faster(plan, rival)
    if not plan.careful and plan.seconds > plan.overhead * _CAREFUL_AT:
        plan = _faster(plan, Plan(plan.subproblem, careful=True))
    return searched(plan)


def _faster(plan: Plan, rival: Plan) -> Plan:
    return rival if rival.seconds < plan.seconds else plan


def split(
    plan: Plan, memory: float, patience: int = _PATIENCE, advance: Callable[[int], object] = int
) -> list[SlicedPlan]:
    """Halve the batch while that saves time, or memory demands it.

    In half of a chain, more findings are on throughout and sliced, or off and pruned. The gain
    may show only in the quarters, so a very costly plan has the `patience` to look further.
    """
    problem, batch = plan.subproblem.problem, plan.subproblem.batch
    is_fitting = fits(plan, memory)
    if len(batch) > 1 and (is_costly(plan) or not is_fitting):
        early, late = (plan_like(plan, Subproblem(problem, h), memory) for h in batch.halves())
        pays = early.seconds + late.seconds < plan.seconds or not is_fitting
        may_pay = patience and is_costly(plan, _PATIENT_AT)
        if pays or (may_pay and fits(early, memory) and fits(late, memory)):
            patience -= not pays
            later = split(
                late, memory, patience, advance
            )  # first, as that is where a refusal is likely
            runs = split(early, memory, patience, advance) + later
            if pays or sum(run.seconds for run in runs) < plan.seconds:
                return runs
    run = finished(plan, memory)
    advance(len(batch))
    return [run]


def finished(plan: Plan, memory: float) -> SlicedPlan:
    """Improve a plan whose rows stay together, and slice it if it is too large."""
    better = improved(plan, memory)
    if not fits(better, memory):
        if not fits(plan, memory):
            return _sliced_for_speed(_sliced_to_fit(better, memory), better.subproblem)
        better = plan
    return _sliced_for_speed(SlicedPlan(better), better.subproblem)


def _sliced_to_fit(plan: Plan, memory: float) -> SlicedPlan:
    """Slice one variable after another, until a single term fits."""
    need, run = plan.peak_bytes(), SlicedPlan(plan)
    while need <= memory * MOST_SLICES and run.terms <= MOST_SLICES:
        if run.seconds > MOST_SLICED_SECONDS:
            break
        if fits(run.plan, memory):
            return run
        if (thinner := _sliced_again(run, plan.subproblem)) is None:
            break
        rival = Plan(thinner.plan.subproblem, careful=True)
        run = thinner._replace(plan=_faster(thinner.plan, rival))
    raise _too_wide(plan, memory)


def _sliced_for_speed(run: SlicedPlan, whole: Subproblem) -> SlicedPlan:
    """Slice for as long as smaller arrays, which stay in the cache, make up for the extra terms."""
    while run.plan.seconds > HUGE_ARRAY * PER_HUGE_ENTRY and max(run.plan.sizes) > HUGE_ARRAY:
        thinner = _sliced_again(run, whole)
        if thinner is None or thinner.seconds >= run.seconds or thinner.terms > MOST_SLICES:
            break
        run = thinner
    return run


def _sliced_again(run: SlicedPlan, whole: Subproblem) -> SlicedPlan | None:
    """Slice the best of the variables that are in the largest potentials, keeping the tree."""
    entries: Counter[int] = Counter()
    for scope, size in zip(run.plan.scopes, run.plan.sizes, strict=True):
        entries.update(dict.fromkeys(scope.difference(whole.problem.outputs), size))
    rivals = []
    for variable, _ in entries.most_common(_SLICE_CANDIDATES):
        chosen = {**run.sliced, variable: whole.sizes[variable]}
        term = whole.sliced(dict.fromkeys(chosen, 0))
        rivals.append(SlicedPlan(Plan(term, path=run.plan.path), chosen))
    return min(rivals, key=lambda rival: rival.seconds, default=None)


def cost(problem: Problem, batch: Batch, memory: float | None) -> tuple[float, int]:
    """Estimate the seconds and bound the bytes that a batch would take, without running it."""
    runs = schedule(Subproblem(problem, batch), budget(memory))
    return sum(run.seconds for run in runs), max(run.plan.peak_bytes() for run in runs)
