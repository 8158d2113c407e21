"""The most probable explanations as a sheet."""

from bayesnet_odds.analyses.explanations import Explanation, Explanations
from bayesnet_odds.model.names import counted, listing
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import Column, Gauge, Sheet, cells, not_shown, sheet_of

_MOST_ROWS = 100
_MOST_IN_A_SENTENCE = 6


@sheet_of.register
def explanations_sheet(result: Explanations) -> Sheet:
    """One row for each explanation, which names every fault that is present."""
    case, listed = result.case, result.explanations[:_MOST_ROWS]
    rows = [
        cells(
            f"#{each.rank}",
            " + ".join(_faults(result, each)),
            _share(each.log10_posterior),
            Gauge(each.posterior),
        )
        for each in listed
    ]
    columns = [Column(""), Column("Explanation", "left"), Column("Posterior"), Column("", "left")]
    known = wording.findings_words(case.network, case.findings)
    heading = f"Joint states of {counted(len(listed[0].states), 'node')}"
    heading += f", given {listing(known, most=4)}" if known else ""
    conclusion = [lead(result)]
    if listed[1:]:
        together = _share(result.log10_covered)
        conclusion.append(f"Together these {len(result.explanations):,} have {together}.")
    notes = [*_unnamed(result), *not_shown(len(result.explanations) - len(listed)), *result.notes]
    return Sheet(columns, rows, conclusion, notes, title=case.title, heading=[heading])


def lead(result: Explanations) -> str:
    """Name the best explanation, or say how many tie for that place."""
    best = result.explanations[0]
    tied, share = sum(each.rank == 1 for each in result.explanations), _share(best.log10_posterior)
    if result.has_more_ties and tied == len(result.explanations):
        return f"At least {tied + 1:,} explanations tie as the most probable, each at {share}."
    if tied > 1:
        return f"{tied:,} explanations tie as the most probable, each at {share}."
    if not best.present:
        return f"The most probable explanation is that none of these is present, at {share}."
    if len(best.present) > _MOST_IN_A_SENTENCE:
        return f"The most probable explanation has a probability of {share}."
    faults = listing([f"“{words}”" for words in _faults(result, best)])
    alone = " alone" if len(best.present) == 1 and len(best.states) > 1 else ""
    return f"The most probable explanation is {faults}{alone}, at {share}."


def _faults(result: Explanations, explanation: Explanation) -> list[str]:
    return wording.findings_words(result.case.network, explanation.present) or ["none of these"]


def _share(log10: float) -> str:
    """Write a posterior as a percentage, unless it is so small that all would look alike."""
    if log10 < -3:
        return formatting.chance(log10)
    return formatting.share(1.0 if log10 > -1e-13 else 10**log10)


def _unnamed(result: Explanations) -> list[str]:
    network = result.case.network
    words = {
        wording.state_words(network[node], state): None for node, state in result.absent.items()
    }
    if not words:
        return []
    states = listing([f"“{state}”" for state in words], "or", most=8)
    return [f"Each node that a line does not name is {states}."]
