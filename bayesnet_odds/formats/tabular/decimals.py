"""Numbers as spreadsheets write them, with a decimal point or comma and grouped thousands.

Most cells show which mark is the decimal one. ``1,200`` and ``1.200`` do not, and their column
has to tell.
"""

import re
from collections.abc import Iterable, Set

from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.names import shown

_GAPS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_OTHER = {".": ",", ",": "."}
_NUMBERS = {
    mark: re.compile(
        rf"\s*[-+−]?(?=[{mark}]?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{other}{_GAPS}]\d{{3}})+)"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?\s*%?\s*"
    )
    for mark, other in _OTHER.items()
}
_AMBIGUOUS = re.compile(r"\s*[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*%?\s*")


def is_number(cell: object) -> bool:
    return bool(_possible_marks(cell))


def is_ambiguous(cell: object) -> bool:
    """Tell whether a cell is one number with a decimal point, and another with a decimal comma."""
    return isinstance(cell, str) and bool(_AMBIGUOUS.fullmatch(cell))


def marks_shown(cells: Iterable[object]) -> set[str]:
    """Return the decimal marks that some cells show beyond doubt."""
    possible = {tuple(_possible_marks(cell)) for cell in cells}
    return {marks[0] for marks in possible if len(marks) == 1}


def decimal_mark(in_column: Set[str], in_table: Set[str], separator: str | None) -> str | None:
    """Return the mark for a column's ambiguous cells.

    With nothing to go by, it is ``""``: a point is then taken as a point, and a comma is in doubt.
    It is ``None`` where both are in doubt.
    """
    if marks := in_column or in_table:
        return None if len(marks) > 1 else min(marks)
    return None if separator == ";" else ""


def plain_number(cell: object, mark: str | None) -> object:
    """Write a cell that is a number with a decimal point alone, and leave any other as it is."""
    marks = _possible_marks(cell)
    if not marks or not isinstance(cell, str):
        return cell
    if is_ambiguous(cell):
        if mark is None or (not mark and "," in cell):
            readings = " or ".join(shown(_rewritten(cell, mark)) for mark in marks)
            raise CaseError(
                f"{shown(cell)} could be {readings}, and its column does not tell which; "
                "give the decimal mark, with --decimal . or --decimal ,"
            )
        marks = [mark or "."]
    return _rewritten(cell, marks[0])


def _possible_marks(cell: object) -> list[str]:
    if not isinstance(cell, str) or len(cell) > 100:
        return []
    return [mark for mark, number in _NUMBERS.items() if number.fullmatch(cell)]


def _rewritten(number: str, mark: str) -> str:
    ungrouped = re.sub(f"[{_OTHER[mark]}{_GAPS}]", "", number.strip())
    return ungrouped.replace(",", ".").replace("−", "-")
