"""The actions of a case: how they are read, refused and written."""

import json
import pickle

import jsonschema
import pytest

import bayesnet_odds as bo
from bayesnet_odds.formats.native.schema import schema_text

NETWORK = bo.Network(
    [
        bo.Node("Ill", table=0.15),
        bo.Node("Days", ["0", "2", "5"], table=[0.5, 0.3, 0.2]),
        bo.Node("Test", parents="Ill", table={"Ill=yes": "seen", "else": 0.1}),
        bo.Node("Level", parents="Ill", measurement={"else": "normal(0, 1)"}),
    ],
    {"fee": 30, "seen": {"counts": {"yes": 8, "no": 1}}, "harm": {"counts": {"yes": 0, "no": 2}}},
)
ACTIONS = {
    "treat": {"Ill=yes": -5000, "Ill=yes, Days=5": "-fee * Days", "else": "-1/4"},
    "wait": "-100 * Ill / fee",
    "refer": "fee",
    "sue": "\N{MINUS SIGN}7",
    "operate": {"Days=0|2": "-8 * harm", "else": 0.5},
    "go home": 0,
}


def test_utilities_are_worked_out():
    utilities = bo.Case(NETWORK, actions=ACTIONS).actions.utilities
    assert {name: (u.nodes, u.table.tolist()) for name, u in utilities.items()} == {
        "treat": (("Ill", "Days"), [[-5000, -5000, -150], [-0.25, -0.25, -0.25]]),
        "wait": (("Ill",), [-100 / 30, 0]),
        "refer": ((), 30),
        "sue": ((), -7),
        "operate": (("Days",), [-2, -2, 0.5]),
        "go home": ((), 0),
    }


@pytest.mark.parametrize("extension", ["yaml", "json"])
def test_actions_survive_as_written(tmp_path, extension):
    case = bo.Case(NETWORK, "Ill=yes", actions=ACTIONS)
    bo.write_case(case, path := tmp_path / f"case.{extension}")
    back = bo.read_case(path)
    assert back == case != case.replace(actions=None)
    bo.write_case(back, tmp_path / "again.json")
    document = json.loads((tmp_path / "again.json").read_text())
    assert json.dumps(document["actions"]) == json.dumps(ACTIONS)
    jsonschema.validate(document, json.loads(schema_text()))


def test_actions_follow_their_constants_and_pickle():
    case = pickle.loads(pickle.dumps(bo.Case(NETWORK, actions=ACTIONS))).observe("Test", "yes")
    changed = case.replace(network=NETWORK.with_constants({"fee": 7}))
    assert [c.actions.utilities["refer"].table for c in (case, changed)] == [30, 7]


def test_a_format_without_actions_warns(tmp_path):
    case = bo.Case(bo.Network([bo.Node("Ill", table=0.1)]), actions={"a": "Ill", "b": 0})
    with pytest.warns(bo.LossWarning, match="actions"):
        bo.write_case(case, tmp_path / "case.bif")


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"Ill=yes": 1}, "no row covers Ill=no; add that row, or an 'else' row"),
        ({"Ill=yes": 1, "Days=0": 2, "else": 0}, "disagree on Ill=yes, Days=0"),
        ({"Il=yes": 1, "else": 0}, "did you mean 'Ill'"),
        ({"Ill=yes": "1,000", "else": 0}, "'1,000' is not a number"),
        ({"Ill=yes": None, "else": 0}, "an empty value is not a number"),
        ({"Ill=yes": "5", "000": None, "else": 0}, "a comma cuts a number before 000"),
        ({"Level=2": 1, "else": 0}, "name a discrete node"),
        ("Level * 2", "name only discrete ones"),
        ("fe", "is not a node or a constant; did you mean 'fee'"),
        ("1 / Days", "divides by zero where Days=0"),
        ("seen * 5", "findings can tell about it"),
        ("harm ** 2", "not linear in it"),
        (1e305, "past the limit"),
        (float("nan"), "not a number"),
        ([1, 2], "no utilities by event"),
        ({}, "no utilities by event"),
        (None, "no utilities by event"),
    ],
)
def test_a_wrong_action_gets_one_error(written, message):
    with pytest.raises(bo.CaseError, match=message) as caught:
        bo.Case(NETWORK, actions={"wait": 0, "treat": written})
    assert (caught.value.keys[:2], caught.value.others) == (("actions", "treat"), [])


def test_an_error_has_its_line(tmp_path):
    path = tmp_path / "case.yaml"
    path.write_text("nodes: {A: {table: 0.1}}\nactions:\n  x: 0\n  y:\n    else: 1\n    A=ye: 2\n")
    with pytest.raises(bo.CaseError, match="line 6: in actions, for 'y', row 'A=ye'"):
        bo.read_case(path)


def test_too_many_nodes_are_refused():
    network = bo.Network([bo.Node(f"F{i}", table=0.1) for i in range(40)])
    with pytest.raises(bo.TooLargeError, match="combinations"):
        bo.Case(network, actions={"run": " + ".join(network)})


def test_check_finds_the_errors_in_actions_beside_others_and_makes_none_up(run, file):
    text = "constants: {fee: 3}\nnodes: {A: {table: 2}}\nactions: {x: -fee * A, y: {A=yes: 1}}"
    output = run("check", file(text)).output
    assert ("no row covers A=no" in output, output.splitlines()[-1]) == (True, "2 errors.")
