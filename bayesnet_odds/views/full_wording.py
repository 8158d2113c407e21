"""Findings and hypotheses with nothing left out, where `wording` would shorten them."""

from collections.abc import Mapping, Sequence

from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.views import wording
from bayesnet_odds.views.formatting import exact

_MOST_ALTERNATIVES = 4  # states, past which it may be shorter to name the others


def finding_in_full(node: Node, finding: Finding) -> str:
    """Word a finding, and leave nothing out."""
    if isinstance(finding, Mapping):
        parts = [f"{exact(p)} if {wording.state_words(node, s)}" for s, p in finding.items()]
        likelihoods = listing(parts, most=len(parts))
        return _with_subject(node, f"uncertain, with a relative likelihood of {likelihoods}")
    if isinstance(finding, float):
        return _with_subject(node, wording.value_words(node, finding))
    return states_in_full(node, [finding] if isinstance(finding, str) else finding)


def event_in_full(network: Network, event: Event) -> str:
    parts = [states_in_full(network[name], states) for name, states in event.conditions.items()]
    words = "; and ".join(parts)
    if not event.negated:
        return words
    return (
        f"At least one of these is untrue: {words}" if parts[1:] else f"It is untrue that {words}"
    )


def states_in_full(node: Node, states: Sequence[str]) -> str:
    """Say that a node is in one of some states, and leave none out."""
    others = sorted(set(node.states) - set(states), key=node.states.index)
    is_most = len(states) > _MOST_ALTERNATIVES and 0 < len(others) < len(states)
    named = [wording.state_words(node, state) for state in (others if is_most else states)]
    words = listing(named, "or", len(named))
    return _with_subject(node, f"anything other than {words}" if is_most else words)


def _with_subject(node: Node, value: str) -> str:
    subject = wording.node_words(node)
    return f"{subject} {value}" if subject[-1] in "?:" else f"{subject}: {value}"
