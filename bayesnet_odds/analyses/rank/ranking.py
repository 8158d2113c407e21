"""The result of `rank`."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from bayesnet_odds.analyses.result import Result, plain_fields
from bayesnet_odds.inference.logarithms import nan_to_none, probability
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.numbers import power10

MOST_SHOWN = 5
"""How many of the best hypotheses a table follows step by step."""


class StepLikelihood(NamedTuple):
    """How probable one step is under one hypothesis.

    Attributes
    ----------
    name : str
        The node or group.
    log10_p : float or None
        log10 of P(step | earlier steps, the hypothesis, given); ``None`` once that is ruled out.
    is_ratio : bool
        Whether only a ratio is known for the step, so that `log10_p` is right up to a constant.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> illness = bo.Node("Illness", ["cold", "flu", "none"], table=[0.2, 0.1, 0.7])
    >>> fever = bo.Node("Fever", parents="Illness", table=[[0.2, 0.8], [0.9, 0.1], [0.1, 0.9]])
    >>> case = bo.Case(bo.Network([illness, fever]), evidence={"Fever": "yes"})
    >>> (step,) = bo.rank(case, "Illness").hypotheses[0].steps
    >>> step.name, round(step.p, 6)
    ('Fever', 0.9)
    """

    name: str
    log10_p: float | None
    is_ratio: bool

    @property
    def p(self) -> float | None:
        """P(step | earlier steps, the hypothesis, given); ``None`` once that is ruled out."""
        return None if self.is_ratio else power10(self.log10_p)


class DeferredSteps(Sequence[StepLikelihood]):
    """A tuple of steps that is worked out when it is first read."""

    def __init__(self, work_out: Callable[[], tuple[StepLikelihood, ...]]) -> None:
        self._work_out = work_out

    @cached_property
    def _steps(self) -> tuple[StepLikelihood, ...]:
        return self._work_out()

    def __getitem__(self, index: Any) -> Any:
        return self._steps[index]

    def __len__(self) -> int:
        return len(self._steps)

    def __eq__(self, other: object) -> bool:
        return self._steps == other

    def __hash__(self) -> int:
        return hash(self._steps)

    def __repr__(self) -> str:
        return repr(self._steps)


class Hypothesis(NamedTuple):
    """One line of a ranking.

    Attributes
    ----------
    name : str
        The hypothesis as text.
    event : Event
        The states that it allows.
    log10_likelihood : float or None
        log10 of P(evidence | hypothesis, given); ``None`` if it was impossible beforehand.
    prior_logit, posterior_logit : float or None
        log10 of its odds before and after the evidence; ``None`` if there are no priors.
    steps : sequence of StepLikelihood
        The likelihood, step by step. Among many nodes, it is worked out when it is first read.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> illness = bo.Node("Illness", ["cold", "flu", "none"], table=[0.2, 0.1, 0.7])
    >>> fever = bo.Node("Fever", parents="Illness", table=[[0.2, 0.8], [0.9, 0.1], [0.1, 0.9]])
    >>> case = bo.Case(bo.Network([illness, fever]), evidence={"Fever": "yes"})
    >>> best = bo.rank(case, "Illness").hypotheses[0]
    >>> best.name, round(best.prior, 6), round(best.posterior, 6)
    ('Illness=flu', 0.1, 0.45)
    """

    name: str
    event: Event
    log10_likelihood: float | None
    prior_logit: float | None
    posterior_logit: float | None
    steps: Sequence[StepLikelihood]

    @property
    def prior(self) -> float | None:
        """P(hypothesis | given)."""
        return probability(self.prior_logit)

    @property
    def posterior(self) -> float | None:
        """P(hypothesis | evidence, given)."""
        return probability(self.posterior_logit)

    @property
    def merit(self) -> tuple[float, ...]:
        """What a ranking sorts by, free of rounding noise."""
        logs = (self.posterior_logit, self.log10_likelihood)
        return tuple(-math.inf if log is None else round(log, 10) for log in logs)


@dataclass(frozen=True, repr=False)
class Ranking(Result):
    """Hypotheses by posterior or, where there is none, by likelihood: the result of `rank`.

    Attributes
    ----------
    case : Case
        The case that was weighed.
    hypotheses : tuple of Hypothesis
        Best first.
    notes : tuple of str
        Sentences on how to read the result.
    left_out : tuple of str
        Where several nodes are ranked, the most probable state of each beforehand.

    Examples
    --------
    Fever is nine times as probable with the best hypothesis as with the second.

    >>> import bayesnet_odds as bo
    >>> illness = bo.Node("Illness", ["cold", "flu", "none"], table=[0.2, 0.1, 0.7])
    >>> fever = bo.Node("Fever", parents="Illness", table=[[0.2, 0.8], [0.9, 0.1], [0.1, 0.9]])
    >>> case = bo.Case(bo.Network([illness, fever]), evidence={"Fever": "yes"})
    >>> [round(10**margin, 6) for margin in bo.rank(case, "Illness").margins]
    [9.0]
    """

    FIELDS = "hypotheses left_out notes"
    COLUMNS = ("name", "prior", "log10_likelihood", "posterior")

    case: Case
    hypotheses: tuple[Hypothesis, ...]
    notes: tuple[str, ...]
    left_out: tuple[str, ...] = ()

    @property
    def margins(self) -> list[float | None]:
        """Each step's weight for the best hypothesis against the second."""
        if len(self.hypotheses) < 2:
            return []
        logs = ([step.log10_p for step in hypothesis.steps] for hypothesis in self.hypotheses[:2])
        pairs = zip(*logs, strict=True)
        return [None if a is None or b is None else nan_to_none(a - b) for a, b in pairs]

    def columns(self) -> list[str]:
        """Return the keys of `records`, with one ``p_<step>`` for each step."""
        return [*self.COLUMNS, *[f"p_{step}" for step in self.case.steps]]

    def _table(self) -> Iterable[Iterable[Any]]:
        for h in self.hypotheses:
            yield h.name, h.prior, h.log10_likelihood, h.posterior, *(step.p for step in h.steps)

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--format json`` prints."""
        hypotheses = []
        for h in self.hypotheses:
            steps = [plain_fields(step, "name p") for step in h.steps]
            hypotheses.append(plain_fields(h, " ".join(self.COLUMNS)) | {"steps": steps})
        return plain_fields(self, self.FIELDS, hypotheses=hypotheses)
