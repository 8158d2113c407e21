"""Expectation-maximisation (Dempster, Laird and Rubin, 1977), with longer steps where they pay.

After every two steps it jumps ahead along their curve, by SQUAREM (Varadhan and Roland, 2008), and
keeps the jump only if that did no harm.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayesnet_odds.analyses.fit.expectation import Block
from bayesnet_odds.analyses.fit.numbers import Counts, Numbers
from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.frozen import Array

TOLERANCE = 1e-10
"""The gain in log-likelihood, for each row of data, below which EM has converged."""

MOST_ITERATIONS = 2000


class Point(NamedTuple):
    """A `vector`, the `counts` that it leads one to expect, and how well it fits.

    The `height` that EM climbs is the log-likelihood, with the pseudo-counts taken as data.
    """

    vector: Array
    counts: Counts
    log_likelihood: float
    height: float


class Climb(NamedTuple):
    """Where a run of EM ended, and its last `gain`."""

    point: Point
    iterations: int
    gain: float
    has_converged: bool


class EM:
    """Climbs the likelihood of some blocks of rows. `advance` is told of each iteration."""

    def __init__(
        self, numbers: Numbers, blocks: Sequence[Block], advance: Callable[[int], object] = int
    ) -> None:
        self.numbers, self.blocks, self.advance = numbers, blocks, advance
        self.weight = math.fsum(block.rows.weights.sum() for block in blocks)

    def at(self, vector: Array, may_be_impossible: bool = False) -> Point:
        """Take an E step."""
        counts: Counts = {}
        total = 0.0
        for block in self.blocks:
            logs = block.count(vector, counts)
            if logs.min() == -np.inf and not may_be_impossible:
                message = (
                    "no numbers that can be learned make this row possible; mend it, or the zeros "
                    "of the nodes that are kept, or give each noisy node a leak"
                )
                raise block.rows.located(CaseError(message), int(logs.argmin()))
            total += float(block.rows.weights @ logs)
        self.advance(1)
        return Point(vector, counts, total, total + self.numbers.log_prior(vector))

    def climb(
        self, vector: Array, tolerance: float = TOLERANCE, most: float | None = None
    ) -> Climb:
        """Take steps until they gain next to nothing, or until there have been too many."""
        point, iterations, reach = self.at(vector), 1, 4.0
        while True:
            middle = self.at(self._next(point))
            jump, length = self._jump(point.vector, middle.vector, self._next(middle), reach)
            ahead = self.at(jump, may_be_impossible=length > 1)
            if length > 1 and not ahead.height >= middle.height:
                ahead, reach = middle, max(2.0, length / 4)
            elif length == reach:
                reach *= 4
            after, iterations = self.at(self._next(ahead)), iterations + 3
            gain, point = after.height - point.height, after
            if gain < 0:  # borrowed spreads are no peak of the height, and a jump would leave them
                reach = 0
            has_converged = abs(gain) <= tolerance * self.weight
            if has_converged or iterations >= (most or MOST_ITERATIONS):
                return Climb(point, iterations, gain, has_converged)

    def _next(self, point: Point) -> Array:
        return self.numbers.estimate(point.counts, point.vector)[0]

    def _jump(self, start: Array, middle: Array, end: Array, reach: float) -> tuple[Array, float]:
        """Return a point further along the curve of two steps, and how far. At 1 it is `end`."""
        step, bend = middle - start, end - 2 * middle + start
        sizes = np.ones(len(start))  # the numbers of measurements have units
        lines = slice(len(self.numbers.groups), None)
        sizes[lines] = np.abs([start[lines], middle[lines], end[lines]]).sum(axis=0) + 1e-300
        speed, turn = (float(np.linalg.norm(change / sizes)) for change in (step, bend))
        length = min(speed / turn, reach) if turn else 1.0
        while length > 1.1:
            jump = np.where(end == 0, 0, start + 2 * length * step + length**2 * bend)
            entries = jump[: len(self.numbers.groups)]
            if self.numbers.is_valid(jump, end):
                entries /= self.numbers.by_row(entries)[self.numbers.groups]
                return jump, length
            length = (length + 1) / 2
        return end, 1.0
