"""The command that prints the probability of each state."""

from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.options import blame, samples_option, seed_option
from bayesnet_odds.cli.output import Output
from bayesnet_odds.inference.arguments import discrete_nodes


@case_command(
    click.argument("nodes", nargs=-1),
    click.option(
        "--under",
        type=click.Choice(["h1", "h2"], case_sensitive=False),
        help="Take one hypothesis as true, which needs no prior.",
    ),
    samples_option,
    seed_option,
)
def query(
    case: bo.Case,
    output: Output,
    memory: float | None,
    nodes: tuple[str, ...],
    under: str | None,
    **sampling: Any,
) -> None:
    """Give the probability of each state, after the evidence.

    NODES are by default all of them.

    \b
    Examples:
      bayesnet-odds query burglary.yaml
      bayesnet-odds query burglary.yaml Burglary Alarm -e Earthquake=yes
    """
    with blame("the nodes to query"):
        names = discrete_nodes(case.network, nodes)
    result = bo.query(case, names or None, memory=memory, **sampling)
    output.send(result.under(under) if under else result)
