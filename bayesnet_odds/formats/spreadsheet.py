"""Tables of cases in CSV files, as people save them. Every cell stays text."""

import csv
import itertools
import os
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import numpy as np

from bayesnet_odds.formats.disk import PathLike, open_text
from bayesnet_odds.model.errors import CaseError, Error
from bayesnet_odds.model.names import candidates, counted, listing

if TYPE_CHECKING:
    import pandas as pd

HEADER_WITHIN = 50
"""Lines, of which the one that names most nodes is the header."""

CHUNK_CELLS = 2**19
FORMULA = r"\s*[-+=@]"
"""How text starts that a spreadsheet would run."""


def read_csv(path: PathLike, names: Collection[str]) -> Iterator["pd.DataFrame"]:
    """Yield a file's rows in one or more chunks, indexed by line.

    A chunk's ``attrs["decimal"]`` is the mark that its numbers may use besides the point.
    """
    import pandas as pd

    with open_text(path) as file:
        top = list(itertools.islice(file, HEADER_WITHIN))
        separator, above = _find_header(top, names)
        reader = csv.reader(itertools.chain(top[above:], file), delimiter=separator, strict=True)
        try:
            header = next(reader)
            while not header[-1].strip():
                header.pop()
            width = len(header)
            # With only findings for columns, a row of blanks is a case in which nothing was seen.
            keeps_blanks = all(candidates(column, names) for column in header)
            while True:
                rows, lines, start = [], [], reader.line_num
                for row in itertools.islice(reader, max(1, CHUNK_CELLS // width)):
                    if (keeps_blanks and len(row) >= width) or any(map(str.strip, row)):
                        rows.append(row if len(row) == width else _fitted(row, width, separator))
                        lines.append(reader.line_num)
                if reader.line_num == start > 1:
                    return
                cells = np.array(rows, dtype=object).reshape(-1, width)
                index = pd.Index(np.array(lines, dtype=int) + above, name="line")
                frame = pd.DataFrame(cells, index, header, dtype=object)
                frame.attrs["decimal"] = "." if separator == "," else ","
                yield frame
                if reader.line_num == start:
                    return
        except (csv.Error, Error) as error:
            fault = CaseError(f"the row is not CSV ({error}); check its quotes")
            fault = error if isinstance(error, CaseError) else fault
            raise fault.at(os.fspath(path), reader.line_num + above) from None


def _find_header(lines: list[str], names: Collection[str]) -> tuple[str, int]:
    """Return the separator, and the number of lines above the header."""
    best, found = (0, 0), None
    for above, line in enumerate(lines):
        for separator in ",;\t|":
            cells = next(csv.reader([line[:100_000].replace("\0", "")], delimiter=separator), [])
            merit = sum(bool(candidates(cell, names)) for cell in cells), len(cells)
            if merit[0] and merit > best:
                best, found = merit, (separator, above)
    if found is None:
        raise no_columns(names)
    return found


def no_columns(names: Collection[str]) -> Error:
    return CaseError(
        f"no column is named after a node; head them with names such as "
        f"{listing(list(itertools.islice(names, 3)), 'or')}"
    )


def _fitted(row: list[str], width: int, separator: str) -> list[str]:
    if "".join(row[width:]).strip():
        raise CaseError(
            f"the row has {counted(len(row), 'cell')} and the header has {width}; "
            f"put quotes round any cell that holds {separator!r}"
        )
    return row[:width] + [""] * (width - len(row))
