"""One rule for what a value means, as a finding and as a cell."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

import bayesnet_odds as bo
from tests.models import burglary


def question(states):
    """A case in which the first state of E has a factor of 4, and the second of 1/4."""
    table = [[0.8, 0.2], [0.2, 0.8]]
    nodes = [bo.Node("H", table=0.5), bo.Node("E", states, parents="H", table=table)]
    return bo.Case(bo.Network(nodes), "H=yes")


@pytest.mark.parametrize(
    ("states", "value", "factor"),
    [
        (["1", "2"], 1.0, 4),
        (["1", "2"], np.int8(2), 1 / 4),
        (["1.0", "2.5"], 1, 4),
        (["0.1", "0.2"], np.float32(0.1), 4),
        (["0", "1"], True, 1 / 4),
        (["0", "1"], "FALSE", 4),
        (["yes", "no"], "TRUE", 4),
        (["yes", "no"], 0.0, 1 / 4),
        (["yes", "no"], "N", 1 / 4),
        (["False", "True"], "yes", 1 / 4),
        (["T", "F"], np.True_, 4),
        (["(0,10]", "(10,Inf]"], pd.Interval(10.0, np.inf), 1 / 4),
        (["(0.0, 10.0]", "(10.0, 20.0]"], pd.Interval(0, 10), 4),
        (["2024-01-01", "2025-01-01"], pd.Timestamp("2025-01-01").date(), 1 / 4),
        ({"a": "a little", "b": "a lot"}, "A Lot", 1 / 4),
        (["NA", "EU"], "NA", 4),
        (["None", "?"], "?", 1 / 4),
        *[
            (["None", "nan"], blank, 1)
            for blank in (None, np.nan, pd.NA, pd.NaT, "", " ", np.float32("nan"))
        ],
        *[(["a", "b"], marker, 1) for marker in ("NA", "NaN", " N/A", "#N/A", "?")],
    ],
)
def test_a_finding_and_a_cell_mean_the_same(states, value, factor):
    case, frame = question(states), pd.DataFrame({"E": [value]})
    assert 10 ** bo.score(case, frame)["weight"][0] == pytest.approx(factor)
    for evidence in ({"E": value}, frame.iloc[0]):
        assert bo.decompose(case.replace(evidence=evidence)).bayes_factor == pytest.approx(factor)


@pytest.mark.parametrize(
    ("states", "value"),
    [
        (["007", "008"], 7),
        (["F", "M"], False),
        (["0", "1"], "F"),
        (["1", "2"], True),
        (["yes", "no"], 2),
        (["(0, 10]", "(10, 20]"], pd.Interval(0, 10, "left")),
        (["AA", "aa"], "Aa"),
    ],
)
def test_a_value_that_only_resembles_a_state_is_refused(states, value):
    case = question(states)
    assert bo.score(case, pd.DataFrame({"E": [value]}))["problem"].notna().all()
    with pytest.raises(bo.CaseError, match=r"not a state|could mean"):
        case.observe("E", value)


def test_a_marker_among_the_findings_is_reported(run, file):
    with pytest.warns(bo.DataWarning, match=r"unobserved: JohnCalls \(NA\)"):
        case = burglary().replace(evidence={"john_calls": "NA", "Mary Calls": True})
    assert case.evidence == {"MaryCalls": "yes"}
    bo.write_case(burglary(), path := file(""))
    assert run("explain", path, "-e", "JohnCalls=?").stdout.startswith(str(bo.decompose(case)))


@pytest.mark.parametrize(
    ("states", "listed"),
    [([0, 1, 2], [0, 1, 0]), ([0, 1], [0, 1]), (["yes", "no"], [1, 0]), ("ab", [0.2, 0.8])],
)
def test_a_list_of_likelihoods_is_not_taken_for_states(states, listed):
    with pytest.raises(bo.CaseError, match="write likelihoods by state"):
        bo.Case(bo.Network([bo.Node("W", list(states))]), evidence={"W": listed})


def test_a_list_names_each_state_once():
    network = bo.Network([bo.Node("W", range(4))])
    assert bo.Case(network, evidence={"W": [2.0, 0]}).evidence["W"] == ("0", "2")
    with pytest.raises(bo.CaseError, match="comes twice"):
        bo.Case(network, evidence={"W": [0, 1, 0]})


@pytest.mark.parametrize(
    "states", [[0.5, 1.0], [False, True], [(0, 0), (0, 1)], [pd.Interval(0, 1), pd.Interval(1, 2)]]
)
@pytest.mark.parametrize(("a", "b"), [(0, 1), (("X", 0), ("X", 1))])
def test_a_pgmpy_model_goes_by_its_own_names(a, b, states):
    model, names = DiscreteBayesianNetwork([(a, b)]), {a: states, b: states}
    model.add_cpds(
        TabularCPD(a, 2, [[0.7], [0.3]], state_names={a: states}),
        TabularCPD(b, 2, [[0.9, 0.2], [0.1, 0.8]], [a], [2], state_names=names),
    )
    case = bo.Case(model, {a: states[1]}, evidence={b: states[1]})
    assert bo.decompose(case).bayes_factor == pytest.approx(8)
    assert bo.query(model, [b])[b][states[1]] == pytest.approx(0.31)


FRAME = pd.DataFrame({"no": [0.7, 0.1], "yes": [0.3, 0.9]}, pd.Index(["no", "yes"], name="A"))


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.T,
        FRAME.reset_index(),
        FRAME.rename_axis(None),
        FRAME.set_axis(["else", "A=yes"]),
        pd.crosstab(
            pd.Series([True] * 10 + [False] * 10, name="A"),
            pd.Series([1] * 9 + [0] * 8 + [1] * 3, name="B"),
            normalize="index",
        ),
    ],
)
def test_a_labelled_frame_is_a_table(frame, tmp_path):
    root = bo.Node("A", table=pd.DataFrame({"no": [0.75], "yes": [0.25]}))
    network = bo.Network([root, bo.Node("B", parents="A", table=frame)])
    assert network["A"].table.tolist() == [0.25, 0.75]
    assert network["B"].table.tolist() == [[0.9, 0.1], [0.3, 0.7]]
    bo.write_network(network, tmp_path / "a.yaml")
    assert bo.read_network(tmp_path / "a.yaml") == network


def test_the_levels_of_an_index_go_by_name():
    index = pd.MultiIndex.from_product([["x", "y"], ["yes", "no"]], names=["B", "A"])
    frame = pd.DataFrame({"yes": [0.1, 0.2, 0.3, 0.4]}, index)
    nodes = [bo.Node("A"), bo.Node("B", ["x", "y"]), bo.Node("C", parents=["A", "B"], table=frame)]
    assert bo.Network(nodes)["C"].table[..., 0].tolist() == [[0.1, 0.3], [0.2, 0.4]]


@pytest.mark.parametrize("frame", [FRAME.reset_index(drop=True), pd.DataFrame(FRAME.to_numpy())])
def test_a_frame_is_never_read_by_position(frame):
    with pytest.raises(bo.ModelError, match="lacks labels"):
        bo.Node("B", parents="A", table=frame)
