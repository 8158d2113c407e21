"""What is legal in a model, but probably not what its author meant."""

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from bayesnet_odds.analyses.fit.writing import thin_rows
from bayesnet_odds.analyses.rank.hypotheses import default_hypotheses
from bayesnet_odds.engine import cost, log_marginals, within
from bayesnet_odds.engine.integrals.jacobi import dirichlet_draws
from bayesnet_odds.engine.planning.schedule import NarrowPrefixes
from bayesnet_odds.errors import TooLargeError
from bayesnet_odds.inference.active_paths import Paths, Visit, hypothesis_nodes
from bayesnet_odds.inference.averages import has_draws
from bayesnet_odds.inference.joint import chain, ends, problem_of, under_hypotheses
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import bytes_text

_TRIED = 8  # values of the unknowns, at which an arrow may change something
_SECONDS = 20.0  # allowed for tracing zeros, by the estimates of the plans


class Doubt(NamedTuple):
    """A doubt in words, and the keys of the file's value that it is about."""

    message: str
    keys: tuple[Hashable, ...] = ()


def find_doubts(case: Case, memory: float | None = None) -> list[Doubt]:
    """Look over a case, and over every finding that could be added to it."""
    findings = [
        n for n in dict.fromkeys([*case.evidence, *_likely_findings(case)]) if n not in case.given
    ]
    found = list(_idle_edges(case.network))
    if case.h1 or case.network.with_role("hypothesis"):
        events, usual = default_hypotheses(case, memory)
        # The usual state of a two-state node is already the rival of the other.
        events += [e for e in usual if len(case.network.states(next(iter(e.conditions)))) > 2]
        claimed = {*hypothesis_nodes(case), *(n for event in events for n in event.conditions)}
        findings = [name for name in findings if name not in claimed]
        found += _cut_off(case, claimed, findings)
        found += _traced_zeros(case, events, findings, memory)
    thin = thin_rows(case.network)
    return [*found, Doubt(thin)] if thin else found


def _likely_findings(case: Case) -> list[str]:
    """Return the nodes with the evidence role or, if there are none, the leaves."""
    nodes = case.network.nodes
    inner = {parent for node in nodes for parent in node.parents}
    return [node.name for node in nodes if node.role == "evidence"] or [
        node.name
        for node in nodes
        if node.name not in inner and not node.role and not node.definition.is_parameter
    ]


def _idle_edges(network: Network) -> Iterator[Doubt]:
    matters: set[tuple[str | None, str]] = set()
    rng = np.random.default_rng(0)  # as two unknowns are different numbers, even with one mean
    values = {
        name: unknown.value(dirichlet_draws(np.sign(unknown.parameters), _TRIED, rng))
        for name, unknown in network.unknowns.items()
    }
    for position, variable in enumerate(network.variables):
        node, table = network.nodes[variable.node], variable.table
        if position in network.unknown_degrees and not node.definition.is_continuous:
            table = network.table_at(position, values).mean(axis=0)
        if node.definition.is_continuous:
            table = np.array([node.rows.index(row) for row in node.rows])[variable.owners]
            matters.update((getattr(row, "parameter", None), node.name) for row in node.rows)
            slopes = [pair for row in node.rows for pair in getattr(row, "slopes", ())]
            matters.update((parent, node.name) for parent, slope, _ in slopes if slope)
        for axis, above in enumerate(variable.family[: min(table.ndim, len(variable.family) - 1)]):
            if above < len(network) and not np.allclose(table, table.take([0], axis), 1e-12, 0):
                matters.add((network.nodes[above].name, node.name))
    for node in network.nodes:
        for parent in node.parents:
            if (parent, node.name) not in matters:
                message = f"the arrow from {parent} to {node.name} changes nothing"
                yield Doubt(f"{message}; remove it, or add a row", ("nodes", node.name, "parents"))


def _cut_off(case: Case, claimed: set[str], findings: list[str]) -> Iterator[Doubt]:
    paths = Paths(case.network, case.given)
    paths.observed.update(findings)  # any of them may open a path for another
    reached = {visit.node for visit in paths.walk(Visit(node, True) for node in claimed)}
    for name in findings:
        if name not in reached:
            message = f"{name} has no path to a hypothesis, so its factor is always 1"
            yield Doubt(f"{message}; is an arrow missing?", ("nodes", name))


def _traced_zeros(
    case: Case, events: list[Event], findings: list[str], memory: float | None
) -> list[Doubt]:
    """Find the outcomes that would rule out a hypothesis, or say why that was not done."""
    if all(variable.table.all() for variable in case.network.variables) and not case.given:
        return []
    questions = [case] if case.h1 else (case.replace(h1=event) for event in events)
    seconds = math.inf if case.h1 else _SECONDS
    found = within(seconds, lambda: list(_exclusions(case, questions, findings, memory)))
    if found is not None:
        return found
    if case.h1:
        return [Doubt("zeros were not traced to the hypotheses, for lack of memory")]
    message = f"zeros were not traced to the {len(events):,} hypotheses, for lack of time or memory"
    return [Doubt(f"{message}; set h1 to check one of them")]


def _exclusions(
    case: Case, questions: Iterable[Case], findings: list[str], memory: float | None
) -> Iterator[Doubt]:
    network = case.network
    nodes = [node for node in map(network.__getitem__, findings) if not node.definition.is_measured]
    variables = [network.names[node.name] for node in nodes]
    outcomes = [
        (node, state)
        for node in nodes
        for state in (node.states if node.is_discrete else (None, "yes"))
    ]
    ruled_out: dict[int, dict[str, None]] = {}
    for question in questions if nodes else ():
        rows = under_hypotheses(
            question.replace(evidence=None, groups=None),
            lambda problem: np.concatenate(log_marginals(problem, variables, memory)),
        )
        for event, own, other in zip(question.hypotheses, rows[:2], rows[1::-1], strict=True):
            excluding = (own == -np.inf) & (other > -np.inf) & (own.max() > -np.inf)
            for outcome in np.flatnonzero(excluding).tolist():
                ruled_out.setdefault(outcome, {})[str(event)] = None
    for outcome, losers in sorted(ruled_out.items()):
        node, state = outcomes[outcome]
        yield Doubt(
            f"{node.name}={state} alone would rule out {listing(list(losers), most=3)}; "
            "unless that is certain, replace a 0 by a small error rate",
            ("nodes", node.name, node.kind),
        )


def inference_cost(case: Case, memory: float | None = None) -> str:
    """Say what a decomposition would cost, with the case's findings or else all that can be had."""
    network = case.network
    if not case.evidence:
        nodes = [network[name] for name in _likely_findings(case) if name not in case.given]
        case = case.replace(
            evidence={n.name: n.states[0] for n in nodes if not n.definition.is_continuous}
        )
    problem = problem_of(case)
    problem.outputs = [problem.add_event(case.h1)] if case.h1 else []
    lead = f"Exact inference with {len(case.evidence):,} of the nodes observed"
    batch, rest = chain(case), ""
    try:
        try:
            seconds, need = cost(problem, NarrowPrefixes(batch.first_rows, 0, len(batch)), memory)
        except TooLargeError:
            seconds, need = cost(problem, ends(case), memory)
            rest = " That is for the total: the network is wide, so some steps may be joined."
    except TooLargeError as error:
        if error.estimate is None:
            return f"{lead} would be refused: {error.message}."
        past = f"{lead} would need {bytes_text(error.estimate)}, which is past the budget."
        return f"{past} The counts would be drawn instead." if has_draws(case) else past
    time = f"about {seconds:.2g} seconds" if seconds >= 0.1 else "under a tenth of a second"
    return f"{lead} should take {time} and at most {bytes_text(need)}.{rest}"
