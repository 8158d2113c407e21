"""The entries of a sensitivity analysis, which are built only when someone looks at them."""

import bisect
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, overload

import numpy as np

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.result import plain_fields
from bayesnet_odds.analyses.sensitivity.curves import Curves, curves_of, log_odds
from bayesnet_odds.engine.allowance import spend
from bayesnet_odds.engine.memory import room_left
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.inference.subsets import Indices
from bayesnet_odds.inference.versions import Edit, editable_variables, relevant_variables
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.numbers import parse_number

ERROR_RATE = 0.001
"""How far an entry of exactly 0 or 1 moves."""

_PAGE = 32  # entries built together
_MOST_PAGES = 32  # kept once built
# For each number of the tables: to list it, and to find its curve if the case can depend on it.
_BYTES_TO_LIST, _BYTES_PER_CURVE = 64, 512
_SECONDS_PER_CURVE = 5e-7
_HUGE = 1e6  # stands for an infinite weight in a swing


@dataclass(frozen=True)
class Entry:
    """One number of the model as it was written, and how the total weight moves with it.

    As the number :math:`x` changes, the rest of its row is scaled in proportion. Any probability
    in the network is then linear in :math:`x`, so the whole curve of the weight is known exactly.
    A constant can stand in several rows, and its curve is searched numerically.

    Attributes
    ----------
    node : str
        The node whose table holds the number, or the name of a constant.
    state : str or None
        The state that the number is for; ``None`` for a constant.
    condition : mapping of str to tuple of str
        The states of the parents in its row.
    row : str or None
        ``"else"`` or ``"leak"`` for those rows, and ``None`` where `condition` says it all.
    value : float
        The number as it stands.
    span : tuple of float
        The least and greatest value that was tried.
    low, high : float
        The least and greatest total weight over that span.
    tipping : float or None
        The nearest value at which the factor reaches the threshold, if there is one.
    most : float
        The greatest value that the number can take.
    case : Case
        The case that was weighed.
    weights : callable
        Maps an array of values to their total weights. `weight_at` does so for one, with checks.

    References
    ----------
    - Castillo, E., Gutiérrez, J. M. and Hadi, A. S. (1997). Sensitivity analysis in discrete
      Bayesian networks. *IEEE Transactions on Systems, Man, and Cybernetics, Part A* 27, 412-423.

    Examples
    --------
    The factor falls to 10 if 9.9% of those who are not users test positive.

    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="User", table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> entry = bo.sensitivity(case, threshold=10).entries[0]
    >>> entry.node, entry.row, entry.value, round(entry.tipping, 6)
    ('Test', 'else', 0.01, 0.099)
    """

    node: str
    state: str | None
    condition: FrozenDict[str, tuple[str, ...]]
    row: str | None
    value: float
    span: tuple[float, float]
    low: float
    high: float
    tipping: float | None
    most: float  # that the number can be
    case: Case = field(repr=False)
    weights: Callable[[Array], Array] = field(repr=False, compare=False)

    def weight_at(self, x: float | str) -> float | None:
        """Return the total weight with this number edited to x.

        Parameters
        ----------
        x : float or str
            The new value, such as ``0.05`` or ``"5%"``.

        Returns
        -------
        float or None
            ``None`` if that makes the evidence impossible, or a hypothesis beforehand.
        """
        number = float(parse_number(x, CaseError))
        if number > self.most:
            raise CaseError(f"{shown(x)} is above {self.most:g}; give a probability that fits")
        return nan_to_none(self.weights(np.array([number])).item())

    @property
    def swing(self) -> float:
        """``high - low``, by which entries are sorted. An infinite weight counts as a million."""
        return float(swings(np.array(self.low), np.array(self.high)))

    def to_dict(self) -> dict[str, Any]:
        """Return the entry as ``--format json`` prints it."""
        return plain_fields(self, "node state condition row value low high tipping")


def swings(low: Array, high: Array) -> Array:
    """Return what entries are sorted by: ``high - low``, with infinite ends made finite."""
    return np.asarray((np.clip(high, -_HUGE, _HUGE) - np.clip(low, -_HUGE, _HUGE)).round(11))


def spans(z: Array, spread: float, is_ratio: Any = False) -> tuple[Array, Array]:
    """Return `span_of` in log odds, which keep the digits of a number near 1."""
    edge, width = (
        np.log(np.where(is_ratio, ERROR_RATE, ERROR_RATE / (1 - ERROR_RATE))),
        math.log(spread),
    )
    return np.where(z == np.inf, -edge, z - width), np.where(z == -np.inf, edge, z + width)


def span_of(x: float, spread: float, is_ratio: bool = False) -> tuple[float, float]:
    """Return the least and greatest value that is tried for one number."""
    if is_ratio and x:
        return x / spread, x * spread
    if x in (0, 1):
        return (1 - ERROR_RATE, 1.0) if x else (0.0, ERROR_RATE)
    return x / (x + (1 - x) * spread), x * spread / (x * spread + 1 - x)


def to_log_odds(x: Array, is_ratio: bool = False) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(x) - (0 if is_ratio else np.log1p(-x))


def from_log_odds(z: Array, is_ratio: Any = False) -> Array:
    with np.errstate(over="ignore"):
        return np.where(is_ratio, np.exp(z), 1 / (1 + np.exp(-z)))


def _constant(weight: float, x: Array) -> Array:
    return np.full(len(x), weight)


class Entries(Sequence[Entry]):
    """Every entry, widest swing first.

    The numbers in the lines of all the variables form one series, with the relevant ones first.
    Some of them are `listed` as entries, after the constants.
    """

    def __init__(
        self, result: Decomposition, spread: float, threshold: float, constants: Sequence[Entry]
    ) -> None:
        case, self.network, self.constants = result.case, result.case.network, constants
        self.case, self.memory = case, result.memory
        self.weight, self.spread, self.threshold = result.weight, spread, threshold
        relevant = relevant_variables(case)
        positions = dict.fromkeys([*relevant, *editable_variables(self.network)])
        self.positions = list(positions)
        self.variables = [self.network.variables[position] for position in positions]
        self.lines = [variable.lines() for variable in self.variables]
        self.starts = [0, *itertools.accumulate(lines.size for lines in self.lines)]
        curves = self.starts[len(relevant)]
        need = _BYTES_TO_LIST * self.starts[-1] + _BYTES_PER_CURVE * curves
        room = room_left(result.memory, need, f"varying {self.starts[-1]:,} numbers")
        spend(_SECONDS_PER_CURVE * curves)
        kinds = [self.network.nodes[variable.node].definition for variable in self.variables]
        listed = [
            start + kind.movable_entries(variable)
            for kind, variable, start in zip(kinds, self.variables, self.starts, strict=False)
        ]
        self.listed = np.concatenate([np.empty(0, dtype=np.intp), *listed])
        moving = self.listed[: sum(map(len, listed[: len(relevant)]))]
        self.curves, self.z = Curves(np.empty((4, 2, 0))), np.empty(0)
        if len(moving):
            self.curves = curves_of(case, relevant, room).take(moving)
            self.z = log_odds(self.lines[: len(relevant)])[moving]
        self.is_ratio = np.array([kind.is_ratio for kind in kinds], dtype=bool).repeat(
            list(map(len, listed))
        )
        ends = spans(self.z, spread, self.is_ratio[: len(moving)])
        self.low, self.high = self.curves.extremes(*ends)
        sizes = np.zeros(len(self))
        sizes[: len(constants)] = [entry.swing for entry in constants]
        sizes[len(constants) :][: len(moving)] = swings(self.low, self.high)
        (wide,), (flat,) = sizes.nonzero(), (sizes == 0).nonzero()
        self.order = np.concatenate([wide[(-sizes[wide]).argsort(kind="stable")], flat])
        self._pages: dict[int, list[Entry]] = {}

    def __len__(self) -> int:
        return len(self.listed) + len(self.constants)

    @overload
    def __getitem__(self, place: int) -> Entry: ...
    @overload
    def __getitem__(self, place: slice) -> list[Entry]: ...
    def __getitem__(self, place: int | slice) -> Entry | list[Entry]:
        if isinstance(place, slice):
            return [self[i] for i in range(len(self))[place]]
        page, line = divmod(range(len(self))[place], _PAGE)
        if page not in self._pages:
            if len(self._pages) == _MOST_PAGES:
                self._pages.popitem()
            places = self.order[page * _PAGE :][:_PAGE] - len(self.constants)
            tippings = self._tippings(places[(places >= 0) & (places < len(self.z))])
            self._pages[page] = [
                self.constants[i] if i < 0 else self._entry(i, tippings.get(i))
                for i in places.tolist()
            ]
        return self._pages[page][line]

    def __repr__(self) -> str:
        return f"<{len(self):,} entries>"

    def _tippings(self, places: Indices) -> dict[int, float | None]:
        crossings = self.curves.take(places).crossings(math.log10(self.threshold))
        now, a, b = from_log_odds(np.array([self.z[places], *crossings]), self.is_ratio[places])
        nearest = np.where(np.isnan(a) | (np.abs(b - now) < np.abs(a - now)), b, a)
        return dict(zip(places.tolist(), map(nan_to_none, nearest.tolist()), strict=True))

    def _weights(self, place: int, block: int, cell: tuple[int, int], x: Array) -> Array:
        """Read weights off a curve. At 0 or 1 it holds only a limit, so edit the table there."""
        z = to_log_odds(x, bool(self.is_ratio[place]))
        weights = self.curves.take([place]).at(z)
        if (is_end := np.isinf(z)).any():
            mask = np.zeros_like(self.lines[block])
            mask[cell] = 1
            weights[is_end] = Edit(self.case, {self.positions[block]: mask}, self.memory)(x[is_end])
        return weights

    def _entry(self, place: int, tipping: float | None) -> Entry:
        number, is_ratio = self.listed.item(place), bool(self.is_ratio[place])
        block = bisect.bisect(self.starts, number) - 1
        variable, lines = self.variables[block], self.lines[block]
        line, state = divmod(number - self.starts[block], lines.shape[1])
        node, value = self.network.nodes[variable.node], lines.item(line, state)
        low = high = self.weight
        weights = partial(_constant, self.weight)
        if place < len(self.z):
            low, high = self.low.item(place), self.high.item(place)
            weights = partial(self._weights, place, block, (line, state))
        return Entry(
            node.name,
            node.states[state - 1 if is_ratio else state],
            *self.network.condition(variable, line),
            value,
            span_of(value, self.spread, is_ratio),
            low,
            high,
            tipping,
            math.inf if is_ratio else 1.0,
            self.case,
            weights,
        )
