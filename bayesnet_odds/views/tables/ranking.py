"""A ranking as a sheet: the hypotheses, then the findings against the best of them."""

import math

from bayesnet_odds.analyses.rank.ranking import Hypothesis, Ranking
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
    largest,
    step_cells,
)

_MOST_ROWS = 20
_MOST_COLUMNS = 5
_SEPARATES = math.log10(2) - NOISE


def ranking(result: Ranking) -> Sheet:
    """One row for each hypothesis, best first."""
    case, listed = result.case, result.hypotheses[:_MOST_ROWS]
    has_priors = any(hypothesis.prior_logit is not None for hypothesis in listed)
    columns = [Column(""), Column("Hypothesis", "left"), Column("P(evidence|·)")]
    columns += [Column("Prior"), Column("Posterior"), Column("", "left")] if has_priors else []
    rows: list[list[Cell]] = [
        [
            Text(f"#{place}"),
            Text(wording.event_words(case.network, hypothesis.event)),
            Text(formatting.chance(hypothesis.log10_likelihood)),
            Text(formatting.percent(hypothesis.prior_logit)),
            Text(formatting.percent(hypothesis.posterior_logit)),
            Gauge(hypothesis.posterior or 0.0),
        ]
        for place, hypothesis in enumerate(listed, 1)
    ]
    rest = len(result.hypotheses) - len(listed)
    notes = [f"{rest:,} more are not shown; JSON and CSV have them all."] if rest else []
    return Sheet(
        case.title,
        wording.background(case),
        columns,
        [row[: len(columns)] for row in rows],
        sentences(result),
        [*notes, *result.notes],
        [_matrix(result)] if case.steps else [],
    )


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
        share, named = (
            formatting.percent(best.posterior_logit),
            listing([*map(words, tied)], most=3),
        )
        lead = f"{subject} at {share}, {named}." if tied[1:] else f"{subject} {named}, at {share}."
    margins = dict(zip(case.steps, result.margins, strict=False))
    if not margins:
        return [lead]
    lines = []
    for sign, verb in ((1, "For #1 over #2"), (-1, "For #2 over #1")):
        steps = [step for step, margin in margins.items() if sign * (margin or 0) >= _SEPARATES]
        steps.sort(key=lambda step: -abs(margins[step] or 0))
        if steps:
            lines.append(f"{verb}: {listing([wording.step_name(case, s) for s in steps], most=4)}.")
    return [lead, *(lines or ["No finding separates #1 from #2 by a factor of 2."])]


def _matrix(result: Ranking) -> Sheet:
    case, best, margins = result.case, result.hypotheses[:_MOST_COLUMNS], result.margins
    rows: list[list[Cell]] = []
    for place, step in enumerate(case.steps):
        cells = [hypothesis.steps[place] for hypothesis in best]
        chances = [
            Text(("∝" if cell.is_ratio else "") + formatting.chance(cell.log10_p)) for cell in cells
        ]
        rows.append([*step_cells(case, step, place + 1), *chances])
        if margins:
            rows[-1].append(_mark(margins[place]))
    columns = [*STEP_COLUMNS, *[Column(f"#{place}") for place in range(1, len(best) + 1)]]
    columns += [Column("Separates the top two", "left")] if margins else []
    heading = "The probability of each finding under each hypothesis, given the findings above it:"
    return Sheet(None, [heading], columns, largest(rows, margins or [0] * len(rows)))


def _mark(margin: float | None) -> Text:
    if margin is None or abs(margin) < _SEPARATES:
        return Text("")
    sign, winner, loser = (1, "#1", "#2") if margin > 0 else (-1, "#2", "#1")
    words = (
        f"rules out {loser}"
        if math.isinf(margin)
        else f"{formatting.factor(abs(margin))} for {winner}"
    )
    return Text(words, sign=sign)
