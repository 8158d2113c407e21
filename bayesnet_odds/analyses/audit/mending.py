"""Add the arrows that an audit asks for, a few at a time, until it finds nothing more."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np

from bayesnet_odds.analyses.audit.analysis import compared, read_rows
from bayesnet_odds.analyses.audit.comparisons import Comparisons, failed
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
    mending = mended(case, rows, memory)
    warn([*notes, *mending.notes])
    return mending.network


class Mending(NamedTuple):
    network: Network
    notes: list[str]


def mended(case: Case, rows: Rows, memory: float | None) -> Mending:
    """Mend a case's network on rows that have been read, and say what was done."""
    network, names = case.network, list(case.network)
    reasons: dict[frozenset[int], str] = {}  # for each pair that was tried, should it fail again
    with counting("rounds of mending") as advance:
        while True:
            tests, _ = compared(case.replace(network=network), rows, memory)
            pairs = [v.nodes for v in failed(tests.pairs) if frozenset(v.nodes) not in reasons]
            if not pairs:
                break
            network = _with_nodes(network, _round(tests, pairs, reasons))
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
    tests: Comparisons, pairs: list[tuple[int, ...]], reasons: dict[frozenset[int], str]
) -> list[Node]:
    """Mend the worst pairs that have no node in common, and return the nodes that changed."""
    network, rows, touched, changed = tests.network, tests.rows, set[int](), list[Node]()
    for a, b in pairs:
        # Through an inferred parent, one pair upsets others with which it shares no node.
        if {a, b} & touched or (touched and tests.predictions[b].is_inferred):
            continue
        try:
            network, child = _with_arrow(network, rows, network.nodes[a], network.nodes[b])
        except Error as error:
            reasons[frozenset((a, b))] = error.message
            continue
        changed.append(child)
        touched |= {a, b}
        reasons[frozenset((a, b))] = (
            f"they have an arrow, but the fitted {child.kind} of {child.name} cannot take the "
            "shape of their dependence"
        )
    return changed


def _with_arrow(network: Network, rows: Rows, a: Node, b: Node) -> tuple[Network, Node]:
    """Join two nodes, whichever way will do, and fit the child. Return that as it is written."""
    faults = []
    for parent, child in [(a, b)] if a.name in b.parents else [(a, b), (b, a)]:
        try:
            joined = _with_nodes(network, [_with_parent(network, rows, parent, child)])
            fitted = refitted(joined, rows, [child.name])
        except Error as error:
            faults.append(error.message)
            continue
        (node,) = [n for n in fitted.template.nodes if isinstance(n, Node) and n.name == child.name]
        if not rows.columns.keys() >= {network.names[name] for name in child.parents}:
            node = node.replace(sample_size=None, pseudo_count=None)  # as no row shows its family
        return fitted, node
    raise CaseError(", and ".join(dict.fromkeys(faults)))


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
