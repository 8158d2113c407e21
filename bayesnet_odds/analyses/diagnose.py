"""How much multiplying the findings as if independent would get wrong, and why."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.decompose import from_chain
from bayesnet_odds.analyses.decomposition import Decomposition, Derived
from bayesnet_odds.analyses.result import plain_fields
from bayesnet_odds.errors import TooLargeError
from bayesnet_odds.inference.active_paths import shared_unknowns
from bayesnet_odds.inference.arguments import require_case
from bayesnet_odds.inference.d_separation import ancestors, separator
from bayesnet_odds.inference.joint import Joint
from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.inference.notes import Advised, nodes_words, step_name
from bayesnet_odds.inference.priors import missing_priors, require_tables, with_roots_given
from bayesnet_odds.inference.subsets import Indices, Steps
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array, FrozenList
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.numbers import NOISE, direction
from bayesnet_odds.model.scales import strength

MOST_PAIRS = 125_000
"""The limit on pairs of steps that may interact: as many as 500 dependent steps have."""

PAIRS_TRACED = 20
"""How many of the largest pairs `to_dict` works out `through` for."""

_KINDS = np.array(
    ["reversing", "opposing", "synergistic", "redundant", "undercutting"], dtype=object
)
_BAD_FIT = math.log10(2)  # the least conflict that is worth a warning
_ASSUMED = Advised(
    "No findings interact. That is what the network assumes, not something it has shown.",
    "With a table of cases, 'bayesnet-odds audit' tests it. If some findings share a source, give "
    "them a common parent, as in 'bayesnet-odds example shared_source'.",
)


class StepWeights(NamedTuple):
    """A step's weight at three places in the chain, which agree if it is independent.

    Attributes
    ----------
    name : str
        The node or group.
    alone, in_order, last : float or None
        Its weight by itself, at its own place, and after all the other steps.
    """

    name: str
    alone: float
    in_order: float | None
    last: float | None


class Pair(NamedTuple):
    """Two steps whose joint weight is not the sum of their own.

    Attributes
    ----------
    a, b : str
        The steps.
    interaction : float
        Their weight together, less their weights alone.
    kind : str
        The first of these that holds:

        - ``"reversing"``: one changes sides once the other is known.
        - ``"opposing"``: they point opposite ways.
        - ``"synergistic"``: they weigh more together than apart.
        - ``"redundant"``: they point the same way, and weigh less together than apart.
        - ``"undercutting"``: one has no weight alone, and weakens the other.
    case : Case
        The case that they belong to.
    a_alone, b_alone : float
        Their weights alone.
    """

    a: str
    b: str
    interaction: float
    kind: str
    case: Case
    a_alone: float
    b_alone: float

    @property
    def through(self) -> list[str]:
        """A minimal set of nodes, and constants from counts, that would make the two independent.

        It is empty if there is none.
        """
        return list(separator(self.case, self.case.steps[self.a], self.case.steps[self.b]))

    def __repr__(self) -> str:
        return f"Pair({self.a!r}, {self.b!r}, {self.interaction:.3g}, {self.kind!r})"


@dataclass(frozen=True, repr=False)
class Diagnosis(Derived):
    """The true weight against the naive one: the result of `diagnose`.

    Attributes
    ----------
    naive_weight : float
        The total weight if the steps were independent.
    steps : tuple of StepWeights
        Each step's weight alone, in order and last.
    pairs : tuple of Pair
        The pairs that interact, largest first.
    clusters : list of list of str
        The steps, in sets that the graph proves independent of each other.
    conflict : float or None
        How much less probable the findings are together than apart, as a log10.
    worst_fit : str or None
        If the conflict is positive, the step that the others make least probable.
    notes : tuple of str
        Sentences on how to read the result.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> witness = bo.Node("Witness", parents="Event", table={"Event=yes": 0.9, "else": 0.09})
    >>> papers = [bo.Node(name, parents="Witness", table=[[1, 0], [0, 1]]) for name in "AB"]
    >>> network = bo.Network([bo.Node("Event", table=0.01), witness, *papers])
    >>> case = bo.Case(network, "Event=yes", evidence={"A": "yes", "B": "yes"})
    >>> bo.diagnose(case).pairs
    (Pair('A', 'B', -1, 'redundant'),)
    """

    FIELDS = (
        "weight naive_weight gap unexplained conflict strength naive_strength changes_band "
        "changes_direction dominant worst_fit notes steps pairs clusters"
    )
    COLUMNS = StepWeights._fields

    naive_weight: float
    steps: tuple[StepWeights, ...]
    pairs: tuple[Pair, ...]
    clusters: FrozenList[FrozenList[str]]
    conflict: float | None
    worst_fit: str | None
    notes: tuple[str, ...]

    @property
    def strength(self) -> str:
        """The true factor's band on the case's verbal scale."""
        return self.decomposition.strength

    @property
    def naive_strength(self) -> str:
        """The naive factor's band on that scale."""
        return strength(self.naive_weight, self.case.scale)

    @property
    def changes_band(self) -> bool:
        """Whether the naive factor lies in another band than the true one."""
        return self.naive_strength != self.strength

    @property
    def changes_direction(self) -> bool:
        """Whether the naive factor points another way than the true one."""
        return direction(self.naive_weight) != direction(self.weight)

    @property
    def gap(self) -> float | None:
        """``weight - naive_weight``: what all the interactions add up to."""
        return nan_to_none(self.weight - self.naive_weight)

    @property
    def unexplained(self) -> float | None:
        """The part of `gap` that only three or more steps together account for."""
        return nan_to_none(self.weight - self.naive_weight - sum(p.interaction for p in self.pairs))

    @property
    def dominant(self) -> str | None:
        """The step with over two thirds of the weight on the favoured side, if there is one.

        A step's part is the mean of `alone` and `last`, which does not depend on the order. If a
        hypothesis is ruled out, it is the step that does so alone, where the others do not.
        """
        if math.isinf(self.weight):
            needed = [step for step in self.steps if step.last is not None]
            return next((step.name for step in needed if math.isinf(step.alone)), None)
        side = direction(self.weight)
        parts = {
            step.name: max(0, side * (step.alone + step.last))
            for step in self.steps
            if step.last is not None  # always so, where the total is finite
        }
        name = max(parts, key=parts.__getitem__, default=None)
        rest = sum(part for other, part in parts.items() if other != name)
        return name if name is not None and parts[name] > 2 * rest + NOISE else None

    def _table(self) -> Iterable[Iterable[Any]]:
        return self.steps

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--format json`` prints."""
        fields = "a b interaction kind through"
        pairs = [plain_fields(pair, fields) for pair in self.pairs[:PAIRS_TRACED]]
        pairs += [plain_fields(pair, fields, through=None) for pair in self.pairs[PAIRS_TRACED:]]
        return plain_fields(self, self.FIELDS, pairs=pairs)


def diagnose(case: Case, *, memory: float | None = None) -> Diagnosis:
    r"""Find how much evidence independence would count twice, by which steps, and through what.

    Let :math:`w(S)` be the weight of a set of steps. The *naive* weight is the sum of each step's
    weight alone, and the *interaction* of two steps is :math:`w(\{a, b\}) - w(\{a\}) - w(\{b\})`.
    The *conflict*, :math:`\log_{10} [\prod_k P(e_k) / P(e_1, \dots, e_m)]`, is positive if the
    findings are less probable together than apart.

    Parameters
    ----------
    case : Case
        The network, the two hypotheses and the findings.
    memory : float, optional
        The budget in bytes; by default 2 GiB.

    Returns
    -------
    Diagnosis
        The true and the naive weight, and the steps and pairs that make the difference.

    References
    ----------
    - Jensen, F. V., Chamberlain, B., Nordahl, T. and Jensen, F. (1990). Analysis in HUGIN of data
      conflict. *Sixth Conference on Uncertainty in Artificial Intelligence*.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> witness = bo.Node("Witness", parents="Event", table={"Event=yes": 0.9, "else": 0.09})
    >>> papers = [bo.Node(name, parents="Witness", table=[[1, 0], [0, 1]]) for name in "AB"]
    >>> network = bo.Network([bo.Node("Event", table=0.01), witness, *papers])
    >>> case = bo.Case(network, "Event=yes", evidence={"A": "yes", "B": "yes"})
    >>> found = bo.diagnose(case)
    >>> round(found.weight, 6), round(found.naive_weight, 6), found.pairs[0].through
    (1.0, 2.0, ['Witness'])
    """
    require_case(case)
    case, moved = with_roots_given(case)
    require_tables(case, case.hypotheses)
    subsets = Steps(case, memory)
    count = len(subsets.names)
    ends, rows, (singles, pairs, others) = _run(subsets)
    result = from_chain(case, Joint._make([column[: count + 1].copy() for column in rows]), memory)
    weights = rows.weights(rows)
    in_order = [step.weight for step in result.steps]
    last = [nan_to_none(result.weight - rest) for rest in weights[others].tolist()]
    steps = tuple(map(StepWeights, case.steps, weights[singles].tolist(), in_order, last))
    naive = float(weights[singles].sum())
    found = _pairs(case, ends, weights[singles], weights[pairs])
    clusters = FrozenList(
        [FrozenList([subsets.names[i] for i in sorted(cluster)]) for cluster in subsets.clusters]
    )
    total = rows.total
    with np.errstate(invalid="ignore"):  # the background may be impossible under a prior of 0
        total -= total[0]
    conflict, worst_fit, warning = _conflict(case, total[singles], total[others], total.item(count))
    notes = (*_notes(result, steps, bool(found or direction(result.weight - naive))), *warning)
    return Diagnosis(result, naive, steps, found, clusters, conflict, worst_fit, (*moved, *notes))


def _run(subsets: Steps) -> tuple[Indices, Joint, tuple[Indices, Indices, Indices]]:
    """Run one batch: the chain, all but each step, each step, and the pairs within clusters.

    Returns the two steps of each pair, the batch, and where its singles, pairs and all-buts are.
    """
    sizes = [len(cluster) for cluster in subsets.clusters]
    if (count := sum(math.comb(size, 2) for size in sizes)) > MOST_PAIRS:
        raise TooLargeError(
            f"{count:,} pairs of steps may interact, past the limit of {MOST_PAIRS:,}; "
            "gather findings into groups"
        )
    steps = np.array([step for cluster in subsets.clusters for step in cluster], dtype=np.intp)
    count, places = len(steps), np.arange(len(steps) + 1)
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    first, second = np.nonzero((cluster[:, None] == cluster) & (places[:-1, None] < places[1:]))
    # In Z-order, each half of the rows is a block of few steps, with few ancestors.
    spread = np.array([int(f"{place:b}", 4) for place in range(count)], dtype=np.intp)
    codes = spread[first] << 1 | spread[second]
    order = codes.argsort()
    ends = np.sort([steps[first[order]], steps[second[order]]], axis=0)
    members = [
        places[:, None] > places[:-1],
        steps[:, None] != places[:-1],
        subsets.toggled(ends.T),
    ]
    codes = np.concatenate([places, places[:-1] | 1 << 28, codes[order] | 1 << 29])
    rows = subsets.run(np.concatenate(members), codes)
    is_single = ends[0] == ends[1]
    singles, pairs = (2 * count + 1 + kind.nonzero()[0] for kind in (is_single, ~is_single))
    back = steps.argsort()
    return ends[:, ~is_single], rows, (singles[back], pairs, count + 1 + back)


def _pairs(case: Case, ends: Indices, alone: Array, both: Array) -> tuple[Pair, ...]:
    a, b = own = alone[ends]
    with np.errstate(invalid="ignore"):  # NaN, for a step that excludes alone, is left out
        interactions = both - a - b
        reverses = (_signs(own) * _signs(both - own[::-1]) < 0).any(axis=0)
    agreement = _signs(a) * _signs(b)
    tests = [reverses, agreement < 0, np.abs(both) > np.abs(a + b), agreement > 0]
    kinds = np.select(tests, list(range(len(tests))), len(tests))
    (kept,) = np.nonzero(np.abs(interactions) > NOISE)
    kept = kept[np.lexsort((*ends[::-1, kept], -np.abs(interactions[kept]).round(10)))]
    first, second = np.array(list(case.steps), dtype=object)[ends[:, kept]].tolist()
    columns = first, second, interactions[kept].tolist(), _KINDS[kinds[kept]].tolist()
    return tuple(map(Pair._make, zip(*columns, itertools.repeat(case), *own[:, kept].tolist())))


def _signs(weights: Array) -> Array:
    return np.where(np.abs(weights) > NOISE, np.sign(weights), 0.0)


def _conflict(
    case: Case, alone: Array, without: Array, together: float
) -> tuple[float | None, str | None, list[str]]:
    """Judge the fit from log10 P of each step, of all but each, and of all."""
    if roots := missing_priors(case, case.evidence):
        needed = nodes_words(case.network, roots, most=8)
        return None, None, [f"Conflict is not measured, as it needs a table for {needed}."]
    conflict = nan_to_none(float(alone.sum()) - together)
    if conflict is None:
        return None, None, ["Conflict is undefined, as the network's priors rule out a finding."]
    if direction(conflict) <= 0:
        return conflict, None, []
    # How much less probable the others make each step; of equals, the least probable is worst.
    fits = zip(alone.tolist(), without.tolist(), strict=True)
    scores = [(round(own + rest, 9), rest) for own, rest in fits]
    worst = list(case.steps)[max(range(len(scores)), key=scores.__getitem__)]
    note = Advised(
        f"The findings fit the model badly together (conflict {conflict:.2g}), and "
        f"{step_name(case, worst)} fits worst.",
        "Check it, and whether the network lacks a cause.",
    )
    return conflict, worst, [note] if conflict >= _BAD_FIT else []


def _notes(result: Decomposition, steps: tuple[StepWeights, ...], interact: bool) -> list[str]:
    if math.isfinite(result.weight):
        if interact or len(steps) < 2:
            return []
        network = result.case.network
        above = {network.nodes[i].name for i in ancestors(network, result.case.evidence)}
        if shared := list(shared_unknowns(network, above)):
            return [f"The counts of {listing(shared, most=3)} are shared, but change no factor."]
        return [_ASSUMED]
    alone = [step_name(result.case, step.name) for step in steps if math.isinf(step.alone)]
    left_out = f" Pairs with {listing(alone, 'or', most=3)} are left out." if alone else ""
    return [f"A hypothesis is ruled out, so weights that come after that are undefined.{left_out}"]
