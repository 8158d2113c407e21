"""The tornado plot, and one entry's curve."""

import math
from functools import partial
from typing import Any

import numpy as np

from bayesnet_odds.analyses.report.extras import EntryCurve
from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity
from bayesnet_odds.analyses.sensitivity.entry import Entry
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.charts.chart import Chart, label, mark_factors, name_rows, padded
from bayesnet_odds.views.charts.curves import mark_point, plot_curve
from bayesnet_odds.views.picture import picture_of
from bayesnet_odds.views.tables import sensitivity
from bayesnet_odds.views.theme import COLOURS, INK, MUTED, TRACK


@picture_of.register
def tornado(result: Sensitivity, whole: bool) -> Chart:
    case, sheet = result.case, sensitivity.tornado(result)
    lead = [wording.verdict(result.decomposition), *wording.sides(case), *sheet.conclusion]
    height = 0.9 + 0.52 * max(1, len(sheet.rows))
    return Chart(partial(_tornado, result), height, case.title, lead, sheet.notes)


def _tornado(result: Sensitivity, figure: Any) -> None:
    axes, entries = figure.subplots(), sensitivity.widest(result)
    ends = [end for entry in entries for end in (entry.low, entry.high)]
    left, right = padded([result.weight, *ends], 0.25)
    now = min(max(result.weight, left), right)
    for row, entry in enumerate(entries):
        for sign, end in ((-1, entry.low), (1, entry.high)):
            tip = min(max(end, left), right)
            axes.barh(row, tip - now, 0.55, now, color=COLOURS[sign])
            is_off = math.isinf(end)
            if tip != now or not is_off:
                axes.annotate(
                    formatting.factor(end),
                    (tip, row),
                    (sign * (-4 if is_off else 4), 0),
                    textcoords="offset points",
                    ha="left" if (sign > 0) != is_off else "right",
                    va="center",
                    color="white" if is_off else INK,
                    size=9,
                )
    axes.axvline(now, color=INK, linewidth=1.2)
    if left < (goal := math.log10(result.threshold)) < right:
        axes.axvline(goal, color=MUTED, linestyle=":")
    names = [label(sensitivity.entry_words(result.case.network, e), 44) for e in entries]
    ranges = [" to ".join(map(formatting.plain, _left_to_right(entry))) for entry in entries]
    values = name_rows(axes, names, ranges, size=9)
    values.tick_params(labelsize=8.5, labelcolor=MUTED)
    axes.set(xlim=(left, right), ylim=(max(1, len(entries)) - 0.4, -0.6))
    axes.set_title(
        f"now: {formatting.factor(result.weight)}", size=9, x=(now - left) / (right - left)
    )
    mark_factors(axes.xaxis, left, right)


def _left_to_right(entry: Entry) -> tuple[float, ...]:
    """Return the ends of an entry's span in the order of its bar: the smaller factor's first."""
    first, last = entry.ends
    is_falling = first is not None and last is not None and first > last
    return entry.span[::-1] if is_falling else entry.span


@picture_of.register
def curve(result: EntryCurve, whole: bool) -> Chart:
    case = result.entry.case
    words = sensitivity.entry_words(case.network, result.entry)
    lead = [f"The factor as “{words}” varies", *wording.sides(case)]
    caption = "The grey band is the range of the tornado plot. All other numbers stay as they are."
    return Chart(partial(_curve, result), 3.8, case.title, lead, [caption])


def _curve(result: EntryCurve, figure: Any) -> None:
    axes, ends = figure.subplots(), (result.values[0], result.values[-1])
    scale = "log" if math.isinf(result.entry.most) else "logit"
    axes.set_xscale("linear" if result.entry.least < 0 else scale)
    axes.axvspan(*np.clip(result.entry.span, *ends), color=TRACK, alpha=0.7, linewidth=0)
    plot_curve(axes, result.values, result.weights)
    for name, value, weight in result.marks:
        mark_point(axes, value, weight, f"{name} {formatting.plain(value)}")
    axes.set(xlim=ends, xlabel="The number")
