"""Which findings depend on each other in the data, otherwise than the model says."""

import contextlib
import math
from typing import Any, Unpack

from bayesnet_odds.analyses.audit.comparisons import Comparisons, Verdict, failed
from bayesnet_odds.analyses.audit.corrections import correction, sides_of
from bayesnet_odds.analyses.audit.predictions import context_of
from bayesnet_odds.analyses.audit.refitting import refitted
from bayesnet_odds.analyses.audit.result import Audit, AuditedPair, AuditedTable
from bayesnet_odds.analyses.fit.rows import Reader, Rows
from bayesnet_odds.errors import CaseError, Error, TooLargeError
from bayesnet_odds.formats.tabular.table import DataOptions
from bayesnet_odds.inference.notes import nodes_words
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network

MOST_COLUMNS = 1000
MOST_CORRECTIONS = 20
_MOST_SUSPECTS = 6


def audit(
    network_or_case: Network | Case,
    data: Any,
    *,
    weights: str | None = None,
    memory: float | None = None,
    **options: Unpack[DataOptions],
) -> Audit:
    """Find the findings that depend on each other in the data otherwise than the model says.

    `diagnose` can only report what a network assumes, and this tests it. The columns are put in an
    order with parents first. If the model is right, whatever it fails to predict about a column is
    unrelated to every earlier one. That is tested for each pair, among rows that agree in the
    hypothesis and in the later node's parents, so that a state which is merely more common than
    the model says raises no alarm. Such faults are listed apart, as ``tables``.

    If the model is right, the chance that any pair has a p-value below 0.05 is at most about 5%.

    Parameters
    ----------
    network_or_case : Network or Case
        Any model. Of a case, the hypotheses and what is given count, and the evidence does not.
    data : DataFrame or path
        A pandas or Dask frame, or the path of a CSV file, a workbook, or a Parquet file or folder.
        Cells may be blank, and nodes need not have columns.
    weights : str, optional
        A column that says how many times each row occurred.
    memory : float, optional
        The budget in bytes; by default 2 GiB.
    **options
        ``missing``, ``decimal``, ``encoding`` and ``sheet``, which say how to read the data.

    Returns
    -------
    Audit
        The pairs and the tables, worst first.

    Raises
    ------
    CaseError
        If cells are bad, or fewer than two findings have columns.

    References
    ----------
    - Mantel, N. and Haenszel, W. (1959). Statistical aspects of the analysis of data from
      retrospective studies of disease. *Journal of the National Cancer Institute* 22, 719-748.
    - Holm, S. (1979). A simple sequentially rejective multiple test procedure. *Scandinavian
      Journal of Statistics* 6, 65-70.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> tests = [bo.Node(name, parents="Ill", table=[[0.8, 0.2], [0.1, 0.9]]) for name in "ABC"]
    >>> case = bo.Case(bo.Network([bo.Node("Ill", table=0.5), *tests]), "Ill=yes")
    >>> data = bo.simulate(case, 500)
    >>> data.loc[:250, "C"] = data["A"]
    >>> worst, second, _ = bo.audit(case, data).pairs
    >>> worst.a, worst.b, worst.p_value < 1e-6, second.p_value < 0.05
    ('A', 'C', True, False)
    """
    case, rows, notes = read_rows(network_or_case, data, weights, options)
    return audited(case, rows, notes, memory)


def read_rows(
    network_or_case: Network | Case, data: Any, weights: str | None, options: DataOptions
) -> tuple[Case, Rows, list[str]]:
    """Return the case, the columns that can be audited, and notes on what was set aside."""
    case = network_or_case if isinstance(network_or_case, Case) else Case(network_or_case)
    network, context = case.network, context_of(case)
    names = [n.name for n in network.nodes if n.is_discrete or n.definition.is_measured]
    reader = Reader(data, {node.name: node for node in network.nodes}, weights, **options)
    with reader.table.located():
        rows = reader.read(network, names)
        if not len(rows):
            raise CaseError("there are no rows to audit; add some")
        rows.columns = {p: column for p, column in rows.columns.items() if rows.has(p).any()}
        used = [network.nodes[position].name for position in rows.columns]
        if len(set(used).difference(context)) < 2:
            raise CaseError("an audit compares findings, and fewer than two have columns; add more")
    if len(used) > MOST_COLUMNS:
        raise TooLargeError(
            f"{len(used):,} columns make {math.comb(len(used), 2):,} pairs, and an audit takes at "
            f"most {MOST_COLUMNS:,} columns; leave some out"
        )
    return case, rows, [f"{note}." for note in reader.notes(used, "Not auditing")]


def compared(case: Case, rows: Rows, memory: float | None) -> tuple[Comparisons, list[str]]:
    """Run the tests, and return them with notes on any numbers that were taken from the data."""
    network, context, notes = case.network, context_of(case), []
    columns = {network.nodes[position].name for position in rows.columns}
    case = sides_of(case.without_findings({*case.evidence, *columns}), context)
    # A table of cases seldom has the prior's share of each hypothesis.
    roots = [name for name in (*context, *network.without_prior) if not network[name].parents]
    unknown = [n for n in dict.fromkeys(roots) if not rows.has(network.names[n]).all()]
    if unknown := [name for name in unknown if name not in case.given]:
        case = case.replace(network=refitted(network, rows, unknown))
        notes.append(
            f"Where {nodes_words(network, unknown)} is not known, it is inferred from each row's "
            "other findings, starting from the shares that fit this table best."
        )
    tests = Comparisons(case, rows, memory)
    for suspect in _suspects(tests):
        name = network.nodes[suspect].name
        with contextlib.suppress(Error):  # a node that cannot be refitted explains nothing
            mended = case.replace(network=refitted(case.network, rows, [name]))
            if not failed((again := Comparisons(mended, rows, memory)).pairs):
                own = [verdict.p_value for verdict in tests.tables if verdict.nodes == (suspect,)]
                others = [verdict for verdict in again.tables if verdict.nodes != (suspect,)]
                wrong = Verdict(min([tests.pairs[0].p_value, *own]), 0.0, (suspect,))
                again.tables = sorted([wrong, *others], key=lambda verdict: verdict.p_value)
                notes.append(
                    f"The pairs were tested with the numbers of {nodes_words(network, [name])} "
                    "refitted, as those alone explain how the findings go together."
                )
                return again, notes
    return tests, notes


def _suspects(tests: Comparisons) -> list[int]:
    """Where a parent is inferred, one wrong table can upset many pairs. Return those that may."""
    if not failed(tests.pairs):
        return []
    a, b = tests.pairs[0].nodes
    families = tests.network.families
    if a in families[b] or not tests.predictions[b].is_inferred:
        return []
    worst = [verdict.nodes[0] for verdict in failed(tests.tables)[:2]]
    suspects = [a, b, *worst, *families[b], *families[a]]
    return [s for s in dict.fromkeys(suspects) if s not in tests.predictor.context][:_MOST_SUSPECTS]


def audited(case: Case, rows: Rows, notes: list[str], memory: float | None) -> Audit:
    """Audit some rows that have been read, and add to the notes on them."""
    tests, more = compared(case, rows, memory)
    network, pairs = case.network, []
    names, corrected = list(network), len(failed(tests.pairs[:MOST_CORRECTIONS]))
    for place, (p_value, _, (a, b)) in enumerate(tests.pairs):
        found = correction(tests, a, b) if place < corrected else None
        has_arrow = a in network.families[b]
        pairs.append(AuditedPair(names[a], names[b], p_value, has_arrow, *found or (None, None)))
    tables = [AuditedTable(names[verdict.nodes[0]], verdict.p_value) for verdict in tests.tables]
    given = [names[position] for position in tests.predictor.context]
    notes = [*notes, *more, *_notes(tests)]
    if corrected and all(pair.correction is None for pair in pairs[:corrected]):
        notes.append(
            "No correction to the factor is given. That takes two hypotheses, rows that are "
            "labelled with each, and a pair that is not among their causes."
        )
    total = float(rows.weights.sum())
    return Audit(
        sides_of(case, context_of(case)),
        int(total) if total.is_integer() else total,
        *(tuple(pairs), tuple(tables), tuple(given), tuple(notes)),
    )


def _notes(tests: Comparisons) -> list[str]:
    rows, network, notes = tests.rows, tests.network, []
    lost = {
        network.nodes[position].name: rows.weights[rows.has(position) & ~prediction.usable].sum()
        for position, prediction in tests.predictions.items()
    }
    if most := max(lost.values()):
        name = max(lost, key=lost.__getitem__)
        notes.append(
            "A node is not tested in rows where a parent is blank, or earlier cells are "
            f"impossible: at most {most:,.0f}, for {nodes_words(network, [name])}."
        )
    if impossible := [v.nodes[0] for v in tests.tables if v.score == math.inf and not v.p_value]:
        words = nodes_words(network, [network.nodes[position].name for position in impossible])
        notes.append(f"Some rows have a state of {words} to which the model gives probability 0.")
    return notes
