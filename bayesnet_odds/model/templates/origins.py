"""From a node of an instance back to what was written in its template."""

from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.template import template_names

Origin = tuple[str, str]
"""The name of a template, and a name within it."""


def origin_of(network: Network, name: str) -> Origin | None:
    """Say where a node was written, if in a template."""
    if name not in network.instances:
        return None
    inner = network.instances[name][-1]
    return inner.template, name[len(inner.path) + 1 :]


def template_nodes(network: Network) -> dict[Origin, Node]:
    """Return the nodes of every template, as they were written."""
    return {
        (name, member.name): member
        for template, name in template_names(network.template).items()
        for member in template.nodes
        if isinstance(member, Node)
    }
