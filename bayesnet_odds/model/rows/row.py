"""One row of a table: a distribution over a node's states, in any of its written forms."""

import itertools
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.constants import NAME, Constants
from bayesnet_odds.model.formulas.binding import bound_formula
from bayesnet_odds.model.formulas.evaluation import Evaluation, RowValue
from bayesnet_odds.model.formulas.parsing import Formula, looks_like_formula
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import candidates, counted, listing, match, shown
from bayesnet_odds.model.numbers import EXACT, is_number_text, parse_number
from bayesnet_odds.model.values import match_state

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node
    from bayesnet_odds.model.rows.conditions import Parents

ROUNDING = 1e-12
"""What adding up doubles may leave over."""

_AFTER_A_COMMA = re.compile(r"0\d\d")


@dataclass(frozen=True, slots=True, eq=False)
class RowValues:
    """A row's number for each state, with what a sensitivity analysis must know of its form.

    `constants` and `formulas` are keyed by the position of the state. A formula under ``None``
    gives the whole row. One that names nodes is pending until the table is made.
    """

    values: list[float]
    stated: int = 0  # of two states, the one whose number was written
    constants: Mapping[int, str] | None = None
    formulas: Mapping[int | None, Formula] | None = None
    is_pending: bool = False
    is_rest_implied: bool = False

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RowValues):
            return False
        if (self.is_pending or other.is_pending) and self.formulas != other.formulas:
            return False
        return np.allclose(self.values, other.values, 1e-15, 0)

    @property
    def named(self) -> list[str]:
        """The constants that stand by themselves for an entry, or for the whole row."""
        whole = (self.formulas or {}).get(None)
        if whole and not self.is_pending:
            return list(whole.names)
        return list((self.constants or {}).values())


def read_numbers(
    written: Any, node: "Node", constants: Constants, parents: "Parents | None" = None
) -> RowValues:
    """Read a row that may name constants, and hold formulas over them and the `parents`."""
    is_list = isinstance(written, list | tuple)
    is_full = is_list and len(written) == len(node.states)
    if is_full and (values := _plain_probabilities(written)):
        return RowValues(values)
    if isinstance(written, np.ndarray) and written.ndim:
        return RowValues(parse_row(written, node))
    entries = EntryReader(node, constants, parents)
    if isinstance(written, str) and (whole := entries.whole_row(written)):
        return whole

    def position(place: Any) -> int:
        if is_list:
            return int(place)
        return node.states.index(match(place, node.states, "a state", ModelError))

    plain: object
    if isinstance(written, list | tuple):
        plain, first = [entries.read(*pair) for pair in enumerate(written)], 0
    elif isinstance(written, Mapping):
        plain = {key: entries.read(key, entry) for key, entry in written.items()}
        first = next(iter(written), None)
    else:
        plain, first = entries.read(node.yes, written), node.yes
    values = parse_row(plain, node, entries.is_pending)
    return RowValues(
        values,
        position(first),
        {position(place): name for place, name in entries.named.items()},
        {position(place): formula for place, formula in entries.formulas.items()},
        entries.is_pending,
        len(node.states) == 2 and not (isinstance(plain, list | dict) and len(plain) == 2),
    )


class EntryReader:
    """Turns the entries of one row into numbers, and notes the constants and formulas met."""

    def __init__(self, node: "Node", constants: Constants, parents: "Parents | None") -> None:
        self.node, self.constants = node, constants
        self.nodes = parents.names if parents else {}
        self.named: dict[Any, str] = {}
        self.formulas: dict[Any, Formula] = {}
        self.is_pending = False

    def read(self, place: object, entry: object) -> object:
        """Return an entry as a number, or as 0 if it must wait for the parents."""
        if not isinstance(entry, str):
            return entry
        if self._is_formula(entry):
            formula = formula_in_row(entry, self.node, self.nodes, self.constants)
            self.formulas[place] = formula
            if not self.nodes.keys().isdisjoint(formula.names):
                self.is_pending = True
                return 0
            evaluation = Evaluation(formula, self.constants.values_in_formulas)
            return checked_numbers(evaluation, self.node).item()
        if not NAME.fullmatch(entry) and entry not in self.constants:
            return entry
        name = self.named[place] = match_constant(entry, self.constants)
        digits, value = self.constants.digits(name), self.constants[name]
        if value < 0 or (value > 1 and not self.node.definition.is_ratio):
            raise ModelError(
                f"the constant {name} is {value:.12g}, which is not a probability; "
                "name one from 0 to 1 here"
            )
        return digits

    def whole_row(self, written: str) -> RowValues | None:
        """Read the name of a row, or a formula that names the node and so gives every entry."""
        node, constants = self.node, self.constants
        if self._is_formula(written):
            nodes = {**self.nodes, node.name: node.states}
            formula = formula_in_row(written, node, nodes, constants)
            if node.name in formula.names and node.name not in constants:
                return RowValues([0.0] * len(node.states), 0, None, {None: formula}, True)
        elif constants and len(found := candidates(written, constants.names)) == 1:
            row = constants.values_in_formulas[found[0]]
            if isinstance(row, RowValue):
                values = np.append(row.numbers, 0)[row_positions(row, node.states, node.name)]
                return RowValues(values.tolist(), 0, None, {None: Formula.of_name(found[0])})
        return None

    def _is_formula(self, text: str) -> bool:
        """What is a number or the name of a constant is never read as a formula."""
        if is_number_text(text) or (self.constants and candidates(text, self.constants.names)):
            return False
        return looks_like_formula(text) or bool(candidates(text, self.nodes))


def formula_in_row(
    text: str, node: "Node", nodes: Mapping[str, tuple[str, ...]], constants: Constants
) -> Formula:
    """Read a formula of a node, which may name some `nodes` and the constants."""
    states = itertools.chain(node.states, *map(constants.states, constants) if "[" in text else ())
    return bound_formula(text, nodes, constants.names, states)


def row_positions(row: RowValue, states: Sequence[str], node: str = "") -> list[int]:
    """Return where each of a node's states is in a constant row, or -1 if it is left out."""
    if not row.states:
        if row.numbers.shape[-1] != len(states):
            raise ModelError(
                f"the row has {counted(row.numbers.shape[-1], 'number')}; "
                f"give one for each of {listing(states)}"
            )
        return list(range(len(states)))
    places = {match_state(s, states, node, ModelError): i for i, s in enumerate(row.states)}
    if len(places) < len(row.states):
        raise ModelError(f"two states of the row mean the same state of {node}; keep one")
    return [places.get(state, -1) for state in states]


def checked_numbers(
    evaluation: Evaluation,
    node: "Node",
    named: "Parents | None" = None,
    index: Any = None,
    states: Sequence[str] = (),
) -> Array:
    """Return a formula's results by (line, state), if each is a probability or, in a ratio, any.

    `index` has the states of the `named` parents on each line.
    """
    numbers, is_ratio = np.atleast_2d(evaluation.numbers()), node.definition.is_ratio
    most = sys.float_info.max if is_ratio else 1
    is_valid = (numbers >= -ROUNDING) & (numbers - most <= ROUNDING)
    if is_valid.all():
        return numbers.clip(0, most)
    line, state = np.argwhere(~is_valid)[0]
    clauses = [named.combination(index[line])] if named and named.names else []
    clauses += [f"{node.name}={states[state]}"] if states else []
    where = f" where {', '.join(clauses)}" if clauses else ""
    if not np.isfinite(value := numbers[line, state]):
        raise evaluation.fault(evaluation.cause + where, "change it")
    if is_ratio:
        raise evaluation.fault(f"gives {value:.12g}{where}", "make it 0 or more")
    raise evaluation.fault(
        f"gives {value:.12g}{where}, which is not a probability", "keep it from 0 to 1"
    )


def match_constant(written: str, constants: Constants) -> str:
    """Return the constant that an entry names."""
    if not constants:
        raise ModelError(
            f"{shown(written)} is not a number or a constant; "
            "write one as in 0.25, 1/200 or 0.5%, or add it to 'constants'"
        )
    return match(written, constants.names, "a constant", ModelError)


def _plain_probabilities(written: Sequence[Any]) -> list[float] | None:
    """Read a list with ``float``, which is fast, if it holds only plain numbers from 0 to 1."""
    try:
        values = [float(entry) for entry in written if isinstance(entry, str | float)]
    except ValueError:
        return None
    pairs = zip(values, written, strict=False)
    fine = all(sys.float_info.min <= v <= 1 or entry in ("0", "0.0", 0.0) for v, entry in pairs)
    return list(map(abs, values)) if fine and len(values) == len(written) else None


def parse_row(written: object, node: "Node", is_pending: bool = False) -> list[float]:
    """Return one number per state. A full row's sum is left for the table to judge."""
    if isinstance(written, np.ndarray):
        written = written.tolist()
    if written is None or (isinstance(written, Mapping | list | tuple) and not written):
        raise ModelError(
            "the row is empty; give its probabilities, and inside { } quote a key with a comma"
        )
    if isinstance(written, Mapping):
        return _by_state(written, node, is_pending)
    if isinstance(written, list | tuple):
        for entry in written:
            if type(entry) is str and _AFTER_A_COMMA.match(entry):
                raise ModelError(
                    f"{shown(entry)} looks like the end of a number that a comma cut in two; "
                    "write numbers with no thousands separator, as in 1/1000 or 0.001"
                )
        if len(written) != len(node.states):
            raise ModelError(
                f"the row has {counted(len(written), 'number')}; "
                f"give one for each of {listing(node.states)}"
            )
        return [parse_entry(entry) for entry in written]
    if (yes := node.yes) is None:
        raise ModelError(
            f"{shown(written)} alone does not say which state it is for; "
            f"list one number for each of {listing(node.states)}, or give them by state"
        )
    return _by_state({yes: written}, node)


def parse_entry(entry: object) -> float:
    """Read one number of a list."""
    return (_plain_probabilities([entry]) or [float(parse_number(entry, ModelError))])[0]


def numbers_by_state(
    written: Mapping[object, object], node: "Node", error: type[Error]
) -> dict[str, Decimal]:
    """Read a mapping from some of a node's states to numbers."""
    numbers: dict[str, Decimal] = {}
    for key, value in written.items():
        try:
            state = match(key, node.states, f"a state of {node.name}", error)
            if state in numbers:
                raise error(f"the state {shown(state)} comes twice; keep one")
            numbers[state] = parse_number(value, error)
        except Error as fault:
            raise fault.under(key) from None
    return numbers


def _by_state(
    written: Mapping[object, object], node: "Node", is_pending: bool = False
) -> list[float]:
    numbers = numbers_by_state(written, node, ModelError)
    missing = [state for state in node.states if state not in numbers]
    if missing and len(node.states) == 2:
        (number,) = numbers.values()
        if number > 1:
            raise ModelError(f"{number:.12g} is above 1; write a probability, as in 0.25 or 25%")
        # In decimal, so that the rest of 0.999999999999 is 1e-12 to the last digit.
        numbers[missing[0]] = parse_number(EXACT.subtract(1, number), ModelError)
    elif missing and not is_pending and abs((total := float(sum(numbers.values()))) - 1) > ROUNDING:
        raise ModelError(
            f"the row leaves out {listing(missing)} and sums to {total:.12g}; "
            "give every state its number, or make those given sum to 1"
        )
    return [float(numbers.get(state, 0)) for state in node.states]
