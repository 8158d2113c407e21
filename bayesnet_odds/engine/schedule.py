"""Decide how to run a problem: how hard to plan, where to split the batch, what to slice."""

import itertools
import math
import random
from collections import Counter

from bayesnet_odds.engine.batch import Batch
from bayesnet_odds.engine.plan import PER_CONTRACTION, Plan
from bayesnet_odds.engine.problem import Piece, Problem
from bayesnet_odds.model.errors import CaseError, TooLargeError
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.numbers import bytes_text

DEFAULT_MEMORY = 2 * 2**30
MOST_SLICES = 256
MOST_SLICED_SECONDS = 120.0
"""Past this estimate for one row, slicing gives way to a refusal."""

_PLANNING = 2.0  # the time to plan a contraction, over the time to set it going
_SPLIT_AT = 1.5
_CAREFUL_AT = 1.5
_MOST_TRIES = 16


def budget(memory: float | None) -> float:
    """Check a memory budget in bytes, or supply the default."""
    if memory is None:
        return DEFAULT_MEMORY
    if isinstance(memory, str) or not memory > 0:
        raise CaseError(f"{shown(memory)} is not a memory budget; give a number of bytes above 0")
    return memory


def schedule(problem: Problem, batch: Batch, memory: float) -> list[list[Plan]]:
    """Return, for each run of the batch's rows, the plans whose results add up to the answer."""
    return _schedule(Plan(Piece(problem, batch)), memory)[1]


def fits(plan: Plan, memory: float) -> bool:
    """Tell whether a plan stays within a budget."""
    # A plan cannot hold more entries than it has the time to touch, so most need no closer look.
    return plan.seconds * 1e11 < memory or plan.peak_bytes() <= memory


def improved(plan: Plan) -> Plan:
    """Try other orders for as long as that costs little beside running the best so far."""
    one_try = 2 * _PLANNING * _overhead(plan)
    for tries in range(plan.careful, _MOST_TRIES):
        if plan.seconds < one_try * (_CAREFUL_AT + 4 * tries):
            break
        rival = Plan(plan.piece, careful=True, noise=random.Random(tries) if tries else None)
        plan = min(plan, rival, key=lambda plan: (plan.seconds, max(plan.sizes)))
    return plan


def _overhead(plan: Plan) -> float:
    return PER_CONTRACTION * len(plan.contractions)


def _schedule(plan: Plan, memory: float) -> tuple[float, list[list[Plan]]]:
    problem, batch = plan.piece.problem, plan.piece.batch
    if plan.seconds < _overhead(plan) * (1 + _PLANNING) * _SPLIT_AT and fits(plan, memory):
        return plan.seconds, [[plan]]
    plan = improved(plan)
    if len(batch) == 1:
        plans = _sliced(plan, memory)
        return sum(plan.seconds for plan in plans), [plans]
    halves = [Plan(Piece(problem, half), plan.careful) for half in batch.halves()]
    if fits(plan, memory) and plan.seconds < sum(half.seconds for half in halves):
        return plan.seconds, [[plan]]
    (first, early), (second, late) = (_schedule(half, memory) for half in halves)
    return first + second, early + late


def _sliced(plan: Plan, memory: float) -> list[Plan]:
    """Fix the variables of the largest potentials, one by one, until a single term fits."""
    problem, batch, whole = plan.piece.problem, plan.piece.batch, plan
    chosen: dict[int, range] = {}
    while not fits(plan, memory):
        shares: Counter[int] = Counter()
        for scope, size in zip(plan.scopes, plan.sizes, strict=True):
            shares.update(dict.fromkeys(scope.difference(problem.outputs), size))
        hopeless = whole.peak_bytes() > memory * MOST_SLICES or whole.seconds > MOST_SLICED_SECONDS
        if hopeless or not shares:
            raise too_large(whole.peak_bytes(), memory)
        ((variable, _),) = shares.most_common(1)
        chosen[variable] = range(problem.sizes[variable])
        plan = improved(Plan(Piece(problem.sliced(dict.fromkeys(chosen, 0)), batch), careful=True))
        count = math.prod(map(len, chosen.values()))
        if count > MOST_SLICES or count * plan.seconds > MOST_SLICED_SECONDS:
            raise too_large(whole.peak_bytes(), memory)
    return [
        plan.on(Piece(problem.sliced(dict(zip(chosen, states, strict=True))), batch))
        for states in itertools.product(*chosen.values())
    ]


def too_large(estimate: int, memory: float) -> TooLargeError:
    """Return the refusal of a problem that cannot be made to fit."""
    return TooLargeError(
        f"exact inference needs about {bytes_text(estimate)} of memory and the budget is "
        f"{bytes_text(memory)}; raise it (memory=, --memory), drop findings, or remove arrows",
        estimate=estimate,
    )
