"""A statement as a fragment of HTML that brings its own style. Whatever users wrote stays text."""

import html
import itertools
from collections.abc import Callable, Sequence

from bayesnet_odds.views import theme
from bayesnet_odds.views.charts.waterfall import WaterfallLayout
from bayesnet_odds.views.picture import image_html
from bayesnet_odds.views.statement.blocks import (
    Block,
    Figure,
    Heading,
    Paragraph,
    Signature,
    has_headings,
    lines_of,
)
from bayesnet_odds.views.tables.sheet import Cell, Column, Sheet, Text

ChartWriter = Callable[[WaterfallLayout], str]

_RULES = {
    "": f"font:10.5pt/1.4 {theme.FONT};color:{theme.INK};background:{theme.WHITE};max-width:50em",
    ":where(h1,h2,h3,p,ul,li,table,thead,tr,td,th,small,figure,figcaption)": "all:revert",
    ":is(p,li,td,h1,h2,h3)": "overflow-wrap:break-word",
    "h1": "font-size:20pt;margin:0 0 .5em",
    "h2": "font-size:13pt;margin:1.2em 0 .3em;break-after:avoid",
    "h3": "font-size:10.5pt;margin:1em 0 .3em;break-after:avoid",
    ".starts-page": "break-before:page",
    ":is(p,ul)": "margin:.5em 0",
    ".lead": "font-weight:bold",
    ":is(.note,figcaption,small)": f"font-size:9pt;color:{theme.MUTED}",
    "table": "border-collapse:collapse;width:100%;font-size:9pt;margin:.4em 0",
    ":is(td,th)": f"border-bottom:1px solid {theme.FAINT};padding:.25em .5em;vertical-align:top",
    "thead": f"background:{theme.GRID};break-after:avoid",
    ":is(tr,figure,.signature)": "break-inside:avoid",
    "table:not(:has(tr:nth-child(13)))": "break-inside:avoid",
    ".pairs": "font-size:inherit",
    ".pairs th": "text-align:left;width:8em",
    ".signature td": "height:2.6em",
    ".right": "text-align:right",
    "td.right": "white-space:nowrap",
    "td.right small": "white-space:normal",
    ".left": "text-align:left",
    "figure": "margin:1em 0",
    "img": "display:block;margin:auto;max-height:20cm",
}
_STYLE = "".join(f".statement {selector}{{{rules}}}" for selector, rules in _RULES.items())


def statement_html(blocks: Sequence[Block], chart: ChartWriter | None = None) -> str:
    parts = []
    for is_item, run in itertools.groupby(blocks, _is_item):
        joined = "\n".join(_block(block, chart) for block in run)
        parts.append(f"<ul>{joined}</ul>" if is_item else joined)
    # The last two classes stop Jupyter from typesetting text between dollar signs.
    start = '<article class="statement tex2jax_ignore mathjax_ignore">'
    return f"{start}<style>{_STYLE}</style>{''.join(parts)}</article>"


def _is_item(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.kind == "item"


def _text(text: str) -> str:
    return "<br>".join(map(html.escape, lines_of(text)))


def _block(block: Block, chart: ChartWriter | None) -> str:
    match block:
        case Heading(text, level, starts_page):
            mark = ' class="starts-page"' if starts_page else ""
            return f"<h{level + 1}{mark}>{_text(text)}</h{level + 1}>"
        case Paragraph(text, "item"):
            return f"<li>{_text(text)}</li>"
        case Paragraph(text, kind):
            return f'<p class="{kind}">{_text(text)}</p>'
        case Figure(picture, description, caption, layout):
            image = chart(layout) if chart and layout else image_html(picture, description)
            return f"<figure>{image}<figcaption>{_text(caption)}</figcaption></figure>"
        case Signature(declaration, sheet):
            return f'<div class="signature"><p>{_text(declaration)}</p>{_table(sheet)}</div>'
    return _table(block)


def _table(sheet: Sheet) -> str:
    if not has_headings(sheet):
        pairs = (
            f'<tr><th scope="row">{_words(a)}</th><td>{_words(b)}</td></tr>' for a, b in sheet.rows
        )
        return f'<table class="pairs">{"".join(pairs)}</table>'
    head = "".join(
        f'<th scope="col" class="{c.align}">{_text(c.heading)}</th>' for c in sheet.columns
    )
    body = "".join(f"<tr>{''.join(map(_cell, sheet.columns, row))}</tr>" for row in sheet.rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _cell(column: Column, cell: Cell) -> str:
    return f'<td class="{column.align}">{_words(cell)}</td>'


def _words(cell: Cell) -> str:
    assert isinstance(cell, Text)
    words = _text(cell.words)
    if cell.sign:
        words = f'<span style="color:{theme.PAGE[theme.SIDES[cell.sign]]}">{words}</span>'
    return words + "".join(f"<br><small>{_text(detail)}</small>" for detail in cell.details)
