"""What to observe next: what each candidate could tell, from one backward pass."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.query import stated_mixture
from bayesnet_odds.analyses.rank.analysis import rank
from bayesnet_odds.analyses.rank.hypotheses import hypotheses_to_rank
from bayesnet_odds.analyses.result import Result
from bayesnet_odds.engine import Problem, log_marginals
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.active_paths import Paths, hypothesis_nodes
from bayesnet_odds.inference.arguments import discrete_nodes, require_case
from bayesnet_odds.inference.joint import under_hypotheses
from bayesnet_odds.inference.logarithms import LN10, nan_to_none, probability
from bayesnet_odds.inference.posteriors import log_posteriors
from bayesnet_odds.inference.priors import missing_priors, require_tables, with_roots_given
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.numbers import NOISE, direction

MOST_PATTERNS = 1024
"""The most combinations of true and false hypotheses that are told apart: those of ten faults."""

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
        One for each state.
    """

    node: str
    information: float
    expected_h1: float | None
    expected_h2: float | None
    reversal: float | None
    cost: float | None
    outcomes: tuple[Outcome, ...]

    @property
    def merit(self) -> tuple[float, float]:
        """What candidates are sorted by: information for each unit of cost, then information."""
        bits, cost = round(self.information, 12), 1.0 if self.cost is None else self.cost
        return bits / cost if cost else math.inf if bits else 0.0, bits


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
        The readings and ratios that could also be entered, but have no list of outcomes.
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
    COLUMNS = Candidate._fields[:-1]
    TEXT_COLUMNS = ("node",)

    case: Case
    candidates: tuple[Candidate, ...]
    among: tuple[Event, ...]
    unranked: tuple[str, ...]
    notes: tuple[str, ...]
    left_out: tuple[str, ...] = ()

    def _table(self) -> Iterable[Iterable[Any]]:
        return self.candidates


def next_evidence(
    case: Case, candidates: object = None, *, among: object = None, memory: float | None = None
) -> NextEvidence:
    r"""Rank what could be observed next, by its information for each unit of cost.

    That is the mutual information, in bits, between the outcome and which hypothesis holds:

    .. math:: I = \sum_{x, h} P(x, h \mid e) \log_2 \frac{P(x \mid h, e)}{P(x \mid e)}.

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

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="Ill", table={"Ill=yes": 0.9, "else": 0.1})
    >>> case = bo.Case(bo.Network([bo.Node("Ill", table=0.5), test]), "Ill=yes")
    >>> [(c.node, round(c.information, 3)) for c in bo.next_evidence(case).candidates]
    [('Test', 0.531)]
    """
    require_case(case)
    events = hypotheses_to_rank(case, among, memory) if among is not None or not case.h1 else []
    case, notes = with_roots_given(case, events)
    names, reasons = _candidates(case, candidates, events)
    for reason in dict.fromkeys(reasons.values()):
        some = [name for name in reasons if reasons[name] == reason]
        notes.append(f"Not ranked, {reason}: {listing(some, most=5)}.")
    unranked = tuple(name for name in reasons if reasons[name] == _NO_OUTCOMES)
    left_out = tuple(name for name in reasons if reasons[name] != _NO_OUTCOMES)
    if not names:
        return NextEvidence(case, (), tuple(events), unranked, tuple(notes), left_out)
    nodes = list(map(case.network.__getitem__, names))
    bounds = [0, *itertools.accumulate(len(node.states) for node in nodes)]
    weights, summaries = [None] * bounds[-1], [(None, None, None)] * len(names)
    if case.h1:
        joint, chances, weights, summaries = _against_h2(case, names, bounds, memory, notes)
    if events:
        joint = _among(case, events, names, memory, notes)
        chances = joint.sum(axis=1)
    information = _information(joint, bounds).tolist()
    states = [state for node in nodes for state in node.states]
    outcomes = list(map(Outcome, states, np.minimum(chances, 1).tolist(), weights))
    found = [
        Candidate(node.name, bits, *summary, node.cost, tuple(outcomes[start:stop]))
        for node, bits, summary, start, stop in zip(
            nodes, information, summaries, bounds, bounds[1:], strict=False
        )
    ]
    found.sort(key=lambda candidate: candidate.merit, reverse=True)
    if 0 < sum(node.cost is None for node in nodes) < len(nodes):
        notes.append("Candidates with no cost are ranked as if it were 1.")
    return NextEvidence(case, tuple(found), tuple(events), unranked, tuple(notes), left_out)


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
        elif not node.is_discrete:
            reasons[node.name] = _NO_OUTCOMES
        else:
            names.append(node.name)
    if not names:  # perhaps for want of a table, which is then worth an error
        require_tables(case, questions, [name for name in reasons if reasons[name] == _NO_TABLE])
    return names, reasons


def _candidates(
    case: Case, written: object, events: list[Event]
) -> tuple[list[str], dict[str, str]]:
    network = case.network
    claimed = {*hypothesis_nodes(case), *(node for event in events for node in event.conditions)}
    if written is None:
        return _default_candidates(case, claimed, events)
    for name in (names := discrete_nodes(network, written)):
        if name in claimed or network[name].role == "hypothesis":
            raise CaseError(f"{name} is a hypothesis node; name what can be observed")
        if name in case.evidence or name in case.given:
            raise CaseError(f"{name} already has a finding; drop it from the candidates")
    return names, {}


def _against_h2(
    case: Case, names: list[str], bounds: list[int], memory: float | None, notes: list[str]
) -> tuple[Array, Array, list[Any], list[Any]]:
    """Return P(outcome, h), P(outcome), each outcome's weight, and each candidate's summary."""
    now = decompose(case, memory=memory)
    require_tables(case, case.hypotheses, names)
    variables = [case.network.names[name] for name in names]
    rows = under_hypotheses(case, lambda p: np.concatenate(log_marginals(p, variables, memory)))
    if (odds := now.log10_posterior_odds) is None:
        notes.append("There are no odds, so H1 and H2 are taken as equally probable now.")
    priors = np.array([probability(sign * (odds or 0)) for sign in (1, -1)])
    with np.errstate(invalid="ignore"):  # NaN, under a hypothesis that is ruled out
        logs = np.stack([rows.h1, rows.h2, rows.total], axis=1)
        logs -= np.logaddexp.reduce(logs[: bounds[1]] * LN10) / LN10
        weights, chances = logs[:, 0] - logs[:, 1], 10.0**logs
        terms = np.where(logs[:, :2] == -np.inf, 0, weights[:, None])
        terms = np.where(np.isinf(terms), terms, terms * chances[:, :2])  # however improbable
        turns = direction(now.weight) * (now.weight + weights) < -NOISE
    joint = np.nan_to_num(chances[:, :2]) * priors
    joint /= joint[: bounds[1]].sum()
    is_true = case.prior_odds is None and now.posterior_logit is not None
    is_true = is_true and not missing_priors(case, names)
    chance = chances[:, 2] if is_true else joint.sum(axis=1)
    sums = np.add.reduceat(np.column_stack([terms, chance * turns]), bounds[:-1]).tolist()
    has_side = bool(direction(now.weight))  # or else there is nothing to reverse
    summaries = [
        (nan_to_none(h1), nan_to_none(h2), turn if has_side else None) for h1, h2, turn in sums
    ]
    return joint, chance, list(map(nan_to_none, weights.tolist())), summaries


def _among(
    case: Case, events: list[Event], names: list[str], memory: float | None, notes: list[str]
) -> Array:
    """Return P(outcome, the pattern of hypotheses that hold)."""
    require_tables(case, events, names)
    groups = _groups(case, events, memory)
    if (kept := sum(map(len, groups))) < len(events):
        notes.append(
            f"Information is about the {kept} most uncertain of the {len(events)} hypotheses, "
            "as there are too many ways in which they can hold together."
        )
    mixture, is_open, _ = stated_mixture(case, memory)
    parts = log_posteriors(case, mixture, names, memory, lambda p: [_pattern(p, g) for g in groups])
    logs = np.concatenate(parts).reshape(sum(map(len, parts)), -1)
    nodes = [*case.evidence, *(node for event in events for node in event.conditions)]
    if is_open or any(missing_priors(case, nodes, event) for event, _ in mixture):
        notes.append("There are no priors, so the hypotheses are taken as equally probable now.")
        totals = np.logaddexp.reduce(logs[: len(parts[0])])
        logs = (logs - np.where(totals > -np.inf, totals, 0)) - math.log((totals > -np.inf).sum())
    return np.exp(logs)


def _groups(case: Case, events: list[Event], memory: float | None) -> list[list[Event]]:
    """Gather the hypotheses on each node; of too many such groups, keep the most uncertain."""
    found: dict[object, list[Event]] = {}
    for event in events:
        is_simple = len(event.conditions) == 1 and not event.negated
        found.setdefault(next(iter(event.conditions)) if is_simple else event, []).append(event)
    groups = list(found.values())

    def patterns(group: list[Event]) -> int:
        states = case.network.states(next(iter(group[0].conditions)))
        return min(len(group) + 1, len(states)) if group[1:] else 2

    if groups[1:] and math.prod(map(patterns, groups)) > MOST_PATTERNS:
        logits = {h.event: h.posterior_logit for h in rank(case, events, memory=memory).hypotheses}
        groups.sort(key=lambda group: min(abs(logits[event] or 0) for event in group))
        while groups[1:] and math.prod(map(patterns, groups)) > MOST_PATTERNS:
            groups.pop()
    return groups


def _pattern(problem: Problem, events: Sequence[Event]) -> int:
    """Add a variable that tells which hypotheses of a group hold."""
    if not events[1:]:
        return problem.add_event(events[0])
    (node,) = events[0].conditions
    holds = [
        [s in event.conditions[node] for event in events] for s in problem.network.states(node)
    ]
    patterns, which = np.unique(holds, axis=0, return_inverse=True)
    return problem.add((problem.network.names[node],), np.eye(len(patterns))[which.ravel()])


def _information(joint: Array, bounds: list[int]) -> Array:
    """Return each candidate's mutual information, from P(outcome, hypothesis)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.log2(joint / joint.sum(axis=1, keepdims=True) / joint[: bounds[1]].sum(axis=0))
        terms = np.where((joint > 0) & np.isfinite(ratios), joint * ratios, 0).sum(axis=1)
    bits = np.add.reduceat(terms, bounds[:-1])
    return np.where(bits > 1e-14, bits, 0.0)
