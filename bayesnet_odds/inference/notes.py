"""Sentences on how to read the numbers that a case gives."""

from bayesnet_odds.inference.active_paths import background_roots, bearing_tables, hypothesis_nodes
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.node import Node


def prior_notes(case: Case) -> list[str]:
    if case.prior_odds is None or not (priors := _priors_in_factor(case)):
        return []
    return [
        "Whatever the prior odds, the factor depends on the network's "
        f"{'priors' if priors[1:] else 'prior'} for {listing(priors, most=8)}."
    ]


def _priors_in_factor(case: Case) -> list[str]:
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
    notes = []
    soft = [node for node, finding in case.evidence.items() if isinstance(finding, dict)]
    if soft:
        notes.append(
            f"The likelihoods of soft findings ({listing(soft, most=3)}) are used as written: "
            "their scale moves both probabilities of the step, but not its factor."
        )
    others = _not_discrete(case)
    if ratios := [node.name for node in others if node.definition.is_ratio]:
        notes.append(f"Only a ratio is known for {listing(ratios, most=3)}, and no probability.")
    measured = [node for node in others if node.definition.is_measured]
    if densities := [node.name for node in measured if not node.rows[0].family.is_count]:
        notes.append(f"For {listing(densities, most=3)}, densities stand in for probabilities.")
    return notes


def ratio_steps(case: Case) -> list[int]:
    """Return the places of the steps that have a factor but no probabilities."""
    ratios = {node.name for node in _not_discrete(case) if node.definition.is_ratio}
    steps = enumerate(case.steps.values()) if ratios else ()
    return [place for place, nodes in steps if not ratios.isdisjoint(nodes)]


def _not_discrete(case: Case) -> list[Node]:
    nodes, names = case.network.nodes, case.network.names
    return [node for name in case.evidence if not (node := nodes[names[name]]).is_discrete]
