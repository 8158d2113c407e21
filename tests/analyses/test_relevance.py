import itertools
import random
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import pytest

import bayesnet_odds as bo
from bayesnet_odds.inference.active_paths import Paths
from bayesnet_odds.views.network.excerpt import Arrow, excerpt_of_result
from tests.misleading import linked
from tests.models import burglary
from tests.oracle import close, possible_puzzles, random_puzzle


def idle(case, **options):
    arrows = excerpt_of_result(bo.decompose(case), False, **options).arrows
    return {arrow[:2] for arrow in arrows if not arrow.is_active}


def test_the_ball_agrees_with_networkx():
    for seed in range(100):
        puzzle = random_puzzle(seed, most_nodes=7)
        network, source = puzzle.network(), "N0"
        known = {node: "a" for node in puzzle.evidence if node != source}
        reached = Paths(network, known).reached([source])
        for node in set(network) - {source, *known}:
            assert (node in reached) != nx.is_d_separator(network.graph, source, node, set(known))


def test_an_arrow_that_changes_a_factor_is_active():
    assert idle(linked()) == idle(burglary()) == set()


def test_an_arrow_is_judged_at_its_place_in_the_chain():
    case = burglary().replace(evidence={"Alarm": "yes", "JohnCalls": "yes"})
    assert idle(case) == {("Alarm", "JohnCalls"), ("Alarm", "MaryCalls")}
    assert (
        idle(case.reorder(["JohnCalls"])) == idle(case, any_order=True) == {("Alarm", "MaryCalls")}
    )


def test_the_arrow_that_opens_a_collider_is_active():
    case = burglary().replace(given={"JohnCalls": "yes"}, evidence={"Earthquake": "yes"})
    assert idle(case) == {("Alarm", "MaryCalls")}


@pytest.mark.parametrize("any_order", [False, True])
def test_the_tables_that_idle_arrows_lead_into_change_no_factor(any_order):
    rng, changed = random.Random(0), 0
    for puzzle in possible_puzzles(250, zeros=0, most_nodes=6):
        heads = sorted({head for _, head in idle(puzzle.case(), any_order=any_order)})
        changed += len(heads)
        rows = dict(puzzle.rows)
        for head in heads:
            counts = {key: [rng.randint(1, 9) for _ in row] for key, row in rows[head].items()}
            rows[head] = {key: [Fraction(n, sum(c)) for n in c] for key, c in counts.items()}
        other, steps = replace(puzzle, rows=rows), list(puzzle.steps)
        subsets = [steps[: count + 1] for count in range(len(steps))]
        if any_order:
            subsets += [*itertools.combinations(steps, 1), *itertools.combinations(steps, 2)]
        for subset in subsets if heads else ():
            assert other.weight(subset) == close(puzzle.weight(subset))
    assert changed > 100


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
