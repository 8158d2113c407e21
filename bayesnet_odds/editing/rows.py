"""One row of a table, as it is written: a number, a list, a mapping by state, or a name."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from bayesnet_odds.editing.editor import Definition
from bayesnet_odds.editing.formulas import names_in, operand
from bayesnet_odds.editing.neutral import yes_of
from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.names import candidates, match
from bayesnet_odds.model.numbers import EXACT, is_number_text, parse_number


def cells_of(row: Any, definition: Definition) -> dict[str, str] | None:
    """Return what a row says of each state that it names, or ``None`` if it is said as a whole."""
    states = definition.node.states
    if not (definition.node.is_discrete and definition.node.definition.has_rows_of_numbers):
        return None
    if isinstance(row, list):
        return dict(zip(states, row, strict=True))
    if isinstance(row, dict):
        return {match(key, states, "a state", ModelError): entry for key, entry in row.items()}
    if row is None:
        return {}
    constants = definition.network.constants
    named = [constants[name] for name in candidates(row, constants.names)]
    names_itself = not named and any(candidates(word, [definition.name]) for word in names_in(row))
    if names_itself or not all(isinstance(value, float) for value in named):
        return None
    return {yes: row} if (yes := definition.node.yes) else None


def row_like(old: Any, cells: dict[str, str], states: Sequence[str]) -> Any:
    """Write cells as a row, in the form of an old one where that can hold them."""
    if isinstance(old, dict):
        keys = {found: key for key in old for found in candidates(key, states)}
        order = [state for state in dict.fromkeys([*keys, *states]) if state in cells]
        return {keys.get(state, state): cells[state] for state in order}
    if list(cells) == [yes_of(states)]:
        return next(iter(cells.values()))
    return [cells[state] for state in states] if len(cells) == len(states) else cells


def completed(cells: dict[str, str], states: Sequence[str]) -> dict[str, str]:
    """Spell out the second of two states, where it was left to get the rest."""
    if len(states) != 2 or len(cells) != 1:
        return cells
    return {state: cells.get(state) or rest_of(*cells.values()) for state in states}


def rest_of(entry: str) -> str:
    """Write 1 less an entry, in its own notation.

    Examples
    --------
    >>> [rest_of(entry) for entry in ("0.25", "0.5%", "1/200", "rate", "a + b")]
    ['0.75', '99.5%', '199/200', '1 - rate', '1 - (a + b)']
    """
    if not is_number_text(entry):
        return f"1 - {operand(entry)}"
    rest = EXACT.subtract(1, parse_number(entry, ModelError))
    above, slash, below = entry.partition("/")
    if slash:
        return f"{EXACT.subtract(Decimal(below), Decimal(above)):f}/{below.strip()}"
    return f"{EXACT.normalize(EXACT.scaleb(rest, 2)):f}%" if "%" in entry else f"{rest:f}"


def rescaled(cells: dict[str, str], left: Sequence[str]) -> dict[str, str]:
    """Keep the states of a row that are `left`, scaled so that they sum to 1."""
    kept = {state: cells.get(state, "0") for state in left}
    if all(is_zero(entry) for state, entry in cells.items() if state not in left):
        return kept
    if all(map(is_zero, kept.values())):
        return dict.fromkeys(left, f"1/{len(left)}")
    if all(map(is_number_text, kept.values())):
        numbers = {s: parse_number(entry, ModelError) for s, entry in kept.items()}
        return {s: f"{float(n / sum(numbers.values())):.15g}" for s, n in numbers.items()}
    terms = {s: _term(entry) for s, entry in kept.items() if not is_zero(entry)}
    return kept | {s: f"{term} / ({' + '.join(terms.values())})" for s, term in terms.items()}


def _term(entry: str) -> str:
    return repr(float(parse_number(entry, ModelError))) if is_number_text(entry) else operand(entry)


def is_equal(a: str, b: str) -> bool:
    """Tell whether two entries are plain numbers, and the same one."""
    numbers = [
        parse_number(text, ModelError, signed=True) for text in (a, b) if is_number_text(text)
    ]
    return len(numbers) == 2 and numbers[0] == numbers[1]


def is_zero(entry: str) -> bool:
    return is_equal(entry, "0")


def is_even(cells: dict[str, str], states: Sequence[str]) -> bool:
    entries = completed(cells, states)
    return len(entries) == len(states) and len(set(entries.values())) == 1
