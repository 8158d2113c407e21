"""Findings: a state, a set of states, or a likelihood for every state."""

from collections.abc import Mapping

from bayesnet_odds.model.errors import CaseError, Error
from bayesnet_odds.model.events import EventParser
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.inputs import from_series
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.network import A_NODE, Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.rows import numbers_by_state

Finding = str | tuple[str, ...] | FrozenDict[str, float]
Findings = FrozenDict[str, Finding]


def event_parser(network: Network) -> EventParser:
    """Return the parser for events that a case states about a network."""
    return EventParser(network, A_NODE, CaseError)


def parse_findings(written: object, network: Network) -> Findings:
    """Read a mapping from nodes to findings, spelling every name as the network does."""
    if written is None:
        return FrozenDict()
    written = from_series(written, CaseError)
    if not isinstance(written, Mapping):
        raise CaseError(f"{shown(written)} is not a mapping; write each finding as NODE: STATE")
    parser = event_parser(network)
    findings: dict[str, Finding] = {}
    for key, finding in written.items():
        try:
            node = network.nodes[network.names[parser.node(key)]]
            if node.name in findings:
                raise CaseError(f"{node.name} has two findings; keep one")
            plain = type(finding) is str and finding in node.states
            findings[node.name] = finding if plain else _parse_finding(finding, node, parser)
        except Error as error:
            raise error.under(key) from None
    return FrozenDict(findings)


def _parse_finding(written: object, node: Node, parser: EventParser) -> Finding:
    if written is None or (isinstance(written, str) and not written.strip()):
        raise CaseError(f"the finding on {node.name} is empty; give a state, or remove the node")
    written = from_series(written, CaseError)
    if not isinstance(written, Mapping):
        states = parser.states(node.name, written)
        return states if states[1:] else states[0]
    numbers = numbers_by_state(written, node, CaseError)
    if missing := [state for state in node.states if state not in numbers]:
        raise CaseError(
            f"the soft finding on {node.name} leaves out {listing(missing)}; "
            "give every state its likelihood"
        )
    if not any(numbers.values()):
        raise CaseError(f"every likelihood of {node.name} is 0; make at least one positive")
    return FrozenDict({state: float(numbers[state]) for state in node.states})


def likelihoods(finding: Finding, states: tuple[str, ...]) -> list[float]:
    """Return P(finding | state) for each state."""
    if isinstance(finding, Mapping):
        return list(finding.values())
    allowed = (finding,) if isinstance(finding, str) else finding
    return [float(state in allowed) for state in states]


def finding_text(node: str, finding: Finding) -> str:
    """Write a finding for a message."""
    if isinstance(finding, Mapping):
        return f"the soft finding on {node}"
    return f"{node}={finding if isinstance(finding, str) else '|'.join(finding)}"
