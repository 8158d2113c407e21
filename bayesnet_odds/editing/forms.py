"""What can be edited, described so that a page can show it without knowing the kinds of node."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from bayesnet_odds.editing.conditions import condition_of
from bayesnet_odds.editing.documents import copy_of, get
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.fields import NODE_KEYS, field_id, written_constant
from bayesnet_odds.editing.formulas import names_in
from bayesnet_odds.editing.neutral import is_marked, unmarked
from bayesnet_odds.editing.rows import cells_of, completed
from bayesnet_odds.editing.versions import Version
from bayesnet_odds.model.constants import is_described
from bayesnet_odds.model.inputs import texts_in
from bayesnet_odds.model.names import candidates, fold
from bayesnet_odds.model.node import Node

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
    """Return what the `entry` of a field equals, if the field holds this number.

    The arguments of a distribution are in one field, and so share a key.
    """
    network = entry.case.network
    is_argument = entry.node in network and network[entry.node].definition.is_continuous
    return _entry_key(entry.node, "yes" if is_argument else entry.state, entry.row, entry.condition)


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
        constants=tuple([_constant_form(editor, name) for name in _constants_of(editor, node)]),
    )


def model_form(version: Version) -> ModelForm:
    editor, actions = Editor(version), []
    title = Field(field_id("title"), _text(get(editor.document, "title")), "Title")
    for name in editor.case.actions if version.case else ():
        rows = [
            Row(key, (Field(field_id("action", name, key), _text(utility), "Utility"),))
            for key, utility in editor.action(name).rows.items()
        ]
        actions.append(ActionForm(name, Grid(("Utility",), tuple(rows))))
    names = [n for n in (editor.network.constants if version.case else ()) if _is_named(editor, n)]
    return ModelForm(title, tuple([_constant_form(editor, n) for n in names]), tuple(actions))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "" if value is None else str(value).strip()


def _grid(found: Definition) -> Grid:
    node, table = found.node, found.open_table()
    columns = (_WHOLE_COLUMNS[node.kind],) if node.kind in _WHOLE_COLUMNS else node.states
    # The network's rows are the same, but that a template's numbers have become constants.
    known = replace(table, holder={table.key: copy_of(node.written)}) if found.template else table
    pairs = zip(table.rows.items(), known.rows.values(), strict=True)
    rows = []
    for (key, row), compiled in itertools.islice(pairs, max(1, MOST_FIELDS // len(columns))):
        heading = key if table.is_keyed or table.is_nested else ""
        condition = {found.parents[n]: s for n, s in condition_of(key, table.parents).items()}
        word = fold(key) if heading and not condition else None
        fields = []
        for state, (text, placeholder) in _texts(row, found).items():
            entry = _constant_entry(found, compiled, state)
            entry = entry or _entry_key(node.name, state or "yes", word, condition)
            label = state or _WHOLE_COLUMNS.get(node.kind, "Row")
            place = field_id("cell", node.name, heading, state)
            fields.append(Field(place, text, label, placeholder, entry=entry))
        rows.append(Row(heading, tuple(fields)))
    return Grid(columns, tuple(rows), len(table.rows) - len(rows))


def _texts(row: Any, found: Definition) -> dict[str | None, tuple[str, str]]:
    """Return the text and the placeholder for each state, or under ``None`` for a whole row."""
    if (cells := cells_of(row, found)) is None:
        return {None: (_text(row), "")}
    implied, blank = completed(cells, found.node.states), "0" if cells else ""
    return {
        state: (_text(cells[state]), "") if state in cells else ("", implied.get(state, blank))
        for state in found.node.states
    }


def _constant_entry(found: Definition, row: Any, state: str | None) -> Hashable:
    """Return the key of the constant that gives a cell of a row, if one does."""
    constants, states = found.network.constants, found.node.states
    if isinstance(row, dict):
        row = next(iter(row.values())) if len(states) == 2 and len(row) == 1 else row.get(state)
    elif isinstance(row, list) and state:
        row = row[states.index(state)]
    for name in candidates(row, constants.names):
        return _constant_key(name, None if isinstance(constants[name], float) else state)
    return None


def _constant_key(name: str, state: str | None) -> Hashable:
    return _entry_key(name, state, "constant" if state else None, {})


def _constants_of(editor: Editor, node: Node) -> list[str]:
    constants = editor.network.constants
    texts = texts_in((node.states_from, node.written)) if constants else ()
    words = dict.fromkeys(word for text in texts for word in names_in(text))
    names = [n for w in words if w not in node.parents for n in candidates(w, constants.names)]
    for name in names:  # which grows, to those that they name in turn
        for formula in constants.definitions[name].formulas:
            names += [other for other in formula.names if other not in names]
    return [name for name in dict.fromkeys(names) if _is_named(editor, name)]


def _is_named(editor: Editor, name: str) -> bool:
    """Tell a constant that the author named from a number in a template's table."""
    expanded = editor.version.model.expanded
    _, keys = expanded.written_at.get(name, (None, ())) if expanded else (None, ())
    return keys[:1] != ("nodes",) or keys[2] == "with"


def _constant_form(editor: Editor, name: str) -> ConstantForm:
    written = written_constant(editor, name)
    described = written if is_described(written) else {"value": written}
    part = "counts" if "counts" in described else "value"
    value, is_number = described[part], isinstance(editor.network.constants[name], float)

    def field(text: Any, label: str, *place: Any) -> Field:
        entry = (
            _constant_key(name, None if is_number else str(place[-1])) if part in place else None
        )
        return Field(field_id("constant", name, *place), _text(text), label, entry=entry)

    if isinstance(value, dict):
        start = "Count of " if part == "counts" else ""
        fields = [field(text, start + state, part, state) for state, text in value.items()]
    elif isinstance(value, list):
        fields = [field(text, str(i + 1), part, i) for i, text in enumerate(value)]
    else:
        fields = [field(value, "Value", part)]
    label, note = [field(described.get(key), key.capitalize(), key) for key in ("label", "note")]
    return ConstantForm(name, label, note, tuple(fields))
