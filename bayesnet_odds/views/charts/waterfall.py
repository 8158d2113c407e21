"""The waterfall: from the prior to the posterior, one bar for each step."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.report import report_analyses
from bayesnet_odds.analyses.uncertainty.intervals import Uncertainty
from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.disk import PathLike
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.charts.chart import Chart, label, padded, round_weights
from bayesnet_odds.views.network.cards import FAINT, INK, MUTED
from bayesnet_odds.views.tables.sheet import COLOURS, leaning
from bayesnet_odds.views.tables.step_ranges import cutoff, step_ranges

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WHOLE_UP_TO, STANDING = 20, 9
_SECONDS = 3.0  # allowed for the ghosts, and for the whiskers

Stretch = tuple[float, float]


class WaterfallBar(NamedTuple):
    """One bar. Its places are total weights, which are 0 at the prior."""

    first: int
    last: int
    words: str
    weight: float | None
    bar: Stretch | None
    ghost: Stretch | None
    whisker: Stretch | None


class WaterfallLayout:
    """Where everything goes, for a chart or a page."""

    def __init__(
        self, result: Decomposition, alone: Sequence[float] | None, intervals: Uncertainty | None
    ) -> None:
        self.result, self.alone = result, alone
        self.intervals = intervals if intervals and intervals.covered else None
        odds = result.log10_prior_odds
        self.prior = odds if odds is not None and math.isfinite(odds) else None
        self.has_chances = self.prior is not None and result.is_either_or
        weights = [step.weight for step in result.steps]
        self.cutoff = cutoff(weights, WHOLE_UP_TO, STANDING)
        self.bars = [self.fall(*run, run.words) for run in step_ranges(weights, self.cutoff)]
        self.whisker = (
            _stretch(0, self.intervals.low, self.intervals.high) if self.intervals else None
        )

    def fall(self, first: int, last: int, weight: float | None, words: str) -> WaterfallBar:
        steps = self.result.steps
        start = steps[first - 1].total_weight if first else 0.0
        ghost = whisker = None
        if first == last:
            words = wording.step_words(self.result.case, steps[first].name)[0]
            if self.alone and weight is not None and leaning(self.alone[first] - weight):
                ghost = _stretch(start, 0, self.alone[first])
            if self.intervals:
                whisker = _stretch(start, *self.intervals.steps[first][2:])
        return WaterfallBar(first, last, words, weight, _stretch(start, 0, weight), ghost, whisker)

    def limits(self, more: Iterable[float] = ()) -> Stretch:
        """Return the ends of an axis that holds every mark, with room for an exclusion to run."""
        stretches = [part for fall in self.bars for part in fall[4:] if part]
        places = [0.0, *more, *(self.whisker or ()), *(end for part in stretches for end in part)]
        low, high = padded(places, 0.06)
        room = (high - low) / 3
        return low - room * (-math.inf in places), high + room * (math.inf in places)

    def ticks(self, low: float, high: float, most: int = 8) -> list[tuple[float, str, str]]:
        """Return round log odds, or weights if there is no prior, each with two labels."""
        return [
            (tick, formatting.trimmed(formatting.factor(tick)), "")
            if self.prior is None
            else (
                tick,
                formatting.odds(tick),
                formatting.trimmed(formatting.percent(tick)) if self.has_chances else "",
            )
            for tick in round_weights(low, high, most)
        ]

    def ends(self) -> list[tuple[str, str]]:
        """Return the words and the figure of the first row, and of the last."""
        result = self.result
        if self.prior is None:
            return [
                ("Before the evidence", "×1"),
                ("All the evidence", formatting.factor(result.weight, result.case.scale)),
            ]
        beliefs = (
            (self.prior, result.prior_logit),
            (result.log10_posterior_odds, result.posterior_logit),
        )
        before, after = (
            formatting.odds(o) if p is None else formatting.percent(p) for o, p in beliefs
        )
        subject = "Odds" if result.prior_logit is None else "P(H1)"
        return [(f"{subject} before", before), (f"{subject} after", after)]

    def caption(self) -> list[str]:
        lines = ["Each bar starts where the last one ended, and shows what that finding adds."]
        if any(fall.ghost for fall in self.bars):
            lines.append("An outline shows what the finding would claim if it stood alone.")
        if self.intervals:
            lines.append(f"Whiskers are {100 * self.intervals.level:g}% intervals of the factors.")
        return lines


def _stretch(start: float, a: float | None, b: float | None) -> Stretch | None:
    if a is None or b is None or math.isinf(start) or (math.isinf(a) and a == b):
        return None
    return start + a, start + b


def waterfall(result: Decomposition | Uncertainty, path: PathLike | None = None) -> Chart:
    """Draw the steps from prior to posterior, with whiskers where there are intervals.

    `path` says where to save the picture: ``.svg``, ``.png`` or ``.pdf``.
    """
    if not isinstance(result, Decomposition | Uncertainty):
        raise CaseError("a waterfall shows a decomposition; pass decompose(case)")
    chain = result.decomposition if isinstance(result, Uncertainty) else result
    ranges = (
        result if isinstance(result, Uncertainty) else report_analyses.intervals(chain, _SECONDS)
    )
    layout = WaterfallLayout(chain, report_analyses.alone(chain, _SECONDS), ranges)
    caption = [" ".join(layout.caption()), *(ranges.notes if ranges else ()), *chain.notes]
    if layout.alone is None or (ranges is None and report_analyses.has_counts(chain)):
        caption.append("Outlines or whiskers were left out, to save time or memory.")
    lead = [wording.verdict(chain), *wording.sides(chain.case)]
    height = 1.2 + 0.42 * (len(layout.bars) + 2)
    chart = Chart(partial(_paint, layout), height, chain.case.title, lead, caption)
    if path is not None:
        chart.save(path)
    return chart


def _paint(layout: WaterfallLayout, figure: "Figure") -> None:
    axes, bars, (low, high) = figure.subplots(), layout.bars, layout.limits()
    total, last = min(max(layout.result.weight, low), high), len(bars) + 1
    axes.set(xlim=(low, high), ylim=(last + 0.6, -0.6))
    for row, fall in enumerate(bars, 1):
        colour = COLOURS[leaning(fall.weight)]
        if fall.ghost:
            shade = COLOURS[leaning(fall.ghost[1] - fall.ghost[0])]
            _arrow(
                axes, row, fall.ghost, 0.38, facecolor=shade + "18", edgecolor=shade, linestyle=":"
            )
        if fall.bar:
            _arrow(axes, row, fall.bar, 0.28, facecolor=colour, edgecolor=colour)
            axes.vlines(fall.bar[0], row - 1, row, MUTED, linewidth=0.7, zorder=1.5)
        _whisker(axes, row, fall.whisker)
    axes.vlines(total, last - 1, last, MUTED, linewidth=0.7, zorder=1.5)
    _whisker(axes, last, layout.whisker)
    tip = {-math.inf: "<", math.inf: ">"}.get(layout.result.weight, "o")
    for x, row, marker in ((0, 0, "o"), (total, last, tip)):
        axes.plot(x, row, marker, color=INK, markersize=9, markeredgecolor="white", clip_on=False)
    _label(axes, layout)


def _arrow(axes: Any, row: int, stretch: Stretch, half: float, **style: Any) -> None:
    low, high = axes.get_xlim()
    start, end = (min(max(x, low), high) for x in stretch)
    neck = end - math.copysign(min(abs(end - start), (high - low) / 70), end - start)
    rows = [row - half, row - half, row, row + half, row + half]
    axes.fill([start, neck, end, neck, start], rows, linewidth=0.9, zorder=2, **style)


def _whisker(axes: Any, row: int, stretch: Stretch | None) -> None:
    if stretch:
        low, high = axes.get_xlim()
        ends = [min(max(x, low), high) for x in stretch]
        axes.plot(ends, [row, row], color=INK, linewidth=1.1)
        for x, end in zip(stretch, ends, strict=True):
            tip = {-math.inf: "<", math.inf: ">"}.get(x, "|")  # an arrowhead where it has no limit
            axes.plot(end, row, tip, color=INK, markersize=7 if tip == "|" else 5, clip_on=False)


def _label(axes: Any, layout: WaterfallLayout) -> None:
    (start, before), (end, after) = layout.ends()
    rows = range(len(layout.bars) + 2)
    names = [f"{f.first + 1}. {f.words}" if f.first == f.last else f.words for f in layout.bars]
    axes.set_yticks(rows, [start, *[label(name, 36, 2) for name in names], end], size=9.5)
    side = axes.secondary_yaxis("right")
    side.set_yticks(rows, [before, *[formatting.factor(f.weight) for f in layout.bars], after])
    colours = [INK, *[COLOURS[leaning(fall.weight)] for fall in layout.bars], INK]
    for text, colour in zip(side.get_yticklabels(), colours, strict=True):
        text.set(color=colour, weight="bold", size=10.5)
    for text in axes.get_yticklabels()[:: len(rows) - 1]:
        text.set_weight("bold")
    for holder, spine in ((axes, "left"), (side, "right")):
        holder.tick_params(axis="y", length=0, pad=10)
        holder.spines[spine].set_visible(False)
    (low, high), prior = axes.get_xlim(), layout.prior or 0.0
    ticks = layout.ticks(low + prior, high + prior, 7)
    axes.set_xticks(
        [t - prior for t, _, _ in ticks], ["\n".join(t[1:]).strip() for t in ticks], size=9
    )
    axes.grid(axis="x", color="#EDF0F3")
    axes.set_axisbelow(True)
    if low < -prior < high:
        axes.axvline(-prior, color=FAINT, zorder=1)
    scale = "Bayes factor so far" if layout.prior is None else "Odds of H1 to H2"
    axes.set_xlabel(f"{scale}, and probability of H1" if layout.has_chances else scale)
    axes.set_title("◀ towards H2", loc="left", size=9.5, color=COLOURS[-1])
    axes.set_title("towards H1 ▶", loc="right", size=9.5, color=COLOURS[1])
