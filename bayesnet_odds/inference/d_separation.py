"""What the graph proves independent under both hypotheses, and what stands in the way.

Sets of nodes are d-separated exactly when nothing joins them in the moral graph of their
ancestors and those of what is known (Lauritzen, Dawid, Larsen and Leimer, 1990). A hypothesis
takes a node out of that graph only if it fixes the node's state; one that lumps states does not.
A constant from counts is a parent of the nodes that use it, and is numbered after all the nodes.
"""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from bayesnet_odds.inference.active_paths import Paths, hypothesis_nodes, unknowns_by_node
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding
from bayesnet_odds.model.network import Network


class SharedConstant(str):
    """The name of a constant from counts, among the names of nodes. A node may have the same."""

    __slots__ = ()


def ancestors(network: Network, nodes: Iterable[str]) -> list[int]:
    """Return the positions of some nodes and of all their ancestors."""
    found = list(dict.fromkeys(network.names[node] for node in nodes))
    seen = set(found)
    for position in found:
        for parent in network.families[position]:
            if parent not in seen:
                seen.add(parent)
                found.append(parent)
    return found


def relevant_nodes(case: Case) -> list[int]:
    """Return the positions of a case's hypotheses and findings, and then of their ancestors."""
    return ancestors(case.network, [*hypothesis_nodes(case), *case.evidence, *case.given])


def _families(network: Network, positions: Iterable[int]) -> list[tuple[int, ...]]:
    """Return the families of some nodes, with the unknowns that they use among the parents."""
    places = {name: place for place, name in enumerate(network.unknowns, len(network))}
    used = {
        network.names[node]: tuple([places[name] for name in names])
        for node, names in unknowns_by_node(network).items()
    }
    return [used.get(position, ()) + network.families[position] for position in positions]


def _names(network: Network) -> list[str]:
    return [*network, *map(SharedConstant, network.unknowns)]


def _common_causes(network: Network, a: Iterable[str], b: Iterable[str]) -> set[int]:
    first, second = (set[int]().union(*_families(network, ancestors(network, n))) for n in (a, b))
    return first & second


def are_common_causes(
    network: Network, names: Iterable[str], a: Iterable[str], b: Iterable[str]
) -> bool:
    """Tell whether each of some nodes and shared constants lies above both `a` and `b`."""
    everything = _names(network)
    causes = {(type(everything[i]), everything[i]) for i in _common_causes(network, a, b)}
    return all((type(name), name) in causes for name in names)


def fixed_states(case: Case, event: Event, nodes: Iterable[str]) -> dict[str, str]:
    """Return the ancestors of `nodes` that an event and `given` leave one state, with that state.

    A state is struck out when some table gives it probability 0 with all the states that are left
    to the rest of that table's family. This is repeated until nothing changes (arc consistency).
    """
    network = case.network
    kept = set(ancestors(network, [*nodes, *case.given, *event.conditions]))
    kept = {position for position in kept if network.nodes[position].is_discrete}
    left = [np.ones(variable.table.shape[-1], dtype=bool) for variable in network.variables]
    for name, finding in (
        *case.given.items(),
        *(() if event.negated else event.conditions.items()),
    ):
        if network.names[name] in kept:
            likelihoods = network[name].definition.likelihoods(finding)
            left[network.names[name]] &= np.array(likelihoods) > 0
    supposed = {(network.names[name],) for name in event.fixed}  # even against a prior of 0
    tables = [
        (variable.family, variable.table > 0)
        for position, variable in enumerate(network.variables)
        if variable.node in kept and variable.family not in supposed and not variable.table.all()
        if math.inf not in network.unknown_degrees.get(position, {}).values()  # 0 only at the mean
    ]
    has_changed = True
    while has_changed:
        has_changed = False
        for family, possible in tables:
            cells = possible[np.ix_(*[left[member] for member in family])]
            for axis, member in enumerate(family):
                survives = cells.any(axis=tuple(i for i in range(len(family)) if i != axis))
                if not survives.all():
                    left[member][np.flatnonzero(left[member])[~survives]] = False
                    has_changed = True
    return {
        network.nodes[i].name: network.nodes[i].states[int(left[i].argmax())]
        for i in kept
        if left[i].sum() == 1
    }


def _cliques(
    case: Case, nodes: Iterable[str], known: Sequence[Mapping[str, Finding]]
) -> list[list[list[int]]]:
    """Return the cliques of the moral graph under h1 and under h2, with what each makes `known`."""
    network = case.network
    kept = ancestors(network, [*nodes, *case.given, *hypothesis_nodes(case)])
    cliques, done = [], []
    for event, findings in zip(case.hypotheses, known, strict=True):
        paths = Paths(network, findings, event)
        if (paths.blocked, paths.linked) not in done:
            done.append((paths.blocked, paths.linked))
            blocked = {network.names[node] for node in paths.blocked}
            linked = [network.names[node] for node in paths.linked]
            families = [*_families(network, kept), linked]
            cliques.append([[i for i in family if i not in blocked] for family in families])
    return cliques


def clusters(case: Case) -> list[list[int]]:
    """Partition the steps, by number, as finely as the graph proves them mutually independent."""
    members = [[case.network.names[node] for node in nodes] for nodes in case.steps.values()]
    # Union-find over the nodes under each hypothesis, and the steps as negative numbers.
    leaders: dict[int, int] = {}

    def leader(item: int) -> int:
        while (above := leaders.get(item, item)) != item:
            leaders[item] = leaders.get(above, above)
            item = above
        return item

    for side, cliques in enumerate(_cliques(case, case.evidence, [case.given, case.given])):
        offset = side * (len(case.network) + len(case.network.unknowns))
        for clique in cliques:
            for position in clique[1:]:
                leaders[leader(position + offset)] = leader(clique[0] + offset)
        for step, positions in enumerate(members):
            for position in positions:
                leaders[leader(position + offset)] = leader(~step)
    found: dict[int, list[int]] = {}
    for step in range(len(members)):
        found.setdefault(leader(~step), []).append(step)
    return list(found.values())


def separator(case: Case, a: Sequence[str], b: Sequence[str]) -> tuple[str, ...]:
    """Return a minimal set of nodes and constants that, once known, would d-separate two sets.

    It is a cheapest cut of the moral graph, in which common causes are far cheaper than other
    nodes. What a hypothesis fixes through the tables counts as known under it. The set is empty
    if nothing can separate them.
    """
    import networkx as nx

    network = case.network
    ends = {network.names[node] for node in (*a, *b)}
    causes, names = _common_causes(network, a, b), _names(network)
    known = [{**case.given, **fixed_states(case, event, [*a, *b])} for event in case.hypotheses]
    flow: nx.DiGraph[Any] = nx.DiGraph()
    for clique in itertools.chain(*_cliques(case, [*a, *b], known)):
        flow.add_edges_from(((i, "out"), (j, "in")) for i, j in itertools.permutations(clique, 2))
        for i in clique:
            price = {} if i in ends else {"capacity": 1 if i in causes else len(names)}
            flow.add_edge((i, "in"), (i, "out"), **price)
    flow.add_edges_from(("a", (network.names[node], "in")) for node in a)
    flow.add_edges_from(((network.names[node], "out"), "b") for node in b)
    try:
        _, (near, far) = nx.minimum_cut(flow, "a", "b")
    except nx.NetworkXUnbounded:
        return ()
    cut = [i for i in range(len(names)) if (i, "in") in near and (i, "out") in far]
    # The flow may mix links that exist under h1 with links under h2, and so ask for too much.
    for place in sorted(cut, key=causes.__contains__):
        rest = [other for other in cut if other != place]
        if _separates(case, known, a, b, [names[other] for other in rest]):
            cut = rest
    return tuple([names[place] for place in cut])


def _separates(
    case: Case,
    known: Sequence[Mapping[str, Finding]],
    a: Sequence[str],
    b: Sequence[str],
    cut: Sequence[str],
) -> bool:
    for event, findings in zip(case.hypotheses, known, strict=True):
        paths = Paths(case.network, findings, event)
        paths.known_constants.update(name for name in cut if isinstance(name, SharedConstant))
        nodes = [name for name in cut if not isinstance(name, SharedConstant)]
        paths.observed.update(nodes)
        paths.blocked.update(nodes)
        if not paths.reached(a).isdisjoint(b):
            return False
    return True
