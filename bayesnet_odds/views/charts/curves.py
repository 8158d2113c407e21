"""The factor as a curve over some number, with points marked on it."""

import math
from typing import Any

import numpy as np

from bayesnet_odds.views import formatting
from bayesnet_odds.views.charts.chart import mark_factors, padded
from bayesnet_odds.views.theme import INK, MUTED, TINTS


def plot_curve(axes: Any, x: Any, weights: Any, other: float | None = None) -> None:
    """Plot weights against `x`, on an axis of factors that also has room for `other`."""
    low, high = padded([*weights, other], 0.12)
    for sign, edge in ((1, max(high, 0)), (-1, min(low, 0))):
        axes.axhspan(0, edge, color=TINTS[sign], zorder=0, linewidth=0)
    axes.axhline(0, color=MUTED, linewidth=0.8)
    axes.plot(x, np.where(np.isfinite(weights), weights, np.nan), color=INK, linewidth=2)
    axes.set_ylim(low, high)
    mark_factors(axes.yaxis, low, high)
    axes.xaxis.set_major_formatter(lambda value, _: formatting.plain(value))
    axes.xaxis.set_minor_formatter(lambda value, _: "")


def mark_point(axes: Any, x: float, weight: float | None, words: str) -> None:
    if weight is not None and math.isfinite(weight):
        axes.plot(x, weight, "o", color=INK, markeredgecolor="white", markersize=8)
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1.5}
        axes.annotate(words, (x, weight), (8, 8), textcoords="offset points", bbox=box)
