"""Long chains made short, by joining neighbouring steps that are small. Nothing is sorted."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from bayesnet_odds.model.numbers import NEGLIGIBLE_WEIGHT


class StepRange(NamedTuple):
    """The steps `first` to `last`, counted from 0, and their joint weight."""

    first: int
    last: int
    weight: float | None

    @property
    def words(self) -> str:
        kind = "after the exclusion" if self.weight is None else "together"
        return f"{self.last - self.first + 1:,} steps {kind}"


def cutoff(weights: Sequence[float | None], whole: int, most: int) -> float:
    """Return the size that a step must pass to stand alone: none, in a chain of up to `whole`."""
    if len(weights) <= whole:
        return -1.0
    sizes = sorted((abs(weight or 0) for weight in weights), reverse=True)
    return max(NEGLIGIBLE_WEIGHT, sizes[most] * (1 + 1e-9))


def step_ranges(weights: Sequence[float | None], least: float) -> list[StepRange]:
    """Join each stretch of steps that are no larger than `least`."""
    found = []
    stretches = itertools.groupby(
        enumerate(weights), lambda s: s[0] if abs(s[1] or 0) > least else -1
    )
    for _, stretch in stretches:
        places, sizes = zip(*stretch, strict=True)
        known = [size for size in sizes if size is not None]
        found.append(StepRange(places[0], places[-1], math.fsum(known) if known else None))
    return found
