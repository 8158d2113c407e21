"""Find a column that repeats another in some of its rows, as when one rater sees another's answer.

A score test misses much of that in a deep network: the copied cells upset the pairs among the
column's children more than its own. So it is tested directly, by a likelihood ratio.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayesnet_odds.analyses.audit.statistics import calibrated
from bayesnet_odds.model.frozen import Array

if TYPE_CHECKING:
    from bayesnet_odds.analyses.audit.model_tests import ModelTests

_SHARES = np.array([0.05, 0.15, 0.3, 0.6, 0.9])[:, None]  # of the rows that may have been copied
_LEAST_CHANCE = 1e-6


class Copy(NamedTuple):
    """How much likelier it makes the rows, in natural logarithms, if a `copier` copies a `source`.

    The `gain` is over the model. The `evidence` is over the better of two rivals in which the
    source plays no part: the tables of the copier and its children are wrong, or some of its cells
    are drawn at random. By Markov's inequality, the reciprocal of that ratio is a p-value.
    """

    gain: float
    evidence: float
    copier: int
    source: int


def copies(tests: "ModelTests", copier: int) -> Iterator[Copy]:
    """Weigh the idea that a node copies another, for each finding that has the same states."""
    network, columns, predictor = tests.network, tests.rows.columns, tests.predictor
    states = network.nodes[copier].states
    sources = [
        other
        for other in predictor.order
        if other not in (copier, *predictor.context)
        and set(network.nodes[other].states) == set(states)
    ]
    if not (states and sources and tests.predictions[copier].usable.any()):
        return
    strata = tests.strata(copier)
    own, places = columns[copier][strata.rows], np.arange(len(strata.rows))
    children = [p for p in predictor.order if copier in network.families[p][:-1]]
    chances = predictor.given_the_rest(copier, strata.rows)
    weights = strata.weights * chances.any(axis=0)  # as other cells may rule out the whole row
    chance = np.maximum(chances[own, places], _LEAST_CHANCE)
    wrong_tables = sum(_gain_from_refitting(tests, position) for position in (copier, *children))
    for source in sources:
        codes = np.array([*map(states.index, network.nodes[source].states), -1])
        theirs = codes[columns[source][strata.rows]]
        both = weights * (theirs >= 0)
        shares = np.bincount(theirs.clip(0), both, len(states)) / (both.sum() or 1)
        rival = max(0, wrong_tables, _log_ratio(shares[own] / chance, both))
        gain = _log_ratio((own == theirs) / chance, both)
        yield Copy(gain, gain - rival, copier, source)


def _log_ratio(surprises: Array, weights: Array) -> float:
    """Return ln of the likelihood over the model's, averaged over the shares of cells replaced."""
    logs = np.log(1 - _SHARES + _SHARES * surprises) @ weights
    return float(np.logaddexp.reduce(logs) - np.log(len(logs)))


def _gain_from_refitting(tests: "ModelTests", position: int) -> float:
    """Return the ln likelihood that a node would gain from the data's own frequencies.

    Each number that is fitted costs 1, as in Akaike's criterion.
    """
    if not tests.predictions[position].usable.any():
        return 0.0
    strata = tests.strata(position)
    seen, chances = tests.states(position, strata)
    better = calibrated(seen, chances, strata)
    gains = np.log(np.maximum(better, _LEAST_CHANCE) / np.maximum(chances, _LEAST_CHANCE))
    fitted = ((strata.sums(seen) > 0).sum(axis=0) - 1).sum()
    return max(0.0, float((seen * gains).sum(axis=0) @ strata.weights - fitted))
