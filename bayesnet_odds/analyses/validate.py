"""How good the factors are on cases whose answer is known, beside those of independence."""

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
    """How good one method's factors are.

    Attributes
    ----------
    cllr : float
        The log-likelihood-ratio cost: 0 is perfect, and 1 is no better than no evidence.
    misleading_h1, misleading_h2 : float
        The share of the cases of h1 whose factor favours h2, and the reverse.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import pandas as pd
    >>> test = bo.Node("Test", parents="Ill", table={"Ill=yes": 0.9, "else": 0.1})
    >>> case = bo.Case(bo.Network([bo.Node("Ill", table=0.5), test]), "Ill=yes")
    >>> data = pd.DataFrame({"Ill": ["yes", "yes", "no"], "Test": ["yes", "no", "no"]})
    >>> quality = bo.validate(case, data, truth="Ill").network
    >>> quality.misleading_h1, quality.misleading_h2
    (0.5, 0.0)
    """

    cllr: float
    misleading_h1: float
    misleading_h2: float


@dataclass(frozen=True, repr=False)
class Validation(Result):
    """How good the factors are on cases with known answers: the result of `validate`.

    Attributes
    ----------
    case : Case
        The network and the hypotheses.
    cases_h1, cases_h2 : int
        The number of rows in which each hypothesis is true.
    network, independence : Quality
        The quality of the network's factors, and of the product of each finding's factor alone.
    notes : tuple of str
        Sentences on how to read the result.
    counts : ndarray
        The number of rows by method, true hypothesis and bin of weight. The bins are 0.01 wide,
        from -10 to 10.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import pandas as pd
    >>> test = bo.Node("Test", parents="Ill", table={"Ill=yes": 0.9, "else": 0.1})
    >>> case = bo.Case(bo.Network([bo.Node("Ill", table=0.5), test]), "Ill=yes")
    >>> data = pd.DataFrame({"Ill": ["yes", "yes", "no"], "Test": ["yes", "no", "no"]})
    >>> found = bo.validate(case, data, truth="Ill")
    >>> found.cases_h1, found.cases_h2
    (2, 1)
    """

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
        """Return the curves of a Tippett plot.

        Returns
        -------
        ndarray
            The share of the cases with at least each weight, with the axes of `counts`.
        """
        above = self.counts[..., ::-1].cumsum(axis=-1)[..., ::-1]
        return np.asarray(above / above[..., :1])

    def calibration(self, method: int) -> tuple[Array, Array, Any]:
        """Compare the claimed P(h1), at the table's own prior, with how often h1 is true.

        Parameters
        ----------
        method : int
            0 for the network, and 1 for independence.

        Returns
        -------
        claimed, found, count : ndarray
            For each tenth of P(h1) that has cases: the mean claim, the share of h1, and the rows.
        """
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
    r"""Score a table as `score` does, and judge the factors against the known answers.

    With :math:`B` the factor of a row, the log-likelihood-ratio cost is

    .. math::

        C_\mathrm{llr} = \tfrac12 \operatorname{mean}_{h_1} \log_2 (1 + 1 / B)
        + \tfrac12 \operatorname{mean}_{h_2} \log_2 (1 + B),

    where each mean is over the rows in which that hypothesis is true. Perfect factors cost 0, and
    factors that are always 1 cost 1.

    Parameters
    ----------
    case : Case
        The network, the two hypotheses and what is given.
    data : DataFrame or path
        A pandas or Dask frame, or the path of a CSV file, a workbook, or a Parquet file or folder.
    truth : str
        The column of answers: states of the hypothesis node; or h1 and h2, yes and no, or 1 and 0.
    memory : float, optional
        The budget in bytes; by default 2 GiB.
    **options
        ``missing``, ``decimal``, ``encoding`` and ``sheet``, which say how to read the data.

    Returns
    -------
    Validation
        The quality of the network's factors, and of those that independence would give.

    References
    ----------
    - Brümmer, N. and du Preez, J. (2006). Application-independent evaluation of speaker detection.
      *Computer Speech & Language* 20, 230-275.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import pandas as pd
    >>> test = bo.Node("Test", parents="Ill", table={"Ill=yes": 0.9, "else": 0.1})
    >>> case = bo.Case(bo.Network([bo.Node("Ill", table=0.5), test]), "Ill=yes")
    >>> data = pd.DataFrame({"Ill": ["yes", "yes", "no"], "Test": ["yes", "no", "no"]})
    >>> round(bo.validate(case, data, truth="Ill").network.cllr, 3)
    0.944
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
