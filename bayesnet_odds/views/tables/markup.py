"""Sheets as Markdown and as HTML. Whatever users wrote stays text."""

import html
import math
import re
from collections.abc import Sequence

from bayesnet_odds.views.tables.sheet import Bar, Cell, Column, Gauge, Sheet, Text
from bayesnet_odds.views.tables.terminal import cell_lines
from bayesnet_odds.views.theme import COLOURS, SIDES
from bayesnet_odds.views.wording import printable

# An underscore inside a word is plain, as are < and > before a digit.
_ACTIVE = re.compile(
    r"[\\`*\[\]|&~$#@]|<(?![\d=])|(?<![^\W_])_|_(?![^\W_])|^[-+>]|:(?=//)|(?<=www)\."
)
_PADDING, _MARK_WIDTH, _WRAPPED_WIDTH = 2, 8, 14  # characters
_RULES = {"left": ":--", "center": ":-:", "right": "--:"}


def sheet_markdown(sheet: Sheet) -> str:
    """Write a sheet as GitHub-flavoured Markdown."""
    table = [
        [_markdown(column.heading) for column in sheet.columns],
        [_RULES[column.align] for column in sheet.columns],
        *[[_markdown_cell(cell) for cell in row] for row in sheet.rows],
    ]
    blocks = [
        f"### {_markdown(sheet.title)}" if sheet.title else "",
        *map(_markdown, sheet.heading),
        "\n".join(f"| {' | '.join(row)} |" for row in table) if sheet.rows else "",
        *[f"**{_markdown(line)}**" for line in sheet.conclusion[:1]],
        *map(_markdown, sheet.conclusion[1:]),
        *[sheet_markdown(part).rstrip() for part in sheet.parts],
        "\n".join(f"- Note: {_markdown(note)}" for note in sheet.notes),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown(text: str) -> str:
    escaped = _ACTIVE.sub(r"\\\g<0>", printable(text).strip())
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)


def _markdown_cell(cell: Cell) -> str:
    if not isinstance(cell, Text):
        bar = cell_lines(cell)[0].replace(" ", "\xa0")
        return f"`{bar}`" if bar else ""  # as code, so that the axes line up
    details = f" ({'; '.join(cell.details)})" if cell.details else ""
    return _markdown(cell.words + details)


def table_html(sheet: Sheet) -> str:
    """Write a sheet's table, in a box that scrolls if it is too wide.

    A page can lay such a table out otherwise: the box says how many characters wide it needs to
    be, each cell has its heading, and the first column of words is marked as the subject.
    """
    if not sheet.rows:
        return ""
    head = "".join(
        f'<th style="text-align:{column.align}">{_html(column.heading)}</th>'
        if column.heading
        else "<td></td>"
        for column in sheet.columns
    )
    subject = next((column for column in sheet.columns if column.align == "left"), None)

    def cell_html(cell: Cell, column: Column) -> str:
        classes = _class(cell, column) + (" subject" if column is subject else "")
        label = f' data-label="{_html(column.heading)}"' if column.heading else ""
        style = f"text-align:{column.align}"
        return f'<td class="{classes}"{label} style="{style}">{_html_cell(cell)}</td>'

    body = "".join(f"<tr>{''.join(map(cell_html, row, sheet.columns))}</tr>" for row in sheet.rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    width = sum(map(_least_width, sheet.columns, zip(*sheet.rows, strict=True)))
    style = f"overflow-x:auto;--characters:{width}"
    return f'<div class="scroll" style="{style}" tabindex="0">{table}</div>'


def _least_width(column: Column, cells: Sequence[Cell]) -> int:
    """Count the characters that a column needs, if words wrap and figures do not."""
    lines = [line for c in cells if isinstance(c, Text) for line in (c.words, *c.details)]
    if not lines:
        return _MARK_WIDTH
    widths = list(map(len, lines))
    if column.align == "left":
        longest_word = max(map(len, " ".join(lines).split()), default=0)
        widths = [longest_word, min(max(widths), _WRAPPED_WIDTH)]
    return _PADDING + max([*widths, *map(len, column.heading.split())])


def _class(cell: Cell, column: Column) -> str:
    if not isinstance(cell, Text):
        return "mark"
    return f"{'words' if column.align == 'left' else 'figure'} {SIDES[cell.sign]}"


def sheet_html(sheet: Sheet) -> str:
    """Write a sheet as an HTML fragment that takes its colours and font from the page."""
    conclusion = [f"<strong>{_html(line)}</strong>" for line in sheet.conclusion[:1]]
    parts = [
        f"<h4>{_html(sheet.title)}</h4>" if sheet.title else "",
        f"<p>{'<br>'.join(map(_html, sheet.heading))}</p>" if sheet.heading else "",
        table_html(sheet),
        f"<p>{'<br>'.join([*conclusion, *map(_html, sheet.conclusion[1:])])}</p>"
        if conclusion
        else "",
        *map(sheet_html, sheet.parts),
        *[f'<p style="opacity:.8;font-size:90%">Note: {_html(note)}</p>' for note in sheet.notes],
    ]
    # The classes stop Jupyter from typesetting text between dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _html(text: str) -> str:
    return html.escape(printable(text))


def _html_cell(cell: Cell) -> str:
    if isinstance(cell, Text):
        details = [f"<br><small>{_html(detail)}</small>" for detail in cell.details]
        return f"<bdi>{_html(cell.words)}</bdi>{''.join(details)}"
    if isinstance(cell, Gauge):
        shapes = f'<rect y="2" width="{140 * cell.length:.1f}" height="12" fill="{COLOURS[0]}"/>'
    else:
        shapes = (
            "".join(_arm(Bar(end)) for end in cell) + '<path d="M70 0V16" stroke="currentColor"/>'
        )
    size = 'width="140" height="16" viewBox="0 0 140 16" preserveAspectRatio="none"'
    return f'<svg {size} aria-hidden="true" style="display:block">{shapes}</svg>'


def _arm(bar: Bar) -> str:
    end = 70 + 60 * max(-1, min(1, bar.length))
    tip = f"{end + 10 * bar.sign},8" if math.isinf(bar.length) else ""
    return (
        f'<polygon points="70,2 {end:.1f},2 {tip} {end:.1f},14 70,14" fill="{COLOURS[bar.sign]}"/>'
    )
