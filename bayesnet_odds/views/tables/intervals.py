"""The intervals of the factors, as a sheet."""

import math

from bayesnet_odds.analyses.uncertainty.intervals import Uncertainty
from bayesnet_odds.views import formatting
from bayesnet_odds.views.tables.sheet import (
    STEP_COLUMNS,
    Column,
    Sheet,
    Text,
    factor_cell,
    largest,
    sheet_of,
    step_cells,
    with_verdict,
)


def interval_table(result: Uncertainty) -> Sheet:
    """One row for each step, if there are intervals."""
    rows = [
        [*step_cells(result.case, name, number), factor_cell(weight), *_end_cells(low, high)]
        for number, (name, weight, low, high) in enumerate(result.steps, 1)
        if result.covered
    ]
    rows = largest(rows, (step.weight for step in result.steps))
    columns = [*STEP_COLUMNS, *map(Column, ("Factor", "From", "To"))]
    total = [_total_interval(result)] if result.covered else []
    return Sheet(columns, rows, total, result.notes)


def _end_cells(low: float | None, high: float | None) -> list[Text]:
    return [
        Text("no limit") if end in (-math.inf, math.inf) and low != high else factor_cell(end)
        for end in (low, high)
    ]


def _total_interval(result: Uncertainty) -> str:
    low, high = formatting.factor(result.low), formatting.factor(result.high)
    subject = f"The {100 * result.level:g}% interval of the total factor"
    if result.low == result.high and math.isinf(result.weight):
        return f"Every draw {low}."
    if (result.low, result.high) == (-math.inf, math.inf):
        return f"{subject} has no limit either way."
    if result.high == math.inf:
        return f"{subject} is from {low}, with no limit towards H1."
    if result.low == -math.inf:
        return f"{subject} is from {high}, with no limit towards H2."
    return f"{subject} is from {low} to {high}."


@sheet_of.register
def uncertainty_sheet(result: Uncertainty) -> Sheet:
    return with_verdict(interval_table(result), result.decomposition)
