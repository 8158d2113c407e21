import math
import pickle
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import bayesnet_odds as bo
from tests.models import burglary

ABC = ["a", "b", "c"]


def root(table, states=("yes", "no")):
    return bo.Network([bo.Node("X", states, table=table)])["X"].table.tolist()


def child(table):
    parents = [bo.Node("A", ABC), bo.Node("B")]
    network = bo.Network([bo.Node("X", parents=["A", "B"], table=table), *parents])
    return network["X"].table[..., 0].tolist()


@pytest.mark.parametrize(
    "row",
    [
        0.25,
        "1/4",
        " 25 % ",
        "2.5E-1",
        Fraction(1, 4),
        np.float32(0.25),
        [0.25, "75%"],
        {"NO": 0.75},
    ],
)
def test_every_form_of_a_row(row):
    assert root(row) == [0.25, 0.75]


def test_a_bare_number_is_for_yes_wherever_that_stands():
    assert root(0.25, ["FALSE", "TRUE"]) == [0.75, 0.25]


def test_the_rest_keeps_its_digits():
    assert root("0.999999999999999999999")[1] == 1e-21
    assert root(0.999999999999)[1] == 1e-12


def test_states_left_out_are_zero():
    assert root({"c": 0.4, "a": 0.6}, ABC) == [0.6, 0, 0.4]


def test_rounded_rows_are_rescaled_with_one_warning():
    nodes = [bo.Node("X", ABC, table=[0.33] * 3), bo.Node("Y", table=[0.505, 0.505])]
    with pytest.warns(bo.RescaledWarning) as caught:
        network = bo.Network(nodes)
    assert len(caught) == 1
    assert network["X"].table.tolist() == pytest.approx([1 / 3] * 3, abs=1e-15)


@pytest.mark.filterwarnings("error")
def test_a_tiny_gap_is_rescaled_in_silence():
    assert sum(root([0.3333] * 3, ABC)) == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (0.5, "does not say which state"),
        ([0.5, 0.5], "has 2 numbers"),
        ([0.5, 0.3, 0.18], "sum to 0.98"),
        ({"a": 0.6, "b": 0.395}, "leaves out c"),
        ({"a": 1, "A": 0}, "comes twice"),
        ({"d": 1}, "not a state of X"),
        ([1.5, -0.5, 0], "negative"),
        (np.array([1.5, -0.5, 0]), "negative"),
        ([math.nan, 0.5, 0.5], "not a number"),
        (["inf", 0.5, 0.5], "not a number"),
        ([True, 0, 0], "not a number"),
        ([1, False, 0], "not a number"),
        (["0,5", 0.5, 0], "decimal point"),
        (["1e-400", 0.5, 0.5], "beyond a double"),
        (["1/0", 0, 0], "divides by zero"),
        ([], "empty"),
        ({"A=yes": [1, 0, 0]}, "X has none; list them under 'parents'"),
        ({"else": [1, 0, 0]}, "X has none"),
    ],
)
def test_a_bad_row_names_its_node_and_cause(row, cause):
    with pytest.raises(bo.ModelError, match=f"table of X.*{cause}"):
        root(row, ABC)


def test_the_most_specific_row_applies_in_any_order():
    rows = {"else": 0.1, "A=a|b": 0.2, "A=a": 0.3, "b=NO, a=A": 0.4}
    assert (
        child(rows) == child(dict(reversed(rows.items()))) == [[0.3, 0.4], [0.2, 0.2], [0.1, 0.1]]
    )


def test_rows_may_overlap_where_they_agree_or_are_overruled():
    assert child({"A=a": 1, "B=yes": "100%", "else": 0}) == [[1, 1], [1, 0], [1, 0]]
    assert child({"A=a": 0.2, "B=yes": 0.3, "A=a, B=yes": 0.9, "else": 0})[0] == [0.9, 0.2]


def test_a_table_may_be_an_array():
    table = np.arange(6).reshape(3, 2) / 8
    both = np.stack([table, 1 - table], axis=-1)
    assert child(both) == child(both.tolist()) == table.tolist()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"A=a|b": 0.5, "A=c, B=yes": 0.1}, "no row covers A=c, B=no"),
        ({"A=a": 0.2, "B=yes": 0.3, "else": 0}, "disagree on A=a, B=yes"),
        ({"A=a|b": 0.2, "A=b|c": 0.3}, "disagree on A=b"),
        ({"B=yes": 0.2, "B=no": 0.3, "else": 0}, "'else' never applies"),
        ({"A=a": 0.2, "A=b": 0.3, "A=a|b": 0, "else": 0}, "never applies"),
        ({"A=a, B=no": 0.2, "B=no, A=a": 0.2, "else": 0}, "same event"),
        ({"X=yes": 0.2, "else": 0}, "not a parent of X"),
        ({("a", "yes"): 0.2}, r"\('a', 'yes'\) is not text.*'A=x, B=y'"),
        ({"A!=a": 0.2, "else": 0}, "list the other states"),
        ({"else": 1.2}, "above 1"),
        ({"else": None}, "empty"),
        (None, "no rows"),
        (0.5, "shape"),
        ([[0.5, 0.5]] * 3, "shape"),
        (np.full((2, 3, 2), 0.5), "shape"),
        (np.full((3, 2, 2), math.nan), "A=a, B=yes.*not a number"),
    ],
)
def test_a_bad_table_names_its_node_and_cause(table, cause):
    with pytest.raises(bo.ModelError, match=f"table of X.*{cause}"):
        child(table)


def test_a_cycle_names_its_nodes():
    nodes = [bo.Node(a, parents=[b], table={"else": 0.5}) for a, b in ("AB", "BC", "CA", "DA")]
    with pytest.raises(bo.ModelError, match="A -> C -> B -> A form a cycle"):
        bo.Network(nodes)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: [], "no nodes"),
        (lambda: ["A"], "not a Node"),
        (lambda: [bo.Node("A"), bo.Node("A")], "two nodes are named A"),
        (lambda: [bo.Node("Rain"), bo.Node("B", parents=["Rian"])], "did you mean 'Rain'"),
        (lambda: [bo.Node("A"), bo.Node("B", parents=["A", "a"])], "twice"),
        (lambda: [bo.Node("A", "yes, no")], "not a list"),
        (lambda: [bo.Node("A", [])], "empty"),
        (lambda: [bo.Node("A", [1, "1"])], "twice"),
        (lambda: [bo.Node(" ")], "must be some text"),
        (lambda: [bo.Node("A", role="hypotesis")], "did you mean 'hypothesis'"),
        (lambda: [bo.Node("A", cost=-1)], "negative"),
    ],
)
def test_a_bad_network(make, cause):
    with pytest.raises(bo.ModelError, match=cause):
        bo.Network(make())


def test_a_huge_table_is_refused_before_it_is_built():
    parents = [bo.Node(f"P{i}") for i in range(35)]
    with pytest.raises(bo.TooLargeError, match="35 parents"):
        bo.Network([*parents, bo.Node("X", parents=[p.name for p in parents], table={"else": 0.5})])


def test_a_network_is_immutable_even_after_pickling():
    network = pickle.loads(pickle.dumps(burglary().network))
    assert network == burglary().network
    assert (len(network), next(iter(network))) == (5, "Burglary")
    assert nx.is_frozen(network.graph)
    assert list(network.graph.pred["Alarm"]) == ["Burglary", "Earthquake"]
    with pytest.raises(ValueError, match="read-only"):
        network["Alarm"].table[0, 0, 0] = 0
    with pytest.raises(AttributeError):
        network["Alarm"].states = ()
    with pytest.raises(TypeError, match="read-only"):
        network.names["Alarm"] = 0
    assert network["alarm"] is network.nodes[network.names["Alarm"]]


def test_later_edits_to_the_input_do_not_reach_the_node():
    table = np.array([0.25, 0.75])
    node = bo.Node("X", table=table)
    table[:] = 0.5
    assert bo.Network([node])["X"].table.tolist() == [0.25, 0.75]
