"""The options that commands share. Each is defined once, so it means the same everywhere."""

import functools
import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from bayesnet_odds.cli.settings import set_option
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.scales import SCALES
from bayesnet_odds.views.tables.export import EXPORTS

F = TypeVar("F", bound=Callable[..., Any])


def bundle(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    """Make one decorator of several."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _bytes(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    size = re.fullmatch(r"(\d+\.?\d*) ?([kmgt]?)(?:i?b)?", text.strip().lower())
    if not size or not float(size[1]):
        raise click.BadParameter(f"{shown(text)} is not a size; write one such as 500M or 8G")
    return float(size[1]) * 1024.0 ** " kmgt".index(size[2] or " ")


def _once(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> str | None:
    if texts[1:]:
        raise click.BadParameter("it comes twice; write 'A=x, B=y' for both, or 'A=x|y' for either")
    return texts[0] if texts else None


def _row(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if not (found := re.fullmatch(r"(.+):0*([1-9][0-9]{0,17})", text)):
        raise click.BadParameter("write a table and a row from 1 up, as in patients.csv:7")
    return found[1], int(found[2])


_event = functools.partial(click.option, metavar="EVENT", multiple=True, callback=_once)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The encoding of files that are not UTF-8, such as cp1251."
)
data_options: Callable[[Any], Any] = bundle(
    click.option(
        "--missing", metavar="TEXT", multiple=True, help="Marks a missing value, as NA and ? do."
    ),
    click.option("--decimal", type=click.Choice(".,"), help="The decimal mark, if it is in doubt."),
    click.option("--sheet", metavar="NAME", help="Which sheet of a workbook."),
)
memory_option = click.option(
    "--memory", metavar="SIZE", callback=_bytes, help="The memory budget.  [default: 2G]"
)
case_options: Callable[[Any], Any] = bundle(
    click.argument("file"),
    _event("--h1", help="The hypothesis on top, as in 'A=x|y, B=z'."),
    _event("--h2", help="The hypothesis below.  [default: not h1]"),
    click.option(
        "-e", "--evidence", metavar="NODE=STATE", multiple=True, help="A finding to weigh."
    ),
    click.option(
        "--given", metavar="NODE=STATE", multiple=True, help="A finding known but not weighed."
    ),
    click.option("--prior-odds", metavar="ODDS", help="Of h1 to h2, as in 1:199; or 'unknown'."),
    set_option,
    memory_option,
    encoding_option,
)
row_options: Callable[[Any], Any] = bundle(
    click.option(
        "--row",
        metavar="DATA:N",
        callback=_row,
        help="Take the findings from row N of a table, in place of the file's evidence.",
    ),
    data_options,
)
order_option = click.option(
    "--order", metavar="NAME,NAME,...", help="Put these steps first; or 'strongest'."
)
among_option = click.option(
    "--among",
    metavar="NODE|EVENT",
    multiple=True,
    help="A node's states, or an event. Repeatable.  [default: by the hypothesis role]",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, help="The seed of any random draws.  [default: 0]"
)
scale_option = click.option(
    "--scale", metavar="NAME", help=f"The verbal scale: {', '.join(SCALES)}."
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", *EXPORTS], case_sensitive=False),
    default="table",
    help="How to print the result.",
)
samples_option = click.option(
    "--samples",
    type=click.IntRange(1),
    help="Estimate from this many draws, where exact is too large.",
)
weights_option = click.option(
    "--weights", metavar="COLUMN", help="The column that says how many times each row occurred."
)
whole_option = click.option("--whole", is_flag=True, help="Draw every node of a large network.")
output_options: Callable[[Any], Any] = bundle(
    format_option,
    click.option(
        "-o",
        "--output",
        "outputs",
        metavar="FILE",
        multiple=True,
        help="Also write the report (.html), the statement (.docx), a picture (.svg .png .pdf "
        ".dot) or .json .csv .md.",
    ),
    whole_option,
)
