"""The command that writes a table of cases drawn from a model."""

from typing import Any

import click

from bayesnet_odds.analyses.simulate import simulated_chunks
from bayesnet_odds.cli.case_options import CaseOptions
from bayesnet_odds.cli.options import case_options, seed_option
from bayesnet_odds.cli.output import refuse_overwriting, say
from bayesnet_odds.formats.tabular.writing import writing_chunks
from bayesnet_odds.model.names import counted


@click.command()
@case_options
@click.option(
    "--rows", type=click.IntRange(0), default=1000, help="How many rows.  [default: 1000]"
)
@click.option(
    "-o", "--output", metavar="FILE", required=True, help="Where to write the rows (.csv .parquet)."
)
@click.option("--no-evidence", is_flag=True, help="Leave out the file's evidence.")
@seed_option
def simulate(rows: int, output: str, no_evidence: bool, seed: int, **options: Any) -> None:
    """Sample a table of cases from a model, given its findings.

    \b
    Examples:
      bayesnet-odds simulate burglary.yaml --rows 500 -o alarms.csv
      bayesnet-odds simulate burglary.yaml --no-evidence -o nights.parquet
    """
    if no_evidence and options["evidence"]:
        raise click.UsageError("--no-evidence would leave out -e too; use --given for that finding")
    refuse_overwriting(output, options["file"], options["encoding"])
    request = CaseOptions(**options)
    with request.case() as filed, writing_chunks(output) as write:
        case = filed.replace(evidence=None, groups=None) if no_evidence else filed
        for frame in simulated_chunks(case, rows, seed, request.memory):
            write(frame)
    findings = len(case.findings)
    condition = f", given {counted(findings, 'finding')}," if findings else ""
    say(f"Drew {counted(rows, 'row')}{condition} into {output}")
