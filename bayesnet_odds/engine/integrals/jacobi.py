"""Gauss-Jacobi rules, which average a polynomial over a beta distribution exactly; and draws.

``scipy.special.roots_jacobi`` overflows once a study has a thousand observations, and gives a rare
rate only to within 1e-16. Here every point and weight keeps its own digits, however small it is,
and many distributions are done at once.
"""

import numpy as np

from bayesnet_odds.model.frozen import Array

_LEAST = np.finfo(float).tiny


def beta_rule(a: Array, b: Array, count: int) -> tuple[Array, Array, Array]:
    """Return `count` points x for each Beta(a, b), their complements 1 - x, and ln of the weights.

    The points are on a new last axis. The rule is exact up to the degree ``2 * count - 1``.
    """
    x, rest = _points(a, b, count), _points(b, a, count)[..., ::-1]
    nearer_zero = np.where((a <= b)[..., None], x, rest)
    gaps = np.abs(nearer_zero[..., None] - nearer_zero[..., None, :]) + np.eye(count)
    gaps = np.maximum(gaps, _LEAST)  # past 1e30 observations, doubles cannot tell the points apart
    # A weight is in proportion to 1 / (x (1 - x) P'(x)^2), where P has the points as its roots.
    logs = -np.log(x) - np.log(rest) - 2 * np.log(gaps).sum(axis=-1)
    return x, rest, logs - np.logaddexp.reduce(logs, axis=-1, keepdims=True)


def dirichlet_draws(parameters: Array, count: int, rng: np.random.Generator) -> Array:
    """Draw rows in which only a parameter of 0 gives a 0, as that would rule findings out."""
    # Gamma(a + 1) times U^(1/a) is Gamma(a), and in logarithms it cannot underflow.
    with np.errstate(divide="ignore"):
        logs = np.log(rng.standard_gamma(parameters + 1, (count, len(parameters))))
        logs -= rng.standard_exponential(logs.shape) / parameters
    logs -= np.logaddexp.reduce(logs, axis=1, keepdims=True)
    return np.asarray(np.maximum(np.exp(logs), 1e-300) * (parameters > 0))


def _points(a: Array, b: Array, count: int) -> Array:
    """Return the eigenvalues of the Jacobi matrix (Golub and Welsch, 1969), ascending.

    They are the squared singular values of its bidiagonal factor, which LAPACK finds to full
    relative precision.
    """
    a, b, k = a[..., None], b[..., None], np.arange(1, count)
    size = a + b + 2 * (k - 1)
    factor = np.zeros((*a.shape[:-1], count, count))
    factor[..., :1, 0] = a / (a + b)
    factor[..., k, k] = (a + k) / (size + 1) * (a + b + (k - 1)) / (size + 2)
    factor[..., k - 1, k] = k / size * (b + (k - 1)) / (size + 1)
    values = np.linalg.svd(np.sqrt(factor), compute_uv=False)[..., ::-1]
    return np.asarray(np.maximum(values**2, _LEAST))
