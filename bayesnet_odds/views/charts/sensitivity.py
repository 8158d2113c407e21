"""The tornado plot, one entry's curve, and the factor against the width of the priors."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet_odds.analyses.occam import Occam
from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity
from bayesnet_odds.analyses.sensitivity.entries import Entry, from_log_odds, to_log_odds
from bayesnet_odds.model.case import Case
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.charts.chart import Chart, label, mark_factors, padded
from bayesnet_odds.views.network.cards import INK, MUTED, PLUM, TINTS, TRACK
from bayesnet_odds.views.tables import sensitivity
from bayesnet_odds.views.tables.sheet import COLOURS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def tornado(result: Sensitivity) -> Chart:
    case, sheet = result.case, sensitivity.tornado(result)
    lead = [wording.verdict(result.decomposition), *wording.sides(case), *sheet.conclusion]
    height = 0.9 + 0.52 * max(1, len(sheet.rows))
    return Chart(partial(_tornado, result), height, case.title, lead, sheet.notes)


def _tornado(result: Sensitivity, figure: "Figure") -> None:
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
    axes.set_yticks(range(len(entries)), names, size=9)
    values = axes.secondary_yaxis("right")
    ranges = [" to ".join(map(formatting.plain, entry.span)) for entry in entries]
    values.set_yticks(range(len(entries)), ranges, size=8.5, color=MUTED)
    for side in (axes, values):
        side.tick_params(axis="y", length=0)
    values.spines["right"].set_visible(False)
    axes.spines["left"].set_visible(False)
    axes.set(xlim=(left, right), ylim=(max(1, len(entries)) - 0.4, -0.6))
    axes.set_title(
        f"now: {formatting.factor(result.weight)}", size=9, x=(now - left) / (right - left)
    )
    mark_factors(axes.xaxis, left, right)


def curve(entry: Entry) -> Chart:
    case: Case = entry.case
    words = sensitivity.entry_words(case.network, entry)
    lead = [f"The factor as “{words}” varies", *wording.sides(case)]
    caption = [
        "The grey band is the range of the tornado plot. All other numbers stay as they are."
    ]
    return Chart(partial(_curve, entry), 3.8, case.title, lead, caption)


def _curve(entry: Entry, figure: "Figure") -> None:
    axes, is_ratio = figure.subplots(), math.isinf(entry.most)
    marks = {"now": entry.value, "tips at": entry.tipping}
    known = to_log_odds(np.array([*entry.span, *filter(None, marks.values())]), is_ratio)
    known = known[np.isfinite(known)]
    z = np.linspace(known.min() - 2.5, known.max() + 2.5, 241)
    z = z[from_log_odds(z, is_ratio) <= entry.most]
    x = np.clip(from_log_odds(z, is_ratio), 1e-300, None if is_ratio else 1 - 1e-15)
    weights = entry.weights(x)
    axes.set_xscale("log" if is_ratio else "logit")
    axes.axvspan(*np.clip(entry.span, x[0], x[-1]), color=TRACK, alpha=0.7, linewidth=0)
    _line(axes, x, weights)
    for name, value in marks.items():
        if value is not None and x[0] <= value <= x[-1]:
            _point(axes, value, entry.weight_at(value), f"{name} {formatting.plain(value)}")
    axes.set(xlim=(x[0], x[-1]), xlabel="The number")
    axes.xaxis.set_major_formatter(lambda value, _: formatting.plain(value))
    axes.xaxis.set_minor_formatter(lambda value, _: "")


def razor(result: Occam) -> Chart:
    case = result.case
    lead = [
        wording.verdict(result.decomposition),
        *wording.sides(case),
        *sensitivity.occam_sentences(result),
    ]
    caption = [
        "Every prior is stretched about its centre, as far as its use allows.",
        *result.notes,
    ]
    return Chart(partial(_razor, result), 3.8, case.title, lead, caption)


def _razor(result: Occam, figure: "Figure") -> None:
    axes, best = figure.subplots(), result.best_fit_weight
    axes.set_xscale("log")
    _line(axes, list(result.widths), list(result.widths.values()), best)
    _point(axes, 1, result.weight, f"as written: {formatting.factor(result.weight)}")
    if best is not None and math.isfinite(best):
        axes.axhline(best, color=PLUM, linestyle="--", linewidth=1.2)
        words = f" best fit: {formatting.factor(best)}"
        axes.text(0, best, words, color=PLUM, va="bottom", transform=axes.get_yaxis_transform())
    axes.set(xlabel="Width of the priors, as a multiple of that written")
    axes.xaxis.set_major_formatter(lambda value, _: formatting.plain(value))
    axes.xaxis.set_minor_formatter(lambda value, _: "")


def _line(axes: Any, x: Any, weights: Any, other: float | None = None) -> None:
    low, high = padded([*weights, other], 0.12)
    for sign, edge in ((1, max(high, 0)), (-1, min(low, 0))):
        axes.axhspan(0, edge, color=TINTS[sign], zorder=0, linewidth=0)
    axes.axhline(0, color=MUTED, linewidth=0.8)
    axes.plot(x, np.where(np.isfinite(weights), weights, np.nan), color=INK, linewidth=2)
    axes.set_ylim(low, high)
    mark_factors(axes.yaxis, low, high)


def _point(axes: Any, x: float, weight: float | None, words: str) -> None:
    if weight is not None and math.isfinite(weight):
        axes.plot(x, weight, "o", color=INK, markeredgecolor="white", markersize=8)
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1.5}
        axes.annotate(words, (x, weight), (8, 8), textcoords="offset points", bbox=box)
