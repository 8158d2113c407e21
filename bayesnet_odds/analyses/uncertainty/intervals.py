"""Intervals for the weights, from how many observations each row rests on."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition, Derived
from bayesnet_odds.analyses.uncertainty.draws import UNSEEN_WEIGHT, Samples
from bayesnet_odds.engine.resources.allowance import paced
from bayesnet_odds.engine.resources.memory import room_left
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.arguments import whole_number
from bayesnet_odds.inference.joint import chain
from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.inference.notes import Advised, constant_words, nodes_words, subject_words
from bayesnet_odds.inference.versions import Versions, relevant_variables
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array, FrozenList
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.numbers import parse_number

LEVEL = 0.9
MOST_DRAWS = 10**6
_MOST_NAMED = 3
_BYTES_PER_WEIGHT = 64  # of one step in one draw, with the copies made on the way to a quantile
_ADVICE = Advised(
    "There are no intervals, as no node that bears on the case says how many observations its "
    "rows rest on.",
    "Add sample_size to some, or learn them with fit.",
)


class Interval(NamedTuple):
    """A step's weight in the chain, with the ends of its interval.

    Attributes
    ----------
    name : str
        The node or group.
    weight : float or None
        Its weight with the tables as they are written.
    low, high : float or None
        The ends of the interval, which always holds that weight; ``None`` if there is none.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="Ill", table=[[0.8, 0.2], [0.2, 0.8]], sample_size=100)
    >>> case = bo.Case(bo.Network([bo.Node("Ill"), test]), "Ill=yes", evidence={"Test": "yes"})
    >>> (step,) = bo.uncertainty(case).steps
    >>> step.name, round(step.low, 1), round(step.high, 1)
    ('Test', 0.5, 0.8)
    """

    name: str
    weight: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, repr=False)
class Uncertainty(Derived):
    """Equal-tailed intervals for the weights: the result of `uncertainty`.

    Attributes
    ----------
    decomposition : Decomposition
        The decomposition of the same case.
    level : float
        The share of the draws that an interval holds.
    draws : int
        How many versions of the tables were asked for.
    low, high : float or None
        The interval of the total weight; ``None`` if no node that matters has a sample size.
    steps : tuple of Interval
        The interval of each step's weight.
    covered : list of str
        The nodes whose tables were drawn, and the constants with counts. All else was held fixed.
    notes : tuple of str
        Sentences on how to read the result.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="Ill", table=[[0.8, 0.2], [0.2, 0.8]], sample_size=100)
    >>> case = bo.Case(bo.Network([bo.Node("Ill"), test]), "Ill=yes", evidence={"Test": "yes"})
    >>> found = bo.uncertainty(case, level="95%")
    >>> found.level, found.covered
    (0.95, ['Test'])
    """

    FIELDS = "weight low high level draws steps covered notes"
    COLUMNS = Interval._fields

    level: float
    draws: int
    low: float | None
    high: float | None
    steps: tuple[Interval, ...]
    covered: FrozenList[str]
    notes: tuple[str, ...]

    def _table(self) -> Iterable[Iterable[Any]]:
        return self.steps


def uncertainty(
    case: Case,
    *,
    level: float | str = LEVEL,
    draws: int = 4000,
    seed: int = 0,
    memory: float | None = None,
) -> Uncertainty:
    """Give intervals for the weights, from how many observations the tables rest on.

    Each row of a node with a ``sample_size`` is drawn from a Dirichlet distribution around its
    counts, and the case is weighed again for each draw. The intervals are quantiles of those
    weights. They take the graph, and the tables with no sample size, as exact.

    A number that is too small for its sample is named in the notes. A state that was never seen
    may be impossible or merely rare, so one end of an interval can be infinite. A constant is
    drawn once for all its rows: from its own counts, or else on the least sample among them.

    The stated factor already averages over such constants. An interval shows what the factor might
    be if they were known exactly, and so how much a larger study could change it.

    Parameters
    ----------
    case : Case
        The network, the two hypotheses and the findings.
    level : float or str, default 0.9
        The share of the draws that an interval holds, such as ``0.95`` or ``"95%"``.
    draws : int, default 4000
        How many versions of the tables to draw.
    seed : int, default 0
        The seed of the draws.
    memory : float, optional
        The budget in bytes; by default 2 GiB.

    Returns
    -------
    Uncertainty
        An interval for the total weight, and one for each step.

    References
    ----------
    - Van Allen, T., Singh, A., Greiner, R. and Hooper, P. (2008). Quantifying the uncertainty of a
      belief net response: Bayesian error-bars for belief net inference. *Artificial Intelligence*
      172, 483-513.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="Ill", table=[[0.8, 0.2], [0.2, 0.8]], sample_size=100)
    >>> case = bo.Case(bo.Network([bo.Node("Ill"), test]), "Ill=yes", evidence={"Test": "yes"})
    >>> found = bo.uncertainty(case)
    >>> [round(10**weight) for weight in (found.low, found.weight, found.high)]
    [3, 4, 6]
    """
    share = float(parse_number(level, CaseError))
    if not 0 < share < 1:
        raise CaseError(f"the level {shown(level)} is not between 0 and 1; write 0.9, or 90%")
    draws = whole_number(draws, "draws", 2, MOST_DRAWS)
    rng = np.random.default_rng(whole_number(seed, "seed"))
    result = decompose(case, memory=memory)
    case, network = result.case, case.network
    variables = relevant_variables(case)
    owner = {i: network.nodes[network.variables[i].node] for i in variables}
    counted = [i for i in variables if owner[i].sample_size is not None]
    samples = Samples(case, counted)
    if not samples.varied:
        return without_intervals(result, _averaged_note(samples) or _ADVICE, share, draws)
    kept = _BYTES_PER_WEIGHT * draws * (len(case.steps) + 1)
    room = room_left(memory, kept, f"keeping {draws:,} draws", ", or ask for fewer (--draws)")
    drawn = network.unknowns.keys() - samples.averaged
    versions = Versions(case, samples.varied, chain(case), room, draws, drawn)
    starts, parts = range(0, draws, versions.at_once), []
    for start in paced(track(starts, "Drawing tables"), len(starts)):
        stop = min(start + versions.at_once, draws)
        lines, values = samples.draw(start, stop, rng)
        parts.append(versions.weights(lines, stop - start, values))
    stated = np.array([result.weight, *(step.weight for step in result.steps)], dtype=float)
    weights = _total_and_steps(np.concatenate(parts, axis=1), stated, samples.has_unseen)
    (low, high), *rows = [list(map(nan_to_none, pair)) for pair in _ends(weights, stated, share)]
    steps = [Interval(s.name, s.weight, a, b) for s, (a, b) in zip(result.steps, rows, strict=True)]
    sampled = list(dict.fromkeys(owner[i].name for i in counted))
    covered = FrozenList([*sampled, *(n for n in samples.users if n not in samples.constants)])
    notes = _notes(samples, sampled, [node.name for node in owner.values()])
    return Uncertainty(result, share, draws, low, high, tuple(steps), covered, notes)


def without_intervals(result: Decomposition, reason: str, level: float, draws: int) -> Uncertainty:
    """Return the weights alone, with the reason why they have no intervals."""
    steps = tuple(Interval(step.name, step.weight, None, None) for step in result.steps)
    return Uncertainty(result, level, draws, None, None, steps, FrozenList(), (reason,))


def _notes(samples: Samples, covered: list[str], nodes: list[str]) -> tuple[str, ...]:
    fixed = [name for name in dict.fromkeys(nodes) if name not in covered]
    network = samples.case.network
    drawn = [constant_words(network, name) for name in samples.users]
    drawn += [subject_words(network[name]) for name in covered]
    rest = f", and take the other numbers of {nodes_words(network, fixed, most=5)} as exact"
    notes = [f"The intervals cover {listing(drawn, most=5)}{rest if fixed else ''}."]
    if samples.users.keys() & network.unknowns:
        notes.append(
            "An interval is of the factor as it would be if those numbers were known exactly. The "
            "factor itself already averages over each constant, and needs no further allowance "
            "for it."
        )
    if averaged := _averaged_note(samples):
        notes.append(averaged)
    if rare := list(itertools.islice(samples.rare_numbers(), _MOST_NAMED + 1)):
        named = [*rare[:_MOST_NAMED], "others"] if len(rare) > _MOST_NAMED else rare
        notes.append(
            f"Too small for its sample: {listing(named)}. A sample shows only that such a number "
            "is small, and not how small."
        )
    return tuple(notes)


def _averaged_note(samples: Samples) -> str | None:
    if not samples.averaged:
        return None
    return f"No interval covers {listing(samples.averaged, most=3)}, which a distribution names."


def _total_and_steps(totals: Array, stated: Array, has_unseen: bool) -> Array:
    """Return each draw's total and steps: infinite where they rest on a state never seen."""
    with np.errstate(invalid="ignore"):  # after an exclusion, in every draw alike
        weights = np.vstack([totals[-1], np.diff(totals, axis=0)])
    if not has_unseen:
        return weights
    shifts = weights - np.where(np.isfinite(stated), stated, 0)[:, None]
    zeros = np.round(np.where(np.isfinite(shifts), shifts, 0) / UNSEEN_WEIGHT)
    zeros[0] = zeros[1:].sum(axis=0)
    return np.where((zeros != 0) & np.isfinite(weights), np.copysign(np.inf, zeros), weights)


def _ends(weights: Array, stated: Array, level: float) -> list[list[float]]:
    """Return the quantiles of each row of draws, stretched to hold the stated weight."""
    low = np.quantile(weights, (1 - level) / 2, axis=1, method="lower")
    high = np.quantile(weights, (1 + level) / 2, axis=1, method="higher")
    return list(np.column_stack([np.minimum(low, stated), np.maximum(high, stated)]).tolist())
