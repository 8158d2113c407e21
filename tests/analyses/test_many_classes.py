"""Tables scored among many hypotheses, against `rank`; and their metrics, against scikit-learn."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

import bayesnet_odds as bo
from bayesnet_odds.analyses.validate.metrics import metrics
from bayesnet_odds.formats.tabular import header
from tests.models import burglary, every_kind, illness
from tests.oracle import close, possible_puzzles


def check_rows(case, data, among):
    """Return how many rows could be ranked."""
    found, ranked = bo.score(case, data, among=among), 0
    for row in found.astype(object).where(found.notna(), None).to_dict("records"):
        cells = {node: row[node] for node in data if row[node] is not None}
        given = {node: f for node, f in case.given.items() if node not in data}
        given |= {node: cell for node, cell in cells.items() if node in case.given}
        evidence = {node: cell for node, cell in cells.items() if node not in case.given}
        try:
            ranking = bo.rank(case.replace(evidence=evidence, given=given, groups=None), among)
        except bo.ImpossibleEvidenceError:
            assert (bool(row["problem"]), row["best"]) == (True, None)
            continue
        by_name = {h.name: h for h in ranking.hypotheses}
        if row["problem"]:
            assert not any(h.posterior for h in by_name.values())
            continue
        assert [row[f"p_{name}"] for name in by_name] == close(
            [h.posterior for h in by_name.values()]
        )
        assert by_name[row["best"]].merit[0] == close(ranking.hypotheses[0].merit[0])
        ranked += 1
    return ranked


@pytest.mark.parametrize("odds", [None, "1:3", "unknown"])
def test_each_row_equals_its_ranking(odds):
    rng, ranked = random.Random(0), 0
    for puzzle in possible_puzzles(25, zeros=0.15 if odds is None else 0):
        case = puzzle.case().replace(h2=None).replace(prior_odds=odds)
        among = ["N0", {"not": {"N0": "a", "N1": "a"}}]
        cells = {n: [*s, None] for n, s in puzzle.states.items() if n not in ("N0", "N1")}
        data = pd.DataFrame({node: rng.choices(choices, k=6) for node, choices in cells.items()})
        if set(data) - set(case.given) and not (odds and case.given) and puzzle.states["N1"][1:]:
            ranked += check_rows(case, data, among)
    assert ranked > 50


def test_every_kind_a_missing_prior_and_the_hypothesis_role():
    data = {"Level": [1.5, None, -70.0], "Tip": ["yes", "yes", None], "Count": [11, 0, 20]}
    assert check_rows(every_kind(), pd.DataFrame(data), ["H", "Other=yes"]) == 3
    data = pd.DataFrame({"Fever": ["yes", "no"], "Cough": ["no", "yes"]})
    assert check_rows(bo.Case(illness(None)), data, "Illness") == 2
    first, *rest = illness().nodes
    case = bo.Case(bo.Network([first.replace(role="hypothesis"), *rest]))
    names = ["p_Illness=flu", "p_Illness=cold", "p_Illness=none", "best", "problem"]
    assert list(bo.score(case, data)) == list(bo.score(case, data[:0])) == [*data, *names]
    with pytest.raises(bo.CaseError, match="no hypothesis; set h1"):
        bo.score(bo.Case(illness()), data)


def expected_metrics(truth, p):
    two = p.shape[1] == 2
    squares = [reference.brier_score_loss(truth == k, p[:, k]) for k in range(p.shape[1])]
    areas = [reference.roc_auc_score(truth == k, p[:, k].round(12)) for k in range(p.shape[1])]
    accuracy = reference.accuracy_score(truth, p.argmax(axis=1))
    return close([reference.log_loss(truth, p), sum(squares) / (1 + two), np.mean(areas), accuracy])


def test_many_classes_are_judged_beside_independence(run, tmp_path, monkeypatch):
    echo = bo.Node("Echo", parents="Fever", table=[[0.9, 0.1], [0.2, 0.8]])
    case = bo.Case(bo.Network([*illness().nodes, echo]))
    data = bo.simulate(case, 600)
    truth, prior = data["Illness"].cat.codes.to_numpy(), np.array([0.05, 0.15, 0.8])

    def probabilities(columns):
        return bo.score(case, data[columns], among="Illness").filter(like="p_").to_numpy(float)

    findings = ["Fever", "Cough", "Echo"]
    naive = prior * np.prod([probabilities([name]) / prior for name in findings], axis=0)
    found, p = bo.validate(case, data, "Illness", among="Illness"), probabilities(findings)
    assert list(found.network) == expected_metrics(truth, p)
    assert list(found.independence) == expected_metrics(truth, naive / naive.sum(1, keepdims=True))
    confusion = reference.confusion_matrix(truth, p.argmax(axis=1))
    assert [list(each.best) for each in found.hypotheses] == confusion.tolist()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(header, "CHUNK_CELLS", 1000)
    bo.write_case(case, "a.yaml")
    data.to_csv("a.csv", index=False)
    words = "score", "a.yaml", "a.csv", "--among", "Illness", "--truth", "Illness"
    printed = json.loads(run(*words, "--format", "json", "--plot", "a.svg").stdout)
    assert list(printed["network"].values()) == close(list(found.network))
    assert "Confusion matrix" in (tmp_path / "a.svg").read_text("utf-8")
    assert "Most often taken for" in run(*words).stdout


def test_some_of_the_classes_with_no_prior():
    data, case = bo.simulate(illness(), 400), bo.Case(illness(None))
    found = bo.validate(case, data, "Illness", among=["Illness=flu", "Illness=cold"])
    pair = bo.validate(case.replace(h1="Illness=flu", h2="Illness=cold"), data, "Illness")
    assert list(found.network) == close(list(pair.network[3:]))
    assert f"true: {(data['Illness'] == 'none').sum()}." in found.notes[0]
    assert "share of the table" in found.notes[1]
    with pytest.raises(bo.CaseError, match="two or more hypotheses"):
        bo.validate(case, data[data["Illness"] == "flu"], "Illness", among="Illness")
    data = bo.simulate(burglary(), 9)
    with pytest.raises(bo.CaseError, match="can be true together"):
        bo.validate(burglary(), data, "Burglary", among=["Burglary", "Earthquake"])


def test_two_hypotheses_get_the_metrics_of_their_posteriors():
    case = bo.Case(illness(), "Illness=cold")
    data = bo.simulate(case, 1000)
    p = bo.score(case, data)["posterior"].to_numpy(float)
    truth = (data["Illness"] != "cold").to_numpy(int)
    found = bo.validate(case, data, "Illness").network
    assert list(found[3:]) == expected_metrics(truth, np.column_stack([p, 1 - p]))


def test_the_auc_tells_apart_probabilities_that_round_to_1():
    logs = np.array([[0, -900], [0, -800], [-np.inf, 0]])
    assert metrics(logs, np.array([0, 1, 1])).auc == 1
