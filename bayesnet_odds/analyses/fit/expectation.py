"""The counts that some numbers lead one to expect in some rows of data: the E step.

A variable is *needed* in a row if it or a descendant is observed there. Elsewhere it sums to 1 and
tells nothing. In a block of rows, it is *open* if it is blank in a row that needs it. Only the open
variables go to the engine, so complete rows are merely counted, however wide the network.
"""

import functools
import graphlib
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.analyses.fit.densities import Densities, GaussianDensities
from bayesnet_odds.analyses.fit.measurements import regressors_of
from bayesnet_odds.analyses.fit.numbers import Counts, Numbers
from bayesnet_odds.engine.contraction.potential import Potential
from bayesnet_odds.engine.resources.memory import budget, warm_up_allocator
from bayesnet_odds.engine.rowwise import Rowwise, from_logs
from bayesnet_odds.errors import TooLargeError
from bayesnet_odds.formats.tabular.distinct_rows import Mask, Rows
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.variables import dynamic_range_of

_ROWS_AT_ONCE, _COMPLETE_AT_ONCE = 2**11, 2**16
_MEMORY = 2**28  # for a block of several rows
_PER_POTENTIAL = 2e-4  # seconds of Python, in each block
MOST_SECONDS = 10.0
"""The estimate for one iteration, past which a wide network is too wide for EM."""


def parents_of(network: Network, position: int) -> Sequence[int]:
    """Return a variable's parents, with those of a measurement that are measurements."""
    own = network.variables[position].family[:-1]
    return (*own, *regressors_of(network, position)) if position < len(network) else own


def needed_in(network: Network, rows: Rows, among: Collection[int] = ()) -> dict[int, Mask]:
    """Return the rows that need each variable, children first. Leave out those that none needs."""
    graph = {v: parents_of(network, v) for v in among or range(len(network.variables))}
    found = {v: mask for v in graph if v in rows.columns and (mask := rows.has(v)).any()}
    needed = {}
    for variable in reversed(list(graphlib.TopologicalSorter(graph).static_order())):
        if variable in found and variable in graph:
            needed[variable] = mask = found[variable]
            for parent in graph[variable]:
                found[parent] = found[parent] | mask if parent in found else mask
    return needed


class Entries:
    """A variable's table in each row: over its open `scope`, at the states of its other members."""

    def __init__(
        self, numbers: Numbers, position: int, rows: Rows, open: Collection[int], needed: Mask
    ) -> None:
        self.numbers, self.position, self.needed = numbers, position, needed
        self.is_learned = position in numbers.places
        variable = numbers.network.variables[position]
        self.scope = [member for member in variable.family if member in open]
        fixed = [member for member in variable.family if member not in open]
        self.axes = list(map(variable.family.index, (*self.scope, *fixed)))
        self.sizes = [variable.table.shape[axis] for axis in self.axes]
        self.shape = self.sizes[: len(self.scope)]
        self.cells = None  # each row's combination of the fixed members
        if fixed:
            cells = np.zeros(len(rows), dtype=np.intp)
            for member, size in zip(fixed, self.sizes[len(self.scope) :], strict=True):
                cells = cells * size + rows.columns[member]
            # A row that does not need the variable takes a further column of ones.
            self.cells = np.where(needed, cells, math.prod(self.sizes[len(self.scope) :]))

    def values(self, table: NDArray[Any]) -> Array:
        """Lay a table out by (scope..., row), or by scope alone if it is the same in every row."""
        table = table.transpose(self.axes)
        if self.cells is None:
            return table
        blank = 1 / self.shape[-1] if self.position in self.scope else 1.0
        padding = np.full((*self.shape, 1), blank)
        padded = np.concatenate([table.reshape(*self.shape, -1), padding], axis=-1)
        return padded.take(self.cells, axis=-1)

    def count(self, shares: Array, weights: Array, counts: Counts) -> None:
        """Add the counts, from each row's weight and its shares by (scope..., row)."""
        shares = shares.reshape(-1, len(weights))
        if self.cells is None:
            found = shares @ (weights * self.needed)
        else:
            size = math.prod(self.sizes[len(self.scope) :])
            found = np.array([np.bincount(self.cells, s * weights, size)[:size] for s in shares])
        found = found.reshape(self.sizes).transpose(np.argsort(self.axes))
        counts[self.position] = counts.get(self.position, 0) + found


class RowPosteriors(NamedTuple):
    """For each row of a block: ln of its probability, and the posterior shares of some scopes."""

    logs: Array
    shares: dict[Entries | Densities | int, Array]


class Block:
    """Rows that go through the engine together. They use all the variables, or those in `among`."""

    def __init__(self, numbers: Numbers, rows: Rows, among: Collection[int] = ()) -> None:
        self.numbers, self.rows = numbers, rows
        network, measurements = numbers.network, numbers.measurements
        needed = needed_in(network, rows, among)
        open = {v for v, mask in needed.items() if (mask & ~rows.has(v)).any()}
        self.terms: list[Entries | Densities] = [
            Entries(numbers, v, rows, open, mask)
            for v, mask in needed.items()
            if v not in measurements
        ]
        for members in _linked_sets(numbers, needed, open):
            kind = GaussianDensities if measurements[members[0]].gaussian else Densities
            self.terms.append(kind(numbers, members, rows, open, needed))
        self.open = sorted(open - measurements.keys())
        self.is_complete = not open
        self._linking = [term for term in self.terms if term.scope]
        self._row = row = len(network.variables)
        scopes = [[v, row] for v in self.open]
        for term in self._linking:
            is_constant = isinstance(term, Entries) and term.cells is None
            scopes.append(term.scope if is_constant else [*term.scope, row])
        self.engine = Rowwise(network, scopes, len(rows)) if scopes else None

    @property
    def seconds(self) -> float:
        return 3 * self.engine.plan.seconds if self.engine else 0.0

    @property
    def peak_bytes(self) -> float:
        entries = sum(term.entries for term in self.terms if isinstance(term, Densities))
        if not self.engine:
            return 0
        forward = self.engine.plan.peak_bytes(backward=True) // len(self.rows)
        return 2 * forward + 8 * entries * len(self.rows)

    @functools.cached_property
    def _findings(self) -> list[Potential]:
        """For each open variable: which of its states each row allows."""
        potentials = []
        for variable in self.open:
            size = self.numbers.network.variables[variable].table.shape[-1]
            states = self.rows.columns.get(variable, np.full(len(self.rows), -1))
            allowed = (states == np.arange(size)[:, None]) | (states < 0)
            potentials.append(Potential([variable, self._row], allowed[None], 0.0))
        return potentials

    def run(self, vector: Array, marginals: Sequence[int] = ()) -> RowPosteriors:
        """Find the shares of the terms that are learned, and of some open variables."""
        logs = np.zeros(len(self.rows))
        potentials = [
            Potential(each.variables, each.values.astype(float), 0.0) for each in self._findings
        ]
        wanted: dict[Entries | Densities | int, int] = {
            variable: self.open.index(variable) for variable in marginals if variable in self.open
        }
        shares: dict[Entries | Densities | int, Array] = {}
        for term in self.terms:
            if term.is_learned and term.scope:
                wanted[term] = len(potentials)
            elif term.is_learned:
                shares[term] = np.ones(len(logs))
            if isinstance(term, Densities):
                if term.scope:
                    potential, peaks = from_logs([*term.scope, self._row], term.logs(vector))
                    potentials.append(potential)
                logs += peaks if term.scope else term.logs(vector)
                continue
            table = self.numbers.table(term.position, vector)
            if term.scope:
                axes = term.scope if term.cells is None else [*term.scope, self._row]
                spread = dynamic_range_of(table) + math.log10(table.shape[-1])
                potentials.append(Potential(axes, term.values(table)[None], spread))
            else:
                with np.errstate(divide="ignore"):
                    logs += np.log(term.values(table))
        if not self.engine:
            return RowPosteriors(logs, shares)
        totals, found = self.engine.posteriors(potentials, list(wanted.values()))
        return RowPosteriors(logs + totals, shares | dict(zip(wanted, found, strict=True)))

    def count(self, vector: Array, counts: Counts) -> Array:
        """Add the expected counts of what is learned, and return ln P of each row."""
        logs, shares = self.run(vector)
        for term, share in shares.items():
            if isinstance(term, Entries):
                term.count(share, self.rows.weights, counts)
            elif isinstance(term, Densities):
                term.count(vector, share * self.rows.weights, counts)
        return logs


def _linked_sets(
    numbers: Numbers, needed: Mapping[int, Mask], open: Collection[int]
) -> list[list[int]]:
    """Group the measurements that are joined through open ones."""
    sets = {member: [member] for member in needed if member in numbers.measurements}
    for member in sets:
        for parent in filter(open.__contains__, numbers.measurements[member].regressors):
            if sets[parent] is not sets[member]:
                joined, other = sorted((sets[parent], sets[member]), key=len, reverse=True)
                joined += other
                sets.update(dict.fromkeys(other, joined))
    return list({id(members): members for members in sets.values()}.values())


def blocks_of(numbers: Numbers, rows: Rows, among: Collection[int] = ()) -> list[Block]:
    """Divide rows into blocks for EM, or refuse a network on which that would take too long."""
    return list(each_block(numbers, rows, among, MOST_SECONDS))


def each_block(
    numbers: Numbers, rows: Rows, among: Collection[int] = (), most_seconds: float = math.inf
) -> Iterator[Block]:
    """Yield blocks that fit in memory. The rows with no blank that matters come first."""
    network, blanks = numbers.network, np.zeros(len(rows), dtype=np.intp)
    for variable, mask in needed_in(network, rows, among).items():
        blanks += mask & ~rows.has(variable)
    complete, rest = np.split(blanks.argsort(kind="stable"), [np.count_nonzero(blanks == 0)])
    for some, size in ((complete, _COMPLETE_AT_ONCE), (rest, _ROWS_AT_ONCE)):
        for part in np.array_split(some, math.ceil(len(some) / size)) if len(some) else ():
            yield from _fitting(numbers, rows.take(part), among, most_seconds / len(some))


def _fitting(
    numbers: Numbers, rows: Rows, among: Collection[int], most_for_a_row: float
) -> Iterator[Block]:
    """Halve a block while that saves time or memory, as fewer rows leave fewer variables open."""
    block, count = Block(numbers, rows, among), len(rows)
    if block.engine:
        warm_up_allocator(budget(None))
    alone = _PER_POTENTIAL * len(block.terms)  # what a row costs in a block of its own, at least
    seconds = min(block.seconds / count, alone) if count > 1 else block.seconds
    if seconds > max(most_for_a_row, alone / 10) or (
        count == 1 and block.peak_bytes > budget(None)
    ):
        raise TooLargeError(
            "summing out what is not observed in every row would take too long or too much memory "
            "in a network this wide; use fewer rows or fewer arrows"
        )
    if count == 1 or (block.peak_bytes <= _MEMORY and block.seconds <= count * alone):
        yield block
        return
    for half in (slice(count // 2), slice(count // 2, None)):
        yield from _fitting(numbers, rows.take(half), among, most_for_a_row)
