"""What measurements and parameters share: each row is a distribution over a number."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bayesnet_odds.model.distributions import FAMILIES, split_arguments
from bayesnet_odds.model.kinds.arguments import Call, distributions_of
from bayesnet_odds.model.kinds.base import Expansion, Kind
from bayesnet_odds.model.names import candidates, listing
from bayesnet_odds.model.rows.conditions import Parents, Row, assign
from bayesnet_odds.model.rows.renaming import Renaming
from bayesnet_odds.model.variables import Variable, VariableBuilder


class Continuous(Kind):
    """Its variable holds only ones, until the engine has a reading or points to integrate over."""

    fixed_states = ()
    is_discrete = False
    is_continuous = True

    def expand_rows(
        self,
        parents: Parents,
        builder: VariableBuilder,
        read: Callable[[Any], Call],
        parameters: Sequence[str] = (),
    ) -> Expansion:
        """Add the variable, with any `parameters` as its last parents."""
        node = self.node
        if isinstance(node.written, Mapping):
            rows, owners = assign(node.name, node.written, parents, read)
        else:
            rows, owners = [Row(None, read(node.written))], np.zeros(parents.shape, dtype=np.int32)
        rows, owners, recipe = distributions_of(rows, owners, parents, builder.constants)
        table = np.ones((*parents.shape, *[1] * len(parameters), 1))
        builder.put(node.name, [*parents.names, *parameters], table, rows, owners, recipe)
        return Expansion(None, tuple([row.value for row in rows]), owners.tolist())

    def renamed(self, renaming: Renaming) -> object:
        def in_arguments(row: object) -> object:
            if not isinstance(row, str):
                return row
            family, opening, rest = row.partition("(")
            if not candidates(family, FAMILIES):
                return renaming.in_formula(row)
            inside, closing, end = rest.rpartition(")")
            texts = split_arguments(inside)
            renamed = [
                text.replace(text.strip(), renaming.in_formula(text.strip())) for text in texts
            ]
            return family + opening + ",".join(renamed) + closing + end

        rows = renaming.in_keys(self.node.written)
        if isinstance(rows, Mapping):
            return {key: in_arguments(row) for key, row in rows.items()}
        return in_arguments(rows)

    def placeholder(self) -> dict[str, Any]:
        return {self.node.kind: "normal(0, 1)"}

    def is_movable(self, variable: Variable) -> bool:
        return False

    def values_words(self, most: int) -> str:
        return listing(list(dict.fromkeys(map(str, self.node.rows))), "or", most)
