"""The sensitivity to a constant, which several rows share and so is not linear.

The weight is searched on ever finer grids, as one run of the engine weighs a whole grid at about
the cost of one point. The searches of ``scipy.optimize`` take about as many runs, and importing
them takes a hundred times as long as a small analysis.
"""

import math

import numpy as np

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.sensitivity.entry import Entry, from_log_odds, span_of
from bayesnet_odds.inference.versions import Edit, constant_masks, relevant_variables
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.numbers import NOISE

_POINTS, _ZOOMS = 65, 8


class _Curve(Edit):
    """The weight as a function of one constant."""

    def extremes(self, low: float, high: float) -> tuple[float, float]:
        """Scan a range, and look ever more closely at any turn inside it."""
        scan = np.linspace(low, high, _POINTS)
        scanned, found = self(scan), []
        for sign in (-1, 1):
            x, weights = scan, sign * scanned
            for _ in range(_ZOOMS // 2):
                top = int(np.nanargmax(weights))
                if top in (0, _POINTS - 1) or math.isinf(weights[top]):
                    break
                x = np.linspace(x[top - 1], x[top + 1], _POINTS)
                weights = sign * self(x)
            found.append(sign * float(np.nanmax(weights)))
        return found[0], found[1]

    def tipping(self, value: float, most: float, goal: float) -> float | None:
        """Scan for the nearest change of side, each way, and close in on it."""
        near = np.concatenate([-(2.0 ** np.arange(9.25, 4, -0.25)), np.linspace(-16, 32, 385)])
        scan = np.union1d(most * from_log_odds(near), value)
        crossings = []
        for x in _brackets(scan, self(scan) - goal, value):
            for _ in range(_ZOOMS):
                x = np.linspace(x[0], x[1], _POINTS)
                sides = self(x) > goal
                x = x[max(1, int((sides != sides[0]).argmax())) - 1 :][:2]
            crossings.append(float(x.mean()))
        return min(crossings, key=lambda x: abs(x - value), default=None)


def _brackets(x: Array, heights: Array, value: float) -> list[Array]:
    """Return the pairs of points nearest `value` between which the heights change sign."""
    x, heights = x[np.abs(heights) > NOISE], heights[np.abs(heights) > NOISE]
    (changes,) = np.nonzero(np.diff(heights > 0))
    place = int(x[changes].searchsorted(value))
    return [x[change : change + 2] for change in changes[max(0, place - 2) : place + 1]]


def constant_entries(result: Decomposition, spread: float, threshold: float) -> list[Entry]:
    """Return one entry for each constant."""
    network, entries = result.case.network, []
    variables = relevant_variables(result.case) if network.constants else []
    for name, masks in constant_masks(network, variables).items():
        curve, value = _Curve(result.case, masks, result.memory), network.constants[name]
        most = 1 / max([1.0, *(mask.sum(axis=1).max() for mask in masks.values())])
        low, high = (min(end, most) for end in span_of(value, spread))
        least, greatest = curve.extremes(low, high)
        tipping = curve.tipping(value, most, math.log10(threshold))
        numbers = value, (low, high), least, greatest, tipping, float(most)
        entries.append(Entry(name, None, FrozenDict(), None, *numbers, result.case, curve))
    return entries
