"""The annotated network."""

import math
from collections.abc import Mapping
from typing import Any

from bayesnet_odds.analyses.decompose import Decomposition, Step
from bayesnet_odds.analyses.paths import hypothesis_nodes
from bayesnet_odds.analyses.query import Posteriors, query
from bayesnet_odds.analyses.relevance import (
    Excerpt,
    excerpt_of_network,
    excerpt_of_result,
)
from bayesnet_odds.analyses.result import Result
from bayesnet_odds.formats.disk import PathLike
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.errors import CaseError, ImpossibleEvidenceError, TooLargeError
from bayesnet_odds.model.names import counted, listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import direction
from bayesnet_odds.model.pgmpy_bridge import as_network
from bayesnet_odds.views import cards, figures, wording
from bayesnet_odds.views.canvas import Canvas
from bayesnet_odds.views.cards import MUTED, WHITE, stack, text
from bayesnet_odds.views.picture import Picture
from bayesnet_odds.views.sheet import COLOURS, bar, bar_scale, leaning

MOST_DRAWN = 1200
"""Nodes, past which Graphviz takes minutes to lay out a whole network."""

_PALE = "#D5DCE4"


def draw(
    result_or_network: Decomposition | Posteriors | Network | Any,
    path: PathLike | None = None,
    *,
    whole: bool = False,
) -> Picture:
    """Draw a network, annotated with a result if one is given.

    Parameters
    ----------
    path
        Where to save the picture: ``.svg``, ``.png``, ``.pdf`` or ``.dot``.
    whole
        Draw every node. By default a large network is cut to the part that bears on the case,
        and the picture says what it left out.
    """
    subject = result_or_network
    if isinstance(subject, Case):
        raise CaseError("a case has no factors yet; draw decompose(case), or case.network")
    network = as_network(subject.case.network if isinstance(subject, Result) else subject)
    if whole and len(network) > MOST_DRAWN:
        raise TooLargeError(f"at most {MOST_DRAWN:,} nodes can be drawn whole; draw the excerpt")
    if isinstance(subject, Decomposition):
        picture = _Annotated(subject, excerpt_of_result(subject, whole)).picture()
    else:
        picture = _plain(network, subject if isinstance(subject, Posteriors) else None, whole)
    if path is not None:
        picture.save(path)
    return picture


def _plain(network: Network, posteriors: Posteriors | None, whole: bool) -> Picture:
    """Draw a network by its roles, with posterior probabilities if there are any."""
    case = posteriors.case if posteriors else Case(network)
    known = {**case.given, **case.evidence}
    roles = [node.name for node in network.nodes if node.role == "hypothesis"]
    asked = list(posteriors) if posteriors and len(posteriors) < len(network) else []
    excerpt = excerpt_of_network(network, asked or hypothesis_nodes(case) or roles, whole)
    canvas = Canvas(excerpt)
    for node in map(network.__getitem__, excerpt.nodes):
        states = listing([wording.state_words(node, s) for s in node.states], "or", most=3)
        if node.name in known:
            canvas.node(
                node.name, "known", _known_card(node, wording.value_words(node, known[node.name]))
            )
        elif posteriors:
            canvas.node(node.name, "unobserved", _unobserved_card(node, posteriors))
        else:
            ink, lesser = (WHITE, _PALE) if node.role == "hypothesis" else (cards.INK, MUTED)
            card = stack(text(wording.node_words(node), 12, ink, True), text(states, 9, lesser))
            canvas.node(node.name, node.role or "node", card)
    canvas.arrows(excerpt.arrows)
    title = [text(case.title, 18, bold=True, width=60)] if case.title else []
    return canvas.picture(title, _omissions(network, excerpt, "the others are farther away"))


def _known_card(node: Node, value: str) -> str:
    return stack(text(wording.node_words(node), 11, bold=True), text(value))


def _unobserved_card(node: Node, posteriors: Posteriors | None) -> str:
    logits = posteriors.logits(node.name) if posteriors and node.name in posteriors else None
    return stack(text(wording.node_words(node)), cards.state_bars(node, logits) if logits else "")


def _omissions(network: Network, excerpt: Excerpt, rest: str) -> list[str]:
    if len(excerpt.nodes) == len(network):
        return []
    return [f"This shows {len(excerpt.nodes)} of the {len(network):,} nodes; {rest}."]


class _Annotated:
    """A decomposition on its network."""

    def __init__(self, result: Decomposition, excerpt: Excerpt) -> None:
        self.result, self.case, self.excerpt = result, result.case, excerpt
        self.canvas = Canvas(excerpt)
        shown = set(excerpt.nodes)
        self.numbers = {step.name: number for number, step in enumerate(result.steps, 1)}
        self.steps = {n: s for s in result.steps for n in self.case.steps[s.name] if n in shown}
        drawn = {step.name for step in self.steps.values()}
        self.others = [step for step in result.steps if step.name not in drawn]
        self.rest = math.fsum(step.weight or 0 for step in self.others)
        self.scale = bar_scale([self.rest, *(step.weight for step in result.steps)])

    def picture(self) -> Picture:
        case, canvas = self.case, self.canvas
        hypotheses = hypothesis_nodes(case)
        marked = {*hypotheses, *case.evidence, *case.given}
        posteriors = self.posteriors([node for node in self.excerpt.nodes if node not in marked])
        for node in map(case.network.__getitem__, self.excerpt.nodes):
            if node.name in hypotheses:
                canvas.node(node.name, "hypothesis", self.hypothesis_card(node))
            elif node.name in case.evidence:
                sign = leaning(self.steps[node.name].weight)
                canvas.node(node.name, "finding", self.finding_card(node), sign)
            elif node.name in case.given:
                value = wording.value_words(node, case.given[node.name])
                canvas.node(node.name, "given", _known_card(node, f"given: {value}"))
            else:
                canvas.node(node.name, "unobserved", _unobserved_card(node, posteriors))
        for step in self.result.steps:
            members = [node for node in case.groups.get(step.name, ()) if node in self.steps]
            if members:
                heading = cards.step_heading(self.numbers[step.name], step.name)
                sign = leaning(step.weight)
                canvas.group(members, stack(heading, *self.weighing(step.weight)), sign)
        canvas.arrows(self.excerpt.arrows)
        if self.others:
            canvas.aside(self.others_card(), leaning(self.rest))
        return canvas.picture(self.title(), self.caption())

    def posteriors(self, nodes: list[str]) -> Posteriors | None:
        try:
            return query(self.case, nodes)
        except (TooLargeError, ImpossibleEvidenceError):
            return None  # the factors stand without the small bars, as under a prior of 0

    def weighing(self, weight: float | None) -> list[str]:
        drawn = "" if weight is None else cards.weight_bar(bar(weight, self.scale))
        return [cards.factor_text(weight), drawn]

    def finding_card(self, node: Node) -> str:
        step, words = self.steps[node.name], wording.node_words(node)
        value = wording.value_words(node, self.case.evidence[node.name])
        if step.name in self.case.groups:
            return _known_card(node, value)
        heading = cards.step_heading(self.numbers[step.name], words)
        return stack(heading, text(value), *self.weighing(step.weight))

    def hypothesis_card(self, node: Node) -> str:
        case, result = self.case, self.result
        lines = [text(wording.node_words(node), 14, WHITE, True)]
        for name, event in zip(("H1", "H2"), case.hypotheses, strict=True):
            if node.name in event.conditions and not event.negated:
                part = f"part of {name}" if len(event.conditions) > 1 else name
                value = wording.value_words(node, event.conditions[node.name])
                lines.append(text(f"{part}: {value}", 11, _PALE, width=30))
        if result.prior_logit is not None and node.name in case.hypotheses[0].conditions:
            prior, posterior = map(figures.percent, (result.prior_logit, result.posterior_logit))
            lines.append(text(f"P(H1) {prior} → {posterior}", 13, WHITE, True, width=40))
        if node.name in case.given:
            lines.append(
                text(f"given: {wording.value_words(node, case.given[node.name])}", 11, _PALE)
            )
        if node.name in case.evidence:
            lines.append(cards.table([cards.cell(self.finding_card(node))], 4, bgcolor=WHITE))
        return stack(*lines, padding=2)

    def others_card(self) -> str:
        heading = text(counted(len(self.others), "other step"), 12, bold=True)
        weighed = [step for step in self.others if step.weight is not None]
        if not weighed:
            return stack(heading, *self.weighing(None))
        largest: Step = max(weighed, key=lambda step: abs(step.weight or 0))
        detail = f"largest: step {self.numbers[largest.name]}, {figures.factor(largest.weight)}"
        details = text(detail, 9, MUTED, width=40) if leaning(largest.weight) else ""
        return stack(heading, text("together"), *self.weighing(self.rest), details)

    def title(self) -> list[str]:
        case, result = self.case, self.result
        lines = [text(case.title, 19, bold=True, width=52)] if case.title else []
        colour = COLOURS[direction(result.weight)]
        lines.append(
            text(wording.verdict(result), 13, colour, bold=True, width=self.canvas.measure)
        )
        h1, h2 = (wording.event_words(case.network, event) for event in case.hypotheses)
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
                f"Factors multiply. A full bar is a factor of {figures.number(self.scale)}."
            )
        findings = len(self.case.evidence) - len(self.steps)
        which = f"{counted(findings, 'more finding')} and " if findings else ""
        return [
            *lines,
            *_omissions(self.case.network, self.excerpt, f"{which}side paths are left out"),
        ]
