"""The command that prints the JSON Schema of our file format."""

import click

from bayesnet_odds.formats.native.schema import schema_text


@click.command()
def schema() -> None:
    """Print the JSON Schema of our file format, for editors.

    \b
    Example:
      bayesnet-odds schema > bayesnet-odds.schema.json
    """
    click.echo(schema_text(), nl=False)
