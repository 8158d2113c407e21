"""HUGIN's NET language, as HUGIN, GeNIe, SamIam, UnBBayes, bnlearn and aGrUM write it."""

import re
from collections.abc import Iterator

from bayesnet_odds.formats.blocks import STRING, Block, read_blocks, words
from bayesnet_odds.formats.drafts import Drafts, intervals, split, unsupported
from bayesnet_odds.formats.losses import holdable, row_texts
from bayesnet_odds.formats.scanner import Scanner
from bayesnet_odds.model.errors import ModelError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.network import Network

_COMMENT = re.compile(rf"({STRING})|%[^\n]*")
_ROLES = {"target": "hypothesis", "observation": "evidence"}
_REFUSED = {
    "decision": "a decision node",
    "utility": "a utility node",
    "continuous": "a continuous node",
    "function": "a function node",
    "temporal": "a temporal clone in a dynamic network",
    "instance": "an instance in an object-oriented network",
}


def parse_net(text: str) -> Network:
    """Build a network from the text of a NET file."""
    scanner = Scanner(text, _COMMENT, "%")
    drafts, potentials = Drafts(text, scanner.line_of), []
    for block in _flattened(read_blocks(scanner)):
        if block.head.startswith("potential"):
            potentials.append(block)
            continue
        kind, *rest = _head(block.head.replace(":", " ")) or [""]
        kind, *rest = rest if kind == "discrete" and rest else [kind, *rest]
        with drafts.at(block.position):
            if kind in _REFUSED:
                raise unsupported([*rest[kind == "continuous" :], ""][0], _REFUSED[kind])
            if kind == "node" and len(rest) == 1:
                role = _ROLES.get(block.text("diagnosistype").lower())
                label, note = block.text("label") or None, block.text("hr_desc") or None
                states = _states(block)
                drafts.declare(rest[0], states, block.position, label=label, note=note, role=role)
            elif kind != "net":
                raise ModelError(f"{shown(block.head)} should be a node or a potential; mend it")
    for block in potentials:  # only now, as a child may be declared before its parents
        child, _, parents = block.head.removeprefix("potential").partition("|")
        data, position = block.fields.get("data", ("", block.position))
        with drafts.at(position):
            if len(family := _head(child)) != 1:
                raise ModelError(f"{shown(block.head)} should be for one node; mend it")
            draft = drafts.define(family + _head(parents), position)
            if "data" in block.fields:
                draft.arguments["table"] = drafts.table(draft, data)
    return drafts.network()


def _head(text: str) -> list[str]:
    return words(text) if '"' in text else split(text)


def _flattened(top: Block) -> Iterator[Block]:
    """A class with no instances is a plain network."""
    for block in top.blocks:
        yield from block.blocks if block.head.startswith("class") else [block]


def _states(node: Block) -> list[str]:
    """Numbered and interval nodes may leave their states unnamed."""
    if "".join(states := node.words("states")).strip():
        return states
    values = node.words("state_values")
    values = intervals(values) if node.text("subtype") == "interval" else values
    return values or list(map(str, range(len(states))))


def dump_net(network: Network) -> str:
    """Write a network as a NET file."""
    nodes = holdable(network, "NET", ("label", "note"), r"[^\W\d]\w*")
    lines = ["net", "{", "}"]
    for node in nodes:
        lines += [f"node {node.name}", "{"]
        lines.append(f"    states = ({' '.join(map(_quoted, node.states))});")
        about = {"label": node.label, "HR_Desc": node.note}
        lines += [*(f"    {key} = {_quoted(text)};" for key, text in about.items() if text), "}"]
    for node in nodes:
        head = " ".join([node.name, *["|"] * bool(node.parents), *node.parents])
        lines += [f"potential ({head})", "{", f"    data = {_nested(node.table)};", "}"]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n") + '"'


def _nested(table: Array) -> str:
    parts = [f"({row})" for row in row_texts(table, " ")]
    for size in reversed(table.shape[:-1]):
        runs = (parts[start : start + size] for start in range(0, len(parts), size))
        parts = ["(" + "\n        ".join(run) + ")" for run in runs]
    return parts[0]
