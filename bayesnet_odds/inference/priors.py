"""Roots whose priors are missing or 0, and whether an answer depends on them."""

import math
from collections.abc import Iterable, Sequence

from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.active_paths import Paths, background_roots
from bayesnet_odds.inference.notes import nodes_words
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.network import Network


def zero_priors(network: Network, event: Event) -> list[str]:
    """Return the roots that an event fixes to a state whose prior is 0."""
    nodes = [(network.nodes[network.names[name]], state) for name, state in event.fixed.items()]
    return [
        node.name
        for node, state in nodes
        if not node.parents and node.table is not None and not node.table[node.states.index(state)]
    ]


def stated_priors(case: Case, odds: float) -> list[tuple[Event, float]]:
    """Return the hypotheses that some odds of h1 to h2 leave possible, with their probabilities."""
    shares = (1.0, 0.0) if math.isinf(odds) else (odds / (1 + odds), 1 / (1 + odds))
    return [(event, p) for event, p in zip(case.hypotheses, shares, strict=True) if p]


def with_roots_given(case: Case, events: Iterable[Event] = ()) -> tuple[Case, list[str]]:
    """Move to `given` the findings on roots with no table, where that keeps the total factor.

    `events` are hypotheses beside the case's own. Returns the case, and a note if it has changed.
    """
    if not case.network.without_prior:
        return case, []
    hypotheses = [*events, *(case.hypotheses if case.h1 else ())]
    roots = background_roots(case, case.network.without_prior, hypotheses)
    if not roots:
        return case, []
    given = {**case.given, **{root: case.evidence[root] for root in roots}}
    note = (
        f"Taken as given, having no table and no weight alone: "
        f"{nodes_words(case.network, roots, most=5)}. The total is the same with any table."
    )
    return case.without_findings(set(roots)).replace(given=given), [note]


def require_tables(case: Case, hypotheses: Iterable[Event], more: Sequence[str] = ()) -> None:
    """Refuse a case whose likelihoods, or those of `more` nodes, need a table that is missing."""
    for event in hypotheses:
        for root in missing_priors(case, [*case.evidence, *more], event):
            raise CaseError(
                f"{root} has no table, and the evidence under {event} depends on it; "
                "give it a table, or fix its state in given or in every hypothesis",
                *("nodes", root),
            )


def missing_priors(case: Case, nodes: Iterable[str], event: Event | None = None) -> list[str]:
    """Return the roots with no table on which the probabilities of some nodes depend."""
    roots = case.network.without_prior
    return Paths(case.network, case.given, event).missing_priors(roots, nodes) if roots else []
