"""Rows keyed by conditions on some nodes, as in a table or an action, and changes to their keys."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bayesnet_odds.editing.documents import Document, Renamed, copy_of, is_same
from bayesnet_odds.errors import Error, ModelError, TooLargeError
from bayesnet_odds.model.events import EventParser, Vocabulary
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.rows.conditions import Condition, Owners, Parents, assign, is_word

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


def keyed(table: Any, parents: Parents) -> Document:
    """Key a table by conditions, if it is a root's row, one formula or a nested list."""
    if not parents.names or not isinstance(table, dict | list):
        return table if isinstance(table, dict) and _has_else(table) else {"else": table}
    if isinstance(table, dict):
        return table
    for _ in range(len(parents.names) - 1):
        table = [row for rows in table for row in rows]
    return dict(zip(parents.combinations(), table, strict=True))


def _has_else(rows: Document) -> bool:
    return any(is_word(key, "else") for key in rows)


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
    parts: Document = {}
    for number, (key, row) in enumerate(rows.items()):
        if only not in (None, key):
            parts[key] = row
            continue
        condition, is_first = condition_of(key, parents), True
        for state, part in zip(
            parents.states(node),
            np.moveaxis(owners, list(parents.names).index(node), 0),
            strict=True,
        ):
            if (part == number).any():
                new = key_of({**condition, node: (state,)})
                parts.setdefault(Renamed.of(key, new) if is_first else new, copy_of(row))
                is_first = False
    return _checked(parts, parents, rows, owners)


def with_row(rows: Document, parents: Parents, condition: Condition) -> Document:
    """Add a row that starts as a copy of the one that applied, and drop an `else` left idle."""
    for key in rows:
        other = condition_of(key, parents)
        if other == condition:
            raise ModelError(f"there is a row for {shown(key)} already; change that one")
    owners, region = owners_of(rows, parents), parents.region(condition)
    inside = np.zeros(parents.shape, dtype=bool)
    inside[np.ix_(*map(sorted, region))] = True
    sizes = [math.prod(map(len, parents.region(condition_of(key, parents)))) for key in rows]
    widest = max(np.unique(owners[inside]).tolist(), key=sizes.__getitem__)
    pairs = list(rows.items())
    place = next((i for i, key in enumerate(rows) if is_word(key, "else")), len(pairs))
    key, row = pairs[widest]
    if sizes[widest] > inside.sum() and not (owners[~inside] == widest).any():
        pairs[widest] = Renamed.of(key, key_of(condition)), row  # it had only these cases left
    else:
        pairs.insert(place, (key_of(condition), copy_of(row)))
    return dict(pairs)


def uncovered(rows: Document, parents: Parents, node: str, state: str) -> list[str]:
    """Return keys that cover a node's new state, wherever no row does."""
    covered = np.zeros(parents.shape, dtype=bool)
    for key in rows:
        covered[np.ix_(*map(sorted, parents.region(condition_of(key, parents))))] = True
    part = covered.take(parents.states(node).index(state), list(parents.names).index(node))
    if part.all():
        return []
    return ["else"] if part.any() else [key_of({node: (state,)})]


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
    require_few(parents.names)
    keys = parents.combinations() if parents.names else ["else"]
    return {key: copy_of(meant[i]) for key, i in zip(keys, np.ravel(owners), strict=True)}


def require_few(parents: Mapping[str, tuple[str, ...]]) -> None:
    if math.prod(map(len, parents.values())) > MOST_ROWS:
        raise TooLargeError(
            f"this would write out more than {MOST_ROWS:,} rows; remove some arrows first"
        )
