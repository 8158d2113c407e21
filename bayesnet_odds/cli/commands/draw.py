"""The command that draws a model by itself."""

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.options import encoding_option, whole_option
from bayesnet_odds.cli.output import say
from bayesnet_odds.formats.paths import by_extension
from bayesnet_odds.formats.reading import located, read_outline
from bayesnet_odds.model.outline import Outline
from bayesnet_odds.views.picture import PICTURE_FORMATS


@click.command()
@click.argument("file")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    required=True,
    help="Where to write the picture (.svg .png .pdf .dot).",
)
@whole_option
@encoding_option
def draw(file: str, output: str, whole: bool, encoding: str | None) -> None:
    """Draw a model's nodes and arrows.

    FILE need have no tables yet.

    \b
    Example:
      bayesnet-odds draw outline.yaml -o outline.svg
    """
    by_extension(output, PICTURE_FORMATS)
    with located(file, encoding):
        outline = Outline(read_outline(file, encoding))
    bo.draw(outline, output, whole=whole)
    say(f"Wrote {output}")
