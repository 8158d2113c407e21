import networkx as nx
import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.paths import Paths, Visit
from bayesnet_odds.analyses.relevance import Arrow, excerpt_of_result
from tests.models import EXAMPLES, burglary
from tests.oracle import random_puzzle


def idle(case):
    return {a[:2] for a in excerpt_of_result(bo.decompose(case), False).arrows if not a.is_active}


def test_the_ball_agrees_with_networkx():
    for seed in range(100):
        puzzle = random_puzzle(seed, most_nodes=7)
        network, source = puzzle.network(), "N0"
        known = {node: "a" for node in puzzle.evidence if node != source}
        reached = Paths(network, known).reached([Visit(source, True)])
        for node in set(network) - {source, *known}:
            assert (node in reached) != nx.is_d_separator(network.graph, source, node, set(known))


def test_a_dead_end_carries_no_evidence():
    assert idle(burglary()) == {("Earthquake", "Alarm")}


def test_an_edge_is_judged_at_its_place_in_the_chain():
    case = burglary().observe("Earthquake", "yes")
    assert idle(case) == set()
    assert idle(case.reorder(["Earthquake"])) == {("Earthquake", "Alarm")}


def test_the_edge_that_opens_a_collider_carries_evidence():
    case = burglary().replace(given={"JohnCalls": "yes"}, evidence={"Earthquake": "yes"})
    assert idle(case) == {("Alarm", "MaryCalls")}


def test_a_given_node_blocks():
    assert idle(bo.read_case(EXAMPLES / "chest_pain.yaml")) == {
        ("Age", "Cause"),
        ("Age", "Kidneys"),
    }


@pytest.mark.parametrize(
    ("whole", "arrows"),
    [
        (False, [Arrow("X0", "X30", True, 29)]),
        (True, [Arrow(f"X{i}", f"X{i + 1}") for i in range(30)]),
    ],
)
def test_a_long_run_is_folded(whole, arrows):
    table = [[0.99, 0.01], [0.01, 0.99]]
    links = [bo.Node(f"X{i + 1}", parents=[f"X{i}"], table=table) for i in range(30)]
    case = bo.Case(
        bo.Network([bo.Node("X0", table=0.5), *links]), "X0=yes", evidence={"X30": "yes"}
    )
    assert excerpt_of_result(bo.decompose(case), whole).arrows == arrows
