"""The factor against the width of the priors."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from bayesnet_odds.analyses.occam import Occam
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.charts.chart import Chart
from bayesnet_odds.views.charts.curves import mark_point, plot_curve
from bayesnet_odds.views.tables.occam import occam_sentences
from bayesnet_odds.views.theme import PLUM


def razor(result: Occam, widths: Mapping[float, float]) -> Chart:
    """Chart `widths`, which has the weight at each multiple of the priors' width."""
    lead = [wording.verdict(result.decomposition), *wording.sides(result.case)]
    lead += occam_sentences(result)
    method = "Every prior is stretched about its centre, as far as its use allows."
    paint = partial(_razor, result, widths)
    return Chart(paint, 3.8, result.case.title, lead, [method, *result.notes])


def _razor(result: Occam, widths: Mapping[float, float], figure: Any) -> None:
    axes, best = figure.subplots(), result.best_fit_weight
    axes.set_xscale("log")
    plot_curve(axes, list(widths), list(widths.values()), best)
    mark_point(axes, 1, result.weight, f"as written: {formatting.factor(result.weight)}")
    if best is not None and math.isfinite(best):
        axes.axhline(best, color=PLUM, linestyle="--", linewidth=1.2)
        words = f" best fit: {formatting.factor(best)}"
        axes.text(0, best, words, color=PLUM, va="bottom", transform=axes.get_yaxis_transform())
    axes.set(xlabel="Width of the priors, as a multiple of that written")
