"""Sentences on how to read the numbers that a case gives."""

from bayesnet_odds.analyses.joint import Joint
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.node import Node


def hypothesis_notes(case: Case, rows: Joint) -> list[str]:
    notes = []
    relations = ["can both be true"] * rows.overlap + ["can both be false"] * rows.gap
    if relations:
        notes.append(
            f"H1 and H2 {listing(relations)}, so the probability of H1 is not odds / (1 + odds)."
        )
    named = zip(("H1", "H2"), case.hypotheses, strict=True)
    if lumped := [name for name, event in named if len(event.fixed) < len(event.conditions)]:
        subject = "Each hypothesis" if lumped[1:] else lumped[0]
        notes.append(f"{subject} lumps several states, so the factor depends on their priors.")
    return notes


def finding_notes(case: Case) -> list[str]:
    """Say where what is shown for a step is not plainly a probability."""
    notes = []
    soft = [node for node, finding in case.evidence.items() if isinstance(finding, dict)]
    if soft:
        notes.append(
            f"The likelihoods of soft findings ({listing(soft, most=3)}) are used as written: "
            "their scale moves both probabilities of the step, but not its factor."
        )
    if ratios := list(_of_kind(case, "likelihood")):
        notes.append(f"Only a ratio is known for {listing(ratios, most=3)}, and no probability.")
    measured = _of_kind(case, "measurement").items()
    if densities := [name for name, node in measured if not node.rows[0].family.is_count]:
        notes.append(f"For {listing(densities, most=3)}, densities stand in for probabilities.")
    return notes


def ratio_steps(case: Case) -> list[int]:
    """Return the places of the steps that have a factor but no probabilities."""
    ratios = _of_kind(case, "likelihood")
    steps = enumerate(case.steps.values()) if ratios else ()
    return [place for place, nodes in steps if not ratios.keys().isdisjoint(nodes)]


def _of_kind(case: Case, kind: str) -> dict[str, Node]:
    nodes, names = case.network.nodes, case.network.names
    return {name: node for name in case.evidence if (node := nodes[names[name]]).kind == kind}
