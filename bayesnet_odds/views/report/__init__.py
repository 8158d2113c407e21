"""The report: one self-contained page, from the template, style and script in this folder."""

import html
from dataclasses import dataclass
from pathlib import Path

from bayesnet_odds.analyses.report.report_analyses import ReportAnalyses
from bayesnet_odds.formats.paths import PathLike, by_extension
from bayesnet_odds.formats.safe_io import write_file
from bayesnet_odds.views.picture import Picture
from bayesnet_odds.views.report.contents import contents
from bayesnet_odds.views.report.network import Live, inline_svg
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
    """Fill in the template. `picture` is the finished `drawing` of the network."""
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    values = contents(analyses, drawing) | {"network": inline_svg(picture), "version": version}
    return Report(templates.get_template("page.html").render(values))
