"""How far the dependence of a pair, beyond the model's, moves the weight of the evidence."""

from typing import NamedTuple

import numpy as np

from bayesnet_odds.analyses.audit.model_tests import ModelTests
from bayesnet_odds.analyses.audit.statistics import calibrated
from bayesnet_odds.formats.tabular.distinct_rows import Mask
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array

_PSEUDO_COUNT = 0.5


class Correction(NamedTuple):
    weight: float
    when: tuple[str, str]


def sides_of(case: Case, context: list[str]) -> Case:
    """Return the case, with a two-state hypothesis node as its question if it has none."""
    if case.h1 or len(context) != 1 or len((node := case.network[context[0]]).states) != 2:
        return case
    return case.replace(h1={node.name: node.yes or node.states[0]})


def correction(tests: ModelTests, a: int, b: int) -> Correction | None:
    """Return the correction to the weight of b, given a, for the states where it matters most.

    Under each hypothesis, the model's probability of a combination is out by the ratio of the rows
    seen to the rows expected. The factor is out by the ratio of those two ratios.
    """
    case, context = tests.case, tests.predictor.context
    if not case.h1 or not context or not tests.follows_context(b):
        return None
    sides = np.array([_holds(tests, event) for event in case.hypotheses]) * tests.rows.weights
    usable = tests.predictions[b].usable
    if not (sides * (usable & tests.rows.has(a))).any(axis=1).all():
        return None
    strata, first, second = tests.strata(b, a), _states(tests, a, sides), _states(tests, b, sides)
    chances = tests.predictions[b].chances
    if second.cut is not None:
        if (below := tests.predictor.at_most(b, second.cut, usable)) is None:
            return None
        chances = np.array([below, 1 - below])
    seen = second.seen[:, strata.rows]
    expected = calibrated(seen, chances[:, strata.order], strata)
    weights = (sides[:, None] * first.seen)[..., strata.rows]
    found, due = weights @ seen.T, weights @ expected.T  # by (hypothesis, state of a, state of b)
    under_h1, under_h2 = np.log10((found + _PSEUDO_COUNT) / (due + _PSEUDO_COUNT))
    corrections = under_h1 - under_h2
    shares = (found / found.sum(axis=(1, 2), keepdims=True)).sum(axis=0)
    i, j = np.unravel_index((corrections**2 * shares).argmax(), corrections.shape)
    return Correction(float(corrections[i, j]), (first.names[i], second.names[j]))


class _States(NamedTuple):
    """A column as 0 and 1, by (state, row). A measurement has the two sides of a `cut`."""

    names: tuple[str, ...]
    seen: Array
    cut: float | None = None


def _states(tests: ModelTests, position: int, sides: Array) -> _States:
    """Cut a measurement at the median that it would have if both hypotheses were as common."""
    states, column = tests.network.nodes[position].states, tests.rows.columns[position]
    if states:
        return _States(states, (column == np.arange(len(states))[:, None]).astype(float))
    order = np.argsort(column)[: int(tests.rows.has(position).sum())]  # blanks sort last
    below = sides[:, order].cumsum(axis=1)
    cut = float(column[order][(below / below[:, -1:]).mean(axis=0).searchsorted(0.5)])
    seen = np.array([column <= cut, column > cut], dtype=float)
    return _States((f"up to {cut:.6g}", f"above {cut:.6g}"), seen, cut)


def _holds(tests: ModelTests, event: Event) -> Mask:
    """Tell in which rows an event is known to hold."""
    network, rows = tests.network, tests.rows
    holds, is_known = np.ones((2, len(rows)), dtype=bool)
    for name, states in event.conditions.items():
        is_known &= rows.has(position := network.names[name])
        places = list(map(network.states(name).index, states))
        holds &= np.isin(rows.columns.get(position, -1), places)
    return np.asarray(is_known & (holds != event.negated))
