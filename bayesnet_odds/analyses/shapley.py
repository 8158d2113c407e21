"""Each step's weight averaged over all orders: its Shapley value.

Weights add across clusters, so each cluster is shared out by itself: exactly from all its
subsets if it is small, and otherwise from sampled orders, each paired with its reverse.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesnet_odds.analyses.decompose import Derived, decompose
from bayesnet_odds.analyses.result import ByName, json_log, whole_number
from bayesnet_odds.analyses.subsets import Weigher
from bayesnet_odds.engine.allowance import paced
from bayesnet_odds.engine.progress import track
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array, FrozenList
from bayesnet_odds.model.names import counted, listing

EXACT_UP_TO = 16
ORDERS = 200


@dataclass(frozen=True, repr=False)
class Shares(Derived):
    """The total weight shared among the steps. After an exclusion, every share is ``None``."""

    COLUMNS = ("name", "weight", "standard_error")
    TEXT_COLUMNS = ("name",)

    weights: ByName[float | None]
    standard_errors: ByName[float | None]
    estimated: FrozenList[str]  # the steps whose shares were sampled
    excluded_by: FrozenList[str]
    notes: tuple[str, ...]

    def records(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "weight": weight, "standard_error": self.standard_errors[name]}
            for name, weight in self.weights.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "weight": json_log(self.weight),
            "weights": dict(self.weights),
            "standard_errors": dict(self.standard_errors),
            "estimated": list(self.estimated),
            "excluded_by": list(self.excluded_by),
            "notes": list(self.notes),
        }


def shapley(case: Case, *, seed: int = 0, memory: float | None = None) -> Shares:
    """Share the total weight among the steps, in a way that does not depend on their order.

    Exact for clusters of up to 16 steps. Larger ones are estimated from 200 orders drawn with
    `seed`, and have standard errors. The shares sum to the total either way.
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
    for cluster in weigher.clusters:
        if len(cluster) == 1:
            weights[cluster] = weigher.alone[cluster]
        elif len(cluster) <= EXACT_UP_TO:
            weights[cluster] = _exact(weigher, cluster)
        else:
            weights[cluster], errors[cluster] = _sampled(weigher, cluster, rng)
    sampled = sorted(
        i for cluster in weigher.clusters if len(cluster) > EXACT_UP_TO for i in cluster
    )
    note = (
        f"The shares of {counted(len(sampled), 'step')} are estimates from {ORDERS} random "
        f"orders, as more than {EXACT_UP_TO} of them depend on each other."
    )
    shares, spreads = (
        ByName[float | None](zip(names, c.tolist(), strict=True)) for c in (weights, errors)
    )
    estimated = FrozenList(names[step] for step in sampled)
    notes = (note,) if sampled else ()
    return Shares(result, shares, spreads, estimated, FrozenList(), notes)


def _exact(weigher: Weigher, cluster: list[int]) -> Array:
    count = len(cluster)
    members = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
    weights = weigher.weigh(np.where(members, cluster, -1))
    # The chance that just these others come before a step; the last entry is never used.
    chance = np.array([*(1 / (count * math.comb(count - 1, k)) for k in range(count)), 0])
    sizes = members.sum(axis=1)
    with_step, without_step = weights * chance[sizes - 1], weights * chance[sizes]
    return np.asarray((with_step + without_step) @ members - without_step.sum())


def _sampled(weigher: Weigher, cluster: list[int], rng: np.random.Generator) -> tuple[Array, Array]:
    draws = np.zeros((ORDERS // 2, len(cluster)))
    for draw in paced(track(list(draws), "Sampling orders"), len(draws)):
        places = rng.permutation(len(cluster))
        for order in (places, places[::-1]):
            draw[order] += np.diff(weigher.along([cluster[place] for place in order])) / 2
    return draws.mean(axis=0), draws.std(axis=0, ddof=1) / math.sqrt(len(draws))


def _excluders(weigher: Weigher) -> list[int]:
    """Return the steps that exclude alone or, if none does, a minimal set that does together."""
    if alone := np.flatnonzero(np.isinf(weigher.alone)).tolist():
        return list(alone)
    needed: list[int] = []
    rest = list(range(len(weigher.names)))
    while (row := int(np.isinf(weigher.along([*needed, *rest])).argmax()) - len(needed)) > 0:
        needed, rest = [rest[row - 1], *needed], rest[: row - 1]
    return needed
