"""Active paths: which nodes can inform which, judged from the graph alone.

This is the Bayes ball of Shachter (1998). A ball passes through an unobserved node, except from
parent to parent; it bounces from parent to parent at an observed one, and otherwise stops there.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding, likelihoods
from bayesnet_odds.model.network import Network


def hypothesis_nodes(case: Case) -> list[str]:
    """Return the nodes that either hypothesis mentions."""
    return list({node: None for event in (case.h1, case.h2) if event for node in event.conditions})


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
        for node, finding in findings.items():
            states = network.states(node)
            weights = likelihoods(finding, states)
            possible[node] = {s for s, weight in zip(states, weights, strict=True) if weight}
        # "Not all of these hold" acts as an observed child of them all.
        self.linked = list(event.conditions) if event and event.negated else []
        for node, states in event.conditions.items() if event and not event.negated else ():
            possible[node] = possible.get(node, set(states)).intersection(states)
        self.observed = set(possible)
        self.blocked = {node for node, left in possible.items() if len(left) <= 1}

    def moves(self, visit: Visit) -> Iterator[Visit]:
        """Yield where the ball can go next."""
        node, from_child = visit
        is_open = node not in self.blocked
        if is_open:
            yield from (Visit(child, False) for child in self.network.graph.succ[node])
            yield from (Visit(other, True) for other in self.linked if node in self.linked)
        if is_open if from_child else node in self.observed:
            yield from (Visit(parent, True) for parent in self.network.graph.pred[node])

    def walk(self, starts: Iterable[Visit]) -> dict[Visit, Visit | None]:
        """Return every visit that can be reached, with the one before it on a shortest path."""
        before: dict[Visit, Visit | None] = dict.fromkeys(starts)
        queue = list(before)
        for visit in queue:
            for following in self.moves(visit):
                if following not in before:
                    before[following] = visit
                    queue.append(following)
        return before

    def reached(self, starts: Iterable[Visit]) -> set[str]:
        """Return the nodes, not themselves known, whose probabilities the starts can move."""
        return {visit.node for visit in self.walk(starts)} - self.blocked

    def missing_priors(self, roots: Iterable[str], targets: Iterable[str]) -> list[str]:
        """Return those of `roots` whose tables the probabilities of `targets` depend on."""
        reached = self.reached(Visit(node, True) for node in targets)
        return [root for root in roots if root in reached]
