"""How good the factors are on cases whose answer is known, beside those of independence.

*Cllr* is the log-likelihood-ratio cost of Brümmer and du Preez (2006): the mean over both
hypotheses of log2(1 + the factor against the true one). Perfect factors cost 0, and factors that
are always 1 cost 1.
"""

import functools
import operator
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from bayesnet_odds.analyses.result import Result
from bayesnet_odds.analyses.score.analysis import stream
from bayesnet_odds.analyses.score.scorer import Scorer
from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.tabular.table import DataOptions
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.arguments import require_case
from bayesnet_odds.inference.logarithms import LN10
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.findings import CaseParser
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.kinds.base import YES_NO
from bayesnet_odds.model.names import candidates, shown
from bayesnet_odds.model.numbers import NOISE
from bayesnet_odds.model.values import matching_states

if TYPE_CHECKING:
    import pandas as pd

WEIGHTS = np.arange(-1000, 1001) / 100
"""The centres of the bins in which weights are counted for the plots."""

_SIDES = ("h1", "h2")


class Tally(NamedTuple):
    """Sums over rows, with axes (network or independence, true hypothesis, ...). They add up."""

    rows: int
    counts: Array  # by bin of weight
    costs: Array
    misleading: Array

    def plus(self, other: "Tally") -> "Tally":
        return Tally._make(map(operator.add, self, other))


class Quality(NamedTuple):
    """`misleading_h1` is the share of cases of h1 whose factor favours h2, and the reverse."""

    cllr: float
    misleading_h1: float
    misleading_h2: float


@dataclass(frozen=True, repr=False)
class Validation(Result):
    """The quality of the `network`'s factors, and of those that `independence` would give."""

    FIELDS = "cases_h1 cases_h2 network independence notes"
    COLUMNS = ("method", *Quality._fields)
    TEXT_COLUMNS = ("method",)

    case: Case
    cases_h1: int
    cases_h2: int
    network: Quality
    independence: Quality
    notes: tuple[str, ...]
    counts: Array = field(compare=False)

    def tippett(self) -> Array:
        """Return the share of cases with at least each of `WEIGHTS`, by method and hypothesis."""
        above = self.counts[..., ::-1].cumsum(axis=-1)[..., ::-1]
        return np.asarray(above / above[..., :1])

    def calibration(self, method: int) -> tuple[Array, Array, Any]:
        """Return the mean, the truth and the count in each tenth of P(h1), at the table's prior."""
        h1, h2 = self.counts[method]
        claimed = 1 / (1 + self.cases_h2 / self.cases_h1 * 10.0**-WEIGHTS)
        tenths = np.minimum(claimed * 10, 9).astype(int)
        said, found, total = (np.bincount(tenths, w) for w in (claimed * (h1 + h2), h1, h1 + h2))
        used = total > 0
        return said[used] / total[used], found[used] / total[used], total[used]

    def _table(self) -> Iterable[Iterable[Any]]:
        return ("network", *self.network), ("independence", *self.independence)


def validate(
    case: Case,
    data: Any,
    truth: str,
    *,
    memory: float | None = None,
    **options: Unpack[DataOptions],
) -> Validation:
    """Score a table as `score` does, and judge the factors against the column `truth`.

    That column holds states of the hypothesis node; or h1 and h2, yes and no, or 1 and 0.
    """
    require_case(case)
    chunks = stream(case, data, scored, memory, options, str(truth))
    return summed(case, (tally for _, tally in chunks))


def scored(scorer: Scorer) -> tuple["pd.DataFrame", Tally]:
    """Score one chunk, and tally it against the truth."""
    case, data, place, frame = scorer.case, scorer.data, scorer.truth or 0, scorer.frame()
    names = hypothesis_nodes(case)
    if any(place == i and node not in names for node, i in scorer.chunk.columns.items()):
        raise CaseError(
            f"the column {data.columns[place]} is a node outside the hypotheses; name the answers"
        )
    node = None if names[1:] else case.network[names[0]]
    try:
        codes, values = scorer.chunk.clean_cells(place, node, functools.partial(_side, case=case))
    except CaseError as error:
        raise error.under(context=f"in the column {data.columns[place]}") from None
    weights = frame["weight"].to_numpy(float, na_value=np.nan)
    sides = np.where(np.isnan(weights), -1, np.array([*values, -1])[codes])
    tally = Tally(len(data), np.zeros((2, 2, len(WEIGHTS))), np.zeros((2, 2)), np.zeros((2, 2)))
    for method, found in enumerate((weights, scorer.naive_weights()) if len(data) else ()):
        for side, sign in enumerate((1, -1)):
            own = found[sides == side]
            bins = np.rint((np.clip(own, *WEIGHTS[[0, -1]]) - WEIGHTS[0]) * 100).astype(int)
            tally.counts[method, side] = np.bincount(bins, minlength=len(WEIGHTS))
            tally.costs[method, side] = np.logaddexp(0, -sign * own * LN10).sum() / np.log(2)
            tally.misleading[method, side] = (sign * own < -NOISE).sum()
    return frame, tally


def _side(cell: Any, case: Case) -> int:
    """Return 0 for h1, 1 for h2, and -1 for a state under which both or neither hold."""
    name, *others = hypothesis_nodes(case)
    sides = [*map(_SIDES.index, candidates(cell, _SIDES))]
    sides += map(YES_NO.index, matching_states(cell, YES_NO))
    if not others and (not sides or matching_states(cell, case.network.states(name))):
        state = CaseParser(case.network).state(name, cell)
        h1, h2 = ((state in h.conditions[name]) != h.negated for h in case.hypotheses)
        return -1 if h1 == h2 else int(h2)
    if not sides:
        raise CaseError(f"{shown(cell)} does not say which hypothesis holds; write h1 or h2")
    return sides[0]


def summed(case: Case, tallies: Iterable[Tally]) -> Validation:
    """Make the validation of a table from the tallies of its chunks."""
    rows, counts, costs, misleading = functools.reduce(Tally.plus, tallies)
    cases = counts[0].sum(axis=-1)
    if not cases.all():
        raise CaseError(f"no row is a case of H{cases.argmin() + 1}; validation needs some of each")
    network, independence = (
        Quality._make([float((cost / cases).mean()), *(wrong / cases).tolist()])
        for cost, wrong in zip(costs, misleading, strict=True)
    )
    notes = []
    if left := int(rows - cases.sum()):
        notes.append(
            f"Rows left out, with no answer, a problem, or neither hypothesis true: {left:,}."
        )
    if np.isinf(network.cllr):
        notes.append("Some row rules out its true hypothesis, so the cost is infinite.")
    return Validation(
        case, int(cases[0]), int(cases[1]), network, independence, tuple(notes), counts
    )
