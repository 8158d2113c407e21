"""How well a learned network predicts rows that it has not seen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from bayesnet_odds.analyses.learn.analysis import network_of
from bayesnet_odds.analyses.learn.columns import read_sample
from bayesnet_odds.analyses.learn.sample import Codes, Sample, folds_of
from bayesnet_odds.analyses.result import Result
from bayesnet_odds.analyses.score.ranker import Ranker
from bayesnet_odds.analyses.validate.metrics import Metrics, metrics
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.formats.tabular.cells import Chunk
from bayesnet_odds.formats.tabular.table import DataOptions
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.values import matching_states

if TYPE_CHECKING:
    import pandas as pd

FOLDS = 5
MOST_ROWS_TESTED = 10_000


@dataclass(frozen=True, repr=False)
class CrossValidation(Result):
    """A learned network, and how well `learn` predicts rows of its table that it has not seen.

    Attributes
    ----------
    case : Case
        Its ``network`` is what `learn` gives on the whole table. Of two classes, its ``h1`` is the
        one that means yes, or else the rarer.
    target : str
        The hypothesis node.
    rows, tested : int
        The rows that were learned from, and those of them that were held back and predicted.
    network, independence, prior : Metrics
        The ``log_loss``, ``brier``, ``auc`` and ``accuracy`` of the network; of its findings
        multiplied as if independent; and of the shares of the classes, with no findings.
    notes : tuple of str
        What was set aside.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import pandas as pd
    >>> table = pd.DataFrame({"Ill": ["yes", "no"] * 9, "Pulse": [95, 70, 80, 72, 99, 85] * 3})
    >>> bo.cross_validate(table, "Ill").to_frame()["method"].tolist()
    ['network', 'independence', 'prior']
    """

    FIELDS = "target rows tested network independence prior notes"
    COLUMNS = ("method", *Metrics._fields)
    TEXT_COLUMNS = ("method",)

    case: Case
    target: str
    rows: int
    tested: int
    network: Metrics
    independence: Metrics
    prior: Metrics
    notes: tuple[str, ...]

    def _table(self) -> Iterator[tuple[Any, ...]]:
        for method in ("network", "independence", "prior"):
            yield method, *getattr(self, method)


def cross_validate(
    data: Any, target: str, *, seed: int = 0, **options: Unpack[DataOptions]
) -> CrossValidation:
    """Learn a network, and judge it by five-fold cross-validation.

    Each fifth of the rows is predicted by a network that was learned from the rest, from the
    choice of each column's kind to the rounding of its numbers. Inference is exact, as in `score`.
    Of a table with over 10,000 rows, about that many are predicted, from as few folds as hold them.

    Parameters
    ----------
    data, target, seed, **options
        As for `learn`.

    Returns
    -------
    CrossValidation

    Raises
    ------
    CaseError
        As for `learn`.

    References
    ----------
    - Stone, M. (1974). Cross-validatory choice and assessment of statistical predictions. *Journal
      of the Royal Statistical Society B*, 36(2), 111-147.

    Examples
    --------
    Three readings of one temperature are not three pieces of evidence.

    >>> import bayesnet_odds as bo
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> ill = rng.random(200) < 0.4
    >>> heat = rng.normal(37 + ill, 0.7)
    >>> table = pd.DataFrame({site: rng.normal(heat, 0.1) for site in ("Ear", "Mouth", "Arm")})
    >>> result = bo.cross_validate(table.assign(Ill=ill), "Ill")
    >>> result.network.log_loss < result.independence.log_loss
    True
    """
    sample, notes = read_sample(data, target, options)
    classes, rng = sample.target.codes, np.random.default_rng(seed)
    folds = folds_of(classes, FOLDS, rng)
    is_tested = _tested(classes, folds, rng)
    logs = np.empty((2, len(sample), len(sample.target.states)))
    for fold in track([*np.unique(folds[is_tested]), None], "Learning"):
        network = network_of(sample.rows(np.flatnonzero(folds != fold)), seed)
        if fold is not None:
            held = np.flatnonzero(is_tested & (folds == fold))
            logs[:, held] = _predictions(network, sample.rows(held))
    truth, name = classes[is_tested], sample.target.name
    shares = np.broadcast_to(np.log(network[name].table), logs.shape[1:])
    exact, naive, prior = [metrics(method[is_tested], truth) for method in (*logs, shares)]
    case = Case(network, _first_hypothesis(network, name))
    notes = [f"{note}." for note in notes]
    return CrossValidation(case, name, len(sample), len(truth), exact, naive, prior, tuple(notes))


def _tested(classes: Codes, folds: Codes, rng: np.random.Generator) -> Any:
    """Mark the rows to predict. Each fold costs a network, so they fill as few as they can."""
    share, is_tested = MOST_ROWS_TESTED / len(classes), np.zeros(len(classes), bool)
    by_fold = np.lexsort((rng.random(len(folds)), folds))
    for label in np.unique(classes):
        rows = by_fold[classes[by_fold] == label]
        is_tested[rows[: math.ceil(share * len(rows))]] = True
    return is_tested


def _first_hypothesis(network: Network, target: str) -> dict[str, str] | None:
    node = network[target]
    if len(node.states) > 2:
        return None
    yes = matching_states("yes", node.states)
    return {target: yes[0] if yes else node.states[int(node.table.argmin())]}


def ranker_of(network: Network, target: str, frame: "pd.DataFrame") -> Ranker:
    """Rank the classes for each row of a frame, whose headings are exactly names of findings."""
    events = [Event(FrozenDict({target: (state,)})) for state in network[target].states]
    places = {name: place for place, name in enumerate(frame.columns)}
    return Ranker(Case(network), events, Chunk(frame, places, {}, ()), None)


def _predictions(network: Network, held: Sample) -> list[Array]:
    """Return ln P(findings, class) by (row, class): exactly, and as if they were independent."""
    import pandas as pd

    target = held.target.name
    frame = pd.DataFrame(
        {
            c.name: pd.Categorical.from_codes(c.codes, pd.Index(c.states)) if c.states else c.values
            for c in held.columns
            if c.name in network.names
        }
    )
    prior = np.log(network[target].table) + np.zeros((len(held), 1))
    if frame.empty:
        return [prior, prior]
    alone = sum(ranker_of(network, target, frame[[name]]).likelihoods() for name in frame)
    return [prior + ranker_of(network, target, frame).likelihoods(), prior + alone]
