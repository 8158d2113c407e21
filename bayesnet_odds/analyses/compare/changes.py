"""What differs between two networks as they were written, and the networks in between."""

import graphlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.model.constants import Constant, Constants
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

_WORDING = ("label", "note", "role", "cost", "states")


class Change(NamedTuple):
    """A constant or node that both networks have, with what each wrote for it."""

    kind: str
    name: str
    label: str | None
    before: Any
    after: Any


class Mixer:
    """Makes networks that take some of the `changes` from `b`, and all else from `a`.

    What only one network has is in every mixture, where it counts only if something names it.
    """

    def __init__(self, a: Network, b: Network) -> None:
        self.a, self.b = a, b
        constants = list(_changed_constants(a.constants.definitions, b.constants.definitions))
        unsettled = {*(change.name for change in constants), *a.unknowns, *b.unknowns}
        self.changes = [*constants, *_changed_nodes(a, b, unsettled)]

    def unshared(self) -> list[str]:
        """Return the constants and nodes that only one of the networks has."""
        a, b = ([*network.constants, *network] for network in (self.a, self.b))
        only_one = set(a).symmetric_difference(b)
        return [name for name in (*a, *b) if name in only_one]

    def obstacle(self) -> str | None:
        """Say why the networks cannot be mixed, if they cannot."""
        a, b = self.a, self.b
        for change in self.changes if len(self.changes) > 1 else ():
            family = (change.name, *a[change.name].parents) if change.kind == "node" else ()
            for name in family:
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
            if change.kind == "constant":
                constants[change.name] = self.b.constants.definitions[change.name]
            else:
                nodes[change.name] = self.b[change.name]
        return Network(nodes.values(), Constants(constants))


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
