"""What another tool's format cannot hold: it is refused or reported, never dropped in silence."""

import re
import warnings
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from bayesnet_odds.model.errors import LossWarning, ModelError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network

_EXTRAS = {
    "label": "labels",
    "note": "notes",
    "role": "roles",
    "cost": "costs",
    "wordings": "wordings of states",
    "sample_size": "sample sizes",
}


class Plain(NamedTuple):
    """A node under a name that the format allows."""

    name: str
    states: tuple[str, ...]
    parents: list[str]
    table: Any
    label: str | None
    note: str | None
    role: str | None
    cost: float | None


def holdable(
    network: Network, form: str, kept: Sequence[str], name: str, factored: Collection[str] = ()
) -> list[Plain]:
    """Return the nodes as a format can hold them, and warn of all that is lost.

    `kept` are the attributes that it has room for, and `name` is the pattern of its names.
    """
    for node in network.nodes:
        if not node.is_discrete or node.name in network.without_prior:
            fault = "has no table" if node.is_discrete else f"is a {node.kind} node"
            raise ModelError(f"{node.name} {fault}, which {form} cannot hold; write .yaml or .json")
    names, taken = {old: old for old in network}, set(network)
    for old in network:
        if not re.fullmatch(name, old):
            new = re.sub(r"\W+|^(?=\d)", "_", old)
            while new in taken:
                new += "_"
            names[old] = new
            taken.add(new)
    lost = [
        words
        for key, words in _EXTRAS.items()
        if key not in kept and any(_has(getattr(node, key)) for node in network.nodes)
    ]
    lost += ["names of constants"] * bool(network.constants)
    noisy = [n.name for n in network.nodes if n.kind != "table" and n.name not in factored]
    renamed = [f"{old} as {new}" for old, new in names.items() if old != new]
    plain = [
        Plain(
            names[node.name],
            node.states,
            [names[parent] for parent in node.parents],
            None if node.name in factored else node.table,
            node.label or (None if names[node.name] == node.name else node.name),
            node.note,
            node.role,
            node.cost,
        )
        for node in network.nodes
    ]
    changes = [f"drops the {listing(lost)}"] * bool(lost)
    changes += [f"has the whole tables of {listing(noisy, most=3)}, not their causes"] * bool(noisy)
    changes += [f"spells {listing(renamed, most=3)}"] * bool(renamed)
    if changes:
        warnings.warn(f"the {form} file {'; and it '.join(changes)}", LossWarning, stacklevel=5)
    return plain


def _has(value: object) -> bool:
    return value is not None and not (isinstance(value, dict) and not value)


def row_texts(table: Array, separator: str) -> list[str]:
    """Write each row of a table, at full precision."""
    return [separator.join(map(repr, row)) for row in table.reshape(-1, table.shape[-1]).tolist()]
