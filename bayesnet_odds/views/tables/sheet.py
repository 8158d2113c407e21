"""A table with its heading and conclusion, ready for a terminal, Markdown or HTML."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import singledispatch
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.inference.notes import Advised
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.display import import_views
from bayesnet_odds.model.numbers import NEGLIGIBLE_WEIGHT, direction
from bayesnet_odds.model.scales import Scale
from bayesnet_odds.views import formatting, wording

MOST_ROWS = 30

_MODULES = {
    "Decisive": "attribution",
    "Decomposition": "ledger",
    "Diagnosis": "double_counting",
    "Posteriors": "summaries",
    "Shares": "attribution",
}
"""Where to find a layout whose module is not named for its class, without importing them all."""


class Bar(NamedTuple):
    """A length from -1 to 1 either side of an axis, or infinite to run off the scale."""

    length: float

    @property
    def sign(self) -> int:
        return (self.length > 0) - (self.length < 0)


class Gauge(NamedTuple):
    """A probability, as a length from 0 to 1."""

    length: float


class Span(NamedTuple):
    """A range round an axis, whose ends are as in a `Bar`."""

    low: float
    high: float


class Text(NamedTuple):
    """A cell's words, with lesser lines below them, coloured by the sign of a weight."""

    words: str
    details: Sequence[str] = ()
    sign: int = 0


Cell = Text | Bar | Gauge | Span


class Column(NamedTuple):
    heading: str
    align: str = "right"


STEP_COLUMNS = (Column(""), Column("Finding", "left"))
BAR_COLUMN = Column("H2 ◀ ▶ H1", "center")


@dataclass(frozen=True)
class Sheet:
    """What every writer takes: the terminal, Markdown, HTML and the report."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    conclusion: Sequence[str] = ()
    notes: Sequence[str] = ()
    parts: Sequence["Sheet"] = ()  # further tables, between the conclusion and the notes
    title: str | None = None
    heading: Sequence[str] = ()

    def with_columns(self, places: Sequence[int]) -> "Sheet":
        """Keep only the columns at these places."""
        rows = [[row[i] for i in places] for row in self.rows]
        return replace(self, columns=[self.columns[i] for i in places], rows=rows)


@singledispatch
def sheet_of(value: object) -> Sheet:
    """Lay out a result, a case or a network. Each layout is marked ``@sheet_of.register``."""
    kind = type(value)
    module = _MODULES.get(kind.__name__) or re.sub(r"\B([A-Z])", r"_\1", kind.__name__).lower()
    if find_spec(f"{__package__}.{module}"):
        import_module(f"{__package__}.{module}")
    if sheet_of.dispatch(kind) is sheet_of.dispatch(object):
        import_views()
    if (layout := sheet_of.dispatch(kind)) is sheet_of.dispatch(object):
        raise NotImplementedError(kind)
    return layout(value)


def with_verdict(sheet: Sheet, result: Decomposition) -> Sheet:
    """Put the case's title and question above a sheet, and its verdict first in the conclusion."""
    case, conclusion = result.case, [wording.verdict(result), *sheet.conclusion]
    return replace(sheet, title=case.title, heading=wording.question(case), conclusion=conclusion)


def cells(*contents: str | Cell) -> list[Cell]:
    """Make a row, in which a string is plain text."""
    return [Text(content) if isinstance(content, str) else content for content in contents]


def not_shown(count: int) -> list[str]:
    """Return the note on rows that were left out, if any were."""
    verb = "is" if count == 1 else "are"
    note = Advised(f"{count:,} more {verb} not shown.", "JSON and CSV have them all.")
    return [note] if count else []


def leaning(weight: float | None) -> int:
    """Return the sign to colour a weight by: none, if its factor shows as 1.00."""
    return direction(weight) if weight and abs(weight) >= NEGLIGIBLE_WEIGHT else 0


def factor_cell(weight: float | None, scale: Scale | None = None) -> Text:
    return Text(formatting.factor(weight, scale), sign=leaning(weight))


def largest(rows: list[list[Cell]], sizes: Iterable[float | None]) -> list[list[Cell]]:
    """Keep a table of steps short: the rows with the largest sizes, in their own order."""
    if len(rows) <= MOST_ROWS:
        return rows
    ranked = sorted(enumerate(sizes), key=lambda pair: -round(abs(pair[1] or 0), 9))
    kept = sorted(place for place, _ in ranked[: MOST_ROWS * 2 // 3])
    more = Text(f"and {len(rows) - len(kept):,} other steps")
    return [*map(rows.__getitem__, kept), [Text(""), more, *[Text("")] * (len(rows[0]) - 2)]]


def step_cells(case: Case, step: str, number: int) -> list[Cell]:
    """Start a step's row with its number and its words."""
    name, *members = wording.step_words(case, step)
    members[12:] = [f"and {len(members) - 12:,} more"] if members[13:] else members[12:]
    return [Text(str(number)), Text(name, members)]


def bar_scale(weights: Iterable[float | None]) -> float:
    """Return the weight that fills a bar: the largest, but at least that of a factor of 2."""
    return max([math.log10(2), *(abs(w) for w in weights if w is not None and math.isfinite(w))])


def bar(weight: float | None, scale: float) -> Bar:
    return Bar(weight / scale if weight and direction(weight) else 0.0)
