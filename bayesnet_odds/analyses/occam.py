"""Average against best fit: what a hypothesis pays for its unknown parameters."""

import contextlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Derived
from bayesnet_odds.analyses.result import ByName
from bayesnet_odds.engine import maximised
from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.inference.arguments import has_parameters, require_case
from bayesnet_odds.inference.d_separation import clusters
from bayesnet_odds.inference.joint import ends, problem_of
from bayesnet_odds.inference.logarithms import LN10, nan_to_none
from bayesnet_odds.inference.notes import finding_notes
from bayesnet_odds.inference.priors import zero_priors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.distributions import Distribution
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

SIDES = ("h1", "h2")


@dataclass(frozen=True, repr=False)
class Occam(Derived):
    """Average against best fit: the result of `occam`.

    ``weight = best_fit_weight + penalty_h1 - penalty_h2``. An undefined value is ``None``.

    Attributes
    ----------
    decomposition : Decomposition
        The decomposition of the same case.
    log10_best_likelihoods : tuple of float
        log10 of the likelihood at the best fit, under h1 and under h2.
    best_fit : mapping
        The value of each parameter there, under the keys ``"h1"`` and ``"h2"``.
    notes : tuple of str
        Sentences on how to read the result.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> bias = bo.Node("Bias", parents="Bent", parameter={"Bent=yes": "beta(1, 1)", "else": 0.5})
    >>> heads = bo.Node("Heads", parents="Bias", measurement="binomial(250, Bias)")
    >>> network = bo.Network([bo.Node("Bent"), bias, heads])
    >>> case = bo.Case(network, "Bent=yes", evidence={"Heads": 140})
    >>> found = bo.occam(case)
    >>> round(found.best_fit["h1"]["Bias"], 3), round(found.penalty_h1, 2)
    (0.56, -1.11)
    """

    FIELDS = "weight best_fit_weight penalty_h1 penalty_h2 best_fit notes"
    COLUMNS = ("name", "log10_likelihood", "log10_best_likelihood", "penalty")

    log10_best_likelihoods: tuple[float, float]
    best_fit: ByName[ByName[float | None]]
    notes: tuple[str, ...]

    @property
    def best_fit_weight(self) -> float | None:
        """log10 of the classical likelihood ratio."""
        return nan_to_none(self.log10_best_likelihoods[0] - self.log10_best_likelihoods[1])

    @property
    def log10_likelihoods(self) -> tuple[float, float]:
        """log10 of the average likelihood, under h1 and under h2."""
        return self.decomposition.log10_likelihood_h1, self.decomposition.log10_likelihood_h2

    @property
    def penalty_h1(self) -> float | None:
        """log10 of h1's average likelihood over its best, which is never above 0."""
        return nan_to_none(self.log10_likelihoods[0] - self.log10_best_likelihoods[0])

    @property
    def penalty_h2(self) -> float | None:
        """log10 of h2's average likelihood over its best, which is never above 0."""
        return nan_to_none(self.log10_likelihoods[1] - self.log10_best_likelihoods[1])

    @cached_property
    def widths(self) -> dict[float, float]:
        """The weight with every prior stretched about its centre, wherever that is allowed."""
        found = {}
        for stretch in (2.0 ** (np.arange(-14, 11) / 2)).tolist():
            with contextlib.suppress(Error):
                case = self.case.replace(network=_stretched(self.case.network, stretch))
                found[stretch] = decompose(case, memory=self.decomposition.memory).weight
        return found

    def _table(self) -> Iterable[Iterable[Any]]:
        likelihoods = self.log10_likelihoods, self.log10_best_likelihoods
        return zip(SIDES, *likelihoods, (self.penalty_h1, self.penalty_h2), strict=True)


def occam(case: Case, *, memory: float | None = None) -> Occam:
    r"""Set the Bayes factor beside the classical ratio of best fits.

    A Bayes factor averages the likelihood over each hypothesis's prior for its parameters. The
    classical likelihood ratio takes the best fit. The *penalty* of a hypothesis is log10 of its
    Occam factor,

    .. math::

        \frac{\int P(e \mid \theta, h) \, P(\theta \mid h) \, d\theta}
        {\max_\theta P(e \mid \theta, h)},

    which is smaller the more of its prior is spent on values that fit badly.

    Parameters
    ----------
    case : Case
        A case whose network has at least one parameter.
    memory : float, optional
        The budget in bytes; by default 2 GiB.

    Returns
    -------
    Occam
        Both ratios, each hypothesis's penalty, and the values that fit best.

    References
    ----------
    - MacKay, D. J. C. (2003). *Information Theory, Inference, and Learning Algorithms*, chapter
      28. Cambridge University Press.

    Examples
    --------
    After 140 heads in 250 spins, the best fit favours a bent coin, and the average a fair one.

    >>> import bayesnet_odds as bo
    >>> bias = bo.Node("Bias", parents="Bent", parameter={"Bent=yes": "beta(1, 1)", "else": 0.5})
    >>> heads = bo.Node("Heads", parents="Bias", measurement="binomial(250, Bias)")
    >>> network = bo.Network([bo.Node("Bent"), bias, heads])
    >>> case = bo.Case(network, "Bent=yes", evidence={"Heads": 140})
    >>> found = bo.occam(case)
    >>> round(10**found.weight, 3), round(10**found.best_fit_weight, 2)
    (0.477, 6.08)
    """
    require_case(case)
    counted = listing(list(case.network.unknowns), most=3) if case.network.unknowns else None
    if counted and not has_parameters(case.network):
        raise CaseError(
            f"the network has no parameter to fit, and the counts of {counted} are always averaged "
            "over; use decompose (explain), or uncertainty to see what they leave open"
        )
    if not has_parameters(case.network):
        raise CaseError(
            "the network has no parameter, so average and best fit are the same; use decompose "
            "(explain), or give a measurement a parent with a prior, as in parameter: beta(1, 1)"
        )
    result = decompose(case, memory=memory)
    tied = _tied(case)
    problems = [problem_of(case, zero_priors(case.network, h), h) for h in case.hypotheses]
    first, second = fits = [maximised(problem, ends(case), tied, memory) for problem in problems]
    # The best is never below the average, whatever the rounding.
    best = (
        max(first.log / LN10, result.log10_likelihood_h1),
        max(second.log / LN10, result.log10_likelihood_h2),
    )
    notes = [
        f"Under {side.upper()} the likelihood grows without bound, so there is no best fit."
        for side, value in zip(SIDES, best, strict=True)
        if value == math.inf
    ]
    if math.isinf(result.weight):
        notes.append("A hypothesis is ruled out whatever its parameters, so it has no penalty.")
    if counted:
        notes.append(f"The best fit too is averaged over the counts of {counted}.")
    nodes = case.network.nodes
    if unproven := [nodes[i].name for i in sorted({*first.unproven, *second.unproven})]:
        notes.append(
            f"The best fit of {listing(unproven, most=5)} is the best from many starts. It is not "
            "proven highest: they depend on each other, in too many ways to try them all."
        )
    parameters = {node.name: i for i, node in enumerate(nodes) if node.definition.is_parameter}
    h1, h2 = (ByName({name: fit.values.get(i) for name, i in parameters.items()}) for fit in fits)
    return Occam(result, best, ByName(h1=h1, h2=h2), (*notes, *finding_notes(case)))


def _tied(case: Case) -> list[set[int]]:
    """Return sets of variables, such that parameters in different ones are independent."""
    network = case.network
    readings = {name: f for name, f in case.given.items() if network[name].definition.is_measured}
    case = case.without_findings(readings.keys())
    case = case.replace(evidence={**readings, **case.evidence}, groups=None)
    families = [network.families[network.names[name]] for name in case.evidence]
    return [{i for step in cluster for i in families[step]} for cluster in clusters(case)]


def _stretched(network: Network, stretch: float) -> Network:
    def rewritten(node: Node) -> Node:
        rows = [_wider(row, stretch) if isinstance(row, Distribution) else row for row in node.rows]
        keyed = isinstance(node.written, Mapping)
        written = dict(zip(node.written, rows, strict=True)) if keyed else rows[0]
        return node.replace(parameter=written)

    nodes = [rewritten(node) if node.definition.is_parameter else node for node in network.nodes]
    return Network(nodes, network.constants)


def _wider(prior: Distribution, stretch: float) -> str:
    """Keep a prior's centre, and scale its spread; for a beta, as far as it is narrow."""
    name, (a, b) = prior.name, map(float, (1, *prior.arguments)[-2:])
    if name in ("normal", "lognormal"):
        return f"{name}({a!r}, {b * stretch!r})"
    if name == "uniform":
        centre, half = (a + b) / 2, (b - a) / 2 * stretch
        return f"uniform({centre - half!r}, {centre + half!r})"
    return f"{'beta' if name == 'beta' else 'gamma'}({a / stretch**2!r}, {b / stretch**2!r})"
