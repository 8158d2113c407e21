"""The command that writes a file in another format."""

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.options import encoding_option
from bayesnet_odds.cli.output import refuse_overwriting, say
from bayesnet_odds.cli.settings import set_option, with_settings
from bayesnet_odds.formats.registry import writable_format


@click.command()
@click.argument("source", metavar="IN")
@click.argument("output", metavar="OUT")
@set_option
@encoding_option
def convert(source: str, output: str, settings: tuple[str, ...], encoding: str | None) -> None:
    """Write a network or case in another format.

    IN is .yaml, .json, .bif, .net, .xdsl, .xml, .dne or .uai. OUT is any but the last three.

    \b
    Example:
      bayesnet-odds convert pump.xdsl pump.yaml
    """
    writable_format(output)
    refuse_overwriting(output, source, encoding)
    case, _ = with_settings(bo.read_case(source, encoding=encoding), settings)
    bo.write_case(case, output)
    say(f"Wrote {output}")
