"""The commands that print or make files."""

import sys
from pathlib import Path

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.check import find_doubts, inference_cost
from bayesnet_odds.cli.options import encoding_option
from bayesnet_odds.cli.output import refuse_overwriting, say
from bayesnet_odds.cli.program import main
from bayesnet_odds.cli.settings import set_option, with_settings
from bayesnet_odds.errors import Faults
from bayesnet_odds.formats.all_errors import errors_in
from bayesnet_odds.formats.native.schema import schema_text
from bayesnet_odds.formats.reading import with_places
from bayesnet_odds.formats.registry import writable_format
from bayesnet_odds.model.names import counted, match
from bayesnet_odds.views.wording import printable


@main.command()
@click.argument("name", required=False)
def example(name: str | None) -> None:
    """List the examples, or print the one called NAME.

    \b
    Examples:
      bayesnet-odds example
      bayesnet-odds example chest_pain > chest_pain.yaml
    """
    package = Path(bo.__file__).parent
    # A wheel carries the examples inside the package; a checkout has them beside it.
    folder = next(f for f in (package / "examples", package.parent / "examples") if f.is_dir())
    files = {
        path.stem: path
        for path in sorted(folder.iterdir())
        if path.suffix in (".yaml", ".py", ".csv")
    }
    if name is not None:
        path = files[match(Path(name).stem, files, "an example", bo.Error)]
        click.echo(path.read_text("utf-8"), nl=False)
        return
    for stem, path in files.items():
        summary = path.read_text("utf-8").partition("\n")[0].strip('#" ')
        click.echo(f"{stem:{max(map(len, files))}}  {summary}")


@main.command()
@click.argument("file")
@set_option
@encoding_option
def check(file: str, settings: tuple[str, ...], encoding: str | None) -> None:
    """List all of a file's errors, and then what looks like a slip.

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


@main.command()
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


@main.command()
def schema() -> None:
    """Print the JSON Schema of our file format, for editors.

    \b
    Example:
      bayesnet-odds schema > bayesnet-odds.schema.json
    """
    click.echo(schema_text(), nl=False)
