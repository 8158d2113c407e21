"""Batches: which findings are switched on in each row of a question.

A potential holds one variant for each distinct setting of the findings under it. Its *key* tells
the batch which rows use which variant; a potential that is the same in every row has no key.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Key = NDArray[np.intp]


class Batch(Protocol):
    """Rows, each with its own subset of a problem's findings switched on."""

    def __len__(self) -> int: ...

    def switches(self) -> list[bool | Key]:
        """For each finding, whether it is on throughout; or the key of its (off, on) variants."""

    def most_variants(self, findings: int) -> int:
        """Bound the variants of a potential with this many switching findings under it."""

    def merge(self, a: Key, b: Key, a_count: int, b_count: int) -> tuple[Key, Key, Key]:
        """Return the key of a product, and the variants of each side that make its variants."""

    def variant_of_each_row(self, key: Key) -> Key: ...

    def halves(self) -> tuple["Batch", "Batch"]:
        """Return the earlier rows and the later rows."""


@dataclass(frozen=True)
class Prefixes:
    """The rows `start` to `stop` of a chain: finding i is on from row ``first_rows[i]``.

    A key lists the first row of each variant, so k findings have k + 1 variants however long
    the chain, and nothing here grows with the square of its length.
    """

    first_rows: list[int]
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def switches(self) -> list[bool | Key]:
        start, stop = self.start, self.stop
        return [
            np.array((start, row)) if start < row < stop else row <= start
            for row in self.first_rows
        ]

    def most_variants(self, findings: int) -> int:
        return min(findings + 1, self.stop - self.start)

    def merge(self, a: Key, b: Key, a_count: int, b_count: int) -> tuple[Key, Key, Key]:
        b = b[1:]
        if a_count + b_count <= self.stop - self.start:
            key = np.concatenate((a, b))
            key.sort()
        else:
            key = np.arange(self.start, self.stop)
        return key, a[1:].searchsorted(key, "right"), b.searchsorted(key, "right")

    def variant_of_each_row(self, key: Key) -> Key:
        return key[1:].searchsorted(np.arange(self.start, self.stop), "right")

    def halves(self) -> tuple["Prefixes", "Prefixes"]:
        middle = (self.start + self.stop) // 2
        return (
            Prefixes(self.first_rows, self.start, middle),
            Prefixes(self.first_rows, middle, self.stop),
        )


class Subsets:
    """Any subsets: ``on[row, finding]``. A key gives the variant of each row.

    `codes`, ascending, say where to split: between the rows whose codes differ in the highest
    bit. Rows that share findings should have close codes.
    """

    def __init__(self, on: NDArray[np.bool_], codes: Key | None = None) -> None:
        self.on = on
        self.codes = np.arange(len(on)) if codes is None else codes
        self._always, self._ever = on.all(axis=0), on.any(axis=0)
        switching = on[:, self._ever & ~self._always]
        counts = switching.sum(axis=1)
        # No row has more than this many switching findings on; or else, off.
        self._depth = int(min(counts.max(), switching.shape[1] - counts.min()))
        self._bounds: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self.on)

    def switches(self) -> list[bool | Key]:
        switches: list[bool | Key] = [*np.ravel(self._always).tolist()]
        (switching,) = np.nonzero(self._ever & ~self._always)
        for finding, key in zip(switching, self.on.T[switching].astype(np.intp), strict=True):
            switches[finding] = key
        return switches

    def most_variants(self, findings: int) -> int:
        if findings not in self._bounds:
            choices = sum(math.comb(findings, k) for k in range(min(self._depth, 40) + 1))
            self._bounds[findings] = min(choices, len(self.on))
        return self._bounds[findings]

    def merge(self, a: Key, b: Key, a_count: int, b_count: int) -> tuple[Key, Key, Key]:
        codes = a * b_count + b
        if a_count * b_count > 16 * len(codes):
            pairs, key = np.unique(codes, return_inverse=True)
        else:  # few enough to tick off, which is faster than sorting
            variant = np.zeros(a_count * b_count, dtype=np.intp)
            variant[codes] = 1
            (pairs,) = variant.nonzero()
            variant[pairs] = np.arange(len(pairs))
            key = variant[codes]
        return key, *np.divmod(pairs, b_count)

    def variant_of_each_row(self, key: Key) -> Key:
        return key

    def halves(self) -> tuple["Subsets", "Subsets"]:
        first, last = int(self.codes[0]), int(self.codes[-1])
        bit = (first ^ last).bit_length() - 1
        cut = self.codes.searchsorted(last >> bit << bit)
        return Subsets(self.on[:cut], self.codes[:cut]), Subsets(self.on[cut:], self.codes[cut:])
