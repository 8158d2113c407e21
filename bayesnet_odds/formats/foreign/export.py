"""Fit a network to another tool's format. What it cannot hold is refused or reported."""

import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from bayesnet_odds.errors import LossWarning, ModelError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.pgmpy_bridge import fixed_at_means

_EXTRAS = {
    "label": "labels",
    "note": "notes",
    "role": "roles",
    "cost": "costs",
    "cuts": "cuts",
    "wordings": "wordings of states",
    "sample_size": "sample sizes",
    "pseudo_count": "pseudo-counts",
}
# Spelled out, so that "<5" and ">5" stay apart for a reader.
_SIGNS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "_plus_", "-": "minus_"}
_SIGN = re.compile(r"[<>]=?|\+|^-(?=[\d.])")


class Capabilities(NamedTuple):
    """What a format can hold.

    Attributes
    ----------
    kept
        The attributes of a node that it has room for.
    node, state
        The patterns of its names. Other names are respelled.
    portable_node, portable_state
        The patterns of the names that other programs can open, where those are narrower.
    """

    name: str
    kept: tuple[str, ...]
    node: str
    state: str = r"(?s).*"
    portable_node: str | None = None
    portable_state: str = r"(?s).*"


class ExportedNode(NamedTuple):
    """A node under a name that the format allows."""

    name: str
    states: tuple[str, ...]
    parents: list[str]
    table: Any
    label: str | None
    note: str | None
    role: str | None
    cost: float | None
    sample_size: Any
    pseudo_count: float | None
    cuts: tuple[float, ...] | None


def exportable_nodes(
    network: Network,
    form: Capabilities,
    factored: Collection[str] = (),
    changes: Sequence[str] = (),
) -> list[ExportedNode]:
    """Return the nodes as a format can hold them, with one warning of all that is lost or changed.

    The `factored` nodes need no whole table. `changes` are those that the writer itself makes.
    """
    for node in network.nodes:
        if not node.is_discrete or node.name in network.without_prior:
            fault = "has no table" if node.is_discrete else f"is a {node.kind} node"
            raise ModelError(
                f"{node.name} {fault}, which {form.name} cannot hold; write .yaml or .json"
            )
    names = _spellings(network, form.node)
    plain = [
        ExportedNode(
            names[node.name],
            tuple(_spellings(node.states, form.state).values()),
            [names[parent] for parent in node.parents],
            None if node.name in factored else node.table,
            node.label or (None if names[node.name] == node.name else node.name),
            node.note,
            node.role,
            node.cost,
            # A noisy node's count is for each cause, and says nothing of a row of its whole table.
            None if node.definition.is_factored else node.sample_size,
            node.pseudo_count,
            node.cuts,
        )
        for node in network.nodes
    ]
    said = [*_losses(network, form, factored), *_respelled(network, plain), *changes]
    said += _portability_problems(plain, form)
    if said:
        warnings.warn(f"the {form.name} file {'; and it '.join(said)}", LossWarning, stacklevel=5)
    return plain


def _spellings(names: Iterable[str], pattern: str) -> dict[str, str]:
    """Map each name to itself if it fits the pattern, or else to an identifier of its own."""
    spellings = {name: name for name in names}
    taken, fits = set(spellings), re.compile(pattern).fullmatch
    for old in spellings:
        if not fits(old):
            stem = re.sub(r"[\W_]+", "_", _SIGN.sub(lambda sign: _SIGNS[sign[0]], old)).strip("_")
            new = stem = stem if stem[:1].isalpha() else f"x{stem}"
            number = 1
            while new in taken:
                number += 1
                new = f"{stem}_{number}"
            spellings[old] = new
            taken.add(new)
    return spellings


def _losses(network: Network, form: Capabilities, factored: Collection[str]) -> list[str]:
    lost = [
        words
        for key, words in _EXTRAS.items()
        if key not in form.kept and any(_has(getattr(node, key)) for node in network.nodes)
    ]
    noisy = [n for n in network.nodes if n.definition.is_factored and n.name not in factored]
    if "sample_size" in form.kept and any(node.sample_size is not None for node in noisy):
        lost.append("sample sizes of noisy nodes")
    if network.instances:
        lost.append("templates")
    if network.constants:
        lost.append("names of constants")
    if any(constant.parameters for constant in network.constants.definitions.values()):
        lost.append("counts behind constants")
    rows = (row.value for variable in network.variables for row in variable.rows or ())
    if any(row.formulas for row in rows) or any(node.kind == "equals" for node in network.nodes):
        lost.append("formulas behind the tables")
    said = [f"drops the {listing(lost)}"] if lost else []
    if fixed := fixed_at_means(network):
        said.append(fixed)
    if noisy:
        names = listing([node.name for node in noisy], most=3)
        said.append(f"has the whole tables of {names}, not their causes")
    return said


def _respelled(network: Network, plain: Sequence[ExportedNode]) -> list[str]:
    """List every new spelling, as one is needed to name a finding in the other program."""
    pairs = list(zip(network.nodes, plain, strict=True))
    nodes = [f"{old.name} as {new.name}" for old, new in pairs if old.name != new.name]
    states = {
        f"{shown(before)} as {after}": None
        for old, new in pairs
        for before, after in zip(old.states, new.states, strict=True)
        if before != after
    }
    said = [f"spells {listing(nodes, most=len(nodes))}"] if nodes else []
    if states:
        said.append(f"spells the states {listing(list(states), most=len(states))}")
    return said


def _portability_problems(nodes: Sequence[ExportedNode], form: Capabilities) -> list[str]:
    """Name what we can read back, but other programs refuse."""
    if form.portable_node is None:
        return []
    names = [node.name for node in nodes if not re.fullmatch(form.portable_node, node.name)]
    states = dict.fromkeys(state for node in nodes for state in node.states)
    names += [state for state in states if not re.fullmatch(form.portable_state, state)]
    causes = []
    if names:
        causes.append(f"names such as {listing(list(map(shown, dict.fromkeys(names))), most=5)}")
    if single := [node.name for node in nodes if len(node.states) == 1]:
        causes.append(f"the single state of {listing(single, most=5)}")
    if not causes:
        return []
    return [f"will not open in some programs, such as pyAgrum, because of {' and '.join(causes)}"]


def _has(value: object) -> bool:
    return value is not None and not (isinstance(value, dict) and not value)


def row_texts(table: Array, separator: str) -> list[str]:
    """Write each row of a table, at full precision."""
    return [separator.join(map(repr, row)) for row in table.reshape(-1, table.shape[-1]).tolist()]
