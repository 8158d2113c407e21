"""The command that judges a model's answers against the known ones."""

from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.case_options import CaseOptions, among_events
from bayesnet_odds.cli.options import among_option, case_options, data_options, format_option
from bayesnet_odds.cli.output import Output, refuse_overwriting
from bayesnet_odds.formats.paths import by_extension
from bayesnet_odds.inference.active_paths import hypothesis_nodes


@click.command()
@case_options
@click.argument("data")
@click.option("--truth", metavar="COLUMN", help="The known answers, to validate against.")
@among_option
@click.option(
    "-o",
    "--output",
    "outputs",
    metavar="FILE",
    multiple=True,
    help="Also write a picture (.svg .png .pdf) or .json .csv .md.",
)
@data_options
@format_option
def validate(
    data: str,
    truth: str | None,
    among: tuple[str, ...],
    outputs: tuple[str, ...],
    output_format: str,
    **options: Any,
) -> None:
    """Judge the factors on rows whose answers are known.

    FILE is the model. DATA is CSV, Excel or Parquet, with rows that FILE was not learned from.
    The answers are in the hypothesis node's column, unless --truth names another.

    \b
    Examples:
      bayesnet-odds validate burglary.yaml nights.csv -o tippett.svg
      bayesnet-odds validate burglary.yaml nights.csv --truth Verdict
    """
    request = CaseOptions(**options)
    request.refuse_evidence()
    for path in outputs:
        by_extension(path, dict.fromkeys([".svg", ".png", ".pdf", ".json", ".csv", ".md"]))
        refuse_overwriting(path, request.file, request.encoding, data)
    output = Output(output_format, outputs, False)
    with request.case() as case:
        events = among_events(case, among)
        if truth is None:
            roles = case.network.with_role("hypothesis")
            named = {name for event in events or () for name in event.conditions}
            if len(nodes := list(named or hypothesis_nodes(case) or roles)) != 1:
                raise click.UsageError("name the column of known answers with --truth")
            truth = nodes[0]
        output.send(
            bo.validate(
                case, data, truth, among=events, memory=request.memory, **request.data_options
            )
        )
