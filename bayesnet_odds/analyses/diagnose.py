"""How much multiplying the findings as if independent would get wrong, and why.

With w(S) the weight of a set of steps, the *naive* weight is the sum of w({i}), and a pair's
*interaction* is w({a, b}) − w({a}) − w({b}). *Conflict* is the measure of Jensen, Chamberlain,
Nordahl and Jensen (1990): log10 of the product of each P(step) over P(all steps).
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.decompose import Decomposition, decompose
from bayesnet_odds.analyses.independence import separator
from bayesnet_odds.analyses.joint import missing_priors
from bayesnet_odds.analyses.result import Result, defined, json_log
from bayesnet_odds.analyses.subsets import Numbers, Weighed, Weigher, naive_weight
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.errors import TooLargeError
from bayesnet_odds.model.frozen import Array, FrozenList
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.numbers import NOISE, direction
from bayesnet_odds.model.scales import strength

MOST_PAIRS = 125_000
"""Within clusters: one of 500 steps."""

PAIRS_TRACED = 20
"""The largest pairs, for which `to_dict` works out `through`."""

_KINDS = ("reversing", "redundant", "synergistic")
_ASSUMED = (
    "No findings interact. That is what the network assumes, not something it has shown. If some "
    "share a source, give them a common parent, as in 'bayesnet-odds example shared_source'."
)


class Standing(NamedTuple):
    """A step's weight by itself, at its place in the chain, and after all the others."""

    name: str
    alone: float
    in_order: float | None
    last: float | None


class Pair(NamedTuple):
    """Two steps whose joint weight is not the sum of their own."""

    a: str
    b: str
    interaction: float
    kind: str  # "redundant", "synergistic" or "reversing"
    case: Case

    @property
    def through(self) -> list[str]:
        """A minimal set of nodes that would make the two independent; empty if there is none."""
        return list(separator(self.case, self.case.steps[self.a], self.case.steps[self.b]))

    def __repr__(self) -> str:
        return f"Pair({self.a!r}, {self.b!r}, {self.interaction:.3g}, {self.kind!r})"


@dataclass(frozen=True, repr=False)
class Diagnosis(Result):
    """The true weight against the naive one, with the steps and pairs that make the difference."""

    COLUMNS = Standing._fields
    TEXT_COLUMNS = ("name",)

    case: Case
    decomposition: Decomposition
    naive_weight: float
    steps: tuple[Standing, ...]
    pairs: tuple[Pair, ...]
    clusters: FrozenList[FrozenList[str]]
    conflict: float | None
    worst_fit: str | None  # where the conflict is positive
    notes: tuple[str, ...]

    @property
    def weight(self) -> float:
        return self.decomposition.weight

    @property
    def strength(self) -> str:
        return self.decomposition.strength

    @property
    def naive_strength(self) -> str:
        return strength(self.naive_weight, self.case.scale)

    @property
    def changes_band(self) -> bool:
        return self.naive_strength != self.strength

    @property
    def changes_direction(self) -> bool:
        return direction(self.naive_weight) != direction(self.weight)

    @property
    def gap(self) -> float | None:
        """``weight - naive_weight``: what all the interactions add up to."""
        return defined(self.weight - self.naive_weight)

    @property
    def unexplained(self) -> float | None:
        """The part of `gap` that only three or more steps together account for."""
        gap = self.gap
        return None if gap is None else defined(gap - sum(pair.interaction for pair in self.pairs))

    @property
    def dominant(self) -> str | None:
        """The step with over two thirds of the weight on the favoured side, if there is one.

        A step's part is the mean of `alone` and `last`, which does not depend on the order.
        """
        side = direction(self.weight)
        parts = {step.name: max(0, side * (step.alone + (step.last or 0))) for step in self.steps}
        name = max(parts, key=parts.__getitem__, default=None)
        rest = sum(part for other, part in parts.items() if other != name)
        return name if name is not None and parts[name] > 2 * rest + NOISE else None

    def records(self) -> list[dict[str, Any]]:
        return [
            {"name": name, **dict(zip(self.COLUMNS[1:], map(json_log, weights), strict=True))}
            for name, *weights in self.steps
        ]

    def to_dict(self) -> dict[str, Any]:
        pairs = [
            {
                "a": pair.a,
                "b": pair.b,
                "interaction": json_log(pair.interaction),
                "kind": pair.kind,
                "through": pair.through if place < PAIRS_TRACED else None,
            }
            for place, pair in enumerate(self.pairs)
        ]
        weights = ("weight", "naive_weight", "gap", "unexplained", "conflict")
        words = ("strength", "naive_strength", "changes_band", "changes_direction", "dominant")
        return {
            **{key: json_log(getattr(self, key)) for key in weights},
            **{key: getattr(self, key) for key in (*words, "worst_fit")},
            "notes": list(self.notes),
            "steps": self.records(),
            "pairs": pairs,
            "clusters": [list(cluster) for cluster in self.clusters],
        }


def diagnose(case: Case, *, memory: float | None = None) -> Diagnosis:
    """Find how much evidence independence would count twice, by which steps, and through what.

    Examples
    --------
    >>> from bayesnet_odds import Network, Node
    >>> witness = Node("Witness", parents=["Event"], table={"Event=yes": 0.9, "else": 0.09})
    >>> papers = [Node(name, parents=["Witness"], table=[[1, 0], [0, 1]]) for name in "AB"]
    >>> network = Network([Node("Event", table=0.01), witness, *papers])
    >>> found = diagnose(Case(network, "Event=yes", evidence={"A": "yes", "B": "yes"}))
    >>> round(found.weight, 9), round(found.naive_weight, 9), found.pairs[0].through
    (1.0, 2.0, ['Witness'])
    """
    result = decompose(case, memory=memory)
    weigher = result.weigher()
    names = weigher.names
    pairs = _pairs(weigher)
    without = weigher.each_toggled(range(len(names)))
    steps = tuple(
        Standing(step.name, alone, step.weight, defined(result.weight - rest))
        for step, alone, rest in zip(
            result.steps, weigher.alone.weights.tolist(), without.weights.tolist(), strict=True
        )
    )
    clusters = FrozenList(FrozenList(names[i] for i in sorted(c)) for c in weigher.clusters)
    conflict, worst_fit, conflict_notes = _conflict(weigher, without)
    naive = naive_weight(weigher)
    notes = (
        *_notes(result, steps, bool(pairs or direction(result.weight - naive))),
        *conflict_notes,
    )
    return Diagnosis(case, result, naive, steps, pairs, clusters, conflict, worst_fit, notes)


def _pairs(weigher: Weigher) -> tuple[Pair, ...]:
    """Weigh the pairs within each cluster; across clusters nothing interacts."""
    sizes = [len(cluster) for cluster in weigher.clusters]
    if (count := sum(math.comb(size, 2) for size in sizes)) > MOST_PAIRS:
        raise TooLargeError(
            f"{count:,} pairs of steps may interact, past the limit of {MOST_PAIRS:,}; "
            "gather findings into groups"
        )
    if not count:
        return ()
    steps = np.concatenate(weigher.clusters)
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    first, second = np.nonzero(np.triu(cluster[:, None] == cluster, 1))
    # In Z-order, each half of the rows is a block of few steps, with few ancestors.
    codes = _spread(first) << 1 | _spread(second)
    order = codes.argsort()
    toggles = np.sort(np.stack([steps[first[order]], steps[second[order]]], axis=1))
    both = weigher.weigh(toggles, codes=codes[order]).weights
    a, b = weigher.alone.weights[toggles.T]
    with np.errstate(invalid="ignore"):  # NaN, for a step that excludes alone, is left out
        interactions = both - a - b
        reverses = (_signs(a) * _signs(both - b) < 0) | (_signs(b) * _signs(both - a) < 0)
    kinds = np.where(reverses, 0, np.where(np.abs(both) < np.abs(a + b), 1, 2))
    (kept,) = np.nonzero(np.abs(interactions) > NOISE)
    kept = kept[np.lexsort((*toggles[kept].T[::-1], -np.abs(interactions[kept]).round(10)))]
    names, case = weigher.names, weigher.case
    rows = zip(
        toggles[kept].tolist(), interactions[kept].tolist(), kinds[kept].tolist(), strict=True
    )
    return tuple(
        [Pair(names[i], names[j], size, _KINDS[kind], case) for (i, j), size, kind in rows]
    )


def _spread(numbers: Numbers) -> Numbers:
    """Put a 0 between each two bits."""
    spread = np.array([int(f"{n:b}", 4) for n in range(numbers.max() + 1)], dtype=np.intp)
    return spread[numbers]


def _signs(weights: Array) -> Array:
    return np.where(np.abs(weights) > NOISE, np.sign(weights), 0.0)


def _conflict(weigher: Weigher, without: Weighed) -> tuple[float | None, str | None, list[str]]:
    case, names = weigher.case, weigher.names
    if roots := missing_priors(case, case.evidence):
        return None, None, [f"Conflict is not measured, as it needs a table for {listing(roots)}."]
    total = weigher.rows.total
    together = total.item(-1) - total.item(0)
    conflict = defined(float(weigher.alone.log10_p.sum()) - together)
    if conflict is None:
        return None, None, ["Conflict is undefined, as the network's priors rule out a finding."]
    if direction(conflict) <= 0:
        return conflict, None, []
    # How much less probable the others make each step; of equals, the least probable is worst.
    fits = zip(weigher.alone.log10_p.tolist(), without.log10_p.tolist(), strict=True)
    scores = [(round(own + rest, 9), rest) for own, rest in fits]
    worst = names[max(range(len(names)), key=scores.__getitem__)]
    note = (
        f"The findings fit the model badly together (conflict {conflict:.2g}), and {worst} fits "
        "worst. Check it, and whether the network lacks a cause."
    )
    return conflict, worst, [note]


def _notes(result: Decomposition, steps: tuple[Standing, ...], interact: bool) -> list[str]:
    if math.isfinite(result.weight):
        return [] if interact or len(steps) < 2 else [_ASSUMED]
    alone = [step.name for step in steps if math.isinf(step.alone)]
    left_out = f" Pairs with {listing(alone, 'or', most=3)} are left out." if alone else ""
    return [f"A hypothesis is ruled out, so weights that come after that are undefined.{left_out}"]
