"""A plan run with some variables maximised in place of summed.

Each potential then bounds what any states of the variables maximised under it can give. The bound
is exact if every sum comes before the maxima that touch it. Any other order still gives an upper
bound (Park and Darwiche 2003), and may be far narrower.
"""

import math
from collections.abc import Collection, Hashable, Sequence

import numpy as np

from bayesnet_odds.engine.contraction.potential import LOGARITHMS, Potential, contract
from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.problem import Problem, Subproblem
from bayesnet_odds.engine.resources.allowance import spend

_PER_MAXIMISED = 6e-9  # seconds, for an entry of a product that is made and then maximised
_BYTES_PER_ENTRY = 8
_CAREFUL_AT = 20  # times a plan's overhead, from which it pays to plan with care
_BOUNDLESS = 10**30  # entries, which a double can still count


class _Probed(Subproblem):
    """A subproblem that keeps the `chosen` variables, and perhaps eliminates them last."""

    def __init__(self, problem: Problem, chosen: Sequence[int], sums_first: bool) -> None:
        # A probe is a child with one state. It keeps a leaf from being folded into its own table,
        # and a variable from being eliminated along with a hidden neighbour.
        known = {o.variable for o in problem.observations if o.state is not None}.union(chosen)
        is_any_hidden = len(known) < len(problem.families)
        parents = set() if is_any_hidden else {v for f in problem.families for v in f[:-1]}
        problem = problem.copy()
        probes = [
            problem.add((v,), np.ones((problem.sizes[v], 1))) for v in chosen if v not in parents
        ]
        super().__init__(problem, problem.all_on(), probes)
        if sums_first and is_any_hidden:
            self.last, self.cause_order = frozenset(chosen), None

    def shapes(self) -> Hashable:
        return super().shapes(), self.last


class Tree:
    """The contractions that sum the hidden variables and maximise the `chosen` ones.

    Attributes
    ----------
    children
        The two potentials that make each later one, by number.
    maximised
        The chosen variables that are eliminated in making a potential, if there are any.
    open
        The potentials at or under which something is maximised.
    is_exact
        Whether the bounds are exact, as no hidden variable is left wherever a maximum is taken.
    """

    def __init__(self, plan: Plan, chosen: Collection[int]) -> None:
        self.plan, self.chosen, self.sizes = plan, set(chosen), plan.subproblem.sizes
        self.children: dict[int, tuple[int, int]] = {}
        self.maximised: dict[int, list[int]] = {}
        self.open: set[int] = set()
        self._needed: set[int] = set()  # by the search, on its way down
        self.is_exact, scopes = True, plan.scopes
        self._products: dict[int, int] = {}  # the entries before each maximum
        for number, (a, b, keep) in enumerate(plan.contractions, len(plan.subproblem.scopes)):
            self.children[number] = a, b
            if gone := sorted(self.chosen & scopes[a] - keep):
                self.maximised[number] = gone
                self.is_exact &= (scopes[a] | scopes[b]) <= self.chosen
                self._products[number] = plan.sizes[number] * self.count(gone)
                self._needed.update((a, b))
            if gone or a in self.open or b in self.open:
                self.open.add(number)
                self._needed.update({a, b} - self.open or {max(a, b, key=self.rank)})
        products = min(sum(self._products.values()), _BOUNDLESS)
        self.seconds = 2 * plan.seconds - plan.overhead + _PER_MAXIMISED * products

    @classmethod
    def planned(cls, problem: Problem, chosen: Sequence[int], sums_first: bool) -> "Tree":
        """Plan quickly, and again with care if there is much to gain."""
        subproblem = _Probed(problem, chosen, sums_first)
        tree = cls(Plan(subproblem), chosen)
        if tree.seconds > _CAREFUL_AT * tree.plan.overhead and not subproblem.cause_order:
            rival = cls(Plan(subproblem, careful=True), chosen)
            return rival if rival.seconds < tree.seconds else tree
        return tree

    def count(self, variables: Collection[int]) -> int:
        """Return how many joint states some variables have."""
        return math.prod([self.sizes[variable] for variable in variables])

    def rank(self, number: int) -> tuple[bool, int]:
        """Order two children for the search, which leaves the one that was made later for last."""
        return number in self.open, number

    def peak_bytes(self) -> int:
        """Bound the memory that `run` takes."""
        sizes = self.plan.sizes
        live = peak = 2 * sum(sizes[: len(self.plan.subproblem.scopes)])
        for number, (a, b) in self.children.items():
            made = self._products.get(number, sizes[number])
            peak = max(peak, live + 4 * (sizes[a] + sizes[b] + made))
            live += 2 * sizes[number] - sum(sizes[n] * (2 - (n in self._needed)) for n in (a, b))
        return _BYTES_PER_ENTRY * peak

    def fits(self, memory: float) -> bool:
        """Tell whether `run` stays within a budget. A quick one has no time to exceed it."""
        return self.seconds * 1e11 < memory or self.peak_bytes() < memory

    def run(self) -> tuple[float, dict[int, Potential]]:
        """Return ln P(the findings), and the bounds that the search needs, with the root's.

        An open potential has two variants, the bound and the plain sum, so one pass gives both.
        """
        spend(self.seconds)
        subproblem, scopes = self.plan.subproblem, self.plan.scopes
        made, bounds = dict(enumerate(subproblem.potentials())), {}
        for number, (a, b) in self.children.items():
            for child in self._needed.intersection((a, b)):
                bounds[child] = _bound_alone(made[child])
            gone = self.maximised.get(number, ())
            keep = scopes[number].union(gone)
            made[number] = product = contract(made.pop(a), made.pop(b), keep, subproblem.batch)
            if gone:
                _eliminate(product, gone)
        ((number, root),) = made.items()
        bounds[number] = _bound_alone(root)
        return root.logs_along([]).item(-1), bounds


def _eliminate(product: Potential, gone: Sequence[int]) -> None:
    """Make a product's first variant its maximum over some variables, and its second their sum."""
    axes = tuple([product.variables.index(variable) for variable in gone])
    add = np.logaddexp if product.dynamic_range == LOGARITHMS else np.add
    values = product.values
    product.values = np.array([np.maximum.reduce(values[0], axes), add.reduce(values[-1], axes)])
    product.variables = [variable for variable in product.variables if variable not in gone]
    product.dynamic_range += math.log10(values[0].size * 2 / product.values.size)


def _bound_alone(potential: Potential) -> Potential:
    if len(potential.values) == 1:
        return potential
    scale = None if potential.scale is None else potential.scale[:1]
    values = potential.values[:1].copy()
    return Potential(potential.variables, values, potential.dynamic_range, None, scale)
