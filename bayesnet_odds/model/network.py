"""A directed acyclic graph of nodes with their tables."""

import graphlib
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.building import A_NODE as A_NODE
from bayesnet_odds.model.building import compile_nodes
from bayesnet_odds.model.constants import (
    Constants,
    as_written,
    in_place_of,
    parse_constant,
    parse_constants,
)
from bayesnet_odds.model.display import Displayed
from bayesnet_odds.model.frozen import Array, Frozen, FrozenDict
from bayesnet_odds.model.names import Names, counted, listing, match
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.rows.conditions import Row, is_word
from bayesnet_odds.model.rows.recipe import Recipe
from bayesnet_odds.model.templates.expansion import Expanded
from bayesnet_odds.model.templates.scope import Membership
from bayesnet_odds.model.templates.template import Instance, Template
from bayesnet_odds.model.unknowns import Unknown, find_unknowns
from bayesnet_odds.model.variables import Columns, Variable, columns_of

if TYPE_CHECKING:
    import networkx as nx


class Network(Frozen, Displayed):
    r"""A Bayesian network: nodes, checked against each other, whose arrows form no cycle.

    It defines the joint distribution

    .. math:: P(x_1, \dots, x_n) = \prod_i P(x_i \mid \mathrm{parents}(x_i)).

    Iterating gives the names, and ``network[name]`` a node whose table is an array. A network
    cannot be changed. In Jupyter it shows its picture.

    Parameters
    ----------
    nodes : list of Node or Instance
        The nodes, and the instances of templates, in any order.
    constants : mapping, optional
        What rows and formulas may name: a number, a formula, a row, or the counts of a study, as
        in ``{"counts": {"yes": 3, "no": 17}}``. Each is one quantity, wherever it is used.

    Attributes
    ----------
    nodes : tuple of Node
        The nodes in the order given, with their numbers worked out.
    names : mapping
        Each name's position in `nodes`.
    families : tuple
        For each node, the positions of its parents and then its own: the axes of its table.
    variables : tuple
        The nodes as plain variables with tables, for inference.
    constants : mapping
        The value of each constant. One with counts has its posterior mean. Passed back under
        its own name, a value keeps its counts or formula; ``float(value)`` is the number alone.
    unknowns : mapping
        The constants that rest on a sample, each with its Dirichlet ``parameters``.
    template : Template
        The network as it was written, with its instances not yet expanded.
    instances : mapping
        For each node from a template, the instances that it lies in, outermost first.
    constants_in_logic : frozenset of str
        The constants on which some ``equals`` depends.
    without_prior : tuple of str
        The roots that have no table.

    Raises
    ------
    ModelError
        If a parent is unknown, the arrows form a cycle, or a table does not fit its parents.
    TooLargeError
        If the tables are past the limit on their size.

    Warns
    -----
    RescaledWarning
        If some rows did not quite sum to 1.

    References
    ----------
    - Pearl, J. (1988). *Probabilistic Reasoning in Intelligent Systems*. Morgan Kaufmann.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> network = bo.Network([
    ...     bo.Node("Wet", parents=["Rain"], table={"Rain=yes": "90%", "else": "1/4"}),
    ...     bo.Node("Rain", table=0.2),
    ... ])
    >>> network["Wet"].table.round(2).tolist()
    [[0.9, 0.1], [0.25, 0.75]]
    """

    nodes: tuple[Node, ...]
    names: Names
    families: tuple[tuple[int, ...], ...]
    variables: tuple[Variable, ...]
    constants: Constants
    unknowns: FrozenDict[str, Unknown]
    constants_in_logic: frozenset[str]
    without_prior: tuple[str, ...]
    template: Template
    instances: FrozenDict[str, tuple[Membership, ...]]

    def __init__(
        self,
        nodes: Iterable[Node | Instance] | Template,
        constants: Mapping[str, Any] | None = None,
    ) -> None:
        template = nodes if isinstance(nodes, Template) else Template("Network", nodes, constants)
        if template is nodes and constants:
            template = template.replace(constants={**template.constants, **constants})
        vars(self).update(template=template, instances=FrozenDict())
        source: Template | Expanded = Expanded(template) if template.levels else template
        try:
            if isinstance(source, Expanded):
                vars(self)["instances"] = source.instances
                self._compile(source.nodes, source.constants, source.likeness)
            else:
                values = parse_constants(template.constants if template is nodes else constants)
                self._compile(cast(Sequence[Node], template.nodes), values, {})
        except Error as error:
            raise source.locate(error) from None

    def _compile(
        self, written: Sequence[Node], values: Constants, likeness: Mapping[str, Hashable]
    ) -> None:
        compiled, families, builder = compile_nodes(written, values, likeness)
        vars(self).update(
            nodes=tuple(compiled),
            names=builder.names,
            families=tuple(families),
            variables=tuple(builder.variables),
            constants=values,
            unknowns=find_unknowns(compiled, builder),
            constants_in_logic=frozenset(builder.in_logic),
            without_prior=tuple([node.name for node in compiled if node.written is None]),
        )

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> Node:
        return self.nodes[self.names[match(name, self.names, A_NODE, ModelError)]]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Network):
            return NotImplemented
        return self is other or (set(self.nodes), self.constants, self.unknowns) == (
            set(other.nodes),
            other.constants,
            other.unknowns,
        )

    def __hash__(self) -> int:
        return hash(frozenset(self.names))

    def __repr__(self) -> str:
        return f"<Network of {counted(len(self), 'node')}: {listing(list(self), most=5)}>"

    def with_role(self, role: str) -> list[str]:
        """Return the names of the nodes that have a role.

        Parameters
        ----------
        role : {"hypothesis", "evidence"}
            The `role` of a `Node`.

        Returns
        -------
        list of str

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> bo.Network([bo.Node("Ill", role="hypothesis"), bo.Node("Age")]).with_role("hypothesis")
        ['Ill']
        """
        return [node.name for node in self.nodes if node.role == role]

    def states(self, name: str) -> tuple[str, ...]:
        """Return the states of a node.

        Parameters
        ----------
        name : str
            The node's name, spelled exactly.

        Returns
        -------
        tuple of str

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> bo.Network([bo.Node("Rain")]).states("Rain")
        ('yes', 'no')
        """
        return self.nodes[self.names[name]].states

    def with_constants(self, changes: Mapping[str, Any]) -> "Network":
        """Return a network with some constants replaced. Those that name them follow.

        Parameters
        ----------
        changes : mapping
            The new value of each, in any form that a constant takes. A bare value keeps the
            constant's label, and drops its counts and note.

        Returns
        -------
        Network

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> network = bo.Network([bo.Node("Rain", table="rate / 2")], {"rate": 0.2})
        >>> network.with_constants({"rate": "50%"})["Rain"].table.tolist()
        [0.25, 0.75]
        """
        definitions, written = self.constants.definitions, dict(self.template.constants)
        for key, value in as_written(changes).items():
            name = match(key, definitions, "a constant", ModelError)
            value = in_place_of(value, definitions[name].written)
            try:
                written[name] = parse_constant(value, self.constants.names).written
            except Error as error:
                raise error.under(context=f"in the new value of {name}") from None
        return Network(self.template.replace(constants=written))

    def lines_at(
        self, position: int, values: Mapping[str, ArrayLike], lines: Array | None = None
    ) -> Array:
        """Return a variable's lines at other values of some constants, as `table_at` its table.

        Parameters
        ----------
        position : int
            The variable's place in `variables`.
        values : mapping
            As for `table_at`.
        lines : array, optional
            Lines to start from, by (version, line, state), in place of the variable's own.

        Returns
        -------
        array
            With axes (versions..., line, state).
        """
        variable = self.variables[position]
        start = variable.lines()[None] if lines is None else lines
        shape, changed = self.constants.versions(values, variable.degrees)
        if isinstance(variable.recipe, Recipe):
            start, _ = variable.recipe.lines_at(start, changed)
        return start.reshape(*shape, *start.shape[1:]) if lines is None else start

    def table_at(self, position: int, values: Mapping[str, ArrayLike]) -> Array:
        """Return a variable's table at other values of some constants.

        The rest of a row is scaled in proportion, so that it still sums to 1. Where a formula
        gives no probability, its row is NaN.

        Parameters
        ----------
        position : int
            The variable's place in `variables`.
        values : mapping
            For constants that name no others, arrays of versions that broadcast together. That
            of a row has its states on a last axis. Those that the table does not use are ignored.

        Returns
        -------
        array
            With axes (versions..., parents..., state), and at least one axis of versions.

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> network = bo.Network([bo.Node("Rain", table="rate / 2")], {"rate": 0.2})
        >>> network.table_at(0, {"rate": [0.5, 1]}).tolist()
        [[0.25, 0.75], [0.5, 0.5]]
        """
        variable, lines = self.variables[position], self.lines_at(position, values)
        tables = variable.spread(lines.reshape(-1, *lines.shape[-2:]))
        return tables.reshape(*lines.shape[:-2], *variable.table.shape)

    def condition(
        self, variable: Variable, line: int
    ) -> tuple[FrozenDict[str, tuple[str, ...]], str | None]:
        """Say when one row of a variable's table applies.

        Parameters
        ----------
        variable : Variable
            One of `variables`.
        line : int
            The row's number, in the order written.

        Returns
        -------
        states : mapping
            For each parent that the row mentions, the states under which it applies.
        word : str or None
            ``"else"`` or ``"leak"``, if that is the row's key.
        """
        rows = variable.rows or ()
        key, _, condition = rows[line] if line < len(rows) else Row(None, None)
        word = next((word for word in ("else", "leak") if is_word(key, word)), None)
        if condition is None:
            parents = [self.nodes[i] for i in variable.family[:-1] if self.nodes[i].is_discrete]
            if variable.owners is None:
                places = [[int(i)] for i in np.unravel_index(line, variable.table.shape[:-1])]
            else:
                owned = variable.owners == line
                others = [np.moveaxis(owned, axis, -1) for axis in range(owned.ndim)]
                used = [part.any(axis=tuple(range(owned.ndim - 1))) for part in others]
                places = [np.flatnonzero(states).tolist() for states in used]
            pairs = zip(parents, places, strict=True)
            condition = {node.name: tuple([node.states[i] for i in some]) for node, some in pairs}
        return FrozenDict(condition), word

    @cached_property
    def linked_measurements(self) -> Mapping[int, tuple[int, ...]]:
        """The measurements that depend on each other, parents first, as positions.

        Each has the measurements that its mean names.
        """
        above = {
            position: tuple(sorted({self.names[slope.parent] for slope in slopes}))
            for position, node in enumerate(self.nodes)
            if node.definition.is_measured
            if (slopes := [slope for row in node.rows for slope in row.slopes])
        }
        order = graphlib.TopologicalSorter(above).static_order()
        return FrozenDict({position: above.get(position, ()) for position in order})

    @cached_property
    def variable_columns(self) -> Columns:
        """The `variables` field by field, as inference copies them for each question."""
        return columns_of(self.variables)

    @cached_property
    def unknown_degrees(self) -> dict[int, dict[str, float]]:
        """For each variable that uses `unknowns`, its degree in each: infinite if it has none."""
        found: dict[int, dict[str, float]] = {}
        for position, variable in enumerate(self.variables) if self.unknowns else ():
            for name, degree in variable.degrees.items():
                if name in self.unknowns and degree != 0:
                    found.setdefault(position, {})[name] = degree or np.inf
        return found

    @cached_property
    def graph(self) -> "nx.DiGraph[str]":
        """The arrows from parents to children, as a frozen NetworkX graph."""
        import networkx as nx

        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(self)
        graph.add_edges_from((parent, node.name) for node in self.nodes for parent in node.parents)
        nx.freeze(graph)
        return graph
