"""The columns of a table of cases, read as findings."""

import re
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.formats.spreadsheet import no_columns
from bayesnet_odds.model.errors import CaseError, Error
from bayesnet_odds.model.findings import CaseParser, Finding, parse_finding
from bayesnet_odds.model.names import candidates, fold, match, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

if TYPE_CHECKING:
    import pandas as pd

_NOTHING = {"na", "n/a", "nan", "null", "none", "?", "-", "#n/a", "unknown"}


class Cells(NamedTuple):
    """A column: each row's place in `values`, or -1 if blank. A value may be an error."""

    codes: NDArray[np.intp]
    values: list[Any]


def node_columns(frame: "pd.DataFrame", names: Collection[str]) -> dict[str, int]:
    """Return the position of each column that is named after a node."""
    found: dict[str, int] = {}
    for position, column in enumerate(frame.columns):
        if candidates(column, names):
            node = match(column, names, "a node", CaseError)
            if found.setdefault(node, position) != position:
                raise CaseError(f"two columns are named after {node}; keep one")
    if not found:
        raise no_columns(names)
    return found


def read_cells(column: "pd.Series[Any]", read: Callable[[Any], Any]) -> Cells:
    """Read each distinct cell once."""
    import pandas as pd

    try:
        codes, distinct = pd.factorize(column)
    except TypeError:
        raise CaseError(f"the column {column.name} holds lists; give one value a cell") from None
    places: dict[Any, int] = {}
    merged = np.full(len(distinct) + 1, -1)
    for code, cell in enumerate(distinct.tolist()):
        if not (isinstance(cell, str) and not cell.strip()):
            try:
                value = read(cell)
            except Error as error:
                hint = ", or leave the cell blank" if fold(str(cell)) in _NOTHING else ""
                value = CaseError(error.message.replace("?", "") + hint if hint else error.message)
            merged[code] = places.setdefault(value, len(places))
    return Cells(merged[codes], list(places))


def require_clean(cells: Cells, column: "pd.Series[Any]", context: str = "") -> None:
    """Raise the error of the first bad cell, with its row."""
    for code, value in enumerate(cells.values):
        if isinstance(value, Error):
            row = column.index[int((cells.codes == code).argmax())]
            value.under(context=context)
            is_line = column.index.name == "line"
            raise value.at(None, int(row)) if is_line else value.under(context=f"in row {row}")


def plain_number(cell: Any, decimal: str) -> Any:
    """Undo what spreadsheets do to numbers: a decimal comma, and 1.0 for 1."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, str) and re.fullmatch(
        rf"\s*[-+]?\d*[.{decimal}]\d+([eE][-+]?\d+)?\s*", cell
    ):
        return re.sub(r"(?<=\d)\.0+$", "", cell.strip().replace(",", "."))
    return cell


def state_of(cell: Any, node: Node, decimal: str) -> int:
    """Return the position of the state that a cell names, by its name or its wording."""
    wordings = {wording: state for state, wording in node.wordings.items()}
    for spelling in (cell, plain_number(cell, decimal)):
        if candidates(spelling, node.states):
            return node.states.index(match(spelling, node.states, "a state", CaseError))
    if len(wordings) == len(node.wordings) and len(found := candidates(cell, wordings)) == 1:
        return node.states.index(wordings[found[0]])
    return node.states.index(match(cell, node.states, f"a state of {node.name}", CaseError))


def finding_of(cell: Any, node: Node, network: Network, decimal: str) -> Finding:
    """Read a cell as a state, as a reading, or as states between bars."""
    if node.is_discrete and "|" not in str(cell):
        return node.states[state_of(cell, node, decimal)]
    written = cell if node.states else plain_number(cell, decimal)
    return parse_finding(written, node, CaseParser(network))


def require_frame(data: object) -> None:
    if not hasattr(data, "columns") or not hasattr(data, "iloc"):
        raise CaseError(f"{shown(data)} is not a table; pass a data frame, or the path of a file")
