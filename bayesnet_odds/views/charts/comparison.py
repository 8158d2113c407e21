"""Two ledgers side by side, and below them each difference's share of the gap."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from bayesnet_odds.analyses.compare.changes import Change
from bayesnet_odds.analyses.compare.comparison import Comparison
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.charts.chart import Chart, label, padded
from bayesnet_odds.views.picture import picture_of
from bayesnet_odds.views.tables import comparison
from bayesnet_odds.views.tables.comparison import PairedStep
from bayesnet_odds.views.tables.sheet import leaning
from bayesnet_odds.views.theme import COLOURS, FAINT, INK, MUTED, WASH

_MOST_DIFFERENCES = 8
_ROW, _HEADING = 0.42, 0.75  # inches


@picture_of.register
def comparison_chart(result: Comparison, whole: bool) -> Chart:
    steps = comparison.paired_steps(result, 20, 9)
    steps.append(PairedStep("", "All the evidence", result.a.weight, result.b.weight))
    shown = min(len(result.differences), _MOST_DIFFERENCES)
    heights = [_ROW * len(steps), 1.25 * _ROW * shown] if shown else [_ROW * len(steps)]
    caption = [
        "Bars to the right (×) favour H1, and bars to the left (÷) H2. All are on one scale."
    ]
    if shown:
        caption.append(comparison.SHARES_EXPLAINED)
    if hidden := len(result.differences) - shown:
        caption.append(f"{hidden:,} smaller differences are not shown.")
    is_one_question = result.a.case.hypotheses == result.b.case.hypotheses
    question = wording.sides(result.case) if is_one_question else comparison.question(result)
    return Chart(
        partial(_paint, result, steps, heights),
        sum(heights) + _HEADING * len(heights),
        result.case.title,
        [comparison.gap_sentence(result), *question],
        [*caption, *result.notes],
    )


def _paint(result: Comparison, steps: list[PairedStep], heights: list[float], figure: Any) -> None:
    panels = figure.subplots(len(heights), 2, height_ratios=heights, squeeze=False, sharey="row")
    figure.get_layout_engine().set(hspace=0.1, wspace=0.05)
    differences = result.differences[:_MOST_DIFFERENCES]
    columns = [
        ([step.a for step in steps], f"A: {result.names[0]}"),
        ([step.b for step in steps], f"B: {result.names[1]}"),
        ([each.alone for each in differences], "Each difference alone"),
        ([each.share for each in differences], "Its share of the gap"),
    ]
    drawn = [weight for weights, _ in columns for weight in weights]
    limits = padded([0.0, *drawn], 0.3 if {-math.inf, math.inf}.intersection(drawn) else 0.04)
    room = 0.65 if any("e+" in formatting.factor(weight) for weight in drawn) else 0.4
    for axes, (weights, heading) in zip(panels.flat, columns, strict=False):
        _bars(axes, weights, limits, room)
        axes.set_title(label(heading, 28), loc="left", size=10, weight="bold")
    names = [
        label(f"{s.number}. {s.words}" if s.number.isdigit() else s.words, 34, 2) for s in steps
    ]
    panels[0, 0].set_yticks(range(len(steps)), names, size=9.5)
    panels[0, 0].get_yticklabels()[-1].set_weight("bold")
    for axes in panels[0]:
        axes.axhline(len(steps) - 1.5, color=INK, linewidth=0.8)
    if differences:
        names = list(map(_change_label, result.changes[:_MOST_DIFFERENCES]))
        panels[1, 0].set_yticks(range(len(names)), names, size=9.5)


def _change_label(change: Change) -> str:
    values = "; ".join(comparison.values_words(change))
    name = label(change.label or change.name, 34, 2)
    return f"{name}\n({label(values, 40, 1)})" if len(values) <= 40 else name


def _bars(
    axes: Any, weights: Sequence[float | None], limits: tuple[float, float], room: float
) -> None:
    """Draw a bar from 1 for each factor, with its figure in some `room` on the right."""
    low, high = limits
    axes.set(xlim=(low, high + room * (high - low)), ylim=(len(weights) - 0.5, -0.5))
    axes.set(xticks=[], facecolor=WASH)
    axes.spines[:].set_visible(False)
    axes.tick_params(axis="y", length=0, pad=8)
    axes.axvline(0, color=FAINT, linewidth=1, zorder=1)
    for row, weight in enumerate(weights):
        colour = MUTED if weight is None else COLOURS[leaning(weight)]
        end = min(max(weight or 0, low), high)
        axes.barh(row, end, 0.5, color=colour)
        if weight and math.isinf(weight):  # it runs off the scale
            axes.plot(end, row, "<" if weight < 0 else ">", color=colour, ms=18, clip_on=False)
        axes.text(
            0.98,
            row,
            formatting.factor(weight).replace("out ", "out\n"),
            transform=axes.get_yaxis_transform(),
            color=colour,
            weight="bold",
            ha="right",
            va="center",
        )
