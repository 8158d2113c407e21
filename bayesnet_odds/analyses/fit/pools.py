"""The instances of a template's node are one table, so they pool their counts."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from bayesnet_odds.model.node import Node
from bayesnet_odds.model.outline import plain_nodes
from bayesnet_odds.model.templates.template import Template, map_nodes


class Pools:
    """The plain `nodes` of an outline. `first` names, for each, the first that shares its table."""

    def __init__(self, outline: Template) -> None:
        self.outline = outline
        self.nodes, expanded = plain_nodes(outline)
        self.uses = expanded.uses if expanded else {}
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
        return map_nodes(self.outline, lambda owner, node: changes.get((owner, node.name), node))
