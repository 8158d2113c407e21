"""The ledger, after the evidence balance sheet of Madigan, Mosurski and Almond (1997)."""

from bayesnet_odds.analyses.decompose import Decomposition
from bayesnet_odds.views import figures, wording
from bayesnet_odds.views.sheet import (
    BAR_COLUMN,
    STEP_COLUMNS,
    Cell,
    Column,
    Sheet,
    Text,
    bar,
    bar_scale,
    factor_cell,
    step_cells,
)

_COLUMNS = (
    *STEP_COLUMNS,
    Column("P(·|H1)"),
    Column("P(·|H2)"),
    Column("Factor"),
    BAR_COLUMN,
    Column("P(H1)"),
)


def ledger(result: Decomposition) -> Sheet:
    """One row for each step, in chain order."""
    case, blank = result.case, Text("")
    scale = bar_scale(step.weight for step in result.steps)
    prior = Text(figures.percent(result.prior_logit))
    rows: list[list[Cell]] = [[blank, Text("prior"), blank, blank, blank, blank, prior]]
    for number, step in enumerate(result.steps, 1):
        rows.append(
            [
                *step_cells(case, step.name, number),
                Text(figures.chance(step.log10_p_h1)),
                Text(figures.chance(step.log10_p_h2)),
                factor_cell(step.weight),
                bar(step.weight, scale),
                Text(figures.percent(step.posterior_logit)),
            ]
        )
    has_prior = result.prior_logit is not None
    return Sheet(
        case.title,
        wording.question(case),
        _COLUMNS if has_prior else _COLUMNS[:-1],
        rows if has_prior else [row[:-1] for row in rows[1:]],
        [wording.verdict(result), *wording.movement(result)],
        result.notes,
    )
