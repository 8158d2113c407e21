"""The report: one self-contained page, from the template, style and script in this folder."""

import html
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bayesnet_odds.analyses.compare.comparison import Comparison
from bayesnet_odds.analyses.report.report_analyses import ReportAnalyses
from bayesnet_odds.formats.paths import PathLike, by_extension
from bayesnet_odds.formats.safe_io import write_file
from bayesnet_odds.views import formatting, theme, wording
from bayesnet_odds.views.picture import Picture
from bayesnet_odds.views.report.contents import contents
from bayesnet_odds.views.report.network import Live, inline_svg
from bayesnet_odds.views.tables import comparison
from bayesnet_odds.views.tables.markup import table_html
from bayesnet_odds.views.tables.sheet import leaning
from bayesnet_odds.views.theme import FAINT, WHITE

PAGE_FORMATS = {".html": "html", ".htm": "html"}


@dataclass(frozen=True, repr=False)
class Report:
    """One self-contained web page, as `report` returns it. In Jupyter it shows itself.

    Attributes
    ----------
    html : str
        The page's source, with its style, script and pictures inside. It fetches nothing.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents=["User"], table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> bo.report(case)
    <Report: save it as .html>
    """

    html: str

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
        return "<Report: save it as .html>"


def report_page(analyses: ReportAnalyses, drawing: Live, picture: Picture, version: str) -> Report:
    """Make the page on a case. `picture` is the finished `drawing` of the network."""
    values = contents(analyses, drawing) | {"network": inline_svg(picture)}
    title = analyses.result.case.title or "How strong is the evidence?"
    return _filled("page.html", title, version, values)


def comparison_page(result: Comparison, version: str) -> Report:
    """Make the page on two models of one case."""
    case = result.case
    is_one_question = case.hypotheses == result.b.case.hypotheses
    claims = [wording.event_words(case.network, event) for event in case.hypotheses]
    values = {
        "result": result,
        "claims": claims if is_one_question else None,
        "background": wording.background(case) if is_one_question else comparison.question(result),
        "gap": comparison.gap_sentence(result),
        "differences": comparison.differences(result),
        "ledgers": comparison.ledgers(result),
        "models": comparison.model_sentences(result),
    }
    return _filled("comparison.html", case.title or "Two models compared", version, values)


def _filled(template: str, title: str, version: str, values: dict[str, Any]) -> Report:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shared = {
        "title": wording.printable(title),
        "version": version,
        "formatting": formatting,
        "wording": wording,
        "theme": theme,
        "text": wording.printable,
        "table": table_html,
        "side": lambda weight: theme.SIDES[leaning(weight)],
    }
    return Report(templates.get_template(template).render(shared | values))
