"""Write what was learned as nodes, with no more digits than matter."""

import math
from typing import Any

import numpy as np

from bayesnet_odds.analyses.learn.arrows import Family
from bayesnet_odds.analyses.learn.kinds import number_text
from bayesnet_odds.analyses.learn.mark import learned_note
from bayesnet_odds.analyses.learn.sample import Column
from bayesnet_odds.model.formulas.parsing import quoted
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.rows.conditions import Parents

_PRECISION = 0.02  # the unit of a mean's last digit, at most, in standard deviations


def target_node(target: Column) -> Node:
    """Return the hypothesis node, whose prior is the share of each class."""
    sizes = np.bincount(target.codes, minlength=len(target.states))
    note = learned_note(int(sizes.sum()))
    row = _rounded_row(sizes / sizes.sum())
    return Node(target.name, target.states, table=row, role="hypothesis", note=note)


def finding_node(target: Column, family: Family, numbers: Array) -> Node:
    """Return a finding's node, from its table or its intercepts."""
    column = family.column
    discrete = [target, family.parent] if family.parent else [target]
    keys = Parents({parent.name: parent.states for parent in discrete}).combinations()
    shared: dict[str, Any] = {
        "parents": [parent.name for parent in (*discrete, *family.measured)],
        "role": "evidence",
    }
    if not column.states:
        rows = dict(zip(keys, _distributions(family, numbers), strict=True))
        return Node(column.name, measurement=rows, **shared)
    table = dict(zip(keys, map(_rounded_row, numbers.reshape(-1, numbers.shape[-1])), strict=True))
    return Node(column.name, column.states, cuts=column.cuts or None, table=table, **shared)


def _rounded_row(row: Array) -> list[float]:
    """Keep three decimals, and two digits of the smallest entry. The largest takes up the slack."""
    digits = max(3, 1 - math.floor(math.log10(max(row.min(), 1e-12))))
    rounded = row.round(digits).clip(10.0**-digits)
    rounded[row.argmax()] += 1 - rounded.sum()
    return [round(entry, digits) for entry in rounded.tolist()]


def _distributions(family: Family, intercepts: Array) -> list[str]:
    """Write one for each class and state of the parent."""
    unit, terms = _PRECISION * family.sd, ""
    for slope, parent in zip(family.slopes.tolist(), family.measured, strict=True):
        rounded = _rounded(slope, unit / parent.values.std())
        intercepts = intercepts + (slope - rounded) * parent.values.mean()
        name = f"log({quoted(parent.name)})" if parent.is_log else quoted(parent.name)
        terms += f" {'-' if rounded < 0 else '+'} {number_text(abs(rounded))} * {name}"
    kind = "lognormal" if family.column.is_log else "normal"
    sd = number_text(float(f"{family.sd:.3g}"))
    means = (intercepts[:, None] + family.shifts).ravel().tolist()
    return [f"{kind}({number_text(_rounded(mean, unit))}{terms}, {sd})" for mean in means]


def _rounded(number: float, unit: float) -> float:
    return round(number, -math.floor(math.log10(unit))) + 0.0
