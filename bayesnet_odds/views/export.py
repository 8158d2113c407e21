"""Results as JSON, CSV and Markdown."""

import csv
import io
import re
from collections.abc import Callable

from bayesnet_odds.analyses.result import Result
from bayesnet_odds.formats.documents import dump_json
from bayesnet_odds.views.markup import sheet_markdown
from bayesnet_odds.views.sheet import sheet_of
from bayesnet_odds.views.wording import printable

_FORMULA = re.compile(r"\s*[-+=@]")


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
    return ("'" if _FORMULA.match(text) else "") + printable(text)


EXPORTS: dict[str, Callable[[Result], str]] = {
    "json": lambda result: dump_json(result.to_dict()),
    "csv": to_csv,
    "markdown": lambda result: sheet_markdown(sheet_of(result)),
}
