"""The network as cards to click: a bar for each state, and a factor for each finding."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayesnet_odds.analyses.decomposition import Decomposition, Step
from bayesnet_odds.analyses.query import Posteriors
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.logarithms import probability
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.findings import Finding
from bayesnet_odds.model.node import Node
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.network.cards import probability_columns
from bayesnet_odds.views.network.excerpt import excerpt_of_network, excerpt_of_result
from bayesnet_odds.workbench.layout import Layout, arrows_among, lay_out

WHOLE_UP_TO = 40
"""Nodes in a network that opens whole."""

MOST_SHOWN = 150
MOST_STATES = 100
"""On a card. A node with more takes its finding typed."""

_HEADING, _ROW, _FOOT = 32, 19, 23  # pixels, as in the style sheet
_MOST_ROWS = 7  # past these, the states scroll


class Share(NamedTuple):
    """A state's probability; under one `side`, if there is no prior."""

    side: str
    length: float
    words: str


class State(NamedTuple):
    """A row of a card. `claim` is H1 or H2, if the state is part of one."""

    name: str
    words: str
    is_found: bool
    claim: str
    shares: list[Share]


class Card(NamedTuple):
    """A node. It has a `step` if its finding was weighed, and a `number` if it is in the chain."""

    node: Node
    states: list[State]
    finding: Finding | None
    is_given: bool
    is_hypothesis: bool
    number: int | None
    step: Step | None
    hidden_neighbours: int

    @property
    def is_typed(self) -> bool:
        """Whether it has a box for a reading."""
        return bool(self.node.cuts or not self.states) and not self.node.definition.is_parameter

    @property
    def reading(self) -> str:
        return f"{self.finding:.15g}" if isinstance(self.finding, float) else ""

    @property
    def scrolls(self) -> bool:
        return len(self.states) > _MOST_ROWS

    @property
    def leading_state(self) -> State:
        """The state to keep in sight: one that was found, or else the most probable."""
        return max(self.states, key=lambda s: (s.is_found, [share.length for share in s.shares]))

    @property
    def height(self) -> int:
        return _HEADING + _ROW * (min(len(self.states), _MOST_ROWS) + self.is_typed) + _FOOT


def opening_nodes(case: Case, result: Decomposition | None) -> list[str]:
    """Choose the part of a large network that bears on the case."""
    if result and result.steps:
        return excerpt_of_result(result, whole=False).nodes[:MOST_SHOWN]
    roles = case.network.with_role("hypothesis")
    centre = [*(hypothesis_nodes(case) if case.h1 else roles[:1]), *case.evidence, *case.given]
    return excerpt_of_network(case.network, centre, whole=False).nodes[:WHOLE_UP_TO]


def uncertain_nodes(case: Case, names: Sequence[str]) -> list[str]:
    """Return the nodes whose bars need working out."""
    findings = case.findings
    return [
        name
        for name in names
        if case.network[name].is_discrete and not isinstance(findings.get(name), str)
    ]


def cards_of(
    case: Case, names: Sequence[str], result: Decomposition | None, bars: Posteriors | None
) -> list[Card]:
    """Describe some nodes, with as much of the factors and probabilities as is known."""
    steps = result.case.steps if result else case.steps
    numbers = {node: number for number, nodes in enumerate(steps.values(), 1) for node in nodes}
    hypotheses = set(hypothesis_nodes(case)) if case.h1 else set()
    graph, shown, cards = case.network.graph, set(names), []
    for name in names:
        node, number = case.network[name], numbers.get(name)
        finding = case.evidence.get(name, case.given.get(name))
        card = Card(
            node=node,
            states=_states(case, node, finding, bars),
            finding=finding,
            is_given=name in case.given,
            is_hypothesis=name in hypotheses,
            number=number,
            step=result.steps[number - 1] if result and number else None,
            hidden_neighbours=len({*graph.pred[name], *graph.succ[name]} - shown),
        )
        cards.append(card)
    return cards


def _states(
    case: Case, node: Node, finding: Finding | None, bars: Posteriors | None
) -> list[State]:
    if len(node.states) > MOST_STATES:
        return []
    claims = {
        state: claim
        for claim, event in (("H2", case.h2), ("H1", case.h1))
        if event and not event.negated
        for state in event.conditions.get(node.name, ())
    }
    is_firm = finding is not None and not isinstance(finding, Mapping | float)
    found = node.definition.likelihoods(finding) if finding and is_firm else []
    columns = probability_columns(node.name, bars)
    if case.h1 and node.name in case.h1.fixed and any(columns):
        columns = {}  # under each hypothesis, the node is only what that says
    return [
        State(
            name=state,
            words=wording.state_words(node, state),
            is_found=bool(found and found[place]),
            claim=claims.get(state, ""),
            shares=[_share(side or "", logits[place]) for side, logits in columns.items()],
        )
        for place, state in enumerate(node.states)
    ]


def _share(side: str, logit: float) -> Share:
    return Share(side, probability(logit) or 0.0, formatting.percent(logit))


def layout_of(case: Case, cards: Sequence[Card]) -> Layout:
    names = [card.node.name for card in cards]
    return lay_out([card.height for card in cards], arrows_among(case.network, names))
