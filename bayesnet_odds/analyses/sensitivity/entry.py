"""One number of a model, the span over which it is varied, and what that does to the weight."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesnet_odds.analyses.result import plain_fields
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.numbers import parse_number

ERROR_RATE = 0.001
"""How far an entry of exactly 0 or 1 moves."""

ROW_CONSTANT = "constant"
"""The `row` of an entry that is one state of a constant."""

FIELDS = ("node", "state", "condition", "row", "value", "low", "high", "tipping")
"""What is exported of an entry. An `EntryRow` holds these in order."""

Condition = FrozenDict[str, tuple[str, ...]]
EntryRow = tuple[str, str | None, Condition, str | None, float, float, float, float | None]

_HUGE = 1e6  # stands for an infinite weight in a swing


@dataclass(frozen=True)
class Entry:
    """One number of the model as it was written, and how the total weight moves with it.

    As the number :math:`x` changes, the rest of its row is scaled in proportion. Any probability
    in the network is then linear in :math:`x`, so the whole curve of the weight is known exactly.
    The curve of a constant, which can stand in several rows, or of an argument of a distribution is
    searched numerically. Of a constant from counts, :math:`x` is the mean, and the size of the
    sample stays.

    Attributes
    ----------
    node : str
        The node whose table holds the number, or the name of a constant.
    state : str or None
        The state that the number is for, or the argument of a distribution, such as ``"sd"``;
        ``None`` for a constant that is one number.
    condition : mapping of str to tuple of str
        The states of the parents in its row.
    row : str or None
        ``"else"`` or ``"leak"`` for those rows, ``"constant"`` for a constant that is a row, and
        ``None`` where `condition` says it all.
    value : float
        The number as it stands.
    span : tuple of float
        The least and greatest value that was tried.
    low, high : float
        The least and greatest total weight over that span.
    ends : tuple of float or None
        The weights at the two ends of the span, in that order.
    tipping : float or None
        The nearest value at which the factor reaches the threshold, if there is one.
    least, most : float
        The least and greatest value that the number can take.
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
    ends: tuple[float | None, float | None] = (None, None)
    least: float = 0.0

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
        number = float(parse_number(x, CaseError, signed=self.least < 0))
        if number < self.least:
            raise CaseError(f"the {self.state} cannot be {shown(x)}; give a number above 0")
        if number > self.most:
            raise CaseError(f"{shown(x)} is above {self.most:g}; give a probability that fits")
        return nan_to_none(self.weights(np.array([number])).item())

    @property
    def swing(self) -> float:
        """``high - low``, by which entries are sorted. An infinite weight counts as a million."""
        return float(swings(np.array(self.low), np.array(self.high)))

    def to_dict(self) -> dict[str, Any]:
        """Return the entry as ``--format json`` prints it."""
        return plain_fields(self, " ".join(FIELDS))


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
