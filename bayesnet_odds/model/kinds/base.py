"""What every kind of node must answer, with the answers of an ordinary discrete node."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.errors import CaseError, ModelError
from bayesnet_odds.model.cuts import state_of_number
from bayesnet_odds.model.events import EventParser
from bayesnet_odds.model.frozen import Array, FrozenDict, freeze
from bayesnet_odds.model.inputs import from_series, text_of
from bayesnet_odds.model.names import listing, match
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.conditions import Condition, Parents
from bayesnet_odds.model.rows.renaming import Renaming
from bayesnet_odds.model.rows.row import numbers_by_state
from bayesnet_odds.model.variables import Variable, VariableBuilder

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node

YES_NO = ("yes", "no")
Finding = str | float | tuple[str, ...] | FrozenDict[str, float]


class Cause(NamedTuple):
    """The `probabilities` of the state drawn while a `condition` holds. A leak has no condition."""

    condition: Condition | None
    probabilities: Array


class Expansion(NamedTuple):
    """What a network works out about a node, besides its variables.

    A kind gives either the whole `table`, or the value of each of its `rows` and the `places`
    where they apply. Nodes are compared by these. `details` are for the kind's own use.
    """

    table: Array | None = None
    rows: tuple[Any, ...] = ()
    places: Any = None
    details: Any = None


class Kind(ABC):
    """A way to define a node, such as by a table. ``node.definition`` is an instance.

    A subclass needs only `schema` and `expand`. The methods on findings, on numbers and on words
    are for nodes taken from a network.
    """

    schema: ClassVar[dict[str, Any]]
    """The JSON Schema of the value under the kind's keyword."""
    fixed_states: ClassVar[tuple[str, ...] | None] = None
    """The node's states, if its author does not choose them."""
    roles: ClassVar[tuple[str, ...]] = ("hypothesis", "evidence")
    children_words = "no"
    """Completes "can have ... children", if the node is not discrete."""
    rows_note: ClassVar[str | None] = None
    """Tells a reader how the rows combine, if that is not plain."""

    is_discrete = True
    """It takes one of its states, with probabilities that sum to 1."""
    is_ratio = False
    """Its numbers are only in proportion to probabilities, so they have no upper bound."""
    is_continuous = False
    """Its value is a number, and each of its rows is a distribution."""
    is_measured = False
    """A finding on it is a number, whose likelihood is each row's ``log_density``."""
    is_parameter = False
    """It is never observed, and is integrated over the priors in its rows."""
    is_factored = False
    """It expands into several small variables, in place of one whole table."""
    has_rows_of_numbers = False
    """Each of its rows is a number, or a list or mapping of numbers by state."""
    is_learnable = False
    """`fit` may replace its numbers by a table of counts."""

    def __init__(self, node: "Node") -> None:
        self.node = node

    # Reading and checking

    def read(self, written: object) -> object:
        """Turn the value under the keyword into read-only mappings, lists, arrays and text."""
        return freeze(written)

    def check_states(self) -> None:  # noqa: B027
        """Refuse states that this kind cannot work with."""

    def accepts_parent(self, parent: "Node") -> bool:
        return parent.is_discrete

    @abstractmethod
    def expand(self, parents: Parents, builder: VariableBuilder) -> Expansion:
        """Check what was written against the discrete `parents`, and add the node's variables."""

    def check_in_network(self, builder: VariableBuilder) -> None:  # noqa: B027
        """Make the checks that need every other node to have been expanded."""

    def sample_size(self, parents: Parents) -> Any:
        """Read the number of observations on which the rows rest."""
        if not self.is_discrete or self.node.written is None:
            raise ModelError("only a table or a noisy node rests on observations; remove this")
        size = float(parse_number(self.node.sample_size, ModelError))
        if not size and not self.node.pseudo_count:
            raise ModelError("a table cannot rest on 0 observations; give a number above 0")
        return size

    def sizes_of(self, variable: Variable) -> Any:
        """Return the sample size of one of the node's variables: a number, or one for each row."""
        return self.node.sample_size

    def placeholder(self) -> dict[str, Any]:
        """Return the arguments of a valid root that takes the same findings as this node."""
        return {"states": self.node.states, "cuts": self.node.cuts}

    # Writing

    def to_document(self, parents: Parents) -> object:
        """Return the value to write under the keyword, in the form that its author chose."""
        if isinstance(self.node.written, Mapping):
            return {text_of(key): self.spelled(row) for key, row in self.node.written.items()}
        return self.node.written

    def spelled(self, row: object) -> object:
        """Spell the states in a row as the node does."""
        if not isinstance(row, Mapping):
            return row
        return {match(key, self.node.states, "a state", ModelError): p for key, p in row.items()}

    def renamed(self, renaming: Renaming) -> object:
        """Return what was written, with the parents under their new names."""
        return renaming.in_entries(renaming.in_keys(self.node.written))

    # Findings

    @property
    def answers(self) -> tuple[str, ...]:
        """The answers to offer someone who is asked about the node."""
        return self.node.states

    def read_finding(self, written: object, parser: EventParser) -> Finding:
        """Read a state, a list of states of which one holds, or a likelihood for each state."""
        node, written = self.node, from_series(written, CaseError)
        if (state := state_of_number(written, node.states, node.cuts)) is not None:
            return state
        if not isinstance(written, Mapping):
            states = parser.states(node.name, written)
            return states if states[1:] else states[0]
        numbers = numbers_by_state(written, node, CaseError)
        if missing := [state for state in node.states if state not in numbers]:
            raise CaseError(
                f"the soft finding on {node.name} leaves out {listing(missing)}; "
                "give every state its likelihood"
            )
        if not any(numbers.values()):
            raise CaseError(f"every likelihood of {node.name} is 0; make at least one positive")
        return FrozenDict({state: float(numbers[state]) for state in node.states})

    def likelihoods(self, finding: Finding) -> list[float]:
        """Return P(finding | state) for each state."""
        if isinstance(finding, Mapping):
            return list(finding.values())
        allowed = finding if isinstance(finding, tuple) else (finding,)
        return [float(state in allowed) for state in self.node.states]

    # Numbers

    def table(self) -> Any:
        """Return the table with axes (parents..., node), if the expansion did not give one."""
        return None

    def causes(self) -> Sequence[Cause] | None:
        """Return the causes that each draw a state, if the earliest state drawn wins."""
        return None

    def is_movable(self, variable: Variable) -> bool:
        """Tell whether a variable of the node has numbers that a sensitivity analysis may move."""
        return variable.rows is None or bool(variable.rows)

    def movable_entries(self, variable: Variable) -> NDArray[np.intp]:
        """Return the places, in the flattened `variable.lines()`, of the numbers to move singly.

        Of two states only one is listed, and an entry that names a constant never is, nor is
        any of a row with a formula.
        """
        count = variable.table.shape[-1]
        if variable.rows is None:
            return np.arange(0, variable.table.size if count > 1 else 0, 2 if count == 2 else 1)
        places = [
            line * count + state
            for line, (_, row, _) in enumerate(variable.rows)
            for state in ([row.stated] if count == 2 else range(count))
            if count > 1 and not row.formulas
            if not row.constants or (count > 2 and state not in row.constants)
        ]
        return np.array(places, dtype=np.intp)

    # Words

    def values_words(self, most: int) -> str:
        """Say what values the node can take, listing about `most` of them."""
        return listing([self.node.wordings.get(s, s) for s in self.node.states], "or", most)

    def entry_words(self, label: str, outcome: str, condition: str, is_else: bool) -> str:
        """Say which number is meant, from the words for the node, a state and a row's event."""
        if is_else:
            return f"{outcome}, otherwise"
        return f"{outcome}, if {condition}" if condition else outcome
