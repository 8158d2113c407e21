"""Rearrange the noisy nodes of a subproblem, so that only the findings that are present cost.

A noisy node is the strongest of the states that its causes draw. Two things follow (Heckerman
1989; Zhang and Poole 1996), and neither changes any sum:

- It is absent only if every draw is. So such a finding *splits* into one for each draw, and links
  no causes. The same goes for "at most mild", and for a finding that is off.
- Its gates may take the draws in any order. So all the other noisy nodes take them in the order
  of one `CauseOrder`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from bayesnet_odds.engine.batch import Batch, Key
from bayesnet_odds.engine.noisy.cause_order import CauseOrder, order_causes
from bayesnet_odds.model.kinds.noisy import Gates, NoisyMax
from bayesnet_odds.model.network import Network

if TYPE_CHECKING:
    from bayesnet_odds.engine.problem import Observation, Problem

FEWEST_VARIABLES = 64
"""How many draws and gates a network must have, for them to be worth rearranging."""


class Arrangement(NamedTuple):
    """The family of each variable, each finding with its switch, and any order to sum in."""

    families: list[tuple[int, ...]]
    findings: Iterable[tuple[Observation, bool | Key]]
    cause_order: CauseOrder | None


def is_noisy(network: Network) -> bool:
    """Tell whether a network has enough noisy causes for them to be treated apart."""
    return len(network.variables) - len(network.nodes) >= FEWEST_VARIABLES


def gates_of(problem: Problem, variable: int) -> Gates | None:
    """Return the draws and gates of a variable, if it is a noisy node with its parents in place."""
    network = problem.network
    if variable < len(network.nodes) and len(problem.families[variable]) > 1:
        definition = network.nodes[variable].definition
        if isinstance(definition, NoisyMax):
            return definition.gates()
    return None


def arranged(problem: Problem, batch: Batch, extra: Iterable[int]) -> Arrangement:
    """Arrange a problem for a batch, and for some `extra` variables that must be kept."""
    switched = zip(problem.observations, batch.switches(), strict=True)
    if not is_noisy(problem.network):
        return Arrangement(problem.families, switched, None)
    active = [(observation, switch) for observation, switch in switched if switch is not False]
    asked = [*problem.outputs, *problem.conditions, *extra]
    if problem.linked_readings:  # which may depend on the parents of measurements with no reading
        asked += problem.network.linked_measurements
    parents = ancestry(problem, [*asked, *[observation.variable for observation, _ in active]])
    needed = set(asked).union(*parents.values())
    families, findings, fixed = problem.families.copy(), [], set()
    for observation, switch in active:
        node, state = observation.variable, observation.state
        is_fixed = switch is True and state is not None
        gates = gates_of(problem, node)
        if gates and is_fixed and state == gates.weakest_first[0]:
            families[node] = (gates.draws[0], node)  # as every draw is in that state
            splits = True
        else:
            splits = node not in needed and _is_ceiling(observation, switch, batch, gates)
        if gates and splits:
            findings += [(observation._replace(variable=draw), switch) for draw in gates.draws]
            del parents[node]
        if node in needed or not splits:
            findings.append((observation, switch))
        if is_fixed and node not in problem.outputs:
            fixed.add(node)
    chains = {node: gates for node in parents if (gates := gates_of(problem, node))}
    return Arrangement(families, findings, order_causes(problem, families, chains, parents, fixed))


def ancestry(problem: Problem, variables: Iterable[int]) -> dict[int, tuple[int, ...]]:
    """Return the parents of some variables and of their ancestors, passing over draws and gates."""
    parents: dict[int, tuple[int, ...]] = {}
    waiting, families = list(variables), problem.families
    for variable in waiting:  # grows as it goes
        if variable not in parents:
            gates = gates_of(problem, variable)
            children = gates.draws if gates else [variable]
            parents[variable] = tuple([p for child in children for p in families[child][:-1]])
            waiting += parents[variable]
    return parents


def _is_ceiling(
    observation: Observation, switch: bool | Key, batch: Batch, gates: Gates | None
) -> bool:
    """Tell whether, in every row, a finding says only that a noisy node is at most so strong."""
    if gates is None or observation.variants is None:
        return False
    used = [1] if isinstance(switch, bool) else set(batch.variant_of_each_row(switch).tolist())
    for variant in used:
        likelihoods = observation.variants[variant, gates.weakest_first].tolist()
        allowed = likelihoods.count(1.0)
        if likelihoods[:allowed].count(1.0) < allowed or any(likelihoods[allowed:]):
            return False
    return True
