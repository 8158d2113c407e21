"""Rows keyed by conditions on some nodes, as in a table or an action, and changes to their keys."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bayesnet_odds.editing.documents import Document, Renamed, copy_of, is_same
from bayesnet_odds.errors import Error, ModelError, TooLargeError
from bayesnet_odds.model.events import EventParser, Vocabulary
from bayesnet_odds.model.rows.conditions import Condition, Owners, Parents, assign, cells, is_word

MOST_ROWS = 4096
"""That an edit may write out."""


def condition_of(key: str, nodes: Vocabulary) -> Condition:
    """Read a row's key. ``else`` and ``leak`` set no condition."""
    if is_word(key, "else") or is_word(key, "leak"):
        return {}
    return EventParser(nodes, "a node that this row can name", ModelError).parse(key).conditions


def key_of(condition: Condition) -> str:
    return ", ".join(f"{node}={'|'.join(states)}" for node, states in condition.items()) or "else"


def rekeyed(
    rows: Document, nodes: Vocabulary, change: Callable[[Condition], Condition | None]
) -> Document:
    """Change each row's condition, or drop the row if there is then none."""
    changed: Document = {}
    for key, row in rows.items():
        old = condition_of(key, nodes)
        if (new := change(old)) is not None:
            changed[key if new == old else Renamed.of(key, key_of(new))] = row
    return changed


def owners_of(rows: Document, parents: Parents) -> Owners:
    """Return, for each combination of the parents, the number of the row that applies."""
    return assign("this table", rows, parents, lambda _: None)[1]


def restricted(rows: Document, parents: Parents, node: str, states: tuple[str, ...]) -> Document:
    """Keep what applies while a node is in some states. If that is one, rows no longer name it."""
    places = [parents.states(node).index(state) for state in states]
    axis, remaining = list(parents.names).index(node), {**parents.names, node: states}
    owners = owners_of(rows, parents).take(places if states[1:] else places[0], axis)
    if not states[1:]:
        del remaining[node]

    def narrowed(condition: Condition) -> Condition:
        kept = {
            n: tuple([s for s in some if s in remaining.get(n, ())])
            for n, some in condition.items()
        }
        return {name: some for name, some in kept.items() if some}

    used = set(np.unique(owners).tolist())
    left = {key: row for number, (key, row) in enumerate(rows.items()) if number in used}
    return _checked(rekeyed(left, parents, narrowed), Parents(remaining), rows, owners)


def richest_state(rows: Document, parents: Parents, node: str) -> str:
    """Return the state of a node under which most rows apply; of several, the last."""
    owners = np.moveaxis(owners_of(rows, parents), list(parents.names).index(node), 0)
    counts = dict(zip(parents.states(node), [len(np.unique(part)) for part in owners], strict=True))
    return max(reversed(counts), key=counts.__getitem__)


def split(rows: Document, parents: Parents, node: str, only: str | None = None) -> Document:
    """Copy each row, or `only` one, for each state of a node. The table says what it did."""
    owners = owners_of(rows, parents)
    by_state = np.moveaxis(owners, list(parents.names).index(node), 0)
    used = {s: set(np.unique(part)) for s, part in zip(parents.states(node), by_state, strict=True)}
    parts: Document = {}
    for number, (key, row) in enumerate(rows.items()):
        if only not in (None, key):
            parts[key] = row
            continue
        condition = _bounds(owners == number, parents) if only else condition_of(key, parents)
        first, *others = [key_of({**condition, node: (s,)}) for s in used if number in used[s]]
        for new in (Renamed.of(key, first), *others):
            parts.setdefault(new, copy_of(row))
    return _checked(parts, parents, rows, owners)


def _bounds(applies: Any, parents: Parents) -> Condition:
    """Return the narrowest condition that holds wherever a row applies."""
    places = zip(parents.names.items(), map(np.unique, np.nonzero(applies)), strict=True)
    return {
        name: tuple([states[i] for i in some])
        for (name, states), some in places
        if len(some) < len(states)
    }


def with_row(rows: Document, parents: Parents, condition: Condition) -> Document:
    """Split each row that applies on both sides of a condition. The table says what it did."""
    owners, inside = owners_of(rows, parents), np.zeros(parents.shape, dtype=bool)
    inside[cells(parents.region(condition))] = True
    parts: Document = {}
    for number, (key, row) in enumerate(rows.items()):
        own, applies = condition_of(key, parents), owners == number
        both = {
            **own,
            **{
                n: tuple([s for s in some if s in own.get(n, some)])
                for n, some in condition.items()
            },
        }
        if not applies[inside].any() or both == own:
            parts[key] = row
        elif applies[~inside].any():
            parts |= {key_of(both): copy_of(row), key: row}
        else:
            parts[Renamed.of(key, key_of(both))] = row
    if list(parts) == list(rows):
        raise ModelError("narrower rows cover all of that already; change those")
    return _checked(parts, parents, rows, owners)


def with_cause(rows: Document, key: str, row: Any) -> Document:
    """Add a cause to a noisy node's rows, above the leak."""
    causes = {other: value for other, value in rows.items() if not is_word(other, "leak")}
    return causes | {key: row} | rows


def uncovered(rows: Document, parents: Parents, node: str, state: str) -> str | None:
    """Return a key for the combinations that have no row, now that a node has a new state."""
    missing = np.ones(parents.shape, dtype=bool)
    for key in rows:
        missing[cells(parents.region(condition_of(key, parents)))] = False
    only = np.zeros(parents.shape, dtype=bool)
    only[cells(parents.region({node: (state,)}))] = True
    if not missing.any():
        return None
    return key_of({node: (state,)}) if np.array_equal(missing, only) else "else"


def _checked(new: Document, parents: Parents, old: Document, owners: Owners) -> Document:
    """Return new rows if they give each combination its old row; or else a row for each."""
    meant, values = list(old.values()), list(new.values())
    try:
        found = assign("this table", new, parents, repr)[1]
        pairs = np.unique(np.stack([np.ravel(owners), np.ravel(found)]), axis=1).T.tolist()
        if all(is_same(meant[i], values[j]) for i, j in pairs):
            return new
    except Error:
        pass  # two rows now overlap, or one never applies
    require_few(parents)
    keys = parents.combinations() if parents.names else ["else"]
    full, unused = {}, dict(enumerate(old))
    for key, number in zip(keys, np.ravel(owners).tolist(), strict=True):
        full[Renamed.of(unused.pop(number), key) if number in unused else key] = copy_of(
            meant[number]
        )
    return full


def require_few(parents: Parents) -> None:
    if math.prod(parents.shape) > MOST_ROWS:
        raise TooLargeError(
            f"this would write out more than {MOST_ROWS:,} rows; remove some arrows first"
        )
