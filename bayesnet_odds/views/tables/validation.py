"""A validation as a sheet."""

import math

from bayesnet_odds.analyses.validate import Validation
from bayesnet_odds.model.names import counted
from bayesnet_odds.views import wording
from bayesnet_odds.views.formatting import share
from bayesnet_odds.views.tables.sheet import Column, Sheet, cells, sheet_of

METHODS = ("the network", "as if independent")


@sheet_of.register
def validation(result: Validation) -> Sheet:
    """One row for each way of getting the factors."""
    rows = [
        cells(name, _cost(cllr), *map(share, rates))
        for name, (cllr, *rates) in zip(METHODS, (result.network, result.independence), strict=True)
    ]
    headings = ("Cllr", "Misleading when H1 is true", "when H2 is true")
    conclusion = [
        f"On {counted(result.cases_h1, 'case')} of H1 and {result.cases_h2:,} of H2, the factors "
        f"cost {_cost(result.network.cllr)}, against {_cost(result.independence.cllr)} if "
        "multiplied as independent.",
        "A cost of 0 is perfect, and 1 is no better than ignoring the evidence.",
    ]
    columns = [Column("Factors from", "left"), *map(Column, headings)]
    heading = wording.question(result.case)
    return Sheet(columns, rows, conclusion, result.notes, [], result.case.title, heading)


def _cost(cllr: float) -> str:
    return "infinite" if math.isinf(cllr) else f"{cllr:#.3g}"
