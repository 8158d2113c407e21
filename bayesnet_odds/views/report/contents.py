"""What the template of a report fills in."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.diagnose import Diagnosis
from bayesnet_odds.analyses.report.report_analyses import ReportAnalyses
from bayesnet_odds.inference.logarithms import probability
from bayesnet_odds.inference.notes import PASSING_NOTES, exclusion_notes
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.charts.waterfall import WaterfallLayout
from bayesnet_odds.views.report import replay
from bayesnet_odds.views.report.axis import Axis
from bayesnet_odds.views.report.case_file import CaseFile
from bayesnet_odds.views.report.network import Live
from bayesnet_odds.views.statement.appendix import appendix
from bayesnet_odds.views.statement.blocks import Heading, Paragraph
from bayesnet_odds.views.tables import attribution, double_counting, next_evidence, sensitivity
from bayesnet_odds.views.tables.decision import decision_sentence
from bayesnet_odds.views.tables.intervals import interval_table
from bayesnet_odds.views.tables.occam import occam_table
from bayesnet_odds.views.tables.sheet import Column, Gauge, Sheet, cells, leaning, sheet_of
from bayesnet_odds.views.theme import COLOURS, WASH

_MOST_IN_HEAT_MAP = 12  # steps
_COVERED = "The intervals cover the numbers that rest on counts, and take the others as exact."


def contents(analyses: ReportAnalyses, drawing: Live | None) -> dict[str, Any]:
    result, case = analyses.result, analyses.result.case
    layout = WaterfallLayout(result, analyses.alone, analyses.intervals, analyses.decision)
    is_live = bool(analyses.subsets or analyses.chains)
    priors = replay.prior_range(layout, replay.TYPED_REACH) if is_live else None
    axis = Axis(layout, replay.reachable_totals(analyses), priors)
    names, claims = wording.propositions(case), wording.claims(case)
    case_file = CaseFile(case) if analyses.has_model else None
    data = None
    if is_live:
        data = replay.replay_data(analyses, layout) | {
            "claims": claims,
            "limits": axis.limits,
            "undrawn": drawing and [drawing.numbers[step.name] - 1 for step in drawing.others],
            "file": case_file and case_file.pieces(),
        }
    passing = _passing_notes(result)
    return {
        "analyses": analyses,
        "result": result,
        "case": case,
        "reference": list(map(ord, wording.printable(case.statement.reference or ""))),
        "names": names,
        "claims": claims,
        "total": formatting.spelled(formatting.factor(result.weight, case.scale)),
        "action": analyses.decision and decision_sentence(analyses.decision),
        "standing_notes": [note for note in replay.notes_of(analyses) if note not in passing],
        "passing_notes": passing,
        "layout": layout,
        "axis": axis,
        "slide": priors and replay.prior_range(layout, replay.SLIDER_REACH),
        "drawing": drawing,
        "ledger": sheet_of(result),
        "sheets": _sheets(analyses),
        "heat": _heat(analyses.diagnosis) if analyses.diagnosis else None,
        "model": _model(case) if analyses.has_model else None,
        "case_file": case_file,
        "left_out": listing(list(analyses.left_out)),
        "data": data,
    }


def _model(case: Case) -> list[tuple[str, list[Paragraph | Sheet]]]:
    """Return each heading of the statement's appendix, with what stands under it."""
    parts: list[tuple[str, list[Paragraph | Sheet]]] = []
    for block in appendix(case):
        if isinstance(block, Heading):
            parts.append((block.text, []))
        elif isinstance(block, Paragraph | Sheet):
            parts[-1][1].append(block)
    return parts


def _passing_notes(result: Decomposition) -> list[str]:
    """Return the notes that switching findings off can take away, which the script rewrites."""
    exclusion = exclusion_notes(result.case, [step.total_weight for step in result.steps])
    return [note for note in result.notes if note in (*exclusion, PASSING_NOTES["no_posterior"])]


def _sheets(analyses: ReportAnalyses) -> dict[str, Sheet | None]:
    """Return the sheet of each section that has something to say."""
    sheets = {"priors": _priors(analyses)}
    if analyses.decision:
        sheets["decision"] = sheet_of(analyses.decision)
    if analyses.diagnosis:
        sheets["diagnosis"] = double_counting.diagnosis_sheet(analyses.diagnosis, analyses.shares)
    if analyses.decisive and (sentences := attribution.decisive_sentences(analyses.decisive)):
        sheet = sheet_of(analyses.decisive)  # whose rows mark the sets too long to name
        sets = analyses.decisive.sufficient, analyses.decisive.critical
        has_rows = any(len(steps or ()) > attribution.MOST_NAMED for steps in sets)
        sheets["decisive"] = replace(
            sheet, rows=sheet.rows if has_rows else [], conclusion=sentences
        )
    if analyses.ranking:
        sheets["ranking"] = sheet_of(analyses.ranking)
    if analyses.sensitivity and analyses.sensitivity.entries:
        sheets["tornado"] = sensitivity.tornado(analyses.sensitivity)
    if analyses.intervals and analyses.intervals.covered:
        sheet = interval_table(analyses.intervals)
        sheets["intervals"] = sheet if analyses.has_model else replace(sheet, notes=[_COVERED])
    if analyses.occam:
        sheets["occam"] = occam_table(analyses.occam)
    future = analyses.next_evidence
    if future and any(future.has_values or c.is_worth_asking for c in future.candidates[:1]):
        sheets["next_evidence"] = next_evidence.next_evidence_sheet(future, 6)
    return defaultdict(lambda: None, sheets)


def _priors(analyses: ReportAnalyses) -> Sheet | None:
    """Show where the factor takes readers who start from other odds."""
    result = analyses.result
    if result.case.prior_odds == "unknown" or result.favours is None:
        return None
    rows = []
    for a, b in ((1, 999_999), (1, 9999), (1, 999), (1, 99), (1, 9), (1, 1), (9, 1), (99, 1)):
        after = math.log10(a / b) + result.weight
        before = f"{a}:{b:,}", f"{100 * a / (a + b):g}%"
        gauge = Gauge(probability(after) or 0)
        rows.append(cells(*before, formatting.odds(after), formatting.percent(after), gauge))
    headings = ("Odds before", "P(H1) before", "Odds after", "P(H1) after")
    sheet = Sheet(
        [*map(Column, headings), Column("", "left")],
        rows,
        notes=replay.notes_on_stated_prior(analyses),
    )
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
