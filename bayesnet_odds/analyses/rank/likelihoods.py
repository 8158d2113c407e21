"""The probability of the findings together with each hypothesis, at the ends or step by step."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from bayesnet_odds.analyses.rank.ranking import MOST_SHOWN, StepLikelihood
from bayesnet_odds.engine import Problem, log_joint, log_marginals
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.inference.joint import chain, ends, problem_of
from bayesnet_odds.inference.logarithms import LN10, conditionals, log10_sum
from bayesnet_odds.inference.notes import ratio_steps
from bayesnet_odds.inference.posteriors import Mixture
from bayesnet_odds.inference.priors import zero_priors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array

CHAINS_PER_PASS = 1.5
"""About how many chains, each for one node, cost as much as a backward pass for all nodes."""

Subject = str | Event
"""What the engine is asked about: a node, for any event on it alone; or a compound event."""


def subject_of(event: Event) -> Subject:
    """Return the node whose states decide an event, or else the event itself."""
    return event if event.negated or len(event.conditions) > 1 else next(iter(event.conditions))


class Likelihoods:
    """The likelihoods of some events, under a mixture of `sides` with log10 of their priors.

    A few nodes take one chain each, which gives every step. Many take one backward pass for each
    end of the chain, and their steps are worked out only if they are read.

    Attributes
    ----------
    joints : ndarray
        log10 P(findings, event | given), with axes (event, before or after, holds or not).
    totals : list of float
        log10 P(evidence | event, given); NaN for an event that cannot hold.
    """

    def __init__(
        self, case: Case, events: list[Event], sides: Mixture, memory: float | None
    ) -> None:
        self._case, self._events, self._sides, self._memory = case, events, sides, memory
        self._is_ratio = np.isin(np.arange(len(case.steps)), ratio_steps(case)).tolist()
        self._chains: dict[Event, list[float]] = {}
        self.has_steps = len(set(map(subject_of, events))) <= 2 * CHAINS_PER_PASS
        joints, chains = self._solve(events, self.has_steps)
        self.joints, self.totals = joints[:, [0, -1]], [logs[-1] for logs in chains]
        if self.has_steps:
            self._chains.update(zip(events, chains, strict=True))

    def steps(self, event: Event) -> tuple[StepLikelihood, ...]:
        """Return the probability of each step under an event.

        The first few events take a chain each. A reader who wants more is likely to want them all.
        """
        if event not in self._chains:
            events = [event] if len(self._chains) < MOST_SHOWN else self._events
            self._chains.update(zip(events, self._solve(events, every_step=True)[1], strict=True))
        logs = conditionals(self._chains[event])
        return tuple(map(StepLikelihood, self._case.steps, logs, self._is_ratio))

    def _solve(self, events: list[Event], every_step: bool) -> tuple[Array, list[list[float]]]:
        """Return the mixed joints, and log10 P(prefix | event, given) for each event."""
        network, joints = self._case.network, np.array(-np.inf)
        for side, share in self._sides:
            flat = zero_priors(network, side) if side else ()
            logs = self._joints(events, side, flat, every_step)
            background = log10_sum(*logs[0, 0])
            joints = log10_sum(joints, logs + share - (background if background > -np.inf else 0))
        holds = joints[:, :, 0].copy()
        # An event may be impossible only because of a prior, which a likelihood does not need.
        lifted: dict[tuple[str, ...], list[int]] = {}
        for place in np.flatnonzero(holds[:, 0] == -math.inf).tolist():
            lifted.setdefault(tuple(zero_priors(network, events[place])), []).append(place)
        for roots, places in lifted.items():
            some = [events[place] for place in places]
            holds[places] = self._joints(some, None, roots, every_step)[:, :, 0]
        with np.errstate(invalid="ignore"):
            return joints, (holds - holds[:, :1]).tolist()

    def _joints(
        self, events: list[Event], side: Event | None, flat: Iterable[str], every_step: bool
    ) -> Array:
        """Return log10 P(given, prefix, side, event), with axes (event, prefix, holds or not)."""
        case, subjects = self._case, list(dict.fromkeys(map(subject_of, events)))
        batch = chain(case) if every_step else ends(case)
        if len(subjects) <= len(batch) * CHAINS_PER_PASS:
            by_state = []
            for subject in track(subjects, "Ranking"):
                problem = problem_of(case, flat, side)
                problem.outputs = [_variable(problem, subject)]
                by_state.append(log_joint(problem, batch, self._memory))
        else:
            findings = [*case.given.items(), *case.evidence.items()]
            passes = []
            for row in track(range(len(batch)), "Ranking"):
                problem = Problem(case.network, flat)
                firsts = zip(findings, batch.first_rows, strict=True)
                problem.observe(dict(finding for finding, first in firsts if first <= row))
                if side:
                    problem.condition_on(side)
                variables = [_variable(problem, subject) for subject in subjects]
                passes.append(log_marginals(problem, variables, self._memory))
            by_state = [np.array(rows) for rows in zip(*passes, strict=True)]
        splits = {
            subject: _Split(logs, case.network.states(subject) if isinstance(subject, str) else ())
            for subject, logs in zip(subjects, by_state, strict=True)
        }
        return np.asarray(np.array([splits[subject_of(e)].by(e) for e in events]) / LN10)


def _variable(problem: Problem, subject: Subject) -> int:
    if isinstance(subject, str):
        return problem.network.names[subject]
    return problem.add_event(subject)


class _Split:
    """Natural logarithms by (prefix, state), to be added up by whether an event holds."""

    def __init__(self, logs: Array, states: Sequence[str]) -> None:
        self._logs, self._places = logs, {state: place for place, state in enumerate(states)}
        # Running sums from both ends give each state's rivals, with no subtraction.
        others = np.full_like(logs, -np.inf)
        others[:, 1:] = np.logaddexp.accumulate(logs[:, :-1], axis=1)
        later = np.logaddexp.accumulate(logs[:, :0:-1], axis=1)[:, ::-1]
        others[:, :-1] = np.logaddexp(others[:, :-1], later)
        self._each = np.stack([logs, others], axis=-1)

    def by(self, event: Event) -> Array:
        """Return the sums by (prefix, holds or not)."""
        if not self._places:  # a compound event's own variable
            return self._logs
        (states,) = event.conditions.values()
        if len(states) == 1:
            return self._each[:, self._places[states[0]]]
        holds = np.isin(list(self._places), states)
        parts = (self._logs[:, cells] for cells in (holds, ~holds))
        return np.stack([np.logaddexp.reduce(p, axis=1, initial=-np.inf) for p in parts], axis=-1)
