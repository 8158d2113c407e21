"""Absorb the small potentials of a chain into one another, before the rest is planned.

Keeping track of variants costs more than it saves while potentials are small. So these have an axis
for every row, and each variable is eliminated by one ``einsum``. Often nothing is left to plan.
"""

import copy
import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bayesnet_odds.engine.batch import Prefixes
from bayesnet_odds.engine.contraction import buckets
from bayesnet_odds.engine.contraction.buckets import Buckets
from bayesnet_odds.engine.contraction.potential import (
    MOST_DYNAMIC_RANGE,
    Potential,
    contract,
    measured_range,
)
from bayesnet_odds.engine.noisy.arrangement import is_noisy
from bayesnet_odds.engine.planning.cache import PLANS
from bayesnet_odds.engine.planning.plan import PER_CONTRACTION, PER_PLANNED
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.model.frozen import Array

_MOST_ROWS = 256
_MEAN_TABLE = 40  # entries, past which too few buckets are small
_PER_TERM = 7e-10  # seconds
_BYTES_PER_TERM = 16  # for each potential, in itself and in a result


def can_absorb(subproblem: Subproblem, memory: float) -> bool:
    """Tell whether a subproblem is a short chain on small tables, with the memory for buckets."""
    problem, batch, kept = subproblem.problem, subproblem.batch, subproblem.kept
    return (
        isinstance(batch, Prefixes)
        and len(batch) <= _MOST_ROWS
        and not (problem.linked_readings or is_noisy(problem.network))  # have ways of their own
        and 0 < _BYTES_PER_TERM * buckets.MOST_TERMS * len(kept) <= memory
        and sum([problem.tables[variable].size for variable in kept]) <= _MEAN_TABLE * len(kept)
    )


class Absorbed(Subproblem):
    """A subproblem with the same sum as its `source`, after the small eliminations."""

    batch: Prefixes

    def __init__(self, source: Subproblem) -> None:
        assert isinstance(source.batch, Prefixes)
        self.source, self.problem, self.batch = source, source.problem, source.batch
        self.sizes, self._slices = source.sizes, dict[int, int]()
        key = "buckets", source.shapes(), tuple(source.kept), len(self.batch)
        self._plan = plan = PLANS.get(key, source.weight(), lambda: Buckets(source))
        spend(PER_PLANNED * len(plan.buckets))
        self.overhead = PER_CONTRACTION * len(plan.buckets)
        self.seconds = self.overhead + _PER_TERM * plan.terms
        self.scopes = list(plan.left.values())
        self._first_rows = self._findings_under()
        self.switch_counts = [len(rows) for rows in self._first_rows.values()]

    def _findings_under(self) -> dict[int, set[int]]:
        """Return the rows in which findings come on, under each potential that is left."""
        weighted, plan = self.source.weighted, self._plan
        rows = {v: (key.item(1),) for v, (_, key) in weighted.items() if key is not None}
        if len(plan.left) == 1:
            return {number: set().union(*rows.values()) for number in plan.left}
        under = [rows.get(variable, ()) for variable in self.source.kept]
        for pick, _, _ in plan.buckets:
            under.append(sum(pick(under), ()))
        return {number: set(under[number]) for number in plan.left}

    def sliced(self, slices: Mapping[int, int]) -> "Absorbed":
        term = copy.copy(self)
        term._slices = {**self._slices, **slices}
        term.scopes = [tuple([v for v in scope if v not in slices]) for scope in self.scopes]
        return term

    def potentials(self) -> list[Potential]:
        potentials = self._by_einsum() or self._by_contraction()
        if slices := self._slices:
            for number, potential in enumerate(potentials):
                index = [slices.get(variable, slice(None)) for variable in potential.variables]
                rest = [variable for variable in potential.variables if variable not in slices]
                values = potential.values[:, *index]
                potentials[number] = replace(potential, variables=rest, values=values)
        return potentials

    def _by_einsum(self) -> list[Potential] | None:
        """Run the buckets; or return ``None`` if one of them could underflow."""
        arrays, ranges = self._inputs()
        for pick, subscripts, entries in self._plan.buckets:
            dynamic_range = sum(pick(ranges), math.log10(entries))
            if dynamic_range > MOST_DYNAMIC_RANGE:
                measured = map(measured_range, pick(arrays), pick(ranges))
                dynamic_range = sum(measured, math.log10(entries))
                if dynamic_range > MOST_DYNAMIC_RANGE:
                    return None
            arrays.append(np.einsum(subscripts, *pick(arrays)))
            ranges.append(dynamic_range)
        source, inputs = self.source, len(self.source.kept)
        return [
            source.potential(n) if n < inputs else self._with_variants(n, arrays[n], ranges[n])
            for n in self._plan.left
        ]

    def _inputs(self) -> tuple[list[Array], list[float]]:
        """Return the source's potentials with the rows last, and their ranges."""
        source, start, left = self.source, self.batch.start, self._plan.left
        rows = np.arange(len(self.batch))
        is_on = (rows >= rows[:, None]).astype(np.intp)  # by the first row of a finding, and row
        arrays = list(map(source.table, source.kept))
        ranges = list(map(self.problem.dynamic_ranges.__getitem__, source.kept))
        for number, variable in enumerate(source.kept):
            if variable not in source.weighted or number in left:
                continue
            (_, state, variants, _), key = source.weighted[variable]
            on = is_on[0 if key is None else key.item(1) - start]
            is_plain = variable not in source.fixed and ranges[number] <= MOST_DYNAMIC_RANGE
            if is_plain and key is not None and state is not None and variants is not None:
                table, likelihoods = arrays[number], variants.T.take(on, 1)
                if variable in source.inner:
                    arrays[number] = table[..., None] * likelihoods
                elif table.ndim > 2:
                    arrays[number] = table @ likelihoods
                else:  # the same, but quicker to call
                    arrays[number] = table.dot(likelihoods)
            else:
                potential = source.potential(number)
                values, ranges[number] = potential.values, potential.dynamic_range
                arrays[number] = values[0] if key is None else np.moveaxis(values, 0, -1)[..., on]
        return arrays, ranges

    def _with_variants(self, number: int, values: Array, dynamic_range: float) -> Potential:
        """Make a potential of a result, keeping only the rows in which it changes."""
        variables, start = list(self._plan.left[number]), self.batch.start
        if not self._first_rows[number]:
            return Potential(variables, values[None], dynamic_range)
        key = np.array([start, *sorted(self._first_rows[number])])
        values = values.transpose(-1, *range(len(variables)))[key - start]
        return Potential(variables, values, dynamic_range, key)

    def _by_contraction(self) -> list[Potential]:
        """Run the buckets a pair at a time, which is slower but can rescale."""
        potentials = self.source.potentials()
        for pick, _, _ in self._plan.buckets:
            result = set(self._plan.variables(len(potentials)))
            product, *rest = pick(potentials)
            while rest:
                other = rest.pop()
                keep = result.union(*[potential.variables for potential in rest])
                product = contract(product, other, keep, self.batch)
            potentials.append(product)
        return [potentials[number] for number in self._plan.left]
