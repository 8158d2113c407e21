"""The command that chooses among the actions of a case."""

import bayesnet_odds as bo
from bayesnet_odds.cli.case_command import case_command
from bayesnet_odds.cli.options import seed_option
from bayesnet_odds.cli.output import Output


@case_command(seed_option)
def decide(case: bo.Case, output: Output, memory: float | None, seed: int) -> None:
    """Say which action is best, and what would change that.

    FILE is a case with actions, or an influence diagram.

    \b
    Examples:
      bayesnet-odds decide embolism.yaml -e DDimer=negative
      bayesnet-odds decide embolism.yaml --prior-odds unknown
    """
    output.send(bo.decide(case, memory=memory, seed=seed))
