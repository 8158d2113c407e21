"""Plan a tree of pairwise contractions from shapes alone, with its cost and its memory."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable
from heapq import heapify, heappop, heappush

from bayesnet_odds.engine.contraction.matrices import REUSED_SIZE, is_reused
from bayesnet_odds.engine.planning.cache import PLANS
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources.allowance import spend

# The cost model, in seconds on one core. It is their ratios that steer a plan.
PER_CONTRACTION = 4e-6
PER_PLANNED = 2e-5  # to plan one contraction
PER_ENTRY = 6e-10  # read or written
PER_PRODUCT = 4e-11
PER_MATRIX = 1.5e-8
PER_HUGE_ENTRY = 4e-9  # more, in an array that outgrows the cache and needs fresh pages
HUGE_ARRAY = 2**21  # entries

_BYTES_PER_ENTRY = 8
_HUB = 60  # neighbours, past which a variable's score is not worth working out
_WORST_SCORE = 1e30
_SMALL = 64  # entries, below which links added hardly matter


class Plan:
    """A greedy elimination of a subproblem's variables.

    Parameters
    ----------
    careful
        Eliminate by weighted min-fill and choose pairs with care, rather than take what is
        smallest. That costs about twice as much to plan.
    sweep
        At each variable, multiply the tables together and the findings together, and only then
        the two. Along a chain, one matrix product then moves every variant on by a link.
    path
        The pairs to contract, if a search has already chosen them.

    Attributes
    ----------
    contractions
        ``(a, b, keep)`` in order. Potentials are numbered: the subproblem's, then each result.
    seconds
        The estimated time to run.
    """

    def __init__(
        self,
        subproblem: Subproblem,
        careful: bool = False,
        sweep: bool = False,
        path: Iterable[tuple[int, int]] | None = None,
    ) -> None:
        self.subproblem, self.careful, self.sweep = subproblem, careful, sweep
        self._variants = variants = subproblem.most_variants()
        make = functools.partial(_Tree, subproblem, variants, careful, sweep, path)
        if path is not None or subproblem.problem.slices:  # many such are tried, on wide problems
            tree = make()
        else:
            switching = tuple(subproblem.switch_counts), tuple(variants)
            order = subproblem.cause_order
            turns = order and (frozenset(order.causes), tuple(order.turns.items()))
            key = "tree", subproblem.shapes(), switching, turns, careful, sweep
            tree = PLANS.get(key, subproblem.weight(), make)
        spend(PER_PLANNED * len(tree.contractions))  # even if kept, so that no answer depends on it
        self.contractions, self.seconds = tree.contractions, tree.seconds + subproblem.seconds
        self.scopes, self.sizes, self.switch_counts = tree.scopes, tree.sizes, tree.switch_counts

    @property
    def overhead(self) -> float:
        """The part of `seconds` that goes on Python, however small the potentials."""
        return PER_CONTRACTION * len(self.contractions) + self.subproblem.overhead

    @property
    def path(self) -> list[tuple[int, int]]:
        """The pairs that are contracted, in order."""
        return [(a, b) for a, b, _ in self.contractions]

    def entries(self, number: int) -> int:
        """Return how many numbers a potential holds, over all its variants."""
        return self.sizes[number] * self._variants[self.switch_counts[number]]

    def peak_bytes(self, backward: bool = False) -> int:
        """Bound the memory in use at any time. A backward pass keeps every potential."""
        entries = [self.entries(number) for number in range(len(self.sizes))]
        inputs = len(self.subproblem.scopes)
        live = peak = sum(entries[:inputs])
        for number, (a, b, _) in enumerate(self.contractions, inputs):
            # Each side may be rescaled, and then transposed; then comes the result.
            peak = max(peak, live + 2 * (entries[a] + entries[b] + entries[number]))
            live += entries[number] - (0 if backward else entries[a] + entries[b])
        if backward:  # each derivative also has the axes of the outputs
            outputs = self.subproblem.problem.outputs
            peak = (peak + live) * math.prod([self.subproblem.sizes[v] for v in outputs])
        return _BYTES_PER_ENTRY * peak


class _Tree:
    """Works out the contractions of a `Plan`. It reads only shapes, and so it can be kept."""

    def __init__(
        self,
        subproblem: Subproblem,
        variants: list[int],
        careful: bool,
        sweep: bool,
        path: Iterable[tuple[int, int]] | None,
    ) -> None:
        self._size_of = size_of = subproblem.sizes.__getitem__
        self.careful, self.sweep, self._variants = careful, sweep, variants
        self.contractions: list[tuple[int, int, set[int]]] = []
        self.seconds = 0.0
        self.scopes = list(map(set, subproblem.scopes))
        self.sizes = [math.prod(map(size_of, scope)) for scope in subproblem.scopes]
        # How many findings that switch on or off within the batch are under each potential.
        self.switch_counts = list(subproblem.switch_counts)
        self._holders: dict[int, set[int]] = {v: {-1} for v in subproblem.problem.outputs}
        self._neighbours: dict[int, set[int]] = {}
        for number, scope in enumerate(self.scopes):
            for variable in scope:
                self._holders.setdefault(variable, set()).add(number)
        if path is None and subproblem.cause_order and not (careful or sweep):
            self._eliminate(subproblem.cause_order.score(self._size, self._neighbours))
        elif path is None:
            score, last = self._fill if careful else self._size, subproblem.last
            self._eliminate((lambda v: (v in last, score(v))) if last else score)
        else:
            for a, b in path:
                self._contract(a, b)
        used = {number for a, b, _ in self.contractions for number in (a, b)}
        if len(rest := [number for number in range(len(self.scopes)) if number not in used]) > 1:
            self._combine(rest)
        del self._holders, self._neighbours, self._size_of

    def _eliminate(self, score: Callable[[int], float | tuple[bool, float]]) -> None:
        holders, neighbours = self._holders, self._neighbours
        for scope in self.scopes:
            for variable in scope:
                if variable in neighbours:
                    neighbours[variable] |= scope
                else:
                    neighbours[variable] = set(scope)
        scores = {v: score(v) for v, numbers in holders.items() if -1 not in numbers}
        queue = [(value, variable) for variable, value in scores.items()]
        heapify(queue)
        while queue:
            value, variable = heappop(queue)
            if variable not in holders or scores[variable] != value:
                continue
            clique = neighbours[variable]
            number = self._swept(variable) if self.sweep else self._combine(holders[variable])
            scope = self.scopes[number]
            summed = clique - scope
            for other in scope:
                neighbours[other] |= scope
                neighbours[other] -= summed
            for other in scope:
                if other in scores:
                    scores[other] = value = score(other)
                    heappush(queue, (value, other))

    def _swept(self, variable: int) -> int:
        """Contract the potentials that hold a variable, with the findings last."""
        bucket, clique = set(self._holders[variable]), self._neighbours[variable]
        for other in clique:  # is summed out with it, if that widens nothing
            holders = self._holders[other]
            if -1 not in holders and self._neighbours[other] <= clique:
                bucket |= holders
        findings = {number for number in bucket if self.switch_counts[number]}
        return self._combine(
            [self._combine(part) for part in (bucket - findings, findings) if part]
        )

    def _size(self, variable: int) -> float:
        """Score by the entries that eliminating a variable would touch."""
        clique, numbers = self._neighbours[variable], self._holders[variable]
        if len(clique) > _HUB:
            return _WORST_SCORE * len(clique)
        # Counting the variants joins long chains as balanced trees, not from one end.
        variants = len(numbers)
        if variants < _HUB:
            variants = self._variants[sum(map(self.switch_counts.__getitem__, numbers))]
        return math.prod(map(self._size_of, clique)) * (15 + variants) / 16

    def _fill(self, variable: int) -> float:
        """Score by the links that eliminating a variable would add, weighted by their states."""
        clique, size_of = self._neighbours[variable], self._size_of
        size = self._size(variable)
        if len(clique) > _HUB:
            return size
        if size <= _SMALL:
            return -1 / size
        fill = 0
        for other in clique:
            if missing := clique - self._neighbours[other]:
                fill += size_of(other) * sum(map(size_of, missing))
        return fill + math.log2(size) + size * 1e-4

    def _combine(self, bucket: Iterable[int]) -> int:
        """Contract potentials two at a time, smallest first, and return the result's number."""
        numbers = list(bucket)
        if len(numbers) == 2:
            return self._contract(*numbers)
        sizes, switch_counts = self.sizes, self.switch_counts
        queue = [(sizes[number] * (switch_counts[number] + 1), number) for number in numbers]
        heapify(queue)
        while len(queue) > (8 if self.careful else 1):
            number = self._contract(heappop(queue)[1], heappop(queue)[1])
            heappush(queue, (sizes[number] * (switch_counts[number] + 1), number))
        numbers = [number for _, number in queue]
        while len(numbers) > 1:
            pair = min(itertools.combinations(numbers, 2), key=self._product_entries)
            numbers = [number for number in numbers if number not in pair]
            numbers.append(self._contract(*pair))
        return numbers[0]

    def _product_entries(self, pair: tuple[int, int]) -> int:
        a, b = pair
        size = math.prod(map(self._size_of, self.scopes[a] | self.scopes[b]))
        return size * self._variants[self.switch_counts[a] + self.switch_counts[b]]

    def _contract(self, a: int, b: int) -> int:
        scopes, sizes, holders = self.scopes, self.sizes, self._holders
        number = len(scopes)
        keep = scopes[a] | scopes[b]
        stack = depth = 1
        for variable in scopes[a] & scopes[b]:
            if len(holders[variable]) == 2:
                del holders[variable]
                keep.remove(variable)
                depth *= self._size_of(variable)
            else:
                stack *= self._size_of(variable)
        for variable in keep:
            numbers = holders[variable]
            numbers.discard(a)
            numbers.discard(b)
            numbers.add(number)
        size = sizes[a] * sizes[b] // (stack * depth * depth)
        switch_count = self.switch_counts[a] + self.switch_counts[b]
        self.contractions.append((a, b, keep))
        scopes.append(keep)
        sizes.append(size)
        self.switch_counts.append(switch_count)
        variants, read = self._variants[switch_count], sizes[a] + sizes[b]
        try:
            if read >= REUSED_SIZE and variants > 1 and depth > 1:
                for side, other in ((a, b), (b, a)):
                    own = self._variants[self.switch_counts[side]]
                    if is_reused(sizes[side], own, sizes[other] + size, variants):
                        read = sizes[other] + sizes[side] * own // variants
            self.seconds += PER_CONTRACTION + variants * (
                (read + size) * PER_ENTRY + size * depth * PER_PRODUCT + stack * PER_MATRIX
            )
            if variants * size > HUGE_ARRAY:
                self.seconds += (variants * size - HUGE_ARRAY) * PER_HUGE_ENTRY
        except OverflowError:
            self.seconds = math.inf
        return number
