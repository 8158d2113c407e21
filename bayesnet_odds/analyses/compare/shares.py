"""Share the gap between two models among their differences, by weighing mixtures of the two."""

import itertools
import math

import numpy as np

from bayesnet_odds.analyses.compare.changes import Mixer
from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.errors import Error, TooLargeError
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing

EXACT_UP_TO, SAMPLED_UP_TO = 10, 100
"""Differences."""

_MIXTURES_TO_SAMPLE, _LEAST_PAIRS_OF_ORDERS = 1000, 10


class Mixtures:
    """The weight of a case under mixtures of two networks, each worked out once.

    A mixture is the set of the changes, by number, that it takes from B. One with no finite
    weight gives NaN, and `fault` says why the first such has none.
    """

    def __init__(self, case: Case, mixer: Mixer, ends: tuple[float, float], memory: float | None):
        groups = {"all of the evidence": list(case.evidence)} if case.evidence else None
        self.case, self.mixer, self.memory = case.replace(groups=groups, actions={}), mixer, memory
        self.count = len(mixer.changes)
        self.fault: str | None = None
        self.has_estimates = False
        self.weights: dict[frozenset[int], float] = {}
        for taken, weight in zip(((), range(self.count)), ends, strict=True):
            self._keep(frozenset(taken), weight)

    def weigh(self, mixtures: list[frozenset[int]]) -> Array:
        for taken in track(mixtures, "Mixing the two models"):
            if taken in self.weights:
                continue
            try:
                network = self.mixer.mixture([self.mixer.changes[i] for i in taken])
                result = decompose(self.case.replace(network=network), memory=self.memory)
            except TooLargeError:
                raise
            except Error as error:
                self._fail(taken, error.message.partition(";")[0])
            else:
                self.has_estimates |= result.standard_error > 0
                self._keep(taken, result.weight)
        return np.array([self.weights[taken] for taken in mixtures])

    def _keep(self, taken: frozenset[int], weight: float) -> None:
        self.weights[taken] = weight
        if math.isinf(weight):
            self._fail(taken, f"{'H1' if weight < 0 else 'H2'} is ruled out")

    def _fail(self, taken: frozenset[int], cause: str) -> None:
        names = listing([self.mixer.changes[i].name for i in sorted(taken)], most=5)
        place = {0: "under A", self.count: "under B"}.get(len(taken), f"with only {names} from B")
        self.weights[taken], self.fault = math.nan, self.fault or f"{place}, {cause}"

    def alone(self) -> Array:
        """Return how far each change moves the weight by itself."""
        singles = [frozenset([i]) for i in range(self.count)]
        return self.weigh(singles) - self.weights[frozenset()]

    def exact_shares(self) -> Array:
        """Return each change's Shapley value, from all the mixtures."""
        count, shares = self.count, np.zeros(self.count)
        sets = (itertools.combinations(range(count), size) for size in range(count + 1))
        self.weigh(list(map(frozenset, itertools.chain(*sets))))
        for taken, weight in self.weights.items():
            for change in taken:
                gain = weight - self.weights[taken - {change}]
                shares[change] += gain / (count * math.comb(count - 1, len(taken) - 1))
        return shares

    def sampled_shares(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return shares and standard errors, from random orders that are each also reversed."""
        count = self.count
        pairs = max(_LEAST_PAIRS_OF_ORDERS, _MIXTURES_TO_SAMPLE // (2 * count))
        forwards = [rng.permutation(count).tolist() for _ in range(pairs)]
        orders = [way for order in forwards for way in (order, order[::-1])]
        weights = self.weigh([frozenset(order[:k]) for order in orders for k in range(count + 1)])
        by_place = np.diff(weights.reshape(len(orders), count + 1))
        gains = np.take_along_axis(by_place, np.argsort(orders), axis=1)
        gains = gains.reshape(pairs, 2, count).mean(axis=1)
        variances = gains.var(axis=0, ddof=1) / pairs
        # One change's draws can miss the rare order in which it matters. Those of all do not.
        return gains.mean(axis=0), np.sqrt(variances + variances.mean())
