"""Convert networks from and to pgmpy, which is imported only to make one of its models."""

import warnings
from typing import Any

import numpy as np

from bayesnet_odds.errors import LossWarning, ModelError
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import as_name, listing, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node


def as_network(value: Any) -> Network:
    """Accept a pgmpy model wherever a network is expected."""
    return value if isinstance(value, Network) else from_pgmpy(value)


def from_pgmpy(model: Any) -> Network:
    """Convert a pgmpy model to a network.

    Names that are not text become text. Each table is matched to its parents by the names of
    their states, whatever order it lists them in.

    Parameters
    ----------
    model : pgmpy.models.DiscreteBayesianNetwork
        A model with a ``TabularCPD`` for every node.

    Returns
    -------
    Network

    Raises
    ------
    ModelError
        If a CPD is missing, is not discrete, or disagrees with the arrows or its parents' states.

    References
    ----------
    - Ankan, A. and Textor, J. (2024). pgmpy: a Python toolkit for Bayesian networks. *Journal of
      Machine Learning Research*, 25.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> model = bo.to_pgmpy(bo.Network([bo.Node("Rain", table=0.25)]))
    >>> bo.from_pgmpy(model)["Rain"].table.tolist()
    [0.25, 0.75]
    """
    if not hasattr(model, "get_cpds"):
        raise ModelError(
            f"{shown(model)} is not a network; pass a Network, a pgmpy DiscreteBayesianNetwork "
            "or the result of read_network(path)"
        )
    cpds = {cpd.variable: cpd for cpd in model.get_cpds()}
    for variable, cpd in cpds.items():
        if not hasattr(cpd, "state_names"):
            raise ModelError(f"{variable} is not discrete in the pgmpy model; give it a TabularCPD")
    for variable in model.nodes:
        if variable not in cpds:
            raise ModelError(f"{variable} has no CPD in the pgmpy model; add one with add_cpds")
    return Network([_node(cpds[variable], cpds, model) for variable in model.nodes])


def _node(cpd: Any, cpds: dict[Any, Any], model: Any) -> Node:
    variable, *parents = cpd.variables
    if set(parents) != set(model.predecessors(variable)):
        raise ModelError(f"the CPD of {variable} and its arrows name different parents; fix one")
    table = np.moveaxis(np.asarray(cpd.values, dtype=float), 0, -1)
    for axis, parent in enumerate(parents):
        # Each CPD lists its parents' states for itself, and not always in their own order.
        own, listed = cpds[parent].state_names[parent], list(cpd.state_names[parent])
        if set(own) != set(listed):
            raise ModelError(
                f"the CPD of {variable} gives {parent} other states than "
                f"{listing([str(state) for state in own])}; set its state_names"
            )
        table = table.take([listed.index(state) for state in own], axis=axis)
    return Node(
        _text(variable),
        [_text(state) for state in cpd.state_names[variable]],
        parents=[_text(parent) for parent in parents],
        table=table,
    )


def _text(name: object) -> str:
    return as_name(
        name if isinstance(name, bool | np.bool_) else text_of(name), "a name", ModelError
    )


def fixed_at_means(network: Network) -> str:
    """Say which unknowns a copy in plain tables would no longer average over, if any."""
    names = list(dict.fromkeys(n for used in network.unknown_degrees.values() for n in used))
    if not names:
        return ""
    return f"takes {listing(names, most=3)} as known exactly, which can change the Bayes factor"


def to_pgmpy(network: Network) -> Any:
    """Convert a network to a pgmpy model, which holds no labels, roles or notes.

    Parameters
    ----------
    network : Network
        A network of discrete nodes. A noisy node is given its whole table.

    Returns
    -------
    pgmpy.models.DiscreteBayesianNetwork

    Raises
    ------
    ModelError
        If a node is not discrete, or is a root without a prior.

    Warns
    -----
    LossWarning
        If a constant rests on counts. pgmpy gets its mean, and so may give other answers.

    References
    ----------
    - Ankan, A. and Textor, J. (2024). pgmpy: a Python toolkit for Bayesian networks. *Journal of
      Machine Learning Research*, 25.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> model = bo.to_pgmpy(bo.Network([bo.Node("Rain", table=0.25)]))
    >>> model.get_cpds("Rain").values.tolist()
    [0.25, 0.75]
    """
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    network = as_network(network)
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(list(network))
    model.add_edges_from(list(network.graph.edges))
    cpds = []
    for node in network.nodes:
        if not node.is_discrete:
            raise ModelError(
                f"{node.name} is a {node.kind} node, which pgmpy cannot hold; give it states "
                "and a table"
            )
        if node.table is None:
            raise ModelError(f"{node.name} has no table, which pgmpy needs; give it one")
        cpds.append(
            TabularCPD(
                node.name,
                len(node.states),
                node.table.reshape(-1, len(node.states)).T,
                evidence=list(node.parents),
                evidence_card=list(node.table.shape[:-1]),
                state_names={n: list(network.states(n)) for n in (node.name, *node.parents)},
            )
        )
    model.add_cpds(*cpds)
    if loss := fixed_at_means(network):
        warnings.warn(f"the pgmpy model {loss}", LossWarning, stacklevel=2)
    return model
