"""Put cards and arrows on a Graphviz graph, with a legend of the marks that were used."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from bayesnet_odds.inference.active_paths import shared_unknowns
from bayesnet_odds.model.names import counted
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.origins import origin_of, template_nodes
from bayesnet_odds.model.templates.scope import Membership
from bayesnet_odds.views import theme, wording
from bayesnet_odds.views.network.cards import cell, stack, table, text
from bayesnet_odds.views.network.excerpt import Arrow, Excerpt
from bayesnet_odds.views.network.folding import Fold
from bayesnet_odds.views.network.graph import Graph
from bayesnet_odds.views.theme import COLOURS, FAINT, MUTED, PLUM, SIDES, TINTS, WHITE

# For each kind of node: its fill, its outline, and its words in the legend.
_KINDS = {
    "hypothesis": (theme.NAVY, theme.NAVY, "hypothesis"),
    "for": (TINTS[1], COLOURS[1], "finding for H1"),
    "against": (TINTS[-1], COLOURS[-1], "finding for H2"),
    "neutral": (TINTS[0], COLOURS[0], "little or no weight"),
    "evidence": (TINTS[1], COLOURS[1], "can be observed"),
    "given": (theme.STONE, MUTED, "given, not weighed"),
    "known": (theme.STONE, MUTED, "observed"),
    "unobserved": (WHITE, FAINT, "unobserved"),
    "node": (WHITE, MUTED, ""),
    "shared": (WHITE, PLUM, "shared by a pair"),
}
_ARROWS = {
    "active": ("→", theme.ARROW, "can affect a factor"),
    "idle": ("→", FAINT, "affects no factor"),
    "folded": ("⇢", theme.ARROW, "via unobserved nodes"),
    "link": ("···", PLUM, "interacting pair"),
}


class Canvas:
    """A graph under construction. Ids are generated, as Graphviz reads a colon as a port.

    A node lies in the box of its instance, unless it is `framed` with its group of findings.
    """

    def __init__(self, excerpt: Excerpt, framed: Collection[str] = ()) -> None:
        import graphviz

        self.ids = {name: f"n{number}" for number, name in enumerate(excerpt.nodes)}
        self.network, self.folds = excerpt.network, excerpt.folds
        self.ends = self.ids | {fold.name: f"f{i}" for i, fold in enumerate(self.folds)}
        instances = self.network.instances
        self.boxed = {n: instances[n] for n in self.ids if n in instances and n not in framed}
        self.boxed |= {fold.name: fold.around for fold in self.folds}
        self.written = template_nodes(self.network)
        self.used: set[str] = set()
        self.hypotheses: set[str] = set()
        self.classes: dict[str, str] = {}  # by which a page finds nodes and groups in the SVG
        self.shared: set[str] = set()  # the nodes through which linked findings interact
        self.body = graphviz.Digraph("cluster_all")
        self.degrees = Counter(node for arrow in excerpt.arrows for node in arrow[:2])
        self.tails = {arrow.tail for arrow in excerpt.arrows}
        self.staggered = _staggered(excerpt, self.degrees)
        self.direction, width = _orientation(excerpt)
        self.measure = max(62, min(110, round(width / 8)))  # characters in a line of the title
        self.graph = graphviz.Digraph(
            "network",
            graph_attr={
                "rankdir": self.direction,
                "fontname": theme.FONT,
                "bgcolor": WHITE,
                "pad": "0.2",
                "nodesep": "0.22",
                "ranksep": "0.75" if self.direction == "LR" else "0.5",
                "mclimit": "8",
            },
            node_attr={"shape": "box", "fontname": theme.FONT, "margin": "0.1,0.06"},
            edge_attr={"fontname": theme.FONT, "arrowsize": "0.75"},
        )

    def words(self, node: Node) -> str:
        """Word a node. Inside the box of its instance, it need not name that again."""
        origin = origin_of(self.network, node.name) if node.name in self.boxed else None
        return wording.node_words(self.written[origin] if origin else node)

    def node(self, name: str, kind: str, card: str, sign: int = 1) -> None:
        kind = SIDES[sign] if kind == "finding" else kind
        self.used.add(kind)
        if kind == "hypothesis":
            self.hypotheses.add(name)
        self.body.node(
            self.ids[name],
            f"<{card}>",
            _attributes={"class": f"{kind} {self.classes.get(name, '')}".strip()},
            style="filled" if kind in ("given", "known") else "filled,rounded",
            fillcolor=_KINDS[kind][0],
            color=_KINDS["shared" if name in self.shared else kind][1],
            penwidth="3.5" if name in self.shared else "1.6" if kind in SIDES.values() else "1",
        )
        if name in self.shared:
            self.used.add("shared")

    def constant(self, card: str, users: Sequence[str], is_shared: bool) -> None:
        """Add a constant from counts, with an arrow to each of the nodes that use it."""
        name = f"c{len(self.body.body)}"
        self.used.update(["shared"] if is_shared else [])
        colour, width = (PLUM, "3.5") if is_shared else (MUTED, "1")
        self.body.node(name, f"<{card}>", shape="note", color=colour, penwidth=width)
        for user in users:
            self.body.edge(name, self.ids[user], color=theme.ARROW, penwidth="1.5")

    def link(self, a: str, b: str, words: str, is_ranked: bool = False) -> None:
        """Join two findings that interact. If `is_ranked`, `b` is laid out after `a`."""
        self.used.add("link")
        label = _edge_label(text(words, 10, PLUM, bold=True, width=12))
        style = {"color": PLUM, "style": "dotted", "penwidth": "2.2", "dir": "none"}
        self.body.edge(self.ids[a], self.ids[b], label, constraint=str(is_ranked).lower(), **style)

    def omissions(self, network: Network, rest: str) -> list[str]:
        """Say what an excerpt leaves out."""
        if self.folds:
            return [
                f"Folded into one box: {fold.words} "
                f"({len(fold.instances):,} like parts, with {len(fold.nodes):,} nodes)."
                for fold in self.folds
            ]
        if len(self.ids) == len(network):
            return []
        return [f"This shows {len(self.ids)} of the {len(network):,} nodes; {rest}."]

    def aside(self, card: str, sign: int) -> None:
        """Add a card that stands for what is not drawn."""
        style = {"style": "dashed,rounded", "color": COLOURS[sign]}
        self.body.node("rest", f"<{card}>", _attributes={"class": "step-rest"}, **style)

    def fold(self, fold: Fold, card: str = "", sign: int = 0) -> None:
        """Add a stack that stands for like instances. A `card` gives the factor of their steps."""
        heading = text(fold.words, 12, bold=True, width=26)
        count = text(f"{len(fold.instances):,} more of the same form", 10, MUTED, width=30)
        self.body.node(
            self.ends[fold.name],
            f"<{stack(heading, count, card)}>",
            _attributes={"class": "fold step-rest" if card else "fold"},
            shape="box3d",
            style="filled",
            fillcolor=theme.WASH,
            color=COLOURS[sign],
            margin="0.16,0.12",
        )

    def _box_instances(self, graph: Any, names: Sequence[str], depth: int) -> None:
        """Put a box round each instance that some of the nodes lie in, and boxes within it."""
        inside: dict[Membership, list[str]] = defaultdict(list)
        for name in names:
            if self.boxed[name][depth:]:
                inside[self.boxed[name][depth]].append(name)
            elif depth:
                graph.node(self.ends[name])
        for instance, members in inside.items():
            with graph.subgraph(name=f"cluster_{depth}_{self.ends[members[0]]}") as box:
                label = stack(text(instance.words, 12, MUTED, bold=True, width=30))
                # The label goes to the side that arrows are less likely to cross.
                side = "t" if self.tails.issuperset(members) else "b"
                box.attr(label=f"<{label}>", labelloc=side, labeljust="l", margin="8")
                box.attr(_attributes={"class": "instance"}, style="filled,rounded", peripheries="1")
                box.attr(pencolor=FAINT, fillcolor=WHITE if depth % 2 else theme.WASH)
                self._box_instances(box, members, depth + 1)

    def group(self, name: str, members: Sequence[str], card: str, sign: int) -> None:
        with self.body.subgraph(name=f"cluster_{self.ids[members[0]]}") as box:
            box.attr(label=f"<{card}>", labelloc="b", style="rounded", margin="10")
            box.attr(_attributes={"class": self.classes.get(name, "group")})
            box.attr(pencolor=COLOURS[sign], penwidth="1.6", peripheries="1")
            for member in members:
                box.node(self.ids[member])

    def folds_and_arrows(self, excerpt: Excerpt) -> None:
        """Add the rest of an excerpt whose nodes have their cards."""
        for fold in excerpt.folds:
            self.fold(fold)
        self.arrows(excerpt.arrows)

    def arrows(self, arrows: Sequence[Arrow]) -> None:
        # A hypothesis with no children is laid out above its parents, where readers start.
        verdicts = self.hypotheses.difference(arrow.tail for arrow in arrows)
        for arrow in arrows:
            self.used.add("folded" if arrow.folded else "active" if arrow.is_active else "idle")
            colour, width = (theme.ARROW, "1.5") if arrow.is_active else (FAINT, "1")
            # Leaves give way, so that the main lines run straight.
            pull = (2 if self.degrees[arrow.head] == 1 else 8) if arrow.is_active else 1
            style = {"color": colour, "penwidth": width, "weight": str(pull)}
            if arrow.head in self.staggered:
                style["minlen"] = "2"
            if arrow.folded:
                count = text(f"via {counted(arrow.folded, 'node')}", 9.5, MUTED)
                style |= {"style": "dashed", "label": _edge_label(count)}
            ends = [self.ends[arrow.tail], self.ends[arrow.head]]
            if arrow.head in verdicts:
                ends, style["dir"] = ends[::-1], "back"
            self.body.edge(*ends, **style)

    def picture(self, title: Sequence[str], caption: Sequence[str]) -> Graph:
        """Finish with a title above, and the legend and a caption below."""
        lines = [text(line, 9.5, MUTED, width=self.measure * 4 // 3) for line in caption]
        gap = table([cell(height=4)], 0)
        self._box_instances(self.body, list(self.boxed), 0)
        self.body.attr(label=f"<{stack(*title, gap, padding=2)}>", labelloc="t", peripheries="0")
        self.graph.subgraph(self.body)
        self.graph.attr(label=f"<{stack(gap, *self._legend(), *lines)}>", labelloc="b")
        return Graph(self.graph.source)

    def _legend(self) -> list[str]:
        size = {"width": 14, "height": 10, "fixedsize": "true"}
        marks = {
            words: cell(table([cell(bgcolor=fill, border=1, color=outline, **size)], 0, 0, **size))
            for kind, (fill, outline, words) in _KINDS.items()
            if kind in self.used and words
        }
        if self.used.intersection(SIDES.values()):
            for kind, (glyph, colour, words) in _ARROWS.items():
                if kind in self.used:
                    marks[words] = cell(text(glyph, 13, colour, bold=True))
        cells = [
            mark + cell(text(words, 9.5, MUTED), align="left") for words, mark in marks.items()
        ]
        count = math.ceil(len(cells) / (self.measure // 18))
        per_line = math.ceil(len(cells) / max(1, count))
        rows = ["".join(cells[i * per_line :][:per_line]) for i in range(count)]
        return [table(rows, 3)] if rows else []


def _edge_label(words: str) -> str:
    return f"<{table([cell(words)], 2, bgcolor=WHITE)}>"


def _staggered(excerpt: Excerpt, degrees: Counter[str]) -> set[str]:
    """Set back every other leaf of a large fan, to make two short rows of one long one."""
    fans = defaultdict(list)
    for arrow in excerpt.arrows:
        if degrees[arrow.head] == 1:
            fans[arrow.tail].append(arrow.head)
    return {leaf for leaves in fans.values() if len(leaves) > 6 for leaf in leaves[1::2]}


def _orientation(excerpt: Excerpt) -> tuple[str, float]:
    """Choose downwards or rightwards, whichever fits a page larger; and guess the width."""
    import networkx as nx

    graph = nx.DiGraph([arrow[:2] for arrow in excerpt.arrows])
    graph.add_nodes_from(excerpt.nodes)
    acyclic: Any = nx.condensation(graph) if excerpt.folds else graph  # folds can make cycles
    layers = Counter({i: len(nodes) for i, nodes in enumerate(nx.topological_generations(acyclic))})
    layers[0] += len(shared_unknowns(excerpt.network, set(excerpt.nodes)))  # they get cards too
    depth, breadth = len(layers), max(layers.values())
    sizes = {"TB": (165 * breadth, 130 * depth), "LR": (200 * depth, 110 * breadth)}
    fit = {way: max(width, 0.9 * height, 900) for way, (width, height) in sizes.items()}
    way = min(fit, key=fit.__getitem__)
    return way, sizes[way][0]
