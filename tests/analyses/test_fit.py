import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bayesnet_odds as bo
from tests.models import illness, sampled
from tests.shared import SHARED, needs_shared

pytestmark = pytest.mark.filterwarnings("ignore::bayesnet_odds.FewObservationsWarning")
OUTLINE = """title: Doses
nodes:
  Dose: {states: [None, NA, 007, 0.5]}
  Ill: {parents: [Dose], label: Fell ill}
h1: Ill=yes
"""
CLEAN = "id,Dose,Ill\n1,None,yes\n2,None,no\n3,None,no\n4,007,yes\n5,0.5,\n6,,\n7,NA,no\n"
DOSE, ILL = [0.4, 0.2, 0.2, 0.2], [2 / 5, 1 / 3, 2 / 3, 1 / 2]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace("0.5", "0,5"),
        lambda text: text.replace(",", "\t").rstrip("\n"),
        lambda text: text.replace("\n", "\n\n,,\n"),
        lambda text: "Dose\nA trial, by Dr Ill\n\n" + text,
        lambda text: text.upper().replace(",", " , "),
        lambda text: text.replace("\n", ",,\n").replace("0.5,,,", "0.5"),
    ],
)
def test_a_file_as_people_save_it_gives_the_smoothed_counts(file, change):
    network = bo.fit(file(OUTLINE), file(change(CLEAN), "data.csv"))
    assert network["Dose"].table == pytest.approx(DOSE)
    assert network["Ill"].table[:, 0] == pytest.approx(ILL)
    assert (network["Dose"].sample_size, network["Ill"].sample_size.tolist()) == (6, [3, 1, 1, 0])


def test_the_command_keeps_the_case_and_the_counts_and_reports_thin_rows(file, run, tmp_path):
    outline, data, out = file(OUTLINE), file(CLEAN, "data.csv"), tmp_path / "out.yaml"
    with pytest.warns(bo.FewObservationsWarning, match=r"5 rows: Ill given Dose=0.5 \(0\)"):
        network = bo.fit(outline, data)
    assert run("fit", outline, data, "-o", out).exit_code == 0
    case = bo.read_case(out)
    assert (case.network, case.title, case.network["Ill"].label) == (network, "Doses", "Fell ill")
    assert run("fit", outline, data, "-o", outline).exit_code == 2


def test_intervals_follow_the_posterior_of_the_counts():
    data = pd.DataFrame({"H": [True] * 8 + [False] * 4, "E": [True] * 7 + [False] * 5})
    network = bo.fit(nx.DiGraph([("H", "E")]), data)
    found = bo.uncertainty(bo.Case(network, {"H": True}, evidence={"E": True}), draws=40_000)
    rng = np.random.default_rng(0)
    ratios = rng.beta(8, 2, 10**5) / rng.beta(1, 5, 10**5)
    # In the other half of the draws, the count of 0 stays 0 and the factor is infinite.
    assert found.low == pytest.approx(np.log10(np.quantile(ratios, 0.1)), abs=0.04)
    assert found.high == np.inf


def test_a_graph_takes_its_states_from_the_data():
    data = pd.DataFrame({"a": [10, 2, None, 2], "b": ["Yes", "yes ", None, "YES"], "c": 1})
    network = bo.fit(nx.DiGraph([("A", "B")]), data, pseudo_count=0.5)
    assert (network["A"].states, network["B"].states) == (("2", "10"), ("Yes", "no"))
    assert network["A"].table == pytest.approx([2.5 / 4, 1.5 / 4])


def test_what_cannot_be_learned_stays_as_it_is():
    formula = bo.Node("C", parents="B", table="0.1 + 0.4 * B")
    nodes = [bo.Node("A", table=0.1), bo.Node("B", table=0.1), formula]
    with pytest.warns(bo.DataWarning, match="Not learned.*: A and C$"):
        network = bo.fit(bo.Network(nodes), pd.DataFrame({"B": ["yes"], "C": ["yes"]}))
    assert [network[name].table.flat[0] for name in "ABC"] == pytest.approx([0.1, 2 / 3, 0.5])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Trial\n" + CLEAN + "8,007,yess", "line 10: 'yess' is not a state of Ill; did you mean"),
        (CLEAN + "8,007,null", "line 9.*--missing 'null'"),
        (CLEAN + "8,0,5,no", "line 9: the row has 4 cells"),
        (CLEAN + '8,"007,no', "not CSV"),
        ("Dose\nNone", "no column for Ill"),
        ("Dose,Ill,ill\nNone,no,no", "two columns are named after Ill"),
        ("Dose,Ill\n", "no rows"),
        ("a,b\n1,2", "no column is named after a node"),
        ("", "no column is named after a node"),
    ],
)
def test_bad_data_names_the_file_and_the_cause(file, text, words):
    with pytest.raises(bo.CaseError, match=f"data.csv.*{words}"):
        bo.fit(file(OUTLINE), file(text, "data.csv"))


@needs_shared
def test_alarm_is_recovered_from_its_own_samples():
    truth = bo.read_case(SHARED / "cases/suite/alarm.yaml").network
    fitted, checked = bo.fit(truth, sampled(truth, 30_000, blanks=0.1)), 0
    for node in truth.nodes:
        counts = np.asarray(fitted[node.name].sample_size)[..., None]
        errors = np.abs(fitted[node.name].table - node.table)
        allowed = 4.5 * np.sqrt(node.table * (1 - node.table) / np.maximum(counts, 1)) + 4 / (
            counts + 1
        )
        assert (errors <= allowed).all()
        checked += (counts > 1000).sum()
    assert checked > 60


def test_a_family_that_is_never_seen_gets_even_rows():
    data = pd.DataFrame({"A": ["yes", "no"], "B": None})
    network = bo.fit([bo.Node("A"), bo.Node("B", parents="A")], data)
    assert network["B"].table.tolist() == [[0.5, 0.5]] * 2


GENES = pd.DataFrame(
    {"Ill": ["yes"] * 30 + ["no"] * 30, "Gene": ["aa"] * 27 + ["Aa"] * 3 + ["AA"] * 30}
)


def test_genotypes_that_differ_only_in_letter_case_are_never_merged():
    graph = nx.DiGraph([("Ill", "Gene")])
    with pytest.warns(bo.DataWarning, match="'aa', 'Aa' and 'AA' are separate states"):
        found = bo.fit(graph, GENES)
    declared = [bo.Node("Ill"), bo.Node("Gene", ["AA", "Aa", "aa"], parents="Ill")]
    for network in (found, bo.fit(declared, GENES), bo.fit(graph, GENES.astype("category"))):
        case = bo.Case(network, "Ill=yes", evidence={"Gene": "aa"})
        assert bo.decompose(case).bayes_factor == pytest.approx(28)


@pytest.mark.parametrize(
    ("column", "states"),
    [
        (["yes", "NA", "No", "?", "TRUE"], ("yes", "No")),
        ([True, None], ("true", "false")),
        ([10, -1, 2.5, 9.0], ("-1", "2.5", "9", "10")),
        (["1,5", "10", "2"], ("1.5", "2", "10")),
        (pd.Categorical(["10", "9"]), ("9", "10")),
        (pd.Categorical(["NA", "EU"]), ("EU", "NA")),
        (pd.Categorical(["mid"], ["low", "mid", "high"], ordered=True), ("low", "mid", "high")),
        (pd.cut([1, 50], [0, 5, 10, 100]), ("(0, 5]", "(5, 10]", "(10, 100]")),
        (["(10,100]", "(5,10]"], ("(5,10]", "(10,100]")),
    ],
)
def test_the_states_of_a_column(column, states):
    graph = nx.DiGraph()
    graph.add_node("A")
    assert bo.fit(graph, pd.DataFrame({"A": column}))["A"].states == states


def test_missing_markers_are_counted_and_never_learned():
    data = pd.DataFrame({"id": 1, "Flu": "yes", "Fever": ["yes", "NA", "NA", "dunno"]})
    with pytest.warns(bo.DataWarning) as caught:
        fever = bo.fit(nx.DiGraph([("Flu", "Fever")]), data, missing="dunno")["Fever"]
    assert fever.table[0] == pytest.approx([2 / 3, 1 / 3])
    assert [str(w.message) for w in caught if w.category is bo.DataWarning] == [
        "Took 3 cells as unobserved: 2 'NA' in Fever and 1 'dunno' in Fever",
        "Not learning from id",
    ]


@pytest.mark.parametrize("pseudo_count", [0, 1])
def test_a_row_with_no_observations_keeps_its_numbers(pseudo_count):
    table = {"A=yes": 0.9, "else": "rate"}
    nodes = [bo.Node("A"), *[bo.Node(name, parents="A", table=table) for name in "BC"]]
    before = bo.Network(nodes, {"rate": 0.02})
    data = pd.DataFrame({"A": ["yes", "yes", "no"], "B": ["yes", "no", None], "C": None})
    with pytest.warns(bo.DataWarning, match="Not learned.*: C$"):
        after = bo.fit(before, data, pseudo_count)
    assert (after["B"].table[:, 0].tolist(), after["C"].written) == ([0.5, 0.02], table)
    assert after["B"].sample_size.tolist() == [2, 0]


def test_weights_count_rows(file):
    data = sampled(illness(), 300, blanks=0.2)
    counted = data.value_counts(dropna=False).reset_index(name="How many")
    path = file(counted.to_csv(index=False) + "flu,no,no,0\n", "counts.csv")
    whole, short = bo.fit(illness(), data), bo.fit(illness(), path, weights="how_many")
    for node in whole.nodes:
        assert short[node.name].table == pytest.approx(node.table)
        assert short[node.name].sample_size == pytest.approx(node.sample_size)
    found = bo.log_likelihood(whole, path, weights="How many")
    assert found == pytest.approx(bo.log_likelihood(whole, data))


@pytest.mark.parametrize(
    ("weights", "cell", "words"),
    [
        ("n", "-1", "line 3: in the weights n, .*-1"),
        ("n", "many", "line 3: in the weights n, 'many' is not a number"),
        ("n", "", "line 3: the weight in n is blank"),
        ("count", "1", "'count' is not a column"),
        ("Ill", "1", "Ill is a node"),
        ("ill", "1", "ill is a node"),
    ],
)
def test_bad_weights(file, weights, cell, words):
    with pytest.raises(bo.CaseError, match=words):
        bo.fit([bo.Node("Ill")], file(f"Ill,n\nyes,2\nno,{cell}\n", "a.csv"), weights=weights)


@pytest.mark.parametrize("pseudo_count", [0, 0.5])
def test_an_update_is_a_fit_to_all_the_rows(pseudo_count, run, file, tmp_path):
    data, out = sampled(illness(), 400), tmp_path / "out.yaml"
    bo.write_network(bo.fit(illness(), data[:150], pseudo_count), tmp_path / "old.yaml")
    new = file(data[150:].to_csv(index=False), "new.csv")
    assert run("fit", tmp_path / "old.yaml", new, "--update", "-o", out).exit_code == 0
    for node in bo.fit(illness(), data, pseudo_count).nodes:
        updated = bo.read_network(out)[node.name]
        assert updated.table == pytest.approx(node.table)
        assert np.array_equal(updated.sample_size, node.sample_size)
        assert updated.pseudo_count == node.pseudo_count


def test_an_update_says_what_has_no_counts():
    network = bo.Network([bo.Node("A", table=0.5), bo.Node("X", measurement="normal(0, 1)")])
    with pytest.warns(bo.DataWarning) as caught:
        updated = bo.fit(network, pd.DataFrame({"A": "yes", "X": [5, 6]}), update=True)
    notes = " ".join(str(warning.message) for warning in caught)
    assert "no sample_size to add to: A" in notes
    assert "not updated: X" in notes
    assert updated["X"] == network["X"]


def test_all_bad_cells_are_reported_together(file, run, tmp_path):
    outline, data = file(OUTLINE), file(CLEAN + "8,7,yess\n9,NA,yess\n10,NA,nah\n", "data.csv")
    with pytest.raises(bo.CaseError) as caught:
        bo.fit(outline, data)
    assert [error.line for error in caught.value.all] == [9, 9, 11]
    assert re.search(r"'7'.*\n.*'yess'.*also in 1 later row.*\n.*line 11: 'nah'", str(caught.value))
    done = run("fit", outline, data, "-o", tmp_path / "out.yaml")
    assert (done.exit_code, done.stderr.count("Error: "), done.stderr.count("\n")) == (2, 3, 3)


def test_a_column_of_bad_cells_hides_no_other():
    data = pd.DataFrame({"A": range(2, 202), "B": ["yes"] * 199 + ["yess"]})
    with pytest.raises(bo.CaseError, match=r"'yess'.*\nand 151 more bad cells"):
        bo.fit([bo.Node("A"), bo.Node("B")], data)


@pytest.mark.parametrize(
    "arrows",
    [
        [("A", "B"), ["A", "C"], ("B", "C")],
        ["A -> B, C", "B → C"],
        "A->B, A->C, B->C",
        "A -> C; A -> B -> C",
        np.array([("A", "B"), ("A", "C"), ("B", "C")]),
    ],
)
def test_arrows(arrows):
    data = pd.DataFrame({"A": list("xyxy"), "B": [0, 1, 1, 1], "C": True})
    assert bo.fit(arrows, data) == bo.fit(nx.DiGraph([("A", "B"), ("A", "C"), ("B", "C")]), data)


@pytest.mark.parametrize(
    ("arrows", "words"),
    [
        ("A, B -> C", "not a list of arrows"),
        ("A -> ", "not a list of arrows"),
        ([("A", "B", "C")], "not an arrow"),
        ("A -> B -> A", "cycle"),
        ("A -> D", "no column for D"),
    ],
)
def test_bad_arrows(arrows, words):
    with pytest.raises(bo.Error, match=words):
        bo.fit(arrows, pd.DataFrame({"A": [1], "B": [1], "C": [1]}))


def test_a_column_of_numbers_is_a_measurement_or_is_cut(run, file, tmp_path):
    ages = np.arange(10, 100)
    data = pd.DataFrame({"Age": ages, "Ill": ages > 60, "Pulse": ages * 7 % 80, "Score": ages % 10})
    arrows, out = "Age -> Ill -> Pulse, Score", tmp_path / "out.yaml"
    for _ in range(2):  # the second time over its own result
        done = run("fit", arrows, file(data.to_csv(index=False), "a.csv"), "-o", out)
        assert re.search(r"measurements.*: Pulse\n.*Age at 40 and 70", done.stderr)
    network = bo.read_network(out)
    assert network["Age"].table == pytest.approx([1 / 3] * 3)
    assert network["Pulse"].rows[0].arguments[0] == pytest.approx(data["Pulse"][ages > 60].mean())
    assert len(network["Score"].states) == 10
    with pytest.raises(bo.CaseError, match=r"row 0, for Pulse, '7o' is not a number"):
        bo.fit(arrows, data.assign(Pulse=["7o", *data["Pulse"][1:]]))


def test_a_column_whose_parent_has_none_is_not_ignored_in_silence():
    data = sampled(illness(), 50).drop(columns="Illness").assign(Rain=True)
    with pytest.warns(bo.DataWarning) as caught:
        bo.fit([*illness().nodes, bo.Node("Rain")], data)
    notes = [str(warning.message) for warning in caught]
    assert "Not learning from Fever and Cough" in notes
    assert "To learn through what has no column, name it as hidden: Illness" in notes


def test_numbers_for_cuts_and_weights_may_have_decimal_commas(file):
    age = bo.Node("Age", ["young", "old"], cuts=[40.5])
    data = file("Age;n\n40,4;1,5\n40,6;1.200,5\n", "a.csv")
    assert bo.fit([age], data, 0, weights="n")["Age"].table[0] == pytest.approx(1.5 / 1202)
