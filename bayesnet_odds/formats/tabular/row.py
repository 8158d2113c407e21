"""One row of a table, as the findings of a case."""

import functools
from typing import Any, Unpack

from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.tabular.cells import Chunk
from bayesnet_odds.formats.tabular.table import (
    DataOptions,
    Table,
    headings_of,
    note_on_markers,
    warn,
)
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.findings import CaseParser, Finding
from bayesnet_odds.model.names import counted


def with_row(case: Case, data: Any, number: int, **options: Unpack[DataOptions]) -> Case:
    """Put a row's findings in place of the evidence, as `score` does. The first row is 1.

    A column for a given node replaces that finding, and one for a hypothesis node is passed over.
    """
    network, parser = case.network, CaseParser(case.network)
    answers = {name for event in (case.h1, case.h2) if event for name in event.conditions}
    answers |= {
        n.name for n in network.nodes if n.role == "hypothesis" or n.definition.is_parameter
    }
    table = Table(data, {node.name: node for node in network.nodes}, **options)
    with table.located():
        row = _row_of(table, number)
        used = {n: place for n, place in row.columns.items() if n in case.given or n not in answers}
        findings: dict[str, Finding] = {}
        for name, place in used.items():
            read = functools.partial(network[name].definition.read_finding, parser=parser)
            if values := row.clean_cells(place, network[name], read).values:
                findings[name] = values[0]
    if unused := [place for place in range(row.frame.shape[1]) if place not in used.values()]:
        warn([f"Not weighing {headings_of(row, unused)}"])
    warn(note_on_markers(row.marked))
    background = case.without_findings({*case.evidence, *used})
    given = {name: findings.pop(name) for name in case.given if name in findings}
    return background.replace(given={**background.given, **given}, evidence=findings)


def _row_of(table: Table, number: int) -> Chunk:
    passed = 0
    for chunk in table.chunks():
        if number - passed <= len(chunk.frame):
            chunk.frame = chunk.frame.iloc[[number - passed - 1]]
            return chunk
        passed += len(chunk.frame)
    raise CaseError(
        f"there is no row {number:,}, as the table has {counted(passed, 'row')}; "
        "count from 1, beneath the header"
    )
