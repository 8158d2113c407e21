"""Audits of tables whose truth is known. tests/benchmarks/audit.py has the rates at full size."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesnet_odds as bo
from bayesnet_odds.analyses.audit import analysis
from bayesnet_odds.analyses.audit.predictions import Predictor
from tests.audited import SETTINGS, heart, measured, naive_bayes, shared_source, table
from tests.clinic import Clinic
from tests.models import EXAMPLES, HOSTILE, every_kind
from tests.oracle import close, possible_puzzles
from tests.shared import SHARED, needs_shared


def names(pairs):
    return [(pair.a, pair.b) for pair in pairs]


def changed(case, name, **changes):
    nodes = [node.replace(**changes) if node.name == name else node for node in case.network.nodes]
    return case.replace(network=bo.Network(nodes))


def mended(case, data):
    with pytest.warns(bo.DataWarning) as caught:
        network = bo.mend(case, data)
    return network, " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize("setting", SETTINGS)
def test_false_alarms_are_rare_and_a_copy_comes_first(setting):
    model, options = SETTINGS[setting]
    case = model()
    audits = [bo.audit(case, table(case, seed=seed, **options)) for seed in range(20)]
    assert sum(bool(found.failed_pairs or found.failed_tables) for found in audits) <= 3
    found = bo.audit(case, table(case, 2000, copied=0.3, **options))
    assert names(found.failed_pairs)[0] == ("E0", "E1")


def test_predictions_equal_the_joint_table():
    checked = 0
    for puzzle in possible_puzzles(25, most_nodes=6):
        case = puzzle.case().replace(evidence=None, groups=None)
        data = bo.simulate(case, 8).drop(columns=list({"N1", *case.given}))
        data = data.mask(np.random.default_rng(0).random(data.shape) < 0.2)
        try:
            case, rows, _ = analysis.read_rows(case, data, None, {})
        except bo.CaseError:
            continue
        predictor, nodes = Predictor(case, rows, None), case.network.nodes
        for position, (usable, chances, _) in predictor.predictions():
            node, earlier = nodes[position], predictor.order[: predictor.order.index(position)]
            for row, found in zip(np.flatnonzero(usable), chances.T, strict=True):
                cells = {nodes[p]: rows.columns[p][row] for p in earlier}
                known = {n.name: [n.states[cell]] for n, cell in cells.items() if cell >= 0}
                masses = [puzzle.after([], known, {node.name: [state]}) for state in node.states]
                assert list(found) == close([float(mass / sum(masses)) for mass in masses])
                checked += 1
    assert checked > 200


def test_a_balanced_pair_gets_the_p_value_of_mantel_and_haenszel():
    tests = [bo.Node(name, parents="H", table=[[0.5, 0.5]] * 2) for name in "AB"]
    case = bo.Case(bo.Network([bo.Node("H", table=0.5), *tests]), "H=yes")
    cells = [(h, a, b, 30 if a == b else 20) for h in (1, 0) for a in (1, 0) for b in (1, 0)]
    (pair,) = bo.audit(case, pd.DataFrame(cells, columns=[*"HAB", "n"]), weights="n").pairs
    z = 2 * (30 - 25) / math.sqrt(2 * 50**4 / (100**2 * 99))
    # Half of the allowance goes to the tests within each hypothesis.
    assert pair.p_value == pytest.approx(2 * 2 * stats.norm.sf(z), rel=0.01)


def test_one_coincidence_of_rare_states_is_no_alarm():
    network = bo.Network([bo.Node(name, table=0.02) for name in "AB"])
    data = pd.DataFrame([(1, 1, 1), (1, 0, 3), (0, 1, 3), (0, 0, 193)], columns=[*"AB", "n"])
    exact = stats.fisher_exact([[1, 3], [3, 193]]).pvalue
    assert stats.chi2_contingency([[1, 3], [3, 193]], correction=False).pvalue < 0.001
    assert exact < bo.audit(network, data, weights="n").pairs[0].p_value < 3 * exact


def test_the_correction_is_that_of_the_true_model():
    case = naive_bayes(3)
    rows = {"H=yes, E0=yes": 0.9, "H=yes, E0=no": 0.5, "E0=yes": 0.8, "else": 0.02}
    truth = changed(case, "E1", parents=["H", "E0"], table=rows)
    data = table(truth, 100_000)
    case = case.replace(network=bo.fit(case.network, data))
    found = bo.audit(case, data)
    (pair,) = found.failed_pairs
    evidence = dict(zip((pair.a, pair.b), pair.when, strict=True))
    true, claimed = (bo.decompose(c.replace(evidence=evidence)).weight for c in (truth, case))
    assert abs(true - claimed) > 0.3
    assert pair.correction == pytest.approx(true - claimed, abs=0.05)
    assert f"times too {'low' if true > claimed else 'high'}" in str(found)


@pytest.mark.parametrize("slope", [0, 0.3])
def test_the_correction_for_measurements_is_that_of_the_two_sides_of_their_cuts(slope):
    def model(r):
        """Both have the mean 1 or 0 and the sd 1, whatever their correlation r."""
        sd = math.sqrt(1 - r**2)
        a = {"H=yes": "normal(1, 1)", "else": "normal(0, 1)"}
        b = {"H=yes": f"normal({1 - r} + {r} * A, {sd})", "else": f"normal({r} * A, {sd})"}
        nodes = [bo.Node("H", table=0.3), bo.Node("A", parents="H", measurement=a)]
        nodes.append(bo.Node("B", parents=["H", "A"] if r else "H", measurement=b if r else a))
        return bo.Case(bo.Network(nodes), "H=yes")

    (pair,) = bo.audit(model(slope), table(model(0.8), 40_000)).failed_pairs
    signs = np.array([-1 if words.startswith("above") else 1 for words in pair.when])
    cuts = np.array([float(words.split()[-1]) for words in pair.when])

    def weight(r):
        normal = stats.multivariate_normal(cov=np.array([[1, r], [r, 1]]) * np.outer(signs, signs))
        return math.log10(normal.cdf(signs * (cuts - 1)) / normal.cdf(signs * cuts))

    assert list(cuts) == pytest.approx([0.5, 0.5], abs=0.03)
    assert abs(pair.correction) > 0.1
    assert pair.correction == pytest.approx(weight(0.8) - weight(slope), abs=0.02)


def test_dependence_that_cancels_over_the_hypotheses_is_found():
    case = changed(naive_bayes(3, 0.5, 0.5), "H", table=0.5)
    rows = {"H=yes, E0=yes": 0.8, "H=no, E0=no": 0.8, "else": 0.2}
    data = table(changed(case, "E1", parents=["H", "E0"], table=rows))
    assert names(bo.audit(case, data).failed_pairs) == [("E0", "E1")]


@pytest.mark.parametrize("name", ["E0", "E5"])
@pytest.mark.parametrize("options", [{}, {"blanks": 0.2}, {"hidden": ["H"]}])
def test_a_wrong_table_is_not_a_pair(name, options):
    case = changed(naive_bayes(), name, table=[[0.95, 0.05], [0.1, 0.9]])
    found = bo.audit(case, data := table(naive_bayes(), 5000, **options))
    by_chance = bo.audit(naive_bayes(), data).failed_pairs
    assert names(found.failed_pairs) == names(by_chance)
    assert [each.name for each in found.failed_tables] == [name]


def test_nor_is_a_wrong_measurement_prior_or_common_cause():
    case = changed(measured(), "E0", measurement="normal(3, 3)")
    found = bo.audit(case, table(measured(), 5000))
    assert (found.failed_pairs, [each.name for each in found.failed_tables]) == ([], ["E0"])
    data = table(naive_bayes(), 5000, hidden=["H"])
    for prior in (0.99, None):
        found = bo.audit(changed(naive_bayes(), "H", table=prior), data)
        assert (found.failed_pairs, found.failed_tables) == ([], [])
        assert "The prior of H is the one that fits" in found.notes[0]
    case = changed(shared_source(), "Source", table=[[0.99, 0.01], [0.5, 0.5]])
    found = bo.audit(case, table(shared_source(), 5000))
    assert (found.failed_pairs, [each.name for each in found.failed_tables]) == ([], ["Source"])


def test_dependence_that_only_the_model_has_is_found():
    case = shared_source()
    data = table(case, 1000, hidden=["Source"])
    data["C"] = data.groupby("H", observed=True)["C"].transform(np.roll, 1)
    assert set(names(bo.audit(case, data).failed_pairs)) == {("A", "C"), ("B", "C")}
    case = changed(naive_bayes(), "E1", parents="E0", table=[[0.9, 0.1], [0.1, 0.9]])
    (pair,) = bo.audit(case, table(naive_bayes())).failed_pairs
    assert (pair.a, pair.b, pair.has_arrow) == ("E0", "E1", True)


@pytest.mark.parametrize("case", [naive_bayes(), measured()])
def test_weights_are_repeated_rows(case):
    data = table(case, 100, blanks=0.1, copied=0.3)
    counts = np.random.default_rng(0).integers(0, 4, len(data))
    weighted = bo.audit(case, data.assign(n=counts), weights="n")
    repeated = bo.audit(case, data.loc[data.index.repeat(counts)])
    assert weighted.rows == counts.sum()
    assert weighted.to_dict() == repeated.to_dict()


def test_parameters_noisy_nodes_counted_constants_and_templates():
    twice = [bo.Node(name, parents="Rate", measurement="binomial(20, Rate)") for name in "AB"]
    shared = bo.Case(bo.Network([bo.Node("Rate", parameter="beta(2, 2)"), *twice]))
    data = table(shared, 200)
    assert not bo.audit(shared, data).failed_pairs
    assert bo.audit(shared, data.assign(B=np.roll(data["B"], 1))).failed_pairs
    counted = bo.Network(
        [bo.Node(n, table="p") for n in "AB"], {"p": {"counts": {"yes": 0, "no": 0}}}
    )
    data = bo.simulate(counted, 1000)
    assert not bo.audit(counted, data).failed_pairs
    assert bo.audit(counted, data.assign(B=np.roll(data["B"], 1))).failed_pairs
    clinic = Clinic.drawn(9, 6, (3, 8))
    data = table(case := bo.Case(clinic.network()), 2000, hidden=clinic.priors)
    assert not bo.audit(case, data).failed_pairs
    assert names(bo.audit(case, data.assign(F5=data["F2"])).pairs)[0] == ("F2", "F5")


@pytest.mark.parametrize("name", ["car", "machine", "trial", None])
def test_rows_that_were_drawn_given_the_findings_pass(name):
    case = bo.read_case(EXAMPLES / f"{name}.yaml") if name else every_kind().without("Sign")
    found = bo.audit(case, bo.simulate(case, 500))
    assert (found.failed_pairs, found.failed_tables) == ([], [])
    assert "Taken as given, being in every row" in " ".join(found.notes)


def test_impossible_rows_and_what_is_set_aside_are_reported():
    case = changed(naive_bayes(3), "E0", table=[[1, 0], [0.5, 0.5]])
    found = bo.audit(case, table(naive_bayes(3)).assign(id=1, E2=None))
    assert found.tables[0] == ("E0", 0)
    assert found.notes == (
        "Not auditing E2 and id.",
        "Some rows have a state of E0 to which the model gives probability 0.",
    )
    assert names(bo.audit(case, table(case, 1)).pairs) == [("E0", "E1"), ("E0", "E2"), ("E1", "E2")]


def test_tables_that_will_not_do(monkeypatch):
    data = table(case := naive_bayes(3), 9)
    with pytest.raises(bo.CaseError, match="no rows"):
        bo.audit(case, data[:0])
    with pytest.raises(bo.CaseError, match="columns for two"):
        bo.audit(case, data[["H", "E0"]])
    with pytest.raises(bo.CaseError, match="'maybe' is not a state of E1"):
        bo.audit(case, data.assign(E1="maybe"))
    with pytest.raises(bo.TooLargeError, match="an audit needs about"):
        bo.audit(case, data, memory=100)
    monkeypatch.setattr(analysis, "MOST_COLUMNS", 3)
    with pytest.raises(bo.TooLargeError, match="4 columns make 6 pairs"):
        bo.audit(case, data)


@pytest.mark.parametrize("options", [{}, {"blanks": 0.2}, {"hidden": ["H"]}])
def test_mending_adds_the_one_arrow_that_is_missing(options):
    case = naive_bayes()
    data = table(case, 3000, copied=0.5, **options)
    network, said = mended(case, data)
    assert "Added 1 arrow: E0 -> E1." in said
    assert [name for name in network if network[name] != case.network[name]] == ["E1"]
    expected = 0.5 * case.network["E1"].table[:, None] + 0.5 * np.eye(2)
    assert network["E1"].table == pytest.approx(expected, abs=0.1)
    assert not bo.audit(case.replace(network=network), data).failed_pairs


def test_mending_turns_an_arrow_round_or_says_why_it_cannot():
    data = table(case := measured(), 2000)
    data["A"] = data["A"].mask(data["E1"] > 1, "yes")
    data["Wait"] += data["E0"].abs()
    network, said = mended(case, data)
    assert network["E1"].parents == ("H", "A")
    assert "Cannot mend E0 with Wait: only normal and lognormal measurements" in said
    signs = [bo.Node(name, parents="H", noisy_or={"H=yes": 0.5, "leak": 0.2}) for name in "AB"]
    data = table(case := bo.Case(bo.Network([bo.Node("H", table=0.5), *signs])))
    network, said = mended(case, data.assign(B=data["A"]))
    assert network == case.network
    assert "Cannot mend A with B: B is defined by noisy_or, and A is defined by noisy_or." in said


def test_the_command_prints_draws_and_mends(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = naive_bayes(25).replace(evidence={"E0": "yes"}, title="Signs")
    bo.write_case(case, "a.yaml")
    (data := table(case, copied=0.5)).to_csv("a.csv", index=False)
    done = run("audit", "a.yaml", "a.csv", "-o", "b.yaml", "-o", "b.dot", "-o", "b.json")
    assert "given H, 1 of 300 pairs is correlated otherwise" in done.stdout
    assert json.loads((tmp_path / "b.json").read_text("utf-8")) == bo.audit(case, data).to_dict()
    drawing = (tmp_path / "b.dot").read_text("utf-8")
    assert (drawing.count("style=dotted"), "3 of the 26 nodes" in drawing) == (1, True)
    written = bo.read_case("b.yaml")
    assert written == case.replace(network=written.network)
    assert written.network["E1"].parents == ("H", "E0")
    assert "no pair is shown" in run("audit", "b.yaml", "a.csv", "-o", "c.svg").stdout
    for path, words in (("a.yaml", "overwrite an input"), ("b.html", ".yaml")):
        assert words in run("audit", "a.yaml", "a.csv", "-o", path).stderr


@pytest.mark.parametrize("name", HOSTILE)
def test_any_name_can_be_audited_drawn_and_mended(name):
    case = bo.Case(
        bo.Network([bo.Node(name, [name, "b"], table=[0.5, 0.5]), bo.Node("B", table=0.5)])
    )
    data = bo.simulate(case, 60)
    data["B"] = data[name] == name
    assert b"<script" not in bo.draw(bo.audit(case, data)).render("svg")
    assert mended(case, data)[0]["B"].parents == (name,)


@needs_shared
def test_heart():
    data = pd.read_csv(SHARED / "data" / "heart.csv", na_values="?")
    found = bo.audit(network := heart(data), data)
    assert names(found.failed_pairs)[0] == ("oldpeak", "slope")
    assert not bo.audit(mended(network, data)[0], data).failed_pairs


def deep():
    """Two findings, of which the second has two close reports."""
    nodes = [
        bo.Node("H", table=0.5),
        bo.Node("A", parents="H", table=[[0.7, 0.3], [0.4, 0.6]]),
        bo.Node("B", parents="H", table=[[0.9, 0.1], [0.2, 0.8]]),
        *[bo.Node(f"B{i}", parents="B", table=[[0.98, 0.02], [0.02, 0.98]]) for i in (1, 2)],
    ]
    return bo.Case(bo.Network(nodes), "H=yes")


@pytest.mark.parametrize("seed", range(5))
def test_a_copy_comes_before_the_pairs_that_it_upsets_below_it(seed):
    found = bo.audit(deep(), table(deep(), seed=seed, copied=0.3, pair=("A", "B")))
    assert names(found.failed_pairs)[0] == ("A", "B")
    assert ("B1", "B2") in names(found.failed_pairs)


@pytest.mark.parametrize("name", ["B", "B1"])
def test_a_wrong_table_is_not_taken_for_a_copy(name):
    truth = changed(deep(), name, table=[[0.75, 0.25], [0.35, 0.65]])
    audits = [bo.audit(deep(), table(truth, seed=seed)) for seed in range(10)]
    assert all(found.failed_tables[0].name == name for found in audits)
    assert sum(not pair.has_arrow for found in audits for pair in found.failed_pairs) <= 1
