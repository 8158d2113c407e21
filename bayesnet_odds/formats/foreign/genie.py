"""GeNIe's XDSL."""

import html
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.formats.foreign.builder import (
    SAVED_FINDINGS,
    NetworkBuilder,
    NodeDraft,
    intervals,
    name_blank_states,
    split_words,
    unsupported,
)
from bayesnet_odds.formats.foreign.diagrams import take_decisions, with_actions
from bayesnet_odds.formats.foreign.export import (
    Capabilities,
    ExportedNode,
    exportable_nodes,
    row_texts,
)
from bayesnet_odds.formats.foreign.xml_tree import Element
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing, repeated
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import parse_number

_ROLES = {"target": "hypothesis", "observation": "evidence"}
_KINDS = dict.fromkeys(("cpt", "deterministic", "noisymax"), "chance")
_KINDS |= {"decision": "decision", "utility": "utility", "mau": "utility"}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_IDENTIFIER = r"[^\W\d_]\w*"
_XDSL = Capabilities("XDSL", ("label", "note", "role", "cost"), node=_IDENTIFIER, state=_IDENTIFIER)
_NAME_OF = "name_of_"
"""With a state's identifier, the user property that holds its name from before it was respelled."""

_AGRUM = re.compile(r"(?:^|created by )(?:py)?aGrUM\b(?: (\d{1,9})\.(\d{1,9})\.(\d{1,9}))?", re.I)
_LAST_AGRUM = (3, 3, 1)
"""The last version of pyAgrum that is known to write the parents in reverse."""

_ODD_COSTS = "the costs of {} are negative or depend on other nodes, and are not read"


def network_from(root: Element, builder: NetworkBuilder) -> Network | Case:
    """Build the network under a ``smile`` element, or a case if it has actions."""
    elements = [element for nodes in root.all("nodes") for element in nodes.children]
    shown = {node.attributes.get("id"): node for node in _extensions(root)}
    is_dynamic = any(section.children for section in root.all("dynamic"))
    for element in elements:
        with builder.at(element.line):
            name = element.attributes.get("id", "")
            if element.tag not in _KINDS:
                article = "an" if element.tag[0] in "aeiou" else "a"
                raise unsupported(name, f"{article} {element.tag} node")
            if "dynamic" in element.attributes or is_dynamic:
                raise unsupported(name, "part of a dynamic network")
            about = _about(element, shown.get(name), builder)
            builder.declare(name, _states(element), element.line, _KINDS[element.tag], **about)
    agrum = _agrum_version(root)
    for element in elements:
        line = next((part.line for part in element.all("probabilities", "utilities")), element.line)
        with builder.at(line):
            family = [element.attributes.get("id", ""), *element.one("parents").split()]
            draft = builder.define(family, line, is_whole=element.tag != "noisymax")
            if draft.kind != "chance":
                draft.is_weighted_sum = element.tag == "mau"
                draft.utilities = split_words(element.one("utilities") + element.one("weights"))
            elif element.tag == "deterministic":
                names = dict(zip(_identifiers(element), draft.states, strict=False))
                states = [names.get(word, word) for word in element.one("resultingstates").split()]
                draft.arguments["table"] = builder.deterministic_table(draft, states)
            elif element.tag == "noisymax" and family[1:]:
                draft.arguments["noisy_max"] = _causes(element, draft, builder)
            elif numbers := element.one("probabilities" if element.tag == "cpt" else "parameters"):
                draft.arguments["table"] = builder.table(draft, split_words(numbers))
                if agrum is not None and family[2:]:
                    draft.arguments["table"] = _from_agrum(draft, agrum)
    cases = [case for section in root.all("cases") for case in section.children]
    observed = (part.attributes.get("node", "") for case in cases for part in case.all("evidence"))
    for name in dict.fromkeys(observed):
        builder.warn(SAVED_FINDINGS, name)
    actions = take_decisions(builder)
    return with_actions(builder.network(), actions)


def _agrum_version(root: Element) -> tuple[int, ...] | None:
    """Return the version of pyAgrum that wrote a file: ``()`` if not given, and None if none did.

    A program that saves the file again puts its own name in `app`, so that comes first.
    """
    sections = (genie for part in root.all("extensions") for genie in part.all("genie"))
    app = next((genie.attributes.get("app") for genie in sections), None)
    found = _AGRUM.search(app or root.preamble)
    return tuple(int(part) for part in found.groups() if part) if found else None


def _from_agrum(draft: NodeDraft, version: tuple[int, ...]) -> Array:
    """Reorder a table in which the first parent varies fastest, where GeNIe has the last."""
    if not version or version > _LAST_AGRUM:
        raise ModelError(
            f"the order of the table of {draft.name} is in doubt, as pyAgrum up to "
            f"{'.'.join(map(str, _LAST_AGRUM))} reverses the parents in XDSL and this file is from "
            "a version that we do not know; save it from pyAgrum as .bifxml"
        )
    *sizes, count = draft.shape
    table: Array = draft.arguments["table"].reshape(*reversed(sizes), count)
    return table.transpose(*reversed(range(len(sizes))), len(sizes)).copy()


def _extensions(element: Element) -> Iterator[Element]:
    for child in element.all("extensions", "genie", "submodel", "node"):
        yield from [child] if child.tag == "node" else _extensions(child)


def _identifiers(element: Element) -> list[str]:
    return [state.attributes.get("id", "") for state in element.all("state")]


def _states(element: Element) -> list[str]:
    """States may be left unnamed beside their intervals, or have been respelled by us."""
    states = _identifiers(element)
    if not states or not all(states):
        return name_blank_states(states, intervals(element.one("intervals").split()))
    if properties := element.all("property"):
        texts = {part.attributes.get("id"): "".join(part.pieces) for part in properties}
        names = [texts.get(_NAME_OF + state) or state for state in states]
        if repeated(names) is None:
            return names
    return states


def _about(element: Element, shown: Element | None, builder: NetworkBuilder) -> dict[str, Any]:
    default = "target" if element.attributes.get("target") == "true" else ""
    about: dict[str, Any] = {"role": _ROLES.get(element.attributes.get("diagtype", default))}
    if shown:
        about.update(label=shown.one("name"), note=shown.one("comment").replace("\\n", "\n"))
    for cost in element.all("obscost"):
        # A cost that depends on other nodes has a number for each combination of their states.
        words = set(cost.one("costs").split())
        try:
            amounts = {parse_number(word, ModelError, signed=True) for word in words}
        except Error as error:
            raise error.under(context=f"in the cost of {element.attributes.get('id')}") from None
        if len(amounts) == 1 and min(amounts) >= 0:
            about["cost"] = min(amounts)
        elif amounts:
            builder.warn(_ODD_COSTS, element.attributes.get("id", ""))
    return about


def _causes(element: Element, draft: NodeDraft, builder: NetworkBuilder) -> dict[str, Array]:
    """Read one row for each state of each parent, in the order of `strengths`, then the leak."""
    *sizes, count = draft.shape
    strengths, words = element.one("strengths").split(), split_words(element.one("parameters"))
    if len(strengths) != sum(sizes) or len(words) != (sum(sizes) + 1) * count:
        raise ModelError(f"the strengths or parameters of {draft.name} are too many or too few")
    *rows, leak = builder.numbers(words, checked=True).reshape(-1, count)
    causes = {}
    for parent, size in zip(draft.arguments["parents"], sizes, strict=True):
        order, strengths = strengths[:size], strengths[size:]
        if set(order) != set(map(str, range(size))):
            raise ModelError(f"the strengths of {draft.name} must list each state of {parent} once")
        states = list(builder[parent].states)
        for place in order:
            if (row := rows.pop(0))[:-1].any() or row[-1] != 1:
                causes[f"{parent}={states[int(place)]}"] = row
    return causes | {"leak": leak}


def dump_xdsl(network: Network) -> str:
    """Write a network as an XDSL file, in which parents come before their children."""
    import networkx as nx

    factored = {node.name: rows for node in network.nodes if (rows := _parameters(network, node))}
    nodes = exportable_nodes(network, _XDSL, factored, _changes(network))
    lines, shown = [], []
    order = nx.lexicographical_topological_sort(network.graph, network.names.__getitem__)
    depths: dict[str, int] = {}
    for name in order:
        lines += _element(network[name], nodes[network.names[name]], factored.get(name))
        depths[name] = max((depths[parent] + 1 for parent in network[name].parents), default=0)
    columns: dict[int, int] = {}
    for name, depth in depths.items():
        node, columns[depth] = nodes[network.names[name]], columns.get(depth, -1) + 1
        x, y = 20 + 130 * columns[depth], 20 + 100 * depth
        note = f"<comment>{_escaped(node.note)}</comment>" if node.note else ""
        shown.append(
            f'  <node id="{node.name}"><name>{_escaped(node.label or node.name)}</name>'
            '<interior color="e5f6f7" /><outline color="000080" />'
            '<font color="000000" name="Arial" size="8" />'
            f"<position>{x} {y} {x + 110} {y + 50}</position>{note}</node>"
        )
    return "\n".join(
        [
            '<?xml version="1.0" encoding="UTF-8"?>',
            '<smile version="1.0" id="Network" numsamples="10000">',
            *["<nodes>", *[f"  {line}" for line in lines], "</nodes>"],
            '<extensions><genie version="1.0" app="bayesnet-odds" name="Network">',
            *shown,
            "</genie></extensions>\n</smile>\n",
        ]
    )


def _faults(node: Node) -> tuple[str, ...]:
    """GeNIe needs a target to have a fault state. Unless one means yes, any may be the fault."""
    if node.role != "hypothesis":
        return ()
    return (node.yes,) if node.yes else node.states


def _changes(network: Network) -> list[str]:
    """Say what is added to meet GeNIe's rules."""
    changes = []
    if single := [node.name for node in network.nodes if len(node.states) == 1]:
        changes.append(
            f"gives {listing(single, most=len(single))} a second state, of probability 0"
        )
    faults = [
        f"{node.name}={node.yes}" if node.yes else f"every state of {node.name}"
        for node in network.nodes
        if _faults(node)
    ]
    if faults:
        changes.append(f"marks as faults {listing(faults, most=len(faults))}")
    return changes


def _element(node: Node, plain: ExportedNode, parameters: list[str] | None) -> list[str]:
    """Write a node's states and numbers. `parameters` are those of a noisy node."""
    parts, properties, faults = [], [], _faults(node)
    for name, identifier in zip(node.states, plain.states, strict=True):
        fault = ' fault="true"' if name in faults else ""
        parts.append(f'<state id="{identifier}"{fault} />')
        if name != identifier:
            properties.append(f'<property id="{_NAME_OF}{identifier}">{_escaped(name)}</property>')
    if len(plain.states) == 1:
        parts.append(f'<state id="not_{plain.states[0]}" />')
    if plain.parents:
        parts.append(f"<parents>{' '.join(plain.parents)}</parents>")
    if parameters:
        parts += parameters
    else:
        numbers = " ".join(row_texts(_with_two_states(plain.table), " "))
        parts.append(f"<probabilities>{numbers}</probabilities>")
    if plain.cost is not None:
        parts.append(f"<obscost><costs>{plain.cost!r}</costs></obscost>")
    tag = "noisymax" if parameters else "cpt"
    roles = (
        f' diagtype="{key}" ranked="true"' for key, role in _ROLES.items() if role == node.role
    )
    opening = f'<{tag} id="{plain.name}"{next(roles, "")}>'
    return [opening, *[f"  {part}" for part in (*parts, *properties)], f"</{tag}>"]


def _with_two_states(table: Array) -> Array:
    """Give a node with one state a second that never occurs. Its children repeat their rows."""
    if table.shape[-1] == 1:
        table = np.concatenate([table, np.zeros_like(table)], axis=-1)
    return np.broadcast_to(table, [max(2, size) for size in table.shape])


def _escaped(text: str) -> str:
    if _NOT_XML.search(text):
        raise ModelError(f"XML cannot hold the control character in {text!r}; remove it")
    return re.sub(r"[\t\n\r]", lambda space: f"&#{ord(space[0])};", html.escape(text))


def _parameters(network: Network, node: Node) -> list[str] | None:
    """Write a noisy node in GeNIe's form, if it has one.

    That needs the absent state last, each cause on one parent, and a state of each with no effect.
    """
    if not (written := node.definition.causes()) or not node.parents:
        return None
    if any(len(network.states(name)) == 1 for name in (node.name, *node.parents)):
        return None
    absent = np.eye(len(node.states))[-1]
    causes: dict[tuple[str, str], Array] = {}
    for condition, probabilities in written:
        (parent, states), *others = (condition or {"": ("",)}).items()
        if others or any((parent, state) in causes for state in states):
            return None
        causes.update({(parent, state): probabilities for state in states})
    strengths, rows = [], []
    for parent in node.parents:
        states = network.states(parent)
        order = sorted(range(len(states)), key=lambda i: (parent, states[i]) not in causes)
        if (parent, states[order[-1]]) in causes:
            return None
        strengths += order
        rows += [causes.get((parent, states[i]), absent) for i in order]
    numbers = " ".join(row_texts(np.array([*rows, causes.get(("", ""), absent)]), " "))
    return [
        f"<strengths>{' '.join(map(str, strengths))}</strengths>",
        f"<parameters>{numbers}</parameters>",
    ]
