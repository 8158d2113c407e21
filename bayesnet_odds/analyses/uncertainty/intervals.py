"""Intervals for the weights, from how many observations each row rests on."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition, Derived
from bayesnet_odds.analyses.uncertainty.draws import UNSEEN_WEIGHT, Samples
from bayesnet_odds.engine.allowance import paced
from bayesnet_odds.engine.memory import room_left
from bayesnet_odds.engine.progress import track
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.arguments import whole_number
from bayesnet_odds.inference.joint import chain
from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.inference.versions import (
    constant_masks,
    relevant_variables,
    versions_at_once,
    weights_of,
)
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array, FrozenList
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.numbers import parse_number

LEVEL = 0.9
MOST_DRAWS = 10**6
_MOST_NAMED = 3
_BYTES_PER_WEIGHT = 64  # of one step in one draw, with the copies made on the way to a quantile
_ADVICE = (
    "There are no intervals, as no node that bears on the case says how many observations its "
    "rows rest on. Add sample_size to some, or learn them with fit."
)


class Interval(NamedTuple):
    """A step's weight in the chain, with the ends of its interval."""

    name: str
    weight: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, repr=False)
class Uncertainty(Derived):
    """Equal-tailed intervals, which reflect the nodes in `covered` and hold the others fixed."""

    FIELDS = "weight low high level draws steps covered notes"
    COLUMNS = Interval._fields

    level: float
    draws: int
    low: float | None
    high: float | None
    steps: tuple[Interval, ...]
    covered: FrozenList[str]
    notes: tuple[str, ...]

    def _table(self) -> Iterable[Iterable[Any]]:
        return self.steps


def uncertainty(
    case: Case,
    *,
    level: float | str = LEVEL,
    draws: int = 4000,
    seed: int = 0,
    memory: float | None = None,
) -> Uncertainty:
    """Give intervals for the weights, by drawing the rows of each node that has a `sample_size`.

    A number that is too small for its sample is named in `notes`. A state that was never seen may
    be impossible or merely rare, so one end of an interval can be infinite. A constant is drawn
    once for all its rows, on the least sample among them.
    """
    share = float(parse_number(level, CaseError))
    if not 0 < share < 1:
        raise CaseError(f"the level {shown(level)} is not between 0 and 1; write 0.9, or 90%")
    draws = whole_number(draws, "draws", 2, MOST_DRAWS)
    rng = np.random.default_rng(whole_number(seed, "seed"))
    result = decompose(case, memory=memory)
    case, network = result.case, case.network
    variables = relevant_variables(case)
    owner = {i: network.nodes[network.variables[i].node] for i in variables}
    counted = [i for i in variables if owner[i].sample_size is not None]
    if not counted:
        return without_intervals(result, _ADVICE, share, draws)
    varied = set(counted).union(*constant_masks(network, variables).values())
    kept = _BYTES_PER_WEIGHT * draws * (len(case.steps) + 1)
    room = room_left(memory, kept, f"keeping {draws:,} draws", ", or ask for fewer (--draws)")
    batch = chain(case)
    chunk = versions_at_once(case, varied, batch, room)
    samples, starts, parts = Samples(case, variables, counted), range(0, draws, chunk), []
    for start in paced(track(starts, "Drawing tables"), len(starts)):
        stop = min(start + chunk, draws)
        parts.append(weights_of(case, samples.draw(start, stop, rng), stop - start, batch, room))
    stated = np.array([result.weight, *(step.weight for step in result.steps)], dtype=float)
    weights = _total_and_steps(np.concatenate(parts, axis=1), stated, samples.has_unseen)
    (low, high), *rows = [list(map(nan_to_none, pair)) for pair in _ends(weights, stated, share)]
    steps = [Interval(s.name, s.weight, a, b) for s, (a, b) in zip(result.steps, rows, strict=True)]
    covered = FrozenList(dict.fromkeys(owner[i].name for i in counted))
    notes = _notes(samples, covered, [node.name for node in owner.values()])
    return Uncertainty(result, share, draws, low, high, tuple(steps), covered, notes)


def without_intervals(result: Decomposition, reason: str, level: float, draws: int) -> Uncertainty:
    """Return the weights alone, with the reason why they have no intervals."""
    steps = tuple(Interval(step.name, step.weight, None, None) for step in result.steps)
    return Uncertainty(result, level, draws, None, None, steps, FrozenList(), (reason,))


def _notes(samples: Samples, covered: list[str], nodes: list[str]) -> tuple[str, ...]:
    fixed = [name for name in dict.fromkeys(nodes) if name not in covered]
    shared = [f"the constant {name}" for name in samples.constants]
    rest = f", and take the other numbers of {listing(fixed, most=5)} as exact" if fixed else ""
    notes = [f"The intervals cover {listing([*shared, *covered], most=5)}{rest}."]
    if rare := list(itertools.islice(samples.rare_numbers(), _MOST_NAMED + 1)):
        named = [*rare[:_MOST_NAMED], "others"] if len(rare) > _MOST_NAMED else rare
        notes.append(
            f"Too small for its sample: {listing(named)}. A sample shows only that such a number "
            "is small, and not how small."
        )
    return tuple(notes)


def _total_and_steps(totals: Array, stated: Array, has_unseen: bool) -> Array:
    """Return each draw's total and steps: infinite where they rest on a state never seen."""
    with np.errstate(invalid="ignore"):  # after an exclusion, in every draw alike
        weights = np.vstack([totals[-1], np.diff(totals, axis=0)])
    if not has_unseen:
        return weights
    shifts = weights - np.where(np.isfinite(stated), stated, 0)[:, None]
    zeros = np.round(np.where(np.isfinite(shifts), shifts, 0) / UNSEEN_WEIGHT)
    zeros[0] = zeros[1:].sum(axis=0)
    return np.where((zeros != 0) & np.isfinite(weights), np.copysign(np.inf, zeros), weights)


def _ends(weights: Array, stated: Array, level: float) -> list[list[float]]:
    """Return the quantiles of each row of draws, stretched to hold the stated weight."""
    low = np.quantile(weights, (1 - level) / 2, axis=1, method="lower")
    high = np.quantile(weights, (1 + level) / 2, axis=1, method="higher")
    return list(np.column_stack([np.minimum(low, stated), np.maximum(high, stated)]).tolist())
