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
    find_header,
    frames_of,
    no_columns,
    note_on_title,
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
        reader = _reader(itertools.chain(top, file), separator, strict=True)
        try:
            for _ in range(header.place + 1):
                next(reader)
            rows = ((reader.line_num, row) for row in reader)
            advice = f"put quotes round any cell that holds {separator!r}"
            for frame in frames_of(rows, header.headings, nodes.names, advice, notes):
                frame.attrs["separator"] = separator
                yield frame
        except csv.Error as error:
            fault = CaseError(f"the row is not CSV ({error}); check its quotes")
            raise fault.at(None, reader.line_num) from None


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
    raise no_columns(nodes.names)


def _first_rows(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with contextlib.suppress(csv.Error):  # as the wrong separator may give
        rows.extend(_reader(lines, separator, strict=False))
    return rows


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
