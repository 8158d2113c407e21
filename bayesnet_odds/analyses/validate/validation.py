"""The results of `validate`: for two hypotheses, and for many."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.result import Result
from bayesnet_odds.analyses.validate.metrics import Metrics
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array

WEIGHTS = np.arange(-1000, 1001) / 100
"""The centres of the bins in which weights are counted for the plots."""


Calibration = tuple[Array, Array, Array]


def by_tenths(claimed: Array, hits: Any, counts: Any) -> Calibration:
    """Group some probabilities, each claimed so many times and true in so many, by their tenth."""
    tenths = np.minimum(claimed * 10, 9).astype(int)
    said, found, total = (np.bincount(tenths, w) for w in (claimed * counts, hits, counts))
    used = total > 0
    return said[used] / total[used], found[used] / total[used], total[used].astype(float)


class Quality(NamedTuple):
    """How good one method's factors are.

    Attributes
    ----------
    cllr : float
        The log-likelihood-ratio cost: 0 is perfect, and 1 is no better than no evidence.
    misleading_h1, misleading_h2 : float
        The share of the cases of h1 whose factor favours h2, and the reverse.
    log_loss, brier, auc, accuracy : float
        As in `Metrics`, for the probabilities that follow from the factors.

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
    log_loss: float
    brier: float
    auc: float
    accuracy: float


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

    def calibration(self, method: int) -> Calibration:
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
        return by_tenths(claimed, h1, h1 + h2)

    def _table(self) -> Iterable[Iterable[Any]]:
        return ("network", *self.network), ("independence", *self.independence)


class HypothesisQuality(NamedTuple):
    """How well the network finds one of many hypotheses.

    Attributes
    ----------
    name : str
        The hypothesis.
    cases : int
        The number of rows in which it is true.
    auc : float or None
        The area under its ROC curve against the rest, if it has cases.
    best : tuple of int
        In how many of those rows each hypothesis was the best: its row of the confusion matrix.
    """

    name: str
    cases: int
    auc: float | None
    best: tuple[int, ...]


@dataclass(frozen=True, repr=False)
class RankingValidation(Result):
    """How good the probabilities of many hypotheses are: the result of `validate` with ``among``.

    Attributes
    ----------
    case : Case
        The network and what is given.
    network, independence : Metrics
        The ``log_loss``, ``brier``, ``auc`` and ``accuracy`` of the network, and of the product of
        each finding's likelihood alone.
    hypotheses : tuple of HypothesisQuality
        Each one's ``name``, ``cases`` and ``auc``, and how often each was ``best`` in its cases.
    notes : tuple of str
        Sentences on how to read the result.
    calibrations : tuple
        For each of the two methods, and each tenth of probability that was claimed for some
        hypothesis: the mean claim, the share that came true, and the number of claims.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> illness = bo.Node("Illness", ["cold", "flu", "none"], table=[0.2, 0.1, 0.7])
    >>> fever = bo.Node("Fever", parents="Illness", table=[[0.2, 0.8], [0.9, 0.1], [0.1, 0.9]])
    >>> case = bo.Case(bo.Network([illness, fever]))
    >>> found = bo.validate(case, bo.simulate(case, 2000), "Illness", among="Illness")
    >>> [(each.name, round(each.auc, 1)) for each in found.hypotheses]
    [('Illness=cold', 0.5), ('Illness=flu', 0.9), ('Illness=none', 0.7)]
    """

    FIELDS = "network independence hypotheses notes"
    COLUMNS = ("method", *Metrics._fields)
    TEXT_COLUMNS = ("method",)

    case: Case
    network: Metrics
    independence: Metrics
    hypotheses: tuple[HypothesisQuality, ...]
    notes: tuple[str, ...]
    calibrations: tuple[Calibration, ...] = field(compare=False)

    def _table(self) -> Iterable[Iterable[Any]]:
        return ("network", *self.network), ("independence", *self.independence)
