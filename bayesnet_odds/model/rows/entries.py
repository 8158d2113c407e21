"""The entries of a row that are not plain numbers: constants and formulas."""

import itertools
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.constants import NAME, Constants
from bayesnet_odds.model.formulas.binding import bound_formula
from bayesnet_odds.model.formulas.evaluation import Evaluation, RowValue
from bayesnet_odds.model.formulas.parsing import Formula, looks_like_formula
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import candidates, counted, listing, match, shown
from bayesnet_odds.model.numbers import is_number_text
from bayesnet_odds.model.rows.values import ROUNDING, RowValues
from bayesnet_odds.model.values import match_state

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node
    from bayesnet_odds.model.rows.conditions import Parents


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
