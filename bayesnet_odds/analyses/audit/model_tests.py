"""Compare each column with its prediction: by itself, and together with each earlier column."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.audit import statistics
from bayesnet_odds.analyses.audit.copies import copies
from bayesnet_odds.analyses.audit.predictions import Predictor
from bayesnet_odds.analyses.audit.result import LEVEL
from bayesnet_odds.analyses.audit.statistics import Residuals, Strata
from bayesnet_odds.analyses.fit.measurements import gaussian_family
from bayesnet_odds.engine.resources.memory import room_left
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.formats.tabular.distinct_rows import Rows
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array

_BLOCK = 2**17  # features times rows, at a time
_BYTES_PER_FEATURE = 16  # in a row, with its prediction
_MOST_COPIERS = 8  # nodes that are tested for copying, at one run of the engine each
_QUARTERS = np.linspace(0, 1, 5)[:, None]


class Verdict(NamedTuple):
    """A test of the `nodes`, as positions: a pair, or one table. The `score` breaks ties."""

    p_value: float
    score: float
    nodes: tuple[int, ...]


class PreparedColumn(NamedTuple):
    """A column made ready for testing, in the rows of its `strata`. All `residuals` must fail."""

    strata: Strata
    residuals: list[Residuals]
    basis: list[Array]


class ModelTests:
    """All the tests of a model on some rows.

    Attributes
    ----------
    pairs, tables
        Worst first, with p-values that are corrected for the length of the list.
    """

    def __init__(self, case: Case, rows: Rows, memory: float | None) -> None:
        self.case, self.network, self.rows = case, case.network, rows
        self.predictor = predictor = Predictor(case, rows, memory)
        count = sum(len(self.network.nodes[position].states) + 2 for position in predictor.order)
        room_left(memory, _BYTES_PER_FEATURE * count * len(rows), "an audit", ", or use fewer rows")
        self.predictions = dict(predictor.predictions())
        self._features: dict[int, Any] = {}
        pairs, tables = list[Verdict](), list[Verdict]()
        for position in track(predictor.order, "Auditing"):
            node = self.network.nodes[position]
            is_prior = node.written is None or (position in predictor.context and not node.parents)
            if not is_prior:  # as a table of cases seldom has the prior's share of each hypothesis
                tables.append(self._table(position))
            if position not in predictor.context:
                pairs += self._pairs(position)
        pairs, self.tables = self._missing_first(pairs), _corrected(tables)
        self.pairs = _corrected(self._with_copies(pairs))

    def _with_copies(self, pairs: list[Verdict]) -> list[Verdict]:
        """See whether a node in or above the worst tables and pairs copies another finding.

        If so, that pair comes before those that it upsets: the copier's and its children's.
        """
        worst = sorted([*self.tables, *_corrected(pairs)[:_MOST_COPIERS]], key=lambda v: v.p_value)
        near = [
            member
            for verdict in worst
            for node in verdict.nodes
            for member in (node, *self.predictor.parents(node))
            if member not in self.predictor.context
        ]
        suspects = list(dict.fromkeys(near))[:_MOST_COPIERS]
        best = max((copy for node in suspects for copy in copies(self, node)), default=None)
        if best is None:
            return pairs
        own = next(pair for pair in pairs if set(pair.nodes) == {best.copier, best.source})
        # That is doubled, as either node of a pair may be the copier.
        p_value = min(own.p_value, 2 * math.exp(-max(best.evidence, 0)))
        if p_value * len(pairs) >= LEVEL:
            return [own._replace(p_value=p_value) if pair is own else pair for pair in pairs]
        found = [Verdict(p_value, math.inf, own.nodes)]
        for pair in pairs:
            if pair is not own:
                is_upset = best.copier in self.network.families[pair.nodes[1]]
                found.append(
                    pair._replace(p_value=max(pair.p_value, p_value)) if is_upset else pair
                )
        return found

    def _missing_first(self, pairs: list[Verdict]) -> list[Verdict]:
        """A missing arrow upsets the other arrows of its two nodes, so put those after it."""
        families, least = self.network.families, dict[int, float]()
        for p_value, _, (a, b) in pairs:
            if a not in families[b] and p_value * len(pairs) < LEVEL:
                least |= {node: min(p_value, least.get(node, 1)) for node in (a, b)}
        for place, (p_value, _, (a, b)) in enumerate(pairs):
            if a in families[b] and (causes := [least[node] for node in (a, b) if node in least]):
                pairs[place] = Verdict(max(p_value, min(causes)), 0.0, (a, b))
        return pairs

    def follows_context(self, position: int) -> bool:
        """Tell whether a node is compared given the hypotheses, as it is unless it causes them."""
        order = self.predictor.order
        return all(order.index(other) < order.index(position) for other in self.predictor.context)

    def strata(self, position: int, without: int | None = None) -> Strata:
        """Group a node's usable rows by hypothesis, and then by its discrete parents."""
        nodes, columns = self.network.nodes, self.rows.columns
        groups = np.zeros(len(self.rows), np.intp)
        for other in self.predictor.context if self.follows_context(position) else ():
            groups = groups * (len(nodes[other].states) + 1) + columns[other] + 1
        parents = [p for p in self.predictor.parents(position) if nodes[p].is_discrete]
        keys = [groups, *[columns[parent] for parent in parents if parent != without]]
        return Strata(np.flatnonzero(self.predictions[position].usable), keys, self.rows.weights)

    def prepared(self, position: int, source: int | None = None) -> PreparedColumn:
        """Prepare to test a node against a `source` that is its parent, or else against any."""
        parents, prediction = self.predictor.parents(position), self.predictions[position]
        node, strata = self.network.nodes[position], self.strata(position, source)
        is_plain = source not in parents and not prediction.is_inferred
        if is_plain and not node.is_discrete:
            return self._of_readings(position, strata)
        if gaussian_family(node) and not prediction.is_inferred:
            # Only means and variances are compared, so that a wrong shape is not laid on the arrow.
            scores = statistics.standard_scores(prediction.chances[1, strata.order])
            return _of_scores(np.array([scores, scores**2]), strata, [])
        if not node.is_discrete and np.array_equal(*prediction.chances):  # as no count's are
            scores = statistics.score_features(prediction.chances[1, strata.order], strata)
            return _of_scores(scores, strata, [])
        seen, chances = self.states(position, strata)
        expected = statistics.calibrated(seen, chances, strata)
        residuals = [_with_freedom(statistics.state_residuals(seen, expected), strata, 1)]
        if not is_plain:  # where small strata bias that, so the model's own chances must fail too
            residuals.append(statistics.state_residuals(seen, chances))
        return PreparedColumn(strata, residuals, [])

    def _of_readings(self, position: int, strata: Strata) -> PreparedColumn:
        """Rank the readings. With all parents known, nothing rests on the node's distributions."""
        predictor, linked = self.predictor, self.network.linked_measurements.get(position, ())
        basis = strata.basis([predictor.on_scale(parent)[strata.rows] for parent in linked])
        values = predictor.on_scale(position)[strata.rows]
        values = strata.centred(values, strata.weights, basis) if basis else values
        return _of_scores(statistics.score_features(values, strata), strata, basis)

    def states(self, position: int, strata: Strata) -> tuple[Array, Array]:
        """Return the states seen, as 0 and 1, and their chances.

        A reading's state is its quarter of the distribution. A count may span several.
        """
        chances = self.predictions[position].chances[:, strata.order]
        if self.network.nodes[position].is_discrete:
            is_seen = self.rows.columns[position][strata.rows] == np.arange(len(chances))[:, None]
            return is_seen.astype(float), chances
        low, high = np.minimum(chances[0], 1 - 1e-9), chances[1]
        seen = np.diff(np.clip((_QUARTERS - low) / np.maximum(high - low, 1e-12), 0, 1), axis=0)
        return seen, np.full_like(seen, 1 / len(seen))

    def _pairs(self, position: int) -> Iterator[Verdict]:
        """Test a node against the findings before it, and add it to those for the next."""
        earlier, parents = list(self._features), self.predictor.parents(position)
        self._features[position] = self._features_of(position).astype(np.float32)
        if not self.predictions[position].usable.any():
            yield from (Verdict(1.0, 0.0, (source, position)) for source in earlier)
            return
        column = self.prepared(position)
        others, step = [p for p in earlier if p not in parents], 1 + _BLOCK // 4 // len(self.rows)
        for start in range(0, len(others), step):
            yield from self._against(position, column, others[start : start + step])
        for parent in filter(parents.__contains__, earlier):
            yield from self._against(position, self.prepared(position, parent), [parent])

    def _features_of(self, position: int) -> Array:
        node, column = self.network.nodes[position], self.rows.columns[position]
        if node.is_discrete:
            features = statistics.state_features(len(node.states))
            return np.asarray(np.where(column >= 0, features[:, column], np.nan))
        features, filled = np.full((2, len(column)), np.nan), self.rows.has(position)
        whole = Strata(np.flatnonzero(filled), [np.zeros(len(column))], self.rows.weights)
        features[0, whole.rows] = whole.normal_scores(column[whole.rows])
        usable, chances, _ = self.predictions[position]
        features[1, usable] = np.abs(chances.mean(axis=0) - 0.5)
        return features

    def _against(
        self, position: int, column: PreparedColumn, sources: Sequence[int]
    ) -> Iterator[Verdict]:
        strata, parts = column.strata, [self._features[source] for source in sources]
        features = np.concatenate(parts).take(strata.rows, axis=1).astype(float)
        starts = np.cumsum([0, *map(len, parts[:-1])]).tolist()
        found = [
            statistics.verdicts(statistics.related(each, features, strata, column.basis), starts)
            for each in column.residuals
        ]
        p_values, scores = np.max(found, axis=0)[0].tolist(), np.min(found, axis=0)[1].tolist()
        return map(Verdict, p_values, scores, [(source, position) for source in sources])

    def _table(self, position: int) -> Verdict:
        """Test each state's count in each stratum."""
        if not self.predictions[position].usable.any():
            return Verdict(1.0, 0.0, (position,))
        strata = self.strata(position)
        seen, chances = self.states(position, strata)
        if ((seen > 0) & (chances == 0)).any():
            return Verdict(0.0, np.inf, (position,))
        sums = strata.sums(np.array(statistics.state_residuals(seen, chances)) * strata.weights)
        (p_value,), (score,) = statistics.verdicts(sums.transpose(0, 2, 1)[:, :, None], [0])
        return Verdict(float(p_value), float(score), (position,))


def _of_scores(scores: Array, strata: Strata, basis: list[Array]) -> PreparedColumn:
    residuals = _with_freedom(statistics.score_residuals(scores, strata), strata, 1 + len(basis))
    return PreparedColumn(strata, [residuals], basis)


def _with_freedom(residuals: Residuals, strata: Strata, fitted: int) -> Residuals:
    errors, variances, jumps = residuals
    freedom = strata.freedom(fitted)
    return Residuals(errors * (freedom > 0), variances * freedom, jumps * freedom)


def _corrected(verdicts: list[Verdict]) -> list[Verdict]:
    verdicts.sort(key=lambda verdict: (verdict.p_value, -verdict.score))
    p_values = statistics.holm(np.array([verdict.p_value for verdict in verdicts])).tolist()
    return [v._replace(p_value=p) for v, p in zip(verdicts, p_values, strict=True)]


def failed(verdicts: Sequence[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.p_value < LEVEL]
