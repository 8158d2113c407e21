"""Rename a node wherever it is named, and check that a new name has changed no meaning."""

from typing import Any

import numpy as np

from bayesnet_odds.editing.case_edits import change_hypotheses, findings_on, is_mixed, nodes_of
from bayesnet_odds.editing.documents import get, put, rename_key
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.formulas import map_texts
from bayesnet_odds.editing.names import names_of, new_name
from bayesnet_odds.editing.tables import Table
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.formulas.parsing import quoted
from bayesnet_odds.model.names import fold
from bayesnet_odds.model.rows.conditions import Condition
from bayesnet_odds.model.templates.scope import PREVIOUS
from bayesnet_odds.model.wildcards import is_wildcard


def rename_node(editor: Editor, node: str, name: str) -> None:
    """Rename a node. One from a template is renamed in every instance."""
    found = editor.own_definition(node, "rename")
    old, listed = found.name, get(editor.owner(found.template), "nodes")
    name = name.strip().removeprefix(found.node.name.removesuffix(old))
    new = new_name(name, listed if found.template else names_of(editor.network), "node", old)
    if new == old:
        return
    names = {full: _respelled(full, old, new) for full in found.instances}
    for table in found.tables():
        table.replace_names({old: quoted(new)})
    for child, parents in editor.children(names):
        _rename_parents(child, {p: _respelled(p, old, new) for p in parents if _is_own(child, p)})
    for action, _ in editor.actions_on(names):
        _rename_in(action, names)
    editor.finish()
    _rename_in_withs(editor, found, new)
    _rename_in_findings(editor, names, old, new)
    change_hypotheses(editor, lambda condition: _renamed(condition, names))
    rename_key(listed, old, new)


def _respelled(mention: str, old: str, new: str) -> str:
    """Change the end of a name such as ``Collar.Found``, ``previous.Found`` or ``*.Found``."""
    return ".".join([*mention.strip().split(".")[: -len(old.split("."))], new])


def _renamed(condition: Condition, names: dict[str, str]) -> Condition:
    return {names.get(node, node): states for node, states in condition.items()}


def _is_own(child: Definition, parent: str) -> bool:
    """Tell a parent's own name from a template's word for what a ``with`` gives."""
    meaning = child.scope.find(parent, True) if child.scope else None
    return not (meaning and meaning.is_given)


def _rename_in(table: Table, names: dict[str, str]) -> None:
    table.change_conditions(lambda condition: _renamed(condition, names))
    table.replace_names({old: quoted(new) for old, new in names.items()})


def _rename_parents(child: Definition, names: dict[str, str]) -> None:
    for table in child.tables():
        _rename_in(table, names)
    parents = get(child.fields, "parents")
    put(child.fields, "parents", map_texts(parents, lambda parent: names.get(parent, parent)))


def _rename_in_withs(editor: Editor, found: Definition, new: str) -> None:
    if (expanded := editor.version.model.expanded) is None:
        return
    nodes, templates = set(found.instances), expanded.template_names
    scopes = {s.instance: s for use in expanded.uses.values() for s in use.scope.outwards()}
    for instance, scope in scopes.items():
        if instance is None or scope.outer is None:
            continue
        listed = get(editor.owner(templates.get(scope.outer.template)), "nodes") or {}
        given = get(listed.get(instance.name), "with") or {}
        for key, value in list(given.items()):
            meaning = scope.outer.find(value, True) if isinstance(value, str) else None
            if meaning and meaning.name in nodes and not meaning.is_given:
                given[key] = _respelled(value, found.name, new)
            is_first = fold(key) == fold(PREVIOUS + found.name)
            if is_first and templates[scope.template] == found.template:
                rename_key(given, key, PREVIOUS + new)


def _rename_in_findings(editor: Editor, names: dict[str, str], old: str, new: str) -> None:
    def renamed(key: str) -> str:
        if not names.keys() >= set(nodes := nodes_of(editor, key)):
            return key
        is_many = is_wildcard(key, editor.network.names)
        return _respelled(key, old, new) if is_many else names[nodes[0]]

    for written, key, _ in findings_on(editor, names):
        rename_key(written, key, renamed(key))
    for group, members in (get(editor.document, "groups") or {}).items():
        must_list = any(is_mixed(editor, key, names) for key in members)
        members[:] = map(renamed, editor.case.groups[group] if must_list else list(members))


def means_the_same(a: Case, b: Case) -> bool:
    """Tell whether two cases have the same arrows, numbers and findings, whatever their names."""
    (shape, arrays), (other_shape, others) = _without_names(a), _without_names(b)
    return shape == other_shape and all(
        np.allclose(ours, theirs, 1e-12, 0) for ours, theirs in zip(arrays, others, strict=True)
    )


def _without_names(case: Case) -> tuple[Any, list[Any]]:
    network, places = case.network, case.network.names
    arrays = [variable.table for variable in network.variables]
    arrays += [utility.table for utility in case.actions.utilities.values()]
    arguments = [getattr(row, "arguments", ()) for node in network.nodes for row in node.rows]
    shape = (
        [variable.family for variable in network.variables],
        [array.shape for array in arrays],
        [[number for number in some if isinstance(number, float)] for some in arguments],
        len(network.constants),
        [[places[node] for node in nodes] for nodes in (case.given, *case.steps.values())],
    )
    return shape, arrays
