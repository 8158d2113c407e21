"""A network without factors: by itself, with posterior probabilities, or with a ranking."""

from bayesnet_odds.analyses.query import Posteriors
from bayesnet_odds.analyses.rank.ranking import Ranking
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.network import cards
from bayesnet_odds.views.network.canvas import Canvas
from bayesnet_odds.views.network.cards import stack, text
from bayesnet_odds.views.network.excerpt import excerpt_of_network
from bayesnet_odds.views.picture import Picture, picture_of
from bayesnet_odds.views.tables import ranking
from bayesnet_odds.views.theme import INK, MUTED, PALE, WHITE

_MOST_RANKED = 5  # in one node


@picture_of.register
def _network(network: Network, whole: bool) -> Picture:
    roles, marks = [node.name for node in network.nodes if node.role == "hypothesis"], {}
    for node in network.nodes:
        states = node.definition.values_words(3)
        ink, lesser = (WHITE, PALE) if node.role == "hypothesis" else (INK, MUTED)
        card = stack(text(wording.node_words(node), 12, ink, True), text(states, 9, lesser))
        marks[node.name] = node.role or "node", card
    return _plain(Case(network), roles, marks, whole)


@picture_of.register
def _posteriors(result: Posteriors, whole: bool) -> Picture:
    case, network = result.case, result.case.network
    roles = [node.name for node in network.nodes if node.role == "hypothesis"]
    count = sum(node.is_discrete for node in network.nodes)
    centre = list(result) if len(result) < count else hypothesis_nodes(case) or roles
    marks = {name: ("unobserved", cards.unobserved(network[name], result)) for name in result}
    return _plain(case, centre, marks, whole, " ".join(result.notes))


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
    marks = {
        name: ("hypothesis", stack(text(wording.node_words(network[name]), 14, WHITE, True), *rows))
        for name, rows in lines.items()
    }
    return _plain(result.case, list(lines), marks, whole, ranking.sentences(result)[0])


def _plain(
    case: Case, centre: list[str], marks: dict[str, tuple[str, str]], whole: bool, lead: str = ""
) -> Picture:
    """Draw the nodes around `centre`. `marks` has the kind and the card of unobserved ones."""
    network, known = case.network, {**case.given, **case.evidence}
    excerpt = excerpt_of_network(network, centre, whole)
    canvas = Canvas(excerpt)
    for node in map(network.__getitem__, excerpt.nodes):
        if node.name in known:
            mark = "known", cards.known(node, wording.value_words(node, known[node.name]))
        else:
            mark = marks.get(node.name) or ("unobserved", cards.unobserved(node, None))
        canvas.node(node.name, *mark)
    canvas.arrows(excerpt.arrows)
    title = [text(case.title, 18, bold=True, width=60)] if case.title else []
    title += [text(lead, 13, bold=True, width=canvas.measure)] if lead else []
    return canvas.picture(title, canvas.omissions(network, "the others are farther away"))
