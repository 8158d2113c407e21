"""The command that finds the fewest findings that make or break a case."""

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.options import scale_option
from bayesnet_odds.cli.output import Output


@case_command(
    scale_option,
    click.option(
        "--threshold",
        metavar="FACTOR",
        help="The factor that tips the case.  [default: the lower edge of the band]",
    ),
)
def decisive(case: bo.Case, output: Output, memory: float | None, threshold: str | None) -> None:
    """Find the fewest findings that make or break the case.

    \b
    Example:
      bayesnet-odds decisive burglary.yaml --threshold 30
    """
    output.send(bo.decisive(case, threshold, memory=memory))
