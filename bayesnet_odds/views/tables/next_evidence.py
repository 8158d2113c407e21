"""What to observe next, as a sheet."""

from bayesnet_odds.analyses.next_evidence import Candidate, NextEvidence
from bayesnet_odds.model.names import listing
from bayesnet_odds.views import wording
from bayesnet_odds.views.formatting import share
from bayesnet_odds.views.tables.sheet import Cell, Column, Gauge, Sheet, Text, factor_cell

_MOST_ROWS = 12
NEGLIGIBLE = 5e-4
"""Bits, which show as 0.000."""


def next_evidence(result: NextEvidence, most: int = _MOST_ROWS) -> Sheet:
    """One row for each of the best candidates, then the outcomes of the very best."""
    case, listed = result.case, result.candidates[:most]
    has_costs = any(candidate.cost is not None for candidate in result.candidates)
    top = max([NEGLIGIBLE, *(candidate.information for candidate in listed)])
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
        rows.append([Text(str(place)), Text(name), Text(bits), Gauge(c.information / top)])
        if has_costs:
            rows[-1].append(Text("" if c.cost is None else f"{c.cost:,g}"))
        if case.h1:
            rows[-1] += map(factor_cell, (c.expected_h1, c.expected_h2))
        if has_reversals:
            rows[-1].append(Text(share(c.reversal)))
    about = listing([wording.event_words(case.network, event) for event in result.among], most=3)
    heading = [*wording.question(case), *([f"To tell apart {about}"] if about else [])]
    rest = len(result.candidates) - len(listed)
    notes = [f"{rest:,} more are not shown; JSON and CSV have them all."] if rest else []
    if not listed or listed[0].information < NEGLIGIBLE:
        nothing = "Nothing that is left to observe would tell the hypotheses apart by itself."
        nothing = nothing if listed else "There is no candidate left to rank."
        return Sheet(case.title, heading, columns, rows, [nothing], [*notes, *result.notes])
    best = wording.subject_words(case.network[listed[0].node])
    lead = f"Observe {best} next: it tells most{' for its cost' if has_costs else ''}."
    parts = [outcomes(result, listed[0])]
    return Sheet(case.title, heading, columns, rows, [lead], [*notes, *result.notes], parts)


def outcomes(result: NextEvidence, candidate: Candidate) -> Sheet:
    """One row for each outcome of a candidate."""
    node, has_h1 = result.case.network[candidate.node], bool(result.case.h1)
    rows: list[list[Cell]] = [
        [Text(wording.finding_words(node, state)), Text(share(chance)), factor_cell(weight)]
        for state, chance, weight in candidate.outcomes
    ]
    columns = [Column("Outcome", "left"), Column("Probability"), Column("Factor")][: 2 + has_h1]
    return Sheet(None, [], columns, [row[: len(columns)] for row in rows])
