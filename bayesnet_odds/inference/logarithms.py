"""Arithmetic on base-10 logarithms of probabilities and odds."""

import math
from collections.abc import Sequence

import numpy as np

from bayesnet_odds.model.frozen import Array

LN10 = math.log(10)


def nan_to_none(value: float) -> float | None:
    """Turn the NaN of ``inf - inf`` into ``None``."""
    return None if value != value else value


def probability(logit: float | None) -> float | None:
    """Return the probability whose odds are ``10 ** logit``."""
    if logit is None:
        return None
    lesser: float = 10.0 ** -abs(logit)
    return 1 / (1 + lesser) if logit >= 0 else lesser / (1 + lesser)


def log_shares(logit: float | Array) -> Array:
    """Return ln of the probabilities for and against, at odds of ``10 ** logit``."""
    return np.asarray(-np.logaddexp(0, np.array([-logit, logit]) * LN10))


def logits_of(logs: Sequence[float]) -> list[float]:
    """Return log10 of each term over the sum of the others, given their log10."""
    natural = np.array([-np.inf, *logs, -np.inf]) * LN10
    before = np.logaddexp.accumulate(natural)[:-2]
    after = np.logaddexp.accumulate(natural[::-1])[::-1][2:]
    with np.errstate(invalid="ignore"):  # NaN, if every term is 0
        return list(((natural[1:-1] - np.logaddexp(before, after)) / LN10).tolist())


def log10_sum(a: Array, b: Array) -> Array:
    """Return ``log10(10**a + 10**b)``."""
    return np.asarray(np.logaddexp(a * LN10, b * LN10) / LN10)


def conditionals(prefixes: list[float]) -> list[float | None]:
    """Return log10 P(step | earlier steps), which rounding must not lift above 0."""
    differences = map(float.__sub__, prefixes[1:], prefixes)
    return [None if d != d else 0.0 if 0 < d < 1e-11 else d for d in differences]
