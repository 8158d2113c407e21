"""The command that says what some planned tests could show."""

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.preassess.analysis import MOST_SAMPLES, planned_tests
from bayesnet_odds.analyses.preassess.outcomes import FEWEST_SAMPLES
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.case_options import errors_at
from bayesnet_odds.cli.options import scale_option, seed_option
from bayesnet_odds.cli.output import Output


@case_command(
    click.argument("nodes", nargs=-1, required=True),
    scale_option,
    click.option(
        "--samples",
        type=click.IntRange(FEWEST_SAMPLES, MOST_SAMPLES),
        help="Estimate from this many draws, where exact is too large.  [default: up to 10,000]",
    ),
    seed_option,
)
def preassess(
    case: bo.Case,
    output: Output,
    memory: float | None,
    nodes: tuple[str, ...],
    samples: int | None,
    seed: int,
) -> None:
    """Say what some planned tests could show.

    NODES are the tests. Gives the chance, under each hypothesis, of each verbal band and of a
    misleading result. A picture (-o) is a Tippett plot.

    \b
    Examples:
      bayesnet-odds preassess car.yaml Lights Volts --h1 Battery=yes
      bayesnet-odds preassess activity.yaml '*.Found' -e '*.Found=NA' -o tippett.svg
    """
    with errors_at("the tests to assess"):
        names = [node.name for node in planned_tests(case, nodes)]
    output.send(bo.preassess(case, names, samples=samples, seed=seed, memory=memory))
