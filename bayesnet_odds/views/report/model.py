"""The model for a page: a table for each node, with its notes."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from bayesnet_odds.inference.active_paths import unknowns_by_node
from bayesnet_odds.inference.d_separation import relevant_nodes
from bayesnet_odds.inference.notes import constant_words
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.origins import origin_of
from bayesnet_odds.views import wording
from bayesnet_odds.views.constant_names import ConstantNames
from bayesnet_odds.views.statement.appendix import MOST_NUMBERS
from bayesnet_odds.views.tables.node import node_notes, node_table
from bayesnet_odds.views.tables.sheet import Sheet

_MOST_NODES, _MOST_ROWS = 80, 24  # of a model with more than MOST_NUMBERS


def tables(case: Case) -> Iterator[Sheet]:
    """Yield a sheet for each node outside the templates or, of a large model, for the nearest."""
    network = case.network
    is_large = numbers_written(network) > MOST_NUMBERS
    places = [i for i, name in enumerate(network) if name not in network.instances]
    if is_large and len(places) > _MOST_NODES:
        near = relevant_nodes(case)
        places = sorted(itertools.islice(filter(set(places).__contains__, near), _MOST_NODES))
    unknowns, names = unknowns_by_node(network), ConstantNames(network)
    for node in map(network.nodes.__getitem__, places):
        sheet = _table(node, names, is_large)
        notes = [_unknown_note(network, name) for name in unknowns.get(node.name, ())]
        yield replace(sheet, notes=[*sheet.notes, *notes], title=wording.node_words(node))


def _table(node: Node, names: ConstantNames, is_cut: bool) -> Sheet:
    if node.written is None:
        return Sheet([], [], notes=["It has no prior.", *node_notes(node, names)])
    if node.parents and node.is_discrete and isinstance(node.written, str):
        return Sheet([], [], notes=node_notes(node, names))  # one formula says it all
    return node_table(node, names, _MOST_ROWS) if is_cut else node_table(node, names)


def _unknown_note(network: Network, name: str) -> str:
    size = sum(network.unknowns[name].parameters)
    return (
        f"These numbers have {constant_words(network, name)} at its mean. It rests on "
        f"counts worth {size:,g} observations, and every factor is averaged over what they leave "
        "open."
    )


def numbers_written(network: Network) -> int:
    """Count the entries of the tables, except those of formulas, and a template's only once."""
    sizes: Counter[Node] = Counter()
    for variable in network.variables:
        node = network.nodes[variable.node]
        sizes[node] += 1 if isinstance(node.written, str) else variable.table.size
    return sum({origin_of(network, n.name) or n.name: size for n, size in sizes.items()}.values())
