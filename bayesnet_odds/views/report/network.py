"""The annotated network for a page, with marks by which its script finds what to change."""

import re

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.views.network import cards
from bayesnet_odds.views.network.annotated import Annotated
from bayesnet_odds.views.network.excerpt import excerpt_of_result
from bayesnet_odds.views.picture import Picture


class Live(Annotated):
    """The drawing in a report. It has no title or caption, as the page has its own."""

    def __init__(self, result: Decomposition) -> None:
        super().__init__(result, excerpt_of_result(result, whole=False, any_order=True))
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
