"""Where the cards and arrows go. Only a change of structure changes that."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bayesnet_odds.model.network import Network
from bayesnet_odds.views.network.graph import Graph

WIDTH = 164
"""Of a card, in pixels."""

_MARGIN, _PER_INCH = 14, 72
_LEAVES_IN_A_COLUMN = 7


class Arrow(NamedTuple):
    """An arrow between two cards, by their places. An indirect one runs through hidden nodes."""

    tail: int
    head: int
    is_indirect: bool


class Layout(NamedTuple):
    """The top left corner of each card, and an SVG path for each arrow."""

    width: int
    height: int
    corners: list[tuple[int, int]]
    paths: list[tuple[Arrow, str]]


def arrows_among(network: Network, names: Sequence[str]) -> tuple[Arrow, ...]:
    """Return the arrows between some nodes, and enough others to show every path between them."""
    places = {name: place for place, name in enumerate(names)}
    direct = [(p, name) for name in names for p in network[name].parents if p in places]
    arrows = [Arrow(places[tail], places[head], False) for tail, head in direct]
    if len(names) < len(network):
        import networkx as nx

        paths = [(above, name) for name in names for above in _shown_above(network, name, places)]
        needed = nx.transitive_reduction(nx.DiGraph(paths)).edges - set(direct)
        arrows += sorted(Arrow(places[tail], places[head], True) for tail, head in needed)
    return tuple(arrows)


def _shown_above(network: Network, name: str, shown: Collection[str]) -> set[str]:
    """Return the first shown node on each way up from a node."""
    parents = network.graph.pred
    seen, queue = set(parents[name]), list(parents[name])
    for node in queue:
        if node not in shown:
            queue += [parent for parent in parents[node] if parent not in seen]
            seen.update(parents[node])
    return seen.intersection(shown)


@functools.lru_cache(32)
def lay_out(heights: tuple[int, ...], arrows: tuple[Arrow, ...]) -> Layout:
    """Have Graphviz place cards of some heights, with the arrows pointing right."""
    columns = _columns_of_leaves(arrows)
    dot = [
        "digraph { rankdir=LR; nodesep=0.16; ranksep=0.7; mclimit=4;",
        f'node [shape=box, fixedsize=true, label="", width={WIDTH / _PER_INCH}];',
        "edge [dir=none];",
        *[f"{place} [height={height / _PER_INCH}];" for place, height in enumerate(heights)],
        *[f"{a.tail} -> {a.head} [minlen={columns.get(a.head, 1)}];" for a in arrows],
        "}",
    ]
    lines = [line.split() for line in Graph("\n".join(dot)).render("plain").decode().splitlines()]
    width, height = (float(inches) * _PER_INCH + 2 * _MARGIN for inches in lines[0][2:4])

    def point(x: str, y: str) -> tuple[float, float]:
        return float(x) * _PER_INCH + _MARGIN, height - float(y) * _PER_INCH - _MARGIN

    centres = {int(line[1]): point(*line[2:4]) for line in lines if line[0] == "node"}
    corners = [
        (round(centres[place][0] - WIDTH / 2), round(centres[place][1] - card / 2))
        for place, card in enumerate(heights)
    ]
    paths = {}
    for _, tail, head, count, *rest in (line for line in lines if line[0] == "edge"):
        points = map(point, rest[: 2 * int(count) : 2], rest[1 : 2 * int(count) : 2])
        start, *curve = (f"{x:.0f},{y:.0f}" for x, y in points)
        paths[int(tail), int(head)] = f"M{start} C{' '.join(curve)}"
    drawn = [(arrow, paths[arrow.tail, arrow.head]) for arrow in arrows]
    return Layout(math.ceil(width), math.ceil(height), corners, drawn)


def _columns_of_leaves(arrows: Sequence[Arrow]) -> dict[int, int]:
    """Spread a large fan of leaves over several columns, so that it is not one tall one."""
    degrees = Counter(place for arrow in arrows for place in arrow[:2])
    fans = defaultdict(list)
    for arrow in arrows:
        if degrees[arrow.head] == 1:
            fans[arrow.tail].append(arrow.head)
    return {
        leaf: 1 + number % math.ceil(len(leaves) / _LEAVES_IN_A_COLUMN)
        for leaves in fans.values()
        for number, leaf in enumerate(leaves)
    }
