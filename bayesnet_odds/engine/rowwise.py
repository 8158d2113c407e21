"""The posterior of every potential's variables, in each of many rows of data.

The row is one more variable, which is left unsummed. So one forward and one backward pass serve all
the rows, and one plan serves every step of EM.
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from bayesnet_odds.engine.batch import Prefixes
from bayesnet_odds.engine.contraction.potential import LOGARITHMS, Potential, contract
from bayesnet_odds.engine.passes import backward
from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.problem import Problem, Subproblem
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network


class Rowwise(Subproblem):
    """A product of potentials over some `scopes`, in which each variable comes at least twice.

    The row is the variable after the network's own, and is last in any scope that has it.
    """

    def __init__(self, network: Network, scopes: Sequence[Sequence[int]], rows: int) -> None:
        self.problem, self.batch = Problem(network), Prefixes([], 0, 1)
        self.row = self.problem.add((), np.ones(rows))
        self.problem.outputs = [self.row]
        self.scopes, self.sizes = list(map(tuple, scopes)), self.problem.sizes
        self.switch_counts = [0] * len(scopes)
        self._potentials: list[Potential] = []
        self.plan = Plan(self, careful=True)

    def shapes(self) -> Hashable:
        return tuple(self.scopes), tuple(self.sizes)

    def potentials(self) -> list[Potential]:
        return self._potentials.copy()

    def posteriors(
        self, potentials: list[Potential], wanted: Sequence[int]
    ) -> tuple[Array, list[Array]]:
        """Return ln of each row's sum, and the shares of it by (a wanted scope..., row)."""
        self._potentials = potentials
        root, derivatives = backward(self.plan, wanted)
        self._potentials, shares = [], []
        for number, derivative in zip(wanted, derivatives, strict=True):
            axes = [*[v for v in self.scopes[number] if v != self.row], self.row]
            joint = contract(derivative, potentials[number], set(axes), self.batch)
            shares.append(_shares(joint, axes))
        return root.logs_along([self.row])[0], shares


def _shares(joint: Potential, axes: list[int]) -> Array:
    """Scale each row of data to a sum of 1, or leave it at 0 if it is impossible."""
    values = joint.values[0].transpose([joint.variables.index(v) for v in axes])
    flat = np.ascontiguousarray(values).reshape(-1, values.shape[-1])
    if joint.dynamic_range == LOGARITHMS:
        flat = np.exp(flat - _peaks(flat))
    sums = flat.sum(axis=0)
    return np.reshape(flat / np.where(sums > 0, sums, 1.0), values.shape)


def from_logs(variables: Sequence[int], logs: Array) -> tuple[Potential, Array]:
    """Make a potential that peaks at 1 in each row, and return ln of what was divided out."""
    peaks = _peaks(logs.reshape(-1, logs.shape[-1]))
    logs = logs - peaks
    spread = -float(logs.min(where=logs > -np.inf, initial=0.0)) / math.log(10)
    if spread > 100:
        return Potential(list(variables), logs[None], LOGARITHMS), peaks
    return Potential(list(variables), np.exp(logs)[None], spread), peaks


def _peaks(logs: Array) -> Array:
    peaks = logs.max(axis=0)
    return np.where(peaks > -np.inf, peaks, 0.0)
