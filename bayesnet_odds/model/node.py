"""A node as its author wrote it, checked as far as it can be without the other nodes."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from bayesnet_odds.errors import Error, Faults, ModelError
from bayesnet_odds.model.frozen import Frozen, FrozenDict, freeze
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.kinds import KINDS
from bayesnet_odds.model.kinds.base import YES_NO, Expansion, Kind
from bayesnet_odds.model.names import as_name, candidates, match, repeated, shown
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.renaming import Renaming

T = TypeVar("T")
_description = attrgetter(
    "name", "states", "wordings", "parents", "kind", "pseudo_count", "role", "label", "note", "cost"
)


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
    noisy_or, noisy_max, likelihood, measurement, parameter
        In place of `table`: the strength of each cause, ``{"Flu=yes": 0.6, "leak": 0.01}``, or its
        row over states listed from strongest to absent; a finding's ratio,
        ``{"Fraud=yes": 4, "else": 1}``; the distribution of a number that is observed,
        ``{"Ill=yes": "normal(7, 1.5)", "else": "normal(5, 1)"}``; or the prior of one that is not.
    sample_size, pseudo_count
        How many observations each row rests on, and how many more were assumed for each state.
    role
        ``"hypothesis"``, or ``"evidence"`` for something that can be observed, at `cost`.
    label, note
        The wording shown to readers, and where the numbers came from.

    Attributes
    ----------
    table
        On a node taken from a network, a read-only array with axes (parents..., node), or
        ``None`` for a root without a prior and for a node that is not discrete.
    kind, written
        The keyword that was used, and its value in the form in which it was given.
    rows
        On a node of another kind than ``table``, taken from a network: what each row holds.
    wordings
        The wording of each state that has one.
    """

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    kind: str
    written: Any
    sample_size: Any
    pseudo_count: float | None
    role: str | None
    label: str | None
    note: str | None
    cost: float | None
    wordings: FrozenDict[str, str]
    expansion = Expansion()  # empty until a network compiles the node

    def __init__(
        self,
        name: str,
        states: Iterable[object] | Mapping[Any, str | None] = YES_NO,
        *,
        parents: Iterable[str] = (),
        sample_size: object = None,
        pseudo_count: float | str | None = None,
        role: str | None = None,
        label: str | None = None,
        note: str | None = None,
        cost: float | str | None = None,
        **definition: object,
    ) -> None:
        for keyword in definition:
            if keyword not in KINDS:
                raise TypeError(f"Node() got an unexpected keyword argument {keyword!r}")
        name, faults = as_name(name, "a node's name", ModelError), Faults()

        def read(key: str, reader: Callable[[Any], T], value: object) -> T | None:
            if value is None and key not in ("states", "parents"):
                return None
            try:
                return reader(value)
            except Error as error:
                faults.append(error.under("nodes", name, key, context=f"in the {key} of {name}"))
                return None

        kind, *others = [key for key in KINDS if definition.get(key) is not None] or ["table"]
        if others:
            message = f"{name} has both {kind} and {others[0]}; keep one"
            faults.append(ModelError(message, "nodes", name, others[0]))
        names = read("states", lambda written: _states(written, kind), states)
        above = read("parents", _parents, parents)
        vars(self).update(name=name, states=names, parents=above, kind=kind)
        rules, written = self.definition, definition.get(kind)
        if names is not None and above is not None:
            written = read(kind, rules.read, written)
        vars(self).update(
            wordings=read("states", _wordings, states) if names else FrozenDict(),
            written=read(kind, freeze, written),
            sample_size=read("sample_size", freeze, sample_size),
            pseudo_count=read("pseudo_count", _number, pseudo_count),
            role=read("role", lambda written: _role(written, kind), role),
            label=read("label", optional_text, label),
            note=read("note", optional_text, note),
            cost=read("cost", _number, cost),
        )
        try:
            if names:
                rules.check_states()
        except Error as error:
            faults.append(error.under("nodes", name, "states"))
        faults.raise_any()

    @property
    def definition(self) -> Kind:
        """What the node's kind says of it: how it is expanded, observed, written and described."""
        return KINDS[self.kind](self)

    @cached_property
    def table(self) -> Any:
        """On a node taken from a network, a read-only array with axes (parents..., node).

        It is ``None`` for a root without a prior, and for a node that is not discrete. A noisy
        node has its whole table worked out only when it is asked for.
        """
        return self.definition.table()

    @property
    def rows(self) -> tuple[Any, ...]:
        """On a node taken from a network, and not defined by a table: what each row holds."""
        return self.expansion.rows

    @property
    def is_discrete(self) -> bool:
        """Whether the node takes one of its states, with probabilities that sum to 1."""
        return KINDS[self.kind].is_discrete

    @property
    def yes(self) -> str | None:
        """The state that means yes, if the states are yes/no or true/false."""
        yes, no = candidates(True, self.states), candidates(False, self.states)
        return yes[0] if len(self.states) == 2 and yes and no else None

    def replace(self, **changes: Any) -> "Node":
        """Return a node with some arguments changed."""
        return Node(**self.arguments() | changes)

    def rename_parents(self, names: Mapping[str, str]) -> "Node":
        """Return a node whose parents have new names, in its rows too."""
        renaming = Renaming(self.parents, names)
        try:
            written = self.definition.renamed(renaming) if self.parents else self.written
            sizes = renaming.in_keys(self.sample_size)
        except Error as error:
            raise error.under("nodes", self.name, context=f"in {self.name}") from None
        parents = list(renaming.names.values())
        return self.replace(parents=parents, sample_size=sizes, **{self.kind: written})

    def arguments(self) -> dict[str, Any]:
        """Return the keyword arguments that make this node again."""
        wordings = self.wordings and {state: self.wordings.get(state) for state in self.states}
        keys = ("parents", "sample_size", "pseudo_count", "role", "label", "note", "cost")
        return {
            "name": self.name,
            "states": wordings or (self.states if self.is_discrete else YES_NO),
            self.kind: self.written,
            **{key: getattr(self, key) for key in keys},
        }

    def __repr__(self) -> str:
        return f"Node({self.name!r}, states={self.states!r}, parents={self.parents!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        if _description(self) != _description(other) or not np.array_equal(
            self.sample_size, other.sample_size
        ):
            return False
        ours, theirs = self.expansion, other.expansion
        if ours.rows and theirs.rows:
            return (ours.rows, ours.places) == (theirs.rows, theirs.places)
        return np.array_equal(
            self.written if ours.table is None else ours.table,
            other.written if theirs.table is None else theirs.table,
        )

    def __hash__(self) -> int:
        return hash((self.name, self.states, self.parents))


def optional_text(value: object, error: type[Error] = ModelError) -> str | None:
    """Read a label, note or title; a blank one is none."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    return as_name(value, "this", error)


def _are_names(values: Any) -> bool:
    """Tell quickly whether a list holds only distinct text, as it nearly always does."""
    return len({v for v in values if type(v) is str and v.strip()}) == len(values)


def _distinct(values: Any, what: str) -> tuple[str, ...]:
    if type(values) in (list, tuple) and _are_names(values):
        return tuple(values)
    if isinstance(values, set | frozenset) or not (is_list(values) or isinstance(values, Mapping)):
        raise ModelError(f"{shown(values)} is not a list; write the {what}s in order, as in [a, b]")
    names = tuple([as_name(value, f"a {what}", ModelError) for value in values])
    if (twice := repeated(names)) is not None:
        raise ModelError(f"{shown(twice)} comes twice; list each {what} once")
    return names


def _states(states: object, kind: str) -> tuple[str, ...]:
    names = _distinct(states, "state")
    if not names:
        raise ModelError("the list is empty; name at least one state")
    if (fixed := KINDS[kind].fixed_states) is None:
        return names
    if names not in (YES_NO, YES_NO[:1]):
        raise ModelError(f"a {kind} node takes no states; remove them")
    return fixed


def _wordings(states: object) -> FrozenDict[str, str]:
    if type(states) in (list, tuple) or not isinstance(states, Mapping):
        return FrozenDict()
    pairs = zip(_distinct(states, "state"), map(optional_text, states.values()), strict=True)
    return FrozenDict({state: wording for state, wording in pairs if wording})


def _parents(parents: object) -> tuple[str, ...]:
    alone = isinstance(parents, str) and "," not in parents
    return _distinct([parents] if alone else () if parents is None else parents, "parent")


def _role(written: object, kind: str) -> str:
    role = match(written, Kind.roles, "a role", ModelError)
    if role not in KINDS[kind].roles:
        raise ModelError(f"a {kind} node cannot have the role {role}; remove it")
    return role


def _number(written: object) -> float:
    return float(parse_number(written, ModelError))
