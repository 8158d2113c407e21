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
from bayesnet_odds.inference.active_paths import Paths, hypothesis_nodes
from bayesnet_odds.inference.arguments import discrete_nodes
from bayesnet_odds.inference.estimates import EXACT_NOTE, EXACT_SECONDS, Estimator
from bayesnet_odds.inference.logarithms import LN10, logits_of
from bayesnet_odds.inference.posteriors import Mixture, log_posteriors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import candidates, listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import power10


@dataclass(frozen=True, repr=False)
class Posteriors(Result, Mapping[str, ByName[float | None]]):
    """``result[node][state]`` is a probability, or ``None`` if it rests on a missing prior."""

    COLUMNS = ("node", "state", "probability")
    TEXT_COLUMNS = ("node", "state")

    case: Case
    log10_probabilities: ByName[tuple[float, ...] | None]
    notes: tuple[str, ...]
    samples: int | None = None  # the draws, if asked for; 0 if the exact answer needed none

    def __getitem__(self, node: str) -> ByName[float | None]:
        logs, states = self.log10_probabilities[node], self.case.network[node].states
        return ByName(zip(states, map(power10, logs or [None] * len(states)), strict=True))

    def get(self, node: str, default: Any = None) -> Any:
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
    """Return P(state | evidence, given) for `nodes`, by default all of them.

    A case's `prior_odds` count, so the hypothesis gets the same posterior as in `decompose`.
    With `samples`, they are estimates from that many draws, unless the exact answer is cheap.

    Examples
    --------
    >>> from bayesnet_odds import Node
    >>> wet = Node("Wet", parents=["Rain"], table={"Rain=yes": 0.9, "else": 0.1})
    >>> case = Case(Network([Node("Rain", table=0.2), wet]), evidence={"Wet": "yes"})
    >>> round(query(case)["Rain"]["yes"], 4)
    0.6923
    """
    case = case_or_network if isinstance(case_or_network, Case) else Case(case_or_network)
    network = case.network
    names = [node.name for node in network.nodes if node.is_discrete]
    names = names if nodes is None else discrete_nodes(network, nodes)
    estimator = None if samples is None else Estimator(samples, seed, memory)
    chain = None
    if estimator:
        exact = within(EXACT_SECONDS, lambda: query(case, names, memory=memory))
        if exact is not None:
            return replace(exact, notes=(EXACT_NOTE, *exact.notes), samples=0)
        if case.h1 is not None and isinstance(case.prior_odds, float):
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
    return Posteriors(case, ByName(logs), tuple(dict.fromkeys(notes)), samples)


def stated_mixture(
    case: Case, memory: float | None, chain: Decomposition | None = None
) -> tuple[Mixture, set[str], list[str]]:
    """Return the events to condition on with their log probabilities, and what is left open."""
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
