"""Sum a tiny piece term by term, which takes less time than planning anything better."""

import math
from typing import Any

import numpy as np

from bayesnet_odds.engine.allowance import spend
from bayesnet_odds.engine.plan import PER_PLANNED
from bayesnet_odds.engine.potential import MOST_REACH, Potential
from bayesnet_odds.engine.problem import Piece

MOST_TERMS = 2048
_MOST_POTENTIALS = 12
ROOM = 8 * MOST_TERMS * _MOST_POTENTIALS
"""Bytes, which the potentials of a tiny piece cannot exceed."""


def summed_outright(piece: Piece) -> Potential | None:
    """Return the result for each row; or ``None`` if the piece is not tiny, or could underflow."""
    problem, batch = piece.problem, piece.batch
    if not 0 < len(piece.kept) <= _MOST_POTENTIALS:
        return None
    variables = piece.inner.difference(piece.fixed)
    if len(batch) * math.prod(map(problem.sizes.__getitem__, variables)) > MOST_TERMS:
        return None
    axes = {variable: axis for axis, variable in enumerate(variables, 1)}
    operands: list[Any] = []
    reach = math.log10(MOST_TERMS)
    for potential in piece.potentials():
        values, key = potential.values, potential.key
        operands.append(values if key is None else values.take(batch.variant_of_each_row(key), 0))
        operands.append([0, *map(axes.__getitem__, potential.variables)])
        reach += potential.reach
    if reach > MOST_REACH:
        return None
    spend(PER_PLANNED)
    values = np.einsum(*operands, [0, *map(axes.__getitem__, problem.outputs)])
    return Potential(problem.outputs, values, reach)
