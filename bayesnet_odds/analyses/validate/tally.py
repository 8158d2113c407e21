"""What a validation keeps of each chunk of a table: the answers, and the numbers to judge."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.analyses.score.case_chunk import CaseChunk
from bayesnet_odds.analyses.score.ranker import Ranker
from bayesnet_odds.analyses.score.scorer import Scorer
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.joint import overlap_and_gap
from bayesnet_odds.inference.logarithms import LN10
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.findings import CaseParser
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.kinds.base import YES_NO
from bayesnet_odds.model.names import candidates, shown, suggestion
from bayesnet_odds.model.values import matching_states

_SIDES = ("h1", "h2")


class Tally(NamedTuple):
    """The rows that can be judged, out of so many `rows`. Each logarithm is up to a row's constant.

    Attributes
    ----------
    names
        The hypotheses, unless they are h1 and h2.
    truth
        The true hypothesis of each row.
    priors
        ln P(hypothesis | given) by (row, hypothesis); NaN if it is not known.
    likelihoods
        ln P(evidence | hypothesis, given) by (network or independence, row, hypothesis).
    """

    rows: int
    names: tuple[str, ...]
    truth: NDArray[np.intp]
    priors: Array
    likelihoods: Array

    @classmethod
    def joined(cls, tallies: Sequence["Tally"]) -> "Tally":
        rows, names, truth, priors, likelihoods = zip(*tallies, strict=True)
        arrays = np.concatenate(truth), np.concatenate(priors), np.concatenate(likelihoods, axis=1)
        return cls(sum(rows), names[0], *arrays)


def tallied(rows: CaseChunk) -> Tally:
    """Score one chunk, and set its numbers beside the truth."""
    names = tuple(map(str, rows.hypotheses)) if isinstance(rows, Ranker) else ()
    if names and overlap_and_gap(rows.background, list(rows.hypotheses), rows.memory)[0]:
        raise CaseError(
            "several of these hypotheses can be true together, and a column holds one answer; "
            "name hypotheses that exclude each other with among (--among), such as one node"
        )
    read = functools.partial(_one_of_many, rows) if names else functools.partial(_side, rows.case)
    truth, shape = _answers(rows, read), (0, len(rows.hypotheses))
    if not len(truth):
        return Tally(0, names, truth, np.zeros(shape), np.zeros((2, *shape)))
    rows.results()  # which finds the rows that have problems
    if isinstance(rows, Scorer):
        weights = np.array([rows.chains.weights(rows.chains)[-1], rows.naive_weights()])
        priors, likelihoods = _as_pair(rows.prior_logits()), _as_pair(weights)
    else:
        assert isinstance(rows, Ranker)
        priors, likelihoods = (
            rows.priors(),
            np.array([rows.likelihoods(), rows.naive_likelihoods()]),
        )
    kept = (truth >= 0) & ~rows.problems.astype(bool)
    return Tally(len(truth), names, truth[kept], priors[kept], likelihoods[:, kept])


def _as_pair(logits: Array) -> Array:
    """Turn log10 of a ratio, which may be infinite, into ln of its two terms."""
    return np.asarray(np.minimum(np.stack([logits, -logits], axis=-1), 0) * LN10)


def _answers(rows: CaseChunk, read: Callable[[Any], int]) -> NDArray[np.intp]:
    """Return each row's true hypothesis, or -1."""
    place, nodes = rows.truth or 0, rows.answers
    heading = rows.data.columns[place]
    if any(place == i and node not in nodes for node, i in rows.chunk.columns.items()):
        raise CaseError(f"the column {heading} is a node outside the hypotheses; name the answers")
    node = None if nodes[1:] else rows.case.network[nodes[0]]
    try:
        codes, values = rows.chunk.clean_cells(place, node, read)
    except CaseError as error:
        raise error.under(context=f"in the column {heading}") from None
    return np.asarray(np.array([*values, -1])[codes])


def _side(case: Case, cell: Any) -> int:
    """Return 0 for h1, 1 for h2, and -1 for a state under which both or neither hold."""
    name, *others = hypothesis_nodes(case)
    sides = [*map(_SIDES.index, candidates(cell, _SIDES))]
    sides += map(YES_NO.index, matching_states(cell, YES_NO))
    if not others and (not sides or matching_states(cell, case.network.states(name))):
        state = CaseParser(case.network).state(name, cell)
        h1, h2 = ((state in h.conditions[name]) != h.negated for h in case.hypotheses)
        return -1 if h1 == h2 else int(h2)
    if not sides:
        raise CaseError(f"{shown(cell)} does not say which hypothesis holds; write h1 or h2")
    return sides[0]


def _one_of_many(rows: CaseChunk, cell: Any) -> int:
    """Return the hypothesis that a cell names, or -1 for a state under which none holds."""
    names, (node, *others) = list(map(str, rows.hypotheses)), rows.answers
    if found := candidates(cell, names):
        return names.index(found[0])
    if others:
        raise CaseError(f"{shown(cell)} is not one of the hypotheses; {suggestion(cell, names)}")
    state = CaseParser(rows.case.network).state(node, cell)
    holds = [(state in h.conditions[node]) != h.negated for h in rows.hypotheses]
    return holds.index(True) if any(holds) else -1
