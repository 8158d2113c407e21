"""What a node that declares nothing takes from its column: states, or else a number."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.formats.tabular.cells import Cells
from bayesnet_odds.formats.tabular.table import Table
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import counted, fold, listing, shown
from bayesnet_odds.model.values import TRUTH_WORDS, matching_states, meaning

MOST_STATES = 100
"""The most distinct values that a column may have, if its states are not declared."""

MOST_NUMBERS, MOST_FRACTIONS = 12, 5
"""The most distinct numbers that become states, and the most if some of them are not whole."""

_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1)+")  # as in Aa, A/a and AaBb


def observed_states(
    table: Table, names: Collection[str]
) -> tuple[dict[str, list[str] | None], list[str]]:
    """Return the states of those nodes that have a column, or ``None`` for numbers; and notes."""
    seen: dict[str, Counter[str]] = {}
    declared: dict[str, list[str]] = {}
    for chunk in table.chunks():
        for name in filter(names.__contains__, chunk.columns):
            position = chunk.columns[name]
            column, values = chunk.frame.iloc[:, position], seen.setdefault(name, Counter())
            if column.dtype == "category":
                categories = column.cat.categories
                values.update(map(state_text, categories))
                # Unless it is told an order, pandas sorts categories as text.
                is_sorted = categories.is_monotonic_increasing and not column.cat.ordered
                declared[name] = in_order(values) if is_sorted else list(values)
            elif len(values) <= MOST_STATES:
                # Enough rows to show that there are too many values, which are slow to read.
                is_few = (~column.duplicated()).cumsum().to_numpy() <= 4 * MOST_STATES
                first = replace(chunk, frame=chunk.frame.iloc[: is_few.sum()])
                values.update(text_counts(first.cells(position, None, state_text)))
    found: dict[str, list[str] | None] = {}
    notes = []
    for name, values in seen.items():
        if name not in declared and _are_readings(values):
            found[name] = None
            continue
        if not (states := declared.get(name)):
            spelled, more = spellings(name, values)
            states = in_order(dict.fromkeys(spelled.values()))
            notes += more
        found[name] = states
        if not 0 < len(states) <= MOST_STATES:
            count = f"over {MOST_STATES} distinct values" if states else counted(0, "value")
            advice = "fill it in with a few states" if states else "fill it in, or make it hidden"
            raise CaseError(f"the column {name} has {count}; {advice}")
    return found, notes


def text_counts(cells: Cells) -> dict[str, int]:
    """Count the rows that have each text."""
    counts = np.bincount(cells.codes + 1, minlength=len(cells.values) + 1)[1:].tolist()
    return {t: n for t, n in zip(cells.values, counts, strict=True) if not isinstance(t, Error)}


def _are_readings(values: Collection[str]) -> bool:
    """A few words among many numbers are slips, and are reported as bad cells."""
    numbers = [number for number in map(meaning, values) if isinstance(number, Decimal)]
    are_whole = all(number == number.to_integral_value() for number in numbers)
    return len(numbers) > max(MOST_NUMBERS if are_whole else MOST_FRACTIONS, len(values) / 2)


def thirds(readings: Array, weights: Array) -> dict[str, Any]:
    """Return the states and cuts that divide some readings most nearly into three equal parts."""
    is_seen = ~np.isnan(readings)
    values, places = np.unique(readings[is_seen], return_inverse=True)
    below = np.bincount(places, weights[is_seen]).cumsum()
    ends = {int(np.abs(below[:-1] - below[-1] * part).argmin()) for part in (1 / 3, 2 / 3)}
    cuts = [values[end + 1].item() for end in sorted(ends)]
    return {"states": ["low", "middle", "high"] if cuts[1:] else ["low", "high"], "cuts": cuts}


def state_text(cell: Any) -> str:
    """Spell a cell as a state. Spreadsheets and frames add the .0 of 1.0 by themselves."""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return re.sub(r"^([-+]?\d+)\.0+$", r"\1", text_of(cell).strip())


def spellings(name: str, counts: Mapping[str, int]) -> tuple[dict[str, str], list[str]]:
    """Return the state that each text of a column stands for, and notes on any that were in doubt.

    Texts that differ only in letter case, or that mean the same truth, are one state, spelled in
    the commonest way. Genotypes stay apart.

    Examples
    --------
    >>> spellings("Sex", {"Male": 1, "male": 9})
    ({'Male': 'male', 'male': 'male'}, ["In Sex, took 'Male' as 'male'"])
    >>> spellings("Gene", {"Aa": 1, "AA": 9})[0]
    {'Aa': 'Aa', 'AA': 'AA'}
    """
    truths = {text: matching_states(text, ("yes", "no")) for text in counts}
    is_yes_no = {tuple(found) for found in truths.values()} == {("yes",), ("no",)}
    is_yes_no &= any(fold(text) in TRUTH_WORDS for text in counts)
    groups: dict[bool | str, list[str]] = {}
    for text in counts:
        key = truths[text] == ["yes"] if is_yes_no else TRUTH_WORDS.get(fold(text), fold(text))
        groups.setdefault(key, []).append(text)
    states: dict[str, str] = {}
    joined, notes = [], []
    for key, alike in groups.items():
        if alike[1:] and _GENOTYPE.fullmatch(str(key)):
            states |= {text: text for text in alike}
            notes.append(f"In {name}, {listing(list(map(shown, alike)))} are separate states")
        elif isinstance(key, bool):  # spelled as a word, since 1 and Y are both read as that
            words = [text for text in alike if fold(text) in TRUTH_WORDS]
            state = max(words, key=counts.__getitem__, default="yes" if key else "no")
            states |= dict.fromkeys(alike, state)
        else:
            state = max(alike, key=counts.__getitem__)
            states |= dict.fromkeys(alike, state)
            joined += [f"{shown(text)} as {shown(state)}" for text in alike if text != state]
    if joined:
        notes.append(f"In {name}, took {listing(joined, most=5)}")
    return states, notes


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
