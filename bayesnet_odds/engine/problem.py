"""A network and its findings as numbered variables, and what a batch needs of them."""

import copy
import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from bayesnet_odds.engine.batch import Batch, Key
from bayesnet_odds.engine.potential import LOGARITHMS, MOST_REACH, Potential
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding, likelihoods
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network

# Over (all so far hold, this one holds, all now hold), where state 0 is "holds".
_AND = np.array([[[1.0, 0.0], [0.0, 1.0]], [[0.0, 1.0], [0.0, 1.0]]])
_EVERYTHING = slice(None)


class Observation(NamedTuple):
    """A finding on a variable: its one state if it has one, and its (off, on) likelihoods."""

    variable: int
    state: int | None
    variants: Array
    reach: float


class Problem:
    """Variables with their tables, findings on them, and the variables to leave unsummed.

    The network's nodes come first, by position. A root with no table, or one named in `flat`,
    gets a uniform table: the caller must know that the answer does not depend on it.
    """

    def __init__(self, network: Network, flat: Iterable[str] = ()) -> None:
        self.network = network
        self.families = list(network.families)
        self.sizes = [len(node.states) for node in network.nodes]
        self.tables: list[Array] = [node.table for node in network.nodes]
        self.smallest = list(network.smallest)
        self.observations: list[Observation] = []
        self.outputs: list[int] = []
        self.slices: dict[int, int] = {}
        for name in (*flat, *network.without_prior):
            root = network.names[name]
            self.smallest[root] = 1 / self.sizes[root]
            self.tables[root] = np.full(self.sizes[root], self.smallest[root])

    def add(self, parents: tuple[int, ...], table: Array) -> int:
        """Add a variable whose table holds only 0 and 1."""
        variable = len(self.families)
        self.families.append((*parents, variable))
        self.sizes.append(table.shape[-1])
        self.tables.append(table)
        self.smallest.append(1.0)
        return variable

    def add_event(self, event: Event) -> int:
        """Add a variable whose state is 0 if an event holds, and 1 if not.

        It ends a chain with one link for each node, so many nodes cost no product of states.
        """
        link = -1
        for count, (name, states) in enumerate(event.conditions.items(), 1):
            table = _AND.take([state not in states for state in self.network.states(name)], 1)
            if event.negated and count == len(event.conditions):
                table = table[..., ::-1]
            node = self.network.names[name]
            link = self.add((node,), table[0]) if link < 0 else self.add((link, node), table)
        return link

    def observe(self, findings: Mapping[str, Finding]) -> None:
        """Add findings on the network's nodes. A batch refers to them by their order."""
        for name, finding in findings.items():
            variable = self.network.names[name]
            states = self.network.nodes[variable].states
            if isinstance(finding, str):
                self.observe_state(variable, states.index(finding))
            else:
                weights = likelihoods(finding, states)
                reach = max(abs(math.log10(weight)) for weight in weights if weight)
                variants = np.array([[1.0] * len(states), weights])
                self.observations.append(Observation(variable, None, variants, reach))

    def observe_state(self, variable: int, state: int) -> None:
        """Add the finding that a variable is in one state."""
        variants = np.zeros((2, self.sizes[variable]))
        variants[0] = variants[1, state] = 1.0
        self.observations.append(Observation(variable, state, variants, 0.0))

    def copy(self) -> "Problem":
        """Return a problem that can be added to without changing this one."""
        problem = copy.copy(self)
        vars(problem).update({k: list(v) for k, v in vars(self).items() if isinstance(v, list)})
        return problem

    def sliced(self, slices: Mapping[int, int]) -> "Problem":
        """Return the term of the sum in which some variables are in given states."""
        problem = copy.copy(self)
        problem.slices = {**self.slices, **slices}
        return problem


class Piece:
    """The part of a problem that a batch needs: one potential for each variable in `kept`.

    A finding that is off throughout is pruned with its ancestors, one that is on throughout has
    its variable sliced out, and one on a leaf folds into the leaf's table.
    """

    def __init__(self, problem: Problem, batch: Batch, extra: Iterable[int] = ()) -> None:
        self.problem, self.batch = problem, batch
        families, sizes, outputs = problem.families, problem.sizes, problem.outputs
        self.fixed = fixed = dict(problem.slices)
        self.weighed: dict[int, tuple[Observation, Key | None]] = {}
        self.kept = kept = [*outputs, *extra]
        for observation, switch in zip(problem.observations, batch.switches(), strict=True):
            if switch is False:
                continue
            variable, state = observation.variable, observation.state
            kept.append(variable)
            if switch is not True:
                self.weighed[variable] = observation, switch
            elif state is None or variable in outputs:
                self.weighed[variable] = observation, None
            else:
                fixed[variable] = state
        seen = dict.fromkeys(kept)
        kept[:] = seen
        self.inner = inner = set(outputs)
        for variable in kept:  # grows as it goes, to all their ancestors
            if sizes[variable] == 1 and variable not in outputs:
                fixed[variable] = 0
            for parent in families[variable][:-1]:
                inner.add(parent)
                if parent not in seen:
                    seen[parent] = None
                    kept.append(parent)
        self.scopes = [families[v] if v in inner else families[v][:-1] for v in kept]
        if fixed:
            self.scopes = [tuple([v for v in scope if v not in fixed]) for scope in self.scopes]
        switching = {variable for variable, (_, key) in self.weighed.items() if key is not None}
        self.loads = [int(variable in switching) for variable in kept]

    def potentials(self) -> list[Potential]:
        """Build the potentials, whose shapes `scopes` and `loads` foretold."""
        problem, fixed, weighed = self.problem, self.fixed, self.weighed
        potentials = []
        for variable, scope in zip(self.kept, self.scopes, strict=True):
            table, family = problem.tables[variable], problem.families[variable]
            if fixed and not fixed.keys().isdisjoint(family):
                table = table[(*[fixed.get(member, _EVERYTHING) for member in family], ...)]
            reach = -math.log10(problem.smallest[variable])
            if variable in weighed:
                potentials.append(self._weighed(variable, list(scope), table, reach))
            else:
                potentials.append(Potential(list(scope), table[None], reach))
        return potentials

    def _weighed(self, variable: int, scope: list[int], table: Array, reach: float) -> Potential:
        """Multiply a variable's table by the variants of its finding."""
        observation, key = self.weighed[variable]
        variants = observation.variants if key is not None else observation.variants[1:]
        if variable in self.fixed:
            variants, table = variants[:, self.fixed[variable], None], table[..., None]
        is_summed = variable in self.fixed or variable not in self.inner
        shape = (-1, *table.shape[: table.ndim - is_summed])
        table = table.reshape(-1, table.shape[-1])
        reach += observation.reach
        if reach > MOST_REACH:
            with np.errstate(divide="ignore"):
                values = np.log(variants[:, None]) + np.log(table)
            values = np.logaddexp.reduce(values, axis=-1) if is_summed else values
            return Potential(scope, values.reshape(shape), LOGARITHMS, key)
        values = variants.dot(table.T) if is_summed else variants[:, None] * table
        return Potential(scope, values.reshape(shape), reach, key)
