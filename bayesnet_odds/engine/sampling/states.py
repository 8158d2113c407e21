"""Draw the states of the variables that findings depend on, by running a plan backwards.

The forward pass keeps every potential. Each contraction summed some variables out. Going back from
the root, those are drawn in proportion to the terms of that sum, given all that was drawn before.
No draw is rejected or weighted, so improbable findings cost no more than probable ones.
"""

import math
from collections.abc import Sequence

import numpy as np

from bayesnet_odds.engine.batch import Key
from bayesnet_odds.engine.contraction.potential import Potential, contract
from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.planning.schedule import is_costly, is_settled
from bayesnet_odds.engine.planning.search import greedy_plan, searched
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources.memory import budget, room_left
from bayesnet_odds.model.frozen import Array

BLOCK = 2**20
"""How many entries are worked on at a time."""

States = dict[int, Key]


class BackwardSampler:
    """Draws the variables that a subproblem with one row sums out.

    Attributes
    ----------
    is_possible
        Whether the findings have a probability above 0, as they must for `draw`.
    """

    def __init__(self, subproblem: Subproblem, memory: float | None) -> None:
        self._subproblem, self._plan = subproblem, _plan(subproblem, budget(memory))
        need = self._plan.peak_bytes(backward=True)
        room_left(memory, need, "drawing exactly", ", or drop findings")
        self._potentials = potentials = subproblem.potentials()
        for a, b, keep in self._plan.contractions:
            potentials.append(contract(potentials[a], potentials[b], keep, subproblem.batch))
        self.is_possible = not potentials or bool(potentials[-1].logs_along([])[0] > -np.inf)

    def draw(self, rows: int, rng: np.random.Generator) -> States:
        """Return the states of the fixed variables, and of those that the plan sums out."""
        sizes, scopes = self._subproblem.sizes, self._plan.scopes
        states = {v: np.full(rows, state) for v, state in self._subproblem.fixed.items()}
        for a, b, keep in reversed(self._plan.contractions):
            if not (summed := sorted((scopes[a] & scopes[b]) - keep)):
                continue
            (left, of_left), (right, of_right) = (
                self._lines(self._potentials[side], summed, states, rows) for side in (a, b)
            )
            pairs, pair_of_row = np.unique(of_left * len(right) + of_right, return_inverse=True)
            drawn, step = np.empty(rows, np.intp), 1 + BLOCK // left.shape[1]
            for start in range(0, len(pairs), step):
                i, j = np.divmod(pairs[start : start + step], len(right))
                some = (pair_of_row >= start) & (pair_of_row < start + step)
                drawn[some] = pick(
                    relative_weights(left[i] + right[j]), pair_of_row[some] - start, rng
                )
            each = np.unravel_index(drawn, [sizes[variable] for variable in summed])
            states.update(zip(summed, each, strict=True))
        return states

    def _lines(
        self, potential: Potential, summed: list[int], states: States, rows: int
    ) -> tuple[Array, Key]:
        """Return a potential as lines of logarithms over the `summed`, and each row's line."""
        sizes = self._subproblem.sizes
        known = [variable for variable in potential.variables if variable not in summed]
        logs = potential.logs_along([*known, *summed])
        depth = math.prod(sizes[variable] for variable in summed)
        return logs.reshape(-1, depth), line_of_each_row(known, sizes, states, rows)


def _plan(subproblem: Subproblem, memory: float) -> Plan:
    """Plan without pruning, which merges states that a draw must tell apart."""
    plan = Plan(subproblem)
    if not is_costly(plan) or is_settled(plan):
        return plan
    rivals = plan, Plan(subproblem, careful=True), greedy_plan(subproblem)
    plan = min(rivals, key=lambda rival: rival.seconds)
    return plan if plan.peak_bytes(backward=True) < memory else searched(plan)


def line_of_each_row(
    variables: Sequence[int], sizes: Sequence[int], states: States, rows: int
) -> Key:
    """Number the combinations of some variables' states, as a flattened table does."""
    lines = np.zeros(rows, np.intp)
    for variable in variables:
        lines = lines * sizes[variable] + states[variable]
    return lines


def relative_weights(logs: Array) -> Array:
    """Return weights in proportion to the exponentials of each line, safe from underflow."""
    return np.asarray(np.exp(logs - np.maximum(logs.max(axis=-1, keepdims=True), -1e300)))


def pick(weights: Array, lines: Key, rng: np.random.Generator) -> Key:
    """Draw a state for each row, in proportion to the `weights` in its line."""
    below, count = weights.cumsum(axis=1), weights.shape[1]
    below /= np.where(below[:, -1:] > 0, below[:, -1:], 1)
    chances, starts = rng.random(len(lines)), lines * count
    states = np.zeros(len(lines), np.intp)
    for bit in reversed(range((count - 1).bit_length())):  # a binary search in every row at once
        further = np.minimum(states + (1 << bit), count)
        states = np.where(below.take(starts + further - 1) <= chances, further, states)
    return states
