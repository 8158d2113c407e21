"""Results as JSON, CSV and Markdown."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from bayesnet_odds.analyses.result import Result
from bayesnet_odds.formats.native.json_text import dump_json
from bayesnet_odds.views.tables.markup import sheet_markdown
from bayesnet_odds.views.tables.sheet import Sheet, sheet_of
from bayesnet_odds.views.wording import printable

EXPORTS = ("json", "csv", "markdown")
_PART_LENGTH, _ENTRIES_IN_A_PART = 2**16, 256
_MOST_CACHED = 2**14  # texts


def _csv_parts(result: Result) -> Iterator[str]:
    """Write the main table. Text that a spreadsheet would run gets an apostrophe in front."""
    columns, inert = result.columns(), lru_cache(_MOST_CACHED)(_inert)
    texts = [columns.index(column) for column in result.TEXT_COLUMNS]
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(inert, columns))
    for row in result.iter_rows():
        for column in texts:
            row[column] = inert(row[column])
        writer.writerow(row)
        if output.tell() > _PART_LENGTH:
            yield output.getvalue()
            output.seek(0)
            output.truncate()
    yield output.getvalue()


def _inert(text: str) -> str:
    from bayesnet_odds.formats.tabular.writing import FORMULA

    return ("'" if re.match(FORMULA, text) else "") + printable(text)


def sheet_with(result: Result, remarks: Sequence[str]) -> Sheet:
    """Lay out a result with more sentences after its conclusion."""
    sheet = sheet_of(result)
    return replace(sheet, conclusion=[*sheet.conclusion, *remarks])


def export_parts(result: Result, output_format: str, remarks: Sequence[str] = ()) -> Iterator[str]:
    """Write a result in one of `EXPORTS`, part by part. Only Markdown has room for `remarks`."""
    if output_format == "markdown":
        yield sheet_markdown(sheet_with(result, remarks))
    elif output_format == "csv":
        yield from _csv_parts(result)
    else:
        yield from _json_parts(result)


def _json_parts(result: Result) -> Iterator[str]:
    from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity
    from bayesnet_odds.views.tables.entries_json import sensitivity_json

    if isinstance(result, Sensitivity):
        pieces = sensitivity_json(result)
        while part := "".join(itertools.islice(pieces, _ENTRIES_IN_A_PART)):
            yield part
    else:
        yield dump_json(result.to_dict())


def export(result: Result, output_format: str, remarks: Sequence[str] = ()) -> str:
    """Return all of `export_parts` as one text."""
    return "".join(export_parts(result, output_format, remarks))
