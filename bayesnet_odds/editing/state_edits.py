"""Add, rename and delete the states of a node."""

from collections.abc import Callable
from typing import Any

from bayesnet_odds.editing import conditions
from bayesnet_odds.editing.case_edits import change_hypotheses, drop_findings, findings_on
from bayesnet_odds.editing.documents import Document, Renamed, get, key_in, put, rename_key
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.formulas import map_texts, operand, state_text, with_names, with_states
from bayesnet_odds.editing.neutral import even_row, is_marked, neutral_row, yes_of
from bayesnet_odds.editing.node_edits import new_name
from bayesnet_odds.editing.rows import (
    cells_of,
    completed,
    is_even,
    is_zero,
    row_like,
    with_state_renamed,
    without_state,
)
from bayesnet_odds.errors import CaseError, ModelError
from bayesnet_odds.model.constants import is_described
from bayesnet_odds.model.cuts import state_of_number
from bayesnet_odds.model.findings import CaseParser
from bayesnet_odds.model.formulas.parsing import quoted
from bayesnet_odds.model.names import candidates, match
from bayesnet_odds.model.rows.conditions import Condition, Parents

States = tuple[str, ...]


def _with_own_states(editor: Editor, node: str) -> Definition:
    found = editor.definition(node)
    if not found.node.is_discrete:
        raise ModelError(f"a {found.kind} node has no states of its own; change its kind first")
    if constant := found.node.states_from:
        raise ModelError(f"the states of {node} are those of the constant {constant}; change that")
    return found


def add_state(editor: Editor, node: str, state: str) -> None:
    """Add a state. It starts with probability 0, unless the table is still neutral."""
    found = _with_own_states(editor, node)
    old = found.node.states
    state = new_name(state, old, "state")
    # The last state of a noisy node is the one that needs no cause.
    new = (*old[:-1], state, old[-1]) if found.is_noisy else (*old, state)
    if any(
        isinstance(written[key], dict) for written, key, _ in findings_on(editor, found.instances)
    ):
        raise CaseError(f"the soft finding on {node} has no likelihood for {state}; clear it first")

    def in_row(row: Any) -> Any:
        if is_marked(found.node.note) and is_even(row, old):
            return even_row(new)
        if (cells := cells_of(row, found)) is None:
            return row
        return row_like(row, completed(cells, old) | {state: "0"}, new)

    _change_own_rows(found, new, in_row)
    _keep_truth(editor, found, new, found.node.yes)
    if cuts := found.node.cuts:
        step = cuts[-1] - cuts[-2] if cuts[1:] else max(1, abs(cuts[-1]))
        put(found.fields, "cuts", [*get(found.fields, "cuts"), f"{cuts[-1] + step:.12g}"])
    if found.table is not None:
        found.mark()
    for child, parents in editor.children(found.instances):
        for keyword, row in (
            (child.kind, neutral_row(child.kind, child.node.states)),
            ("sample_size", "0"),
        ):
            if child.is_noisy or not isinstance(table := get(child.fields, keyword), dict | list):
                continue
            rows = conditions.keyed(table, child.discrete_parents)
            rows = _covered(rows, child.discrete_parents, parents, new, state, row)
            if rows != table:
                put(child.fields, keyword, rows)
                child.mark()
    editor.change_actions(
        lambda rows, named: _covered(rows, named, found.instances, new, state, "0")
    )


def _covered(
    rows: Document, parents: Parents, nodes: list[str], states: States, state: str, row: Any
) -> Document:
    """Add a row for a new state of some nodes, where none applies."""
    for node in [node for node in nodes if node in parents.names]:
        parents = Parents({**parents.names, node: states})
        keys = conditions.uncovered(rows, parents, node, state)
        rows = rows | dict.fromkeys(["else"] if keys and nodes[1:] else keys, row)
    return rows


def rename_state(editor: Editor, node: str, state: str, name: str) -> None:
    """Rename a state wherever it is named."""
    found = _with_own_states(editor, node)
    old, nodes = found.node.states, found.instances
    state = match(state, old, f"a state of {node}", ModelError)
    name = new_name(name, old, "state", state)
    new = tuple([name if other == state else other for other in old])
    yes = name if found.node.yes == state else found.node.yes
    if name == state:
        return

    def renamed(states: States) -> States:
        return tuple([name if other == state else other for other in states])

    def in_conditions(names: list[str]) -> Callable[[Condition], Condition]:
        return lambda old: {n: renamed(some) if n in names else some for n, some in old.items()}

    def in_formulas(table: Any, names: list[str], others: list[States]) -> Any:
        def replacement(written: str, compared: str | None) -> str | None:
            is_ours = bool(candidates(compared, names))
            is_ours |= bool(names) and not any(candidates(written, some) for some in others)
            is_result = compared is None and table is found.table and found.kind == "equals"
            return name if (is_ours or is_result) and candidates(written, old) == [state] else None

        return map_texts(table, lambda text: with_states(text, replacement))

    def in_row(row: Any) -> Any:
        if isinstance(row, dict):
            return with_state_renamed(row, old, state, name)
        if isinstance(row, str) and cells_of(row, found) is None:
            _rename_in_constant(editor, row, old, state, name)
        elif isinstance(row, str) and yes_of(new) != yes:
            return {yes: row}
        return row

    def in_action(rows: Document, named: Parents) -> Any:
        ours = [node for node in nodes if node in named.names]
        others = [states for node, states in named.names.items() if node not in ours]
        return in_formulas(conditions.rekeyed(rows, named, in_conditions(nodes)), ours, others)

    if (table := get(found.fields, found.kind)) is not None:
        found.table = in_formulas(table, [found.name], list(found.discrete_parents.names.values()))
    _change_own_rows(found, new, in_row, {state: name})
    for child, parents in editor.children(nodes):
        above = child.discrete_parents
        others = [some for parent, some in above.names.items() if parent not in parents]
        for keyword in (child.kind, "sample_size"):
            if isinstance(table := get(child.fields, keyword), dict):
                table = conditions.rekeyed(table, above, in_conditions(parents))
            put(child.fields, keyword, in_formulas(table, parents, [*others, child.node.states]))
    editor.change_actions(in_action)
    _keep_truth(editor, found, new, yes)
    change_hypotheses(editor, in_conditions(nodes))
    for written, key, instance in findings_on(editor, nodes):
        value = written[key]
        if isinstance(value, dict):
            written[key] = with_state_renamed(value, old, state, name)
        elif state_of_number(value, old, found.node.cuts) is None:
            states = _states_found(editor, instance, value)
            if state in states:
                written[key] = list(renamed(states)) if states[1:] else name


def _states_found(editor: Editor, node: str, written: Any) -> States:
    return CaseParser(editor.network).states(node, written)


def _rename_in_constant(editor: Editor, row: str, states: States, old: str, new: str) -> None:
    """Rename a state in the constant that a row names, as they are matched by state."""
    constants = get(editor.document, "constants") or {}
    for key in candidates(row, constants):
        holder = constants
        if is_described(constants[key]):
            holder, key = constants[key], "counts" if "counts" in constants[key] else "value"
        if isinstance(holder[key], dict):
            holder[key] = with_state_renamed(holder[key], states, old, new)


def delete_state(editor: Editor, node: str, state: str) -> None:
    """Delete a state. The others share its probability, and the rows for it go."""
    found = _with_own_states(editor, node)
    old, nodes = found.node.states, found.instances
    state = match(state, old, f"a state of {node}", ModelError)
    new = tuple([other for other in old if other != state])
    if len(new) < 2:
        raise ModelError(f"{node} needs two states; add another first, or rename this one")

    def narrowed(names: list[str]) -> Callable[[Condition], Condition | None]:
        def change(condition: Condition) -> Condition | None:
            left = {
                n: tuple([s for s in some if n not in names or s != state])
                for n, some in condition.items()
            }
            return left if all(left.values()) else None

        return change

    def in_row(row: Any) -> Any:
        if (cells := cells_of(row, found)) is None:
            return row
        if not is_zero(cells.get(state, "0")):
            found.mark()
        return (
            even_row(new)
            if is_even(row, old)
            else row_like(row, without_state(cells, state, old), new)
        )

    def restricted(rows: Document, parents: Parents, names: list[str]) -> Document:
        for name in [name for name in names if name in parents.names]:
            rows = conditions.restricted(rows, parents, name, new)
            parents = Parents({**parents.names, name: new})
        return rows

    _change_own_rows(found, new, in_row)
    if cuts := get(found.fields, "cuts"):
        del cuts[max(0, old.index(state) - 1)]
    for child, parents in editor.children(nodes):
        above = child.discrete_parents
        for keyword in (child.kind, "sample_size"):
            if child.is_noisy and keyword == child.kind:
                rows = conditions.rekeyed(child.rows, above, narrowed(parents))
                child.table = rows or {"leak": neutral_row(child.kind, child.node.states)}
            elif isinstance(table := get(child.fields, keyword), dict | list):
                put(
                    child.fields,
                    keyword,
                    restricted(conditions.keyed(table, above), above, parents),
                )
    editor.change_actions(lambda rows, named: restricted(rows, named, nodes))
    # A hypothesis that rules nothing out any more is no hypothesis.
    change_hypotheses(
        editor,
        lambda named: None if new in [named.get(n) for n in nodes] else narrowed(nodes)(named),
    )
    findings = {**editor.case.given, **editor.case.evidence}
    for written, key, instance in findings_on(editor, nodes):
        if isinstance(value := written[key], dict):
            written[key] = {k: p for k, p in value.items() if candidates(k, old) != [state]}
        elif state_of_number(value, old, found.node.cuts) is None:
            states = _states_found(editor, instance, value)
            if state in states and states[1:]:
                written[key] = [other for other in states if other != state]
    drop_findings(editor, {name for name in nodes if findings.get(name) == state})


def _change_own_rows(
    found: Definition, new: States, change: Callable[[Any], Any], names: Any = None
) -> None:
    """Give a node new states, some under new `names`, and change each of its rows to fit."""

    def nested(table: Any, depth: int) -> Any:
        return [nested(part, depth - 1) for part in table] if depth else change(table)

    table, depth = get(found.fields, found.kind), len(found.parents)
    if found.kind == "equals":
        if found.node.yes and not yes_of(new):
            yes, no = [
                (names or {}).get(s, s)
                for s in sorted(found.node.states, key=lambda s: s != found.node.yes)
            ]
            if not table.strip().startswith(("'", '"')):
                found.table = f"{state_text(yes)} if {operand(table)} else {state_text(no)}"
    elif isinstance(table, list):
        found.table = nested(table, depth)
    elif table is not None:
        found.rows = {key: change(row) for key, row in found.rows.items()}
    if found.kind == "noisy_or" and not yes_of(new):
        if found.node.yes != found.node.states[0]:
            raise ModelError(f"{found.node.name} lists no before yes; make it a table first")
        rename_key(found.fields, key_in(found.fields, "noisy_or"), "noisy_max")
    written = get(found.fields, "states")
    if isinstance(written, dict):
        olds = {name: old for old, name in (names or {}).items()}
        keys = {s: Renamed.of(olds[s], s) if s in olds else s for s in new}
        put(found.fields, "states", {keys[s]: written.get(olds.get(s, s)) for s in new})
    else:
        put(found.fields, "states", list(new))


def _keep_truth(editor: Editor, found: Definition, new: States, yes: str | None) -> None:
    """A yes/no node counts as 1 or 0 in a formula. Once it has other states, that must be said."""
    if yes is None or yes_of(new):
        return

    def truth(name: str) -> str:
        return f"({quoted(name)} == {state_text(yes or '')})"

    def in_action(rows: Document, named: Parents) -> Any:
        truths = {name: truth(name) for name in found.instances if name in named.names}
        return map_texts(rows, lambda text: with_names(text, truths.get))

    found.replace_in_formulas({found.name: truth(found.name)})
    for child, parents in editor.children(found.instances):
        child.replace_in_formulas({parent: truth(parent) for parent in parents})
    editor.change_actions(in_action)
