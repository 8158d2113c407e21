"""Draw every node: the ancestors of the findings backwards, and then the others forwards."""

import graphlib
from collections.abc import Collection, Mapping

import numpy as np

from bayesnet_odds.engine.batch import Key
from bayesnet_odds.engine.contraction.potential import LOGARITHMS
from bayesnet_odds.engine.integrals.jacobi import dirichlet_draws
from bayesnet_odds.engine.integrals.linked import connected
from bayesnet_odds.engine.integrals.quadrature import refined_grids
from bayesnet_odds.engine.problem import Problem, Subproblem
from bayesnet_odds.engine.sampling.numbers import (
    Numbers,
    draw_forwards,
    draw_linked,
    draw_parameter,
    row_of_each_draw,
)
from bayesnet_odds.engine.sampling.states import (
    BLOCK,
    BackwardSampler,
    States,
    line_of_each_row,
    pick,
    relative_weights,
)
from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing


class Simulator:
    """Draws the nodes of a problem's network, given all its findings and conditions.

    Each draw has its own value of each counted constant. One that the findings say nothing about
    is drawn from its prior. The others become variables over their points, as in any sum.

    Attributes
    ----------
    is_possible
        Whether the findings have a probability above 0, as they must for `draw`.
    """

    def __init__(self, problem: Problem, memory: float | None = None) -> None:
        self._problem = problem = problem.copy()
        self._network = network = problem.network
        batch = problem.all_on()
        above = self._ancestors([*problem.conditions, *(o.variable for o in problem.observations)])
        self._linked = connected(
            {v: p for v, p in network.linked_measurements.items() if v in above}
        )
        informed = self._informed(above)
        self._free = {n: u for n, u in network.unknowns.items() if n not in informed}
        problem.unknowns = {n: u for n, u in problem.unknowns.items() if n in informed}
        wanted = [v for v, used in network.unknown_degrees.items() if informed.intersection(used)]
        self._refuse_unread(wanted, above)
        self._grids = refined_grids(problem, batch, memory, wanted)
        problem.readings = {}
        self._subproblem = Subproblem(problem, batch)
        self._sampler = BackwardSampler(self._subproblem, memory)
        self.is_possible = self._sampler.is_possible
        parents = {variable: self._parents(variable) for variable in range(len(problem.families))}
        parents |= {v: self._subproblem.families[v][:-1] for v in parents if self._has_states(v)}
        self._order = list(graphlib.TopologicalSorter(parents).static_order())

    def draw(self, rows: int, rng: np.random.Generator) -> dict[str, Array | Key]:
        """Return each node's states, by number, or its values. A likelihood ratio has neither."""
        network, readings = self._network, self._problem.measured
        constants = {
            name: unknown.value(dirichlet_draws(np.array(unknown.parameters), rows, rng))
            for name, unknown in self._free.items()
        }
        states = self._sampler.draw(rows, rng)
        numbers: Numbers = {v: np.full(rows, reading[0]) for v, reading in readings.items()}
        numbers |= {grid.parameter: draw_parameter(grid, states, rng) for grid in self._grids}
        for members in self._linked:
            if not readings.keys() >= set(members):
                numbers |= draw_linked(network, members, readings, states, rows, rng)
        for variable in self._order:
            uses = network.unknown_degrees.get(variable, ())
            used = {name: constants[name] for name in uses if name in constants}
            if self._has_states(variable):
                if variable not in states:
                    states[variable] = self._states(variable, states, used, rows, rng)
            elif variable not in numbers and network.nodes[variable].definition.is_continuous:
                lines = row_of_each_draw(network, variable, states, rows)
                numbers[variable] = draw_forwards(network, variable, lines, numbers, used, rng)
                self._check_range(variable, numbers[variable])
        return {
            node.name: states[variable] if node.is_discrete else numbers[variable]
            for variable, node in enumerate(network.nodes)
            if not node.definition.is_ratio
        }

    def _states(
        self,
        variable: int,
        states: States,
        constants: Mapping[str, Array],
        rows: int,
        rng: np.random.Generator,
    ) -> Key:
        """Draw a variable given its parents, and given any finding of its own."""
        problem, subproblem = self._problem, self._subproblem
        lines = line_of_each_row(subproblem.families[variable][:-1], problem.sizes, states, rows)
        if constants:
            weights, lines = self._own_lines(variable, lines, constants), np.arange(rows)
        else:
            weights = problem.tables[variable].reshape(-1, problem.sizes[variable])
        if problem.dynamic_ranges[variable] == LOGARITHMS:
            weights = relative_weights(weights)
        if variable in subproblem.weighted:
            likelihoods = np.asarray(subproblem.weighted[variable][0].variants)[1]
            with np.errstate(divide="ignore"):
                weights = relative_weights(np.log(weights) + np.log(likelihoods))
        return pick(weights, lines, rng)

    def _own_lines(self, variable: int, lines: Key, constants: Mapping[str, Array]) -> Array:
        """Return the line of a table that each draw uses, at its own values of the constants."""
        source = self._network.variables[variable]
        lines = lines if source.owners is None else source.owners.ravel()[lines].astype(np.intp)
        found, step = np.empty((len(lines), source.table.shape[-1])), 1 + BLOCK // source.table.size
        for start in range(0, len(lines), step):
            part = slice(start, start + step)
            versions = self._network.lines_at(variable, {n: v[part] for n, v in constants.items()})
            found[part] = versions[np.arange(len(versions)), lines[part]]
        self._check_range(source.node, found)
        return found

    def _has_states(self, variable: int) -> bool:
        return variable >= len(self._network) or self._network.nodes[variable].is_discrete

    def _parents(self, variable: int) -> tuple[int, ...]:
        linked = self._network.linked_measurements.get(variable, ())
        return (*self._problem.families[variable][:-1], *linked)

    def _ancestors(self, variables: list[int]) -> set[int]:
        seen = set(variables)
        for variable in variables:  # grows as it goes
            parents = set(self._parents(variable)) - seen
            seen |= parents
            variables += parents
        return seen

    def _informed(self, above: Collection[int]) -> set[str]:
        """Return the unknowns that the variables `above` the findings use, or share a row with."""
        uses = self._network.unknown_degrees
        informed = {name for variable in uses.keys() & above for name in uses[variable]}
        while more := {n for used in uses.values() if informed & {*used} for n in used} - informed:
            informed |= more
        return informed

    def _refuse_unread(self, users: list[int], above: Collection[int]) -> None:
        """A constant's points serve for sums, but a number drawn from them would show them."""
        for variable in users:
            if variable not in above and not self._has_states(variable):
                node, names = self._network.nodes[variable], self._network.unknown_degrees[variable]
                if node.definition.is_continuous:
                    raise CaseError(
                        f"{node.name} cannot be drawn exactly, as it names {listing(list(names))}, "
                        "whose counts the findings add to; give that constant a fixed value, or "
                        "make it a parameter node",
                        *("nodes", node.name, node.kind),
                    )

    def _check_range(self, position: int, drawn: Array) -> None:
        if not np.isfinite(drawn).all():
            node = self._network.nodes[position]
            raise CaseError(
                f"some draws of {node.name} are out of range, or too large for double precision; "
                "rescale its numbers, or bound its formulas with min or max",
                *("nodes", node.name, node.kind),
            )
