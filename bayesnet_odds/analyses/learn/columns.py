"""Read a table as it is: which columns are states, which are numbers, and which are of no use.

Nothing here looks at how a column goes with the target, so it may be done before cross-validation.
"""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet_odds.analyses.learn.kinds import FEWEST_READINGS, number_text
from bayesnet_odds.analyses.learn.sample import Column, Sample
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.errors import CaseError, Error, TooLargeError
from bayesnet_odds.formats.tabular import decimals
from bayesnet_odds.formats.tabular.cells import Cells, Chunk, distinct_cells
from bayesnet_odds.formats.tabular.header import NoColumnsError
from bayesnet_odds.formats.tabular.observed_states import (
    MOST_STATES,
    in_order,
    spellings,
    state_text,
    text_counts,
)
from bayesnet_odds.formats.tabular.table import DataOptions, Table, node_columns, note_on_markers
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import as_name, counted, listing, repeated, shown, suggestion
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.values import meaning

if TYPE_CHECKING:
    import pandas as pd

MOST_COLUMNS = 500
_MOST_MIXED_STATES = 25  # where some are numbers and some are not, as in 1, 2, ..., 10+
_CELLS_EXAMINED = 1000  # of a column, for its decimal mark
_BARE_NUMBER = r"-?(?:0|[1-9][0-9]{0,29})(?:\.[0-9]{1,30})?(?:[eE][-+]?[0-9]{1,2})?"
_NAMED_AS_ID = re.compile(
    r"(?i:(?:^|[\W_])(?:id|identifier|mrn|rownames|unnamed)(?:$|[\W_]))|[a-z]I[Dd]$|^(?i:index)$"
    r"|(?i:^(?:case|patient|record|row|sample|serial|subject)[\W_]*(?:number|no|nr|#)\.?$)"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AaPp][Mm]|Z|[-+]\d\d:?\d\d)?"
_DATE = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ](?:\d\d){1,2})"
_DATE_OR_TIME = re.compile(rf"{_DATE}(?:[ T]{_TIME})?|{_TIME}")
_MOST_NAMED_TIMES = 6  # as a few, such as the starts of shifts, are categories
_MOST_SPELLINGS = 10 * MOST_STATES  # past which a column is surely left out


class _Unusable(Exception):
    """A column that is left out, and what it is instead of a finding."""


def read_sample(data: Any, target: object, options: DataOptions) -> tuple[Sample, list[str]]:
    """Return the rows and columns to learn from, and notes on all that was set aside."""
    name = as_name(target, "the target", CaseError)
    table = Table(data, {name: None}, **options)
    with table.located():
        try:
            frame, separator = table.whole()
            place = node_columns(list(frame.columns), table.names)[name]
        except NoColumnsError as error:
            advice = suggestion(name, error.headings) if error.headings else "the table is empty"
            raise CaseError(f"the target {shown(name)} is not a column; {advice}") from None
        reader = _Reader(table, frame, separator)
        return reader.sample(reader.target(place), place)


def read_findings(frame: "pd.DataFrame", target: Column) -> tuple[Sample, list[str]]:
    """Do the same for a frame of findings alone, whose classes are known already."""
    return _Reader(Table(frame, {}), frame, None).sample(target, None)


class _Reader:
    def __init__(self, table: Table, frame: "pd.DataFrame", separator: str | None) -> None:
        if frame.shape[1] > MOST_COLUMNS + 1:
            raise TooLargeError(
                f"the table has {frame.shape[1] - 1:,} columns besides the target, past the "
                f"limit of {MOST_COLUMNS}; keep those most likely to matter"
            ).at(table.path)
        self.frame, self.markers, self.notes = frame, table.markers, table.notes
        self.names = [" ".join(str(heading).split()) for heading in frame.columns]
        if twice := repeated(filter(None, self.names)):
            raise CaseError(f"two columns are named {twice}; rename one")
        self.marked = Counter[tuple[str, str]]()
        shown_in = [_marks_shown(column) for _, column in frame.items()]
        in_table = set[str]().union(*shown_in)
        self.marks = [
            table.options.get("decimal") or decimals.decimal_mark(marks, in_table, separator)
            for marks in shown_in
        ]

    def sample(self, target: Column, target_place: int | None) -> tuple[Sample, list[str]]:
        _check_classes(target)
        if not target.is_seen.all():
            lost = counted(int((~target.is_seen).sum()), "row")
            self.notes.append(f"Passed over {lost} with no {target.name}")
            self.frame = self.frame[target.is_seen]
            target = target.rows(np.flatnonzero(target.is_seen))
        columns, left_out = [], []
        for place, name in enumerate(track(self.names, "Reading columns")):
            try:
                if place != target_place:
                    columns.append(self._column(place))
            except _Unusable as reason:
                left_out.append(f"{name or f'column {place + 1}'} ({reason})")
        if not columns:
            cause = f"as {listing(left_out)} cannot serve" if left_out else "besides the target"
            raise CaseError(f"there is no column to learn from, {cause}; add some findings")
        if left_out:
            self.notes.append(f"Left out {listing(left_out, most=MOST_COLUMNS)}")
        return Sample(target, tuple(columns)), [*self.notes, *note_on_markers(self.marked)]

    def _chunk(self, place: int, rows: Any = slice(None)) -> Chunk:
        """Return some rows of one column, as the first of a chunk."""
        frame = self.frame.iloc[:, [place]].iloc[rows]
        return Chunk(frame, {}, {0: self.marks[place]}, self.markers, self.marked)

    def _texts(self, place: int) -> tuple[Cells, list[str]]:
        """Read a column as states, with notes on their spellings."""
        cells = self._chunk(place).clean_cells(
            0, None, lambda cell: unicodedata.normalize("NFC", state_text(cell))
        )
        if self._declared(place) or len(cells.values) > _MOST_SPELLINGS:
            return cells, []
        spelled, notes = spellings(self.names[place], text_counts(cells))
        states = list(dict.fromkeys(spelled.values()))
        places = np.array([*(states.index(spelled[text]) for text in cells.values), -1])
        return Cells(places[cells.codes], states), notes

    def target(self, place: int) -> Column:
        name, (cells, notes) = self.names[place], self._texts(place)
        if len(cells.values) > MOST_STATES:
            raise CaseError(
                f"the target {name} has {len(cells.values):,} distinct values, past the limit of "
                f"{MOST_STATES} classes; name a column of classes, or group its values into some"
            )
        self.notes += notes
        states = [state for state in self._states(place, cells) if state in cells.values]
        return _with_states(name, cells, states)

    def _declared(self, place: int) -> list[str]:
        """Return the categories of a categorical column."""
        column = self.frame.iloc[:, place]
        return list(map(state_text, column.cat.categories)) if column.dtype == "category" else []

    def _states(self, place: int, cells: Cells) -> list[str]:
        declared = [state for state in self._declared(place) if state in cells.values]
        is_ordered = (
            len(declared) == len(cells.values) > 0 and self.frame.iloc[:, place].cat.ordered
        )
        return declared if is_ordered else in_order(cells.values)

    def _column(self, place: int) -> Column:
        name, column = self.names[place], self.frame.iloc[:, place]
        if not name:
            raise _Unusable("no heading")
        first = next(iter(column.iloc[:_CELLS_EXAMINED].dropna()), None)
        if isinstance(first, datetime.date | datetime.time | datetime.timedelta):
            raise _Unusable("dates or times")
        marked = self.marked.copy()
        readings = None if self._declared(place) else self._readings(place)
        if readings is None:
            self.marked = marked  # as the cells are about to be read again
            return self._categories(place)
        return _numbers(name, readings)

    def _readings(self, place: int) -> Array | None:
        """Read a column as numbers, unless it is text. Plain ones are read all at once."""
        column, name = self.frame.iloc[:, place], self.names[place]
        readings = np.full(len(column), np.nan)
        if column.dtype.kind in "iu" or str(column.dtype).lower().startswith(("float64", "double")):
            readings = column.to_numpy(float, na_value=np.nan, copy=True)
            readings[np.isinf(readings)] = np.nan
        elif column.dtype == "string" and self.marks[place] in ("", "."):
            is_bare = column.str.fullmatch(_BARE_NUMBER).fillna(False).to_numpy(bool)
            readings[is_bare] = column[is_bare].astype("float64[pyarrow]").to_numpy(float)
        for marker in map(meaning, self.markers):
            if isinstance(marker, Decimal):
                readings[readings == float(marker)] = np.nan
        chunk = self._chunk(place, rest := np.flatnonzero(np.isnan(readings)))
        codes, values = chunk.cells(0, None, lambda cell: _reading(cell, name))
        is_text = np.array([*(isinstance(value, Error) for value in values), False])
        numbers = [np.nan if isinstance(value, Error) else value for value in values]
        readings[rest] = np.array([*numbers, np.nan])[codes]
        if not is_text.any():
            return readings
        distinct = np.unique(readings[~np.isnan(readings)])
        are_codes = len(distinct) <= _MOST_MIXED_STATES and not (distinct % 1).any()
        are_few = is_text.sum() <= 3 or is_text[codes].mean() <= 0.05
        if len(distinct) >= FEWEST_READINGS and are_few and not are_codes:
            chunk.clean_cells(0, None, lambda cell: _reading(cell, name))  # which raises the first
        return None

    def _categories(self, place: int) -> Column:
        name = self.names[place]
        cells, notes = self._texts(place)
        count, rows = len(cells.values), int((cells.codes >= 0).sum())
        _require_variety(count)
        if count > _MOST_NAMED_TIMES and all(map(_DATE_OR_TIME.fullmatch, cells.values)):
            raise _Unusable("dates or times")
        if _is_identifier(name, count, rows) or count > max(10, rows / 2) or count == rows > 4:
            raise _Unusable("an identifier or free text")
        if count > MOST_STATES:
            raise _Unusable(f"over {MOST_STATES} categories")
        self.notes += notes
        return _with_states(name, cells, self._states(place, cells))


def _check_classes(target: Column) -> None:
    name, states = target.name, target.states
    if len(states) < 2:
        found = f"only one class, {shown(states[0])}" if states else "no values"
        raise CaseError(f"the target {name} has {found}; add rows of at least two classes")
    sizes = np.bincount(target.codes[target.is_seen])
    if lone := [shown(state) for state, size in zip(states, sizes, strict=True) if size == 1]:
        raise CaseError(
            f"the target {name} has only one row of {listing(lone, most=5)}, and a class needs "
            "two; add rows, or merge or remove that class"
        )


def _marks_shown(column: "pd.Series[Any]") -> set[str]:
    if column.dtype.kind in "fiub":
        return set()
    if marks := decimals.marks_shown(distinct_cells(column.iloc[:_CELLS_EXAMINED])[1]):
        return marks
    cells = distinct_cells(column)[1]
    return decimals.marks_shown(c for c in cells if isinstance(c, str) and ("," in c or "." in c))


def _reading(cell: Any, name: str) -> float:
    """Read a number. A truth is none, and nor is a code such as 007 or a grade such as 1/2."""
    try:
        if isinstance(cell, bool | np.bool_) or re.match(r"\s*0\d+\s*$|.*/", str(cell)):
            raise CaseError("")
        return float(parse_number(cell, CaseError, signed=True))
    except Error:
        raise CaseError(
            f"the column {name} holds numbers, and {shown(cell)} is not one; correct it"
        ) from None


def _with_states(name: str, cells: Cells, states: Sequence[str]) -> Column:
    places = np.array([*map(states.index, cells.values), np.nan])
    return Column(name, places[cells.codes], tuple(states))


def _require_variety(distinct: int) -> None:
    if distinct < 2:
        raise _Unusable("constant" if distinct else "empty")


def _is_identifier(name: str, distinct: int, rows: int) -> bool:
    return bool(_NAMED_AS_ID.search(name)) and distinct > min(20, rows / 2)


def _numbers(name: str, readings: Array) -> Column:
    """Make states of a few codes, and leave other numbers for `with_kind`."""
    seen = readings[~np.isnan(readings)]
    distinct, counts = np.unique(seen, return_counts=True)
    _require_variety(len(distinct))
    size, width = np.abs(distinct).max(), distinct[-1] / 2 - distinct[0] / 2
    if size > 1e100 or width < 1e-100:
        raise CaseError(
            f"the numbers in the column {name} are too large or too small; rescale them"
        )
    is_whole, steps = not (distinct % 1).any(), np.diff(distinct)
    is_serial = len(distinct) == len(seen) >= 12 and steps.mean() < 1.5
    only_rises = len(seen) >= 30 and (np.diff(seen) > 0).all()
    if is_whole and (is_serial or only_rises or _is_identifier(name, len(distinct), len(seen))):
        raise _Unusable("an identifier")
    if width < 1e-12 * size:
        raise _Unusable("constant but for rounding")
    is_count = is_whole and len(distinct) > 2 and (steps == 1).all()
    has_rare = counts.min() < np.clip(len(seen) / 50, 2, 10)  # so that others may yet turn up
    if len(distinct) < FEWEST_READINGS and not (is_count or has_rare):
        places = np.where(np.isnan(readings), np.nan, distinct.searchsorted(readings))
        return Column(name, places, tuple(map(number_text, distinct)))
    # A lognormal rules out 0, which may yet turn up if it is only a step below the least reading.
    return Column(name, readings, can_be_log=bool(distinct[0] > 1.5 * steps.min()))
