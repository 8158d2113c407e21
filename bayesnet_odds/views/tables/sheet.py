"""A table with its heading and conclusion, ready for a terminal, Markdown or HTML."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import NamedTuple

from bayesnet_odds.model.case import Case
from bayesnet_odds.model.numbers import NEGLIGIBLE_WEIGHT, direction
from bayesnet_odds.model.scales import Scale
from bayesnet_odds.views import formatting, wording

# Blue and vermilion of the Okabe-Ito palette, by the sign of a weight.
COLOURS = {1: "#0072B2", -1: "#C85200", 0: "#6B7280"}
SIDES = {1: "for", -1: "against", 0: "neutral"}
MOST_ROWS = 30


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
    title: str | None
    heading: Sequence[str]
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    conclusion: Sequence[str] = ()
    notes: Sequence[str] = ()
    parts: Sequence["Sheet"] = ()  # further tables, between the conclusion and the notes


@singledispatch
def sheet_of(value: object) -> Sheet:
    """Lay out a result, a case or a network."""
    raise NotImplementedError(type(value))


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
    """Return the weight that fills a bar: the largest, but never so small that trifles loom."""
    return max([math.log10(2), *(abs(w) for w in weights if w is not None and math.isfinite(w))])


def bar(weight: float | None, scale: float) -> Bar:
    return Bar(weight / scale if weight and direction(weight) else 0.0)
