"""Checks of the arguments that several analyses take."""

import math
from typing import Any

import numpy as np

from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.findings import CaseParser
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.network import Network


def require_case(case: object) -> None:
    """Refuse a network, a path or a result where a case belongs."""
    if not isinstance(case, Case):
        raise CaseError(f"{shown(case)} is not a case; pass Case(network, h1, evidence=...)")


def whole_number(value: object, what: str, least: int = 0, most: float = math.inf) -> int:
    """Check an option such as a seed or a number of draws."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        span = f"{least} or more" if math.isinf(most) else f"from {least} to {most:,}"
        raise CaseError(f"{shown(value)} will not do for {what}; give a whole number, {span}")
    return int(value)


def as_list(value: object) -> list[Any]:
    """Accept one name or event where a list of them belongs."""
    return list(value) if is_list(value) else [value]


def node_names(network: Network, written: object) -> list[str]:
    """Read a name or a list of names, and keep each once."""
    return list(dict.fromkeys(map(CaseParser(network).node, as_list(written))))


def discrete_nodes(network: Network, written: object) -> list[str]:
    """Read a name or a list of names, of nodes whose states have probabilities."""
    names = node_names(network, written)
    for node in map(network.__getitem__, names):
        if not node.is_discrete:
            raise CaseError(f"{node.name} is a {node.kind} node; name only discrete ones")
    return names


def has_parameters(network: Network) -> bool:
    """Tell whether a network has an unknown number to integrate over."""
    return any(node.definition.is_parameter for node in network.nodes)
