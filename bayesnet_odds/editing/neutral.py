"""Tables that say nothing yet, and the note that marks them."""

from collections.abc import Sequence
from typing import Any

from bayesnet_odds.model.formulas.parsing import quoted
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.template import Template, map_nodes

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


def with_tables(outline: Template) -> Template:
    """Give a neutral table to each node of an outline that has parents and none."""

    def filled(template: Template, node: Node) -> Node:
        if node.written is not None or not node.parents:
            return node
        row, name = even_row(node.states), quoted(node.name)
        if node.states_from:  # whose states each instance may choose
            row = f"({name} == {name}) / len({quoted(node.states_from)})"
        return node.replace(table={"else": row}, note=marked(node.note))

    return map_nodes(outline, filled)
