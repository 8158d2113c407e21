"""The ledger, after the evidence balance sheet of Madigan, Mosurski and Almond (1997)."""

from dataclasses import replace

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.inference.notes import Advised
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import (
    BAR_COLUMN,
    STEP_COLUMNS,
    Column,
    Sheet,
    bar,
    bar_scale,
    cells,
    factor_cell,
    sheet_of,
    step_cells,
    with_verdict,
)
from bayesnet_odds.views.tables.step_ranges import cutoff, step_ranges

_CHANCES = (Column("P(·|H1)"), Column("P(·|H2)"))
_COLUMNS = (*STEP_COLUMNS, *_CHANCES, Column("Factor"), BAR_COLUMN, Column("P(H1)"))
_JOINED = Advised("Small steps are joined here.", "JSON and CSV have each.")
WHOLE_UP_TO, _MOST_SEPARATE = 120, 25


@sheet_of.register
def ledger(result: Decomposition) -> Sheet:
    """One row for each step, in chain order; in a long chain, small steps share a row."""
    case, weights = result.case, [step.weight for step in result.steps]
    ranges = step_ranges(weights, cutoff(weights, WHOLE_UP_TO, _MOST_SEPARATE))
    scale, rows = bar_scale(part.weight for part in ranges), []
    for part in ranges:
        step, factor = result.steps[part.last], factor_cell(part.weight, case.scale)
        start = cells(f"{part.first + 1}-{part.last + 1}", part.words, "", "")
        if part.first == part.last:
            chances = map(formatting.chance, (step.log10_p_h1, step.log10_p_h2))
            start = cells(*step_cells(case, step.name, part.last + 1), *chances)
            if result.samples:
                error = formatting.error(step.standard_error)
                factor = factor._replace(words=f"{factor.words} {error}")
        belief = formatting.percent(step.posterior_logit)
        rows.append(cells(*start, factor, bar(part.weight, scale), belief))
    is_folded = len(ranges) < len(weights)
    folded = [_JOINED] if is_folded else []
    sheet = Sheet(_COLUMNS, rows, wording.movement(result), [*folded, *result.notes])
    if result.prior_logit is None:
        return with_verdict(sheet.with_columns(range(len(_COLUMNS) - 1)), result)
    prior = cells("", "prior", "", "", "", "", formatting.percent(result.prior_logit))
    return with_verdict(replace(sheet, rows=[prior, *rows]), result)
