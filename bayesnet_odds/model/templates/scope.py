"""What each name means inside one instance of a template."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bayesnet_odds.model.names import candidates, fold
from bayesnet_odds.model.templates.template import Instance, Template

PREVIOUS = "previous."


class Membership(NamedTuple):
    """One instance that a node lies in.

    Attributes
    ----------
    path
        Its full name, which starts the names of its nodes: ``M1.Mother``, ``Day7``.
    template
        The name of its template.
    label
        Its wording, if it has one.
    run, number
        If it is repeated: the full name of the run (``Day``), and its place in it, from 1.
    """

    path: str
    template: str
    label: str | None = None
    run: str | None = None
    number: int | None = None

    @property
    def words(self) -> str:
        """What readers call it: its label or its own name, and its number in a run."""
        name = self.label or (self.run or self.path).rpartition(".")[2]
        return f"{name} {self.number}" if self.run else name


class Meaning(NamedTuple):
    """The full `name` of a node or a constant. `is_given` if it came through a ``with``."""

    name: str
    is_node: bool
    is_given: bool = False


@dataclass(eq=False)
class Scope:
    """An instance, or with no `outer` scope the whole network.

    `define` makes the constant that a scope's template, or its ``with``, has under a name.
    """

    template: Template
    define: Callable[["Scope", str, bool], Meaning]
    outer: "Scope | None" = None
    instance: Instance | None = None
    prefix: str = ""
    previous_prefix: str | None = None
    memberships: tuple[Membership, ...] = ()
    used: set[str] = field(default_factory=set)  # of the names in `with`, by a whole run
    defined: dict[tuple[str, bool], Meaning] = field(default_factory=dict)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def find(self, name: str, is_node: bool | None = None) -> Meaning | None:
        """Look up a node, a constant or either. An exact spelling anywhere comes first."""
        for spell in (_exactly, _loosely):
            for scope in self.outwards():
                found = scope._own(name, spell, is_node)
                if found and is_node in (None, found.is_node):
                    return found
                if scope._own_previous(name, spell):
                    break  # the first of a run never borrows from a run around it
        return None

    def _own(
        self, name: str, spell: Callable[[str, Collection[str]], str | None], is_node: bool | None
    ) -> Meaning | None:
        if is_node is not False:
            if node := spell(name, self.template.names):
                return Meaning(self.prefix + node, True)
            if self.previous_prefix and (node := self._own_previous(name, spell)):
                return Meaning(self.previous_prefix + node, True)
        if self.instance and (key := spell(name, self.instance.with_)):
            given = self._defined(key, True)._replace(is_given=True)
            if is_node in (None, given.is_node):
                self.used.add(key)
            return given
        if not is_node and (key := spell(name, self.template.constants)):
            return self._defined(key, False)
        return None

    def _own_previous(
        self, name: str, spell: Callable[[str, Collection[str]], str | None]
    ) -> str | None:
        if self.instance and self.instance.times and fold(name).startswith(PREVIOUS):
            return spell(name.strip()[len(PREVIOUS) :], self.template.names)
        return None

    def _defined(self, key: str, is_given: bool) -> Meaning:
        if (key, is_given) not in self.defined:
            self.defined[key, is_given] = self.define(self, key, is_given)
        return self.defined[key, is_given]

    def visible_nodes(self) -> list[str]:
        """List the names that could be parents here, to suggest one."""
        return [name for scope in self.outwards() for name in scope.template.names][:1000]


def _exactly(name: str, names: Collection[str]) -> str | None:
    return name if name in names else None


def _loosely(name: str, names: Collection[str]) -> str | None:
    found = candidates(name, names)
    return found[0] if len(found) == 1 else None
