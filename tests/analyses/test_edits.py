"""`weight_at` gives what editing the number gives: at 0 and 1 too, and beside a parameter."""

import random

import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.sensitivity.analysis import vary
from tests.analyses.test_sensitivity import edited, with_nodes
from tests.oracle import possible_puzzles


def or_none(weigh, *arguments):
    try:
        return pytest.approx(weigh(*arguments), abs=2e-6)
    except bo.ImpossibleEvidenceError:
        return None


def with_constant(case, x):
    return bo.decompose(with_nodes(case, k=x)).weight


def test_a_constant_as_the_prior_of_the_hypothesis():
    test = bo.Node("E", parents="H", table={"H=yes": 0.9, "else": 0.2})
    network = bo.Network([bo.Node("H", table="k"), test], {"k": 0.1})
    entries = bo.sensitivity(bo.Case(network, "H=yes", evidence={"E": "yes"})).entries
    (entry,) = [entry for entry in entries if entry.node == "k"]
    assert [10 ** entry.weight_at(x) for x in (0, 0.5, 1)] == pytest.approx([4.5] * 3)


def test_the_ends_of_every_curve():
    rng = random.Random(0)
    for puzzle in possible_puzzles(120):
        case = puzzle.case()
        entries = bo.sensitivity(case).entries
        for entry in rng.sample(entries, min(4, len(entries))):
            for x in (0, 1):
                assert entry.weight_at(x) == or_none(edited, case, entry, x)


def mixture(rng):
    """Hidden nodes pick a prior and a way of reading, and some picks fit the readings badly."""

    def chance():
        return rng.choice([0, 1, 1e-12, 0.3, 0.8, "k"])

    def prior():
        return f"normal({rng.choice([0, 5, 40, -60])}, {rng.choice([0.05, 1, 3])})"

    def reading():
        return f"normal(Mean, {rng.choice([0.01, 0.3, 2])})"

    nodes = [
        bo.Node("H", table=rng.choice([0.5, "k"])),
        bo.Node("A", parents="H", table={"H=yes": chance(), "H=no": chance()}),
        bo.Node("B", parents="A", table={"A=yes": chance(), "A=no": chance()}),
        bo.Node("Mean", parents="A", parameter={"A=yes": prior(), "A=no": prior()}),
        bo.Node("X", parents=["B", "Mean"], measurement={"B=yes": reading(), "B=no": reading()}),
        bo.Node("Y", parents="Mean", measurement=reading()),
    ]
    evidence = {"X": rng.choice([0.2, 4.0, 30.0]), "Y": rng.choice([0.0, 6.0])}
    return bo.Case(bo.Network(nodes, {"k": 0.1}), "H=yes", evidence=evidence)


def with_row(case, entry, x):
    node = case.network[entry.node]
    key = "".join(f"{parent}={state}" for parent, (state,) in entry.condition.items())
    table = {**node.written, key: x} if key else x
    return bo.decompose(with_nodes(case, node.replace(table=table))).weight


@pytest.mark.parametrize("seed", range(8))
def test_curves_beside_a_parameter(seed):
    case = mixture(random.Random(seed))
    for entry in vary(bo.decompose(case), has_arguments=False).entries:
        edit = (with_constant, case) if entry.state is None else (with_row, case, entry)
        for x in (0, 0.4, 1):
            assert entry.weight_at(x) == or_none(*edit, x)
        for x in entry.span:
            assert entry.low - 2e-6 <= edit[0](*edit[1:], x) <= entry.high + 2e-6
