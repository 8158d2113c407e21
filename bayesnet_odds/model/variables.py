"""Every kind of node as plain variables with tables, which is all that inference needs.

A node's own variable has the node's position. A noisy node adds more after the network's nodes.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.errors import Error, ModelError, TooLargeError
from bayesnet_odds.model.distributions import Distribution, parse_distribution, parse_prior
from bayesnet_odds.model.events import EventParser
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import Names, listing
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.conditions import Owners, Parents, Row, assign, cells, read_rows
from bayesnet_odds.model.rows.row import NAME, Constants, RowValues
from bayesnet_odds.model.rows.tables import (
    MOST_ENTRIES,
    MOST_PARENTS,
    checked_row,
    count_entries,
    extremes,
    ready_array,
    rescaled,
    written_rows,
)


class Variable(NamedTuple):
    """A table with axes `family`, and the written rows of `node` from which it came.

    `dynamic_range` bounds the powers of ten between 1 and any entry other than 0. `rows` is
    ``None`` for a table given as an array. An owner past the last row marks a line nobody wrote.
    """

    family: tuple[int, ...]
    table: Array
    dynamic_range: float
    node: int
    rows: Sequence[Row] | None = ()
    owners: Owners | None = None

    def lines(self, table: Array | None = None) -> Array:
        """Return the table, or one like it, with one line for each row and for any unwritten."""
        flat = (self.table if table is None else table).reshape(-1, self.table.shape[-1])
        if self.rows is None or self.owners is None:
            return flat
        lines = np.array([row.value.values for row in (*self.rows, self.rows[0])])
        lines[self.owners.ravel()] = flat
        return lines[: max(len(self.rows), self.owners.max() + 1)]

    def spread(self, lines: Array) -> Array:
        """Make tables of several versions of the `lines`, which have axes (version, row, state)."""
        whole = lines if self.owners is None else lines[:, self.owners.ravel()]
        return whole.reshape(-1, *self.table.shape)


def dynamic_range_of(table: Array) -> float:
    """Return the most powers of ten between 1 and an entry other than 0."""
    least, most = extremes(table)
    return max(-math.log10(least or table.min(where=table > 0, initial=1.0)), math.log10(most))


class Expander:
    """Turns the nodes of a network, one by one, into `variables`."""

    def __init__(self, nodes: Sequence[Node], names: Names, constants: Constants) -> None:
        self.nodes, self.names, self.constants = nodes, names, constants
        self.variables: list[Any] = [None] * len(nodes)
        self.gaps: dict[str, float] = {}  # how far from 1 each node's worst row summed
        self.entries = 0

    def resolve(self, family: tuple[int, ...]) -> Node:
        """Add a node's variables, and return the node as a network holds it."""
        node, above = self.nodes[family[-1]], [self.nodes[i] for i in family[:-1]]
        for parent in above:
            if not parent.is_discrete and (parent.kind, node.kind) != ("parameter", "measurement"):
                children = "only measurements as" if parent.kind == "parameter" else "no"
                raise ModelError(
                    f"{parent.name} is a {parent.kind} node, which can have {children} children; "
                    f"remove it from the parents of {node.name}",
                    *("nodes", node.name, "parents"),
                )
        parents = Parents({parent.name: parent.states for parent in above if parent.is_discrete})
        if node.kind not in ("noisy_or", "noisy_max"):
            self.count(node, parents)
        expand: Callable[[Node, Parents], dict[str, Any]] = getattr(self, node.kind)
        if node.parents != (spelled := tuple([parent.name for parent in above])):
            node = node.resolved(parents=spelled)
        key = node.kind
        try:
            found = expand(node, parents)
            key = "sample_size"
            found[key] = None if node.sample_size is None else _sample_size(node, parents)
        except Error as error:
            context = f"in the {key} of {node.name}"
            raise error.under("nodes", node.name, key, context=context) from None
        return node.resolved(**found)

    def count(self, node: Node, parents: Parents) -> None:
        shape = [*parents.shape, len(node.states) or 1]
        self.entries = count_entries(node.name, shape, self.entries)

    def put(self, node: Node, parents: Sequence[str], table: Array, *source: Any) -> None:
        position = self.names[node.name]
        family = (*map(self.names.__getitem__, parents), position)
        self.variables[position] = Variable(
            family, table, dynamic_range_of(table), position, *source
        )

    def table(self, node: Node, parents: Parents) -> dict[str, Any]:
        if node.written is None and not node.parents:
            self.put(node, (), np.full(len(node.states), 1 / len(node.states)))
            return {"table": None}
        source: tuple[Any, Any] = None, None
        if (table := ready_array(node, parents)) is None:
            rows, owners = source = written_rows(node, parents, self.constants)
            table = np.array([row.value.values for row in rows])[owners]
        table, self.gaps[node.name] = rescaled(table, parents)
        self.put(node, node.parents, table, *source)
        return {"table": table}

    def noisy_max(self, node: Node, parents: Parents) -> dict[str, Any]:
        """Each cause that holds draws a state, and a chain of gates keeps the strongest."""
        if not isinstance(node.written, Mapping) or not node.written:
            raise ModelError("no cause is named; write them as in {Flu=yes: 0.6, leak: 0.01}")
        parser = EventParser(parents, f"a parent of {node.name}", ModelError)
        read = functools.partial(checked_row, node=node, constants=self.constants)
        rows = read_rows(node.written, parser, read, "leak")
        position, count = self.names[node.name], len(node.states)
        ranks = np.arange(count)
        ranks = ranks[::-1] if node.kind == "noisy_or" and node.yes != node.states[0] else ranks
        gate = np.eye(count)[ranks[np.minimum.outer(ranks, ranks)]]
        gate.flags.writeable = False
        causes, last = [], None
        for row in rows:
            named = Parents({name: parents.states(name) for name in row.condition or ()})
            self.count(node, named)
            self.entries = count_entries(node.name, gate.shape, self.entries)
            owners = np.ones(named.shape, dtype=np.int32)
            owners[cells(named.region(row.condition or {}))] = 0
            lines = np.array([row.value.values, ranks == count - 1])
            table, gap = rescaled(lines[owners], named)
            self.gaps[node.name] = max(gap, self.gaps.get(node.name, 0))
            drawn = len(self.variables)
            family = (*map(self.names.__getitem__, named.names), drawn)
            self.variables.append(
                Variable(family, table, dynamic_range_of(table), position, [row], owners)
            )
            if last is not None:
                self.variables.append(Variable((last, drawn, drawn + 1), gate, 0.0, position))
            last = len(self.variables) - 1
            causes.append((list(map(node.parents.index, named.names)), table))
        family = len(self.variables) - 1, position
        self.variables[position] = Variable(family, np.eye(count), 0.0, position)
        whole = functools.partial(_whole_table, node.name, parents.shape, causes, gate)
        return {**_content(rows), "_whole_table": whole}

    noisy_or = noisy_max

    def likelihood(self, node: Node, parents: Parents) -> dict[str, Any]:
        """The variable's states are "not seen", with a table of ones, and "seen"."""

        def read(written: object) -> RowValues:
            if isinstance(written, str) and NAME.fullmatch(written):
                named = checked_row(written, Node(node.name), self.constants)
                return RowValues([1.0, named.values[0]], 1, {1: (named.constants or {})[0]})
            return RowValues([1.0, float(parse_number(written, ModelError))], 1)

        if not isinstance(node.written, Mapping) or not parents.names:
            raise ModelError(
                "a ratio needs parents, and a number for each side, as in {Fraud=yes: 4, else: 1}"
            )
        rows, owners = assign(node.name, node.written, parents, read)
        table = np.array([row.value.values for row in rows])[owners]
        if not table[..., 1].any():
            raise ModelError("every likelihood is 0; make at least one positive")
        self.put(node, node.parents, table, rows, owners)
        return {"table": None, **_content(rows, owners)}

    def measurement(self, node: Node, parents: Parents) -> dict[str, Any]:
        """The table waits for a reading. Any parameter is its last parent."""
        unknown = [name for name in node.parents if name not in parents.names]
        if unknown[1:]:
            raise ModelError(f"{listing(unknown)} are all parameters; keep one among the parents")
        read = functools.partial(parse_distribution, parameters=unknown)
        found = self.deferred(node, parents, read, unknown)
        if len({distribution.family.is_count for distribution in found["rows"]}) > 1:
            raise ModelError("the rows mix counts and densities; use one kind")
        return found

    def parameter(self, node: Node, parents: Parents) -> dict[str, Any]:
        """The table waits for the points over which to integrate."""
        return self.deferred(node, parents, parse_prior, [])

    def deferred(
        self, node: Node, parents: Parents, read: Callable[[Any], Any], unknown: list[str]
    ) -> dict[str, Any]:
        if isinstance(node.written, Mapping):
            rows, owners = assign(node.name, node.written, parents, read)
        else:
            rows, owners = [Row(None, read(node.written))], np.zeros(parents.shape, dtype=np.int32)
        table = np.ones((*parents.shape, *[1] * len(unknown), 1))
        self.put(node, [*parents.names, *unknown], table, rows, owners)
        return {"table": None, **_content(rows, owners)}

    def check_priors(self, node: Node) -> None:
        """Refuse a prior that reaches outside what a measurement can do with it."""
        for use in self.variables[self.names[node.name]].rows:
            name = use.value.parameter
            for prior in self.variables[self.names[name]].rows if name else ():
                is_point = not isinstance(prior.value, Distribution)
                ends = (prior.value, prior.value) if is_point else prior.value.support
                try:
                    use.value.check_range(*ends, is_point)
                except Error as error:
                    raise ModelError(
                        f"the prior {prior.value} of {name} reaches outside its use in "
                        f"{node.name}: {error.message}; choose a prior within that range",
                        *("nodes", name, "parameter", prior.key),
                    ) from None


def _content(rows: Sequence[Row], owners: Owners | None = None) -> dict[str, Any]:
    """Return the value of each row and, so that nodes compare, where it applies."""
    places = [row.condition for row in rows] if owners is None else owners.tolist()
    return {"rows": tuple([row.value for row in rows]), "_places": places}


def _whole_table(
    name: str, shape: tuple[int, ...], causes: list[tuple[list[int], Array]], gate: Array
) -> Array:
    if len(shape) > MOST_PARENTS or math.prod(shape) * len(gate) > MOST_ENTRIES:
        raise TooLargeError(
            f"the whole table of {name}, with {len(shape)} parents, is past the limit of "
            f"{MOST_ENTRIES:,} entries; keep it as a noisy node, which .yaml and .json can hold"
        )
    end, tables = len(shape), []
    for axes, table in causes:
        table = table.reshape(*table.shape[:-1], *[1] * (end - len(axes)), -1)
        tables.append(np.moveaxis(table, range(len(axes)), axes))
    whole = functools.reduce(lambda a, b: np.einsum("...a,...b,abc->...c", a, b, gate), tables)
    return np.broadcast_to(whole, (*shape, len(gate)))


def _sample_size(node: Node, parents: Parents) -> float | Array:
    """Read one number, or one for each row. There, 0 marks a row that is not from data."""

    def read(written: object) -> float:
        return float(parse_number(written, ModelError))

    written: Any = node.sample_size
    if node.kind not in ("table", "noisy_or", "noisy_max") or node.written is None:
        raise ModelError("only a table or a noisy node rests on observations; remove this")
    if node.kind == "table" and isinstance(written, Mapping):
        rows, owners = assign(node.name, written, parents, read)
        return np.array([row.value for row in rows])[owners]
    if node.kind == "table" and np.shape(np.array(written, dtype=object)) == parents.shape != ():
        return np.reshape(list(map(read, np.ravel(written).tolist())), parents.shape)
    if not read(written) and not node.pseudo_count:
        raise ModelError("a table cannot rest on 0 observations; give a number above 0")
    return read(written)
