"""A copy of the document for one edit to change, and the way from a node to where it is written."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from bayesnet_odds.editing.conditions import keyed
from bayesnet_odds.editing.documents import Document, copy_of, get, put, section
from bayesnet_odds.editing.formulas import map_texts, with_names
from bayesnet_odds.editing.neutral import marked, neutral_row, unmarked
from bayesnet_odds.editing.versions import MODEL_KEYS, Version
from bayesnet_odds.errors import ModelError
from bayesnet_odds.formats.native.document import node_fields
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.kinds import KINDS
from bayesnet_odds.model.names import candidates, fold, match
from bayesnet_odds.model.network import A_NODE, Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import is_number_text
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.templates.origins import origin_of
from bayesnet_odds.model.templates.scope import Scope


@dataclass
class Definition:
    """A node as it is written, in the file's own nodes or in a template.

    Attributes
    ----------
    node
        The node of the network that was asked for, which is one instance if it is from a template.
    name, template
        Its name where it is written, and the template's.
    fields
        What is written. For a node of another file, this is what would replace it.
    parents
        The full name of each parent, by the name that is written.
    is_own
        Whether it is written in this file.
    """

    editor: "Editor"
    node: Node
    name: str
    template: str | None
    fields: Document
    parents: dict[str, str]
    is_own: bool

    @property
    def kind(self) -> str:
        return next((kind for kind in KINDS if get(self.fields, kind) is not None), "table")

    @property
    def is_noisy(self) -> bool:
        return KINDS[self.kind].is_factored

    @property
    def scope(self) -> Scope | None:
        expanded = self.editor.version.model.expanded
        return expanded.uses[self.node.name].scope if expanded and self.template else None

    @property
    def instances(self) -> list[str]:
        """The nodes of the network that this defines."""
        network, origin = self.editor.network, (self.template, self.name)
        if self.template is None:
            return [self.name]
        return [name for name in network.instances if origin_of(network, name) == origin]

    @property
    def discrete_parents(self) -> Parents:
        nodes = {name: self.editor.network[full] for name, full in self.parents.items()}
        return Parents({name: node.states for name, node in nodes.items() if node.is_discrete})

    @property
    def table(self) -> Any:
        """What is under the keyword of its kind. That of an outline's node is neutral."""
        written = get(self.fields, self.kind)
        if written is None and self.parents:
            return {"else": neutral_row("table", self.node.states)}
        return written

    @table.setter
    def table(self, table: Any) -> None:
        if get(self.fields, self.kind) is None and self.parents:
            self.mark()  # an outline's table was marked without being written
        put(self.fields, self.kind, table)

    @property
    def rows(self) -> Document:
        """Its table, keyed by conditions."""
        table = self.table
        return table if self.is_noisy else keyed(table, self.discrete_parents)

    @rows.setter
    def rows(self, rows: Document) -> None:
        """Write rows. A root's one row has no key, and nor has a formula that had none."""
        (key, first), *others = rows.items()
        is_formula = isinstance(first, str) and not is_number_text(first)
        is_bare = not self.discrete_parents.names or (is_formula and isinstance(self.table, str))
        self.table = first if is_bare and not others and fold(key) == "else" else rows

    def mark(self, is_unfilled: bool = True) -> None:
        note = get(self.fields, "note")
        put(self.fields, "note", marked(note) if is_unfilled else unmarked(note))

    def mentioned(self, word: str) -> str | None:
        """Return the parent, as it is listed, or the node's own name, that a word stands for."""
        names = [*self.parents, self.name]
        if word not in names and word in self.editor.network.constants:
            return None
        found = candidates(word, names)
        return found[0] if len(found) == 1 else None

    def replace_in_formulas(self, replacements: dict[str, str]) -> None:
        """Put new text in place of some parents, or of its own name."""

        def change(text: str) -> str:
            return with_names(text, lambda word: replacements.get(self.mentioned(word) or ""))

        if (table := get(self.fields, self.kind)) is not None:
            put(self.fields, self.kind, map_texts(table, change))


class Editor:
    """The `document` of a version, copied as far as an edit reaches into it."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self.document = {
            key: value if fold(key) in MODEL_KEYS else copy_of(value)
            for key, value in version.document.items()
        }
        self._is_copied = False

    @property
    def case(self) -> Case:
        if self.version.case is None:
            raise ModelError("there are no nodes yet; add one first")
        return self.version.case

    @property
    def network(self) -> Network:
        return self.case.network

    @property
    def model(self) -> Document:
        """The document, once its nodes, templates and constants are safe to change too."""
        if not self._is_copied:
            self._is_copied = True
            self.document |= {
                key: copy_of(value)
                for key, value in self.document.items()
                if fold(key) in MODEL_KEYS
            }
        return self.document

    def node(self, name: str) -> Node:
        return self.network[match(name, self.network.names, A_NODE, ModelError)]

    def owner(self, template: str | None) -> Document | None:
        """Return what holds ``nodes`` and ``constants``: the file, or a template of its own."""
        if template is None:
            return self.document
        return (get(self.document, "templates") or {}).get(template)

    def look_up(self, name: str) -> Definition:
        """Find where a node is written, only to read it."""
        node, expanded = self.node(name), self.version.model.expanded
        template, local = origin_of(self.network, node.name) or (None, node.name)
        listed = get(self.owner(template), "nodes") or {}
        if local in listed:
            fields = listed[local] or {}
        else:
            written = expanded.uses[node.name].stencil.node if expanded and template else node
            fields = copy_of(node_fields(written, node, self.network))
        names = get(fields, "parents") or []
        parents = dict(zip([names] if isinstance(names, str) else names, node.parents, strict=True))
        return Definition(self, node, local, template, fields, parents, local in listed)

    def definition(self, name: str) -> Definition:
        """Find a node to change it. One from another file is copied here, and replaces that."""
        self.model  # noqa: B018
        found = self.look_up(name)
        if found.template and not found.is_own:
            raise ModelError(
                f"{found.node.name} comes from the template {found.template} of another file; "
                "open that file to change it"
            )
        owner = self.owner(found.template)
        assert owner is not None
        section(owner, "nodes")[found.name] = found.fields
        return found

    def own_definition(self, name: str, verb: str) -> Definition:
        """Find a node for a change that an amendment cannot make."""
        found = self.look_up(name)
        if not found.is_own or (
            found.template is None and found.name in self.version.model.replaceable
        ):
            raise ModelError(
                f"{found.node.name} comes from another file or a template; {verb} it there"
            )
        return self.definition(name)

    def children(self, nodes: Collection[str]) -> Iterator[tuple[Definition, list[str]]]:
        """Yield each definition with some nodes among its parents, and what it calls those."""
        found: dict[object, tuple[str, dict[str, None]]] = {}
        for node in self.network.nodes:
            if any(parent in nodes for parent in node.parents):
                child = self.look_up(node.name)
                _, names = found.setdefault((child.template, child.name), (node.name, {}))
                names |= {name: None for name, full in child.parents.items() if full in nodes}
        for example, names in found.values():
            yield self.definition(example), list(names)

    def change_actions(self, change: Callable[[Document, Parents], Document]) -> None:
        """Change the rows of each action, given the nodes that it names."""
        actions = get(self.document, "actions") or {}
        for name, written in actions.items():
            nodes = self.case.actions.utilities[name].nodes
            rows = written if isinstance(written, dict) else {"else": written}
            new = change(rows, Parents({node: self.network.states(node) for node in nodes}))
            actions[name] = (
                new if isinstance(written, dict) or list(new) != ["else"] else new["else"]
            )
