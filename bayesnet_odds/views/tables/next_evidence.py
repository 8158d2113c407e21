"""What to observe next, as a sheet."""

from collections.abc import Callable

from bayesnet_odds.analyses.next_evidence.analysis import NEGLIGIBLE_BITS, Candidate, NextEvidence
from bayesnet_odds.inference.notes import subject_words
from bayesnet_odds.model.names import listing
from bayesnet_odds.views import wording
from bayesnet_odds.views.formatting import share
from bayesnet_odds.views.tables.decision import utility_words
from bayesnet_odds.views.tables.sheet import (
    Cell,
    Column,
    Gauge,
    Sheet,
    Text,
    cells,
    factor_cell,
    not_shown,
    sheet_of,
)

_MOST_ROWS = 12


@sheet_of.register
def next_evidence_sheet(result: NextEvidence, most: int = _MOST_ROWS) -> Sheet:
    """One row for each of the best candidates, then the outcomes of the very best."""
    case, listed, has_values = result.case, result.candidates[:most], result.has_values
    has_costs = any(candidate.cost is not None for candidate in result.candidates)
    has_reversals = any(candidate.reversal is not None for candidate in listed)
    top = max([NEGLIGIBLE_BITS, *(candidate.information for candidate in listed)])
    columns: list[tuple[bool, Column, Callable[[Candidate], str | Cell]]] = [
        (True, Column("Observe", "left"), lambda c: wording.node_words(case.network[c.node])),
        (has_values, Column("Value"), lambda c: utility_words(c.value)),
        (not has_values, Column("Bits"), lambda c: f"{c.information:.3f}"),
        (not has_values, Column("", "left"), lambda c: Gauge(c.information / top)),
        (has_costs, Column("Cost"), lambda c: "" if c.cost is None else f"{c.cost:,.12g}"),
        (has_values and has_costs, Column("Net"), lambda c: utility_words(c.net_value)),
        (has_values, Column("Bits"), lambda c: f"{c.information:.3f}"),
        (bool(case.h1), Column("Expected if H1"), lambda c: factor_cell(c.expected_h1)),
        (bool(case.h1), Column("if H2"), lambda c: factor_cell(c.expected_h2)),
        (has_reversals, Column("Reverses"), lambda c: share(c.reversal)),
    ]
    used = [(column, cell) for is_used, column, cell in columns if is_used]
    rows = [cells(str(n), *[cell(c) for _, cell in used]) for n, c in enumerate(listed, 1)]
    about = listing([wording.event_words(case.network, event) for event in result.among], most=3)
    heading = [*wording.question(case), *([f"To tell apart {about}"] if about else [])]
    notes = [*not_shown(len(result.candidates) - len(listed)), *result.notes]
    has_outcomes = listed and listed[0].outcomes and listed[0].is_worth_asking
    parts = [outcomes(result, listed[0])] if has_outcomes else []
    headings = [Column(""), *[column for column, _ in used]]
    return Sheet(headings, rows, [_advice(result, has_costs)], notes, parts, case.title, heading)


def _advice(result: NextEvidence, has_costs: bool) -> str:
    if not result.candidates:
        return "There is no candidate left to rank."
    best = result.candidates[0]
    if not best.is_worth_asking:
        if result.has_values:
            return "Nothing that is left to observe is worth its cost by itself."
        return "Nothing that is left to observe would tell the hypotheses apart by itself."
    lead = f"Observe {subject_words(result.case.network[best.node])} next"
    if best.net_value is None:
        return f"{lead}: it tells most{' for its cost' if has_costs else ''}."
    if best.net_value <= 0:
        return f"{lead}: it cannot change the best action by itself, but it is free."
    gain = f"{utility_words(best.net_value)} in utility{', after its cost' if best.cost else ''}"
    equals = [c.node for c in result.candidates[1:] if c.net_value == best.net_value]
    names = listing([subject_words(result.case.network[n]) for n in equals], most=3)
    return f"{lead}: it is expected to gain {gain}.{f' It ties with {names}.' if equals else ''}"


def outcomes(result: NextEvidence, candidate: Candidate) -> Sheet:
    """One row for each outcome of a candidate."""
    node = result.case.network[candidate.node]
    columns = [Column("Outcome", "left"), Column("Probability"), Column("Factor")]
    rows = [
        cells(wording.finding_words(node, state), share(chance), factor_cell(weight))
        for state, chance, weight in candidate.outcomes
    ]
    if candidate.best_actions:
        columns.append(Column("Best action then", "left"))
        for row, names in zip(rows, candidate.best_actions, strict=True):
            row.append(Text(listing(names, "or", most=3)))
    sheet = Sheet(columns, rows)
    return sheet if result.case.h1 else sheet.with_columns([0, 1, *range(3, len(columns))])
