"""Which nodes and constants the data can teach, and why the others stay as they are."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from bayesnet_odds.analyses.fit.measurements import gaussian_family, regressors_of
from bayesnet_odds.analyses.fit.numbers import Goal
from bayesnet_odds.analyses.fit.outline import Outline
from bayesnet_odds.errors import CaseError, ModelError
from bayesnet_odds.formats.tabular.distinct_rows import Mask, Rows
from bayesnet_odds.model.formulas.parsing import looks_like_formula
from bayesnet_odds.model.inputs import texts_in
from bayesnet_odds.model.kinds.arguments import DistributionRecipe
from bayesnet_odds.model.names import candidates, listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.rows.entries import row_positions
from bayesnet_odds.model.rows.recipe import Recipe
from bayesnet_odds.model.rows.values import RowValues


class Choice(NamedTuple):
    """The `goal`, and the `taught` nodes: those that learn, and have their whole family known."""

    goal: Goal
    taught: list[int]
    lacking: dict[int, list[int]]  # for each node that could learn, the members with no column


def can_teach(node: Node) -> bool:
    """Tell whether a node's findings have probabilities that rest on no parameter."""
    is_measured = node.definition.is_measured and not any(row.parameter for row in node.rows)
    return node.is_discrete or is_measured


def family_of(network: Network, position: int) -> list[int]:
    """Return the nodes on whose values a node's numbers bear: its parents and itself."""
    above = [v for v in network.families[position][:-1] if network.nodes[v].is_discrete]
    return [*above, *regressors_of(network, position), position]


def choose(
    outline: Outline, rows: Rows, needed: Mapping[int, Mask], pseudo_count: float, update: bool
) -> Choice:
    """Decide what to learn. A column that is wholly blank teaches no child."""
    network, pools = outline.network, outline.pools
    known = {v for v in rows.columns if v not in needed or rows.has(v).any()} | {*outline.hidden}
    named, shared = _constants(outline)
    firsts = [network.names[pools.first[node.name]] for node in network.nodes]
    learnable = [v for v in range(len(network)) if _is_learnable(outline, v, shared, update)]
    differing = {firsts[v] for v in learnable if _terms(network, v) != _terms(network, firsts[v])}
    learnable = [v for v in learnable if firsts[v] not in differing]
    lacking = {v: [m for m in family_of(network, v) if m not in known] for v in learnable}
    taught = [v for v in learnable if not lacking[v]]
    learned = {firsts[v] for v in taught}
    for position in sorted(outline.unwritten):
        if firsts[position] not in learned:
            _refuse_unwritten(network, position, lacking.get(position))
    if not taught:
        raise CaseError("no node has columns for itself and all its parents; add them")
    owned = {v for v in named if firsts[network.variables[v].node] in learned}
    moved = {name for v in owned for name in named[v].values() if name in shared}
    constants = {
        variable: own
        for variable, lines in named.items()
        if (own := {line: name for line, name in lines.items() if name in moved})
    }
    pooled = {v: first for v, first in enumerate(firsts) if first in learned}
    for node in sorted({network.variables[v].node for v in constants} - {*taught}):
        if known.issuperset(family_of(network, node)):
            taught.append(node)
    goal = Goal(pooled, constants, outline.unwritten, pseudo_count, update)
    return Choice(goal, taught, {v: members for v, members in lacking.items() if members})


def _terms(network: Network, position: int) -> list[str | None]:
    return [gaussian_family(network.nodes[v]) for v in network.families[position]]


def _refuse_unwritten(network: Network, position: int, lacking: list[int] | None) -> None:
    name = network.nodes[position].name
    if lacking is None:
        raise ModelError(f"the instances of {name} differ, so write its numbers by hand")
    raise CaseError(
        f"there is no column for {listing([network.nodes[v].name for v in lacking])}, so {name} "
        "cannot be learned; add the column, name the node as hidden, or write that table by hand"
    )


def _is_learnable(outline: Outline, position: int, shared: Collection[str], update: bool) -> bool:
    """Data replace no formula, no study's counts, and no table whose instances differ."""
    network = outline.network
    node, recipe = network.nodes[position], network.variables[position].recipe
    if not outline.pools.is_poolable(node.name):
        return False
    if node.definition.is_measured:
        if isinstance(recipe, DistributionRecipe) and (
            recipe.names or any(parents for _, parents in recipe.calls)
        ):
            return False
        if position in outline.unwritten:
            _require_linear(network, position)
        elif update:
            return False  # it has no counts to add to
        return not any(row.parameter or row.name == "uniform" for row in node.rows)

    def is_kept(entry: str) -> bool:
        if not (names := candidates(entry, network.constants.names)):
            return looks_like_formula(entry) or bool(candidates(entry, node.parents))
        if update and names[0] in shared:
            return False
        bases = network.constants.degrees[names[0]]
        return any(network.constants.definitions[base].parameters for base in bases)

    has_rows = node.definition.is_learnable or node.definition.is_factored
    return has_rows and not any(map(is_kept, texts_in(node.written)))


def _require_linear(network: Network, position: int) -> None:
    name = network.nodes[position].name
    for parent in sorted(set(network.families[position]) - set(family_of(network, position))):
        raise ModelError(
            f"{name} cannot be learned from the number {network.nodes[parent].name}; make both "
            "normal or lognormal measurements, or remove the arrow"
        )


def _constants(outline: Outline) -> tuple[dict[int, dict[int, str]], set[str]]:
    """Find the rows that are each one constant, and the constants that are used in no other way."""
    network, named = outline.network, dict[int, dict[int, str]]()
    elsewhere = set(network.constants_in_logic)
    for position, variable in enumerate(network.variables):
        node = network.nodes[variable.node]
        if not isinstance(variable.recipe, Recipe) or not node.is_discrete:
            elsewhere.update(variable.degrees)
            continue
        for lines, row, terms in variable.recipe.parts:
            if name := _sole_constant(network, row, node.states):
                named.setdefault(position, {})[lines.start] = name
            else:
                elsewhere.update(*[term.degrees for term in terms])
    return named, outline.pools.named_constants - elsewhere


def _sole_constant(network: Network, row: RowValues, states: tuple[str, ...]) -> str | None:
    if len(row.named) != 1 or network.constants.definitions[name := row.named[0]].formulas:
        return None
    if row.constants:
        return name if row.is_rest_implied else None
    return None if -1 in row_positions(network.constants.values_in_formulas[name], states) else name
