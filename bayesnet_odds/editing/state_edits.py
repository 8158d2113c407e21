"""Add, rename and delete the states of a node."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from bayesnet_odds.editing import conditions
from bayesnet_odds.editing.case_edits import change_hypotheses, drop_findings, findings_on
from bayesnet_odds.editing.documents import Document, get, key_in, put, rename_key
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.formulas import operand, state_text, with_states, without_state
from bayesnet_odds.editing.names import new_name
from bayesnet_odds.editing.neutral import even_row, is_marked, yes_of
from bayesnet_odds.editing.rows import cells_of, completed, is_even, is_zero, rescaled, row_like
from bayesnet_odds.editing.tables import Table
from bayesnet_odds.errors import CaseError, ModelError
from bayesnet_odds.model.constants import is_described
from bayesnet_odds.model.cuts import state_of_number
from bayesnet_odds.model.findings import CaseParser
from bayesnet_odds.model.formulas.parsing import parse_formula, quoted
from bayesnet_odds.model.names import candidates, match
from bayesnet_odds.model.rows.conditions import Condition, Parents

States = tuple[str, ...]


def add_state(editor: Editor, node: str, state: str) -> None:
    """Add a state. It starts with probability 0, unless the table is still neutral."""
    found = _with_own_states(editor, node)
    old, nodes, cuts = found.node.states, found.instances, found.node.cuts
    state = new_name(state, old, "state")
    # The last state of a noisy node is the one that needs no cause.
    new = (*old[:-1], state, old[-1]) if found.node.definition.is_factored else (*old, state)
    if any(isinstance(_finding(editor, name), dict) for name in nodes):
        raise CaseError(f"the soft finding on {node} has no likelihood for {state}; clear it first")

    def in_row(row: Any) -> Any:
        if (cells := cells_of(row, found)) is None:
            return row
        if is_marked(found.node.note) and is_even(cells, old):
            return even_row(new)
        return row_like(row, completed(cells, old) | {state: "0"}, new)

    _change_own_rows(found, in_row)
    if found.tables():
        found.mark()
    if cuts:
        step = cuts[-1] - cuts[-2] if cuts[1:] else max(1, abs(cuts[-1]))
        put(found.fields, "cuts", [*get(found.fields, "cuts"), f"{cuts[-1] + step:.12g}"])
    _keep_truth(editor, found, new, {})
    for child, names in editor.children(nodes):
        for table in child.tables():
            if _cover(table, names, new, state):
                child.mark()
    for action, names in editor.actions_on(nodes):
        _cover(action, names, new, state)
    _write_states(found, new, {})


def _cover(table: Table, names: list[str], states: States, state: str) -> bool:
    """Add a neutral row for a new state of some nodes, if one is needed."""
    rows, parents = table.rows, Parents({**table.parents.names, **dict.fromkeys(names, states)})
    key = None if table.is_noisy else conditions.uncovered(rows, parents, names[0], state)
    if key:
        table.write(rows | {key: table.neutral}, parents)
    return bool(key)


@dataclass(frozen=True)
class _Change:
    """A `state` among the `old` ones gets a new `name`, or with none is deleted."""

    old: States
    state: str
    name: str | None = None

    def in_states(self, states: States) -> States:
        return tuple(filter(None, [self.name if s == self.state else s for s in states]))

    def is_meant(self, written: str) -> bool:
        return candidates(written, self.old) == [self.state]

    def in_keys(self, mapping: Document) -> Document:
        changed = dict(mapping)
        for key in filter(self.is_meant, mapping):
            if self.name:
                rename_key(changed, key, self.name)
            else:
                del changed[key]
        return changed

    def in_condition(self, condition: Condition, nodes: list[str]) -> Condition:
        return {n: self.in_states(some) if n in nodes else some for n, some in condition.items()}

    def in_formulas(self, table: Table, nodes: list[str], gives_states: bool = False) -> None:
        """A quoted state is that of the node to which it is compared, or that alone has it."""
        others = [s for node, some in table.nodes.items() if node not in nodes for s in some]

        def is_ours(written: str, compared: str | None) -> bool:
            if node := table.node_named(compared):
                return node in nodes and self.is_meant(written)
            return self.is_meant(written) and (gives_states or not candidates(written, others))

        if name := self.name:
            table.change_formulas(lambda text: with_states(text, is_ours, name))
        else:
            table.change_formulas(lambda text: without_state(text, is_ours))

    def in_findings(self, editor: Editor, nodes: list[str]) -> None:
        for written, key, node in findings_on(editor, nodes):
            if _finding(editor, node) is None:
                continue  # it is written as missing
            if isinstance(value := written[key], dict):
                written[key] = self.in_keys(value)
            elif state_of_number(value, self.old, editor.network[node].cuts) is None:
                states = CaseParser(editor.network).states(node, value)
                if self.state in states and (left := self.in_states(states)):
                    written[key] = list(left) if left[1:] else left[0]


def rename_state(editor: Editor, node: str, state: str, name: str) -> None:
    """Rename a state wherever it is named."""
    found = _with_own_states(editor, node)
    old, nodes, yes = found.node.states, found.instances, found.node.yes
    state = match(state, old, f"a state of {node}", ModelError)
    name = new_name(name, old, "state", state)
    if name == state:
        return
    change = _Change(old, state, name)
    new = change.in_states(old)

    def in_row(row: Any) -> Any:
        if isinstance(row, dict):
            return change.in_keys(row)
        if isinstance(row, str) and cells_of(row, found) is None:
            _change_constant(editor, row, change)
        elif isinstance(row, str) and yes and not yes_of(new):
            return change.in_keys({yes: row})
        return row

    _change_own_rows(found, in_row)
    for table in found.tables():
        change.in_formulas(table, [found.name], found.node.kind == "equals")
    for table, names in editor.tables_on(nodes):
        change.in_formulas(table, names)
        table.change_conditions(partial(change.in_condition, nodes=names))
    _keep_truth(editor, found, new, {state: name})
    change_hypotheses(editor, partial(change.in_condition, nodes=nodes))
    change.in_findings(editor, nodes)
    _write_states(found, new, {state: name})


def _change_constant(editor: Editor, row: str, change: _Change) -> None:
    """Follow a new name into the constant that a row names, as they are matched by state."""
    constants = get(editor.document, "constants") or {}
    for name in candidates(row, constants):
        holder, key = constants, name
        if is_described(written := constants[name]):
            holder, key = written, "counts" if "counts" in written else "value"
        if isinstance(holder[key], dict):
            holder[key] = change.in_keys(holder[key])


def delete_state(editor: Editor, node: str, state: str) -> None:
    """Delete a state. The others share its probability, and the rows for it go."""
    found = _with_own_states(editor, node)
    old, nodes = found.node.states, found.instances
    change = _Change(old, state := match(state, old, f"a state of {node}", ModelError))
    if len(new := change.in_states(old)) < 2:
        raise ModelError(f"{node} needs two states; add another first, or rename this one")

    def in_row(row: Any) -> Any:
        if (cells := cells_of(row, found)) is None:
            return row
        if not is_zero(cells.get(state, "0")):
            found.mark()
        return even_row(new) if is_even(cells, old) else row_like(row, rescaled(cells, new), new)

    def in_hypothesis(condition: Condition) -> Condition | None:
        """One that can no longer hold, or no longer fail, is dropped."""
        left = change.in_condition(condition, nodes)
        return None if left != condition and any(s in ((), new) for s in left.values()) else left

    _change_own_rows(found, in_row)
    if cuts := get(found.fields, "cuts"):
        del cuts[max(0, old.index(state) - 1)]
    for table, names in editor.tables_on(nodes):
        for name in names:
            table.keep_states(name, new)
        change.in_formulas(table, names)
    change_hypotheses(editor, in_hypothesis)
    change.in_findings(editor, nodes)
    drop_findings(editor, {name for name in nodes if _finding(editor, name) == state})
    _write_states(found, new, {})


def _with_own_states(editor: Editor, node: str) -> Definition:
    found = editor.definition(node)
    if not found.node.is_discrete:
        raise ModelError(f"a {found.node.kind} node has no states to change; change its kind first")
    if constant := found.node.states_from:
        raise ModelError(f"the states of {node} are those of the constant {constant}; change that")
    return found


def _finding(editor: Editor, node: str) -> Any:
    return editor.case.evidence.get(node, editor.case.given.get(node))


def _change_own_rows(found: Definition, change: Callable[[Any], Any]) -> None:
    if found.node.definition.has_rows_of_numbers:
        for table in found.tables()[:1]:
            table.change_rows(change)


def _keep_truth(editor: Editor, found: Definition, new: States, names: dict[str, str]) -> None:
    """A yes/no node is true or false in a formula. Once it has other states, that must be said."""
    about = found.node
    if about.yes is None or yes_of(new):
        return
    no = next(state for state in about.states if state != about.yes)
    if_true, if_false = [state_text(names.get(state, state)) for state in (about.yes, no)]
    own = [(table, [found.name]) for table in found.tables()]
    for table, nodes in [*own, *editor.tables_on(found.instances)]:
        table.replace_names({n: f"({quoted(n)} == {if_true})" for n in nodes}, unless_compared=True)
    formula = get(found.fields, "equals")
    if formula and not any(
        candidates(s, about.states) for s in parse_formula(about.written).states
    ):
        put(found.fields, "equals", f"{if_true} if {operand(formula.strip())} else {if_false}")


def _write_states(found: Definition, new: States, names: dict[str, str]) -> None:
    """List the new states, each with its wording. Those in `names` were renamed."""
    if found.node.kind == "noisy_or" and not yes_of(new):
        if found.node.yes != found.node.states[0]:
            raise ModelError(f"{found.node.name} lists no before yes; make it a table first")
        rename_key(found.fields, key_in(found.fields, "noisy_or"), "noisy_max")
    if not isinstance(written := get(found.fields, "states"), dict):
        put(found.fields, "states", list(new))
        return
    for old, name in names.items():
        rename_key(written, old, name)
    keys = {key: key for key in written}  # as a renamed key knows its old place
    put(found.fields, "states", {keys.get(state, state): written.get(state) for state in new})
