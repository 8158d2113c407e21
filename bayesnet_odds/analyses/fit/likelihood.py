"""The probability of a table of cases under a network."""

import math
import os
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, Unpack

import numpy as np

from bayesnet_odds.analyses.fit.expectation import each_block, needed_in
from bayesnet_odds.analyses.fit.numbers import Numbers
from bayesnet_odds.engine import Cases, Problem, cost, log_joint
from bayesnet_odds.engine.resources.progress import counting
from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.formats.reading import read_network
from bayesnet_odds.formats.tabular.distinct_rows import Reader, Rows
from bayesnet_odds.formats.tabular.table import DataOptions, warn
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.pgmpy_bridge import as_network

_ROWS_AT_ONCE = 256  # as each reading is weighed at every point of a parameter
_MOST_SECONDS = 30.0


def log_likelihood(
    network: Any, data: Any, *, weights: str | None = None, **options: Unpack[DataOptions]
) -> float:
    r"""Return the natural logarithm of the probability of all the rows, with blanks summed out.

    .. math:: \ell = \sum_i w_i \ln P(\text{the cells of row } i \text{ that are filled in}).

    Of two networks, the one with the higher value on rows that neither was fitted to predicts
    better. A measurement takes part through its density. Each row is a case of its own, so a
    parameter or a constant with counts is integrated out afresh in each. Where that would take
    too long, such constants stand at their means, and a `DataWarning` says so.

    Parameters
    ----------
    network : Network
        Or a pgmpy model, or the path of a file.
    data : DataFrame or path
        As for `fit`. A node with no column is summed out.
    weights : str, optional
        The column that says how many times each row comes.
    **options
        ``missing``, ``decimal``, ``encoding`` and ``sheet``, which say how to read the data.

    Returns
    -------
    float
        It is ``-inf`` if the network rules a row out, and a `DataWarning` then names the row.

    Raises
    ------
    CaseError
        For bad cells, or if the rows have no probability: they depend on a root with no table, or
        on a finding of which only a ratio is known.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import pandas as pd
    >>> network = bo.Network([bo.Node("Rain", table=0.25)])
    >>> data = pd.DataFrame({"Rain": ["yes", "no", None], "days": [1, 2, 5]})
    >>> round(bo.log_likelihood(network, data, weights="days"), 4)  # ln(0.25 * 0.75 * 0.75)
    -1.9617
    """
    is_path = isinstance(network, str | os.PathLike)
    network = read_network(network) if is_path else as_network(network)
    reader = Reader(data, {node.name: node for node in network.nodes}, weights, **options)
    names = [node.name for node in network.nodes if not node.definition.is_parameter]
    with reader.table.located():
        rows = reader.read(network, names)
        notes = reader.notes(names, "Not weighing")
        if not rows.columns:
            raise CaseError("no column names a node that can be observed; add some")
        _require_probabilities(network, rows)
    is_integrated = len(names) < len(network) or _can_integrate(network, rows)
    if network.unknowns and not is_integrated:
        notes.append(
            "Integrating them out of every row would take too long, so these stand at their means: "
            + listing(list(network.unknowns), most=3)
        )
    totals, ruled_out = [], []
    with counting("distinct rows") if len(rows) > _ROWS_AT_ONCE else nullcontext(int) as advance:
        for part, logs in _by_part(network, rows, is_integrated):
            totals.append(part.weights @ logs)
            ruled_out += part.places[logs == -np.inf].tolist()
            advance(len(part))
    if ruled_out:
        places = [f"{'line' if rows.has_lines else 'row'} {place}" for place in ruled_out]
        notes.append(f"The network gives probability 0 to {listing(places, most=5)}")
    warn(notes)
    return math.fsum(totals)


def _can_integrate(network: Network, rows: Rows) -> bool:
    """Tell whether there are constants with counts, and time to integrate them out of each row."""
    if not network.unknowns:
        return False
    if not (asked := _as_batch(network, rows.take(slice(_ROWS_AT_ONCE)))):
        return True
    try:
        return cost(*asked, None)[0] * len(rows) / len(asked[1]) < _MOST_SECONDS
    except TooLargeError:
        return False


def _by_part(network: Network, rows: Rows, is_integrated: bool) -> Iterator[tuple[Rows, Array]]:
    """Yield some rows at a time, with ln of the probability of each."""
    if is_integrated:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = rows.take(slice(start, start + _ROWS_AT_ONCE))
            asked = _as_batch(network, part)
            yield part, log_joint(*asked) if asked else np.zeros(len(part))
    else:
        numbers = Numbers(network)
        for block in each_block(numbers, rows):
            yield block.rows, block.run(numbers.written).logs


def _require_probabilities(network: Network, rows: Rows) -> None:
    needed = [network.nodes[v] for v in sorted(needed_in(network, rows)) if v < len(network)]
    if ratios := [node.name for node in needed if node.definition.is_ratio]:
        raise CaseError(
            f"only a ratio is known for {listing(ratios)}, so the rows have no probability; "
            "leave such columns out"
        )
    if roots := [node.name for node in needed if node.written is None]:
        raise CaseError(
            f"there is no table for {listing(roots)}, so the rows have no probability; "
            "write one, or learn it with fit"
        )


def _as_batch(network: Network, rows: Rows) -> tuple[Problem, Cases] | None:
    """Put rows to the engine that integrates parameters and constants, unless they are blank."""
    problem = Problem(network)
    variants = [
        problem.observe_column(position, column)
        for position, column in rows.columns.items()
        if rows.has(position).any()
    ]
    if not variants:
        return None
    return problem, Cases(0, np.array(variants), [0] * len(variants), 0, 1)
