"""How good some probabilities are, on rows whose true class is known."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.model.frozen import Array

_DECIMALS = 9  # of log odds, past which a difference is rounding noise and ranks nothing


class Metrics(NamedTuple):
    """How good one method's probabilities are.

    Attributes
    ----------
    log_loss : float
        The mean of -ln P(the true class). 0 is perfect.
    brier : float
        The mean squared error of the probabilities: summed over the classes or, of two, for one.
    auc : float
        The chance that a case of a class gets higher odds of it than a case of another class does,
        averaged over the classes that have cases. A tie counts half.
    accuracy : float
        The share of the rows whose most probable class is the true one. A tie goes to the first.

    Examples
    --------
    >>> logs = np.log([[0.8, 0.2], [0.4, 0.6], [0.1, 0.9]])
    >>> [round(number, 3) for number in metrics(logs, np.array([0, 0, 1]))]
    [0.415, 0.137, 1.0, 0.667]
    """

    log_loss: float
    brier: float
    auc: float
    accuracy: float


def metrics(logs: Array, truth: NDArray[np.intp]) -> Metrics:
    """Judge ln of probabilities by (row, class), which each row may have in any proportion.

    `truth` has each row's class, and at least two classes must occur in it.
    """
    logs = normalised(logs)
    is_true = truth[:, None] == np.arange(logs.shape[1])
    squares = float(((np.exp(logs) - is_true) ** 2).sum(axis=1).mean())
    return Metrics(
        abs(float(logs[is_true].mean())),
        squares / 2 if logs.shape[1] == 2 else squares,
        float(np.mean([auc(logs, truth, each) for each in np.unique(truth)])),
        float((most_probable(logs) == truth).mean()),
    )


def normalised(logs: Array) -> Array:
    """Make each row's probabilities sum to 1. A row that rules every class out is left as it is."""
    totals = np.logaddexp.reduce(logs, axis=1, keepdims=True)
    return np.asarray(logs - np.where(totals > -np.inf, totals, 0))


def most_probable(logs: Array) -> NDArray[np.intp]:
    """Return each row's best class: of those that differ only by rounding, the first."""
    return np.asarray((logs >= logs.max(axis=1, keepdims=True) - 10.0**-_DECIMALS).argmax(axis=1))


def auc(logs: Array, truth: NDArray[np.intp], which: int) -> float:
    """Return the area under the ROC curve of one class against the rest."""
    # Log odds still tell rows apart where their probabilities have rounded to 1.
    own, rest = logs[:, which], np.logaddexp.reduce(np.delete(logs, which, axis=1), axis=1)
    odds = (own - np.where(own > -np.inf, rest, 0)).round(_DECIMALS)
    cases, others = np.sort(odds[truth == which]), np.sort(odds[truth != which])
    beaten = others.searchsorted(cases, "left") + others.searchsorted(cases, "right")
    return float(beaten.mean() / 2 / len(others))
