"""The command that says what some planned tests could show."""

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.preassess.analysis import MOST_SAMPLES, planned_tests
from bayesnet_odds.analyses.preassess.outcomes import FEWEST_SAMPLES
from bayesnet_odds.cli.options import blame, scale_option, seed_option
from bayesnet_odds.cli.output import Output
from bayesnet_odds.cli.program import case_command


@case_command(
    click.argument("nodes", nargs=-1, required=True),
    scale_option,
    click.option(
        "--samples",
        type=click.IntRange(FEWEST_SAMPLES, MOST_SAMPLES),
        help="Draws under each hypothesis, where they are needed.  [default: up to 10,000]",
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
    """Say what observing NODES could show, under each hypothesis.

    Gives the chance of each verbal band and of a misleading result. The picture is a Tippett plot.

    \b
    Examples:
      bayesnet-odds preassess car.yaml Lights Volts --h1 Battery=yes
      bayesnet-odds preassess activity.yaml '*.Found' -e '*.Found=NA' -o tippett.svg
    """
    with blame("the tests to assess"):
        names = [node.name for node in planned_tests(case, nodes)]
    output.send(bo.preassess(case, names, samples=samples, seed=seed, memory=memory))
