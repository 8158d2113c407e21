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
    assert [found.low, found.high] == pytest.approx(
        np.log10(np.quantile(ratios, [0.05, 0.95])), abs=0.04
    )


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
        (CLEAN + "8,007,NA", "line 9.*leave the cell blank"),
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
