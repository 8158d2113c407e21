"""Our own format: a document with the same keys as `Node` and `Case`."""

import math
from collections.abc import Callable, Mapping, Sequence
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
from bayesnet_odds.model.names import as_name, match, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import odds_text
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.values import is_blank

FORMAT = 1
FILE_KEYS = ("format", "network", "constants", "nodes", *CASE_KEYS)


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


def network_from(document: Any, read_linked: Callable[[str], Network]) -> Network:
    """Build the network that a document holds, or have `read_linked` read the one it names."""
    fields = file_fields(document)
    if "network" not in fields:
        return Network(nodes_from(fields), fields.get("constants"))
    for key in fields.keys() & {"nodes", "constants"}:
        raise ModelError(f"the file has both {key} and network; keep them in one file", "network")
    try:
        return read_linked(as_name(fields["network"], "the network's path", ModelError))
    except Error as error:
        raise error.under("network") from None


def nodes_from(fields: Mapping[str, Any]) -> list[Node]:
    """Make the nodes of a file, which are not yet checked against each other."""
    if "nodes" not in fields:
        raise ModelError("the file has neither nodes nor network; give the nodes, or a path")
    if not isinstance(fields["nodes"], dict):
        raise ModelError(
            f"nodes is {shown(fields['nodes'])}; put each node under its name", "nodes"
        )
    nodes, faults = [], Faults()
    for name, written in fields["nodes"].items():
        with faults:
            nodes.append(node_from(name, written))
    faults.raise_any()
    return nodes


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
    return _fields(document, FILE_KEYS, "the file")


def _fields(written: Any, known: Sequence[str], owner: str) -> dict[str, Any]:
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


def node_from(name: str, written: Any) -> Node:
    try:
        fields = _fields({} if written is None else written, node_keys(), f"the node {name}")
    except Error as error:
        raise error.under("nodes", name) from None
    return Node(name, **fields)


def network_document(network: Network) -> dict[str, Any]:
    """Return the document for a network, with each table in the form its author chose."""
    nodes = {node.name: _node_fields(node, network) for node in network.nodes}
    written = {name: constant.written for name, constant in network.constants.definitions.items()}
    constants = {"constants": _plain(written)} if written else {}
    return {"format": FORMAT, **constants, "nodes": nodes}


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
        "given": _plain(case.given),
        "evidence": _plain(case.evidence),
        "groups": _plain(case.groups),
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


def _node_fields(node: Node, network: Network) -> dict[str, Any]:
    fields = node.arguments()
    parents = Parents({name: network.states(name) for name in node.parents})
    fields |= {
        "states": None if fields["states"] == YES_NO else fields["states"],
        "parents": node.parents or None,
        node.kind: node.definition.to_document(parents),
    }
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
