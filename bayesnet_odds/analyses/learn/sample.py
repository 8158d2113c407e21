"""A table as arrays: what `learn` works on once the cells have been read."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.model.frozen import Array

Codes = NDArray[np.intp]
LEAST_SPREAD = 0.02
"""What no parent is taken to explain, as a share of a column's standard deviation."""


@dataclass(frozen=True)
class Column:
    """One column, with NaN among its `values` for a blank.

    With `states`, a value is the place of a state, and with `cuts` too the states are ranges of a
    number. Otherwise a value is a reading or, if `is_log`, its logarithm. `can_be_log` says that
    the readings stay clear of 0. `stand_ins` are the values with a guess for each blank.
    """

    name: str
    values: Array
    states: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()
    is_log: bool = False
    can_be_log: bool = False
    stand_ins: Array | None = None

    @property
    def is_seen(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    @property
    def codes(self) -> Codes:
        """The place of each row's state, or -1 for a blank."""
        return np.where(self.is_seen, self.values, -1).astype(np.intp)

    @property
    def whole(self) -> "Column":
        """The column with no blanks, as it serves when it is a parent."""
        return self if self.stand_ins is None else replace(self, values=self.stand_ins)

    @property
    def varies(self) -> bool:
        seen = self.values[self.is_seen]
        return bool(len(seen)) and bool(seen.min() < seen.max())

    def rows(self, chosen: Codes) -> "Column":
        stand_ins = None if self.stand_ins is None else self.stand_ins[chosen]
        return replace(self, values=self.values[chosen], stand_ins=stand_ins)


@dataclass(frozen=True)
class Sample:
    """The rows to learn from: the target, which has no blanks, and the other columns."""

    target: Column
    columns: tuple[Column, ...]

    def __len__(self) -> int:
        return len(self.target.values)

    def rows(self, chosen: Codes) -> "Sample":
        return Sample(self.target.rows(chosen), tuple([c.rows(chosen) for c in self.columns]))


def counts_of(*columns: tuple[Codes, int]) -> Array:
    """Cross-tabulate some (codes, number of states), which have no blanks."""
    cells, shape = np.zeros_like(columns[0][0]), [size for _, size in columns]
    for codes, size in columns:
        cells = cells * size + codes
    return np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape).astype(float)


def centred(values: Array, groups: Codes) -> Array:
    """Take from each value the mean of its group."""
    return np.asarray(values - (np.bincount(groups, values) / np.bincount(groups).clip(1))[groups])


def spread(readings: Array, classes: Codes) -> float:
    """Return the standard deviation within classes, or a little where there is none."""
    return float(max(centred(readings, classes).std(), LEAST_SPREAD * readings.std()))


def folds_of(classes: Codes, count: int, rng: np.random.Generator) -> Codes:
    """Deal the rows into folds, so that each has its share of every class."""
    shuffled = rng.permutation(len(classes))
    folds = np.empty_like(classes)
    folds[shuffled[classes[shuffled].argsort(kind="stable")]] = np.arange(len(classes)) % count
    return folds
