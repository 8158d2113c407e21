"""The total weight by pgmpy alone. `verify` runs this as a program, with a case on its input.

It shares no arithmetic with our engine: the weight is the change in the log odds of h1 to h2
between two ordinary posterior queries.
"""

import json
import pickle
import sys
from typing import Any

import numpy as np

from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.priors import zero_priors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.pgmpy_bridge import to_pgmpy

MEMORY_CAP = 6 * 2**30


def pgmpy_weight(case: Case) -> float:
    """Return log10 of the posterior odds over the prior odds, or NaN if pgmpy has none."""
    from pgmpy.inference import VariableElimination

    network, observations = _plain_form(case)
    engine = VariableElimination(to_pgmpy(network))
    log_odds = []
    for nodes in (case.given, [*case.given, *case.evidence]):
        evidence = dict(observations[node] for node in nodes)
        joint = engine.query(hypothesis_nodes(case), evidence, show_progress=False)
        h1, h2 = (_mass(joint, event) for event in case.hypotheses)
        log_odds.append(np.log10(h1) - np.log10(h2))
    return float(log_odds[1] - log_odds[0])


def _plain_form(case: Case) -> tuple[Network, dict[str, tuple[str, str]]]:
    """Give every root a prior, and make each finding one state of a node that is not queried."""
    network, (h1, h2) = case.network, case.hypotheses
    zeros = {*zero_priors(network, h1), *zero_priors(network, h2)}
    flat = {*network.without_prior, *zeros.intersection(h1.fixed, h2.fixed)}
    nodes = [
        Node(node.name, node.states, table=[1 / len(node.states)] * len(node.states))
        if node.name in flat
        else node
        for node in network.nodes
        if node.is_discrete
    ]
    prefix = "?" * max(map(len, network))  # so that a new name is longer than any other
    observations = {}
    for name, finding in {**case.given, **case.evidence}.items():
        if not network[name].is_discrete:
            nodes.append(_as_yes_or_no(network, name, finding))
            observations[name] = name, "yes"
        elif isinstance(finding, str) and name not in hypothesis_nodes(case):
            observations[name] = name, finding
        else:
            weights = np.array(network[name].definition.likelihoods(finding))
            table = np.stack([weights, weights.max() - weights], axis=1) / weights.max()
            nodes.append(Node(prefix + name, parents=[name], table=table))
            observations[name] = prefix + name, "yes"
    return Network(nodes, network.constants), observations


def _as_yes_or_no(network: Network, name: str, finding: Finding) -> Node:
    """Turn a ratio or a reading into a node for which P(yes) is in proportion to it."""
    variable = network.variables[network.names[name]]
    weights = variable.table[..., -1]
    if isinstance(finding, float):
        logs = np.array([row.log_density(finding) for row in network[name].rows])
        weights = np.exp(logs - logs.max())[variable.owners]
    table = np.stack([weights, weights.max() - weights], axis=-1) / weights.max()
    return Node(name, parents=network[name].parents, table=table)


def _mass(joint: Any, event: Event) -> float:
    holds = np.ones(joint.values.shape, dtype=bool)
    for node, states in event.conditions.items():
        shape = [-1 if variable == node else 1 for variable in joint.variables]
        holds &= np.isin(joint.state_names[node], states).reshape(shape)
    return float(joint.values[holds != event.negated].sum())


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        limit, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        if limit == resource.RLIM_INFINITY or limit > MEMORY_CAP:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, ceiling))
    print(json.dumps(pgmpy_weight(pickle.load(sys.stdin.buffer))))
