"""Add, rename and delete nodes and arrows, and change a node's kind."""

import math
from typing import Any

from bayesnet_odds.editing import conditions
from bayesnet_odds.editing.case_edits import change_hypotheses, drop_findings, findings_on, nodes_of
from bayesnet_odds.editing.documents import Document, copy_of, get, key_in, put, rename_key, section
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.formulas import map_texts, names_in, state_text, texts_of, with_names
from bayesnet_odds.editing.neutral import MARK, even_row, neutral_row, yes_of
from bayesnet_odds.editing.rows import is_zero
from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.formulas.evaluation import state_values
from bayesnet_odds.model.formulas.parsing import quoted
from bayesnet_odds.model.kinds import KINDS
from bayesnet_odds.model.kinds.base import YES_NO
from bayesnet_odds.model.names import candidates, fold, match, shown
from bayesnet_odds.model.numbers import is_number_text
from bayesnet_odds.model.rows.conditions import Condition, Parents
from bayesnet_odds.model.templates.scope import PREVIOUS

MOST_SPLIT = 64
"""Rows, past which a new arrow leaves a table's rows for the user to split."""


def new_name(text: str, taken: Any, what: str, old: str | None = None) -> str:
    """Check a name for a node, a state, a constant or an action."""
    name = text.strip()
    if not name or not name.isprintable():
        raise ModelError(f"the {what} needs a name, on one line")
    if name != old and (name.startswith("*.") or any(sign in name for sign in "=,|`")):
        raise ModelError(f"{shown(name)} would be misread; choose a name without = , | ` or *.")
    if any(fold(other) == fold(name) for other in taken if other != old):
        raise ModelError(f"the name {shown(name)} is in use; choose another")
    return name


def add_node(editor: Editor, name: str, kind: str = "table") -> None:
    """Add a node with no arrows and a neutral table."""
    kind = match(kind, KINDS, "a kind of node", ModelError)
    if kind == "likelihood":
        raise ModelError("a likelihood needs a parent; add a table, draw the arrow, then change it")
    name = new_name(name, _taken(editor), "node")
    section(editor.model, "nodes")[name] = {kind: _neutral(kind, YES_NO, {}), "note": MARK}


def _taken(editor: Editor) -> list[str]:
    network = editor.version.model.network
    members = [member.name for member in network.template.nodes] if network else []
    return [*members, *network.names, *network.constants] if network else []


def _neutral(kind: str, states: tuple[str, ...], parents: Any) -> Any:
    row = neutral_row(kind, states)
    if kind == "equals":
        return state_text(states[-1])
    if KINDS[kind].is_factored:
        causes = {_cause(parent, some): copy_of(row) for parent, some in parents.items()}
        return causes | {"leak": even_row(states)}
    if not parents:
        return row
    if math.prod(map(len, parents.values())) > MOST_SPLIT:
        return {"else": row}
    return {key: copy_of(row) for key in Parents(parents).combinations()}


def _cause(parent: str, states: tuple[str, ...]) -> str:
    return conditions.key_of({parent: (yes_of(states) or states[0],)})


def rename_node(editor: Editor, node: str, name: str) -> None:
    """Rename a node wherever it is named; one from a template, in every instance."""
    found = editor.own_definition(node, "rename")
    old, prefix = found.name, found.node.name.removesuffix(found.name)
    listed = get(editor.owner(found.template), "nodes")
    taken = listed if found.template else _taken(editor)
    new = new_name(name.strip().removeprefix(prefix), taken, "node", old)
    full_names = {full: full.removesuffix(old) + new for full in found.instances}
    if new == old:
        return

    def respelled(mention: str) -> str:
        return mention.strip()[: -len(old)] + new

    def in_condition(condition: Condition) -> Any:
        return {full_names.get(name, name): states for name, states in condition.items()}

    def in_action(rows: Document, nodes: Parents) -> Document:
        def replacement(word: str) -> str | None:
            named = [full_names.get(name) for name in candidates(word, nodes.names)]
            return quoted(named[0]) if named and named[0] else None

        rows = conditions.rekeyed(rows, nodes, in_condition)
        return dict(map_texts(rows, lambda text: with_names(text, replacement)))

    found.replace_in_formulas({old: quoted(new)})
    for child, parents in editor.children(full_names):
        direct = [p for p in parents if not _is_given(child, p) or fold(p).startswith(PREVIOUS)]
        _rename_parents(child, {parent: respelled(parent) for parent in direct})
    _rename_in_withs(editor, found, respelled)
    for written, key, _ in findings_on(editor, full_names):
        rename_key(written, key, respelled(key) if "*." in key else full_names[_])
    for members in (get(editor.document, "groups") or {}).values():
        members[:] = [
            respelled(key) if set(nodes_of(editor, key)) <= full_names.keys() else key
            for key in members
        ]
    change_hypotheses(editor, in_condition)
    editor.change_actions(in_action)
    rename_key(listed, old, new)


def _is_given(child: Definition, parent: str) -> bool:
    """Tell whether a template's name for a parent stands for what a ``with`` says."""
    meaning = child.scope and child.scope.find(parent, True)
    return bool(meaning and meaning.is_given)


def _rename_parents(child: Definition, names: dict[str, str]) -> None:
    def renamed(condition: Condition) -> Condition:
        return {names.get(parent, parent): states for parent, states in condition.items()}

    parents = child.discrete_parents
    for keyword in (child.kind, "sample_size"):
        if parents.names and isinstance(rows := get(child.fields, keyword), dict):
            put(child.fields, keyword, conditions.rekeyed(rows, parents, renamed))
    child.replace_in_formulas({old: quoted(new) for old, new in names.items()})
    listed = get(child.fields, "parents")
    put(child.fields, "parents", map_texts(listed, lambda parent: names.get(parent, parent)))


def _rename_in_withs(editor: Editor, found: Definition, respelled: Any) -> None:
    expanded, nodes, done = editor.version.model.expanded, set(found.instances), set()
    for use in expanded.uses.values() if expanded else ():
        for scope in use.scope.outwards():
            if not (expanded and scope.outer and scope.instance) or id(scope.instance) in done:
                continue
            done.add(id(scope.instance))
            owner = editor.owner(expanded.template_names.get(scope.outer.template))
            given = get((get(owner, "nodes") or {}).get(scope.instance.name), "with") or {}
            is_its_own = expanded.template_names[scope.template] == found.template
            for key, value in list(given.items()):
                meaning = isinstance(value, str) and scope.outer.find(value, True)
                if meaning and meaning.name in nodes and not meaning.is_given:
                    given[key] = respelled(value)
                if is_its_own and fold(key) == fold(PREVIOUS + found.name):
                    rename_key(given, key, respelled(key))


def delete_node(editor: Editor, node: str) -> None:
    """Delete a node with its arrows and its finding, and the hypotheses if they name it."""
    found = editor.own_definition(node, "delete")
    nodes = set(found.instances)

    def in_action(rows: Document, named: Parents) -> Document:
        for name in [name for name in named.names if name in nodes]:
            state = conditions.richest_state(rows, named, name)
            rows = conditions.restricted(rows, named, name, (state,))
            value = _value_of(state, named.states(name))
            rows = _with_value(rows, name, value)
            named = Parents({n: states for n, states in named.names.items() if n != name})
        return rows

    for child, parents in editor.children(nodes):
        for parent in parents:
            _drop_parent(child, parent)
    drop_findings(editor, nodes)
    change_hypotheses(editor, lambda named: named if nodes.isdisjoint(named) else None)
    editor.change_actions(in_action)
    owner = editor.owner(found.template) or {}
    del get(owner, "nodes")[found.name]
    if not get(owner, "nodes"):
        if found.template:
            raise ModelError(f"{node} is the only node of the template {found.template}; keep it")
        del owner[key_in(owner, "nodes")]


def _with_value(rows: Document, name: str, value: str) -> Any:
    def replacement(word: str) -> str | None:
        return value if fold(word) == fold(name) else None

    return map_texts(rows, lambda text: with_names(text, replacement))


def add_arrow(editor: Editor, parent: str, node: str) -> None:
    """Add an arrow that changes nothing yet: the node's rows are copied for each state."""
    above, child = editor.node(parent), editor.definition(node)
    if above.name in child.node.parents:
        raise ModelError(f"there is an arrow from {above.name} to {child.node.name} already")
    if above.name == child.node.name:
        raise ModelError(f"an arrow from {above.name} to itself is a cycle; choose another node")
    name, has_table = _name_in(child, above.name), child.table is not None
    rows = child.rows if has_table else {"else": even_row(child.node.states)}
    sizes = get(child.fields, "sample_size")
    if isinstance(sizes, list):
        put(child.fields, "sample_size", conditions.keyed(sizes, child.discrete_parents))
    is_formula = bool(child.parents) and isinstance(child.table, str) and child.kind == "table"
    child.parents[name] = above.name
    put(child.fields, "parents", list(child.parents))
    child.mark()
    if child.kind == "equals" or is_formula or not above.is_discrete:
        return
    if child.is_noisy:
        cause = {_cause(name, above.states): neutral_row(child.kind, child.node.states)}
        rows = {k: row for k, row in rows.items() if fold(k) != "leak"} | cause | rows
    elif len(rows) * len(above.states) <= MOST_SPLIT:
        rows = conditions.split(rows, child.discrete_parents, name)
    child.table = rows


def _name_in(child: Definition, parent: str) -> str:
    """Return the shortest name by which a node's template can reach a parent."""
    if (scope := child.scope) is None:
        return parent
    parts = parent.split(".")
    endings = [".".join(parts[start:]) for start in reversed(range(len(parts)))]
    for name in [prefix + ending for ending in endings for prefix in ("", PREVIOUS)]:
        if (meaning := scope.find(name, True)) and meaning.name == parent:
            return name
    raise ModelError(f"the template {child.template} cannot name {parent}; rename one of the two")


def delete_arrow(editor: Editor, parent: str, node: str) -> None:
    """Delete an arrow. The rows for one state of the parent stay: the state that has most."""
    above, child = editor.node(parent), editor.definition(node)
    if above.name not in child.node.parents:
        raise ModelError(f"there is no arrow from {above.name} to {child.node.name}")
    _drop_parent(child, next(name for name, full in child.parents.items() if full == above.name))


def _drop_parent(child: Definition, parent: str) -> None:
    parents, rows = child.discrete_parents, child.rows
    before = set(map(repr, rows.values()))
    value = "0.5"  # which any argument of a distribution can be
    if parent in parents.names:
        states = parents.states(parent)
        state = states[-1] if child.is_noisy else conditions.richest_state(rows, parents, parent)
        value = _value_of(state, states)
        if child.is_noisy:
            rows = conditions.rekeyed(rows, parents, lambda c: None if parent in c else c)
            before = {row for row in before if not is_zero(row.strip("'"))}
            rows = rows or {"leak": neutral_row(child.kind, child.node.states)}
        else:
            rows = conditions.restricted(rows, parents, parent, (state,))
        if isinstance(sizes := get(child.fields, "sample_size"), dict | list):
            sizes = conditions.restricted(
                conditions.keyed(sizes, parents), parents, parent, (state,)
            )
            put(child.fields, "sample_size", sizes["else"] if list(sizes) == ["else"] else sizes)
    is_named = any(child.mentioned(w) == parent for t in texts_of(rows) for w in names_in(t))
    if (
        is_named
        or not before <= set(map(repr, rows.values()))
        or child.table is not get(child.fields, child.kind)
    ):
        child.mark()
    full = child.parents.pop(parent)
    child.rows = rows
    child.parents[parent] = full
    if is_named:
        child.replace_in_formulas({parent: value})
    del child.parents[parent]
    put(child.fields, "parents", list(child.parents))
    if child.kind == "likelihood" and not child.parents:
        _replace_kind(child, "table", even_row(YES_NO))
        child.mark()
    elif child.parents and child.kind == "table" and is_number_text(str(child.table)):
        child.table = {"else": child.table}


def _value_of(state: str, states: tuple[str, ...]) -> str:
    """Write what a state stands for in a formula."""
    value = state_values(states).tolist()[states.index(state)]
    return (
        state_text(value)
        if isinstance(value, str)
        else f"{value:.15g}"
        if value >= 0
        else f"({value})"
    )


def set_kind(editor: Editor, node: str, kind: str) -> None:
    """Change a node's kind. Its numbers stay if the new kind can say the same."""
    found, kind = editor.definition(node), match(kind, KINDS, "a kind of node", ModelError)
    about, parents = found.node, found.discrete_parents
    if kind == found.kind:
        return
    if about.is_discrete and kind == "table":
        conditions.require_few(parents.names)
        lines = about.table.reshape(-1, len(about.states)).tolist()
        rows = [[f"{number:.15g}" for number in line] for line in lines]
        table = dict(zip(parents.combinations(), rows, strict=True)) if parents.names else rows[0]
    elif found.is_noisy and KINDS[kind].is_factored and about.yes == about.states[0]:
        table = found.table
    else:
        states = about.states if about.is_discrete else YES_NO
        table = _neutral(kind, states, parents.names)
        found.mark()
    if not (about.is_discrete and KINDS[kind].is_discrete):
        nodes = set(found.instances)
        drop_findings(editor, nodes)
        change_hypotheses(editor, lambda named: named if nodes.isdisjoint(named) else None)
        for keyword in ("states", "cuts"):
            put(found.fields, keyword, None)
        if about.role not in KINDS[kind].roles:
            put(found.fields, "role", None)
    for keyword in ("sample_size", "pseudo_count"):
        put(found.fields, keyword, None)
    _replace_kind(found, kind, table)


def _replace_kind(found: Definition, kind: str, table: Any) -> None:
    rename_key(found.fields, key_in(found.fields, found.kind), kind)
    put(found.fields, kind, table)


def drop_unused_withs(editor: Editor) -> None:
    """Remove from each ``with`` the names that its template, after an edit, no longer has."""

    def instances(document: Document) -> list[Any]:
        owners = [document, *(get(document, "templates") or {}).values()]
        return [fields for owner in owners for fields in (get(owner, "nodes") or {}).values()]

    def words(document: Document) -> set[str]:
        templates = (get(document, "templates") or {}).values()
        nodes = [node or {} for t in templates for node in (get(t, "nodes") or {}).values()]
        parts = [get(node, key) for node in nodes for key in ("parents", "with", *KINDS)]
        parts += [states for node in nodes if isinstance(states := get(node, "states"), str)]
        texts = texts_of([*parts, *[get(template, "constants") for template in templates]])
        return {fold(word) for text in texts for word in names_in(text)}

    if gone := words(editor.version.document) - words(editor.document):
        for fields in instances(editor.model):
            if given := get(fields, "with"):
                put(fields, "with", {k: value for k, value in given.items() if fold(k) not in gone})
