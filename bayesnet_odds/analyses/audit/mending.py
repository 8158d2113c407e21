"""Add the arrows that an audit asks for, a few at a time, until it finds nothing more."""

import contextlib
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np

from bayesnet_odds.analyses.audit.analysis import read_rows, tested
from bayesnet_odds.analyses.audit.model_tests import ModelTests, failed
from bayesnet_odds.analyses.fit.measurements import gaussian_family
from bayesnet_odds.analyses.fit.refitting import refitted
from bayesnet_odds.engine.resources.progress import counting
from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.formats.tabular.distinct_rows import Rows
from bayesnet_odds.formats.tabular.table import DataOptions, warn
from bayesnet_odds.inference.d_separation import ancestors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import counted, listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

_CASES_PER_LINE = 5  # on average, in a table that gains a parent
_MOST_NAMED = 10


def mend(
    network_or_case: Network | Case,
    data: Any,
    *,
    weights: str | None = None,
    memory: float | None = None,
    **options: Unpack[DataOptions],
) -> Network:
    """Return a network with arrows between the findings that fail an `audit`.

    One missing arrow can make many pairs fail. So the worst pairs get their arrows first, and the
    audit is run again, until no pair that can be mended is left. A node that gains a parent, or
    whose arrow has the wrong strength, is fitted to the data. All other nodes stay as they are.

    Parameters
    ----------
    network_or_case, data, weights, memory, **options
        As for `audit`.

    Returns
    -------
    Network

    Warns
    -----
    DataWarning
        To say what was changed, and which pairs cannot be mended, and why.

    References
    ----------
    - Friedman, N., Geiger, D. and Goldszmidt, M. (1997). Bayesian network classifiers. *Machine
      Learning* 29, 131-163.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import warnings
    >>> network = bo.Network([bo.Node(name, table=0.5) for name in "ABC"])
    >>> data = bo.simulate(network, 200)
    >>> with warnings.catch_warnings(action="ignore"):
    ...     bo.mend(network, data.assign(C=data["A"]))["C"].parents
    ('A',)
    """
    case, rows, notes = read_rows(network_or_case, data, weights, options)
    mending = mended(case, rows, tested(case, rows, memory)[0], memory)
    warn([*notes, *mending.notes])
    return mending.network


class Mending(NamedTuple):
    network: Network
    notes: list[str]


def mended(case: Case, rows: Rows, tests: ModelTests, memory: float | None) -> Mending:
    """Mend a case's network, from its tests on some rows, and say what was done."""
    network, names = case.network, list(case.network)
    reasons: dict[frozenset[int], str] = {}  # for each pair that was tried, should it fail again
    with counting("rounds of mending") as advance:
        while True:
            pairs = [v.nodes for v in failed(tests.pairs) if frozenset(v.nodes) not in reasons]
            if not pairs:
                break
            network = _with_nodes(network, _round(tests, pairs, reasons))
            tests, _ = tested(case.replace(network=network), rows, memory)
            advance(1)
    arrows = [
        f"{parent} -> {node.name}"
        for old, node in zip(case.network.nodes, network.nodes, strict=True)
        for parent in node.parents[len(old.parents) :]
    ]
    changed = [name for name in names if network[name] != case.network[name]]
    notes = [] if changed else ["Nothing was changed."]
    if arrows:
        notes.append(f"Added {counted(len(arrows), 'arrow')}: {listing(arrows, most=_MOST_NAMED)}.")
    if changed:
        notes.append(f"Fitted to the data: {listing(changed, most=_MOST_NAMED)}.")
    left = [verdict.nodes for verdict in failed(tests.pairs)]
    for a, b in left[:_MOST_NAMED]:
        notes.append(f"Cannot mend {names[a]} with {names[b]}: {reasons[frozenset((a, b))]}.")
    if left[_MOST_NAMED:]:
        notes.append(f"Cannot mend {counted(len(left) - _MOST_NAMED, 'more pair')}.")
    return Mending(network, notes)


def _round(
    tests: ModelTests, pairs: list[tuple[int, ...]], reasons: dict[frozenset[int], str]
) -> list[Node]:
    """Mend the worst pairs that have no node in common, and return the nodes that changed."""
    network, rows, touched, chosen = tests.network, tests.rows, set[int](), list[Node]()
    arrows = []
    for a, b in pairs:
        # Through an inferred parent, one pair upsets others with which it shares no node.
        if {a, b} & touched or (touched and tests.predictions[b].is_inferred):
            continue
        try:
            chosen.append(_ways(network, rows, network.nodes[a], network.nodes[b])[0])
        except Error as error:
            reasons[frozenset((a, b))] = error.message
            continue
        arrows.append((a, b))
        touched |= {a, b}
    try:  # all at once, as it is slow to build a network again for each
        children = _fitted(network, rows, chosen) if chosen else []
        found = dict(zip(arrows, children, strict=True))
    except Error:
        found = {}
        for a, b in arrows:
            try:
                found[a, b] = _one_fitted(_with_nodes(network, found.values()), rows, a, b)
            except Error as error:
                reasons[frozenset((a, b))] = error.message
    for pair, child in found.items():
        reasons[frozenset(pair)] = (
            f"they have an arrow, but the fitted {child.kind} of {child.name} cannot take the "
            "shape of their dependence"
        )
    return list(found.values())


def _ways(network: Network, rows: Rows, a: Node, b: Node) -> list[Node]:
    """Return each of two nodes that can take the other as a parent, as it would then be."""
    ways, faults = [], []
    for parent, child in [(a, b)] if a.name in b.parents else [(a, b), (b, a)]:
        try:
            ways.append(_with_parent(network, rows, parent, child))
        except Error as error:
            faults.append(error.message)
    if not ways:
        raise CaseError(", and ".join(dict.fromkeys(faults)))
    return ways


def _one_fitted(network: Network, rows: Rows, a: int, b: int) -> Node:
    """Join two nodes, whichever way can be fitted, and return the child."""
    *others, last = _ways(network, rows, network.nodes[a], network.nodes[b])
    for child in others:
        with contextlib.suppress(Error):
            return _fitted(network, rows, [child])[0]
    return _fitted(network, rows, [last])[0]


def _fitted(network: Network, rows: Rows, children: list[Node]) -> list[Node]:
    """Put some nodes in a network and fit them. Return them as they are then written."""
    fitted = refitted(_with_nodes(network, children), rows, [child.name for child in children])
    written = {node.name: node for node in fitted.template.nodes if isinstance(node, Node)}
    nodes = []
    for child in children:
        node = written[child.name]
        if not rows.columns.keys() >= {network.names[name] for name in child.parents}:
            node = node.replace(sample_size=None, pseudo_count=None)  # as no row shows its family
        nodes.append(node)
    return nodes


def _with_parent(network: Network, rows: Rows, parent: Node, child: Node) -> Node:
    """Return a child with one more parent, which so far changes none of its numbers."""
    if child.name in network.instances:
        raise CaseError(f"{child.name} is written in a template")
    if parent.name in child.parents:
        return child
    if not (child.definition.is_learnable or child.definition.is_measured):
        raise CaseError(f"{child.name} is defined by {child.kind}")
    if not parent.is_discrete and child.is_discrete:
        raise CaseError(f"{child.name} has states, so it cannot depend on a measurement")
    if not parent.is_discrete and not (gaussian_family(parent) and gaussian_family(child)):
        raise CaseError("only normal and lognormal measurements can depend on each other")
    if network.names[child.name] in ancestors(network, [parent.name]):
        raise CaseError(f"an arrow from {parent.name} would make a cycle")
    parents = [*child.parents, parent.name]
    shape = [len(network[name].states) or 1 for name in parents]
    if math.prod(shape) * _CASES_PER_LINE > rows.weights.sum():
        raise CaseError(f"the rows are too few for another parent of {child.name}")
    if not child.is_discrete or (child.parents and isinstance(child.written, Mapping | str)):
        return child.replace(parents=parents, sample_size=None, pseudo_count=None)
    old = network.variables[network.names[child.name]].table
    table = np.broadcast_to(old[..., None, :], (*shape, len(child.states)))
    return child.replace(parents=parents, table=table, sample_size=None, pseudo_count=None)


def _with_nodes(network: Network, nodes: Iterable[Node]) -> Network:
    new, template = {node.name: node for node in nodes}, network.template
    return Network(template.replace(nodes=[new.get(node.name, node) for node in template.nodes]))
