"""A validation as a calibration plot, beside a Tippett plot or a confusion matrix."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from bayesnet_odds.analyses.validate.validation import (
    WEIGHTS,
    Calibration,
    RankingValidation,
    Validation,
)
from bayesnet_odds.views import wording
from bayesnet_odds.views.charts.chart import Chart, label
from bayesnet_odds.views.charts.tippett import TAIL, limits, tippett
from bayesnet_odds.views.picture import picture_of
from bayesnet_odds.views.tables.validation import (
    METHODS,
    ranking_validation_sheet,
    validation_sheet,
)
from bayesnet_odds.views.theme import FAINT, INK, PLUM, WHITE

_MOST_NUMBERED, _MOST_NAMED = 12, 25  # hypotheses in a confusion matrix
_FEWEST_CASES = 10  # behind a point of a calibration plot


@picture_of.register
def plots(result: Validation, whole: bool) -> Chart:
    sheet = validation_sheet(result)
    lead = [sheet.conclusion[0], *wording.sides(result.case), sheet.conclusion[1]]
    caption = [
        "Good factors keep the blue curve far right of the orange, and the points on the diagonal. "
        "Probabilities start from the share of H1 in the table; larger points have more cases."
    ]
    return Chart(
        partial(_paint, result),
        4.2,
        result.case.title,
        lead,
        [*caption, *wording.for_reader(result.notes)],
    )


@picture_of.register
def ranking_plots(result: RankingValidation, whole: bool) -> Chart:
    lead = ranking_validation_sheet(result).conclusion
    caption = [
        "A good model keeps to both diagonals. Each row is shaded by its own shares; larger points "
        "have more cases."
    ]
    paint = partial(_paint_ranking, result)
    return Chart(paint, 4.6, result.case.title, lead, [*caption, *wording.for_reader(result.notes)])


def _paint(result: Validation, figure: Any) -> None:
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    _tippett(left, result)
    _calibration(right, map(result.calibration, (0, 1)), "H1")


def _paint_ranking(result: RankingValidation, figure: Any) -> None:
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    _confusion(left, result)
    _calibration(right, result.calibrations, "a hypothesis")


def _calibration(axes: Any, curves: Iterable[Calibration], what: str) -> None:
    axes.plot([0, 1], [0, 1], color=FAINT)
    lines = zip(curves, METHODS, (INK, PLUM), ("-", "--"), strict=True)
    for curve, method, colour, style in lines:
        said, found, count = _pooled(curve)
        axes.plot(said, found, style, color=colour, linewidth=1.2, label=method)
        axes.scatter(said, found, 8 + 90 * (count / count.max()) ** 0.5, color=colour, zorder=3)
    axes.set(
        title="Calibration", xlabel=f"Probability of {what}", ylabel="Share in which it is true"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:.0%}")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), fontsize=9)


def _pooled(curve: Calibration) -> Calibration:
    """Join each point that rests on few cases to the next, as its share would be mostly chance."""
    said, found, count = curve
    groups, group, size = [], 0, 0.0
    for cases in count.tolist():
        if size >= min(_FEWEST_CASES, count.sum() / 4):
            group, size = group + 1, 0.0
        groups.append(group)
        size += cases
    totals = np.bincount(groups, count).astype(float)
    return (
        np.bincount(groups, said * count) / totals,
        np.bincount(groups, found * count) / totals,
        totals,
    )


def _confusion(axes: Any, result: RankingValidation) -> None:
    counts = np.array([each.best for each in result.hypotheses])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    if len(counts) <= _MOST_NUMBERED:
        for (row, column), count in np.ndenumerate(counts):
            colour = WHITE if shares[row, column] > 0.6 else INK
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour, size=9)
    if len(counts) <= _MOST_NAMED:
        names = [label(each.name, 28, 1) for each in result.hypotheses]
        axes.set_yticks(range(len(names)), names, size=9)
        axes.set_xticks(range(len(names)), names, size=9, rotation=40, ha="right")
    axes.set(title="Confusion matrix", xlabel="Best hypothesis", ylabel="True hypothesis")
    axes.grid(False)


def _tippett(axes: Any, result: Validation) -> None:
    shares = result.tippett()
    seen = WEIGHTS[(shares.max(axis=(0, 1)) > TAIL) & (shares.min(axis=(0, 1)) < 1 - TAIL)]
    tippett(axes, WEIGHTS, shares, limits([*seen[:1], *seen[-1:]]), METHODS)
