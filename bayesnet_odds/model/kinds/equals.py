"""A node that is a function of its parents."""

from typing import ClassVar

import numpy as np

from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.formulas.evaluation import (
    Evaluation,
    RowValue,
    is_text,
    state_positions,
    state_values,
)
from bayesnet_odds.model.inputs import is_list, text_of
from bayesnet_odds.model.kinds.base import Expansion, Kind
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.rows.entries import formula_in_row
from bayesnet_odds.model.rows.renaming import Renaming
from bayesnet_odds.model.variables import VariableBuilder


class Equals(Kind):
    """Its table holds only 0 and 1. They are logic, and no analysis moves them."""

    schema: ClassVar = {
        "description": "A formula over the parents, whose result is the node's state.",
        "type": ["string", "number"],
    }

    def read(self, written: object) -> str:
        if isinstance(written, dict) or is_list(written):
            raise ModelError(f"{shown(written)} is not a formula; put the formula in quotes")
        return text_of(written)

    def expand(self, parents: Parents, builder: VariableBuilder) -> Expansion:
        node, constants = self.node, builder.constants
        formula = formula_in_row(node.written, node, parents.names, constants)
        axes = np.ix_(*[range(size) for size in parents.shape])
        values = {
            name: state_values(states)[axis]
            for (name, states), axis in zip(parents.names.items(), axes, strict=True)
        }
        evaluation = Evaluation(
            formula, {**constants.at({}, set(formula.names) - {*values}), **values}
        )
        if isinstance(evaluation.result, RowValue):
            raise evaluation.fault("gives a whole row", "write it under table, not equals")
        result = np.asarray(evaluation.result)
        positions = np.broadcast_to(state_positions(result, node.states), parents.shape)
        if positions.min() < 0:
            index = np.unravel_index(positions.argmin(), positions.shape)
            value = np.broadcast_to(result, parents.shape)[index].item()
            where = f" where {parents.combination(index)}" if parents.names else ""
            if value == "" or (not is_text(result) and not np.isfinite(value)):
                raise evaluation.fault(evaluation.cause + where, "change it")
            raise evaluation.fault(
                f"gives {shown(value) if is_text(result) else f'{value:.12g}'}{where}, "
                f"which is not a state of {node.name}",
                f"make it give {listing(node.states, 'or')}",
            )
        builder.in_logic.update(dict.fromkeys(constants.degrees_in(formula, values), node.name))
        table = (positions[..., None] == np.arange(len(node.states))).astype(float)
        table.flags.writeable = False
        builder.put(node.name, node.parents, table)
        return Expansion(table)

    def sample_size(self, parents: Parents) -> float:
        raise ModelError("only a table or a noisy node rests on observations; remove this")

    def renamed(self, renaming: Renaming) -> object:
        return renaming.in_formula(self.node.written)
