"""The instances of a template's node are one table, so they pool their counts."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, cast

from bayesnet_odds.errors import Error
from bayesnet_odds.model.compiled import with_states_of_row
from bayesnet_odds.model.constants import parse_constants
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.expansion import Expanded
from bayesnet_odds.model.templates.template import Instance, Template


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

    def is_poolable(self, name: str) -> bool:
        """Tell whether a node's instances have the same states and the same numbers."""
        return self.first[name] not in self._unpoolable

    def as_written(self, name: str) -> Node:
        """Return a node as its file or its template has it."""
        return self.uses[name].stencil.node if name in self.uses else self.by_name[name]

    @cached_property
    def named_constants(self) -> set[str]:
        """The constants that the author named, and not those made of a template's numbers."""
        own = (c.name for use in self.uses.values() for c in use.constants if not c.is_given)
        return {*self.outline.constants, *own}

    def outline_with(self, arguments: Mapping[str, Mapping[str, Any]]) -> Template:
        """Give some nodes new arguments, in the place where each was written."""
        changes: dict[tuple[Template, str], Node] = {}
        for name, new_arguments in arguments.items():
            template = self.uses[name].scope.template if name in self.uses else self.outline
            node = self.as_written(name)
            changes[template, node.name] = node.replace(**new_arguments)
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
