"""A decomposition, or a diagnosis, drawn on its network."""

import math
from collections.abc import Collection, Mapping

from bayesnet_odds.analyses.decomposition import Decomposition, Step
from bayesnet_odds.analyses.diagnose import Diagnosis
from bayesnet_odds.analyses.query import Posteriors
from bayesnet_odds.inference.active_paths import hypothesis_nodes, shared_unknowns
from bayesnet_odds.inference.d_separation import SharedConstant
from bayesnet_odds.model.names import counted
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import direction
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.network import cards
from bayesnet_odds.views.network.canvas import Canvas
from bayesnet_odds.views.network.cards import stack, text
from bayesnet_odds.views.network.excerpt import Excerpt, excerpt_of_result
from bayesnet_odds.views.network.graph import Graph
from bayesnet_odds.views.tables import double_counting
from bayesnet_odds.views.tables.sheet import bar, bar_scale, leaning
from bayesnet_odds.views.theme import COLOURS, MUTED, PALE, PLUM, WHITE

_MOST_LINKS = 4


class Annotated:
    """A decomposition on its network."""

    shared_constants: Collection[str] = ()

    def __init__(self, result: Decomposition, excerpt: Excerpt) -> None:
        self.result, self.case, self.excerpt = result, result.case, excerpt
        self.canvas = Canvas(excerpt, {n for group in self.case.groups.values() for n in group})
        shown = set(excerpt.nodes)
        self.numbers = {step.name: number for number, step in enumerate(result.steps, 1)}
        self.steps = {n: s for s in result.steps for n in self.case.steps[s.name] if n in shown}
        drawn = {step.name for step in self.steps.values()}
        self.others = [step for step in result.steps if step.name not in drawn]
        self.rest = math.fsum(step.weight or 0 for step in self.others)
        self.scale = bar_scale(step.weight for step in result.steps)

    @property
    def unobserved(self) -> list[str]:
        """The nodes drawn with their probabilities, if `picture` is given them."""
        case = self.case
        marked = {*hypothesis_nodes(case), *case.evidence, *case.given}
        return [n for n in self.excerpt.nodes if n not in marked and case.network[n].is_discrete]

    def picture(self, posteriors: Posteriors | None) -> Graph:
        case, canvas = self.case, self.canvas
        hypotheses = hypothesis_nodes(case)
        for node in map(case.network.__getitem__, self.excerpt.nodes):
            if node.name in hypotheses:
                canvas.node(node.name, "hypothesis", self.hypothesis_card(node))
            elif node.name in case.evidence:
                sign = leaning(self.steps[node.name].weight)
                canvas.node(node.name, "finding", self.finding_card(node), sign)
            elif node.name in case.given:
                value = wording.value_words(node, case.given[node.name])
                canvas.node(node.name, "given", cards.known(canvas.words(node), f"given: {value}"))
            else:
                canvas.node(node.name, "unobserved", self.unobserved_card(node, posteriors))
        for step in self.result.steps:
            members = [node for node in case.groups.get(step.name, ()) if node in self.steps]
            if members:
                heading = self.heading(step.name, step.name)
                sign = leaning(step.weight)
                canvas.group(
                    step.name, members, stack(heading, *self.weighing(step.weight, step.name)), sign
                )
        canvas.arrows(self.excerpt.arrows)
        for name, users in shared_unknowns(case.network, canvas.ids).items():
            canvas.constant(self.constant_card(name), users, name in self.shared_constants)
        self.draw_the_rest()
        return canvas.picture(self.title(), self.caption())

    def draw_the_rest(self) -> None:
        """Draw the folds, and the steps that are not shown: on their fold, if one has them all."""
        hidden = {node for step in self.others for node in self.case.steps[step.name]}
        is_placed = not hidden
        for fold in self.excerpt.folds:
            if not is_placed and hidden <= fold.nodes:
                self.canvas.fold(fold, self.others_card(), leaning(self.rest))
                is_placed = True
            else:
                self.canvas.fold(fold)
        if not is_placed:
            self.canvas.aside(self.others_card(), leaning(self.rest))

    def part(self, name: str, content: str) -> str:
        """Mark a part of a card for the report's script. A still picture needs no mark."""
        return content

    def unobserved_card(self, node: Node, posteriors: Posteriors | None) -> str:
        words = self.canvas.words(node)
        return cards.unobserved(node, words, posteriors, lambda bars: self.part("stale", bars))

    def constant_card(self, name: str) -> str:
        constants = self.case.network.constants
        mean = constants[name]
        value = f"about {formatting.plain(mean)}, " if isinstance(mean, float) else "a row "
        words = text(constants.definitions[name].label or name, 12, bold=True)
        return stack(words, text(f"{value}from counts", 10, MUTED, width=30))

    def heading(self, step: str, words: str) -> str:
        number = self.numbers[step]
        return cards.step_heading(self.part(f"number-{number - 1}", cards.badge(number)), words)

    def weighing(self, weight: float | None, step: str | None = None) -> list[str]:
        drawn = "" if weight is None else cards.weight_bar(bar(weight, self.scale))
        return [cards.factor_text(weight, self.case.scale), drawn]

    def finding_card(self, node: Node) -> str:
        step, words = self.steps[node.name], self.canvas.words(node)
        value = wording.value_words(node, self.case.evidence[node.name])
        if step.name in self.case.groups:
            return cards.known(words, value)
        heading = self.heading(step.name, words)
        return stack(heading, text(value), *self.weighing(step.weight, step.name))

    def hypothesis_card(self, node: Node) -> str:
        case, result = self.case, self.result
        lines = [text(self.canvas.words(node), 14, WHITE, True)]
        for name, event in zip(("H1", "H2"), case.hypotheses, strict=True):
            if node.name in event.conditions and not event.negated:
                part = f"part of {name}" if len(event.conditions) > 1 else name
                value = wording.value_words(node, event.conditions[node.name])
                lines.append(text(f"{part}: {value}", 11, PALE, width=30))
        if result.prior_logit is not None and node.name in case.hypotheses[0].conditions:
            prior, posterior = map(formatting.percent, (result.prior_logit, result.posterior_logit))
            belief = text(f"P(H1) {prior} → {posterior}", 13, WHITE, True, width=40)
            lines.append(self.part("belief", belief))
        if node.name in case.given:
            lines.append(
                text(f"given: {wording.value_words(node, case.given[node.name])}", 11, PALE)
            )
        if node.name in case.evidence:
            lines.append(cards.table([cards.cell(self.finding_card(node))], 4, bgcolor=WHITE))
        return stack(*lines, padding=2)

    def others_card(self) -> str:
        heading = text(counted(len(self.others), "other step"), 12, bold=True)
        weighed = [step for step in self.others if step.weight is not None]
        if not weighed:
            return stack(heading, *self.weighing(None))
        largest: Step = max(weighed, key=lambda step: round(abs(step.weight or 0), 9))
        detail = f"largest: step {self.numbers[largest.name]}, {formatting.factor(largest.weight)}"
        details = text(detail, 9, MUTED, width=40) if leaning(largest.weight) else ""
        fits = abs(self.rest) <= self.scale or math.isinf(self.rest)
        weighing = self.weighing(self.rest)[: 2 if fits else 1]  # a clipped bar would mislead
        return stack(heading, text("together"), *weighing, details and self.part("stale", details))

    def title(self) -> list[str]:
        case, result = self.case, self.result
        lines = [text(case.title, 19, bold=True, width=52)] if case.title else []
        colour = COLOURS[direction(result.weight)]
        lines.append(
            text(wording.verdict(result), 13, colour, bold=True, width=self.canvas.measure)
        )
        h1, h2 = wording.hypotheses_words(case)
        named: Mapping[str, tuple[str, int]] = {"H1": (h1, 1), "H2": (h2, -1)}
        rows = [
            cards.cell(text(name, 12, COLOURS[sign], bold=True), align="right")
            + cards.cell(text(words, 12, width=self.canvas.measure), align="left")
            for name, (words, sign) in named.items()
        ]
        background = [
            text(line, 11, MUTED, width=self.canvas.measure) for line in wording.background(case)
        ]
        return [*lines, cards.table(rows, 2), *background]

    def caption(self) -> list[str]:
        lines = []
        if self.result.steps:
            lines.append(
                "A factor is P(finding | H1) over P(finding | H2), given the earlier steps. "
                f"Factors multiply. A full bar is a factor of {formatting.number(self.scale)}. "
                f"The strength is worded on {wording.scale_words(self.case)}."
            )
        return [*lines, *self.omissions(), *self.result.notes]

    def omissions(self) -> list[str]:
        findings = len(self.case.evidence) - len(self.steps)
        which = f"{counted(findings, 'more finding')} and " if findings else ""
        return self.canvas.omissions(self.case.network, f"{which}side paths are left out")


class Linked(Annotated):
    """A diagnosis: the largest pairs are linked, and the nodes that they share are marked."""

    def __init__(self, result: Diagnosis, whole: bool) -> None:
        self.diagnosis = result
        self.pairs = double_counting.visible_pairs(result)
        self.links = self.pairs[:_MOST_LINKS]
        through = [name for pair in self.links for name in pair.through]
        self.shared = {name for name in through if not isinstance(name, SharedConstant)}
        self.shared_constants = {name for name in through if isinstance(name, SharedConstant)}
        steps = list(dict.fromkeys(step for pair in self.links for step in (pair.a, pair.b)))
        chain = result.decomposition
        excerpt = excerpt_of_result(chain, whole, steps, sorted(self.shared), any_order=True)
        super().__init__(chain, excerpt)

    def picture(self, posteriors: Posteriors | None) -> Graph:
        for pair in self.links:
            a, b = self.case.steps[pair.a][0], self.case.steps[pair.b][0]
            self.canvas.link(a, b, f"{pair.kind} {formatting.factor(pair.interaction)}")
        self.canvas.shared = self.shared
        return super().picture(posteriors)

    def weighing(self, weight: float | None, step: str | None = None) -> list[str]:
        if step is None:
            return super().weighing(weight)
        alone = self.diagnosis.steps[self.numbers[step] - 1].alone
        return [*super().weighing(weight), text(f"alone: {formatting.factor(alone)}", 10, MUTED)]

    def title(self) -> list[str]:
        said = double_counting.sentences(self.diagnosis)[: 2 if self.links else 1]
        said = said if self.diagnosis.steps[1:] else []
        lines = [text(line, 12, PLUM, bold=True, width=self.canvas.measure) for line in said]
        return [*super().title(), *lines]

    def caption(self) -> list[str]:
        which = f"The {len(self.links)} largest of {len(self.pairs):,} pairs are linked. "
        which = which if len(self.pairs) > len(self.links) else ""
        meaning = "A link gives the correction to the product of two findings' factors alone."
        links = [which + meaning] if self.links else []
        return [*super().caption(), *links, *self.diagnosis.notes]
