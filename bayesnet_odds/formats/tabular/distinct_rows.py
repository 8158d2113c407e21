"""A table of cases as arrays: its distinct rows, and how many times each comes."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.errors import CaseError, Error, Faults
from bayesnet_odds.formats.tabular.cells import Chunk
from bayesnet_odds.formats.tabular.table import DataOptions, Table, note_on_markers
from bayesnet_odds.model.findings import CaseParser, match_state_or_wording
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.inputs import is_list, text_of
from bayesnet_odds.model.names import counted, listing, match, matching_nodes
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import parse_count

Mask = NDArray[np.bool_]
_LARGEST = 1e100
_OPEN_RANGES = {"lognormal": (0, np.inf), "gamma": (0, np.inf), "beta": (0, 1)}


@dataclass
class Rows:
    """Some rows of data.

    Attributes
    ----------
    columns
        By the position of the node: each row's state or -1, or its reading or NaN.
    places
        Where each row first comes: its line in a file, or else its label in a frame.
    """

    columns: dict[int, NDArray[Any]]
    weights: Array
    places: NDArray[Any]
    has_lines: bool = False

    def __len__(self) -> int:
        return len(self.weights)

    def has(self, position: int) -> Mask:
        """Tell in which rows a node is observed."""
        if (column := self.columns.get(position)) is None:
            return np.zeros(len(self), dtype=bool)
        return ~np.isnan(column) if column.dtype.kind == "f" else column >= 0

    def take(self, which: Any, positions: Iterable[int] | None = None) -> "Rows":
        """Return some of the rows, with all the columns or some."""
        kept = self.columns if positions is None else filter(self.columns.__contains__, positions)
        columns = {position: self.columns[position][which] for position in kept}
        return Rows(columns, self.weights[which], self.places[which], self.has_lines)

    def distinct(self) -> "Rows":
        """Merge the rows that are the same, in time that is linear in their number."""
        import pandas as pd

        keys, count = np.zeros(len(self), dtype=np.int64), 1
        for column in self.columns.values():
            codes = pd.factorize(column)[0] if column.dtype.kind == "f" else column
            size = int(codes.max(initial=0)) + 2
            if count * size > 2**62:
                keys, seen = pd.factorize(keys)
                if (count := len(seen)) == len(self):
                    return self
            keys, count = keys * size + codes + 1, count * size
        keys, seen = pd.factorize(keys)
        firsts = np.empty(len(seen), dtype=np.intp)
        firsts[keys[::-1]] = np.arange(len(self))[::-1]
        merged = self.take(firsts)
        merged.weights = np.bincount(keys, self.weights).astype(float)
        return merged

    def located(self, error: Error, row: int) -> Error:
        """Give an error the place of a row."""
        if self.has_lines:
            return error.at(None, int(self.places[row]))
        return error.under(context=f"in row {self.places[row]}")


class BadCellsError(CaseError):
    """The first of the bad cells of a table. It prints as all of them, one on each line."""

    def __str__(self) -> str:
        return "\n".join(map(Error.__str__, self.all))


class Reader:
    """Reads the columns of some nodes, and one of `weights`. It keeps an account in `notes`."""

    def __init__(
        self,
        data: Any,
        nodes: Mapping[str, Node | None],
        weights: str | None,
        **options: Unpack[DataOptions],
    ) -> None:
        if is_list(weights):
            raise CaseError("the weights are not a name; put them in a column, and name that")
        self.weights = None if weights is None else text_of(weights)
        if self.weights in nodes:
            raise CaseError(f"{weights} is a node, so it cannot hold the weights; name another")
        extra = {} if self.weights is None else {self.weights: None}
        self.table = Table(data, {**nodes, **extra}, **options)
        self.headings: list[str] = []
        self.columns: dict[str, int] = {}  # the position of each node's column
        self._marked = Counter[tuple[str, str]]()
        self._bad: dict[tuple[str, str], tuple[Error, int]] = {}  # the first, and how many

    def read(self, network: Network, names: Iterable[str], is_strict: bool = False) -> Rows:
        """Read those of the nodes that have columns. All the bad cells are reported together.

        If `is_strict`, a reading is bad if no distribution could be fitted to it.
        """
        parts, wanted, parser = [], set(names), CaseParser(network)
        for chunk in self.table.chunks():
            self.headings, self.columns = list(map(str, chunk.frame.columns)), dict(chunk.columns)
            index = chunk.frame.index
            rows = Rows({}, np.ones(len(index)), index.to_numpy(), index.name == "line")
            for name in filter(wanted.__contains__, chunk.columns):
                node = network.nodes[position := network.names[name]]
                if node.is_discrete:
                    rows.columns[position] = self._states(chunk, rows, node)
                else:
                    rows.columns[position] = self._readings(chunk, rows, node, parser, is_strict)
            if self.weights is not None:
                rows.weights = self._weights(chunk, rows, self.weights)
                rows = rows.take(rows.weights > 0)
            self._marked += chunk.marked
            parts.append(rows)
        self._raise_bad_cells()
        columns = {
            position: np.concatenate([part.columns.pop(position) for part in parts])
            for position in list(rows.columns)
        }
        weights = np.concatenate([part.weights for part in parts])
        places = np.concatenate([part.places for part in parts])
        return Rows(columns, weights, places, rows.has_lines).distinct()

    def notes(self, used: Iterable[str], lead: str) -> list[str]:
        """Say what was set aside: lines, missing markers, and columns other than those `used`."""
        kept = {self.columns.get(name) for name in (*used, self.weights) if name is not None}
        unused = [
            heading.strip() or f"column {position + 1}"
            for position, heading in enumerate(self.headings)
            if position not in kept
        ]
        notes = [*self.table.notes, *note_on_markers(self._marked)]
        return [*notes, f"{lead} {listing(unused, most=30)}"] if unused else notes

    def _states(self, chunk: Chunk, rows: Rows, node: Node) -> NDArray[Any]:
        def read(cell: object) -> int:
            return node.states.index(match_state_or_wording(cell, node))

        kind = np.min_scalar_type(-len(node.states) - 1)
        return self._column(chunk, rows, node.name, read, -1).astype(kind)

    def _readings(
        self, chunk: Chunk, rows: Rows, node: Node, parser: CaseParser, is_strict: bool
    ) -> Array:
        def read(cell: object) -> float:
            reading = node.definition.read_finding(cell, parser)
            return reading if isinstance(reading, float) else 1.0  # a ratio's finding is "yes"

        column = chunk.frame.iloc[:, chunk.columns[node.name]]
        is_normal = node.definition.is_measured and {row.name for row in node.rows} == {"normal"}
        if is_normal and column.dtype == float and not chunk.markers and not np.isinf(column).any():
            readings = np.array(column)  # which need none of the checks of a cell
        else:
            readings = self._column(chunk, rows, node.name, read, np.nan)
        if not is_strict:
            return readings
        families = sorted({row.name for row in node.rows})
        faults = {
            f"which no {families[0]} distribution gives; mend it, or choose another family": (
                np.all([_outside(family, readings) for family in families], axis=0)
            ),
            "which is too large to square; rescale the column": np.abs(readings) > _LARGEST,
        }
        for words, is_bad in faults.items():
            if is_bad.any():
                message = f"{node.name} is {readings[(row := int(is_bad.argmax()))]:.12g}, {words}"
                self._add_bad(node.name, words, message, rows, row, int(is_bad.sum()))
        return readings

    def _weights(self, chunk: Chunk, rows: Rows, name: str) -> Array:
        def read(cell: object) -> float:
            try:
                return float(parse_count(cell, CaseError))
            except Error as error:
                raise error.under(context=f"in the weights {name}") from None

        if name not in chunk.columns:
            if matching_nodes(name, self.headings):
                raise CaseError(f"{name} is a node, so it cannot hold the weights; name another")
            match(name, self.headings, "a column", CaseError)
        weights = self._column(chunk, rows, name, read, -1.0)
        is_blank = (weights < 0) & np.any([rows.has(v) for v in rows.columns], axis=0)
        if is_blank.any():
            message = f"the weight in {name} is blank; give the row's count, or 0 to leave it out"
            self._add_bad(name, "blank", message, rows, int(is_blank.argmax()), int(is_blank.sum()))
        return weights

    def _column(
        self, chunk: Chunk, rows: Rows, name: str, read: Callable[[Any], float], blank: float
    ) -> NDArray[Any]:
        codes, values = chunk.cells(chunk.columns[name], self.table.nodes[name], read)
        bad = [code for code, value in enumerate(values) if isinstance(value, Error)]
        if bad:
            seen, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
            for code, place in zip(bad, seen.searchsorted(bad).tolist(), strict=True):
                message, values[code] = values[code].message, blank * blank  # and so not blank
                self._add_bad(name, message, message, rows, firsts[place], int(counts[place]))
        return np.array([*values, blank])[codes]

    def _add_bad(
        self, name: str, kind: str, message: str, rows: Rows, row: int, count: int
    ) -> None:
        first, before = self._bad.get((name, kind), (None, 0))
        self._bad[name, kind] = first or rows.located(BadCellsError(message), row), before + count

    def _raise_bad_cells(self) -> None:
        """Report each bad value once, with the first few of every column before any more."""
        seen, ranks = Counter[str](), []
        for name, _ in self._bad:
            seen[name] += 1
            ranks.append(seen[name])
        found = list(self._bad.values())
        order = np.argsort(ranks, kind="stable").tolist()
        faults = Faults()
        for error, count in (found[i] for i in sorted(order[: Faults.MOST])):
            if count > 1:
                error.message += f" (also in {counted(count - 1, 'later row')})"
            faults.append(error)
        faults.sort(key=lambda error: error.line or 0)
        if left := sum(found[i][1] for i in order[Faults.MOST :]):
            faults.append(BadCellsError(f"and {counted(left, 'more bad cell')}"))
        faults.raise_any()


def _outside(family: str, readings: Array) -> Mask:
    if family == "exponential":
        return readings < 0
    low, high = _OPEN_RANGES.get(family, (-np.inf, np.inf))
    return np.asarray((readings <= low) | (readings >= high))
