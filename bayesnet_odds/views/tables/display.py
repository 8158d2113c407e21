"""Whatever has a sheet prints as that sheet, and shows it in Jupyter."""

from bayesnet_odds.model.display import as_html, as_text
from bayesnet_odds.views.tables.markup import sheet_html
from bayesnet_odds.views.tables.sheet import sheet_of
from bayesnet_odds.views.tables.terminal import sheet_text

as_text.register(object, lambda value: sheet_text(sheet_of(value)))
as_html.register(object, lambda value: sheet_html(sheet_of(value)))
