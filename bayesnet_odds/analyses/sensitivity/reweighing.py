"""The total weight as a function of one number: an entry of a table, or a constant."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bayesnet_odds.engine.resources.allowance import paced, spend
from bayesnet_odds.errors import CaseError, ModelError
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.d_separation import ancestors, clusters
from bayesnet_odds.inference.joint import ends, joint
from bayesnet_odds.inference.versions import Versions, row_of
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array

_FEW_NODES = 30  # up to which a case is not split into parts
SECONDS_PER_NODE = 1e-4  # to build a network


def with_share(rows: Array, place: ArrayLike, x: Array) -> Array:
    """Return versions of a row, with one place at each x and the rest scaled in proportion.

    If the rest is all 0, it shares equally.
    """
    is_set = np.arange(rows.shape[-1]) == np.asarray(place)[..., None]
    rest = np.where(is_set, 0, rows)
    rest = np.where(rest.any(axis=-1, keepdims=True), rest, ~is_set)
    total = rest.sum(axis=-1, keepdims=True)  # below 0 for a number above 1
    rest /= np.where(total, total, 1)
    return np.where(is_set, x[:, None], rest * (1 - x[:, None]))


def in_chunks(weigh: Callable[[Array], Array], values: Array, size: int) -> Array:
    starts = range(0, len(values), size)
    return np.concatenate([weigh(values[i : i + size]) for i in paced(starts, len(starts))])


@dataclass(frozen=True)
class EntryEdit:
    """Weighs a case with one entry of a variable's lines at other values."""

    case: Case
    position: int
    line: int
    state: int
    memory: float | None

    def __call__(self, x: Array) -> Array:
        network = self.case.network
        variable = network.variables[self.position]
        versions = Versions(self.case, [self.position], ends(self.case), self.memory)

        def weigh(x: Array) -> Array:
            lines = np.repeat(variable.lines()[None], len(x), axis=0)
            if network.nodes[variable.node].definition.is_ratio:
                lines[:, self.line, self.state] = x
            else:
                lines[:, self.line] = with_share(lines[0, self.line], self.state, x)
            return np.asarray(versions.weights({self.position: lines}, len(x))[1])

        return in_chunks(weigh, x, versions.at_once)


class Parts:
    """A case's findings, in parts that are independent under both hypotheses.

    A constant of one genetic marker is then weighed on that marker alone, and not on all of them.
    """

    def __init__(self, case: Case, weight: float, memory: float | None) -> None:
        self.case, self.weight, self.memory = case, weight, memory

    @cached_property
    def _parts(self) -> list[tuple[list[str], set[int]]]:
        """The findings of each part, with all the nodes that their likelihoods depend on."""
        case, findings = self.case, self.case.findings
        names = list(findings)
        parts = clusters(case.replace(given=None, evidence=findings, groups=None))
        named = [[names[i] for i in part] for part in parts]
        claimed = hypothesis_nodes(case)
        return [(part, set(ancestors(case.network, [*part, *claimed]))) for part in named]

    def around(self, nodes: set[int]) -> tuple[Case, float]:
        """Return the parts that depend on some nodes, if that may pay, and the rest's weight."""
        case = self.case
        if len(case.network) <= _FEW_NODES or math.isinf(self.weight):
            return case, 0.0
        apart = {node for part, above in self._parts if nodes.isdisjoint(above) for node in part}
        if not apart:
            return case, 0.0
        part = case.without_findings(apart)
        found = joint(part, ends(part), self.memory)
        return part, self.weight - found.weights(found).item(1)

    def edit(self, name: str, users: list[int]) -> "ConstantEdit":
        """Return the edit of a constant, on the parts that depend on it."""
        part, rest = self.around({self.case.network.variables[i].node for i in users})
        return ConstantEdit(part, name, users, self.memory, rest)


@dataclass(frozen=True)
class ConstantEdit:
    """Weighs a case with other rows for a constant, which the variables in `users` depend on.

    For a constant from counts, a row is its mean, and the size of its sample stays. The weight is
    NaN where some formula then gives no probability.
    """

    case: Case
    name: str
    users: list[int]
    memory: float | None
    rest: float = 0.0  # the weight of any findings that were left out of the case, as unaffected

    @cached_property
    def is_rebuilt(self) -> bool:
        """Whether each value needs a network of its own, as versions of tables will not do."""
        network = self.case.network
        nodes = [network.nodes[network.variables[i].node] for i in self.users]
        degrees = [network.unknown_degrees.get(i, {}).get(self.name) for i in self.users]
        return math.inf in degrees or any(node.definition.is_continuous for node in nodes)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self.case, self.users, ends(self.case), self.memory)

    def __call__(self, rows: Array) -> Array:
        if self.is_rebuilt:
            return self.rest + in_chunks(self._rebuilt, rows, 1)
        # A state of an unknown must be possible in all the versions of one run, or in none.
        is_apart = (rows > 0) != (row_of(self.case.network, self.name) > 0)
        is_apart = is_apart.any(axis=1) & (self.name in self.case.network.unknowns)
        weights = np.empty(len(rows))
        for chosen, size in ((is_apart, 1), (~is_apart, self.versions.at_once)):
            if chosen.any():
                weights[chosen] = in_chunks(self._weigh, rows[chosen], size)
        return self.rest + weights

    def _weigh(self, rows: Array) -> Array:
        network, name = self.case.network, self.name
        values = {name: rows[:, 0] if isinstance(network.constants[name], float) else rows}
        recipes = {i: id(network.variables[i].recipe) for i in self.users}  # instances share theirs
        one_of_each = {recipe: i for i, recipe in recipes.items()}
        made = {recipe: network.lines_at(i, values) for recipe, i in one_of_each.items()}
        lines = {i: made[recipe] for i, recipe in recipes.items()}
        unknown = network.unknowns.get(name)
        parameters = {name: rows * sum(unknown.parameters)} if unknown else {}
        return np.asarray(self.versions.weights(lines, len(rows), values, parameters)[1])

    def _rebuilt(self, rows: Array) -> Array:
        network, (row,) = self.case.network, rows
        spend(SECONDS_PER_NODE * len(network))
        constant = network.constants.definitions[self.name]
        if constant.parameters:
            counts = zip(constant.states, (row * sum(constant.parameters)).tolist(), strict=True)
            written: object = {"counts": dict(counts), "pseudo_count": 0}
        elif constant.is_row and constant.states:
            written = {"value": dict(zip(constant.states, row.tolist(), strict=True))}
        else:
            written = row.tolist() if constant.is_row else row.item(0)
        with contextlib.suppress(ModelError, CaseError), np.errstate(invalid="ignore"):
            case = self.case.replace(
                network=network.with_constants({self.name: written}), actions={}
            )
            found = joint(case, ends(case), self.memory)
            return found.weights(found)[1:]
        return np.full(1, np.nan)
