"""The command that finds the most probable whole explanations."""

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.explanations import MOST_TOP, unobserved_nodes
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.case_options import errors_at
from bayesnet_odds.cli.output import Output
from bayesnet_odds.inference.arguments import discrete_nodes


@case_command(
    click.argument("nodes", nargs=-1),
    click.option("--all", "every", is_flag=True, help="Take every unobserved node."),
    click.option(
        "--top", type=click.IntRange(1, MOST_TOP), default=5, help="How many to find.  [default: 5]"
    ),
)
def explanations(
    case: bo.Case,
    output: Output,
    memory: float | None,
    nodes: tuple[str, ...],
    every: bool,
    top: int,
) -> None:
    """Find the most probable combinations of states.

    They are states of NODES, by default the hypothesis nodes.

    \b
    Examples:
      bayesnet-odds explanations car.yaml -e Cranks=no -e Lights=dim
      bayesnet-odds explanations burglary.yaml Burglary Earthquake --top 3
    """
    if nodes and every:
        raise click.UsageError("name some nodes or use --all, but not both")
    with errors_at("the nodes to explain by"):
        names = unobserved_nodes(case) if every else discrete_nodes(case.network, nodes) or None
    output.send(bo.explanations(case, names, top=top, memory=memory))
