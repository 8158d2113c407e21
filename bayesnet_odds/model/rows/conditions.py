"""Rows keyed by events on a node's parents: which row applies to which combination."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.errors import Error, Faults, ModelError
from bayesnet_odds.model.events import Event, EventParser
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import fold, shown

Condition = Mapping[str, tuple[str, ...]]
Owners = NDArray[np.int32]
"""With one axis for each parent: the number of the row that applies."""


class Row(NamedTuple):
    """One row as it was written. It has a `condition` only if its key was read as an event."""

    key: Hashable
    value: Any
    condition: Condition | None = None


@dataclass(frozen=True)
class Parents:
    """A node's parents with their states: what the events of its rows may mention."""

    names: Mapping[str, tuple[str, ...]]

    def states(self, name: str) -> tuple[str, ...]:
        return self.names[name]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple([len(states) for states in self.names.values()])

    def combination(self, index: Sequence[Any]) -> str:
        """Write the parents' states at an index as an event."""
        pairs = zip(self.names.items(), index, strict=False)
        return ", ".join(f"{name}={states[i]}" for (name, states), i in pairs)

    def combinations(self) -> Iterator[str]:
        """Write every combination, the last parent varying fastest."""
        clauses = [[f"{name}={state}" for state in states] for name, states in self.names.items()]
        return map(", ".join, itertools.product(*clauses))

    def region(self, condition: Condition) -> tuple[frozenset[int], ...]:
        """Return, for each parent, the positions of the states under which a condition holds."""
        return tuple(
            [frozenset(map(s.index, condition.get(name, s))) for name, s in self.names.items()]
        )

    def keyed(self, array: Any) -> object:
        """Key the rows of an array by their events, where the names allow it."""
        names = [*self.names, *itertools.chain(*self.names.values())]
        is_ambiguous = any(name != name.strip() or "," in name for name in names)
        if not names or is_ambiguous or "=" in "".join(self.names):
            return array
        rows = array.reshape(-1, *array.shape[len(self.shape) :]).tolist()
        return dict(zip(self.combinations(), rows, strict=True))

    def one_row_each(self) -> Owners:
        """Return the owners of a table with one row for each combination, in order."""
        return np.arange(math.prod(self.shape), dtype=np.int32).reshape(self.shape)


def is_word(key: Hashable, word: str) -> bool:
    return isinstance(key, str) and fold(key) == word


def cells(region: Sequence[frozenset[int]]) -> tuple[NDArray[np.intp], ...]:
    return np.ix_(*[sorted(states) for states in region])


def read_rows(
    written: Mapping[Any, Any],
    parser: EventParser | None,
    read: Callable[[Any], Any],
    default: str = "else",
) -> list[Row]:
    """Read each key as an event or as the word `default`, and each value through `read`."""
    rows, faults = [], Faults()
    for key, value in written.items():
        with faults:
            if not isinstance(key, str | Event):
                raise ModelError(f"the key {key!r} is not text; key each row as in 'A=x, B=y'")
            try:
                is_event = parser and not is_word(key, default)
                condition = parser.parse(text_of(key)).conditions if parser and is_event else None
                rows.append(Row(key, read(value), condition))
            except Error as error:
                raise error.under(key, context=f"row {shown(key)}") from None
    faults.raise_any()
    return rows


def assign(
    name: str, written: Mapping[Any, Any], parents: Parents, read: Callable[[Any], Any]
) -> tuple[list[Row], Owners]:
    """Give each combination of the parents' states to the most specific row that matches it."""
    if found := _by_combination(written, parents, read):
        return found
    rows = read_rows(written, EventParser(parents, f"a parent of {name}", ModelError), read)
    claims = [
        _Claim(number, row, parents.region(row.condition or {})) for number, row in enumerate(rows)
    ]
    first: dict[object, Row] = {}
    for _, row, region in claims:
        if (twin := first.setdefault((region, row.condition is None), row)) is not row:
            raise ModelError(
                f"the rows {shown(twin.key)} and {shown(row.key)} name the same event; keep one",
                row.key,
            )
    claims.sort(key=lambda claim: (claim.size, claim.row.condition is None))
    places = np.full(parents.shape, -1, dtype=np.int32)
    for place in range(len(claims)):
        _fill_region(claims, place, places, parents)
    if places.min() < 0:
        missing = parents.combination(np.unravel_index(places.argmin(), places.shape))
        raise ModelError(f"no row covers {missing}; add that row, or an 'else' row")
    return rows, np.array([claim.number for claim in claims], dtype=np.int32)[places, ...]


def _by_combination(
    written: Mapping[Any, Any], parents: Parents, read: Callable[[Any], Any]
) -> tuple[list[Row], Owners] | None:
    """Assign rows without parsing them, if each is ``else`` or one combination spelled in full."""
    count = math.prod(parents.shape)
    if count > 100 * len(written):
        return None
    cells_of = {text: cell for cell, text in enumerate(parents.combinations())}
    places = [cells_of.get(key, -1) for key in written]
    has_else = "else" in written
    if len(cells_of) < count or places.count(-1) != has_else:
        return None
    if (len(written) - has_else < count) != has_else:
        return None
    owners = np.full(count + 1, places.index(-1) if has_else else 0, dtype=np.int32)
    owners[places] = range(len(places))
    return read_rows(written, None, read), owners[:-1].reshape(parents.shape)


class _Claim(NamedTuple):
    """A row, with the states of each parent under which its event holds."""

    number: int
    row: Row
    region: tuple[frozenset[int], ...]

    def within(self, other: "_Claim") -> bool:
        return all(map(frozenset.issubset, self.region, other.region))

    @property
    def size(self) -> int:
        return math.prod(map(len, self.region))


def _fill_region(claims: list[_Claim], place: int, places: Owners, parents: Parents) -> None:
    """Give a row the cells that more specific rows left, and refuse an overlap that disagrees."""
    claim, row = claims[place], claims[place].row
    if claim.size == 1 and row.condition is not None:
        places[tuple([min(states) for states in claim.region])] = place
        return
    held = places[cells(claim.region)]
    applies = bool(held.min() < 0)
    rivals = [i for i in np.unique(held).tolist() if i >= 0 and not claims[i].within(claim)]
    if rivals:
        contested = np.zeros(places.shape, dtype=bool)
        contested[cells(claim.region)] = np.isin(held, rivals)
        for other in claims[:place]:
            if other.within(claim):
                contested[cells(other.region)] = False
        applies = applies or bool(contested.any())
        for rival in np.unique(places[contested]).tolist():
            if claims[rival].row.value != row.value:
                where = parents.combination(np.argwhere(contested & (places == rival))[0].tolist())
                raise ModelError(
                    f"the rows {shown(claims[rival].row.key)} and {shown(row.key)} disagree on "
                    f"{where} and neither is the more specific; add a row for that combination",
                    row.key,
                )
    if not applies:
        raise ModelError(
            f"the row {shown(row.key)} never applies, as more specific rows cover it; remove it",
            row.key,
        )
    places[cells(claim.region)] = np.where(held < 0, place, held)
