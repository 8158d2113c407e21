"""A network without factors: by itself, or with probabilities, a ranking or an explanation."""

from collections.abc import Callable

from bayesnet_odds.analyses.explanations import Explanations
from bayesnet_odds.analyses.query import Posteriors
from bayesnet_odds.analyses.rank.ranking import Ranking
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.network import cards
from bayesnet_odds.views.network.canvas import Canvas
from bayesnet_odds.views.network.cards import stack, text
from bayesnet_odds.views.network.excerpt import excerpt_of_network
from bayesnet_odds.views.picture import Picture, picture_of
from bayesnet_odds.views.tables import explanations, ranking
from bayesnet_odds.views.theme import INK, MUTED, PALE, WHITE

_MOST_RANKED = 5  # in one node

Mark = tuple[str, str]
"""The kind of a node, and its card."""


@picture_of.register
def _network(network: Network, whole: bool) -> Picture:
    def mark(node: Node, words: str) -> Mark:
        states = node.definition.values_words(3)
        ink, lesser = (WHITE, PALE) if node.role == "hypothesis" else (INK, MUTED)
        return node.role or "node", stack(text(words, 12, ink, True), text(states, 9, lesser))

    roles = network.with_role("hypothesis")
    return _plain(Case(network), roles, mark, whole)


@picture_of.register
def _posteriors(result: Posteriors, whole: bool) -> Picture:
    case, network = result.case, result.case.network
    roles = network.with_role("hypothesis")
    count = sum(node.is_discrete for node in network.nodes)
    centre = list(result) if len(result) < count else hypothesis_nodes(case) or roles

    def mark(node: Node, words: str) -> Mark:
        return "unobserved", cards.unobserved(node, words, result)

    sides = (
        wording.sides(case.without_findings(set(case.given)))
        if result.sides or result.hypothesis
        else []
    )
    return _plain(case, centre, mark, whole, " ".join([*sides, *result.notes]))


@picture_of.register
def _ranking(result: Ranking, whole: bool) -> Picture:
    network = result.case.network
    lines: dict[str, list[str]] = {}
    for place, hypothesis in enumerate(result.hypotheses, 1):
        event, logit = hypothesis.event, hypothesis.posterior_logit
        for name, states in event.conditions.items():
            value = wording.value_words(network[name], states)
            value = value if len(event.conditions) == 1 else wording.event_words(network, event)
            share = "" if logit is None else f": {formatting.percent(logit)}"
            if len(lines.setdefault(name, [])) < _MOST_RANKED:
                lines[name].append(text(f"#{place} {value}{share}", 12, WHITE, place == 1, 36))

    def mark(node: Node, words: str) -> Mark:
        if node.name not in lines:
            return "unobserved", cards.unobserved(node, words, None)
        return "hypothesis", stack(text(words, 14, WHITE, True), *lines[node.name])

    return _plain(result.case, list(lines), mark, whole, ranking.sentences(result)[0])


@picture_of.register
def _explanation(result: Explanations, whole: bool) -> Picture:
    best = result.explanations[0]

    def mark(node: Node, words: str) -> Mark:
        if node.name not in best.states:
            return "unobserved", cards.unobserved(node, words, None)
        state = wording.state_words(node, best.states[node.name])
        if node.name in best.present:
            return "hypothesis", stack(text(words, 14, WHITE, True), text(state, 12, WHITE))
        return "unobserved", stack(text(words), text(state, 10, MUTED))

    centre = list(best.present or best.states)
    return _plain(result.case, centre, mark, whole, explanations.lead(result))


def _plain(
    case: Case, centre: list[str], mark: Callable[[Node, str], Mark], whole: bool, lead: str = ""
) -> Picture:
    """Draw the nodes around `centre`. `mark` makes the mark of an unobserved one from its words."""
    network, known = case.network, case.findings
    excerpt = excerpt_of_network(network, centre, whole)
    canvas = Canvas(excerpt)
    for node in map(network.__getitem__, excerpt.nodes):
        if node.name in known:
            value = wording.value_words(node, known[node.name])
            canvas.node(node.name, "known", cards.known(canvas.words(node), value))
        else:
            canvas.node(node.name, *mark(node, canvas.words(node)))
    canvas.folds_and_arrows(excerpt)
    title = [text(case.title, 18, bold=True, width=60)] if case.title else []
    title += [text(lead, 13, bold=True, width=canvas.measure)] if lead else []
    return canvas.picture(title, canvas.omissions(network, "the others are farther away"))
