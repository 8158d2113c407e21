"""Many hypotheses at once, best first."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.rank.hypotheses import (
    default_hypotheses,
    hypotheses_to_rank,
    log10_priors,
)
from bayesnet_odds.analyses.rank.likelihoods import Likelihoods
from bayesnet_odds.analyses.rank.ranking import MOST_SHOWN, DeferredSteps, Hypothesis, Ranking
from bayesnet_odds.inference.arguments import require_case
from bayesnet_odds.inference.impossible import impossible_outright
from bayesnet_odds.inference.joint import overlap_and_gap
from bayesnet_odds.inference.logarithms import logits_of, nan_to_none
from bayesnet_odds.inference.notes import Advised, finding_notes
from bayesnet_odds.inference.posteriors import Mixture
from bayesnet_odds.inference.priors import (
    missing_priors,
    require_tables,
    stated_priors,
    with_roots_given,
)
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.numbers import NOISE

_RAISED = math.log10(2) - NOISE  # the gain in log10 odds from which a state counts as raised
_CLEARLY_USUAL = math.log10(3) - NOISE  # the log10 odds from which a usual state is never listed


def rank(
    case: Case,
    among: object = None,
    *,
    priors: Mapping[Any, Any] | None = None,
    memory: float | None = None,
) -> Ranking:
    r"""Rank many hypotheses by their probability, given the findings.

    .. math:: P(h \mid e) = \frac{P(e \mid h) \, P(h)}{P(e)}

    The hypotheses may overlap, or leave possibilities out, so their probabilities need not sum
    to 1. Where the priors are missing or unknown, they are ranked by likelihood.

    Parameters
    ----------
    case : Case
        The network and the findings. It needs no hypotheses of its own.
    among : str or list, optional
        A node, for each of its states; or a list of events and nodes. By default, the nodes with
        the hypothesis role, or else the case's own. Of several such nodes, each one's most
        probable state beforehand is left out, unless it was below 75% and its odds have doubled.
    priors : mapping, optional
        Unnormalised weights by name, for hypotheses that exclude each other. The posterior is
        then proportional to weight times likelihood.
    memory : float, optional
        The budget in bytes; by default 2 GiB.

    Returns
    -------
    Ranking
        The hypotheses, best first.

    References
    ----------
    - Pearl, J. (1988). *Probabilistic Reasoning in Intelligent Systems*. Morgan Kaufmann.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> illness = bo.Node("Illness", ["cold", "flu", "none"], table=[0.2, 0.1, 0.7])
    >>> fever = bo.Node("Fever", parents="Illness", table=[[0.2, 0.8], [0.9, 0.1], [0.1, 0.9]])
    >>> case = bo.Case(bo.Network([illness, fever]), evidence={"Fever": "yes"})
    >>> [(h.name, round(h.posterior, 6)) for h in bo.rank(case, "Illness").hypotheses]
    [('Illness=flu', 0.45), ('Illness=none', 0.35), ('Illness=cold', 0.2)]
    """
    require_case(case)
    if among is None:
        events, usual = default_hypotheses(case, memory)
    else:
        events, usual = hypotheses_to_rank(case, among), {}
    if priors is None:
        events = [*events, *usual]  # which cost nothing more, and may turn out to matter
    case, moved = with_roots_given(case, events)
    require_tables(case, events)
    sides, notes = _sides(case, events, memory)
    likelihoods = Likelihoods(case, events, sides or [(None, 0.0)], memory)
    joints, totals = likelihoods.joints, likelihoods.totals
    with np.errstate(invalid="ignore"):
        logits = joints[:, :, 0] - joints[:, :, 1] if sides else None
    if joints[0, -1].max() == -np.inf and not any(total > -math.inf for total in totals):
        raise impossible_outright(case, memory)
    if priors is not None:
        overlap, _ = overlap_and_gap(case, events, memory)
        logits = _reweighed(log10_priors(case, events, priors, overlap), totals)
        notes = ["The priors are yours, and the probabilities assume that one of these is true."]
    ends = [[math.nan] * 2] * len(events) if logits is None else logits.tolist()
    hypotheses = [
        Hypothesis(
            str(event),
            event,
            nan_to_none(total),
            nan_to_none(prior),
            nan_to_none(posterior),
            likelihoods.steps(event)
            if likelihoods.has_steps
            else DeferredSteps(partial(likelihoods.steps, event)),
        )
        for event, total, (prior, posterior) in zip(events, totals, ends, strict=True)
    ]
    hypotheses.sort(key=lambda hypothesis: hypothesis.merit, reverse=True)
    left_out = list(usual) if priors is not None else []
    raised: list[str] = []
    if logits is not None and priors is None:
        hypotheses, left_out, raised = _without_usual(hypotheses, usual)
        holds = overlap_and_gap(case, [h.event for h in hypotheses], memory)
        if ways := list(compress(("several can be true", "all can be false"), holds)):
            notes.append(f"Of these {listing(ways)}, so their probabilities need not sum to 1.")
    if left_out:
        names = listing(list(map(str, left_out)), most=5)
        fact = f"Left out, as the most probable state of each node beforehand: {names}."
        notes.append(Advised(fact, "To rank all of a node's states, name it with among (--among)."))
    notes += [*raised, *moved, *_notes(hypotheses, logits is not None), *finding_notes(case)]
    return Ranking(case, tuple(hypotheses), tuple(notes), tuple(map(str, left_out)))


def rank_to_show(case: Case, *, memory: float | None = None) -> Ranking:
    """Rank, and at once work out the steps that a table shows, so that a time limit counts them."""
    ranking = rank(case, memory=memory)
    best = [h._replace(steps=tuple(h.steps)) for h in ranking.hypotheses[:MOST_SHOWN]]
    return replace(ranking, hypotheses=(*best, *ranking.hypotheses[MOST_SHOWN:]))


def _without_usual(
    hypotheses: list[Hypothesis], usual: dict[Event, float]
) -> tuple[list[Hypothesis], list[Event], list[str]]:
    """Return what to list, what to leave out, and a note if only the latter gained."""

    def has_risen(hypothesis: Hypothesis, before: float | None) -> bool:
        after = hypothesis.posterior_logit
        return before is not None and after is not None and after - before >= _RAISED

    raised = [h for h in hypotheses if has_risen(h, usual.get(h.event))]
    back = {h.event for h in raised if usual[h.event] < _CLEARLY_USUAL}
    listed = [h for h in hypotheses if h.event in back or h.event not in usual]
    notes = []
    if not any(has_risen(h, h.prior_logit) for h in listed) and (
        names := [h.name for h in raised if h.event not in back and has_risen(h, h.prior_logit)]
    ):
        notes.append(f"The evidence mainly supports what is left out: {listing(names, most=5)}.")
    return listed, [event for event in usual if event not in back], notes


def _sides(case: Case, events: list[Event], memory: float | None) -> tuple[Mixture, list[str]]:
    """Return the events whose log10 priors the case states; none, if priors are not determined."""
    odds, advice = case.prior_odds, "so these are ranked by likelihood."
    sides: Mixture = [(None, 0.0)]
    if odds == "unknown":
        return [], [f"The prior odds are unknown, {advice}"]
    if isinstance(odds, float) and case.h1:
        if not decompose(case.replace(evidence=None, groups=None), memory=memory).is_either_or:
            return [], [f"The odds of H1 to H2 do not determine these priors, {advice}"]
        sides = [(h, math.log10(p)) for h, p in stated_priors(case, odds)]
    nodes = [*case.evidence, *(node for event in events for node in event.conditions)]
    for side, _ in sides:
        if roots := missing_priors(case, nodes, side):
            return [], [f"There is no table for {listing(roots)}, {advice}"]
    return sides, []


def _reweighed(priors: list[float], totals: list[float]) -> Array:
    """Return each hypothesis's prior and posterior logits, if exactly one of them holds."""
    ends = [
        (-math.inf, -math.inf) if math.isnan(total) else (prior, prior + total)
        for prior, total in zip(priors, totals, strict=True)
    ]
    return np.array([logits_of(column) for column in zip(*ends, strict=True)]).T


def _notes(hypotheses: list[Hypothesis], has_priors: bool) -> list[str]:
    notes = []
    if barred := [h.name for h in hypotheses if h.log10_likelihood is None]:
        notes.append(
            f"Impossible before any evidence, with no likelihood: {listing(barred, most=3)}."
        )
    if has_priors and hypotheses[0].posterior is None:
        notes.append("The evidence rules out what the priors allow, so posteriors are undefined.")
    return notes
