"""Search for a good tree of contractions with cotengra (Gray and Kourtis, 2021).

cotengrust builds trees greedily, with random noise, and cotengra rebuilds their costliest subtrees
optimally. Each tree is then priced as a `Plan`. All seeds are fixed, so a case always gets the same
plan. Neither library is imported until a plan is costly enough to need it.
"""

import functools
from collections.abc import Iterable, Sequence

from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.engine.resources.threads import all_cores, in_parallel

_PER_TRIAL = 2.5e-6  # seconds for each potential, in one greedy trial
_PER_SUBTREE = 1.2e-3  # seconds to rebuild one
_FEW_TRIALS, _TRIALS, _SUBTREES = 4, 24, 30
_SEARCHES = 2  # in a round, side by side
_MOST_SECONDS = 4.0  # of searching for one plan
# The search gives up on a plan that costs more seconds than the first of these, divided by 10 for
# each round so far, and than the second.
_HOPELESS, _OUT_OF_REACH = 1e6, 120.0
WORTHWHILE = 1.5
"""How many times the cost of a search a plan must cost, for the search to be made."""

_ROW = "r"  # the index that stands for the variants

Path = list[tuple[int, int]]


def greedy_seconds(subproblem: Subproblem) -> float:
    """Estimate the time that `greedy_plan` takes."""
    return _PER_TRIAL * (_FEW_TRIALS + 4) * len(subproblem.scopes)


def greedy_plan(subproblem: Subproblem) -> Plan:
    """Return the best of a few greedy trees."""
    spend(_PER_TRIAL * _FEW_TRIALS * len(subproblem.scopes))
    return Plan(subproblem, path=_Network(subproblem).greedy(_FEW_TRIALS, seed=0))


def searched(plan: Plan) -> Plan:
    """Search in rounds, for as long as that costs less than running the best plan so far."""
    subproblem = plan.subproblem
    per_round = _SEARCHES * (
        _PER_TRIAL * _TRIALS * len(subproblem.scopes) + _PER_SUBTREE * _SUBTREES
    )
    for done in range(max(1, int(_MOST_SECONDS / per_round))):
        if plan.seconds <= WORTHWHILE * per_round * (done + 1):
            break
        if done and plan.seconds > max(_HOPELESS / 10**done, _OUT_OF_REACH):
            break
        spend(per_round)
        search = functools.partial(_Network(subproblem).search, plan.path)
        with all_cores():
            paths = in_parallel(search, range(done * _SEARCHES, (done + 1) * _SEARCHES))
        rivals = [Plan(subproblem, path=path) for path in paths]
        plan = min(plan, *rivals, key=lambda rival: rival.seconds)
    return plan


class _Network:
    """A subproblem as cotengra's tensor network, in which an index is one character."""

    def __init__(self, subproblem: Subproblem) -> None:
        self.inputs = [list(map(_index, scope)) for scope in subproblem.scopes]
        self.output = list(map(_index, subproblem.problem.outputs))
        self.sizes = {_index(v): subproblem.sizes[v] for s in subproblem.scopes for v in s}
        self.switch_counts = subproblem.switch_counts
        self.variants = subproblem.most_variants()[sum(self.switch_counts)]

    def greedy(self, trials: int, seed: int) -> Path:
        import cotengrust

        path, _ = cotengrust.optimize_random_greedy_track_flops(
            self.inputs, self.output, self.sizes, trials, seed=seed, use_ssa=True
        )
        return _in_pairs(path, len(self.inputs))

    def search(self, best: Path, seed: int) -> Path:
        """Rebuild the costliest subtrees of a new greedy tree, or at first of the best so far."""
        import cotengra

        path = self.greedy(_TRIALS, seed) if seed else best
        inputs = [
            [*indices, _ROW] if count else indices
            for indices, count in zip(self.inputs, self.switch_counts, strict=True)
        ]
        output = [*self.output, _ROW] if any(self.switch_counts) else self.output
        sizes = {**self.sizes, _ROW: max(2, self.variants // 2)}
        tree = cotengra.ContractionTree.from_path(inputs, output, sizes, ssa_path=path)
        tree.subtree_reconfigure_(minimize="combo", maxiter=_SUBTREES, seed=seed)
        return _in_pairs(tree.get_ssa_path(), len(self.inputs))


def _index(variable: int) -> str:
    return chr(0x10000 + variable)  # past the code points that are not characters


def _in_pairs(steps: Iterable[Sequence[int]], count: int) -> Path:
    """Rewrite as pairs a path over `count` potentials whose steps may take one, or many."""
    numbers = list(range(count))  # ours, for each of theirs
    path: Path = []
    for first, *others in steps:
        number = numbers[first]
        for other in others:
            path.append((number, numbers[other]))
            number = count + len(path) - 1
        numbers.append(number)
    return path
