"""The posterior probability of every state of some nodes, from one backward pass."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.result import ByName, Result
from bayesnet_odds.engine import within
from bayesnet_odds.errors import TooLargeError
from bayesnet_odds.inference.active_paths import Paths, hypothesis_nodes
from bayesnet_odds.inference.arguments import discrete_nodes
from bayesnet_odds.inference.averages import Averager, has_draws
from bayesnet_odds.inference.estimates import EXACT_NOTE, EXACT_SECONDS, Estimator
from bayesnet_odds.inference.logarithms import LN10, logits_of
from bayesnet_odds.inference.posteriors import Mixture, log_posteriors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import candidates, listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import power10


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

    def _table(self) -> Iterable[Iterable[Any]]:
        return [(node, *item) for node, states in self.items() for item in states.items()]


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
    so the hypothesis gets the same posterior as in `decompose`.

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
        A mapping from node to state to probability.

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
    try:
        if samples is None:
            return _posteriors(case, names, memory)
        estimator = Estimator(samples, seed, memory)
        if (exact := within(EXACT_SECONDS, lambda: _posteriors(case, names, memory))) is not None:
            return replace(exact, notes=(EXACT_NOTE, *exact.notes), samples=0)
        return _posteriors(case, names, memory, estimator, samples, seed)
    except TooLargeError:
        if not has_draws(case, names):
            raise
    return _posteriors(case, names, memory, Averager(seed, memory), samples, seed)


def _posteriors(
    case: Case,
    names: list[str],
    memory: float | None,
    estimator: Estimator | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> Posteriors:
    network, chain = case.network, None
    if estimator and case.h1 is not None and isinstance(case.prior_odds, float):
        chain = decompose(case, memory=memory, samples=samples, seed=seed)
    mixture, undetermined, notes = stated_mixture(case, memory, chain)
    total = log_posteriors(case, mixture, names, memory, estimator=estimator)
    if estimator and names:
        # A probability moves by at most a quarter of the change in its natural log odds.
        error = math.hypot(estimator.error, chain.standard_error * LN10 / 4 if chain else 0)
        notes.append(
            f"These are estimates from {estimator.draws:,} draws. "
            f"Their standard errors are up to about {100 * error:.2g}%."
        )
    for event, _ in mixture:
        if network.without_prior:
            paths = Paths(network, {**case.given, **case.evidence}, event)
            undetermined |= paths.reached(network.without_prior)
            if roots := paths.missing_priors(network.without_prior, names):
                notes.append(f"Some probabilities depend on {listing(roots)}, with no table.")
    logs = {
        name: None if name in undetermined else tuple(np.minimum(sum_ / LN10, 0).tolist())
        for name, sum_ in zip(names, total, strict=True)
    }
    draws = estimator.draws if estimator else None
    return Posteriors(case, ByName(logs), tuple(dict.fromkeys(notes)), draws)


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
        moved = Paths(case.network, {**case.given, **case.evidence}).reached(hypothesis_nodes(case))
        note = "The case leaves the probability of H1 open, and so all that depends on it."
        return [(None, 0.0)], moved, [note]
    logs = -np.logaddexp(0, [-logit * LN10, logit * LN10])
    mixture = zip(case.hypotheses, logs.tolist(), strict=True)
    return [(event, share) for event, share in mixture if share > -math.inf], set(), []
