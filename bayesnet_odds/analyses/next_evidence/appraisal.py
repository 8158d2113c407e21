"""What observing a node is expected to bring: information, weight and utility.

Each is a sum, over the node's outcomes, of a term that needs only that outcome's probability
jointly with the hypotheses and the utilities. One backward pass gives those for all the discrete
nodes. A measurement's terms are integrated over its readings.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesnet_odds.analyses.decide import beliefs
from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.next_evidence.readings import is_averaged, log_densities, over_readings
from bayesnet_odds.analyses.query import stated_mixture
from bayesnet_odds.analyses.rank.analysis import rank
from bayesnet_odds.engine import Problem, log_marginals
from bayesnet_odds.inference.impossible import impossible_outright
from bayesnet_odds.inference.joint import Solver, under_hypotheses
from bayesnet_odds.inference.logarithms import LN10, probability
from bayesnet_odds.inference.posteriors import Mixture, missing_tables, problem_under
from bayesnet_odds.inference.priors import missing_priors, require_tables
from bayesnet_odds.inference.utilities import TIE, Expected, Utilities
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import NOISE, direction

MOST_PATTERNS = 1024
"""The most combinations of true and false hypotheses that are told apart: those of ten faults."""

_MOST_ENTRIES = 2**18  # of the table that says which of a measurement's rows applies
_DENSITIES = 3  # the first of the terms, which each come to 1


class Terms(NamedTuple):
    """What each outcome adds to each of a node's sums. What is undefined is NaN."""

    chance: Array
    chance_h1: Array
    chance_h2: Array
    information: Array
    expected_h1: Array
    expected_h2: Array
    reversal: Array
    value: Array


class Joints(NamedTuple):
    """ln P(an outcome, and each column | the findings), by (outcome, column).

    `sides` has the outcome under h1, under h2, and under the network's own priors. `patterns` has
    the hypotheses of `among` that hold, and `utilities` the states of their variables.
    """

    sides: Array
    patterns: Array
    utilities: Array

    def rows(self, start: int, stop: int) -> "Joints":
        return Joints._make(part[start:stop] for part in self)


class Appraisal:
    """The sums of some nodes. `events` are the hypotheses to tell apart, if not h1 and h2."""

    def __init__(
        self, case: Case, nodes: list[Node], events: list[Event], memory: float | None
    ) -> None:
        self.case, self.memory, self.notes = case, memory, list[str]()
        self.now = decompose(case, memory=memory) if case.h1 else None
        names = [node.name for node in nodes]
        self._prepare_sides(names)
        self._prepare_patterns(names, events)
        self._prepare_utilities()
        counts = {node.name: count for node in nodes if (count := self._count_outcomes(node))}
        bounds = itertools.pairwise([0, *itertools.accumulate(counts.values())])
        self.bounds = dict(zip(counts, bounds, strict=True))
        if counts:
            self.prior, self.outcomes = self._joints(self._by_outcome)
            terms = self._terms(self.prior, self.outcomes)
            starts = [start for start, _ in self.bounds.values()]
            sums = np.add.reduceat(np.column_stack(terms), starts).tolist()
            self.totals = dict(zip(counts, sums, strict=True))
            self.chances: list[float] = terms.chance.clip(0, 1).tolist()
            self.weights: list[float] = self._weights(self.outcomes).tolist()

    def _prepare_sides(self, names: list[str]) -> None:
        case, now = self.case, self.now
        if now is None:
            return
        require_tables(case, case.hypotheses, names)
        if (odds := now.log10_posterior_odds) is None:
            self.notes.append("There are no odds, so H1 and H2 are taken as equally probable now.")
        self.shares = np.array([probability(sign * (odds or 0)) for sign in (1, -1)])
        has_own_priors = case.prior_odds is None and now.posterior_logit is not None
        self.has_own_priors = has_own_priors and not missing_priors(case, names)

    def _prepare_patterns(self, names: list[str], events: list[Event]) -> None:
        case, self.groups = self.case, list[list[Event]]()
        if not events:
            return
        require_tables(case, events, names)
        self.groups = _groups(case, events, self.memory)
        if (kept := sum(map(len, self.groups))) < len(events):
            self.notes.append(
                f"Information is about the {kept} most uncertain of the {len(events)} hypotheses, "
                "as there are too many ways in which they can hold together."
            )
        self.mixture, is_open, _ = stated_mixture(case, self.memory, self.now)
        nodes = [*case.evidence, *(node for event in events for node in event.conditions)]
        self.is_even = bool(is_open) or any(missing_priors(case, nodes, e) for e, _ in self.mixture)
        if self.is_even:
            self.notes.append(
                "There are no priors, so the hypotheses are taken as equally probable now."
            )

    def _prepare_utilities(self) -> None:
        case, self.utilities = self.case, None
        if not case.actions:
            return
        self.beliefs = beliefs(case, self.now) or []
        if self.now and self.has_own_priors:  # which saves a pass
            self.beliefs = [(None, 0.0)]
        roots = missing_tables(case, self.beliefs, case.actions.nodes)
        if self.beliefs and not roots:
            self.utilities = Utilities(case)
        else:
            need = f"a table for {listing(roots[:1])}" if roots else "the probability of H1"
            self.notes.append(
                f"The value of a test needs {need}, so the ranking is by information."
            )

    def _count_outcomes(self, node: Node) -> int:
        """Count a node's states; or a measurement's rows, if its reading depends on no more."""
        if node.is_discrete:
            return len(node.states)
        network = self.case.network
        position = network.names[node.name]
        variable = network.variables[position]
        is_alone = position not in network.linked_measurements and not is_averaged(network, node)
        count = len(variable.rows or ())
        return count if is_alone and count * variable.table.size <= _MOST_ENTRIES else 0

    def _by_outcome(self, problem: Problem) -> Array:
        """Return ln P(the findings, outputs), and below it the same joint with each outcome."""
        network, variables = problem.network, []
        for name, (start, stop) in self.bounds.items():
            position = network.names[name]
            if not network.nodes[position].is_discrete:
                source = network.variables[position]
                position = problem.add(source.family[:-1], np.eye(stop - start)[source.owners])
            variables.append(position)
        parts = log_marginals(problem, variables, self.memory)
        return np.concatenate([np.logaddexp.reduce(parts[0], keepdims=True), *parts])

    def _joints(self, solve: Solver) -> tuple[Joints, Joints]:
        """Return the joints with nothing more observed, and with each outcome that `solve` has."""
        parts: list[list[Array]] = [[], [], []]
        with np.errstate(invalid="ignore"):  # NaN, under a hypothesis that is ruled out
            if self.now:
                rows = under_hypotheses(self.case, solve)
                logs = np.column_stack([rows.h1, rows.h2, rows.total]) * LN10
                parts[0].append(logs - logs[0])
            if self.groups:
                parts[1].append(self._patterns(solve))
            if utilities := self.utilities:
                for nodes in utilities.groups:
                    add = partial(utilities.add, nodes=nodes)
                    parts[2].append(self._mixed(self.beliefs, solve, [add]))
        count = len((parts[0] or parts[1])[0])
        joints = Joints._make(np.hstack([np.empty((count, 0)), *part]) for part in parts)
        return joints.rows(0, 1), joints.rows(1, count)

    def _patterns(self, solve: Solver) -> Array:
        logs = self._mixed(self.mixture, solve, [partial(_pattern, events=g) for g in self.groups])
        if not self.is_even:
            return logs
        is_possible = logs[0] > -np.inf
        return np.asarray(logs - np.where(is_possible, logs[0], 0) - math.log(is_possible.sum()))

    def _mixed(
        self, mixture: Mixture, solve: Solver, outputs: Sequence[Callable[[Problem], int]]
    ) -> Array:
        """Return ln P(outcome, the states of some added variables | the findings)."""
        sides = []
        for event, share in mixture:
            problem = problem_under(self.case, event)
            problem.outputs = [add(problem) for add in outputs]
            logs = solve(problem)
            logs = logs.reshape(len(logs), -1)
            if logs[0].max() == -np.inf:
                raise impossible_outright(self.case, self.memory)
            sides.append(logs - np.logaddexp.reduce(logs[0]) + share)
        return np.asarray(np.logaddexp.reduce(sides))

    def _terms(self, prior: Joints, outcomes: Joints) -> Terms:
        undefined = np.full(len(outcomes.sides), np.nan)
        expected, reversal, value = [undefined] * 2, undefined, undefined
        with np.errstate(all="ignore"):
            if self.now:
                chances, weights = np.exp(outcomes.sides), self._weights(outcomes)
                joint = np.fmax(chances[:, :2], 0) * self.shares  # which makes 0 of NaN
                before = np.fmax(np.exp(prior.sides[0, :2]), 0) * self.shares
                joint, before = joint / before.sum(), before / before.sum()
                chance = chances[:, 2] if self.has_own_priors else joint.sum(axis=1)
                terms = np.where(outcomes.sides[:, :2] == -np.inf, 0, weights[:, None])
                terms = np.where(np.isinf(terms), terms, terms * chances[:, :2])  # however unlikely
                expected = list(terms.T)
                if side := direction(self.now.weight):  # or else there is nothing to reverse
                    reversal = chance * (side * (self.now.weight + weights) < -NOISE)
            if self.groups:
                joint, before = np.exp(outcomes.patterns), np.exp(prior.patterns[0])
                chance = joint.sum(axis=1)
            if self.utilities:
                best = self._expected(prior).mean[0].argmax()
                value = self._expected(outcomes).margins(best).max(axis=1)
            ratios = np.log2(joint / joint.sum(axis=1, keepdims=True) / before)
            bits = np.where((joint > 0) & np.isfinite(ratios), joint * ratios, 0).sum(axis=1)
        under = (
            [np.where(np.isnan(c), chance, c) for c in chances.T[:2]] if self.now else [chance] * 2
        )
        return Terms._make([chance, *under, bits, *expected, reversal, value])

    def _weights(self, outcomes: Joints) -> Array:
        if not self.now:
            return np.full(len(outcomes.sides), np.nan)
        with np.errstate(invalid="ignore"):
            return np.asarray((outcomes.sides[:, 0] - outcomes.sides[:, 1]) / LN10)

    def _expected(self, outcomes: Joints) -> Expected:
        """Return each action's utility after each outcome, times that outcome's probability."""
        assert self.utilities
        return self.utilities.expected(np.exp(outcomes.utilities))

    def sums(self, node: Node) -> Terms | None:
        """Return a node's sums, unless it is a measurement that cannot be integrated."""
        if node.is_discrete:
            return Terms._make(self.totals[node.name])
        unit = np.ones(len(Terms._fields))

        def integrand(readings: Array) -> Array:
            if node.name in self.bounds:
                prior, outcomes = self.prior, self._from_rows(node, readings)
            else:
                prior, outcomes = self._joints(
                    lambda problem: log_densities(problem, node.name, readings, self.memory)
                )
            if self.utilities:  # the error in the value is judged against the two best actions
                now = self._expected(prior)
                unit[-1] = now.size[0, now.mean[0].argsort()[-2:]].max() or 1.0
            return np.column_stack(self._terms(prior, outcomes)) / unit

        sums = over_readings(self.case, node, integrand, _DENSITIES)
        if sums is None:
            return None
        if sums[-1] < TIE:
            sums[-1] = 0.0
        return Terms._make(sums * unit)

    def _from_rows(self, node: Node, readings: Array) -> Joints:
        """Return the joints of some readings, from those of the rows that may give them."""
        rows = self.outcomes.rows(*self.bounds[node.name])
        found = Joints._make(np.full((len(readings), part.shape[1]), -np.inf) for part in rows)
        for number, distribution in enumerate(node.rows):
            densities = distribution.log_density(readings)[:, None]
            for total, part in zip(found, rows, strict=True):
                np.logaddexp(total, densities + part[number], out=total)
        return found

    def by_state(self, node: Node) -> tuple[list[float], list[float], list[list[int]]]:
        """Return the probability of each state, its weight, and any best actions after it."""
        rows, best = slice(*self.bounds[node.name]), []
        if self.utilities:
            logs = self.outcomes.utilities[rows]
            with np.errstate(invalid="ignore"):  # NaN, for an impossible state, which has no best
                after = self.utilities.expected(np.exp(logs - logs.max(axis=1, keepdims=True)))
            for mean, size in zip(*after, strict=True):
                best.append([] if np.isnan(mean).any() else Expected(mean, size).best())
        return self.chances[rows], self.weights[rows], best


def _groups(case: Case, events: list[Event], memory: float | None) -> list[list[Event]]:
    """Gather the hypotheses on each node; of too many such groups, keep the most uncertain."""
    found: dict[object, list[Event]] = {}
    for event in events:
        is_simple = len(event.conditions) == 1 and not event.negated
        found.setdefault(next(iter(event.conditions)) if is_simple else event, []).append(event)
    groups = list(found.values())

    def patterns(group: list[Event]) -> int:
        states = case.network.states(next(iter(group[0].conditions)))
        return min(len(group) + 1, len(states)) if group[1:] else 2

    if groups[1:] and math.prod(map(patterns, groups)) > MOST_PATTERNS:
        logits = {h.event: h.posterior_logit for h in rank(case, events, memory=memory).hypotheses}
        groups.sort(key=lambda group: min(abs(logits[event] or 0) for event in group))
        while groups[1:] and math.prod(map(patterns, groups)) > MOST_PATTERNS:
            groups.pop()
    return groups


def _pattern(problem: Problem, events: Sequence[Event]) -> int:
    """Add a variable that tells which hypotheses of a group hold."""
    if not events[1:]:
        return problem.add_event(events[0])
    (node,) = events[0].conditions
    holds = [
        [s in event.conditions[node] for event in events] for s in problem.network.states(node)
    ]
    patterns, which = np.unique(holds, axis=0, return_inverse=True)
    return problem.add((problem.network.names[node],), np.eye(len(patterns))[which.ravel()])
