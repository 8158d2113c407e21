"""A chain and marginals by sampling, with their standard errors. Only ever on request."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from bayesnet_odds.engine import Prefixes, Problem, log_joint, within
from bayesnet_odds.engine.integrals.quadrature import integrated
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources.memory import budget
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.engine.sampling.importance import Estimate, estimate
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.arguments import whole_number
from bayesnet_odds.inference.impossible import impossible
from bayesnet_odds.inference.joint import Joint, chain, overlap_and_gap, problem_of
from bayesnet_odds.inference.logarithms import LN10
from bayesnet_odds.inference.priors import zero_priors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

EXACT_SECONDS = 10.0
"""A question that would take less than this is answered exactly, even if samples are asked for."""

EXACT_NOTE = "This is exact, not an estimate: it was cheap enough to need no samples."

_NEVER_SAMPLED = "a parameter is integrated exactly, and is never sampled; drop samples"
_EXACT_PREFIX_SECONDS = 0.2
_LEAST_WORTH = 10  # draws at the bound, below which what was missed could rival what was found
_LEAST_HITS = 10  # on a state, below which it gets draws of its own
_FEW_DRAWS = 1000
_LEAST_FOR_POINTS = 2**20  # bytes; as with the draws themselves, a tiny budget is no bar


class Estimator:
    """Draws up to `samples` times for each probability that it is asked for."""

    drawn = "for each probability"
    """Completes "from up to 1,000 draws ..."."""

    def __init__(self, samples: object, seed: object, memory: float | None) -> None:
        self.draws = whole_number(samples, "samples", 1, 10**10)
        self.rng = np.random.default_rng(whole_number(seed, "seed"))
        self.memory = budget(memory)
        self.has_drawn = False
        self.error = 0.0  # the largest standard error of a marginal so far

    def chain(self, case: Case) -> tuple[Joint, list[float], float]:
        """Return a chain's rows, and the standard errors of each step's weight and the total."""
        h1, h2 = case.hypotheses
        first, second = self._under(case, h1, "H1"), self._under(case, h2, "H2")
        logs = np.array([first[0], second[0]])
        if logs[:, 0].min() > -np.inf and logs[:, -1].max() == -np.inf:
            raise impossible(case, list(case.findings), " under either hypothesis")
        true = [
            np.full_like(log, -np.inf) if zero_priors(case.network, event) else log
            for log, event in zip(logs, (h1, h2), strict=True)
        ]
        # Judged from the states alone, as a sample cannot show that something is impossible.
        bare = Network([Node(name, case.network.states(name)) for name in hypothesis_nodes(case)])
        both, neither = overlap_and_gap(Case(bare), [h1, h2], None)
        not_h1 = true[1]
        if both or neither:
            not_h1 = self._under(case, h1.complement(case.network), "not H1", ())[0]
        relations = (np.full(len(not_h1), flag) for flag in (both, neither))
        errors = np.hypot(first[1], second[1])  # as each prefix has draws of its own
        is_open = np.isfinite(logs).all(axis=0)  # an exclusion is proved, and has no error
        steps = np.where(is_open[1:], np.hypot(errors[1:], errors[:-1]), 0).tolist()
        total = math.hypot(errors[0], errors[-1]) if steps and is_open[-1] else 0.0
        return Joint._make([*logs, *true, not_h1, *relations]), steps, total

    def _under(
        self, case: Case, event: Event, name: str, flat: Sequence[str] | None = None
    ) -> Array:
        """Return log10 P(event, each prefix), and below them their standard errors."""
        flat = zero_priors(case.network, event) if flat is None else flat
        problem, first_rows = problem_of(case, flat, event), chain(case).first_rows
        places = ["before the evidence", *[f"at {step}" for step in case.steps]]
        found, is_cheap = np.zeros((2, len(places))), True
        for row in track(range(len(places)), f"Sampling under {name}"):
            prefix = Prefixes(first_rows, row, row + 1)
            exact = functools.partial(log_joint, problem, prefix, self.memory)
            if is_cheap and (logs := within(_EXACT_PREFIX_SECONDS, exact)) is not None:
                found[0, row] = logs.item()
                continue
            is_cheap = False  # and nor will a longer prefix be
            # The total rests on the two ends alone, so the prefixes between them share their draws.
            sharers = 1 if row in (0, len(places) - 1) else len(places) - 2
            subproblem = Subproblem(self._placed(problem, prefix), prefix)
            result = self._estimate(subproblem, f"under {name} {places[row]}", sharers)
            found[:, row] = result.log, result.error
        return found / LN10

    def marginals(self, problem: Problem, variables: Sequence[int]) -> list[Array]:
        """Return ln P(state, the findings) for each variable."""
        problem = self._placed(problem, problem.all_on(), variables)
        subproblem = _subproblem(problem, variables)
        whole = self._estimate(subproblem, "of these findings", wanted=variables)
        with np.errstate(divide="ignore"):
            found = [np.log(whole.shares[variable]) + whole.log for variable in variables]
        self.error = max(self.error, whole.error)
        rare = [
            (logs, variable, state)
            for logs, variable in zip(found, variables, strict=True)
            for state in np.flatnonzero(whole.hits[variable] < _LEAST_HITS).tolist()
            if whole.log > -np.inf and variable not in subproblem.fixed
        ]
        for logs, variable, state in track(rare, "Sampling rare states"):
            node, part = problem.network.nodes[variable], problem.copy()
            part.condition_on(Event(FrozenDict({node.name: (node.states[state],)})))
            place = f"of {node.name} = {node.states[state]}"
            logs[state] = self._estimate(_subproblem(part), place, len(rare)).log
        return found

    def _placed(self, problem: Problem, batch: Prefixes, wanted: Sequence[int] = ()) -> Problem:
        """Make variables of any unknowns, so that they are drawn with the others."""
        if not problem.unknowns:
            return problem
        if problem.readings:
            raise CaseError(_NEVER_SAMPLED)
        return integrated(problem, batch, max(self.memory, _LEAST_FOR_POINTS), wanted)

    def _estimate(
        self, subproblem: Subproblem, place: str, sharers: int = 1, wanted: Sequence[int] = ()
    ) -> Estimate:
        """Estimate from a share of the draws, or from them all if that is too few; or refuse."""
        if not subproblem.problem.readings.keys().isdisjoint(subproblem.kept):
            raise CaseError(_NEVER_SAMPLED)
        self.has_drawn = True
        share = min(self.draws, max(self.draws // sharers, _FEW_DRAWS))
        for draws in sorted({share, self.draws}):
            found = estimate(subproblem, draws, self.rng, self.memory, wanted)
            if found.worth >= _LEAST_WORTH:
                return found
        more = self.draws * 3 * _LEAST_WORTH / max(found.worth, 1e-300)
        advice = f"try {float(f'{more:.1g}'):,.0f}" if more < 1e9 else "drop findings"
        raise CaseError(
            f"the {self.draws:,} samples {place} are too few to rule out an explanation that they "
            f"missed; {advice}, or drop samples and raise the budget (--memory)"
        )


def _subproblem(problem: Problem, wanted: Sequence[int] = ()) -> Subproblem:
    """Return the subproblem with every finding on, in which the wanted variables are drawn."""
    problem = problem.copy()
    probes = [problem.add((v,), np.ones((problem.sizes[v], 1))) for v in wanted]
    return Subproblem(problem, problem.all_on(), probes)
