"""Sheets as text, laid out by Rich."""

import io
import math
from typing import Any

from bayesnet_odds.views.sheet import COLOURS, Bar, Cell, Gauge, Sheet, Text
from bayesnet_odds.views.wording import printable

_HALF = 7  # cells on each side of a bar's axis
_WIDE = 120
_NARROW = 72


def sheet_text(sheet: Sheet, width: int = _WIDE, colour: bool = False) -> str:
    """Lay a sheet out in `width` columns. Words wrap, and numbers are never cut."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text as Styled

    output = io.StringIO()
    console = Console(
        file=output,
        width=max(width, _NARROW),
        color_system="256" if colour else None,
        force_jupyter=False,
        legacy_windows=False,
    )
    table = Table(box=None, padding=(0, 1), pad_edge=False)
    for column in sheet.columns:
        justify: Any = column.align
        wraps = column.align == "left" and bool(column.heading)
        table.add_column(
            Styled(column.heading), justify=justify, no_wrap=not wraps, overflow="fold"
        )
    for row in sheet.rows:
        table.add_row(*[Styled(cell_text(cell), style=_style(cell)) for cell in row])

    def lines(texts: Any, style: str = "") -> list[Styled]:
        return [Styled(printable(text), style=style) for text in texts]

    blocks: list[list[Any]] = [
        lines([sheet.title] if sheet.title else [], "bold") + lines(sheet.heading),
        [table] if sheet.rows else [],
        lines(sheet.conclusion[:1], "bold") + lines(sheet.conclusion[1:]),
        lines(f"Note: {note}" for note in sheet.notes),
    ]
    for block in filter(None, blocks):
        for part in block:
            console.print(part)
        console.print()
    lines_out = output.getvalue().replace("\u2800", " ").split("\n")
    text = "\n".join(line.rstrip() for line in lines_out)
    return text.rstrip()


def cell_text(cell: Cell) -> str:
    """Write a cell in characters. Bars are padded with blanks that no layout will trim."""
    if isinstance(cell, Text):
        details = [f"  {printable(detail)}" for detail in cell.details]
        return "\n".join([printable(cell.words), *details])
    if isinstance(cell, Gauge):
        return _blocks(cell.length * 2 * _HALF, "▌")
    if math.isinf(cell.length):
        blocks = "█" * (_HALF - 1) + ("▶" if cell.sign > 0 else "◀")
    else:
        blocks = _blocks(abs(cell.length) * _HALF, "▌" if cell.sign > 0 else "▐")
    side, empty = blocks.ljust(_HALF, "\u2800"), "\u2800" * _HALF
    return f"{empty}│{side}" if cell.sign > 0 else f"{side[::-1]}│{empty}"


def _blocks(cells: float, half: str) -> str:
    whole, rest = divmod(round(2 * cells), 2)
    return "█" * whole + half * rest


def _style(cell: Cell) -> str:
    return COLOURS[cell.sign] if isinstance(cell, Text | Bar) and cell.sign else ""
