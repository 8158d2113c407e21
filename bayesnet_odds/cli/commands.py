"""The commands that weigh a case."""

import math
import sys
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.contenders import contenders
from bayesnet_odds.analyses.query import discrete_nodes
from bayesnet_odds.cli.options import blame, order_option, scale_option
from bayesnet_odds.cli.output import Output, say
from bayesnet_odds.cli.program import case_command
from bayesnet_odds.model.numbers import NOISE
from bayesnet_odds.views.double_counting import error_sentence

among_option = click.option(
    "--among",
    metavar="NODE|EVENT",
    multiple=True,
    help="A node's states, or an event. Repeatable.  [default: by the hypothesis role]",
)


@case_command(
    order_option,
    scale_option,
    click.option(
        "--verify", is_flag=True, help="Recompute the total with pgmpy; exit 1 if it differs."
    ),
)
def explain(case: bo.Case, output: Output, memory: float | None, verify: bool) -> None:
    """Split the Bayes factor into one factor for each finding.

    FILE is a case or any network file. Options add to its case or override it.

    \b
    Examples:
      bayesnet-odds explain burglary.yaml -o burglary.svg
      bayesnet-odds explain burglary.yaml -e MaryCalls=no --given Earthquake=no
      bayesnet-odds explain burglary.yaml --h1 Earthquake=yes --format json
    """
    result = bo.decompose(case, memory=memory)
    output.send(result, _on_independence(result))
    if verify:
        verification = bo.verify(result)
        say(verification.message)
        sys.exit(1 if verification.outcome == "disagrees" else 0)


def _on_independence(result: bo.Decomposition) -> list[str]:
    try:
        naive = float(result.weigher().alone.sum())
    except bo.TooLargeError:
        return []
    if not abs(naive - result.weight) >= math.log10(2) - NOISE:
        return []
    return [f"{error_sentence(naive, result.weight)} 'bayesnet-odds diagnose' says why."]


@case_command(click.argument("nodes", nargs=-1))
def query(case: bo.Case, output: Output, memory: float | None, nodes: tuple[str, ...]) -> None:
    """Print the probability of each state of NODES, by default all of them.

    \b
    Examples:
      bayesnet-odds query burglary.yaml
      bayesnet-odds query burglary.yaml Burglary Alarm -e Earthquake=yes
    """
    with blame("the nodes to query"):
        names = discrete_nodes(case.network, nodes)
    output.send(bo.query(case, names or None, memory=memory))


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


@case_command(
    scale_option,
    click.option("--seed", type=click.IntRange(0), default=0, help="For any sampled orders."),
)
def shapley(case: bo.Case, output: Output, memory: float | None, seed: int) -> None:
    """Average each finding's factor over all orders.

    \b
    Example:
      bayesnet-odds shapley burglary.yaml
    """
    output.send(bo.shapley(case, seed=seed, memory=memory))


@case_command(
    scale_option,
    click.option("--threshold", metavar="FACTOR", help="[default: the lower edge of the band]"),
)
def decisive(case: bo.Case, output: Output, memory: float | None, threshold: str | None) -> None:
    """Find the fewest findings that make or break the case.

    \b
    Example:
      bayesnet-odds decisive burglary.yaml --threshold 30
    """
    output.send(bo.decisive(case, threshold, memory=memory))


def _weights(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
    pairs = [text.rpartition("=")[::2] for text in texts]
    if not all(name for name, _ in pairs) or len(dict(pairs)) < len(pairs):
        raise click.BadParameter("give each hypothesis once, with its weight, as in flu=3")
    return dict(pairs) or None


@case_command(
    order_option,
    among_option,
    click.option(
        "--prior",
        "priors",
        metavar="NAME=WEIGHT",
        multiple=True,
        callback=_weights,
        help="A hypothesis's prior, in place of the network's. Give one for each.",
    ),
)
def rank(
    case: bo.Case, output: Output, memory: float | None, among: tuple[str, ...], priors: Any
) -> None:
    """Rank many hypotheses, and mark what separates the top two.

    \b
    Examples:
      bayesnet-odds rank chest_pain.yaml
      bayesnet-odds rank burglary.yaml --among Burglary=yes --among Earthquake=yes
    """
    with blame("option --among"):
        events = contenders(case, among) if among else None
    output.send(bo.rank(case, events, priors=priors, memory=memory))
