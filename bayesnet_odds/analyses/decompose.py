"""Split a Bayes factor by the chain rule. One batch gives every prefix of the chain."""

import math
from collections.abc import Iterable
from dataclasses import replace

from bayesnet_odds.analyses.decomposition import Decomposition, Step
from bayesnet_odds.engine import within
from bayesnet_odds.errors import TooLargeError
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.arguments import require_case
from bayesnet_odds.inference.averages import Averager, has_draws
from bayesnet_odds.inference.estimates import EXACT_NOTE, EXACT_SECONDS, Estimator
from bayesnet_odds.inference.impossible import require_possible
from bayesnet_odds.inference.joint import Joint, chain, joint
from bayesnet_odds.inference.logarithms import conditionals, nan_to_none
from bayesnet_odds.inference.notes import (
    ODDS_ALONE,
    PASSING_NOTES,
    Advised,
    exclusion_notes,
    finding_notes,
    nodes_words,
    ratio_steps,
)
from bayesnet_odds.inference.order import strongest_first
from bayesnet_odds.inference.priors import missing_priors, require_tables, with_roots_given
from bayesnet_odds.inference.wide_chain import affordable_chain
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import fold, listing


def decompose(
    case: Case,
    *,
    order: Iterable[str] | None = None,
    memory: float | None = None,
    samples: int | None = None,
    seed: int = 0,
    every_step: bool = False,
) -> Decomposition:
    r"""Split a case's Bayes factor into one factor for each step.

    By the chain rule, with everything conditional on what is given,

    .. math::

        \frac{P(e_1, \dots, e_m \mid h_1)}{P(e_1, \dots, e_m \mid h_2)}
        = \prod_{k=1}^m
        \frac{P(e_k \mid e_1, \dots, e_{k-1}, h_1)}{P(e_k \mid e_1, \dots, e_{k-1}, h_2)}.

    Each factor allows for the steps before it, so nothing is counted twice. The factors depend on
    the order of the steps, and their product does not. A *weight* is the log10 of a factor.

    Parameters
    ----------
    case : Case
        The network, the two hypotheses and the findings.
    order : list of str or "strongest", optional
        Steps to put first; or ``"strongest"``, to take at each place the step with the largest
        factor either way, given those before it.
    memory : float, optional
        The budget in bytes; by default 2 GiB.
    samples : int, optional
        Unless the exact answer is cheap, estimate each probability from up to this many draws.
        Each weight then has a standard error.
    seed : int, default 0
        The seed of those draws, and of any that replace too many constants with counts.
    every_step : bool, default False
        On a wide network, the middle of the chain can cost far more than the total. Those steps
        are then weighed as one group, exactly, and a note says so. With `every_step`, each is
        weighed apart, however long that takes, or the case is refused.

    Returns
    -------
    Decomposition
        The steps in order with their factors, the total, and the prior and posterior.

    Raises
    ------
    ImpossibleEvidenceError
        If the findings are impossible under both hypotheses, or one is impossible beforehand.
    TooLargeError
        If the network is too wide for the budget.

    References
    ----------
    - Good, I. J. (1950). *Probability and the Weighing of Evidence*. Griffin.
    - Kass, R. E. and Raftery, A. E. (1995). Bayes factors. *Journal of the American Statistical
      Association* 90, 773-795.

    Examples
    --------
    Two papers repeat one witness, so the second adds nothing.

    >>> import bayesnet_odds as bo
    >>> witness = bo.Node("Witness", parents="Event", table={"Event=yes": 0.9, "else": 0.09})
    >>> papers = [bo.Node(name, parents="Witness", table=[[1, 0], [0, 1]]) for name in "AB"]
    >>> network = bo.Network([bo.Node("Event", table=0.01), witness, *papers])
    >>> case = bo.Case(network, "Event=yes", evidence={"A": "yes", "B": "yes"})
    >>> [(step.name, round(step.bayes_factor, 6)) for step in bo.decompose(case).steps]
    [('A', 10.0), ('B', 1.0)]
    """
    require_case(case)
    if isinstance(order, str) and fold(order) == "strongest":
        order = strongest_first(decompose(case, memory=memory, every_step=True).weigher())
    if order is not None:
        case = case.reorder(order)
    case, moved = with_roots_given(case)
    if moved:
        rest = decompose(case, memory=memory, samples=samples, seed=seed, every_step=every_step)
        return replace(rest, _notes=(*moved, *rest._notes))
    require_tables(case, case.hypotheses)
    try:
        if samples is not None:
            return _sampled(case, Estimator(samples, seed, memory), memory)
        if every_step:
            return from_chain(case, joint(case, chain(case), memory), memory)
        return _with_middle_joined(case, memory)
    except TooLargeError:
        if not has_draws(case):
            raise
    return _estimated(case, Averager(seed, memory), memory)


def _sampled(case: Case, estimator: Estimator, memory: float | None) -> Decomposition:
    """Estimate a decomposition, unless the exact one is cheap."""
    rows = within(EXACT_SECONDS, lambda: joint(case, chain(case), memory))
    if rows is None:
        return _estimated(case, estimator, memory)
    return _marked_exact(from_chain(case, rows, memory))


def _marked_exact(result: Decomposition) -> Decomposition:
    return replace(result, _notes=(EXACT_NOTE, *result._notes), samples=0)


def _estimated(case: Case, estimator: Estimator, memory: float | None) -> Decomposition:
    rows, errors, error = estimator.chain(case)
    result = from_chain(case, rows, memory)
    if not estimator.has_drawn:
        return _marked_exact(result)
    steps = [s._replace(standard_error=e) for s, e in zip(result.steps, errors, strict=True)]
    note = (
        f"These numbers are estimates, from up to {estimator.draws:,} draws {estimator.drawn}. "
        f"The total weight's standard error is {error:.2g}."
    )
    result = replace(result, steps=tuple(steps), _notes=(note, *result._notes))
    return replace(result, samples=estimator.draws, standard_error=error)


def _with_middle_joined(case: Case, memory: float | None) -> Decomposition:
    """Decompose a case, with the steps in the middle as one group if they cost too much."""
    grouped, rows, name = affordable_chain(case, memory)
    result = from_chain(grouped, rows, memory)
    if name is None:
        return result
    note = Advised(
        f"The {len(grouped.groups[name]):,} findings from {name} are weighed as one step, as this "
        "network is too wide to weigh them apart quickly. Every number is still exact.",
        "To try them apart, use explain --every-step.",
    )
    return replace(result, joined=name, _notes=(note, *result._notes))


def from_chain(case: Case, rows: Joint, memory: float | None) -> Decomposition:
    """Make the decomposition of a case from the rows of its chain."""
    require_possible(case, rows, memory)
    h1, h2 = (rows.h1 - rows.h1[0]).tolist(), (rows.h2 - rows.h2[0]).tolist()
    totals = [first - second for first, second in zip(h1, h2, strict=True)]
    prior_odds, logits, prior_notes = _beliefs(case, rows, totals)
    p_h1, p_h2 = conditionals(h1), conditionals(h2)
    weights = [None if a is None or b is None else a - b for a, b in zip(p_h1, p_h2, strict=True)]
    for place in ratio_steps(case):
        p_h1[place] = p_h2[place] = None
    steps = tuple(map(Step, case.steps, p_h1, p_h2, weights, totals[1:], logits[1:]))
    notes = (
        *exclusion_notes(case, totals[1:]),
        *prior_notes,
        *_hypothesis_notes(case, rows),
        *finding_notes(case),
    )
    return Decomposition(case, steps, h1[-1], h2[-1], prior_odds, logits[0], notes, memory, rows)


def _beliefs(
    case: Case, rows: Joint, totals: list[float]
) -> tuple[float | None, list[float | None], list[str]]:
    """Return the log prior odds, the logit of h1 along the chain, and notes on what is missing."""
    unknown: list[float | None] = [None] * len(totals)
    stated = case.prior_odds
    if isinstance(stated, str):
        return None, unknown, ["The prior odds are unknown, so no prior or posterior is given."]
    if stated is not None:
        odds: float | None = math.log10(stated) if stated else -math.inf
        if rows.overlap or rows.gap:
            return odds, unknown, [ODDS_ALONE]
        logits = [nan_to_none((odds or 0.0) + total) for total in totals]
    elif roots := missing_priors(case, [*hypothesis_nodes(case), *case.evidence]):
        lack = (
            f"{nodes_words(case.network, roots, most=10)} {'have' if roots[1:] else 'has'} no table"
        )
        cure = "give it one." if rows.overlap or rows.gap else "set prior_odds."
        return None, unknown, [Advised(f"{lack}, so there is no prior or posterior.", cure)]
    else:
        true_h1 = rows.true_h1.tolist()
        odds = nan_to_none(true_h1[0] - rows.true_h2.item(0))
        logits = list(map(nan_to_none, map(float.__sub__, true_h1, rows.true_not_h1.tolist())))
    notes = []
    if odds is None:
        notes.append("Both hypotheses have a prior of 0, so their odds are undefined.")
    elif math.isinf(odds):
        loser = "H1" if odds < 0 else "H2"
        notes.append(f"{loser} has a prior of 0, which no evidence can raise.")
    if logits[-1] is None or (odds is not None and math.isnan(odds + totals[-1])):
        notes.append(PASSING_NOTES["no_posterior"])
    return odds, logits, notes


def _hypothesis_notes(case: Case, rows: Joint) -> list[str]:
    """Say if the hypotheses overlap, leave a gap, or lump states."""
    notes = []
    possible = {"can both be true": rows.overlap, "can both be false": rows.gap}
    if relations := [words for words, holds in possible.items() if holds]:
        notes.append(
            f"H1 and H2 {listing(relations)}, so the probability of H1 is not odds / (1 + odds)."
        )
    named = zip(("H1", "H2"), case.hypotheses, strict=True)
    if lumped := [name for name, event in named if len(event.fixed) < len(event.conditions)]:
        subject = "Each hypothesis" if lumped[1:] else lumped[0]
        notes.append(f"{subject} lumps several states, so the factor depends on their priors.")
    return notes
