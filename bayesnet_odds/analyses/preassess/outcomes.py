"""The weight of each outcome of some tests, with its chance under each hypothesis.

The outcomes are all listed, or else drawn. Each draw's factor is known exactly, so the draws under
both hypotheses are pooled, and each counts under both (Veach and Guibas 1995). What is rare under
one hypothesis is then estimated from the draws under the other.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesnet_odds.engine import Cases, Problem, log_joint
from bayesnet_odds.engine.batch import Key
from bayesnet_odds.engine.resources.allowance import Allowance
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.inference.arguments import has_parameters
from bayesnet_odds.inference.joint import cases_at_once
from bayesnet_odds.inference.logarithms import LN10, log_shares
from bayesnet_odds.inference.posteriors import problem_under
from bayesnet_odds.inference.simulation import simulator_of
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array, freeze
from bayesnet_odds.model.node import Node

USUAL_SAMPLES, FEWEST_SAMPLES = 10_000, 100
MOST_SECONDS = 20.0
"""The estimated time that weighing the draws may take, unless their number is asked for."""

_TRIAL = 32  # draws under each hypothesis
_DRAWN_CELLS = 2**21  # draws times variables, at a time
_INTEGRAL_ERROR = 1e-6
_UNSEEN_DRAWS = 2  # that a standard error allows for, so that a chance with no hits has one too


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Possible outcomes, in rising order of weight.

    Attributes
    ----------
    logs
        ln of each one's chance, with axes (hypothesis, outcome).
    counts
        How often each was drawn; or ``None``, if all are listed.
    """

    weights: Array
    logs: Array
    counts: Array | None = None

    @classmethod
    def ordered(cls, weights: Array, logs: Array, counts: Array | None = None) -> "Outcomes":
        """Sort some outcomes, and make their chances sum to 1."""
        order = weights.argsort()
        logs = logs[:, order] - np.logaddexp.reduce(logs, axis=1, keepdims=True)
        return cls(*map(freeze, (weights[order], logs, None if counts is None else counts[order])))

    @property
    def samples(self) -> int:
        """The number of draws under each hypothesis; 0 if the outcomes are listed."""
        return 0 if self.counts is None else int(self.counts.sum()) // 2

    def log10_chances(self, part: slice) -> tuple[float, float]:
        """Return log10 of the chance of a range of the outcomes, under h1 and under h2."""
        inside = np.logaddexp.reduce(self.logs[:, part], axis=1)
        h1, h2 = np.minimum(inside - np.logaddexp.reduce(self.logs, axis=1), 0.0) / LN10
        return float(h1), float(h2)

    def errors(self, part: slice, low: float, high: float) -> tuple[float, float]:
        """Return the standard errors for a range of the outcomes, which spans `low` to `high`."""
        if self.counts is None:
            return 0.0, 0.0
        is_inside = np.zeros(len(self.weights))
        is_inside[part] = 1.0
        chances = 10 ** np.array(self.log10_chances(part))
        variances = ((np.exp(self.logs) * (is_inside - chances[:, None])) ** 2 / self.counts).sum(1)
        # The most that one more draw could add to the range, or take from it.
        inside = np.exp(log_shares(np.array([high, low]))).diagonal()
        unseen = np.maximum(inside * (1 - chances), chances) / self.samples
        h1, h2 = np.sqrt(variances + _UNSEEN_DRAWS * unseen**2)
        return float(h1), float(h2)


def _weights(case: Case, h1: Array, h2: Array) -> Array:
    """Return the weights. One within the error of an integral is 0, and so does not mislead."""
    weights = (h1 - h2) / LN10
    if has_parameters(case.network) or case.network.unknowns:
        weights[np.abs(weights) < _INTEGRAL_ERROR] = 0.0
    return np.asarray(weights)


def listed(case: Case, tests: list[Node], memory: float | None) -> Outcomes:
    """Weigh every outcome of some discrete tests: one sum for each hypothesis."""
    sides = []
    for event in case.hypotheses:
        problem = problem_under(case, event)
        problem.outputs = [case.network.names[test.name] for test in tests]
        joint = log_joint(problem, problem.all_on(), memory).ravel()
        sides.append(joint - np.logaddexp.reduce(joint))
    logs = np.array(sides)
    logs = logs[:, logs.max(axis=0) > -np.inf]
    return Outcomes.ordered(_weights(case, *logs), logs)


def drawn(
    case: Case,
    tests: list[Node],
    samples: int | None,
    rng: np.random.Generator,
    memory: float | None,
) -> Outcomes:
    """Draw some outcomes under each hypothesis, and weigh each distinct one exactly.

    A small trial shows what a draw costs. With no `samples`, there are as many as that allows.
    """
    simulators = [simulator_of(case, event, memory) for event in case.hypotheses]
    sides = [problem_under(case, event) for event in case.hypotheses]

    def draw(count: int) -> tuple[Array, Key]:
        step = 1 + _DRAWN_CELLS // len(case.network.variables)  # as every variable is drawn
        sizes = [min(step, count - start) for start in range(0, count, step)]
        parts = (simulator.draw(size, rng) for simulator in simulators for size in sizes)
        rows = np.vstack([np.column_stack([part[test.name] for test in tests]) for part in parts])
        return np.unique(rows, axis=0, return_counts=True)

    def weigh(outcomes: Array) -> list[Array]:
        return [_log_likelihoods(side, tests, outcomes, memory) for side in sides]

    seconds = _seconds_per_draw(lambda: weigh(draw(_TRIAL)[0]), len(tests))
    affordable = int(MOST_SECONDS / seconds) // FEWEST_SAMPLES * FEWEST_SAMPLES
    distinct, counts = draw(samples or max(FEWEST_SAMPLES, min(USUAL_SAMPLES, affordable)))
    size = cases_at_once(case.network, len(tests))
    size = max(2 * _TRIAL, min(size, affordable // 4))
    chunks = [distinct[start : start + size] for start in range(0, len(distinct), size)]
    h1, h2 = np.hstack([weigh(chunk) for chunk in track(chunks, "Weighing the draws")])
    if not (np.maximum(h1, h2) > -np.inf).all() or math.inf in (h1.max(), h2.max()):
        raise CaseError(
            "some draws of these tests are too extreme to weigh in double precision; "
            "give them less extreme distributions"
        )
    weights = _weights(case, h1, h2)
    return Outcomes.ordered(weights, log_shares(weights) + np.log(counts), counts.astype(float))


def _seconds_per_draw(trial: Callable[[], object], tests: int) -> float:
    """Estimate the time for a draw under each hypothesis; or refuse, if the fewest are slow."""
    allowance = Allowance(MOST_SECONDS * _TRIAL / FEWEST_SAMPLES)
    with allowance.charged():
        trial()
        return max(allowance.spent / _TRIAL, 1e-9)
    raise TooLargeError(
        f"these {tests:,} tests depend on each other too much to weigh even {FEWEST_SAMPLES} "
        "outcomes in reasonable time; assess fewer at once"
    )


def _log_likelihoods(
    problem: Problem, tests: list[Node], outcomes: Array, memory: float | None
) -> Array:
    """Return ln P(outcome | the problem's findings) for each row of states and readings."""
    problem, fixed = problem.copy(), len(problem.observations)
    variants = np.zeros((len(tests), 1 + len(outcomes)), dtype=np.intp)  # the first has no test
    for line, test, column in zip(variants, tests, outcomes.T, strict=True):
        line[1:] = problem.observe_column(problem.network.names[test.name], column)
    logs = log_joint(problem, Cases(fixed, variants, [0] * len(tests), 0, 1), memory)
    return np.asarray(logs[1:] - logs[0])
