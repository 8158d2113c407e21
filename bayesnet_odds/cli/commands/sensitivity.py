"""The command that finds the numbers on which a factor depends most."""

from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.options import order_option, scale_option, seed_option
from bayesnet_odds.cli.output import Output, say


@case_command(
    order_option,
    scale_option,
    click.option(
        "--spread",
        metavar="FACTOR",
        default="2",
        help="How far each number's odds move.  [default: 2]",
    ),
    click.option(
        "--threshold",
        metavar="FACTOR",
        default="1",
        help="The factor that tips the case.  [default: 1]",
    ),
    click.option(
        "--level",
        metavar="PERCENT",
        default="90%",
        help="The level of the intervals.  [default: 90%]",
    ),
    click.option(
        "--draws", default=4000, help="How many draws give the intervals.  [default: 4000]"
    ),
    seed_option,
    click.option("--curve", metavar="FILE", help="Also draw one entry's curve (.svg .png .pdf)."),
    click.option(
        "--entry",
        type=click.IntRange(1),
        default=1,
        help="Which entry's curve, from the top.  [default: 1]",
    ),
)
def sensitivity(
    case: bo.Case,
    output: Output,
    memory: float | None,
    spread: str,
    threshold: str,
    curve: str | None,
    entry: int,
    **sampling: Any,
) -> None:
    """Find the numbers that matter most, and give intervals.

    A picture (-o) is a tornado plot.

    \b
    Examples:
      bayesnet-odds sensitivity burglary.yaml -o tornado.svg
      bayesnet-odds sensitivity burglary.yaml --threshold 100 --curve first.svg
    """
    result = bo.sensitivity(case, spread=spread, threshold=threshold, memory=memory)
    if curve and entry > len(result.entries):
        raise bo.Error(f"there are only {len(result.entries):,} entries").at("option --entry")
    has_room = output.format != "csv" or output.paths  # CSV has the entries alone
    output.send(result.with_intervals(**sampling) if has_room else result)
    if curve:
        bo.draw(result.entries[entry - 1], curve)
        say(f"Wrote {curve}")
