"""Sum a tiny subproblem term by term, which takes less time than planning anything better."""

import math
from typing import Any

import numpy as np

from bayesnet_odds.engine.contraction.potential import MOST_DYNAMIC_RANGE, Potential
from bayesnet_odds.engine.planning.plan import PER_PLANNED
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources.allowance import spend

MOST_TERMS = 2048
_MOST_POTENTIALS = 12
MOST_BYTES = 8 * MOST_TERMS * _MOST_POTENTIALS
"""What the potentials of a tiny subproblem can take at most."""


def summed_outright(subproblem: Subproblem) -> Potential | None:
    """Return the result for each row; or ``None`` if this is not tiny, or could underflow."""
    problem, batch = subproblem.problem, subproblem.batch
    if not 0 < len(subproblem.kept) <= _MOST_POTENTIALS:
        return None
    variables = subproblem.inner.difference(subproblem.fixed)
    if len(batch) * math.prod(map(problem.sizes.__getitem__, variables)) > MOST_TERMS:
        return None
    axes = {variable: axis for axis, variable in enumerate(variables, 1)}
    operands: list[Any] = []
    dynamic_range = math.log10(MOST_TERMS)
    for potential in subproblem.potentials():
        values, key = potential.values, potential.key
        operands.append(values if key is None else values.take(batch.variant_of_each_row(key), 0))
        operands.append([0, *map(axes.__getitem__, potential.variables)])
        dynamic_range += potential.dynamic_range
    if dynamic_range > MOST_DYNAMIC_RANGE:
        return None
    spend(PER_PLANNED)
    values = np.einsum(*operands, [0, *map(axes.__getitem__, problem.outputs)])
    return Potential(problem.outputs, values, dynamic_range)
