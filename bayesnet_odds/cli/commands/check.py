"""The command that lists a file's errors and likely slips."""

import sys

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.check import find_doubts, inference_cost
from bayesnet_odds.cli.options import encoding_option
from bayesnet_odds.cli.settings import set_option, with_settings
from bayesnet_odds.errors import Faults
from bayesnet_odds.formats.all_errors import errors_in
from bayesnet_odds.formats.reading import with_places
from bayesnet_odds.model.names import counted
from bayesnet_odds.views.wording import printable


@click.command()
@click.argument("file")
@set_option
@encoding_option
def check(file: str, settings: tuple[str, ...], encoding: str | None) -> None:
    """List all of a file's errors, then its likely slips.

    \b
    Example:
      bayesnet-odds check car.yaml
    """
    if errors := errors_in(file, encoding):
        for error in errors:
            click.echo(printable(f"Error: {error}"))
        more = ", and perhaps more" if len(errors) >= Faults.MOST else ""
        click.echo(f"{counted(len(errors), 'error')}{more}.")
        sys.exit(2)
    case, _ = with_settings(bo.read_case(file, encoding=encoding), settings)
    remarks = [bo.Error(doubt.message, *doubt.keys) for doubt in find_doubts(case)]
    doubts = with_places(remarks, case.network, file, encoding)
    for doubt in doubts:
        click.echo(printable(f"Doubt: {doubt}"))
    click.echo(
        f"No errors in {counted(len(case.network), 'node')}; {counted(len(doubts), 'doubt')}."
    )
    click.echo(inference_cost(case))
