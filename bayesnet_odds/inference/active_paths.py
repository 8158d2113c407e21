"""Active paths: which nodes can inform which, judged from the graph alone.

This is the Bayes ball of Shachter (1998). A ball passes through an unobserved node, except from
parent to parent; it bounces from parent to parent at an observed one, and otherwise stops there.
A constant from counts acts as one more unobserved parent of the nodes that use it.
"""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding
from bayesnet_odds.model.network import Network


def hypothesis_nodes(case: Case) -> list[str]:
    """Return the nodes that either hypothesis mentions."""
    return list({node: None for event in (case.h1, case.h2) if event for node in event.conditions})


def unknowns_by_node(network: Network) -> dict[str, list[str]]:
    """Return the constants from counts that each node uses, if it uses any."""
    found: dict[str, dict[str, float]] = {}
    for variable, degrees in network.unknown_degrees.items():
        found.setdefault(network.nodes[network.variables[variable].node].name, {}).update(degrees)
    return {node: list(names) for node, names in found.items()}


def unknown_users(network: Network) -> dict[str, list[str]]:
    """Return the nodes that use each constant from counts."""
    users: dict[str, list[str]] = {name: [] for name in network.unknowns}
    for node, names in unknowns_by_node(network).items():
        for name in names:
            users[name].append(node)
    return users


def shared_unknowns(network: Network, nodes: Container[str]) -> dict[str, list[str]]:
    """Return the constants from counts that several of some nodes use, with those nodes."""
    among = {n: [u for u in users if u in nodes] for n, users in unknown_users(network).items()}
    return {name: users for name, users in among.items() if len(users) > 1}


class Visit(NamedTuple):
    """The ball at a node, having come up from a child or down from a parent."""

    node: str
    from_child: bool


class Paths:
    """The active paths of a network once some findings, and perhaps an event, are known."""

    def __init__(
        self, network: Network, findings: Mapping[str, Finding], event: Event | None = None
    ) -> None:
        self.network = network
        possible: dict[str, set[str]] = {}
        for name, finding in findings.items():
            node = network.nodes[network.names[name]]
            weights = node.definition.likelihoods(finding)
            possible[name] = {s for s, weight in zip(node.states, weights, strict=True) if weight}
        # "Not all of these hold" acts as an observed child of them all.
        self.linked = list(event.conditions) if event and event.negated else []
        for name, states in event.conditions.items() if event and not event.negated else ():
            possible[name] = possible.get(name, set(states)).intersection(states)
        self.observed = set(possible)
        self.blocked = {node for node, left in possible.items() if len(left) <= 1}
        self.known_constants: set[str] = set()

    @cached_property
    def children(self) -> dict[str, list[str]]:
        """The children of each node. `Network.graph` has them too, but NetworkX is slow to load."""
        children: dict[str, list[str]] = {name: [] for name in self.network}
        for node in self.network.nodes:
            for parent in node.parents:
                children[parent].append(node.name)
        return children

    def uses_table(self, visit: Visit) -> bool:
        """Tell whether the ball goes on to the node's parents, which brings in its table."""
        return visit.node not in self.blocked if visit.from_child else visit.node in self.observed

    def moves(self, visit: Visit) -> Iterator[Visit]:
        """Yield where the ball can go next."""
        node, network = visit.node, self.network
        if node not in self.blocked:
            yield from (Visit(child, False) for child in self.children[node])
            yield from (Visit(other, True) for other in self.linked if node in self.linked)
        if self.uses_table(visit):
            yield from (Visit(up, True) for up in network.nodes[network.names[node]].parents)

    def walk(self, starts: Iterable[Visit]) -> dict[Visit, Visit | None]:
        """Return every visit that can be reached, with the one before it on a shortest path."""
        before: dict[Visit, Visit | None] = dict.fromkeys(starts)
        queue = list(before)
        users = unknown_users(self.network)
        unknowns, passed = unknowns_by_node(self.network), set(self.known_constants)
        for visit in queue:
            moves = list(self.moves(visit))
            for name in unknowns.get(visit.node, ()):
                if name not in passed and self.uses_table(visit):
                    passed.add(name)
                    moves += [Visit(user, False) for user in users[name]]
            for following in moves:
                if following not in before:
                    before[following] = visit
                    queue.append(following)
        return before

    def reached(self, sources: Iterable[str]) -> set[str]:
        """Return the nodes, not themselves known, whose probabilities some sources can move."""
        visits = self.walk(Visit(node, True) for node in sources)
        return {visit.node for visit in visits} - self.blocked

    def missing_priors(self, roots: Iterable[str], targets: Iterable[str]) -> list[str]:
        """Return those of `roots` whose tables the probabilities of `targets` depend on."""
        reached = self.reached(targets)
        return [root for root in roots if root in reached]


def bearing_tables(case: Case, known: Mapping[str, Finding], nodes: Collection[str]) -> set[str]:
    """Return the nodes whose tables can change the factor of findings on some or all of `nodes`.

    The factor is the one given the `known` findings. Those of `nodes` that no path joins to a
    hypothesis are equally probable under both, so their tables cancel.
    """
    paths = Paths(case.network, known)
    paths.observed.update(nodes)  # any of them may open a path for another
    joined = paths.reached(hypothesis_nodes(case))
    starts = [Visit(node, True) for node in nodes if node in joined]
    tables: set[str] = set()
    for event in case.hypotheses:
        under = Paths(case.network, known, event)
        under.children = paths.children
        tables.update(visit.node for visit in under.walk(starts) if under.uses_table(visit))
    return tables


def background_roots(case: Case, roots: Iterable[str], hypotheses: Iterable[Event]) -> list[str]:
    """Return those of `roots` that are observed in one state, and say nothing by themselves.

    Such a finding could as well be given: the total factor is the same, whatever the root's prior.
    """
    observed = [root for root in roots if isinstance(case.evidence.get(root), str)]
    if not observed:
        return []
    reached = Paths(case.network, case.given).reached(n for h in hypotheses for n in h.conditions)
    return [root for root in observed if root not in reached]
