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
def posteriors(result: Posteriors) -> Sheet:
    """One row for each state; an observed node gets one row in all."""
    network, findings = result.case.network, {**result.case.given, **result.case.evidence}
    rows: list[list[Cell]] = []
    for name in result:
        node, logits = network[name], result.logits(name)
        subject = Text(f"{wording.node_words(node)} ({name})" if node.label else name)
        if isinstance(finding := findings.get(name), str):
            rows.append(cells(subject, wording.state_words(node, finding), "known", ""))
            continue
        for position, state in enumerate(node.states):
            logit, words = logits[position] if logits else None, wording.state_words(node, state)
            share, gauge = formatting.percent(logit), Gauge(probability(logit) or 0.0)
            rows.append(cells("" if position else subject, words, share, gauge))
    known = wording.findings_words(network, findings)
    heading = f"Probabilities given {listing(known, most=4)}" if known else "Prior probabilities"
    columns = [Column("Node", "left"), Column("State", "left")]
    columns += [Column("Estimate" if result.samples else "Probability"), Column("", "left")]
    return Sheet(columns, rows, notes=result.notes, title=result.case.title, heading=[heading])


@sheet_of.register
def network(value: Network) -> Sheet:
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
def case(value: Case) -> Sheet:
    """One row for each step."""
    rows = [step_cells(value, step, number) for number, step in enumerate(value.steps, 1)]
    size = f"{counted(len(value.evidence), 'finding')} on {counted(len(value.network), 'node')}."
    rows, heading = largest(rows, [0] * len(rows)), wording.question(value)
    return Sheet(STEP_COLUMNS, rows, [size], title=value.title, heading=heading)
