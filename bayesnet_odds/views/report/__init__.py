"""The report: one self-contained page, from the template, style and script in this folder."""

import html
from dataclasses import dataclass
from typing import Any

from bayesnet_odds.analyses.compare.comparison import Comparison
from bayesnet_odds.analyses.report.report_analyses import ReportAnalyses
from bayesnet_odds.formats.paths import PAGE_FORMATS, PathLike, by_extension
from bayesnet_odds.formats.safe_io import write_file
from bayesnet_odds.views import wording
from bayesnet_odds.views.picture import Picture
from bayesnet_odds.views.report.contents import contents
from bayesnet_odds.views.report.network import Live, inline_svg
from bayesnet_odds.views.report.templates import environment
from bayesnet_odds.views.statement import Statement
from bayesnet_odds.views.tables import comparison
from bayesnet_odds.views.theme import FAINT, WHITE


@dataclass(frozen=True, repr=False)
class Report:
    """One self-contained web page, as `report` returns it. In Jupyter it shows itself.

    Attributes
    ----------
    html : str
        The page's source, with its style, script and pictures inside. It fetches nothing.
    has_model : bool
        Whether the page holds the whole model, with its notes.
    notes : tuple of str
        For the author: what was too slow or too large to include, and the command that gives it.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents=["User"], table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> bo.report(case)
    <Report, which holds the whole model and its notes: save it as .html>
    >>> bo.report(case, model=False)
    <Report: save it as .html>
    """

    html: str
    has_model: bool = False
    notes: tuple[str, ...] = ()

    def save(self, path: PathLike) -> None:
        """Write the page to a file. If that fails, any older file stays whole.

        Parameters
        ----------
        path : str or path
            A name that ends in ``.html`` or ``.htm``.
        """
        by_extension(path, PAGE_FORMATS)
        write_file(path, self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's style, script and ids apart from the notebook's.
        return (
            f'<iframe title="Report" srcdoc="{html.escape(self.html)}" sandbox="allow-scripts" '
            f'style="width:100%;height:80vh;border:1px solid {FAINT};background:{WHITE}"></iframe>'
        )

    def __repr__(self) -> str:
        holds = ", which holds the whole model and its notes" if self.has_model else ""
        return f"<Report{holds}: save it as .html>"


def report_page(
    analyses: ReportAnalyses,
    drawing: Live | None,
    picture: Picture | None,
    statement: Statement,
    version: str,
) -> Report:
    """Make the page on a case. `picture` is the finished `drawing`, and `statement` is printed."""
    values = contents(analyses, drawing)
    chart = vars(environment().get_template("waterfall.html").module)["isolated_chart"]
    values |= {"network": picture and inline_svg(picture), "statement": statement.html_with(chart)}
    title = analyses.result.case.title or "How strong is the evidence?"
    notes = [
        f"The report leaves out {words}, as too slow or too large; try 'bayesnet-odds {command}'."
        for words, command in analyses.left_out.items()
    ]
    return Report(_filled("page.html", title, version, values), analyses.has_model, tuple(notes))


def comparison_page(result: Comparison, version: str) -> Report:
    """Make the page on two models of one case."""
    case = result.case
    is_one_question = case.hypotheses == result.b.case.hypotheses
    claims = wording.propositions(case)
    values = {
        "result": result,
        "claims": claims if is_one_question else None,
        "background": wording.background(case) if is_one_question else comparison.question(result),
        "gap": comparison.gap_sentence(result),
        "differences": comparison.differences(result),
        "ledgers": comparison.ledgers(result),
        "models": comparison.model_sentences(result),
    }
    return Report(_filled("comparison.html", case.title or "Two models compared", version, values))


def _filled(template: str, title: str, version: str, values: dict[str, Any]) -> str:
    shared = {"title": wording.printable(title), "version": version}
    return environment().get_template(template).render(shared | values)
