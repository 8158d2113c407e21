"""Learn a network's numbers from a table of cases, by counting what is seen or expected."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from bayesnet_odds.analyses.fit.choice import Choice, can_teach, choose, family_of
from bayesnet_odds.analyses.fit.expectation import needed_in
from bayesnet_odds.analyses.fit.outline import Outline, outline_of
from bayesnet_odds.analyses.fit.search import Search
from bayesnet_odds.analyses.fit.writing import Fitted, thin_rows
from bayesnet_odds.analyses.learn.mark import is_learned
from bayesnet_odds.errors import CaseError, FewObservationsWarning, FitWarning
from bayesnet_odds.formats.tabular.distinct_rows import Reader
from bayesnet_odds.formats.tabular.table import DataOptions, warn
from bayesnet_odds.inference.arguments import whole_number
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import parse_number


def fit(
    network_or_graph: Any,
    data: Any,
    pseudo_count: float | str = 1,
    *,
    weights: str | None = None,
    update: bool = False,
    hidden: str | Iterable[str] | Mapping[str, Iterable[object] | None] = (),
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> Network:
    r"""Learn a network's tables, measurements, noisy causes and constants from a table of cases.

    For a node with :math:`K` states, the pseudo-count :math:`\alpha` and counts :math:`n`,

    .. math:: P(x \mid u) = \frac{n(x, u) + \alpha}{n(u) + K \alpha},

    where :math:`u` is a combination of the parents' states. A measurement gets its likeliest
    distribution for each :math:`u`. The instances of a template's node pool their counts, and so
    do the rows that name one constant.

    Where blank cells or hidden nodes leave the counts unknown, EM takes those that the numbers so
    far lead one to expect, estimates again, and repeats until the likelihood stops rising. No row
    is dropped. Each row of a table keeps its ``sample_size``, for `uncertainty` and for `update`.

    Parameters
    ----------
    network_or_graph : Network, list of Node, path, networkx.DiGraph or list of arrows
        The nodes of a list or a file need no tables yet, and a measurement needs only its family,
        as in ``"normal"``. A graph, or arrows such as ``[("Flu", "Fever")]`` or
        ``"Flu -> Fever, Cough"``, take their states and kinds from the data. What has a formula or
        lacks a column stays as it is. So does any row that has no observations.
    data : DataFrame or path
        A pandas or Dask frame, or the path of a CSV file, a workbook, or a Parquet file or folder.
    pseudo_count : float or str, default 1
        Added to every count, so that an unseen combination is never taken for impossible. With 0,
        the result has the greatest likelihood.
    weights : str, optional
        The column that says how many times each row comes.
    update : bool, default False
        Add to the counts that the network has stored, in place of starting afresh.
    hidden : str, list of str or mapping, optional
        The nodes to learn although they are never observed. Their states keep the meaning that
        the written tables give them. With a graph or arrows they are yes/no nodes, unless a mapping
        gives their states.
    seed : int, default 0
        For the random starts that hidden nodes need.
    **options
        ``missing``, ``decimal``, ``encoding`` and ``sheet``, which say how to read the data.

    Returns
    -------
    Network
        A new network with the learned numbers.

    Raises
    ------
    CaseError
        For bad data. It prints every bad value with its place, and has each in ``all``.

    Warns
    -----
    DataWarning
        With the report of EM's convergence; and for columns that were not used, nodes that were
        not learned, and missing markers.
    FitWarning
        If EM did not converge, or the data cannot identify a hidden node.
    FewObservationsWarning
        If some rows rest on fewer than 10 observations.

    References
    ----------
    - Heckerman, D., Geiger, D. and Chickering, D. M. (1995). Learning Bayesian networks: the
      combination of knowledge and statistical data. *Machine Learning* 20, 197-243.
    - Lauritzen, S. L. (1995). The EM algorithm for graphical association models with missing data.
      *Computational Statistics & Data Analysis* 19, 191-201.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import pandas as pd
    >>> data = pd.DataFrame({"Rain": ["yes"] * 4 + ["no"] * 14})
    >>> bo.fit([bo.Node("Rain")], data)["Rain"].table.tolist()
    [0.25, 0.75]

    A wet lawn says something of the rain, even on the days when nobody wrote that down.

    >>> data = pd.DataFrame(
    ...     [("yes", "yes", 20), ("no", "no", 60), (None, "yes", 20)],
    ...     columns=["Rain", "Wet", "days"],
    ... )
    >>> network = bo.fit("Rain -> Wet", data, pseudo_count=0, weights="days")
    >>> network["Rain"].table.round(3).tolist()
    [0.4, 0.6]
    """
    prior = float(parse_number(pseudo_count, CaseError))
    seed = whole_number(seed, "seed")
    outline = outline_of(network_or_graph, data, weights, hidden, **options)
    network = outline.network
    if update and is_learned(network) and all(n.sample_size is None for n in network.nodes):
        raise CaseError(
            "a model from learn stores no counts, so an update would forget its rows; "
            "learn again from the old and new rows together"
        )
    reader = Reader(data, {node.name: node for node in network.nodes}, weights, **options)
    with reader.table.located():
        seen = [node for v, node in enumerate(network.nodes) if v not in outline.hidden]
        rows = reader.read(network, [n.name for n in seen if can_teach(n)], is_strict=True)
        needed = needed_in(network, rows)
        choice = choose(outline, rows, needed, prior, bool(update))
        if not needed:
            raise CaseError("there are no rows to learn from; add some")
        for node in (network.nodes[v] for v in outline.hidden if v not in needed):
            raise CaseError(
                f"no column depends on {node.name}, so it cannot be learned as hidden; "
                "give it children that are observed"
            )
        search = Search(network, choice, rows, needed, outline.hidden, seed)
        fitted = Fitted(outline, search)
    families = (family_of(network, node) for node in choice.taught)
    used = rows.columns.keys() & (rows.columns if search.is_whole else set[int]().union(*families))
    notes = reader.notes([network.nodes[v].name for v in used], "Not learning from")
    warn([*notes, *outline.notes, *_kept(outline, choice, fitted), *fitted.notes, *search.notes])
    for doubt in search.doubts:
        warnings.warn(doubt, FitWarning, stacklevel=2)
    if thin := thin_rows(fitted.network, fitted.thin):
        warnings.warn(thin, FewObservationsWarning, stacklevel=2)
    return fitted.network


def _kept(outline: Outline, choice: Choice, fitted: Fitted) -> list[str]:
    """Say which nodes were not learned, and what would change that."""
    network, firsts = outline.network, outline.pools.first
    nodes = dict(enumerate(network.nodes))
    kept = [v for v in nodes if firsts[nodes[v].name] not in fitted.changed]
    lacking = (choice.lacking.get(v, []) for v in kept)
    unseen = {
        m for v, members in zip(kept, lacking, strict=True) if v not in members for m in members
    }
    frozen = [v for v in kept if choice.goal.update and nodes[v].definition.is_measured]
    remarks = {
        "Not learned, for lack of data or of a plain table": sorted({*kept} - {*frozen}),
        "To learn through what has no column, name it as hidden": [
            v for v in sorted(unseen) if nodes[v].is_discrete
        ],
    }
    if choice.goal.update:
        has_counts = {network.variables[v].node for v in network.unknown_degrees}
        remarks["Learned afresh, having no sample_size to add to"] = [
            v
            for v in sorted(nodes.keys() - outline.unwritten - has_counts)
            if nodes[v].name in fitted.changed and nodes[v].sample_size is None
        ]
        remarks["A measurement stores no counts, so it is not updated"] = frozen
    return [
        f"{words}: {listing([nodes[v].name for v in some], most=30)}"
        for words, some in remarks.items()
        if some
    ]
