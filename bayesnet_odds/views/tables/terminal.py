"""Sheets as text for a terminal."""

import itertools
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator

import click

from bayesnet_odds.views.tables.sheet import Bar, Cell, Gauge, Sheet, Span, Text
from bayesnet_odds.views.theme import TERMINAL_COLOURS
from bayesnet_odds.views.wording import printable

_HALF = 7  # cells on each side of a bar's axis
_WIDE = 120
_NARROWEST = 12  # for a column of words
_EMOJI_PARTS = re.compile(
    "\u200d[^\x00-\u2000]|[\U0001f3fb-\U0001f3ff]"
)  # joined on, or a skin tone
_GAP = "  "


def sheet_text(sheet: Sheet, width: int = _WIDE, colour: bool = False) -> str:
    """Lay a sheet out in `width` columns. Words wrap, and numbers are never cut."""

    def lines(texts: Iterable[str], bold: bool = False) -> list[str]:
        wrapped = [line for text in texts for line in _wrap(printable(text), width)]
        return [click.style(line, bold=True) for line in wrapped] if bold and colour else wrapped

    blocks = [
        lines([sheet.title] if sheet.title else [], bold=True) + lines(sheet.heading),
        list(_table(sheet, width, colour)) if sheet.rows else [],
        lines(sheet.conclusion[:1], bold=True) + lines(sheet.conclusion[1:]),
        *[[sheet_text(part, width, colour)] for part in sheet.parts],
        lines(f"Note: {note}" for note in sheet.notes),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _table(sheet: Sheet, width: int, colour: bool) -> Iterator[str]:
    rows = [[Text(column.heading) for column in sheet.columns], *sheet.rows]
    texts = [[cell_lines(cell) for cell in row] for row in rows]
    widths = [
        max(map(display_width, itertools.chain(*column))) for column in zip(*texts, strict=True)
    ]
    wordy = [
        i for i, column in enumerate(sheet.columns) if column.align == "left" and column.heading
    ]
    for _ in range(sum(widths) + len(_GAP) * (len(widths) - 1) - width if wordy else 0):
        widest = max(wordy, key=widths.__getitem__)
        widths[widest] -= widths[widest] > _NARROWEST
    for row, cells in zip(rows, texts, strict=True):
        wrapped = [
            [part for line in lines for part in _wrap(line, room)]
            for lines, room in zip(cells, widths, strict=True)
        ]
        for parts in itertools.zip_longest(*wrapped, fillvalue=""):
            laid = []
            for part, cell, column, room in zip(parts, row, sheet.columns, widths, strict=True):
                spare = room - display_width(part)
                before = {"left": 0, "center": spare // 2, "right": spare}[column.align]
                if colour and isinstance(cell, Text | Bar) and cell.sign:
                    part = click.style(part, fg=TERMINAL_COLOURS[cell.sign])
                laid.append(" " * before + part + " " * (spare - before))
            yield _GAP.join(laid).rstrip()


def display_width(text: str) -> int:
    """Count a terminal's columns: two for a wide character or emoji, and none for an accent."""
    text = unicodedata.normalize("NFC", text)  # which joins Korean letters into syllables
    text = re.sub(".\ufe0f", "\U0001f600", _EMOJI_PARTS.sub("", text))  # U+FE0F makes an emoji
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Mc", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def _wrap(line: str, width: int) -> list[str]:
    if display_width(line) <= width:
        return [line]
    characters = max(4, width * len(line) // display_width(line))  # some take two cells
    return textwrap.wrap(line, characters, subsequent_indent="  ", break_on_hyphens=False)


def cell_lines(cell: Cell) -> list[str]:
    """Write a cell in characters."""
    if isinstance(cell, Text):
        return [printable(cell.words), *[f"  {printable(detail)}" for detail in cell.details]]
    if isinstance(cell, Gauge):
        return [_blocks(cell.length * 2 * _HALF, "▌")]
    low, high = cell if isinstance(cell, Span) else (cell.length, cell.length)
    return [f"{_arm(-low, '▐', '◀')[::-1]}│{_arm(high, '▌', '▶')}"]


def _arm(length: float, half: str, tip: str) -> str:
    blocks = (
        "█" * (_HALF - 1) + tip if length == math.inf else _blocks(max(0, length) * _HALF, half)
    )
    return blocks.ljust(_HALF)


def _blocks(cells: float, half: str) -> str:
    whole, rest = divmod(round(2 * cells), 2)
    return "█" * whole + half * rest
