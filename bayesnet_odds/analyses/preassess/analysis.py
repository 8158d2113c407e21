"""What some planned tests could show, before they are done."""

import math
from collections.abc import Iterable

import numpy as np

from bayesnet_odds.analyses.preassess.outcomes import FEWEST_SAMPLES, drawn, listed
from bayesnet_odds.analyses.preassess.preassessment import Preassessment
from bayesnet_odds.engine import log_joint, within
from bayesnet_odds.errors import CaseError, ImpossibleEvidenceError
from bayesnet_odds.inference.arguments import as_list, require_case, whole_number
from bayesnet_odds.inference.estimates import EXACT_SECONDS
from bayesnet_odds.inference.impossible import impossible_outright
from bayesnet_odds.inference.posteriors import problem_under
from bayesnet_odds.inference.priors import require_tables
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import CaseParser
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.wildcards import is_wildcard, nodes_matching

MOST_LISTED = 2**20
"""Outcomes, past which they are drawn."""

MOST_SAMPLES = 10**6


def preassess(
    case: Case,
    tests: str | Iterable[str],
    *,
    samples: int | None = None,
    seed: int = 0,
    memory: float | None = None,
) -> Preassessment:
    r"""Say what some planned tests could show, if h1 is true and if h2 is true.

    An outcome :math:`t` of the tests would add, after the findings :math:`e` so far, the weight

    .. math:: w(t) = \log_{10} \frac{P(t \mid e, h_1)}{P(t \mid e, h_2)}.

    The result is the distribution of that weight under each hypothesis, so it needs no prior. It
    is exact where the outcomes are cheap to list. For more of them, or for measurements, it is
    estimated from draws, and has standard errors.

    Parameters
    ----------
    case : Case
        The network, the two hypotheses and the findings so far.
    tests : str or list of str
        The nodes that would be observed, together. ``"*.Found"`` names that node in every
        instance where it has no finding.
    samples : int, optional
        How many outcomes to draw under each hypothesis, if they cannot be listed. By default
        10,000, or as many as can be weighed in about 20 seconds.
    seed : int, default 0
        The seed of those draws.
    memory : float, optional
        The budget in bytes; by default 2 GiB.

    Returns
    -------
    Preassessment
        The chance of each verbal band, and the rates of misleading evidence. `draw` gives its
        Tippett plot.

    Raises
    ------
    ImpossibleEvidenceError
        If the findings so far already rule a hypothesis out.
    TooLargeError
        If the tests depend on each other too much to weigh their outcomes.

    References
    ----------
    - Cook, R., Evett, I. W., Jackson, G., Jones, P. J. and Lambert, J. A. (1998). A model for case
      assessment and interpretation. *Science & Justice* 38, 151-156.
    - Royall, R. (2000). On the probability of observing misleading statistical evidence. *Journal
      of the American Statistical Association* 95, 760-768.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> tests = [bo.Node(n, parents="Ill", table={"Ill=yes": 0.9, "else": 0.05}) for n in "AB"]
    >>> case = bo.Case(bo.Network([bo.Node("Ill"), *tests]), "Ill=yes")
    >>> result = bo.preassess(case, ["A", "B"])
    >>> round(result.misleading_h1, 6), round(result.misleading_h2, 6)
    (0.01, 0.0975)
    >>> [round(chance, 6) for chance in result.at_least(2)]
    [0.81, 0.0025]
    """
    require_case(case)
    if samples is not None:
        samples = whole_number(samples, "samples", FEWEST_SAMPLES, MOST_SAMPLES)
    rng = np.random.default_rng(whole_number(seed, "seed"))
    nodes = planned_tests(case, tests)
    names = tuple(node.name for node in nodes)
    known = case.replace(given=case.findings, evidence=None, groups=None)
    require_tables(known, case.hypotheses, names)
    _require_both_open(case, memory)
    sizes = [len(node.states) for node in nodes]
    is_few = all(node.is_discrete for node in nodes) and math.prod(sizes) <= MOST_LISTED
    if is_few and (outcomes := within(EXACT_SECONDS, lambda: listed(case, nodes, memory))):
        return Preassessment(case, names, 0, (), outcomes)
    outcomes = drawn(case, nodes, samples, rng, memory)
    note = (
        f"These are estimates from {outcomes.samples:,} draws under each hypothesis, "
        "and ± gives their standard errors."
    )
    return Preassessment(case, names, outcomes.samples, (note,), outcomes)


def planned_tests(case: Case, written: object) -> list[Node]:
    """Read the names of nodes that could still be observed."""
    network, findings = case.network, case.findings
    names: list[str] = []
    for name in as_list(written):
        if is_wildcard(name, network.names):
            names += [node for node in nodes_matching(name, network.names) if node not in findings]
        else:
            names.append(CaseParser(network).node(name))
    if not names:
        raise CaseError("there are no tests to assess; name some nodes that have no finding yet")
    nodes = [network[name] for name in dict.fromkeys(names)]
    for node in nodes:
        if node.name in findings:
            raise CaseError(
                f"{node.name} already has a finding; name only tests that are still to be done, "
                f"or take its finding away (-e {node.name}=NA)"
            )
        if node.definition.is_ratio:
            raise CaseError(
                f"only one ratio is known for {node.name}, and not the chances of its outcomes; "
                "give it a table, or leave it out"
            )
        if node.definition.is_parameter:
            raise CaseError(f"{node.name} is a parameter, which is never observed; leave it out")
    return nodes


def _require_both_open(case: Case, memory: float | None) -> None:
    def log_probability(event: Event | None) -> float:
        problem = problem_under(case, event)
        return float(log_joint(problem, problem.all_on(), memory).item())

    logs = [log_probability(event) for event in case.hypotheses]
    if min(logs) > -math.inf:
        return
    if max(logs) == log_probability(None) == -math.inf:
        raise impossible_outright(case, memory)
    side = logs.index(-math.inf)
    raise ImpossibleEvidenceError(
        f"h{side + 1} ({case.hypotheses[side]}) is already ruled out, so no test can add any "
        "weight; check the findings, or the zeros in the tables",
        f"h{side + 1}",
        findings=list(case.findings),
    )
