"""The annotated network for a page, with marks by which its script finds what to change."""

import re
from collections import defaultdict
from typing import NamedTuple

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.model.names import counted, listing
from bayesnet_odds.views import wording
from bayesnet_odds.views.network import cards
from bayesnet_odds.views.network.annotated import Annotated
from bayesnet_odds.views.network.excerpt import excerpt_of_result
from bayesnet_odds.views.picture import Picture

_KINDS = {
    "hypothesis": "In question.",
    "finding": "A finding.",
    "given": "Given, and not weighed.",
    "unobserved": "Not observed.",
    "fold": "More parts of the same form.",
}


class Card(NamedTuple):
    """A box of the drawing, in words."""

    kind: str
    words: str
    detail: str


class Live(Annotated):
    """The drawing in a report. It has no title or caption, as the page has its own."""

    def __init__(self, result: Decomposition, whole: bool) -> None:
        super().__init__(result, excerpt_of_result(result, whole, any_order=True))
        for node, step in self.steps.items():
            for name in (node, step.name):
                self.canvas.classes[name] = f"step-{self.numbers[step.name] - 1}"

    def part(self, name: str, content: str) -> str:
        # Graphviz gives a cell a group of its own only if it has a tooltip.
        return cards.table([cards.cell(content, id=f"part-{name}", tooltip="-")], 0)

    def weighing(self, weight: float | None, step: str | None = None) -> list[str]:
        name = "rest" if step is None else self.numbers[step] - 1
        fits = step is not None or abs(weight or 0) <= self.scale
        parts = super().weighing(weight)[: 2 if fits else 1]
        room = [cards.cell(cards.stack(*parts), width=124, height=38)]
        return [self.part(f"weight-{name}", cards.table(room, 0))]

    def outline(self) -> list[Card]:
        """List the boxes, the hypotheses first, each with those from which its arrows come."""
        case, excerpt, hypotheses = self.case, self.excerpt, hypothesis_nodes(self.case)
        words = {name: wording.node_words(case.network[name]) for name in excerpt.nodes}
        words |= {fold.name: fold.words for fold in excerpt.folds}
        above = defaultdict(list)
        for arrow in excerpt.arrows:
            via = f" (via {counted(arrow.folded, 'node')})" if arrow.folded else ""
            above[arrow.head].append(f"“{words[arrow.tail]}”{via}")

        def card(name: str) -> Card:
            kind, findings = "unobserved" if name in case.network else "fold", case.evidence
            if name in case.given:
                kind, findings = "given", case.given
            elif name in case.evidence:
                kind = "finding"
            kind = "hypothesis" if name in hypotheses else kind
            subject = words[name]
            if name in findings:
                subject = wording.finding_words(case.network[name], findings[name])
            parents = listing(above[name], most=len(above[name]))
            return Card(
                kind, subject, _KINDS[kind] + (f" Depends on {parents}." if parents else "")
            )

        return [card(name) for name in sorted(words, key=lambda name: name not in hypotheses)]

    def title(self) -> list[str]:
        return []

    def caption(self) -> list[str]:
        return []


def inline_svg(picture: Picture) -> tuple[str, float]:
    """Return the drawing as an element for HTML, and its natural width in pixels."""
    source = picture.render("svg").decode()
    size = re.search(r'<svg width="([\d.]+)pt" height="[\d.]+pt"', source)
    assert size
    source = re.sub(r"(?s)<!--.*?-->|</?a\b[^>]*>", "", "<svg" + source[size.end() :])
    source = re.sub(r'<g id="a_part&#45;([\w&#;]+)"', r'<g data-part="\1"', source)
    return re.sub(r'<g id="[^"]*"', "<g", source), float(size[1]) * 4 / 3
