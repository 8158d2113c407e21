"""Write a stream of data frames as one CSV or Parquet file."""

import contextlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.paths import PathLike, by_extension
from bayesnet_odds.formats.safe_io import replacing

if TYPE_CHECKING:
    import pandas as pd

FRAME_FORMATS = {".csv": "csv", ".parquet": "parquet"}
FORMULA = r"\s*[-+=@]"
"""How text starts that a spreadsheet would run."""


@contextlib.contextmanager
def writing_chunks(path: PathLike) -> Iterator[Callable[["pd.DataFrame"], None]]:
    """Supply a function that appends a frame. The file takes its name only once it is whole."""
    import pyarrow as pa
    from pyarrow import csv, parquet

    is_csv, writers = by_extension(path, FRAME_FORMATS) == "csv", list[Any]()
    with (
        replacing(path) as file,
        contextlib.ExitStack() as closing,
        ThreadPoolExecutor(1) as thread,
    ):

        def write(frame: "pd.DataFrame") -> None:
            names = pa.array(list(map(str, frame.columns)))
            try:
                columns = [_arrow(column) for _, column in frame.items()]
                if is_csv:
                    names, *columns = map(_inert, [names, *columns])
                table = pa.table(columns, names.to_pylist())
                if not writers:
                    opener = csv.CSVWriter if is_csv else parquet.ParquetWriter
                    writers.append(closing.enter_context(opener(file, table.schema)))
                writers[0].write_table(table)
            except pa.ArrowException as error:
                fault = CaseError(f"a column cannot be written ({error}); try .parquet, or drop it")
                raise fault.at(os.fspath(path)) from None

        # Arrow releases the lock, so one chunk is written while the next is worked out.
        writing: list[Future[None]] = []

        def write_behind(frame: "pd.DataFrame") -> None:
            while writing:
                writing.pop().result()
            writing.append(thread.submit(write, frame))

        yield write_behind
        while writing:
            writing.pop().result()


def _arrow(column: "pd.Series[Any]") -> Any:
    """Give a column a type that is the same in every chunk: text, unless it has one of its own."""
    import pyarrow as pa

    if column.dtype == object:
        return pa.array(column.astype("string"), pa.string())
    array = pa.array(column)
    return array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array


def _inert(column: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run, unless it is a plain number."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column
    column = column.cast(pa.string())
    if not pc.any(pc.match_substring_regex(column.unique(), f"^{FORMULA}")).as_py():
        return column
    is_active = pc.match_substring_regex(column, f"^{FORMULA}")
    is_number = pc.match_substring_regex(column, r"^[-+]\d*[.,]?\d+([eE][-+]?\d+)?$")
    guarded = pc.binary_join_element_wise("'", column, "")
    return pc.if_else(pc.and_not(is_active, is_number), guarded, column)
