"""The sensitivity to each number that is written in the distribution of a measurement or prior."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.sensitivity.entry import (
    Condition,
    Entry,
    from_log_odds,
    span_of,
    to_log_odds,
)
from bayesnet_odds.analyses.sensitivity.reweighing import Parts
from bayesnet_odds.analyses.sensitivity.reweighing_arguments import (
    ArgumentEdit,
    WrittenRow,
    written_rows,
)
from bayesnet_odds.analyses.sensitivity.search import Search
from bayesnet_odds.engine.resources.allowance import paced
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.inference.notes import nodes_words
from bayesnet_odds.model.distributions import FAMILIES, Distribution
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.origins import origin_of

CONCENTRATION = "concentration"
"""Of a beta prior, a + b; of a gamma prior, its shape. It moves while the mean stays."""

# Where to look for a tipping point: in log odds or standard deviations, from the number.
_FINE_STEPS = np.linspace(-12, 12, 193)
_FEW_STEPS = np.array([-12, -6, -3, -1.5, -0.7, 0.7, 1.5, 3, 6, 12])


class Argument(NamedTuple):
    """A number in one `row` of some `nodes`, which are all the instances of one template's node.

    It stands at one of the row's `places`, or scales two together. A number that can be negative
    moves in steps of `unit`.
    """

    nodes: list[Node]
    row: WrittenRow
    name: str
    places: tuple[int, ...]
    value: float
    least: float
    most: float
    unit: float = 0.0

    def moved(self, steps: Array) -> Array:
        """Return the values at some distances: in units, or else in log odds."""
        if self.unit:
            return self.value + self.unit * steps
        is_ratio = math.isinf(self.most)
        centre = np.nan_to_num(to_log_odds(np.array(self.value), is_ratio), posinf=7, neginf=-7)
        return from_log_odds(centre + steps, is_ratio)

    def span(self, spread: float) -> tuple[float, float]:
        if self.unit:
            shift = self.unit * math.log(spread)
            return self.value - shift, self.value + shift
        # A prior's width goes as the root of its concentration.
        spread = spread**2 if self.name == CONCENTRATION else spread
        return span_of(self.value, spread, math.isinf(self.most))

    def numbers_at(self, x: Array) -> dict[int, Array]:
        """Return what stands at each of its places, for some values of it."""
        if self.name != CONCENTRATION:
            return {self.places[0]: x}
        return {place: self.row.numbers[place] * x / self.value for place in self.places}


def arguments_of(network: Network) -> Iterator[Argument]:
    """Yield every argument that is written as a number, other than the n of a binomial."""
    alike = defaultdict(list)
    for node in network.nodes:
        if node.definition.is_continuous:
            alike[origin_of(network, node.name) or node.name].append(node)
    for nodes in alike.values():
        for row in written_rows(nodes[0]):
            ranges = list(FAMILIES[row.family].arguments.items())
            for place, value in row.numbers.items():
                name, (least, most) = ranges[place]
                unit = _deviation(network, row.distribution) if least < 0 else 0.0
                if name != "n":
                    yield Argument(nodes, row, name, (place,), value, least, most, unit)
            is_prior = nodes[0].definition.is_parameter and len(row.numbers) == 2
            if is_prior and row.family in ("beta", "gamma"):
                value = sum(row.numbers.values()) if row.family == "beta" else row.numbers[0]
                yield Argument(nodes, row, CONCENTRATION, (0, 1), value, math.ulp(0), math.inf)


def _deviation(network: Network, distribution: Distribution) -> float:
    """Return the standard deviation of a uniform or normal, or of the logarithm of a lognormal."""

    def typical(argument: float | str) -> float:
        if not isinstance(argument, str):
            return argument
        prior = network[argument].rows[0]
        return float(prior.scipy("median") if isinstance(prior, Distribution) else prior)

    first, second = map(typical, distribution.arguments)
    return abs(second - first) / math.sqrt(12) if distribution.name == "uniform" else second


def argument_entries(result: Decomposition, spread: float, threshold: float) -> list[Entry]:
    """Return one entry for each argument."""
    case, arguments = result.case, list(arguments_of(result.case.network))
    parts, entries = Parts(case, result.weight, result.memory), []
    for argument in paced(track(arguments, "Varying distributions"), len(arguments)):
        part, rest = parts.around({case.network.names[node.name] for node in argument.nodes})
        names, row = [node.name for node in argument.nodes], argument.row
        edit = ArgumentEdit(part, names, row.number, argument.numbers_at, result.memory, rest)
        search, value = Search(edit, edit.is_costly), argument.value
        span = argument.span(spread)
        if row.family == "uniform":  # an end may have no room to move one way
            low, high = np.where(np.isnan(edit(np.array(span))), value, span).tolist()
            span = low, high
        swing = search.swing(*span, result.weight)
        steps = _FEW_STEPS if edit.is_costly else _FINE_STEPS
        tipping = search.tipping(value, argument.moved(steps), math.log10(threshold))
        condition, word = _condition(case.network, argument)
        entries.append(
            Entry(
                node=names[0],
                state=argument.name,
                condition=condition,
                row=word,
                value=value,
                span=span,
                ends=swing.ends,
                low=swing.low,
                high=swing.high,
                tipping=tipping,
                least=argument.least,
                most=argument.most,
                case=case,
                weights=edit,
            )
        )
    return entries


def _condition(network: Network, argument: Argument) -> tuple[Condition, str | None]:
    node, row = argument.nodes[0], argument.row
    if row.key is None or row.line is None:
        return FrozenDict(), row.key
    return network.condition(network.variables[network.names[node.name]], row.line)


def argument_notes(network: Network) -> list[str]:
    """Name the parameters with a fixed value, and the distributions with a formula."""
    notes, nodes = [], [node for node in network.nodes if node.definition.is_continuous]
    fixed = [n.name for n in nodes if not all(isinstance(row, Distribution) for row in n.rows)]
    if fixed:
        notes.append(
            f"Where the model gives {nodes_words(network, fixed)} one fixed value, that is taken "
            "as exact, unless it is a constant."
        )
    if worked_out := [n.name for n in nodes if any(row.has_formula for row in written_rows(n))]:
        notes.append(
            f"A formula in the distribution of {nodes_words(network, worked_out)} moves only with "
            "the constants that it names."
        )
    return notes
