"""The numbers on which a factor depends most, as a sheet."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity
from bayesnet_odds.analyses.sensitivity.arguments import CONCENTRATION
from bayesnet_odds.analyses.sensitivity.entry import ERROR_RATE, ROW_CONSTANT, Entry
from bayesnet_odds.inference.notes import nodes_words, subject_words
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.templates.constant_names import ConstantNames
from bayesnet_odds.model.templates.origins import origin_of, template_nodes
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
_IN_EACH = ", in each like part"
_ARGUMENTS: dict[str | None, str] = {
    "sd": "standard deviation",
    "a": "first shape",
    "b": "second shape",
    "p": "probability",
    "low": "lower end",
    "high": "upper end",
}


def entry_words(network: Network, entry: Entry, is_full: bool = False) -> str:
    """Say which number an entry is. Unless that `is_full`, a long condition is cut."""
    if _is_constant(entry):
        return _constant_words(network, entry, is_full)
    node = network[entry.node]
    condition = listing(
        _condition_words(network, entry), most=len(entry.condition) if is_full else 3
    )
    is_else = entry.row in ("else", "leak") and (len(entry.condition) > 1 or not condition)
    if not node.definition.is_continuous:
        subject = wording.finding_words(node, entry.state or "")
        return node.definition.entry_words(wording.node_words(node), subject, condition, is_else)
    owner = wording.node_words(node)
    owner = f"the prior on {owner}" if node.definition.is_parameter else owner
    subject = f"the {_ARGUMENTS.get(entry.state, entry.state)} of {owner}"
    words = node.definition.entry_words(owner, subject, condition or entry.row or "", is_else)
    return words + _IN_EACH if node.name in network.instances else words


def _condition_words(network: Network, entry: Entry) -> list[str]:
    """Word an entry's row. A parent in the node's own instance need not name that again."""
    home, words = network.instances.get(entry.node), []
    for name, states in entry.condition.items():
        subject = parent = network[name]
        if (origin := origin_of(network, name)) and network.instances[name] == home:
            subject = template_nodes(network).get(origin, parent)
        words.append(wording.joined(subject, wording.value_words(parent, states)))
    return words


def _is_constant(entry: Entry) -> bool:
    return entry.state is None or entry.row == ROW_CONSTANT


def _constant_words(network: Network, entry: Entry, is_full: bool) -> str:
    """Name a constant by its label or, if it only holds a template's number, by its first use."""
    words = ConstantNames(network)(entry.node)
    if words is None and (use := next(_uses(network, entry), None)):
        return entry_words(network, use, is_full) + _IN_EACH
    words = f"the constant {entry.node}" if words in (None, entry.node) else str(words)
    return words if entry.state is None else f"{words}: {entry.state}"


def _uses(network: Network, entry: Entry) -> Iterator[Entry]:
    """Yield a constant as an entry of each table that names it outright."""
    for node in network.nodes:
        for variable in node.variables if node.definition.has_rows_of_numbers else ():
            for line, (_, row, _) in enumerate(variable.rows or ()):
                if entry.node in row.named:
                    places = {name: place for place, name in (row.constants or {}).items()}
                    state = entry.state or node.states[places.get(entry.node, 0) % len(node.states)]
                    condition, word = network.condition(variable, line)
                    yield replace(entry, node=node.name, state=state, condition=condition, row=word)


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
        return ["No number that was varied moves the factor by 0.5%.", *priors_that_tip(result)]
    first, goal = entries[0], math.log10(result.threshold)
    lead = f"The number that matters most is “{entry_words(network, first)}”. {_effect(first)}"
    tippers = [entry for entry in entries if entry.low < goal < entry.high]
    subject = f"“{entry_words(network, tippers[0])}”" if tippers else "none of these"
    tipping = f"Within its range, {subject} tips the case {_over(result)}."
    return [lead, *_users(network, first), tipping, *([] if tippers else priors_that_tip(result))]


def _effect(entry: Entry) -> str:
    """Pair each end of an entry's span with its factor."""

    def words(weight: float | None) -> str:
        if weight is None:
            return "the findings are impossible"
        factor = formatting.spelled(formatting.factor(weight))
        return f"the evidence {factor}" if math.isinf(weight) else f"the factor is {factor}"

    (low, high), (first, last) = map(formatting.plain, entry.span), entry.ends
    ends = [end for end in entry.ends if end is not None]
    turns = [w for w in (entry.low, entry.high) if all(w != e and leaning(w - e) for e in ends)]
    between = f" In between, it reaches {listing([*map(formatting.factor, turns)])}."
    return f"At {low} {words(first)}, and at {high} {words(last)}.{between if turns else ''}"


def _users(network: Network, entry: Entry) -> list[str]:
    """Say what a constant stands for: the nodes whose numbers it gives."""
    if not _is_constant(entry) or ConstantNames(network)(entry.node) is None:
        return []
    users = {network.nodes[v.node].name: None for v in network.variables if entry.node in v.degrees}
    return [f"The model uses that number for {nodes_words(network, users)}."] if users else []


def _over(result: Sensitivity) -> str:
    goal = math.log10(result.threshold)
    return f"past {formatting.factor(goal)}" if goal else "the other way"


def priors_that_tip(result: Sensitivity) -> list[str]:
    """Name a prior that can tip the case from beyond its span, as a prior is only a choice."""
    network = result.case.network
    for entry in result.entries.searched:
        is_prior = not _is_constant(entry) and network[entry.node].definition.is_parameter
        if is_prior and entry.tipping is not None:
            prior = f"the prior on {subject_words(network[entry.node])}"
            tipping, value = map(formatting.plain, (entry.tipping, entry.value))
            return [
                f"But {prior} can tip it {_over(result)}: that happens if its "
                f"{_ARGUMENTS.get(entry.state, entry.state)} is {tipping}, and not {value}."
            ]
    return []


def method_sentence(result: Sensitivity) -> str:
    """Say how far the numbers were moved."""
    spread, count = result.spread, len(result.entries)
    subject = f"Each of the {count:,} numbers was moved in turn"
    subject = "The one number was moved" if count == 1 else subject
    words = (
        f"{subject}, with its odds divided and multiplied by {spread:g}; "
        f"an exact 0 or 1 moves by {ERROR_RATE}."
    )
    arguments = {entry.state for entry in result.entries.searched if not _is_constant(entry)}
    if arguments:
        words += (
            f" In a distribution, a mean or an end moves by {math.log(spread):.2g} standard "
            f"deviations, and any other number by a factor of {spread:g}."
        )
    if CONCENTRATION in arguments:
        words += (
            f" A prior's concentration moves by a factor of {spread**2:g}: "
            "the greater it is, the narrower the prior is about the same mean."
        )
    return words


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
    return Sheet(columns, rows, sentences(result), [method_sentence(result), *result.notes])


@sheet_of.register
def sensitivity_sheet(result: Sensitivity) -> Sheet:
    """The widest entries, and then the intervals if they were asked for."""
    sheet = with_verdict(tornado(result), result.decomposition)
    if result.shown_intervals is None:
        return sheet
    intervals = interval_table(result.shown_intervals)
    parts = [replace(intervals, notes=())] if intervals.rows else []
    return replace(sheet, notes=[*sheet.notes, *intervals.notes], parts=parts)
