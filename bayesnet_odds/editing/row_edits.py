"""Add, split and delete the rows of a table or an action, and add constants and actions."""

from bayesnet_odds.editing import conditions
from bayesnet_odds.editing.documents import Document, get, put, section
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.fields import typed_value
from bayesnet_odds.editing.neutral import neutral_row
from bayesnet_odds.editing.node_edits import new_name
from bayesnet_odds.errors import CaseError, ModelError
from bayesnet_odds.model.names import fold, match, shown
from bayesnet_odds.model.rows.conditions import Parents


def accept_table(editor: Editor, node: str) -> None:
    """Take a table as filled in, with the numbers that it has."""
    found = editor.definition(node)
    found.table = found.table
    found.mark(False)


def _with_rows(editor: Editor, node: str) -> Definition:
    found = editor.definition(node)
    if found.kind == "equals" or not (found.discrete_parents.names or found.is_noisy):
        raise ModelError(f"{node} has only one row, as it is a formula or has no discrete parents")
    return found


def add_row(editor: Editor, node: str, condition: str) -> None:
    """Give a condition on the parents its own row, with the numbers that applied to it."""
    found = _with_rows(editor, node)
    parents, rows = found.discrete_parents, found.rows
    written = {full: name for name, full in found.parents.items() if name in parents.names}
    either = {**parents.names, **{full: parents.states(name) for full, name in written.items()}}
    typed = conditions.condition_of(condition, Parents(either))
    event = {written.get(name, name): states for name, states in typed.items()}
    if not found.is_noisy:
        found.table = conditions.with_row(rows, parents, event)
    elif event in [conditions.condition_of(key, parents) for key in rows]:
        raise ModelError(f"there is a row for {shown(condition)} already; change that one")
    else:
        key = conditions.key_of(event) if event else "leak"
        causes = {k: row for k, row in rows.items() if fold(k) != "leak"}
        found.table = causes | {key: neutral_row(found.kind, found.node.states)} | rows


def split_row(editor: Editor, node: str, row: str, parent: str) -> None:
    """Copy a row, such as ``else``, for each state of a parent."""
    found = _with_rows(editor, node)
    parents = found.discrete_parents
    written = {full: name for name, full in found.parents.items()}.get(parent, parent)
    parent = match(written, parents.names, f"a discrete parent of {node}", ModelError)
    row = match(row, found.rows, f"a row of {node}", ModelError)
    if found.is_noisy:
        raise ModelError("the causes of a noisy node are not split; add a row for each")
    found.table = conditions.split(found.rows, parents, parent, row)


def delete_row(editor: Editor, node: str, row: str) -> None:
    """Delete a row, where a less specific one can take its place."""
    found = _with_rows(editor, node)
    found.table = _without(found.rows, row, node)


def _without(rows: Document, row: str, owner: str) -> Document:
    row = match(row, rows, f"a row of {owner}", ModelError)
    if len(rows) == 1:
        raise ModelError(f"this is the only row of {owner}; change it instead")
    return {key: value for key, value in rows.items() if key != row}


def add_constant(editor: Editor, name: str, value: str) -> None:
    """Add a number, a formula, or a row in brackets or braces."""
    taken = [*editor.network.constants, *editor.network.names]
    section(editor.model, "constants")[new_name(name, taken, "constant")] = typed_value(value)


def delete_constant(editor: Editor, name: str) -> None:
    """Delete a constant that nothing uses, or that replaces another file's."""
    constants = dict(get(editor.model, "constants") or {})
    del constants[match(name, constants, "a constant of this file", ModelError)]
    put(editor.model, "constants", constants)


def add_action(editor: Editor, name: str) -> None:
    """Add an action with a utility of 0, in a row for h1 if there is one and a row for the rest."""
    h1, actions = editor.case.h1, section(editor.document, "actions")
    rows = {conditions.key_of(h1.conditions): "0"} if h1 and h1.narrowed(editor.network) else {}
    actions[new_name(name, actions, "action")] = rows | {"else": "0"}


def _action(editor: Editor, name: str) -> tuple[Document, str, Document]:
    actions = get(editor.document, "actions") or {}
    name = match(name, actions, "an action", CaseError)
    return (
        actions,
        name,
        actions[name] if isinstance(actions[name], dict) else {"else": actions[name]},
    )


def delete_action(editor: Editor, name: str) -> None:
    actions, name, _ = _action(editor, name)
    put(editor.document, "actions", {key: rows for key, rows in actions.items() if key != name})


def add_action_row(editor: Editor, name: str, condition: str) -> None:
    """Give a condition on any nodes its own utility, which starts as the one that applied."""
    actions, name, rows = _action(editor, name)
    event = conditions.condition_of(condition, editor.network)
    nodes = [*editor.case.actions.utilities[name].nodes, *event]
    parents = Parents({node: editor.network.states(node) for node in nodes})
    actions[name] = conditions.with_row(rows, parents, event)


def delete_action_row(editor: Editor, name: str, row: str) -> None:
    actions, name, rows = _action(editor, name)
    actions[name] = _without(rows, row, name)
