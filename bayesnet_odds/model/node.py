"""A node as its author wrote it, checked as far as it can be without the other nodes."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bayesnet_odds.errors import Error, Faults, ModelError
from bayesnet_odds.model.constants import NAME
from bayesnet_odds.model.cuts import parse_cuts
from bayesnet_odds.model.display import Displayed
from bayesnet_odds.model.frozen import Frozen, FrozenDict, freeze
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.kinds import KINDS
from bayesnet_odds.model.kinds.base import YES_NO, Expansion, Kind
from bayesnet_odds.model.names import as_name, candidates, match, repeated, shown
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.renaming import Renaming
from bayesnet_odds.model.variables import Variable

T = TypeVar("T")
_description = attrgetter(
    "name",
    "states",
    "wordings",
    "parents",
    "kind",
    "pseudo_count",
    "role",
    "label",
    "note",
    "cost",
    "cuts",
)


class Parent(NamedTuple):
    """What a child's table shows of one of its parents."""

    name: str
    states: tuple[str, ...]
    label: str | None
    wordings: FrozenDict[str, str]


class Node(Frozen, Displayed):
    r"""One variable of a network, with its states, its parents and its probabilities.

    A node states :math:`P(X \mid \mathrm{parents}(X))`: one row for each combination of its
    parents' states. It names its parents, and is checked against them when a `Network` is
    made. The arguments are the keys of a node in a file. A node cannot be changed. Printed,
    or in Jupyter, it shows its table.

    Parameters
    ----------
    name : str
        How events and files refer to the node.
    states : list, mapping or str, default ("yes", "no")
        The values it can take, a mapping from each to its wording, or the name of a constant
        that is a row over them.
    parents : list of str
        The nodes with an arrow into it, in the order its table uses.
    cuts : list of numbers, optional
        The boundaries between the states, rising, so that a number can stand for a state. A cut
        belongs to the state above it.
    sample_size : number, mapping or array, optional
        How many observations each row rests on.
    pseudo_count : number, optional
        How many more observations were assumed for each state.
    role : {"hypothesis", "evidence"}, optional
        Whether the node is to be ranked, or can be observed.
    label : str, optional
        The wording shown to readers.
    note : str, optional
        Where the numbers came from.
    cost : number, optional
        The cost of observing the node.
    **definition
        At most one of these keywords, which sets the node's kind. A root may have none, and
        then has no prior.

        ``table``
            For a root, one row. Otherwise a mapping from events on the parents (or ``"else"``)
            to rows, a data frame, or an array with axes (parents..., node). A row is a list in
            state order, a mapping by state or, on a yes/no node, the probability of yes.
            Any number may be a formula over constants and parents, and so may the whole table.
        ``equals``
            A formula whose result is the node's state: ``"Work + Home"``.
        ``noisy_or``
            The chance that each cause alone makes it yes: ``{"Flu=yes": 0.6, "leak": 0.01}``.
        ``noisy_max``
            For each cause, a row over states that are listed from strongest to absent.
        ``likelihood``
            The ratio of a finding: ``{"Fraud=yes": 4, "else": 1}``.
        ``measurement``
            The distribution of a number that is observed:
            ``{"Ill=yes": "normal(7, 1.5)", "else": "normal(5, 1)"}``.
        ``parameter``
            The prior of a number that is not observed: ``"beta(1, 1)"``.

    Attributes
    ----------
    kind : str
        The keyword that defines the node.
    written : object
        The value of that keyword, in the form in which it was given.
    wordings : mapping
        The wording of each state that has one.

    Raises
    ------
    ModelError
        If an argument is wrong in itself, such as a state that is listed twice.

    References
    ----------
    - Pearl, J. (1988). *Probabilistic Reasoning in Intelligent Systems*. Morgan Kaufmann.
    - Díez, F. J. (1993). Parameter adjustment in Bayes networks: the generalized noisy OR-gate.
      *Proceedings of the Ninth Conference on Uncertainty in Artificial Intelligence*.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> flu = bo.Node("Flu", table="10%")
    >>> fever = bo.Node("Fever", parents=["Flu"], noisy_or={"Flu=yes": 0.5, "leak": 0.2})
    >>> bo.Network([flu, fever])["Fever"].table.round(2).tolist()
    [[0.6, 0.4], [0.2, 0.8]]
    """

    name: str
    states: tuple[str, ...]
    states_from: str | None
    cuts: tuple[float, ...] | None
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
    expansion = Expansion()  # empty until a network compiles the node, as are the next two
    above: tuple[Parent, ...] = ()
    variables: tuple[Variable, ...] = ()  # those that hold its rows: of a noisy node, one a cause

    def __init__(
        self,
        name: str,
        states: Iterable[object] | Mapping[Any, str | None] = YES_NO,
        *,
        parents: Iterable[str] = (),
        cuts: Iterable[float | str] | None = None,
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

        given = [keyword for keyword, value in definition.items() if value is not None]
        kind = given[0] if given else "table"
        if len(given) > 1:
            kind, other, *_ = [keyword for keyword in KINDS if keyword in given]
            faults.append(
                ModelError(f"{name} has both {kind} and {other}; keep one", "nodes", name, other)
            )
        is_named = isinstance(states, str) and NAME.fullmatch(states) and KINDS[kind].is_discrete
        names = () if is_named else read("states", lambda written: _states(written, kind), states)
        above = read("parents", _parents, parents)
        found = vars(self)
        found.update(name=name, states=names, parents=above, kind=kind)
        found["states_from"] = states if is_named else None
        found["cuts"] = read("cuts", lambda written: parse_cuts(written, names, KINDS[kind]), cuts)
        rules = KINDS[kind](self)
        is_sound = names is not None and above is not None
        found["wordings"] = read("states", _wordings, states) if names else FrozenDict()
        found["written"] = read(kind, rules.read if is_sound else freeze, definition.get(kind))
        found["sample_size"] = read("sample_size", freeze, sample_size)
        found["pseudo_count"] = read("pseudo_count", _number, pseudo_count)
        found["role"] = read("role", lambda written: _role(written, kind), role)
        found["label"] = read("label", optional_text, label)
        found["note"] = read("note", optional_text, note)
        found["cost"] = read("cost", _number, cost)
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
        return _yes_of(self.states) if len(self.states) == 2 else None

    def replace(self, **changes: Any) -> "Node":
        """Return a node with some arguments changed.

        Parameters
        ----------
        **changes
            Any arguments of `Node`. To change its kind, also set the old keyword to ``None``.

        Returns
        -------
        Node

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> bo.Node("Rain", table=0.2).replace(table=0.3).written
        0.3
        """
        return Node(**self.arguments() | changes)

    def rename_parents(self, names: Mapping[str, str]) -> "Node":
        """Return a node whose parents have new names, in its rows too.

        Parameters
        ----------
        names : mapping
            The new name for each parent that changes, by its name in `parents`.

        Returns
        -------
        Node

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> wet = bo.Node("Wet", parents=["Rain"], table={"Rain=yes": 0.9, "else": 0.1})
        >>> wet.rename_parents({"Rain": "Snow"}).written
        {'Snow=yes': 0.9, 'else': 0.1}
        """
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
        keys = ("parents", "cuts", "sample_size", "pseudo_count", "role", "label", "note", "cost")
        return {
            "name": self.name,
            "states": self.states_from or wordings or (self.states if self.is_discrete else YES_NO),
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


@lru_cache(maxsize=256)
def _yes_of(states: tuple[str, ...]) -> str | None:
    yes, no = candidates(True, states), candidates(False, states)
    return yes[0] if yes and no else None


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
