"""How the lines of a table follow from constants and parents, so that they can be made again."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.errors import Error
from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.formulas.degrees import Degrees, highest
from bayesnet_odds.model.formulas.evaluation import Evaluation, RowValue, state_values
from bayesnet_odds.model.formulas.parsing import Formula
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.rows.conditions import Owners, Parents, Row
from bayesnet_odds.model.rows.entries import checked_numbers, row_positions
from bayesnet_odds.model.rows.values import ROUNDING, RowValues

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node


class Term(NamedTuple):
    """A formula for one `state` of some lines or, if that is ``None``, for every state.

    `nodes` has the values of the nodes that it names, with axes (line, state).
    """

    state: int | None
    formula: Formula
    nodes: Mapping[str, NDArray[Any]]
    degrees: Degrees


class Recipe:
    """For each row that names constants: its lines in `Variable.lines`, and its terms."""

    def __init__(self, node: "Node", constants: Constants) -> None:
        self.states, self.is_ratio = node.states, node.definition.is_ratio
        self.constants = constants
        self.parts: list[tuple[slice, RowValues, list[Term]]] = []

    def add(self, lines: slice, row: RowValues, nodes: Mapping[str, NDArray[Any]]) -> list[Term]:
        """Note a row, and return its terms."""
        named = {state: Formula.of_name(name) for state, name in (row.constants or {}).items()}
        terms = []
        for state, formula in [*named.items(), *(row.formulas or {}).items()]:
            own = {} if state in named else {n: nodes[n] for n in formula.names if n in nodes}
            terms.append(Term(state, formula, own, self.constants.degrees_in(formula, own)))
        self.parts.append((lines, row, terms))
        return terms

    @property
    def formulas(self) -> list[tuple[Formula, Collection[str]]]:
        """Each formula, with those of its names that are nodes."""
        return [(term.formula, term.nodes) for *_, terms in self.parts for term in terms]

    @cached_property
    def degrees(self) -> Degrees:
        """The table's degree in each base constant."""
        return highest(self._degrees(*part[1:]) for part in self.parts)

    def _degrees(self, row: RowValues, terms: list[Term]) -> Degrees:
        degrees = highest(term.degrees for term in terms)
        shares_row = len(terms) > 1 and not row.formulas  # each then rescales the others
        return dict.fromkeys(degrees) if shares_row else degrees

    def evaluate(self, term: Term, changed: Mapping[str, Array]) -> Evaluation:
        names = [name for name in term.formula.names if name not in term.nodes]
        return Evaluation(term.formula, {**self.constants.at(changed, names), **term.nodes})

    def lines_at(self, lines: Array, changed: Mapping[str, Array]) -> tuple[Array, bool]:
        """Remake lines, with axes (version, line, state), for new values of base constants.

        The entries that do not depend on them are scaled, so that each line sums to 1. Also tell
        whether that was enough. If not, the whole line was scaled, and is no polynomial.
        """
        count = max([len(lines), *map(len, changed.values())])
        lines, is_enough = np.array(np.broadcast_to(lines, (count, *lines.shape[1:]))), True
        for place, _, terms in self.parts:
            part, is_set = lines[:, place], np.zeros(lines.shape[-1], dtype=bool)
            for term in terms:
                if not changed.keys().isdisjoint(term.degrees):
                    states = slice(None) if term.state is None else [term.state]
                    part[..., states], is_set[states] = self._numbers(term, changed), True
            if is_set.any() and not self.is_ratio:
                is_enough &= _fit_the_rest(part, is_set)
        return lines, is_enough

    def _numbers(self, term: Term, changed: Mapping[str, Array]) -> Array:
        evaluation = self.evaluate(term, changed)
        if isinstance(row := evaluation.result, RowValue):
            padded = np.concatenate([row.numbers, np.zeros_like(row.numbers[..., :1])], axis=-1)
            return padded[..., 0, row_positions(row, self.states)]
        numbers, most = evaluation.numbers(), np.finfo(float).max if self.is_ratio else 1
        is_valid = (numbers >= -ROUNDING) & (numbers - most <= ROUNDING)
        return np.where(is_valid, numbers.clip(0, most), np.nan)


def _fit_the_rest(lines: Array, is_set: NDArray[np.bool_]) -> bool:
    """Make lines sum to 1 in place, if possible by scaling only the entries that were not set."""
    taken, rest = lines[..., is_set].sum(axis=-1, keepdims=True), lines[..., ~is_set]
    if rest.size:
        rest = np.where(rest.any(axis=-1, keepdims=True), rest, 1.0)
        lines[..., ~is_set] = rest / rest.sum(axis=-1, keepdims=True) * np.maximum(0, 1 - taken)
    sums = lines.sum(axis=-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        lines /= sums
    return not np.ptp(sums, axis=0).max() > ROUNDING and not (sums > 1.01 + ROUNDING).any()


def tabulate(
    node: "Node", parents: Parents, rows: Sequence[Row], owners: Owners, constants: Constants
) -> tuple[Array, Owners, Recipe | None]:
    """Return the table that some rows make, the line of each of its cells, and its recipe.

    A row whose formulas name parents gets a line for each combination of them, after the rows.
    """
    lines = np.array([row.value.values for row in rows])
    if not any(row.value.constants or row.value.formulas for row in rows):
        return lines[owners], owners, None
    recipe, blocks, start, owners = Recipe(node, constants), [lines], len(rows), owners.copy()
    for number, (key, row, _) in enumerate(rows):
        if not row.is_pending:
            if row.constants or row.formulas:
                recipe.add(slice(number, number + 1), row, {})
            continue
        is_owned = owners == number
        named, index, line_of_cell = combinations_named(row.formulas.values(), parents, is_owned)
        columns = zip(named.names.items(), index.T, strict=True)
        nodes = {name: state_values(states)[i, None] for (name, states), i in columns}
        nodes[node.name] = state_values(node.states)
        block = np.tile(row.values, (len(index), 1))
        terms = recipe.add(slice(start, start + len(block)), row, nodes)
        try:
            for term in terms:
                states = slice(None) if term.state is None else [term.state]
                where = (named, index, node.states if term.state is None else ())
                block[:, states] = checked_numbers(recipe.evaluate(term, {}), node, *where)
        except Error as error:
            raise error if key is None else error.under(key, context=f"row {shown(key)}") from None
        if row.is_rest_implied:
            block[:, 1 - row.stated] = 1 - block[:, row.stated]
        owners[is_owned], lines[number] = start + line_of_cell, block[0]
        row.values[:] = block[0].tolist()
        blocks.append(block)
        start += len(block)
    return np.concatenate(blocks)[owners], owners, recipe


def combinations_named(
    formulas: Iterable[Formula], parents: Parents, is_owned: Any
) -> tuple[Parents, NDArray[np.intp], NDArray[np.intp]]:
    """Find the combinations of the parents that formulas name, among some cells of a table.

    Return those parents; their states, by (combination, parent); and each cell's combination.
    """
    names = {name for formula in formulas for name in formula.names}
    named = Parents({name: states for name, states in parents.names.items() if name in names})
    shape = [len(states) if name in names else 1 for name, states in parents.names.items()]
    codes = np.broadcast_to(np.arange(np.prod(shape, dtype=int)).reshape(shape), parents.shape)
    distinct, inverse = np.unique(codes[is_owned], return_inverse=True)
    if not named.names:
        return named, np.empty((1, 0), dtype=np.intp), inverse
    return named, np.stack(np.unravel_index(distinct, named.shape), axis=-1), inverse
