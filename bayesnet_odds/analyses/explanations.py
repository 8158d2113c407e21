"""The most probable joint states of some nodes: the best whole explanations of the findings."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.query import stated_mixture
from bayesnet_odds.analyses.result import ByName, Result, json_power, plain_fields
from bayesnet_odds.engine import Problem, log_joint
from bayesnet_odds.engine.contraction.potential import LOGARITHMS
from bayesnet_odds.engine.maxima.most_probable import TIE, most_probable
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.arguments import discrete_nodes, require_case, whole_number
from bayesnet_odds.inference.impossible import impossible_outright
from bayesnet_odds.inference.joint import problem_of
from bayesnet_odds.inference.logarithms import LN10
from bayesnet_odds.inference.posteriors import Mixture, missing_tables, problem_under
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.variables import dynamic_range_of

MOST_TOP = 10_000
_ABSENT = ("no", "false", "absent", "none", "normal", "ok")
_USUAL = 0.75  # the prior from which a state goes without saying


class Explanation(NamedTuple):
    """One joint state of the nodes.

    Attributes
    ----------
    rank : int
        Its place, from 1. Explanations that tie share a rank.
    states : mapping
        The state of every node.
    present : mapping
        The states that are worth naming: all but the `Explanations.absent` ones.
    log10_posterior : float
        log10 of `posterior`, which does not underflow.
    """

    rank: int
    states: ByName[str]
    present: ByName[str]
    log10_posterior: float

    @property
    def posterior(self) -> float:
        """P(these states | evidence, given)."""
        return float(10**self.log10_posterior)

    @property
    def name(self) -> str:
        """What is present, written as an event; or ``"none"``."""
        return _event_text(self.present) or "none"


@dataclass(frozen=True, repr=False)
class Explanations(Result):
    """The most probable joint states, best first: the result of `explanations`.

    Attributes
    ----------
    case : Case
        The case that was explained.
    explanations : tuple of Explanation
        Each has `states`, `posterior`, `rank`, and the faults that are `present`.
    absent : mapping
        For each node that has one, the state that a line leaves unnamed.
    has_more_ties : bool
        Whether an explanation that is not listed ties with the last one.
    notes : tuple of str
        Sentences on how to read the result.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> network = bo.Network([bo.Node("A", table=0.1), bo.Node("B", table=0.2)])
    >>> result = bo.explanations(bo.Case(network), ["A", "B"], top=2)
    >>> [each.name for each in result.explanations], round(result.covered, 6)
    (['none', 'B=yes'], 0.9)
    """

    FIELDS = "title covered has_more_ties notes explanations"
    COLUMNS = ("rank", "name", "posterior", "log10_posterior", "states")
    TEXT_COLUMNS = ("name", "states")

    case: Case
    explanations: tuple[Explanation, ...]
    absent: ByName[str]
    has_more_ties: bool
    notes: tuple[str, ...]

    @property
    def log10_covered(self) -> float:
        """log10 of `covered`."""
        logs = [each.log10_posterior * LN10 for each in self.explanations]
        return min(0.0, float(np.logaddexp.reduce(logs)) / LN10)

    @property
    def covered(self) -> float:
        """The probability that one of these explanations is the true one."""
        return float(10**self.log10_covered)

    def _table(self) -> Iterable[Iterable[Any]]:
        for each in self.explanations:
            log = each.log10_posterior
            yield each.rank, each.name, json_power(log), log, _event_text(each.states)

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--format json`` prints."""
        listed = [
            record | {"states": dict(each.states), "present": dict(each.present)}
            for record, each in zip(self.records(), self.explanations, strict=True)
        ]
        covered = json_power(self.log10_covered)
        ready = {"title": self.case.title, "covered": covered, "explanations": listed}
        return plain_fields(self, self.FIELDS, **ready)


def explanations(
    case: Case,
    among: str | Iterable[str] | None = None,
    *,
    top: int = 5,
    memory: float | None = None,
) -> Explanations:
    r"""Find the most probable joint states of some nodes, with all the others summed out.

    .. math:: P(x \mid e) = \sum_y P(x, y \mid e)

    `rank` takes one fault at a time, so it cannot tell two rivals from two that occur together.
    Here each line is a whole explanation, and the lines exclude each other. The answer is exact,
    and the combinations are never listed: a bound rules out most of them unseen.

    Parameters
    ----------
    case : Case
        The network and the findings. It needs no hypotheses, but its ``prior_odds`` count.
    among : str or list of str, optional
        The nodes. By default they are those with the hypothesis role; or else those that the
        case's hypotheses name; or else all the discrete nodes with no finding.
    top : int, default 5
        How many explanations to find. There are fewer if no more are possible.
    memory : float, optional
        The budget in bytes; by default 2 GiB. A larger one also allows a longer search.

    Returns
    -------
    Explanations
        The joint states with their probabilities, best first.

    Raises
    ------
    CaseError
        If the answer depends on a prior that is missing or unknown.
    TooLargeError
        If the search would not finish.

    References
    ----------
    - Pearl, J. (1988). *Probabilistic Reasoning in Intelligent Systems*. Morgan Kaufmann.
    - Park, J. D. and Darwiche, A. (2003). Solving MAP exactly using systematic search.
      *Proceedings of the 19th Conference on Uncertainty in Artificial Intelligence*.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> faults = [bo.Node("Bulb", table=0.1), bo.Node("Fuse", table=0.05)]
    >>> dark = bo.Node("Dark", parents=["Bulb", "Fuse"], noisy_or={"Bulb=yes": 1, "Fuse=yes": 1})
    >>> case = bo.Case(bo.Network([*faults, dark]), evidence={"Dark": "yes"})
    >>> [(each.name, round(each.posterior, 3)) for each in bo.explanations(case).explanations]
    [('Bulb=yes', 0.655), ('Fuse=yes', 0.31), ('Bulb=yes, Fuse=yes', 0.034)]
    """
    require_case(case)
    network, top = case.network, whole_number(top, "top", 1, MOST_TOP)
    names = _default_nodes(case) if among is None else discrete_nodes(network, among)
    if not names:
        raise CaseError("there is nothing to explain by; name some discrete nodes")
    mixture = _mixture(case, names, memory)
    problem = problem_of(case) if mixture[0][0] is None else _mixed(case, mixture, memory)
    variables = [network.names[name] for name in names]
    found = most_probable(problem, variables, top, memory)
    if not found:
        raise impossible_outright(case, memory)
    nodes = [network.nodes[variable] for variable in variables]
    absent = ByName((n.name, s) for n in nodes if names[1:] and (s := _absent_state(n)) is not None)
    listed: list[Explanation] = []
    rank, tied_at = 0, math.inf
    for place, (log, positions) in enumerate(found[:top], 1):
        if log < tied_at - TIE:
            rank, tied_at = place, log
        states = ByName(
            zip(names, [n.states[p] for n, p in zip(nodes, positions, strict=True)], strict=True)
        )
        present = ByName([item for item in states.items() if item[1] != absent.get(item[0])])
        listed.append(Explanation(rank, states, present, min(0.0, tied_at / LN10)))
    has_more_ties = len(found) > top
    notes = (
        [f"At least one more ties with #{rank}; raise top (--top) to see it."]
        if has_more_ties
        else []
    )
    return Explanations(case, tuple(listed), absent, has_more_ties, tuple(notes))


def unobserved_nodes(case: Case) -> list[str]:
    """Return the discrete nodes whose states the findings do not give."""
    findings = case.findings
    nodes = case.network.nodes
    return [n.name for n in nodes if n.is_discrete and not isinstance(findings.get(n.name), str)]


def _default_nodes(case: Case) -> list[str]:
    roles = [n.name for n in case.network.nodes if n.role == "hypothesis" and n.is_discrete]
    return roles or hypothesis_nodes(case) or unobserved_nodes(case)


def _absent_state(node: Node) -> str | None:
    """Return the state that goes without saying: a word such as "no", or a root's usual state.

    Such a word is named if it is unusual, as then it is the fault.
    """
    priors: Sequence[float] = () if node.parents or node.table is None else node.table.tolist()
    for position, state in enumerate(node.states):
        if state.lower() in _ABSENT:
            return None if priors and priors[position] <= 1 - _USUAL else state
    return node.states[priors.index(max(priors))] if max(priors, default=0) >= _USUAL else None


def _event_text(states: dict[str, str]) -> str:
    return ", ".join(f"{node}={state}" for node, state in states.items())


def _mixture(case: Case, names: list[str], memory: float | None) -> Mixture:
    """Return the sides that the case's prior odds weigh; or refuse, if a prior is missing."""
    mixture, undetermined, _ = stated_mixture(case, memory)
    if open_ := [name for name in names if name in undetermined]:
        raise CaseError(
            f"the probabilities of {listing(open_, most=3)} depend on that of H1, which the case "
            "leaves open; set prior_odds (--prior-odds) for h1 against not h1, or take one "
            "hypothesis as given (--given)"
        )
    for root in missing_tables(case, mixture, names):
        raise CaseError(
            f"{root} has no table, and the explanations depend on it; give it a table, set "
            "prior_odds (--prior-odds) if it is the hypothesis, or fix its state in given",
            *("nodes", root),
        )
    return mixture


def _mixed(case: Case, mixture: Mixture, memory: float | None) -> Problem:
    """Return a problem with one more variable, which picks a side of the mixture by its share."""
    sides = [problem_under(case, event) for event, _ in mixture]
    totals = np.array([log_joint(side, side.all_on(), memory).item() for side in sides])
    problem = problem_of(case)
    pick = problem.add((), np.ones(len(sides)))
    problem.put(pick, np.array([share for _, share in mixture]) - totals, LOGARITHMS)
    for position, (event, _) in enumerate(mixture):
        assert event is not None
        table = np.tile([1.0, 0.0], (len(sides), 2, 1))  # over (side, the event, whether it may be)
        table[position, 1] = 0.0, 1.0
        problem.conditions.append(problem.add((pick, problem.add_event(event)), table))
    for root in {case.network.names[name] for name in hypothesis_nodes(case)}:
        if any(side.tables[root] is not problem.tables[root] for side in sides):  # a prior of 0
            tables = np.array([side.tables[root] for side in sides])
            problem.families[root] = pick, root
            problem.put(root, tables, dynamic_range_of(tables))
    return problem
