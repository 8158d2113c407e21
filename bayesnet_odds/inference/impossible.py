"""Errors for findings that have probability 0, which name a minimal set that is to blame."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from bayesnet_odds.engine import log_joint
from bayesnet_odds.errors import ImpossibleEvidenceError
from bayesnet_odds.inference.joint import Joint, chain, joint, problem_of
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.findings import finding_text
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing

T = TypeVar("T")


def require_possible(case: Case, rows: Joint, memory: float | None) -> None:
    """Refuse a hypothesis that is ruled out in the first row, or both in the last."""
    if min(rows.h1.item(-1), rows.h2.item(-1)) > -np.inf:
        return

    def ruled_out(*sides: int) -> Callable[[Case], Array]:
        def most_probable(part: Case) -> Array:
            both = joint(part, chain(part), memory)[:2]
            return np.asarray(np.max([both[side] for side in sides], axis=0))

        return most_probable

    for side, event in enumerate(case.hypotheses):
        if (rows.h1, rows.h2)[side][0] == -np.inf:
            findings = _clashing(case.replace(evidence=None, groups=None), ruled_out(side))
            cause = f"given {_listed(case, findings)}" if findings else "in this network"
            raise ImpossibleEvidenceError(
                f"h{side + 1} ({event}) has probability 0 {cause}, before any evidence; "
                "change the hypothesis, or the zeros in the tables",
                f"h{side + 1}",
                findings=findings,
            )
    if rows.h1[-1] == rows.h2[-1] == -np.inf:
        raise impossible(case, _clashing(case, ruled_out(0, 1)), " under either hypothesis")


def impossible_outright(case: Case, memory: float | None) -> ImpossibleEvidenceError:
    """Return the error for findings that have probability 0, with no hypothesis in question."""
    findings = _clashing(case, lambda part: log_joint(problem_of(part), chain(part), memory))
    return impossible(case, findings)


def impossible(case: Case, findings: list[str], condition: str = "") -> ImpossibleEvidenceError:
    """Return the error for findings that clash."""
    fault = "cannot all be true" if findings[1:] else "cannot be true"
    advice = "check the findings, or the zeros in the tables"
    node, finding = case.network[findings[-1]], case.findings[findings[-1]]
    if isinstance(finding, float) and finding <= 0 and node.rows[0].name == "lognormal":
        advice = "a lognormal reading is above 0, so correct it or leave it out"
    return ImpossibleEvidenceError(
        f"{_listed(case, findings)} {fault}{condition}; {advice}",
        *("evidence" if findings[-1] in case.evidence else "given", findings[-1]),
        findings=findings,
    )


def minimal_set(items: list[T], shortest_prefix: Callable[[list[T], list[T]], int]) -> list[T]:
    """Shrink items that are impossible together to a set from which none can be dropped.

    ``shortest_prefix(needed, rest)`` says how many of `rest` it takes, on top of `needed`, to reach
    probability 0. The last of those is needed too, and the search goes on among the ones before it.
    """
    needed: list[T] = []
    while (count := shortest_prefix(needed, items)) > 0:
        needed, items = [items[count - 1], *needed], items[: count - 1]
    return needed


def _clashing(case: Case, log_chain: Callable[[Case], Array]) -> list[str]:
    """Return a minimal set of a case's findings for which `log_chain` reaches probability 0."""
    findings = case.findings

    def shortest_prefix(needed: list[str], rest: list[str]) -> int:
        given, evidence = ({node: findings[node] for node in part} for part in (needed, rest))
        return int(log_chain(case.replace(given=given, evidence=evidence, groups=None)).argmin())

    return minimal_set(list(findings), shortest_prefix)


def _listed(case: Case, nodes: list[str]) -> str:
    findings = case.findings
    return listing([finding_text(node, findings[node]) for node in nodes])
