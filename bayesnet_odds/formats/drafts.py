"""The nodes of another tool's file as they are read, with the place where each was written."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from bayesnet_odds.model.errors import Error, ModelError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import Names, counted, match, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.rows import parse_entry
from bayesnet_odds.model.tables import count_entries

_TINY = re.compile(r"-\d\d\d")


@dataclass
class Draft:
    """`arguments` are those of `Node`. `shape` is the table's, once the parents are known."""

    name: str
    states: Names
    place: int
    arguments: dict[str, Any]
    shape: list[int] = field(default_factory=list)
    table_place: int = 0
    row_places: dict[tuple[Any, ...], int] = field(default_factory=dict)


class Drafts(dict[str, Draft]):
    """All the nodes of a file. `line_of` turns a place into a line."""

    def __init__(self, text: str, line_of: Callable[[int], int]) -> None:
        self.line_of, self.entries = line_of, 0
        self.places: list[int] = []
        # float() would quietly turn a number below the range of a double into 0.
        self.is_plain = not _TINY.search(text) and "0" * 200 not in text

    def at(self, place: int) -> Self:
        """In a ``with`` statement, put errors that have no line on that of a place."""
        self.places.append(place)
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        place = self.places.pop()
        if isinstance(error, Error):
            error.line = error.line or self.line_of(place)

    def declare(self, name: str, states: Sequence[str], place: int, **arguments: Any) -> Draft:
        if name in self:
            raise ModelError(f"the node {name} is declared twice; keep one")
        if not states or len(names := Names(states)) < len(states):
            raise ModelError(f"the node {name} needs states, each with a name of its own; mend it")
        if (arguments.get("label") or "").strip() == name:
            arguments["label"] = None
        self[name] = draft = Draft(name, names, place, arguments)
        return draft

    def define(self, family: Sequence[str], place: int, is_whole: bool = True) -> Draft:
        """Start the table of the first node of a family, given the others."""
        name, *parents = [
            match(word, self, "a declared node", ModelError) for word in family or [""]
        ]
        draft = self[name]
        if draft.shape:
            raise ModelError(f"{name} has two tables; keep one")
        draft.arguments["parents"], draft.table_place = parents, place
        draft.shape = [len(self[member].states) for member in (*parents, name)]
        if is_whole:
            self.entries = count_entries(name, draft.shape, self.entries)
        return draft

    def numbers(self, words: Sequence[str], checked: bool = False) -> Array:
        """Read numbers, leaving the network to refuse those out of range unless `checked`."""
        try:
            read = float if self.is_plain and not checked else parse_entry
            return np.fromiter(map(read, words), float, len(words))
        except ValueError:
            return np.array(list(map(parse_entry, words)))

    def table(self, draft: Draft, text: str, is_child_first: bool = False) -> Array:
        """Read a whole table, in which the child is the fastest index unless it comes first."""
        words, shape = split(text), draft.shape
        try:
            if len(words) != math.prod(shape):
                need = math.prod(shape)
                raise ModelError(f"there are {counted(len(words), 'number')}; it needs {need:,}")
            flat = self.numbers(words)
        except Error as error:
            raise error.under(context=f"in the table of {draft.name}") from None
        return (
            np.moveaxis(flat.reshape(-1, *shape[:-1]), 0, -1)
            if is_child_first
            else flat.reshape(shape)
        )

    def certain(self, draft: Draft, states: Sequence[str]) -> Array:
        """Make the table of a node that has one state for each combination of its parents'."""
        if len(states) != math.prod(draft.shape[:-1]):
            raise ModelError(
                f"the function of {draft.name} gives {counted(len(states), 'state')}; "
                f"it needs {math.prod(draft.shape[:-1]):,}"
            )
        what = f"a state of {draft.name}"
        places = [draft.states[match(state, draft.states, what, ModelError)] for state in states]
        return np.equal.outer(places, range(draft.shape[-1])).reshape(draft.shape).astype(float)

    def network(self) -> Network:
        try:
            return Network(list(map(_node, self.values())))
        except Error as error:
            for fault in error.all:
                fault.line = self.line_of(self._place_of(fault))
            raise

    def _place_of(self, error: Error) -> int:
        _, name, key, *index = (*error.keys, None, None, None)[: max(3, len(error.keys))]
        if name not in self:
            return 0
        draft = self[str(name)]
        if key not in ("table", "parents", "noisy_max"):
            return draft.place
        return draft.row_places.get(tuple(index), draft.table_place)


def _node(draft: Draft) -> Node:
    if "table" not in draft.arguments and "noisy_max" not in draft.arguments:
        raise ModelError(
            f"{draft.name} has no table; give it one, or get a whole copy of the file",
            *("nodes", draft.name),
        )
    draft.arguments.setdefault("states", tuple(draft.states))
    return Node(draft.name, **draft.arguments)


def split(text: str) -> list[str]:
    """Return the words between brackets, commas and spaces."""
    return text.replace("(", " ").replace(")", " ").replace(",", " ").split()


def unsupported(name: str, kind: str) -> Error:
    """Return the refusal of a node that is not a plain discrete one."""
    return ModelError(
        f"{shown(name)} is {kind}, and only networks of discrete chance nodes can be read; "
        "save one without it"
    )


def intervals(bounds: Sequence[str]) -> list[str]:
    """Name the states between some bounds."""
    return [f"{low} to {high}" for low, high in itertools.pairwise(bounds)]
