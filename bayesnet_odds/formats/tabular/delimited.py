"""CSV and its kin, as Excel and R save them. Every cell stays text."""

import contextlib
import csv
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.formats.safe_io import open_text
from bayesnet_odds.formats.tabular.header import (
    ROWS_EXAMINED,
    Header,
    Nodes,
    cases_in,
    find_header,
    frame_of,
    no_columns,
    note_on_title,
    rows_at_a_time,
)

if TYPE_CHECKING:
    import pandas as pd


def read_delimited(
    path: PathLike, nodes: Nodes, encoding: str | None, notes: list[str]
) -> Iterator["pd.DataFrame"]:
    """Yield a file's rows in one or more frames, indexed by line."""
    with open_text(path, encoding) as file:
        top = list(itertools.islice(file, ROWS_EXAMINED))
        separator, header = _layout(top, nodes)
        notes += note_on_title(_first_rows(top, separator), header)
        lines = itertools.chain(top, file)
        above = _reader(lines, separator, strict=False)
        for _ in range(header.place + 1):
            next(above)
        frames = _in_chunks(lines, above.line_num, separator, header.headings)
        for frame in cases_in(frames, nodes.names, notes):
            frame.attrs["separator"] = separator
            yield frame


def _in_chunks(
    lines: Iterator[str], done: int, separator: str, headings: list[str]
) -> Iterator["pd.DataFrame"]:
    """Read the lines beneath the header, of which `done` came before."""
    size = rows_at_a_time(len(headings))
    while True:
        some = list(itertools.islice(lines, size))
        frame = _in_bulk(some, done, separator, headings)
        if frame is None:
            frame, count = _row_by_row(some, lines, done, separator, headings)
        else:
            count = len(some)
        yield frame
        if len(some) < size:
            return
        done += count


def _in_bulk(
    lines: list[str], done: int, separator: str, headings: list[str]
) -> "pd.DataFrame | None":
    """Let Arrow read lines that are each one whole row. It cannot fill rows, or number them."""
    import pandas as pd
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    text, names = "".join(lines), list(map(str, range(len(headings))))
    is_padded = text.startswith(" ") or f"{separator} " in text or "\n " in text
    if not lines or is_padded or lines[-1].count('"') % 2:
        return None
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**30),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != len(lines):
        return None
    frame: pd.DataFrame = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    frame.index = pd.RangeIndex(done + 1, done + 1 + len(lines), name="line")
    return frame.set_axis(headings, axis="columns")


def _row_by_row(
    lines: list[str], later: Iterator[str], done: int, separator: str, headings: list[str]
) -> tuple["pd.DataFrame", int]:
    """Read some lines, and as many `later` ones as finish the last row. Count them too."""
    reader, rows = _reader(itertools.chain(lines, later), separator, strict=True), []
    try:
        while reader.line_num < len(lines):
            row = next(reader)
            rows.append((done + reader.line_num, row))
    except csv.Error as error:
        fault = CaseError(f"the row is not CSV ({error}); check its quotes")
        raise fault.at(None, done + reader.line_num) from None
    frame = frame_of(rows, headings, f"put quotes round any cell that holds {separator!r}")
    return frame.astype("string[pyarrow]"), reader.line_num


def _layout(lines: list[str], nodes: Nodes) -> tuple[str, Header]:
    """Return the separator that gives the best header. Spaces come last, as titles have them."""
    for separators in (",;\t|", " "):
        headers = {
            separator: header
            for separator in separators
            if (header := find_header(_first_rows(lines, separator), nodes, separator != ","))
        }
        if headers:
            return max(headers.items(), key=lambda pair: pair[1].merit)
    raise no_columns(nodes.names, [row for mark in ",;\t|" for row in _first_rows(lines, mark)])


def _first_rows(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with contextlib.suppress(csv.Error):  # as the wrong separator may give
        rows.extend(_reader(lines, separator, strict=False))
    return rows


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
