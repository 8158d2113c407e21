"""Sheets for posterior probabilities, networks and cases."""

from bayesnet_odds.analyses.query import Posteriors
from bayesnet_odds.inference.logarithms import probability
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import counted, listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import (
    STEP_COLUMNS,
    Cell,
    Column,
    Gauge,
    Sheet,
    Text,
    cells,
    largest,
    sheet_of,
    step_cells,
)

_MOST_LISTED = 60


@sheet_of.register
def posteriors_sheet(result: Posteriors) -> Sheet:
    """One row for each state; an observed node gets one row in all."""
    case = result.case
    network, findings = case.network, case.findings
    shown = list(result.sides)
    if not shown or any(result.logits(n) for n in result if not isinstance(findings.get(n), str)):
        shown.insert(0, result)
    rows: list[list[Cell]] = []
    for name in result:
        node = network[name]
        subject = Text(f"{wording.node_words(node)} ({name})" if node.label else name)
        if isinstance(finding := findings.get(name), str):
            known = [cell for _ in shown for cell in ("known", "")]
            rows.append(cells(subject, wording.state_words(node, finding), *known))
            continue
        all_logits = [each.logits(name) for each in shown]
        for position, state in enumerate(node.states):
            row = cells("" if position else subject, wording.state_words(node, state))
            for logits in all_logits:
                logit = logits[position] if logits else None
                row += cells(formatting.percent(logit), Gauge(probability(logit) or 0.0))
            rows.append(row)
    columns = [Column("Node", "left"), Column("State", "left")]
    for each in shown:
        columns += [Column(_probability_heading(each)), Column("", "left")]
    given = wording.findings_words(network, findings)
    heading = [f"Probabilities given {listing(given, most=4)}" if given else "Prior probabilities"]
    if result.sides or result.hypothesis:
        heading = [*wording.question(case.without_findings(set(case.given))), *heading]
    conclusion = _evidence_sentences(result)
    return Sheet(columns, rows, conclusion, result.notes, title=case.title, heading=heading)


def _probability_heading(result: Posteriors) -> str:
    if result.hypothesis:
        return f"Under {result.hypothesis.upper()}"
    return "Estimate" if result.samples else "Probability"


def _evidence_sentences(result: Posteriors) -> list[str]:
    """Say how probable the evidence is: outright, or else under each hypothesis."""
    case = result.case
    parts = [
        formatting.chance(each.log10_evidence)
        + (f" under {each.hypothesis.upper()}" if each.hypothesis else "")
        for each in (result.sides if result.log10_evidence is None else [result])
        if each.log10_evidence is not None
    ]
    if not case.evidence or not parts:
        return []
    is_plain = all(
        case.network[node].is_discrete and not isinstance(finding, dict)
        for node, finding in case.evidence.items()
    )
    start = "After what is given, the" if case.given else "The"
    quantity = "probability" if is_plain else "likelihood"
    return [f"{start} {quantity} of the evidence is {listing(parts)}."]


@sheet_of.register
def network_sheet(value: Network) -> Sheet:
    """One row for each node."""
    rows = []
    for node in value.nodes[:_MOST_LISTED]:
        name = Text(node.name, [node.label] if node.label else ())
        states = (
            listing(node.states, "or", 5) if node.is_discrete else node.definition.values_words(3)
        )
        rows.append(cells(name, states, listing(node.parents, most=5), node.role or ""))
    arrows = sum(len(node.parents) for node in value.nodes)
    heading = f"A network of {counted(len(value), 'node')} and {counted(arrows, 'arrow')}"
    rest = len(value) - len(rows)
    columns = [Column(heading, "left") for heading in ("Node", "States", "Parents", "Role")]
    return Sheet(columns, rows, [f"And {rest:,} more."] if rest else [], heading=[heading])


@sheet_of.register
def case_sheet(value: Case) -> Sheet:
    """One row for each step."""
    rows = [step_cells(value, step, number) for number, step in enumerate(value.steps, 1)]
    size = f"{counted(len(value.evidence), 'finding')} on {counted(len(value.network), 'node')}."
    rows, heading = largest(rows, [0] * len(rows)), wording.question(value)
    return Sheet(STEP_COLUMNS, rows, [size], title=value.title, heading=heading)
