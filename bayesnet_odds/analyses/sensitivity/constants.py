"""The sensitivity to a constant, which several rows share and so is not linear.

The weight is searched on ever finer grids, as one run of the engine weighs a whole grid at about
the cost of one point. The searches of ``scipy.optimize`` take about as many runs, and importing
them takes a hundred times as long as a small analysis. So they serve only where each value is
costly, and the scans are then coarser too.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.sensitivity.entry import (
    ROW_CONSTANT,
    Entry,
    from_log_odds,
    span_of,
    swings,
    to_log_odds,
)
from bayesnet_odds.inference.edits import ConstantEdit, Parts, row_of, with_share
from bayesnet_odds.inference.versions import constant_users
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import NOISE

_POINTS, _ZOOMS = 65, 8
_LOG_ODDS = np.concatenate([-(2.0 ** np.arange(9.25, 4, -0.25)), np.linspace(-16, 32, 385)])
_FEW_POINTS, _MORE_ZOOMS = 5, 16
_STEPS = np.array([0.35, 0.7, 1.4, 2.1, 3, 4.5, 7, 12, 24])  # in log odds, from the constant
_MANY_AT_ONCE = 400  # versions that fit in one run, if each is cheap


@dataclass(frozen=True)
class _Curve:
    """The weight as a function of a number, or of one `place` in a row."""

    edit: ConstantEdit
    place: int

    def __call__(self, x: Array) -> Array:
        return self.edit(with_share(row_of(self.edit.case.network, self.edit.name), self.place, x))

    @cached_property
    def _is_costly(self) -> bool:
        if self.edit.is_rebuilt:
            return True
        return self.edit.versions.at_once < _MANY_AT_ONCE

    def extremes(self, low: float, high: float, stated: float) -> tuple[float, float]:
        """Scan a range, and look ever more closely at any turn inside it."""
        points, zooms = (_FEW_POINTS, _MORE_ZOOMS) if self._is_costly else (_POINTS, _ZOOMS)
        scan = np.linspace(low, high, points)
        scanned, found = self(scan), []
        for sign in (-1, 1):
            x, weights = scan, sign * scanned
            for _ in range(zooms // 2):
                top = int(np.where(np.isnan(weights), -np.inf, weights).argmax())
                if top in (0, points - 1) or math.isinf(weights[top]) or np.ptp(scanned) < NOISE:
                    break
                x = np.linspace(x[top - 1], x[top + 1], points)
                weights = sign * self(x)
            found.append(sign * float(np.nanmax([*weights, sign * stated])))
        return found[0], found[1]

    def tipping(self, value: float, most: float, goal: float) -> float | None:
        """Scan for the nearest change of side, each way, and close in on it."""
        is_ratio = math.isinf(most)
        near, scale = _LOG_ODDS, 1.0 if is_ratio else most
        if self._is_costly:
            centre = np.clip(to_log_odds(np.array(min(value / scale, most)), is_ratio), -30, 30)
            near = centre + np.concatenate([-_STEPS, _STEPS])
        scan = np.union1d(scale * from_log_odds(near, is_ratio), value)
        crossings = [self._crossing(x, goal) for x in _brackets(scan, self(scan) - goal, value)]
        return min(crossings, key=lambda x: abs(x - value), default=None)

    def _crossing(self, x: Array, goal: float) -> float:
        """Find where the weight reaches a goal, between two values on either side of it."""
        if self._is_costly:
            from scipy.optimize import brentq

            def height(log: float) -> float:
                weight = self(np.exp([log]).clip(*x)).item()
                return float(np.nan_to_num(weight - goal, posinf=1e6, neginf=-1e6))

            return math.exp(brentq(height, *np.log(np.maximum(x, math.ulp(0))), xtol=1e-10))
        for _ in range(_ZOOMS):
            x = np.linspace(x[0], x[1], _POINTS)
            sides = self(x) > goal
            x = x[max(1, int((sides != sides[0]).argmax())) - 1 :][:2]
        return float(x.mean())


def _brackets(x: Array, heights: Array, value: float) -> list[Array]:
    """Return the pairs of points nearest `value` between which the heights change sign."""
    x, heights = x[np.abs(heights) > NOISE], heights[np.abs(heights) > NOISE]
    (changes,) = np.nonzero(np.diff(heights > 0))
    place = int(x[changes].searchsorted(value))
    return [x[change : change + 2] for change in changes[max(0, place - 2) : place + 1]]


def constant_entries(result: Decomposition, spread: float, threshold: float) -> list[Entry]:
    """Return one entry for each constant that can be varied."""
    case, network, entries = result.case, result.case.network, []
    parts = Parts(case, result.weight, result.memory)
    for name, users in constant_users(case).items():
        if not _can_vary(network, name):
            continue
        edit, row = parts.edit(name, users), row_of(network, name)
        is_row = not isinstance(network.constants[name], float)
        place = _widest_place(edit, row, spread) if is_row else 0
        curve, value = _Curve(edit, place), row.item(place)
        most = 1.0 if is_row else _most(network, name, users)
        low, high = (min(end, most) for end in span_of(value, spread, math.isinf(most)))
        least, greatest = curve.extremes(low, high, result.weight)
        tipping = curve.tipping(value, most, math.log10(threshold))
        states = network.constants.states(name)
        state = (states[place] if states else f"number {place + 1}") if is_row else None
        which = name, state, FrozenDict[str, tuple[str, ...]](), ROW_CONSTANT if is_row else None
        entries.append(
            Entry(*which, value, (low, high), least, greatest, tipping, most, case, curve)
        )
    return entries


def constant_notes(network: Network) -> list[str]:
    """Say how constants of each special kind were moved, or that they were not."""
    bases = [name for name, degrees in network.constants.degrees.items() if name in degrees]
    fixed = [name for name in bases if not _can_vary(network, name)]
    rows = [n for n in bases if n not in fixed and not isinstance(network.constants[n], float)]
    some, notes = partial(listing, most=3), []
    if network.unknowns:
        notes.append(
            f"For {some(list(network.unknowns))}, the mean moves and the size of the sample stays. "
            "Every factor is still averaged over what the counts leave open."
        )
    if rows:
        notes.append(f"Of each row ({some(rows)}), only the state with the widest swing is listed.")
    if fixed:
        notes.append(f"Not varied, as they are states, below 0 or part of a rule: {some(fixed)}.")
    return notes


def _can_vary(network: Network, name: str) -> bool:
    if isinstance(network.constants[name], str) or name in network.constants_in_logic:
        return False
    row = row_of(network, name)
    return len(row) > 1 and row.item(0) >= 0


def _most(network: Network, name: str, users: list[int]) -> float:
    """Return the greatest value of a number, which is infinite if it is no probability."""
    variables = [network.variables[position] for position in users]
    tables = [v for v in variables if not network.nodes[v.node].definition.is_continuous]
    is_argument = bool(users) and not tables and name not in network.unknowns
    if network.constants[name] > 1 or is_argument:
        return math.inf
    rows = [row.value.constants or {} for variable in tables for row in variable.rows or ()]
    return 1 / max([1, *(list(named.values()).count(name) for named in rows)])


def _widest_place(edit: ConstantEdit, row: Array, spread: float) -> int:
    """Return the place in a row whose two ends give the weights farthest apart."""
    x = np.array([span_of(value, spread) for value in row.tolist()]).ravel()
    weights = edit(with_share(row, np.arange(len(row)).repeat(2), x)).reshape(-1, 2)
    return int(np.nan_to_num(np.abs(swings(*weights.T))).argmax())
