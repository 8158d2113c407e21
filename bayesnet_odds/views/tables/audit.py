"""An audit in plain sentences, and as a sheet."""

from bayesnet_odds.analyses.audit.result import Audit, AuditedPair
from bayesnet_odds.inference.notes import nodes_words
from bayesnet_odds.model.names import counted
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import (
    Column,
    Sheet,
    cells,
    factor_cell,
    leaning,
    not_shown,
    sheet_of,
)

_MOST_PAIRS, _FEWEST_PAIRS = 12, 3


@sheet_of.register
def audit_sheet(result: Audit) -> Sheet:
    """One row for each of the pairs that fail or, if none does, for the nearest to it."""
    network, failed = result.case.network, result.failed_pairs
    shown = failed[:_MOST_PAIRS] or result.pairs[:_FEWEST_PAIRS]
    rows = [
        cells(
            *(wording.node_words(network[name]) for name in (pair.a, pair.b)),
            p_words(pair.p_value),
            "" if pair.correction is None else factor_cell(pair.correction),
            ", ".join(_when(result, pair)),
            "an arrow of another strength" if pair.has_arrow else "no arrow",
        )
        for pair in shown
    ]
    columns = [Column("Finding", "left"), Column("With", "left"), Column("p-value")]
    columns += [Column("Correction"), Column("When they are", "left"), Column("Model has", "left")]
    notes = [*not_shown(len(failed[_MOST_PAIRS:])), *result.notes]
    heading = wording.question(result.case)
    sheet = Sheet(columns, rows, sentences(result), notes, [], result.case.title, heading)
    corrections = [3, 4] if any(pair.when for pair in shown) else []
    arrows = [5] if failed and any(pair.has_arrow for pair in shown) else []
    return sheet.with_columns([0, 1, 2, *corrections, *arrows])


def p_words(p_value: float) -> str:
    """Write a p-value to two digits. Far in the tail, it is only a rough figure."""
    return "<1e-20" if p_value < 1e-20 else f"{p_value:#.2g}"


def _when(result: Audit, pair: AuditedPair) -> list[str]:
    nodes = map(result.case.network.__getitem__, (pair.a, pair.b))
    return list(map(wording.state_words, nodes, pair.when or ()))


def sentences(result: Audit) -> list[str]:
    """Say whether any pairs fail, what the worst does to the factor, and which tables fail."""
    network, failed, count = result.case.network, result.failed_pairs, len(result.pairs)
    given = f", given {nodes_words(network, result.given)}" if result.given else ""
    rows = f"In {result.rows:,.10g} {'row' if result.rows == 1 else 'rows'}{given},"
    otherwise = "correlated otherwise than the model says"
    if failed:
        some = f"{len(failed):,} of {counted(count, 'pair')} {'are' if failed[1:] else 'is'}"
        lines = [f"{rows} {some} {otherwise}.", _worst(result, failed[0])]
    else:
        lines = [f"{rows} no pair is shown to be {otherwise}."]
    if wrong := [table.name for table in result.failed_tables]:
        lines.append(
            f"The model's numbers for {nodes_words(network, wrong, 8)} do not fit the data."
        )
    return [*lines, f"The p-values are corrected for testing {counted(count, 'pair')}."]


def _worst(result: Audit, pair: AuditedPair) -> str:
    lead = f"The worst is {nodes_words(result.case.network, (pair.a, pair.b))}"
    if pair.correction is None:
        return f"{lead}."
    if not leaning(pair.correction):
        return f"{lead}, but that is alike under both hypotheses, and leaves the factor as it is."
    first, second = _when(result, pair)
    way = "low" if pair.correction > 0 else "high"
    error = f"{formatting.roughly(pair.correction)} times too {way}"
    return f"{lead}: when they are “{first}” and “{second}”, the model's factor is {error}."
