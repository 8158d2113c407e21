"""Batches: which findings are switched on in each row of a question.

A potential holds one variant for each distinct setting of the findings under it. Its *key* tells
the batch which rows use which variant; a potential that is the same in every row has no key.
"""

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

    def merge(self, a: Key, b: Key) -> tuple[Key, Key, Key]:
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

    def merge(self, a: Key, b: Key) -> tuple[Key, Key, Key]:
        b = b[1:]
        if len(a) + len(b) < self.stop - self.start:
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


@dataclass(frozen=True)
class Subsets:
    """Any subsets: ``on[row, finding]``. A key gives the variant of each row."""

    on: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.on)

    def switches(self) -> list[bool | Key]:
        counts = self.on.sum(axis=0).tolist()
        return [
            column.astype(np.intp) if 0 < count < len(column) else count > 0
            for column, count in zip(self.on.T, counts, strict=True)
        ]

    def most_variants(self, findings: int) -> int:
        return min(1 << min(findings, 62), len(self.on))

    def merge(self, a: Key, b: Key) -> tuple[Key, Key, Key]:
        width = b.max() + 1
        pairs, key = np.unique(a * width + b, return_inverse=True)
        return key, pairs // width, pairs % width

    def variant_of_each_row(self, key: Key) -> Key:
        return key

    def halves(self) -> tuple["Subsets", "Subsets"]:
        middle = len(self.on) // 2
        return Subsets(self.on[:middle]), Subsets(self.on[middle:])
