"""Tables and drawings. They read results, and leave all computing to the analyses."""

from bayesnet_odds.model.display import as_html, as_text
from bayesnet_odds.views import (
    credit,
    double_counting,
    ledger,
    outlook,
    ranking,
    summaries,
    trust,
    validation,
)
from bayesnet_odds.views.markup import sheet_html
from bayesnet_odds.views.sheet import sheet_of
from bayesnet_odds.views.terminal import sheet_text

for _view in (
    ledger.ledger,
    double_counting.diagnosis,
    credit.shares,
    credit.decisive,
    ranking.ranking,
    outlook.outlook,
    trust.sensitivity,
    trust.uncertainty,
    trust.occam,
    validation.validation,
    summaries.posteriors,
    summaries.network,
    summaries.case,
):
    sheet_of.register(_view)
as_text.register(object, lambda value: sheet_text(sheet_of(value)))
as_html.register(object, lambda value: sheet_html(sheet_of(value)))
