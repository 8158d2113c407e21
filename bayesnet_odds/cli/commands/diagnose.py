"""The command that finds the evidence that would be counted twice."""

import bayesnet_odds as bo
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.options import order_option, scale_option
from bayesnet_odds.cli.output import Output


@case_command(order_option, scale_option)
def diagnose(case: bo.Case, output: Output, memory: float | None) -> None:
    """Find the evidence that would be counted twice.

    Says how wrong it is to multiply the findings as if independent, which pairs interact, and
    through which node.

    \b
    Examples:
      bayesnet-odds diagnose burglary.yaml
      bayesnet-odds diagnose burglary.yaml -o pairs.svg
    """
    output.send(bo.diagnose(case, memory=memory))
