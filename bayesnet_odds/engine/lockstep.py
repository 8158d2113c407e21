"""Run many versions of a problem's tables in lockstep, through plans that are made only once.

The version is the last and fastest axis of each potential, so even the smallest table is multiplied
as long vectors. Each plan is run thousands of times, so a batch is split much further than usual.

Products are taken with no guard against underflow, and the result is checked. No row of a table
sums to more than 1, so a number that underflows takes no more than its own size from the result.
A result far above that size is exact. Any other version is left to the usual engine.
"""

import math
from collections.abc import Collection, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.engine.batch import Batch
from bayesnet_odds.engine.contraction.potential import LOGARITHMS, Potential
from bayesnet_odds.engine.integrals.quadrature import log_joint
from bayesnet_odds.engine.planning.plan import PER_PLANNED, Plan
from bayesnet_odds.engine.problem import Problem, Subproblem
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.engine.resources.threads import all_cores, cores, in_parallel
from bayesnet_odds.model.frozen import Array

LEAST_EXACT = 1e-270
"""Even 1e20 underflows, of 1e-308 each, cannot change a digit of a result above this."""

FEWEST_AT_ONCE, MOST_AT_ONCE = 32, 512
"""Versions in one run: enough to hide Python's overhead, and few enough for the cache."""

_PER_PRODUCT, _PER_CONTRACTION = 3e-10, 1e-5  # seconds
_SPLIT_AT = 20  # how many times the cost of planning a plan's runs must cost, to try its halves
_WORTHWHILE = 0.9  # of a plan's time, for its halves to count as a gain
_MOST_GATHERED = 2**14  # entries in one variant, above which variants are contracted one by one


class Lockstep:
    """Plans for `total` versions of the `varied` tables of a problem that has no parameters.

    The effort at planning is kept in proportion to `usual_seconds`, which is what each version
    would take without lockstep.

    Attributes
    ----------
    seconds, peak_bytes
        What each version takes.
    """

    def __init__(
        self,
        problem: Problem,
        batch: Batch,
        varied: Collection[int],
        total: int,
        usual_seconds: float,
    ) -> None:
        self.problem, self.batch, self.varied = problem, batch, varied
        self.plans = _split(Plan(Subproblem(problem, batch), careful=True), total, usual_seconds)
        self.seconds = sum(map(_seconds, self.plans))
        self.peak_bytes = sum(sorted(plan.peak_bytes() for plan in self.plans)[-cores() :])
        self._possible: NDArray[np.bool_] | None = None

    def run(
        self, tables: Mapping[int, Array], count: int, memory: float
    ) -> tuple[Array, NDArray[np.bool_]]:
        """Return logarithms with axes (row, version, outputs...), and which versions are exact."""
        spend(self.seconds * count)
        problem = self.problem.copy()
        problem.vary({i: _version_fastest(table) for i, table in tables.items()}, count)
        with all_cores():
            parts = in_parallel(lambda plan: _forward(plan, problem), self.plans)
        is_doubtful = np.concatenate([values for values, _ in parts]) < LEAST_EXACT
        if is_doubtful.any():
            is_doubtful &= self._is_possible(memory)[:, None]
        with np.errstate(divide="ignore"):
            logs = np.concatenate([np.log(values) + scale for values, scale in parts])
        return logs, np.asarray(~is_doubtful.swapaxes(0, 1).reshape(count, -1).any(axis=1))

    def _is_possible(self, memory: float) -> NDArray[np.bool_]:
        """Tell which results can be other than 0, in any version at all."""
        if self._possible is None:
            problem, tables = self.problem.copy(), self.problem.tables
            problem.vary({i: np.ones((1, *tables[i].shape)) for i in self.varied}, 1)
            self._possible = log_joint(problem, self.batch, memory)[:, 0] > -np.inf
        return self._possible


def _overhead(plan: Plan) -> float:
    """Estimate each version's share of the time that Python needs to run a plan."""
    return len(plan.contractions) * _PER_CONTRACTION / MOST_AT_ONCE


def _seconds(plan: Plan) -> float:
    """Estimate the time that a plan takes for each version."""
    sizes, products = plan.subproblem.problem.sizes, 0
    for number, (a, b, keep) in enumerate(plan.contractions, len(plan.subproblem.scopes)):
        summed = (plan.scopes[a] | plan.scopes[b]) - keep
        products += plan.entries(number) * (1 + math.prod([sizes[v] for v in summed]))
    return _overhead(plan) + min(products, 10**300) * _PER_PRODUCT


def _split(plan: Plan, total: int, usual: float, is_patient: bool = True) -> list[Plan]:
    """Halve a plan's batch while that saves time. A gain may show only in the quarters."""
    problem, batch, seconds = plan.subproblem.problem, plan.subproblem.batch, _seconds(plan)
    planning = PER_PLANNED * len(plan.contractions)
    has_little_to_gain = min(seconds, usual) * total < _SPLIT_AT * planning
    if len(batch) == 1 or has_little_to_gain or seconds < 3 * _overhead(plan):
        return [plan]
    halves = [Plan(Subproblem(problem, half), careful=True) for half in batch.halves()]
    pays = sum(map(_seconds, halves)) < _WORTHWHILE * seconds
    if not pays and not is_patient:
        return [plan]
    plans = [
        part for half in halves for part in _split(half, total, usual / 2, is_patient and pays)
    ]
    return plans if sum(map(_seconds, plans)) < seconds else [plan]


def _version_fastest(tables: Array) -> Array:
    """Lay the first axis out in memory as if it were the last."""
    flat = np.asfortranarray(tables.reshape(len(tables), -1))
    return flat.reshape(tables.shape)


def _forward(plan: Plan, problem: Problem) -> tuple[Array, float]:
    """Return the result by (row, version, outputs...), and the logarithm of its scale."""
    batch, version = plan.subproblem.batch, problem.outputs[0]
    subproblem = Subproblem(problem, batch)
    by_variable = dict(zip(subproblem.kept, subproblem.potentials(), strict=True))
    soft = {o.variable for o in problem.observations if o.state is None or o.variants is None}
    scale = 0.0
    for variable, potential in by_variable.items():
        if variable in soft or potential.dynamic_range == LOGARITHMS:
            scale += _normalise(potential, variable)
    potentials = dict(enumerate(by_variable[variable] for variable in plan.subproblem.kept))
    for number, (a, b, keep) in enumerate(plan.contractions, len(potentials)):
        potentials[number] = _contract(potentials.pop(a), potentials.pop(b), keep, version, batch)
    (root,) = potentials.values()
    root = _contract(root, by_variable[version], set(root.variables), version, batch)
    values = root.values.transpose(0, *[root.variables.index(v) + 1 for v in problem.outputs])
    if root.key is None:
        return values.repeat(len(batch), axis=0), scale
    return values.take(batch.variant_of_each_row(root.key), axis=0), scale


def _normalise(potential: Potential, variable: int) -> float:
    """Scale likelihoods so that no row sums to over 1, and return the logarithm of the divisor."""
    values, shift = potential.values, 0.0
    if potential.dynamic_range == LOGARITHMS:
        shift = float(values.max(initial=0.0))
        values = np.exp(values - shift)
    sums = values.sum(axis=-1) if variable in potential.variables else values
    most = float(sums.max(initial=1.0))
    potential.values = values / most
    return shift + math.log(most)


def _contract(a: Potential, b: Potential, keep: Set[int], version: int, batch: Batch) -> Potential:
    """Multiply two potentials, and sum out all but the version and the variables in `keep`."""
    sizes = dict(zip(a.variables, a.values.shape[1:], strict=True))
    sizes.update(zip(b.variables, b.values.shape[1:], strict=True))
    variables = [v for v in sizes if v in keep and v != version]
    if version in sizes:
        variables.append(version)
    labels = {variable: label for label, variable in enumerate(sizes, 1)}
    of_a, of_b, of_result = (
        [labels[v] for v in vs] for vs in (a.variables, b.variables, variables)
    )
    shape = [sizes[variable] for variable in variables]
    left, right, key = a.values, b.values, b.key if a.key is None else a.key
    if a.key is not None and b.key is not None:
        key, from_a, from_b = batch.merge(a.key, b.key, len(left), len(right))
        if left[0].size + right[0].size > _MOST_GATHERED:
            values = np.empty((len(from_a), *shape))
            for row, (i, j) in enumerate(zip(from_a, from_b, strict=True)):
                operands: list[Any] = [left[i], of_a, right[j], of_b, of_result]
                np.einsum(*operands, out=values[row, ...])
            return Potential(variables, values, 0.0, key)
        left, right = left[from_a], right[from_b]
    values = np.empty((max(len(left), len(right)), *shape))
    operands = [left, [0, *of_a], right, [0, *of_b], [0, *of_result]]
    np.einsum(*operands, out=values)
    return Potential(variables, values, 0.0, key)
