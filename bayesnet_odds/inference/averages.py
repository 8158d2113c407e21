"""Average over draws of the unknowns, where they are too many to integrate exactly.

All else is still summed exactly. The work is done in independent *rounds*, whose spread gives the
standard error by the jackknife. Unknowns that share no table get draws of their own where that is
affordable, as a product of averages varies far less than an average of products.
"""

import contextlib
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from bayesnet_odds.engine import Problem, log_joint, log_marginals
from bayesnet_odds.engine.integrals.unknowns import Unknowns
from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.planning.schedule import fits
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources.memory import room_left
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.errors import TooLargeError
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.estimates import Estimator
from bayesnet_odds.inference.joint import Joint, chain, problem_of, under_hypotheses
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing

ROUNDS = 32
LEAST_WORTH = 200
"""How many even draws the uneven ones must be worth, for their standard error to be trusted."""

# Whether the unknowns get draws of their own, and how many in a round: from best to cheapest.
_DESIGNS = ((True, 2048), (True, 512), (False, 2048), (False, 512), (True, 128), (False, 128))
_ROUND_SECONDS = 0.05  # that a round may take for its tables, and for one row
_OVERHEADS = 3  # or so many times what Python takes anyway
_BYTES_PER_ENTRY, _SECONDS_PER_ENTRY = 48, 1e-8


class Averager(Estimator):
    """Estimates a chain or marginals from seeded draws of the unknowns."""

    def __init__(self, seed: object, memory: float | None) -> None:
        super().__init__(1, seed, memory)
        self._groups: list[list[str]] = []
        self._count = 0

    def chain(self, case: Case) -> tuple[Joint, list[float], float]:
        batch, problem = chain(case), problem_of(case)
        problem.outputs = [problem.add_event(event) for event in case.hypotheses]
        self._design(problem)

        def solve(problem: Problem) -> Array:
            rounds = [log_joint(each, batch, self.memory) for each in self._rounds(problem)]
            return _means(np.array(rounds)).reshape(-1, *rounds[0].shape[1:])

        rows = Joint._make(part.reshape(ROUNDS + 1, -1) for part in under_hypotheses(case, solve))
        with np.errstate(invalid="ignore"):  # an exclusion has no error
            totals = (rows.h1 - rows.h2)[1:]
            steps, total = _error(np.diff(totals)), _error(totals[:, -1] - totals[:, 0])
        return Joint._make(part[0] for part in rows), steps.tolist(), total.item()

    def marginals(self, problem: Problem, variables: Sequence[int]) -> list[Array]:
        self._design(problem, variables)
        rounds = [
            log_marginals(p, variables, self.memory) for p in self._rounds(problem, variables)
        ]
        means = [_means(np.array(logs)) for logs in zip(*rounds, strict=True)]
        for logs in means:
            with np.errstate(invalid="ignore"):
                shares = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
            self.error = max(self.error, _error(shares[1:]).max())
        return [logs[0] for logs in means]

    def _design(self, problem: Problem, wanted: Collection[int] = ()) -> None:
        """Choose the best design that is affordable, or else the cheapest."""
        unknowns = Unknowns(problem.copy(), wanted)
        entries = unknowns.entries
        names = listing(list(unknowns.degrees), most=3)
        self.drawn = f"of the counted constants ({names}), too many to integrate exactly"
        for is_apart, count in _DESIGNS:
            self._groups = _sharing(unknowns) if is_apart else [list(unknowns.degrees)]
            self._count, self.draws, self.has_drawn = count, count * ROUNDS, True
            if _SECONDS_PER_ENTRY * entries * count < _ROUND_SECONDS:
                with contextlib.suppress(TooLargeError):
                    drawn, _ = self._drawn(problem, wanted)
                    plan = Plan(Subproblem(drawn, drawn.all_on(), wanted))
                    is_quick = plan.seconds < max(_ROUND_SECONDS, _OVERHEADS * plan.overhead)
                    if is_quick and fits(plan, self.memory, backward=True):
                        return

    def _drawn(self, problem: Problem, wanted: Collection[int]) -> tuple[Problem, list[int]]:
        unknowns = Unknowns(problem.copy(), wanted)
        entries = self._count * unknowns.entries
        room_left(self.memory, _BYTES_PER_ENTRY * entries, "averaging over draws of the counts")
        return unknowns.problem, unknowns.place_draws(self._groups, self._count, self.rng)

    def _rounds(self, problem: Problem, wanted: Collection[int] = ()) -> Iterator[Problem]:
        """Yield the problem with new draws for each round; then refuse if a few carry the sum."""
        by_round = []
        for _ in track(range(ROUNDS), "Drawing the unknowns"):
            drawn, variables = self._drawn(problem, wanted)
            yield drawn
            by_round.append(log_marginals(drawn, variables, self.memory))
        for names, parts in zip(self._groups, zip(*by_round, strict=True), strict=True):
            logs = np.concatenate(parts).reshape(self.draws, -1)
            logs = logs[:, logs.max(axis=0) > -np.inf]
            weights = np.exp(logs - logs.max(axis=0))
            if (weights.sum(axis=0) ** 2 < LEAST_WORTH * (weights**2).sum(axis=0)).any():
                raise TooLargeError(
                    f"the counts of {listing(names, most=3)} are too many to integrate exactly, "
                    f"and too few of {self.draws:,} draws of them fit the findings to give an "
                    "estimate; raise the budget (--memory), or give some of them a fixed value"
                )


def has_draws(case: Case, wanted: Sequence[str] = ()) -> bool:
    """Tell whether a case, or some more nodes, depend on an unknown that could be drawn."""
    if not case.network.unknowns:
        return False
    nodes = [case.network.names[name] for name in (*wanted, *hypothesis_nodes(case))]
    return bool(Unknowns(problem_of(case), nodes).degrees)


def _sharing(unknowns: Unknowns) -> list[list[str]]:
    """Group the unknowns, so that those of one table are together."""
    import networkx as nx

    graph = nx.Graph((names[0], name) for names in unknowns.users.values() for name in names)
    return [sorted(group) for group in nx.connected_components(graph)]


def _means(logs: Array) -> Array:
    """Return ln of the mean of all the rounds, and below it that with each left out in turn."""
    kept = [logs, *(np.delete(logs, round_, axis=0) for round_ in range(ROUNDS))]
    return np.array([np.logaddexp.reduce(part) - np.log(len(part)) for part in kept])


def _error(left_out: Array) -> Array:
    """Return the jackknife's standard error, from the estimates with each round left out."""
    return np.asarray(np.nan_to_num(left_out.std(axis=0) * np.sqrt(ROUNDS - 1)))
