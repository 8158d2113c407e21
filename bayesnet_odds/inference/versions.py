"""Many versions of a network's numbers in one batch: for constants, and for random draws."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesnet_odds.engine import Batch, Problem, cost, log_joint
from bayesnet_odds.engine.allowance import paced, spend
from bayesnet_odds.engine.memory import budget, room_left
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.d_separation import ancestors
from bayesnet_odds.inference.joint import ends, problem_of, under_hypotheses
from bayesnet_odds.inference.logarithms import LN10
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network

_CHUNK_BYTES = 2**27
_BYTES_PER_ENTRY = 64  # of one version of a table, with the copies made while it is built
_SECONDS_PER_ENTRY = 2e-8


def relevant_variables(case: Case) -> list[int]:
    """Return the variables with numbers that the user wrote, and that the case can depend on."""
    nodes = set(ancestors(case.network, [*case.given, *case.evidence, *hypothesis_nodes(case)]))
    return [i for i in editable_variables(case.network) if case.network.variables[i].node in nodes]


def editable_variables(network: Network) -> list[int]:
    """Return the variables whose tables hold probabilities or ratios that the user wrote."""
    return [
        position
        for position, variable in enumerate(network.variables)
        if network.nodes[variable.node].definition.is_movable(variable)
    ]


def constant_masks(network: Network, variables: list[int]) -> dict[str, dict[int, Array]]:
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
    if network.nodes[network.variables[position].node].definition.is_ratio:
        return np.where(mask, x, lines)
    rest = lines * (1 - mask)
    rest = np.where(rest.any(axis=-1, keepdims=True), rest, 1 - mask)
    rest /= np.maximum(rest.sum(axis=-1, keepdims=True), 1e-300)
    named = mask.sum(axis=-1, keepdims=True)
    return np.where(named, mask * x + rest * np.maximum(0, 1 - named * x), lines)


def versions_at_once(
    case: Case, variables: Iterable[int], batch: Batch, memory: float | None
) -> int:
    """Return how many versions of some variables fit in one batch, or refuse if none does."""
    tables = _BYTES_PER_ENTRY * sum(case.network.variables[i].table.size for i in variables)
    room = room_left(memory, tables, "varying these tables")
    _, need = cost(problem_of(case), batch, room)
    return max(1, int(min(budget(memory) / 2, _CHUNK_BYTES) // (need + tables)))


def weights_of(
    case: Case, lines: Mapping[int, Array], count: int, batch: Batch, memory: float | None
) -> Array:
    """Return the weights of a batch, whose first row is the background, by (row, version)."""
    network = case.network
    tables = {i: network.variables[i].spread(versions) for i, versions in lines.items()}
    spend(_SECONDS_PER_ENTRY * sum(table.size for table in tables.values()))
    held = sum(array.nbytes for array in (*lines.values(), *tables.values()))
    room = room_left(memory, held, "varying these tables")

    def solve(problem: Problem) -> Array:
        problem.vary(tables, count)
        logs = log_joint(problem, batch, room)
        return logs.reshape(-1, *logs.shape[2:])

    def whatever_its_prior(event: Event) -> Array:
        """As in `decompose`, a prior of 0 does not matter on a root that a hypothesis fixes."""
        problem = problem_of(case, [name for name in event.fixed if not network[name].parents])
        problem.outputs = [problem.add_event(event)]
        return np.asarray(solve(problem)[:, 0].reshape(-1, count) / LN10)

    rows, sides = under_hypotheses(case, solve), []
    for event, side in zip(case.hypotheses, (rows.h1, rows.h2), strict=True):
        logs = side.reshape(-1, count)
        sides.append(whatever_its_prior(event) if np.isinf(logs[0]).any() else logs)
    h1, h2 = sides
    with np.errstate(invalid="ignore"):
        return np.asarray((h1 - h1[0]) - (h2 - h2[0]))


@dataclass(frozen=True)
class Edit:
    """The weight as a function of one number, which replaces the entries that `masks` mark."""

    case: Case
    masks: dict[int, Array]
    memory: float | None

    @cached_property
    def _chunk(self) -> int:
        return versions_at_once(self.case, self.masks, ends(self.case), self.memory)

    def __call__(self, x: Array) -> Array:
        starts = range(0, len(x), self._chunk)
        parts = [self._weights(x[i : i + self._chunk]) for i in paced(starts, len(starts))]
        return np.concatenate(parts)

    def _weights(self, x: Array) -> Array:
        case, network = self.case, self.case.network
        lines = {
            i: with_constant(network, i, network.variables[i].lines(), mask, x)
            for i, mask in self.masks.items()
        }
        return np.asarray(weights_of(case, lines, len(x), ends(case), self.memory)[1])
