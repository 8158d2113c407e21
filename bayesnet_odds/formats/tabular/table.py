"""A table of cases from any source, in chunks, with an account of what was set aside."""

import contextlib
import functools
import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from bayesnet_odds.errors import CaseError, DataWarning, Error
from bayesnet_odds.formats.paths import by_extension
from bayesnet_odds.formats.tabular import decimals
from bayesnet_odds.formats.tabular.cells import Chunk, distinct_cells, holds_numbers
from bayesnet_odds.formats.tabular.delimited import read_delimited
from bayesnet_odds.formats.tabular.excel import read_excel
from bayesnet_odds.formats.tabular.header import Nodes, no_columns
from bayesnet_odds.formats.tabular.parquet import read_parquet
from bayesnet_odds.model.findings import declared_names
from bayesnet_odds.model.inputs import is_frame, is_list, text_of
from bayesnet_odds.model.names import Names, candidates, counted, listing, matching_nodes, shown
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.values import matching_states

if TYPE_CHECKING:
    import pandas as pd

_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], "text"),
    **dict.fromkeys([".xlsx", ".xlsm"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}


class DataOptions(TypedDict, total=False):
    """How to read a table.

    Attributes
    ----------
    missing
        Further markers of a missing value, besides ``NA``, ``NaN``, ``N/A`` and ``?``.
    decimal
        ``"."`` or ``","``, for numbers such as ``1,200`` that their column does not settle.
    encoding
        That of a text file which is not in UTF-8 or UTF-16.
    sheet
        The sheet of a workbook, where several have columns for nodes.
    """

    missing: object
    decimal: str | None
    encoding: str | None
    sheet: str | None


class Table:
    """A pandas frame, a Dask frame or a file, whose columns are named after some of `nodes`.

    `nodes` has ``None`` for a node whose states are not yet known.
    """

    def __init__(
        self, data: Any, nodes: Mapping[str, Node | None], **options: Unpack[DataOptions]
    ) -> None:
        for key in options.keys() - DataOptions.__annotations__:
            raise TypeError(f"there is no argument {key!r}")
        if options.get("decimal") not in (None, ".", ","):
            raise CaseError(f"{shown(options['decimal'])} is not a decimal mark; give . or ,")
        self.path = os.fspath(data) if isinstance(data, str | os.PathLike) else None
        if self.path is None and not is_frame(data):
            raise CaseError(
                f"{shown(data)} is not a table; pass a data frame, or the path of a file"
            )
        self.data, self.nodes, self.names, self.options = data, nodes, Names(nodes), options
        missing = options.get("missing", ())
        self.markers = list(map(text_of, missing if is_list(missing) else [missing]))
        self.notes: list[str] = []  # on how the file is laid out

    def chunks(self) -> Iterator[Chunk]:
        """Yield the rows in order, in at least one chunk."""
        for frame in self._frames(self.notes):
            columns = node_columns(list(frame.columns), self.names)
            separator = frame.attrs.pop("separator", None) if self.path else None
            marks = {
                position: self._decimal_mark(name, separator)
                for name, position, cells in self._written_numbers(frame, columns)
                if any(map(decimals.is_ambiguous, cells))
            }
            yield Chunk(frame, columns, marks, self.markers)

    def whole(self) -> tuple["pd.DataFrame", str | None]:
        """Return all the rows at once, with the separator if they come from a text file."""
        import pandas as pd

        frames = list(self._frames(self.notes))
        separator = frames[0].attrs.get("separator") if self.path else None
        return pd.concat(frames) if frames[1:] else frames[0], separator

    @contextlib.contextmanager
    def located(self) -> Iterator[None]:
        """Give errors about the data the name of its file."""
        try:
            yield
        except CaseError as error:
            raise error if error.keys else error.at(self.path) from None

    def _frames(self, notes: list[str]) -> Iterable["pd.DataFrame"]:
        if self.path is None:
            is_dask = hasattr(self.data, "partitions")
            return (part.compute() for part in self.data.partitions) if is_dask else [self.data]
        kind = (
            "parquet" if Path(self.path).is_dir() else by_extension(self.path, _FORMATS, CaseError)
        )
        nodes = Nodes(self.names, functools.cache(self._accepts))
        if kind == "text":
            return read_delimited(self.path, nodes, self.options.get("encoding"), notes)
        if kind == "excel":
            return read_excel(self.path, nodes, self.options.get("sheet"), notes)
        return read_parquet(self.path)

    def _accepts(self, name: str, cell: object) -> bool:
        node = self.nodes[name]
        if node is None:
            return False
        if node.definition.is_continuous:
            return not isinstance(cell, str) or decimals.is_number(cell)
        if node.cuts and decimals.is_number(str(cell)):
            return True
        with contextlib.suppress(Error):
            cell = decimals.plain_number(cell, ".")
        return bool(matching_states(cell, node.states) or candidates(cell, declared_names(node)))

    def _written_numbers(
        self, frame: "pd.DataFrame", columns: Mapping[str, int]
    ) -> Iterator[tuple[str, int, list[Any]]]:
        """Yield the node, position and distinct cells of each column with numbers as text."""
        for name, position in columns.items():
            node, column = self.nodes[name], frame.iloc[:, position]
            if (node is None or holds_numbers(node)) and column.dtype.kind not in "fiub":
                yield name, position, distinct_cells(column)[1]

    def _decimal_mark(self, name: str, separator: str | None) -> str | None:
        if stated := self.options.get("decimal"):
            return stated
        in_table = set().union(*self._marks_shown.values())
        return decimals.decimal_mark(self._marks_shown[name], in_table, separator)

    @functools.cached_property
    def _marks_shown(self) -> dict[str, set[str]]:
        """The decimal marks in each whole column, as the cell that tells may be the last."""
        found: dict[str, set[str]] = defaultdict(set)
        for frame in self._frames([]):
            columns = node_columns(list(frame.columns), self.names)
            for name, _, cells in self._written_numbers(frame, columns):
                found[name] |= decimals.marks_shown(cells)
        return found


def node_columns(headings: Sequence[object], names: Names) -> dict[str, int]:
    """Return the position of each node's column, in their order. An exact heading wins."""
    exact = {node for heading in headings for node in candidates(heading, names)}
    found: dict[str, int] = {}
    for position, heading in enumerate(headings):
        nodes = candidates(heading, names)
        nodes = nodes or [node for node in matching_nodes(heading, names) if node not in exact]
        if nodes[1:]:
            raise CaseError(
                f"the column {heading} could be {listing(nodes, 'or')}; spell it exactly"
            )
        if nodes and found.setdefault(nodes[0], position) != position:
            raise CaseError(f"two columns are named after {nodes[0]}; keep one")
    if not found:
        raise no_columns(names, [headings])
    return found


def headings_of(chunk: Chunk, positions: Iterable[int]) -> str:
    """List some columns for a note."""
    headings = [str(chunk.frame.columns[i]).strip() or f"column {i + 1}" for i in positions]
    return listing(headings, most=30)


def note_on_markers(marked: Counter[tuple[str, str]]) -> list[str]:
    """Say how many cells were taken as unobserved for their markers."""
    counts = [f"{count:,} {shown(marker)} in {name}" for (name, marker), count in marked.items()]
    lead = f"Took {counted(marked.total(), 'cell')} as unobserved"
    return [f"{lead}: {listing(counts, most=30)}"] if marked else []


def warn(notes: Iterable[str]) -> None:
    """Report what was set aside."""
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=3)
