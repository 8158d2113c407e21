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
_CARDS_IN_A_COLUMN = 7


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


def lay_out(heights: Sequence[int], arrows: Sequence[Arrow]) -> Layout:
    """Place cards of some heights. Those with no arrow go below the rest, and move none of them."""
    joined = sorted({place for arrow in arrows for place in arrow[:2]})
    width, height, corners, paths = _MARGIN, _MARGIN, {}, []
    if joined:
        drawn = _lay_out_joined(tuple((place, heights[place]) for place in joined), tuple(arrows))
        width, height, paths = drawn.width, drawn.height, drawn.paths
        corners = dict(zip(joined, drawn.corners, strict=True))
    loose = [place for place in range(len(heights)) if place not in corners]
    pitch = WIDTH + _MARGIN
    in_a_row = max(4, (width - _MARGIN) // pitch, math.isqrt(len(loose)))
    for start in range(0, len(loose), in_a_row):
        row = loose[start : start + in_a_row]
        corners |= {place: (_MARGIN + i * pitch, height) for i, place in enumerate(row)}
        width = max(width, _MARGIN + len(row) * pitch)
        height += max(heights[place] for place in row) + _MARGIN
    return Layout(width, height, [corners[place] for place in range(len(heights))], paths)


@functools.lru_cache(32)
def _lay_out_joined(cards: tuple[tuple[int, int], ...], arrows: tuple[Arrow, ...]) -> Layout:
    """Have Graphviz lay out cards, each a place and a height, with the arrows pointing right."""
    out = _columns_outwards(arrows)
    dot = [
        "digraph { rankdir=LR; nodesep=0.14; ranksep=0.7; mclimit=4;",
        'ratio=compress; size="1000,8";',  # take out the slack, down to the height of a screen
        f'node [shape=box, fixedsize=true, label="", width={WIDTH / _PER_INCH}];',
        "edge [dir=none, headport=w];",
        *[f"{place} [height={height / _PER_INCH}];" for place, height in cards],
        *[f"{a.tail} -> {a.head} [minlen={1 + out[a.tail] + out[a.head]}];" for a in arrows],
        "}",
    ]
    lines = [line.split() for line in Graph("\n".join(dot)).render("plain").decode().splitlines()]
    width, height = (float(inches) * _PER_INCH + 2 * _MARGIN for inches in lines[0][2:4])

    def point(x: str, y: str) -> tuple[float, float]:
        return float(x) * _PER_INCH + _MARGIN, height - float(y) * _PER_INCH - _MARGIN

    centres = {int(line[1]): point(*line[2:4]) for line in lines if line[0] == "node"}
    corners = [
        (round(centres[place][0] - WIDTH / 2), round(centres[place][1] - card / 2))
        for place, card in cards
    ]
    paths = {}
    for _, tail, head, count, *rest in (line for line in lines if line[0] == "edge"):
        points = map(point, rest[: 2 * int(count) : 2], rest[1 : 2 * int(count) : 2])
        start, *curve = (f"{x:.0f},{y:.0f}" for x, y in points)
        paths[int(tail), int(head)] = f"M{start} C{' '.join(curve)}"
    drawn = [(arrow, paths[arrow.tail, arrow.head]) for arrow in arrows]
    return Layout(math.ceil(width), math.ceil(height), corners, drawn)


def _columns_outwards(arrows: Sequence[Arrow]) -> Counter[int]:
    """Move leaves to the right and roots to the left, where they would make one tall column."""
    import networkx as nx

    graph = nx.DiGraph([arrow[:2] for arrow in arrows])
    most = max(_CARDS_IN_A_COLUMN, math.sqrt(2 * len(graph)))
    # As Graphviz will have it, more or less: a cause stands just before its nearest effect.
    layers = enumerate(nx.topological_generations(graph.reverse()))
    depth = {place: number for number, layer in layers for place in layer}
    crowds = defaultdict(list)
    for place in sorted(graph, key=graph.degree, reverse=True):  # so that few arrows are long
        if not graph.succ[place]:
            crowds["leaves", min(depth[parent] for parent in graph.pred[place])].append(place)
        elif not graph.pred[place]:
            crowds["roots", depth[place]].append(place)
    outwards = Counter[int]()
    for crowd in crowds.values():
        columns = math.ceil(len(crowd) / most)
        for number, place in enumerate(crowd, 1):
            outwards[place] = (number * columns - 1) // len(crowd)
    return outwards
