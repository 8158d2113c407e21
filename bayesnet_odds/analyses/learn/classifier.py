"""`learn` as a scikit-learn estimator. Importing this module imports scikit-learn."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from bayesnet_odds.analyses.learn.analysis import network_of
from bayesnet_odds.analyses.learn.columns import read_findings
from bayesnet_odds.analyses.learn.cross_validation import ranker_of
from bayesnet_odds.analyses.learn.sample import Column
from bayesnet_odds.analyses.validate.metrics import normalised
from bayesnet_odds.errors import CaseError, DataWarning
from bayesnet_odds.formats.tabular.observed_states import state_text
from bayesnet_odds.formats.tabular.table import warn
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import as_name, fold


class _UnusableDataError(CaseError, ValueError):
    """What scikit-learn's tools expect of bad data, and what our own users do."""


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`learn` as a scikit-learn classifier, whose every prediction can be explained exactly.

    It takes a data frame as it is: text, numbers and blanks need no encoding, scaling or
    imputing. The columns of an array are named ``x0``, ``x1`` and so on. In a row to predict, a
    cell that the network has no place for, such as a new category, is taken as unobserved, with a
    `DataWarning`.

    Parameters
    ----------
    seed : int, default 0
        As for `learn`.

    Attributes
    ----------
    network_ : Network
        What was learned. Its first node is the target, with a state for each of `classes_`. That
        node is named after ``y`` if it has a name, and is otherwise ``class``.
    classes_ : ndarray
        The classes, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import pandas as pd
    >>> X = pd.DataFrame({"Cough": ["dry", "dry", None, "wet"] * 10})
    >>> y = pd.Series(["flu", "flu", "cold", "cold"] * 10, name="Illness")
    >>> classifier = bo.Classifier().fit(X, y)
    >>> classifier.predict(pd.DataFrame({"Cough": ["wet", "dry"]})).tolist()
    ['cold', 'flu']
    >>> case = bo.Case(classifier.network_, "Illness=flu", evidence={"Cough": "dry"})
    >>> bo.decompose(case).bayes_factor > 1
    True
    """

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn `network_` from some rows and their classes.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
        y : array of shape (rows,)

        Returns
        -------
        Classifier
            This one.
        """
        frame = self._frame(X, y=y, reset=True)
        name = str(getattr(y, "name", None) or "").strip() or "class"
        while fold(name) in map(fold, frame.columns):
            name += "_"
        y = column_or_1d(y, warn=True)
        if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
            raise _UnusableDataError("y has NaN or infinity; give every row a class")
        check_classification_targets(y)
        check_consistent_length(frame, y)
        classes, codes = np.unique(y, return_inverse=True)
        try:
            states = [as_name(state_text(each), "a class", CaseError) for each in classes.tolist()]
            sample, notes = read_findings(frame, Column(name, codes.astype(float), tuple(states)))
        except CaseError as error:
            raise _UnusableDataError(error.message) from None
        warn(notes)
        self.classes_, self.network_ = classes, network_of(sample, self.seed)
        self._names = list(frame.columns)
        return self

    def predict_log_proba(self, X: Any) -> Array:
        """Return the natural logarithm of `predict_proba`."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False).set_axis(self._names, axis="columns")
        target, *findings = self.network_.nodes
        ranker = ranker_of(self.network_, target.name, frame[[node.name for node in findings]])
        problems = [problem for problem in ranker.problems if problem]
        for place, node in enumerate(findings):
            if node.definition.is_measured and node.rows[0].name == "lognormal":
                readings = np.array([1, *ranker.evidence[place].findings])[ranker.variants[place]]
                ranker.variants[place, readings <= 0] = 0
                if readings.min() <= 0:
                    problems.append(f"{node.name} is {readings.min():g}, and must be above 0")
        if problems:
            message = f"Took as unobserved some cells that the network cannot weigh: {problems[0]}"
            warnings.warn(message, DataWarning, stacklevel=2)
        logs = np.log(target.table) + ranker.likelihoods()
        for row in np.flatnonzero(~np.isfinite(logs.max(axis=1))).tolist():
            raise _UnusableDataError(f"row {row} has a reading too far out to weigh; correct it")
        return normalised(logs)

    def predict_proba(self, X: Any) -> Array:
        """Return the probability of each class by (row, class), given each row's findings."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> Any:
        """Return the most probable class of each row."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _frame(self, X: Any, reset: bool, **y: Any) -> pd.DataFrame:
        """Check some rows as scikit-learn does, and head them with the names of nodes."""
        cells = X
        if not isinstance(X, pd.DataFrame) or X.empty:
            dtype = object if isinstance(X, list) else None  # or numbers beside text become text
            cells = check_array(X, dtype=dtype, ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True, **y)
        frame = pd.DataFrame(cells).infer_objects()
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(frame.shape[1])])
        return frame.set_axis([" ".join(name.split()) for name in names], axis="columns")
