"""The command that weighs one case under two models."""

from pathlib import Path
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.compare.analysis import completed
from bayesnet_odds.cli.case_options import CaseOptions
from bayesnet_odds.cli.options import (
    case_options,
    order_option,
    output_options,
    scale_option,
    seed_option,
)
from bayesnet_odds.cli.output import Output
from bayesnet_odds.cli.settings import with_settings


@click.command()
@case_options
@click.argument("other", required=False)
@click.option("--names", nargs=2, metavar="A B", help="What to call the two models.")
@order_option
@scale_option
@seed_option
@output_options
def compare(
    other: str | None,
    names: tuple[str, str] | None,
    settings: tuple[str, ...],
    seed: int,
    output_format: str,
    outputs: tuple[str, ...],
    whole: bool,
    **options: Any,
) -> None:
    """Weigh one case under two models, and explain the gap.

    FILE is model A, and OTHER is model B, which takes A's case if it has none. --set changes B
    alone, and OTHER may then be left out. The other options apply to both.

    \b
    Examples:
      bayesnet-odds compare trial.yaml defence.yaml -o sides.html
      bayesnet-odds compare trial.yaml --set lab_error=1/50 -o sides.svg
    """
    if other is None and not settings:
        raise click.UsageError("name a second file, or change a constant with --set NAME=VALUE")
    output, first = Output(output_format, outputs, whole), CaseOptions(**options)
    other = other or first.file
    b, setting_words = with_settings(bo.read_case(other, encoding=first.encoding), settings)
    with first.case() as a:
        try:
            b = first.applied_to(completed(b, first.file_case))
        except bo.Error as error:
            raise error.under(context="with the case of A").at(other) from None
        b = b.reorder(list(a.steps)) if first.order and a.steps.keys() == b.steps.keys() else b
        file_names = Path(first.file).name, Path(other).name
        if file_names[0] == file_names[1] and other != first.file:
            file_names = first.file, other
        name = b.title if b.title and b.title != a.title else file_names[1]
        names = names or (file_names[0], f"{name} {setting_words}".strip())
        output.send(bo.compare(a, b, names=names, seed=seed, memory=first.memory))
