"""A copy of the document for one edit to change, and the way from a node to where it is written."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from bayesnet_odds.editing.documents import Document, copy_of, get, is_same, key_in, put, section
from bayesnet_odds.editing.neutral import marked, neutral_row, unmarked
from bayesnet_odds.editing.tables import Table
from bayesnet_odds.editing.versions import MODEL_KEYS, Version
from bayesnet_odds.errors import ModelError
from bayesnet_odds.formats.native.document import node_fields
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import fold, match
from bayesnet_odds.model.network import A_NODE, Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.templates.origins import origin_of
from bayesnet_odds.model.templates.scope import Scope


@dataclass
class Definition:
    """A node as it is written, among the file's own nodes or in a template.

    Attributes
    ----------
    node
        The node that was asked for, as the `network` has it. Of a template's, it is one instance.
    name, template
        Its name where it is written, and the template's.
    fields
        What is written. For a node of another file, this is what would replace it.
    parents
        The full name of each parent, by the name that is written.
    is_own
        Whether it is written in this file.
    scope
        What names mean in its instance.
    """

    network: Network
    node: Node
    name: str
    template: str | None
    fields: Document
    parents: dict[str, str]
    is_own: bool
    scope: Scope | None

    @property
    def instances(self) -> list[str]:
        """The nodes of the network that this defines."""
        if self.template is None:
            return [self.name]
        origin = self.template, self.name
        return [name for name in self.network.instances if origin_of(self.network, name) == origin]

    def tables(self) -> list[Table]:
        """Return its table and its sample sizes, as far as they are written."""
        tables = [self._under(self.node.kind), self._under("sample_size")]
        return [table for table in tables if table.written is not None]

    def open_table(self) -> Table:
        """Return its table. A node of an outline is first given a neutral one."""
        table = self._under(self.node.kind)
        if table.written is None and self.parents:
            put(self.fields, "table", {"else": table.neutral})
            self.mark()
        return table

    def _under(self, keyword: str) -> Table:
        above = {name: self.network[full] for name, full in self.parents.items()}
        node, is_sizes = self.node, keyword == "sample_size"
        return Table(
            self.fields,
            key_in(self.fields, keyword),
            Parents({name: parent.states for name, parent in above.items() if parent.is_discrete}),
            {name: about.states for name, about in (above | {self.name: node}).items()},
            self.network.constants.names,
            neutral="0" if is_sizes else neutral_row(node.kind, node.states),
            is_noisy=node.definition.is_factored,
            is_one_row=keyword == "table" and not above,
        )

    def mark(self, is_unfilled: bool = True) -> None:
        note = get(self.fields, "note")
        put(self.fields, "note", marked(note) if is_unfilled else unmarked(note))


class Editor:
    """A version's `document`. Its case can be changed, and its model too if it `edits_model`."""

    def __init__(self, version: Version, edits_model: bool = False) -> None:
        self.version = version
        self.document = {
            key: copy_of(value) if edits_model or fold(key) not in MODEL_KEYS else value
            for key, value in version.whole_document.items()
        }
        self._opened: list[tuple[Definition, Any]] = []

    @property
    def case(self) -> Case:
        if self.version.case is None:
            raise ModelError("there are no nodes yet; add one first")
        return self.version.case

    @property
    def network(self) -> Network:
        return self.case.network

    def node(self, name: str) -> Node:
        return self.network[match(name, self.network.names, A_NODE, ModelError)]

    def owner(self, template: str | None) -> Document:
        """Return what holds ``nodes`` and ``constants``: the file, or a template of its own."""
        if template is None:
            return self.document
        return (get(self.document, "templates") or {}).get(template) or {}

    def look_up(self, name: str) -> Definition:
        """Find where a node is written, only to read it."""
        node, expanded = self.node(name), self.version.model.expanded
        template, local = origin_of(self.network, node.name) or (None, node.name)
        use = expanded.uses.get(node.name) if expanded else None
        listed = get(self.owner(template), "nodes") or {}
        if is_own := local in listed:
            fields = dict(listed[local] or {})
        else:
            fields = copy_of(node_fields(use.stencil.node if use else node, node, self.network))
        names = get(fields, "parents") or []
        parents = dict(zip([names] if isinstance(names, str) else names, node.parents, strict=True))
        scope = use.scope if use else None
        return Definition(self.network, node, local, template, fields, parents, is_own, scope)

    def definition(self, name: str) -> Definition:
        """Find a node to change it. `finish` writes it back."""
        found = self.look_up(name)
        for opened, _ in self._opened:
            if (opened.template, opened.name) == (found.template, found.name):
                found.fields = opened.fields
                return found
        self._opened.append((found, copy_of(found.fields)))
        return found

    def own_definition(self, name: str, verb: str) -> Definition:
        """Find a node for a change that an amendment cannot make."""
        found = self.definition(name)
        replaces = found.template is None and found.name in self.version.model.replaceable
        if replaces or not found.is_own:
            raise ModelError(f"{name} comes from another file or a template; {verb} it there")
        return found

    def finish(self) -> None:
        """Write the nodes that have changed. One from another file then replaces that file's."""
        for found, before in self._opened:
            if is_same(found.fields, before):
                continue
            if found.template and not found.is_own:
                raise ModelError(
                    f"{found.node.name} comes from the template {found.template} of another file; "
                    "open that file to change it"
                )
            section(self.owner(found.template), "nodes")[found.name] = found.fields
        self._opened.clear()

    def children(self, nodes: Collection[str]) -> list[tuple[Definition, list[str]]]:
        """List each definition with some nodes among its parents, and what it calls those."""
        found: dict[object, tuple[str, dict[str, None]]] = {}
        for node in self.network.nodes:
            if any(parent in nodes for parent in node.parents):
                child = self.look_up(node.name)
                _, names = found.setdefault((child.template, child.name), (node.name, {}))
                names |= {name: None for name, full in child.parents.items() if full in nodes}
        return [(self.definition(example), list(names)) for example, names in found.values()]

    def action(self, name: str, *more_nodes: str) -> Table:
        """Return an action's utilities, as a table over the nodes that it names."""
        named = [*self.case.actions.utilities[name].nodes, *more_nodes]
        nodes = {node: self.network.states(node) for node in named}
        actions = get(self.document, "actions")
        return Table(actions, name, Parents(nodes), nodes, self.network.constants.names)

    def actions_on(self, nodes: Collection[str]) -> Iterator[tuple[Table, list[str]]]:
        """Yield each action that names some nodes, and which it names."""
        for table in map(self.action, self.case.actions):
            if named := [node for node in table.nodes if node in nodes]:
                yield table, named

    def tables_on(self, nodes: Collection[str]) -> Iterator[tuple[Table, list[str]]]:
        """Yield each table of a child of some nodes, and each action on them, with their names."""
        for child, names in self.children(nodes):
            yield from [(table, names) for table in child.tables()]
        yield from self.actions_on(nodes)
