"""The Tippett plot: the chance of at least each factor, under each hypothesis."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayesnet_odds.analyses.preassess.preassessment import Preassessment
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.views import wording
from bayesnet_odds.views.charts.chart import Chart, mark_factors, padded
from bayesnet_odds.views.picture import picture_of
from bayesnet_odds.views.tables.preassessment import sentences, subject
from bayesnet_odds.views.theme import COLOURS, MUTED

TAIL = 0.002
"""The share at each end of a curve that the axis need not reach."""

_POINTS = 2000


def limits(weights: Iterable[float]) -> tuple[float, float]:
    """Return the ends of an axis that holds some weights, and a factor of 1."""
    return padded([0, *weights], 0.05)


def tippett(
    axes: Any,
    weights: Array,
    shares: Array,
    ends: tuple[float, float],
    methods: Sequence[str] = ("",),
) -> None:
    """Draw `shares`, with axes (method, hypothesis, weight). Methods after the first are dashed."""
    for method, words in enumerate(methods):
        for side, sign in enumerate((1, -1)):
            name = f"H{side + 1} true, {words}" if method else f"H{side + 1} true"
            line = {"color": COLOURS[sign], "linewidth": 2 - method * 0.8, "label": name}
            axes.plot(weights, shares[method, side], "--" if method else "-", **line)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set(title="Tippett plot", ylabel="Cases with at least this factor", xlim=ends)
    axes.yaxis.set_major_formatter("{x:.0%}")
    mark_factors(axes.xaxis, *ends, 6)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, fontsize=9)


@picture_of.register
def plot(result: Preassessment, whole: bool) -> Chart:
    first, *others = sentences(result)
    lead = [first, *wording.sides(result.case), f"{subject(result)}.", *others]
    caption = [
        "Good tests keep the blue curve far right of the orange. A result misleads where the blue "
        "curve falls left of ×1, and where the orange curve falls right of it."
    ]
    if result.samples:
        caption += result.notes
    return Chart(partial(_paint, result), 4.2, result.case.title, lead, caption)


def _paint(result: Preassessment, figure: Any) -> None:
    weights, chances = result.weights, result.chances
    above = np.column_stack([chances[:, ::-1].cumsum(axis=1)[:, ::-1], [0, 0]])
    is_seen = ((above[:, :-1] > TAIL) & (above[:, 1:] < 1 - TAIL)).any(axis=0)
    seen = weights[is_seen & np.isfinite(weights)]
    ends = limits([*seen[:1], *seen[-1:]])
    points = np.linspace(*ends, _POINTS)
    axes = figure.subplots()
    tippett(axes, points, above[None, :, weights.searchsorted(points)], ends)
    axes.set(title="", ylim=(-0.03, 1.03), ylabel="Chance of at least this factor")
