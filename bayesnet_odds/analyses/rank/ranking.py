"""The result of `rank`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from bayesnet_odds.analyses.result import Result, plain_fields
from bayesnet_odds.inference.logarithms import nan_to_none, probability
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.numbers import power10


class StepLikelihood(NamedTuple):
    """A step under one hypothesis."""

    name: str
    log10_p: float | None
    is_ratio: bool  # so that `log10_p` is known only up to a constant

    @property
    def p(self) -> float | None:
        """P(step | earlier steps, the hypothesis, given); ``None`` once that is ruled out."""
        return None if self.is_ratio else power10(self.log10_p)


class Hypothesis(NamedTuple):
    """One line of a ranking."""

    name: str
    event: Event
    log10_likelihood: float | None
    prior_logit: float | None
    posterior_logit: float | None
    steps: tuple[StepLikelihood, ...]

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
    """Hypotheses by posterior probability or, where there is none, by likelihood."""

    FIELDS = "hypotheses left_out notes"
    COLUMNS = ("name", "prior", "log10_likelihood", "posterior")

    case: Case
    hypotheses: tuple[Hypothesis, ...]
    notes: tuple[str, ...]
    left_out: tuple[str, ...] = ()  # the usual states, where several nodes are ranked

    @property
    def margins(self) -> list[float | None]:
        """Each step's weight for the best hypothesis against the second."""
        if len(self.hypotheses) < 2:
            return []
        logs = ([step.log10_p for step in hypothesis.steps] for hypothesis in self.hypotheses[:2])
        pairs = zip(*logs, strict=True)
        return [None if a is None or b is None else nan_to_none(a - b) for a, b in pairs]

    def columns(self) -> list[str]:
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
