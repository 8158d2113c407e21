"""`Classifier` among scikit-learn's tools."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import bayesnet_odds as bo
from tests.models import EXAMPLES

TABLE = pd.read_csv(EXAMPLES / "patients.csv", skiprows=1)
X, Y = TABLE.drop(columns="pneumonia"), TABLE["pneumonia"]


def test_it_passes_the_checks_of_scikit_learn():
    results = check_estimator(bo.Classifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_works_in_a_pipeline_on_text_and_blanks():
    pipeline = make_pipeline(FunctionTransformer(lambda X: X.iloc[:, 1:]), bo.Classifier())
    assert cross_val_score(pipeline, X, Y, scoring="roc_auc", cv=3).min() > 0.85


def test_its_probabilities_are_those_of_its_network():
    classifier = bo.Classifier().fit(X, Y)
    scored = bo.score(bo.Case(classifier.network_, "pneumonia=yes"), X)
    assert classifier.classes_.tolist() == ["no", "yes"]
    assert classifier.predict_proba(X)[:, 1] == pytest.approx(scored["posterior"].tolist())
    from_lists = bo.Classifier().fit(X.to_numpy().tolist(), Y.tolist())
    assert from_lists.predict_proba(X.to_numpy()) == pytest.approx(classifier.predict_proba(X))


@pytest.mark.parametrize(("name", "cell"), [("cough", "barking"), ("crp", 0), ("pulse", np.inf)])
def test_a_cell_that_cannot_be_weighed_is_unobserved(name, cell):
    classifier, rows = bo.Classifier().fit(X, Y), X.iloc[:2]
    with pytest.warns(bo.DataWarning, match=f"Took as unobserved.*{name}"):
        found = classifier.predict_proba(rows.assign(**{name: cell}))
    assert found == pytest.approx(classifier.predict_proba(rows.assign(**{name: None})))


def test_bad_data_is_an_error_of_both_libraries():
    with pytest.raises(ValueError, match="only one class") as caught:
        bo.Classifier().fit(X, ["yes"] * len(X))
    assert isinstance(caught.value, bo.CaseError)


def test_only_the_classifier_imports_scikit_learn():
    script = (
        "import sys, bayesnet_odds as bo, bayesnet_odds.cli;"
        f"bo.learn({str(EXAMPLES / 'patients.csv')!r}, 'pneumonia');"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
