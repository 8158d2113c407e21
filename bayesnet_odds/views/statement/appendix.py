"""Every number of the model with its source, as far as a document can hold them."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from bayesnet_odds.inference.active_paths import bearing_tables
from bayesnet_odds.inference.d_separation import relevant_nodes
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.constants import Constant
from bayesnet_odds.model.findings import CaseParser
from bayesnet_odds.model.inputs import texts_in
from bayesnet_odds.model.names import counted, fold
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.rows.conditions import is_word
from bayesnet_odds.model.templates.constant_names import ConstantNames, in_words
from bayesnet_odds.model.templates.origins import origin_of
from bayesnet_odds.model.templates.template import Instance, template_names
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.full_wording import event_in_full
from bayesnet_odds.views.statement.blocks import Block, Heading, Paragraph
from bayesnet_odds.views.statement.sentences import names_of
from bayesnet_odds.views.tables.node import has_sizes_by_row, node_notes, node_table
from bayesnet_odds.views.tables.sheet import Cell, Column, Sheet, Text, cells

MOST_NUMBERS = 6_000
"""In the tables of the nodes, and again in the named numbers."""

MOST_TABLES = 600
"""That are printed, and again that are listed as left out."""

_SHORT = 12  # rows of a table that is kept on one page
_MOST_WORKED_OUT = 24  # numbers that are shown beside the formula which gives them all
_CELLS_PER_NUMBER = 100_000  # finding when each row applies reads every cell of its table


def appendix(case: Case) -> Iterator[Block]:
    network, names = case.network, ConstantNames(case.network)
    tables = _distinct_tables(network)
    bearing = bearing_tables(case, case.given, case.evidence)
    printed = _that_fit(case, tables, bearing)
    yield Heading("Appendix: the numbers of the model, and their sources", starts_page=True)
    yield Paragraph(
        "Each table gives the probability of every state of one part of the model, under the "
        "condition on its left. Numbers are shown to six significant digits. Where no source is "
        "given, the model records none."
    )
    left_out = [name for name in tables if name not in printed]
    if left_out:
        yield Paragraph(
            f"The model is too large to print whole. This appendix has {len(printed):,} of its "
            f"{len(tables):,} tables, and ends with a list of the others."
        )
    yield from _constants(network, names)
    yield from _instance_notes(network)
    for name in filter(printed.__contains__, tables):
        yield from _node(network, network[name], tables[name][1:], names)
        if bearing.isdisjoint(tables[name]) and network[name].written is not None:
            yield Paragraph("The factor does not depend on this table.", "note")
    if case.actions:
        yield from _utilities(case, names)
    if left_out:
        yield from _left_out(case, left_out)


def _distinct_tables(network: Network) -> dict[str, list[str]]:
    """Return, by the first node that has each table, all the instances that have it."""
    alike: dict[Hashable, list[str]] = {}
    for node in network.nodes:
        key: Hashable = node.name
        if origin := origin_of(network, node.name):
            named = [text for text in texts_in(node.written) if text in network.constants]
            formulas = [tuple(variable.degrees) for variable in node.variables]
            parents = [(origin_of(network, p.name) or p.name, p.states) for p in node.above]
            tables = [variable.table.tobytes() for variable in node.variables]
            rows = str(node.rows) if node.definition.is_continuous else None
            key = origin, *named, *formulas, *parents, *tables, rows
        alike.setdefault(key, []).append(node.name)
    return {names[0]: names for names in alike.values()}


def _size(node: Node) -> int:
    """Count the numbers in a node's table."""
    if node.written is None:
        return 0
    lines = 0
    for variable in node.variables:
        if node.definition.is_factored:
            lines += 1
        elif variable.rows is None or variable.owners is None or has_sizes_by_row(node):
            lines += math.prod(variable.table.shape[:-1])
        else:
            lines += int(variable.owners.max()) + 1
    return lines * max(1, len(node.states))


def _is_only_a_formula(node: Node) -> bool:
    if not (isinstance(node.written, str) and node.is_discrete):
        return False
    names_parents = all(row.value.is_pending for row in node.variables[0].rows or ())
    return names_parents and _size(node) > _MOST_WORKED_OUT


def _that_fit(case: Case, tables: Mapping[str, Sequence[str]], bearing: set[str]) -> set[str]:
    """Choose whole tables: first those that bear on the factor, and of those the smallest."""
    network, costs = case.network, {}
    for name in tables:
        node = network[name]
        reading = node.variables[0].table.size * _size(node) // _CELLS_PER_NUMBER
        costs[name] = 1 if _is_only_a_formula(node) else max(_size(node), reading)
    used = relevant_nodes(case)
    used_names = {network.nodes[position].name for position in used}

    def priority(name: str) -> tuple[bool, bool, int]:
        return bearing.isdisjoint(tables[name]), used_names.isdisjoint(tables[name]), costs[name]

    chosen, room = set[str](), MOST_NUMBERS
    for name in sorted(tables, key=priority):
        if costs[name] <= room and len(chosen) < MOST_TABLES:
            chosen.add(name)
            room -= costs[name]
    return chosen


def _node(
    network: Network, node: Node, others: Sequence[str], names: ConstantNames
) -> Iterator[Block]:
    yield Heading(wording.node_words(node), 2)
    if node.written is None:
        notes = ["The model gives it no probabilities, and the factor needs none."]
        notes += [f"Source: {node.note}"] if node.note else []
    elif _is_only_a_formula(node):
        notes = node_notes(node, names)
    else:
        sheet = node_table(node, names)
        yield from (_with_name(part, node) for part in (sheet, *sheet.parts))
        notes = list(sheet.notes)
    if others:
        notes.append(
            f"The same holds, in its own part of the model, for {names_of(network, others)}."
        )
    yield from (Paragraph(note, "note") for note in notes)


def _with_name(sheet: Sheet, node: Node) -> Sheet:
    """Name the node in a long table's headings, which are repeated on each of its pages."""
    first, *others = sheet.columns
    if len(sheet.rows) <= _SHORT:
        return sheet
    heading = f"{wording.node_words(node)}, {first.heading.lower()}"
    return replace(sheet, columns=[Column(heading, first.align), *others])


def _constants(network: Network, names: ConstantNames) -> Iterator[Block]:
    rows, room, left_out = [], MOST_NUMBERS, 0
    for name, constant in network.constants.definitions.items():
        if (words := names(name)) is None:
            continue
        if len(constant.entries) > room:
            left_out += 1
            continue
        room -= len(constant.entries)
        source = [*([constant.note] if constant.note else []), *_derivation(constant, names)]
        first, *others = source or [""]
        rows.append(cells(words, _value(network.constants[name]), Text(first, others)))
    if rows:
        yield Heading("Numbers that have names", 2)
        sheet = Sheet([Column(heading, "left") for heading in ("Number", "Value", "Source")], rows)
        yield sheet if any(row[2] != Text("", []) for row in rows) else sheet.with_columns([0, 1])
    if left_out:
        yield Paragraph(f"For lack of room, {left_out:,} more are left out.", "note")
    if network.unknowns:
        yield Paragraph(
            "A number that rests on counts is shown at its mean, here and in the tables below. "
            "The factor is averaged over all the values that it may have.",
            "note",
        )


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{state}:\u00a0{_value(number)}" for state, number in value.items())
    if isinstance(value, tuple):
        return "; ".join(map(_value, value))
    return (
        formatting.with_powers(formatting.exact(value)) if isinstance(value, float) else str(value)
    )


def _derivation(constant: Constant, names: ConstantNames) -> list[str]:
    if constant.parameters is None:
        formulas = [formula for formula in constant.formulas if formula.names]
        return [f"Worked out as: {in_words(formula.text, names)}" for formula in formulas]
    fields = {fold(key): value for key, value in constant.written.items()}
    counts = "; ".join(f"{state}: {count}" for state, count in fields["counts"].items())
    return [f"Counts ({counts}), with {fields.get('pseudo_count', 1)} added to each."]


def _instance_notes(network: Network) -> Iterator[Block]:
    members = (m for t in (network.template, *template_names(network.template)) for m in t.nodes)
    rows = [cells(m.label or m.name, m.note) for m in members if isinstance(m, Instance) and m.note]
    if rows:
        yield Heading("Notes on repeated parts", 2)
        yield Sheet([Column("Part", "left"), Column("Source", "left")], rows)


def _utilities(case: Case, names: ConstantNames) -> Iterator[Block]:
    network, rows = case.network, []

    def words_for(name: str) -> str | None:
        return network[name].label if name in network else names(name)

    for action, written in case.actions.items():
        keyed = written if isinstance(written, Mapping) else {"else": written}
        for key, utility in keyed.items():
            condition = "otherwise" if len(keyed) > 1 else "always"
            if not is_word(key, "else"):
                condition = event_in_full(network, CaseParser(network).parse(key))
            value = in_words(utility, words_for) if isinstance(utility, str) else f"{utility:,.12g}"
            rows.append(cells(action, condition, value))
    yield Heading("The utility of each action", 2)
    columns = [Column(heading, "left") for heading in ("Action", "If", "Utility")]
    yield Sheet(columns, rows[:MOST_NUMBERS])
    yield Paragraph("Where two rows of an action apply, the more specific one holds.", "note")
    if len(rows) > MOST_NUMBERS:
        yield Paragraph(f"These are the first {MOST_NUMBERS:,} of {len(rows):,} rows.", "note")


def _left_out(case: Case, names: Sequence[str]) -> Iterator[Block]:
    nodes = [case.network[name] for name in names]
    rows: list[list[Cell]] = [
        [Text(wording.node_words(node)), Text(f"{_size(node):,}"), Text(node.note or "")]
        for node in nodes[:MOST_TABLES]
    ]
    numbers = counted(sum(map(_size, nodes)), "number")
    yield Heading("Tables that are left out", 2)
    yield Paragraph(
        f"These hold {numbers}. The calculation had them all, and they are in the model's own file."
    )
    sheet = Sheet([Column("Part", "left"), Column("Numbers"), Column("Source", "left")], rows)
    yield sheet if any(node.note for node in nodes) else sheet.with_columns([0, 1])
    if len(nodes) > len(rows):
        yield Paragraph(f"These are the first {len(rows):,} of {len(nodes):,}.", "note")
