"""The instances of a template's node are one table, so they pool their counts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from bayesnet_odds.errors import Error
from bayesnet_odds.model.compiled import with_states_of_row
from bayesnet_odds.model.constants import parse_constants
from bayesnet_odds.model.formulas.parsing import looks_like_formula
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.inputs import texts_in
from bayesnet_odds.model.names import candidates
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.expansion import Expanded
from bayesnet_odds.model.templates.template import Instance, Template

Families = Mapping[str, Sequence[Node]]
"""For each node that is learned: its parents, and then itself."""


class Pools:
    """The plain `nodes` of an outline. `first` names, for each, the first that shares its table."""

    def __init__(self, outline: Template) -> None:
        self.outline = outline
        expanded = Expanded(outline) if outline.levels else None
        self.uses = expanded.uses if expanded else {}
        nodes = expanded.nodes if expanded else cast(Sequence[Node], outline.nodes)
        try:
            constants = expanded.constants if expanded else parse_constants(outline.constants)
            self.nodes = [with_states_of_row(n, constants) if n.states_from else n for n in nodes]
        except Error as error:
            raise (expanded or outline).locate(error) from None
        self.constants = constants
        self.by_name = {node.name: node for node in self.nodes}
        self.first = {node.name: node.name for node in self.nodes}
        self._unpoolable: set[str] = set()
        firsts: dict[int, str] = {}
        for name, use in self.uses.items():
            first = self.first[name] = firsts.setdefault(id(use.stencil), name)
            is_given = any(constant.is_given for constant in use.constants)
            if is_given or self._states(name) != self._states(first):
                self._unpoolable.add(first)

    def _states(self, name: str) -> list[tuple[str, ...]]:
        return [self.by_name[member].states for member in (*self.uses[name].parents, name)]

    def is_learnable(self, node: Node) -> bool:
        """Data replace no formula, no constant's counts, and no table whose instances differ."""
        if not node.definition.is_learnable or self.first[node.name] in self._unpoolable:
            return False
        return not any(map(self._is_kept, texts_in(node.written)))

    def _is_kept(self, entry: str) -> bool:
        if not (names := candidates(entry, self.constants.names)):
            return looks_like_formula(entry)
        bases = self.constants.degrees[names[0]]
        return any(self.constants.definitions[base].parameters for base in bases)

    def constants_replaced(self, fitted: Iterable[str]) -> list[str]:
        """List the file's own constants that the tables of these nodes name."""
        entries = (entry for name in fitted for entry in texts_in(self.by_name[name].written))
        named = {name for entry in entries for name in candidates(entry, self.constants.names)}
        return [name for name in self.outline.constants if name in named]

    def pooled(
        self, families: Families, counts: Mapping[str, Array]
    ) -> tuple[Families, dict[str, Array]]:
        """Add up the counts of each pool, under the name of its first node."""
        totals: dict[str, Array] = {}
        pooled = {}
        for name, (*above, _) in families.items():
            first = self.first[name]
            totals[first] = totals.get(first, 0) + counts[name]
            pooled[first] = [*above, self.by_name[first]]
        return pooled, totals

    def outline_with(self, fitted: Mapping[str, Node]) -> Template:
        """Put learned tables back where each was written."""
        changes: dict[tuple[Template, str], Node] = {}
        for name, node in fitted.items():
            if use := self.uses.get(name):
                own = use.stencil.node
                changes[use.scope.template, own.name] = own.replace(
                    table=node.written, sample_size=node.sample_size, pseudo_count=node.pseudo_count
                )
            else:
                changes[self.outline, name] = node
        new: dict[Template, Template] = {}

        def member_of(template: Template, member: Node | Instance) -> Node | Instance:
            if isinstance(member, Node):
                return changes.get((template, member.name), member)
            about = {key: getattr(member, key) for key in ("times", "label", "note")}
            return Instance(member.name, changed(member.template), member.with_, **about)

        def changed(template: Template) -> Template:
            if template not in new:
                new[template] = template.replace(
                    nodes=[member_of(template, member) for member in template.nodes],
                    declared=tuple(map(changed, template.declared)),
                )
            return new[template]

        return changed(self.outline)
