"""A validation as Tippett and calibration plots."""

from functools import partial
from typing import Any

from bayesnet_odds.analyses.validate import WEIGHTS, Validation
from bayesnet_odds.views import wording
from bayesnet_odds.views.charts.chart import Chart, mark_factors, padded
from bayesnet_odds.views.picture import picture_of
from bayesnet_odds.views.tables.validation import METHODS, validation
from bayesnet_odds.views.theme import COLOURS, FAINT, INK, MUTED, PLUM


@picture_of.register
def plots(result: Validation, whole: bool) -> Chart:
    sheet = validation(result)
    lead = [sheet.conclusion[0], *wording.sides(result.case), sheet.conclusion[1]]
    caption = [
        "Good factors keep the blue curve far right of the orange, and the points on the diagonal. "
        "Probabilities start from the share of H1 in the table; larger points have more cases."
    ]
    return Chart(partial(_paint, result), 4.2, result.case.title, lead, [*caption, *result.notes])


def _paint(result: Validation, figure: Any) -> None:
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    _tippett(left, result)
    right.plot([0, 1], [0, 1], color=FAINT)
    for method, (colour, style) in enumerate(((INK, "-"), (PLUM, "--"))):
        said, found, count = result.calibration(method)
        right.plot(said, found, style, color=colour, linewidth=1.2, label=METHODS[method])
        right.scatter(said, found, 8 + 90 * (count / count.max()) ** 0.5, color=colour, zorder=3)
    right.set(title="Calibration", xlabel="Probability of H1", ylabel="Share in which H1 is true")
    for axis in (right.xaxis, right.yaxis, left.yaxis):
        axis.set_major_formatter("{x:.0%}")
    right.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), fontsize=9)


def _tippett(axes: Any, result: Validation) -> None:
    shares = result.tippett()
    seen = WEIGHTS[(shares.max(axis=(0, 1)) > 0.002) & (shares.min(axis=(0, 1)) < 0.998)]
    low, high = padded([0, *seen[:1], *seen[-1:]], 0.05)
    for method, style in enumerate(("-", "--")):
        for side, sign in enumerate((1, -1)):
            name = f"H{side + 1} true, {METHODS[method]}" if method else f"H{side + 1} true"
            line = {"color": COLOURS[sign], "linewidth": 2 - method * 0.8, "label": name}
            axes.plot(WEIGHTS, shares[method, side], style, **line)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set(title="Tippett plot", ylabel="Cases with at least this factor", xlim=(low, high))
    mark_factors(axes.xaxis, low, high, 6)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, fontsize=9)
