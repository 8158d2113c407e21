"""Each step's weight averaged over all orders: its Shapley value.

Weights add across clusters, so each cluster is shared out by itself: exactly from all its
subsets if it is small, and otherwise from sampled orders. Those come in Latin squares, which put
every step at every place: of many redundant findings only the first few count, and plain random
orders would never put most of them there.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Derived
from bayesnet_odds.analyses.result import ByName
from bayesnet_odds.engine.resources.allowance import paced
from bayesnet_odds.engine.resources.memory import room_left
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.inference.arguments import whole_number
from bayesnet_odds.inference.impossible import minimal_set
from bayesnet_odds.inference.subsets import Indices, Weigher
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array, FrozenList
from bayesnet_odds.model.names import counted, listing

EXACT_UP_TO = 16
_LEAST_ROWS = 100  # of all the squares together
_BYTES_PER_SUBSET = 100
_ROUNDING = 1e-12


@dataclass(frozen=True, repr=False)
class Shares(Derived):
    """The total weight shared among the steps: the result of `shapley`.

    Attributes
    ----------
    decomposition : Decomposition
        The decomposition of the same case.
    weights : mapping of str to float or None
        Each step's share. If a hypothesis is ruled out, every share is ``None``.
    standard_errors : mapping of str to float or None
        The standard error of each share; 0 where it is exact.
    estimated : list of str
        The steps whose shares come from random orders.
    excluded_by : list of str
        The steps that rule out a hypothesis alone or, if none does, a minimal set that does.
    notes : tuple of str
        Sentences on how to read the result.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> witness = bo.Node("Witness", parents="Event", table={"Event=yes": 0.9, "else": 0.09})
    >>> papers = [bo.Node(name, parents="Witness", table=[[1, 0], [0, 1]]) for name in "AB"]
    >>> network = bo.Network([bo.Node("Event", table=0.01), witness, *papers])
    >>> case = bo.Case(network, "Event=yes", evidence={"A": "yes", "B": "yes"})
    >>> found = bo.shapley(case)
    >>> round(sum(found.weights.values()), 6), round(found.weight, 6), found.estimated
    (1.0, 1.0, [])
    """

    FIELDS = "weight weights standard_errors estimated excluded_by notes"
    COLUMNS = ("name", "weight", "standard_error")

    weights: ByName[float | None]
    standard_errors: ByName[float | None]
    estimated: FrozenList[str]
    excluded_by: FrozenList[str]
    notes: tuple[str, ...]

    def _table(self) -> Iterable[Iterable[Any]]:
        return zip(self.weights, self.weights.values(), self.standard_errors.values(), strict=True)


def shapley(case: Case, *, seed: int = 0, memory: float | None = None) -> Shares:
    r"""Share the total weight among the steps, in a way that does not depend on their order.

    A step's share is its weight averaged over all orders of the :math:`m` steps. With :math:`w(S)`
    the weight of a set of steps, that is the Shapley value

    .. math::

        \phi_k = \sum_{S \not\ni k} \frac{|S|! \, (m - |S| - 1)!}{m!} \, [w(S \cup \{k\}) - w(S)].

    It is exact where up to 16 steps depend on each other. For more, it is estimated from random
    orders, which put every step at every place at least twice. The shares sum to the total either
    way.

    Parameters
    ----------
    case : Case
        The network, the two hypotheses and the findings.
    seed : int, default 0
        The seed of the random orders.
    memory : float, optional
        The budget in bytes; by default 2 GiB.

    Returns
    -------
    Shares
        Each step's share, with a standard error if it is an estimate.

    References
    ----------
    - Shapley, L. S. (1953). A value for n-person games. *Contributions to the Theory of Games* II,
      307-317.
    - Castro, J., Gómez, D. and Tejada, J. (2009). Polynomial calculation of the Shapley value
      based on sampling. *Computers & Operations Research* 36, 1726-1730.

    Examples
    --------
    Two papers repeat one witness, so each gets half of the weight.

    >>> import bayesnet_odds as bo
    >>> witness = bo.Node("Witness", parents="Event", table={"Event=yes": 0.9, "else": 0.09})
    >>> papers = [bo.Node(name, parents="Witness", table=[[1, 0], [0, 1]]) for name in "AB"]
    >>> network = bo.Network([bo.Node("Event", table=0.01), witness, *papers])
    >>> case = bo.Case(network, "Event=yes", evidence={"A": "yes", "B": "yes"})
    >>> {name: round(share, 6) for name, share in bo.shapley(case).weights.items()}
    {'A': 0.5, 'B': 0.5}
    """
    rng = np.random.default_rng(whole_number(seed, "seed"))
    result = decompose(case, memory=memory)
    weigher = result.weigher()
    names = weigher.names
    if math.isinf(result.weight):
        culprits = FrozenList(names[step] for step in _excluders(weigher))
        nothing: ByName[float | None] = ByName(dict.fromkeys(names))
        note = (
            f"{'H1' if result.weight < 0 else 'H2'} is ruled out by {listing(culprits, most=5)}, "
            "and an infinite weight cannot be shared."
        )
        return Shares(result, nothing, nothing, FrozenList(), culprits, (note,))
    weights, errors = np.zeros(len(names)), np.zeros(len(names))
    sampled: list[int] = []
    for cluster in weigher.clusters:
        if len(cluster) == 1:
            weights[cluster] = weigher.alone[cluster]
        elif len(cluster) <= EXACT_UP_TO:
            weights[cluster] = _exact(weigher, cluster)
        else:
            weights[cluster], errors[cluster] = _sampled(weigher, cluster, rng)
            sampled += cluster
    note = (
        f"The shares of {counted(len(sampled), 'step')} are estimates from random "
        f"orders, as more than {EXACT_UP_TO} of them depend on each other."
    )
    shares = ByName[float | None](zip(names, weights.tolist(), strict=True))
    spreads = ByName[float | None](zip(names, errors.tolist(), strict=True))
    estimated = FrozenList(names[step] for step in sorted(sampled))
    return Shares(result, shares, spreads, estimated, FrozenList(), (note,) if sampled else ())


def _exact(weigher: Weigher, cluster: list[int]) -> Array:
    count = len(cluster)
    need = 2**count * (len(weigher.names) + _BYTES_PER_SUBSET)
    room_left(weigher.memory, need, f"sharing among {count} steps", ", or group them")
    subsets = np.arange(2**count)  # step i of the cluster is bit i
    members = np.zeros((2**count, len(weigher.names)), dtype=bool)
    for bit, step in enumerate(cluster):
        members[:, step] = subsets >> bit & 1
    weights = weigher.run(members).weights(weigher.rows)
    # The chance that just these others come before a step; the last entry is never used.
    chance = np.array([*(1 / (count * math.comb(count - 1, k)) for k in range(count)), 0])
    sizes = members.sum(axis=1)
    with_step, without_step = weights * chance[sizes - 1], weights * chance[sizes]
    both = with_step + without_step
    return np.array([both @ members[:, step] - without_step.sum() for step in cluster])


def _sampled(weigher: Weigher, cluster: list[int], rng: np.random.Generator) -> tuple[Array, Array]:
    """Return shares and standard errors, from squares of orders in which places are the strata."""
    count = len(cluster)
    room_left(weigher.memory, 32 * count**2, f"sharing among {count:,} steps", ", or group them")
    squares = max(2, math.ceil(_LEAST_ROWS / count))
    rows = [order for _ in range(squares) for order in _latin_square(count, rng)]
    places, members = np.arange(count), np.array(cluster)
    means, scatter = np.zeros((2, count, count))  # by (step, place), kept as Welford does

    def gains(order: Indices) -> Array:
        return np.diff(weigher.along(members[order].tolist()))

    for row, order in enumerate(paced(track(rows, "Sampling orders"), len(rows))):
        found = gains(order)
        if count <= _LEAST_ROWS:  # the reverse order cancels any effect of mere pairs
            found = (found + gains(order[::-1])[::-1]) / 2
        change = found - means[order, places]
        means[order, places] += change / (row // count + 1)
        scatter[order, places] += change * (found - means[order, places])
    variances = scatter.sum(axis=1) / (squares * (squares - 1) * count**2)
    # A step's own draws can miss a rare neighbour that matters. The draws of all the steps do not.
    return means.mean(axis=1), np.sqrt(variances + variances.mean()) + _ROUNDING


def _latin_square(count: int, rng: np.random.Generator) -> Indices:
    """Return `count` random orders, which between them put every step at every place."""
    shifts = np.add.outer(np.arange(count), rng.permutation(count))
    return rng.permutation(count).take(shifts, mode="wrap")


def _excluders(weigher: Weigher) -> list[int]:
    """Return the steps that exclude alone or, if none does, a minimal set that does together."""
    if alone := np.flatnonzero(np.isinf(weigher.alone)).tolist():
        return list(alone)

    def shortest_prefix(needed: list[int], rest: list[int]) -> int:
        return int(np.isinf(weigher.along([*needed, *rest])).argmax()) - len(needed)

    return minimal_set(list(range(len(weigher.names))), shortest_prefix)
