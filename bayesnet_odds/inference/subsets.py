"""The weight of any subsets of a case's steps, which are numbered in chain order."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayesnet_odds.engine import Subsets
from bayesnet_odds.engine.resources.memory import budget
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.errors import TooLargeError
from bayesnet_odds.inference.d_separation import clusters
from bayesnet_odds.inference.joint import Joint, chain, joint
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array

MOST_STEPS = 2000
"""The limit on steps, in the analyses that weigh at least one subset for each step."""

Indices = NDArray[np.intp]
Members = NDArray[np.bool_]
_MOST_CELLS = 2**21  # rows times findings in one batch: each costs a key's entry
_BYTES_PER_CELL = 64


class Steps:
    """Builds subsets of a case's steps, as ``members[row, step]``, and runs them."""

    def __init__(self, case: Case, memory: float | None) -> None:
        self.case, self.memory, self.names = case, memory, list(case.steps)
        if len(self.names) > MOST_STEPS:
            raise TooLargeError(
                f"{len(self.names):,} steps are past this analysis's limit of {MOST_STEPS:,}; "
                "gather findings into groups"
            )
        step_of = {node: i for i, nodes in enumerate(case.steps.values()) for node in nodes}
        self._columns = [step_of[node] for node in case.evidence]

    @cached_property
    def clusters(self) -> list[list[int]]:
        """The steps, in sets whose weights add."""
        return [self.by_place(cluster) for cluster in clusters(self.case)]

    def by_place(self, steps: Iterable[int]) -> list[int]:
        """Sort steps as the network lists their nodes, so that near ones are split off together."""
        case = self.case
        return sorted(steps, key=lambda i: case.network.names[case.steps[self.names[i]][0]])

    def toggled(self, toggles: ArrayLike, base: Sequence[int] = ()) -> Members:
        """Return `base` with the steps in each row of `toggles` switched over; -1 is no step."""
        toggles = np.asarray(toggles, dtype=np.intp)
        members = np.zeros((len(toggles), len(self.names) + 1), dtype=bool)
        members[np.arange(len(toggles))[:, None], toggles] = True
        members[:, list(base)] ^= True
        return members[:, :-1]

    def run(self, members: Members, codes: Indices | None = None) -> Joint:
        """Run subsets under both hypotheses. `codes` say where to split them, as in `Subsets`."""
        codes = np.arange(len(members)) if codes is None else codes
        cells = int(min(_MOST_CELLS, budget(self.memory) / _BYTES_PER_CELL))
        size = 1 << max(6, (cells // (1 + len(self._columns))).bit_length() - 1)
        given, parts = len(self.case.given), []
        for first in track(range(0, len(members), size), "Weighing subsets"):
            rows = slice(first, first + size)
            on = np.ones((given + len(self._columns), len(codes[rows])), dtype=bool)
            on[given:] = members[rows].T[self._columns]
            parts.append(joint(self.case, Subsets(on, codes[rows]), self.memory))
        return Joint._make(map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]


class Weigher(Steps):
    """Weighs subsets of the steps of a case whose chain, `rows`, is known to be possible."""

    def __init__(self, case: Case, rows: Joint, memory: float | None) -> None:
        super().__init__(case, memory)
        self.rows = rows

    @cached_property
    def alone(self) -> Array:
        """The weight of each step by itself. Their sum is what independence would claim."""
        order = np.array(self.by_place(range(len(self.names))), dtype=np.intp)
        return self.weigh(order[:, None])[order.argsort()]

    def weigh(self, toggles: ArrayLike, base: Sequence[int] = ()) -> Array:
        """Return the weights of the subsets that `toggled` builds."""
        if not np.size(toggles, 0):
            return np.empty(0)
        return self.run(self.toggled(toggles, base)).weights(self.rows)

    def along(self, order: Sequence[int]) -> Array:
        """Return the weight of each prefix of some steps, the empty one included."""
        batch = chain(self.case, [self.names[step] for step in order])
        return joint(self.case, batch, self.memory).weights(self.rows)
