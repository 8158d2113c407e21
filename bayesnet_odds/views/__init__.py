"""Tables and drawings. They read results, and leave all computing to the analyses."""

from bayesnet_odds.model.display import as_html, as_text
from bayesnet_odds.views.tables import (
    attribution,
    double_counting,
    ledger,
    next_evidence,
    ranking,
    sensitivity,
    summaries,
    validation,
)
from bayesnet_odds.views.tables.markup import sheet_html
from bayesnet_odds.views.tables.sheet import sheet_of
from bayesnet_odds.views.tables.terminal import sheet_text

for _view in (
    ledger.ledger,
    double_counting.diagnosis,
    attribution.shares,
    attribution.decisive,
    ranking.ranking,
    next_evidence.next_evidence,
    sensitivity.sensitivity,
    sensitivity.uncertainty,
    sensitivity.occam,
    validation.validation,
    summaries.posteriors,
    summaries.network,
    summaries.case,
):
    sheet_of.register(_view)
as_text.register(object, lambda value: sheet_text(sheet_of(value)))
as_html.register(object, lambda value: sheet_html(sheet_of(value)))
