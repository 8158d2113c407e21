"""The command that prints the probability of each state."""

from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.case_options import errors_at
from bayesnet_odds.cli.options import samples_option, seed_option
from bayesnet_odds.cli.output import Output, echo
from bayesnet_odds.inference.arguments import discrete_nodes


@case_command(
    click.argument("nodes", nargs=-1),
    click.option(
        "--under",
        type=click.Choice(["h1", "h2"], case_sensitive=False),
        help="Take one hypothesis as true, which needs no prior.",
    ),
    click.option(
        "--log10-evidence", is_flag=True, help="Print only log10 P(evidence | given), in full."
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
    log10_evidence: bool,
    **sampling: Any,
) -> None:
    """Give the probability of each state, after the evidence.

    NODES are by default all of them.

    \b
    Examples:
      bayesnet-odds query burglary.yaml
      bayesnet-odds query burglary.yaml Burglary Alarm -e Earthquake=yes
    """
    with errors_at("the nodes to query"):
        names = discrete_nodes(case.network, nodes)
    result = bo.query(case, names or None, memory=memory, **sampling)
    result = result.under(under) if under else result
    if not log10_evidence:
        output.send(result)
    elif output.paths:
        raise bo.CaseError("--log10-evidence prints one number and writes no file; leave out -o")
    elif result.log10_evidence is None:
        raise bo.CaseError(
            "P(evidence) is not known if a prior is missing, if a finding has only a ratio, or in "
            "an estimate; with no prior, add --under h1 or --under h2"
        )
    else:
        echo(f"{result.log10_evidence}\n")
