"""A directed acyclic graph of nodes with their tables."""

import graphlib
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet_odds.model.display import Displayed
from bayesnet_odds.model.errors import Error, ModelError, RescaledWarning
from bayesnet_odds.model.frozen import Frozen
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import Names, counted, listing, match, repeated, shown
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.tables import Parents, build_table, count_entries

if TYPE_CHECKING:
    import networkx as nx

A_NODE = "a node of the network"


class Network(Frozen, Displayed):
    """Nodes, in any order, checked against each other.

    Iterating gives the names, and ``network[name]`` a node whose table is an array.

    Attributes
    ----------
    nodes
        The nodes in the order given.
    names
        Each name's position in `nodes`.
    families
        For each node, the positions of its parents and then its own: the axes of its table.
    smallest
        For each node, the least entry above 0 in its table, which bounds any underflow.
    without_prior
        The roots that have no table.

    Examples
    --------
    >>> network = Network([
    ...     Node("Wet", parents=["Rain"], table={"Rain=yes": "90%", "else": "1/4"}),
    ...     Node("Rain", table=0.2),
    ... ])
    >>> network["Wet"].table.round(2).tolist()
    [[0.9, 0.1], [0.25, 0.75]]
    """

    nodes: tuple[Node, ...]
    names: Names
    families: tuple[tuple[int, ...], ...]
    smallest: tuple[float, ...]
    without_prior: tuple[str, ...]

    def __init__(self, nodes: Iterable[Node]) -> None:
        written = _distinct_nodes(nodes)
        names = Names(node.name for node in written)
        families = tuple([_family(node, names) for node in written])
        _refuse_cycles(written, families)
        entries = 0
        for node, family in zip(written, families, strict=True):
            entries = count_entries(node.name, [len(written[i].states) for i in family], entries)
        resolved, rescaled = [], {}
        for node, family in zip(written, families, strict=True):
            parents = Parents({written[i].name: written[i].states for i in family[:-1]})
            table, gap = build_table(node, parents)
            resolved.append(node.resolved(tuple(parents.names), table))
            if gap > 1e-4 + 1e-12:
                rescaled[node.name] = gap
        if rescaled:
            warnings.warn(
                f"rows of {listing(list(rescaled), most=5)} summed to up to "
                f"{max(rescaled.values()):.2g} away from 1, and were rescaled",
                RescaledWarning,
                stacklevel=2,
            )
        vars(self).update(
            nodes=tuple(resolved),
            names=names,
            families=families,
            smallest=tuple([_smallest(node) for node in resolved]),
            without_prior=tuple([node.name for node in resolved if node.table is None]),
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
        return self is other or set(self.nodes) == set(other.nodes)

    def __hash__(self) -> int:
        return hash(frozenset(self.names))

    def __repr__(self) -> str:
        return f"<Network of {counted(len(self), 'node')}: {listing(list(self), most=5)}>"

    def states(self, name: str) -> tuple[str, ...]:
        """Return the states of the node with exactly this name."""
        return self.nodes[self.names[name]].states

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


def _refuse_cycles(nodes: list[Node], families: tuple[tuple[int, ...], ...]) -> None:
    try:
        graphlib.TopologicalSorter({family[-1]: family[:-1] for family in families}).prepare()
    except graphlib.CycleError as error:
        cycle = [nodes[position].name for position in error.args[1]]
        raise ModelError(
            f"the arrows {' -> '.join(cycle)} form a cycle; remove one of them",
            *("nodes", cycle[0], "parents"),
        ) from None


def _smallest(node: Node) -> float:
    if node.table is None:
        return 1.0
    return float(np.min(node.table, where=node.table > 0, initial=1.0))
