"""GeNIe's XDSL."""

import contextlib
import html
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesnet_odds.formats.drafts import Draft, Drafts, intervals, split, unsupported
from bayesnet_odds.formats.losses import holdable, row_texts
from bayesnet_odds.formats.trees import Element
from bayesnet_odds.model.errors import Error, ModelError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import parse_number

_ROLES = {"target": "hypothesis", "observation": "evidence"}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def network_from(root: Element, drafts: Drafts) -> Network:
    """Build the network under a ``smile`` element."""
    elements = [element for nodes in root.all("nodes") for element in nodes.children]
    shown = {node.attributes.get("id"): node for node in _extensions(root)}
    for element in elements:
        with drafts.at(element.line):
            name = element.attributes.get("id", "")
            if element.tag not in ("cpt", "deterministic", "noisymax"):
                article = "an" if element.tag[0] in "aeiou" else "a"
                raise unsupported(name, f"{article} {element.tag} node")
            if "dynamic" in element.attributes or any(d.children for d in root.all("dynamic")):
                raise unsupported(name, "part of a dynamic network")
            drafts.declare(name, _states(element), element.line, **_about(element, shown.get(name)))
    for element in elements:
        line = next((part.line for part in element.all("probabilities")), element.line)
        with drafts.at(line):
            family = [element.attributes.get("id", ""), *element.one("parents").split()]
            draft = drafts.define(family, line, is_whole=element.tag != "noisymax")
            if element.tag == "deterministic":
                states = element.one("resultingstates").split()
                draft.arguments["table"] = drafts.certain(draft, states)
            elif element.tag == "noisymax" and family[1:]:
                draft.arguments["noisy_max"] = _causes(element, draft, drafts)
            else:
                numbers = element.one("probabilities" if element.tag == "cpt" else "parameters")
                draft.arguments["table"] = drafts.table(draft, numbers)
    return drafts.network()


def _extensions(element: Element) -> Iterator[Element]:
    for child in element.all("extensions", "genie", "submodel", "node"):
        yield from [child] if child.tag == "node" else _extensions(child)


def _states(element: Element) -> list[str]:
    states = [state.attributes.get("id", "") for state in element.all("state")]
    return states if any(states) else intervals(element.one("intervals").split()) or states


def _about(element: Element, shown: Element | None) -> dict[str, Any]:
    is_target = element.attributes.get("target") == "true"
    about: dict[str, Any] = {
        "role": _ROLES.get(element.attributes.get("diagtype", "target" * is_target))
    }
    if shown:
        about.update(label=shown.one("name"), note=shown.one("comment").replace("\\n", "\n"))
    for cost in element.all("obscost"):
        with contextlib.suppress(Error):  # GeNIe's may be negative, or depend on other nodes
            about["cost"] = parse_number(cost.one("costs"), ModelError)
    return about


def _causes(element: Element, draft: Draft, drafts: Drafts) -> dict[str, Array]:
    """Read one row for each state of each parent, in the order of `strengths`, then the leak."""
    *sizes, count = draft.shape
    strengths, words = element.one("strengths").split(), split(element.one("parameters"))
    if len(strengths) != sum(sizes) or len(words) != (sum(sizes) + 1) * count:
        raise ModelError(f"the strengths or parameters of {draft.name} are too many or too few")
    *rows, leak = drafts.numbers(words, checked=True).reshape(-1, count)
    causes = {}
    for parent, size in zip(draft.arguments["parents"], sizes, strict=True):
        order, strengths = strengths[:size], strengths[size:]
        if set(order) != set(map(str, range(size))):
            raise ModelError(f"the strengths of {draft.name} must list each state of {parent} once")
        states = list(drafts[parent].states)
        for place in order:
            if (row := rows.pop(0))[:-1].any() or row[-1] != 1:
                causes[f"{parent}={states[int(place)]}"] = row
    return causes | {"leak": leak}


def dump_xdsl(network: Network) -> str:
    """Write a network as an XDSL file, in which parents come before their children."""
    import networkx as nx

    factored = {node.name: rows for node in network.nodes if (rows := _parameters(network, node))}
    nodes = holdable(network, "XDSL", ("label", "note", "role", "cost"), r"[^\W\d]\w*", factored)
    lines, shown = [], []
    order = nx.lexicographical_topological_sort(network.graph, network.names.__getitem__)
    depths: dict[str, int] = {}
    for name in order:
        node = nodes[network.names[name]]
        tag = "noisymax" if name in factored else "cpt"
        role = next((f' diagtype="{key}"' for key, r in _ROLES.items() if r == node.role), "")
        parts = [f'<state id="{_escaped(state)}" />' for state in node.states]
        parts += [f"<parents>{' '.join(node.parents)}</parents>"] * bool(node.parents)
        parts += factored.get(name) or [
            f"<probabilities>{' '.join(row_texts(node.table, ' '))}</probabilities>"
        ]
        parts += [] if node.cost is None else [f"<obscost><costs>{node.cost!r}</costs></obscost>"]
        lines += [f'<{tag} id="{node.name}"{role}>', *[f"  {part}" for part in parts], f"</{tag}>"]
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


def _escaped(text: str) -> str:
    if _NOT_XML.search(text):
        raise ModelError(f"XML cannot hold the control character in {text!r}; remove it")
    return re.sub(r"[\t\n\r]", lambda space: f"&#{ord(space[0])};", html.escape(text))


def _parameters(network: Network, node: Node) -> list[str] | None:
    """Write a noisy node in GeNIe's form, if it has one.

    That needs the absent state last, each cause on one parent, and a state of each with no effect.
    """
    if not node.kind.startswith("noisy") or not node.parents:
        return None
    if node.kind == "noisy_or" and node.yes != node.states[0]:
        return None
    absent = np.eye(len(node.states))[-1]
    causes: dict[tuple[str, str], Array] = {}
    position = network.names[node.name]
    for variable in network.variables[len(network) :]:
        for row in variable.rows or () if variable.node == position else ():
            (parent, states), *others = (row.condition or {"": ("",)}).items()
            if others or any((parent, state) in causes for state in states):
                return None
            causes.update({(parent, state): variable.lines()[0] for state in states})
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
