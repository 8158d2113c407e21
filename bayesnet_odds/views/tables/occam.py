"""Average against best fit, as a sheet."""

import math

from bayesnet_odds.analyses.occam import Occam
from bayesnet_odds.model.names import listing
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import Column, Sheet, cells, leaning, sheet_of, with_verdict


def occam_sentences(result: Occam) -> list[str]:
    if result.best_fit_weight is None or result.penalty_h1 is None or result.penalty_h2 is None:
        return []
    if math.isinf(result.best_fit_weight):
        return []
    lines = [
        f"The ratio of best fits is {formatting.factor(result.best_fit_weight)}, "
        f"and the Bayes factor is {formatting.factor(result.weight, result.case.scale)}."
    ]
    for side, penalty in (("H1", result.penalty_h1), ("H2", result.penalty_h2)):
        if leaning(penalty):
            lines.append(
                f"{side} pays a factor of {formatting.times(penalty)} for spreading its prior over "
                "values that fit less well."
            )
    return lines


def occam_table(result: Occam) -> Sheet:
    """One row for each hypothesis."""
    rows, penalties = [], (result.penalty_h1, result.penalty_h2)
    for side, average, best, penalty in zip(
        result.best_fit,
        result.log10_likelihoods,
        result.log10_best_likelihoods,
        penalties,
        strict=True,
    ):
        values = [
            f"{wording.node_words(result.case.network[name])} = {value:,.5g}"
            for name, value in result.best_fit[side].items()
            if value is not None
        ]
        fit = ["no bound", formatting.UNDEFINED]
        if best < math.inf:
            fit = [formatting.chance(best), formatting.factor(penalty)]
        rows.append(cells(side.upper(), formatting.chance(average), *fit, listing(values, most=3)))
    headings = ("", "Average likelihood", "Best", "Penalty")
    columns = [*map(Column, headings), Column("Best fit at", "left")]
    return Sheet(columns, rows, occam_sentences(result), result.notes)


@sheet_of.register
def occam_sheet(result: Occam) -> Sheet:
    return with_verdict(occam_table(result), result.decomposition)
