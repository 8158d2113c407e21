"""The numbers on which a factor depends most, as a sheet."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity
from bayesnet_odds.analyses.sensitivity.entry import ROW_CONSTANT, Entry
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.intervals import interval_table
from bayesnet_odds.views.tables.sheet import (
    Column,
    Sheet,
    Span,
    bar_scale,
    cells,
    factor_cell,
    leaning,
    sheet_of,
    with_verdict,
)

MOST_ENTRIES = 10


def entry_words(network: Network, entry: Entry) -> str:
    """Say which number an entry is."""
    if entry.state is None or entry.row == ROW_CONSTANT:
        label = network.constants.definitions[entry.node].label
        constant = f"{label} ({entry.node})" if label else f"the constant {entry.node}"
        return constant if entry.state is None else f"{entry.state} in {constant}"
    node = network[entry.node]
    subject = wording.finding_words(node, entry.state)
    condition = listing(wording.findings_words(network, entry.condition), most=3)
    is_else = bool(entry.row) and (len(entry.condition) > 1 or not condition)
    return node.definition.entry_words(wording.node_words(node), subject, condition, is_else)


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
    lead = (
        f"The number that matters most is “{entry_words(network, first)}”. From {low} to {high}, "
        f"the factor ranges between {least} and {most}."
    )
    line = "the other way" if not goal else f"past {formatting.factor(goal)}"
    subject = f"“{entry_words(network, tippers[0])}”" if tippers else "none of these"
    return [lead, f"Within its range, {subject} tips the case {line}."]


def tornado(result: Sensitivity) -> Sheet:
    """One row for each of the widest entries."""
    entries, rows = widest(result), []
    for entry, span in zip(entries, spans(result, entries), strict=True):
        words, value = entry_words(result.case.network, entry), formatting.plain(entry.value)
        tipping = "never" if entry.tipping is None else formatting.plain(entry.tipping)
        low, high = factor_cell(entry.low), factor_cell(entry.high)
        rows.append(cells(words, value, low, span, high, tipping))
    columns = [Column("Number", "left"), Column("Value"), Column("Least"), Column("", "center")]
    columns += [Column("Greatest"), Column("Tips at")]
    method = (
        f"Each of the {len(result.entries):,} numbers was moved in turn, with its odds divided and "
        f"multiplied by {result.spread:g}; an exact 0 or 1 moves by 0.001."
    )
    return Sheet(columns, rows, sentences(result), [method, *result.notes])


@sheet_of.register
def sensitivity(result: Sensitivity) -> Sheet:
    """The widest entries, and then the intervals if they were asked for."""
    sheet = with_verdict(tornado(result), result.decomposition)
    if result.shown_intervals is None:
        return sheet
    intervals = interval_table(result.shown_intervals)
    parts = [replace(intervals, notes=())] if intervals.rows else []
    return replace(sheet, notes=[*sheet.notes, *intervals.notes], parts=parts)
