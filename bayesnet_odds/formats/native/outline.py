"""The nodes, constants and templates of our own format, before they are built into a network."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bayesnet_odds.errors import Error, Faults, ModelError
from bayesnet_odds.formats.native.document import (
    INSTANCE_KEYS,
    TEMPLATE_KEYS,
    fields_of,
    is_instance,
    node_from,
)
from bayesnet_odds.model.constants import in_place_of
from bayesnet_odds.model.inputs import texts_in
from bayesnet_odds.model.names import Names, as_name, candidates, fold, match, shown, suggestion
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.expansion import Expanded
from bayesnet_odds.model.templates.template import (
    MOST_LEVELS,
    Instance,
    Location,
    Template,
    past_the_limit,
)


class OutlineReader:
    """Reads the `fields` of one `file`, as the template that is the whole network.

    `read_file` does the same for a file that this one names, and `base` is the one it amends.
    """

    def __init__(
        self,
        fields: Mapping[str, Any],
        file: str,
        read_file: Callable[[str], Template],
        base: Template | None = None,
    ) -> None:
        self.fields, self.file, self.read_file, self.base = fields, file, read_file, base
        self.written = _mapping(fields, "templates", "template")
        self.templates = {template.name: template for template in base.declared} if base else {}
        self.open: list[str] = []

    def outline(self, name: str, on_unused: Callable[[Error], object] | None = None) -> Template:
        if "nodes" not in self.fields and self.base is None:
            raise ModelError("the file has neither nodes nor network; give the nodes, or a path")
        for twice in self.written.keys() & self.templates.keys():
            raise ModelError(
                f"the file that this one amends has a template {twice} too; rename this one, "
                "and replace the instances that should use it",
                *("templates", twice),
            )
        declared = (*self.templates.values(), *map(self._template, self.written))
        members, constants = self._members(self.fields), self.fields.get("constants")
        inherited, added = {}, []
        if base := self.base:
            own = _mapping(self.fields, "constants", "constant")
            _refuse_near_names("nodes", members, [node.name for node in base.nodes])
            _refuse_near_names("constants", own, base.constants)
            parts = [("nodes", node.name) for node in base.nodes if node.name not in members]
            parts += [("constants", key) for key in base.constants if key not in own]
            inherited = {part: base.inherited.get(part, base.location) for part in parts}
            members = {node.name: node for node in base.nodes} | members
            added = [key for key in own if key not in base.constants]
            own = {key: in_place_of(value, base.constants.get(key)) for key, value in own.items()}
            constants = {**base.constants, **own}
        template = Template(name, members.values(), constants).replace(
            location=Location(self.file), inherited=inherited, declared=declared
        )
        if added and (error := _unused(added, template, self.fields.get("actions"))):
            if on_unused is None:
                raise error
            on_unused(error)
        return template

    def _members(self, fields: Mapping[str, Any]) -> dict[str, Node | Instance]:
        members: dict[str, Node | Instance] = {}
        listed, faults = _mapping(fields, "nodes", "node"), Faults()
        for name, written in listed.items():
            with faults:
                if not is_instance(written):
                    members[name] = node_from(name, written)
                    continue
            if is_instance(written):  # one slip in a template would show in all that use it
                members[name] = self._instance(name, written)
        faults.raise_any()
        return members

    def _instance(self, name: str, written: Any) -> Instance:
        try:
            fields = fields_of(written, INSTANCE_KEYS, f"the instance {name}")
        except Error as error:
            raise error.under("nodes", name) from None
        try:
            template = self._used(as_name(fields.pop("use", None), "it", ModelError), name)
        except Error as error:
            if error.file is None:
                error.under("nodes", name, "use", context=f"in the use of {name}")
            raise error from None
        return Instance(name, template, fields.pop("with", None), **fields)

    def _used(self, use: str, instance: str) -> Template:
        names = {**self.written, **self.templates}
        if not candidates(use, names) and ("." in use or "/" in use):
            return self.read_file(use)
        name = match(use, names, "a template, or the path of a file", ModelError)
        if name in self.open:
            cycle = " -> ".join([*self.open[self.open.index(name) :], name])
            raise ModelError(f"the templates {cycle} form a cycle; to repeat one, use 'times'")
        if len(self.open) > MOST_LEVELS:
            raise past_the_limit(instance)
        return self._template(name)

    def _template(self, name: str) -> Template:
        if name not in self.templates:
            location = Location(self.file, ("templates", name))
            self.open.append(name)
            try:
                fields = fields_of(self.written[name], TEMPLATE_KEYS, f"the template {name}")
                if not (members := self._members(fields)):
                    raise ModelError(f"the template {name} has no nodes; add at least one")
                template = Template(name, members.values(), fields.get("constants"))
            except Error as error:
                if error.file is None:
                    error.under(*location.keys).at(self.file)
                raise error from None
            self.templates[self.open.pop()] = template.replace(location=location)
        return self.templates[name]


def _refuse_near_names(key: str, own: Iterable[str], amended: Iterable[str]) -> None:
    """A name that differs only in letter case may be meant to replace, or to add."""
    names = Names(amended)
    for name in own:
        if name not in names and (near := candidates(name, names)):
            raise ModelError(
                f"the file that this one amends has {near[0]}; spell {name} so to replace that, "
                "or choose another name",
                *(key, name),
            )


def _unused(added: list[str], template: Template, actions: object) -> Error | None:
    """A constant that an amendment adds, and that nothing uses, was meant to replace another."""
    try:
        expanded = Expanded(template)
    except Error:
        return None  # it is reported when the network is built
    definitions = expanded.constants.definitions
    texts = {text for node in expanded.nodes for text in texts_in((node.written, node.states_from))}
    texts |= {formula.text for constant in definitions.values() for formula in constant.formulas}
    mentions = fold("|".join([*texts, *texts_in(actions)]))
    for name in added:
        if not re.search(rf"(?<![\w.]){re.escape(fold(name))}(?![\w.])", mentions):
            others = [other for other in definitions if other not in added]
            advice = suggestion(name, others) if others else "remove it"
            return ModelError(
                f"the constant {name} replaces none in the file that this one amends, and nothing "
                f"uses it; {advice}",
                *("constants", name),
            )
    return None


def _mapping(fields: Mapping[str, Any], key: str, noun: str) -> dict[str, Any]:
    if not isinstance(written := fields.get(key, {}), dict):
        raise ModelError(f"{key} is {shown(written)}; put each {noun} under its name", key)
    return written
