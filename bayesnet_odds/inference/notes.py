"""Sentences on how to read the numbers that a case gives."""

import math
from collections.abc import Iterable, Sequence

from bayesnet_odds.inference.active_paths import background_roots, bearing_tables, hypothesis_nodes
from bayesnet_odds.inference.outliers import FAR, far_readings
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.constant_names import ConstantNames

_ZERO = "That rests on a probability of exactly 0 in the model."

# These come and go with the findings, so the report's script fills them in too.
PASSING_NOTES = {
    "excludes_last": f"{{step}} rules out {{loser}}. {_ZERO}",
    "excludes": f"{{step}} rules out {{loser}}, so later steps have no factor. {_ZERO}",
    "no_posterior": "The evidence rules out what the prior allows, so the posterior is undefined.",
}
ODDS_ALONE = "Prior odds alone do not determine the probability of H1 here."


class Advised(str):
    """A note that ends with advice for the model's author. Other readers get its `fact` alone.

    Examples
    --------
    >>> note = Advised("Rain has no table.", "give it one.")
    >>> note, note.fact
    ('Rain has no table; give it one.', 'Rain has no table.')
    """

    fact: str

    def __new__(cls, fact: str, advice: str = "") -> "Advised":
        start = f"{fact.removesuffix('.')};" if advice[:1].islower() else fact
        note = super().__new__(cls, f"{start} {advice}".strip())
        note.fact = fact
        return note


def subject_words(node: Node) -> str:
    """Name a node within a sentence: a label may be a sentence itself, so it gets quotes."""
    return f"“{node.label.strip()}”" if node.label else node.name


def step_name(case: Case, step: str) -> str:
    """Name a step within a sentence."""
    return step if step in case.groups else subject_words(case.network[step])


def constant_words(network: Network, name: str) -> str:
    """Name a constant within a sentence, in a reader's words."""
    words = ConstantNames(network)(name)
    if words == name:
        return f"the constant {name}"
    if words is None:  # it holds a number that was written in a template
        users = (network.nodes[v.node] for v in network.variables if name in v.degrees)
        return next((f"a number of {subject_words(node)}" for node in users), name)
    return f"“{words}”"


def nodes_words(network: Network, names: Iterable[str], most: int = 3) -> str:
    """List some nodes within a sentence, as the tables name them."""
    return listing([subject_words(network.nodes[network.names[n]]) for n in names], most=most)


def exclusion_notes(case: Case, totals: Sequence[float]) -> list[str]:
    """Name the step that rules a hypothesis out, from the total weight after each step."""
    if not totals or math.isfinite(totals[-1]):
        return []
    place = next(place for place, total in enumerate(totals) if math.isinf(total))
    sentence = PASSING_NOTES["excludes_last" if place == len(totals) - 1 else "excludes"]
    step = step_name(case, list(case.steps)[place])
    return [sentence.format(step=step, loser="H1" if totals[place] < 0 else "H2")]


def prior_notes(case: Case, has_names: bool = True) -> list[str]:
    """Say which priors the factor needs, if the prior odds are set apart from the network."""
    if case.prior_odds is None or not (priors := priors_in_factor(case)):
        return []
    if not has_names:
        return ["Whatever the prior odds, the factor depends on other priors in the network."]
    return [
        "Whatever the prior odds, the factor depends on the network's "
        f"{'priors' if priors[1:] else 'prior'} for {nodes_words(case.network, priors, most=8)}."
    ]


def priors_in_factor(case: Case) -> list[str]:
    """Return the nodes whose priors the total factor needs, though the prior odds are set aside.

    A prior is the table of a root, of a parameter, or of a hypothesis node with parents. The
    states that a hypothesis lumps have a note of their own.
    """
    claimed = hypothesis_nodes(case)
    priors = [
        node.name
        for node in case.network.nodes
        if bool(node.parents) == (node.name in claimed) or node.definition.is_parameter
    ]
    if not priors:
        return []
    roots = [name for name in priors if name not in claimed]
    background = {r: case.evidence[r] for r in background_roots(case, roots, case.hypotheses)}
    weighed = [node for node in case.evidence if node not in background]
    tables = bearing_tables(case, {**case.given, **background}, weighed)
    return [name for name in priors if name in tables]


def finding_notes(case: Case) -> list[str]:
    """Say where what is shown for a step is not plainly a probability."""
    notes, network = [], case.network
    soft = [node for node, finding in case.evidence.items() if isinstance(finding, dict)]
    if soft:
        notes.append(
            f"The likelihoods of soft findings ({nodes_words(network, soft)}) are used as "
            "written: their scale moves both probabilities of the step, but not its factor."
        )
    others = _not_discrete(case)
    if ratios := [node.name for node in others if node.definition.is_ratio]:
        notes.append(
            f"Only a ratio is known for {nodes_words(network, ratios)}, and no probability."
        )
    measured = [node for node in others if node.definition.is_measured]
    if densities := [node.name for node in measured if not node.rows[0].family.is_count]:
        notes.append(
            f"For {nodes_words(network, densities)}, densities stand in for probabilities."
        )
    if far := far_readings(case):
        fact = (
            f"What was read for {nodes_words(network, far)} is over {FAR} standard deviations "
            "from anything that the model expects, so the result may be far off."
        )
        notes.append(Advised(fact, "check the number and its unit."))
    return notes


def ratio_steps(case: Case) -> list[int]:
    """Return the places of the steps that have a factor but no probabilities."""
    ratios = {node.name for node in _not_discrete(case) if node.definition.is_ratio}
    steps = enumerate(case.steps.values()) if ratios else ()
    return [place for place, nodes in steps if not ratios.isdisjoint(nodes)]


def _not_discrete(case: Case) -> list[Node]:
    nodes, names = case.network.nodes, case.network.names
    return [node for name in case.evidence if not (node := nodes[names[name]]).is_discrete]
