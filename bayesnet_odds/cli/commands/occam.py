"""The command that sets a Bayes factor beside the ratio of best fits."""

import bayesnet_odds as bo
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.options import scale_option
from bayesnet_odds.cli.output import Output


@case_command(scale_option)
def occam(case: bo.Case, output: Output, memory: float | None) -> None:
    """Set the Bayes factor beside the ratio of best fits.

    A picture (-o) plots the factor against the width of the priors.

    \b
    Example:
      bayesnet-odds occam coin.yaml -o widths.svg
    """
    output.send(bo.occam(case, memory=memory))
