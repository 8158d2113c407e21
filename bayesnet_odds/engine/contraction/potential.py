"""Potentials, and the one operation on them: multiply two and sum some variables out.

Nothing here can underflow. Each potential carries a bound, its *dynamic range*, on how many powers
of ten lie between 1 and any entry other than 0. While two ranges add up to less than a double
holds, the product is a plain ``matmul``. When they do not, the sides are measured and rescaled.
If they are still too wide, the product is taken in logarithms. So a zero is always a true zero.
"""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from bayesnet_odds.engine.batch import Batch, Key
from bayesnet_odds.engine.contraction import matrices
from bayesnet_odds.model.frozen import Array

MOST_DYNAMIC_RANGE = 290.0
LOGARITHMS = math.inf
"""The dynamic range of a potential whose values are natural logarithms."""

_TALL, _TINY = 32, 256  # matrices in a stack, and products in each, for einsum to beat matmul
_WORTH_COPYING = 2048  # products in all


@dataclass(slots=True)
class Potential:
    """An array with axes (variant, variables...), standing for ``values * exp(scale)``."""

    variables: list[int]
    values: Array
    dynamic_range: float
    key: Key | None = None
    scale: Array | None = None  # for each variant, or one for them all

    def logs_along(self, variables: Sequence[int]) -> Array:
        """Return the natural logarithm of every entry, with the axes in a given order."""
        values = self.values.transpose(0, *[self.variables.index(v) + 1 for v in variables])
        logs = _as_logs(values, self.dynamic_range)
        if self.scale is None:
            return logs
        return logs + self.scale.reshape(-1, *[1] * len(self.variables))


def contract(a: Potential, b: Potential, keep: Set[int], batch: Batch) -> Potential:
    """Multiply two potentials, and sum out the variables they share that are not in `keep`."""
    # The larger side goes on the right, where its fastest axes stay in place and copy quickly.
    if a.values.size > b.values.size:
        a, b = b, a
    if a.dynamic_range + b.dynamic_range > MOST_DYNAMIC_RANGE:
        a = _tightened(a)
        b = _tightened(b) if a.dynamic_range + b.dynamic_range > MOST_DYNAMIC_RANGE else b
    a_variables, b_variables, shape = a.variables, b.variables, b.values.shape
    a_shared, a_summed, a_own, b_shared, b_summed, b_own = [0], [], [], [0], [], []
    shared, shared_sizes, own, own_sizes = [], [-1], [], []
    stack = rows = depth = columns = 1
    for axis, variable in enumerate(a_variables, 1):
        if variable not in b_variables:
            a_own.append(axis)
            own.append(variable)
            own_sizes.append(size := a.values.shape[axis])
            rows *= size
    for axis, variable in enumerate(b_variables, 1):
        size = shape[axis]
        if variable not in a_variables:
            b_own.append(axis)
            own.append(variable)
            own_sizes.append(size)
            columns *= size
        elif variable in keep:
            a_shared.append(a_variables.index(variable) + 1)
            b_shared.append(axis)
            shared.append(variable)
            shared_sizes.append(size)
            stack *= size
        else:
            a_summed.append(a_variables.index(variable) + 1)
            b_summed.append(axis)
            depth *= size

    key, a_scale, b_scale, pairs = a.key, a.scale, b.scale, None
    if key is None:
        key = b.key
    elif b.key is not None:
        key, *pairs = batch.merge(key, b.key, len(a.values), len(b.values))
        a_scale = None if a_scale is None else a_scale.take(pairs[0], mode="clip")
        b_scale = None if b_scale is None else b_scale.take(pairs[1], mode="clip")
    scale = a_scale if b_scale is None else b_scale if a_scale is None else a_scale + b_scale

    dynamic_range = a.dynamic_range + b.dynamic_range
    is_plain, is_large = dynamic_range <= MOST_DYNAMIC_RANGE, b.values.size >= matrices.LARGE
    dynamic_range = dynamic_range + math.log10(depth) if is_plain else LOGARITHMS
    if stack >= _TALL and is_plain and not is_large and _is_tall(b, stack, rows, depth, columns):
        left = a.values.transpose(0, *a_own, *a_summed, *a_shared[1:])
        right = b.values.transpose(0, *b_summed, *b_own, *b_shared[1:])
        left, right = left.reshape(-1, rows, depth, stack), right.reshape(-1, depth, columns, stack)
        values = _tall_product(left, right, pairs).reshape(-1, *own_sizes, *shared_sizes[1:])
        return Potential(own + shared, values, dynamic_range, key, scale)

    left = a.values.transpose(a_shared + a_own + a_summed)
    right = b.values.transpose(b_shared + b_summed + b_own)
    if is_large:
        left = matrices.reshaped(left, (-1, stack, rows, depth))
        right = matrices.reshaped(right, (-1, stack, depth, columns))
    else:
        left, right = left.reshape(-1, stack, rows, depth), right.reshape(-1, stack, depth, columns)
    product: Callable[[Array, Array], Array] = np.multiply if depth == 1 else np.matmul
    if not is_plain:
        left, right = _as_logs(left, a.dynamic_range), _as_logs(right, b.dynamic_range)
        product = _log_matmul
    if pairs is None:
        if right.size * rows < matrices.REUSED_SIZE or not is_plain:
            values = product(left, right)
        else:
            values = matrices.broadcast_product(product, left, right)
    elif len(pairs[0]) * stack * depth * (rows + columns) <= matrices.BLOCK:
        values = product(left.take(pairs[0], 0), right.take(pairs[1], 0))
    else:
        values = matrices.gathered_product(product, left, right, *pairs)
    values = values.reshape(shared_sizes + own_sizes)
    return Potential(shared + own, values, dynamic_range, key, scale)


def _is_tall(b: Potential, stack: int, rows: int, depth: int, columns: int) -> bool:
    """Tell whether it pays to copy the sides of a product so that the stack comes last."""
    products = rows * depth * columns
    is_tiny = products > 1 and (depth == 1 or products <= _TINY)
    return is_tiny and stack > columns and b.values.size * rows >= _WORTH_COPYING


def _tall_product(left: Array, right: Array, pairs: list[Key] | None) -> Array:
    """Multiply tall stacks of tiny matrices, with the stack last so that the inner loop is long.

    `pairs` are the variants of each side that make the result's, unless one side has only one.
    """
    subscripts = "...ijs,...jks->...iks"
    left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
    if pairs is None:
        return np.asarray(np.einsum(subscripts, left, right))
    of_left, of_right = pairs
    result = np.empty((len(of_left), left.shape[1], *right.shape[2:]))
    step = 1 + matrices.BLOCK // (left.size // len(left) + right.size // len(right))
    for start in range(0, len(result), step):
        part = slice(start, start + step)
        sides = left.take(of_left[part], 0), right.take(of_right[part], 0)
        np.einsum(subscripts, *sides, out=result[part])
    return result


def _tightened(potential: Potential) -> Potential:
    """Replace a bound on the dynamic range by its measure, and rescale if that is still wide."""
    if potential.dynamic_range < MOST_DYNAMIC_RANGE / 10:
        return potential
    dynamic_range = measured_range(potential.values, potential.dynamic_range)
    if dynamic_range < MOST_DYNAMIC_RANGE / 3:
        return replace(potential, dynamic_range=dynamic_range)
    return _rescaled(potential)


def measured_range(values: Array, bound: float) -> float:
    """Measure the dynamic range of some values, unless its bound is too small to matter."""
    if bound < MOST_DYNAMIC_RANGE / 10 or bound == LOGARITHMS:
        return bound
    # Doubles sort as their bits do, and taking 1 from the bits sends 0 to the far end.
    bits = np.atleast_1d(values).view(np.uint64)
    least = ((bits - 1).min(keepdims=True) + 1).view(float).item()
    return max(abs(math.log10(least)), abs(math.log10(values.max()))) if least else 0.0


def _rescaled(potential: Potential) -> Potential:
    """Bring the largest entry of each variant to 1, and measure the dynamic range that is left."""
    values: Array = potential.values.reshape(len(potential.values), -1)
    top = values.max(axis=1, keepdims=True)
    if potential.dynamic_range == LOGARITHMS:
        shift = np.where(top > -np.inf, top, 0.0)
        values = values - shift
        dynamic_range = -float(values.min(where=values > -np.inf, initial=0.0)) / math.log(10)
        if dynamic_range < MOST_DYNAMIC_RANGE:
            values = np.exp(values)
        else:
            dynamic_range = LOGARITHMS
    else:
        top[top == 0] = 1.0
        shift = np.log(top)
        least = np.where(values > 0, values, np.inf).min(axis=1, keepdims=True)
        dynamic_range = max(0.0, float((shift - np.log(least)).max()) / math.log(10))
        if dynamic_range < MOST_DYNAMIC_RANGE:
            values = values / top
        else:
            values, dynamic_range = _as_logs(values, dynamic_range) - shift, LOGARITHMS
    scale = shift[:, 0] if potential.scale is None else shift[:, 0] + potential.scale
    values = values.reshape(potential.values.shape)
    return Potential(potential.variables, values, dynamic_range, potential.key, scale)


def _as_logs(values: Array, dynamic_range: float) -> Array:
    with np.errstate(divide="ignore"):
        return values if dynamic_range == LOGARITHMS else np.log(values)


def _log_matmul(left: Array, right: Array) -> Array:
    """Multiply matrices of logarithms, with temporaries no larger than the three of them."""
    if left.shape[-1] > left.shape[-2] * right.shape[-1]:
        stacks = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
        result = np.empty((*stacks, left.shape[-2], right.shape[-1]))
        for row, column in np.ndindex(result.shape[-2:]):
            terms = left[..., row, :] + right[..., column]
            result[..., row, column] = np.logaddexp.reduce(terms, axis=-1)
        return result
    result = left[..., :1] + right[..., :1, :]
    for k in range(1, left.shape[-1]):
        np.logaddexp(result, left[..., k : k + 1] + right[..., k : k + 1, :], out=result)
    return result
