"""Tables, drawings, charts and the report. They read results, and run no analysis.

A result gets its table from a function marked ``@sheet_of.register``, and its picture from one
marked ``@picture_of.register``. Every module in this folder is imported here, so there is no list
of views to keep.
"""

import importlib
import pkgutil

from bayesnet_odds.model.display import as_html, as_text
from bayesnet_odds.views.tables.markup import sheet_html
from bayesnet_odds.views.tables.sheet import sheet_of
from bayesnet_odds.views.tables.terminal import sheet_text

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
as_text.register(object, lambda value: sheet_text(sheet_of(value)))
as_html.register(object, lambda value: sheet_html(sheet_of(value)))
