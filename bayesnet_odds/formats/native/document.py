"""Our own format: a document with the same keys as `Node` and `Case`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bayesnet_odds.errors import CaseError, Error, Faults, ModelError
from bayesnet_odds.formats.native.json_text import JsonObject
from bayesnet_odds.model.case import CASE_KEYS, Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import CaseParser
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.kinds import KINDS
from bayesnet_odds.model.kinds.base import YES_NO
from bayesnet_odds.model.names import fold, match, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import odds_text
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.templates.template import Instance, Template, template_names
from bayesnet_odds.model.values import is_blank

FORMAT = 1
FILE_KEYS = ("format", "network", "constants", "templates", "nodes", *CASE_KEYS)
TEMPLATE_KEYS = ("constants", "nodes")
INSTANCE_KEYS = ("label", "use", "times", "with", "note")


def node_keys() -> tuple[str, ...]:
    """Return the keys of a node, in the order in which they are written."""
    return (
        "label",
        "role",
        "cost",
        "states",
        "cuts",
        "parents",
        *KINDS,
        "sample_size",
        "pseudo_count",
        "note",
    )


def case_from(document: Any, network: Network) -> Case:
    """Build the case that a document holds."""
    fields = file_fields(document)
    arguments = {key: fields[key] for key in CASE_KEYS if key in fields}
    for key in ("given", "evidence"):
        # In YAML, an empty value usually comes from wrong indentation or a file that is cut off.
        findings = arguments[key] if type(arguments.get(key)) is dict else {}
        for node in [node for node, finding in findings.items() if is_blank(finding)]:
            message = f"in {key}, the finding on {node} is empty; give a state, or remove the node"
            raise CaseError(message, key, node)
    if type(details := arguments.get("statement")) is dict:
        for key in [key for key, value in details.items() if value is None]:
            message = f"in statement, {key} is empty; put its value after it, or remove the key"
            raise CaseError(message, "statement", key)
    return Case(network, **arguments)


def file_fields(document: Any) -> dict[str, Any]:
    if document is None:
        raise ModelError("the file is empty; start it with 'nodes:'")
    # The version comes first: a later format may have keys that this one would call unknown.
    written = document.get("format") if isinstance(document, dict) else None
    version = str(FORMAT if written is None else written)
    if version not in (str(FORMAT), f"{FORMAT}.0"):
        advice = "upgrade bayesnet-odds" if version.isdigit() else f"write format: {FORMAT}"
        raise ModelError(
            f"the file is in format {shown(version)} and this release reads {FORMAT}; {advice}",
            "format",
        )
    return fields_of(document, FILE_KEYS, "the file")


def fields_of(written: Any, known: Sequence[str], owner: str) -> dict[str, Any]:
    if not isinstance(written, dict):
        example = "table: 0.1" if "table" in known else "nodes: ..."
        raise ModelError(f"{owner} is {shown(written)}; write keys with values, as in '{example}'")
    fields: dict[str, Any] = {}
    faults = Faults()
    for key, value in written.items():
        try:
            name = match(key, known, f"a key of {owner}", ModelError)
            if name in fields:
                raise ModelError(f"the key {shown(name)} comes twice; keep one")
            if value is None and not isinstance(written, JsonObject):
                raise ModelError(
                    f"the key {shown(key)} of {owner} is empty; "
                    "put its value after it or indented under it, or remove the key"
                )
            fields[name] = value
        except Error as error:
            with faults:
                raise error.under(key) from None
    faults.raise_any()
    return {name: value for name, value in fields.items() if value is not None}


def paths_in(fields: Mapping[str, Any]) -> Iterator[str]:
    """Return what may be the path of another file: the ``network``, and each ``use``."""

    def under(written: Any, key: str | None = None) -> list[Any]:
        pairs = written.items() if isinstance(written, dict) else ()
        return [value for name, value in pairs if key in (None, fold(name))]

    owners = [dict(fields), *under(fields.get("templates"))]
    nodes = [node for owner in owners for listed in under(owner, "nodes") for node in under(listed)]
    names = [fields.get("network"), *[use for node in nodes for use in under(node, "use")]]
    return (name for name in names if isinstance(name, str))


def is_instance(written: Any) -> bool:
    return isinstance(written, dict) and any(
        fold(key) in ("use", "with", "times") for key in written
    )


def node_from(name: str, written: Any) -> Node:
    try:
        fields = fields_of({} if written is None else written, node_keys(), f"the node {name}")
    except Error as error:
        raise error.under("nodes", name) from None
    return Node(name, **fields)


def network_document(network: Network) -> dict[str, Any]:
    """Return the document for a network, with each table in the form its author chose."""
    names = template_names(network.template)
    # The first instance of each template's node shows what states its parents have.
    examples: dict[tuple[str, str], Node] = {}
    for name, (*_, inner) in network.instances.items():
        examples.setdefault((inner.template, name[len(inner.path) + 1 :]), network[name])

    def member_fields(member: Node | Instance, template: Template) -> dict[str, Any]:
        if isinstance(member, Instance):
            values = member.label, names[member.template], member.times, member.with_, member.note
            return {k: _plain(v) for k, v in zip(INSTANCE_KEYS, values, strict=True) if v}
        if template is network.template:
            return node_fields(network[member.name], network[member.name], network)
        return node_fields(member, examples.get((names[template], member.name)), network)

    def template_fields(template: Template) -> dict[str, Any]:
        nodes = {member.name: member_fields(member, template) for member in template.nodes}
        return {"constants": _plain(template.constants), "nodes": nodes}

    whole = template_fields(network.template)
    templates = {name: _filled(template_fields(template)) for template, name in names.items()}
    return _filled(
        {"format": FORMAT, "constants": whole["constants"], "templates": templates} | whole
    )


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def case_document(case: Case) -> dict[str, Any]:
    """Return the document for a case, its network included."""
    title = {"title": case.title} if case.title else {}
    return {"format": FORMAT, **title, **network_document(case.network), **case_fields(case)}


def case_fields(case: Case) -> dict[str, Any]:
    """Return what a case adds to its network."""
    h1, h2, network = case.h1, case.h2, case.network
    fields = {
        "title": case.title,
        "h1": h1 and _event(h1, network),
        "h2": _event(h2, network) if h1 and h2 and h2 != h1.complement(network) else None,
        "prior_odds": _odds(case.prior_odds),
        "scale": None if case.scale == "jeffreys" else _plain(case.scale),
        "given": _plain(case.short_forms.get("given", case.given)),
        "evidence": _plain(case.short_forms.get("evidence", case.evidence)),
        "groups": _plain(case.short_forms.get("groups", case.groups)),
        "actions": _plain(case.actions),
        "statement": _plain(case.statement.to_mapping()),
    }
    return {key: value for key, value in fields.items() if value}


def _odds(odds: float | str | None) -> str | None:
    return odds_text(odds) if isinstance(odds, float) else odds


def _event(event: Event, network: Network) -> object:
    """Write an event as text, unless a name would then read as something else."""
    try:
        if CaseParser(network).parse(str(event)) == event:
            return str(event)
    except CaseError:
        pass
    return event.to_mapping()


def node_fields(node: Node, example: Node | None, network: Network) -> dict[str, Any]:
    """Write a node, with the help of an `example` of it in the network if there is one."""
    fields = node.arguments()
    fields |= {
        "states": None if fields["states"] == YES_NO else fields["states"],
        "parents": node.parents or None,
    }
    if example and node.states:
        above = map(network.states, example.parents)
        parents = Parents(dict(zip(node.parents, above, strict=True)))
        fields[node.kind] = node.definition.to_document(parents)
        if isinstance(node.sample_size, np.ndarray):
            fields["sample_size"] = parents.keyed(node.sample_size)
    return {key: _plain(fields[key]) for key in node_keys() if fields.get(key) is not None}


def _plain(value: Any) -> Any:
    """Reduce a value to what YAML and JSON hold."""
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() and abs(value) < 1e15 else float(value)
    return value if value is None or type(value) is int else text_of(value)
