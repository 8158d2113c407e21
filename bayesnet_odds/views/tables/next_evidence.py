"""What to observe next, as a sheet."""

from bayesnet_odds.analyses.next_evidence import Candidate, NextEvidence
from bayesnet_odds.consultation import NEGLIGIBLE_BITS
from bayesnet_odds.model.names import listing
from bayesnet_odds.views import wording
from bayesnet_odds.views.formatting import share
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
def next_evidence(result: NextEvidence, most: int = _MOST_ROWS) -> Sheet:
    """One row for each of the best candidates, then the outcomes of the very best."""
    case, listed = result.case, result.candidates[:most]
    has_costs = any(candidate.cost is not None for candidate in result.candidates)
    top = max([NEGLIGIBLE_BITS, *(candidate.information for candidate in listed)])
    columns = [Column(""), Column("Observe", "left"), Column("Bits"), Column("", "left")]
    has_reversals = any(candidate.reversal is not None for candidate in listed)
    if has_costs:
        columns.append(Column("Cost"))
    if case.h1:
        columns += [Column("Expected if H1"), Column("if H2")]
    if has_reversals:
        columns.append(Column("Reverses"))
    rows: list[list[Cell]] = []
    for place, c in enumerate(listed, 1):
        name, bits = wording.node_words(case.network[c.node]), f"{c.information:.3f}"
        rows.append(cells(str(place), name, bits, Gauge(c.information / top)))
        if has_costs:
            rows[-1].append(Text("" if c.cost is None else f"{c.cost:,g}"))
        if case.h1:
            rows[-1] += map(factor_cell, (c.expected_h1, c.expected_h2))
        if has_reversals:
            rows[-1].append(Text(share(c.reversal)))
    about = listing([wording.event_words(case.network, event) for event in result.among], most=3)
    heading = [*wording.question(case), *([f"To tell apart {about}"] if about else [])]
    notes = [*not_shown(len(result.candidates) - len(listed)), *result.notes]
    if not listed or listed[0].information < NEGLIGIBLE_BITS:
        nothing = "Nothing that is left to observe would tell the hypotheses apart by itself."
        nothing = nothing if listed else "There is no candidate left to rank."
        return Sheet(columns, rows, [nothing], notes, [], case.title, heading)
    best = wording.subject_words(case.network[listed[0].node])
    lead = f"Observe {best} next: it tells most{' for its cost' if has_costs else ''}."
    return Sheet(columns, rows, [lead], notes, [outcomes(result, listed[0])], case.title, heading)


def outcomes(result: NextEvidence, candidate: Candidate) -> Sheet:
    """One row for each outcome of a candidate."""
    node = result.case.network[candidate.node]
    rows = [
        cells(wording.finding_words(node, state), share(chance), factor_cell(weight))
        for state, chance, weight in candidate.outcomes
    ]
    sheet = Sheet([Column("Outcome", "left"), Column("Probability"), Column("Factor")], rows)
    return sheet if result.case.h1 else sheet.with_columns([0, 1])
