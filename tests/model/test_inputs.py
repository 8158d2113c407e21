from enum import Enum

import numpy as np
import pandas as pd
import pytest

import bayesnet_odds as bo
from tests.models import illness


@pytest.mark.parametrize("base", [str, object])
def test_a_member_of_an_enum_stands_for_its_value(tmp_path, base):
    level = Enum("Level", {"A": "low", "B": "high"}, type=None if base is object else base)
    network = bo.Network([bo.Node("X", level, table={level.B: 0.25})])
    case = bo.Case(network, {"X": level.A}, evidence={"X": level.B})
    assert (network["X"].states, network["X"].table.tolist()) == (("low", "high"), [0.75, 0.25])
    assert (str(case.h1), case.evidence) == ("X=low", {"X": "high"})
    bo.write_case(case, tmp_path / "a.yaml")
    assert bo.read_case(tmp_path / "a.yaml") == case


def test_a_series_is_a_row_by_state():
    row = pd.Series({"no": 0.75, "yes": 0.25})
    network = bo.Network([bo.Node("A", table=row), bo.Node("B", parents="A", table={"else": row})])
    assert network["A"].table.tolist() == network["B"].table[1].tolist() == [0.25, 0.75]


def test_a_series_holds_findings():
    soft = {"no": 0.25, "yes": 0.5}
    case = bo.Case(
        illness(),
        evidence=pd.Series({"Fever": True, "Cough": "no"}),
        given=pd.Series({"Illness": "flu"}),
    )
    assert list(case.evidence.items()) == [("Fever", "yes"), ("Cough", "no")]
    assert case.given == {"Illness": "flu"}
    assert case.observe("Fever", pd.Series(soft)).evidence["Fever"] == soft


def test_the_keys_of_a_mapping_make_a_group():
    evidence = {"Fever": "yes", "Cough": "no"}
    case = bo.Case(illness(), evidence=evidence, groups={"Signs": evidence.keys()})
    assert case.steps == {"Signs": ("Fever", "Cough")}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bo.Node("A", b"ab"), "not a list"),
        (lambda: bo.Node("A", np.array("a")), "not a list"),
        (lambda: bo.Node("A", table=pd.Series([0.5, 0.5], ["no", "no"])), "of A.*twice"),
        (lambda: bo.Case(illness(), given=pd.Series(["no", "yes"], ["Fever"] * 2)), "twice"),
        (lambda: bo.Case(illness(), evidence={"Fever": np.array("maybe")}), "not a state"),
        (lambda: bo.Case(illness(), evidence={"Fever": "yes"}).reorder(3), "3 is not a step"),
    ],
)
def test_a_value_of_the_wrong_kind(call, cause):
    with pytest.raises(bo.Error, match=cause):
        call()
