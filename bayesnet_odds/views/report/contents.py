"""What the template fills in, and the data that the page's script replays."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.diagnose import Diagnosis
from bayesnet_odds.analyses.report.report_analyses import ReportAnalyses
from bayesnet_odds.analyses.result import json_log
from bayesnet_odds.consultation import NEGLIGIBLE_BITS
from bayesnet_odds.inference.logarithms import probability
from bayesnet_odds.inference.notes import ratio_steps
from bayesnet_odds.model.numbers import NEGLIGIBLE_WEIGHT, NOISE
from bayesnet_odds.model.scales import bands_of
from bayesnet_odds.views import formatting, theme, wording
from bayesnet_odds.views.charts.waterfall import Stretch, WaterfallLayout
from bayesnet_odds.views.report import model, written
from bayesnet_odds.views.report.network import Live
from bayesnet_odds.views.tables import attribution, double_counting, next_evidence, sensitivity
from bayesnet_odds.views.tables.intervals import interval_table
from bayesnet_odds.views.tables.occam import occam_table
from bayesnet_odds.views.tables.sheet import Column, Gauge, Sheet, cells, leaning, sheet_of
from bayesnet_odds.views.theme import COLOURS, SIDES, WASH

_MOST_IN_HEAT_MAP = 12  # steps
_SLIDE = 6  # powers of ten either side of even odds


def contents(analyses: ReportAnalyses, drawing: Live) -> dict[str, Any]:
    result, case = analyses.result, analyses.result.case
    layout = WaterfallLayout(result, analyses.alone, analyses.intervals)
    names = [wording.printable(wording.event_words(case.network, h)) for h in case.hypotheses]
    claims = [f"“{name}”" if len(name) <= 60 else f"H{i}" for i, name in enumerate(names, 1)]
    limits = layout.limits(_reachable(analyses))
    is_live = bool(analyses.subsets or analyses.chains)
    slide = _slide(layout) if is_live else None
    case_file, has_network = model.case_file(case)
    return {
        "place": _placer(limits),
        "analyses": analyses,
        "result": result,
        "case": case,
        "names": names,
        "claims": claims,
        "layout": layout,
        "ticks": _ticks(layout, limits, slide),
        "slide": slide,
        "drawing": drawing,
        "ledger": sheet_of(result),
        "sheets": _sheets(analyses),
        "heat": _heat(analyses.diagnosis) if analyses.diagnosis else None,
        "shared_parts": list(written.shared_parts(case.network)),
        "tables": list(model.tables(case)),
        "case_file": case_file,
        "has_network": has_network,
        "data": _data(analyses, layout, drawing, claims, limits) if is_live else None,
    }


def _reachable(analyses: ReportAnalyses) -> list[float]:
    """Return the totals that a reader can reach, so that the axis never has to move."""
    tables = [analyses.subsets] if analyses.subsets else analyses.chains
    pairs = itertools.chain(*[zip(table["h1"], table["h2"], strict=True) for table in tables])
    return [float(h1) - float(h2) for h1, h2 in pairs]


def _placer(limits: Stretch) -> Callable[[Stretch], str]:
    def place(stretch: Stretch) -> str:
        a, b = sorted(min(max((x - limits[0]) / (limits[1] - limits[0]), 0), 1) for x in stretch)
        return f"left:{a:.2%};width:{b - a:.2%}"

    return place


def _slide(layout: WaterfallLayout) -> Stretch | None:
    prior = layout.prior
    if prior is None:
        return None
    return min(-_SLIDE, math.floor(prior)), max(_SLIDE, math.ceil(prior))


def _ticks(layout: WaterfallLayout, limits: Stretch, slide: Stretch | None) -> list[dict[str, Any]]:
    """Return the marks for every prior, as moving the prior slides the axis under the bars."""
    prior, (low, high) = layout.prior or 0.0, limits
    first, last = slide or (prior, prior)
    most = round(5 * (high + last - low - first) / (high - low))
    return [
        {"at": at, "top": top, "below": below, "share": (at - prior - low) / (high - low)}
        for at, top, below in layout.ticks(low + first, high + last, most)
    ]


def _sheets(analyses: ReportAnalyses) -> dict[str, Sheet | None]:
    """Return the sheet of each section that has something to say."""
    sheets = {"priors": _priors(analyses.result)}
    if analyses.diagnosis:
        sheets["diagnosis"] = double_counting.diagnosis(analyses.diagnosis, analyses.shares)
    if analyses.decisive and (sentences := attribution.decisive_sentences(analyses.decisive)):
        sheets["decisive"] = Sheet([], [], sentences, analyses.decisive.notes)
    if analyses.ranking:
        sheets["ranking"] = sheet_of(analyses.ranking)
    if analyses.sensitivity and analyses.sensitivity.entries:
        sheets["tornado"] = sensitivity.tornado(analyses.sensitivity)
    if analyses.intervals and analyses.intervals.covered:
        sheets["intervals"] = interval_table(analyses.intervals)
    if analyses.occam:
        sheets["occam"] = occam_table(analyses.occam)
    future = analyses.next_evidence
    if future and future.candidates and future.candidates[0].information >= NEGLIGIBLE_BITS:
        sheets["next_evidence"] = next_evidence.next_evidence(future, 6)
    return defaultdict(lambda: None, sheets)


def _priors(result: Decomposition) -> Sheet | None:
    """Show where the factor takes readers who start from other odds."""
    if result.case.prior_odds == "unknown" or result.favours is None:
        return None
    rows = []
    for a, b in ((1, 999_999), (1, 9999), (1, 999), (1, 99), (1, 9), (1, 1), (9, 1), (99, 1)):
        after = math.log10(a / b) + result.weight
        before = f"{a}:{b:,}", f"{100 * a / (a + b):g}%"
        gauge = Gauge(probability(after) or 0)
        rows.append(cells(*before, formatting.odds(after), formatting.percent(after), gauge))
    headings = ("Odds before", "P(H1) before", "Odds after", "P(H1) after")
    sheet = Sheet([*map(Column, headings), Column("", "left")], rows)
    return sheet if result.is_either_or else sheet.with_columns([0, 2])


def _heat(diagnosis: Diagnosis) -> list[dict[str, Any]] | None:
    """Return the rows of a triangle of the steps in the largest pairs."""
    pairs, steps = double_counting.visible_pairs(diagnosis), list(diagnosis.case.steps)
    paired = set(
        list(dict.fromkeys(step for pair in pairs for step in pair[:2]))[:_MOST_IN_HEAT_MAP]
    )
    if len(paired) < 3:
        return None
    sizes = {pair[:2]: pair.interaction for pair in pairs}
    top = max((abs(size) for size in sizes.values() if math.isfinite(size)), default=1)

    def cell(size: float | None) -> tuple[str, str]:
        shade = f"{COLOURS[leaning(size)]}{round(20 + 110 * min(1, abs(size or 0) / top)):02x}"
        return (formatting.factor(size), shade) if size else ("", WASH)

    shown = [step for step in steps if step in paired]
    return [
        {
            "number": steps.index(b) + 1,
            "words": wording.step_words(diagnosis.case, b)[0],
            "cells": [cell(sizes.get((a, b))) for a in shown[:place]],
        }
        for place, b in enumerate(shown)
    ]


def _data(
    analyses: ReportAnalyses,
    layout: WaterfallLayout,
    drawing: Live,
    claims: list[str],
    limits: Stretch,
) -> dict[str, Any]:
    result, scale = analyses.result, analyses.result.case.scale
    return {
        "words": [
            wording.printable(wording.step_words(result.case, s)[0]) for s in result.case.steps
        ],
        "claims": claims,
        "sentences": wording.SENTENCES,
        "thresholds": {"noise": NOISE, "negligible": NEGLIGIBLE_WEIGHT},
        "theme": {"sides": SIDES, "colours": COLOURS, "font": theme.FONT, **theme.PAGE},
        "subsets": analyses.subsets,
        "chains": analyses.chains,
        "alone": analyses.alone and list(map(json_log, analyses.alone)),
        "ratios": ratio_steps(result.case),
        "undrawn": [drawing.numbers[step.name] - 1 for step in drawing.others],
        "odds": json_log(result.log10_prior_odds),
        "isStated": result.case.prior_odds is not None,
        "hasLogits": result.prior_logit is not None,
        "isEitherOr": result.is_either_or,
        "bands": [band._asdict() for band in bands_of(scale)],
        "guardedBands": [band._asdict() for band in formatting.guarded_bands(scale)],
        "limits": limits,
        "cutoff": json_log(layout.cutoff),
    }
