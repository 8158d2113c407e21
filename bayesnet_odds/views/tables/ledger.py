"""The ledger, after the evidence balance sheet of Madigan, Mosurski and Almond (1997)."""

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import (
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
from bayesnet_odds.views.tables.step_ranges import cutoff, step_ranges

_COLUMNS = (
    *STEP_COLUMNS,
    Column("P(·|H1)"),
    Column("P(·|H2)"),
    Column("Factor"),
    BAR_COLUMN,
    Column("P(H1)"),
)
WHOLE_UP_TO, _STANDING = 120, 25


def ledger(result: Decomposition) -> Sheet:
    """One row for each step, in chain order; in a long chain, small steps share a row."""
    case, blank = result.case, Text("")
    weights = [step.weight for step in result.steps]
    parts = step_ranges(weights, cutoff(weights, WHOLE_UP_TO, _STANDING))
    scale = bar_scale(run.weight for run in parts)
    prior = Text(formatting.percent(result.prior_logit))
    rows: list[list[Cell]] = [[blank, Text("prior"), blank, blank, blank, blank, prior]]
    for run in parts:
        step = result.steps[run.last]
        start: list[Cell] = [Text(f"{run.first + 1}-{run.last + 1}"), Text(run.words), blank, blank]
        if run.first == run.last:
            chances = [Text(formatting.chance(p)) for p in (step.log10_p_h1, step.log10_p_h2)]
            start = [*step_cells(case, step.name, run.last + 1), *chances]
        belief = Text(formatting.percent(step.posterior_logit))
        factor = factor_cell(run.weight, case.scale)
        if result.samples and run.first == run.last:
            factor = factor._replace(
                words=f"{factor.words} {formatting.error(step.standard_error)}"
            )
        rows.append([*start, factor, bar(run.weight, scale), belief])
    is_folded = len(parts) < len(weights)
    folded = ["Small steps are joined here; JSON and CSV have each."] if is_folded else []
    has_prior = result.prior_logit is not None
    return Sheet(
        case.title,
        wording.question(case),
        _COLUMNS if has_prior else _COLUMNS[:-1],
        rows if has_prior else [row[:-1] for row in rows[1:]],
        [wording.verdict(result), *wording.movement(result)],
        [*folded, *result.notes],
    )
