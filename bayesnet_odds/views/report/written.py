"""The short forms of a model as their author wrote them: constants, formulas and templates."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from bayesnet_odds.model.constants import is_described
from bayesnet_odds.model.inputs import is_list, text_of
from bayesnet_odds.model.names import fold, listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import is_number_text
from bayesnet_odds.model.rows.conditions import is_word
from bayesnet_odds.model.templates.template import Instance, Template, template_names
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import Cell, Column, Sheet, Text, cells

_MOST_ROWS, _LONGEST = 80, 600  # and characters
_AVERAGED = "A number from counts is uncertain, so every factor is averaged over what it may be."


def words(written: object) -> str:
    return textwrap.shorten(wording.written_words(written), _LONGEST, placeholder=" …")


def has_names(written: Any) -> bool:
    """Tell whether rows hold a formula or the name of a constant."""
    if isinstance(written, Mapping | tuple):
        return any(map(has_names, written.values() if isinstance(written, Mapping) else written))
    return isinstance(written, str) and not is_number_text(written)


def shared_parts(network: Network) -> Iterator[Sheet]:
    """Yield a sheet for the constants, and one for each template, with its nodes as parts."""
    if constants := network.template.constants:
        sheet = _constants(constants, network.constants, "Constants: the numbers that have names")
        averaged = [_AVERAGED] if network.unknowns else []
        yield replace(sheet, notes=[*averaged, *sheet.notes])
    names = template_names(network.template)
    uses: dict[Template, list[list[Cell]]] = {}
    for outer in (network.template, *names):
        for member in outer.nodes:
            if isinstance(member, Instance):
                uses.setdefault(member.template, []).append(_use(member, names.get(outer)))
    for template in filter(uses.__contains__, reversed(names)):
        parts = [_node(member) for member in template.nodes if isinstance(member, Node)]
        if template.constants:
            parts.insert(0, _constants(template.constants, {}, "Its own constants"))
        columns = [Column("Used for", "left"), Column("With", "left")]
        has_values = any(row[1] != Text("") for row in uses[template])
        sheet = Sheet(
            columns,
            uses[template][:_MOST_ROWS],
            notes=[*_cut(len(uses[template]), "uses"), *_cut(len(parts), "nodes")],
            parts=parts[:_MOST_ROWS],
            title=f"{names[template]}: a part that is written once, for all its uses",
        )
        yield sheet if has_values else sheet.with_columns([0])


def _cut(count: int, what: str) -> list[str]:
    return [f"These are the first {_MOST_ROWS} of {count:,} {what}."] if count > _MOST_ROWS else []


def _use(instance: Instance, outer: str | None) -> list[Cell]:
    name = instance.label or instance.name
    name = f"{name} 1 to {instance.times:,}" if instance.times else name
    name = f"{name}, in each {outer}" if outer else name
    given = [f"{key} = {_value(value)[0]}" for key, value in instance.with_.items()]
    return cells(Text(name, [instance.note] if instance.note else []), "; ".join(given))


def _constants(written: Mapping[str, Any], values: Mapping[str, Any], title: str) -> Sheet:
    rows = []
    for name, constant in list(written.items())[:_MOST_ROWS]:
        value, fields = _value(constant)
        is_worked_out = "counts" in fields or has_names(fields["value"])
        details = []
        if is_worked_out and isinstance(values.get(name), float):
            details.append(f"about {formatting.plain(values[name])}")
        subject = Text(fields["label"], [name]) if fields.get("label") else Text(name)
        rows.append(cells(subject, Text(value, details), text_of(fields.get("note") or "")))
    columns = [Column(heading, "left") for heading in ("Constant", "Value", "Source")]
    sheet = Sheet(columns, rows, notes=_cut(len(written), "constants"), title=title)
    return sheet if any(row[2] != Text("") for row in rows) else sheet.with_columns([0, 1])


def _value(constant: Any) -> tuple[str, dict[str, Any]]:
    """Word a constant's value or counts, and return its keys too."""
    if not is_described(constant):
        return words(constant), {"value": constant}
    fields = {fold(key): value for key, value in constant.items()}
    if "value" in fields:
        return words(fields["value"]), fields
    added = text_of(constant.get("pseudo_count", 1))
    return f"counts of {words(fields['counts'])}, with {added} added to each", fields


def _node(node: Node) -> Sheet:
    title = f"{node.label} ({node.name})" if node.label and node.label != node.name else node.name
    notes = [node.note] if node.note else []
    if node.sample_size is not None:
        notes.append(f"Observations behind each row: {words(node.sample_size)}.")
    if node.written is None:
        return Sheet([], [], notes=[*notes, "It has no prior."], title=title)
    if not (node.parents and isinstance(node.written, Mapping)):
        return Sheet([], [], notes=[formula_sentence(node), *notes], title=title)
    rows = [
        cells("otherwise" if is_word(key, "else") else text_of(key), words(row))
        for key, row in node.written.items()
    ]
    columns = [Column("If", "left"), Column(_meaning(node), "left")]
    return Sheet(columns, rows[:_MOST_ROWS], notes=[*notes, *_cut(len(rows), "rows")], title=title)


def formula_sentence(node: Node) -> str:
    """Say what defines a node that has no rows by condition."""
    return f"{_meaning(node)}: {words(node.written)}"


def _meaning(node: Node) -> str:
    if node.kind != "table":
        return node.kind.replace("_", " ").capitalize()
    rows = node.written.values() if node.parents and isinstance(node.written, Mapping) else ()
    if node.yes and not any(is_list(r) or isinstance(r, Mapping) for r in rows or [node.written]):
        return f"Probability of {wording.state_words(node, node.yes)}"
    return f"Probabilities of {listing(node.states, most=6)}" if node.states else "Probabilities"
