"""A directed acyclic graph of nodes with their tables."""

import graphlib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet_odds.errors import Error, Faults, ModelError, RescaledWarning
from bayesnet_odds.model.compiled import CompiledNode
from bayesnet_odds.model.display import Displayed
from bayesnet_odds.model.frozen import Frozen, FrozenDict
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import Names, counted, listing, match, repeated, shown
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.conditions import Row, is_word
from bayesnet_odds.model.rows.row import NAME
from bayesnet_odds.model.variables import Variable, VariableBuilder

if TYPE_CHECKING:
    import networkx as nx

A_NODE = "a node of the network"


class Network(Frozen, Displayed):
    r"""A Bayesian network: nodes, checked against each other, whose arrows form no cycle.

    It defines the joint distribution

    .. math:: P(x_1, \dots, x_n) = \prod_i P(x_i \mid \mathrm{parents}(x_i)).

    Iterating gives the names, and ``network[name]`` a node whose table is an array. A network
    cannot be changed.

    Parameters
    ----------
    nodes : list of Node
        The nodes, in any order.
    constants : mapping, optional
        Probabilities that rows may name, so that they move together in a sensitivity analysis.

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
        The value of each constant.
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
    constants: FrozenDict[str, float]
    without_prior: tuple[str, ...]

    def __init__(self, nodes: Iterable[Node], constants: Mapping[str, Any] | None = None) -> None:
        written = _distinct_nodes(nodes)
        names = Names(node.name for node in written)
        digits, faults, families = _constants(constants), Faults(), []
        for node in written:
            with faults:
                families.append(_family(node, names))
        with faults:
            _refuse_cycles(written, families)
        builder, compiled = VariableBuilder(names, digits), []
        for *parents, position in families:
            with faults:
                above = [written[parent] for parent in parents]
                compiled.append(CompiledNode(written[position], above, builder))
        faults.raise_any()
        for node in compiled:
            try:
                node.definition.check_in_network(builder)
            except Error as error:
                faults.append(error)
        faults.raise_any()
        if rescaled := {name: gap for name, gap in builder.gaps.items() if gap > 1e-4 + 1e-12}:
            warnings.warn(
                f"rows of {listing(list(rescaled), most=5)} summed to up to "
                f"{max(rescaled.values()):.2g} away from 1, and were rescaled",
                RescaledWarning,
                stacklevel=2,
            )
        vars(self).update(
            nodes=tuple(compiled),
            names=names,
            families=tuple(families),
            variables=tuple(builder.variables),
            constants=FrozenDict({name: float(number) for name, number in digits.items()}),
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
        return self is other or (set(self.nodes), self.constants) == (
            set(other.nodes),
            other.constants,
        )

    def __hash__(self) -> int:
        return hash(frozenset(self.names))

    def __repr__(self) -> str:
        return f"<Network of {counted(len(self), 'node')}: {listing(list(self), most=5)}>"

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
        key, _, condition = variable.rows[line] if variable.rows else Row(None, None)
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
    def graph(self) -> "nx.DiGraph[str]":
        """The arrows from parents to children, as a frozen NetworkX graph."""
        import networkx as nx

        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(self)
        graph.add_edges_from((parent, node.name) for node in self.nodes for parent in node.parents)
        nx.freeze(graph)
        return graph


def _distinct_nodes(nodes: Iterable[Node]) -> list[Node]:
    written: list[Any] = list(nodes) if is_list(nodes) else [nodes]
    for node in written:
        if not isinstance(node, Node):
            raise ModelError(f"{shown(node)} is not a Node; pass a list of bayesnet_odds.Node")
    if not written:
        raise ModelError("the network has no nodes; add at least one", "nodes")
    if (name := repeated(node.name for node in written)) is not None:
        raise ModelError(f"two nodes are named {name}; rename one", "nodes", name)
    return written


def _family(node: Node, names: Names) -> tuple[int, ...]:
    try:
        parents = [match(parent, names, A_NODE, ModelError) for parent in node.parents]
        if (twice := repeated(parents)) is not None:
            raise ModelError(f"{twice} comes twice; list each parent once")
    except Error as error:
        context = f"in the parents of {node.name}"
        raise error.under("nodes", node.name, "parents", context=context) from None
    return tuple([names[name] for name in (*parents, node.name)])


def _refuse_cycles(nodes: list[Node], families: Sequence[tuple[int, ...]]) -> None:
    if all(max(family) == family[-1] and family.count(family[-1]) == 1 for family in families):
        return  # every node comes after its parents
    try:
        graphlib.TopologicalSorter({family[-1]: family[:-1] for family in families}).prepare()
    except graphlib.CycleError as error:
        cycle = [nodes[position].name for position in error.args[1]]
        raise ModelError(
            f"the arrows {' -> '.join(cycle)} form a cycle; remove one of them",
            *("nodes", cycle[0], "parents"),
        ) from None


def _constants(written: object) -> dict[str, str]:
    if not isinstance(written, Mapping | None):
        raise ModelError(f"constants is {shown(written)}; write each as NAME: 0.05", "constants")
    digits = {}
    for name, value in (written or {}).items():
        try:
            if not isinstance(name, str) or not NAME.fullmatch(name):
                raise ModelError("the name must start with a letter and hold no symbols; change it")
            if (number := parse_number(value, ModelError)) > 1:
                raise ModelError(f"{shown(value)} is above 1; a constant is a probability")
        except Error as error:
            raise error.under("constants", name, context=f"in the constant {name}") from None
        digits[name] = str(number)
    return digits
