"""A table of cases, drawn from a model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet_odds.analyses.query import stated_mixture
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.tabular.table import warn
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.arguments import whole_number
from bayesnet_odds.inference.posteriors import Mixture
from bayesnet_odds.inference.priors import missing_priors
from bayesnet_odds.inference.simulation import simulator_of
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

if TYPE_CHECKING:
    import pandas as pd

_CHUNK_CELLS, _FEWEST_ROWS = 2**22, 256


def simulate(
    network_or_case: Network | Case, rows: int, *, seed: int = 0, memory: float | None = None
) -> "pd.DataFrame":
    """Draw a table of cases from a network, given a case's findings.

    The draws are exact and independent. The ancestors of the findings are drawn from their joint
    posterior, and the other nodes from their tables. Nothing is weighted, so findings may be as
    improbable as you like. Each row has its own value of every parameter and counted constant.

    Parameters
    ----------
    network_or_case : Network or Case
        A network; or a case, whose ``given``, ``evidence`` and ``prior_odds`` all count.
    rows : int
        How many cases to draw.
    seed : int, default 0
        The same seed gives the same table.
    memory : float, optional
        The budget in bytes for inference; by default 2 GiB.

    Returns
    -------
    DataFrame
        A column for each node: a categorical one of states, or one of numbers. A node with a soft
        finding has its drawn state. A ``likelihood`` node has a column only if it is a finding.

    Raises
    ------
    CaseError
        If a prior that the draws need is missing or unknown.
    ImpossibleEvidenceError
        If the findings have probability 0.

    Warns
    -----
    DataWarning
        For the ``likelihood`` nodes that get no column.

    References
    ----------
    - Dawid, A. P. (1992). Applications of a general propagation algorithm for probabilistic expert
      systems. *Statistics and Computing* 2, 25-36.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="Ill", table={"Ill=yes": 0.9, "else": 1e-13})
    >>> network = bo.Network([bo.Node("Ill", table=1e-12), test])
    >>> drawn = bo.simulate(bo.Case(network, evidence={"Test": "yes"}), 10_000)
    >>> drawn["Ill"].value_counts(normalize=True).round(1).to_dict()
    {'yes': 0.9, 'no': 0.1}
    """
    import pandas as pd

    case = network_or_case if isinstance(network_or_case, Case) else Case(network_or_case)
    return pd.concat(simulated_chunks(case, rows, seed, memory), ignore_index=True)


def simulated_chunks(
    case: Case, rows: int, seed: int, memory: float | None
) -> Iterator["pd.DataFrame"]:
    """Yield the rows of `simulate`, in at least one frame of bounded size."""
    import pandas as pd

    rows, network = whole_number(rows, "the number of rows"), case.network
    rng = np.random.default_rng(whole_number(seed, "seed"))
    mixture = _mixture(case, memory)
    simulators = [simulator_of(case, event, memory) for event, _ in mixture]
    shares = np.exp([share for _, share in mixture])
    found = case.findings
    ratios = [node.name for node in network.nodes if node.definition.is_ratio]
    if unseen := [name for name in ratios if name not in found]:
        warn([f"No column for {listing(unseen, most=30)}: a likelihood ratio cannot be drawn"])
    nodes = [node for node in network.nodes if node.name not in unseen]
    step = max(_FEWEST_ROWS, _CHUNK_CELLS // max(1, len(network.variables)))
    for start in track(range(0, max(rows, 1), step), "Drawing"):
        size = min(step, rows - start)
        sides = rng.choice(len(mixture), size, p=shares / shares.sum())
        columns = {node.name: np.zeros(size) for node in nodes}
        for side in np.unique(sides).tolist():
            some = np.flatnonzero(sides == side)
            for name, values in simulators[side].draw(len(some), rng).items():
                columns[name][some] = values
        yield pd.DataFrame({node.name: _column(node, columns[node.name]) for node in nodes})


def _mixture(case: Case, memory: float | None) -> Mixture:
    """Return the events to draw under, with ln of their shares; or refuse a missing prior."""
    if all(isinstance(case.given.get(name), str) for name in hypothesis_nodes(case)):
        case = case.replace(prior_odds=None)  # as the hypothesis is settled
    mixture, undetermined, _ = stated_mixture(case, memory)
    if undetermined:
        raise CaseError(
            "the case leaves the probability of H1 open, so it cannot be drawn; put a hypothesis "
            "in given (--given), or state prior odds (--prior-odds) of two that cover all cases",
            "prior_odds",
        )
    for event, _ in mixture:
        for root in missing_priors(case, case.network, event):
            if not isinstance(case.evidence.get(root), str):
                raise CaseError(
                    f"{root} has no table, so it cannot be drawn; give it a table, or fix its "
                    "state in given (--given)",
                    *("nodes", root),
                )
    return mixture


def _column(node: Node, values: Any) -> Any:
    import pandas as pd

    if not node.definition.is_continuous:
        return pd.Categorical.from_codes(values.astype(np.intp), pd.Index(node.states))
    is_count = node.definition.is_measured and node.rows[0].family.is_count
    return values.astype(np.int64) if is_count else values
