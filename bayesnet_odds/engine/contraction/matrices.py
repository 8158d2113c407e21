"""Products of large stacks of matrices, with axes (variant, stack, row, column), on every core."""

import math
from collections.abc import Callable

import numpy as np

from bayesnet_odds.engine.batch import Key
from bayesnet_odds.engine.resources.threads import in_parallel, shares
from bayesnet_odds.model.frozen import Array

LARGE = 2**17
"""The entries of an array that is worth sharing among threads."""

REUSED_SIZE, _REUSES = 4096, 8
"""A matrix of this size, if it meets this many variants, is multiplied by them all at once."""

BLOCK = 2**15
"""The entries that are gathered at a time, so that they stay in the cache."""

Product = Callable[..., Array]


def reshaped(values: Array, shape: tuple[int, ...]) -> Array:
    """Reshape a transposed array, with the threads sharing any copying that this needs."""
    try:
        return values.reshape(shape, copy=False)
    except ValueError:
        result = np.empty(values.shape)
    axis = _axis_to_share(values.shape)
    parts = [_along(axis, part) for part in shares(values.shape[axis])]
    in_parallel(lambda part: np.copyto(result[part], values[part]), parts)
    return result.reshape(shape)


def broadcast_product(product: Product, left: Array, right: Array) -> Array:
    """Apply ``matmul`` or ``multiply``, where one side has a single variant."""
    count = max(len(left), len(right))
    if product is np.matmul and (_reuses(left, right, count) or _reuses(right.mT, left.mT, count)):
        of_left, of_right = (np.arange(count) % len(side) for side in (left, right))
        return gathered_product(product, left, right, of_left, of_right)
    shape = (count, *left.shape[1:3], right.shape[3])
    if max(math.prod(shape), left.size, right.size) < LARGE:
        return product(left, right)
    result, axis = np.empty(shape), _axis_to_share(shape)

    def fill(share: slice) -> None:
        part = _along(axis, share)
        product(
            left[part] if axis != 3 and left.shape[axis] > 1 else left,
            right[part] if axis != 2 and right.shape[axis] > 1 else right,
            out=result[part],
        )

    in_parallel(fill, shares(shape[axis]))
    return result


def gathered_product(
    product: Product, left: Array, right: Array, of_left: Key, of_right: Key
) -> Array:
    """Return ``product(left[of_left], right[of_right])``, without making those two arrays."""
    count = len(of_left)
    if product is np.matmul and _reuses(left, right, count):
        return _grouped_matmul(left, right, of_left, of_right)
    if product is np.matmul and _reuses(right.mT, left.mT, count):
        return _grouped_matmul(right.mT, left.mT, of_right, of_left).mT
    result = np.empty((count, *left.shape[1:3], right.shape[3]))
    step = BLOCK // (left[0].size + right[0].size)

    def fill(share: slice) -> None:
        for start in range(share.start, share.stop, step or 1):
            part = slice(start, min(start + step, share.stop)) if step else start  # one is a view
            result[part] = product(left[of_left[part]], right[of_right[part]])

    if max(result.size, left.size, right.size) < LARGE:
        fill(slice(0, count))
    else:
        in_parallel(fill, shares(count))
    return result


def is_reused(size: int, variants: int, other_sizes: int, uses: int) -> bool:
    """Tell whether one side of a product is best multiplied by all the variants of the other.

    It must have few variants, and be large beside the other side and the result together.
    """
    return size >= max(REUSED_SIZE, other_sizes) and variants * _REUSES <= uses


def _reuses(many: Array, few: Array, count: int) -> bool:
    _, stack, rows, depth = many.shape
    return is_reused(few[0].size, len(few), stack * rows * (depth + few.shape[3]), count)


def _grouped_matmul(many: Array, few: Array, of_many: Key, of_few: Key) -> Array:
    """Multiply each of a few large matrices by all the variants that meet it, as one product.

    That reads the large matrix once, so a sweep along a chain carries a thousand prefixes at the
    speed of BLAS.
    """
    _, stack, rows, depth = many.shape
    result = np.empty((len(of_many), stack, rows, few.shape[3]))
    step = max(_REUSES, LARGE // max(many[0].size, result[0].size))  # to keep the copies small

    def fill(places: Key) -> None:
        gathered = many[of_many[places]].swapaxes(0, 1).reshape(stack, -1, depth)
        product = gathered @ few[of_few[places[0]]]
        result[places] = product.reshape(stack, len(places), rows, -1).swapaxes(0, 1)

    groups = [np.flatnonzero(of_few == variant) for variant in range(len(few))]
    blocks = [group[at : at + step] for group in groups for at in range(0, len(group), step)]
    if result.size < LARGE:
        for block in blocks:
            fill(block)
    else:
        in_parallel(fill, blocks)
    return result


def _axis_to_share(shape: tuple[int, ...]) -> int:
    """Return the first axis that splits about evenly in two, or else the longest."""
    even = [axis for axis, size in enumerate(shape) if size % 2 == 0 or size > 8]
    return even[0] if even else shape.index(max(shape))


def _along(axis: int, part: slice) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, part)
