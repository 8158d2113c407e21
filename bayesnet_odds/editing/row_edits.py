"""Add, split and delete the rows of a table or an action, and add constants and actions."""

from bayesnet_odds.editing import conditions
from bayesnet_odds.editing.documents import get, put, section
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.fields import typed_value
from bayesnet_odds.editing.names import names_of, new_name
from bayesnet_odds.editing.tables import Table
from bayesnet_odds.errors import CaseError, ModelError
from bayesnet_odds.model.names import match, shown
from bayesnet_odds.model.rows.conditions import Condition, Parents


def accept_table(editor: Editor, node: str) -> None:
    """Take a table as filled in, with the numbers that it has."""
    found = editor.definition(node)
    found.open_table()
    found.mark(False)


def add_row(editor: Editor, node: str, condition: str) -> None:
    """Give a condition on the parents its own row, with the numbers that applied to it."""
    found = editor.definition(node)
    table = _table_with_rows(found)
    # A parent in a template may be named as it is written there, or as the network has it.
    written = {name: name for name in table.parents.names}
    written |= {found.parents[name]: name for name in table.parents.names}
    either = Parents({name: table.parents.states(own) for name, own in written.items()})
    typed = conditions.condition_of(condition, either)
    _add_row(table, {written[name]: states for name, states in typed.items()})


def _add_row(table: Table, condition: Condition) -> None:
    rows, key = table.rows, conditions.key_of(condition)
    for other in rows:
        if conditions.condition_of(other, table.parents) == condition:
            raise ModelError(f"there is a row for {shown(other)} already; change that one")
    if table.is_noisy:
        table.write(conditions.with_cause(rows, key if condition else "leak", table.neutral))
    else:
        table.write(conditions.with_row(rows, table.parents, condition))


def split_row(editor: Editor, node: str, row: str, parent: str) -> None:
    """Copy a row, such as ``else``, for each state of a parent."""
    found = editor.definition(node)
    table = _table_with_rows(found)
    if table.is_noisy:
        raise ModelError("the causes of a noisy node are not split; add a row for each")
    written = {full: name for name, full in found.parents.items()}.get(parent, parent)
    parent = match(written, table.parents.names, f"a discrete parent of {node}", ModelError)
    table.write(conditions.split(table.rows, table.parents, parent, _row_of(table, row)))


def delete_row(editor: Editor, node: str, row: str) -> None:
    """Delete a row, where a less specific one can take its place."""
    found = editor.definition(node)
    table = _table_with_rows(found)
    cause = conditions.condition_of(_row_of(table, row), table.parents)
    _delete_row(table, row)
    for sizes in found.tables()[1:]:
        if sizes.is_noisy and sizes.is_keyed:
            for key in list(sizes.rows):
                if conditions.condition_of(key, sizes.parents) == cause:
                    del sizes.rows[key]


def _delete_row(table: Table, row: str) -> None:
    key, rows = _row_of(table, row), table.rows
    if len(rows) == 1:
        raise ModelError("this is the only row; change it instead")
    table.write({other: value for other, value in rows.items() if other != key})


def _row_of(table: Table, heading: str) -> str:
    return match(heading or "else", table.rows, "a row here", ModelError)


def _table_with_rows(found: Definition) -> Table:
    table = found.open_table()
    if found.node.kind == "equals":
        raise ModelError(
            f"{found.node.name} is one formula, and has no rows; make it a table first"
        )
    if not (table.parents.names or table.is_noisy):
        raise ModelError(f"{found.node.name} has only one row; draw an arrow to it first")
    return table


def add_constant(editor: Editor, name: str, value: str) -> None:
    """Add a number, a formula, or a row in brackets or braces."""
    name = new_name(name, names_of(editor.network), "constant")
    section(editor.document, "constants")[name] = typed_value(value)


def delete_constant(editor: Editor, name: str) -> None:
    """Delete a constant that nothing uses, or that replaces another file's."""
    constants = dict(get(editor.document, "constants") or {})
    del constants[match(name, constants, "a constant of this file", ModelError)]
    put(editor.document, "constants", constants)


def add_action(editor: Editor, name: str) -> None:
    """Add an action with a utility of 0, in a row for h1 if there is one and a row for the rest."""
    h1, actions = editor.case.h1, section(editor.document, "actions")
    rows = {conditions.key_of(h1.conditions): "0"} if h1 and h1.narrowed(editor.network) else {}
    actions[new_name(name, actions, "action")] = rows | {"else": "0"}


def delete_action(editor: Editor, name: str) -> None:
    actions = dict(get(editor.document, "actions") or {})
    del actions[_action_named(editor, name)]
    if not actions and editor.version.model.actions:
        raise CaseError("with no action left, those of the network's file would return; keep one")
    put(editor.document, "actions", actions)


def add_action_row(editor: Editor, name: str, condition: str) -> None:
    """Give a condition on any nodes its own utility, which starts as the one that applied."""
    event = conditions.condition_of(condition, editor.network)
    _add_row(editor.action(_action_named(editor, name), *event), event)


def delete_action_row(editor: Editor, name: str, row: str) -> None:
    _delete_row(editor.action(_action_named(editor, name)), row)


def _action_named(editor: Editor, name: str) -> str:
    return match(name, editor.case.actions, "an action", CaseError)
