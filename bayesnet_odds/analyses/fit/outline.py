"""What `fit` starts from: a network in which placeholders stand for the numbers not yet written."""

import graphlib
import itertools
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np

from bayesnet_odds.analyses.fit.pools import Pools
from bayesnet_odds.errors import CaseError, ModelError, RescaledWarning
from bayesnet_odds.formats.reading import located, read_outline
from bayesnet_odds.formats.tabular.distinct_rows import Reader
from bayesnet_odds.formats.tabular.observed_states import observed_states, thirds
from bayesnet_odds.formats.tabular.table import DataOptions
from bayesnet_odds.model.distributions import FAMILIES
from bayesnet_odds.model.inputs import is_list, text_of
from bayesnet_odds.model.names import Names, candidates, listing, match, shown
from bayesnet_odds.model.network import A_NODE, Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.pgmpy_bridge import as_network
from bayesnet_odds.model.rows.tables import count_entries
from bayesnet_odds.model.templates.template import Instance, Template
from bayesnet_odds.model.wildcards import is_wildcard, nodes_matching

_ARROW = re.compile("-{1,3}>|→")


class Outline(NamedTuple):
    """A `network` to start from. `unwritten` and `hidden` have the positions of nodes."""

    pools: Pools
    network: Network
    unwritten: set[int]
    hidden: list[int]
    notes: list[str]


def is_arrows(source: object) -> bool:
    """Tell text such as ``A -> B`` from the path of a file."""
    return isinstance(source, str) and bool(_ARROW.search(source)) and not os.path.exists(source)  # noqa: PTH110


def outline_of(
    source: Any, data: Any, weights: str | None, hidden: Any, **options: Unpack[DataOptions]
) -> Outline:
    """Read anything that `fit` takes. Only a graph or arrows need the data."""
    is_many = is_list(hidden) or isinstance(hidden, Mapping)
    names = [] if hidden is None else list(hidden) if is_many else [hidden]
    stated = {k: v for k, v in hidden.items() if v} if isinstance(hidden, Mapping) else {}
    if isinstance(source, str | os.PathLike) and not is_arrows(source):
        with located(source, options.get("encoding")):
            pools = Pools(read_outline(source, options.get("encoding")))
            network, unwritten = _with_placeholders(pools)
        return Outline(pools, network, unwritten, _hidden(network, names, stated), [])
    notes: list[str] = []
    if is_list(source) and not isinstance(source, Network) and not hasattr(source, "predecessors"):
        source = list(source)
    if isinstance(source, list) and all(isinstance(n, Node | Instance) for n in source):
        template = Template("Network", source)
    elif (parents := _parents(source)) is not None:
        own = {match(name, parents, A_NODE, CaseError): stated.get(name) for name in names}
        nodes, notes = _nodes_from_data(parents, own, data, weights, **options)
        template, stated = Template("Network", nodes), {}
    else:
        template = as_network(source).template
    network, unwritten = _with_placeholders(pools := Pools(template))
    return Outline(pools, network, unwritten, _hidden(network, names, stated), notes)


def _parents(source: Any) -> dict[str, list[str]] | None:
    """Return each node's parents, if a source is a graph or arrows."""
    if hasattr(source, "predecessors") and not getattr(source, "cpds", None):
        return {text_of(name): list(map(text_of, source.predecessors(name))) for name in source}
    if not isinstance(source, str | list):
        return None
    parents: dict[str, list[str]] = {}
    for arrows in [source] if isinstance(source, str) else source:
        for parent, child in _pairs(arrows):
            parents.setdefault(parent, [])
            if parent not in parents.setdefault(child, []):
                parents[child].append(parent)
    return parents


def _pairs(arrows: object) -> Iterator[tuple[str, str]]:
    """Read a pair, or text in which a name with no arrow is a further child of the last parent."""
    advice = "write each as in 'Flu -> Fever', or as a pair of names"
    if not isinstance(arrows, str):
        if not is_list(arrows) or len(pair := list(map(text_of, arrows))) != 2:
            raise ModelError(f"{shown(arrows)} is not an arrow; {advice}")
        yield pair[0], pair[1]
        return
    for sentence in filter(str.strip, re.split(r"[;\n]", arrows)):
        chain: list[str] = []
        for piece in sentence.split(","):
            names = [name.strip() for name in _ARROW.split(piece)]
            chain = names if names[1:] else [*chain[-2:-1], *names]
            if len(chain) < 2 or not all(chain) or "<-" in piece:
                raise ModelError(f"{shown(sentence.strip())} is not a list of arrows; {advice}")
            yield from itertools.pairwise(chain)


def _nodes_from_data(
    parents: Mapping[str, list[str]],
    hidden: Mapping[str, Any],
    data: Any,
    weights: str | None,
    **options: Unpack[DataOptions],
) -> tuple[list[Node], list[str]]:
    """Make a column of numbers a measurement or, if a node with states depends on it, cut it."""
    reader = Reader(data, dict.fromkeys(parents), weights, **options)
    with reader.table.located():
        states, notes = observed_states(reader.table, parents.keys() - hidden.keys())
    states |= hidden
    measured = {name for name in states if states[name] is None and name not in hidden}
    cut: list[str] = []
    try:
        order = list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError:
        order, measured = [], set()  # the network reports it
    for name in reversed(order):
        if name not in measured:
            cut += [parent for parent in parents[name] if parent in measured]
            measured -= set(parents[name])
    arguments: dict[str, Any] = {name: {"states": own} for name, own in states.items() if own}
    arguments |= {name: {"measurement": "normal"} for name in measured}
    if measured:
        names = listing([name for name in parents if name in measured], most=30)
        notes.append(f"Taken as normal measurements, as they have many numbers: {names}")
    if cut:
        alone = Network([Node(name, measurement="normal(0, 1)") for name in cut])
        nodes = {**dict.fromkeys(parents), **dict(zip(cut, alone.nodes, strict=True))}
        reader = Reader(data, nodes, weights, **options)
        with reader.table.located():
            rows = reader.read(alone, cut)
        arguments |= {n: thirds(rows.columns[i], rows.weights) for i, n in enumerate(cut)}
        places = {name: listing([f"{x:.12g}" for x in arguments[name]["cuts"]]) for name in cut}
        names = "; ".join(f"{name} at {where}" for name, where in places.items())
        notes.append(f"Cut into states, as only measurements can depend on a number: {names}")
    return [Node(n, parents=above, **arguments.get(n, {})) for n, above in parents.items()], notes


def _with_placeholders(pools: Pools) -> tuple[Network, set[int]]:
    """Give even rows to the tables that have none, and arguments to a family that has none."""
    names, arguments, unwritten = Names(pools.by_name), dict[str, Any](), set()
    for position, node in enumerate(pools.nodes):
        families = candidates(node.written, FAMILIES) if isinstance(node.written, str) else []
        if node.definition.is_measured and families and families[0] not in ("uniform", "binomial"):
            ones = ", ".join(["1"] * len(FAMILIES[families[0]].arguments))
            arguments[node.name] = {node.kind: f"{families[0]}({ones})"}
        elif node.written is not None:
            continue
        elif node.parents and pools.is_poolable(node.name):
            found = [candidates(parent, names) for parent in node.parents]
            above = [pools.by_name[own[0]] for own in found if len(own) == 1]
            shape = [len(member.states) for member in (*above, node) if member.is_discrete]
            count_entries(node.name, shape, 0)
            arguments[node.name] = {"table": np.full(shape, 1 / shape[-1])}
        unwritten.add(position)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RescaledWarning)  # the result says so, of what it keeps
        return Network(pools.outline_with(arguments)), unwritten


def _hidden(network: Network, names: list[Any], states: Mapping[Any, Any]) -> list[int]:
    found = []
    for name in states:
        raise CaseError(f"the states of {name} are in its node; name it as hidden without them")
    for name in names:
        if is_wildcard(name, network.names):
            found += nodes_matching(name, network.names)
        else:
            found.append(match(name, network.names, A_NODE, CaseError))
    for name in found:
        if not network[name].is_discrete:
            raise CaseError(f"{name} has no states, so it cannot be hidden; name a node that has")
    return sorted({network.names[name] for name in found})
