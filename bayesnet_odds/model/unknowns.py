"""The constants that rest on a sample, and over which every analysis averages."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.formulas.degrees import names_in_jumps
from bayesnet_odds.model.formulas.parsing import Formula
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.rows.recipe import Recipe
from bayesnet_odds.model.variables import Variable, VariableBuilder

_PROBES = 16


class Unknown(NamedTuple):
    """A constant with the distribution Dirichlet(`parameters`), whose mean is its value.

    A number has two parameters: for itself, and for 1 less it. A row has one for each of its
    places, and a place whose parameter is 0 is always 0.
    """

    parameters: tuple[float, ...]
    is_row: bool

    def value(self, points: Array) -> Array:
        """Turn points of the simplex, on the last axis, into values for `Network.table_at`."""
        return points if self.is_row else points[..., 0]


def find_unknowns(nodes: Sequence[Node], builder: VariableBuilder) -> FrozenDict[str, Unknown]:
    """List the constants with counts, and those named in rows that have a sample size."""
    constants, found = builder.constants, {}
    if not constants:
        return FrozenDict()
    sampled: dict[str, float] = {}
    for variable in builder.variables:
        for name, size in _sampled(nodes[variable.node], variable, constants):
            sampled[name] = min(size, sampled.get(name, size))
    for name, constant in constants.definitions.items():
        parameters = constant.parameters
        if parameters is None and name in sampled:
            parameters = tuple([p * sampled[name] for p in _as_row(constants[name])])
        if parameters and np.count_nonzero(parameters) > 1:
            found[name] = Unknown(parameters, not isinstance(constants[name], float))
    for name in found.keys() & builder.in_logic:
        raise ModelError(
            f"the constant {name} rests on a sample, so {builder.in_logic[name]} is no function "
            "of its parents; write the formula as its table",
            *("nodes", builder.in_logic[name], "equals"),
        )
    recipes = {id(v.recipe): v for v in builder.variables if isinstance(v.recipe, Recipe)}
    if found:
        _refuse_jumps(nodes, builder, found)
        for variable in recipes.values():
            _probe(nodes, variable, found)
    return FrozenDict(found)


def _refuse_jumps(nodes: Sequence[Node], builder: VariableBuilder, found: Collection[str]) -> None:
    """An integral can step over a narrow window between two jumps, and not know that it did."""
    constants = builder.constants

    def check(formula: Formula, own: Collection[str], *keys: str) -> None:
        names = [name for name in names_in_jumps(formula.tree) if name not in own]
        for base in (b for name in names for b in constants.degrees.get(name, ()) if b in found):
            raise ModelError(
                f"in {keys[1]}, the formula {shown(formula.text)} may jump as {base} changes, and "
                f"{base} rests on a sample; use min or max, or give {base} a plain value",
                *keys,
            )

    for name, constant in constants.definitions.items():
        for formula in constant.formulas:
            check(formula, (), "constants", name)
    for variable in {id(v.recipe): v for v in builder.variables if v.recipe}.values():
        node = nodes[variable.node]
        for formula, own in variable.recipe.formulas if variable.recipe else ():
            check(formula, own, "nodes", node.name, node.kind)


def _as_row(value: object) -> Sequence[float]:
    if isinstance(value, float):
        return value, 1 - value
    return list(value.values()) if isinstance(value, Mapping) else value  # type: ignore[return-value]


def _sampled(node: Node, variable: Variable, constants: Constants) -> Iterator[tuple[str, float]]:
    """Yield each base constant that a row names outright, with the weight of the row's sample."""
    if node.sample_size is None or not isinstance(variable.recipe, Recipe):
        return
    sizes = np.broadcast_to(node.definition.sizes_of(variable), variable.table.shape[:-1])
    for lines, row, _ in variable.recipe.parts:
        owners = np.asarray(variable.owners)
        own = sizes[(owners >= lines.start) & (owners < lines.stop)]
        own = own + node.pseudo_count * len(node.states) if node.pseudo_count else own[own > 0]
        for name in row.named if own.size else ():
            if name in constants.degrees[name]:
                yield name, float(own.min())


def _probe(nodes: Sequence[Node], variable: Variable, unknowns: Mapping[str, Unknown]) -> None:
    """Try values from all over each unknown's range, to see that the rows stay probabilities."""
    node, recipe = nodes[variable.node], variable.recipe
    if not isinstance(recipe, Recipe) or not (used := [n for n in recipe.degrees if n in unknowns]):
        return
    rng, values = np.random.default_rng(0), {}
    for name in used:
        is_possible = np.array(unknowns[name].parameters) > 0
        weights = 10 ** rng.uniform(-9, 0, (_PROBES, len(is_possible))) * is_possible
        weights[_PROBES // 2 :] **= 0.1
        values[name] = unknowns[name].value(weights / weights.sum(axis=1, keepdims=True))
    lines, is_polynomial = recipe.lines_at(variable.lines()[None], values)
    if np.isnan(lines).any():
        where = _first_cell(nodes, variable, np.asarray(np.isnan(lines).any(axis=(0, 2))))
        raise ModelError(
            f"in the {node.kind} of {node.name}{where}, a formula is out of range for some values "
            f"of {listing(used)}, which may be anywhere from 0 to 1; bound it with min or max",
            *("nodes", node.name, node.kind),
        )
    if not is_polynomial:
        recipe.degrees = {**recipe.degrees, **dict.fromkeys(used)}


def _first_cell(nodes: Sequence[Node], variable: Variable, is_faulty: NDArray[np.bool_]) -> str:
    """Name the first combination of the parents' states whose line is faulty."""
    cells = np.argwhere(is_faulty[variable.owners])
    states = [
        f"{nodes[parent].name}={nodes[parent].states[place]}"
        for cell in cells[:1]
        for parent, place in zip(variable.family[:-1], cell, strict=True)
        if parent < len(nodes) and nodes[parent].is_discrete
    ]
    return f", where {', '.join(states)}" if states else ""
