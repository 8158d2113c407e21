"""The total weight by pgmpy alone. `verify` runs this as a program, with a case on its input.

It shares no arithmetic with our engine: the weight is the change in the log odds of h1 to h2
between two ordinary posterior queries. A constant from counts becomes one more node, over points
that SciPy gives.
"""

import itertools
import json
import pickle
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.priors import zero_priors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.pgmpy_bridge import to_pgmpy

MEMORY_CAP = 6 * 2**30
_MOST_POINTS = 4096


def pgmpy_weight(case: Case) -> float:
    """Return log10 of the posterior odds over the prior odds, or NaN if pgmpy has none."""
    from pgmpy.inference import VariableElimination

    network, observations = _plain_form(case, _with_points(case))
    engine = VariableElimination(to_pgmpy(network))
    log_odds = []
    for nodes in (case.given, list(case.findings)):
        evidence = dict(observations[node] for node in nodes)
        joint = engine.query(hypothesis_nodes(case), evidence, show_progress=False)
        h1, h2 = (_mass(joint, event) for event in case.hypotheses)
        log_odds.append(np.log10(h1) - np.log10(h2))
    return float(log_odds[1] - log_odds[0])


def _with_points(case: Case) -> dict[str, Node]:
    """Return a node for each unknown and, by name, the nodes that take them as parents."""
    network, nodes, points = case.network, {}, {}
    prefix = "#" * max(map(len, network))  # so that a new name is longer than any other
    names = [*network, *(f"{prefix}{i}" for i in range(len(network), len(network.variables)))]
    for name, unknown in network.unknowns.items():
        degree = sum(degrees.get(name, 0) for degrees in network.unknown_degrees.values())
        rows, weights = _dirichlet_rule(name, unknown.parameters, degree)
        points[name] = unknown.value(rows)
        nodes[f"{prefix} {name}"] = _node(f"{prefix} {name}", [], weights)
    users = {network.variables[position].node for position in network.unknown_degrees}
    for position, variable in enumerate(network.variables):
        if variable.node in users:
            used = list(network.unknown_degrees.get(position, ()))
            grid = np.ix_(*[range(len(points[name])) for name in used])
            values = {name: points[name][places] for name, places in zip(used, grid, strict=True)}
            table = network.table_at(position, values) if used else variable.table
            parents = [f"{prefix} {name}" for name in used]
            parents += [names[parent] for parent in variable.family[:-1]]
            own = network.nodes[position] if position < len(network) else None
            if own and own.definition.is_ratio:
                nodes[own.name] = _in_proportion(own.name, parents, table[..., -1])
            else:
                nodes[names[position]] = _node(names[position], parents, table, own)
    return nodes


def _node(name: str, parents: list[str], table: Array, like: Node | None = None) -> Node:
    states = like.states if like else [f"s{i}" for i in range(table.shape[-1])]
    return Node(name, states, parents=parents, table=table)


def _dirichlet_rule(name: str, parameters: Sequence[float], degree: float) -> tuple[Array, Array]:
    """Return rows and their weights, which average any polynomial up to a degree exactly."""
    from scipy.linalg import eigh_tridiagonal

    *places, last = np.flatnonzero(parameters).tolist()
    if degree == np.inf or (degree // 2 + 1) ** len(places) > _MOST_POINTS:
        sys.exit(f"no small set of points integrates the constant {name} exactly")
    rules, n = [], np.arange(1, int(degree) // 2 + 1)
    for place in places:  # by the recurrence of the Jacobi polynomials on (0, 1)
        a, b = parameters[place], sum(parameters[place + 1 :])
        s = a + b + 2 * n - 2
        middle = np.append(a / (a + b), (1 + (a - b) * (a + b - 2) / (s * (s + 2))) / 2)
        ratio = np.append(1, (a + b + n[1:] - 2) / (s[1:] - 1))[: len(n)]
        beside = np.sqrt(ratio * n * (a + n - 1) * (b + n - 1) / (s + 1)) / s
        x, vectors = eigh_tridiagonal(middle, beside) if len(n) else (middle, np.ones((1, 1)))
        rules.append(list(zip(x.clip(0, 1), vectors[0] ** 2, strict=True)))
    rows, weights = [], []
    for point in itertools.product(*rules):
        row, left = np.zeros(len(parameters)), 1.0
        for place, (share, _) in zip(places, point, strict=True):
            row[place], left = left * share, left * (1 - share)
        row[last] = left
        rows.append(row)
        weights.append(np.prod([weight for _, weight in point]))
    return np.array(rows), np.array(weights)


def _plain_form(case: Case, remade: dict[str, Node]) -> tuple[Network, dict[str, tuple[str, str]]]:
    """Give every root a prior, and make each finding one state of a node that is not queried."""
    network, (h1, h2) = case.network, case.hypotheses
    zeros = {*zero_priors(network, h1), *zero_priors(network, h2)}
    flat = {*network.without_prior, *zeros.intersection(h1.fixed, h2.fixed)}
    nodes = [
        Node(node.name, node.states, table=[1 / len(node.states)] * len(node.states))
        if node.name in flat
        else remade.get(node.name, node)
        for node in network.nodes
        if node.is_discrete
    ]
    nodes += [node for name, node in remade.items() if name not in network]
    prefix = "?" * max(map(len, network))  # so that a new name is longer than any other
    observations = {}
    for name, finding in case.findings.items():
        if not network[name].is_discrete:
            nodes.append(remade.get(name) or _as_yes_or_no(network, name, finding))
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
    return _in_proportion(name, network[name].parents, weights)


def _in_proportion(name: str, parents: Sequence[str], weights: Array) -> Node:
    table = np.stack([weights, weights.max() - weights], axis=-1) / weights.max()
    return Node(name, parents=parents, table=table)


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
