"""The command that ranks what to observe next."""

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.next_evidence.analysis import nodes_with_outcomes
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.case_options import among_events, errors_at
from bayesnet_odds.cli.options import among_option
from bayesnet_odds.cli.output import Output


@case_command(click.argument("candidates", nargs=-1), among_option)
def next(
    case: bo.Case,
    output: Output,
    memory: float | None,
    candidates: tuple[str, ...],
    among: tuple[str, ...],
) -> None:
    """Rank what to observe next.

    The ranking is by information for each unit of cost or, if the case has actions, by value less
    cost. CANDIDATES are by default the nodes with the evidence role, or else all but hypotheses.

    \b
    Examples:
      bayesnet-odds next car.yaml
      bayesnet-odds next embolism.yaml
      bayesnet-odds next car.yaml -e Cranks=no --among Battery=yes --among Starter=yes
    """
    with errors_at("the candidates"):
        names = nodes_with_outcomes(case.network, candidates)
    events = among_events(case, among)
    output.send(bo.next_evidence(case, names or None, among=events, memory=memory))
