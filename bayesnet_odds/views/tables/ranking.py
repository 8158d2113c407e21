"""A ranking as a sheet: the hypotheses, then the findings against the best of them."""

import math

from bayesnet_odds.analyses.rank.ranking import MOST_SHOWN, Hypothesis, Ranking
from bayesnet_odds.inference.notes import step_name
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.numbers import NOISE
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import (
    STEP_COLUMNS,
    Cell,
    Column,
    Gauge,
    Sheet,
    Text,
    cells,
    largest,
    not_shown,
    sheet_of,
    step_cells,
)

_MOST_ROWS = 20
_SEPARATES = math.log10(2) - NOISE


@sheet_of.register
def ranking_sheet(result: Ranking) -> Sheet:
    """One row for each hypothesis, best first."""
    case, listed, rows = result.case, result.hypotheses[:_MOST_ROWS], []
    for place, hypothesis in enumerate(listed, 1):
        words = wording.event_words(case.network, hypothesis.event)
        likelihood = formatting.chance(hypothesis.log10_likelihood)
        beliefs = map(formatting.percent, (hypothesis.prior_logit, hypothesis.posterior_logit))
        rows.append(
            cells(f"#{place}", words, likelihood, *beliefs, Gauge(hypothesis.posterior or 0))
        )
    columns = [Column(""), Column("Hypothesis", "left"), Column("P(evidence|·)")]
    columns += [Column("Prior"), Column("Posterior"), Column("", "left")]
    notes = [*not_shown(len(result.hypotheses) - len(listed)), *result.notes]
    parts, heading = [_matrix(result)] if case.steps else [], wording.background(case)
    sheet = Sheet(columns, rows, sentences(result), notes, parts, case.title, heading)
    has_priors = any(hypothesis.prior_logit is not None for hypothesis in listed)
    return sheet if has_priors else sheet.with_columns([0, 1, 2])


def sentences(result: Ranking) -> list[str]:
    """Name the best hypothesis, and the findings that set it apart from the second."""
    case, (best, *others) = result.case, result.hypotheses

    def words(hypothesis: Hypothesis) -> str:
        return f"“{wording.event_words(case.network, hypothesis.event)}”"

    tied = [best, *[other for other in others if other.merit[0] == best.merit[0]]]
    if best.posterior_logit is None:
        tied = [hypothesis for hypothesis in tied if hypothesis.merit == best.merit]
        lead = f"The evidence is most probable if {listing(list(map(words, tied)), 'or', most=3)}."
    else:
        subject = "The most probable are, each" if tied[1:] else "The most probable is"
        share = formatting.percent(best.posterior_logit)
        named = listing([*map(words, tied)], most=3)
        lead = f"{subject} at {share}, {named}." if tied[1:] else f"{subject} {named}, at {share}."
    margins = dict(zip(case.steps, result.margins, strict=False))
    if not margins:
        return [lead]
    lines = []
    for sign, verb in ((1, "For #1 over #2"), (-1, "For #2 over #1")):
        steps = [step for step, margin in margins.items() if sign * (margin or 0) >= _SEPARATES]
        steps.sort(key=lambda step: -abs(margins[step] or 0))
        if steps:
            lines.append(f"{verb}: {listing([step_name(case, s) for s in steps], most=4)}.")
    return [lead, *(lines or ["No finding separates #1 from #2 by a factor of 2."])]


def _matrix(result: Ranking) -> Sheet:
    case, best, margins = result.case, result.hypotheses[:MOST_SHOWN], result.margins
    rows: list[list[Cell]] = []
    for place, step in enumerate(case.steps):
        steps = [hypothesis.steps[place] for hypothesis in best]
        chances = [("∝" if s.is_ratio else "") + formatting.chance(s.log10_p) for s in steps]
        rows.append(cells(*step_cells(case, step, place + 1), *chances))
        if margins:
            rows[-1].append(_mark(margins[place]))
    columns = [*STEP_COLUMNS, *[Column(f"#{place}") for place in range(1, len(best) + 1)]]
    columns += [Column("Separates the top two", "left")] if margins else []
    heading = "The probability of each finding under each hypothesis, given the findings above it:"
    return Sheet(columns, largest(rows, margins or [0] * len(rows)), heading=[heading])


def _mark(margin: float | None) -> Text:
    if margin is None or abs(margin) < _SEPARATES:
        return Text("")
    sign, winner, loser = (1, "#1", "#2") if margin > 0 else (-1, "#2", "#1")
    if math.isinf(margin):
        return Text(f"rules out {loser}", sign=sign)
    return Text(f"{formatting.factor(abs(margin))} for {winner}", sign=sign)
