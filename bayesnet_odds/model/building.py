"""Check nodes against each other, and work out their variables."""

import graphlib
import warnings
from collections.abc import Hashable, Mapping, Sequence

from bayesnet_odds.errors import Error, Faults, ModelError, RescaledWarning
from bayesnet_odds.model.compiled import CompiledNode, compile_once, with_states_of_row
from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.names import Names, listing, match, repeated
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.variables import VariableBuilder

A_NODE = "a node of the network"


def compile_nodes(
    written: Sequence[Node], values: Constants, likeness: Mapping[str, Hashable]
) -> tuple[list[Node], list[tuple[int, ...]], VariableBuilder]:
    """Return the compiled nodes, the family of each, and the builder that holds their variables.

    Nodes with the same `likeness` may share a table.
    """
    written = [with_states_of_row(n, values) if n.states_from else n for n in written]
    names = Names(node.name for node in written)
    faults, families = Faults(), []
    for node in written:
        with faults:
            families.append(_family(node, names))
    with faults:
        _refuse_cycles(written, families)
    builder, compiled = VariableBuilder(written, names, values), list[Node]()
    alike: dict[Hashable, Node] = {}
    for *parents, position in families:
        with faults:
            above = [written[parent] for parent in parents]
            node = written[position]
            if node.name in likeness:
                compiled.append(compile_once(node, above, builder, likeness[node.name], alike))
            else:
                compiled.append(CompiledNode(node, above, builder))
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
            stacklevel=4,
        )
    return compiled, families, builder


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
