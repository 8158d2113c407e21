"""The command that scores a file of cases, chunk by chunk: here, or on a Dask cluster."""

import contextlib
from typing import Any

import click

from bayesnet_odds.analyses.score.analysis import reader_of, stream
from bayesnet_odds.analyses.score.case_chunk import CaseChunk
from bayesnet_odds.analyses.validate.analysis import summed
from bayesnet_odds.analyses.validate.tally import Tally, tallied
from bayesnet_odds.cli.case_options import CaseOptions, among_events
from bayesnet_odds.cli.cluster import cluster
from bayesnet_odds.cli.options import among_option, case_options, data_options, format_option
from bayesnet_odds.cli.output import Output, refuse_overwriting, say
from bayesnet_odds.engine.resources.progress import counting
from bayesnet_odds.formats.paths import by_extension
from bayesnet_odds.formats.tabular.writing import writing_chunks
from bayesnet_odds.model.names import counted


@click.command()
@case_options
@click.argument("data")
@click.option("-o", "--output", metavar="FILE", help="Where to write the rows (.csv .parquet).")
@among_option
@click.option("--truth", metavar="COLUMN", help="The known answers, to validate against.")
@click.option("--plot", metavar="FILE", help="With --truth, draw how good the answers are.")
@data_options
@format_option
@click.option("--workers", type=click.IntRange(1), help="Start a local Dask cluster of this size.")
@click.option("--scheduler", metavar="ADDRESS", help="Join a Dask cluster.")
def score(
    data: str,
    output: str | None,
    among: tuple[str, ...],
    truth: str | None,
    plot: str | None,
    output_format: str,
    workers: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Weigh each row as a case.

    FILE is the model. DATA is CSV, Excel or Parquet.

    \b
    Examples:
      bayesnet-odds score burglary.yaml nights.csv -o scored.csv
      bayesnet-odds score burglary.yaml nights.csv --among Earthquake -o ranked.csv
    """
    if not (output or truth):
        raise click.UsageError("say where to write the rows (-o), or what to validate (--truth)")
    if plot and not truth:
        raise click.UsageError("--plot shows a validation; add --truth")
    if workers and scheduler:
        raise click.UsageError("either start a cluster (--workers) or join one (--scheduler)")
    request = CaseOptions(**options)
    request.refuse_evidence()
    if output:
        refuse_overwriting(output, request.file, request.encoding, data)
    if plot:
        by_extension(plot, dict.fromkeys([".svg", ".png", ".pdf"]))
    tallies: list[Tally] = []
    rows, problems, first_problem = 0, 0, None
    with request.case() as case, contextlib.ExitStack() as stack:
        write = stack.enter_context(writing_chunks(output)) if output else None
        mapper = stack.enter_context(cluster(workers, scheduler))
        advance = stack.enter_context(counting("rows"))
        reader = reader_of(case, among_events(case, among), request.memory, truth)
        for frame, tally in stream(case, data, reader, _work, request.data_options, mapper):
            if write:
                write(frame)
            if tally:
                tallies.append(tally)
            rows, problems = rows + len(frame), problems + int(frame["problem"].count())
            if first_problem is None and problems:
                first_problem = frame["problem"].dropna().iloc[0]
            advance(len(frame))
    say(f"Scored {counted(rows, 'row')}" + (f" into {output}" if output else ""))
    if problems:
        say(f"{problems:,} could not be weighed; the first problem is: {first_problem}")
    if truth:
        Output(output_format, [plot] if plot else [], False).send(summed(case, tallies))


def _work(rows: CaseChunk) -> tuple[Any, Tally | None]:
    return rows.frame(), None if rows.truth is None else tallied(rows)
