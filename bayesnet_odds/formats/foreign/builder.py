"""Build a network from another tool's file, keeping the place where each part was written."""

import contextlib
import itertools
import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from bayesnet_odds.errors import Error, LossWarning, ModelError
from bayesnet_odds.model.cuts import parse_cuts
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.kinds.table import Table
from bayesnet_odds.model.names import Names, counted, listing, match, repeated, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.row import parse_entry
from bayesnet_odds.model.rows.tables import count_entries

_TINY = re.compile(r"-\d\d\d")

UNDEFINED = frozenset(["@undef", "*"])
"""How Netica writes an entry that nobody has filled in."""

SAVED_FINDINGS = "the findings saved on {} are not read; give them as evidence if you want them"
_FORMULAS = (
    "the formulas of {} are kept as notes and not worked out; the tables saved beside them are "
    "used, so check that those are up to date"
)
_MISFIT_COUNTS = "the counts of {} are not one for each row, and are not read"
_EMPTY_ROWS = (
    "some rows of {} rest on no observations; so that they have intervals, a pseudo_count adds "
    "one observation to each row of those nodes"
)


@dataclass
class NodeDraft:
    """`arguments` are those of `Node`. `shape` is the table's, once the parents are known.

    `kind` is "chance", "decision" or "utility". The last has its `utilities` as they were written:
    one for each combination of its parents or, in a weighted sum of others, one for each parent.
    """

    name: str
    states: Names
    place: int
    arguments: dict[str, Any]
    kind: str = "chance"
    shape: list[int] = field(default_factory=list)
    table_place: int = 0
    row_places: dict[tuple[Any, ...], int] = field(default_factory=dict)
    utilities: Sequence[str] = ()
    is_weighted_sum: bool = False
    has_formula: bool = False


class NetworkBuilder(dict[str, NodeDraft]):
    """All the nodes of a file. `line_of` turns a place into a line."""

    def __init__(self, text: str, line_of: Callable[[int], int]) -> None:
        self.line_of, self.entries = line_of, 0
        self.places: list[int] = []
        self.warnings: dict[str, list[str]] = {}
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

    def warn(self, message: str, name: str) -> None:
        """Warn about a node once the network is read. Each message lists its nodes at ``{}``."""
        self.warnings.setdefault(message, []).append(name)

    def declare(
        self, name: str, states: Sequence[str], place: int, kind: str = "chance", **arguments: Any
    ) -> NodeDraft:
        if kind == "utility":
            states = ["utility"]
        if name in self:
            raise ModelError(f"the node {name} is declared twice; keep one")
        if not states or len(names := Names(states)) < len(states):
            raise ModelError(f"the node {name} needs states, each with a name of its own; mend it")
        if (arguments.get("label") or "").strip() == name:
            arguments["label"] = None
        self[name] = draft = NodeDraft(name, names, place, arguments, kind)
        return draft

    def add_cuts(self, draft: NodeDraft, bounds: Sequence[str]) -> None:
        """Keep the inner bounds of a node's intervals as cuts, if they rise and can be cuts."""
        with contextlib.suppress(Error, ValueError):
            cuts = parse_cuts(bounds[1:-1], list(draft.states), Table)
            if cuts and float(bounds[0]) < cuts[0] and cuts[-1] < float(bounds[-1]):
                draft.arguments["cuts"] = cuts

    def define(self, family: Sequence[str], place: int, is_whole: bool = True) -> NodeDraft:
        """Start the table of the first node of a family, given the others."""
        name, *parents = [
            match(word, self, "a declared node", ModelError) for word in family or [""]
        ]
        draft = self[name]
        if draft.shape:
            raise ModelError(f"{name} has two tables; keep one")
        if draft.kind != "chance" and repeated([name, *parents]) is not None:
            raise ModelError(f"the parents of {name} repeat a node; name each once")
        for parent in parents:
            if self[parent].kind == "utility" and draft.kind != "utility":
                raise ModelError(f"{name} depends on the utility {parent}; remove that arrow")
        draft.arguments["parents"], draft.table_place = parents, place
        draft.shape = [len(self[member].states) for member in (*parents, name)]
        if is_whole and draft.kind == "chance":
            self.entries = count_entries(name, draft.shape, self.entries)
        return draft

    def numbers(self, words: Sequence[str], checked: bool = False) -> Array:
        """Read numbers, leaving the network to refuse those out of range unless `checked`."""
        try:
            read = float if self.is_plain and not checked else parse_entry
            return np.fromiter(map(read, words), float, len(words))
        except ValueError:
            return np.array(list(map(parse_entry, words)))

    def table(self, draft: NodeDraft, words: Sequence[str], is_child_first: bool = False) -> Array:
        """Read a whole table, in which the child is the fastest index unless it comes first."""
        shape = draft.shape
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

    def deterministic_table(self, draft: NodeDraft, states: Sequence[str]) -> Array:
        """Make the table of a node that has one state for each combination of its parents'."""
        if len(states) != math.prod(draft.shape[:-1]):
            raise ModelError(
                f"the function of {draft.name} gives {counted(len(states), 'state')}; "
                f"it needs {math.prod(draft.shape[:-1]):,}"
            )
        what = f"a state of {draft.name}"
        places = [draft.states[match(state, draft.states, what, ModelError)] for state in states]
        return np.equal.outer(places, range(draft.shape[-1])).reshape(draft.shape).astype(float)

    def add_counts(self, draft: NodeDraft, text: str) -> None:
        """Keep the observations behind each row, or behind every row, as the `sample_size`.

        A count that is undefined or negative says that the row has none.
        """
        words, shape = split_words(text), draft.shape[:-1]
        if not words or "table" not in draft.arguments:
            return
        if len(words) not in (1, math.prod(shape)):
            self.warn(_MISFIT_COUNTS, draft.name)
            return
        try:
            counts = {word: _count(word) for word in dict.fromkeys(words)}
        except Error as error:
            raise error.under(context=f"in the counts of {draft.name}") from None
        distinct = set(counts.values())
        if len(distinct) > 1:
            draft.arguments["sample_size"] = np.reshape([counts[word] for word in words], shape)
            if 0 in distinct and not draft.arguments.get("pseudo_count"):
                draft.arguments["pseudo_count"] = 1 / len(draft.states)
                self.warn(_EMPTY_ROWS, draft.name)
        elif any(distinct) or draft.arguments.get("pseudo_count"):
            draft.arguments["sample_size"] = distinct.pop()

    def add_formula(self, draft: NodeDraft, formula: str) -> None:
        """Keep the formula from which a node's table was made, as part of its note."""
        if "table" not in draft.arguments:
            raise ModelError(
                f"{draft.name} has only a formula, which cannot be worked out here; "
                "have the tool that wrote it turn the formula into a table, and save it again"
            )
        parts = draft.arguments.get("note"), f"Formula: {' '.join(formula.split())}"
        draft.arguments["note"] = "\n".join(filter(None, parts))
        self.warn(_FORMULAS, draft.name)

    def network(self) -> Network:
        try:
            network = Network(list(map(_node, self.values())))
        except Error as error:
            for fault in error.all:
                fault.line = self.line_of(self._place_of(fault))
            raise
        for message, names in self.warnings.items():
            warnings.warn(message.format(listing(names, most=5)), LossWarning, stacklevel=2)
        return network

    def _place_of(self, error: Error) -> int:
        _, name, key, *index = (*error.keys, None, None, None)[: max(3, len(error.keys))]
        if name not in self:
            return 0
        draft = self[str(name)]
        if key not in ("table", "parents", "noisy_max"):
            return draft.place
        return draft.row_places.get(tuple(index), draft.table_place)


def _count(word: str) -> float:
    if word in UNDEFINED or word == "@imposs":
        return 0.0
    return max(0.0, float(parse_number(word, ModelError, signed=True)))


def _node(draft: NodeDraft) -> Node:
    """A node that the file says has no parents may have no table, and then has no prior."""
    has_table = "table" in draft.arguments or "noisy_max" in draft.arguments
    if not has_table and len(draft.shape) != 1:
        advice = "a node with parents needs one, so fill it in"
        if not draft.shape:  # the file does not even say what its parents are
            advice = "give it one, or get a whole copy of the file"
        raise ModelError(f"{draft.name} has no table; {advice}", "nodes", draft.name)
    draft.arguments.setdefault("states", tuple(draft.states))
    return Node(draft.name, **draft.arguments)


def split_words(text: str) -> list[str]:
    """Return the words between brackets, commas and spaces."""
    return text.replace("(", " ").replace(")", " ").replace(",", " ").split()


def unsupported(name: str, kind: str) -> Error:
    """Return the refusal of a node that is not a plain discrete one."""
    return ModelError(
        f"{shown(name)} is {kind}, and only discrete nodes can be read; save one without it"
    )


def name_blank_states(states: Sequence[str], others: Sequence[str]) -> list[str]:
    """Name each blank state after its value or interval in `others`, or else after its place."""
    if len(others) != len(states):
        if others and not "".join(states).strip():
            return list(others)
        others = [str(place) for place in range(len(states))]
    return [state if state.strip() else other for state, other in zip(states, others, strict=True)]


def intervals(bounds: Sequence[str]) -> list[str]:
    """Name the states between some bounds."""
    return [f"{low} to {high}" for low, high in itertools.pairwise(bounds)]
