"""The command that learns a model's numbers from data."""

import sys
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.fit.outline import is_arrows
from bayesnet_odds.cli.options import data_options, encoding_option, seed_option, weights_option
from bayesnet_odds.cli.output import refuse_overwriting, say
from bayesnet_odds.cli.settings import set_option, with_settings
from bayesnet_odds.formats.reading import read_case_on
from bayesnet_odds.formats.registry import writable_format
from bayesnet_odds.formats.tabular.distinct_rows import BadCellsError


@click.command()
@click.argument("file")
@click.argument("data")
@click.option("-o", "--output", metavar="FILE", required=True, help="Where to write the model.")
@click.option(
    "--pseudo-count", metavar="NUMBER", default="1", help="Added to every count.  [default: 1]"
)
@weights_option
@click.option("--update", is_flag=True, help="Add to the counts that FILE has stored.")
@click.option(
    "--hidden",
    metavar="NODE",
    multiple=True,
    help="A node that is never observed. With arrows, NODE=a,b,c gives it states. Repeatable.",
)
@seed_option
@data_options
@set_option
@encoding_option
def fit(
    file: str,
    data: str,
    output: str,
    hidden: tuple[str, ...],
    settings: tuple[str, ...],
    **options: Any,
) -> None:
    """Estimate the numbers of your own model from data.

    FILE's nodes need have no tables yet. Its case is kept. In its place you may give arrows, whose
    nodes take their states from DATA.

    DATA is CSV, Excel or Parquet. Blank cells and hidden nodes are handled by EM.

    \b
    Examples:
      bayesnet-odds fit outline.yaml patients.csv -o fitted.yaml
      bayesnet-odds fit "Ill -> Ann, Bob, Cy" ratings.csv --hidden Ill -o raters.yaml
    """
    writable_format(output)
    encoding, has_file = options["encoding"], not is_arrows(file)
    refuse_overwriting(output, file if has_file else None, encoding, data)
    states: dict[str, list[str] | None] = {}
    for text in hidden:
        names, has_states, listed = text.partition("=")
        if has_states:
            states[names.strip()] = [state.strip() for state in listed.split(",")]
        else:
            states |= dict.fromkeys(name.strip() for name in names.split(","))
    try:
        network = bo.fit(file, data, hidden=states, **options)
    except BadCellsError as error:
        for cell in error.all:
            say(f"Error: {bo.Error.__str__(cell)}")
        sys.exit(2)
    case = read_case_on(file, network, encoding) if has_file else bo.Case(network)
    bo.write_case(with_settings(case, settings)[0], output)
    say(f"Wrote {output}")
