"""The data from which the page's script replays a case, as its reader changes it."""

import itertools
import math
from typing import Any

from bayesnet_odds.analyses.report.report_analyses import ReportAnalyses
from bayesnet_odds.analyses.result import json_log
from bayesnet_odds.inference.notes import (
    ODDS_ALONE,
    PASSING_NOTES,
    prior_notes,
    ratio_steps,
    step_name,
)
from bayesnet_odds.model.numbers import NEGLIGIBLE_WEIGHT, NOISE
from bayesnet_odds.model.scales import bands_of
from bayesnet_odds.views import formatting, theme, wording
from bayesnet_odds.views.charts.waterfall import Stretch, WaterfallLayout
from bayesnet_odds.views.tables.decision import decision_sentence

SLIDER_REACH, TYPED_REACH = 6, 12  # powers of ten either side of even odds


def reachable_totals(analyses: ReportAnalyses) -> list[float]:
    """Return the total weight of every choice of steps that the page has."""
    tables = [analyses.subsets] if analyses.subsets else analyses.chains
    pairs = itertools.chain(*[zip(table["h1"], table["h2"], strict=True) for table in tables])
    return [float(h1) - float(h2) for h1, h2 in pairs]


def prior_range(layout: WaterfallLayout, reach: int) -> Stretch | None:
    """Return a range of log odds round even odds, which holds the case's own prior."""
    prior = layout.prior
    if prior is None:
        return None
    return min(-reach, math.floor(prior)), max(reach, math.ceil(prior))


def notes_of(analyses: ReportAnalyses) -> list[str]:
    """Return the result's notes. A page without the model does not name the priors in it."""
    case = analyses.result.case
    shown = dict(zip(prior_notes(case), prior_notes(case, analyses.has_model), strict=True))
    return [shown.get(note, note) for note in analyses.result.notes]


def notes_on_stated_prior(analyses: ReportAnalyses) -> list[str]:
    """Return the notes that a case gains when a reader states its prior odds."""
    result = analyses.result
    if result.case.prior_odds is not None:
        return []
    notes = prior_notes(result.case.replace(prior_odds=1), analyses.has_model)
    return list(map(wording.printable, notes if result.is_either_or else [ODDS_ALONE, *notes]))


def replay_data(analyses: ReportAnalyses, layout: WaterfallLayout) -> dict[str, Any]:
    """Return the words, the likelihoods and the settings of a case, for JSON."""
    result, case = analyses.result, analyses.result.case
    level = 100 * layout.intervals.level if layout.intervals else 0
    return {
        "words": [wording.printable(wording.step_words(case, s)[0]) for s in case.steps],
        "names": [wording.printable(step_name(case, s)) for s in case.steps],
        "sentences": wording.SENTENCES | PASSING_NOTES,
        "notesOnStatedPrior": [] if layout.prior is None else notes_on_stated_prior(analyses),
        "captions": [(k, words.format(level=level)) for k, words in wording.CAPTIONS.items()],
        "thresholds": {"noise": NOISE, "negligible": NEGLIGIBLE_WEIGHT},
        "theme": {"sides": theme.SIDES, "colours": theme.COLOURS, "font": theme.FONT, **theme.PAGE},
        "subsets": analyses.subsets,
        "chains": analyses.chains,
        "alone": analyses.alone and list(map(json_log, analyses.alone)),
        "ratios": ratio_steps(case),
        "odds": json_log(result.log10_prior_odds),
        "priors": prior_range(layout, TYPED_REACH),
        "hasLogits": result.prior_logit is not None,
        "isEitherOr": result.is_either_or,
        "bands": [band._asdict() for band in bands_of(case.scale)],
        "guardedBands": [band._asdict() for band in formatting.guarded_bands(case.scale)],
        "cutoff": json_log(layout.cutoff),
        "decision": _decision(analyses, layout),
    }


def _decision(analyses: ReportAnalyses, layout: WaterfallLayout) -> dict[str, Any] | None:
    if analyses.decision is None:
        return None
    return {
        "asWritten": wording.printable(decision_sentence(analyses.decision)),
        "threshold": layout.threshold,
        "count": len(analyses.decision.actions),
        "ranges": {
            off: [(wording.printable(name), *map(json_log, ends)) for name, *ends in ranges]
            for off, ranges in analyses.action_ranges.items()
        },
    }
