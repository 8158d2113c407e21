"""Excel workbooks, read by openpyxl. Numbers and truths keep their types."""

import contextlib
import itertools
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.formats.safe_io import reading
from bayesnet_odds.formats.tabular.header import (
    ROWS_EXAMINED,
    Header,
    Nodes,
    Row,
    cases_in,
    find_header,
    frame_of,
    no_columns,
    note_on_title,
    rows_at_a_time,
)
from bayesnet_odds.model.names import listing, match, shown

if TYPE_CHECKING:
    import pandas as pd

MOST_UNPACKED = 2**30
"""Bytes in a workbook, once unzipped."""

MOST_ROWS = 2**20
"""In a sheet, as in Excel. A row is numbered by the file, so a few bytes could claim billions."""

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(LookupError, OverflowError, SyntaxError, TypeError, ValueError),
)


def read_excel(
    path: PathLike, nodes: Nodes, sheet: str | None, notes: list[str]
) -> Iterator["pd.DataFrame"]:
    """Yield the rows of the sheet that names nodes, in one or more frames indexed by row."""
    with reading(path) as file:
        try:
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MOST_UNPACKED:
                raise TooLargeError("the workbook unzips to over 1 GiB; save it as CSV or Parquet")
            yield from _frames(_Workbook(file), nodes, sheet, notes)
        except _DAMAGE:
            raise CaseError(
                "the file is not a whole .xlsx workbook; save it again, with no password"
            ) from None


def _frames(
    book: "_Workbook", nodes: Nodes, sheet: str | None, notes: list[str]
) -> Iterator["pd.DataFrame"]:
    titles = book.titles if sheet is None else [match(sheet, book.titles, "a sheet", CaseError)]
    tops = {title: list(itertools.islice(book.rows(title), ROWS_EXAMINED)) for title in titles}
    title, header = _choose_sheet(tops, nodes)
    notes += note_on_title(tops[title], header)
    if others := [shown(other) for other, top in tops.items() if other != title and any(top)]:
        notes.append(f"Read the sheet {shown(title)}, and not {listing(others, 'or')}")
    rows = itertools.islice(enumerate(book.rows(title), 1), header.place + 1, None)
    yield from cases_in(_in_chunks(rows, header.headings), nodes.names, notes)


def _in_chunks(rows: Iterator[tuple[int, Row]], headings: list[str]) -> Iterator["pd.DataFrame"]:
    size = rows_at_a_time(len(headings))
    while True:
        some = list(itertools.islice(rows, size))
        yield frame_of(some, headings, "give every column a heading")
        if len(some) < size:
            return


def _choose_sheet(tops: dict[str, list[Row]], nodes: Nodes) -> tuple[str, Header]:
    headers = {title: found for title, top in tops.items() if (found := find_header(top, nodes))}
    headers = {title: header for title, header in headers.items() if header.merit[0]} or headers
    if not headers:
        raise no_columns(nodes.names, itertools.chain(*tops.values()))
    if len(headers) > 1:
        named = listing(list(map(shown, headers)))
        raise CaseError(f"the sheets {named} all have columns for nodes; choose one with --sheet")
    return headers.popitem()


class _Workbook:
    """Read as written, and again for the results of formulas only if there are any."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.written = self._open(results=False)
        self.titles: list[str] = [sheet.title for sheet in self.written.worksheets]

    def rows(self, title: str) -> Iterator[Row]:
        results = enumerate(self._results(title))
        for number, row in enumerate(_cells(self.written[title])):
            values = [cell.value for cell in row]
            if formulas := [i for i, cell in enumerate(row) if cell.data_type == "f"]:
                found = next(cells for place, cells in results if place == number)
                for i in formulas:
                    values[i] = found[i].value
                    if values[i] is None and found[i].data_type == "n":
                        values[i] = "(a formula that was never calculated)"
            yield values

    def _results(self, title: str) -> Iterator[Any]:
        yield from _cells(self._open(results=True)[title])

    def _open(self, results: bool) -> Any:
        import openpyxl

        with _quietly():
            return openpyxl.load_workbook(self.file, read_only=True, data_only=results)


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # which some programs write too small
    rows = sheet.iter_rows()
    for passed in itertools.count(0, ROWS_EXAMINED):
        with _quietly():
            some = list(itertools.islice(rows, ROWS_EXAMINED))
        if not some:
            return
        if passed + len(some) > MOST_ROWS:
            raise TooLargeError(f"a sheet has over {MOST_ROWS:,} rows; save it as CSV or Parquet")
        yield from some


def _quietly() -> contextlib.AbstractContextManager[Any]:
    """openpyxl warns of styles and extensions that it could not write back."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)
