"""Which findings depend on each other in the data, otherwise than the model says."""

import math
from functools import partial
from typing import Any, Unpack

from bayesnet_odds.analyses.audit.corrections import correction, sides_of
from bayesnet_odds.analyses.audit.model_tests import ModelTests, Verdict, failed
from bayesnet_odds.analyses.audit.predictions import context_of
from bayesnet_odds.analyses.audit.result import TABLE_LEVEL, Audit, AuditedPair, AuditedTable
from bayesnet_odds.analyses.fit.refitting import refitted
from bayesnet_odds.analyses.learn.mark import is_learned
from bayesnet_odds.engine import within
from bayesnet_odds.errors import CaseError, Error, TooLargeError
from bayesnet_odds.formats.tabular.distinct_rows import Reader, Rows
from bayesnet_odds.formats.tabular.table import DataOptions
from bayesnet_odds.inference.notes import nodes_words
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.findings import Finding
from bayesnet_odds.model.network import Network

MOST_COLUMNS = 1000
MOST_CORRECTIONS = 20
_MOST_SUSPECTS, _SECONDS_FOR_A_SUSPECT = 6, 2.0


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
        Any model. Of a case, the hypotheses count. So does a ``given`` finding that has no column,
        and any finding that is in every row.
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
    tests, more = tested(case, rows, memory)
    return audited(case, tests, [*notes, *more])


def read_rows(
    network_or_case: Network | Case, data: Any, weights: str | None, options: DataOptions
) -> tuple[Case, Rows, list[str]]:
    """Return a case of what holds in every row, the columns to audit, and notes on the rest."""
    case = network_or_case if isinstance(network_or_case, Case) else Case(network_or_case)
    network, context = case.network, context_of(case)
    names = [node.name for node in network.nodes if not node.definition.is_parameter]
    reader = Reader(data, {node.name: node for node in network.nodes}, weights, **options)
    with reader.table.located():
        rows = reader.read(network, names)
        if not len(rows):
            raise CaseError("there are no rows to audit; add some")
        shared = _shared_findings(case, rows)
        rows.columns = {
            position: rows.columns[position]
            for position, node in enumerate(network.nodes)
            if rows.has(position).any() and not (node.name in shared or node.definition.is_ratio)
        }
        used = [network.nodes[position].name for position in rows.columns]
        if len(set(used).difference(context)) < 2:
            raise CaseError(
                "an audit compares findings, and needs columns for two that vary; add more"
            )
    if len(used) > MOST_COLUMNS:
        raise TooLargeError(
            f"{len(used):,} columns make {math.comb(len(used), 2):,} pairs, and an audit takes at "
            f"most {MOST_COLUMNS:,} columns; leave some out"
        )
    notes = [f"{note}." for note in reader.notes([*used, *shared], "Not auditing")]
    if shared:
        notes.append(f"Taken as given, being in every row: {nodes_words(network, shared, 8)}.")
    case = case.without_findings({*case.evidence, *used})
    return sides_of(case.replace(given={**case.given, **shared}), context), rows, notes


def _shared_findings(case: Case, rows: Rows) -> dict[str, Finding]:
    """Return the case's findings that every row has, as when the rows were chosen for them."""
    shared: dict[str, Finding] = {}
    for name, finding in case.findings.items():
        node, column = case.network[name], rows.columns.get(case.network.names[name])
        if column is None or not isinstance(finding, str | float):
            continue
        value = node.states.index(finding) if node.is_discrete else finding
        if (column == (1.0 if node.definition.is_ratio else value)).all():
            shared[name] = finding
    return shared


def tested(case: Case, rows: Rows, memory: float | None) -> tuple[ModelTests, list[str]]:
    """Run the tests, and return them with notes on any numbers that were taken from the data."""
    tests, notes = _with_priors(case, rows, memory)
    rivals, worst = {}, tests.pairs[0]
    for suspect in _suspects(tests):
        name = tests.network.nodes[suspect].name
        try:
            network = within(_SECONDS_FOR_A_SUSPECT, partial(refitted, tests.network, rows, [name]))
        except Error:  # a node that cannot be refitted explains nothing
            continue
        if network is None:
            notes.append("It would take too long to check if one wrong table explains the pairs.")
            break
        again = ModelTests(tests.case.replace(network=network), rows, memory)
        left = failed(again.pairs)
        if all(pair.nodes != worst.nodes and pair.p_value > worst.p_value for pair in left):
            rivals[suspect] = again
        if not left:
            break
    if not rivals:
        return tests, notes
    suspect = max(rivals, key=lambda position: rivals[position].pairs[0].p_value)
    again = rivals[suspect]
    own = [table.p_value for table in tests.tables if table.nodes == (suspect,)]
    others = [table for table in again.tables if table.nodes != (suspect,)]
    again.tables = sorted([Verdict(min([worst.p_value, *own]), 0.0, (suspect,)), *others])
    words = nodes_words(case.network, [case.network.nodes[suspect].name])
    note = f"Wrong numbers for {words} explain the worst pair, so it was refitted for these tests."
    return again, [*notes, note]


def _with_priors(case: Case, rows: Rows, memory: float | None) -> tuple[ModelTests, list[str]]:
    """A table seldom has the prior's share of each hypothesis, so fit that where it may matter."""
    network = case.network
    roots = [
        name
        for name in dict.fromkeys([*context_of(case), *network.without_prior])
        if not (network[name].parents or name in case.given or rows.has(network.names[name]).all())
    ]
    if set(roots).isdisjoint(network.without_prior):
        tests = ModelTests(case, rows, memory)
        if not roots or not failed([*tests.pairs, *tests.tables]):
            return tests, []
    try:
        case = case.replace(network=refitted(network, rows, roots))
    except CaseError:
        if not set(roots).isdisjoint(network.without_prior):
            raise
        return tests, []
    note = f"The prior of {nodes_words(network, roots)} is the one that fits this table best."
    return ModelTests(case, rows, memory), [note]


def _suspects(tests: ModelTests) -> list[int]:
    """Where a parent is inferred, one wrong table can upset many pairs. Return those that may."""
    if not tests.pairs[0].p_value < TABLE_LEVEL:
        return []
    a, b = tests.pairs[0].nodes
    families = tests.network.families
    if a in families[b] or not tests.predictions[b].is_inferred:
        return []
    worst = [verdict.nodes[0] for verdict in failed(tests.tables)[:2]]
    suspects = [a, b, *worst, *families[b], *families[a]]
    return [s for s in dict.fromkeys(suspects) if s not in tests.predictor.context][:_MOST_SUSPECTS]


def audited(case: Case, tests: ModelTests, notes: list[str]) -> Audit:
    """Gather the tests of a case's model into a result, and add to the notes on them."""
    network, pairs = case.network, []
    names, corrected = list(network), len(failed(tests.pairs[:MOST_CORRECTIONS]))
    for place, (p_value, _, (a, b)) in enumerate(tests.pairs):
        found = correction(tests, a, b) if place < corrected else None
        has_arrow = a in network.families[b]
        pairs.append(AuditedPair(names[a], names[b], p_value, has_arrow, *found or (None, None)))
    tables = [AuditedTable(names[verdict.nodes[0]], verdict.p_value) for verdict in tests.tables]
    given = [names[position] for position in tests.predictor.context]
    notes = [*notes, *_notes(tests)]
    if corrected and all(pair.correction is None for pair in pairs[:corrected]):
        notes.append(
            "No correction to the factor is given. That takes two hypotheses, rows that are "
            "labelled with each, and a pair that is not among their causes and needs no integral."
            if case.h1
            else "To see what each pair does to a factor, name a hypothesis with h1 (--h1)."
        )
    if is_learned(network) and (corrected or any(t.p_value < TABLE_LEVEL for t in tables)):
        notes.append(
            "'learn' made this model to predict the class, and not to match the table: it keeps "
            "few arrows, and moves its numbers to make up for the rest. So mending it may predict "
            "worse; validate both on other rows."
        )
    total = float(tests.rows.weights.sum())
    return Audit(
        case,
        int(total) if total.is_integer() else total,
        *(tuple(pairs), tuple(tables), tuple(given), tuple(notes)),
    )


def _notes(tests: ModelTests) -> list[str]:
    rows, network, notes = tests.rows, tests.network, []
    lost = {
        network.nodes[position].name: rows.weights[rows.has(position) & ~prediction.usable].sum()
        for position, prediction in tests.predictions.items()
    }
    context = context_of(tests.case)
    if blank := [
        n for n in context if not (rows.has(network.names[n]).all() or n in tests.case.given)
    ]:
        notes.append(f"Where {nodes_words(network, blank)} is not known, it is summed out.")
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
