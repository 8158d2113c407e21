"""The posteriors of many nodes at once, from one backward pass for each side of a mixture."""

import functools
from collections.abc import Callable

import numpy as np

from bayesnet_odds.engine import Problem, log_joint, log_marginals
from bayesnet_odds.inference.active_paths import Paths
from bayesnet_odds.inference.estimates import Estimator
from bayesnet_odds.inference.impossible import impossible, impossible_outright
from bayesnet_odds.inference.joint import ends, problem_of
from bayesnet_odds.inference.logarithms import LN10, log_shares, nan_to_none
from bayesnet_odds.inference.notes import ratio_steps
from bayesnet_odds.inference.priors import missing_priors, zero_priors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array

Mixture = list[tuple[Event | None, float]]
"""Events to condition on, each with the logarithm of its probability. ``None`` always holds."""


def mixture_at(case: Case, logit: float) -> Mixture:
    """Return the hypotheses that are possible at odds of ``10 ** logit``, with their shares."""
    pairs = zip(case.hypotheses, log_shares(logit).tolist(), strict=True)
    return [(event, share) for event, share in pairs if share > -np.inf]


def problem_under(case: Case, event: Event | None) -> Problem:
    """Return a case's problem with an event taken as true, even if its prior is 0."""
    return problem_of(case, zero_priors(case.network, event) if event else (), event)


def missing_tables(case: Case, mixture: Mixture, nodes: list[str]) -> list[str]:
    """Return the roots with no table on which some nodes still depend, after all the findings."""
    roots, findings = case.network.without_prior, case.findings
    if not roots:
        return []
    paths = [Paths(case.network, findings, event) for event, _ in mixture]
    return [root for each in paths for root in each.missing_priors(roots, nodes)]


def has_probability(case: Case, event: Event | None = None) -> bool:
    """Tell whether the evidence has a probability: more than a ratio, and no table missing."""
    return not ratio_steps(case) and not missing_priors(case, case.evidence, event)


def log10_likelihood(case: Case, event: Event | None, memory: float | None) -> float | None:
    """Return log10 P(evidence | given, an event), if that is defined."""
    if not has_probability(case, event):
        return None
    if not case.evidence and event is None:
        return 0.0
    before, after = log_joint(problem_under(case, event), ends(case), memory).tolist()
    return nan_to_none((after - before) / LN10)


def log_joints(
    case: Case,
    event: Event | None,
    names: list[str],
    memory: float | None,
    outputs: Callable[[Problem], list[int]] = lambda problem: [],
    estimator: Estimator | None = None,
) -> list[Array]:
    """Return ln P(state, outputs, the findings, an event) for each node."""
    solve = estimator.marginals if estimator else functools.partial(log_marginals, memory=memory)
    problem = problem_under(case, event)
    problem.outputs = outputs(problem)
    return solve(problem, [case.network.names[name] for name in names])


def mixed(
    case: Case,
    mixture: Mixture,
    sides: list[list[Array]],
    memory: float | None,
    estimator: Estimator | None = None,
) -> list[Array]:
    """Turn the `log_joints` of each side of a mixture into ln of the posteriors."""
    parts = []
    for joints, (_, share) in zip(sides, mixture, strict=True):
        if joints and joints[0].max() == -np.inf:
            if estimator:  # which cannot afford to narrow the findings down
                raise impossible(case, list(case.findings))
            raise impossible_outright(case, memory)
        parts.append([logs - np.logaddexp.reduce(logs.ravel()) + share for logs in joints])
    return list(map(np.logaddexp, *parts)) if parts[1:] else parts[0]
