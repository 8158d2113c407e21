"""Rank many hypotheses for each row of one chunk of a table."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesnet_odds.analyses.rank.likelihoods import Subject, subject_of
from bayesnet_odds.analyses.score.case_chunk import CaseChunk
from bayesnet_odds.analyses.validate.metrics import most_probable
from bayesnet_odds.inference.joint import Solver, overlap_and_gap, problem_of
from bayesnet_odds.inference.posteriors import Mixture
from bayesnet_odds.inference.priors import stated_priors, zero_priors
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array


class Ranker(CaseChunk):
    """Gives each row the probabilities that `rank` would. With no priors, it ranks by likelihood.

    Its arrays hold natural logarithms, with the hypotheses on the last axis.
    """

    def headings(self) -> list[str]:
        return [*[f"p_{hypothesis}" for hypothesis in self.hypotheses], "best"]

    def notes(self) -> list[str]:
        notes = super().notes()
        if not self._has_priors.all():
            notes.append("With no prior there are no probabilities, and the best is by likelihood")
        return notes

    def results(self) -> list[Array | Sequence[str | None]]:
        if not len(self.data):
            return [*np.empty((len(self.hypotheses), 0)), []]
        has_priors, (_, joints) = self._has_priors[:, None], self._ends
        with np.errstate(invalid="ignore"):
            posteriors = joints[:, :-1] - joints[:, -1:]
        merits = np.where(has_priors, joints[:, :-1], self.likelihoods())
        for row in np.flatnonzero(~(merits.max(axis=1) > -np.inf)).tolist():
            self.problems[row] = self.problems[row] or (
                "the findings rule out every hypothesis"
                if joints[row, -1] > -np.inf
                else "the findings cannot all be true"
            )
        names = np.array(list(map(str, self.hypotheses)), dtype=object)
        probabilities = np.where(has_priors, np.exp(np.minimum(posteriors, 0)), np.nan)
        return [*probabilities.T.copy(), names[most_probable(merits)].tolist()]

    def priors(self) -> Array:
        """Return each row's probabilities before its evidence; NaN if they are not known."""
        return np.where(self._has_priors[:, None], self._ends[0, :, :-1], np.nan)

    def likelihoods(self) -> Array:
        """Return the probability of each row's evidence under each hypothesis."""
        return _gain(self._ends)

    def naive_likelihoods(self) -> Array:
        """Return what those would be if the findings were independent."""
        total = np.zeros((len(self.data), len(self.hypotheses)))
        for variants, first_rows, places in self.alone():
            alone = _gain(self._joints(variants, first_rows))
            total += sum(alone[place] for place in places)
        return total

    @functools.cached_property
    def _sides(self) -> Mixture:
        """The events whose priors the case states; none, if it leaves them open."""
        odds = self.case.prior_odds
        if odds is None or (isinstance(odds, float) and not self.case.h1):
            return [(None, 0.0)]
        if isinstance(odds, str):
            return []
        if any(overlap_and_gap(self.background, list(self.case.hypotheses), self.memory)):
            return []
        return [(h, math.log(p)) for h, p in stated_priors(self.case, odds)]

    @functools.cached_property
    def _has_priors(self) -> Any:
        return self.priors_by_row([side for side, _ in self._sides]) & bool(self._sides)

    @functools.cached_property
    def _ends(self) -> Array:
        return self._joints(self.variants, [0] * len(self.given) + [1] * len(self.evidence))

    def _joints(self, variants: Any, first_rows: list[int]) -> Array:
        """Return P(evidence, hypothesis | given) by (before or after, row, hypothesis or any)."""
        joints = np.array(-np.inf)
        for side, share in self._sides or [(None, 0.0)]:
            (logs,) = self.run(variants, first_rows, functools.partial(self._ask, side))
            background = logs[:1, :, -1:]
            logs += share - np.where(background > -np.inf, background, 0)
            joints = np.logaddexp(joints, logs)
        return joints

    def _ask(self, side: Event | None, solve: Solver) -> list[Array]:
        """Solve once for each node, whatever the number of hypotheses on it."""
        network, found = self.case.network, dict[Subject, Array]()
        lifted = [side] if side else [] if self._has_priors.any() else self.hypotheses
        flat = {root for event in lifted for root in zero_priors(network, event)}
        columns = []
        for event in self.hypotheses:
            if (subject := subject_of(event)) not in found:
                problem = problem_of(self.background, flat, side)
                is_node = isinstance(subject, str)
                problem.outputs = [
                    network.names[str(subject)] if is_node else problem.add_event(event)
                ]
                found[subject] = solve(problem)
            holds = [0]
            if isinstance(subject, str):
                holds = list(map(network.states(subject).index, event.conditions[subject]))
            columns.append(np.logaddexp.reduce(found[subject][:, holds], axis=1))
        return [np.column_stack([*columns, np.logaddexp.reduce(found[subject], axis=1)])]


def _gain(joints: Array) -> Array:
    """Return each hypothesis's likelihood, or 0 for one that was impossible beforehand."""
    before, after = joints[..., :-1]
    return np.asarray(after - np.where(before > -np.inf, before, 0))
