"""The weight of any subsets of a case's steps, which are numbered in chain order."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayesnet_odds.analyses.independence import clusters
from bayesnet_odds.analyses.joint import Joint, chain, joint
from bayesnet_odds.engine import Batch, Subsets
from bayesnet_odds.engine.progress import track
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.errors import TooLargeError
from bayesnet_odds.model.frozen import Array

MOST_STEPS = 2000
"""For the analyses that weigh at least one subset for each step."""

Numbers = NDArray[np.intp]
_MOST_CELLS = 2**20  # rows times switching findings in one batch: each costs a key's entry


class Weighed(NamedTuple):
    """For each subset, its weight, and log10 P(subset | given) under the network's own priors."""

    weights: Array
    log10_p: Array


class Weigher:
    """Weighs subsets of the steps of a case whose chain, `rows`, is known to be possible."""

    def __init__(self, case: Case, rows: Joint, memory: float | None) -> None:
        self.case, self.rows, self.memory = case, rows, memory
        self.names = list(case.steps)
        if len(self.names) > MOST_STEPS:
            raise TooLargeError(
                f"{len(self.names):,} steps are past this analysis's limit of {MOST_STEPS:,}; "
                "gather findings into groups"
            )
        step_of = {node: i for i, nodes in enumerate(case.steps.values()) for node in nodes}
        self._columns = np.array([step_of[node] for node in case.evidence], dtype=np.intp)

    @cached_property
    def clusters(self) -> list[list[int]]:
        """The steps in sets whose weights add, each in the network's order so that near steps
        are split off together."""
        return [self._by_place(cluster) for cluster in clusters(self.case)]

    def _by_place(self, steps: Sequence[int]) -> list[int]:
        case = self.case
        return sorted(steps, key=lambda i: case.network.names[case.steps[self.names[i]][0]])

    @cached_property
    def alone(self) -> Weighed:
        """Each step by itself."""
        return self.each_toggled(())

    def each_toggled(self, base: Sequence[int]) -> Weighed:
        """For each step in turn, `base` with that step switched over."""
        order = np.array(self._by_place(range(len(self.names))), dtype=np.intp)
        back = order.argsort()
        return Weighed(*(column[back] for column in self.weigh(order[:, None], base)))

    def weigh(
        self, toggles: ArrayLike, base: Sequence[int] = (), codes: Numbers | None = None
    ) -> Weighed:
        """Weigh `base` with the steps in each row of `toggles` switched over; -1 is no step.

        `codes` tell the engine where to split the rows, as in `Subsets`.
        """
        toggles = np.asarray(toggles, dtype=np.intp)
        start = np.zeros(len(self.names) + 1, dtype=bool)
        start[list(base)] = True
        codes = np.arange(len(toggles)) if codes is None else codes
        size = 1 << max(9, (_MOST_CELLS // len(start)).bit_length())
        parts = [np.empty((2, 0))]
        for first in track(range(0, len(toggles), size), "Weighing subsets"):
            rows = slice(first, first + size)
            on = np.tile(start, (len(toggles[rows]), 1))
            on[np.arange(len(on))[:, None], toggles[rows]] ^= True
            on[:, -1] = True  # now the column of the given findings
            columns = np.concatenate([np.full(len(self.case.given), -1), self._columns])
            parts.append(self._relative(Subsets(on[:, columns], codes[rows])))
        return Weighed(*np.concatenate(parts, axis=1))

    def along(self, order: Sequence[int]) -> Array:
        """Return the weight of each prefix of some steps, the empty one included."""
        return np.asarray(self._relative(chain(self.case, [self.names[i] for i in order]))[0])

    def _relative(self, batch: Batch) -> Array:
        rows, first = joint(self.case, batch, self.memory), self.rows
        weights = (rows.h1 - first.h1[0]) - (rows.h2 - first.h2[0])
        with np.errstate(invalid="ignore"):  # the background may be impossible under a prior of 0
            return np.array([weights, rows.total - first.total[0]])


def naive_weight(weigher: Weigher) -> float:
    """Return the weight that multiplying the factors of the steps alone would claim."""
    return float(weigher.alone.weights.sum())
