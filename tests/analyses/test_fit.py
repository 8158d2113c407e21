import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bayesnet_odds as bo
from tests.models import sampled
from tests.shared import SHARED, needs_shared

pytestmark = pytest.mark.filterwarnings("ignore::bayesnet_odds.FewObservationsWarning")
OUTLINE = """title: Doses
nodes:
  Dose: {states: [None, NA, 007, 0.5]}
  Ill: {parents: [Dose], label: Fell ill}
h1: Ill=yes
"""
CLEAN = "id,Dose,Ill\n1,None,yes\n2,None,no\n3,None,no\n4,007,yes\n5,0.5,\n6,,no\n7,NA,no\n"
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
    data = pd.DataFrame({"a": [10, 2, None, 2], "b": ["Yes", "yes ", "YES", None], "c": 1})
    network = bo.fit(nx.DiGraph([("A", "B")]), data, pseudo_count=0.5)
    assert (network["A"].states, network["B"].states) == (("2", "10"), ("Yes", "no"))
    assert network["A"].table == pytest.approx([2.5 / 4, 1.5 / 4])


def test_what_cannot_be_learned_stays_as_it_is():
    noisy = bo.Node("C", parents="B", noisy_or={"B=yes": 0.5})
    nodes = [bo.Node("A", table=0.1), bo.Node("B", table=0.1), noisy]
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
    fitted, checked = bo.fit(truth, sampled(truth, 100_000, blanks=0.1)), 0
    for node in truth.nodes:
        counts = np.asarray(fitted[node.name].sample_size)[..., None]
        errors = np.abs(fitted[node.name].table - node.table)
        allowed = 4.5 * np.sqrt(node.table * (1 - node.table) / np.maximum(counts, 1)) + 4 / (
            counts + 1
        )
        assert (errors <= allowed).all()
        checked += (counts > 1000).sum()
    assert checked > 100


def test_a_family_that_is_never_seen_whole_gets_even_rows():
    data = pd.DataFrame({"A": ["yes", None], "B": [None, "yes"]})
    assert (
        bo.fit([bo.Node("A"), bo.Node("B", parents="A")], data)["B"].table.tolist()
        == [[0.5, 0.5]] * 2
    )


GENES = pd.DataFrame(
    {"Ill": ["yes"] * 30 + ["no"] * 30, "Gene": ["aa"] * 27 + ["Aa"] * 3 + ["AA"] * 30}
)


def test_values_that_differ_only_in_letter_case_are_never_merged():
    graph = nx.DiGraph([("Ill", "Gene")])
    with pytest.raises(bo.CaseError, match="Gene has 'aa', 'Aa' and 'AA'"):
        bo.fit(graph, GENES)
    declared = [bo.Node("Ill"), bo.Node("Gene", ["AA", "Aa", "aa"], parents="Ill")]
    for network in (bo.fit(declared, GENES), bo.fit(graph, GENES.astype("category"))):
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
