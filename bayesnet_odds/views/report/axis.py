"""The axis of a waterfall on a page: where each mark and tick goes, as a share of the width."""

from collections.abc import Iterable
from typing import NamedTuple

from bayesnet_odds.views.charts.waterfall import Stretch, WaterfallLayout

_TICKS_IN_VIEW = 5


class Tick(NamedTuple):
    """A round number `at` some log odds, with its two labels and its place on the axis."""

    at: float
    top: str
    below: str
    share: float


class Axis:
    """An axis that holds every mark of a layout.

    It also holds any other `totals` that a reader can reach, so that it never has to move. Moving
    the prior slides the ticks under the bars, so there are ticks for the whole range of `priors`.
    """

    def __init__(
        self, layout: WaterfallLayout, totals: Iterable[float] = (), priors: Stretch | None = None
    ) -> None:
        self.limits = low, high = layout.limits(totals)
        prior = layout.prior or 0.0
        first, last = priors or (prior, prior)
        most = round(_TICKS_IN_VIEW * (high + last - low - first) / (high - low))
        self.ticks = [
            Tick(at, top, below, self.share(at - prior))
            for at, top, below in layout.ticks(low + first, high + last, most)
        ]

    def share(self, weight: float) -> float:
        low, high = self.limits
        return (weight - low) / (high - low)

    def place(self, stretch: Stretch) -> str:
        """Return the style of a mark between two total weights."""
        left, right = sorted(min(max(self.share(weight), 0), 1) for weight in stretch)
        return f"left:{left:.2%};width:{right - left:.2%}"
