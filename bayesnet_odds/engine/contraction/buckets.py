"""Choose the small eliminations of a chain, each to be done by one call of ``einsum``.

A variable is one character here, and a scope is a string, as that is what ``einsum`` reads. The
rows of the batch are its ``...``: a last axis, which a potential with no finding under it lacks.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from operator import itemgetter
from string import ascii_letters
from typing import Any

from bayesnet_odds.engine.problem import Subproblem

MOST_TERMS = 2**15
"""The most terms in a bucket, over all rows. Past this, a ``matmul`` of variants is faster."""

_LIMITS = (32, 128, 512)  # on the entries in one row of a bucket, pass by pass
_FEW_TERMS, _MOST_OPERANDS = 1000, 8  # einsum has fast loops only for up to three operands

Bucket = tuple[Callable[[Sequence[Any]], tuple[Any, ...]], str, int]
"""What picks the operands out of a list, the subscripts, and the entries in one row."""


class Buckets:
    """An elimination of every variable whose bucket is small, roughly from the smallest up.

    A bucket multiplies some potentials, and sums out the variables that only they hold.

    Attributes
    ----------
    buckets
        In order. Potentials are numbered: the subproblem's, then each result.
    left
        The potentials that are in no bucket, with their variables.
    terms
        The most terms in all the buckets together.
    """

    def __init__(self, subproblem: Subproblem) -> None:
        variables = sorted(subproblem.inner.difference(subproblem.fixed))
        letters = itertools.chain(ascii_letters, map(chr, itertools.count(128)))
        names = dict(zip(variables, letters, strict=False))
        self._variables = dict(zip(names.values(), variables, strict=True))
        self._size_of = {name: subproblem.sizes[v] for v, name in names.items()}.__getitem__
        self._rows = len(subproblem.batch)
        self._outputs = "".join([names[v] for v in subproblem.problem.outputs])
        self._scopes: list[str] = []
        self._holders: dict[str, set[int]] = {name: set() for name in self._variables}
        for number, scope in enumerate(subproblem.scopes):
            text = ""
            for variable in scope:
                name = names[variable]
                self._holders[name].add(number)
                text += name
            self._scopes.append(text)
        self.buckets: list[Bucket] = []
        self._used: set[int] = set()
        self._eliminate([names[v] for v in subproblem.kept if v in names])
        self.left = {number: self.variables(number) for number in self._join_results()}
        self.terms = self._rows * sum(map(itemgetter(2), self.buckets))
        del self._holders, self._used

    def variables(self, number: int) -> tuple[int, ...]:
        """Return the variables of a potential, in the order of its axes."""
        return tuple(map(self._variables.__getitem__, self._scopes[number]))

    def _eliminate(self, waiting: list[str]) -> None:
        holders, most = self._holders, MOST_TERMS // self._rows
        too_large: dict[str, int] = {}  # with its entries, until its bucket changes
        for limit in _LIMITS:
            limit = min(limit, most)
            waiting += [name for name, entries in too_large.items() if entries <= limit]
            for name in waiting:  # grows as it goes
                if name not in holders or name in self._outputs:
                    continue
                if entries := self._add(set(holders[name]), limit):
                    too_large[name] = entries
                elif too_large:
                    for other in self._scopes[-1]:
                        if too_large.pop(other, None):
                            waiting.append(other)
            waiting = []

    def _join_results(self) -> list[int]:
        """Multiply together the potentials with nothing left to sum, and return what is left."""
        left = set(range(len(self._scopes))) - self._used
        results = {number for number in left if not self._scopes[number].strip(self._outputs)}
        if len(results) > 1 and not self._add(results, MOST_TERMS // self._rows):
            return [*sorted(left - results), len(self._scopes) - 1]
        return sorted(left)

    def _add(self, operands: set[int], limit: int) -> int:
        """Add a bucket and return 0; or return its entries, if they are past a limit."""
        scopes, holders, pick = self._scopes, self._holders, itemgetter(*operands)
        parts = pick(scopes)
        clique = dict.fromkeys("".join(parts))
        entries: int = math.prod(map(self._size_of, clique))
        if entries > limit:
            return entries
        if len(parts) > 3:
            count = _MOST_OPERANDS if entries * self._rows <= _FEW_TERMS else 3
            if len(parts) > count:
                return self._add_in_parts(operands, count, limit)
        number, result = len(scopes), ""
        for name in clique:
            numbers = holders[name]
            numbers -= operands
            if numbers or name in self._outputs:
                numbers.add(number)
                result += name
            else:
                del holders[name]
        subscripts = f"{'...,'.join(parts)}...->{result}..."
        if not subscripts.isascii():
            letters = dict(zip(map(ord, clique), ascii_letters, strict=False))
            subscripts = subscripts.translate(letters)
        self.buckets.append((pick, subscripts, entries))
        self._used |= operands
        scopes.append(result)
        return 0

    def _add_in_parts(self, operands: set[int], count: int, limit: int) -> int:
        """Add a bucket `count` potentials at a time, the narrowest first."""
        first, *rest = sorted(operands, key=lambda number: len(self._scopes[number]))
        for start in range(0, len(rest), count - 1):
            self._add({first, *rest[start : start + count - 1]}, limit)
            first = len(self._scopes) - 1
        return 0
