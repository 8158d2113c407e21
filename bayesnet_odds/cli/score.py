"""Score a file of cases, chunk by chunk: here, or on a Dask cluster."""

import contextlib
import functools
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.validate import Tally, scored, summed
from bayesnet_odds.cli.options import CaseOptions, case_options, format_option
from bayesnet_odds.cli.output import Output, refuse_overwriting, say
from bayesnet_odds.cli.program import main
from bayesnet_odds.engine.progress import counting
from bayesnet_odds.formats.disk import by_extension
from bayesnet_odds.formats.frames import read_chunks, writing_chunks
from bayesnet_odds.model.names import candidates, counted, listing

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@main.command()
@case_options
@click.argument("data")
@click.option("-o", "--output", metavar="FILE", help="Where to write the rows (.csv .parquet).")
@click.option("--truth", metavar="COLUMN", help="Validate the factors against known answers.")
@click.option(
    "--plot", metavar="FILE", help="With --truth, draw the Tippett and calibration plots."
)
@format_option
@click.option("--workers", type=click.IntRange(1), help="Start a local Dask cluster of this size.")
@click.option("--scheduler", metavar="ADDRESS", help="Join a Dask cluster.")
def score(
    data: str,
    output: str | None,
    truth: str | None,
    plot: str | None,
    style: str,
    workers: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Weigh each row of DATA, a CSV or Parquet file, as a case.

    \b
    Examples:
      bayesnet-odds score burglary.yaml nights.csv -o scored.csv
      bayesnet-odds score burglary.yaml nights.csv --truth Burglary --plot tippett.svg
    """
    if not (output or truth):
        raise click.UsageError("say where to write the rows (-o), or what to validate (--truth)")
    if plot and not truth:
        raise click.UsageError("--plot shows a validation; add --truth")
    if workers and scheduler:
        raise click.UsageError("either start a cluster (--workers) or join one (--scheduler)")
    if options["evidence"]:
        raise click.UsageError("each row is the evidence; for a finding common to all, use --given")
    if output:
        refuse_overwriting(output, data, options["file"])
    if plot:
        by_extension(plot, dict.fromkeys([".svg", ".png", ".pdf"]))
    given, tallies, rows, problems = CaseOptions(**options), list[Tally](), 0, 0
    with given.case() as case, contextlib.ExitStack() as stack:
        _ = case.hypotheses  # a fault of the case, before any is laid on the data
        write = stack.enter_context(writing_chunks(output)) if output else None
        mapper = stack.enter_context(_cluster(workers, scheduler))
        advance = stack.enter_context(counting("rows"))
        work = functools.partial(_work, case, data, truth, given.memory)
        for frame, tally in mapper(work, read_chunks(data, case.network.names)):
            if not rows:
                say(_columns_used(case, list(map(str, frame.columns))))
            if write:
                write(frame)
            tallies = [functools.reduce(Tally.plus, tallies, tally)] if tally else []
            rows, problems = rows + len(frame), problems + int(frame["problem"].count())
            advance(len(frame))
    failed = f"; {problems:,} could not be weighed" + " (see 'problem')" * bool(output)
    say(f"Scored {counted(rows, 'row')}{f' into {output}' * bool(output)}{failed * bool(problems)}")
    if truth:
        Output(style, [plot] if plot else [], False).send(summed(case, tallies))


def _columns_used(case: bo.Case, columns: list[str]) -> str:
    """Say what is weighed, as a misspelt column would otherwise pass through unnoticed."""
    results = columns[len(columns) - columns[::-1].index("posterior") : -1]
    weighed = [column.removeprefix("weight_") for column in results]
    expected = {*case.evidence, *(n.name for n in case.network.nodes if n.role == "evidence")}
    absent = [name for name in case.network if name in expected and not candidates(name, columns)]
    return f"Weighing {listing(weighed)}" + f"; no column for {listing(absent)}" * bool(absent)


def _work(
    case: bo.Case, path: str, truth: str | None, memory: float | None, chunk: Any
) -> tuple[Any, Tally | None]:
    try:
        if truth:
            return scored(case, chunk, truth, memory)
        return bo.score(case, chunk, memory=memory), None
    except bo.CaseError as error:
        raise error if error.keys else error.at(path) from None


@contextlib.contextmanager
def _cluster(workers: int | None, scheduler: str | None) -> Iterator[Mapper]:
    """Supply a ``map`` that keeps its order, with only a few chunks under way at a time."""
    if not (workers or scheduler):
        yield map
        return
    try:
        from dask import distributed
    except ImportError:
        raise bo.Error(
            'a cluster needs Dask; install it with pip install "dask[distributed]"'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    local = {"n_workers": workers, "threads_per_worker": 1, "dashboard_address": None}
    try:
        client = (
            distributed.Client(scheduler)
            if scheduler
            else distributed.Client(**local, silence_logs=logging.CRITICAL)
        )
    except (OSError, ValueError):
        raise bo.Error(f"no Dask scheduler answers at {scheduler}; check the address") from None

    def mapper(work: Callable[[Any], Any], chunks: Iterable[Any]) -> Iterator[Any]:
        # A task carries its chunk, so the scheduler can run it again if a worker dies.
        pending: deque[Any] = deque()
        for chunk in chunks:
            pending.append(client.submit(functools.partial(work, chunk), pure=False))
            while len(pending) > 2 * max(1, sum(client.nthreads().values())):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

    with client:
        try:
            yield mapper
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise bo.Error(f"the cluster failed ({error}); check its workers' memory") from None
