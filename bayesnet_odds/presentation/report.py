"""`report`: run what the page needs, once, and hand it the results."""

from bayesnet_odds.analyses.compare.comparison import Comparison
from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.report.report_analyses import ReportAnalyses
from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.paths import PAGE_FORMATS, PathLike, by_extension
from bayesnet_odds.model.case import Case
from bayesnet_odds.presentation.pictures import check_size, with_posteriors
from bayesnet_odds.presentation.statement import statement_from
from bayesnet_odds.version import __version__
from bayesnet_odds.views.report import Report, comparison_page, report_page
from bayesnet_odds.views.report.network import Live


def report(
    case: Case | Decomposition | Comparison,
    path: PathLike | None = None,
    *,
    model: bool = True,
    whole: bool = False,
    memory: float | None = None,
) -> Report:
    """Make one web page on a case, for readers who are not statisticians.

    The page has the conclusion, the waterfall, the network, the ledger and the model. Each further
    analysis that applies, such as `diagnose` or `sensitivity`, is run once; one that would be slow
    is left out, and the page says so. The page works offline, and a reader can switch findings
    off, reorder them and move the prior. It prints as the case's `statement`, unless the reader has
    changed it.

    By default the page holds the whole model and its notes, so share it only where those may go.

    Parameters
    ----------
    case : Case, Decomposition or Comparison
        What to report on. A comparison gets a shorter page, of its two ledgers side by side.
    path : str or path, optional
        Where to save the page: ``.html``.
    model : bool, default True
        False leaves out of the file the model's tables, constants and notes, the drawing of its
        network, and every section that would show them.
    whole : bool, default False
        Draw every node. By default a large network is cut to the part that bears on the case.
    memory : float, optional
        The memory budget, in bytes. A decomposition keeps the budget that it was made with.

    Returns
    -------
    Report

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents=["User"], table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> "99.0 times more probable" in bo.report(case).html
    True
    """
    if path is not None:
        by_extension(path, PAGE_FORMATS)
    if isinstance(case, Comparison):
        if not model:
            raise CaseError("a comparison shows the numbers of two models; report on each alone")
        page = comparison_page(case, __version__)
    else:
        result = case if isinstance(case, Decomposition) else decompose(case, memory=memory)
        page = _report_on(result, model, whole)
    if path is not None:
        page.save(path)
    return page


def _report_on(result: Decomposition, model: bool, whole: bool) -> Report:
    check_size(result.case.network, whole and model)
    analyses = ReportAnalyses(result, model)
    drawing = Live(result, whole) if model else None
    picture = with_posteriors(drawing) if drawing else None
    printed = statement_from(result, analyses.sensitivity, analyses.intervals, model)
    return report_page(analyses, drawing, picture, printed, __version__)
