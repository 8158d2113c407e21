"""The sections of a statement that need an analysis beyond the decomposition."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from bayesnet_odds.analyses.decide import Decision
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.report.extras import has_counts
from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity
from bayesnet_odds.analyses.uncertainty.intervals import Uncertainty
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.statement.blocks import Block, Heading, Paragraph
from bayesnet_odds.views.statement.sentences import between, factor_words, range_words
from bayesnet_odds.views.tables.decision import decision_sentence, decision_sheet
from bayesnet_odds.views.tables.sensitivity import (
    entry_words,
    method_sentence,
    priors_that_tip,
    widest,
)
from bayesnet_odds.views.tables.sheet import Column, Sheet, cells


class Further(NamedTuple):
    """The analyses that a statement shows. One that could not be had is ``None``."""

    sensitivity: Sensitivity | None = None
    intervals: Uncertainty | None = None
    decision: Decision | None = None


def sensitivity(result: Decomposition, further: Further) -> Iterator[Block]:
    yield Heading("How far the conclusion depends on the numbers")
    if further.sensitivity is None:
        yield Paragraph("The effect of changing each number was not worked out for this model.")
    else:
        yield from _one_at_a_time(result, further.sensitivity)
    intervals = further.intervals
    if intervals is None and has_counts(result):
        yield Paragraph("The effect of the limited size of the studies was not worked out.")
    elif intervals and intervals.low is not None and intervals.high is not None:
        low, high = intervals.low, intervals.high
        yield Paragraph(
            "Some numbers rest on a limited number of observations. If they were known exactly, "
            f"the factor would lie {between(low, high, result)}, with a probability of "
            f"{100 * intervals.level:g}%. Over that interval, {range_words(low, high, result)}. "
            "It takes the other numbers, and the structure of the model, as exact."
        )


def _one_at_a_time(result: Decomposition, found: Sensitivity) -> Iterator[Block]:
    entries, case = widest(found), result.case
    method, warning = method_sentence(found), " ".join(priors_that_tip(found))
    if not entries:
        yield Paragraph(f"{method} None of these changes moves the factor by 0.5%. {warning}")
    else:
        low, high = min(e.low for e in entries), max(e.high for e in entries)
        yield Paragraph(
            f"{method} The table has those that move the factor most. Over the changes in it, "
            f"{range_words(low, high, result)}. {'' if low < 0 < high else warning}"
        )
        rows = [
            cells(
                entry_words(case.network, entry, is_full=True),
                formatting.with_powers(formatting.plain(entry.value)),
                " to ".join(formatting.with_powers(formatting.plain(end)) for end in entry.span),
                _from_to(*(factor_words(end, case.scale) for end in (entry.low, entry.high))),
            )
            for entry in entries
        ]
        columns = [Column("Number", "left"), Column("Value"), Column("Changed over")]
        # A range that names both propositions is long, and only a column on the left may wrap.
        ranges = Column("Range of the factor", "left" if low < 0 < high else "right")
        yield Sheet([*columns, ranges], rows)
    yield from (Paragraph(note, "note") for note in wording.for_reader(found.notes))


def _from_to(low: str, high: str) -> str:
    """Join two factors, and name only once a proposition that both favour."""
    _, link, side = high.partition(" for ")
    return f"{low.removesuffix(link + side)} to {high}"


def decision(further: Further) -> Iterator[Block]:
    yield Heading("The best action")
    if (found := further.decision) is None:
        yield Paragraph("The best action could not be worked out for this case.")
        return
    sheet = decision_sheet(found)
    yield Paragraph(decision_sentence(found))
    yield Paragraph(
        "A utility is the worth that the author gives to an outcome, and more is better. The table "
        "averages it over the outcomes that the findings leave open."
    )
    yield replace(sheet, title=None, heading=(), conclusion=(), notes=())
    if more := len(found.actions) - len(sheet.rows):
        yield Paragraph(f"{more:,} more actions are not shown.", "note")
    yield from (Paragraph(note, "note") for note in wording.for_reader(found.notes))
