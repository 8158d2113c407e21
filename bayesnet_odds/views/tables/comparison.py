"""Two ledgers side by side, and what each difference between their models does."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from bayesnet_odds.analyses.compare.changes import Change
from bayesnet_odds.analyses.compare.comparison import Comparison
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.model.constants import is_described
from bayesnet_odds.model.numbers import direction
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import (
    BAR_COLUMN,
    MOST_ROWS,
    STEP_COLUMNS,
    Column,
    Sheet,
    Text,
    bar,
    bar_scale,
    cells,
    factor_cell,
    not_shown,
    sheet_of,
)
from bayesnet_odds.views.tables.step_ranges import cutoff, step_ranges

SHARES_EXPLAINED = (
    "“Alone” is what a difference does to A's factor by itself. "
    "“Share” allows for the other differences: the shares multiply to the whole gap."
)
_LONGEST_VALUE = 70  # characters


class PairedStep(NamedTuple):
    """A step, or a stretch of small ones, with its weight under each model."""

    number: str
    words: str
    a: float | None
    b: float | None


def paired_steps(result: Comparison, whole_up_to: int, most_separate: int) -> list[PairedStep]:
    """Line the two ledgers up. In a long chain, steps that are small under both share a row."""
    sides = [{step.name: step.weight for step in side.steps} for side in (result.a, result.b)]
    names = list(sides[0] | sides[1])
    sizes = [max(abs(side.get(name) or 0) for side in sides) for name in names]
    rows = []
    for part in step_ranges(sizes, cutoff(sizes, whole_up_to, most_separate)):
        members = names[part.first : part.last + 1]
        known = [[w for name in members if (w := side.get(name)) is not None] for side in sides]
        a, b = (math.fsum(weights) if weights else None for weights in known)
        if part.first == part.last:
            case = result.a.case if members[0] in sides[0] else result.b.case
            rows.append(
                PairedStep(str(part.last + 1), wording.step_words(case, members[0])[0], a, b)
            )
        else:
            rows.append(PairedStep(f"{part.first + 1}-{part.last + 1}", part.words, a, b))
    return rows


@sheet_of.register
def comparison_sheet(result: Comparison) -> Sheet:
    """The two ledgers, what each concludes, and then the differences."""
    table, sides = ledgers(result), (("A", result.a), ("B", result.b))
    verdicts = [f"{letter}: {wording.verdict(side)}" for letter, side in sides]
    parts = [differences(result)] if result.differences else []
    if sentences := model_sentences(result):
        parts.append(Sheet([], [], heading=sentences))
    return Sheet(
        table.columns,
        table.rows,
        [gap_sentence(result), *verdicts],
        result.notes,
        parts,
        result.case.title,
        [*question(result), f"A  {result.names[0]}", f"B  {result.names[1]}"],
    )


def question(result: Comparison) -> list[str]:
    """Name the hypotheses: once, or for each model if they differ."""
    a, b = result.a.case, result.b.case
    if a.hypotheses == b.hypotheses:
        return wording.question(a)
    return [
        f"In {n}: {line}" for n, case in (("A", a), ("B", b)) for line in wording.question(case)
    ]


def ledgers(result: Comparison) -> Sheet:
    total = PairedStep("", "All the evidence", result.a.weight, result.b.weight)
    steps, rows = [*paired_steps(result, 120, 25), total], []
    scale = bar_scale(weight for step in steps for weight in (step.a, step.b))
    for number, words, a, b in steps:
        first = factor_cell(a, result.a.case.scale), bar(a, scale)
        second = factor_cell(b, result.b.case.scale), bar(b, scale)
        moved = None if a is None or b is None else nan_to_none(b - a)
        rows.append(cells(number, words, *first, *second, change_words(moved)))
    sides = Column("Under A"), BAR_COLUMN, Column("Under B"), BAR_COLUMN
    return Sheet([*STEP_COLUMNS, *sides, Column("A to B")], rows)


def change_words(weight: float | None) -> str:
    """Write what a factor is multiplied by, where both it and the product are finite."""
    if weight is None or math.isinf(weight):
        return formatting.UNDEFINED
    return formatting.factor(weight) if direction(weight) else "same"


def differences(result: Comparison) -> Sheet:
    scale, rows = bar_scale(each.share for each in result.differences), []
    for each, change in itertools.islice(
        zip(result.differences, result.changes, strict=True), MOST_ROWS
    ):
        share = factor_cell(each.share)
        if each.standard_error:
            share = share._replace(words=f"{share.words} {formatting.error(each.standard_error)}")
        name = Text(change.label or change.name, [*values_words(change), *_sources(change)])
        rows.append(cells(name, factor_cell(each.alone), share, bar(each.share, scale)))
    columns = [Column("Difference", "left"), Column("Alone"), Column("Share"), BAR_COLUMN]
    notes = not_shown(len(result.differences) - len(rows))
    return Sheet(columns, rows, notes=notes, heading=[SHARES_EXPLAINED])


def values_words(change: Change) -> list[str]:
    """Say what each model wrote: of two tables with the same rows, only the rows that differ."""
    before, after = _without_wording(change.before), _without_wording(change.after)
    if isinstance(before, Mapping) and isinstance(after, Mapping) and before.keys() == after.keys():
        keys = [key for key in before if str(before[key]) != str(after[key])]
        before, after = ({key: side[key] for key in keys} for side in (before, after))
    first, second = wording.written_words(before), wording.written_words(after)
    if first == second or max(len(first), len(second)) > _LONGEST_VALUE:
        return ["its numbers differ" if change.kind == "constant" else "its table differs"]
    together = f"{first} in A, {second} in B"
    return [together] if len(together) <= 36 else [f"A: {first}", f"B: {second}"]


def _sources(change: Change) -> list[str]:
    """Say where each side took a constant from."""
    sides = ("A", change.before), ("B", change.after)
    notes = [(side, written.get("note")) for side, written in sides if is_described(written)]
    return [f"Source in {side}: {note}" for side, note in notes if note]


def _without_wording(written: Any) -> Any:
    if isinstance(written, Mapping) and "value" in written:
        return written["value"]
    if isinstance(written, Mapping) and "counts" in written:
        return {key: written[key] for key in ("counts", "pseudo_count") if key in written}
    return written


def gap_sentence(result: Comparison) -> str:
    """Say how B's total stands to A's."""
    a, b, gap = result.a, result.b, result.gap
    if gap is None:
        return f"Both models rule out {'H1' if a.weight < 0 else 'H2'}."
    if not direction(gap):
        return "The evidence weighs the same under both models."
    if math.isinf(gap):
        return " ".join([_total_sentence("A", a), _total_sentence("B", b)])
    ends = (formatting.factor(side.weight, side.case.scale) for side in (a, b))
    figures = "from {} to {}".format(*ends)
    if a.favours is None or b.favours is None:
        return f"From A to B, the factor goes {figures}."
    if a.favours != b.favours:
        return f"From A to B, the evidence changes sides: {figures}."
    strength = "stronger" if abs(b.weight) > abs(a.weight) else "weaker"
    side = a.favours.upper()
    return (
        f"Under B, the evidence for {side} is {formatting.times(gap)} times {strength}: {figures}."
    )


def _total_sentence(letter: str, side: Decomposition) -> str:
    factor = formatting.factor(side.weight, side.case.scale)
    subject = "the evidence" if math.isinf(side.weight) else "the factor is"
    return f"Under {letter}, {subject} {factor}."


def model_sentences(result: Comparison) -> list[str]:
    """Say which model expected the findings more, whichever hypothesis is true."""
    weight = result.model_weight
    if weight is None or not direction(weight):
        return []
    winner, loser = ("A", "B") if weight > 0 else ("B", "A")
    if math.isinf(weight):
        return [f"With its priors, model {loser} holds these findings impossible."]
    return [
        f"Leaving the hypotheses open, the findings are {formatting.times(weight)} times more "
        f"probable under model {winner} than under model {loser}."
    ]
