"""Go down a tree of bounds, and keep the partial assignments whose bounds are best.

The rows of a beam are partial assignments, and all are extended at once. The beam remembers the
best bound that it dropped. Whatever it finds above that is proved to be the most probable.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.engine.batch import Key, Subsets
from bayesnet_odds.engine.contraction.potential import LOGARITHMS, Potential, contract
from bayesnet_odds.engine.maxima.tree import Tree
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.engine.resources.memory import room_left
from bayesnet_odds.model.frozen import Array

_ROWS = Subsets(np.ones((0, 1), dtype=bool))  # whose keys give the variant of each row
_PER_STEP, _PER_ROW, _PER_ENTRY = 5e-5, 1e-7, 4e-9  # seconds
_BYTES_PER_ENTRY = 8


class Beam:
    """Up to `width` assignments, none of whose bounds is below `floor`.

    Attributes
    ----------
    states
        The state of each chosen variable in each row, with axes (variable, row).
    logs
        ln of each row's bound, best first. At the end it is the row's probability.
    dropped
        ln of the best bound that there was no room for.
    """

    def __init__(
        self, tree: Tree, bounds: dict[int, Potential], width: int, floor: float, memory: float
    ) -> None:
        self.tree, self.bounds, self.width, self.floor = tree, bounds, width, floor
        self.memory, self.dropped = memory, -math.inf
        self.line = {variable: line for line, variable in enumerate(sorted(tree.chosen))}
        self.states: NDArray[np.int32] = np.zeros((len(self.line), 1), dtype=np.int32)
        self.root = max(bounds)
        self.logs: Array = bounds[self.root].logs_along([])
        # What the rest of the tree gives to a potential's hidden variables, in each row; and the
        # exact value of a potential whose variables have all been assigned.
        self.outside: dict[int, Potential] = {self.root: Potential([], np.ones(1), 0.0)}
        self.inside: dict[int, Potential] = {}
        for variable, state in tree.plan.subproblem.fixed.items():
            if variable in self.line:
                self.states[self.line[variable]] = state

    def run(self) -> None:
        """Assign every variable."""
        if self.logs[0] == -np.inf:
            self.logs, self.states = self.logs[:0], self.states[:, :0]
        elif self.tree.is_exact:
            with np.errstate(divide="ignore"):
                for number in reversed(self.tree.maximised):
                    self._decide(number)
        else:
            self._descend()

    def _decide(self, number: int) -> None:
        """Assign some variables, where no hidden one is left to tie them to the rest."""
        variables = self.tree.maximised[number]
        count = self.tree.count(variables) * len(self.logs)
        self._charge(count * (1 + len(self.tree.plan.scopes[number])), count)
        a, b = self.tree.children[number]
        gains = self._logs_by_row(a, variables) + self._logs_by_row(b, variables)
        self._keep_best((gains - gains.max(1, keepdims=True)) + self.logs[:, None], variables)

    def _logs_by_row(self, number: int, variables: list[int]) -> Array:
        """Return ln of a bound, up to a constant, with axes (row, joint state of `variables`)."""
        bound = self.bounds[number]
        earlier = [v for v in bound.variables if v not in variables]
        values = bound.values[0].transpose([bound.variables.index(v) for v in earlier + variables])
        values = values[tuple([self.states[self.line[v]] for v in earlier])]
        values = values.reshape(len(self.logs) if earlier else 1, -1)
        return np.asarray(values if bound.dynamic_range == LOGARITHMS else np.log(values))

    def _descend(self) -> None:
        """Visit the open potentials depth first. A child sees the best that its sibling can do."""
        tree, scopes = self.tree, self.tree.plan.scopes
        # Each task has a potential, how many children are done, and whether its value is needed.
        tasks = [(self.root, 0, False)]
        while tasks and len(self.logs):
            number, done, is_needed = tasks.pop()
            first, second = sorted(tree.children[number], key=tree.rank)
            if done == 0:
                if number in tree.maximised:
                    self._branch(number)
                tasks.append((number, 1, is_needed))
                if first in tree.open and len(self.logs):
                    sides = self.outside[number], self._value(second)
                    self.outside[first] = self._product(*sides, scopes[first])
                    tasks.append((first, 0, True))
            elif done == 1:
                outside = self.outside.pop(number)
                tasks.append((number, 2, is_needed))
                if second in tree.open:
                    self.outside[second] = self._product(
                        outside, self._value(first), scopes[second]
                    )
                    tasks.append((second, 0, is_needed))
                if not is_needed:
                    self.inside.pop(first, None)
            elif is_needed:
                sides = self._value(first), self._value(second)
                self.inside[number] = self._product(*sides, scopes[number])
                self.inside.pop(first, None)
                self.inside.pop(second, None)

    def _branch(self, number: int) -> None:
        """Try each row with each state of the variables that are maximised at a potential."""
        variables, rows = self.tree.maximised[number], len(self.logs)
        count = self.tree.count(variables)
        self._charge(rows * count * len(self.line), rows * count)
        self._take(np.arange(rows * count), variables)
        a, b = sorted(self.tree.children[number], key=self.tree.plan.sizes.__getitem__)
        rest = self._product(self.outside[number], self._value(a), self.tree.plan.scopes[b])
        total = self._product(rest, self._value(b), set())
        self._keep_best(total.logs_along([])[total.key][:, None], [])

    def _value(self, number: int) -> Potential:
        """Return a potential in each row: its exact value if that is known, or else its bound."""
        if number in self.inside:
            return self.inside[number]
        bound = self.bounds[number]
        assigned = [v for v in bound.variables if v in self.line]
        if not assigned:
            return bound
        hidden = [v for v in bound.variables if v not in self.line]
        values = bound.values[0].transpose([bound.variables.index(v) for v in assigned + hidden])
        shape = values.shape[: len(assigned)]
        codes = np.ravel_multi_index([self.states[self.line[v]] for v in assigned], shape)
        used, key = np.unique(codes, return_inverse=True)
        values = values[np.unravel_index(used, shape)]
        return Potential(hidden, values, bound.dynamic_range, key, bound.scale)

    def _product(self, a: Potential, b: Potential, keep: set[int]) -> Potential:
        a, b = _without_unused(a), _without_unused(b)
        variants = min(len(self.logs), len(a.values) * len(b.values))
        each = sum(
            self.tree.count(scope) for scope in (a.variables, b.variables, keep - self.tree.chosen)
        )
        self._charge(variants * each, len(self.logs))
        return contract(a, b, keep, _ROWS)

    def _charge(self, entries: int, rows: int) -> None:
        """Count the time of a step, and refuse it if it would not fit beside what is held."""
        spend(_PER_STEP + _PER_ROW * rows + _PER_ENTRY * entries)
        held = [
            p.values.size + len(self.logs) for p in (*self.outside.values(), *self.inside.values())
        ]
        need = _BYTES_PER_ENTRY * (2 * entries + sum(held) + self.states.size)
        room_left(self.memory, need, "the search")

    def _keep_best(self, logs: Array, variables: list[int]) -> None:
        """Keep the best of some bounds, which have axes (row, joint state of `variables`)."""
        logs = logs.ravel()
        order = (-logs).argsort(kind="stable")[: self.width + 1]
        best = logs[order]
        count = int(np.count_nonzero(best > self.floor))
        if count > self.width:
            self.dropped, count = max(self.dropped, best[-1]), self.width
        self._take(order[:count], variables)
        self.logs = best[:count]

    def _take(self, places: Key, variables: list[int]) -> None:
        """Make new rows from places in a table with axes (row, each of `variables`)."""
        rows, *states = np.unravel_index(
            places, [len(self.logs), *[self.tree.sizes[v] for v in variables]]
        )
        self.states, self.logs = self.states.take(rows, axis=1), self.logs[rows]
        for variable, state in zip(variables, states, strict=True):
            self.states[self.line[variable]] = state
        for held in (self.outside, self.inside):
            for number, potential in held.items():
                if potential.key is not None:
                    held[number] = replace(potential, key=potential.key[rows])


def _without_unused(potential: Potential) -> Potential:
    """Drop the variants of rows that have left the beam."""
    if potential.key is None:
        return potential
    is_used = np.bincount(potential.key, minlength=len(potential.values)) > 0
    if is_used.all():
        return potential
    scale = potential.scale
    if scale is not None and len(scale) > 1:
        scale = scale[is_used]
    key = (is_used.cumsum() - 1)[potential.key]
    return replace(potential, values=potential.values[is_used], key=key, scale=scale)
