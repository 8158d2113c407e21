"""Exact draws of every node, given a case's findings and perhaps an event."""

from bayesnet_odds.engine.sampling.simulator import Simulator
from bayesnet_odds.errors import ImpossibleEvidenceError
from bayesnet_odds.inference.impossible import impossible_outright
from bayesnet_odds.inference.joint import problem_of
from bayesnet_odds.inference.priors import zero_priors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event


def simulator_of(case: Case, event: Event | None = None, memory: float | None = None) -> Simulator:
    """Prepare to draw given all a case's findings, and given that an event holds.

    The event's own prior does not count, even if it is 0. A root with no table is drawn evenly, so
    the caller must know that this does not matter to it.

    Examples
    --------
    >>> import bayesnet_odds as bo, numpy as np
    >>> test = bo.Node("Test", parents="Ill", table={"Ill=yes": 1, "else": 0.1})
    >>> case = bo.Case(bo.Network([bo.Node("Ill", table=1e-9), test]), "Ill=yes")
    >>> simulator_of(case, case.h1).draw(3, np.random.default_rng(0))
    {'Ill': array([0, 0, 0]), 'Test': array([0, 0, 0])}
    """
    flat = zero_priors(case.network, event) if event else ()
    simulator = Simulator(problem_of(case, flat, event), memory)
    if simulator.is_possible:
        return simulator
    if event and Simulator(problem_of(case, flat), memory).is_possible:
        raise ImpossibleEvidenceError(
            f"{event} has probability 0 with these findings, so nothing can be drawn under it; "
            "check the findings, or the zeros in the tables",
            findings=list(case.findings),
        )
    raise impossible_outright(case, memory)
