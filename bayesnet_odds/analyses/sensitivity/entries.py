"""The entries of a sensitivity analysis, which are built only when someone looks at them."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from operator import attrgetter
from typing import overload

import numpy as np

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.sensitivity.curves import Curves, curves_of, log_odds
from bayesnet_odds.analyses.sensitivity.entry import (
    FIELDS,
    Condition,
    Entry,
    EntryRow,
    from_log_odds,
    span_of,
    spans,
    swings,
    to_log_odds,
)
from bayesnet_odds.analyses.sensitivity.reweighing import EntryEdit
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.engine.resources.memory import room_left
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.inference.subsets import Indices
from bayesnet_odds.inference.versions import editable_variables, relevant_variables
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network

_ROWS_AT_ONCE, _MOST_CONDITIONS = 4096, 2**15
_PAGE = 32  # entries built together
_MOST_PAGES = 32  # kept once built
# For each number of the tables: to list it, and to find its curve if the case can depend on it.
_BYTES_TO_LIST, _BYTES_PER_CURVE = 64, 512
_SECONDS_PER_CURVE = 5e-7


def _constant(weight: float, x: Array) -> Array:
    return np.full(len(x), weight)


def _movable(network: Network, position: int) -> Indices:
    """Return the places of the numbers to move singly, in a variable's flattened lines."""
    variable = network.variables[position]
    places = network.nodes[variable.node].definition.movable_entries(variable)
    if position not in network.unknown_degrees:
        return places
    return places[
        ~np.isin(places // variable.table.shape[-1], lines_with_unknowns(network, position))
    ]


def lines_with_unknowns(network: Network, position: int) -> list[int]:
    """Return the rows that name an unknown outright. It scales the rest of each of them."""
    degrees = network.constants.degrees
    return [
        line
        for line, row in enumerate(network.variables[position].rows or ())
        if any(network.unknowns.keys() & degrees[n] for n in (row.value.constants or {}).values())
    ]


class Entries(Sequence[Entry]):
    """Every entry, widest swing first.

    The numbers in the lines of all the variables form one series, with the relevant ones first.
    Some of them are `listed` as entries, after those that were `searched`: the constants, and the
    arguments of distributions.
    """

    def __init__(
        self, result: Decomposition, spread: float, threshold: float, searched: Sequence[Entry]
    ) -> None:
        case, self.network, self.searched = result.case, result.case.network, searched
        self.case, self.memory = case, result.memory
        self.weight, self.spread, self.threshold = result.weight, spread, threshold
        movable = {i: _movable(self.network, i) for i in editable_variables(self.network)}
        movable = {i: places for i, places in movable.items() if len(places)}
        relevant = [i for i in relevant_variables(case) if i in movable]
        positions = dict.fromkeys([*relevant, *movable])
        self.positions = list(positions)
        self.variables = [self.network.variables[position] for position in positions]
        self.lines = [variable.lines() for variable in self.variables]
        self.starts = [0, *itertools.accumulate(lines.size for lines in self.lines)]
        curves = self.starts[len(relevant)]
        need = _BYTES_TO_LIST * self.starts[-1] + _BYTES_PER_CURVE * curves
        room = room_left(result.memory, need, f"varying {self.starts[-1]:,} numbers")
        spend(_SECONDS_PER_CURVE * curves)
        kinds = [self.network.nodes[variable.node].definition for variable in self.variables]
        listed = [start + movable[i] for i, start in zip(positions, self.starts, strict=False)]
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
        sizes[: len(searched)] = [entry.swing for entry in searched]
        sizes[len(searched) :][: len(moving)] = swings(self.low, self.high)
        (wide,), (flat,) = sizes.nonzero(), (sizes == 0).nonzero()
        self.order = np.concatenate([wide[(-sizes[wide]).argsort(kind="stable")], flat])
        self._pages: dict[int, list[Entry]] = {}

    def __len__(self) -> int:
        return len(self.listed) + len(self.searched)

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
            places = self._places(page * _PAGE, _PAGE)
            rows = self._rows(places, self._condition)
            self._pages[page] = list(map(self._entry, places.tolist(), rows))
        return self._pages[page][line]

    def __repr__(self) -> str:
        return f"<{len(self):,} entries>"

    def rows(self) -> Iterator[EntryRow]:
        """Yield what `Entry.to_dict` holds for each entry: far faster, and in bounded memory."""
        condition = lru_cache(_MOST_CONDITIONS)(self._condition)
        for start in track(range(0, len(self), _ROWS_AT_ONCE), "Listing entries"):
            yield from self._rows(self._places(start, _ROWS_AT_ONCE), condition)

    def _places(self, start: int, count: int) -> Indices:
        """Return where some entries are in `listed`. Those searched have negative places."""
        return self.order[start : start + count] - len(self.searched)

    def _condition(self, block: int, line: int) -> tuple[Condition, str | None]:
        return self.network.condition(self.variables[block], line)

    def _rows(
        self, places: Indices, condition: Callable[[int, int], tuple[Condition, str | None]]
    ) -> Iterator[EntryRow]:
        moves = (places >= 0) & (places < len(self.z))
        moving = places[moves]
        results = zip(
            self.low[moving].tolist(),
            self.high[moving].tolist(),
            self._tippings(moving),
            strict=True,
        )
        for place, is_moving in zip(places.tolist(), moves.tolist(), strict=True):
            if place < 0:
                yield attrgetter(*FIELDS)(self.searched[place])
                continue
            block, line, state = self._cell(place)
            node = self.network.nodes[self.variables[block].node]
            parents, word = condition(block, line)
            low, high, tipping = next(results) if is_moving else (self.weight, self.weight, None)
            name = node.states[state - 1 if self.is_ratio.item(place) else state]
            value = self.lines[block].item(line, state)
            yield node.name, name, parents, word, value, low, high, tipping

    def _cell(self, place: int) -> tuple[int, int, int]:
        """Return which of `variables` holds an entry, and its line and state there."""
        number = self.listed.item(place)
        block = bisect.bisect(self.starts, number) - 1
        line, state = divmod(number - self.starts[block], self.lines[block].shape[1])
        return block, line, state

    def _tippings(self, places: Indices) -> list[float | None]:
        crossings = self.curves.take(places).crossings(math.log10(self.threshold))
        now, a, b = from_log_odds(np.array([self.z[places], *crossings]), self.is_ratio[places])
        nearest = np.where(np.isnan(a) | (np.abs(b - now) < np.abs(a - now)), b, a)
        return list(map(nan_to_none, nearest.tolist()))

    def _weights(self, place: int, x: Array) -> Array:
        """Read weights off a curve. At 0 or 1 it holds only a limit, so edit the table there."""
        z = to_log_odds(x, bool(self.is_ratio[place]))
        weights = self.curves.take([place]).at(z)
        if (is_end := np.isinf(z)).any():
            block, line, state = self._cell(place)
            edit = EntryEdit(self.case, self.positions[block], line, state, self.memory)
            weights[is_end] = edit(x[is_end])
        return weights

    def _entry(self, place: int, row: EntryRow) -> Entry:
        if place < 0:
            return self.searched[place]
        is_ratio, weights = bool(self.is_ratio[place]), partial(_constant, self.weight)
        ends = [self.weight, self.weight]
        if place < len(self.z):
            weights = partial(self._weights, place)
            z = np.concatenate(spans(self.z[[place]], self.spread, is_ratio))
            ends = self.curves.take([place]).at(z).tolist()
        first, last = map(nan_to_none, ends)
        span, most = span_of(row[4], self.spread, is_ratio), math.inf if is_ratio else 1.0
        return Entry(*row[:5], span, *row[5:], most, self.case, weights, (first, last))
