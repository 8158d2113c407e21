import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

import bayesnet_odds as bo
from tests.models import burglary, star
from tests.oracle import random_puzzle


def model(*cpds):
    made = DiscreteBayesianNetwork([("A", "B")])
    made.add_cpds(*cpds)
    return made


def test_pgmpy_reads_our_tables_as_we_do():
    engine = VariableElimination(bo.to_pgmpy(burglary().network))
    calls = {"JohnCalls": "yes", "MaryCalls": "yes"}
    assert engine.query(["Burglary"], calls).values[0] == pytest.approx(0.284, abs=5e-4)


def test_networks_survive_the_round_trip():
    for seed in range(20):
        network = random_puzzle(seed).network()
        assert bo.from_pgmpy(bo.to_pgmpy(network)) == network


def test_a_pgmpy_model_is_accepted_as_a_network(tmp_path):
    made = model(
        TabularCPD("A", 2, [[0.7], [0.3]]),
        TabularCPD("B", 2, [[0.9, 0.2], [0.1, 0.8]], ["A"], [2]),
    )
    assert bo.decompose(bo.Case(made, {"A": 1}, evidence={"B": 1})).bayes_factor == pytest.approx(8)
    assert bo.query(made)["B"][1] == pytest.approx(0.31)
    assert "n0 -> n1" in bo.draw(made).dot
    bo.write_network(made, tmp_path / "model.yaml")
    assert bo.read_network(tmp_path / "model.yaml") == bo.from_pgmpy(made)


def test_a_parent_listed_in_another_order_is_matched_by_name():
    names = {"A": ["y", "x"], "B": ["on", "off"]}
    made = model(
        TabularCPD("A", 2, [[0.7], [0.3]], state_names={"A": ["x", "y"]}),
        TabularCPD("B", 2, [[0.9, 0.2], [0.1, 0.8]], ["A"], [2], state_names=names),
    )
    assert bo.from_pgmpy(made)["B"].table.tolist() == [[0.2, 0.8], [0.9, 0.1]]


def test_what_cannot_be_converted_is_named():
    with pytest.raises(bo.ModelError, match="B has no CPD"):
        bo.from_pgmpy(model(TabularCPD("A", 2, [[0.7], [0.3]])))
    with pytest.raises(bo.ModelError, match="H has no table"):
        bo.to_pgmpy(star([], prior=None).network)
    with pytest.raises(bo.ModelError, match="read_network"):
        bo.Case("alarm.bif")
