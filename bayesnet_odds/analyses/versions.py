"""Many versions of a network's numbers in one batch: for constants, and for random draws."""

from collections.abc import Mapping

import numpy as np

from bayesnet_odds.analyses.independence import ancestors
from bayesnet_odds.analyses.joint import under_hypotheses
from bayesnet_odds.analyses.paths import hypothesis_nodes
from bayesnet_odds.engine import Batch, Problem, log_joint
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network


def in_play(case: Case) -> list[int]:
    """Return the variables with numbers that the user wrote, and that the case can depend on."""
    nodes = set(ancestors(case.network, [*case.given, *case.evidence, *hypothesis_nodes(case)]))
    return [i for i in with_numbers(case.network) if case.network.variables[i].node in nodes]


def with_numbers(network: Network) -> list[int]:
    """Return the variables whose tables hold probabilities or ratios that the user wrote."""
    return [
        position
        for position, variable in enumerate(network.variables)
        if (variable.rows is None or variable.rows) and network.nodes[variable.node].states
    ]


def uses(network: Network, variables: list[int]) -> dict[str, dict[int, Array]]:
    """Return where each constant is named: by variable, a mask over its lines."""
    found: dict[str, dict[int, Array]] = {name: {} for name in network.constants}
    for position in variables if found else ():
        variable = network.variables[position]
        for line, row in enumerate(variable.rows or ()):
            for state, name in (row.value.constants or {}).items():
                if position not in found[name]:
                    found[name][position] = np.zeros_like(variable.lines())
                found[name][position][line, state] = 1
    return found


def with_constant(network: Network, position: int, lines: Array, mask: Array, x: Array) -> Array:
    """Set the masked entries of each version to x, and scale the rest of their rows to fit."""
    x = x[:, None, None]
    if network.nodes[network.variables[position].node].kind == "likelihood":
        return np.where(mask, x, lines)
    rest = lines * (1 - mask)
    rest = np.where(rest.any(axis=-1, keepdims=True), rest, 1 - mask)
    rest /= np.maximum(rest.sum(axis=-1, keepdims=True), 1e-300)
    named = mask.sum(axis=-1, keepdims=True)
    return np.where(named, mask * x + rest * np.maximum(0, 1 - named * x), lines)


def weights_of(
    case: Case, lines: Mapping[int, Array], count: int, batch: Batch, memory: float | None
) -> Array:
    """Return the weights of a batch, whose first row is the background, by (row, version)."""
    tables = {i: case.network.variables[i].spread(versions) for i, versions in lines.items()}

    def solve(problem: Problem) -> Array:
        problem.vary(tables, count)
        logs = log_joint(problem, batch, memory)
        return logs.reshape(-1, *logs.shape[2:])

    rows = under_hypotheses(case, solve)
    h1, h2 = rows.h1.reshape(-1, count), rows.h2.reshape(-1, count)
    with np.errstate(invalid="ignore"):
        return np.asarray((h1 - h1[0]) - (h2 - h2[0]))
