"""The commands that weigh a case."""

import math
import sys
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.decide import decision_within
from bayesnet_odds.analyses.next_evidence import nodes_with_outcomes
from bayesnet_odds.analyses.report.extras import alone
from bayesnet_odds.cli.options import (
    among_events,
    among_option,
    blame,
    order_option,
    samples_option,
    scale_option,
    seed_option,
)
from bayesnet_odds.cli.output import Output, say
from bayesnet_odds.cli.program import case_command
from bayesnet_odds.inference.arguments import discrete_nodes
from bayesnet_odds.model.numbers import NOISE
from bayesnet_odds.views.tables.decision import decision_sentence
from bayesnet_odds.views.tables.double_counting import error_sentence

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
    if decision := decision_within(result, _SECONDS_FOR_A_REMARK):
        return [decision_sentence(decision)]
    return ["The best action is left out; 'bayesnet-odds decide' gives it, or says why not."]


def _on_independence(result: bo.Decomposition) -> list[str]:
    weights = alone(result, _SECONDS_FOR_A_REMARK)
    if weights is None or not abs((naive := sum(weights)) - result.weight) >= math.log10(2) - NOISE:
        return []
    return [f"{error_sentence(naive, result.weight)} 'bayesnet-odds diagnose' says why."]


@case_command(
    click.argument("nodes", nargs=-1),
    click.option(
        "--under",
        type=click.Choice(["h1", "h2"], case_sensitive=False),
        help="Take one hypothesis as true, which needs no prior.",
    ),
    samples_option,
    seed_option,
)
def query(
    case: bo.Case,
    output: Output,
    memory: float | None,
    nodes: tuple[str, ...],
    under: str | None,
    **sampling: Any,
) -> None:
    """Print the probability of each state of NODES, by default all of them.

    \b
    Examples:
      bayesnet-odds query burglary.yaml
      bayesnet-odds query burglary.yaml Burglary Alarm -e Earthquake=yes
    """
    with blame("the nodes to query"):
        names = discrete_nodes(case.network, nodes)
    result = bo.query(case, names or None, memory=memory, **sampling)
    output.send(result.under(under) if under else result)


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


@case_command(scale_option, seed_option)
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
    output.send(bo.rank(case, among_events(case, among), priors=priors, memory=memory))


@case_command(click.argument("candidates", nargs=-1), among_option)
def next_(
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
    with blame("the candidates"):
        names = nodes_with_outcomes(case.network, candidates)
    events = among_events(case, among)
    output.send(bo.next_evidence(case, names or None, among=events, memory=memory))


@case_command(
    order_option,
    scale_option,
    click.option("--spread", default="2", help="How far each number's odds move.  [default: 2]"),
    click.option("--threshold", default="1", help="The factor that tips the case.  [default: 1]"),
    click.option("--level", default="90%", help="Of the intervals.  [default: 90%]"),
    click.option("--draws", default=4000, help="For the intervals.  [default: 4000]"),
    seed_option,
    click.option("--curve", metavar="FILE", help="Also draw one entry's curve (.svg .png .pdf)."),
    click.option(
        "--entry", type=click.IntRange(1), default=1, help="Which, counting from the top."
    ),
)
def sensitivity(
    case: bo.Case,
    output: Output,
    memory: float | None,
    spread: str,
    threshold: str,
    curve: str | None,
    entry: int,
    **sampling: Any,
) -> None:
    """Find the numbers on which the factor depends most, and give intervals.

    A picture (-o) is a tornado plot.

    \b
    Examples:
      bayesnet-odds sensitivity burglary.yaml -o tornado.svg
      bayesnet-odds sensitivity burglary.yaml --threshold 100 --curve first.svg
    """
    result = bo.sensitivity(case, spread=spread, threshold=threshold, memory=memory)
    if curve and entry > len(result.entries):
        raise bo.Error(f"there are only {len(result.entries):,} entries").at("option --entry")
    has_room = output.style != "csv" or output.paths  # CSV has the entries alone
    output.send(result.with_intervals(**sampling) if has_room else result)
    if curve:
        bo.draw(result.entries[entry - 1], curve)
        say(f"Wrote {curve}")


@case_command(scale_option)
def occam(case: bo.Case, output: Output, memory: float | None) -> None:
    """Set the Bayes factor beside the ratio of best fits.

    A picture (-o) plots the factor against the width of the priors.

    \b
    Example:
      bayesnet-odds occam coin.yaml -o widths.svg
    """
    output.send(bo.occam(case, memory=memory))
