"""The waterfall and the network for a statement: bare of text, with factors rounded towards 1."""

from functools import partial

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.query import Posteriors
from bayesnet_odds.model.names import counted
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.constant_names import ConstantNames
from bayesnet_odds.views import formatting
from bayesnet_odds.views.charts.chart import Chart
from bayesnet_odds.views.charts.waterfall import WaterfallLayout, paint_waterfall
from bayesnet_odds.views.network import cards
from bayesnet_odds.views.network.annotated import Annotated
from bayesnet_odds.views.network.excerpt import excerpt_of_result
from bayesnet_odds.views.statement.blocks import Figure
from bayesnet_odds.views.statement.rounding import weight_to_draw
from bayesnet_odds.views.statement.sentences import factor_words
from bayesnet_odds.views.theme import MUTED


class _Waterfall(WaterfallLayout):
    def __init__(self, result: Decomposition) -> None:
        super().__init__(result, None, None)
        self.bars = [
            bar._replace(weight=bar.weight and weight_to_draw(bar.weight)) for bar in self.bars
        ]

    def ends(self) -> list[tuple[str, str]]:
        if self.prior is not None:
            return super().ends()
        total = formatting.factor(weight_to_draw(self.result.weight))
        return [("Before the findings", "×1"), ("All the findings", total)]


class _Network(Annotated):
    def weighing(self, weight: float | None, step: str | None = None) -> list[str]:
        return super().weighing(weight and weight_to_draw(weight), step)

    def unobserved_card(self, node: Node, posteriors: Posteriors | None) -> str:
        return cards.text(self.canvas.words(node))

    def constant_card(self, name: str) -> str:
        words = ConstantNames(self.case.network)(name) or "A number that like parts share"
        return cards.stack(cards.text(words, 12, bold=True), cards.text("from counts", 10, MUTED))

    def part(self, name: str, content: str) -> str:
        return "" if name == "stale" else content  # the largest of the steps that are not drawn

    def title(self) -> list[str]:
        return []

    def caption(self) -> list[str]:
        return []


def waterfall(result: Decomposition) -> Figure:
    layout = _Waterfall(result)
    chart = Chart(partial(paint_waterfall, layout), 1.0 + 0.36 * (len(layout.bars) + 2), None, [])
    total = factor_words(result.weight, result.case.scale)
    return Figure(
        chart,
        f"A chart with a bar for each step of the table above. All together: {total}.",
        "Each bar starts where the last one ended, and shows what that step adds. A bar to the "
        "right (×) favours H1, and one to the left (÷) favours H2.",
        layout,
    )


def network(result: Decomposition) -> Figure:
    drawing = _Network(result, excerpt_of_result(result, whole=False))
    boxes = counted(len(drawing.excerpt.nodes), "part")
    caption = (
        "Each box is one part, or node, of the model. An arrow leads to a part whose probabilities "
        "depend on the one that it comes from."
    )
    return Figure(
        drawing.picture(None),
        f"A diagram of {boxes} of the model, with arrows from the propositions to the findings.",
        " ".join([caption, *drawing.omissions()]),
    )
