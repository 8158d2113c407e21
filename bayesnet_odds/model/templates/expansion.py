"""Turn a network's instances into plain nodes and constants, each under its full name."""

import re
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from bayesnet_odds.errors import Error, Faults, ModelError
from bayesnet_odds.model.compiled import with_states_of_row
from bayesnet_odds.model.constants import (
    NAME,
    Constant,
    Constants,
    in_place_of,
    is_described,
    parse_constant,
    parse_definitions,
)
from bayesnet_odds.model.formulas.parsing import looks_like_formula, parse_formula
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.names import fold, repeated, shown, suggestion
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import is_number_text
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.templates.scope import PREVIOUS, Meaning, Membership, Scope
from bayesnet_odds.model.templates.sharing import with_shared_numbers
from bayesnet_odds.model.templates.stencil import Stencil
from bayesnet_odds.model.templates.template import Instance, Template, template_names, unused_name


class Use(NamedTuple):
    """A template's node in one instance, with the full names of what it mentions."""

    name: str
    stencil: Stencil
    scope: Scope
    parents: tuple[str, ...]
    constants: tuple[Meaning, ...]


class Expanded:
    """The `nodes` and `constants` of a whole network, and the `uses` that came from templates.

    A node or constant of the network's own, under the full name of an instance's, replaces it.
    """

    def __init__(self, outermost: Template) -> None:
        self.outermost, self.template_names = outermost, template_names(outermost)
        self.uses: dict[str, Use] = {}
        self._members: dict[str, Node] = {}
        self._stencils: dict[tuple[Template, str], Stencil] = {}
        self._made: dict[Hashable, str] = {}  # the name of each constant, by what was written
        self.written_at: dict[str, tuple[Template, tuple[Hashable, ...]]] = {}
        self._being_defined: list[tuple[Scope, str]] = []
        try:
            self._definitions = parse_definitions(outermost.constants)
        except Error as error:
            raise outermost.locate(error) from None
        self._add(Scope(outermost, self._define))
        try:
            self.nodes = self._filled(Constants(self._definitions))
            self.constants = Constants(self._definitions)
        except Error as error:
            raise self.locate(error) from None

    @property
    def instances(self) -> FrozenDict[str, tuple[Membership, ...]]:
        return FrozenDict({name: use.scope.memberships for name, use in self.uses.items()})

    @property
    def likeness(self) -> dict[str, Hashable]:
        """Nodes that are alike in this have the same table, if their parents' states agree."""
        return {
            name: (id(use.stencil), tuple([constant.name for constant in use.constants]))
            for name, use in self.uses.items()
        }

    def locate(self, error: Error) -> Error:
        """Point errors about full names at what was written, and keep one for each place."""
        kept: dict[Hashable, Error] = {}
        for fault in error.all:
            fault.others = []
            section, name, *rest = (*fault.keys, None, None)[: max(2, len(fault.keys))]
            template = self.outermost
            if section == "nodes" and (use := self.uses.get(str(name))):
                template, node = use.scope.template, use.stencil.node
                if rest[1:] and isinstance(node.written, Mapping):
                    own = dict(zip(self._members[use.name].written, node.written, strict=True))
                    rest[1] = own.get(rest[1], rest[1])
                fault.keys = ("nodes", node.name, *rest)
            elif section == "constants" and name in self.written_at:
                template, fault.keys = self.written_at[str(name)]
            template.locate(fault)
            is_own = template is self.outermost  # and so not repeated
            kept.setdefault(id(fault) if is_own else (fault.file, fault.keys), fault)
        first, *others = kept.values()
        first.others = others
        return first

    # Nodes

    def _add(self, scope: Scope) -> None:
        for member in scope.template.nodes:
            if isinstance(member, Instance):
                self._add_instance(member, scope)
                continue
            name = scope.prefix + member.name
            if scope.outer is None:
                self.uses.pop(name, None)
                self._members[name] = member
                continue
            use = self._use(member, scope)
            if name in self.uses:
                message = f"two instances give the node {name}; rename one"
                raise scope.template.locate(ModelError(message, "nodes", member.name))
            if name not in self._members:
                self.uses[name], self._members[name] = use, member

    def _add_instance(self, instance: Instance, outer: Scope) -> None:
        template, used, before = instance.template, set[str](), None
        run = outer.prefix + instance.name if instance.times else None
        for number, copy in enumerate(instance.copies(), 1):
            path = outer.prefix + copy
            name, place = self.template_names[template], number if run else None
            memberships = (*outer.memberships, Membership(path, name, instance.label, run, place))
            scope = Scope(
                template, self._define, outer, instance, f"{path}.", before, memberships, used
            )
            self._add(scope)
            before = f"{path}."
        for key in [key for key in instance.with_ if key not in used]:
            cause = "has its own node of that name" if key in template.names else "never uses it"
            if key not in template.names and (given := scope.defined.get((key, True))):
                cause = f"does not use it as a {'node' if given.is_node else 'constant'}"
            message = (
                f"in the with of {outer.prefix}{instance.name}, {shown(key)} is given, but "
                f"{template.name} {cause}; remove it, or mend it"
            )
            raise outer.template.locate(ModelError(message, "nodes", instance.name, "with", key))

    def _use(self, node: Node, scope: Scope) -> Use:
        def fault(message: str) -> Error:
            message = f"in the parents of {scope.prefix}{node.name}, {message}"
            return scope.template.locate(ModelError(message, "nodes", node.name, "parents"))

        if (stencil := self._stencils.get((scope.template, node.name))) is None:
            stencil = Stencil(node, lambda text: scope.find(text, False) is not None)
            self._stencils[scope.template, node.name] = stencil
        parents = []
        for parent in node.parents:
            if (found := scope.find(parent, True)) is None:
                advice = suggestion(parent, scope.visible_nodes())
                if fold(parent).startswith(PREVIOUS):
                    advice = "give the instance 'times', and say in 'with' what it is at first"
                raise fault(f"{shown(parent)} is not a node here or in 'with'; {advice}")
            parents.append(found.name)
        if (twice := repeated(parents)) is not None:
            raise fault(f"{twice} comes twice; give each parent a node of its own")
        constants = [scope.find(name, False) or Meaning(name, False) for name in stencil.constants]
        return Use(scope.prefix + node.name, stencil, scope, tuple(parents), tuple(constants))

    def _filled(self, constants: Constants) -> list[Node]:
        """Make the nodes, once the numbers that several instances share have their constants."""

        def fill(use: Use) -> Node:
            node = use.stencil.fill(use.name, use.parents, [c.name for c in use.constants])
            if node.label:  # which must tell the instances apart
                place = ", ".join([membership.words for membership in use.scope.memberships])
                vars(node)["label"] = f"{node.label} ({place})"
            return node

        def with_states(name: str) -> Node:
            node = fill(self.uses[name]) if name in self.uses else self._members[name]
            return with_states_of_row(node, constants) if node.states_from else node

        by_stencil: dict[int, list[Use]] = {}
        for use in self.uses.values():
            by_stencil.setdefault(id(use.stencil), []).append(use)
        faults = Faults()
        for first, *others in by_stencil.values():
            with faults:
                if others:
                    above = [with_states(name).states for name in first.parents]
                    self._share(first, with_states(first.name).states, above)
        faults.raise_any()
        self._members |= {name: fill(use) for name, use in self.uses.items()}
        return list(self._members.values())

    def _share(self, use: Use, states: tuple[str, ...], above: list[tuple[str, ...]]) -> None:
        stencil, template = use.stencil, use.scope.template
        node = stencil.node.replace(states=states) if stencil.node.states_from else stencil.node
        stem = _as_constant(f"{self.template_names[template]}.{node.name}")

        def share(place: str, value: Any) -> str:
            name = f"{stem}[{place}]" if place else stem
            return self._new_constant(name, value, template, ("nodes", node.name, node.kind, place))

        parents = Parents(dict(zip(node.parents, above, strict=True)))
        stencil.written = with_shared_numbers(node, parents, stencil.written, share)

    # Constants

    def _define(self, scope: Scope, key: str, is_given: bool) -> Meaning:
        """Make the constant that a ``with``, or a template itself, has under a name."""
        if scope.outer is None or scope.instance is None:
            return Meaning(key, False)
        home = scope.outer if is_given else scope  # where the names in the value are looked up
        value = (scope.instance.with_ if is_given else scope.template.constants)[key]
        may_be_name = is_given and isinstance(value, str) and not is_number_text(value)
        if may_be_name and (found := home.find(value)):
            return found
        own_name = f"{scope.instance.name}.{key}" if is_given else key
        keys = ("nodes", scope.instance.name, "with", key) if is_given else ("constants", key)
        if may_be_name and not looks_like_formula(value) and NAME.fullmatch(value):
            message = (
                f"in the with of {home.prefix}{scope.instance.name}, {shown(value)} is not a node "
                "or a constant; mend its spelling, or write a state as in \"'high'\""
            )
            raise home.template.locate(ModelError(message, *keys))
        if (scope, key) in self._being_defined or len(self._being_defined) > _MOST_CHAINED:
            cycle = " -> ".join([*[name for _, name in self._being_defined[-10:]], key])
            message = f"the constants {cycle} form a cycle, or too long a chain; give one a number"
            raise home.template.locate(ModelError(message, *keys))
        self._being_defined.append((scope, key))
        named: list[Meaning] = []
        value = _with_full_names(value, home, named)
        self._being_defined.pop()
        is_varied = any(meaning.is_given for meaning in named)
        identity = (home.template, own_name, is_given, tuple([meaning.name for meaning in named]))
        if identity not in self._made:
            start = home.prefix
            if home.outer and not is_varied:
                start = f"{self.template_names[home.template]}."
            name = _as_constant(start + own_name)
            self._made[identity] = self._new_constant(name, value, home.template, keys)
        return Meaning(self._made[identity], False, is_varied)

    def _new_constant(
        self, name: str, value: Any, template: Template, keys: tuple[Hashable, ...]
    ) -> str:
        if name in self.outermost.constants:
            written = in_place_of(self.outermost.constants[name], value)
            self._definitions[name] = parse_constant(written, self._definitions)
            return name
        name = unused_name(name, self._definitions)
        try:
            constant: Constant = parse_constant(value, self._definitions)
        except Error as error:
            raise template.locate(error.under(*keys, context=f"in {name}")) from None
        self._definitions[name], self.written_at[name] = constant, (template, keys)
        return name


_MOST_CHAINED = 50


def _as_constant(name: str) -> str:
    """Respell a name so that a constant may have it."""
    return name if NAME.fullmatch(name) else re.sub(r"[^\w .-]|^(?=[^\w]|\d)", "_", name)


def _with_full_names(value: Any, scope: Scope, named: list[Meaning]) -> Any:
    """Rewrite the formulas of a constant with full names, and list what they name."""

    def full_name(name: str) -> str:
        named.append(scope.find(name, False) or Meaning(name, False))
        return named[-1].name

    if is_described(value):
        return {
            k: _with_full_names(v, scope, named) if k == "value" else v for k, v in value.items()
        }
    if isinstance(value, Mapping):
        return {state: _with_full_names(entry, scope, named) for state, entry in value.items()}
    if isinstance(value, tuple):
        return [_with_full_names(entry, scope, named) for entry in value]
    if not isinstance(value, str) or is_number_text(value):
        return value
    if scope.find(value, False) or not looks_like_formula(value):
        return full_name(value)
    try:
        formula = parse_formula(value)
    except Error:
        return value  # it is reported when the constant is read
    return formula.renamed(full_name).text
