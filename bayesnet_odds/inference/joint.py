"""P(findings, hypothesis) for a batch of subsets of a case's steps: what analyses build on."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.engine import Batch, Prefixes, Problem, log_joint
from bayesnet_odds.inference.arguments import has_parameters
from bayesnet_odds.inference.logarithms import LN10, log10_sum
from bayesnet_odds.inference.priors import zero_priors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network

_NUMBERS = np.eye(3)  # the rows for a count that is 0, 1 and "more"
_SUM = _NUMBERS[[[0, 1, 2], [1, 2, 2], [2, 2, 2]]]  # over (a count, another, their sum)
_FEW_COUNTS = 4
_BATCH_CELLS = 2**17
_MOST_WITH_PARAMETER = 256  # cases, as each reading is weighed at every point of the parameter

Solver = Callable[[Problem], Array]


class Joint(NamedTuple):
    """log10 P(given, the findings that are on, a hypothesis), for each row of a batch.

    `h1` and `h2` serve for likelihoods. Each is right up to a constant, because a root that the
    hypothesis fixes gets a uniform table if its prior is 0. The `true_` ones use the network's own
    priors. `both` and `neither` tell whether both hypotheses can be true, and both false.
    """

    h1: Array
    h2: Array
    true_h1: Array
    true_h2: Array
    true_not_h1: Array
    both: NDArray[np.bool_]
    neither: NDArray[np.bool_]

    @property
    def overlap(self) -> bool:
        """Whether, in the first row, both hypotheses can hold."""
        return bool(self.both[0])

    @property
    def gap(self) -> bool:
        """Whether, in the first row, neither need hold."""
        return bool(self.neither[0])

    @property
    def total(self) -> Array:
        """log10 P(given, the findings on in a row), under the network's own priors."""
        return log10_sum(self.true_h1, self.true_not_h1)

    def weights(self, start: "Joint") -> Array:
        """Return each row's weight, where the first row of `start` has only `given` on."""
        return np.asarray((self.h1 - start.h1[0]) - (self.h2 - start.h2[0]))


def problem_of(case: Case, flat: Iterable[str] = (), condition: Event | None = None) -> Problem:
    """Return the engine's problem for a case, with the given findings first.

    The roots in `flat` get uniform tables, and every result is joint with `condition`.
    """
    problem = Problem(case.network, flat)
    problem.observe(case.given)
    problem.observe(case.evidence)
    if condition:
        problem.condition_on(condition)
    return problem


def chain(case: Case, order: Sequence[str] | None = None) -> Prefixes:
    """Return the batch whose row k has the first k steps on: the case's, or those of `order`."""
    steps = case.steps if order is None else order
    rows = {node: row for row, step in enumerate(steps, 1) for node in case.steps[step]}
    stop = len(steps) + 1
    return Prefixes(
        [0] * len(case.given) + [rows.get(node, stop) for node in case.evidence], 0, stop
    )


def ends(case: Case) -> Prefixes:
    """Return the batch of two rows: the background alone, and with all the evidence."""
    return Prefixes([0] * len(case.given) + [1] * len(case.evidence), 0, 2)


def cases_at_once(network: Network, cells_per_case: int) -> int:
    """Return how many cases of a table to put in one batch."""
    count = max(1, _BATCH_CELLS // cells_per_case)
    return min(count, _MOST_WITH_PARAMETER) if has_parameters(network) else count


def joint(case: Case, batch: Batch, memory: float | None = None) -> Joint:
    """Run a batch under both hypotheses."""
    return under_hypotheses(case, lambda problem: log_joint(problem, batch, memory))


def under_hypotheses(case: Case, solve: Solver) -> Joint:
    """Split by hypothesis what `solve` finds: natural logarithms with axes (row, outputs...)."""
    h1, h2 = case.hypotheses
    events = [h1] if h2 == h1.complement(case.network) else [h1, h2]
    cells = _cells(case, (), events, solve)
    if len(events) == 1:
        true_h1, true_h2 = cells.T
        never = np.zeros(len(cells), dtype=bool)
        rest = true_h2, never, never
    else:
        true_h1, not_h1 = log10_sum(cells[..., 0], cells[..., 1]).T
        true_h2 = log10_sum(cells[:, 0, 0], cells[:, 1, 0])
        lifted = [root for event in events for root in zero_priors(case.network, event)]
        if lifted and isinstance(case.prior_odds, float):  # which replace those priors of 0
            cells = _cells(case, lifted, events, solve)
        rest = not_h1, cells[:, 0, 0] > -np.inf, cells[:, 1, 1] > -np.inf
    first, second = (
        _cells(case, roots, [event], solve)[:, 0]
        if (roots := zero_priors(case.network, event))
        else true
        for event, true in ((h1, true_h1), (h2, true_h2))
    )
    return Joint(first, second, true_h1, true_h2, *rest)


def _cells(case: Case, flat: Iterable[str], events: list[Event], solve: Solver) -> Array:
    problem = problem_of(case, flat)
    problem.outputs = [problem.add_event(event) for event in events]
    return solve(problem) / LN10


def overlap_and_gap(case: Case, events: list[Event], memory: float | None) -> tuple[bool, bool]:
    """Tell whether, after `given`, several of the events can hold, and whether none need."""
    background = case.replace(evidence=None, groups=None)
    flat = {root for event in events for root in zero_priors(case.network, event)}
    problem = problem_of(background, flat)
    counts = _counts(problem, events)

    def possible(counts: list[int], zeros: Sequence[int] = ()) -> list[bool]:
        """Tell whether the counts can add up to 0, to 1 and to more, while `zeros` are 0."""
        asked = problem.copy()
        total = asked.add((), np.array([1.0, 0.0, 0.0]))
        for count in counts:
            total = asked.add((total, count), _SUM)
        asked.outputs, asked.conditions = [total], list(zeros)
        return list((log_joint(asked, chain(background), memory)[0] > -np.inf).tolist())

    if len(counts) <= _FEW_COUNTS:
        none, _, several = possible(counts)
        return several, none
    # Adding up links all the nodes, which is seldom needed: a few of them show an overlap.
    return possible(counts[:_FEW_COUNTS])[2] or possible(counts)[2], possible([], counts)[0]


def _counts(problem: Problem, events: list[Event]) -> list[int]:
    """Add variables that count the events that hold: one for each node or compound event."""
    counts, by_node = [], defaultdict[str, Counter[str]](Counter)
    for event in events:
        if event.negated or len(event.conditions) > 1:
            counts.append(problem.add((problem.add_event(event),), _NUMBERS[[1, 0]]))
        else:
            ((node, states),) = event.conditions.items()
            by_node[node].update(states)
    for node, holding in by_node.items():
        table = _NUMBERS[[min(holding[state], 2) for state in problem.network.states(node)]]
        counts.append(problem.add((problem.network.names[node],), table))
    return counts
