"""The commands."""

import io
import sys
import warnings
from pathlib import Path
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.options import CaseOptions, case_options, memory_option, output_options
from bayesnet_odds.cli.output import Output, say
from bayesnet_odds.model.names import candidates, match
from bayesnet_odds.model.scales import SCALES


class _Program(click.Group):
    """Turns what the user must fix into one line and exit status 2."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            try:
                return super().invoke(ctx)
            except bo.Error as error:
                say(f"Error: {error}")
            except MemoryError:
                say("Error: this machine ran out of memory; set a lower budget with --memory")
            except KeyboardInterrupt:
                sys.exit(130)  # not Click's 1, which here means that pgmpy disagrees
        sys.exit(2)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(bo.__version__, prog_name="bayesnet-odds", message="%(prog)s %(version)s")
def main() -> None:
    """How strongly does the evidence favour one hypothesis over another, and which findings did
    the work?

    \b
    Examples:
      bayesnet-odds example burglary > burglary.yaml
      bayesnet-odds explain burglary.yaml -o burglary.svg
      bayesnet-odds query burglary.yaml Earthquake
    """


@main.command()
@case_options
@click.option("--order", metavar="NAME,NAME,...", help="Put these steps first.")
@click.option("--scale", metavar="NAME", help=f"The verbal scale: {', '.join(SCALES)}.")
@click.option(
    "--verify", is_flag=True, help="Recompute the total with pgmpy; exit 1 if it differs."
)
@memory_option
@output_options
def explain(
    order: str | None,
    verify: bool,
    memory: float | None,
    style: str,
    outputs: tuple[str, ...],
    whole: bool,
    **options: Any,
) -> None:
    """Split the Bayes factor into one factor for each finding.

    FILE is a case or a network: .yaml, .json or .bif. Options add to its case or override it.

    \b
    Examples:
      bayesnet-odds explain burglary.yaml -o burglary.svg
      bayesnet-odds explain burglary.yaml -e MaryCalls=no --given Earthquake=no
      bayesnet-odds explain burglary.yaml --h1 Earthquake=yes --format json
    """
    output = Output(style, outputs, whole)
    with CaseOptions(**options).case() as case:
        result = bo.decompose(case, order=_step_names(order, case), memory=memory)
    output.send(result)
    if verify:
        verification = bo.verify(result)
        say(verification.message)
        sys.exit(1 if verification.outcome == "disagrees" else 0)


def _step_names(order: str | None, case: bo.Case) -> list[str] | None:
    """Split at commas, except those within the name of a step."""
    if order is None:
        return None
    pieces, names = order.split(","), []
    while pieces:
        joins = (n for n in range(1, 9) if candidates(",".join(pieces[:n]), case.steps))
        count = next(joins, 1)
        names.append(",".join(pieces[:count]))
        del pieces[:count]
    return [name for name in names if name.strip()]


@main.command()
@case_options
@click.argument("nodes", nargs=-1)
@memory_option
@output_options
def query(
    nodes: tuple[str, ...],
    memory: float | None,
    style: str,
    outputs: tuple[str, ...],
    whole: bool,
    **options: Any,
) -> None:
    """Print the probability of each state of NODES, by default all of them.

    \b
    Examples:
      bayesnet-odds query burglary.yaml
      bayesnet-odds query burglary.yaml Burglary Alarm -e Earthquake=yes
    """
    output = Output(style, outputs, whole)
    with CaseOptions(**options).case() as case:
        result = bo.query(case, nodes or None, memory=memory)
    output.send(result)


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
        path.stem: path for path in sorted(folder.iterdir()) if path.suffix in (".yaml", ".py")
    }
    if name is not None:
        path = files[match(Path(name).stem, files, "an example", bo.Error)]
        click.echo(path.read_text("utf-8"), nl=False)
        return
    for stem, path in files.items():
        summary = path.read_text("utf-8").partition("\n")[0].strip('#" ')
        click.echo(f"{stem:{max(map(len, files))}}  {summary}")
