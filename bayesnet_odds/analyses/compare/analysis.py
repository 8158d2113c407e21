"""Weigh the same findings under two models, and trace the gap to what differs between them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesnet_odds.analyses.compare.changes import Mixer
from bayesnet_odds.analyses.compare.comparison import Comparison, Difference
from bayesnet_odds.analyses.compare.shares import EXACT_UP_TO, SAMPLED_UP_TO, Mixtures
from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.inference.arguments import as_list, require_case, whole_number
from bayesnet_odds.inference.logarithms import LN10, log_shares, nan_to_none
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.network import Network


def compare(
    a: Case,
    b: Case | Network | Any,
    *,
    names: Sequence[str] | None = None,
    seed: int = 0,
    memory: float | None = None,
) -> Comparison:
    r"""Weigh the same findings under two models, and say which differences make the gap.

    The two may be the sides of a dispute, or a model before and after a change. Let :math:`w(S)`
    be the weight when a set :math:`S` of the :math:`n` constants and nodes that differ is taken
    from B, and all else from A. Difference :math:`k` moves the weight by
    :math:`w(\{k\}) - w(\emptyset)` alone. Its share of the gap is the Shapley value

    .. math::

        \phi_k = \sum_{S \not\ni k} \frac{|S|! \, (n - |S| - 1)!}{n!} \, [w(S \cup \{k\}) - w(S)].

    Shares are exact for up to 10 differences. For up to 100 they are estimated from random orders,
    each with a standard error. Past that, only the changes alone are given.

    Parameters
    ----------
    a : Case
        The first model, with the hypotheses and the findings.
    b : Case or Network
        The second. If it has no hypotheses, or no findings, it takes A's.
    names : pair of str, optional
        What to call the two, such as ``("Prosecution", "Defence")``.
    seed : int, default 0
        The seed of the random orders.
    memory : float, optional
        The budget in bytes; by default 2 GiB.

    Returns
    -------
    Comparison

    Raises
    ------
    CaseError
        If the two cases have different findings.

    References
    ----------
    - Shapley, L. S. (1953). A value for n-person games. *Contributions to the Theory of Games* II,
      307-317.
    - Kass, R. E. and Raftery, A. E. (1995). Bayes factors. *Journal of the American Statistical
      Association* 90, 773-795.

    Examples
    --------
    B thinks the test less sensitive, and more often wrong.

    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="User", table={"User=yes": "hit", "else": "error"})
    >>> network = bo.Network([bo.Node("User", table=0.005), test], {"hit": 0.9, "error": 0.001})
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> found = bo.compare(case, network.with_constants({"hit": 0.45, "error": 0.01}))
    >>> [(each.name, round(10**each.share, 6)) for each in found.differences]
    [('error', 0.1), ('hit', 0.5)]
    """
    require_case(a)
    rng = np.random.default_rng(whole_number(seed, "seed"))
    first = decompose(a, memory=memory)
    try:
        own = completed(b if isinstance(b, Case) else Case(b), a)
        _require_same_findings(a, own)
        b = own.replace(evidence=a.evidence, groups=a.groups)
        second = decompose(b, memory=memory)
    except Error as error:
        error.keys = ()  # they are places in B, and would be looked for in A's file
        raise error.under(context="under B") from None
    notes = []
    if list(own.steps.items()) != list(a.steps.items()):
        notes.append(
            "B's findings are put in A's order and groups, which leaves its total as it is."
        )
    mixer = Mixer(a.network, b.network)
    obstacle = mixer.obstacle() if a.hypotheses == b.hypotheses else "their hypotheses differ"
    differences: list[Difference] = []
    if obstacle:
        notes.append(f"The models cannot be mixed, as {obstacle}, so the gap is not shared out.")
    elif mixer.changes:
        mixtures = Mixtures(a, mixer, (first.weight, second.weight), memory)
        differences = _differences(mixtures, rng, notes)
    if not obstacle and (unshared := mixer.unshared()):
        notes.append(
            f"Only one of the models has {listing(unshared, most=5)}. "
            "Any effect is counted with the differences that use it."
        )
    ranked = sorted(range(len(differences)), key=lambda i: _size(differences[i]), reverse=True)
    return Comparison(
        first,
        second,
        tuple(differences[i] for i in ranked),
        _model_weight(a, first, second, notes),
        _names(names, a, b),
        (*notes, *_notes_of_sides(first, second)),
        tuple(mixer.changes[i] for i in ranked),
    )


def completed(b: Case, a: Case) -> Case:
    """Give B the hypotheses of A if it has none, and likewise the findings."""
    taken: dict[str, Any] = {}
    if b.h1 is None:
        odds = a.prior_odds if b.prior_odds is None else b.prior_odds
        scale = a.scale if b.scale == "jeffreys" else b.scale
        taken |= {"h1": a.h1, "h2": a.h2, "prior_odds": odds, "scale": scale}
    if not b.evidence:
        taken |= {"evidence": a.evidence, "groups": a.groups, "given": b.given or a.given}
    return b.replace(**taken)


def _require_same_findings(a: Case, b: Case) -> None:
    for key, ours, theirs in (("evidence", a.evidence, b.evidence), ("given", a.given, b.given)):
        if nodes := [node for node in {**ours, **theirs} if ours.get(node) != theirs.get(node)]:
            raise CaseError(
                f"{key} differs from A's on {listing(nodes, most=5)}; "
                "give both the same findings, or give B none"
            )


def _differences(
    mixtures: Mixtures, rng: np.random.Generator, notes: list[str]
) -> list[Difference]:
    count, alone = mixtures.count, mixtures.alone()
    shares, errors = np.full(count, math.nan), np.zeros(count)
    if count > SAMPLED_UP_TO:
        notes.append(
            f"There are {count:,} differences, and the gap is shared among at most "
            f"{SAMPLED_UP_TO}, so only the effect of each alone is given."
        )
    elif not mixtures.fault and count <= EXACT_UP_TO:
        shares = mixtures.exact_shares()
    elif not mixtures.fault:
        shares, errors = mixtures.sampled_shares(rng)
    if mixtures.fault:
        shares[:] = math.nan
        notes.append(f"The gap cannot be shared out: {mixtures.fault}.")
    elif EXACT_UP_TO < count <= SAMPLED_UP_TO:
        notes.append(
            f"The shares are estimates from random orders, as there are more than {EXACT_UP_TO} "
            "differences. They still make up the whole gap."
        )
    if mixtures.has_estimates:
        notes.append("The effects of the differences rest on weights that are estimates.")
    errors[np.isnan(shares)] = math.nan
    columns = ([nan_to_none(x) for x in numbers.tolist()] for numbers in (alone, shares, errors))
    rows = zip(mixtures.mixer.changes, *columns, strict=True)
    return [Difference(c.name, by_itself, share, e, c.kind) for c, by_itself, share, e in rows]


def _size(difference: Difference) -> tuple[float, float]:
    """Rank by share, and then by the effect alone. One that has none is the most drastic."""
    alone = math.inf if difference.alone is None else abs(difference.alone)
    return round(abs(difference.share or 0), 12), round(alone, 12)


def _model_weight(case: Case, a: Decomposition, b: Decomposition, notes: list[str]) -> float | None:
    for name in case.evidence:
        ours, theirs = a.case.network[name], b.case.network[name]
        is_ratio = ours.definition.is_ratio or theirs.definition.is_ratio
        if is_ratio and (ours.kind, ours.rows) != (theirs.kind, theirs.rows):
            notes.append(
                f"Only a ratio is known for {name}, and it differs, "
                "so the models are not weighed against each other."
            )
            return None
    first, second = _log10_evidence(case, a), _log10_evidence(case, b)
    if first is None or second is None:
        notes.append("A prior is missing, so the models are not weighed against each other.")
        return None
    return nan_to_none(first - second)


def _log10_evidence(case: Case, result: Decomposition) -> float | None:
    """Return log10 P(evidence | given), with the case's prior odds if it states them."""
    has_lost_findings = len(result.case.evidence) < len(case.evidence)  # on roots with no table
    if result.prior_logit is None or has_lost_findings:
        return None
    if result.case.prior_odds is None:
        totals = result._rows.total.tolist()
        return float(totals[-1] - totals[0])
    priors = log_shares(result.prior_logit)
    likelihoods = np.array([result.log10_likelihood_h1, result.log10_likelihood_h2]) * LN10
    return float(np.logaddexp.reduce(priors + likelihoods) / LN10)


def _names(names: object, a: Case, b: Case) -> tuple[str, str]:
    if names is None:
        return "The first model", b.title if b.title and b.title != a.title else "The second model"
    if len(pair := as_list(names)) != 2:
        raise CaseError(f'names is {shown(names)}; give two, as in ("Prosecution", "Defence")')
    return str(pair[0]), str(pair[1])


def _notes_of_sides(a: Decomposition, b: Decomposition) -> list[str]:
    return [
        *[note if note in b.notes else f"Under A: {note}" for note in a.notes],
        *[f"Under B: {note}" for note in b.notes if note not in a.notes],
    ]
