"""Where EM starts for hidden nodes, and how their states keep their meaning.

The likelihood has several peaks, and is the same however a hidden node's states are named. So each
start is a guess at those states in every row, from which tables are counted. Each result is then
renamed to agree best with the first start, which has the tables that were written.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayesnet_odds.analyses.fit.em import EM, Climb
from bayesnet_odds.analyses.fit.expectation import needed_in
from bayesnet_odds.analyses.fit.numbers import Numbers
from bayesnet_odds.formats.tabular.distinct_rows import Rows
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.values import matching_states


class Hidden:
    """The hidden `nodes`, children first, and the `variables` that have one in their family."""

    def __init__(self, numbers: Numbers, rows: Rows, hidden: Sequence[int]) -> None:
        self.numbers, self.rows, self.network = numbers, rows, (network := numbers.network)
        self.nodes = [v for v in needed_in(network, rows) if v in hidden] if hidden else []
        self._children: dict[int, list[int]] = {}
        for *parents, child in network.families if hidden else ():
            for parent in parents:
                self._children.setdefault(parent, []).append(child)
        near = {v for node in self.nodes for v in (node, *self._children[node])}
        self.variables = [v for v in numbers.places if network.variables[v].node in near]

    def guessed(self, seed: int, start: int) -> Rows:
        """Fill in the hidden nodes. At start 0, they follow their children, or else nothing."""
        columns, rng = dict(self.rows.columns), np.random.default_rng([seed, start])
        for node in self.nodes:
            count, children = len(self.network.nodes[node].states), [*self._below(node, columns)]
            noise = rng.normal(size=(count, len(self.rows)))
            if start:
                scores = sum(self._random(node, c, columns[c], [seed, start]) for c in children)
                columns[node] = np.argmax(_standard(np.asarray(scores)) + noise / 4, axis=0)
            elif self._has_meaning(node):
                columns[node] = noise.argmax(axis=0)  # so that only the written tables speak
            else:
                own = self.network.nodes[node]
                score = sum(_level(own, self.network.nodes[c], columns[c]) for c in children)
                ranks = (score + noise[0] / 1e6).argsort().argsort() * count // len(self.rows)
                columns[node] = count - 1 - ranks if own.yes == own.states[0] else ranks
        return replace(self.rows, columns=columns)

    def _below(self, node: int, columns: Mapping[int, Array]) -> Iterator[int]:
        """Yield the nearest descendants that have columns."""
        waiting, seen = [node], {node}
        for above in waiting:  # grows as it goes
            for child in self._children.get(above, ()):
                if child not in seen:
                    seen.add(child)
                    if child in columns:
                        yield child
                    if not self.rows.has(child).any():
                        waiting.append(child)

    def _has_meaning(self, node: int) -> bool:
        """Tell whether the numbers written for some child tell the node's states apart."""
        for child in self._children[node]:
            variable = self.network.variables[child]
            if node not in variable.family:
                return True  # it is a noisy node's cause
            table = variable.owners if child in self.numbers.measurements else variable.table
            if np.ptp(np.asarray(table), axis=variable.family.index(node)).any():
                return True
        return False

    def _random(self, node: int, child: int, column: Any, seed: list[int]) -> Array:
        """Score each state by a child's value, at random, but alike for a template's instances."""
        pools, count = self.numbers.goal.pools, len(self.network.nodes[node].states)
        rng = np.random.default_rng([*seed, pools.get(node, node), pools.get(child, child)])
        if states := self.network.nodes[child].states:
            return np.pad(rng.normal(size=(count, len(states))), ((0, 0), (0, 1)))[:, column]
        ranks = _ranks(column)
        return np.asarray(-np.nan_to_num(np.abs(ranks - rng.random((count, 1)))) * 4)

    def as_written(self, vector: Array, written: Array) -> Array:
        """Put the written numbers of the hidden nodes and their children into a start."""
        vector = vector.copy()
        for variable in self.variables:
            node = self.network.variables[variable].node
            above = [v for v in self.network.families[node] if v in self.nodes]
            if node not in self.numbers.goal.unwritten and any(map(self._has_meaning, above)):
                vector[self.numbers.places[variable]] = written[self.numbers.places[variable]]
        return vector

    def posteriors(self, em: EM, vector: Array) -> dict[int, Array]:
        """Return each hidden node's posterior, by (state, row)."""
        passes = [block.run(vector, self.nodes).shares for block in em.blocks]
        return {n: np.hstack([shares[n] for shares in passes if n in shares]) for n in self.nodes}

    def renamed(self, em: EM, climb: Climb, meant: Mapping[int, Array]) -> Array | None:
        """Return numbers whose states agree better with the `meant` posteriors, if any do."""
        from scipy.optimize import linear_sum_assignment

        pools, agreements = self.numbers.goal.pools, dict[int, Array]()
        for node, found in self.posteriors(em, climb.point.vector).items():
            weights = np.concatenate([b.rows.weights for b in em.blocks if node in b.open])
            own = (_standard(meant[node], weights) * weights) @ _standard(found, weights).T
            pool = pools.get(node, node)
            agreements[pool] = agreements.get(pool, 1e-9 * np.eye(len(own))) + own / weights.sum()
        counts, is_changed = dict(climb.point.counts), False
        for node in self.nodes:
            order = linear_sum_assignment(agreements[pools.get(node, node)], maximize=True)[1]
            near = [self.network.nodes[v] for v in (node, *self._children[node])]
            if (np.diff(order) > 0).all() or any(each.definition.is_factored for each in near):
                continue  # a noisy node gives the states their meaning by itself
            is_changed = True
            for variable in filter(counts.__contains__, (node, *self._children[node])):
                axis = self.network.variables[variable].family.index(node)
                counts[variable] = counts[variable].take(order, axis)
        return self.numbers.estimate(counts, climb.point.vector)[0] if is_changed else None


def _level(hidden: Node, child: Node, column: Any) -> Array:
    """Say how far a child's values speak for yes, or else for the hidden node's last state."""
    if not child.states:
        return np.nan_to_num(_ranks(column) - 0.5)
    levels = np.linspace(-0.5, 0.5, len(child.states))
    namesakes = [matching_states(state, hidden.states) for state in child.states]
    if all(len(found) == 1 for found in namesakes):
        own = np.linspace(-0.5, 0.5, len(hidden.states))
        own = -own if hidden.yes == hidden.states[0] else own
        levels = own[[hidden.states.index(found[0]) for found in namesakes]]
    return np.asarray(np.append(levels, 0)[column])


def _ranks(readings: Array) -> Array:
    """Return the share of the readings that lie below each, or NaN for a blank."""
    seen = np.sort(readings[~np.isnan(readings)])
    return np.where(np.isnan(readings), np.nan, seen.searchsorted(readings) / max(1, len(seen)))


def _standard(lines: Array, weights: Array | None = None) -> Array:
    """Give each line a mean of 0 and, unless it is constant, a variance of 1."""
    largest = np.abs(lines).max(axis=1, keepdims=True)
    lines = lines / np.where(largest > 0, largest, 1)
    lines = lines - np.average(lines, axis=1, weights=weights, keepdims=True)
    sds = np.sqrt(np.average(lines**2, axis=1, weights=weights, keepdims=True))
    return np.asarray(lines / np.where(sds > 1e-12, sds, np.inf))
