"""What a statement is made of. The Word writer and the HTML writer both take a list of these."""

from typing import Literal, NamedTuple

from bayesnet_odds.views.charts.waterfall import WaterfallLayout
from bayesnet_odds.views.picture import Picture
from bayesnet_odds.views.tables.sheet import Sheet
from bayesnet_odds.views.wording import printable


class Heading(NamedTuple):
    """The title is at level 0."""

    text: str
    level: int = 1
    starts_page: bool = False


class Paragraph(NamedTuple):
    """A `lead` stands out, an `item` has a bullet, and a `note` is in small print."""

    text: str
    kind: Literal["plain", "lead", "item", "note"] = "plain"


class Figure(NamedTuple):
    """A picture, with a `description` for those who cannot see it.

    A waterfall has its `layout` too, from which a page can draw it without Matplotlib.
    """

    picture: Picture
    description: str
    caption: str
    layout: WaterfallLayout | None = None


class Signature(NamedTuple):
    """A `declaration`, and a table of pairs whose `lines` have room to write in."""

    declaration: str
    lines: Sheet


Block = Heading | Paragraph | Sheet | Figure | Signature
"""Of a sheet, only the columns and the rows are written, and its cells are all text."""


def has_headings(sheet: Sheet) -> bool:
    """Tell a table with a row of headings from one of pairs, each of which starts with its own."""
    return any(column.heading for column in sheet.columns)


def lines_of(text: str) -> list[str]:
    """Split a user's text at its line breaks, and leave no other control character in it."""
    return [printable(line) for line in text.strip().splitlines()] or [""]
