"""Results as JSON, CSV and Markdown."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace

from bayesnet_odds.analyses.result import Result
from bayesnet_odds.formats.native.json_text import dump_json
from bayesnet_odds.formats.tabular.writing import FORMULA
from bayesnet_odds.views.tables.markup import sheet_markdown
from bayesnet_odds.views.tables.sheet import Sheet, sheet_of
from bayesnet_odds.views.wording import printable

EXPORTS = ("json", "csv", "markdown")


def to_csv(result: Result) -> str:
    """Write the main table. Text that a spreadsheet would run gets an apostrophe in front."""
    output = io.StringIO()
    writer = csv.DictWriter(output, result.columns(), lineterminator="\n")
    writer.writerow({column: _inert(column) for column in result.columns()})
    for record in result.records():
        texts = {key: _inert(record[key]) for key in result.TEXT_COLUMNS}
        writer.writerow(record | texts)
    return output.getvalue()


def _inert(text: str) -> str:
    return ("'" if re.match(FORMULA, text) else "") + printable(text)


def sheet_with(result: Result, remarks: Sequence[str]) -> Sheet:
    """Lay out a result with more sentences after its conclusion."""
    sheet = sheet_of(result)
    return replace(sheet, conclusion=[*sheet.conclusion, *remarks])


def export(result: Result, style: str, remarks: Sequence[str] = ()) -> str:
    """Write a result in one of `EXPORTS`. Only Markdown has room for `remarks`."""
    if style == "markdown":
        return sheet_markdown(sheet_with(result, remarks))
    return to_csv(result) if style == "csv" else dump_json(result.to_dict())
