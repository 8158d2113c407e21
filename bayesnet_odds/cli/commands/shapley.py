"""The command that averages each finding's factor over all orders."""

import bayesnet_odds as bo
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.options import scale_option, seed_option
from bayesnet_odds.cli.output import Output


@case_command(scale_option, seed_option)
def shapley(case: bo.Case, output: Output, memory: float | None, seed: int) -> None:
    """Average each finding's factor over all orders.

    \b
    Example:
      bayesnet-odds shapley burglary.yaml
    """
    output.send(bo.shapley(case, seed=seed, memory=memory))
