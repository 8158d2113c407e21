"""`statement`: run what the document to sign needs, once, and hand it the results."""

from bayesnet_odds.analyses.decide import decision_within
from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.report import extras
from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity
from bayesnet_odds.analyses.uncertainty.intervals import Uncertainty
from bayesnet_odds.formats.paths import WORD_FORMATS, PathLike, by_extension
from bayesnet_odds.model.case import Case
from bayesnet_odds.views.statement import Statement
from bayesnet_odds.views.statement.further import Further
from bayesnet_odds.views.statement.sections import blocks_of

_SHOW_THE_MODEL = ("network", "sensitivity", "appendix")


def statement(
    case: Case | Decomposition,
    path: PathLike | None = None,
    *,
    styles: PathLike | None = None,
    model: bool = True,
    memory: float | None = None,
) -> Statement:
    """Make the document that an expert signs, for a court or a clinic.

    It gives both propositions, says how strongly the findings support one rather than the other,
    and sets out what that rests on: the information, the assumptions, the findings, the verbal
    scale and, in an appendix, every number of the model with its source. The factor is rounded
    down, and never into another band of the scale.

    The case's ``statement`` key has the reference, the author, the propositions as sentences and
    the rest of what only the author can say.

    Parameters
    ----------
    case : Case or Decomposition
        What to make a statement on.
    path : str or path, optional
        Where to save it: ``.docx``.
    styles : str or path, optional
        A ``.docx`` file whose styles, page, headers and footers the saved file is to have.
    model : bool, default True
        False leaves out the model, its numbers and their sources: the drawing of the network, the
        section on sensitivity, and the appendix.
    memory : float, optional
        The memory budget, in bytes. A decomposition keeps the budget that it was made with.

    Returns
    -------
    Statement

    References
    ----------
    - European Network of Forensic Science Institutes (2015). *ENFSI Guideline for Evaluative
      Reporting in Forensic Science*.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents=["User"], table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> details = {"h1": "She took the drug.", "h2": "She did not.", "sections": ["scale"]}
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"}, statement=details)
    >>> "very strong support for the proposition “She took the drug”" in bo.statement(case).html
    True
    """
    if path is not None:
        by_extension(path, WORD_FORMATS)
    elif styles is not None:
        raise TypeError("styles are for a file; give a path too, or pass them to save or docx")
    result = case if isinstance(case, Decomposition) else decompose(case, memory=memory)
    moved, intervals = None, None
    if "sensitivity" in _included(result.case, model):
        moved, intervals = extras.for_statement(result)
    document = statement_from(result, moved, intervals, model)
    if path is not None:
        document.save(path, styles)
    return document


def statement_from(
    result: Decomposition,
    sensitivity: Sensitivity | None,
    intervals: Uncertainty | None,
    model: bool = True,
) -> Statement:
    """Make a statement from analyses that have been run already."""
    included = _included(result.case, model)
    decision = decision_within(result, extras.STATEMENT_SECONDS) if "decision" in included else None
    blocks = blocks_of(result, Further(sensitivity, intervals, decision), included, model)
    return Statement(tuple(blocks), result.case.statement)


def _included(case: Case, model: bool) -> list[str]:
    return [name for name in case.statement.sections if model or name not in _SHOW_THE_MODEL]
