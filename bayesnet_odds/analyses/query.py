"""The posterior probability of every state of some nodes, from one backward pass."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.result import ByName, Result
from bayesnet_odds.engine import within
from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.inference.active_paths import Paths, hypothesis_nodes
from bayesnet_odds.inference.arguments import discrete_nodes
from bayesnet_odds.inference.averages import Averager, has_draws
from bayesnet_odds.inference.estimates import EXACT_NOTE, EXACT_SECONDS, Estimator
from bayesnet_odds.inference.logarithms import LN10, log_shares, logits_of
from bayesnet_odds.inference.posteriors import (
    Mixture,
    has_probability,
    log10_likelihood,
    log_joints,
    missing_tables,
    mixed,
    mixture_at,
)
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import candidates, listing, match
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import power10

_SIDES = ("h1", "h2")


class _Options(NamedTuple):
    memory: float | None
    samples: int | None
    seed: int


@dataclass(frozen=True, repr=False)
class Posteriors(Result, Mapping[str, ByName[float | None]]):
    """The probability of each state of some nodes: the result of `query`.

    It is a read-only mapping. ``result[node][state]`` is P(state | evidence, given), or ``None``
    if that rests on a missing or unknown prior.

    Attributes
    ----------
    case : Case
        The case that was asked about.
    log10_probabilities : mapping
        For each node, log10 of the probabilities of its states in order, or ``None``.
    notes : tuple of str
        Sentences on how to read the result.
    samples : int or None
        The number of draws, if any were asked for; 0 if the exact answer needed none.
    log10_evidence : float or None
        log10 of P(evidence | given), which is a density if there are readings. It is ``None`` if
        it rests on a missing prior, if only a ratio is known for a finding, or in an estimate.
    hypothesis : str or None
        ``"h1"`` or ``"h2"`` in a result of `under`, where everything is also given that.
    sides : tuple of Posteriors
        The results under h1 and h2, where a prior is missing and they say more. Views show them.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> illness = bo.Node("Illness", ["cold", "flu", "none"], table=[0.2, 0.1, 0.7])
    >>> fever = bo.Node("Fever", parents="Illness", table=[[0.2, 0.8], [0.9, 0.1], [0.1, 0.9]])
    >>> case = bo.Case(bo.Network([illness, fever]), evidence={"Fever": "yes"})
    >>> {state: round(p, 6) for state, p in bo.query(case)["Illness"].items()}
    {'cold': 0.2, 'flu': 0.45, 'none': 0.35}
    """

    COLUMNS = ("node", "state", "probability")
    TEXT_COLUMNS = ("node", "state")

    case: Case
    log10_probabilities: ByName[tuple[float, ...] | None]
    notes: tuple[str, ...]
    samples: int | None = None
    log10_evidence: float | None = None
    hypothesis: str | None = None
    sides: tuple["Posteriors", ...] = ()
    _options: _Options = field(default=_Options(None, None, 0), compare=False)

    def under(self, hypothesis: str) -> "Posteriors":
        """Return the same table if one hypothesis is true. That needs no prior for it.

        Parameters
        ----------
        hypothesis : {"h1", "h2"}
            The hypothesis to take as true.

        Returns
        -------
        Posteriors
            P(state | evidence, given, hypothesis), which is ``None`` if the findings rule the
            hypothesis out. Its `log10_evidence` is log10 P(evidence | given, hypothesis).

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> contact = bo.Node("Contact", parents="Guilty", table={"Guilty=yes": 0.9, "else": 0.1})
        >>> fibres = bo.Node("Fibres", parents="Contact", table={"Contact=yes": 0.6, "else": 0.1})
        >>> network = bo.Network([bo.Node("Guilty"), contact, fibres])
        >>> result = bo.query(bo.Case(network, "Guilty=yes", evidence={"Fibres": "yes"}))
        >>> [round(result.under(h)["Contact"]["yes"], 3) for h in ("h1", "h2")]
        [0.982, 0.4]
        """
        side = _SIDES.index(match(hypothesis, _SIDES, "a hypothesis", CaseError))
        if self.sides:
            return self.sides[side]
        return _answer(self.case, list(self), self._options, side)

    def __getitem__(self, node: str) -> ByName[float | None]:
        logs, states = self.log10_probabilities[node], self.case.network[node].states
        return ByName(zip(states, map(power10, logs or [None] * len(states)), strict=True))

    def get(self, node: str, default: Any = None) -> Any:
        """Return a node's probabilities, or `default` if it was not asked about."""
        return self[node] if len(candidates(node, self)) == 1 else default

    def __contains__(self, node: object) -> bool:
        return node in self.log10_probabilities

    def __iter__(self) -> Iterator[str]:
        return iter(self.log10_probabilities)

    def __len__(self) -> int:
        return len(self.log10_probabilities)

    def logits(self, node: str) -> list[float] | None:
        """Return log10 of each state's odds, which tell nearly sure from sure."""
        logs = self.log10_probabilities[node]
        return None if logs is None else logits_of(logs)

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--format json`` prints."""
        return {node: dict(states) for node, states in self.items()}

    def columns(self) -> list[str]:
        """Return the keys of `records`, with ``under_h1`` and ``under_h2`` if there are `sides`."""
        return [*self.COLUMNS, *(f"under_{side.hypothesis}" for side in self.sides)]

    def _table(self) -> Iterable[Iterable[Any]]:
        for node in self:
            tables = [result[node] for result in (self, *self.sides)]
            for state in tables[0]:
                yield node, state, *(table[state] for table in tables)


def query(
    case_or_network: Case | Network | Any,
    nodes: str | Iterable[str] | None = None,
    *,
    memory: float | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> Posteriors:
    r"""Return the probability of each state of some nodes, given all the findings.

    .. math:: P(x \mid e) = \frac{P(x, e)}{P(e)}

    One pass forward and one back give this for every node at once. A case's ``prior_odds`` count,
    so the hypothesis gets the same posterior as in `decompose`. With no prior, the probabilities
    under each hypothesis are still known: see `Posteriors.under`.

    Parameters
    ----------
    case_or_network : Case or Network
        A case, which needs no hypotheses; or a network, for its probabilities with no findings.
    nodes : str or list of str, optional
        The nodes to ask about; by default all the discrete ones.
    memory : float, optional
        The budget in bytes; by default 2 GiB.
    samples : int, optional
        Unless the exact answer is cheap, estimate it from this many draws.
    seed : int, default 0
        The seed of those draws.

    Returns
    -------
    Posteriors
        A mapping from node to state to probability, with the probability of the evidence.

    Raises
    ------
    ImpossibleEvidenceError
        If the findings have probability 0.

    References
    ----------
    - Darwiche, A. (2003). A differential approach to inference in Bayesian networks. *Journal of
      the ACM* 50, 280-305.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> illness = bo.Node("Illness", ["cold", "flu", "none"], table=[0.2, 0.1, 0.7])
    >>> fever = bo.Node("Fever", parents="Illness", table=[[0.2, 0.8], [0.9, 0.1], [0.1, 0.9]])
    >>> case = bo.Case(bo.Network([illness, fever]), evidence={"Fever": "yes"})
    >>> round(bo.query(case)["Illness"]["flu"], 6)
    0.45
    """
    case = case_or_network if isinstance(case_or_network, Case) else Case(case_or_network)
    network = case.network
    names = [node.name for node in network.nodes if node.is_discrete]
    names = names if nodes is None else discrete_nodes(network, nodes)
    return _answer(case, names, _Options(memory, samples, seed))


def _answer(case: Case, names: list[str], options: _Options, side: int | None = None) -> Posteriors:
    """Answer exactly if that is possible, and cheap where samples are allowed; or else estimate."""

    def work(estimator: Estimator | None = None) -> Posteriors:
        if side is None:
            return _posteriors(case, names, options, estimator)
        return _under(case, side, names, options, estimator)

    memory, samples, seed = options
    try:
        if samples is None:
            return work()
        estimator = Estimator(samples, seed, memory)
        if (exact := within(EXACT_SECONDS, work)) is not None:
            return replace(exact, notes=(EXACT_NOTE, *exact.notes), samples=0)
        return work(estimator)
    except TooLargeError:
        if not has_draws(case, names):
            raise
    return work(Averager(seed, memory))


def _posteriors(
    case: Case, names: list[str], options: _Options, estimator: Estimator | None
) -> Posteriors:
    memory, chain = options.memory, None
    if case.h1 is not None and isinstance(case.prior_odds, float):
        samples = options.samples if estimator else None
        chain = decompose(case, memory=memory, samples=samples, seed=options.seed)
    mixture, undetermined, notes = stated_mixture(case, memory, chain)
    joints = [log_joints(case, event, names, memory, estimator=estimator) for event, _ in mixture]
    logs = _log10_probabilities(case, mixture, joints, names, memory, estimator, undetermined)
    notes += _prior_notes(case, mixture, names)
    sides: tuple[Posteriors, ...] = ()
    if case.h1 is not None and (unknown := [name for name in names if logs[name] is None]):
        try:
            sides = tuple(_under(case, side, names, options, estimator) for side in (0, 1))
        except (CaseError, TooLargeError) as error:  # which must not cost the rest of the answer
            notes.append(f"The probabilities under each hypothesis are left out: {error.message}.")
        known = [side.log10_probabilities[name] for side in sides for name in unknown]
        if not any(known):
            sides = ()
        elif all(known):
            notes = ["The probability of H1 is left open, so each hypothesis has its own column."]
    notes += _estimate_notes(estimator if names else None, chain)
    notes += [_ruled_out(i) for i, side in enumerate(sides) if _ruled_out(i) in side.notes]
    evidence = None if estimator else _log10_evidence(case, joints[0], chain, memory)
    draws = estimator.draws if estimator else None
    return Posteriors(case, logs, tuple(notes), draws, evidence, None, sides, options)


def _under(
    case: Case, side: int, names: list[str], options: _Options, estimator: Estimator | None
) -> Posteriors:
    event, memory = case.hypotheses[side], options.memory
    mixture: Mixture = [(event, 0.0)]
    joints = log_joints(case, event, names, memory, estimator=estimator)
    logs: ByName[tuple[float, ...] | None]
    if joints and joints[0].max() == -np.inf:
        logs, notes = ByName(dict.fromkeys(names)), [_ruled_out(side)]
    else:
        logs = _log10_probabilities(case, mixture, [joints], names, memory, estimator, set())
        notes = [
            *_estimate_notes(estimator if names else None),
            *_prior_notes(case, mixture, names),
        ]
    evidence = None if estimator else log10_likelihood(case, event, memory)
    draws = estimator.draws if estimator else None
    return Posteriors(case, logs, tuple(notes), draws, evidence, _SIDES[side], (), options)


def _ruled_out(side: int) -> str:
    return f"The findings rule out H{side + 1}, so nothing has a probability under it."


def _log10_probabilities(
    case: Case,
    mixture: Mixture,
    joints: list[list[Array]],
    names: list[str],
    memory: float | None,
    estimator: Estimator | None,
    undetermined: set[str],
) -> ByName[tuple[float, ...] | None]:
    """Mix the joints. A node has none if it is `undetermined`, or needs a missing table."""
    network = case.network
    for event, _ in mixture if network.without_prior else ():
        paths = Paths(network, case.findings, event)
        undetermined = undetermined | paths.reached(network.without_prior)
    totals = mixed(case, mixture, joints, memory, estimator)
    return ByName(
        (name, None if name in undetermined else tuple(np.minimum(total / LN10, 0).tolist()))
        for name, total in zip(names, totals, strict=True)
    )


def _prior_notes(case: Case, mixture: Mixture, names: list[str]) -> list[str]:
    roots = missing_tables(case, mixture, names)
    if not roots:
        return []
    return [f"Some probabilities depend on {listing(list(dict.fromkeys(roots)))}, with no table."]


def _estimate_notes(estimator: Estimator | None, chain: Decomposition | None = None) -> list[str]:
    if estimator is None:
        return []
    # A probability moves by at most a quarter of the change in its natural log odds.
    error = math.hypot(estimator.error, chain.standard_error * LN10 / 4 if chain else 0)
    return [
        f"These are estimates from {estimator.draws:,} draws. "
        f"Their standard errors are up to about {100 * error:.2g}%."
    ]


def _log10_evidence(
    case: Case, joints: list[Array], chain: Decomposition | None, memory: float | None
) -> float | None:
    """Return log10 P(evidence | given), in which a case's own prior odds count."""
    if chain and chain.prior_logit is not None:
        if chain.samples or not all(has_probability(case, event) for event in case.hypotheses):
            return None
        priors = log_shares(chain.prior_logit)
        likelihoods = np.array([chain.log10_likelihood_h1, chain.log10_likelihood_h2]) * LN10
        return float(np.logaddexp.reduce(priors + likelihoods) / LN10)
    if case.prior_odds is not None and case.h1 is not None:  # and they leave P(h1) open
        moved = Paths(case.network, case.given).reached(hypothesis_nodes(case))
        if not moved.isdisjoint(case.evidence):
            return None
    if joints and case.evidence and not (chain or case.given) and has_probability(case):
        return float(np.logaddexp.reduce(joints[0]) / LN10)  # which saves a pass
    return log10_likelihood(case, None, memory)


def stated_mixture(
    case: Case, memory: float | None, chain: Decomposition | None = None
) -> tuple[Mixture, set[str], list[str]]:
    """Return the hypotheses, each with ln of its posterior under the case's own prior odds.

    With no such odds, the mixture is the network as it is. Also returns the nodes whose
    probabilities the odds leave open, and a note on those.
    """
    if case.prior_odds is None or case.h1 is None:
        return [(None, 0.0)], set(), []
    logit = None
    if case.prior_odds != "unknown":
        logit = (chain or decompose(case, memory=memory)).posterior_logit
    if logit is None:
        moved = Paths(case.network, case.findings).reached(hypothesis_nodes(case))
        note = "The case leaves the probability of H1 open, and so all that depends on it."
        return [(None, 0.0)], moved, [note]
    return mixture_at(case, logit), set(), []
