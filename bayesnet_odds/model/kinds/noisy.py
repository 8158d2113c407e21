"""Noisy-OR and noisy-MAX nodes, whose causes act independently (Pearl 1988; Díez 1993)."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bayesnet_odds.errors import ModelError, TooLargeError
from bayesnet_odds.model.events import EventParser
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.kinds.base import Cause, Expansion, Kind
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.causes import plain_causes
from bayesnet_odds.model.rows.conditions import Parents, cells, read_rows
from bayesnet_odds.model.rows.tables import MOST_ENTRIES, MOST_PARENTS, checked_row
from bayesnet_odds.model.variables import Variable, VariableBuilder


class Gates(NamedTuple):
    """The variables that stand for a noisy node. The gates may take the draws in any order.

    Attributes
    ----------
    draws : list of int
        For each cause, the variable for the state that it draws.
    gates : list of int
        The variables that each keep the stronger of two states; one fewer than the draws.
    weakest_first : list of int
        The node's states, from "absent" up.
    """

    draws: list[int]
    gates: list[int]
    weakest_first: list[int]


class _Factors(NamedTuple):
    """The parts of the whole table. Each of `draws` is a cause's parents, by axis, and table."""

    shape: tuple[int, ...]
    causes: list[Cause]
    draws: list[tuple[list[int], Array]]
    gate: Array
    variables: Gates


class NoisyMax(Kind):
    """Each cause that holds draws a state, and a chain of gates keeps the strongest."""

    schema: ClassVar = {
        "description": "The row that each cause, or leak, draws from. "
        "The earliest state drawn wins.",
        "type": "object",
        "minProperties": 1,
        "additionalProperties": {"$ref": "#/$defs/numbers"},
    }
    rows_note = "Each cause that holds acts by itself, and the strongest result stands."
    is_factored = True
    has_rows_of_numbers = True

    @property
    def is_strongest_first(self) -> bool:
        return True

    def expand(self, parents: Parents, builder: VariableBuilder) -> Expansion:
        node, count = self.node, len(self.node.states)
        if not isinstance(node.written, Mapping) or not node.written:
            raise ModelError("no cause is named; write them as in {Flu=yes: 0.6, leak: 0.01}")
        parser = EventParser(parents, f"a parent of {node.name}", ModelError)
        read = functools.partial(
            checked_row, node=node, constants=builder.constants, parents=parents
        )
        rows = read_rows(node.written, parser, read, "leak")
        rows = list(plain_causes(rows, node, parents, builder.constants))
        ranks = np.arange(count) if self.is_strongest_first else np.arange(count)[::-1]
        gate = np.eye(count)[ranks[np.minimum.outer(ranks, ranks)]]
        gate.flags.writeable = False
        position, causes, draws, strongest = builder.names[node.name], [], [], None
        variables = Gates([], [], ranks[::-1].tolist())
        for row in rows:
            named = Parents({name: parents.states(name) for name in row.condition or ()})
            builder.count(node.name, (*named.shape, count))
            builder.count(node.name, gate.shape)
            owners = np.ones(named.shape, dtype=np.int32)
            owners[cells(named.region(row.condition or {}))] = 0
            lines = np.array([row.value.values, ranks == count - 1])  # if it holds, and if not
            table = builder.rescaled(node.name, lines[owners], named)
            above = [builder.names[name] for name in named.names]
            drawn = builder.add(node.name, above, table, [row], owners)
            variables.draws.append(drawn)
            if strongest is None:
                strongest = drawn
            else:
                strongest = builder.add(node.name, (strongest, drawn), gate)
                variables.gates.append(strongest)
            causes.append(Cause(row.condition, table.reshape(-1, count)[owners.argmin()]))
            draws.append((list(map(node.parents.index, named.names)), table))
        builder.variables[position] = Variable(
            (len(builder.variables) - 1, position), np.eye(count), 0.0, position
        )
        values, places = tuple([row.value for row in rows]), [row.condition for row in rows]
        factors = _Factors(parents.shape, causes, draws, gate, variables)
        return Expansion(None, values, places, factors)

    def sample_size(self, parents: Parents) -> Any:
        """Read one number, or one for each cause. A cause that has none is not from data."""
        node = self.node
        if not isinstance(node.sample_size, Mapping):
            return super().sample_size(parents)
        parser = EventParser(parents, f"a parent of {node.name}", ModelError)
        keys: dict[object, list[Any]] = {}
        for key, _, condition in read_rows(node.written, parser, str, "leak"):
            keys.setdefault(frozenset((condition or {}).items()), []).append(key)
        read = functools.partial(parse_number, error=ModelError)
        sizes: dict[Any, Any] = {}
        for key, size, condition in read_rows(node.sample_size, parser, read, "leak"):
            causes = keys.get(frozenset((condition or {}).items()), [])
            if size and not causes:
                raise ModelError(f"{shown(key)} is not one of the causes; remove it", key)
            sizes |= dict.fromkeys(causes, float(size))
        return FrozenDict({key: sizes.get(key, 0.0) for key in node.written})

    def sizes_of(self, variable: Variable) -> Any:
        if not isinstance(sizes := self.node.sample_size, Mapping):
            return sizes
        return sizes[variable.rows[0].key] if variable.rows else 0.0

    def gates(self) -> Gates:
        """Return the variables that stand for the node in its network."""
        factors: _Factors = self.node.expansion.details
        return factors.variables

    def causes(self) -> Sequence[Cause] | None:
        return self.node.expansion.details.causes if self.is_strongest_first else None

    def table(self) -> Array | None:
        """Multiply out the whole table, which inference never needs."""
        if self.node.expansion.details is None:
            return None
        shape, _, draws, gate, _ = self.node.expansion.details
        if len(shape) > MOST_PARENTS or math.prod(shape) * len(gate) > MOST_ENTRIES:
            raise TooLargeError(
                f"the whole table of {self.node.name}, with {len(shape)} parents, is past the "
                f"limit of {MOST_ENTRIES:,} entries; keep it as a noisy node, which .yaml and "
                ".json can hold"
            )
        tables = []
        for axes, table in draws:
            table = table.reshape(*table.shape[:-1], *[1] * (len(shape) - len(axes)), -1)
            tables.append(np.moveaxis(table, range(len(axes)), axes))
        whole = functools.reduce(lambda a, b: np.einsum("...a,...b,abc->...c", a, b, gate), tables)
        return np.broadcast_to(whole, (*shape, len(gate)))

    def entry_words(self, label: str, outcome: str, condition: str, is_else: bool) -> str:
        return f"{outcome}, caused by {condition}" if condition else f"{outcome}, with no cause"


class NoisyOr(NoisyMax):
    """A noisy-MAX node whose states are yes and no, in either order."""

    schema: ClassVar = {
        "description": "The chance that each cause alone makes this yes; leak needs no cause.",
        "type": "object",
        "minProperties": 1,
        "additionalProperties": {"$ref": "#/$defs/numbers"},
    }

    @property
    def is_strongest_first(self) -> bool:
        return self.node.yes == self.node.states[0]

    def check_states(self) -> None:
        if not self.node.yes:
            raise ModelError(
                f"noisy_or needs {self.node.name} to have the states yes and no; or use noisy_max"
            )
