"""The posteriors of many nodes at once, from one backward pass for each side of a mixture."""

import functools
from collections.abc import Callable

import numpy as np

from bayesnet_odds.engine import Problem, log_marginals
from bayesnet_odds.inference.estimates import Estimator
from bayesnet_odds.inference.impossible import impossible, impossible_outright
from bayesnet_odds.inference.joint import problem_of
from bayesnet_odds.inference.priors import zero_priors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array

Mixture = list[tuple[Event | None, float]]
"""Events to condition on, each with the logarithm of its probability. ``None`` always holds."""


def log_posteriors(
    case: Case,
    mixture: Mixture,
    names: list[str],
    memory: float | None,
    outputs: Callable[[Problem], list[int]] = lambda problem: [],
    estimator: Estimator | None = None,
) -> list[Array]:
    """Return ln P(state, outputs | the findings) for each node."""
    solve = estimator.marginals if estimator else functools.partial(log_marginals, memory=memory)
    parts = []
    for event, share in mixture:
        problem = problem_of(case, zero_priors(case.network, event) if event else (), event)
        problem.outputs = outputs(problem)
        joints = solve(problem, [case.network.names[name] for name in names])
        if joints and joints[0].max() == -np.inf:
            if estimator:  # which cannot afford to narrow the findings down
                raise impossible(case, [*case.given, *case.evidence])
            raise impossible_outright(case, memory)
        parts.append([logs - np.logaddexp.reduce(logs.ravel()) + share for logs in joints])
    return list(map(np.logaddexp, *parts)) if parts[1:] else parts[0]
