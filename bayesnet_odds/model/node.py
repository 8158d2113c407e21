"""One variable of a network."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from bayesnet_odds.model.errors import Error, ModelError
from bayesnet_odds.model.frozen import Array, Frozen, FrozenDict, freeze
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import as_name, candidates, match, repeated, shown
from bayesnet_odds.model.numbers import parse_number

YES_NO = ("yes", "no")
ROLES = ("hypothesis", "evidence")
T = TypeVar("T")


class Node(Frozen):
    """A variable with its states, parents and table.

    Parameters
    ----------
    name
        How events and files refer to the node.
    states
        The values it can take, or a mapping from each to its wording.
    parents
        The nodes with an arrow into it, in the order its table uses.
    table
        For a root, a row or nothing. Otherwise a mapping from events on the parents (or
        ``"else"``) to rows, or an array with axes (parents..., node). A row is a list in state
        order, a mapping by state or, on a yes/no node, the probability of yes.
    role
        ``"hypothesis"``, or ``"evidence"`` for something that can be observed, at `cost`.
    label, note
        The wording shown to readers, and where the numbers came from.

    Attributes
    ----------
    table
        On a node taken from a network, a read-only array with axes (parents..., node), or
        ``None`` for a root without a prior.
    written
        The table in the form in which it was given.
    wordings
        The wording of each state that has one.
    """

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    table: Any
    written: Any
    role: str | None
    label: str | None
    note: str | None
    cost: float | None
    wordings: FrozenDict[str, str]

    def __init__(
        self,
        name: str,
        states: Iterable[object] | Mapping[Any, str | None] = YES_NO,
        *,
        parents: Iterable[str] = (),
        table: object = None,
        role: str | None = None,
        label: str | None = None,
        note: str | None = None,
        cost: float | str | None = None,
    ) -> None:
        name = as_name(name, "a node's name", ModelError)

        def read(key: str, reader: Callable[[Any], T], value: object) -> T:
            try:
                return reader(value)
            except Error as error:
                raise error.under("nodes", name, key, context=f"in the {key} of {name}") from None

        written = read("table", freeze, table)
        vars(self).update(
            name=name,
            states=read("states", _states, states),
            wordings=read("states", _wordings, states),
            parents=read("parents", _parents, parents),
            table=written,
            written=written,
            role=read("role", _role, role),
            label=read("label", optional_text, label),
            note=read("note", optional_text, note),
            cost=read("cost", _cost, cost),
        )

    @property
    def yes(self) -> str | None:
        """The state that means yes, if the states are yes/no or true/false."""
        yes, no = candidates(True, self.states), candidates(False, self.states)
        return yes[0] if len(self.states) == 2 and yes and no else None

    def resolved(self, parents: tuple[str, ...], table: Array | None) -> "Node":
        """Return this node as a network holds it: parents spelled exactly, table as an array."""
        node = copy.copy(self)
        vars(node).update(parents=parents, table=table)
        return node

    def __repr__(self) -> str:
        return f"Node({self.name!r}, states={self.states!r}, parents={self.parents!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        plain = [key for key in vars(self) if key not in ("table", "written")]
        return all(vars(self)[key] == vars(other)[key] for key in plain) and np.array_equal(
            self.table, other.table
        )

    def __hash__(self) -> int:
        return hash((self.name, self.states, self.parents))


def optional_text(value: object, error: type[Error] = ModelError) -> str | None:
    """Read a label, note or title; a blank one is none."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    return as_name(value, "this", error)


def _distinct(values: object, what: str) -> tuple[str, ...]:
    if isinstance(values, set | frozenset) or not (is_list(values) or isinstance(values, Mapping)):
        raise ModelError(f"{shown(values)} is not a list; write the {what}s in order, as in [a, b]")
    names = tuple([as_name(value, f"a {what}", ModelError) for value in values])
    if (twice := repeated(names)) is not None:
        raise ModelError(f"{shown(twice)} comes twice; list each {what} once")
    return names


def _states(states: object) -> tuple[str, ...]:
    names = _distinct(states, "state")
    if not names:
        raise ModelError("the list is empty; name at least one state")
    return names


def _wordings(states: object) -> FrozenDict[str, str]:
    if not isinstance(states, Mapping):
        return FrozenDict()
    pairs = zip(_states(states), map(optional_text, states.values()), strict=True)
    return FrozenDict({state: wording for state, wording in pairs if wording})


def _parents(parents: object) -> tuple[str, ...]:
    alone = isinstance(parents, str) and "," not in parents
    return _distinct([parents] if alone else () if parents is None else parents, "parent")


def _role(role: object) -> str | None:
    return None if role is None else match(role, ROLES, "a role", ModelError)


def _cost(cost: object) -> float | None:
    return None if cost is None else float(parse_number(cost, ModelError))
