"""A validation as a sheet, and as Tippett and calibration plots."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

from bayesnet_odds.analyses.validate import WEIGHTS, Validation
from bayesnet_odds.model.names import counted
from bayesnet_odds.views import wording
from bayesnet_odds.views.charts.chart import Chart, mark_factors, padded
from bayesnet_odds.views.formatting import share
from bayesnet_odds.views.network.cards import FAINT, INK, MUTED, PLUM
from bayesnet_odds.views.tables.sheet import COLOURS, Cell, Column, Sheet, Text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METHODS = ("the network", "as if independent")


def validation(result: Validation) -> Sheet:
    """One row for each way of getting the factors."""
    rows: list[list[Cell]] = [
        [Text(name), Text(_cost(cllr)), *[Text(share(rate)) for rate in rates]]
        for name, (cllr, *rates) in zip(
            _METHODS, (result.network, result.independence), strict=True
        )
    ]
    headings = ("Cllr", "Misleading when H1 is true", "when H2 is true")
    conclusion = [
        f"On {counted(result.cases_h1, 'case')} of H1 and {result.cases_h2:,} of H2, the factors "
        f"cost {_cost(result.network.cllr)}, against {_cost(result.independence.cllr)} if "
        "multiplied as independent.",
        "A cost of 0 is perfect, and 1 is no better than ignoring the evidence.",
    ]
    columns = [Column("Factors from", "left"), *map(Column, headings)]
    case = result.case
    return Sheet(case.title, wording.question(case), columns, rows, conclusion, result.notes)


def _cost(cllr: float) -> str:
    return "infinite" if math.isinf(cllr) else f"{cllr:#.3g}"


def plots(result: Validation) -> Chart:
    sheet = validation(result)
    lead = [sheet.conclusion[0], *wording.sides(result.case), sheet.conclusion[1]]
    caption = [
        "Good factors keep the blue curve far right of the orange, and the points on the diagonal. "
        "Probabilities start from the share of H1 in the table; larger points have more cases."
    ]
    return Chart(partial(_paint, result), 4.2, result.case.title, lead, [*caption, *result.notes])


def _paint(result: Validation, figure: "Figure") -> None:
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    _tippett(left, result)
    right.plot([0, 1], [0, 1], color=FAINT)
    for method, (colour, style) in enumerate(((INK, "-"), (PLUM, "--"))):
        said, found, count = result.calibration(method)
        right.plot(said, found, style, color=colour, linewidth=1.2, label=_METHODS[method])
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
            name = f"H{side + 1} true" + ", as if independent" * method
            line = {"color": COLOURS[sign], "linewidth": 2 - method * 0.8, "label": name}
            axes.plot(WEIGHTS, shares[method, side], style, **line)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set(title="Tippett plot", ylabel="Cases with at least this factor", xlim=(low, high))
    mark_factors(axes.xaxis, low, high, 6)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, fontsize=9)
