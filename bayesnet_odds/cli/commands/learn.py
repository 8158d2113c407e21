"""The command that learns a whole model from a table."""

from typing import Any

import click

from bayesnet_odds.analyses.learn.cross_validation import cross_validate
from bayesnet_odds.cli.options import data_options, encoding_option, format_option, seed_option
from bayesnet_odds.cli.output import Output, refuse_overwriting, say
from bayesnet_odds.errors import Error
from bayesnet_odds.formats.registry import writable_format
from bayesnet_odds.formats.writing import write_case


@click.command()
@click.argument("data")
@click.option("--target", metavar="COLUMN", required=True, help="The column with each row's class.")
@click.option("-o", "--output", metavar="FILE", required=True, help="Where to write the model.")
@seed_option
@data_options
@encoding_option
@format_option
def learn(data: str, target: str, output: str, output_format: str, **options: Any) -> None:
    """Learn a whole model from data, and test its predictions.

    DATA is CSV, Excel or Parquet. Its other columns become the findings.

    \b
    Example:
      bayesnet-odds learn patients.csv --target pneumonia -o pneumonia.yaml
    """
    if not writable_format(output).holds_case:
        advice = "write .yaml or .json, and then use convert"
        raise Error(f"that format has no measurements or cuts; {advice}").at(output)
    refuse_overwriting(output, None, None, data)
    result = cross_validate(data, target, **options)
    write_case(result.case, output)
    Output(output_format, [], False).send(result)
    say(f"Wrote {output}")
