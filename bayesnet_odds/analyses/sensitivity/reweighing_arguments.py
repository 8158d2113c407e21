"""The total weight as a function of the numbers in one row of a measurement or a parameter."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.sensitivity.reweighing import SECONDS_PER_NODE, in_chunks
from bayesnet_odds.engine import Problem, cost, log_joint
from bayesnet_odds.engine.contraction.potential import LOGARITHMS
from bayesnet_odds.engine.integrals.linked import MOST_DISTRIBUTIONS, VariedRow
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.engine.resources.memory import budget
from bayesnet_odds.errors import CaseError, ModelError
from bayesnet_odds.inference.d_separation import relevant_nodes
from bayesnet_odds.inference.joint import ends, joint, problem_of, under_hypotheses
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.distributions import FAMILIES, Distribution, parse_call
from bayesnet_odds.model.formulas.parsing import Formula
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.kinds.arguments import DistributionRecipe
from bayesnet_odds.model.names import candidates
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import is_number_text, parse_number

_CHUNK_BYTES, _COPIES = 2**26, 8  # of what one version needs
_FEWEST_AT_ONCE = 32  # versions of linked measurements, below which fine grids do not pay
_SECONDS_PER_DENSITY = 1e-4  # one call of scipy.stats


class WrittenRow(NamedTuple):
    """A distribution as it was written, with the arguments that are plain `numbers`, by place.

    `line` is its place in the node's rows, unless a formula over parents made several of some row.
    `distribution` is one that it gave.
    """

    number: int
    key: str | None
    line: int | None
    family: str
    numbers: dict[int, float]
    has_formula: bool
    distribution: Distribution


def _texts(node: Node) -> dict[Any, Any]:
    return dict(node.written) if isinstance(node.written, Mapping) else {None: node.written}


def written_rows(node: Node) -> Iterator[WrittenRow]:
    """Yield the rows of a continuous node that are distributions, and not fixed values."""
    texts = _texts(node)
    for number, (key, text) in enumerate(texts.items()):
        if not isinstance(text, str) or not candidates(text.partition("(")[0], FAMILIES):
            continue
        family, arguments = parse_call(text)
        numbers = {
            place: float(parse_number(argument, ModelError, signed=True))
            for place, argument in enumerate(arguments)
            if is_number_text(argument)
        }
        line = number if len(node.rows) == len(texts) else None
        made = [
            row
            for row in (node.rows if line is None else [node.rows[line]])
            if isinstance(row, Distribution) and row.name == family
            if all(row.arguments[place] == value for place, value in numbers.items())
        ]
        if made:
            for place in () if line is None else _worked_out(node, line):
                numbers[place] = float(made[0].arguments[place])
            named = [a for a in made[0].arguments if isinstance(a, str)]
            has_formula = len(numbers) + len(named) < len(arguments)
            key = None if key is None else text_of(key)
            yield WrittenRow(number, key, line, family, numbers, has_formula, made[0])


def _worked_out(node: Node, line: int) -> list[int]:
    """Return the places of the arguments that are formulas of numbers alone, such as log(5)."""
    recipe = node.variables[0].recipe
    arguments = recipe.calls[line][0].arguments if isinstance(recipe, DistributionRecipe) else ()
    return [i for i, a in enumerate(arguments) if isinstance(a, Formula) and not a.names]


@dataclass(frozen=True)
class ArgumentEdit:
    """Weighs a case with other numbers in one written `row` of some like `nodes`.

    `numbers_at` maps values of what is varied to the numbers at each place of the row. The weight
    is NaN where those make no distribution, or the evidence impossible.
    """

    case: Case
    nodes: list[str]
    row: int
    numbers_at: Callable[[Array], Mapping[int, Array]]
    memory: float | None
    rest: float = 0.0  # the weight of any findings that were left out of the case, as unaffected

    @cached_property
    def is_rebuilt(self) -> bool:
        """Whether each value needs a network of its own, as it changes more than one density."""
        network = self.case.network

        def needs_network(node: Node) -> bool:
            if network.names[node.name] in network.linked_measurements:
                return bool(network.unknowns) or len(node.rows) != len(_texts(node))
            return bool(
                node.definition.is_parameter
                or any(not network[parent].is_discrete for parent in node.parents)
                or network.variables[network.names[node.name]].recipe
            )

        return any(needs_network(network[name]) for name in self.nodes)

    @property
    def is_costly(self) -> bool:
        """Whether a grid of values costs far more than one value."""
        return self.is_rebuilt or (bool(self._linked) and self._at_once < _FEWEST_AT_ONCE)

    def __call__(self, x: Array) -> Array:
        if not self.is_costly:
            # One extreme value, past what linked readings can be weighed at, spoils a whole run.
            with contextlib.suppress(*[CaseError] if self._linked else []):
                return self.rest + in_chunks(self._together, x, self._at_once)
        return self.rest + in_chunks(self._rebuilt, x, 1)

    @cached_property
    def _linked(self) -> list[int]:
        network = self._small.network
        positions = [network.names[name] for name in self.nodes if name in network]
        return [position for position in positions if position in network.linked_measurements]

    @cached_property
    def _small(self) -> Case:
        """The case, on only the nodes that it depends on, with no template."""
        case, network = self.case, self.case.network
        needed = relevant_nodes(case)
        if len(needed) < len(network) or network.instances:
            network = Network([network.nodes[i] for i in sorted(needed)], network.constants)
        return Case(network, case.h1, case.h2, evidence=case.evidence, given=case.given)

    @cached_property
    def _at_once(self) -> int:
        case = self._small
        _, need = cost(problem_of(case), ends(case), budget(self.memory))
        most = int(min(budget(self.memory), _CHUNK_BYTES) // (_COPIES * max(1, need)))
        if self._linked:
            for linked in Subproblem(problem_of(case), ends(case)).linked.values():
                most = min(most, MOST_DISTRIBUTIONS // linked.size(linked.parents))
        return max(1, most)

    def _together(self, x: Array) -> Array:
        """Weigh all the values in one run, as versions of the densities of plain measurements."""
        case, numbers = self._small, self.numbers_at(x)
        network, is_valid = case.network, np.ones(len(x), dtype=bool)
        densities, pairs = {}, {}

        def edited(name: str) -> Distribution:
            row: Distribution = network[name].rows[self.row]
            arguments: Any = [numbers.get(place, old) for place, old in enumerate(row.arguments)]
            return row._replace(arguments=arguments)

        for position in self._linked:
            means, sds, _ = np.broadcast_arrays(*edited(network.nodes[position].name).arguments, x)
            is_valid &= np.isfinite(means) & np.isfinite(sds) & (sds > 0)
            pairs[position] = np.where(is_valid, means, 0), np.where(is_valid, sds, 1)
        for name, reading in case.findings.items():
            spend(_SECONDS_PER_DENSITY * len(network[name].rows))
            if name in self.nodes and network.names[name] not in pairs:
                assert isinstance(reading, float)  # as the node is a measurement
                row = edited(name)
                densities[network.names[name]] = row.log_density(reading)
                if row.name == "normal":  # which needs no SciPy
                    is_valid &= np.greater(row.arguments[1], 0)
                else:
                    is_valid &= ~np.isnan(row.scipy("support")[0])

        def solve(problem: Problem) -> Array:
            version = problem.add((), np.ones(len(x)))
            problem.outputs.insert(0, version)
            problem.varied_rows = {v: VariedRow(version, self.row, *pairs[v]) for v in pairs}
            for position, logs in densities.items():
                tables = np.repeat(problem.tables[position][None], len(x), axis=0)
                cells = tables.reshape(len(x), -1, 2)  # by version, parents, and off or on
                owners = np.asarray(network.variables[position].owners).ravel()
                cells[:, owners == self.row, 1] = logs[:, None]
                problem.families[position] = (version, *problem.families[position])
                problem.put(position, tables, LOGARITHMS)
            found = log_joint(problem, ends(case), self.memory)
            return found.reshape(-1, *found.shape[2:])

        rows = under_hypotheses(case, solve)
        h1, h2 = (side.reshape(2, -1) for side in (rows.h1, rows.h2))
        with np.errstate(invalid="ignore"):
            return np.where(is_valid, (h1[1] - h1[0]) - (h2[1] - h2[0]), math.nan)

    def _rebuilt(self, x: Array) -> Array:
        case, numbers = self._small, self.numbers_at(x)
        spend(SECONDS_PER_NODE * len(case.network))

        def edited(node: Node) -> Node:
            texts = _texts(node)
            key = list(texts)[self.row]
            family, arguments = parse_call(texts[key])
            for place, number in numbers.items():
                arguments[place] = repr(number.item())
            texts[key] = f"{family}({', '.join(arguments)})"
            return node.replace(**{node.kind: texts.get(None, texts)})

        with contextlib.suppress(ModelError, CaseError), np.errstate(invalid="ignore"):
            nodes = [edited(n) if n.name in self.nodes else n for n in case.network.nodes]
            case = case.replace(network=Network(nodes, case.network.constants))
            found = joint(case, ends(case), self.memory)
            return found.weights(found)[1:]
        return np.full(1, np.nan)
