"""What differs between two networks as they were written, and the networks in between."""

import graphlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.model.constants import Constant, Constants
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.origins import origin_of, template_nodes
from bayesnet_odds.model.templates.template import template_names

_WORDING = ("label", "note", "role", "cost", "states")


class Change(NamedTuple):
    """A constant or node that both networks have, with what each wrote for it.

    Written in a template, it stands for some `constants` and `nodes` of the whole network.
    """

    kind: str
    name: str
    label: str | None
    before: Any
    after: Any
    constants: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()


class Mixer:
    """Makes networks that take some of the `changes` from `b`, and all else from `a`.

    What only one network has is in every mixture, where it counts only if something names it.
    """

    def __init__(self, a: Network, b: Network) -> None:
        self.a, self.b = a, b
        constants = list(_changed_constants(a.constants.definitions, b.constants.definitions))
        unsettled = {*(change.name for change in constants), *a.unknowns, *b.unknowns}
        self.changes = _as_written([*constants, *_changed_nodes(a, b, unsettled)], a, b)

    def unshared(self) -> list[str]:
        """Return the constants and nodes that only one of the networks has."""
        a, b = (
            [*network.template.constants, *(member.name for member in network.template.nodes)]
            for network in (self.a, self.b)
        )
        only_one = set(a).symmetric_difference(b)
        only_one -= {name for change in self.changes for name in (*change.constants, *change.nodes)}
        return [name for name in (*a, *b) if name in only_one]

    def obstacle(self) -> str | None:
        """Say why the networks cannot be mixed, if they cannot."""
        a, b = self.a, self.b
        for child in [name for change in self.changes for name in change.nodes]:
            for name in (child, *a[child].parents):
                if name in b and a.states(name) != b.states(name):
                    return f"{name} has other states in B than in A"
        arrows = graphlib.TopologicalSorter[str]()
        for node in (*a.nodes, *b.nodes):
            arrows.add(node.name, *node.parents)
        try:
            arrows.prepare()
        except graphlib.CycleError as error:
            return f"together their arrows form the cycle {' -> '.join(error.args[1])}"
        return None

    def mixture(self, taken: Collection[Change]) -> Network:
        constants = {**self.b.constants.definitions, **self.a.constants.definitions}
        nodes = {node.name: node for node in (*self.b.nodes, *self.a.nodes)}
        for change in taken:
            constants |= {name: self.b.constants.definitions[name] for name in change.constants}
            nodes |= {name: self.b[name] for name in change.nodes}
        return Network(nodes.values(), Constants(constants))


def _as_written(changes: list[Change], a: Network, b: Network) -> list[Change]:
    """Gather into one the changes that one edit of a template, or of a run, made."""
    ours, theirs = template_nodes(a), template_nodes(b)
    edits = {
        origin: Change("node", ".".join(origin), node.label, node.written, theirs[origin].written)
        for origin, node in ours.items()
        if origin in theirs and not _are_written_alike(node, theirs[origin])
    }
    by_name = {edit.name: edit for edit in edits.values()}
    formulas = _edited_formulas(a, b)
    gathered: dict[tuple[str, str], tuple[Change, list[Change]]] = {}
    for change in changes:
        name, edit = change.name, None
        if change.kind == "constant":  # a template's number is named Template.Node[row]
            edit = by_name.get(name.partition("[")[0]) or formulas.get(name)
        elif (origin := origin_of(a, name)) and origin == origin_of(b, name):
            edit = edits.get(origin) or _in_run(change, a, ours[origin])
        edit = edit or change
        gathered.setdefault((edit.kind, edit.name), (edit, []))[1].append(change)
    return [
        edit._replace(
            constants=tuple([part.name for part in parts if part.kind == "constant"]),
            nodes=tuple([part.name for part in parts if part.kind == "node"]),
        )
        for edit, parts in gathered.values()
    ]


def _in_run(change: Change, network: Network, written: Node) -> Change | None:
    """Name a node for all the instances of its run, which share one ``with``."""
    for instance in network.instances[change.name]:
        if instance.run:
            name = instance.run + change.name[len(instance.path) :]
            return change._replace(name=name, label=written.label)
    return None


def _edited_formulas(a: Network, b: Network) -> dict[str, Change]:
    """Trace to its template each constant that is worked out anew for every instance."""
    ours, theirs = (
        {name: template.constants for template, name in template_names(network.template).items()}
        for network in (a, b)
    )
    edits = {}
    for path, template, *_ in {inner for around in a.instances.values() for inner in around}:
        for key, before in ours[template].items():
            after = theirs.get(template, ours[template]).get(key, before)
            constant = a.constants.definitions.get(f"{path}.{key}")
            if before != after and constant and constant.formulas:
                name = f"{template}.{key}"
                edits[f"{path}.{key}"] = Change("constant", name, constant.label, before, after)
    return edits


def _changed_constants(a: Mapping[str, Constant], b: Mapping[str, Constant]) -> Iterator[Change]:
    def meaning(constant: Constant) -> object:
        entries = [float(e) if isinstance(e, str) else e for e in constant.entries]
        return entries, constant.states, constant.parameters

    for name, ours in a.items():
        if name in b and meaning(ours) != meaning(b[name]):
            yield Change(
                "constant", name, ours.label or b[name].label, ours.written, b[name].written
            )


def _changed_nodes(a: Network, b: Network, unsettled: set[str]) -> Iterator[Change]:
    """Yield the nodes whose numbers differ, or would if the `unsettled` constants moved."""
    movable = {
        network.nodes[variable.node].name
        for network in (a, b)
        for variable in network.variables
        if not unsettled.isdisjoint(variable.degrees)
    }
    for ours in a.nodes:
        if ours.name not in b or _are_written_alike(ours, theirs := b[ours.name]):
            continue
        if ours.name in movable or not _have_same_table(ours, theirs):
            yield Change(
                "node", ours.name, ours.label or theirs.label, ours.written, theirs.written
            )


def _are_written_alike(a: Node, b: Node) -> bool:
    ours, theirs = a.arguments(), b.arguments()
    return (a.kind, a.states_from or a.states) == (b.kind, b.states_from or b.states) and all(
        _is_same(ours[key], theirs[key]) for key in ours if key not in _WORDING
    )


def _is_same(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return type(a) is type(b) and np.array_equal(a, b)
    return bool(a == b)


def _have_same_table(a: Node, b: Node) -> bool:
    ours, theirs = a.expansion.table, b.expansion.table
    if ours is None or theirs is None or (a.parents, a.states) != (b.parents, b.states):
        return False
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-13, atol=0)
