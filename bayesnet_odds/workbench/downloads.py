"""The files that the page offers. A request picks one by name, and never gives a path."""

from collections.abc import Callable

import bayesnet_odds as bo
from bayesnet_odds.formats.native.document import case_document
from bayesnet_odds.formats.native.yaml_text import dump_yaml
from bayesnet_odds.model.names import match

DOWNLOADS = {
    "report.html": "Report, with the whole model in it",
    "statement.docx": "Statement for Word",
    "network.svg": "Network (SVG)",
    "network.png": "Network (PNG)",
    "waterfall.svg": "Waterfall (SVG)",
    "waterfall.png": "Waterfall (PNG)",
    "case.yaml": "A copy of the case",
}


def download(name: str, case: bo.Case, memory: float | None) -> bytes:
    """Make one of the `DOWNLOADS`."""
    subject, kind = match(name, DOWNLOADS, "a download", bo.Error).split(".")

    def result() -> bo.Decomposition:
        return bo.decompose(case, memory=memory)

    makers: dict[str, Callable[[], bytes]] = {
        "report": lambda: bo.report(result()).html.encode(),
        "statement": lambda: bo.statement(result()).docx(),
        "network": lambda: bo.draw(result() if case.h1 else case.network).render(kind),
        "waterfall": lambda: bo.waterfall(result()).render(kind),
        "case": lambda: dump_yaml(case_document(case)).encode(),
    }
    return makers[subject]()
