"""Which action is best, and how much more evidence would change that."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.result import Result, json_power, plain_fields
from bayesnet_odds.engine import log_marginals, within
from bayesnet_odds.errors import CaseError, ImpossibleEvidenceError, TooLargeError
from bayesnet_odds.inference.arguments import require_case
from bayesnet_odds.inference.averages import Averager, has_draws
from bayesnet_odds.inference.impossible import impossible_outright
from bayesnet_odds.inference.logarithms import LN10
from bayesnet_odds.inference.posteriors import Mixture, mixture_at, problem_under
from bayesnet_odds.inference.utilities import Expected, Utilities, require_utilities
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.numbers import NOISE, power10

Range = tuple[float, float]


class Action(NamedTuple):
    """One thing that could be done. What the case does not determine is ``None``.

    Attributes
    ----------
    name : str
        Its name in the case's `actions`.
    utility : float or None
        Its expected utility, after the evidence.
    utility_h1, utility_h2 : float or None
        The same if h1 is true, and if h2 is. These need no prior.
    log10_prior_odds : pair of float, or None
        log10 of the lowest and highest prior odds of h1 to h2 at which it is best, after the
        evidence. An action that is best at no odds has ``None``.
    """

    name: str
    utility: float | None
    utility_h1: float | None = None
    utility_h2: float | None = None
    log10_prior_odds: Range | None = None

    @property
    def prior_odds(self) -> tuple[float | None, ...] | None:
        """The lowest and highest prior odds at which it is best."""
        return self.log10_prior_odds and tuple(map(power10, self.log10_prior_odds))


@dataclass(frozen=True, repr=False)
class Decision(Result):
    """The actions of a case, best first: the result of `decide`.

    Attributes
    ----------
    case : Case
        The case that was decided.
    actions : tuple of Action
        Best first or, with no prior, in the order of the odds at which each is best.
    best : tuple of str
        The best action, or all that tie for best. Empty, if that depends on a missing prior.
    switch_weight : float or None
        The further weight nearest 0 at which another action is best: 0 in a tie. ``None``, if no
        evidence on the hypotheses would change the choice, or there is no prior.
    switch_to : tuple of str
        The other actions that are best at that weight.
    notes : tuple of str
        Sentences on how to read the result.
    standard_error : float
        A bound on that of each utility if they are estimates, and otherwise 0.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> actions = {"umbrella": -1, "none": {"Rain=yes": -5, "else": 0}}
    >>> case = bo.Case(bo.Network([bo.Node("Rain")]), "Rain=yes", actions=actions)
    >>> [(a.name, [round(odds, 6) for odds in a.prior_odds]) for a in bo.decide(case).actions]
    [('none', [0.0, 0.25]), ('umbrella', [0.25, inf])]
    """

    FIELDS = "best switch_weight switch_to standard_error notes actions"
    COLUMNS = ("name", "utility", "utility_h1", "utility_h2", "prior_odds_from", "prior_odds_to")

    case: Case
    actions: tuple[Action, ...]
    best: tuple[str, ...]
    switch_weight: float | None
    switch_to: tuple[str, ...]
    notes: tuple[str, ...]
    standard_error: float = 0.0

    @property
    def has_ranges(self) -> bool:
        """Whether the actions have the prior odds at which each is best."""
        return any(action.log10_prior_odds for action in self.actions)

    def _table(self) -> Iterable[Iterable[Any]]:
        for *values, odds in self.actions:
            yield *values, *map(json_power, odds or (None, None))

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--format json`` prints."""
        return plain_fields(self, self.FIELDS, actions=self.records())


def decide(case: Case | Decomposition, *, memory: float | None = None, seed: int = 0) -> Decision:
    r"""Rank the actions of a case by their expected utility after the evidence.

    .. math:: U(a) = \sum_x P(x \mid e) \, u(a, x)

    If exactly one of the hypotheses holds, that is a straight line in :math:`P(h_1 \mid e)`. Two
    actions are then equally good at the posterior odds

    .. math:: \frac{U(b \mid h_2) - U(a \mid h_2)}{U(a \mid h_1) - U(b \mid h_1)},

    which gives the further weight that would change the choice and, with no need of a prior, the
    prior odds at which each action is best. Further evidence is taken to depend only on which
    hypothesis holds; `next_evidence` values the network's own tests with no such assumption.

    Parameters
    ----------
    case : Case or Decomposition
        A case with `actions`, which needs no hypotheses; or its decomposition.
    memory : float, optional
        The budget in bytes; by default 2 GiB, or a decomposition's own.
    seed : int, default 0
        The seed of any draws that replace too many constants with counts.

    Returns
    -------
    Decision
        The actions, best first.

    Raises
    ------
    CaseError
        If the case has no actions, or their utilities depend on a table that is missing.

    References
    ----------
    - Pauker, S. G. and Kassirer, J. P. (1980). The threshold approach to clinical decision making.
      *New England Journal of Medicine* 302, 1109-1117.
    - Cooper, G. F. (1988). A method for using belief networks as influence diagrams. *Fourth
      Workshop on Uncertainty in Artificial Intelligence*, 55-63.

    Examples
    --------
    Evidence that is 2.25 times more probable with rain would make the umbrella worth carrying.

    >>> import bayesnet_odds as bo
    >>> actions = {"umbrella": -1, "none": {"Rain=yes": -5, "else": 0}}
    >>> case = bo.Case(bo.Network([bo.Node("Rain", table=0.1)]), "Rain=yes", actions=actions)
    >>> decision = bo.decide(case)
    >>> [(action.name, round(action.utility, 6)) for action in decision.actions]
    [('none', -0.5), ('umbrella', -1.0)]
    >>> round(10**decision.switch_weight, 6)
    2.25
    """
    now = None
    if isinstance(case, Decomposition):
        now, memory = case, memory or case.memory
        case = now.case
    require_case(case)
    if not case.actions:
        raise CaseError(
            "the case has no actions; add them with their utilities, "
            "as in actions: {treat: {Ill=yes: -5, else: -3}, wait: {Ill=yes: -30, else: 0}}"
        )
    if case.h1 and now is None:
        now = decompose(case, memory=memory, seed=seed)
    try:
        return _Decider(case, now, memory, None).decision()
    except TooLargeError:
        if not has_draws(case, case.actions.nodes):
            raise
    return _Decider(case, now, memory, Averager(seed, memory)).decision()


def decision_within(result: Decomposition, seconds: float) -> Decision | None:
    """Decide a case that was weighed, unless it has no actions, cannot be, or would be slow."""
    try:
        return within(seconds, lambda: decide(result)) if result.case.actions else None
    except (CaseError, ImpossibleEvidenceError):
        return None


def beliefs(case: Case, now: Decomposition | None) -> Mixture | None:
    """Return what expectations are averaged over, or ``None`` if that needs a missing prior."""
    if now is None:
        return [(None, 0.0)]
    if not now.is_either_or:
        is_known = case.prior_odds is None and now.posterior_logit is not None
        return [(None, 0.0)] if is_known else None
    logit = now.posterior_logit
    if now.log10_prior_odds is None and math.isinf(now.weight):  # one side is ruled out
        logit = now.weight
    return None if logit is None else mixture_at(case, logit)


class _Decider:
    """Works out one decision, exactly or from the draws of an `averager`."""

    def __init__(
        self, case: Case, now: Decomposition | None, memory: float | None, averager: Averager | None
    ) -> None:
        self.case, self.now, self.memory, self.averager = case, now, memory, averager
        self.utilities, self.names = Utilities(case), list(case.actions)
        self.under = functools.cache(self._under)

    def _under(self, event: Event | None) -> Expected:
        """Return the expected utilities, if an event holds."""
        if event and (settled := self.utilities.settled_by(event)):
            return settled
        require_utilities(self.case, [(event, 0.0)])
        problem = problem_under(self.case, event)
        variables = [self.utilities.add(problem, nodes) for nodes in self.utilities.groups]
        if self.averager:
            logs = self.averager.marginals(problem, variables)
        else:
            logs = log_marginals(problem, variables, self.memory)
        if logs[0].max() == -np.inf:
            raise impossible_outright(self.case, self.memory)
        chances = [np.exp(each - each.max()) for each in logs]
        return self.utilities.expected(np.concatenate([each / each.sum() for each in chances]))

    def decision(self) -> Decision:
        now, mixture, notes = self.now, beliefs(self.case, self.now), list[str]()
        sides = self._sides(mixture, notes)
        ranges: list[Range | None] = [None] * len(self.names)
        if now and sides:
            ranges = _ranges(sides, now.weight)
        utilities: list[float | None]
        if mixture:
            expected = Expected(
                *np.sum([np.exp(s) * np.array(self.under(e)) for e, s in mixture], 0)
            )
            utilities, best = list(map(_tidy, *expected)), expected.best()
            order = sorted(
                range(len(utilities)), key=lambda a: (a not in best, -(utilities[a] or 0))
            )
        else:
            utilities = self._whatever_the_odds(sides)
            best = [a for a, span in enumerate(ranges) if span == (-math.inf, math.inf)]
            best = best if now and now.is_either_or else []
            order = sorted(range(len(ranges)), key=lambda a: ranges[a] or (math.inf,))
        by_side = [
            list(map(_tidy, *s)) if s else [None] * len(order) for s in sides or (None, None)
        ]
        actions = list(map(Action, self.names, utilities, *by_side, ranges))
        weight, rivals = (
            _switch(best, ranges, now.log10_prior_odds) if now and sides else (None, [])
        )
        if error := self._error(sides):
            notes.append(f"These are estimates. Their standard errors are at most {error:.2g}.")
        best_names, rival_names = (tuple([self.names[a] for a in some]) for some in (best, rivals))
        ranked = tuple([actions[a] for a in order])
        return Decision(self.case, ranked, best_names, weight, rival_names, tuple(notes), error)

    def _sides(self, mixture: Mixture | None, notes: list[str]) -> list[Expected | None]:
        """Return the utilities under each hypothesis that the evidence leaves, if they are used."""
        now = self.now
        if now is None:
            return []
        if mixture and not now.is_either_or:
            notes.append("H2 is not the opposite of H1, so odds alone do not settle the choice.")
            return []
        if not mixture and now._rows.overlap:
            raise CaseError(
                "H1 and H2 can both be true, so their odds do not give the utilities; "
                'drop h2 for "not h1", or use the priors of the network'
            )
        if not mixture and now.is_either_or and now.log10_prior_odds is not None:
            raise CaseError("the evidence rules out all that the prior allows; change the prior")
        if not now.is_either_or:
            notes.append("H1 and H2 can both be false. The odds assume that one of them is true.")
        likelihoods = now.log10_likelihood_h1, now.log10_likelihood_h2
        pairs = zip(self.case.hypotheses, likelihoods, strict=True)
        return [self.under(event) if log > -math.inf else None for event, log in pairs]

    def _whatever_the_odds(self, sides: list[Expected | None]) -> list[float | None]:
        """Return the utilities that are the same under both hypotheses."""
        if not (self.now and self.now.is_either_or and sides[0] and sides[1]):
            return [None] * len(self.names)
        pairs = zip(map(_tidy, *sides[0]), map(_tidy, *sides[1]), strict=True)
        return [first if first == second else None for first, second in pairs]

    def _error(self, sides: list[Expected | None]) -> float:
        """Bound the standard error of the utilities, from those of the probabilities behind it."""
        error = 2 * self.averager.error * self.utilities.scales.max() if self.averager else 0.0
        if self.now and sides and sides[0] and sides[1]:
            # A probability moves by at most a quarter of the change in its natural log odds.
            error += self.now.standard_error * LN10 / 4 * abs(sides[0].mean - sides[1].mean).max()
        return float(error)


def _tidy(mean: float, size: float) -> float:
    """Drop the digits of a utility that are only rounding noise."""
    return round(float(mean), 12 - math.floor(math.log10(size))) + 0.0 if size else 0.0


def _ranges(sides: list[Expected | None], weight: float) -> list[Range | None]:
    """Return log10 of the prior odds between which each action is best."""
    first, second = sides[0] or sides[1], sides[1] or sides[0]  # one, if the other is ruled out
    assert first
    assert second
    ranges: list[Range | None] = []
    for action in range(len(first.mean)):
        # At posterior odds r, a rival is better where r * if_h1 + if_h2 is above 0.
        if_h1, if_h2 = first.margins(action), second.margins(action)
        with np.errstate(divide="ignore", invalid="ignore"):
            crossings = np.log10(abs(if_h2)) - np.log10(abs(if_h1)) - weight
        low = crossings[(if_h1 < 0) & (if_h2 > 0)].max(initial=-np.inf).item()
        high = crossings[(if_h1 > 0) & (if_h2 < 0)].min(initial=np.inf).item()
        is_beaten = ((np.minimum(if_h1, if_h2) >= 0) & (np.maximum(if_h1, if_h2) > 0)).any()
        ranges.append(None if is_beaten or low > high + NOISE else (low, max(low, high)))
    return ranges


def _switch(
    best: list[int], ranges: list[Range | None], log_odds: float | None
) -> tuple[float | None, list[int]]:
    """Return the further weight nearest 0 at which other actions are best, and those actions."""
    if best[1:]:
        return 0.0, best[1:]
    if log_odds is None or math.isinf(log_odds):
        return None, []
    distances = {
        action: min(span[0] - log_odds, span[1] - log_odds, key=abs)
        for action, span in enumerate(ranges)
        if span and action not in best
    }
    weight = min(distances.values(), key=abs, default=None)
    return weight, [a for a, distance in distances.items() if abs(distance - (weight or 0)) < NOISE]
