"""Find the narrow features of a formula, which the points of an integral could step over.

A spike may leave no trace in a formula's values on either side of it, but the formula's parts do:
under ``max(0, 1 - 1000 * abs(p - 0.3))``, the part ``p - 0.3`` changes sign. So each place where a
part changes sign or turns is found, and the formula is looked at from there, ever more closely.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.model.formulas.evaluation import recording
from bayesnet_odds.model.frozen import Array

_FIRST_POINTS = 1 / (1 + np.exp(np.linspace(30, -30, 61)))
_DISTANCES = 4.0 ** np.arange(-24, 0)
_EDGE = 1e-16
_ROUNDS, _POINTS = 14, 25  # of closing in on a place
_FEW_PLACES, _MOST_ENTRIES = 16, 2**22
_NOISE, _NEGLIGIBLE = 1e-11, 1e-7  # in proportion to a value


def spikes(table_at: Callable[[Array], Array], has_logs: bool = False) -> list[tuple[float, float]]:
    """Return the place and half-width of each spike, dip or cliff in a table, from 0 to 1.

    `table_at` gives the table at some points, which are on its first axis; or its logarithms, if
    it `has_logs`. Of very many places, an even spread is looked at, and more if one is a spike.

    Examples
    --------
    >>> spikes(lambda p: np.exp(-p)), spikes(lambda p: np.exp(-1000 * p))
    ([], [(0.0, 0.0009765625)])
    """

    def values_at(points: Array) -> Array:
        return np.exp(table_at(points)) if has_logs else table_at(points)

    def narrow(places: Iterable[float]) -> list[tuple[float, float]]:
        return [(place, width) for place in places if (width := _width(values_at, place))]

    room = max(1, _MOST_ENTRIES // (_POINTS * table_at(np.array([0.5])).size))
    found = narrow(_places(table_at, min(room, _FEW_PLACES)))
    return narrow([0.0, 1.0]) + (found and narrow(_places(table_at, room)))


def _places(table_at: Callable[[Array], Array], most: int) -> list[float]:
    """Close in on the places where the table, or a part of a formula, changes sign or turns."""
    grids, places = _FIRST_POINTS[None], []
    for round_ in range(_ROUNDS):
        with recording() as parts:
            parts.append(table_at(grids.ravel()))
        is_marked = np.zeros((len(grids), grids.shape[1] - 1), bool)
        for part in parts:
            if part.ndim and len(part) == grids.size:
                is_marked |= _marked(part.reshape(*grids.shape, -1))
        if round_:
            places += grids[~is_marked.any(axis=1), _POINTS // 2].tolist()
        edges = np.diff(is_marked.astype(int), prepend=0, append=0)
        low, high = grids[edges > 0], grids[edges < 0]
        if not len(low):
            return places
        kept = slice(None, None, -(-len(low) // most))
        grids = np.linspace(low[kept], high[kept], _POINTS, axis=1)
    return [*places, *grids[:, _POINTS // 2].tolist()]


def _marked(values: Array) -> NDArray[np.bool_]:
    """Mark the gaps between points where a sign changes, and those on both sides of a turn."""
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(values, axis=1)
        slopes = np.sign(steps) * (np.abs(steps) > _NOISE * np.abs(values[:, 1:]))
    is_marked = np.asarray(np.diff(values > 0, axis=1).any(axis=2))
    turns = (slopes[:, 1:] * slopes[:, :-1] < 0).any(axis=2)
    is_marked[:, 1:] |= turns
    is_marked[:, :-1] |= turns
    return is_marked


def _width(table_at: Callable[[Array], Array], place: float) -> float | None:
    """Return the least distance from a place at which the change in some entry levels off."""
    points = np.concatenate([[place], place - _DISTANCES, place + _DISTANCES])
    values = table_at(np.clip(points, _EDGE, 1 - _EDGE)).reshape(len(points), -1)
    with np.errstate(invalid="ignore"):
        changes = np.abs(values[1:] - values[0]).reshape(2, len(_DISTANCES), -1).max(axis=0)
    changes = np.maximum.accumulate(changes)
    # Four times as far away, a smooth or bent curve has changed at least four times as much.
    is_level = changes[:-1] > 0.6 * changes[1:] + _NEGLIGIBLE * np.abs(values[0]) + 1e-15
    distances = _DISTANCES[:-1][is_level.any(axis=1)]
    return float(distances[0]) if len(distances) else None
