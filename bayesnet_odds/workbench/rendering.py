"""The workbench's templates, which reuse the report's."""

from pathlib import Path
from typing import Any

from bayesnet_odds.model.names import counted
from bayesnet_odds.views import consultation, wording
from bayesnet_odds.views.report.templates import environment
from bayesnet_odds.views.tables import ranking
from bayesnet_odds.views.tables.decision import decision_sentence
from bayesnet_odds.views.tables.sheet import sheet_of
from bayesnet_odds.workbench.downloads import DOWNLOADS
from bayesnet_odds.workbench.page import TABS

_KINDS = {"table": "table", "noisy_or": "noisy-OR", "measurement": "measurement"}
"""The kinds that the page offers for a node, with their words."""


def _sentence(message: str) -> str:
    return wording.printable(f"{message[:1].upper()}{message[1:].rstrip('.')}.")


_TEMPLATES = environment(Path(__file__).with_name("templates"))
_TEMPLATES.globals.update(
    counted=counted,
    decision_sentence=decision_sentence,
    downloads=DOWNLOADS,
    kinds=_KINDS,
    ranking_sentences=ranking.sentences,
    sentence=_sentence,
    sheet_of=sheet_of,
    tabs=TABS,
    words=consultation,
)


def render(template: str, **values: Any) -> str:
    """Fill in a template. All text in it is escaped."""
    return _TEMPLATES.get_template(template).render(values)
