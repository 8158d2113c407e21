"""The rows of a spreadsheet as frames: which is the header, and what lies beneath it."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.model.names import Names, counted, listing, matching_nodes, shown
from bayesnet_odds.model.values import is_blank

if TYPE_CHECKING:
    import pandas as pd

HEADER_WITHIN = 50
"""Rows from the top, among which the header is sought."""

ROWS_EXAMINED = 2 * HEADER_WITHIN
CHUNK_CELLS = 2**19
_FOOTER = re.compile(r"(?i)\s*((grand )?totals?|sum|```):?\s*")

Row = Sequence[Any]


class Nodes(NamedTuple):
    """The names that columns may have, and a test of whether a node could take a cell's value."""

    names: Names
    accepts: Callable[[str, Any], bool]


class Header(NamedTuple):
    """A row that names nodes. Of several, the one with the greatest `merit` is the header.

    The merit is how many cells beneath it fit the nodes that it names, as a title or a row of
    data may mention a node but has no values of it beneath. Ties go to a row whose headings do not
    come again lower down, and then to the wider one.
    """

    merit: tuple[int, bool, int]
    place: int
    headings: list[str]


def find_header(rows: Sequence[Row], nodes: Nodes, row_names: bool = False) -> Header | None:
    """Find the header among the first rows. With `row_names`, it may lack a cell for those."""
    best = None
    for place, row in enumerate(rows[:HEADER_WITHIN]):
        headings = ["" if cell is None else str(cell) for cell in _trimmed(row)]
        beneath = [other for other in rows[place + 1 :] if _trimmed(other)]
        if row_names and _has_row_names(beneath, len(row)):
            headings.insert(0, "")
        named = [
            (i, node) for i, h in enumerate(headings) for node in matching_nodes(h, nodes.names)
        ]
        if not named:
            continue
        fitting = sum(
            nodes.accepts(node, other[i])
            for other in beneath
            if len(_trimmed(other)) <= max(len(row), len(headings))
            for i, node in named
            if i < len(other) and not is_blank(other[i])
        )
        comes_again = any(
            list(other[i : i + 1]) == [headings[i]] for other in beneath for i, _ in named
        )
        merit = fitting, not (fitting and comes_again), len(headings)
        if best is None or merit > best.merit:
            best = Header(merit, place, headings)
    return best


def _has_row_names(rows: Sequence[Row], width: int) -> bool:
    """R's ``write.table`` starts each row with a name of its own, which has no heading."""
    return (
        all(len(row) == width + 1 for row in rows)
        and any(not is_blank(row[-1]) for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    )


def _trimmed(row: Row) -> Row:
    filled = [place for place, cell in enumerate(row, 1) if not is_blank(cell)]
    return row[: max(filled, default=0)]


def note_on_title(rows: Sequence[Row], header: Header) -> list[str]:
    """Say what stands above the header."""
    count = sum(bool(_trimmed(row)) for row in rows[: header.place])
    return [f"Passed over {counted(count, 'row')} above the header"] if count else []


def no_columns(names: Iterable[str]) -> Error:
    return CaseError(
        "no column is named after a node; head them with names such as "
        + listing(list(itertools.islice(names, 3)), "or")
    )


def frames_of(
    rows: Iterator[tuple[int, Row]],
    headings: list[str],
    names: Names,
    advice: str,
    notes: list[str],
) -> Iterator["pd.DataFrame"]:
    """Gather numbered rows into one or more frames. `advice` is for a row that is too long.

    A footer is left out, and added to `notes`.
    """
    import pandas as pd

    width, rows = len(headings), _without_footer(rows, headings, names, notes)
    # With only nodes for columns, a row of blanks is a case in which nothing was seen.
    keeps_blanks = all(matching_nodes(heading, names) for heading in headings)
    for count in itertools.count():
        cells, lines, line = [], [], None
        for line, row in itertools.islice(rows, max(1, CHUNK_CELLS // width)):
            if not (keeps_blanks and len(row) >= width) and all(map(is_blank, row)):
                continue
            if len(row) > width and len(_trimmed(row)) > width:
                message = f"the row has {counted(len(_trimmed(row)), 'cell')} and the header has"
                raise CaseError(f"{message} {width}; {advice}").at(None, line)
            cells.append(row if len(row) == width else [*row[:width], *[""] * (width - len(row))])
            lines.append(line)
        if count and line is None:
            return
        index = pd.Index(np.array(lines, dtype=int), name="line")
        table = np.array(cells, dtype=object).reshape(-1, width)
        yield pd.DataFrame(table, index, headings, dtype=object)


def _without_footer(
    rows: Iterator[tuple[int, Row]], headings: list[str], names: Names, notes: list[str]
) -> Iterator[tuple[int, Row]]:
    """Leave out a last row of totals, which would be weighed as a case of huge readings."""
    if matching_nodes(headings[0], names):  # where its first word is an unknown state
        yield from rows
        return
    held: list[tuple[int, Row]] = []
    count = 0
    for line, row in rows:
        if held and _trimmed(row):
            yield from held
            held = []
        is_footer = bool(row and isinstance(row[0], str) and _FOOTER.fullmatch(row[0]))
        count += is_footer
        if held or (is_footer and count == 1):  # in a column with several, it is a value
            held.append((line, row))
        else:
            yield line, row
    if held:
        notes.append(f"Passed over the last row, {shown(held[0][1][0])}, as a footer")
