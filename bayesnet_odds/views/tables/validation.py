"""A validation as a sheet."""

import math

from bayesnet_odds.analyses.validate.metrics import Metrics
from bayesnet_odds.analyses.validate.validation import Quality, RankingValidation, Validation
from bayesnet_odds.model.names import counted
from bayesnet_odds.views import wording
from bayesnet_odds.views.formatting import share
from bayesnet_odds.views.tables.sheet import MOST_ROWS, Column, Sheet, cells, not_shown, sheet_of

METHODS = ("the network", "as if independent")


@sheet_of.register
def validation_sheet(result: Validation) -> Sheet:
    """One row for each way of getting the factors, and then the same for the probabilities."""
    rows = [
        cells(name, _cost(found.cllr), share(found.misleading_h1), share(found.misleading_h2))
        for name, found in zip(METHODS, (result.network, result.independence), strict=True)
    ]
    headings = ("Cllr", "Misleading when H1 is true", "when H2 is true")
    conclusion = [
        f"On {counted(result.cases_h1, 'case')} of H1 and {result.cases_h2:,} of H2, the factors "
        f"cost {_cost(result.network.cllr)}, against {_cost(result.independence.cllr)} if "
        "multiplied as independent.",
        "A cost of 0 is perfect, and 1 is no better than ignoring the evidence.",
    ]
    columns = [Column("Factors from", "left"), *map(Column, headings)]
    heading, parts = (
        wording.question(result.case),
        [metrics_sheet(result.network, result.independence)],
    )
    return Sheet(columns, rows, conclusion, result.notes, parts, result.case.title, heading)


@sheet_of.register
def ranking_validation_sheet(result: RankingValidation) -> Sheet:
    """One row for each way of getting the probabilities, and then one for each hypothesis."""
    network, independence, hypotheses = result.network, result.independence, result.hypotheses
    conclusion = [
        f"On {counted(sum(each.cases for each in hypotheses), 'case')}, the best of "
        f"{len(hypotheses):,} hypotheses is the true one in {share(network.accuracy)}.",
        f"The log loss is {_cost(network.log_loss)}, against {_cost(independence.log_loss)} if the "
        "findings are multiplied as independent.",
    ]
    rows = []
    for place, (name, cases, auc, best) in enumerate(hypotheses[:MOST_ROWS]):
        if auc is None:
            rows.append(cells(name, "0", "", "", ""))
            continue
        count, rival = max((n, -other) for other, n in enumerate(best) if other != place)
        mistake = f"{hypotheses[-rival].name} ({share(count / cases)})" if count else ""
        rows.append(cells(name, f"{cases:,}", share(best[place] / cases), f"{auc:.3f}", mistake))
    columns = [Column("Hypothesis", "left"), *map(Column, ("Cases", "Found", "AUC"))]
    parts = [Sheet([*columns, Column("Most often taken for", "left")], rows)]
    notes = [*not_shown(len(hypotheses) - len(rows)), *result.notes]
    sheet = metrics_sheet(network, independence)
    return Sheet(sheet.columns, sheet.rows, conclusion, notes, parts, result.case.title)


def metrics_sheet(*methods: Metrics | Quality) -> Sheet:
    """One row for the network, and one for independence."""
    rows = [
        cells(name, _cost(m.log_loss), _cost(m.brier), f"{m.auc:.3f}", share(m.accuracy))
        for name, m in zip(METHODS, methods, strict=True)
    ]
    headings = ("Log loss", "Brier score", "AUC", "Accuracy")
    return Sheet([Column("Probabilities from", "left"), *map(Column, headings)], rows)


def _cost(cost: float) -> str:
    return "infinite" if math.isinf(cost) else f"{cost:#.3g}"
