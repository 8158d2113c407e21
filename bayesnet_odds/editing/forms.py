"""What can be edited, described so that a page can show it without knowing the kinds of node."""

import itertools
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet_odds.editing.conditions import condition_of
from bayesnet_odds.editing.documents import copy_of, get
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.fields import NODE_KEYS, constant_holder, field_id
from bayesnet_odds.editing.formulas import names_in, texts_of
from bayesnet_odds.editing.neutral import is_marked, unmarked
from bayesnet_odds.editing.rows import cells_of, completed
from bayesnet_odds.editing.versions import Version
from bayesnet_odds.model.constants import is_described
from bayesnet_odds.model.names import candidates, fold

if TYPE_CHECKING:
    from bayesnet_odds.analyses.sensitivity.entry import Entry

MOST_FIELDS = 1000
"""In the grid of one form."""

_WHOLE_COLUMNS = {
    "equals": "Formula",
    "likelihood": "Likelihood",
    "measurement": "Distribution",
    "parameter": "Prior",
}


@dataclass(frozen=True)
class Field:
    """One value as it is written.

    Attributes
    ----------
    id
        What ``set_fields`` takes.
    placeholder
        What a blank field stands for, such as the rest of its row.
    choices
        All that it can be, if that is a short list.
    entry
        The `entry_key` of the number in a sensitivity analysis, if it can be one.
    """

    id: str
    text: str
    label: str
    placeholder: str = ""
    choices: tuple[str, ...] = ()
    entry: Hashable = None


@dataclass(frozen=True)
class Row:
    """A `heading`, which edits of rows take as the row's name, and a field for each column.

    A row that is written as a whole, such as the name of a constant, has only one field.
    """

    heading: str
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Grid:
    """Rows under `columns`. Past `MOST_FIELDS`, some rows are `left_out`."""

    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    left_out: int = 0


@dataclass(frozen=True)
class StateForm:
    name: str
    label: Field


@dataclass(frozen=True)
class ConstantForm:
    """A constant, with one of its `fields` for each number."""

    name: str
    label: Field
    note: Field
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class ActionForm:
    name: str
    grid: Grid


@dataclass(frozen=True)
class NodeForm:
    """What can be edited of a node.

    Attributes
    ----------
    template, instances
        The template in which it is written, if any, and all the nodes that an edit reaches.
    is_linked
        Whether it is written in another file, which is never changed.
    cuts
        For a node with states, the boundaries between them.
    constants
        Those that its table uses, directly or through others.
    """

    name: str
    kind: str
    template: str | None
    instances: tuple[str, ...]
    is_linked: bool
    is_unfilled: bool
    label: Field
    note: Field
    role: Field
    cost: Field
    cuts: Field | None
    states: tuple[StateForm, ...]
    parents: tuple[str, ...]
    grid: Grid
    constants: tuple[ConstantForm, ...]


@dataclass(frozen=True)
class ModelForm:
    title: Field
    constants: tuple[ConstantForm, ...]
    actions: tuple[ActionForm, ...]


def entry_key(entry: "Entry") -> Hashable:
    """Return what the `entry` of a field equals, if the field holds this number."""
    return _entry_key(entry.node, entry.state, entry.row, entry.condition)


def _entry_key(node: str, state: str | None, word: str | None, condition: Any) -> Hashable:
    return node, state, word or frozenset(condition.items())


def node_form(version: Version, name: str) -> NodeForm:
    editor = Editor(version)
    found = editor.look_up(name)
    node = found.node
    texts = {keyword: _text(get(found.fields, keyword)) for keyword in (*NODE_KEYS, "cuts")}
    texts["note"] = unmarked(texts["note"])
    choices = {"role": ("", *node.definition.roles)}
    fields = {
        key: Field(
            field_id("node", node.name, key), text, key.capitalize(), "", choices.get(key, ())
        )
        for key, text in texts.items()
    }
    states = [
        StateForm(
            state, Field(field_id("state", node.name, state), node.wordings.get(state, ""), state)
        )
        for state in (node.states if node.is_discrete else ())
    ]
    return NodeForm(
        name=node.name,
        kind=node.kind,
        template=found.template,
        instances=tuple(found.instances),
        is_linked=not found.is_own,
        is_unfilled=is_marked(node.note),
        label=fields["label"],
        note=fields["note"],
        role=fields["role"],
        cost=fields["cost"],
        cuts=fields["cuts"] if node.is_discrete else None,
        states=tuple(states),
        parents=node.parents,
        grid=_grid(found),
        constants=tuple([_constant_form(editor, name) for name in _constants_of(found)]),
    )


def model_form(version: Version) -> ModelForm:
    editor, actions = Editor(version), []
    title = Field(field_id("title"), _text(get(editor.document, "title")), "Title")
    for name, written in (get(editor.document, "actions") or {}).items():
        paths = (
            {(key,): written[key] for key in written}
            if isinstance(written, dict)
            else {(): written}
        )
        rows = [
            Row(
                "".join(path) or "else",
                (Field(field_id("action", name, *path), _text(text), "Utility"),),
            )
            for path, text in paths.items()
        ]
        actions.append(ActionForm(name, Grid(("Utility",), tuple(rows))))
    names = [n for n in (editor.network.constants if version.case else ()) if _is_named(editor, n)]
    return ModelForm(title, tuple([_constant_form(editor, n) for n in names]), tuple(actions))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "" if value is None else str(value).strip()


def _grid(found: Definition) -> Grid:
    node, table, parents = found.node, found.table, found.discrete_parents
    columns = (_WHOLE_COLUMNS[node.kind],) if node.kind in _WHOLE_COLUMNS else node.states
    rows: Iterator[tuple[str, tuple[Any, ...]]] = iter([("", ())])
    count = 1
    if isinstance(table, dict) and (parents.names or node.kind != "table"):
        rows, count = ((key, (key,)) for key in table), len(table)
    elif isinstance(table, list) and parents.names:
        count = int(np.prod(parents.shape))
        rows = zip(parents.combinations(), np.ndindex(parents.shape), strict=True)
    shown = itertools.islice(enumerate(rows), max(1, MOST_FIELDS // len(columns)))
    made = tuple([_row(found, columns, number, *row) for number, row in shown])
    return Grid(columns, made, count - len(made))


def _row(
    found: Definition, columns: tuple[str, ...], number: int, heading: str, path: tuple[Any, ...]
) -> Row:
    node, row, compiled = found.node, found.table, found.node.written
    for key in path:
        row = row[key]
    if found.template:  # whose numbers the network knows as constants
        for key in path:
            compiled = (
                next(itertools.islice(compiled.values(), number, None))
                if isinstance(key, str)
                else compiled[key]
            )
    else:
        compiled = row
    condition = condition_of(heading, found.discrete_parents) if heading else {}
    condition = {found.parents[name]: states for name, states in condition.items()}
    word = fold(heading) if heading and not condition else None

    def field(state: str | None, text: str, placeholder: str = "") -> Field:
        entry = _entry(found, compiled, state) or _entry_key(
            node.name, state or "yes", word, condition
        )
        label = state or (columns[0] if len(columns) == 1 else "Row")
        return Field(field_id("cell", node.name, path, state), text, label, placeholder, (), entry)

    if (cells := cells_of(row, found)) is None:
        return Row(heading, (field(None, _text(row)),))
    implied = completed(cells, node.states)
    blank = "0" if cells else ""
    fields = [
        field(s, _text(cells.get(s)), "" if s in cells else implied.get(s, blank)) for s in columns
    ]
    return Row(heading, tuple(fields))


def _entry(found: Definition, row: Any, state: str | None) -> Hashable:
    """Return the key of the constant that gives a cell of a row, as the network has the row."""
    constants, states = found.editor.network.constants, found.node.states
    if isinstance(row, Mapping):
        row = next(iter(row.values())) if len(states) == 2 == len(row) + 1 else row.get(state)
    elif isinstance(row, list | tuple) and state:
        row = row[states.index(state)]
    for name in candidates(row, constants.names) if isinstance(row, str) else ():
        return _constant_key(name, None if isinstance(constants[name], float) else state)
    return None


def _constant_key(name: str, state: str | None) -> Hashable:
    return _entry_key(name, state, "constant" if state else None, {})


def _constants_of(found: Definition) -> list[str]:
    editor, node = found.editor, found.node
    constants = editor.network.constants
    if not constants:
        return []
    texts = texts_of(
        copy_of([node.states_from, None if isinstance(node.written, np.ndarray) else node.written])
    )
    words = dict.fromkeys(word for text in texts for word in names_in(text))
    names = [
        name
        for word in words
        if word not in node.parents
        for name in candidates(word, constants.names)
    ]
    for name in names:
        used = [
            other for formula in constants.definitions[name].formulas for other in formula.names
        ]
        names += [other for other in dict.fromkeys(used) if other not in names]
    return [name for name in dict.fromkeys(names) if _is_named(editor, name)]


def _is_named(editor: Editor, name: str) -> bool:
    """Tell a constant that the author named from a number in a template's table."""
    expanded = editor.version.model.expanded
    _, keys = expanded.written_at.get(name, (None, ())) if expanded else (None, ())
    return keys[:1] != ("nodes",) or keys[2] == "with"


def _constant_form(editor: Editor, name: str) -> ConstantForm:
    holder, key = constant_holder(editor, name)
    constants = editor.network.constants
    written = holder[key] if key in holder else copy_of(constants.definitions[name].written)
    described, path = (
        (written, ["counts" if "counts" in written else "value"])
        if is_described(written)
        else ({}, [])
    )
    value = written[path[0]] if path else written
    places: dict[str, Any] = {"Value": None}
    if isinstance(value, dict | list):
        places = (
            {str(k): k for k in value}
            if isinstance(value, dict)
            else {str(i + 1): i for i in range(len(value))}
        )
    fields = []
    for label, place in places.items():
        where, text = (path, value) if place is None else ([*path, place], value[place])
        entry = _constant_key(name, None if isinstance(constants[name], float) else label)
        words = f"Count of {label}" if path == ["counts"] else label
        fields.append(Field(field_id("constant", name, *where), _text(text), words, entry=entry))
    label_field, note_field = [
        Field(
            field_id("constant", name, keyword), _text(described.get(keyword)), keyword.capitalize()
        )
        for keyword in ("label", "note")
    ]
    return ConstantForm(name, label_field, note_field, tuple(fields))
