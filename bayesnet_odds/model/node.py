"""One variable of a network."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from bayesnet_odds.errors import Error, Faults, ModelError
from bayesnet_odds.model.frozen import Frozen, FrozenDict, freeze
from bayesnet_odds.model.inputs import is_frame, is_list
from bayesnet_odds.model.names import as_name, candidates, match, repeated, shown
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.frames import rows_of_frame

YES_NO = ("yes", "no")
KINDS = ("table", "noisy_or", "noisy_max", "likelihood", "measurement", "parameter")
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
    rows: tuple[Any, ...]
    sample_size: Any
    pseudo_count: float | None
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
        noisy_or: object = None,
        noisy_max: object = None,
        likelihood: object = None,
        measurement: object = None,
        parameter: object = None,
        sample_size: object = None,
        pseudo_count: float | str | None = None,
        role: str | None = None,
        label: str | None = None,
        note: str | None = None,
        cost: float | str | None = None,
    ) -> None:
        name = as_name(name, "a node's name", ModelError)

        faults = Faults()

        def read(key: str, reader: Callable[[Any], T], value: object) -> T | None:
            if value is None and key not in ("states", "parents"):
                return None
            try:
                return reader(value)
            except Error as error:
                faults.append(error.under("nodes", name, key, context=f"in the {key} of {name}"))
                return None

        values = table, noisy_or, noisy_max, likelihood, measurement, parameter
        given = {key: v for key, v in zip(KINDS, values, strict=True) if v is not None}
        kind, *others = given or ["table"]
        if others:
            message = f"{name} has both {kind} and {others[0]}; keep one"
            faults.append(ModelError(message, "nodes", name, others[0]))
        names = read("states", lambda written: _states(written, kind), states)
        above = read("parents", _parents, parents)
        if names and above is not None and is_frame(table):
            given["table"] = read("table", lambda t: rows_of_frame(t, name, names, above), table)
        vars(self).update(
            name=name,
            states=names,
            wordings=read("states", _wordings, states) if names else FrozenDict(),
            parents=above,
            kind=kind,
            written=read(kind, freeze, given.get(kind)),
            sample_size=read("sample_size", freeze, sample_size),
            pseudo_count=read("pseudo_count", _number, pseudo_count),
            role=read("role", lambda written: _role(written, kind), role),
            label=read("label", optional_text, label),
            note=read("note", optional_text, note),
            cost=read("cost", _number, cost),
        )
        if names and kind == "noisy_or" and not self.yes:
            message = f"noisy_or needs {name} to have the states yes and no; or use noisy_max"
            faults.append(ModelError(message, "nodes", name, "states"))
        faults.raise_any()

    @cached_property
    def table(self) -> Any:
        """A noisy node is kept factored, and has its whole table worked out only if asked."""
        whole = vars(self).get("_whole_table")
        return whole() if whole else self.written if self.kind == "table" else None

    @property
    def is_discrete(self) -> bool:
        """Whether the node takes one of its states, with probabilities that sum to 1."""
        return self.kind in KINDS[:3]

    @property
    def yes(self) -> str | None:
        """The state that means yes, if the states are yes/no or true/false."""
        yes, no = candidates(True, self.states), candidates(False, self.states)
        return yes[0] if len(self.states) == 2 and yes and no else None

    def resolved(self, **attributes: object) -> "Node":
        """Return this node with what a network has worked out, such as its table as an array."""
        node = object.__new__(Node)
        vars(node).update(vars(self), **attributes)
        return node

    def replace(self, **changes: Any) -> "Node":
        """Return a node with some arguments changed."""
        return Node(**self.arguments() | changes)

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
        ours, theirs = vars(self), vars(other)
        form = "table" if self.kind == "table" else "rows" if "rows" in ours else "written"
        plain = ours.keys() - {"table", "written", "sample_size", "_whole_table"}
        return all(ours[key] == theirs.get(key) for key in plain) and all(
            np.array_equal(getattr(self, key), getattr(other, key))
            for key in {form, "sample_size"} - plain
        )

    def __hash__(self) -> int:
        return hash((self.name, self.states, self.parents))


def optional_text(value: object, error: type[Error] = ModelError) -> str | None:
    """Read a label, note or title; a blank one is none."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    return as_name(value, "this", error)


def _are_names(values: Any) -> bool:
    """Pass the usual list at speed."""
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
    if kind in KINDS[:3]:
        return names
    if names not in (YES_NO, YES_NO[:1]):
        raise ModelError(f"a {kind} node takes no states; remove them")
    return YES_NO[:1] if kind == "likelihood" else ()


def _wordings(states: object) -> FrozenDict[str, str]:
    if type(states) in (list, tuple) or not isinstance(states, Mapping):
        return FrozenDict()
    pairs = zip(_distinct(states, "state"), map(optional_text, states.values()), strict=True)
    return FrozenDict({state: wording for state, wording in pairs if wording})


def _parents(parents: object) -> tuple[str, ...]:
    alone = isinstance(parents, str) and "," not in parents
    return _distinct([parents] if alone else () if parents is None else parents, "parent")


def _role(written: object, kind: str) -> str:
    role = match(written, ROLES, "a role", ModelError)
    if kind == "parameter" or (role == "hypothesis" and kind not in KINDS[:3]):
        raise ModelError(f"a {kind} node cannot have the role {role}; remove it")
    return role


def _number(written: object) -> float:
    return float(parse_number(written, ModelError))
