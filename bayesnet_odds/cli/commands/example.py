"""The command that lists and prints the examples."""

from pathlib import Path

import click

import bayesnet_odds as bo
from bayesnet_odds.model.names import match


@click.command()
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
