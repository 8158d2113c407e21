"""Find the likeliest numbers: by counting where that is exact, and otherwise by EM."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from bayesnet_odds.analyses.fit import information
from bayesnet_odds.analyses.fit.choice import Choice, family_of
from bayesnet_odds.analyses.fit.em import EM, Climb
from bayesnet_odds.analyses.fit.expectation import Block, blocks_of
from bayesnet_odds.analyses.fit.hidden import Hidden
from bayesnet_odds.analyses.fit.measurements import FEW
from bayesnet_odds.analyses.fit.numbers import Counts, Numbers
from bayesnet_odds.engine.resources.progress import counting
from bayesnet_odds.errors import TooLargeError
from bayesnet_odds.formats.tabular.distinct_rows import Mask, Rows
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import counted, listing
from bayesnet_odds.model.network import Network

STARTS = 20
"""For hidden nodes. Each is followed roughly, and then the best to its end."""

_ROUGHLY, _ROUGH_ITERATIONS = 1e-6, 100
_NOTHING = 1e-9  # an expected count that is only what EM has yet to take away
_SAME_PEAK = 1e-4  # in log-likelihood, for each row of data


class Search:
    """Learns the numbers that were chosen.

    Attributes
    ----------
    vector, counts, moments
        The result, and what it was estimated from.
    is_seen
        For each row of a table, whether it was learned. A written row keeps its numbers unless the
        data have one whole observation of it, or as much in parts.
    expected, sizes
        For each row of a table: its count, and the complete observations that stand behind it.
    flat
        For some measurements, the lines whose readings had no spread.
    is_whole
        Whether every column took part, and not only those of the taught nodes' families.
    notes, doubts
        The report.
    """

    def __init__(
        self,
        network: Network,
        choice: Choice,
        rows: Rows,
        needed: Mapping[int, Mask],
        hidden: Sequence[int] = (),
        seed: int = 0,
    ) -> None:
        numbers, taught = _numbers(network, choice, rows), choice.taught
        self.network, self.numbers, self.rows = network, numbers, rows
        self.taught, self.seed = taught, seed
        members = {v for node in taught if node in needed for v in family_of(self.network, node)}
        self.hidden = Hidden(numbers, rows, sorted(members.intersection(hidden)))
        self.notes, self.doubts, self.is_whole = list[str](), list[str](), False
        self._start = numbers.softened(numbers.written, 0.02)
        self._families = self._family_blocks(rows)
        self.counts = self._count(self._families)
        self.sizes = numbers.by_row(numbers.pooled(self.counts))
        self._readings = {v: each[:, 0, 0] for v, each in numbers.moments(self.counts).items()}
        noisy = [node for node in taught if self.network.nodes[node].definition.is_factored]
        has_blanks = any(
            (needed[node] & ~self._is_complete(rows, node)).any()
            for node in taught
            if node in needed
        )
        blocks = self._whole_blocks() if has_blanks else []
        self.vector, climb, self._starts = numbers.written, None, ""
        if blocks or any(self._families[node] for node in noisy):
            with counting("iterations of EM") as advance:
                climb = self._climb(blocks, advance)
            self.vector, self.counts = climb.point.vector, climb.point.counts
        self.expected = numbers.by_row(numbers.pooled(self.counts))
        self.moments = numbers.moments(self.counts)
        self.vector, self.flat = numbers.estimate(self.counts, self.vector)
        self._keep_unseen()
        if climb:
            self._report(climb, blocks)
        self._judge(blocks, noisy)
        self.sizes = np.where(self.is_seen, np.maximum(self.sizes, self.expected.clip(max=1)), 0)

    def _keep_unseen(self) -> None:
        numbers, unwritten = self.numbers, self.numbers.goal.unwritten
        enough = np.full(len(self.sizes), 1.0 if numbers.goal.pseudo_count else _NOTHING)
        for node in (numbers.places.keys() & unwritten) - numbers.measurements.keys():
            enough[numbers.groups[numbers.places[node]]] = _NOTHING
        self.is_seen = (self.sizes > 0) | (self.expected >= enough)
        kept = [np.flatnonzero(~self.is_seen[numbers.groups])]
        for node in self.moments.keys() - unwritten:
            is_unseen = (self.moments[node][:, 0, 0] < 1) & (self._readings.get(node, 0) == 0)
            kept.append(numbers.places[node][is_unseen].ravel())
        self.vector[np.concatenate(kept)] = numbers.written[np.concatenate(kept)]

    def _is_complete(self, rows: Rows, node: int) -> Mask:
        return np.asarray(np.all([rows.has(v) for v in family_of(self.network, node)], axis=0))

    def _family_blocks(self, rows: Rows) -> dict[int, list[Block]]:
        """For each node, the rows in which it and its parents are all filled in."""
        blocks = {}
        for node in self.taught:
            own = rows.take(self._is_complete(rows, node), family_of(self.network, node))
            own = own.distinct() if self.network.nodes[node].is_discrete else own
            blocks[node] = blocks_of(self.numbers, own, self.numbers.variables_of[node])
        return blocks

    def _count(self, families: Mapping[int, list[Block]]) -> Counts:
        blocks = [block for own in families.values() for block in own]
        return EM(self.numbers, blocks).at(self._start, may_be_impossible=True).counts

    def _whole_blocks(self) -> list[Block]:
        try:
            blocks = blocks_of(self.numbers, self.rows)
        except TooLargeError:
            if self.hidden.nodes:
                raise
            self.doubts.append(
                "the network is too wide for EM on so many rows, so each node was learned from the "
                "rows in which it and its parents are all filled in; that is unbiased only if "
                "cells are blank for reasons unrelated to the data"
            )
            return []
        self.is_whole = True
        return blocks

    def _climb(self, blocks: list[Block], advance: Callable[[int], object]) -> Climb:
        numbers, families = self.numbers, [b for own in self._families.values() for b in own]
        em = EM(numbers, blocks or families, advance)
        if self.hidden.nodes:
            return self._best_of_starts(em)
        return em.climb(numbers.estimate(self.counts, self._start, smoothing=1)[0])

    def _report(self, climb: Climb, blocks: list[Block]) -> None:
        total = sum(block.rows.weights @ block.run(self.vector).logs for block in blocks)
        height = f" at a log-likelihood of {total:,.3f}" if blocks else ""
        iterations = counted(climb.iterations, "iteration")
        if climb.has_converged:
            self.notes.append(f"EM converged{height} after {iterations}{self._starts}")
        else:
            self.doubts.append(
                f"EM did not converge: it stopped{height} after {iterations}, of which the last "
                f"three gained {climb.gain:.2g}; fit the result again, or simplify the model"
            )

    def _best_of_starts(self, em: EM) -> Climb:
        """Return the highest climb, and note how many starts came to the same height."""
        numbers, hidden = self.numbers, self.hidden

        def start(number: int) -> Array:
            counts = self._count(self._family_blocks(hidden.guessed(self.seed, number)))
            return numbers.softened(numbers.estimate(counts, self._start, smoothing=1)[0], 0.1)

        def climb(vector: Array, *limits: float) -> Climb:
            found = em.climb(vector, *limits)
            if (renamed := hidden.renamed(em, found, meant)) is None:
                return found
            again = em.climb(numbers.softened(renamed, 1e-9), *limits)
            return again._replace(iterations=found.iterations + again.iterations)

        def merit(found: Climb) -> tuple[bool, float]:
            """A state that has shrunk onto one reading is no peak, however high."""
            _, flat = numbers.estimate(found.point.counts, found.point.vector)
            return flat.keys().isdisjoint(hidden.variables), found.point.height

        first = hidden.as_written(start(0), self._start)
        meant = hidden.posteriors(em, first)
        rough = [
            climb(start(i) if i else first, _ROUGHLY, _ROUGH_ITERATIONS) for i in range(STARTS)
        ]
        best, margin = max(rough, key=merit), _SAME_PEAK * em.weight
        reached = sum(abs(each.point.height - best.point.height) <= margin for each in rough)
        self._starts = f"; {reached} of {STARTS} starts led there"
        last = climb(best.point.vector)
        return last._replace(iterations=best.iterations + last.iterations)

    def _judge(self, blocks: list[Block], noisy: list[int]) -> None:
        """Work out the sample behind what is never seen, and whether the data can fix it at all."""
        numbers, hidden = self.numbers, self.hidden
        if not noisy and not hidden.nodes:
            return
        lacking = max(0.0, 1 - numbers.goal.pseudo_count)
        vector = numbers.estimate(self.counts, self.vector, smoothing=lacking)[0]
        pooled: dict[int, list[Block]] = {}
        for node in noisy:
            pooled.setdefault(numbers.goal.pools.get(node, node), []).extend(self._families[node])
        parts = [
            ([v for v in numbers.variables_of[node] if v in numbers.places], own)
            for node, own in pooled.items()
        ]
        for variables, own in [*parts, (hidden.variables, blocks)]:
            places = information.free_places(numbers, variables, vector)
            if len(places) > information.MOST_NUMBERS and own is blocks:
                self.doubts.append(
                    f"over {information.MOST_NUMBERS:,} numbers rest on hidden nodes, so it was "
                    "not checked whether the data identify them"
                )
            elif len(places) and places[0] < len(numbers.groups):
                found = information.effective_sizes(numbers, own, vector, places, self.expected)
                self.sizes[list(found)] = np.round(list(found.values()), 1)
        if hidden.nodes and len(places) <= information.MOST_NUMBERS:
            self._check_hidden(vector)

    def _check_hidden(self, vector: Array) -> None:
        numbers, network, hidden = self.numbers, self.network, self.hidden
        count, rank, where = information.unidentified(numbers, self.rows, vector, hidden.variables)
        if rank < count:
            near = {v for each in where for v in network.families[network.variables[each].node]}
            names = listing([network.nodes[v].name for v in sorted(hidden.nodes) if v in near])
            self.doubts.append(
                f"the data cannot identify {names}: {count} numbers are to be learned, and such "
                f"columns can fix only {rank}, so other tables fit exactly as well; add findings "
                "that depend on it, give it fewer states, or fix some of its numbers"
            )
            return
        for node in dict.fromkeys(numbers.goal.pools.get(v, v) for v in hidden.nodes):
            if node in numbers.places and network.nodes[node].states[1:]:
                groups = np.unique(numbers.groups[numbers.places[node]])
                size, total = (
                    (self.sizes + numbers.stored)[groups].sum(),
                    self.expected[groups].sum(),
                )
                if size < min(FEW, total / 20):
                    self.doubts.append(
                        f"the data hardly identify {network.nodes[node].name}: its findings depend "
                        "on each other too little to tell its states apart; add rows or findings, "
                        "or give it fewer states"
                    )


def _numbers(network: Network, choice: Choice, rows: Rows) -> Numbers:
    """Lay out the numbers, and measure each pool's readings from the middle of its first."""
    numbers, origins, pools = Numbers(network, choice.goal), dict[int, Array](), choice.goal.pools
    for node in filter(numbers.measurements.__contains__, choice.taught):
        origins.setdefault(pools[node], numbers.measurements[node].middle(rows.columns))
    for node in filter(numbers.measurements.__contains__, pools):
        numbers.measurements[node].origin = origins[pools[node]]
    return numbers
