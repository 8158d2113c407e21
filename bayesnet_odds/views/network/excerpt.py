"""The part of a network that bears on a case: small enough to draw, and honest about the rest."""

import itertools
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from bayesnet_odds.analyses.decomposition import Decomposition, Step
from bayesnet_odds.inference.active_paths import Paths, Visit, bearing_tables, hypothesis_nodes
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import NEGLIGIBLE_WEIGHT
from bayesnet_odds.views.network.folding import Fold, folds_of

if TYPE_CHECKING:
    import networkx as nx

WHOLE_UP_TO = 20
"""Nodes in a network that is always shown whole, with no instances folded."""

MOST_NODES = 26
"""That an excerpt aims at, so a network of no more is shown whole."""

MOST_BESIDE_FOLDS = 45
MOST_STEPS = 10
MOST_OTHER_CAUSES = 8
MOST_PLAIN_NODES = 80
NEGLIGIBLE = 0.02
"""Of the largest weight in the chain."""

MOST_VISITS = 100_000
"""Steps times nodes, up to which each step is judged at its own place in the chain."""

Edge = tuple[str, str]


class Arrow(NamedTuple):
    """An edge, or a run of edges through `folded` unobserved nodes.

    It is active if a table that it leads into can change a factor.
    """

    tail: str
    head: str
    is_active: bool = True
    folded: int = 0


class Excerpt(NamedTuple):
    """Some nodes of a network, in its own order, with the arrows between them and any folds."""

    network: Network
    nodes: list[str]
    arrows: list[Arrow]
    folds: Sequence[Fold] = ()


def excerpt_of_network(network: Network, centre: Iterable[str], whole: bool) -> Excerpt:
    """Return a network or, if it is large, the nodes nearest `centre` or its busiest node."""
    graph, centre = network.graph, list(centre)
    if not whole and (folded := _with_folds(network, {}, set(centre), network)):
        return folded
    shown = dict.fromkeys(network)
    if not whole and len(network) > MOST_PLAIN_NODES:
        queue = centre or [max(network, key=lambda node: len(graph.succ[node]))]
        shown = dict.fromkeys(queue)
        for node in queue:
            near = [other for other in (*graph.pred[node], *graph.succ[node]) if other not in shown]
            shown.update(dict.fromkeys(near))
            queue += near
        shown = dict.fromkeys(queue[: MOST_PLAIN_NODES // 2])
    arrows = [Arrow(tail, head) for tail, head in graph.edges if tail in shown and head in shown]
    return Excerpt(network, [node for node in network if node in shown], arrows)


def excerpt_of_result(
    result: Decomposition,
    whole: bool,
    steps: Collection[str] = (),
    nodes: Collection[str] = (),
    any_order: bool = False,
) -> Excerpt:
    """Return the hypotheses, the steps that matter, the paths that join them, and other causes.

    `steps` and `nodes` are shown whatever their weight, and leave room for few others. With
    `any_order`, an arrow is active if it bears on the factor of any subset of the steps.
    """
    case, graph = result.case, result.case.network.graph
    is_whole = whole or len(graph) <= MOST_NODES
    bearing = _bearing(case, any_order)
    weights = {
        node: abs(step.weight or 0) for step in result.steps for node in case.steps[step.name]
    }
    needed = {*hypothesis_nodes(case), *nodes, *(case.steps[step][0] for step in steps)}
    if not whole and (short := _with_folds(case.network, weights, needed, bearing)):
        return short
    shown = set(graph if is_whole else hypothesis_nodes(case))
    chosen = [step.name for step in _steps_that_matter(result.steps)]
    wanted = [] if is_whole else [*steps, *(chosen[:2] if steps else chosen)]
    has_trail = False
    for step in dict.fromkeys(wanted):
        trail = _trail(case, step)
        more = _with_groups(case, shown | trail | set(case.steps[step]))
        if not has_trail or step in steps or len(more) - len(_foldable(case, more)) <= MOST_NODES:
            shown, has_trail = more, has_trail or len(trail) > 1
    for node in nodes:  # each with a way down to a finding, so that it does not hang loose
        for step in steps:
            shown.update([node], *_way_down(graph, node, case.steps[step], graph))
    if not is_whole:
        beside = [g for g in case.given if not shown.isdisjoint([*graph.pred[g], *graph.succ[g]])]
        shown.update(beside[:4])
        shown = _with_other_causes(case, shown, bearing)
    folded = set() if is_whole else _foldable(case, shown).difference(nodes)
    if len(shown) <= WHOLE_UP_TO // 2:  # there is room for the nodes that stand alone
        folded = {n for n in folded if not folded.isdisjoint([*graph.pred[n], *graph.succ[n]])}
    drawn = [node for node in graph if node in shown and node not in folded]
    return Excerpt(case.network, drawn, _arrows(graph, drawn, shown, folded, bearing))


def _with_folds(
    network: Network, weights: Mapping[str, float], needed: set[str], bearing: Container[str]
) -> Excerpt | None:
    """Return the whole network with its like instances folded, if that makes it small enough."""
    folds = folds_of(network, weights, needed) if len(network) > WHOLE_UP_TO else []
    drawn_as = {node: fold.name for fold in folds for node in fold.nodes}
    if not folds or len(network) - len(drawn_as) > MOST_BESIDE_FOLDS:
        return None
    edges: dict[Edge, bool] = {}
    for node in network.nodes:
        for parent in node.parents:
            edge = drawn_as.get(parent, parent), drawn_as.get(node.name, node.name)
            edges[edge] = edges.get(edge, False) or node.name in bearing
    arrows = [Arrow(*edge, is_active) for edge, is_active in edges.items() if edge[0] != edge[1]]
    return Excerpt(network, [node for node in network if node not in drawn_as], arrows, folds)


def _steps_that_matter(steps: tuple[Step, ...]) -> list[Step]:
    ranked = sorted(steps, key=lambda step: -round(abs(step.weight or 0), 9))
    if len(ranked) <= MOST_STEPS // 2:
        return ranked
    sizes = [abs(step.weight or 0) for step in ranked]
    least = max(
        NEGLIGIBLE_WEIGHT, NEGLIGIBLE * next((size for size in sizes if size < float("inf")), 0)
    )
    return ranked[: max(1, min(MOST_STEPS, sum(size >= least for size in sizes)))]


def _with_groups(case: Case, nodes: set[str]) -> set[str]:
    """Add the fellows of any grouped finding, as a group has one factor; or a few of many."""
    touched = [group for group in case.groups.values() if not nodes.isdisjoint(group)]
    crowds = {node for group in touched for node in group[MOST_STEPS:]}
    return nodes.union(*touched) - crowds.difference(hypothesis_nodes(case))


def _with_other_causes(case: Case, shown: set[str], bearing: Container[str]) -> set[str]:
    """Add the parents that compete to explain what is shown, nearest first, while there is room.

    A path from the hypotheses shows how they explain a finding. The other side's explanation comes
    in by the other parents along that path.
    """
    graph, shown = case.network.graph, set(shown)
    queue = [node for node in graph if node in shown]
    room = min(MOST_OTHER_CAUSES, MOST_NODES - len(shown) + len(_foldable(case, shown)))
    for node in queue:
        for parent in graph.pred[node] if node in bearing else ():
            more = _with_groups(case, {parent}) - shown
            if parent in bearing and parent not in shown and len(more) <= room:
                shown, room = shown | more, room - len(more)
                queue.append(parent)
    return shown


def _trail(case: Case, step: str) -> set[str]:
    """Return the nodes on a shortest active path from the hypotheses to a step.

    Paths are judged as the step's factor is: with the earlier steps known, but no later one.
    """
    earlier = itertools.takewhile(lambda name: name != step, case.steps)
    known = {**case.given, **{n: case.evidence[n] for name in earlier for n in case.steps[name]}}
    sources = hypothesis_nodes(case)
    trail: set[str] = set()
    for node in case.steps[step][:MOST_STEPS]:
        paths = Paths(case.network, known)
        before = paths.walk(Visit(source, True) for source in sources)
        visit = next((visit for visit in before if visit.node == node), None)
        while visit:
            trail.add(visit.node)
            visit = before[visit]
        known[node] = case.evidence[node]
    return trail


def _bearing(case: Case, any_order: bool) -> set[str]:
    """Return the nodes whose tables can change the factor of a step."""
    if any_order or len(case.steps) * len(case.network) > MOST_VISITS:
        return bearing_tables(case, case.given, case.evidence)
    known, tables = dict(case.given), set()
    for nodes in case.steps.values():
        tables |= bearing_tables(case, known, nodes)
        known.update({node: case.evidence[node] for node in nodes})
    return tables


def _way_down(
    graph: "nx.DiGraph[str]", top: str, ends: Container[str], through: Container[str]
) -> list[Edge]:
    """Return the edges from a node down to the nearest of `ends`."""
    routes: dict[str, list[Edge]] = {top: []}
    queue = [top]
    for node in queue:
        if node in ends:
            return routes[node]
        for child in graph.succ[node]:
            if child in through and child not in routes:
                routes[child] = [*routes[node], (node, child)]
                queue.append(child)
    return []


def _foldable(case: Case, shown: set[str]) -> set[str]:
    """Return the unobserved nodes that only pass one arrow on."""
    graph = case.network.graph
    marked = {*case.evidence, *case.given, *hypothesis_nodes(case)}
    return {
        node
        for node in shown - marked
        if len(shown.intersection(graph.pred[node])) == 1
        and len(shown.intersection(graph.succ[node])) == 1
    }


def _arrows(
    graph: "nx.DiGraph[str]", nodes: list[str], shown: set[str], folded: set[str], bearing: set[str]
) -> list[Arrow]:
    arrows = []
    for tail in nodes:
        for head in (child for child in graph.succ[tail] if child in shown):
            is_active, count = head in bearing, 0
            while head in folded:
                (following,) = shown.intersection(graph.succ[head])
                is_active = is_active or following in bearing
                head, count = following, count + 1
            arrows.append(Arrow(tail, head, is_active, count))
    return arrows
