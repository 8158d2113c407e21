"""Sum over the causes of several noisy nodes in one order that they all share.

The running sum has one axis for each noisy node that is *open*: some of its causes have been
visited, and some not. The axis holds the strongest state drawn so far. So k findings that are
present cost at most 2 ** k for each cause, and only positive numbers are ever added.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Set
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.kinds.noisy import Gates

if TYPE_CHECKING:
    from bayesnet_odds.engine.planning.plan import Plan
    from bayesnet_odds.engine.problem import Problem

MOST_OPEN_BITS = 32
"""log2 of the widest running sum. Past it, sparse causes are left in their written order."""

_DENSE = 8  # shared causes for each node, from which a search finds nothing better than this order
_SETTLED_SECONDS = 0.3  # for each row, below which a search would lose more than it gains
_MOST_NODES = 128  # only a sparse network can have more, and any planner will do for that
_MATRIX_BITS = 10  # log2 of the largest matrix that takes several gates of a cause at once
_LAST = 1e200  # a score that follows any other


class CauseOrder(NamedTuple):
    """The `causes`, and the turn of each cause or gate in an elimination.

    `bits` is log2 of the widest running sum. The causes are dense if the nodes share many.
    """

    causes: Set[int]
    turns: Mapping[int, int]
    bits: float
    is_dense: bool

    def settles(self, plan: Plan) -> bool:
        """Tell whether a plan is cheap, or no wider than dense causes make any plan."""
        if plan.seconds < _SETTLED_SECONDS * len(plan.subproblem.batch):
            return True
        return self.is_dense and math.log2(max(plan.sizes)) <= self.bits + _MATRIX_BITS

    def score(
        self, usual: Callable[[int], float], neighbours: Mapping[int, Set[int]]
    ) -> Callable[[int], float]:
        """Return a planner's score, under which causes and gates go in their turns.

        Any other variable goes as soon as that would not link two causes that are still to come.
        """

        def score(variable: int) -> float:
            if variable in self.turns:
                return _LAST * (1 + self.turns[variable])
            if len(neighbours[variable] & self.causes) > 1:
                return math.inf
            return usual(variable)

        return score


def order_causes(
    problem: Problem,
    families: list[tuple[int, ...]],
    chains: Mapping[int, Gates],
    parents: Mapping[int, tuple[int, ...]],
    fixed: Set[int],
) -> CauseOrder | None:
    """Choose the order, and link the gates of the `chains` in it by changing their `families`.

    `parents` has the variables that count, and the states of those in `fixed` are known.
    """
    if not 1 < len(chains) <= _MOST_NODES:
        return None
    written = problem.network.variables
    draws: dict[int, dict[int, list[int]]] = defaultdict(dict)  # by cause, and then by node
    for node, gates in chains.items():
        for draw in gates.draws:
            for cause in written[draw].family[:-1]:
                if cause not in fixed:
                    draws[cause].setdefault(node, []).append(draw)
                    break
    # An added root picks among versions of the tables, which must share the order of one version.
    ordinary = {
        child: tuple([parent for parent in above if parent < len(written) or parents[parent]])
        for child, above in parents.items()
        if child not in chains
    }
    links = _links(problem, draws, ordinary, fixed)
    # A cause that is linked to nothing else is summed on its own, at the start of its chain.
    shared = {cause: links[cause] for cause in draws if len(links[cause]) > 1}
    if not shared:
        return None
    order, widest = _narrow_order(problem, shared)
    is_dense = sum(len(draws[c]) for c in shared if len(draws[c]) > 1) >= _DENSE * len(chains)
    if widest > MOST_OPEN_BITS and not is_dense:
        return None
    ordered = {draw for cause in order for some in draws[cause].values() for draw in some}
    unused = {node: iter(gates.gates) for node, gates in chains.items()}
    strongest: dict[int, int] = {}  # for each node, the variable at the end of its chain so far

    def extend(node: int, some: list[int]) -> None:
        for draw in some:
            if node in strongest:
                gate = next(unused[node])
                families[gate] = (strongest[node], draw, gate)
                strongest[node] = gate
            else:
                strongest[node] = draw

    for node, gates in chains.items():
        rest = [draw for draw in gates.draws if draw not in ordered]
        extend(node, sorted(rest, key=lambda draw: written[draw].family[:-1]))
    opened: set[int] = set()
    turns: list[int] = []
    for cause in order:
        nodes = draws[cause].keys()
        fresh = [strongest[node] for node in nodes if node not in opened and node in strongest]
        old = [strongest[node] for node in nodes if node in opened]
        # Summing out the cause makes one matrix of its gates. Any that would not fit go before.
        bits = sum(math.log2(problem.sizes[node]) * (1 + (node in opened)) for node in nodes)
        turns += fresh
        while old and bits > _MATRIX_BITS:
            turns.append(old.pop())
            bits -= 2 * math.log2(problem.sizes[turns[-1]])
        turns += [cause, *old]
        for node in nodes:
            extend(node, draws[cause][node])
        opened.update(nodes)
    for node in chains:
        families[node] = (strongest[node], node)
    places = {variable: turn for turn, variable in enumerate(turns)}
    return CauseOrder(set(order), places, widest, is_dense)


def _links(
    problem: Problem,
    draws: Mapping[int, Mapping[int, list[int]]],
    parents: Mapping[int, tuple[int, ...]],
    fixed: Set[int],
) -> dict[int, set[int]]:
    """Return, for each cause, the variables through which it may be linked to others.

    Those are its noisy nodes, and its neighbours among the ordinary variables of `parents`.
    """
    links = {cause: set(nodes) for cause, nodes in draws.items()}
    outputs = set(problem.outputs)
    for child, above in parents.items():
        if child in links:
            links[child].update(set(above) - fixed, outputs & {child})
        if child in outputs or len(above) > 1:
            for cause in links.keys() & above:
                links[cause].add(child)
        elif child in links:
            for cause in links.keys() & above:
                links[cause].add(cause)
    return links


def _narrow_order(problem: Problem, links: Mapping[int, Set[int]]) -> tuple[list[int], float]:
    """Return an order of the causes, and the most bits that it leaves open at once.

    Each next cause is the one that opens the fewest links, and comes nearest to closing others.
    """
    causes, variables = list(links), sorted(set().union(*links.values()))
    columns = {variable: column for column, variable in enumerate(variables)}
    has_link = np.zeros((len(causes), len(variables)))
    for row, cause in zip(has_link, causes, strict=True):
        row[[columns[variable] for variable in links[cause]]] = 1
    bits = np.log2([problem.sizes[variable] for variable in variables])
    is_output = np.isin(variables, problem.outputs)

    def greedy(to_open: Array) -> tuple[list[int], list[float]]:
        left = np.where(is_output, np.inf, has_link.sum(axis=0))  # an output is never closed
        taken, order, widths = np.zeros(len(causes)), [], []
        for _ in causes:
            best = (has_link @ (to_open - bits / np.maximum(left, 1)) + taken).argmin()
            order.append(causes[best])
            taken[best] = np.inf
            left -= has_link[best]
            to_open[has_link[best] > 0] = 0
            widths.append(bits[(to_open == 0) & (left > 0)].sum())
        return order, widths

    tries = [greedy(bits.copy())]
    if is_output.any():  # opening the outputs last is better, unless that keeps many nodes open
        tries.append(greedy(np.where(is_output, bits.sum(), bits)))
    order, widths = min(tries, key=lambda tried: np.logaddexp2.reduce(tried[1]))
    return order, max(widths)
