"""Batches: which findings are switched on in each row of a question.

A potential holds one variant for each distinct setting of the findings under it. Its *key* tells
the batch which rows use which variant; a potential that is the same in every row has no key.
"""

import itertools
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Key = NDArray[np.intp]


class Batch(Protocol):
    """Rows, each with its own subset of a problem's findings switched on."""

    def __len__(self) -> int: ...

    def switches(self) -> list[bool | Key]:
        """For each finding, whether it is on throughout; or the key of its (off, on) variants."""

    def most_variants(self) -> list[int]:
        """Bound the variants of a potential with 0, 1, 2, ... switching findings under it."""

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

    def most_variants(self) -> list[int]:
        return [*range(1, len(self) + 1), *[len(self)] * len(self.first_rows)]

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
        return replace(self, stop=middle), replace(self, start=middle)


class Subsets:
    """Any subsets: ``on[finding, row]``. A key gives the variant of each row.

    `codes`, ascending, say where to split: between the rows whose codes differ in the highest
    bit. Rows that share findings should have close codes.
    """

    def __init__(self, on: NDArray[np.bool_], codes: Key | None = None) -> None:
        self.on = on
        self.codes = np.arange(on.shape[1]) if codes is None else codes
        self._always = on.all(axis=1)
        self._switching = np.flatnonzero(on.any(axis=1) ^ self._always)
        self._keys = on[self._switching].astype(np.intp)

    def __len__(self) -> int:
        return len(self.codes)

    def switches(self) -> list[bool | Key]:
        switches: list[bool | Key] = [*np.ravel(self._always).tolist()]
        for finding, key in zip(self._switching, self._keys, strict=True):
            switches[finding] = key
        return switches

    def most_variants(self) -> list[int]:
        counts = np.bincount(self._keys.sum(axis=0), minlength=len(self._keys) + 1).tolist()
        # Rows with at most one or two findings on, or one off, have few variants between them.
        singles, pairs, nearly_all = sum(counts[:2]), sum(counts[2:3]), sum(counts[3:][-2:])
        others = len(self) - singles - pairs - nearly_all
        k = np.arange(len(counts))
        bound = np.minimum(singles + pairs, k + 1) + np.minimum(pairs, k * (k - 1) // 2)
        bound += np.minimum(nearly_all, k + 1) + others
        return list(np.minimum(bound, np.minimum(1 << np.minimum(k, 40), len(self))).tolist())

    def merge(self, a: Key, b: Key, a_count: int, b_count: int) -> tuple[Key, Key, Key]:
        codes = a * b_count + b
        if a_count * b_count > 16 * len(codes):
            pairs, key = np.unique(codes, return_inverse=True)
        else:  # few enough to mark in a table, which is faster than sorting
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
        early = Subsets(self.on[:, :cut], self.codes[:cut])
        return early, Subsets(self.on[:, cut:], self.codes[cut:])


@dataclass(frozen=True)
class Cases:
    """The prefixes `start` to `stop` of many chains at once, by prefix and then by case.

    ``variants[finding, case]`` is 0 for a blank. Finding i is on from prefix ``first_rows[i]``.
    The findings before them, `fixed` in number, are on throughout. A key has one line for each
    prefix at which its variants change: that prefix, and then the variant of each case.
    """

    fixed: int
    variants: NDArray[np.intp]
    first_rows: list[int]
    start: int
    stop: int

    def __len__(self) -> int:
        return (self.stop - self.start) * int(self.variants.shape[1])

    def switches(self) -> list[bool | Key]:
        switches: list[bool | Key] = [True] * self.fixed
        for variants, row in zip(self.variants, self.first_rows, strict=True):
            key = np.zeros((1 + (row > self.start), 1 + len(variants)), dtype=np.intp)
            key[0, 0], key[-1, 0], key[-1, 1:] = self.start, max(row, self.start), variants
            switches.append(key if row < self.stop and variants.any() else False)
        return switches

    def most_variants(self) -> list[int]:
        counts = sorted((self.variants.max(axis=1) + 1).tolist(), reverse=True)
        products = itertools.accumulate(counts, lambda a, b: min(a * b, len(self)), initial=1)
        cases = self.variants.shape[1]
        return [min(product, 1 + cases * k) for k, product in enumerate(products)]

    def merge(self, a: Key, b: Key, a_count: int, b_count: int) -> tuple[Key, Key, Key]:
        import pandas as pd

        rows = np.union1d(a[:, 0], b[:, 0])
        codes = self._at(a, rows) * b_count + self._at(b, rows)
        variants, pairs = pd.factorize(codes.ravel())  # by hashing, which beats sorting
        key = np.column_stack([rows, variants.reshape(codes.shape)])
        return key, *np.divmod(pairs, b_count)

    def variant_of_each_row(self, key: Key) -> Key:
        return self._at(key, np.arange(self.start, self.stop)).ravel()

    @staticmethod
    def _at(key: Key, rows: Key) -> Key:
        return key[key[1:, 0].searchsorted(rows, "right"), 1:]

    def halves(self) -> tuple["Cases", "Cases"]:
        if (middle := (self.start + self.stop) // 2) > self.start:
            return replace(self, stop=middle), replace(self, start=middle)
        early, late = np.array_split(self.variants, 2, axis=1)
        return replace(self, variants=early), replace(self, variants=late)
