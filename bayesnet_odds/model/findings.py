"""Findings: a state, a set of states, a likelihood for every state, or a number."""

import warnings
from collections.abc import Mapping
from typing import cast

from bayesnet_odds.errors import CaseError, DataWarning, Error, Faults
from bayesnet_odds.model.cuts import state_of_number
from bayesnet_odds.model.events import Event, EventParser
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.inputs import from_series
from bayesnet_odds.model.kinds.base import Finding as Finding
from bayesnet_odds.model.names import candidates, listing, matching_nodes, shown
from bayesnet_odds.model.network import A_NODE, Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.values import is_blank, is_missing_marker, match_state
from bayesnet_odds.model.wildcards import (
    expanded_findings,
    has_wildcards,
    is_wildcard,
    named_exactly,
    nodes_matching,
)

Findings = FrozenDict[str, Finding]


class CaseParser(EventParser):
    """Reads events on a network, whose labels are what users see and so may type."""

    def __init__(self, network: Network) -> None:
        super().__init__(network, A_NODE, CaseError)

    def node(self, name: object) -> str:
        try:
            return super().node(name)
        except CaseError:
            labels = {node.label: node.name for node in self.network.nodes if node.label}
            for label in candidates(name, labels):
                raise CaseError(
                    f"{shown(name)} is a label; write its node, {labels[label]}"
                ) from None
            raise

    def state(self, node: str, written: object) -> str:
        return match_state_or_wording(written, self.network[node])

    def _names_a_state(self, node: str, written: str) -> bool:
        return bool(candidates(written, declared_names(self.network[node])))

    @property
    def network(self) -> Network:
        return cast(Network, self.vocabulary)


def match_state_or_wording(written: object, node: Node) -> str:
    """Return the one state that a value names, by its name or else by its wording."""
    if (state := state_of_number(written, node.states, node.cuts)) is not None:
        return state
    if node.wordings and not candidates(written, node.states):
        found = candidates(written, set(node.wordings.values()))
        worded = [state for state, wording in node.wordings.items() if wording in found]
        if len(worded) == 1:
            return worded[0]
    return match_state(written, node.states, node.name, CaseError)


def declared_names(node: Node) -> tuple[str, ...]:
    """Return a node's states and their wordings, none of which is taken for a missing value."""
    return (*node.states, *node.wordings.values())


def parse_hypothesis(written: object, network: Network) -> Event:
    """Read an event that has a probability."""
    event = CaseParser(network).parse(written)
    for name in event.conditions:
        if not network[name].is_discrete:
            raise CaseError(f"only the ratio of {name} is known; name a discrete node")
    return event


def parse_findings(written: object, network: Network, others: object = None) -> Findings:
    """Read a mapping from nodes to findings, spelling every name as the network does.

    A missing value is no finding. A wildcard passes over the nodes that `others` name exactly.
    """
    if written is None:
        return FrozenDict()
    written = from_series(written, CaseError)
    if not isinstance(written, Mapping):
        raise CaseError(f"{shown(written)} is not a mapping; write each finding as NODE: STATE")
    if has_wildcards(written, network.names):
        elsewhere = named_exactly(others if isinstance(others, Mapping) else (), network.names)
        written = expanded_findings(written, network.names, elsewhere)
    parser = CaseParser(network)
    findings: dict[str, Finding] = {}
    faults, marked = Faults(), []
    for key, finding in written.items():
        try:
            found = matching_nodes(key, network.names)
            node = network.nodes[network.names[found[0] if len(found) == 1 else parser.node(key)]]
            if node.name in findings:
                raise CaseError(f"{node.name} has two findings; keep one")
            if type(finding) is str and finding in node.states:
                findings[node.name] = finding
            elif is_missing_marker(finding, declared_names(node)):
                marked.append(f"{node.name} ({finding.strip()})")
            elif not is_blank(finding):
                findings[node.name] = node.definition.read_finding(finding, parser)
        except Error as error:
            with faults:
                raise error.under(key) from None
    faults.raise_any()
    if marked:
        warnings.warn(f"Taken as unobserved: {listing(marked)}", DataWarning, stacklevel=4)
    return FrozenDict(findings)


def finding_text(node: str, finding: Finding) -> str:
    """Write a finding as the command line takes it."""
    if isinstance(finding, Mapping):
        return f"{node}={{{', '.join(f'{state}: {p!r}' for state, p in finding.items())}}}"
    if isinstance(finding, float):
        return f"{node}={finding:.15g}"
    return f"{node}={finding if isinstance(finding, str) else '|'.join(finding)}"


class FindingParser(CaseParser):
    """Reads ``A=x, Glucose=7.1`` as findings: like an event, but a measurement has a number."""

    def node(self, name: object) -> str:
        if is_wildcard(name, self.network.names):
            nodes_matching(str(name), self.network.names)
            return str(name).strip()
        return super().node(name)

    def states(self, node: str, written: object) -> tuple[str, ...]:
        if is_wildcard(node, self.network.names):
            return (str(written).strip(),)
        about = self.network[node]
        if is_blank(written):
            raise CaseError(f"the finding on {node} is empty; give a state, or ? for none")
        if about.is_discrete and not is_missing_marker(written, declared_names(about)):
            return super().states(node, written)
        return (str(written),)

    def findings(self, text: str) -> dict[str, object]:
        conditions = self.parse(text).conditions
        found = {node: states if states[1:] else states[0] for node, states in conditions.items()}
        return expanded_findings(found, self.network.names)
