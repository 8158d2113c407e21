"""Learn tables from a table of cases, by counting."""

import functools
import math
import os
import warnings
from collections import Counter
from collections.abc import Container, Sequence
from typing import Any, Unpack

import numpy as np

from bayesnet_odds.analyses.fit.observed_states import observed_states
from bayesnet_odds.analyses.fit.pools import Families, Pools
from bayesnet_odds.errors import CaseError, FewObservationsWarning, ModelError
from bayesnet_odds.formats.reading import read_outline
from bayesnet_odds.formats.tabular.cells import Chunk
from bayesnet_odds.formats.tabular.table import (
    DataOptions,
    Table,
    headings_of,
    note_on_markers,
    warn,
)
from bayesnet_odds.model.findings import match_state_or_wording
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.inputs import is_list, text_of
from bayesnet_odds.model.names import Names, counted, listing, match
from bayesnet_odds.model.network import A_NODE, Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.pgmpy_bridge import as_network
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.rows.tables import count_entries
from bayesnet_odds.model.templates.template import Instance, Template

FEW = 10
"""A row that rests on fewer observations than this is reported."""


def fit(
    network_or_graph: Any, data: Any, pseudo_count: float | str = 1, **options: Unpack[DataOptions]
) -> Network:
    r"""Learn each table from the rows in which its node and its parents are all filled in.

    For a node with :math:`K` states, the pseudo-count :math:`\alpha` and counts :math:`n`,

    .. math:: P(x \mid u) = \frac{n(x, u) + \alpha}{n(u) + K \alpha},

    where :math:`u` is a combination of the parents' states. That is the posterior mean under a
    Dirichlet prior. Each :math:`n(u)` is kept as the node's ``sample_size``, for `uncertainty`.
    The instances of a template's node pool their counts, and the template is kept.

    Parameters
    ----------
    network_or_graph : Network, list of Node, path or networkx.DiGraph
        A network; a list of nodes or the path of a file, which need no tables yet; or a graph,
        whose states are taken from the data. A node that is not a plain table, or that has one
        and lacks a column, stays as it is. So does any row that has no observations.
    data : DataFrame or path
        A pandas or Dask frame, or the path of a CSV file, a workbook, or a Parquet file or folder.
    pseudo_count : float or str, default 1
        Added to every count, so that an unseen combination is never taken for impossible.
    **options
        ``missing``, ``decimal``, ``encoding`` and ``sheet``, which say how to read the data.

    Returns
    -------
    Network
        A new network with the learned tables.

    Warns
    -----
    FewObservationsWarning
        If some rows rest on fewer than 10 observations.
    DataWarning
        For columns that were not used, nodes that were not learned, and missing markers.

    References
    ----------
    - Heckerman, D., Geiger, D. and Chickering, D. M. (1995). Learning Bayesian networks: the
      combination of knowledge and statistical data. *Machine Learning* 20, 197-243.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import pandas as pd
    >>> data = pd.DataFrame({"Rain": ["yes"] * 4 + ["no"] * 14})
    >>> bo.fit([bo.Node("Rain")], data)["Rain"].table.tolist()
    [0.25, 0.75]
    """
    prior = float(parse_number(pseudo_count, CaseError))
    outline, is_graph = _structure(network_or_graph, options.get("encoding"))
    pools = Pools(outline)
    if is_graph:
        table = Table(data, dict.fromkeys(node.name for node in pools.nodes), **options)
        with table.located():
            states = observed_states(table)
        nodes = [node.replace(states=states.get(node.name, node.states)) for node in pools.nodes]
        pools = Pools(outline.replace(nodes=nodes))
    nodes = pools.nodes
    table = Table(data, {node.name: node for node in nodes}, **options)
    with table.located():
        families, counts, notes = _count(pools, table)
        fitted = _estimate(pools, *pools.pooled(families, counts), prior)
    network = Network(pools.outline_with(fitted))
    if kept := [node.name for node in nodes if pools.first[node.name] not in fitted]:
        notes.append(f"Not learned, for lack of data or of a plain table: {listing(kept, most=30)}")
    if replaced := pools.constants_replaced(fitted):
        notes.append(f"Each learned row has its own number in place of {listing(replaced, most=5)}")
    warn(notes)
    if thin := thin_rows(network):
        warnings.warn(thin, FewObservationsWarning, stacklevel=2)
    return network


def _structure(source: Any, encoding: str | None) -> tuple[Template, bool]:
    if isinstance(source, str | os.PathLike):
        return read_outline(source, encoding), False
    if hasattr(source, "predecessors") and not getattr(source, "cpds", None):
        parents = {text_of(name): list(map(text_of, source.predecessors(name))) for name in source}
        nodes = [Node(name, parents=above) for name, above in parents.items()]
        return Template("Network", nodes), True
    if (
        is_list(source)
        and not isinstance(source, Network)
        and all(isinstance(n, Node | Instance) for n in source)
    ):
        return Template("Network", source), False
    return as_network(source).template, False


def _learnable(pools: Pools, columns: Container[str]) -> Families:
    nodes, unwritten = pools.nodes, {}
    names, families = Names(node.name for node in nodes), {}
    for node in nodes:
        members = [match(name, names, A_NODE, ModelError) for name in (*node.parents, node.name)]
        family = [nodes[names[name]] for name in members]
        lacking = [name for name in members if name not in columns]
        if all(member.is_discrete for member in family) and pools.is_learnable(node):
            if not lacking:
                families[node.name] = family
                count_entries(node.name, _shape(family), 0)
            elif node.written is None:
                unwritten[node.name] = lacking
    learned = {pools.first[name] for name in families}
    for name, lacking in unwritten.items():
        if pools.first[name] not in learned:
            raise CaseError(
                f"there is no column for {listing(lacking)}, so {name} cannot be "
                "learned; add the column, or write that table by hand"
            )
    if not families:
        raise CaseError("no node has columns for itself and all its parents; add them")
    return families


def _shape(family: Sequence[Node]) -> tuple[int, ...]:
    return tuple(len(member.states) for member in family)


def _count(pools: Pools, table: Table) -> tuple[Families, dict[str, Array], list[str]]:
    """Count the rows with each combination of a family's states, and note what is set aside."""
    families: Families = {}
    counts: dict[str, Any] = {}
    marked = Counter[tuple[str, str]]()
    for chunk in table.chunks():
        families = families or _learnable(pools, chunk.columns)
        used = {member.name: member for family in families.values() for member in family}
        states = {name: _states_by_row(chunk, node) for name, node in used.items()}
        marked += chunk.marked
        for name, family in families.items():
            rows, shape = np.array([states[member.name] for member in family]), _shape(family)
            cells = np.ravel_multi_index(tuple(rows[:, (rows >= 0).all(axis=0)]), shape)
            found = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
            counts[name] = counts.get(name, 0) + found
    if not any(found.any() for found in counts.values()):
        raise CaseError("there are no rows to learn from; add some")
    notes = [*table.notes, *note_on_markers(marked)]
    if unused := set(range(len(chunk.frame.columns))) - {chunk.columns[name] for name in used}:
        notes.append(f"Not learning from {headings_of(chunk, sorted(unused))}")
    return families, counts, notes


def _states_by_row(chunk: Chunk, node: Node) -> Any:
    """Return the position of each row's state, or -1 where it is missing."""
    read = functools.partial(match_state_or_wording, node=node)
    codes, states = chunk.clean_cells(chunk.columns[node.name], node, read)
    return np.array([*map(node.states.index, states), -1])[codes]


def _estimate(
    pools: Pools,
    families: Families,
    counts: dict[str, Array],
    prior: float,
) -> dict[str, Node]:
    """Return the nodes that the counts change. A row with no observations keeps its numbers."""
    fitted, partly_seen = {}, []
    for name, (*above, node) in families.items():
        sizes = counts[name].sum(axis=-1)
        if node.written is not None and not sizes.any():
            continue
        if node.written is not None and not sizes.all():
            partly_seen.append(name)
        elif not prior and not sizes.all():
            parents = Parents({parent.name: parent.states for parent in above})
            unseen = parents.combination(np.argwhere(sizes == 0)[0].tolist()) or name
            raise CaseError(f"no row has {unseen}, so it needs a pseudo-count above 0")
        smoothed = np.where(sizes[..., None] > 0, counts[name] + prior, 1.0)
        fitted[name] = node.replace(
            table=smoothed / smoothed.sum(axis=-1, keepdims=True),
            sample_size=sizes if sizes.ndim else int(sizes),
            pseudo_count=prior or None,
        )
    if partly_seen:
        whole = {name: node for name, node in fitted.items() if name not in partly_seen}
        before = Network(pools.outline_with(whole))
        fitted |= {name: _with_unseen_rows(fitted[name], before[name]) for name in partly_seen}
    return fitted


def _with_unseen_rows(new: Node, old: Node) -> Node:
    is_seen = new.sample_size > 0
    return new.replace(
        table=np.where(is_seen[..., None], new.written, old.table),
        sample_size=np.where(
            is_seen, new.sample_size, 0 if old.sample_size is None else old.sample_size
        ),
    )


def thin_rows(network: Network) -> str:
    """Name the rows that rest on few observations, fewest first; or return nothing."""
    thin = []
    for node in network.nodes:
        if node.sample_size is not None:
            parents = Parents({parent: network.states(parent) for parent in node.parents})
            counts = np.asarray(node.sample_size)
            thin += [(counts[tuple(i)], node.name, parents, i) for i in np.argwhere(counts < FEW)]
    thin.sort(key=lambda row: row[0])
    named = [
        f"{name}{' given ' if len(index) else ''}{parents.combination(list(index))} ({count:g})"
        for count, name, parents, index in thin[:5]
    ]
    more = f"; and {len(thin) - 5:,} more" if thin[5:] else ""
    lead = f"fewer than {FEW} observations stand behind {counted(len(thin), 'row')}"
    return f"{lead}: {'; '.join(named)}{more}" if thin else ""
