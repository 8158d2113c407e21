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

from bayesnet_odds.engine import matrices
from bayesnet_odds.engine.batch import Batch, Key
from bayesnet_odds.model.frozen import Array

MOST_DYNAMIC_RANGE = 290.0
LOGARITHMS = math.inf
"""The dynamic range of a potential whose values are natural logarithms."""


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
    a_shared, a_summed, b_shared, b_summed, b_own = [0], [], [0], [], []
    variables, sizes, later_variables, later_sizes = [], [-1], [], []
    stack = rows = depth = columns = 1
    for axis, variable in enumerate(b_variables, 1):
        size = shape[axis]
        if variable not in a_variables:
            b_own.append(axis)
            later_variables.append(variable)
            later_sizes.append(size)
            columns *= size
        elif variable in keep:
            a_shared.append(a_variables.index(variable) + 1)
            b_shared.append(axis)
            variables.append(variable)
            sizes.append(size)
            stack *= size
        else:
            a_summed.append(a_variables.index(variable) + 1)
            b_summed.append(axis)
            depth *= size
    shape = a.values.shape
    for axis, variable in enumerate(a_variables, 1):
        if variable not in b_variables:
            a_shared.append(axis)
            variables.append(variable)
            sizes.append(shape[axis])
            rows *= shape[axis]
    left = a.values.transpose(a_shared + a_summed)
    right = b.values.transpose(b_shared + b_summed + b_own)
    if right.size < matrices.LARGE:
        left, right = left.reshape(-1, stack, rows, depth), right.reshape(-1, stack, depth, columns)
    else:
        left = matrices.reshaped(left, (-1, stack, rows, depth))
        right = matrices.reshaped(right, (-1, stack, depth, columns))

    dynamic_range = a.dynamic_range + b.dynamic_range
    product: Callable[[Array, Array], Array] = np.multiply if depth == 1 else np.matmul
    if dynamic_range > MOST_DYNAMIC_RANGE:
        left, right = _as_logs(left, a.dynamic_range), _as_logs(right, b.dynamic_range)
        product, dynamic_range = _log_matmul, LOGARITHMS
    elif depth > 1:
        dynamic_range += math.log10(depth)

    key, a_scale, b_scale = a.key, a.scale, b.scale
    if key is None or b.key is None:
        key = b.key if key is None else key
        if right.size * rows < matrices.REUSED_SIZE or dynamic_range == LOGARITHMS:
            values = product(left, right)
        else:
            values = matrices.broadcast_product(product, left, right)
    else:
        key, of_a, of_b = batch.merge(key, b.key, len(left), len(right))
        if len(of_a) * stack * depth * (rows + columns) <= matrices.BLOCK:
            values = product(left.take(of_a, 0), right.take(of_b, 0))
        else:
            values = matrices.gathered_product(product, left, right, of_a, of_b)
        a_scale = None if a_scale is None else a_scale.take(of_a, mode="clip")
        b_scale = None if b_scale is None else b_scale.take(of_b, mode="clip")
    scale = a_scale if b_scale is None else b_scale if a_scale is None else a_scale + b_scale
    values = values.reshape(sizes + later_sizes)
    return Potential(variables + later_variables, values, dynamic_range, key, scale)


def _tightened(potential: Potential) -> Potential:
    """Replace a bound on the dynamic range by its measure, and rescale if that is still wide."""
    if potential.dynamic_range < MOST_DYNAMIC_RANGE / 10:
        return potential
    if potential.dynamic_range != LOGARITHMS:
        # Doubles sort as their bits do, and taking 1 from the bits sends 0 to the far end.
        least = ((potential.values.view(np.uint64) - 1).min(keepdims=True) + 1).view(float).item()
        ends = (least, potential.values.max()) if least else (1.0,)
        if (dynamic_range := max([abs(math.log10(end)) for end in ends])) < MOST_DYNAMIC_RANGE / 3:
            return replace(potential, dynamic_range=dynamic_range)
    return _rescaled(potential)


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
