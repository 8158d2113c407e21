"""Find the states of a counted row that nothing in a problem tells apart.

A row of fifty alleles is an integral in 49 dimensions, but a case names only a few of them. The
others can be lumped into one state, as the sums of a Dirichlet's parts are Dirichlet too.

Two states of a variable are *alike* if its finding treats them the same, and each child has the
same chances under both, once that child's own like states are added up. So one pass from the
children to the parents finds them all.
"""

import graphlib
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

import numpy as np

from bayesnet_odds.engine.batch import Key
from bayesnet_odds.engine.contraction.potential import LOGARITHMS
from bayesnet_odds.engine.problem import Problem
from bayesnet_odds.model.frozen import Array

_ROUNDING_BITS = 10  # sums that differ only in these last bits count as equal

Family = tuple[Sequence[Hashable], Array | None]
"""The parents and the table of a variable. With no table, it tells all their states apart."""


class Lumps:
    """For each state of each variable, the number of its lump.

    `families` holds the variables that matter. Their parents may include the names of unknowns.
    All the states of the variables in `apart` are told apart.
    """

    def __init__(
        self, problem: Problem, families: Mapping[int, Family], apart: Collection[int]
    ) -> None:
        self._labels: dict[Hashable, Key] = {}
        self._apart: set[Hashable] = {*apart, *problem.outputs, *problem.conditions}
        for observation in problem.observations:
            if observation.variants is None:
                self._apart.add(observation.variable)
            else:
                self._tell_apart(observation.variable, observation.variants.T)
        graph: dict[Hashable, Sequence[Hashable]] = {v: up for v, (up, _) in families.items()}
        for variable in reversed([*graphlib.TopologicalSorter(graph).static_order()]):
            if not isinstance(variable, int):
                continue
            parents, table = families[variable]
            if table is None:
                self._apart.update(parents)
                continue
            if problem.dynamic_ranges[variable] != LOGARITHMS:
                lumps = self.of(variable, table.shape[-1])
                table = table @ np.eye(lumps.max() + 1)[lumps]
            for axis, parent in enumerate(parents):
                self._tell_apart(parent, np.moveaxis(table, axis, 0))

    def of(self, variable: Hashable, size: int) -> Key:
        """Return the lump of each of the `size` states of a variable, or of an unknown."""
        if variable in self._apart:
            return np.arange(size)
        return self._labels.get(variable, np.zeros(size, dtype=np.intp))

    def _tell_apart(self, variable: Hashable, by_state: Array) -> None:
        """Split the lumps of a variable wherever the numbers of two states differ."""
        bits = np.ascontiguousarray(by_state, dtype=float).view(np.uint64)
        rounded = (bits + (1 << _ROUNDING_BITS - 1)) >> _ROUNDING_BITS
        before = self.of(variable, len(by_state)).tolist()
        keys = zip(before, (numbers.tobytes() for numbers in rounded), strict=True)
        self._labels[variable] = _numbered(keys)


def _numbered(keys: Iterable[Hashable]) -> Key:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)
