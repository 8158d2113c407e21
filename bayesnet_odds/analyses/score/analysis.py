"""Weigh a whole table of cases, a chunk at a time."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from bayesnet_odds.analyses.rank.hypotheses import hypotheses_to_rank
from bayesnet_odds.analyses.score.case_chunk import CaseChunk
from bayesnet_odds.analyses.score.ranker import Ranker
from bayesnet_odds.analyses.score.scorer import Scorer
from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.tabular.cells import Chunk
from bayesnet_odds.formats.tabular.table import DataOptions, Table, note_on_markers, warn
from bayesnet_odds.inference.arguments import require_case
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.inputs import is_frame

if TYPE_CHECKING:
    import pandas as pd


T = TypeVar("T")
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""The built-in ``map``, or one that runs on a cluster."""
Reader = Callable[[Chunk], CaseChunk]


def score(
    case: Case,
    data: Any,
    *,
    among: object = None,
    memory: float | None = None,
    **options: Unpack[DataOptions],
) -> Any:
    """Weigh each row of a table as a case, in place of the case's own evidence.

    Each row gets the weights that `decompose` would give it or, with `among` or no h1, the
    probabilities that `rank` would. Columns named after nodes are findings, in column order, and a
    missing value is unobserved. A column for a given node replaces that finding. All others pass
    through, as do those of hypothesis nodes.

    Parameters
    ----------
    case : Case
        The network, any two hypotheses, and what is given.
    data : DataFrame or path
        A pandas or Dask frame, or the path of a CSV file, a workbook, or a Parquet file or folder.
    among : str or list, optional
        Many hypotheses, as for `rank`: a node, or a list of events and nodes.
    memory : float, optional
        The budget in bytes; by default 2 GiB.
    **options
        ``missing``, ``decimal``, ``encoding`` and ``sheet``, which say how to read the data.

    Returns
    -------
    DataFrame
        The data, with the columns ``weight``, ``posterior``, ``weight_<node>`` for each finding,
        and ``problem``, which says why a row could not be weighed. Of many hypotheses, the columns
        are ``p_<hypothesis>`` for each, ``best`` and ``problem``. An undefined value is
        ``pandas.NA``. For a Dask frame, the result is a lazy Dask frame.

    Warns
    -----
    DataWarning
        For columns that were not weighed, and for missing markers.

    References
    ----------
    - Good, I. J. (1950). *Probability and the Weighing of Evidence*. Griffin.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import pandas as pd
    >>> test = bo.Node("Test", parents="Ill", table={"Ill=yes": 0.9, "else": 0.1})
    >>> case = bo.Case(bo.Network([bo.Node("Ill", table=0.5), test]), "Ill=yes")
    >>> scored = bo.score(case, pd.DataFrame({"Test": ["yes", "no", None]}))
    >>> scored["posterior"].round(6).tolist()
    [0.9, 0.1, 0.5]
    >>> bo.score(case, pd.DataFrame({"Test": ["no"]}), among="Ill")
      Test  p_Ill=yes  p_Ill=no    best problem
    0   no        0.1       0.9  Ill=no    <NA>
    """
    import pandas as pd

    reader = reader_of(case, among, memory)
    if hasattr(data, "map_partitions"):
        one = functools.partial(_score_partition, case, reader, options)
        meta = score(case, data._meta, among=among, memory=memory, **options)
        return data.map_partitions(one, meta=meta)
    frames = list(stream(case, data, reader, CaseChunk.frame, options))
    return frames[0] if is_frame(data) else pd.concat(frames, ignore_index=True)


def reader_of(case: Case, among: object, memory: float | None, truth: str | None = None) -> Reader:
    """Choose between weighing and ranking. A fault of the case shows here, before any data."""
    require_case(case)
    if among is None and case.h1:
        return functools.partial(Scorer, case, case.hypotheses, memory=memory, truth=truth)
    if among is None and not case.network.with_role("hypothesis"):
        raise CaseError(
            "there is no hypothesis; set h1 (--h1), or name a node with among (--among)"
        )
    hypotheses = hypotheses_to_rank(case, among, memory)
    return functools.partial(Ranker, case, hypotheses, memory=memory, truth=truth)


def _score_partition(
    case: Case, reader: Reader, options: DataOptions, part: "pd.DataFrame"
) -> "pd.DataFrame":
    (chunk,) = _table(case, part, options).chunks()
    # Where a partition does not show its decimal mark, another may.
    chunk.marks = {position: mark or None for position, mark in chunk.marks.items()}
    frame = reader(chunk).frame()
    warn(note_on_markers(chunk.marked))
    return frame


def stream(
    case: Case,
    data: Any,
    reader: Reader,
    work: Callable[[CaseChunk], T],
    options: DataOptions,
    mapper: Mapper = map,
) -> Iterator[T]:
    """Do some work on each chunk of a table, and report what was set aside."""
    table, marked = _table(case, data, options), Counter[tuple[str, str]]()
    task = functools.partial(_run, reader, work)
    with table.located():
        for count, (result, notes, markers) in enumerate(mapper(task, table.chunks())):
            if not count:
                warn(notes)
            marked += markers
            yield result
    warn([*table.notes, *note_on_markers(marked)])


def _table(case: Case, data: Any, options: DataOptions) -> Table:
    return Table(data, {node.name: node for node in case.network.nodes}, **options)


def _run(
    reader: Reader, work: Callable[[CaseChunk], T], chunk: Chunk
) -> tuple[T, list[str], Counter[tuple[str, str]]]:
    rows = reader(chunk)
    return work(rows), rows.notes(), chunk.marked
