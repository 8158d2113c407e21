"""Add and delete nodes and arrows, and change a node's kind."""

import math
from collections.abc import Collection
from typing import Any

from bayesnet_odds.editing import conditions
from bayesnet_odds.editing.case_edits import change_hypotheses, drop_findings
from bayesnet_odds.editing.documents import Document, copy_of, get, key_in, put, rename_key, section
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.formulas import names_in, state_text, without_state
from bayesnet_odds.editing.names import names_of, new_name
from bayesnet_odds.editing.neutral import MARK, even_row, neutral_row, yes_of
from bayesnet_odds.editing.tables import Table
from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.formulas.evaluation import state_values
from bayesnet_odds.model.inputs import texts_in
from bayesnet_odds.model.kinds import KINDS
from bayesnet_odds.model.kinds.base import YES_NO
from bayesnet_odds.model.names import candidates, fold, match
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.templates.scope import PREVIOUS

MOST_SPLIT = 64
"""Rows, past which a new table or arrow leaves them for the user to split."""


def add_node(editor: Editor, name: str, kind: str = "table") -> None:
    """Add a node with no arrows and a neutral table."""
    kind = match(kind, KINDS, "a kind of node", ModelError)
    name = new_name(name, names_of(editor.version.model.network), "node")
    table = _neutral_table(kind, YES_NO, Parents({}))
    section(editor.document, "nodes")[name] = {kind: table, "note": MARK}


def _neutral_table(kind: str, states: tuple[str, ...], parents: Parents) -> Any:
    row = neutral_row(kind, states)
    if kind == "likelihood" and not parents.names:
        raise ModelError("a likelihood needs a parent; draw an arrow to the node, then change it")
    if kind == "equals":
        return state_text(states[-1])
    if KINDS[kind].is_factored:
        causes = {_cause(*parent): copy_of(row) for parent in parents.names.items()}
        return causes | {"leak": even_row(states)}
    if math.prod(parents.shape) > MOST_SPLIT:
        return {"else": row}
    return {key: copy_of(row) for key in parents.combinations()} if parents.names else row


def _cause(parent: str, states: tuple[str, ...]) -> str:
    return conditions.key_of({parent: (yes_of(states) or states[0],)})


def delete_node(editor: Editor, node: str) -> None:
    """Delete a node with its arrows and its finding, and the hypotheses if they name it."""
    found = editor.own_definition(node, "delete")
    nodes = set(found.instances)
    for child, parents in editor.children(nodes):
        for parent in parents:
            if found.template is None:
                _require_all_instances(editor, child, parent, nodes)
            _drop_parent(child, parent)
    for action, names in editor.actions_on(nodes):
        for name in names:
            _drop_from(action, name)
    _drop_from_case(editor, nodes)
    editor.finish()
    owner = editor.owner(found.template)
    left = {name: fields for name, fields in get(owner, "nodes").items() if name != found.name}
    if found.template and not left:
        raise ModelError(f"{node} is the only node of the template {found.template}; keep it")
    put(owner, "nodes", left)


def _require_all_instances(editor: Editor, child: Definition, parent: str, nodes: set[str]) -> None:
    """Refuse to take an arrow from a template, where other instances have it from other nodes."""
    place = list(child.parents).index(parent)
    if any(editor.network[name].parents[place] not in nodes for name in child.instances):
        raise ModelError(
            f"this node is the {parent} of only some instances of {child.template}; "
            f"first delete the arrow to {child.node.name}, which all of them then lose"
        )


def _drop_from_case(editor: Editor, nodes: Collection[str]) -> None:
    drop_findings(editor, nodes)
    change_hypotheses(editor, lambda named: None if named.keys() & nodes else named)


def add_arrow(editor: Editor, parent: str, node: str) -> None:
    """Add an arrow that changes nothing yet: the node's rows are copied for each state."""
    above, child = editor.node(parent), editor.definition(node)
    if above.name in child.node.parents:
        raise ModelError(f"there is an arrow from {above.name} to {child.node.name} already")
    if above.name == child.node.name:
        raise ModelError(f"an arrow from {above.name} to itself is a cycle; choose another node")
    name, table = _name_in(child, above.name), child.open_table()
    if table.written is None:
        put(child.fields, "table", table.neutral)
    for sizes in child.tables()[1:]:
        sizes.write(sizes.rows)  # as a nested list would no longer fit
    rows, parents = table.rows, Parents({**table.parents.names, name: above.states})
    is_formula = child.node.kind == "equals" or (isinstance(table.written, str) and child.parents)
    if above.is_discrete and table.is_noisy:
        table.write(conditions.with_cause(rows, _cause(name, above.states), table.neutral))
    elif above.is_discrete and not is_formula:
        is_small = len(rows) * len(above.states) <= MOST_SPLIT
        table.holder[table.key] = conditions.split(rows, parents, name) if is_small else rows
    put(child.fields, "parents", [*child.parents, name])
    child.mark()


def _name_in(child: Definition, parent: str) -> str:
    """Return the shortest name by which a node's template can reach a parent."""
    if child.scope is None:
        return parent
    parts = parent.split(".")
    endings = [".".join(parts[start:]) for start in reversed(range(len(parts)))]
    for name in [prefix + ending for ending in endings for prefix in ("", PREVIOUS)]:
        if (meaning := child.scope.find(name, True)) and meaning.name == parent:
            return name
    raise ModelError(f"the template {child.template} cannot name {parent}; rename one of the two")


def delete_arrow(editor: Editor, parent: str, node: str) -> None:
    """Delete an arrow. The rows for one state of the parent stay: the state that has most."""
    above, child = editor.node(parent), editor.definition(node)
    if above.name not in child.node.parents:
        raise ModelError(f"there is no arrow from {above.name} to {child.node.name}")
    _drop_parent(child, list(child.parents)[child.node.parents.index(above.name)])


def _drop_parent(child: Definition, parent: str) -> None:
    state = None
    for table in child.tables():
        before = {repr(row) for row in table.rows.values()}
        state = _drop_from(table, parent, state)
        if not table.is_noisy and before != {repr(row) for row in table.rows.values()}:
            child.mark()
    del child.parents[parent]
    put(child.fields, "parents", list(child.parents))
    if child.node.kind == "likelihood" and not child.parents:
        _replace_kind(child, "table", even_row(YES_NO))
        child.mark()


def _drop_from(table: Table, node: str, state: str | None = None) -> str | None:
    """Make a table say what it did for one state of a node, and return that state."""
    value: Any = 0.5  # for a number, as any argument of a distribution can be this
    if states := table.parents.names.get(node):
        if table.is_noisy:
            state = states[-1]
        state = state or conditions.richest_state(table.rows, table.parents, node)
        table.keep_states(node, (state,))
        value = state_values(states).tolist()[states.index(state)]

    def is_any(_: str, compared: str | None) -> bool:
        return table.node_named(compared) == node

    def is_other(written: str, compared: str | None) -> bool:
        return is_any(written, compared) and candidates(written, states or ()) != [state]

    table.change_formulas(lambda text: without_state(without_state(text, is_other), is_any, True))
    text = state_text(value) if isinstance(value, str) else f"{value:.15g}"
    table.replace_names({node: f"({text})" if text.startswith("-") else text})
    return state


def set_kind(editor: Editor, node: str, kind: str) -> None:
    """Change a node's kind. Its numbers stay if the new kind can say the same."""
    found, kind = editor.definition(node), match(kind, KINDS, "a kind of node", ModelError)
    about = found.node
    if kind == about.kind:
        return
    old = found.open_table()
    if about.is_discrete and kind == "table":
        conditions.require_few(old.parents)
        lines = about.table.reshape(-1, len(about.states)).tolist()
        rows = [[f"{number:.15g}" for number in line] for line in lines]
        table = (
            dict(zip(old.parents.combinations(), rows, strict=True)) if about.parents else rows[0]
        )
    elif old.is_noisy and KINDS[kind].is_factored and about.yes == about.states[0]:
        table = old.written
    else:
        table = _neutral_table(kind, about.states if about.is_discrete else YES_NO, old.parents)
        found.mark()
    unfit = ["sample_size", "pseudo_count"]
    if not (about.is_discrete and KINDS[kind].is_discrete):
        _drop_from_case(editor, found.instances)
        unfit += ["states", "cuts"]
    if about.role not in KINDS[kind].roles:
        unfit.append("role")
    for keyword in unfit:
        put(found.fields, keyword, None)
    _replace_kind(found, kind, table)


def _replace_kind(found: Definition, kind: str, table: Any) -> None:
    rename_key(found.fields, key_in(found.fields, found.node.kind), kind)
    put(found.fields, kind, table)


def drop_unused_withs(editor: Editor, before: Document) -> None:
    """Remove from each ``with`` the names that the templates had `before`, and now lack."""
    templates = get(editor.document, "templates") or {}
    while gone := _words_in_templates(before) - _words_in_templates(editor.document):
        before = {"templates": copy_of(templates)}
        for owner in (editor.document, *templates.values()):
            for fields in (get(owner, "nodes") or {}).values():
                if candidates(get(fields, "use"), templates) and (given := get(fields, "with")):
                    put(fields, "with", {k: v for k, v in given.items() if fold(k) not in gone})


def _words_in_templates(document: Document) -> set[str]:
    parts = []
    for template in (get(document, "templates") or {}).values():
        parts.append(get(template, "constants"))
        for fields in get(template, "nodes").values():
            parts += [get(fields, keyword) for keyword in ("parents", "with", *KINDS)]
            if isinstance(states := get(fields, "states"), str):
                parts.append(states)
    return {fold(word) for text in texts_in(parts) for word in names_in(text)}
