"""Importance sampling with bounded weights, for networks too wide for exact inference.

The variables are summed out one by one, as in exact inference. Where a sum would be too large, the
weakest links in it are cut, always rounding up, much as in mini-bucket elimination (Dechter and
Rish, 2003). The result is an upper *bound* on P(findings). The variables are then drawn in the
opposite order, each from the terms of its own sum.

A draw's weight is P(draw, findings) over the chance of drawing it, so the mean weight estimates
P(findings). No weight can exceed the bound. So an explanation, however rare beforehand, is drawn
with a chance of at least its probability over the bound, and what the draws missed has a limit.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.model.frozen import Array

_LEAST_ENTRIES, _MOST_ENTRIES = 16, 2**16  # in one sum
_ALL_ENTRIES = 2**22  # in all the sums together
_BYTES_PER_ENTRY = 128  # as a sum may have many terms, which are kept for the draws
_NEGLIGIBLE = 1e-3  # change in a logarithm
_CHUNK = 2**12  # draws at a time
_PILOT, _TIGHT = 64, 0.25  # draws, and a mean weight for which no other order is worth trying
_MISSED = 3
"""Draws at the bound that are added to the variance, for whatever no draw found.

An explanation that would weigh more than this is missed in fewer than 5% of runs.
"""

States = dict[int, NDArray[np.int32]]


class Estimate(NamedTuple):
    """What some draws say about P(findings)."""

    log: float
    error: float  # the standard error of `log`; or, if there are shares, the most that theirs is
    worth: float  # the sum of the weights over the bound; infinite if P(findings) is surely 0
    shares: dict[int, Array]  # P(state | findings), for each wanted variable
    hits: dict[int, Array]  # how many possible draws had each state


def estimate(
    subproblem: Subproblem,
    draws: int,
    rng: np.random.Generator,
    memory: float,
    wanted: Sequence[int] = (),
) -> Estimate:
    """Estimate the probability of the findings of a subproblem with one row."""
    samplers = []
    for order in _orders(subproblem):
        samplers.append(Sampler(subproblem, order, memory))
        if samplers[-1].draw(_PILOT, rng)[0].mean() > _TIGHT:
            break
    sampler = min(samplers, key=lambda sampler: sampler.bound)
    sums, hits = ({v: np.zeros(subproblem.problem.sizes[v]) for v in wanted} for _ in range(2))
    if sampler.bound == -np.inf:
        return Estimate(-math.inf, 0.0, math.inf, sums, hits)
    worth = squares = 0.0
    for start in track(range(0, draws, _CHUNK), "Sampling"):
        weights, states = sampler.draw(min(_CHUNK, draws - start), rng)
        worth, squares = worth + float(weights.sum()), squares + float(weights @ weights)
        for v in wanted:
            sums[v] += np.bincount(states[v], weights, len(sums[v]))
            hits[v] += np.bincount(states[v], weights > 0, len(sums[v]))
    if not worth:
        return Estimate(-math.inf, math.inf, 0.0, sums, hits)
    # A share moves by at most the whole of each weight; the mean, by its distance from the mean.
    spread = squares if wanted else squares - worth**2 / draws
    error = math.sqrt(spread + _MISSED) / worth
    shares = {v: total / worth for v, total in sums.items()}
    return Estimate(sampler.bound + math.log(worth / draws), error, worth, shares, hits)


class Term(NamedTuple):
    """Logarithms with one axis for each variable. The first variable is the next to be summed."""

    variables: tuple[int, ...]
    logs: Array

    def over(self, variables: Sequence[int]) -> Array:
        """Return the logarithms, ready to broadcast over more variables in the same order."""
        sizes = dict(zip(self.variables, self.logs.shape, strict=True))
        return self.logs.reshape([sizes.get(variable, 1) for variable in variables])

    def without(self, variable: int) -> "Term":
        """Drop a variable by taking its best state."""
        rest = tuple(v for v in self.variables if v != variable)
        return Term(rest, np.fmax.reduce(self._by_state(variable)))

    def losses(self, variable: int) -> Array:
        """Return how much dropping a variable would round up each entry."""
        logs = self._by_state(variable)
        with np.errstate(invalid="ignore"):
            return np.asarray(np.fmax(np.fmax.reduce(logs) - logs, 0))

    def _by_state(self, variable: int) -> Array:
        axis = self.variables.index(variable)
        return self.logs.transpose(axis, *range(axis), *range(axis + 1, self.logs.ndim)).copy()


class Sampler:
    """Draws the variables of a subproblem with one row, which are summed out in the given `order`.

    Attributes
    ----------
    bound
        The natural logarithm of the upper bound. If it is -inf, the findings are impossible.
    """

    def __init__(self, subproblem: Subproblem, order: Sequence[int], memory: float) -> None:
        self.subproblem, self.bound, self._sizes = subproblem, 0.0, subproblem.problem.sizes
        self._place = {variable: place for place, variable in enumerate(order)}
        per_sum = min(memory / _BYTES_PER_ENTRY, _ALL_ENTRIES) / max(1, len(order))
        self._most = min(max(per_sum, _LEAST_ENTRIES), _MOST_ENTRIES)
        self._waiting: dict[int, list[Term]] = defaultdict(list)
        for potential in subproblem.potentials():
            variables = self._scope([potential.variables])
            self._send(Term(variables, potential.logs_along(variables)[0]))
        # For each variable: the terms of its sum, and the upper bound that took their place.
        self._sums: list[tuple[int, list[Term], list[Term]]] = []
        for variable in order:
            terms = _merged(self._waiting.pop(variable, []))
            results = list(map(_trimmed, self._sum(variable, terms)))
            self._sums.append((variable, terms, results))
            for result in results:
                self._send(result)

    def _scope(self, scopes: Iterable[Iterable[int]]) -> tuple[int, ...]:
        return tuple(sorted(set[int]().union(*scopes), key=self._place.__getitem__))

    def _send(self, term: Term) -> None:
        if term.variables:
            self._waiting[term.variables[0]].append(term)
        else:
            self.bound += float(term.logs)

    def _sum(self, variable: int, terms: list[Term]) -> Iterator[Term]:
        """Yield terms that together bound the sum over a variable from above."""
        scope = self._scope([[variable], *[term.variables for term in terms]])
        cut = self._weakest(variable, terms, scope)
        scope = tuple(v for v in scope if v not in cut)
        total = np.zeros([self._sizes[v] for v in scope])
        for term in terms:
            if lost := cut.intersection(term.variables):
                yield term.without(variable)
                term = _relative(term)
                for other in lost:
                    term = term.without(other)
            total += np.fmax(term.over(scope), -np.inf)
        yield Term(scope[1:], np.logaddexp.reduce(total))

    def _weakest(self, variable: int, terms: list[Term], scope: Sequence[int]) -> set[int]:
        """Return the variables to cut from a sum so that it fits: those that move it least."""
        size = math.prod(self._sizes[v] for v in scope)
        most = max([self._most, self._sizes[variable], *[term.logs.size for term in terms]])
        if size <= most:
            return set()
        losses: dict[int, float] = defaultdict(float)
        for term in map(_relative, terms):
            for other in term.variables[1:]:
                losses[other] += np.minimum(term.losses(other), 30).mean()
        cut = set()
        for other in sorted(losses, key=losses.__getitem__):
            if size > most:
                cut.add(other)
                size //= self._sizes[other]
        return cut

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, States]:
        """Return the weights of some draws, as shares of the bound, and their states."""
        states = {v: np.full(size, state, np.int32) for v, state in self.subproblem.fixed.items()}
        weights = np.ones(size)
        for variable, terms, results in reversed(self._sums):
            logs = np.zeros((self._sizes[variable], size))
            for term in terms:
                rows = term.logs.reshape(len(logs), -1)
                logs += rows.take(self._entry(term.variables[1:], states), axis=1)
            top = sum(term.logs.take(self._entry(term.variables, states)) for term in results)
            running = np.exp(logs - np.maximum(top, -1e300))
            for state in range(1, len(running)):  # several times as fast as cumsum
                running[state] += running[state - 1]
            weights *= running[-1]
            chances = rng.random(size) * running[-1]
            states[variable] = (chances >= running[:-1]).sum(axis=0, dtype=np.int32)
        return weights, states

    def _entry(self, variables: Sequence[int], states: States) -> NDArray[np.int32]:
        entry = np.zeros(1, np.int32)
        for variable in variables:
            entry = entry * self._sizes[variable] + states[variable]
        return entry


def _relative(term: Term) -> Term:
    """Return what is left of a term once its first variable's best state is taken out.

    NaN marks the entries that do not matter, as every state is impossible there.
    """
    with np.errstate(invalid="ignore"):
        return Term(term.variables, term.logs - term.logs.max(axis=0))


def _merged(terms: list[Term]) -> list[Term]:
    """Add each term into a larger one that has all its variables, if there is one."""
    merged: list[Term] = []
    for term in sorted(terms, key=lambda term: -len(term.variables)):
        for i, (variables, logs) in enumerate(merged):
            if set(term.variables).issubset(variables):
                merged[i] = Term(variables, logs + term.over(variables))
                break
        else:
            merged.append(term)
    return merged


def _trimmed(term: Term) -> Term:
    """Drop the variables that hardly move a term."""
    for variable in term.variables:
        if term.losses(variable).max() < _NEGLIGIBLE:
            term = term.without(variable)
    return term


def _orders(subproblem: Subproblem) -> Iterator[list[int]]:
    """Yield two orders in which to sum: children before parents, and that of exact inference."""
    families, free = subproblem.families, set[int]().union(*subproblem.scopes)
    done: dict[int, None] = {}
    stack = subproblem.kept[::-1]
    while stack:
        if waiting := [parent for parent in families[stack[-1]][:-1] if parent not in done]:
            stack += waiting
        else:
            done[stack.pop()] = None
    yield [variable for variable in reversed(done) if variable in free]
    plan = Plan(subproblem, careful=True)
    yield [v for a, b, keep in plan.contractions for v in (plan.scopes[a] | plan.scopes[b]) - keep]
