"""Learn tables from a table of cases, through pgmpy's Bayesian estimator."""

import functools
import math
import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet_odds.analyses.columns import (
    node_columns,
    plain_number,
    read_cells,
    require_clean,
    require_frame,
    state_of,
)
from bayesnet_odds.formats.files import read_nodes
from bayesnet_odds.formats.frames import read_chunks
from bayesnet_odds.model.errors import CaseError, FewObservationsWarning, ModelError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import Names, as_name, counted, fold, listing, match
from bayesnet_odds.model.network import A_NODE, Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.pgmpy_bridge import as_network
from bayesnet_odds.model.regions import Parents
from bayesnet_odds.model.tables import count_entries

if TYPE_CHECKING:
    import pandas as pd

FEW = 10
"""Observations, below which a row is reported."""

MOST_STATES = 100
"""That a column may reveal, where a graph does not declare them."""


def fit(network_or_graph: Any, data: Any, pseudo_count: float | str = 1) -> Network:
    """Learn each table from the rows in which its node and its parents are all filled in.

    Parameters
    ----------
    network_or_graph
        A network; a list of nodes or the path of a file, which need no tables yet; or a NetworkX
        graph, whose states are taken from the data. A node that is not a plain table, or that has
        one and lacks a column, stays as it is.
    data
        A data frame, or the path of a CSV or Parquet file.
    pseudo_count
        Added to every count, so that an unseen combination is never taken for impossible.

    Warns
    -----
    FewObservationsWarning
        If some rows rest on fewer than 10 observations. Each count is kept as `sample_size`.
    """
    import pandas as pd

    prior = float(parse_number(pseudo_count, CaseError))
    nodes, constants, is_graph = _structure(network_or_graph)
    names = Names(node.name for node in nodes)
    path = os.fspath(data) if isinstance(data, str | os.PathLike) else None
    frame = pd.concat(read_chunks(path, names)) if path else data
    require_frame(frame)
    try:
        columns = {name: frame.iloc[:, i] for name, i in node_columns(frame, names).items()}
        decimal = frame.attrs.get("decimal", ".")
        if is_graph:
            nodes = [_with_states(node, columns.get(node.name), decimal) for node in nodes]
        learned = _learnable(nodes, names, columns)
        used = [nodes[names[name]] for name in {n: None for f in learned.values() for n in f}]
        codes = pd.DataFrame({n.name: _codes(n, columns[n.name], decimal) for n in used})
        fitted = _estimated(learned, {node.name: node for node in used}, codes, prior)
    except CaseError as error:
        raise error.at(path) from None
    network = Network([fitted.get(node.name, node) for node in nodes], constants)
    if thin := thin_rows(network):
        warnings.warn(thin, FewObservationsWarning, stacklevel=2)
    return network


def _structure(source: Any) -> tuple[Sequence[Node], Any, bool]:
    if isinstance(source, str | os.PathLike):
        return *read_nodes(source), False
    if hasattr(source, "predecessors") and not getattr(source, "cpds", None):
        return [Node(name, parents=list(source.predecessors(name))) for name in source], None, True
    if (
        is_list(source)
        and not isinstance(source, Network)
        and all(isinstance(n, Node) for n in source)
    ):
        return list(source), None, False
    network = as_network(source)
    return network.nodes, network.constants, False


def _with_states(node: Node, column: "pd.Series[Any] | None", decimal: str) -> Node:
    """Take a node's states from its column: yes before no, numbers in order, or else by name."""
    if column is None:
        return node
    seen = column.cat.categories.to_series() if column.dtype == "category" else column
    cells = read_cells(seen, lambda cell: as_name(plain_number(cell, decimal), "a cell", CaseError))
    spelled = {fold(v): v.strip() for v in reversed(cells.values) if isinstance(v, str)}
    if not 0 < len(spelled) <= MOST_STATES:
        raise CaseError(
            f"the column {node.name} has {counted(len(spelled), 'distinct value')}; "
            f"fill it in with at most {MOST_STATES} states"
        )
    for pair in (("yes", "no"), ("true", "false")):
        if set(pair) >= set(spelled):  # an unseen one is still a state
            return Node(
                node.name, [spelled.get(state, state) for state in pair], parents=node.parents
            )
    states = sorted(spelled.values(), key=lambda s: (int(s) if s.isdecimal() else math.inf, s))
    return Node(node.name, states, parents=node.parents)


def _learnable(nodes: Sequence[Node], names: Names, columns: Any) -> dict[str, list[str]]:
    """Return the family, parents first, of each node that can be learned."""
    learned = {}
    for node in nodes:
        family = [match(name, names, A_NODE, ModelError) for name in (*node.parents, node.name)]
        lacking = [name for name in family if name not in columns]
        if all(nodes[names[name]].is_discrete for name in family) and node.kind == "table":
            if not lacking:
                learned[node.name] = family
            elif node.written is None:
                raise CaseError(
                    f"there is no column for {listing(lacking)}, so {node.name} cannot be "
                    "learned; add the column, or write that table by hand"
                )
    if not learned:
        raise CaseError("no node has columns for itself and all its parents; add them")
    return learned


def _codes(node: Node, column: "pd.Series[Any]", decimal: str) -> Array:
    cells = read_cells(column, functools.partial(state_of, node=node, decimal=decimal))
    require_clean(cells, column)
    return np.array([*cells.values, np.nan])[cells.codes]


def _estimated(
    learned: dict[str, list[str]], used: dict[str, Node], codes: "pd.DataFrame", prior: float
) -> dict[str, Node]:
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.parameter_estimator import DiscreteBayesianEstimator

    if codes.isna().all(axis=None):
        raise CaseError("there are no rows to learn from; add some")
    fitted = {}
    for name, family in learned.items():
        parents = Parents({parent: used[parent].states for parent in family[:-1]})
        shape = (*parents.shape, len(used[name].states))
        count_entries(name, shape, 0)
        rows = codes[family].dropna().astype(int)
        cells = np.ravel_multi_index(tuple(rows.to_numpy().T), shape)
        counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape).sum(axis=-1)
        if not prior and not counts.all():
            unseen = parents.combination(np.argwhere(counts == 0)[0].tolist()) or name
            raise CaseError(f"no row has {unseen}, so it needs a pseudo-count above 0")
        table = np.full(shape, 1 / shape[-1])
        if len(rows):
            # The parents go in as one variable, as pgmpy would otherwise sort them by name.
            model = DiscreteBayesianNetwork([("row", "state")])
            pairs = rows.assign(row=cells // shape[-1], state=cells % shape[-1])[["row", "state"]]
            states = {"row": list(range(counts.size)), "state": list(range(shape[-1]))}
            estimator = DiscreteBayesianEstimator(states, "dirichlet", pseudo_counts=prior)
            table = estimator.fit(model, pairs).parameters_[1].get_values().T.reshape(shape)
        size = counts if counts.ndim else int(counts)
        fitted[name] = used[name].replace(table=table, sample_size=size, pseudo_count=prior or None)
    return fitted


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
        f"{name}{' given ' * bool(len(index))}{parents.combination(list(index))} ({count:g})"
        for count, name, parents, index in thin[:5]
    ]
    more = f"; and {len(thin) - 5:,} more" if thin[5:] else ""
    lead = f"fewer than {FEW} observations stand behind {counted(len(thin), 'row')}"
    return f"{lead}: {'; '.join(named)}{more}" if thin else ""
