"""The numbers that differ between classes: each table's rows, and each measurement's intercepts.

They maximise

    ln P(classes | findings) + likelihood_weight * ln P(findings | classes) - ridge * differences²

The second term alone would give the frequencies and means of the data. Where findings overlap in
ways that the arrows miss, those count the same evidence twice, and the first term corrects that.
The third shrinks the differences between classes. Cross-validation chooses the two multipliers.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.learn.arrows import Family, families_of
from bayesnet_odds.analyses.learn.sample import Codes, Column, Sample, folds_of, spread
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.model.frozen import Array


class Setting(NamedTuple):
    likelihood_weight: float
    ridge: float


SETTINGS = [
    *[Setting(1.0, ridge) for ridge in (0.25, 4.0, 64.0, 1024.0)],
    *[Setting(0.1, ridge) for ridge in (16.0, 2.0)],
    *[Setting(0.02, ridge) for ridge in (8.0, 2.0, 0.5, 0.1)],
]
"""In order of preference: the first keeps nearest to the data's own frequencies and means."""

_FOLDS = 5
_ENOUGH_HELD_BACK = 4000  # rows, after which no more folds are tried


class Design(NamedTuple):
    """Some rows as design matrices: their cell of each table, and their standard residuals."""

    classes: Codes
    cells: Any
    residuals: Array
    is_read: Array


class _Estimator:
    """All the tables as one array by (cell, class), and the intercepts by (measurement, class)."""

    def __init__(self, sample: Sample, families: Sequence[Family]) -> None:
        from scipy import sparse

        self.class_count = len(sample.target.states)
        self.tables = [family for family in families if family.column.states]
        self.measurements = [family for family in families if not family.column.states]
        shapes = [_shape(family) for family in self.tables]
        self.starts = np.cumsum([0, *[height * width for height, width in shapes]])
        widths = np.array([width for height, width in shapes for _ in range(height)], np.intp)
        self.row_starts = widths.cumsum() - widths
        self.row_of_cell = np.repeat(np.arange(len(widths)), widths)
        blocks = [np.zeros((0, 0)), *map(_effects, self.tables)]
        self.effects = sparse.block_diag([sparse.coo_array(block) for block in blocks], "csr")
        self.pseudo_counts = np.concatenate([[], *map(_pseudo_counts, self.tables)])
        self.centres = np.array([np.nanmean(family.residuals()) for family in self.measurements])
        self.penalty = _penalty(self.measurements, sample.target.codes)
        self.rows = self.rows_of(sample)
        sizes = np.bincount(self.rows.classes, minlength=self.class_count).clip(0.5)
        self.prior = sizes / sizes.sum()

    def rows_of(self, sample: Sample) -> Design:
        from scipy import sparse

        classes, columns = sample.target.codes, {column.name: column for column in sample.columns}
        cells = np.empty((len(classes), len(self.tables)), np.int32)
        counts_in = _rows_that_count(self.tables, columns)
        for place, family in enumerate(table.in_rows(columns) for table in self.tables):
            above = family.parent.codes * len(family.column.states) if family.parent else 0
            cell = self.starts[place] + above + family.column.whole.codes
            cells[:, place] = np.where(counts_in[family.column.name], cell, -1)
        ends = np.append(0, (cells >= 0).sum(axis=1).cumsum())
        shape = len(classes), self.starts[-1]
        marks = sparse.csr_array((np.ones(ends[-1]), cells[cells >= 0], ends), shape)
        residuals = np.empty((len(classes), len(self.measurements)))
        for place, family in enumerate(self.measurements):
            residuals[:, place] = (
                family.in_rows(columns).residuals() - self.centres[place]
            ) / family.sd
        is_read = ~np.isnan(residuals)
        return Design(classes, marks, np.nan_to_num(residuals, copy=False), is_read.astype(float))

    def unpacked(self, numbers: Array) -> tuple[Array, Array, Array]:
        """Split a vector into what classes share in each cell, their effects, and intercepts."""
        shared, rest = np.split(numbers, [self.starts[-1]])
        effects, intercepts = np.split(rest.reshape(-1, self.class_count), [self.effects.shape[1]])
        return shared, effects, intercepts

    def log_tables(self, numbers: Array) -> Array:
        shared, effects, _ = self.unpacked(numbers)
        logits = shared[:, None] + self.effects @ effects
        logits -= np.maximum.reduceat(logits, self.row_starts)[self.row_of_cell]
        return np.asarray(logits - np.log(self._row_totals(np.exp(logits))))

    def _row_totals(self, cells: Array) -> Array:
        return np.asarray(np.add.reduceat(cells, self.row_starts)[self.row_of_cell])

    def fitted(self, setting: Setting, start: Array | None = None) -> Array:
        """Return the best numbers, by the objective at the top of this module."""
        from scipy.optimize import minimize

        rows, (weight, ridge) = self.rows, setting
        truth, prior = np.eye(self.class_count)[rows.classes], self.prior
        by_cell, to_effects = rows.cells.T, self.effects.T
        counts = by_cell @ truth + self.pseudo_counts[:, None] * prior * self.class_count
        sums, sizes = rows.residuals.T @ truth, rows.is_read.T @ truth + 1e-3
        # Numbers are scaled by a guess at their curvature, which saves most of the iterations.
        scale = (
            _packed(
                (weight + 0.02) * counts.sum(axis=1),
                (weight + 0.05) * (to_effects.power(2) @ counts) + ridge,
                (weight + 0.05) * sizes + ridge * self.penalty.diagonal()[:, None],
            )
            ** -0.5
        )

        def loss(scaled: Array) -> tuple[float, Array]:
            _, effects, intercepts = self.unpacked(numbers := scaled * scale)
            tables = self.log_tables(numbers)
            logs = _log_posteriors(rows, prior, tables, intercepts)
            surprise = truth - np.exp(logs)
            pull = self.penalty @ (intercepts - intercepts.mean(axis=1, keepdims=True))
            value = (
                (truth * logs).sum()
                + weight
                * ((counts * tables).sum() - ((sums - sizes * intercepts) ** 2 / sizes).sum() / 2)
                - ridge * ((effects**2).sum() + (intercepts * pull).sum()) / 2
            )
            by_logit = by_cell @ surprise + weight * counts
            by_logit -= np.exp(tables) * self._row_totals(by_logit)
            by_intercept = rows.residuals.T @ surprise - intercepts * (rows.is_read.T @ surprise)
            slopes = _packed(
                by_logit.sum(axis=1),
                to_effects @ by_logit - ridge * effects,
                by_intercept + weight * (sums - sizes * intercepts) - ridge * pull,
            )
            return -value, -slopes * scale

        if start is None:
            start = np.zeros(len(scale))
            start[: len(counts)] = np.log(counts.sum(axis=1))
        options = {"maxiter": 300, "gtol": 0.01, "ftol": 1e-8}
        found = minimize(loss, start / scale, method="L-BFGS-B", jac=True, options=options)
        return np.asarray(found.x * scale)

    def log_losses(self, rows: Design, numbers: Array) -> Array:
        """Return -ln P(the true class) in each of some rows."""
        logs = _log_posteriors(
            rows, self.prior, self.log_tables(numbers), self.unpacked(numbers)[2]
        )
        return np.asarray(-logs[np.arange(len(logs)), rows.classes])

    def by_name(self, numbers: Array) -> dict[str, Array]:
        """Return each table by (class, parent's state, state), and the intercepts by class."""
        tables, found = np.exp(self.log_tables(numbers)), {}
        for family, start, stop in zip(self.tables, self.starts, self.starts[1:], strict=False):
            found[family.column.name] = tables[start:stop].T.reshape(-1, *_shape(family))
        intercepts = self.unpacked(numbers)[2]
        for family, centre, own in zip(self.measurements, self.centres, intercepts, strict=True):
            found[family.column.name] = centre + family.sd * own
        return found


def best_setting(sample: Sample, rng: np.random.Generator) -> Setting:
    """Return the first setting that predicts about as well as any, on rows held back.

    That is to within half a standard error. Arrows are chosen afresh in each fold, or those
    that fit by chance would seem to predict.
    """
    folds = folds_of(sample.target.codes, _FOLDS, rng)
    used = np.unique(folds)[: math.ceil(_FOLDS * _ENOUGH_HELD_BACK / len(sample))]
    losses = np.zeros((len(SETTINGS), len(sample)))
    for fold in track(used.tolist(), "Choosing how far to shrink"):
        kept, held = sample.rows(np.flatnonzero(folds != fold)), np.flatnonzero(folds == fold)
        if families := families_of(kept):
            estimator, numbers = _Estimator(kept, families), None
            rows = estimator.rows_of(sample.rows(held))
            for place, setting in enumerate(track(SETTINGS, "Choosing how far to shrink")):
                numbers = estimator.fitted(setting, numbers)
                losses[place, held] = estimator.log_losses(rows, numbers)
    losses = losses[:, np.isin(folds, used)]
    gaps = losses - losses[losses.sum(axis=1).argmin()]
    errors = gaps.std(axis=1) / math.sqrt(gaps.shape[1])
    if len(sample) < 2 * len(sample.columns):  # where a fold is easily fooled, shrink if in doubt
        near = itertools.compress(SETTINGS, gaps.mean(axis=1) <= errors)
        return max(near, key=lambda setting: setting.ridge)
    return next(itertools.compress(SETTINGS, gaps.mean(axis=1) <= errors / 2))


def estimated(sample: Sample, families: Sequence[Family], setting: Setting) -> dict[str, Array]:
    """Return the numbers of each finding, as in `_Estimator.by_name`."""
    if not families:
        return {}
    estimator = _Estimator(sample, families)
    return estimator.by_name(estimator.fitted(setting))


def _rows_that_count(tables: Sequence[Family], columns: Mapping[str, Column]) -> dict[str, Any]:
    """Return where each table counts: in the rows that have its finding, or one below it.

    A stand-in was drawn given the class. Were its own table left out of such a row, its child's
    would be bent to make up for that.
    """
    parents = {table.column.name: table.parent.name for table in tables if table.parent}
    found = {table.column.name: columns[table.column.name].is_seen for table in tables}
    for name, rows in found.items():
        while (name := parents.get(name, "")) and (rows & ~found[name]).any():
            found[name] |= rows
    return found


def _log_posteriors(rows: Design, prior: Array, tables: Array, intercepts: Array) -> Array:
    logs = rows.cells @ tables + rows.residuals @ intercepts - rows.is_read @ (intercepts**2 / 2)
    logs = np.ascontiguousarray(logs.T) + np.log(prior)[:, None]  # sums over classes are faster so
    logs -= logs.max(axis=0)
    return np.asarray(logs - np.log(np.exp(logs).sum(axis=0))).T


def _packed(*parts: Array) -> Array:
    return np.concatenate([part.ravel() for part in parts])


def _shape(family: Family) -> tuple[int, int]:
    return len(family.parent.states) if family.parent else 1, len(family.column.states)


def _effects(family: Family) -> Any:
    """Return how a class's effects add to the logit of each cell of a table."""
    from scipy import sparse

    height, width = _shape(family)
    by_state = np.eye(width)
    if family.column.cuts and width > 2:  # neighbouring ranges are shrunk towards each other
        steps = np.tri(width, width - 1, -1)
        by_state = steps - steps.mean(axis=0)
    parts = [sparse.csr_array(np.tile(by_state, (height, 1)))]
    if family.parent:  # an effect that depends on the parent's state is shrunk harder
        parts.append(sparse.eye_array(height * width) / 2)
    return sparse.hstack(parts)


def _pseudo_counts(family: Family) -> Array:
    """Spread one imagined case over each row of a table, as the whole column is spread."""
    height, width = _shape(family)
    counts = np.bincount(family.column.codes + 1, minlength=width + 1)[1:] + 1.0
    return np.tile(counts / counts.sum(), height)


def _penalty(families: Sequence[Family], classes: Codes) -> Array:
    """Return the matrix that turns intercepts into the squared slopes of the log odds.

    Each slope is by a reading in standard deviations, as in a ridge logistic regression.
    """
    places = {family.column.name: place for place, family in enumerate(families)}
    slopes, spreads = np.eye(len(families)), np.empty(len(families))
    for place, family in enumerate(families):
        slopes[place, [places[parent.name] for parent in family.measured]] = -family.slopes
        slopes[place] /= family.sd
        is_seen = family.column.is_seen
        spreads[place] = spread(family.column.values[is_seen], classes[is_seen])
    slopes *= spreads
    return slopes @ slopes.T
