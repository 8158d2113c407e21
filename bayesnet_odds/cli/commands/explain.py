"""The command that splits a Bayes factor into one factor for each finding."""

import math
import sys
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.report.optional import alone
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.options import order_option, samples_option, scale_option, seed_option
from bayesnet_odds.cli.output import Output, say
from bayesnet_odds.model.numbers import NOISE

_SECONDS_FOR_A_REMARK = 10.0


@case_command(
    order_option,
    scale_option,
    samples_option,
    seed_option,
    click.option(
        "--every-step", is_flag=True, help="Never join steps on a wide network, however slow."
    ),
    click.option("--waterfall", metavar="FILE", help="Also draw the waterfall (.svg .png .pdf)."),
    click.option(
        "--verify", is_flag=True, help="Recompute the total with pgmpy; exit 1 if it differs."
    ),
)
def explain(
    case: bo.Case,
    output: Output,
    memory: float | None,
    waterfall: str | None,
    verify: bool,
    every_step: bool,
    **sampling: Any,
) -> None:
    """Split the Bayes factor into one factor for each finding.

    FILE is a case or any network file. Options add to its case or override it.

    \b
    Examples:
      bayesnet-odds explain burglary.yaml -o report.html -o network.svg
      bayesnet-odds explain burglary.yaml -e MaryCalls=no --given Earthquake=no
      bayesnet-odds explain burglary.yaml --h1 Earthquake=yes --format json
    """
    result = bo.decompose(case, memory=memory, every_step=every_step, **sampling)
    output.send(result, [*_on_actions(result), *_on_independence(result)])
    if waterfall:
        bo.waterfall(result, waterfall)
        say(f"Wrote {waterfall}")
    if verify:
        verification = bo.verify(result)
        say(verification.message)
        sys.exit(1 if verification.outcome == "disagrees" else 0)


def _on_actions(result: bo.Decomposition) -> list[str]:
    if not result.case.actions:
        return []
    from bayesnet_odds.analyses.decide import decision_within
    from bayesnet_odds.views.tables.decision import decision_sentence

    if decision := decision_within(result, _SECONDS_FOR_A_REMARK):
        return [decision_sentence(decision)]
    return ["The best action is left out; 'bayesnet-odds decide' gives it, or says why not."]


def _on_independence(result: bo.Decomposition) -> list[str]:
    weights = alone(result, _SECONDS_FOR_A_REMARK)
    if weights is None or not abs((naive := sum(weights)) - result.weight) >= math.log10(2) - NOISE:
        return []
    from bayesnet_odds.views.tables.double_counting import error_sentence

    return [f"{error_sentence(naive, result.weight)} 'bayesnet-odds diagnose' says why."]
