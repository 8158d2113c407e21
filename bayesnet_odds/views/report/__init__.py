"""The report: one self-contained page, from the template, style and script in this folder."""

import html
from dataclasses import dataclass
from pathlib import Path

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.report.report_analyses import ReportAnalyses
from bayesnet_odds.formats.disk import PathLike, by_extension, write_file
from bayesnet_odds.model.case import Case
from bayesnet_odds.views.report.contents import contents

PAGE_FORMATS = {".html": "html", ".htm": "html"}


@dataclass(frozen=True, repr=False)
class Report:
    """A page that shows itself in Jupyter. `html` is its source."""

    html: str

    def save(self, path: PathLike) -> None:
        by_extension(path, PAGE_FORMATS)
        write_file(path, self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's style, script and ids apart from the notebook's.
        return (
            f'<iframe title="Report" srcdoc="{html.escape(self.html)}" sandbox="allow-scripts" '
            'style="width:100%;height:80vh;border:1px solid #C3C9D1;background:#fff"></iframe>'
        )

    def __repr__(self) -> str:
        return "<Report: save it as .html>"


def report(
    case: Case | Decomposition, path: PathLike | None = None, *, memory: float | None = None
) -> Report:
    """Make a page on a case for readers who are not statisticians, saved if a path is given."""
    import jinja2

    if path is not None:
        by_extension(path, PAGE_FORMATS)
    result = case if isinstance(case, Decomposition) else decompose(case, memory=memory)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = Report(templates.get_template("page.html").render(contents(ReportAnalyses(result))))
    if path is not None:
        page.save(path)
    return page
