"""A network and its findings as numbered variables, and what a batch needs of them."""

import copy
import functools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.engine.batch import Batch, Key, Prefixes
from bayesnet_odds.engine.contraction.potential import LOGARITHMS, MOST_DYNAMIC_RANGE, Potential
from bayesnet_odds.engine.integrals.linked import LinkedSet, VariedRow, linked_sets
from bayesnet_odds.engine.noisy.arrangement import arranged
from bayesnet_odds.engine.noisy.cause_order import CauseOrder
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.variables import dynamic_range_of

# Over (all so far hold, this one holds, all now hold), where state 0 is "holds".
_AND = np.array([[[1.0, 0.0], [0.0, 1.0]], [[0.0, 1.0], [0.0, 1.0]]])


class Observation(NamedTuple):
    """A finding on a variable: its one state if it has one, and its (off, on) likelihoods.

    With no `variants`, the variable is a leaf whose table has one likelihood for each variant.
    """

    variable: int
    state: int | None
    variants: Array | None
    dynamic_range: float


@functools.lru_cache(256)
def _off_and_on(size: int, state: int) -> Array:
    variants = np.zeros((2, size))
    variants[0] = variants[1, state] = 1.0
    variants.flags.writeable = False
    return variants


class Problem:
    """Variables with their tables, findings on them, and the variables to leave unsummed.

    The network's nodes come first, by position. A root with no table, or one named in `flat`,
    gets a uniform table: the caller must know that the answer does not depend on it. A table
    whose dynamic range is `LOGARITHMS` holds logarithms.
    """

    def __init__(self, network: Network, flat: Iterable[str] = ()) -> None:
        self.network = network
        families, tables, dynamic_ranges, sizes = network.variable_columns
        self.families, self.tables = list(families), list(tables)
        self.dynamic_ranges, self.sizes = list(dynamic_ranges), list(sizes)
        self.observations: list[Observation] = []
        self.conditions: list[int] = []  # variables that are in state 0 in every row
        self.readings: dict[int, Array] = {}  # of measurements, until a parameter is integrated
        self.linked_readings: dict[int, Array] = {}  # of measurements that depend on each other
        self.varied_rows: dict[int, VariedRow] = {}  # of those measurements
        self.measured: dict[int, Array] = {}  # the readings of all measurements
        # The Dirichlet parameters of the constants from counts, until those are integrated.
        self.unknowns: dict[str, Any] = {n: u.parameters for n, u in network.unknowns.items()}
        self.constants: dict[str, Array] = {}  # the versions of any, behind those of `vary`
        self.outputs: list[int] = []
        self.slices: dict[int, int] = {}
        for root in map(network.names.__getitem__, flat):
            count = self.sizes[root]
            self.put(root, np.full(count, 1 / count), math.log10(count))

    def put(self, variable: int, table: Array, dynamic_range: float) -> None:
        """Replace a variable's table."""
        self.tables[variable], self.dynamic_ranges[variable] = table, dynamic_range
        self.sizes[variable] = table.shape[-1]

    def add(self, parents: tuple[int, ...], table: Array) -> int:
        """Add a variable whose table holds only 0 and 1."""
        variable = len(self.families)
        self.families.append((*parents, variable))
        self.sizes.append(table.shape[-1])
        self.tables.append(table)
        self.dynamic_ranges.append(0.0)
        return variable

    def vary(self, tables: Mapping[int, Array], count: int) -> None:
        """Run `count` versions of some tables at once, picked by a new first output."""
        version = self.add((), np.ones(count))
        self.outputs.insert(0, version)
        for variable, table in tables.items():
            if self.tables[variable] is self.network.variables[variable].table:  # and so not flat
                self.families[variable] = (version, *self.families[variable])
                self.put(variable, table, dynamic_range_of(table))

    def add_event(self, event: Event) -> int:
        """Add a variable whose state is 0 if an event holds, and 1 if not.

        The event's nodes are joined by AND one at a time, so the tables stay small.
        """
        link = -1
        for count, (name, states) in enumerate(event.conditions.items(), 1):
            table = _AND.take([state not in states for state in self.network.states(name)], 1)
            if event.negated and count == len(event.conditions):
                table = table[..., ::-1]
            node = self.network.names[name]
            link = self.add((node,), table[0]) if link < 0 else self.add((link, node), table)
        return link

    def condition_on(self, event: Event) -> None:
        """Make an event hold in every row of any batch: each result is joint with the event."""
        self.conditions.append(self.add_event(event))

    def observe(self, findings: Mapping[str, Finding]) -> None:
        """Add findings on the network's nodes. A batch refers to them by their order."""
        for name, finding in findings.items():
            variable = self.network.names[name]
            node = self.network.nodes[variable]
            if isinstance(finding, str) and node.is_discrete:
                self.observe_state(variable, node.states.index(finding))
            else:
                self.observe_any(variable, [finding])

    def observe_any(self, variable: int, findings: Sequence[Finding]) -> None:
        """Add a finding on a node, with a variant for each of `findings` after "off"."""
        node = self.network.nodes[variable]
        if node.definition.is_measured:
            self.measure(variable, np.array(findings, dtype=float))
        elif node.definition.is_ratio:
            self.observations.append(Observation(variable, 1, None, 0.0))
        else:
            rows = [[1.0] * len(node.states), *map(node.definition.likelihoods, findings)]
            variants = np.array(rows)
            observation = Observation(variable, None, variants, dynamic_range_of(variants))
            self.observations.append(observation)

    def observe_column(self, variable: int, column: NDArray[Any]) -> Key:
        """Add a finding with a variant for each distinct value in a column of a table.

        A value is the number of a state, or a reading; a blank is -1, or NaN. Returns the variant
        of each row, as `Cases` takes them.
        """
        node = self.network.nodes[variable]
        is_seen = column >= 0 if node.is_discrete else ~np.isnan(column)
        distinct, places = np.unique(column[is_seen], return_inverse=True)
        findings = [node.states[int(v)] if node.is_discrete else v for v in distinct.tolist()]
        self.observe_any(variable, findings)
        variants = np.zeros(len(column), dtype=np.intp)
        variants[is_seen] = places + 1
        return variants

    def all_on(self) -> Prefixes:
        """Return the batch of one row, with every finding on."""
        return Prefixes([0] * len(self.observations), 0, 1)

    def measure(self, variable: int, readings: Array) -> None:
        """Add a finding on a measurement, with a variant for each reading after "off"."""
        self.observations.append(Observation(variable, 1, None, 0.0))
        self.measured[variable] = readings
        if variable in self.network.linked_measurements:
            self.linked_readings[variable] = readings
        elif self.parameter_of(variable) is None:
            self.put(variable, self.log_densities(variable, readings), LOGARITHMS)
        else:
            self.readings[variable] = readings

    def parameter_of(self, measurement: int) -> int | None:
        """Return the parameter among a measurement's parents."""
        *parents, _ = self.network.variables[measurement].family
        return parents[-1] if parents and not self.network.nodes[parents[-1]].is_discrete else None

    def log_densities(self, variable: int, readings: Array, points: Array | None = None) -> Array:
        """Return a measurement's table, at some `points` of its parameter if it has one."""
        source = self.network.variables[variable]
        at = math.nan if points is None else points[:, None]
        logs = np.zeros((len(source.rows or ()), *np.shape(at)[:1], 1 + len(readings)))
        for line, row in zip(logs, source.rows or (), strict=True):
            line[..., 1:] = row.value.log_density(readings, at)
        return np.asarray(logs[source.owners])

    def observe_state(self, variable: int, state: int) -> None:
        """Add the finding that a variable is in one state."""
        variants = _off_and_on(self.sizes[variable], state)
        self.observations.append(Observation(variable, state, variants, 0.0))

    def copy(self) -> "Problem":
        """Return a problem that can be added to without changing this one."""
        problem = copy.copy(self)
        parts = vars(self).items()
        vars(problem).update({k: v.copy() for k, v in parts if isinstance(v, list | dict)})
        return problem


class Subproblem:
    """The part of a problem that a batch needs: one potential for each variable in `kept`.

    A finding that is off throughout is pruned with its ancestors, one that is on throughout has
    its variable sliced out, and one on a leaf folds into the leaf's table.
    """

    varied: Sequence[int] = ()
    """The variables by whose tables the sum is to be differentiated."""
    cause_order: CauseOrder | None = None
    last: frozenset[int] = frozenset()
    """The variables that a plan must eliminate after all the others."""

    linked: Mapping[int, LinkedSet] = {}
    """Sets of measurements, each of whose densities is the potential of one of its members."""

    seconds = overhead = 0.0
    """The time that goes on contractions within `potentials`, and the part of it that is Python."""

    def __init__(self, problem: Problem, batch: Batch, extra: Iterable[int] = ()) -> None:
        assert not problem.unknowns, "the unknowns must be integrated first, or they are plugged in"
        self.problem, self.batch, self.sizes = problem, batch, problem.sizes
        self.families, findings, self.cause_order = arranged(problem, batch, extra)
        families, sizes, outputs = self.families, problem.sizes, problem.outputs
        self.fixed = fixed = dict(problem.slices)
        self.weighted: dict[int, tuple[Observation, Key | None]] = {}
        self.kept = kept = [*outputs, *extra]
        if readings := problem.linked_readings:
            switched = zip(problem.observations, batch.switches(), strict=True)
            switches = {observation.variable: switch for observation, switch in switched}
            self.linked = linked_sets(
                problem.network, batch, readings, switches, problem.varied_rows
            )
            findings = [pair for pair in findings if pair[0].variable not in readings]
            families = list(families)
            for variable, linked in self.linked.items():
                families[variable] = (*linked.parents, variable)
                kept.append(variable)
        for observation, switch in findings:
            if switch is False:
                continue
            variable, state = observation.variable, observation.state
            kept.append(variable)
            if switch is not True:
                self.weighted[variable] = observation, switch
            elif state is None or variable in outputs:
                self.weighted[variable] = observation, None
            else:
                fixed[variable] = state
        for variable in problem.conditions:
            kept.append(variable)
            fixed[variable] = 0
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
        switching = {variable for variable, (_, key) in self.weighted.items() if key is not None}
        self.switch_counts = [int(variable in switching) for variable in kept]
        for number, variable in enumerate(kept) if self.linked else ():
            if variable in self.linked:
                self.linked[variable].check_size(self.scopes[number])
                self.switch_counts[number] = len(self.linked[variable].switching)

    def most_variants(self) -> list[int]:
        """Bound the variants of a product of 0, 1, 2, ... potentials that switch."""
        bounds = self.batch.most_variants()
        return bounds + bounds[-1:] * sum(self.switch_counts)  # as one finding may be in several

    def shapes(self) -> Hashable:
        """Return all that a plan may know of the variables."""
        return tuple(self.scopes), tuple(self.sizes), tuple(self.problem.outputs)

    def weight(self) -> int:
        """Measure the room that a plan and its `shapes` take in the cache, in potentials."""
        return 4 + len(self.scopes) + (len(self.sizes) + len(self.problem.observations)) // 32

    def sliced(self, slices: Mapping[int, int]) -> "Subproblem":
        """Return the term of the sum in which some variables are in given states."""
        problem = copy.copy(self.problem)
        problem.slices = {**problem.slices, **slices}
        return Subproblem(problem, self.batch)

    def potentials(self) -> list[Potential]:
        """Build the potentials, with the shapes that `scopes` and `switch_counts` give."""
        return list(map(self.potential, range(len(self.kept))))

    def potential(self, number: int) -> Potential:
        """Build one of the potentials."""
        variable, scope = self.kept[number], list(self.scopes[number])
        if variable in self.linked:
            return self.linked[variable].potential(self.scopes[number], self.fixed)
        table, dynamic_range = self.table(variable), self.problem.dynamic_ranges[variable]
        if variable in self.weighted:
            return self._weighted(variable, scope, table, dynamic_range)
        return Potential(scope, table[None], dynamic_range)

    def table(self, variable: int) -> Array:
        """Return a variable's table, with the fixed variables sliced out."""
        table, fixed = self.problem.tables[variable], self.fixed
        if fixed and not fixed.keys().isdisjoint(family := self.families[variable]):
            return table[(*[fixed.get(member, slice(None)) for member in family], ...)]
        return table

    def _weighted(
        self, variable: int, scope: list[int], table: Array, dynamic_range: float
    ) -> Potential:
        """Multiply a variable's table by the variants of its finding."""
        observation, key = self.weighted[variable]
        if observation.variants is None:
            return Potential(scope, np.moveaxis(table, -1, 0), dynamic_range, key)
        variants = observation.variants if key is not None else observation.variants[1:]
        if variable in self.fixed:
            variants, table = variants[:, self.fixed[variable], None], table[..., None]
        is_summed = variable in self.fixed or variable not in self.inner
        shape = (-1, *table.shape[: table.ndim - is_summed])
        table = table.reshape(-1, table.shape[-1])
        dynamic_range += observation.dynamic_range
        if dynamic_range > MOST_DYNAMIC_RANGE:
            with np.errstate(divide="ignore"):
                values = np.log(variants[:, None]) + np.log(table)
            values = np.logaddexp.reduce(values, axis=-1) if is_summed else values
            return Potential(scope, values.reshape(shape), LOGARITHMS, key)
        values = variants.dot(table.T) if is_summed else variants[:, None] * table
        return Potential(scope, values.reshape(shape), dynamic_range, key)
