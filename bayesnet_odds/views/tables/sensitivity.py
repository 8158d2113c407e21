"""Sheets on how far a factor can be trusted: sensitivity, intervals, and Occam's razor."""

import itertools
import math
from collections.abc import Sequence

from bayesnet_odds.analyses.occam import SIDES, Occam
from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity
from bayesnet_odds.analyses.sensitivity.entries import Entry
from bayesnet_odds.analyses.uncertainty.intervals import Uncertainty
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import (
    STEP_COLUMNS,
    Cell,
    Column,
    Sheet,
    Span,
    Text,
    bar_scale,
    factor_cell,
    largest,
    leaning,
    step_cells,
)

MOST_ENTRIES = 10


def entry_words(network: Network, entry: Entry) -> str:
    """Say which number an entry is."""
    if entry.state is None:
        return f"the constant {entry.node}"
    node = network[entry.node]
    subject = wording.finding_words(node, entry.state)
    condition = listing(wording.findings_words(network, entry.condition), most=3)
    if node.kind.startswith("noisy"):
        return f"{subject}, caused by {condition}" if condition else f"{subject}, with no cause"
    subject = subject if node.is_discrete else f"the likelihood of {wording.node_words(node)}"
    if entry.row and (len(entry.condition) > 1 or not condition):
        return f"{subject}, otherwise"
    return f"{subject}, if {condition}" if condition else subject


def widest(result: Sensitivity) -> list[Entry]:
    """Return the first few entries, as far as they move the factor visibly."""
    return list(itertools.takewhile(lambda e: leaning(e.swing), result.entries[:MOST_ENTRIES]))


def spans(result: Sensitivity, entries: Sequence[Entry]) -> list[Span]:
    """Return each entry's range about the weight. From an exclusion, a range goes off the scale."""
    ends = [
        [0.0 if end == result.weight else end - result.weight for end in (entry.low, entry.high)]
        for entry in entries
    ]
    scale = bar_scale(itertools.chain(*ends))
    return [Span(min(0, low / scale), max(0, high / scale)) for low, high in ends]


def sentences(result: Sensitivity) -> list[str]:
    """Name the number that matters most, and say whether any could tip the case."""
    entries, network = widest(result), result.case.network
    if not entries:
        return [f"No one number moves the factor by 0.5%, with its odds off by {result.spread:g}."]
    first, goal = entries[0], math.log10(result.threshold)
    low, high = map(formatting.plain, first.span)
    least, most = (
        f"one that {formatting.factor(end)}" if math.isinf(end) else formatting.factor(end)
        for end in (first.low, first.high)
    )
    tippers = [entry for entry in entries if entry.low < goal < entry.high]
    lines = [
        f"The number that matters most is “{entry_words(network, first)}”. From {low} to {high}, "
        f"the factor ranges between {least} and {most}."
    ]
    line = "the other way" if not goal else f"past {formatting.factor(goal)}"
    if tippers:
        lines.append(
            f"Within its range, “{entry_words(network, tippers[0])}” tips the case {line}."
        )
    else:
        lines.append(f"Within its range, none of these tips the case {line}.")
    return lines


def tornado(result: Sensitivity) -> Sheet:
    """One row for each of the widest entries."""
    case, entries = result.case, widest(result)
    rows: list[list[Cell]] = [
        [
            Text(entry_words(case.network, entry)),
            Text(formatting.plain(entry.value)),
            factor_cell(entry.low),
            span,
            factor_cell(entry.high),
            Text("never" if entry.tipping is None else formatting.plain(entry.tipping)),
        ]
        for entry, span in zip(entries, spans(result, entries), strict=True)
    ]
    columns = [Column("Number", "left"), Column("Value"), Column("Least"), Column("", "center")]
    columns += [Column("Greatest"), Column("Tips at")]
    method = (
        f"Each of the {len(result.entries):,} numbers was moved in turn, with its odds divided and "
        f"multiplied by {result.spread:g}; an exact 0 or 1 moves by 0.001."
    )
    return Sheet(None, [], columns, rows, sentences(result), [method, *result.notes])


def sensitivity(result: Sensitivity) -> Sheet:
    """The widest entries, and then the intervals."""
    case, sheet, ranges = result.case, tornado(result), interval_table(result.intervals)
    return Sheet(
        case.title,
        wording.question(case),
        sheet.columns,
        sheet.rows,
        [wording.verdict(result.decomposition), *sheet.conclusion],
        [*sheet.notes, *ranges.notes],
        [Sheet(None, [], ranges.columns, ranges.rows, ranges.conclusion)] if ranges.rows else [],
    )


def interval_table(result: Uncertainty) -> Sheet:
    """One row for each step, if there are intervals."""
    rows: list[list[Cell]] = [
        [*step_cells(result.case, name, number), factor_cell(weight), *_end_cells(low, high)]
        for number, (name, weight, low, high) in enumerate(result.steps, 1)
        if result.covered
    ]
    rows = largest(rows, (step.weight for step in result.steps))
    columns = [*STEP_COLUMNS, *map(Column, ("Factor", "From", "To"))]
    total = [_total_interval(result)] if result.covered else []
    return Sheet(None, [], columns, rows, total, result.notes)


def _end_cells(low: float | None, high: float | None) -> list[Text]:
    return [
        Text("no limit") if end in (-math.inf, math.inf) and low != high else factor_cell(end)
        for end in (low, high)
    ]


def _total_interval(result: Uncertainty) -> str:
    low, high = formatting.factor(result.low), formatting.factor(result.high)
    subject = f"The {100 * result.level:g}% interval of the total factor"
    if result.low == result.high and math.isinf(result.weight):
        return f"Every draw {low}."
    if (result.low, result.high) == (-math.inf, math.inf):
        return f"{subject} has no limit either way."
    if result.high == math.inf:
        return f"{subject} is from {low}, with no limit towards H1."
    if result.low == -math.inf:
        return f"{subject} is from {high}, with no limit towards H2."
    return f"{subject} is from {low} to {high}."


def uncertainty(result: Uncertainty) -> Sheet:
    sheet, case = interval_table(result), result.case
    conclusion = [wording.verdict(result.decomposition), *sheet.conclusion]
    return Sheet(
        case.title, wording.question(case), sheet.columns, sheet.rows, conclusion, sheet.notes
    )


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


def occam(result: Occam) -> Sheet:
    """One row for each hypothesis."""
    case, rows = result.case, []
    penalties = result.penalty_h1, result.penalty_h2
    for side, average, best, penalty in zip(
        SIDES, result.log10_likelihoods, result.log10_best_likelihoods, penalties, strict=True
    ):
        values = [
            f"{wording.node_words(case.network[name])} = {value:,.5g}"
            for name, value in result.best_fit[side].items()
            if value is not None
        ]
        is_bounded = best < math.inf
        cells = [
            side.upper(),
            formatting.chance(average),
            formatting.chance(best) if is_bounded else "no bound",
            formatting.factor(penalty if is_bounded else None),
            listing(values, most=3),
        ]
        rows.append(list(map(Text, cells)))
    columns = [Column(""), *map(Column, ("Average likelihood", "Best", "Penalty"))]
    conclusion = [wording.verdict(result.decomposition), *occam_sentences(result)]
    heading = wording.question(case)
    return Sheet(
        case.title,
        heading,
        [*columns, Column("Best fit at", "left")],
        rows,
        conclusion,
        result.notes,
    )
