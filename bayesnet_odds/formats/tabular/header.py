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


class NoColumnsError(CaseError):
    """No row names a node. `headings` are those of the row that looks most like a header."""

    headings: Sequence[str] = ()


def no_columns(names: Iterable[str], rows: Iterable[Row]) -> Error:
    error = NoColumnsError(
        "no column is named after a node; head them with names such as "
        + listing(list(itertools.islice(names, 3)), "or")
    )
    widest = max(map(_trimmed, rows), key=len, default=())
    error.headings = [str(cell) for cell in widest if not is_blank(cell)]
    return error


def rows_at_a_time(width: int) -> int:
    return max(1, CHUNK_CELLS // max(1, width))


def frame_of(rows: Iterable[tuple[int, Row]], headings: list[str], advice: str) -> "pd.DataFrame":
    """Gather numbered rows into a frame. `advice` is for a row that is too long."""
    import pandas as pd

    width, cells, lines = len(headings), [], []
    for line, row in rows:
        if len(row) < width and not _trimmed(row):
            continue
        if len(row) > width and len(_trimmed(row)) > width:
            message = f"the row has {counted(len(_trimmed(row)), 'cell')} and the header has"
            raise CaseError(f"{message} {width}; {advice}").at(None, line)
        cells.append([*row[:width], *[""] * (width - len(row))])
        lines.append(line)
    table = np.array(cells, dtype=object).reshape(-1, width)
    return pd.DataFrame(table, pd.Index(lines, int, name="line"), headings, dtype=object)


def cases_in(
    frames: Iterator["pd.DataFrame"], names: Names, notes: list[str]
) -> Iterator["pd.DataFrame"]:
    """Leave out the rows that are no cases: empty ones, and a footer, which goes in `notes`."""
    held = _without_empty_rows(next(frames), names)
    for frame in frames:
        if len(frame := _without_empty_rows(frame, names)):
            if len(held):
                yield held
            held = frame
    if _has_footer(held, names):
        notes.append(f"Passed over the last row, {shown(held.iloc[-1, 0])}, as a footer")
        held = held.iloc[:-1]
    yield held


def _without_empty_rows(frame: "pd.DataFrame", names: Names) -> "pd.DataFrame":
    """With only nodes for columns, a row of blanks is a case in which nothing was seen."""
    if all(matching_nodes(heading, names) for heading in frame.columns):
        return frame
    empty = np.arange(len(frame))
    for _, column in frame.items():
        text = column.iloc[empty].astype("string[pyarrow]").fillna("")
        empty = empty[(text.str.strip() == "").to_numpy(bool)]
        if not len(empty):
            return frame
    return frame.drop(frame.index[empty])


def _has_footer(frame: "pd.DataFrame", names: Names) -> bool:
    """A row of totals would be weighed as a case of huge readings."""
    if matching_nodes(frame.columns[0], names):  # where its first word is an unknown state
        return False
    marked = [bool(_FOOTER.fullmatch(str(cell))) for cell in frame.iloc[:, 0].tolist()]
    return sum(marked) == 1 and marked[-1]  # in a column with several, it is a value
