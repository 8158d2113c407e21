"""A chain and marginals by sampling, with their standard errors. Only ever on request."""

import math
from collections.abc import Sequence

import numpy as np

from bayesnet_odds.analyses.contenders import overlap_and_gap
from bayesnet_odds.analyses.joint import Joint, chain, problem_of, zero_priors
from bayesnet_odds.analyses.paths import hypothesis_nodes
from bayesnet_odds.analyses.result import LN10, whole_number
from bayesnet_odds.engine import Prefixes, Problem
from bayesnet_odds.engine.sampling import Sampler, Sums
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.errors import CaseError
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

LEAST_EFFECTIVE = 100
"""Draws, below which a standard error cannot itself be trusted."""


class Estimator:
    """Draws `samples` times for each question that it is asked."""

    def __init__(self, samples: object, seed: object) -> None:
        self.draws = whole_number(samples, "samples", 1, 10**10)
        self.rng = np.random.default_rng(whole_number(seed, "seed"))
        self.effective = math.inf  # the least so far

    def chain(self, case: Case) -> tuple[Joint, list[float], float]:
        """Return a chain's rows, and the standard errors of each step's weight and the total."""
        h1, h2 = case.hypotheses
        first, second = self._under(case, h1, "H1"), self._under(case, h2, "H2")
        logs = [(sums.plain - math.log(self.draws)) / LN10 for sums in (first, second)]
        true = [
            np.full_like(log, -np.inf) if zero_priors(case.network, event) else log
            for log, event in zip(logs, (h1, h2), strict=True)
        ]
        # Judged from the states alone, as a sample cannot show that something is impossible.
        bare = Network([Node(name, case.network.states(name)) for name in hypothesis_nodes(case)])
        both, neither = overlap_and_gap(Case(bare), [h1, h2], None)
        not_h1 = true[1]
        if both or neither:
            rest = self._under(case, h1.complement(case.network), "not H1", ())
            not_h1 = (rest.plain - math.log(self.draws)) / LN10
        relations = (np.full(len(not_h1), flag) for flag in (both, neither))
        totals, steps = np.sqrt(np.add(first.variances(), second.variances())) / LN10
        return Joint._make([*logs, *true, not_h1, *relations]), steps[1:].tolist(), totals.item(-1)

    def _under(
        self, case: Case, event: Event, name: str, flat: Sequence[str] | None = None
    ) -> Sums:
        flat = zero_priors(case.network, event) if flat is None else flat
        problem, batch = problem_of(case, flat), chain(case)
        problem.observe_state(problem.add_event(event), 0)
        batch.first_rows.append(0)
        sums = _sampler(problem, batch).sums(self.draws, self.rng)
        places = ["before the evidence", *[f"at {step}" for step in case.steps]]
        self._require(sums.effective, [f"under {name} {place}" for place in places])
        return sums

    def marginals(self, problem: Problem, variables: Sequence[int]) -> list[Array]:
        """Return ln P(state | the findings), up to a constant, for each variable."""
        sampler = _sampler(problem, Prefixes([1] * len(problem.observations), 0, 2), variables)
        totals = [np.zeros(problem.sizes[variable]) for variable in variables]
        top, plain, squares = -1e300, 0.0, 0.0
        for logs, states in sampler.chunks(self.draws, self.rng):
            shrink, top = math.exp(top - (higher := max(top, logs[1].max()))), higher
            weights = np.exp(logs[1] - top)
            plain, squares = plain * shrink + weights.sum(), squares * shrink**2 + weights @ weights
            for total, variable in zip(totals, variables, strict=True):
                total[:] = total * shrink + np.bincount(states[variable], weights, len(total))
        self._require(np.array([squares and plain**2 / squares]), ["of these findings"])
        # A state that no draw reached is not thereby impossible: it gets half an effective draw.
        unseen = squares / plain / 2
        with np.errstate(divide="ignore"):
            return [
                np.log(np.where(total > 0, total, unseen * sampler.allows(variable)))
                for total, variable in zip(totals, variables, strict=True)
            ]

    def _require(self, effective: Array, places: list[str]) -> None:
        self.effective = min(self.effective, float(effective.min()))
        for count, place in zip(effective.tolist(), places, strict=True):
            if count < LEAST_EFFECTIVE:
                more = self.draws * 2 * LEAST_EFFECTIVE / max(1, effective.min())
                advice = (
                    f"try {float(f'{more:.1g}'):,.0f}"
                    if count
                    else "that may be impossible, which an estimate cannot show"
                )
                raise CaseError(
                    f"the {self.draws:,} samples {place} are worth only {count:.0f} of the "
                    f"{LEAST_EFFECTIVE} needed; {advice}"
                )


def _sampler(problem: Problem, batch: Prefixes, wanted: Sequence[int] = ()) -> Sampler:
    if problem.readings:
        raise CaseError("a parameter is integrated exactly, and is never sampled; drop samples")
    return Sampler(problem, batch, wanted)
