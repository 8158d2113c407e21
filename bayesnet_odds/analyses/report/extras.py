"""What a picture or a report shows beyond its result. Most are left out if they would be slow."""

import math
from contextlib import suppress

import numpy as np

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.query import Posteriors, query
from bayesnet_odds.analyses.report.optional import alone as alone
from bayesnet_odds.analyses.report.optional import if_possible as if_possible
from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity, vary
from bayesnet_odds.analyses.sensitivity.entry import Entry, from_log_odds, to_log_odds
from bayesnet_odds.analyses.uncertainty.intervals import Uncertainty, uncertainty
from bayesnet_odds.engine import within
from bayesnet_odds.errors import CaseError, ImpossibleEvidenceError
from bayesnet_odds.model.frozen import Array

STATEMENT_SECONDS = 10.0
"""Allowed for each analysis that a statement shows, by the estimates of its plans."""

_LONGER_FOR_ARGUMENTS = 3


def has_counts(result: Decomposition) -> bool:
    network = result.case.network
    return bool(network.unknowns) or any(node.sample_size is not None for node in network.nodes)


def intervals(result: Decomposition, seconds: float) -> Uncertainty | None:
    """Return the intervals, if the network has any and they would not take too long."""
    if result.samples or not has_counts(result):
        return None
    return if_possible(seconds, lambda: uncertainty(result.case, memory=result.memory))


def sensitivity(result: Decomposition, seconds: float) -> Sensitivity | None:
    """Return the sensitivity, without the arguments of distributions if they would be slow."""
    found = within(seconds, lambda: vary(result, has_arguments=False))
    if found is None or not any(n.definition.is_continuous for n in result.case.network.nodes):
        return found
    return within(_LONGER_FOR_ARGUMENTS * seconds, lambda: vary(result)) or found


def for_statement(result: Decomposition) -> tuple[Sensitivity | None, Uncertainty | None]:
    """Return the sensitivity and the intervals. A report has these too, so it prints the same."""
    moved, ranges = None, None
    if result.steps and not result.samples:
        # Either may need a prior that the case lacks, or that rules the findings out.
        with suppress(CaseError, ImpossibleEvidenceError):
            moved = sensitivity(result, STATEMENT_SECONDS)
        with suppress(ImpossibleEvidenceError):
            ranges = intervals(result, STATEMENT_SECONDS)
    return moved, ranges


def posteriors(result: Decomposition, nodes: list[str], seconds: float) -> Posteriors | None:
    """Return the nodes' probabilities, unless they would take too long or are undefined."""
    if result.samples:
        return None
    try:
        found = within(seconds, lambda: query(result.case, nodes, memory=result.memory))
    except ImpossibleEvidenceError:  # as under a prior of 0, where the factors still stand
        return None
    return None if found is None or found.samples else found  # a card cannot mark an estimate


class EntryCurve:
    """The total `weights` at some `values` of one entry, and the points to mark among them."""

    def __init__(self, entry: Entry) -> None:
        named = {"now": entry.value, "tips at": entry.tipping}
        known = [*entry.span, *(value for value in named.values() if value is not None)]
        self.values = _values_round(entry, np.array(known))
        self.entry, self.weights = entry, entry.weights(self.values)
        self.marks = [
            (name, value, entry.weight_at(value))
            for name, value in named.items()
            if value is not None and self.values[0] <= value <= self.values[-1]
        ]


def _values_round(entry: Entry, known: Array) -> Array:
    """Return values well beyond some known ones: even in log odds, unless they can be negative."""
    if entry.least < 0:
        margin = np.ptp(known) or 1.0
        return np.linspace(known.min() - margin, known.max() + margin, 241)
    is_ratio = math.isinf(entry.most)
    known = to_log_odds(known, is_ratio)
    known = known[np.isfinite(known)]
    values = from_log_odds(np.linspace(known.min() - 2.5, known.max() + 2.5, 241), is_ratio)
    return np.clip(values[values <= entry.most], 1e-300, None if is_ratio else 1 - 1e-15)
