"""The result of `decompose`, on which most other results build."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from bayesnet_odds.analyses.result import Result, json_power, plain, plain_fields
from bayesnet_odds.inference.joint import Joint
from bayesnet_odds.inference.logarithms import nan_to_none, probability
from bayesnet_odds.inference.notes import prior_notes
from bayesnet_odds.inference.subsets import Weigher
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.numbers import direction, power10
from bayesnet_odds.model.scales import strength


class Step(NamedTuple):
    """One finding, or one group of findings, in the chain.

    Once a hypothesis is ruled out, later steps have no probability under it and no weight. What
    is undefined is ``None``.

    Attributes
    ----------
    name : str
        The node or group.
    log10_p_h1, log10_p_h2 : float or None
        log10 of P(step | earlier steps, hypothesis, given); ``None`` if only their ratio is known.
    weight : float or None
        log10 of the step's factor. A positive weight favours h1.
    total_weight : float
        The sum of the weights up to and including this step.
    posterior_logit : float or None
        log10 of P(h1) / P(not h1), once this step is in.
    standard_error : float
        The standard error of the weight if it is an estimate, and otherwise 0.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="User", table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> (step,) = bo.decompose(case).steps
    >>> step.name, round(step.p_h1, 6), round(step.p_h2, 6), round(step.bayes_factor, 6)
    ('Test', 0.99, 0.01, 99.0)
    """

    name: str
    log10_p_h1: float | None
    log10_p_h2: float | None
    weight: float | None
    total_weight: float
    posterior_logit: float | None
    standard_error: float = 0.0

    @property
    def p_h1(self) -> float | None:
        """P(step | earlier steps, h1, given)."""
        return power10(self.log10_p_h1)

    @property
    def p_h2(self) -> float | None:
        """P(step | earlier steps, h2, given)."""
        return power10(self.log10_p_h2)

    @property
    def bayes_factor(self) -> float | None:
        """``p_h1 / p_h2``."""
        return power10(self.weight)

    @property
    def posterior(self) -> float | None:
        """P(h1 | this step and earlier ones, given)."""
        return probability(self.posterior_logit)


@dataclass(frozen=True, repr=False)
class Decomposition(Result):
    r"""The steps of a case in order, with their factors: the result of `decompose`.

    The factors multiply to the Bayes factor, which turns prior odds into posterior odds:

    .. math::

        \frac{P(h_1 \mid e)}{P(h_2 \mid e)}
        = \frac{P(h_1)}{P(h_2)} \times \frac{P(e \mid h_1)}{P(e \mid h_2)}.

    It keeps logarithms, so a weight is right even where its factor is too large for a double.
    A value that the case does not determine is ``None``, and `notes` says why.

    Attributes
    ----------
    case : Case
        The case that was weighed, with its steps in the order used.
    steps : tuple of Step
        The chain.
    log10_likelihood_h1, log10_likelihood_h2 : float
        log10 of P(evidence | hypothesis, given).
    log10_prior_odds : float or None
        log10 of the odds of h1 to h2, after what is given.
    prior_logit : float or None
        log10 of the odds of h1 to not h1, which differ from those if h2 is not its opposite.
    memory : float or None
        The budget, which questions that follow on keep to.
    samples : int or None
        The number of draws, if any were asked for; 0 if the exact answer needed none.
    standard_error : float
        The standard error of the total weight if it is an estimate, and otherwise 0.
    joined : str or None
        On a wide network, the group into which the costly middle of the chain was gathered.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="User", table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> result = bo.decompose(case)
    >>> round(result.bayes_factor, 6), round(result.posterior, 3), result.strength
    (99.0, 0.332, 'very strong')
    """

    FIELDS = (
        "title h1 h2 weight bayes_factor log10_likelihood_h1 log10_likelihood_h2 prior_odds "
        "posterior_odds prior posterior samples standard_error favours strength notes steps"
    )
    COLUMNS = ("name", "p_h1", "p_h2", "bayes_factor", "weight", "total_weight", "posterior")

    case: Case
    steps: tuple[Step, ...]
    log10_likelihood_h1: float
    log10_likelihood_h2: float
    log10_prior_odds: float | None
    prior_logit: float | None
    _notes: tuple[str, ...]
    memory: float | None = field(compare=False)
    _rows: Joint = field(compare=False)
    samples: int | None = None
    standard_error: float = 0.0
    joined: str | None = None

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        """Sentences on how to read the result."""
        # Tracing the priors takes nearly as long as a small decomposition, so it waits until here.
        return tuple(dict.fromkeys([*self._notes, *prior_notes(self.case)]))

    def weigher(self) -> Weigher:
        """Return the means to weigh other subsets of these steps."""
        return Weigher(self.case, self._rows, self.memory)

    @property
    def weight(self) -> float:
        """log10 of P(evidence | h1, given) / P(evidence | h2, given)."""
        return self.log10_likelihood_h1 - self.log10_likelihood_h2

    @property
    def bayes_factor(self) -> float | None:
        """``10 ** weight``."""
        return power10(self.weight)

    @property
    def log10_posterior_odds(self) -> float | None:
        """log10 of `posterior_odds`."""
        prior = self.log10_prior_odds
        return None if prior is None else nan_to_none(prior + self.weight)

    @property
    def posterior_logit(self) -> float | None:
        """log10 of the odds of h1 to not h1, after the evidence."""
        return self.steps[-1].posterior_logit if self.steps else self.prior_logit

    @property
    def prior_odds(self) -> float | None:
        """The odds of h1 to h2, after what is given."""
        stated = self.case.prior_odds
        return stated if isinstance(stated, float) else power10(self.log10_prior_odds)

    @property
    def posterior_odds(self) -> float | None:
        """The odds of h1 to h2, after the evidence."""
        return power10(self.log10_posterior_odds)

    @property
    def prior(self) -> float | None:
        """P(h1 | given)."""
        return probability(self.prior_logit)

    @property
    def posterior(self) -> float | None:
        """P(h1 | evidence, given)."""
        return probability(self.posterior_logit)

    @property
    def is_either_or(self) -> bool:
        """Whether exactly one of the hypotheses holds, so that odds give a probability."""
        return not (self._rows.overlap or self._rows.gap)

    @property
    def favours(self) -> str | None:
        """``"h1"``, ``"h2"``, or ``None`` for a factor of 1."""
        return {1: "h1", -1: "h2"}.get(direction(self.weight))

    @property
    def strength(self) -> str:
        """The factor's band on the case's verbal scale."""
        return strength(self.weight, self.case.scale)

    def columns(self) -> list[str]:
        """Return the keys of `records`, with ``standard_error`` if samples were asked for."""
        return [*self.COLUMNS, "standard_error"] if self.samples is not None else list(self.COLUMNS)

    def _table(self) -> Iterable[Iterable[Any]]:
        for step in self.steps:
            factor = step.p_h1, step.p_h2, json_power(step.weight), step.weight
            yield step.name, *factor, step.total_weight, step.posterior, step.standard_error

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--format json`` prints."""
        prior_odds = json_power(self.log10_prior_odds)
        found = plain_fields(
            self,
            self.FIELDS,
            title=self.case.title,
            h1=str(self.case.h1),
            h2=str(self.case.h2),
            bayes_factor=json_power(self.weight),
            prior_odds=prior_odds if isinstance(prior_odds, str) else self.prior_odds,
            posterior_odds=json_power(self.log10_posterior_odds),
            steps=[row | {"finding": self._finding(row["name"])} for row in self.records()],
        )
        if self.samples is None:
            del found["samples"], found["standard_error"]
        return found

    def _finding(self, step: str) -> Any:
        """Return a step's finding as a case has it; for a group, each of its findings by node."""
        findings = {node: plain(self.case.evidence[node]) for node in self.case.steps[step]}
        return findings if step in self.case.groups else findings[step]


@dataclass(frozen=True, repr=False)
class Derived(Result):
    """A result that builds on a decomposition."""

    decomposition: Decomposition

    @property
    def case(self) -> Case:  # type: ignore[override]
        """The case that was weighed."""
        return self.decomposition.case

    @property
    def weight(self) -> float:
        """The total weight."""
        return self.decomposition.weight
