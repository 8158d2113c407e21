"""Exact inference: ln P(findings in S, outputs) for a whole batch of subsets S at once.

A `Problem` numbers the variables and findings. For a batch it shrinks to a `Subproblem`, whose
shapes give a `Plan`: a tree of pairwise contractions. `schedule` splits wide problems into several
plans, and `passes` runs them. Where a plan is costly, `pruning` shrinks the subproblem by its
numbers, `search` looks for a better tree, and `matrices` and `threads` use every core.
"""

from bayesnet_odds.engine.batch import Batch, Cases, Prefixes, Subsets
from bayesnet_odds.engine.derivatives import log_derivatives, log_marginals
from bayesnet_odds.engine.integrals.best_fit import BestFit, maximised
from bayesnet_odds.engine.integrals.quadrature import cost, log_joint
from bayesnet_odds.engine.problem import Problem
from bayesnet_odds.engine.resources.allowance import within

__all__ = [
    "Batch",
    "BestFit",
    "Cases",
    "Prefixes",
    "Problem",
    "Subsets",
    "cost",
    "log_derivatives",
    "log_joint",
    "log_marginals",
    "maximised",
    "within",
]
