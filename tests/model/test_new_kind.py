"""A kind of node needs one class and one line in the registry; and parents can be renamed."""

import json
import pickle
from typing import ClassVar

import jsonschema
import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.formats.native.schema import schema_text
from bayesnet_odds.model.kinds import KINDS
from bayesnet_odds.model.kinds.base import Expansion, Kind


class AtLeast(Kind):
    """Yes if at least so many parents are in their first state."""

    schema: ClassVar = {"type": "integer"}

    def expand(self, parents, builder):
        if not str(self.node.written).isdigit():
            raise bo.ModelError("write a whole number")
        holds = (np.indices(parents.shape) == 0).sum(axis=0) >= int(self.node.written)
        table = np.stack([holds, ~holds], axis=-1).astype(float)
        builder.put(self.node.name, self.node.parents, table)
        return Expansion(table)


VOTE = """
nodes:
  H: {table: 0.5}
  A: {parents: [H], table: {H=yes: 0.8, else: 0.1}}
  B: {parents: [H], table: {H=yes: 0.5, else: 0.2}}
  Both: {parents: [A, B], at_least: 2}
h1: H=yes
evidence: {Both: yes}
"""


def test_a_registered_kind_is_read_decomposed_drawn_and_written(monkeypatch, tmp_path):
    path = tmp_path / "vote.yaml"
    path.write_text(VOTE)
    with pytest.raises(bo.ModelError, match="'at_least' is not a key"):
        bo.read_case(path)
    with pytest.raises(TypeError, match="at_least"):
        bo.Node("Both", at_least=2)

    monkeypatch.setitem(KINDS, "at_least", AtLeast)
    case = bo.read_case(path)
    result = bo.decompose(case)
    assert result.bayes_factor == pytest.approx(0.8 * 0.5 / (0.1 * 0.2))
    assert "Both" in bo.draw(result).dot
    assert {entry.node for entry in bo.sensitivity(case).entries} <= {"H", "A", "B"}
    bo.report(case, tmp_path / "vote.html")
    assert "Both" in (tmp_path / "vote.html").read_text()
    assert pickle.loads(pickle.dumps(case)) == case
    for name in ("copy.yaml", "copy.json"):
        bo.write_case(case, tmp_path / name)
        assert "at_least" in (tmp_path / name).read_text()
        assert bo.read_case(tmp_path / name) == case
    bo.write_network(case.network, tmp_path / "copy.bif")
    assert bo.read_network(tmp_path / "copy.bif")["Both"].table[..., 0].tolist() == [[1, 0], [0, 0]]

    schema = json.loads(schema_text())
    jsonschema.validate({"nodes": {"Both": {"at_least": 2}}}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"nodes": {"Both": {"at_least": "two"}}}, schema)
    path.write_text(VOTE.replace("at_least: 2", "at_least: two"))
    with pytest.raises(bo.ModelError, match="line 6: in the at_least of Both, write a whole"):
        bo.read_case(path)


def every_kind(a, b, rate):
    both = {"parents": [a, b]}
    return [
        bo.Node(a, table=0.3),
        bo.Node(b, ["A", "B=1"], table={"A": 0.4}),
        bo.Node(
            "Table",
            **both,
            table={f"{a}=yes, {b}=B=1": 0.9, f"{b}=A": {"no": 0.5}, "else": 0.1},
            sample_size={f"{a}=yes": 10, "else": 20},
        ),
        bo.Node("Array", **both, table=np.full((2, 2, 2), 0.5)),
        bo.Node("Or", **both, noisy_or={f"{a}=yes": 0.7, f"{b}=A": 0.2, "leak": 0.1}),
        bo.Node("Max", ["x", "y", "z"], **both, noisy_max={f"{b}=A": [0.2, 0.3, 0.5]}),
        bo.Node("Ratio", **both, likelihood={f"{a}=no": 4, "else": 1}),
        bo.Node(rate, parents=[a], parameter={f"{a}=yes": "beta(2, 2)", "else": 0.5}),
        bo.Node("Count", parents=[rate], measurement=f"binomial(9, {rate})"),
        bo.Node(
            "Level",
            parents=[rate, b],
            measurement={f"{b}=A": f"normal({rate}, 1)", "else": "normal(0, 1)"},
        ),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("A", "B", "Rate"), ("Day1.A", "Day1.B", "Day1.Rate")),
        (("A", "B", "normal"), ("B", "A", "beta")),
        (("A", "AA", "Rate"), ("AA", "x, y", "Rate")),
        (("x, y", "y", "Rate"), ("A", "B", "Rate")),
    ],
)
def test_every_kind_renames_its_parents(old, new):
    names = dict(zip(old, new, strict=True))
    renamed = [
        node.rename_parents(names).replace(name=names.get(node.name, node.name))
        for node in every_kind(*old)
    ]
    assert renamed == every_kind(*new)
    assert bo.Network(renamed) == bo.Network(every_kind(*new))


def test_renaming_follows_loose_spellings_and_never_merges_rows():
    node = bo.Node("B", parents=["Rain"], table={" rain =yes": 0.9, "else": 0.1})
    assert node.rename_parents({"Rain": "Snow"}).written == {" Snow =yes": 0.9, "else": 0.1}
    twice = node.replace(table={"rain=yes": 0.9, "Rain=yes": 0.8, "else": 0.1})
    with pytest.raises(bo.ModelError, match="same event"):
        twice.rename_parents({"Rain": "Snow"})


def test_a_network_respells_parents_and_keeps_rows_as_written():
    wet = bo.Node("Wet", parents=["rain"], table={"rain=yes": 0.9, "else": 0.1})
    node = bo.Network([bo.Node("Rain", table=0.2), wet])["Wet"]
    assert (node.parents, node.written) == (("Rain",), wet.written)
