"""Parquet: one file, or a folder of them as Spark, Dask and Arrow write it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.formats.safe_io import reading
from bayesnet_odds.formats.tabular.header import rows_at_a_time

if TYPE_CHECKING:
    import pandas as pd


def read_parquet(path: PathLike) -> Iterator["pd.DataFrame"]:
    """Yield the rows in one or more frames, numbered from 1."""
    import pandas as pd
    import pyarrow as pa

    def dtype(kind: Any) -> Any:
        return None if pa.types.is_dictionary(kind) else pd.ArrowDtype(kind)

    start = 1
    try:
        for batch in _of_folder(path) if Path(path).is_dir() else _of_file(path):
            frame = batch.to_pandas(types_mapper=dtype, ignore_metadata=True)
            frame.index = range(start, start := start + len(frame))
            yield frame
    except (pa.ArrowException, OSError) as error:
        raise CaseError(f"this is not whole Parquet ({error}); get a good copy") from None


def _of_file(path: PathLike) -> Iterator[Any]:
    from pyarrow import parquet

    with reading(path) as file:
        source = parquet.ParquetFile(file, buffer_size=2**16, pre_buffer=False)
        if source.metadata.num_rows:
            yield from source.iter_batches(rows_at_a_time(len(source.schema_arrow)))
        else:
            yield source.schema_arrow.empty_table()


def _of_folder(path: PathLike) -> Iterator[Any]:
    """Take the files in the order of their numbers, with every column that any of them has."""
    import pyarrow as pa
    from pyarrow import dataset

    folder = dataset.dataset(path, format="parquet", partitioning="hive")
    parts = sorted(folder.get_fragments(), key=lambda part: _natural_order(part.path))
    if not parts:
        raise CaseError("the folder has no Parquet files; name a file, or a folder of them")
    schemas = [folder.schema, *[part.physical_schema for part in parts]]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    if not folder.count_rows():
        yield schema.empty_table()
    for part in parts:
        yield from part.to_batches(
            schema, batch_size=rows_at_a_time(len(schema)), batch_readahead=1
        )


def _natural_order(name: str) -> str:
    """Put part 2 before part 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
