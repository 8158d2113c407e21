"""The picture for each kind of result."""

from functools import singledispatch
from typing import Any

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.diagnose import Diagnosis
from bayesnet_odds.analyses.occam import Occam
from bayesnet_odds.analyses.query import Posteriors
from bayesnet_odds.analyses.rank.ranking import Ranking
from bayesnet_odds.analyses.result import Result
from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity
from bayesnet_odds.analyses.sensitivity.entries import Entry
from bayesnet_odds.analyses.validate import Validation
from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.formats.disk import PathLike
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.pgmpy_bridge import as_network
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.charts import sensitivity as sensitivity_charts
from bayesnet_odds.views.network import cards
from bayesnet_odds.views.network.annotated import Annotated, Linked
from bayesnet_odds.views.network.canvas import Canvas
from bayesnet_odds.views.network.cards import MUTED, PALE, WHITE, stack, text
from bayesnet_odds.views.network.excerpt import excerpt_of_network, excerpt_of_result
from bayesnet_odds.views.picture import Picture
from bayesnet_odds.views.tables import ranking, validation

MOST_DRAWN = 1200
"""Nodes, past which Graphviz takes minutes to lay out a whole network."""

_MOST_RANKED = 5  # in one node


def draw(
    result_or_network: Result | Entry | Network | Any,
    path: PathLike | None = None,
    *,
    whole: bool = False,
) -> Picture:
    """Draw a network, annotated with a result if one is given.

    A sensitivity analysis gives a tornado plot, one of its entries a curve, and an `occam` result
    the factor against the width of the priors.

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
    subject = subject if isinstance(subject, Result | Entry) else as_network(subject)
    network = subject if isinstance(subject, Network) else subject.case.network
    if whole and len(network) > MOST_DRAWN:
        raise TooLargeError(f"at most {MOST_DRAWN:,} nodes can be drawn whole; draw the excerpt")
    picture = _picture(subject, whole)
    if path is not None:
        picture.save(path)
    return picture


@singledispatch
def _picture(subject: object, whole: bool) -> Picture:
    raise CaseError("this result has no picture; print it, or draw decompose(case) (explain -o)")


@_picture.register
def _decomposition(result: Decomposition, whole: bool) -> Picture:
    return Annotated(result, excerpt_of_result(result, whole)).picture()


@_picture.register
def _diagnosis(result: Diagnosis, whole: bool) -> Picture:
    return Linked(result, whole).picture()


@_picture.register
def _sensitivity(result: Sensitivity, whole: bool) -> Picture:
    return sensitivity_charts.tornado(result)


@_picture.register
def _entry(entry: Entry, whole: bool) -> Picture:
    return sensitivity_charts.curve(entry)


@_picture.register
def _occam(result: Occam, whole: bool) -> Picture:
    return sensitivity_charts.razor(result)


@_picture.register
def _validation(result: Validation, whole: bool) -> Picture:
    return validation.plots(result)


@_picture.register
def _network(network: Network, whole: bool) -> Picture:
    roles, marks = [node.name for node in network.nodes if node.role == "hypothesis"], {}
    for node in network.nodes:
        states = wording.range_words(node, 3)
        ink, lesser = (WHITE, PALE) if node.role == "hypothesis" else (cards.INK, MUTED)
        card = stack(text(wording.node_words(node), 12, ink, True), text(states, 9, lesser))
        marks[node.name] = node.role or "node", card
    return _plain(Case(network), roles, marks, whole)


@_picture.register
def _posteriors(result: Posteriors, whole: bool) -> Picture:
    case, network = result.case, result.case.network
    roles = [node.name for node in network.nodes if node.role == "hypothesis"]
    count = sum(node.is_discrete for node in network.nodes)
    centre = list(result) if len(result) < count else hypothesis_nodes(case) or roles
    marks = {name: ("unobserved", cards.unobserved(network[name], result)) for name in result}
    return _plain(case, centre, marks, whole, " ".join(result.notes))


@_picture.register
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
