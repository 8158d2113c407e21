"""Sheets that say which findings did the work: Shapley shares, and the decisive sets."""

from bayesnet_odds.analyses.decisive import Decisive
from bayesnet_odds.analyses.shapley import Shares
from bayesnet_odds.inference.notes import step_name
from bayesnet_odds.model.names import counted, listing
from bayesnet_odds.model.numbers import direction
from bayesnet_odds.views import formatting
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
    largest,
    sheet_of,
    step_cells,
    with_verdict,
)

MOST_NAMED = 4
"""Steps in a decisive set that a sentence names. It points to the table for more."""


@sheet_of.register
def shares_sheet(result: Shares) -> Sheet:
    """One row for each step, with its factor averaged over all orders."""
    case, scale = result.case, bar_scale(result.weights.values())
    estimated = set(result.estimated)
    rows: list[list[Cell]] = []
    for number, (name, weight) in enumerate(result.weights.items(), 1):
        rows.append([*step_cells(case, name, number), factor_cell(weight), bar(weight, scale)])
        if estimated:
            error = formatting.error(result.standard_errors[name] or 0)
            rows[-1].append(Text(f"estimate, {error}" if name in estimated else "exact"))
    rows = largest(rows, result.weights.values())
    columns = [*STEP_COLUMNS, Column("Share"), BAR_COLUMN]
    columns += [Column("Standard error")] if estimated else []
    conclusion = []
    if rows and not result.excluded_by:
        conclusion.append("A share is a step's factor averaged over all orders. Shares multiply.")
    return with_verdict(Sheet(columns, rows, conclusion, result.notes), result.decomposition)


@sheet_of.register
def decisive_sheet(result: Decisive) -> Sheet:
    """One row for each step that is in either set."""
    case, sets = result.case, [set(result.sufficient or ()), set(result.critical or ())]
    rows = [
        [*step_cells(case, name, number), *[Text("yes" if name in s else "") for s in sets]]
        for number, name in enumerate(case.steps, 1)
        if any(name in members for members in sets)
    ]
    columns = [*STEP_COLUMNS, Column("Sufficient", "center"), Column("Critical", "center")]
    sheet = Sheet(columns, rows, decisive_sentences(result), result.notes)
    return with_verdict(sheet, result.decomposition)


def decisive_sentences(result: Decisive) -> list[str]:
    """Say which steps make the case, and which it cannot do without."""
    if result.decomposition.favours is None:
        return []

    def named(steps: list[str]) -> str:
        if len(steps) > MOST_NAMED:
            return f"the {counted(len(steps), 'step')} marked"
        return listing([step_name(result.case, step) for step in steps])

    side = result.decomposition.favours.upper()
    goal = f"a factor of {result.threshold:,g} for {side}"
    goal = goal if result.threshold > 1 else f"a lead for {side}"
    if result.sufficient is None:
        verb = "gives" if result.sufficient_is_proven else "was found to give"
        return [f"No set of the findings {verb} {goal}."]
    enough = f"{named(result.sufficient)} ({formatting.factor(result.sufficient_weight)})"
    lines = [f"For {goal}, it is enough to have {enough}."]
    if result.critical is None:
        return [*lines, "The whole case falls short of that."]
    left = result.remaining_weight or 0.0
    turns = direction(left) == -direction(result.decomposition.weight)
    fate = "changes sides" if turns else "falls short of that"
    return [
        *lines,
        f"Without {named(result.critical)}, the case {fate} ({formatting.factor(left)}).",
    ]
