"""The Jinja environment of the pages in this folder, and of any that reuse their parts."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from bayesnet_odds.views import formatting, theme, wording
from bayesnet_odds.views.report.axis import Axis
from bayesnet_odds.views.tables.markup import table_html
from bayesnet_odds.views.tables.sheet import leaning

if TYPE_CHECKING:
    import jinja2


@functools.cache
def environment(*folders: Path) -> "jinja2.Environment":
    """Return an environment that looks in `folders`, and then here. It escapes all text."""
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        Axis=Axis,
        formatting=formatting,
        wording=wording,
        theme=theme,
        text=wording.printable,
        table=table_html,
        side=lambda weight: theme.SIDES[leaning(weight)],
    )
    return templates
