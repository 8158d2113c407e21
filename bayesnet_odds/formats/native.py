"""Our own format: a document with the same keys as `Node` and `Case`."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bayesnet_odds.formats.documents import JsonObject
from bayesnet_odds.model.case import CASE_KEYS, Case
from bayesnet_odds.model.errors import CaseError, Error, ModelError
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import event_parser
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import as_name, match, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import YES_NO, Node
from bayesnet_odds.model.numbers import odds_text

FORMAT = 1
FILE_KEYS = ("format", "network", "nodes", *CASE_KEYS)
NODE_KEYS = ("label", "role", "cost", "states", "parents", "table", "note")


def network_from(document: Any, read_linked: Callable[[str], Network]) -> Network:
    """Build the network that a document holds, or have `read_linked` read the one it names."""
    fields = _file_fields(document)
    if ("nodes" in fields) == ("network" in fields):
        fault = "both nodes and network" if "nodes" in fields else "neither nodes nor network"
        raise ModelError(f"the file has {fault}; give the nodes, or a network's path", "network")
    if "network" in fields:
        try:
            return read_linked(as_name(fields["network"], "the network's path", ModelError))
        except Error as error:
            raise error.under("network") from None
    if not isinstance(fields["nodes"], dict):
        raise ModelError(
            f"nodes is {shown(fields['nodes'])}; put each node under its name", "nodes"
        )
    return Network([_node(name, written) for name, written in fields["nodes"].items()])


def case_from(document: Any, network: Network) -> Case:
    """Build the case that a document holds."""
    fields = _file_fields(document)
    arguments = {key: fields[key] for key in CASE_KEYS if key in fields}
    return Case(network, **arguments)


def _file_fields(document: Any) -> dict[str, Any]:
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
        except Error as error:
            raise error.under(key) from None
        fields[name] = value
    return {name: value for name, value in fields.items() if value is not None}


def _node(name: str, written: Any) -> Node:
    try:
        fields = _fields({} if written is None else written, NODE_KEYS, f"the node {name}")
    except Error as error:
        raise error.under("nodes", name) from None
    return Node(name, **fields)


def network_document(network: Network) -> dict[str, Any]:
    """Return the document for a network, with each table in the form its author chose."""
    nodes = {node.name: _node_fields(node, network) for node in network.nodes}
    return {"format": FORMAT, "nodes": nodes}


def case_document(case: Case) -> dict[str, Any]:
    """Return the document for a case, its network included."""
    h1, h2, network = case.h1, case.h2, case.network
    fields = {
        "h1": h1 and _event(h1, network),
        "h2": _event(h2, network) if h1 and h2 and h2 != h1.complement(network) else None,
        "prior_odds": _odds(case.prior_odds),
        "scale": None if case.scale == "jeffreys" else _plain(case.scale),
        "given": _plain(case.given),
        "evidence": _plain(case.evidence),
        "groups": _plain(case.groups),
    }
    title = {"title": case.title} if case.title else {}
    rest = {key: value for key, value in fields.items() if value}
    return {"format": FORMAT, **title, **network_document(network), **rest}


def _odds(odds: float | str | None) -> str | None:
    return odds_text(odds) if isinstance(odds, float) else odds


def _event(event: Event, network: Network) -> object:
    """Write an event as text, unless a name would then read as something else."""
    try:
        if event_parser(network).parse(str(event)) == event:
            return str(event)
    except CaseError:
        pass
    return event.to_mapping()


def _node_fields(node: Node, network: Network) -> dict[str, Any]:
    wordings = node.wordings and {state: node.wordings.get(state) for state in node.states}
    fields = {key: getattr(node, key) for key in NODE_KEYS} | {
        "states": wordings or (None if node.states == YES_NO else node.states),
        "parents": node.parents or None,
        "table": _table(node, network),
    }
    return {key: _plain(value) for key, value in fields.items() if value is not None}


def _table(node: Node, network: Network) -> object:
    """Key the rows of an array by their events, where the names allow it."""
    if not node.parents:
        return node.table if isinstance(node.written, np.ndarray) else _row(node.written, node)
    if isinstance(node.written, Mapping):
        return {text_of(key): _row(row, node) for key, row in node.written.items()}
    states = [network.states(parent) for parent in node.parents]
    names = [*node.parents, *itertools.chain(*states)]
    if any(name != name.strip() or "," in name for name in names) or "=" in "".join(node.parents):
        return node.table
    keys = (
        ", ".join(map("=".join, zip(node.parents, combination, strict=True)))
        for combination in itertools.product(*states)
    )
    return dict(zip(keys, node.table.reshape(-1, len(node.states)).tolist(), strict=True))


def _row(row: object, node: Node) -> object:
    if not isinstance(row, Mapping):
        return row
    return {match(key, node.states, "a state", ModelError): value for key, value in row.items()}


def _plain(value: Any) -> Any:
    """Reduce a value to what YAML and JSON hold."""
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() and value < 1e15 else float(value)
    return value if value is None or type(value) is int else text_of(value)
