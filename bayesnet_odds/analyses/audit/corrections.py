"""How far the dependence of a pair, beyond the model's, moves the weight of the evidence."""

from typing import NamedTuple

import numpy as np

from bayesnet_odds.analyses.audit.comparisons import Comparisons
from bayesnet_odds.analyses.fit.rows import Mask
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array

_HALVES = ("low", "high")
_PSEUDO_COUNT = 0.5


class Correction(NamedTuple):
    weight: float
    when: tuple[str, str]


def sides_of(case: Case, context: list[str]) -> Case:
    """Return the case, with a two-state hypothesis node as its question if it has none."""
    if case.h1 or len(context) != 1 or len((node := case.network[context[0]]).states) != 2:
        return case
    return case.replace(h1={node.name: node.yes or node.states[0]})


def correction(tests: Comparisons, a: int, b: int) -> Correction | None:
    """Return the correction to the weight of b, given a, for the states where it matters most.

    Under each hypothesis, the model's probability of a combination is out by the ratio of the rows
    seen to the rows expected. The factor is out by the ratio of those two ratios.
    """
    case, context = tests.case, tests.predictor.context
    if not case.h1 or not context or not tests.follows_context(b):
        return None
    strata, seen, expected, *_ = tests.comparison(b, a)
    of_a = np.zeros((len(_states(tests, a)), len(tests.rows)))
    if tests.network.nodes[a].is_discrete:
        of_a[:] = tests.rows.columns[a] == np.arange(len(of_a))[:, None]
    elif tests.predictions[a].usable.any():
        own = tests.comparison(a)
        of_a[:, own.strata.rows] = _merged(own.seen, len(of_a))
    ratios, shares, count = [], np.zeros(1), len(_states(tests, b))
    for event in case.hypotheses:
        weights = (of_a * _holds(tests, event))[:, strata.rows] * strata.weights
        if not weights.any():
            return None
        found, due = (weights @ _merged(each, count).T for each in (seen, expected))
        ratios.append(np.log10((found + _PSEUDO_COUNT) / (due + _PSEUDO_COUNT)))
        shares = shares + found / found.sum()
    corrections = ratios[0] - ratios[1]
    i, j = np.unravel_index((np.abs(corrections) * np.sqrt(shares)).argmax(), corrections.shape)
    return Correction(float(corrections[i, j]), (_states(tests, a)[i], _states(tests, b)[j]))


def _states(tests: Comparisons, position: int) -> tuple[str, ...]:
    return tests.network.nodes[position].states or _HALVES


def _merged(lines: Array, count: int) -> Array:
    """Add up neighbouring lines, as the quarters of a measurement make its halves."""
    return np.asarray(lines.reshape(count, -1, lines.shape[1]).sum(axis=1))


def _holds(tests: Comparisons, event: Event) -> Mask:
    """Tell in which rows an event is known to hold."""
    network, rows = tests.network, tests.rows
    holds, is_known = np.ones((2, len(rows)), dtype=bool)
    for name, states in event.conditions.items():
        is_known &= rows.has(position := network.names[name])
        places = list(map(network.states(name).index, states))
        holds &= np.isin(rows.columns.get(position, -1), places)
    return np.asarray(is_known & (holds != event.negated))
