"""The fewest steps that make a case, and the fewest whose loss would break it.

Weights add across clusters, so each cluster lists the best it can do with 0, 1, 2, ... steps, and
a knapsack combines the lists. They are first found greedily, then proven by trying every set of
each smaller size, where there are few enough.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Derived
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.inference.subsets import Weigher
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import FrozenList
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.numbers import NOISE, direction, parse_number
from bayesnet_odds.model.scales import band

EXHAUSTIVE_UP_TO = 16
MOST_SETS = 2000
"""The most sets of one size that are tried in a cluster of more than `EXHAUSTIVE_UP_TO` steps."""


@dataclass(frozen=True, repr=False)
class Decisive(Derived):
    """The smallest sets of steps that make and break a case: the result of `decisive`.

    Attributes
    ----------
    decomposition : Decomposition
        The decomposition of the same case.
    threshold : float
        The factor to reach, in the favoured direction.
    sufficient : list of str or None
        The fewest steps that reach it by themselves; ``None`` if none were found.
    sufficient_weight : float or None
        Their weight.
    critical : list of str or None
        The fewest steps without which the rest fall short; ``None`` if none were found, or the
        case falls short as it is.
    remaining_weight : float or None
        The weight without the critical steps.
    sufficient_is_proven, critical_is_proven : bool
        Whether every smaller set was ruled out. If not, there were too many to try.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> ratios = {"Print": 50, "Fibre": 4, "Motive": 2}
    >>> clues = [
    ...     bo.Node(name, parents="Guilty", likelihood={"Guilty=yes": ratio, "else": 1})
    ...     for name, ratio in ratios.items()
    ... ]
    >>> network = bo.Network([bo.Node("Guilty"), *clues])
    >>> case = bo.Case(network, "Guilty=yes", evidence=dict.fromkeys(ratios, "yes"))
    >>> found = bo.decisive(case, threshold=100)
    >>> found.critical, round(10**found.remaining_weight, 6)
    (['Print'], 8.0)
    """

    FIELDS = (
        "weight threshold sufficient sufficient_weight sufficient_is_proven critical "
        "remaining_weight critical_is_proven notes"
    )
    COLUMNS = ("name", "sufficient", "critical")

    threshold: float
    sufficient: FrozenList[str] | None = None
    sufficient_weight: float | None = None
    sufficient_is_proven: bool = True
    critical: FrozenList[str] | None = None
    remaining_weight: float | None = None
    critical_is_proven: bool = True

    @property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        """Sentences on the sets that are not proven smallest."""
        notes = []
        for key in ("sufficient", "critical"):
            if not getattr(self, f"{key}_is_proven"):
                found = f"The {key} set is not proven smallest"
                doubt = (
                    found if getattr(self, key) else f"No {key} set was found, but one may exist"
                )
                notes.append(f"{doubt}: there are too many sets to try them all.")
        return tuple(notes)

    def _table(self) -> Iterable[Iterable[Any]]:
        sufficient, critical = set(self.sufficient or ()), set(self.critical or ())
        return [(name, int(name in sufficient), int(name in critical)) for name in self.case.steps]


def decisive(
    case: Case, threshold: float | str | None = None, *, memory: float | None = None
) -> Decisive:
    """Find the fewest steps that make a case, and the fewest whose loss would break it.

    A *sufficient* set reaches the threshold with no other findings. Without a *critical* set, the
    other findings no longer reach it. Each set is weighed as a whole, so two findings that repeat
    each other can be critical together though neither is alone.

    Parameters
    ----------
    case : Case
        The network, the two hypotheses and the findings.
    threshold : float or str, optional
        A factor of 1 or more, in the favoured direction. By default it is the lower edge of the
        result's band on the verbal scale. A threshold of 1 asks about the direction itself.
    memory : float, optional
        The budget in bytes; by default 2 GiB.

    Returns
    -------
    Decisive
        The two sets, their weights, and whether they are proven smallest.

    References
    ----------
    - Suermondt, H. J. (1992). *Explanation in Bayesian Belief Networks*. PhD thesis, Stanford
      University.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> witness = bo.Node("Witness", parents="Event", table={"Event=yes": 0.9, "else": 0.09})
    >>> papers = [bo.Node(name, parents="Witness", table=[[1, 0], [0, 1]]) for name in "AB"]
    >>> network = bo.Network([bo.Node("Event", table=0.01), witness, *papers])
    >>> case = bo.Case(network, "Event=yes", evidence={"A": "yes", "B": "yes"})
    >>> found = bo.decisive(case, threshold=5)
    >>> found.sufficient, found.critical
    (['A'], ['A', 'B'])
    """
    bound = None if threshold is None else _threshold(threshold)
    result = decompose(case, memory=memory)
    bound = bound or float(band(result.weight, case.scale)[0])
    side = direction(result.weight)
    if not side:
        return Decisive(result, bound)
    least = math.log10(bound) - NOISE if bound > 1 else math.nextafter(NOISE, 1)
    weigher = result.weigher()
    kept = _Search(weigher, side, False, lambda score: score >= least).run()
    if side * result.weight < least:
        return Decisive(result, bound, *kept)
    lost = _Search(weigher, side, True, lambda score: -score < least).run()
    return Decisive(result, bound, *kept, *lost)


def _threshold(written: object) -> float:
    try:
        bound = float(parse_number(written, CaseError))
    except Error as error:
        raise error.under(context="in threshold") from None
    if bound < 1:
        raise CaseError(
            f"the threshold {shown(written)} is below 1; it applies in the favoured direction, "
            "so give a factor of 1 or more"
        )
    return bound


class _Choice(NamedTuple):
    score: float
    steps: tuple[int, ...]


class _Search:
    """Find the fewest steps to keep, or to drop, for a score that is enough.

    The score is the weight of what is left: towards `side` when keeping, against it when dropping.
    """

    def __init__(
        self, weigher: Weigher, side: int, drops: bool, is_enough: Callable[[float], bool]
    ) -> None:
        self.weigher, self.drops, self.is_enough = weigher, drops, is_enough
        self.sign = -side if drops else side
        alone = side * weigher.alone
        # Strongest first, so that where all scores tie at infinity, exclusions are picked first.
        self.clusters = [sorted(c, key=lambda step: -alone[step]) for c in weigher.clusters]

    def run(self) -> tuple[FrozenList[str] | None, float | None, bool]:
        """Return the steps, the weight of what is left, and whether no fewer would do."""
        choices = [[self.best(cluster, [()])] for cluster in self.clusters]
        starts = [by_size[0].score for by_size in choices]
        for i, (cluster, by_size) in enumerate(zip(self.clusters, choices, strict=True)):
            self.add_greedily(cluster, by_size, sum(starts[:i]) + sum(starts[i + 1 :]))
        found = self.combine(choices)
        size, is_proven = 2, True
        while size < (len(found.steps) if found else max(map(len, self.clusters))):
            for cluster, by_size in zip(self.clusters, choices, strict=True):
                if size >= len(cluster):
                    continue
                if len(cluster) > EXHAUSTIVE_UP_TO and math.comb(len(cluster), size) > MOST_SETS:
                    is_proven = False
                else:
                    by_size[size] = self.best(cluster, list(itertools.combinations(cluster, size)))
                    found = self.combine(choices)
            size += 1
        if found is None:
            return None, None, is_proven
        names = FrozenList(self.weigher.names[step] for step in sorted(found.steps))
        return names, self.sign * found.score, is_proven

    def add_greedily(self, cluster: list[int], by_size: list[_Choice], others: float) -> None:
        """Add the best next step, until that is enough with the other clusters untouched."""
        for _ in track(cluster, "Searching"):
            score, steps = by_size[-1]
            if self.is_enough(score + others):
                return
            by_size.append(self.best(cluster, [(*steps, s) for s in cluster if s not in steps]))

    def best(self, cluster: list[int], sets: Sequence[tuple[int, ...]]) -> _Choice:
        if len(cluster) == 1:  # already weighed: the step is in, or nothing is
            is_in = bool(sets[0]) != self.drops
            score = self.sign * self.weigher.alone.item(cluster[0]) if is_in else 0.0
            return _Choice(score, sets[0])
        scores = self.sign * self.weigher.weigh(sets, cluster if self.drops else ())
        winner = int(scores.round(10).argmax())
        return _Choice(scores.item(winner), sets[winner])

    def combine(self, choices: list[list[_Choice]]) -> _Choice | None:
        """Take one choice from each cluster, with the fewest steps in all that are enough."""
        scores, picks = np.zeros(1), []
        for by_size in choices:
            options = np.full((len(by_size), len(scores) + len(by_size) - 1), -np.inf)
            for size, choice in enumerate(by_size):
                options[size, size : size + len(scores)] = scores + choice.score
            picks.append(options.argmax(axis=0))
            scores = options.max(axis=0)
        count = next((n for n, score in enumerate(scores.tolist()) if self.is_enough(score)), None)
        if count is None:
            return None
        score, steps = scores.item(count), []
        for by_size, pick in zip(choices[::-1], picks[::-1], strict=True):
            steps += by_size[pick[count]].steps
            count -= pick[count]
        return _Choice(score, tuple(steps))
