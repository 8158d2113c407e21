"""HUGIN's NET language, as HUGIN, GeNIe, SamIam, UnBBayes, bnlearn and aGrUM write it."""

import re
import warnings
from collections.abc import Iterator

import numpy as np

from bayesnet_odds.errors import ModelError, RescaledWarning
from bayesnet_odds.formats.foreign.blocks import STRING, Block, read_blocks, words
from bayesnet_odds.formats.foreign.builder import (
    NetworkBuilder,
    intervals,
    name_blank_states,
    split_words,
    unsupported,
)
from bayesnet_odds.formats.foreign.diagrams import take_decisions, with_actions
from bayesnet_odds.formats.foreign.export import Capabilities, exportable_nodes, row_texts
from bayesnet_odds.formats.foreign.scanner import Scanner
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.network import Network

_COMMENT = re.compile(rf"({STRING})|%[^\n]*")
_ROLES = {"target": "hypothesis", "observation": "evidence"}
_KINDS = {"node": "chance", "decision": "decision", "utility": "utility"}
_REFUSED = {
    "continuous": "a continuous node",
    "function": "a function node",
    "temporal": "a temporal clone in a dynamic network",
    "instance": "an instance in an object-oriented network",
}
_NET = Capabilities(
    "NET",
    kept=("label", "note", "sample_size", "pseudo_count", "cuts"),
    node=r"[^\W\d]\w*",
    portable_node=r"(?a)(?!(?:net|node|potential|data|experience)\Z)\w+",
)


def parse_net(text: str) -> Network | Case:
    """Build a network from the text of a NET file, or a case if it has actions."""
    scanner = Scanner(text, _COMMENT, "%")
    builder, potentials = NetworkBuilder(text, scanner.line_of), []
    for block in _flattened(read_blocks(scanner)):
        if block.head.startswith("potential"):
            potentials.append(block)
            continue
        kind, *rest = _head(block.head.replace(":", " ")) or [""]
        kind, *rest = rest if kind == "discrete" and rest else [kind, *rest]
        with builder.at(block.position):
            if kind in _REFUSED:
                names = rest[1:] if kind == "continuous" else rest  # "continuous node NAME"
                raise unsupported(names[0] if names else "", _REFUSED[kind])
            if kind in _KINDS and len(rest) == 1:
                role = _ROLES.get(block.text("diagnosistype").lower())
                label, note = block.text("label") or None, block.text("hr_desc") or None
                states = _states(block)
                about = {"label": label, "note": note, "role": role}
                about["pseudo_count"] = block.text("pseudo_count") or None
                draft = builder.declare(rest[0], states, block.position, _KINDS[kind], **about)
                if block.text("subtype") == "interval":
                    builder.add_cuts(draft, block.words("state_values"))
            elif kind != "net":
                raise ModelError(f"{shown(block.head)} should be a node or a potential; mend it")
    for block in potentials:  # only now, as a child may be declared before its parents
        child, _, parents = block.head.removeprefix("potential").partition("|")
        data, position = block.fields.get("data", ("", block.position))
        with builder.at(position):
            if len(family := _head(child)) != 1:
                raise ModelError(f"{shown(block.head)} should be for one node; mend it")
            draft = builder.define(family + _head(parents), position)
            has_formula = "model_data" in block.fields and bool(block.words("model_data"))
            if draft.kind != "chance":
                draft.utilities, draft.has_formula = split_words(data), has_formula
                continue
            if "data" in block.fields:
                draft.arguments["table"] = builder.table(draft, split_words(data))
            if has_formula:
                builder.add_formula(draft, _formula(block))
        if "experience" in block.fields:
            counts, position = block.fields["experience"]
            with builder.at(position):
                builder.add_counts(draft, counts)
    actions = take_decisions(builder)
    return with_actions(_network(builder), actions)


def _network(builder: NetworkBuilder) -> Network:
    try:
        return builder.network()
    except ModelError:  # looking for raw counts only now spares all other files the time
        names = _normalise(builder)
        if not names:
            raise
    network = builder.network()
    warnings.warn(
        f"rows of {listing(names, most=5)} did not sum to 1; they were read as counts, and "
        "each was divided by its sum",
        RescaledWarning,
        stacklevel=2,
    )
    return network


def _formula(potential: Block) -> str:
    """There is one expression for each combination of the states of the `model_nodes`."""
    formula = potential.fields["model_data"][0].strip().removeprefix("(").removesuffix(")")
    if nodes := potential.words("model_nodes"):
        return f"{formula} (for each state of {listing(nodes)} in turn)"
    return formula


def _normalise(builder: NetworkBuilder) -> list[str]:
    """Divide rows by their sums, and return the nodes that this changed by more than rounding.

    A row with no positive sum, or with a negative entry, is left for the network to refuse.
    """
    names = []
    for draft in builder.values():
        if (table := draft.arguments.get("table")) is None:
            continue
        with np.errstate(over="ignore", invalid="ignore"):
            sums = table.sum(axis=-1, keepdims=True)
        is_sound = np.isfinite(sums) & (sums > 0) & (table >= 0).all(axis=-1, keepdims=True)
        is_counts = is_sound & (np.abs(sums - 1) > 1e-4)
        if is_counts.any():
            draft.arguments["table"] = table / np.where(is_counts, sums, 1)
            names.append(draft.name)
    return names


def _head(text: str) -> list[str]:
    return words(text) if '"' in text else split_words(text)


def _flattened(top: Block) -> Iterator[Block]:
    """A class with no instances is a plain network."""
    for block in top.blocks:
        yield from block.blocks if block.head.startswith("class") else [block]


def _states(node: Block) -> list[str]:
    """Numbered and interval nodes may leave some or all of their states unnamed."""
    states = node.words("states")
    if states and all(map(str.strip, states)):
        return states
    values = node.words("state_values")
    return name_blank_states(
        states, intervals(values) if node.text("subtype") == "interval" else values
    )


def dump_net(network: Network) -> str:
    """Write a network as a NET file."""
    nodes = exportable_nodes(network, _NET)
    lines = ["net", "{", "}"]
    for node in nodes:
        lines += [f"node {node.name}", "{"]
        lines.append(f"    states = ({' '.join(map(_quoted, node.states))});")
        if node.cuts:
            bounds = " ".join(["-infinity", *map(repr, node.cuts), "infinity"])
            lines += ["    subtype = interval;", f"    state_values = ({bounds});"]
        about = {"label": node.label, "HR_Desc": node.note}
        if node.pseudo_count:  # HUGIN has no such field, but lets a node have any other as text
            about["pseudo_count"] = repr(node.pseudo_count)
        lines += [*(f"    {key} = {_quoted(text)};" for key, text in about.items() if text), "}"]
    for node in nodes:
        head = f"{node.name} | {' '.join(node.parents)}" if node.parents else node.name
        lines += [f"potential ({head})", "{", f"    data = {_nested(node.table)};"]
        if node.sample_size is not None:
            counts = np.broadcast_to(node.sample_size, node.table.shape[:-1] or (1,))
            lines.append(f"    experience = {_nested(counts)};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n") + '"'


def _nested(table: Array) -> str:
    parts = [f"({row})" for row in row_texts(table, " ")]
    for size in reversed(table.shape[:-1]):
        runs = (parts[start : start + size] for start in range(0, len(parts), size))
        parts = ["(" + "\n        ".join(run) + ")" for run in runs]
    return parts[0]
