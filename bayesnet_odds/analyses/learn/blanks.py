"""Stand-ins for blanks, so that a finding still counts in a row where its parent was not seen."""

from dataclasses import replace

import numpy as np

from bayesnet_odds.analyses.learn.sample import Column, Sample
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.model.frozen import Array

_SWEEPS = 8
_MOST_INDICATORS = 400  # over all columns, beyond one for each


def with_stand_ins(sample: Sample, rng: np.random.Generator) -> Sample:
    """Draw each blank given the rest of its row and the class, by chained regressions."""
    blanks = [np.flatnonzero(~column.is_seen) for column in sample.columns]
    if not any(map(len, blanks)):
        return sample
    columns = [replace(c, values=_from_other_rows(c, rng)) for c in sample.columns]
    encoded = [_Encoded(column, len(columns)) for column in (*columns, sample.target)]
    ends = np.cumsum([0, *[part.width for part in encoded]])
    features = np.empty((len(sample), ends[-1]), np.float32)
    for part, start in zip(encoded, ends, strict=False):
        features[:, start : start + part.width] = part.features(part.column.values)
    for _ in track(range(_SWEEPS), "Allowing for blanks"):
        products = (features.T @ features).astype(float)
        # A ridge of one row for each feature keeps a wide table from being fitted exactly.
        ridge = 0.1 * ends[-1] * products.diagonal() / len(sample) + 1e-4 * len(sample)
        precision = np.linalg.inv(products + np.diag(ridge))
        for part, rows, start in zip(encoded, blanks, ends, strict=False):
            if len(rows):
                own = slice(start, start + part.width)
                errors = np.linalg.solve(precision[own, own], precision[own]).T
                expected = features[rows, own] - features[rows] @ errors.astype(np.float32)
                variance = errors[:, 0] @ products @ errors[:, 0] / len(sample)
                part.column.values[rows] = part.drawn(expected, max(variance, 0.0), rng)
                features[rows, own] = part.features(part.column.values[rows])
    pairs = zip(sample.columns, columns, strict=True)
    return Sample(sample.target, tuple([replace(c, stand_ins=whole.values) for c, whole in pairs]))


def _from_other_rows(column: Column, rng: np.random.Generator) -> Array:
    is_seen = column.is_seen
    if is_seen.all():
        return column.values
    values = column.values.copy()
    values[~is_seen] = rng.choice(values[is_seen], int((~is_seen).sum()))
    return values


class _Encoded:
    """A column as centred features: a standard score, or indicators of its commonest states."""

    def __init__(self, column: Column, column_count: int) -> None:
        self.column = column
        self.mean, self.sd = column.values.mean(), column.values.std()
        self.width = 1
        if column.states:
            self.shares = np.bincount(column.codes, minlength=len(column.states)) / len(
                column.values
            )
            self.width = min(len(column.states) - 1, 1 + _MOST_INDICATORS // column_count) or 1
            self.commonest = np.argsort(-self.shares, kind="stable")[: self.width]

    def features(self, values: Array) -> Array:
        if self.column.states:
            return np.asarray((values[:, None] == self.commonest) - self.shares[self.commonest])
        return np.asarray((values[:, None] - self.mean) / self.sd)

    def drawn(self, expected: Array, variance: float, rng: np.random.Generator) -> Array:
        """Draw values whose features are `expected` on average."""
        if not self.column.states:
            return np.asarray(self.mean + self.sd * rng.normal(expected[:, 0], variance**0.5))
        common = (expected + self.shares[self.commonest]).clip(0)
        rare = self.shares.copy()
        rare[self.commonest] = 0
        chances = (1 - common.sum(axis=1, keepdims=True)).clip(1e-9) * rare / (rare.sum() or 1)
        chances[:, self.commonest] = common
        totals = chances.cumsum(axis=1)
        return np.asarray((totals < rng.random((len(totals), 1)) * totals[:, -1:]).sum(axis=1))
