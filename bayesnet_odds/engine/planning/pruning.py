"""Shrink a subproblem by what its numbers say, without changing its sum.

These rules are applied until none of them changes anything:

1. A state is dropped if some potential is 0 wherever the variable is in it (arc consistency).
2. A potential loses an axis along which it is constant.
3. States that only one potential tells apart are merged, and added up in that potential. So a
   variable that is left in only one potential is summed out.
4. Two potentials are contracted if the result is no larger, as it may show more zeros.

A rule must hold in every variant, so the result serves every row of the batch. No rule reads the
numbers of a table that is to be differentiated. The sum is then unchanged whatever those numbers
are, so the derivatives are right too, even by an entry that is 0.
"""

import copy
import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.engine.contraction.potential import MOST_DYNAMIC_RANGE, Potential, contract
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.model.frozen import Array

_PER_POTENTIAL, _PER_ENTRY = 3e-5, 1e-8  # seconds to prune
_BYTES_PER_ENTRY = 40  # for a table, its pruned copy, and the arrays that compare its numbers
_ROUNDING_BITS = 3  # numbers that differ only in these last bits, as sums to 1 do, count as equal
_MOST_CACHED = 4096  # entries in a table whose analysis is kept for others like it
_MOST_HOLDERS = 8  # of a variable, for every pair of them to be tried by rule 4


def pruning_cost(subproblem: Subproblem) -> tuple[float, int]:
    """Estimate the seconds and the bytes that pruning takes."""
    size_of, variants = subproblem.sizes.__getitem__, subproblem.most_variants()
    entries = sum(
        math.prod(map(size_of, scope)) * variants[count]
        for scope, count in zip(subproblem.scopes, subproblem.switch_counts, strict=True)
    )
    seconds = _PER_POTENTIAL * len(subproblem.scopes) + _PER_ENTRY * entries
    return seconds, _BYTES_PER_ENTRY * entries


class Pruned(Subproblem):
    """A subproblem with the same sum as its `source`, but fewer states, axes and potentials.

    The potentials of the source's `varied` tables come first, in that order.
    """

    def __init__(self, source: Subproblem) -> None:
        spend(pruning_cost(source)[0])
        pruner = _Pruner(source)
        pruner.run()
        self.source, self.problem, self.batch = source, source.problem, source.batch
        self.sizes, self._states = pruner.sizes, pruner.states
        self._unsliced, self._findings_under = pruner.result(), pruner.findings_under
        self._hold(self._unsliced)

    def _hold(self, potentials: list[Potential]) -> None:
        self._potentials = potentials
        self.scopes = [tuple(potential.variables) for potential in potentials]
        self.switch_counts = [self._findings_under.get(id(p.key), 0) for p in potentials]

    def potentials(self) -> list[Potential]:
        return list(self._potentials)

    def sliced(self, slices: Mapping[int, int]) -> "Pruned":
        term, potentials = copy.copy(self), []
        for potential in self._unsliced:
            index = [slices.get(variable, slice(None)) for variable in potential.variables]
            rest = [variable for variable in potential.variables if variable not in slices]
            values = potential.values[:, *index]
            potentials.append(replace(potential, variables=rest, values=values))
        term._hold(potentials)
        return term

    def unpruned_logs(self, derivative: Potential, scope: Sequence[int]) -> Array:
        """Return the logarithms of a derivative, over a scope of the source and the outputs."""
        outputs, sizes = self.problem.outputs, self.source.sizes
        logs = derivative.logs_along([v for v in (*scope, *outputs) if v in derivative.variables])
        states = [self._states.get(v, range(sizes[v])) for v in (*scope, *outputs)]
        whole = np.full([sizes[v] for v in (*scope, *outputs)], -np.inf)
        whole[np.ix_(*states)] = logs.reshape([len(kept) for kept in states])
        return whole


class _Axis(NamedTuple):
    """What one potential says about one of its variables."""

    is_constant: bool
    possible: list[int] | None  # the states that it allows, unless that is all of them


class _Pruner:
    """Applies the rules, and after each change looks again at whatever that could affect."""

    def __init__(self, source: Subproblem) -> None:
        self.batch, self.outputs = source.batch, set(source.problem.outputs)
        self.potentials = dict(enumerate(source.potentials()))
        counts = zip(self.potentials.values(), source.switch_counts, strict=True)
        self.findings_under = {id(p.key): count for p, count in counts}  # no rule makes a new key
        self.sizes = list(source.sizes)
        self.states: dict[int, list[int]] = {}  # that are left of a variable, if it has lost any
        self.own_table = {variable: number for number, variable in enumerate(source.kept)}
        self.varied = [self.own_table[variable] for variable in source.varied]
        # The rules also leave alone what is held as logarithms, or is too extreme to add up.
        self.unread = set(self.varied)
        self.holders: dict[int, set[int]] = defaultdict(set)
        for number, potential in self.potentials.items():
            if potential.dynamic_range > MOST_DYNAMIC_RANGE:
                self.unread.add(number)
            for variable in potential.variables:
                self.holders[variable].add(number)
        self.analyses: dict[tuple[tuple[int, ...], bytes], list[_Axis]] = {}
        # What waits for each rule. These dictionaries are ordered sets.
        self.to_read = dict.fromkeys(self.potentials)
        self.to_merge = dict.fromkeys(self.holders)
        self.to_contract: dict[int, None] = {}

    def run(self) -> None:
        while self.to_read or self.to_merge or self.to_contract:
            if self.to_read:
                self.read(self.to_read.popitem()[0])
            elif self.to_merge:
                variable, _ = self.to_merge.popitem()
                self.merge_states(variable)
                self.to_contract[variable] = None
            else:
                self.contract_holders(self.to_contract.popitem()[0])

    def result(self) -> list[Potential]:
        """Return the varied potentials, the others, and one for all the plain numbers."""
        potentials = [self.potentials.pop(number) for number in self.varied]
        logs = [0.0]
        for potential in self.potentials.values():
            if potential.variables or potential.key is not None:
                potentials.append(potential)
            else:
                logs.append(potential.logs_along([]).item())
        for variable, holders in self.holders.items():
            if len(holders) == 1 and variable not in self.outputs:  # a plan sums between two
                potentials.append(Potential([variable], np.ones((1, self.sizes[variable])), 0.0))
        if -math.inf in logs:
            return [*potentials, Potential([], np.zeros(1), 0.0)]
        return [*potentials, Potential([], np.ones(1), 0.0, scale=np.array([math.fsum(logs)]))]

    def read(self, number: int) -> None:
        """Apply rules 1 and 2 to a potential."""
        potential = self.potentials.get(number)
        if potential is None or not potential.variables or number in self.unread:
            return
        axes = self.analysis(potential.values)
        for variable, axis in zip(potential.variables, axes, strict=True):
            if axis.is_constant and len(self.holders[variable]) > 1:
                self.take(number, variable, [0])
                self.to_merge[variable] = None
            elif axis.possible and variable not in self.outputs:
                self.restrict(variable, axis.possible)

    def analysis(self, values: Array) -> list[_Axis]:
        if values.size > _MOST_CACHED:
            return _analysed(values)
        key = values.shape, values.tobytes()
        if key not in self.analyses:
            self.analyses[key] = _analysed(values)
        return self.analyses[key]

    def merge_states(self, variable: int) -> None:
        """Apply rule 3 to a variable. The potential that adds up is its own table, if it can be."""
        holders, size = self.holders[variable], self.sizes[variable]
        if not holders or variable in self.outputs or not holders.isdisjoint(self.unread):
            return
        if size == 2 and len(holders) > 1:  # rule 2 has seen to that
            return
        adder = self.own_table[variable] if self.own_table[variable] in holders else min(holders)
        classes = [list(range(size))]
        for number in holders - {adder}:
            potential = self.potentials[number]
            bits = _rounded(potential.values).swapaxes(0, potential.variables.index(variable) + 1)
            alike = defaultdict(list)
            for label, states in enumerate(classes):
                for state in states:
                    alike[label, bits[state].tobytes()].append(state)
            classes = list(alike.values())
            if len(classes) == size:
                return
        potential = self.potentials[adder]
        potential.values = potential.values.copy()
        potential.dynamic_range += math.log10(size)
        rows = potential.values.swapaxes(0, potential.variables.index(variable) + 1)
        for states in classes:
            rows[states[0]] = rows[states].sum(axis=0)
        if potential.dynamic_range > MOST_DYNAMIC_RANGE:
            self.unread.add(adder)
        self.restrict(variable, [states[0] for states in classes])

    def contract_holders(self, variable: int) -> None:
        """Apply rule 4 to one pair of the potentials that hold a variable."""
        if len(self.holders[variable]) > _MOST_HOLDERS:
            return
        for pair in itertools.combinations(sorted(self.holders[variable] - self.unread), 2):
            a, b = self.potentials[pair[0]], self.potentials[pair[1]]
            if a.key is not None and b.key is not None:
                continue
            if a.dynamic_range + b.dynamic_range > MOST_DYNAMIC_RANGE / 2:
                continue
            both = {*a.variables, *b.variables}
            keep = {v for v in both if v in self.outputs or not self.holders[v].issubset(pair)}
            keep.update(set(a.variables).symmetric_difference(b.variables))
            if len(keep) > max(len(a.variables), len(b.variables)):
                continue
            size = math.prod(map(self.sizes.__getitem__, keep)) * max(len(a.values), len(b.values))
            if size <= max(a.values.size, b.values.size):
                for other in both:
                    self.holders[other].difference_update(pair)
                for other in keep:
                    self.holders[other].add(pair[0])
                del self.potentials[pair[1]]
                self.potentials[pair[0]] = contract(a, b, keep, self.batch)
                self.changed(pair[0])
                return

    def restrict(self, variable: int, states: list[int]) -> None:
        """Keep only some states of a variable, in every potential."""
        before = self.states.get(variable, range(self.sizes[variable]))
        self.states[variable] = [before[state] for state in states]
        self.sizes[variable] = len(states)
        for number in list(self.holders[variable]):
            self.take(number, variable, states)
            self.changed(number)

    def take(self, number: int, variable: int, states: list[int]) -> None:
        """Keep only some states in one potential. With a single state, the axis goes."""
        potential = self.potentials[number]
        axis = potential.variables.index(variable) + 1
        potential.values = potential.values.take(states, axis)
        if len(states) == 1:
            potential.values = potential.values.squeeze(axis)
            potential.variables = [other for other in potential.variables if other != variable]
            self.holders[variable].remove(number)

    def changed(self, number: int) -> None:
        self.to_read[number] = None
        self.to_merge.update(dict.fromkeys(self.potentials[number].variables))


def _rounded(values: Array) -> NDArray[np.int64]:
    """Return integers that are equal where the numbers are equal but for rounding. 0 stays 0."""
    return (values.view(np.int64) + (1 << _ROUNDING_BITS - 1)) >> _ROUNDING_BITS


def _analysed(values: Array) -> list[_Axis]:
    rounded, has_zeros, axes = _rounded(values), not values.all(), []
    for axis in range(1, values.ndim):
        rows = rounded.swapaxes(0, axis).reshape(values.shape[axis], -1)
        possible = None
        if has_zeros and not (is_possible := rows.any(axis=1)).all():
            possible = np.flatnonzero(is_possible).tolist() or [0]  # if none, any state gives 0
        axes.append(_Axis(rows[1:].tobytes() == rows[:-1].tobytes(), possible))
    return axes
