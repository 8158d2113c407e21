"""Tables of cases as streams of data frames, in CSV or Parquet."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any

from bayesnet_odds.formats.disk import PathLike, by_extension, reading, replacing
from bayesnet_odds.formats.spreadsheet import CHUNK_CELLS, FORMULA, read_csv
from bayesnet_odds.model.errors import CaseError

if TYPE_CHECKING:
    import pandas as pd

FRAME_FORMATS = {".csv": "csv", ".parquet": "parquet"}
_READABLE = {**FRAME_FORMATS, ".tsv": "csv", ".txt": "csv", ".pq": "parquet"}


def read_chunks(path: PathLike, names: Collection[str]) -> Iterator["pd.DataFrame"]:
    """Yield a file's rows in one or more chunks. `names` are the nodes, to find a header by."""
    is_csv = by_extension(path, _READABLE, CaseError) == "csv"
    return read_csv(path, names) if is_csv else _read_parquet(path)


def _read_parquet(path: PathLike) -> Iterator["pd.DataFrame"]:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    with reading(path) as file:
        try:
            source, start = pq.ParquetFile(file, buffer_size=2**16, pre_buffer=False), 1
            size = max(1, CHUNK_CELLS // max(1, len(source.schema_arrow)))
            empty = [source.schema_arrow.empty_table()]
            for batch in source.iter_batches(size) if source.metadata.num_rows else empty:
                frame = batch.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
                frame.index = range(start, start := start + len(frame))
                yield frame
        except pa.ArrowException as error:
            raise CaseError(f"the file is not whole Parquet ({error}); get a good copy") from None


@contextlib.contextmanager
def writing_chunks(path: PathLike) -> Iterator[Callable[["pd.DataFrame"], None]]:
    """Supply a function that appends a frame. The file takes its name only once it is whole."""
    import pyarrow as pa
    from pyarrow import csv, parquet

    is_csv, writers = by_extension(path, FRAME_FORMATS) == "csv", list[Any]()
    with replacing(path) as file, contextlib.ExitStack() as stack:

        def write(frame: "pd.DataFrame") -> None:
            names = pa.array(list(map(str, frame.columns)))
            columns = [
                pa.array(c, pa.string() if c.dtype == object else None) for _, c in frame.items()
            ]
            try:
                if is_csv:
                    names, *columns = map(_inert, [names, *columns])
                table = pa.table(columns, names.to_pylist())
                if not writers:
                    opened = (csv.CSVWriter if is_csv else parquet.ParquetWriter)(
                        file, table.schema
                    )
                    writers.append(stack.enter_context(opened))
                writers[0].write_table(table)
            except pa.ArrowException as error:
                fault = CaseError(f"a column cannot be written ({error}); try .parquet, or drop it")
                raise fault.at(os.fspath(path)) from None

        yield write


def _inert(column: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run, unless it is a plain number."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column
    column = column.cast(pa.string())
    is_active = pc.match_substring_regex(column, f"^{FORMULA}")
    if not pc.any(is_active).as_py():
        return column
    is_number = pc.match_substring_regex(column, r"^[-+]\d*[.,]?\d+([eE][-+]?\d+)?$")
    guarded = pc.binary_join_element_wise("'", column, "")
    return pc.if_else(pc.and_not(is_active, is_number), guarded, column)
