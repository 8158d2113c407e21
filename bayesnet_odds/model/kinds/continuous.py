"""What measurements and parameters share: each row is a distribution over a number."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bayesnet_odds.model.kinds.base import Expansion, Kind
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.rows.conditions import Parents, Row, assign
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
        read: Callable[[Any], Any],
        parameters: Sequence[str] = (),
    ) -> Expansion:
        """Add the variable, with any `parameters` as its last parents."""
        node = self.node
        if isinstance(node.written, Mapping):
            rows, owners = assign(node.name, node.written, parents, read)
        else:
            rows, owners = [Row(None, read(node.written))], np.zeros(parents.shape, dtype=np.int32)
        table = np.ones((*parents.shape, *[1] * len(parameters), 1))
        builder.put(node.name, [*parents.names, *parameters], table, rows, owners)
        return Expansion(None, tuple([row.value for row in rows]), owners.tolist())

    def placeholder(self) -> dict[str, Any]:
        return {self.node.kind: "normal(0, 1)"}

    def is_movable(self, variable: Variable) -> bool:
        return False

    def values_words(self, most: int) -> str:
        return listing(list(dict.fromkeys(map(str, self.node.rows))), "or", most)
