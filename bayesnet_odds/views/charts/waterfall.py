"""The waterfall: from the prior to the posterior, one bar for each step."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from bayesnet_odds.analyses.decide import Decision
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.report.extras import has_counts
from bayesnet_odds.analyses.uncertainty.intervals import Uncertainty
from bayesnet_odds.model.names import listing
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.charts.chart import Chart, label, name_rows, padded, round_weights
from bayesnet_odds.views.tables.decision import decision_sentence
from bayesnet_odds.views.tables.sheet import leaning
from bayesnet_odds.views.tables.step_ranges import cutoff, step_ranges
from bayesnet_odds.views.theme import COLOURS, FAINT, GRID, INK, MUTED, PLUM, WHITE

WHOLE_UP_TO, _MOST_SEPARATE = 20, 9
_BESIDE = 1e-7  # a weight that takes the odds just past a threshold


Stretch = tuple[float, float]


class WaterfallBar(NamedTuple):
    """One row, for the steps `first` to `last`. Each mark runs between two total weights.

    `ghost` is the outline of what the step would weigh alone, and `whisker` is its interval.
    """

    first: int
    last: int
    words: str
    weight: float | None
    bar: Stretch | None
    ghost: Stretch | None
    whisker: Stretch | None


class Threshold(NamedTuple):
    """The total `weight` at which the best action changes, with the actions either side of it."""

    weight: float
    below: str
    above: str


class WaterfallLayout:
    """Where everything goes, for a chart or a page."""

    def __init__(
        self,
        result: Decomposition,
        alone: Sequence[float] | None,
        intervals: Uncertainty | None,
        decision: Decision | None = None,
        every_step: bool = False,
    ) -> None:
        self.result, self.alone = result, alone
        self.threshold = _threshold(result, decision) if decision else None
        self.intervals = intervals if intervals and intervals.covered else None
        odds = result.log10_prior_odds
        self.prior = odds if odds is not None and math.isfinite(odds) else None
        self.has_chances = self.prior is not None and result.is_either_or
        weights = [step.weight for step in result.steps]
        self.cutoff = cutoff(weights, len(weights) if every_step else WHOLE_UP_TO, _MOST_SEPARATE)
        self.bars = [self._bar(*part, part.words) for part in step_ranges(weights, self.cutoff)]
        self.whisker = (
            _stretch(0, self.intervals.low, self.intervals.high) if self.intervals else None
        )

    def _bar(self, first: int, last: int, weight: float | None, words: str) -> WaterfallBar:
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
        stretches = [part for bar in self.bars for part in bar[4:] if part]
        places = [0.0, *more, *(self.whisker or ()), *(end for part in stretches for end in part)]
        if self.threshold:
            places.append(self.threshold.weight)
        low, high = padded(places, 0.06)
        room = (high - low) / 3
        low = low - room if -math.inf in places else low
        return low, high + room if math.inf in places else high

    def ticks(self, low: float, high: float, most: int = 8) -> list[tuple[float, str, str]]:
        """Return round log odds, or weights if there is no prior, each with two labels."""
        ticks = round_weights(low, high, most)
        if self.prior is None:
            return [(tick, formatting.trimmed(formatting.factor(tick)), "") for tick in ticks]
        shares = {t: formatting.trimmed(formatting.percent(t)) for t in ticks if self.has_chances}
        return [(tick, formatting.odds(tick), shares.get(tick, "")) for tick in ticks]

    def ends(self) -> list[tuple[str, str]]:
        """Return the words and the figure of the first row, and of the last."""
        result = self.result
        if self.prior is None:
            total = formatting.factor(result.weight, result.case.scale)
            return [("Before the evidence", "×1"), ("All the evidence", total)]
        odds = self.prior, result.log10_posterior_odds
        before, after = (
            formatting.odds(log_odds) if logit is None else formatting.percent(logit)
            for log_odds, logit in zip(
                odds, (result.prior_logit, result.posterior_logit), strict=True
            )
        )
        subject = "Odds" if result.prior_logit is None else "P(H1)"
        return [(f"{subject} before", before), (f"{subject} after", after)]

    def caption(self) -> list[str]:
        lines = [wording.CAPTIONS["bar"]]
        if any(bar.ghost for bar in self.bars):
            lines.append(wording.CAPTIONS["ghost"])
        if self.intervals:
            lines.append(wording.CAPTIONS["whisker"].format(level=100 * self.intervals.level))
        if self.threshold:
            lines.append(wording.CAPTIONS["threshold"])
        return lines


def _threshold(result: Decomposition, decision: Decision) -> Threshold | None:
    """Find the threshold nearest to where the evidence ends, if the axis has a place for it."""
    prior, further = result.log10_prior_odds, decision.switch_weight
    if prior is None or further is None or not math.isfinite(prior + result.weight):
        return None

    def best_at(odds: float) -> str:
        spans = {action.name: action.log10_prior_odds for action in decision.actions}
        return listing([n for n, s in spans.items() if s and s[0] <= odds <= s[1]], "or", most=2)

    below, above = best_at(prior + further - _BESIDE), best_at(prior + further + _BESIDE)
    return None if below == above else Threshold(result.weight + further, below, above)


def _stretch(start: float, a: float | None, b: float | None) -> Stretch | None:
    if a is None or b is None or math.isinf(start) or (math.isinf(a) and a == b):
        return None
    return start + a, start + b


def waterfall_chart(
    result: Decomposition,
    alone: Sequence[float] | None,
    intervals: Uncertainty | None,
    decision: Decision | None = None,
) -> Chart:
    """Chart the steps, with each one's weight `alone` as an outline and `intervals` as whiskers."""
    layout = WaterfallLayout(result, alone, intervals, decision)
    caption = [" ".join(layout.caption()), *(intervals.notes if intervals else ()), *result.notes]
    if alone is None or (intervals is None and has_counts(result)):
        caption.append("Outlines or whiskers were left out, to save time or memory.")
    lead = [wording.verdict(result), *wording.sides(result.case)]
    if decision:
        lead.append(decision_sentence(decision))
    height = 1.2 + 0.42 * (len(layout.bars) + 2)
    return Chart(partial(paint_waterfall, layout), height, result.case.title, lead, caption)


def paint_waterfall(layout: WaterfallLayout, figure: Any) -> None:
    axes, bars, (low, high) = figure.subplots(), layout.bars, layout.limits()
    total, last = min(max(layout.result.weight, low), high), len(bars) + 1
    axes.set(xlim=(low, high), ylim=(last + 0.6, -0.6))
    for row, bar in enumerate(bars, 1):
        colour = COLOURS[leaning(bar.weight)]
        if bar.ghost:
            shade = COLOURS[leaning(bar.ghost[1] - bar.ghost[0])]
            _arrow(
                axes, row, bar.ghost, 0.38, facecolor=shade + "18", edgecolor=shade, linestyle=":"
            )
        if bar.bar:
            _arrow(axes, row, bar.bar, 0.28, facecolor=colour, edgecolor=colour)
            axes.vlines(bar.bar[0], row - 1, row, MUTED, linewidth=0.7, zorder=1.5)
        _whisker(axes, row, bar.whisker)
    axes.vlines(total, last - 1, last, MUTED, linewidth=0.7, zorder=1.5)
    _whisker(axes, last, layout.whisker)
    tip = {-math.inf: "<", math.inf: ">"}.get(layout.result.weight, "o")
    for x, row, marker in ((0, 0, "o"), (total, last, tip)):
        axes.plot(x, row, marker, color=INK, markersize=9, markeredgecolor="white", clip_on=False)
    if layout.threshold:
        _mark_threshold(axes, layout.threshold, last + 0.8)
    _label(axes, layout)


def _mark_threshold(axes: Any, threshold: Threshold, row: float) -> None:
    """Draw the threshold, and name its actions in a row of their own."""
    axes.set_ylim(bottom=row + 0.4)
    axes.axvline(threshold.weight, color=PLUM, linestyle="--", linewidth=1.2, zorder=1.8)
    below, above = label(threshold.below, 22, 1), label(threshold.above, 22, 1)
    for words, shift, side in ((f"◀ {below}", -5, "right"), (f"{above} ▶", 5, "left")):
        axes.annotate(
            *(words, (threshold.weight, row), (shift, 0)),
            textcoords="offset points",
            ha=side,
            va="center",
            size=9.5,
            color=PLUM,
            bbox={"color": WHITE, "pad": 1},
        )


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
    names = [f"{b.first + 1}. {b.words}" if b.first == b.last else b.words for b in layout.bars]
    names = [start, *[label(name, 36, 2) for name in names], end]
    factors = [before, *[formatting.factor(bar.weight) for bar in layout.bars], after]
    side = name_rows(axes, names, factors, size=9.5)
    colours = [INK, *[COLOURS[leaning(bar.weight)] for bar in layout.bars], INK]
    for text, colour in zip(side.get_yticklabels(), colours, strict=True):
        text.set(color=colour, weight="bold", size=10.5)
    for text in axes.get_yticklabels()[:: len(names) - 1]:
        text.set_weight("bold")
    for holder in (axes, side):
        holder.tick_params(axis="y", pad=10)
    (low, high), prior = axes.get_xlim(), layout.prior or 0.0
    ticks = layout.ticks(low + prior, high + prior, 7)
    axes.set_xticks(
        [t - prior for t, _, _ in ticks], ["\n".join(t[1:]).strip() for t in ticks], size=9
    )
    axes.grid(axis="x", color=GRID)
    axes.set_axisbelow(True)
    if low < -prior < high:
        axes.axvline(-prior, color=FAINT, zorder=1)
    scale = "Bayes factor so far" if layout.prior is None else "Odds of H1 to H2"
    axes.set_xlabel(f"{scale}, and probability of H1" if layout.has_chances else scale)
    axes.set_title("◀ towards H2", loc="left", size=9.5, color=COLOURS[-1])
    axes.set_title("towards H1 ▶", loc="right", size=9.5, color=COLOURS[1])
