"""The extremes and tipping point of a weight whose curve has no formula.

The weight is searched on ever finer grids, as one run of the engine weighs a whole grid at about
the cost of one point. The searches of ``scipy.optimize`` take about as many runs, and importing
them takes a hundred times as long as a small analysis. So they serve only where each value is
costly, and the scans are then coarser too.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.numbers import NOISE

_POINTS, _FEW_POINTS, _ZOOMS = 65, 5, 8
_HUGE = 1e6  # stands for an infinite weight in SciPy's searches


class Swing(NamedTuple):
    """The weights at the two `ends` of a span, and the least and greatest over all of it."""

    ends: tuple[float | None, float | None]
    low: float
    high: float


class Search(NamedTuple):
    """Searches the total `weights` at values of one number. A value that is not valid gives NaN."""

    weights: Callable[[Array], Array]
    is_costly: bool

    def swing(self, low: float, high: float, stated: float) -> Swing:
        """Scan a range, and look more closely at any turn inside it."""
        scan = np.linspace(low, high, _FEW_POINTS if self.is_costly else _POINTS)
        scanned, found = self.weights(scan), []
        for sign in (-1, 1):
            heights = sign * scanned
            top, peak = _highest(heights), float(np.nanmax([*heights, sign * stated]))
            if 0 < top < len(scan) - 1 and math.isfinite(peak) and not np.ptp(scanned) < NOISE:
                peak = max(peak, self._peak(sign, scan[top - 1], scan[top + 1]))
            found.append(sign * peak)
        return Swing((nan_to_none(scanned.item(0)), nan_to_none(scanned.item(-1))), *found)

    def _peak(self, sign: int, low: float, high: float) -> float:
        """Return the greatest of `sign` times the weight, which turns between two values."""
        if self.is_costly:
            from scipy.optimize import minimize_scalar

            def depth(x: float) -> float:
                weight = -sign * self.weights(np.array([x])).item()
                return float(np.nan_to_num(weight, nan=_HUGE, posinf=_HUGE, neginf=-_HUGE))

            options = {"xatol": 1e-4 * (high - low)}
            peak = -float(minimize_scalar(depth, bounds=(low, high), options=options).fun)
            return math.inf if peak == _HUGE else peak
        for _ in range(_ZOOMS // 2):
            x = np.linspace(low, high, _POINTS)
            top = _highest(heights := sign * self.weights(x))
            low, high = x[max(0, top - 1)], x[min(_POINTS - 1, top + 1)]
        return float(heights[top])

    def tipping(self, value: float, others: Array, goal: float) -> float | None:
        """Scan some `others` for the change of side nearest `value`, and close in on it."""
        scan = np.union1d(others, value)
        brackets = _brackets(scan, self.weights(scan) - goal, value)
        crossings = [self._crossing(x, goal) for x in brackets]
        return min(crossings, key=lambda x: abs(x - value), default=None)

    def _crossing(self, x: Array, goal: float) -> float:
        """Find where the weight reaches a goal, between two values on either side of it."""
        if self.is_costly:
            from scipy.optimize import brentq

            def height(at: float) -> float:
                weight = self.weights(np.clip([at], *x)).item()
                return float(np.nan_to_num(weight - goal, posinf=_HUGE, neginf=-_HUGE))

            if x[0] < 0:
                return float(brentq(height, *x, xtol=1e-10 * np.ptp(x)))
            logs = np.log(np.maximum(x, math.ulp(0)))
            return math.exp(brentq(lambda log: height(math.exp(log)), *logs, xtol=1e-10))
        for _ in range(_ZOOMS):
            x = np.linspace(x[0], x[1], _POINTS)
            sides = self.weights(x) > goal
            x = x[max(1, int((sides != sides[0]).argmax())) - 1 :][:2]
        return float(x.mean())


def _highest(heights: Array) -> int:
    return int(np.where(np.isnan(heights), -np.inf, heights).argmax())


def _brackets(x: Array, heights: Array, value: float) -> list[Array]:
    """Return the pairs of points nearest `value` between which the heights change sign."""
    x, heights = x[np.abs(heights) > NOISE], heights[np.abs(heights) > NOISE]
    (changes,) = np.nonzero(np.diff(heights > 0))
    place = int(x[changes].searchsorted(value))
    return [x[change : change + 2] for change in changes[max(0, place - 2) : place + 1]]
