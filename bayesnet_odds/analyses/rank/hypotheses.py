"""The hypotheses of a ranking: which they are, how they relate, and the priors given to them."""

import math
from collections.abc import Iterable, Mapping

from bayesnet_odds.analyses.query import query
from bayesnet_odds.errors import CaseError, Error, ImpossibleEvidenceError, TooLargeError
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.arguments import as_list
from bayesnet_odds.inference.d_separation import ancestors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import CaseParser, parse_hypothesis
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.names import candidates, listing, repeated, shown, suggestion
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import NOISE, parse_number


def hypotheses_to_rank(case: Case, among: object, memory: float | None = None) -> list[Event]:
    """Read what to rank: a node, a list of events and nodes, or by default the case's own."""
    if among is None:
        return default_hypotheses(case, memory)[0]
    try:
        events = [event for item in as_list(among) for event in _read(item, case.network)]
        if not events:
            raise CaseError("there is nothing to rank; name a node, or list events")
        if (twice := repeated(_identity(event) for event in events)) is not None:
            raise CaseError(f"{twice} comes twice; list each hypothesis once")
    except Error as error:
        raise error.under(context="in among") from None
    return events


def _identity(event: Event) -> str:
    return str(Event(FrozenDict(sorted(event.conditions.items())), event.negated))


def _read(item: object, network: Network) -> list[Event]:
    parser = CaseParser(network)
    if candidates(item, network.names) or (isinstance(item, str) and "=" not in item):
        node = network[parser.node(item)]
        parse_hypothesis({node.name: node.states[:1] or [""]}, network)  # to check that it can be
        return _each(node, node.states)
    return [parse_hypothesis(item, network)]


def _each(node: Node, states: Iterable[str]) -> list[Event]:
    return [Event(FrozenDict({node.name: (state,)})) for state in states]


def _usual_states(case: Case, nodes: list[Node], memory: float | None) -> dict[Event, float]:
    """Return each node's most probable state beforehand, with log10 of its odds.

    Beforehand is with the given circumstances, but with no effect of these nodes, so a fault
    does not become usual because its symptom is given. A tie or a missing prior gives none.
    """
    network = case.network
    positions = {network.names[node.name] for node in nodes}
    circumstances = {
        name: finding
        for name, finding in case.given.items()
        if positions.isdisjoint(ancestors(network, [name])[1:])
    }
    before = case.replace(given=circumstances, evidence=None, groups=None)
    try:
        priors = query(before, [node.name for node in nodes if node.is_discrete], memory=memory)
    except (ImpossibleEvidenceError, TooLargeError):  # for the analysis itself to report
        return {}
    usual = {}
    for name in priors:
        logits = priors.logits(name) or []
        least = max(logits, default=0.0) - NOISE
        states = [
            s for s, logit in zip(network.states(name), logits, strict=False) if logit >= least
        ]
        if len(states) == 1:
            usual[_each(network[name], states)[0]] = max(logits)
    return usual


def default_hypotheses(case: Case, memory: float | None) -> tuple[list[Event], dict[Event, float]]:
    """Return a case's own hypotheses; and the usual states left out, with log10 of their odds.

    Of several hypothesis nodes, each one's usual state would head the list whatever the evidence.
    With no hypothesis at all, the nodes that the actions name stand in.
    """
    nodes = [node for node in case.network.nodes if node.role == "hypothesis"]
    if not nodes and not case.h1:
        named = list(map(case.network.__getitem__, case.actions.nodes))
        nodes = [n for n in named if n.role is None and n.name not in case.given] or named
    if len(nodes) > 1:
        events = [event for node in nodes for event in _each(node, node.states)]
        usual = _usual_states(case, nodes, memory)
        unusual = [event for event in events if event not in usual]
        return (unusual, usual) if unusual else (events, {})
    if nodes or len(hypothesis_nodes(case)) == 1:
        return _read(nodes[0].name if nodes else hypothesis_nodes(case)[0], case.network), {}
    if case.h1:
        return list(case.hypotheses), {}
    raise CaseError(
        "there is nothing to rank; name a node or events with among (--among), "
        "or give nodes the hypothesis role"
    )


def log10_priors(case: Case, events: list[Event], priors: object, overlap: bool) -> list[float]:
    """Read a weight for each event, keyed by the event or, if that is enough, by its state."""
    if not isinstance(priors, Mapping):
        raise CaseError(f"priors is {shown(priors)}; map each hypothesis to its weight")
    if overlap:
        raise CaseError(
            "priors need hypotheses that exclude each other, and these can be true together; "
            "drop priors, or change the tables"
        )
    weights: dict[Event, float] = {}
    by_name = {str(event): event for event in events}
    by_state: dict[str, list[Event]] = {}
    for event in events:
        if len(event.conditions) == 1:
            for state in event.fixed.values():
                by_state.setdefault(state, []).append(event)
    try:
        for key, weight in priors.items():
            event = _named(key, by_name, by_state, case.network)
            if event in weights:
                raise CaseError(f"{event} comes twice; keep one")
            weights[event] = float(parse_number(weight, CaseError))
        if missing := [str(event) for event in events if event not in weights]:
            raise CaseError(f"there is no weight for {listing(missing, most=3)}; give each one")
        if not any(weights.values()):
            raise CaseError("every weight is 0; make at least one positive")
    except Error as error:
        raise error.under(context="in priors") from None
    return [math.log10(weights[event]) if weights[event] else -math.inf for event in events]


def _named(
    key: object, by_name: dict[str, Event], by_state: dict[str, list[Event]], network: Network
) -> Event:
    found = [by_name[name] for name in candidates(key, by_name)]
    found = found or [event for state in candidates(key, by_state) for event in by_state[state]]
    if not found and "=" in str(key):
        event = CaseParser(network).parse(key)
        found = [other for other in by_name.values() if other == event]
    if len(found) != 1:
        raise CaseError(f"{shown(key)} is not one of the hypotheses; {suggestion(key, by_name)}")
    return found[0]
