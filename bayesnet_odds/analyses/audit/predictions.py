"""What the model expects of each column, given the columns before it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.fit.measurements import gaussian_family
from bayesnet_odds.engine import Cases, Problem, log_joint
from bayesnet_odds.formats.tabular.distinct_rows import Mask, Rows
from bayesnet_odds.inference.active_paths import hypothesis_nodes, unknowns_by_node
from bayesnet_odds.inference.d_separation import ancestors
from bayesnet_odds.inference.joint import cases_at_once
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array

_MOST_COMBINATIONS = 64  # of the inferred parents, for a node's own rows to be mixed
_MOST_ENTRIES = 2**16  # in the whole table of a noisy node, for it to be worked out
_CANDIDATES, _SPARE = 24, 2  # readings weighed in place of one, and how many lie past each end


class Prediction(NamedTuple):
    """What is expected of one column, in the rows that are `usable`.

    Attributes
    ----------
    chances
        For a discrete node, the probability of each state, by (state, usable row). For a
        measurement there are two lines: the chance of less than its reading, and of no more.
    is_inferred
        Whether that rests on other tables than the node's own.
    """

    usable: Mask
    chances: Array
    is_inferred: bool


def context_of(case: Case) -> list[str]:
    """Return the nodes given which findings are compared: the case's, or the one with the role."""
    roles = case.network.with_role("hypothesis")
    return hypothesis_nodes(case) or ([] if roles[1:] else roles)


class Predictor:
    """Predicts the columns of some rows, with the case's `given` holding in all of them.

    A row in which a parent is blank is passed over, as that needs only the node's own table to be
    right. But a parent is inferred if it is a hypothesis, or if most rows would be lost.

    Attributes
    ----------
    order
        The nodes that have columns, as positions: parents first, and the `context` early.
    context
        Those of them that the hypotheses are about.
    """

    def __init__(self, case: Case, rows: Rows, memory: float | None) -> None:
        import networkx as nx

        self.case, self.network, self.rows, self.memory = case, case.network, rows, memory
        names, early = self.network.names, set(ancestors(case.network, context_of(case)))
        order = nx.lexicographical_topological_sort(
            self.network.graph, key=lambda name: names[name] - len(names) * (names[name] in early)
        )
        self.order = [names[name] for name in order if names[name] in rows.columns]
        self.context = [names[name] for name in context_of(case) if names[name] in rows.columns]
        self._ranks = {position: rank for rank, position in enumerate(self.order)}
        # What is given may tell of a node, and a counted constant ties it to its other users.
        self._tied = {names[name] for name in unknowns_by_node(self.network)}
        self._tied.update(ancestors(self.network, case.given))

    def parents(self, position: int) -> list[int]:
        """Return those of a node's parents that have columns."""
        return [parent for parent in self.network.families[position][:-1] if parent in self._ranks]

    def predictions(self) -> Iterator[tuple[int, Prediction]]:
        """Yield each node's. Those with the same inferred parents share one run of the engine."""
        sharing = defaultdict[tuple[int, ...], dict[int, Mask]](dict)
        alone = []
        for position in self.order:
            usable, inferred = self._inferred(position)
            if not self._can_mix(position, inferred):
                alone.append((position, usable))
            else:
                sharing[inferred][position] = usable
        for position, usable in reversed(alone):  # the costliest first, so a refusal comes at once
            yield position, self._by_engine(position, usable)
        for inferred, members in sharing.items():
            posteriors = self._posteriors(list(members), inferred)
            for (position, usable), posterior in zip(members.items(), posteriors, strict=True):
                usable = usable & posterior.any(axis=0)
                chances = self._mixed(position, usable, inferred, posterior[:, usable])
                yield position, Prediction(usable, chances, bool(inferred))

    def at_most(self, position: int, cut: float, usable: Mask) -> Array | None:
        """Return a measurement's chance of being at most a cut, if its own rows can give that."""
        _, inferred = self._inferred(position)
        if not self._can_mix(position, inferred):
            return None
        (posterior,) = self._posteriors([position], inferred)
        return np.asarray(self._mixed(position, usable, inferred, posterior[:, usable], cut)[1])

    def given_the_rest(self, position: int, rows: Any) -> Array:
        """Return the chance of each of a node's states in some rows, given every other column."""
        others = {p: self.rows.columns[p][rows] for p in self.order if p != position}
        return _shares(self._run(others, len(rows), [0] * len(others), 1, [position])[0].T)

    def _inferred(self, position: int) -> tuple[Mask, tuple[int, ...]]:
        """Return the rows to use for a node, and the parents that are blank in some of them."""
        rows, filled = self.rows, self.rows.has(position)
        parents, usable = self.network.families[position][:-1], filled
        for parent in self.parents(position):
            usable = usable if parent in self.context else usable & rows.has(parent)
        if 2 * rows.weights[usable].sum() < rows.weights[filled].sum():
            usable = filled
        blank = [p for p in parents if p not in rows.columns or (usable & ~rows.has(p)).any()]
        return usable, tuple(sorted(blank))

    def _can_mix(self, position: int, inferred: Sequence[int]) -> bool:
        nodes, family = self.network.nodes, self.network.families[position]
        entries = math.prod(len(nodes[member].states) for member in family)
        is_large = nodes[position].definition.is_factored and entries > _MOST_ENTRIES
        if is_large or position in self._tied:
            return False
        combinations = math.prod(len(nodes[parent].states) for parent in inferred)
        return all(nodes[p].is_discrete for p in inferred) and combinations <= _MOST_COMBINATIONS

    def _posteriors(self, members: list[int], inferred: Sequence[int]) -> Array:
        """Return P(inferred | the columns before a member), by (member, combination, row)."""
        if not inferred:
            return np.broadcast_to(1.0, (len(members), 1, len(self.rows)))
        ranks = [self._ranks[member] for member in members]
        columns = {position: self.rows.columns[position] for position in self.order[: ranks[-1]]}
        first_rows = np.searchsorted(ranks, np.arange(ranks[-1]), "right").tolist()
        logs = self._run(columns, len(self.rows), first_rows, len(members), inferred)
        return _shares(logs.transpose(0, 2, 1))

    def _mixed(
        self,
        position: int,
        usable: Mask,
        inferred: Sequence[int],
        shares: Array,
        cut: float | None = None,
    ) -> Array:
        """Average a node's own rows over the combinations of its inferred parents."""
        network, node = self.network, self.network.nodes[position]
        parents = [p for p in network.families[position][:-1] if network.nodes[p].is_discrete]
        states: dict[int, Any] = {p: self.rows.columns[p][usable] for p in self.parents(position)}
        total = np.zeros((len(node.states) or 2, shares.shape[1]))
        combinations = np.ndindex(*[len(network.nodes[parent].states) for parent in inferred])
        for combination, share in zip(combinations, shares, strict=True):
            states.update(zip(inferred, combination, strict=True))
            cells = tuple([states[parent] for parent in parents])
            if node.is_discrete:
                table = (
                    node.table if node.written is not None else network.variables[position].table
                )
                total += np.atleast_2d(table[cells]).T * share
            else:
                lines = np.asarray(network.variables[position].owners)[cells]
                lines = np.broadcast_to(lines, len(share))
                total += self._tails(position, usable, lines, cut) * share
        return total

    def _tails(self, position: int, usable: Mask, lines: Any, cut: float | None) -> Array:
        """Return the chance of less than each reading or else a `cut`, and of no more."""
        network, readings = self.network, self.rows.columns[position][usable]
        readings = readings if cut is None else np.full(len(readings), cut)
        tails = np.empty((2, len(readings)))
        for line in np.unique(lines).tolist():
            row, some = network.nodes[position].rows[line], lines == line
            first, *others = row.arguments
            for parent, slope, _ in row.slopes:
                first = first + slope * self.on_scale(network.names[parent])[usable][some]
            row = row._replace(arguments=(first, *others))
            tails[:, some] = row.scipy("cdf", readings[some])
            if row.family.is_count:
                tails[0, some] = row.scipy("cdf", readings[some] - 1)
        return tails

    def on_scale(self, position: int) -> Array:
        """Return a measurement's readings or, if it is lognormal, their logarithms."""
        readings = self.rows.columns[position]
        return np.log(np.maximum(readings, 1e-300)) if self._is_log(position) else readings

    def _is_log(self, position: int) -> bool:
        return gaussian_family(self.network.nodes[position]) == "lognormal"

    def _by_engine(self, position: int, usable: Mask) -> Prediction:
        """Ask for each state or, of a measurement, for readings evenly spaced around the real one.

        Given where it falls between two marks, a reading is one of those, in proportion to their
        densities. So the chances are exact, however coarse the spacing.
        """
        node, count = self.network.nodes[position], int(usable.sum())
        earlier = {p: self.rows.columns[p][usable] for p in self.order[: self._ranks[position]]}
        if not count:
            return Prediction(usable, np.zeros((len(node.states) or 2, 0)), True)
        if node.is_discrete:
            chances = _shares(self._run(earlier, count, [0] * len(earlier), 1, [position])[0].T)
        else:
            readings = self.on_scale(position)[usable]
            step = np.ptp(readings) / (_CANDIDATES - 2 * _SPARE) or 1.0
            step = math.ceil(step) if node.rows[0].family.is_count else step
            own = (readings - readings.min()) // step + _SPARE
            offsets = np.arange(_CANDIDATES)[:, None] - own
            marks = readings + step * offsets
            columns = {p: np.repeat(column, _CANDIDATES) for p, column in earlier.items()}
            columns[position] = (np.exp(marks) if self._is_log(position) else marks).T.ravel()
            logs = self._run(columns, marks.size, [0] * len(columns), 1, []).reshape(count, -1).T
            shares = _shares(logs + marks if self._is_log(position) else logs)
            chances = np.array(
                [(shares * side).sum(axis=0) for side in (offsets < 0, offsets <= 0)]
            )
        is_possible, usable = chances.any(axis=0), usable.copy()
        usable[usable] = is_possible
        return Prediction(usable, chances[:, is_possible], True)

    def _run(
        self,
        columns: Mapping[int, Any],
        rows: int,
        first_rows: list[int],
        prefixes: int,
        outputs: Sequence[int],
    ) -> Array:
        """Return ln P(a row's findings in a prefix, outputs), by (prefix, row, combination)."""
        network, parts = self.network, []
        size = cases_at_once(network, prefixes)
        for start in range(0, rows, size):
            problem, count = Problem(network), min(size, rows - start)
            problem.observe(self.case.given)
            problem.outputs, variants = list(outputs), np.zeros((len(columns), count), np.intp)
            for line, (position, column) in zip(variants, columns.items(), strict=True):
                line[:] = problem.observe_column(position, column[start : start + size])
            batch = Cases(len(self.case.given), variants, first_rows, 0, prefixes)
            parts.append(log_joint(problem, batch, self.memory).reshape(prefixes, count, -1))
        return np.concatenate(parts, axis=1)


def _shares(logs: Array) -> Array:
    """Turn logarithms into probabilities along the last axis but one, or into all 0."""
    weights = np.exp(logs - np.maximum(logs.max(axis=-2, keepdims=True), -1e300))
    return np.asarray(weights / np.maximum(weights.sum(axis=-2, keepdims=True), 1))
