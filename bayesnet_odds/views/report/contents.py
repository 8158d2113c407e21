"""What the template fills in, and the data that the page's script replays."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bayesnet_odds
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.diagnose import Diagnosis
from bayesnet_odds.analyses.report.report_analyses import ReportAnalyses
from bayesnet_odds.analyses.result import json_log
from bayesnet_odds.inference.logarithms import probability
from bayesnet_odds.inference.notes import ratio_steps
from bayesnet_odds.model.scales import bands_of
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.charts.waterfall import Stretch, WaterfallLayout
from bayesnet_odds.views.report import model
from bayesnet_odds.views.report.network import Live
from bayesnet_odds.views.tables import (
    attribution,
    double_counting,
    next_evidence,
    ranking,
    sensitivity,
)
from bayesnet_odds.views.tables.ledger import ledger
from bayesnet_odds.views.tables.markup import table_html
from bayesnet_odds.views.tables.sheet import (
    COLOURS,
    SIDES,
    Cell,
    Column,
    Gauge,
    Sheet,
    Text,
    leaning,
)

_HOTTEST = 12  # steps in the heat map
_SLIDE = 6  # powers of ten either side of even odds


def contents(analyses: ReportAnalyses) -> dict[str, Any]:
    result, case = analyses.result, analyses.result.case
    layout, drawing = WaterfallLayout(result, analyses.alone, analyses.intervals), Live(result)
    names = [wording.printable(wording.event_words(case.network, h)) for h in case.hypotheses]
    claims = [f"“{name}”" if len(name) <= 60 else f"H{i}" for i, name in enumerate(names, 1)]
    limits = layout.limits(_reachable(analyses))
    is_live = bool(analyses.subsets or analyses.chains)
    slide = _slide(layout) if is_live else None
    case_file, has_network = model.case_file(case)
    return {
        "formatting": formatting,
        "wording": wording,
        "text": wording.printable,
        "table": table_html,
        "side": lambda weight: SIDES[leaning(weight)],
        "place": _placer(limits),
        "version": bayesnet_odds.__version__,
        "analyses": analyses,
        "result": result,
        "case": case,
        "names": names,
        "claims": claims,
        "layout": layout,
        "ticks": _ticks(layout, limits, slide),
        "slide": slide,
        "drawing": drawing,
        "ledger": ledger(result),
        "sheets": _sheets(analyses),
        "heat": _heat(analyses.diagnosis) if analyses.diagnosis else None,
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
    return (
        None if prior is None else (min(-_SLIDE, math.floor(prior)), max(_SLIDE, math.ceil(prior)))
    )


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
    diagnosis, occam, future = analyses.diagnosis, analyses.occam, analyses.outlook
    decisive = attribution.decisive_sentences(analyses.decisive) if analyses.decisive else []
    doubled = double_counting.diagnosis(diagnosis, analyses.shares) if diagnosis else None
    swings, ranges, doubts = analyses.sensitivity, analyses.intervals, analyses.decisive
    razor = (
        replace(sensitivity.occam(occam), conclusion=sensitivity.occam_sentences(occam))
        if occam
        else None
    )
    best = future.candidates[0].information if future and future.candidates else 0
    return {
        "diagnosis": doubled,
        "decisive": Sheet(None, [], [], [], decisive, doubts.notes)
        if doubts and decisive
        else None,
        "ranking": ranking.ranking(analyses.ranking) if analyses.ranking else None,
        "tornado": sensitivity.tornado(swings) if swings and swings.entries else None,
        "intervals": sensitivity.interval_table(ranges) if ranges and ranges.covered else None,
        "occam": razor,
        "outlook": next_evidence.next_evidence(future, 6)
        if future and best >= next_evidence.NEGLIGIBLE
        else None,
        "priors": _priors(analyses.result),
    }


def _priors(result: Decomposition) -> Sheet | None:
    """Show where the factor takes readers who start from other odds."""
    if result.case.prior_odds == "unknown" or result.favours is None:
        return None
    rows: list[list[Cell]] = []
    for a, b in ((1, 999_999), (1, 9999), (1, 999), (1, 99), (1, 9), (1, 1), (9, 1), (99, 1)):
        after = math.log10(a / b) + result.weight
        cells = [
            f"{a}:{b:,}",
            f"{100 * a / (a + b):g}%",
            formatting.odds(after),
            formatting.percent(after),
        ]
        rows.append([*map(Text, cells), Gauge(probability(after) or 0)])
    columns = [
        *map(Column, ("Odds before", "P(H1) before", "Odds after", "P(H1) after")),
        Column("", "left"),
    ]
    kept = range(5) if result.is_either_or else (0, 2)
    return Sheet(None, [], [columns[i] for i in kept], [[row[i] for i in kept] for row in rows])


def _heat(diagnosis: Diagnosis) -> list[dict[str, Any]] | None:
    """Return the rows of a triangle of the steps in the largest pairs."""
    pairs, steps = double_counting.visible_pairs(diagnosis), list(diagnosis.case.steps)
    hottest = set(list(dict.fromkeys(step for pair in pairs for step in pair[:2]))[:_HOTTEST])
    if len(hottest) < 3:
        return None
    sizes = {pair[:2]: pair.interaction for pair in pairs}
    top = max((abs(size) for size in sizes.values() if math.isfinite(size)), default=1)

    def cell(size: float | None) -> tuple[str, str]:
        shade = f"{COLOURS[leaning(size)]}{round(20 + 110 * min(1, abs(size or 0) / top)):02x}"
        return (formatting.factor(size), shade) if size else ("", "#F5F6F8")

    shown = [step for step in steps if step in hottest]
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
