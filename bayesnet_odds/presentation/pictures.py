"""`draw` and `waterfall`: run what a picture needs, once, and hand it the results."""

import os
from typing import Any

from bayesnet_odds.analyses.decide import decision_within
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.diagnose import Diagnosis
from bayesnet_odds.analyses.occam import Occam
from bayesnet_odds.analyses.report import extras
from bayesnet_odds.analyses.result import Result
from bayesnet_odds.analyses.sensitivity.entry import Entry
from bayesnet_odds.analyses.uncertainty.intervals import Uncertainty
from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.formats.reading import located, read_outline
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.outline import Outline
from bayesnet_odds.model.pgmpy_bridge import as_network
from bayesnet_odds.model.templates.template import Template
from bayesnet_odds.views.charts.chart import Chart
from bayesnet_odds.views.charts.occam import razor
from bayesnet_odds.views.charts.waterfall import waterfall_chart
from bayesnet_odds.views.network.annotated import Annotated, Linked
from bayesnet_odds.views.network.excerpt import excerpt_of_result
from bayesnet_odds.views.picture import Picture, picture_of

MOST_DRAWN = 1200
"""Nodes, past which Graphviz takes minutes to lay out a whole network."""

_SECONDS_FOR_POSTERIORS, _SECONDS_FOR_MARKS = 2.0, 3.0


def draw(
    result_or_network: Result | Entry | Network | Any,
    path: PathLike | None = None,
    *,
    whole: bool = False,
) -> Picture:
    """Draw a network, or the picture that belongs to a result.

    - A `Decomposition` is drawn on its network, with each finding's factor. `query` is run once
      for the probabilities of the unobserved nodes, unless that would be slow.
    - A `Diagnosis` adds links between the findings that interact most.
    - `Posteriors` and a `Ranking` put their probabilities on the network.
    - A `Sensitivity` gives a tornado plot, and one of its entries gives a curve.
    - An `Occam` gives the factor against the width of the priors. The case is weighed again at
      each width.
    - A `Comparison` gives the two ledgers side by side, and each difference's share of the gap.
    - A `Validation` gives the Tippett and calibration plots.

    Parameters
    ----------
    result_or_network : result, Network, pgmpy model, list of Node, Template or path
        What to draw. The last three are outlines, whose nodes need have no tables yet.
    path : str or path, optional
        Where to save the picture: ``.svg``, ``.png``, ``.pdf`` or, for a network, ``.dot``.
    whole : bool, default False
        Draw every node. By default a large network is cut to the part that bears on the case,
        and the picture says what it left out.

    Returns
    -------
    Picture

    References
    ----------
    - Madigan, D., Mosurski, K. and Almond, R. G. (1997). Graphical explanation in belief networks.
      *Journal of Computational and Graphical Statistics*, 6(2).

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents=["User"], table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> "×99.0" in bo.draw(bo.decompose(case)).dot
    True
    """
    subject = result_or_network
    if isinstance(subject, Case):
        raise CaseError("a case has no factors yet; draw decompose(case), or case.network")
    if isinstance(subject, str | os.PathLike):
        with located(subject):
            subject = Outline(read_outline(subject))
    elif isinstance(subject, list | tuple | Template):
        subject = Outline(subject)
    subject = subject if isinstance(subject, Result | Entry) else as_network(subject)
    network = subject if isinstance(subject, Network) else subject.case.network
    check_size(network, whole)
    picture = _picture(subject, whole)
    if path is not None:
        picture.save(path)
    return picture


def check_size(network: Network, whole: bool) -> None:
    """Refuse to draw whole a network that would take minutes."""
    if whole and len(network) > MOST_DRAWN:
        raise TooLargeError(f"at most {MOST_DRAWN:,} nodes can be drawn whole; draw the excerpt")


def _picture(subject: object, whole: bool) -> Picture:
    """Run what a picture shows beyond its result. Most pictures need nothing more."""
    if isinstance(subject, Decomposition):
        return with_posteriors(Annotated(subject, excerpt_of_result(subject, whole)))
    if isinstance(subject, Diagnosis):
        return with_posteriors(Linked(subject, whole))
    if isinstance(subject, Occam):
        return razor(subject, subject.widths)
    return picture_of(extras.EntryCurve(subject) if isinstance(subject, Entry) else subject, whole)


def with_posteriors(drawing: Annotated) -> Picture:
    """Finish a drawing, with the probabilities of its unobserved nodes if they are quick."""
    posteriors = extras.posteriors(drawing.result, drawing.unobserved, _SECONDS_FOR_POSTERIORS)
    return drawing.picture(posteriors)


def waterfall(result: Decomposition | Uncertainty, path: PathLike | None = None) -> Chart:
    r"""Draw the steps from the prior to the posterior, one bar for each.

    On a scale of log odds the weights add, so each bar starts where the last one ended:

    .. math::

        \log_{10} O(h_1 \mid e) = \log_{10} O(h_1) + w_1 + \dots + w_n

    An outline shows what a finding would weigh alone, where that differs. If the network has
    sample sizes, `uncertainty` is run once, and whiskers show its intervals. Outlines and whiskers
    that would be slow are left out, and the caption says so. If the case has `actions`, a dashed
    line marks where the best action changes.

    Parameters
    ----------
    result : Decomposition or Uncertainty
        The steps. Pass an `Uncertainty` to choose the level of the whiskers.
    path : str or path, optional
        Where to save the picture: ``.svg``, ``.png`` or ``.pdf``.

    Returns
    -------
    Picture

    References
    ----------
    - Good, I. J. (1950). *Probability and the Weighing of Evidence*. Charles Griffin.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents=["User"], table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> "×99.0" in bo.waterfall(bo.decompose(case)).render("svg").decode()
    True
    """
    intervals: Uncertainty | None
    if isinstance(result, Uncertainty):
        intervals = result
        result = result.decomposition
    elif isinstance(result, Decomposition):
        intervals = extras.intervals(result, _SECONDS_FOR_MARKS)
    else:
        raise CaseError("a waterfall shows a decomposition; pass decompose(case)")
    decision = decision_within(result, _SECONDS_FOR_MARKS)
    chart = waterfall_chart(result, extras.alone(result, _SECONDS_FOR_MARKS), intervals, decision)
    if path is not None:
        chart.save(path)
    return chart
