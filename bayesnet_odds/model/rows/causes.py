"""A noisy node's cause whose formula names parents is one cause for each of their states."""

import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.formulas.evaluation import Evaluation, state_values
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.rows.conditions import Parents, Row
from bayesnet_odds.model.rows.entries import checked_numbers
from bayesnet_odds.model.rows.values import RowValues

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node

MOST_CAUSES = 1000
"""That one row may give."""


def plain_causes(
    rows: list[Row], node: "Node", parents: Parents, constants: Constants
) -> Iterator[Row]:
    """Split the rows that wait for the parents. At most one part holds, so nothing changes."""
    for row in rows:
        try:
            yield from _parts(row, node, parents, constants) if row.value.is_pending else [row]
        except Error as error:
            raise error.under(row.key, context=f"row {shown(row.key)}") from None


def _parts(row: Row, node: "Node", parents: Parents, constants: Constants) -> Iterator[Row]:
    condition = row.condition or {}
    names = {name for formula in row.value.formulas.values() for name in formula.names}
    choices = {n: condition.get(n, states) for n, states in parents.names.items() if n in names}
    if math.prod(map(len, choices.values())) > MOST_CAUSES:
        raise ModelError(
            f"the parents in the formula have more than {MOST_CAUSES:,} combinations; "
            "combine them in a node of their own"
        )
    meanings = {name: _meanings(parents.states(name)) for name in choices}
    for states in itertools.product(*choices.values()):
        chosen = dict(zip(choices, states, strict=True))
        try:
            fixed = {name: meanings[name][state] for name, state in chosen.items()}
            value = _fixed(row.value, fixed, node, constants)
        except Error as error:
            where = ", ".join(f"{name}={state}" for name, state in chosen.items())
            raise error.under(context=where and f"where {where}") from None
        narrowed = {**condition, **{name: (state,) for name, state in chosen.items()}}
        yield Row(row.key, value, narrowed or None)


def _meanings(states: tuple[str, ...]) -> dict[str, float | str]:
    return dict(zip(states, state_values(states).tolist(), strict=True))


def _fixed(
    row: RowValues, parents: dict[str, float | str], node: "Node", constants: Constants
) -> RowValues:
    formulas = {state: f.with_values(parents) for state, f in (row.formulas or {}).items()}
    if whole := formulas.get(None):
        own = enumerate(_meanings(node.states).values())
        formulas = {state: whole.with_values({node.name: value}) for state, value in own}
    values = list(row.values)
    for state, formula in formulas.items():
        evaluation = Evaluation(formula, constants.values_in_formulas)
        values[state or 0] = checked_numbers(evaluation, node).item()
    if row.is_rest_implied:
        values[1 - row.stated] = 1 - values[row.stated]
    return RowValues(values, row.stated, row.constants, formulas)
