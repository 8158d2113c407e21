"""The one description of a statement: its sections in order, as blocks for any writer."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal

from bayesnet_odds.analyses.decomposition import Decomposition, Step
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import counted
from bayesnet_odds.model.scales import bands_of
from bayesnet_odds.version import __version__
from bayesnet_odds.views import formatting
from bayesnet_odds.views.full_wording import finding_in_full
from bayesnet_odds.views.statement import figures, sentences
from bayesnet_odds.views.statement.appendix import appendix
from bayesnet_odds.views.statement.blocks import Block, Heading, Paragraph, Signature
from bayesnet_odds.views.statement.further import Further, decision, sensitivity
from bayesnet_odds.views.statement.rounding import amount
from bayesnet_odds.views.tables.sheet import Cell, Column, Sheet, Text, cells, leaning

MOST_LISTED = 2_000
"""Findings that are weighed, and again findings that are given."""

_PAIRS = (Column("", "left"), Column("", "left"))


def blocks_of(
    result: Decomposition, further: Further, included: Iterable[str], has_model: bool = True
) -> Iterator[Block]:
    """Yield the sections that every statement has, and the optional ones that are `included`."""
    result, included = _with_joined_step_named(result), set(included)
    case = result.case
    yield from _opening(case)
    yield from _conclusion(result, "scale" in included)
    yield from _grounds(result, has_model)
    if result.steps:
        yield from _factors(result) if "factors" in included else _findings(case)
    if "network" in included:
        yield Heading("The model")
        yield figures.network(result)
    if "sensitivity" in included and result.steps:
        yield from sensitivity(result, further)
    if beliefs := sentences.beliefs(result):
        yield Heading("The odds before and after the findings")
        yield from map(Paragraph, beliefs)
    if "decision" in included and case.actions:
        yield from decision(further)
    if "scale" in included:
        yield from _scale(case)
    yield from _signature(case)
    if "appendix" in included:
        yield from appendix(case)


def _with_joined_step_named(result: Decomposition) -> Decomposition:
    """Give words to the group that a wide network needed, whose name is made of identifiers."""
    if (old := result.joined) is None:
        return result
    new = f"{len(result.case.groups[old]):,} findings, weighed together"
    groups = {new if name == old else name: nodes for name, nodes in result.case.groups.items()}
    steps = tuple(step._replace(name=new) if step.name == old else step for step in result.steps)
    return replace(result, case=result.case.replace(groups=groups), steps=steps, joined=new)


def _title(case: Case) -> str:
    return case.title or "Evaluation of the findings"


def _opening(case: Case) -> Iterator[Block]:
    details = case.statement
    yield Heading(_title(case), 0)
    filled = {"Reference": details.reference, "Author": details.author, "Date": details.date}
    if rows := [cells(key, value) for key, value in filled.items() if value]:
        yield Sheet(_PAIRS, rows)
    yield Heading("Propositions")
    yield Paragraph("The findings were evaluated under these two propositions.")
    h1, h2 = sentences.propositions_in_full(case)
    yield Sheet(_PAIRS, [cells(Text("H1", sign=1), h1), cells(Text("H2", sign=-1), h2)])


def _conclusion(result: Decomposition, has_scale: bool) -> Iterator[Block]:
    lead, *others = sentences.conclusion(result)
    yield Heading("Conclusion")
    yield Paragraph(lead, "lead")
    yield from map(Paragraph, others)
    if not has_scale:
        yield Paragraph(sentences.scale_source(result.case.scale))
    yield Paragraph(
        "The conclusion is about the findings. It is not the probability that either proposition "
        "is true, which also depends on everything else that is known."
    )
    yield Paragraph(sentences.CAVEAT)


def _grounds(result: Decomposition, has_model: bool) -> Iterator[Block]:
    case = result.case
    if case.statement.information or case.given:
        yield Heading("Information relied on")
        yield from (Paragraph(text, "item") for text in case.statement.information)
    if case.given:
        yield Paragraph("These were taken as known under both propositions, and were not weighed:")
        yield from (Paragraph(words, "item") for words in _listed(case, list(case.given)))
    yield Heading("Assumptions")
    for text in (*case.statement.assumptions, *sentences.model_assumptions(result, has_model)):
        yield Paragraph(text, "item")


def _listed(case: Case, nodes: list[str], most: int = MOST_LISTED) -> list[str]:
    words = [
        finding_in_full(
            case.network[node], case.evidence[node] if node in case.evidence else case.given[node]
        )
        for node in nodes[:most]
    ]
    if len(nodes) > most:
        words.append(f"{len(nodes) - most:,} more, which are too many to list")
    return words


def _findings(case: Case) -> Iterator[Block]:
    yield Heading("Findings")
    yield from (Paragraph(words, "item") for words in _listed(case, list(case.evidence)))


def _factors(result: Decomposition) -> Iterator[Block]:
    case, scale = result.case, result.case.scale
    yield Heading("Findings")
    yield Paragraph(
        "Each row gives the probability of a finding under each proposition, allowing for the "
        "findings above it, so that nothing is counted twice. The larger divided by the smaller is "
        "its factor. In another order the rows would have other factors, and the same total."
    )
    rows, room = [], MOST_LISTED
    for number, step in enumerate(result.steps, 1):
        if room <= 0:
            break
        rows.append(_step_row(result, number, step, room))
        room -= len(case.steps[step.name])
    if rest := result.steps[len(rows) :]:
        weights = [step.weight for step in rest if step.weight is not None]
        factor = sentences.factor_words(math.fsum(weights) if weights else None, scale)
        rows.append(
            cells("", f"{counted(len(rest), 'more step')}, too many to list", "", "", factor)
        )
    total = Text(sentences.factor_words(result.weight, scale), sign=leaning(result.weight))
    rows.append(cells("", "All the findings together", "", "", total))
    headings = ("Probability if H1", "Probability if H2", "Factor")
    yield Sheet([Column("Step"), Column("Finding", "left"), *map(Column, headings)], rows)
    yield Paragraph(" ".join(_table_notes(result)), "note")
    if result.steps[1:]:
        yield figures.waterfall(result)


def _step_row(result: Decomposition, number: int, step: Step, room: int) -> list[Cell]:
    case = result.case
    words = _listed(case, list(case.steps[step.name]), room)
    subject = Text(step.name, words) if step.name in case.groups else Text(words[0])
    chances = [
        sentences.NO_FIGURE if log10 is None else formatting.with_powers(formatting.chance(log10))
        for log10 in (step.log10_p_h1, step.log10_p_h2)
    ]
    error = [formatting.error(step.standard_error)] if result.samples else []
    factor = Text(sentences.factor_words(step.weight, case.scale), error, leaning(step.weight))
    return cells(str(number), subject, *chances, factor)


def _table_notes(result: Decomposition) -> Iterator[str]:
    case, network = result.case, result.case.network
    yield "Factors are rounded down, here and in the pictures. The total was worked out first."
    if result.samples:
        yield "They are estimates, each with its standard error."
    if any(step.weight is None for step in result.steps):
        yield "Once a proposition is excluded, later findings have no factor."
    kinds = {name: network[name].definition for name in case.evidence}
    ratios = [name for name, kind in kinds.items() if kind.is_ratio]
    if ratios:
        names = sentences.names_of(network, ratios)
        yield f"For {names}, the model has a factor and no probability."
    measured = [name for name, kind in kinds.items() if kind.is_measured]
    if densities := [name for name in measured if not network[name].rows[0].family.is_count]:
        names = sentences.names_of(network, densities)
        yield f"For a measurement ({names}), probability densities stand in for probabilities."
    if any(isinstance(finding, dict) for finding in case.evidence.values()):
        yield "For an uncertain finding, only the ratio of the two figures has a meaning."


def _scale(case: Case) -> Iterator[Block]:
    bands, rows = bands_of(case.scale), []
    bounds = [amount(Decimal(repr(float(band.bound)))) for band in bands]
    if bands[0].bound > 1:
        rows.append(cells(f"below {bounds[0]}", "no support either way"))
    else:
        rows.append(cells("exactly 1", "no support either way"))
    for place, (band, following) in enumerate(itertools.zip_longest(bands, bands[1:])):
        words = f"{'above' if band.is_open or band.bound == 1 else 'at least'} {bounds[place]}"
        if following:
            words += f", and {'at most' if following.is_open else 'below'} {bounds[place + 1]}"
        rows.append(cells(words, sentences.support_words(band.words)))
    yield Heading("The verbal scale")
    yield Paragraph(
        f"{sentences.scale_source(case.scale)} It applies in the same way to either proposition. "
        "The words are chosen from the factor before it is rounded."
    )
    yield Sheet([Column("Factor", "left"), Column("Words", "left")], rows)


def _signature(case: Case) -> Iterator[Block]:
    yield Heading("Signature")
    rows = [cells("Name", case.statement.author or ""), cells("Signed", ""), cells("Signed on", "")]
    reference = (
        f", with the reference {case.statement.reference}" if case.statement.reference else ""
    )
    declaration = (  # which may be alone on its page
        f"This is the end of the statement “{_title(case)}”{reference}. "
        f"Its calculations were made with bayesnet-odds {__version__}."
    )
    yield Signature(declaration, Sheet(_PAIRS, rows))
