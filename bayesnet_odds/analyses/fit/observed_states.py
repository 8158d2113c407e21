"""The states of a node that does not declare them, taken from its column."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import Any

from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.tabular.table import Table
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import counted, fold, listing, shown
from bayesnet_odds.model.values import TRUTH_WORDS, meaning

MOST_STATES = 100
"""The most distinct values that a column may have, if its states are not declared."""


def observed_states(table: Table) -> dict[str, list[str]]:
    """Return the states of each node that has a column."""
    seen: dict[str, dict[str, None]] = {}
    declared: dict[str, list[str]] = {}
    for chunk in table.chunks():
        for name, position in chunk.columns.items():
            column, values = chunk.frame.iloc[:, position], seen.setdefault(name, {})
            if column.dtype == "category":
                categories = column.cat.categories
                values.update(dict.fromkeys(map(state_text, categories)))
                # Unless it is told an order, pandas sorts categories as text.
                is_sorted = categories.is_monotonic_increasing and not column.cat.ordered
                declared[name] = in_order(values) if is_sorted else list(values)
            elif len(values) <= MOST_STATES:
                values.update(dict.fromkeys(chunk.clean_cells(position, None, state_text).values))
    found = {name: declared.get(name) or states_of(name, values) for name, values in seen.items()}
    for name, states in found.items():
        if not 0 < len(states) <= MOST_STATES:
            count = f"over {MOST_STATES} distinct values" if states else counted(0, "value")
            raise CaseError(f"the column {name} has {count}; fill it in with a few states")
    return found


def state_text(cell: Any) -> str:
    """Spell a cell as a state. Spreadsheets and frames add the .0 of 1.0 by themselves."""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return re.sub(r"^([-+]?\d+)\.0+$", r"\1", text_of(cell).strip())


def states_of(name: str, values: Iterable[str]) -> list[str]:
    """Yes and yes are one state. AA and Aa may be two, and only the user knows."""
    spellings: dict[object, list[str]] = {}
    for value in values:
        spellings.setdefault(TRUTH_WORDS.get(fold(value), fold(value)), []).append(value)
    for key, alike in spellings.items():
        if alike[1:] and not isinstance(key, bool):
            raise CaseError(
                f"the column {name} has {listing(list(map(shown, alike)))}, which differ only in "
                "letter case; list the node's states, or make the column categorical"
            )
    return in_order([alike[0] for alike in spellings.values()])


def in_order(states: Collection[str]) -> list[str]:
    """Put yes before no, numbers and intervals in order, and the rest by name."""
    spelled = {fold(state): state for state in states}
    for pair in (("yes", "no"), ("true", "false")):
        if 0 < len(states) == len(spelled) and set(spelled) <= set(pair):
            return [spelled.get(state, state) for state in pair]  # an unseen one is still a state
    return sorted(states, key=_place)


def _place(state: str) -> tuple[Decimal, str]:
    meant = int(state) if state.isdecimal() else meaning(state)
    number = meant[1] if isinstance(meant, tuple) else meant
    return Decimal(number if isinstance(number, int | Decimal) else "inf"), state
