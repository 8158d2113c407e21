"""The command that ranks many hypotheses."""

from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.case_options import among_events
from bayesnet_odds.cli.options import among_option, order_option
from bayesnet_odds.cli.output import Output


def _weights(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
    pairs = [text.rpartition("=")[::2] for text in texts]
    if not all(name for name, _ in pairs) or len(dict(pairs)) < len(pairs):
        raise click.BadParameter("give each hypothesis once, with its weight, as in flu=3")
    return dict(pairs) or None


@case_command(
    order_option,
    among_option,
    click.option(
        "--prior",
        "priors",
        metavar="NAME=WEIGHT",
        multiple=True,
        callback=_weights,
        help="A hypothesis's prior, in place of the network's. Give one for each.",
    ),
)
def rank(
    case: bo.Case, output: Output, memory: float | None, among: tuple[str, ...], priors: Any
) -> None:
    """Rank many hypotheses, and mark what separates the top two.

    \b
    Examples:
      bayesnet-odds rank chest_pain.yaml
      bayesnet-odds rank burglary.yaml --among Burglary=yes --among Earthquake=yes
    """
    output.send(bo.rank(case, among_events(case, among), priors=priors, memory=memory))
