"""Tables that say nothing yet, and the note that marks them."""

from collections.abc import Sequence
from typing import Any

from bayesnet_odds.model.formulas.parsing import quoted
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.template import Instance, Template

MARK = "Not yet filled in."
"""Ends the note of a node. So it lasts in JSON too, and a reader of the report sees it."""


def is_marked(note: str | None) -> bool:
    return bool(note and note.rstrip().endswith(MARK))


def unmarked(note: str | None) -> str:
    return (note or "").rstrip().removesuffix(MARK).rstrip() if is_marked(note) else note or ""


def marked(note: str | None) -> str:
    return f"{unmarked(note).rstrip()} {MARK}".lstrip()


def yes_of(states: Sequence[str]) -> str | None:
    return Node("Node", states).yes if states else None


def even_row(states: Sequence[str]) -> Any:
    if len(states) == 2:
        return "0.5" if yes_of(states) else ["0.5", "0.5"]
    return [f"1/{len(states)}"] * len(states)


def neutral_row(kind: str, states: Sequence[str]) -> Any:
    """Return a row that favours no state or, for a noisy cause, that has no effect."""
    rows = {
        "noisy_or": "0",
        "noisy_max": [*["0"] * (len(states) - 1), "1"],
        "likelihood": "1",
        "measurement": "normal(0, 1)",
        "parameter": "beta(1, 1)",
    }
    return rows[kind] if kind in rows else even_row(states)


def with_tables(template: Template, made: dict[Template, Template] | None = None) -> Template:
    """Give a neutral table to each node of an outline that has parents and none."""
    done = {} if made is None else made

    def filled(member: Node | Instance) -> Node | Instance:
        if isinstance(member, Instance):
            inner = with_tables(member.template, done)
            if inner is member.template:
                return member
            words: dict[str, Any] = {"label": member.label, "note": member.note}
            return Instance(member.name, inner, member.with_, times=member.times, **words)
        if member.written is not None or not member.parents:
            return member
        row, name = even_row(member.states), quoted(member.name)
        if member.states_from:  # whose states each instance may choose
            row = f"({name} == {name}) / len({quoted(member.states_from)})"
        return member.replace(table={"else": row}, note=marked(member.note))

    if template not in done:
        members = list(map(filled, template.nodes))
        declared = tuple([with_tables(other, done) for other in template.declared])
        is_whole = all(new is old for new, old in zip(members, template.nodes, strict=True))
        is_whole = is_whole and declared == template.declared
        done[template] = (
            template if is_whole else template.replace(nodes=members, declared=declared)
        )
    return done[template]
