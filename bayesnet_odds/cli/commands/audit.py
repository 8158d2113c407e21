"""The command that tests a model against a table of cases, and mends it."""

from typing import Any

import click

from bayesnet_odds.analyses.audit.analysis import audited, read_rows, tested
from bayesnet_odds.analyses.audit.mending import mended
from bayesnet_odds.cli.case_options import CaseOptions
from bayesnet_odds.cli.options import (
    case_options,
    data_options,
    format_option,
    weights_option,
    whole_option,
)
from bayesnet_odds.cli.output import Output, refuse_overwriting, say
from bayesnet_odds.formats.paths import by_extension
from bayesnet_odds.formats.registry import FORMATS
from bayesnet_odds.formats.writing import write_case
from bayesnet_odds.views.picture import PICTURE_FORMATS

# Whether each kind of output is a model. As in every other command, .json is the result.
_IS_MODEL = {ending: True for form in FORMATS if form.write for ending in form.extensions}
_IS_MODEL |= dict.fromkeys([*PICTURE_FORMATS, ".json", ".csv", ".md"], False)


@click.command()
@case_options
@click.argument("data")
@click.option(
    "-o",
    "--output",
    "outputs",
    metavar="FILE",
    multiple=True,
    help="Also write the mended model (.yaml), a picture (.svg .png .pdf .dot) or .json .csv .md.",
)
@weights_option
@whole_option
@data_options
@format_option
def audit(
    data: str,
    outputs: tuple[str, ...],
    weights: str | None,
    whole: bool,
    output_format: str,
    **options: Any,
) -> None:
    """Find the correlations in data that a model gets wrong.

    FILE is the model. DATA is CSV, Excel or Parquet.

    \b
    Examples:
      bayesnet-odds audit burglary.yaml nights.csv
      bayesnet-odds audit burglary.yaml nights.csv -o pairs.svg -o mended.yaml
    """
    request = CaseOptions(**options)
    request.refuse_evidence()
    for path in outputs:
        refuse_overwriting(path, request.file, request.encoding, data)
    models = [path for path in outputs if by_extension(path, _IS_MODEL)]
    output = Output(output_format, [path for path in outputs if path not in models], whole)
    with request.case() as case:
        background, rows, notes = read_rows(case, data, weights, request.data_options)
        tests, more = tested(background, rows, request.memory)
        output.send(audited(background, tests, [*notes, *more]))
        if models:
            network, changes = mended(background, rows, tests, request.memory)
            for line in changes:
                say(line)
            for path in models:
                write_case(case.replace(network=network), path)
                say(f"Wrote {path}")
