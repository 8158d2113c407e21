"""The cells of a table, read as findings by the rule of `model.values`."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.formats.tabular.decimals import plain_number
from bayesnet_odds.model.findings import declared_names
from bayesnet_odds.model.names import candidates, fold, shown
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.values import is_blank, is_missing_marker, meaning

if TYPE_CHECKING:
    import pandas as pd

_LIKE_A_MARKER = {"null", "none", "-", ".", "unknown", "missing", "-999", "-99"}
_BARE_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?([eE][-+]?\d{1,3})?", re.ASCII)


class Cells(NamedTuple):
    """A column: each row's place in `values`, or -1 if it is missing. A value may be an error."""

    codes: NDArray[np.intp]
    values: list[Any]


@dataclass
class Chunk:
    """Some rows of a table, with what is needed to read their cells.

    Attributes
    ----------
    columns
        The position of each node's column.
    marks
        By position, the decimal mark of the columns that have ambiguous numbers.
    markers
        The user's own words for a missing value.
    marked
        How many of the cells read so far held each missing marker, by (heading, marker).
    """

    frame: "pd.DataFrame"
    columns: Mapping[str, int]
    marks: Mapping[int, str | None]
    markers: Collection[str]
    marked: Counter[tuple[str, str]] = field(default_factory=Counter)

    def cells(self, position: int, node: Node | None, read: Callable[[Any], Any]) -> Cells:
        """Read each distinct cell of a column once. With no node, nothing is declared a state."""
        column = self.frame.iloc[:, position]
        codes, distinct = distinct_cells(column)
        declared = declared_names(node) if node else ()
        is_numeric = node is None or holds_numbers(node)
        places: dict[Any, int] = {}
        merged = np.full(len(distinct) + 1, -1)
        is_density = node and node.definition.is_measured and not node.rows[0].family.is_count
        takes_any_number, mark = is_density and not self.markers, self.marks.get(position, "")
        for code, cell in enumerate(distinct):
            if takes_any_number and (number := _ordinary_number(cell, mark)) is not None:
                merged[code] = places.setdefault(number, len(places))
                continue
            if is_blank(cell):
                continue
            if is_missing_marker(cell, declared, self.markers):
                self.marked[str(column.name), str(cell).strip()] += int((codes == code).sum())
                continue
            try:
                if is_numeric and not candidates(cell, declared):
                    cell = plain_number(cell, mark)
                value = read(cell)
            except Error as error:
                value = _with_advice(error, cell)
            merged[code] = places.setdefault(value, len(places))
        return Cells(merged[codes], list(places))

    def clean_cells(self, position: int, node: Node | None, read: Callable[[Any], Any]) -> Cells:
        """Read a column, and raise the error of its first bad cell, with its row."""
        cells = self.cells(position, node, read)
        for code, value in enumerate(cells.values):
            if isinstance(value, Error):
                row = self.frame.index[int((cells.codes == code).argmax())]
                if self.frame.index.name == "line":
                    raise value.at(None, int(row))
                raise value.under(context=f"in row {row}")
        return cells


def distinct_cells(column: "pd.Series[Any]") -> tuple[NDArray[np.intp], list[Any]]:
    """Return each row's place among a column's distinct cells, and those cells."""
    import pandas as pd

    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise CaseError(f"the column {column.name} holds lists; give one value a cell") from None
    if getattr(distinct.dtype, "numpy_dtype", distinct.dtype) == np.float32:
        return codes, list(distinct.to_numpy(np.float32))  # which print as 0.1, as doubles do not
    return codes, distinct.tolist()


def holds_numbers(node: Node) -> bool:
    """Tell whether a node is a measurement, or has cuts or a state that is a number."""
    is_numbered = any(isinstance(meaning(state), Decimal) for state in node.states)
    return is_numbered or bool(node.cuts) or node.definition.is_continuous


def _ordinary_number(cell: object, mark: str | None) -> float | None:
    """Read a cell that needs none of a reading's checks, which would take ten times as long."""
    if isinstance(cell, str) and mark in ("", ".") and _BARE_NUMBER.fullmatch(cell):
        cell = float(cell)
    return cell if type(cell) is float and 1e-300 < abs(cell) < 1e300 and cell != 1 else None


def _with_advice(error: Error, cell: object) -> Error:
    if fold(str(cell)) not in _LIKE_A_MARKER:
        return CaseError(error.message)
    advice = f"if it marks a missing value, say --missing {shown(str(cell))}"
    return CaseError(f"{error.message.rstrip('?')}; or, {advice}")
