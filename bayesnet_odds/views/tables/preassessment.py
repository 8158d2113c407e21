"""A pre-assessment as a sheet."""

import math

from bayesnet_odds.analyses.preassess.preassessment import BandChance, Preassessment
from bayesnet_odds.inference.logarithms import LN10
from bayesnet_odds.inference.notes import subject_words
from bayesnet_odds.model.names import listing
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import Column, Gauge, Sheet, Text, cells, sheet_of

_SIGNS = {"h1": 1, "h2": -1, None: 0}
_UNSHOWN = 5e-5  # a standard error that "<0.01%" already allows for
_NEARLY_SURE = 20.0  # the logit for an estimate of 0 or 1, as draws cannot prove either


@sheet_of.register
def preassessment_sheet(result: Preassessment) -> Sheet:
    """One row for each band that the tests could reach."""
    rows = [
        cells(
            Text(band.name, sign=_SIGNS[band.favours]),
            Text(band.favours.upper() if band.favours else "neither", sign=_SIGNS[band.favours]),
            _bound(band),
            *(_chance(band.log10_p_h1, band.error_h1), Gauge(band.p_h1)),
            *(_chance(band.log10_p_h2, band.error_h2), Gauge(band.p_h2)),
        )
        for band in result.bands
        if max(band.log10_p_h1, band.log10_p_h2) > -math.inf
    ]
    columns = [Column("Strength", "left"), Column("Favours", "left"), Column("From")]
    columns += [
        Column("If H1 is true"),
        Column("", "left"),
        Column("If H2 is true"),
        Column("", "left"),
    ]
    heading = [*wording.question(result.case), subject(result)]
    return Sheet(columns, rows, sentences(result), result.notes, (), result.case.title, heading)


def subject(result: Preassessment) -> str:
    """Name the tests, and the findings that they would add to."""
    case = result.case
    tests = listing([subject_words(case.network[name]) for name in result.tests], most=6)
    known = listing(wording.findings_words(case.network, case.evidence), most=3)
    return f"What {tests} could add" + (f" to {known}" if case.evidence else "")


def sentences(result: Preassessment) -> list[str]:
    """Give the rates of misleading evidence, and the chance of an exclusion."""
    h1, h2 = map(_chance, result.log10_misleading, result.misleading_errors)
    lines = [f"The chance of a misleading result is {h1} if H1 is true, and {h2} if H2 is true."]
    if any(band.favours is None and band.p_h1 for band in result.bands):
        lines.append("That includes factors in the middle band that lie on the wrong side of 1.")
    for side, weight in enumerate((math.inf, -math.inf)):
        part = slice(
            result.weights.searchsorted(weight), result.weights.searchsorted(weight, "right")
        )
        if part.stop > part.start:
            log10 = result.outcomes.log10_chances(part)[side]
            chance = _chance(log10, result.outcomes.errors(part, weight, weight)[side])
            lines.append(
                f"If H{side + 1} is true, the chance of ruling out H{2 - side} is {chance}."
            )
    return lines


def _bound(band: BandChance) -> str:
    weight = _SIGNS[band.favours] * math.log10(band.bound)
    if not weight:
        return {"h1": "×1", "h2": "÷1", None: ""}[band.favours]
    return formatting.trimmed(formatting.factor(weight))


def _chance(log10: float, error: float) -> str:
    rest = -math.expm1(log10 * LN10)
    logit = log10 - math.log10(rest) if rest else math.inf
    if not error:
        return formatting.percent(logit)
    share = formatting.percent(max(-_NEARLY_SURE, min(_NEARLY_SURE, logit)))
    if share[0] in "<>" and error < _UNSHOWN:
        return share
    return f"{share} ± {100 * error:.{max(1, -math.floor(math.log10(100 * error)))}f}%"
