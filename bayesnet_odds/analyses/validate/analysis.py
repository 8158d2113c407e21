"""Score a table, and judge the results against its column of answers."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np

from bayesnet_odds.analyses.learn.mark import is_learned
from bayesnet_odds.analyses.score.analysis import reader_of, stream
from bayesnet_odds.analyses.validate.metrics import auc, metrics, most_probable, normalised
from bayesnet_odds.analyses.validate.tally import Tally, tallied
from bayesnet_odds.analyses.validate.validation import (
    WEIGHTS,
    HypothesisQuality,
    Quality,
    RankingValidation,
    Validation,
    by_tenths,
)
from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.tabular.table import DataOptions
from bayesnet_odds.inference.logarithms import LN10
from bayesnet_odds.inference.notes import Advised
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.numbers import NOISE


def validate(
    case: Case,
    data: Any,
    truth: str,
    *,
    among: object = None,
    memory: float | None = None,
    **options: Unpack[DataOptions],
) -> Validation | RankingValidation:
    r"""Score a table as `score` does, and judge the factors against the known answers.

    With :math:`B` the factor of a row, the log-likelihood-ratio cost is

    .. math::

        C_\mathrm{llr} = \tfrac12 \operatorname{mean}_{h_1} \log_2 (1 + 1 / B)
        + \tfrac12 \operatorname{mean}_{h_2} \log_2 (1 + B),

    where each mean is over the rows in which that hypothesis is true. Perfect factors cost 0, and
    factors that are always 1 cost 1.

    The probabilities are judged too, by log loss, Brier score, AUC and accuracy. They assume that
    exactly one of the hypotheses is true. Where the case has no prior, each hypothesis starts from
    its share of the table.

    Parameters
    ----------
    case : Case
        The network, any two hypotheses, and what is given.
    data : DataFrame or path
        A pandas or Dask frame, or the path of a CSV file, a workbook, or a Parquet file or folder.
    truth : str
        The column of answers: states of the hypothesis node; or h1 and h2, yes and no, or 1 and 0.
        Of many hypotheses, a cell may also hold the name of one.
    among : str or list, optional
        Many hypotheses that exclude each other, as for `rank`. With no h1, they are the states of
        the node with the hypothesis role.
    memory : float, optional
        The budget in bytes; by default 2 GiB.
    **options
        ``missing``, ``decimal``, ``encoding`` and ``sheet``, which say how to read the data.

    Returns
    -------
    Validation or RankingValidation
        The quality of the network's answers, and of those that independence would give: for two
        hypotheses, or for many.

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
    reader = reader_of(case, among, memory, str(truth))
    return summed(case, stream(case, data, reader, tallied, options))


def summed(case: Case, tallies: Iterable[Tally]) -> Validation | RankingValidation:
    """Make the validation of a table from the tallies of its chunks."""
    tally = Tally.joined(list(tallies))
    cases = np.bincount(tally.truth, minlength=tally.priors.shape[1])
    notes: list[str] = []
    if left := tally.rows - len(tally.truth):
        none = "none of the hypotheses" if tally.names else "neither hypothesis"
        fact = f"Rows left out, with no answer, a problem, or {none} true: {left:,}."
        notes.append(Advised(fact, "'score' gives each row's problem."))
    if not tally.names and not cases.all():
        raise CaseError(f"no row is a case of H{cases.argmin() + 1}; validation needs some of each")
    if np.count_nonzero(cases) < 2:
        raise CaseError("the rows are not cases of two or more hypotheses; validation needs that")
    if is_learned(case.network):
        notes.append(
            "If the model was learned from these rows, the figures flatter it. Those that 'learn' "
            "printed do not."
        )
    priors = tally.priors
    if (has_none := np.isnan(priors).any(axis=1, keepdims=True)).any():
        notes.append("With no prior, each hypothesis starts from its share of the table.")
        with np.errstate(divide="ignore"):
            priors = np.where(has_none, np.log(cases), priors)
    logs = [normalised(priors + likelihoods) for likelihoods in tally.likelihoods]
    return (_of_many if tally.names else _of_two)(case, tally, logs, notes)


def _of_two(case: Case, tally: Tally, logs: list[Array], notes: list[str]) -> Validation:
    counts, qualities = np.zeros((2, 2, len(WEIGHTS))), []
    for method, (h1, h2) in enumerate(tally.likelihoods.transpose(0, 2, 1)):
        costs, misleading = [], []
        for side, sign in enumerate((1, -1)):
            own = (h1 - h2)[tally.truth == side] / LN10
            bins = np.rint((np.clip(own, *WEIGHTS[[0, -1]]) - WEIGHTS[0]) * 100).astype(int)
            counts[method, side] = np.bincount(bins, minlength=len(WEIGHTS))
            costs.append(np.logaddexp(0, -sign * own * LN10).mean() / np.log(2))
            misleading.append(float((sign * own < -NOISE).mean()))
        cllr = float(np.mean(costs))
        qualities.append(Quality._make([cllr, *misleading, *metrics(logs[method], tally.truth)]))
    network, independence = qualities
    if np.isinf(network.cllr):
        notes.append("Some row rules out its true hypothesis, so the cost is infinite.")
    cases_h1, cases_h2 = np.bincount(tally.truth).tolist()
    return Validation(case, cases_h1, cases_h2, network, independence, tuple(notes), counts)


def _of_many(case: Case, tally: Tally, logs: list[Array], notes: list[str]) -> RankingValidation:
    truth, best, hypotheses = tally.truth, most_probable(logs[0]), []
    for place, name in enumerate(tally.names):
        found = np.bincount(best[truth == place], minlength=len(tally.names)).tolist()
        area = auc(logs[0], truth, place) if any(found) else None
        hypotheses.append(HypothesisQuality(name, sum(found), area, tuple(found)))
    network, independence = (metrics(each, truth) for each in logs)
    if absent := [each.name for each in hypotheses if not each.cases]:
        notes.append(f"With no cases, and so no part in the AUC: {listing(absent, most=5)}.")
    if np.isinf(network.log_loss):
        notes.append("Some row rules out its true hypothesis, so the log loss is infinite.")
    is_true = (truth[:, None] == np.arange(len(hypotheses))).ravel()
    curves = [by_tenths(np.exp(each).ravel(), is_true, np.ones(len(is_true))) for each in logs]
    return RankingValidation(
        case, network, independence, tuple(hypotheses), tuple(notes), tuple(curves)
    )
