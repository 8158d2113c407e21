"""What to observe next: what each candidate could tell, and what that is worth."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from bayesnet_odds.analyses.next_evidence.appraisal import Appraisal
from bayesnet_odds.analyses.rank.hypotheses import hypotheses_to_rank
from bayesnet_odds.analyses.result import Result
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.active_paths import Paths, hypothesis_nodes
from bayesnet_odds.inference.arguments import node_names, require_case
from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.inference.notes import nodes_words
from bayesnet_odds.inference.priors import require_tables, with_roots_given
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

NEGLIGIBLE_BITS = 5e-4
"""Information that is not worth a question. It shows as 0.000."""

_NO_INTEGRAL = "as the readings could not be integrated to 1e-6"
_NO_OUTCOMES = "having no list of outcomes"
_NO_TABLE = "depending on a root that has no table"


class Outcome(NamedTuple):
    """What a candidate may turn out to be.

    Attributes
    ----------
    state : str
        One of its states.
    probability : float
        The probability of that state, given the findings so far.
    weight : float or None
        The weight that it would add.
    """

    state: str
    probability: float
    weight: float | None


class Candidate(NamedTuple):
    """A node that could be observed. With no h1, it has no expected weights or reversal.

    Attributes
    ----------
    node : str
        Its name.
    information : float
        What it is expected to tell about the hypotheses, in bits.
    expected_h1, expected_h2 : float or None
        The mean weight that it would add, if h1 is true and if h2 is.
    reversal : float or None
        The probability that it would turn the total weight the other way.
    cost : float or None
        The cost of observing it, if the node states one.
    outcomes : tuple of Outcome
        One for each state. A measurement has none.
    value : float or None
        With `actions`, the expected gain in utility from seeing it before acting.
    best_actions : tuple of tuple of str
        With a `value`, the best action after each outcome, or all that tie.
    """

    node: str
    information: float
    expected_h1: float | None
    expected_h2: float | None
    reversal: float | None
    cost: float | None
    outcomes: tuple[Outcome, ...]
    value: float | None = None
    best_actions: tuple[tuple[str, ...], ...] = ()

    @property
    def net_value(self) -> float | None:
        """`value` less `cost`, which is 0 if the two differ only by rounding."""
        if self.value is None:
            return None
        value, cost = self.value, self.cost or 0.0
        return 0.0 if math.isclose(value, cost, rel_tol=1e-10) else float(f"{value - cost:.12g}")

    @property
    def is_worth_asking(self) -> bool:
        """Whether it is worth more than it costs or, with no `value`, would tell something.

        So is one that is free and tells something: with others, it may change the choice.
        """
        net, tells = self.net_value, self.information >= NEGLIGIBLE_BITS
        return tells if net is None else net > 0 or (tells and not self.cost)

    @property
    def merit(self) -> tuple[float, float, float]:
        """What candidates are sorted by: net value, information for its cost, and information."""
        bits, cost = round(self.information, 12), 1.0 if self.cost is None else self.cost
        return self.net_value or 0.0, bits / cost if cost else math.inf if bits else 0.0, bits


@dataclass(frozen=True, repr=False)
class NextEvidence(Result):
    """What could be observed next: the result of `next_evidence`.

    Attributes
    ----------
    case : Case
        The case so far.
    candidates : tuple of Candidate
        Best first.
    among : tuple of Event
        The hypotheses that the information is about, if not h1 and h2.
    unranked : tuple of str
        What could also be entered: ratios, and any measurement that cannot be integrated.
    notes : tuple of str
        Sentences on how to read the result, and on why some nodes are not ranked.
    left_out : tuple of str
        The other unobserved nodes that are neither ranked nor in question.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="Ill", table={"Ill=yes": 0.9, "else": 0.1})
    >>> case = bo.Case(bo.Network([bo.Node("Ill", table=0.5), test]), "Ill=yes")
    >>> best = bo.next_evidence(case).candidates[0]
    >>> [(outcome.state, round(10**outcome.weight, 3)) for outcome in best.outcomes]
    [('yes', 9.0), ('no', 0.111)]
    """

    FIELDS = "candidates unranked left_out notes"
    COLUMNS = ("node", "information", "expected_h1", "expected_h2", "reversal", "cost")
    TEXT_COLUMNS = ("node",)

    case: Case
    candidates: tuple[Candidate, ...]
    among: tuple[Event, ...]
    unranked: tuple[str, ...]
    notes: tuple[str, ...]
    left_out: tuple[str, ...] = ()

    @property
    def has_values(self) -> bool:
        """Whether the candidates are ranked by value less cost."""
        return bool(self.case.actions) and all(c.value is not None for c in self.candidates)

    def columns(self) -> list[str]:
        """Return the keys of `records`, with ``value`` if the case has actions."""
        return [*self.COLUMNS, "value"] if self.case.actions else list(self.COLUMNS)

    def _table(self) -> Iterable[Iterable[Any]]:
        return [(*candidate[: len(self.COLUMNS)], candidate.value) for candidate in self.candidates]


def next_evidence(
    case: Case, candidates: object = None, *, among: object = None, memory: float | None = None
) -> NextEvidence:
    r"""Rank what could be observed next, by what it would tell or, with actions, what it is worth.

    With no actions, the ranking is by information for each unit of cost. That is the mutual
    information, in bits, between the outcome and which hypothesis holds:

    .. math:: I = \sum_{x, h} P(x, h \mid e) \log_2 \frac{P(x \mid h, e)}{P(x \mid e)}.

    With `actions`, it is by value less cost. The value is what is gained by choosing the action
    after seeing the outcome, and not before:

    .. math:: V = \sum_x P(x \mid e) \max_a U(a \mid x, e) - \max_a U(a \mid e).

    Each candidate is taken alone. For a measurement, the sums are integrals over its readings.

    Parameters
    ----------
    case : Case
        The network and the findings so far.
    candidates : str or list of str, optional
        The nodes to rank. By default, the unobserved ones with the evidence role or, if no node
        has it, all that are not hypotheses.
    among : str or list, optional
        The hypotheses to tell apart, as in `rank`. By default h1 and h2 at the current odds or,
        with no h1, those that `rank` would list.
    memory : float, optional
        The budget in bytes; by default 2 GiB.

    Returns
    -------
    NextEvidence
        The candidates, best first.

    References
    ----------
    - Lindley, D. V. (1956). On a measure of the information provided by an experiment. *Annals of
      Mathematical Statistics* 27, 986-1005.
    - Howard, R. A. (1966). Information value theory. *IEEE Transactions on Systems Science and
      Cybernetics* 2, 22-26.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="Ill", table={"Ill=yes": 0.9, "else": 0.1})
    >>> case = bo.Case(bo.Network([bo.Node("Ill", table=0.5), test]), "Ill=yes")
    >>> [(c.node, round(c.information, 3)) for c in bo.next_evidence(case).candidates]
    [('Test', 0.531)]
    >>> actions = {"treat": -3, "wait": {"Ill=yes": -10, "else": 0}}
    >>> round(bo.next_evidence(case.replace(actions=actions)).candidates[0].value, 6)
    1.0
    """
    require_case(case)
    events = hypotheses_to_rank(case, among, memory) if among is not None or not case.h1 else []
    case, notes = with_roots_given(case, events)
    names, reasons = _candidates(case, candidates, events, among is not None)
    nodes, found, later_notes = list(map(case.network.__getitem__, names)), [], []
    if nodes:
        appraisal = Appraisal(case, nodes, events, memory)
        for node in nodes:
            if candidate := _candidate(node, appraisal):
                found.append(candidate)
            else:
                reasons[node.name] = _NO_INTEGRAL
        found.sort(key=lambda candidate: candidate.merit, reverse=True)
        later_notes = [*appraisal.notes, *_cost_notes(found)]
    for reason in dict.fromkeys(reasons.values()):
        some = [name for name in reasons if reasons[name] == reason]
        notes.append(f"Not ranked, {reason}: {nodes_words(case.network, some, most=5)}.")
    unranked = tuple(name for name in reasons if reasons[name] in (_NO_OUTCOMES, _NO_INTEGRAL))
    left_out = tuple(name for name in reasons if name not in unranked)
    return NextEvidence(
        case, tuple(found), tuple(events), unranked, (*notes, *later_notes), left_out
    )


def _candidate(node: Node, appraisal: Appraisal) -> Candidate | None:
    if (sums := appraisal.sums(node)) is None:
        return None
    bits, h1, h2, reversal, value = (nan_to_none(float(total)) for total in sums[-5:])
    chances, weights, best = appraisal.by_state(node) if node.is_discrete else ([], [], [])
    outcomes = tuple(map(Outcome, node.states, chances, map(nan_to_none, weights)))
    actions = list(appraisal.case.actions)
    best_actions = tuple([tuple([actions[action] for action in some]) for some in best])
    bits = bits if bits and bits > 1e-14 else 0.0
    reversal = reversal and min(reversal, 1.0)
    return Candidate(node.name, bits, h1, h2, reversal, node.cost, outcomes, value, best_actions)


def _cost_notes(candidates: list[Candidate]) -> list[str]:
    if not 0 < sum(candidate.cost is None for candidate in candidates) < len(candidates):
        return []
    cost = 1 if candidates[0].value is None else 0
    return [f"Candidates with no cost are ranked as if it were {cost}."]


def _default_candidates(
    case: Case, claimed: set[str], events: list[Event]
) -> tuple[list[str], dict[str, str]]:
    """Return the unobserved nodes to rank, and why each of the others is not."""
    network = case.network
    has_roles = any(node.role == "evidence" for node in network.nodes)
    questions = [*events, *(case.hypotheses if case.h1 else ())]
    undetermined: set[str] = set()
    if network.without_prior:
        for event in questions:
            undetermined |= Paths(network, case.given, event).reached(network.without_prior)
    names, reasons = [], {}
    for node in network.nodes:
        if node.name in claimed or node.name in case.evidence or node.name in case.given:
            continue
        if node.role == "hypothesis":
            reasons[node.name] = "having the hypothesis role"
        elif node.definition.is_parameter:
            reasons[node.name] = "as a parameter cannot be observed"
        elif has_roles and node.role != "evidence":
            reasons[node.name] = "having no evidence role"
        elif node.name in undetermined:
            reasons[node.name] = _NO_TABLE
        elif node.definition.is_ratio:
            reasons[node.name] = _NO_OUTCOMES
        else:
            names.append(node.name)
    if not names:  # perhaps for want of a table, which is then worth an error
        require_tables(case, questions, [name for name in reasons if reasons[name] == _NO_TABLE])
    return names, reasons


def nodes_with_outcomes(network: Network, written: object) -> list[str]:
    """Read a name or a list of names, of discrete nodes and measurements."""
    names = node_names(network, written)
    for node in map(network.__getitem__, names):
        if not node.is_discrete and not node.definition.is_measured:
            raise CaseError(
                f"{node.name} is a {node.kind} node; name only discrete ones and measurements"
            )
    return names


def _candidates(
    case: Case, written: object, events: list[Event], is_chosen: bool
) -> tuple[list[str], dict[str, str]]:
    network = case.network
    claimed = {*hypothesis_nodes(case), *(node for event in events for node in event.conditions)}
    if written is None:
        return _default_candidates(case, claimed, events)
    if not is_chosen and not case.h1:  # the nodes that actions name may stand in for hypotheses
        claimed = set()
    for name in (names := nodes_with_outcomes(network, written)):
        if name in claimed or network[name].role == "hypothesis":
            raise CaseError(f"{name} is a hypothesis node; name what can be observed")
        if name in case.evidence or name in case.given:
            raise CaseError(f"{name} already has a finding; drop it from the candidates")
    return names, {}
