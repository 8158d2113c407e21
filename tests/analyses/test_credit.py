"""Shapley shares, decisive sets and the strongest order, against trying everything."""

import itertools
import math
import statistics

import pytest

import bayesnet_odds as bo
from tests.models import burglary, star
from tests.oracle import close, possible_puzzles


def subsets(names):
    return [s for size in range(len(names) + 1) for s in itertools.combinations(names, size)]


def echoes(count):
    """Reports of one witness, the first of them more reliable than the rest."""
    rows = [{"W=yes": 0.9 if i == 0 else 0.6, "else": 0.4} for i in range(count)]
    nodes = [bo.Node(f"E{i}", parents=["W"], table=row) for i, row in enumerate(rows)]
    witness = bo.Node("W", parents=["H"], table={"H=yes": 0.9, "else": 0.01})
    network = bo.Network([bo.Node("H", table=0.1), witness, *nodes])
    return bo.Case(network, "H=yes", evidence={node.name: "yes" for node in nodes})


def echo_weight(first, others):
    seen, unseen = 0.9**first * 0.6**others, 0.4 ** (first + others)
    return math.log10((0.9 * seen + 0.1 * unseen) / (0.01 * seen + 0.99 * unseen))


def test_shares_are_the_mean_over_every_order():
    excluded = 0
    for puzzle in possible_puzzles(120, most_nodes=6):
        found, names = bo.shapley(puzzle.case()), list(puzzle.steps)
        weight = {frozenset(subset): puzzle.weight(subset) for subset in subsets(names)}
        if math.isinf(weight[frozenset(names)]):
            excluded += 1
            assert set(found.weights.values()) == {None}
            assert math.isinf(weight[frozenset(found.excluded_by)])
            continue
        for name in names:
            earlier = [frozenset(o[: o.index(name)]) for o in itertools.permutations(names)]
            mean = statistics.fmean(weight[before | {name}] - weight[before] for before in earlier)
            assert (found.weights[name], found.standard_errors[name]) == close((mean, 0))
    assert excluded


@pytest.mark.parametrize("count", [16, 20])
def test_a_large_cluster_is_estimated_within_its_standard_errors(count):
    found = bo.shapley(echoes(count))
    first = statistics.fmean(echo_weight(1, k) - echo_weight(0, k) for k in range(count))
    assert bool(found.estimated) == ("estimate" in str(found)) == (count > 16)
    assert abs(found.weights["E0"] - first) < 1e-9 + 4 * found.standard_errors["E0"] < 0.05
    assert sum(found.weights.values()) == close(echo_weight(1, count - 1))
    assert (found == bo.shapley(echoes(count), seed=1)) == (count <= 16)


@pytest.mark.parametrize("threshold", [None, 1, 1.7])
def test_decisive_sets_are_the_smallest(threshold):
    for puzzle in possible_puzzles(100, most_nodes=6):
        found, names = bo.decisive(puzzle.case(), threshold), list(puzzle.steps)
        total = puzzle.weight(names)
        side = (total > 1e-9) - (total < -1e-9)
        least = math.log10(found.threshold) - 1e-9 if found.threshold > 1 else 1.1e-9
        reach = {s for s in subsets(names) if side and side * puzzle.weight(s) >= least}
        if not reach:
            assert found.sufficient is None
        else:
            assert tuple(found.sufficient) in reach
            assert len(found.sufficient) == min(map(len, reach))
        if tuple(names) not in reach:
            assert found.critical is None
        else:
            assert tuple(n for n in names if n not in found.critical) not in reach
            assert len(found.critical) == len(names) - max(map(len, set(subsets(names)) - reach))


def test_the_default_threshold_is_the_edge_of_the_band():
    found = bo.decisive(burglary().swap())  # alone, the calls have factors of 16.5 and 59.4
    assert (found.threshold, found.sufficient) == (100, ["JohnCalls", "MaryCalls"])
    assert bo.decisive(burglary(), 30).sufficient == ["MaryCalls"]
    with pytest.raises(bo.CaseError, match="below 1"):
        bo.decisive(burglary(), 0.5)


def test_a_set_that_is_not_proven_smallest_says_so():
    found = bo.decisive(echoes(30))
    fewest = next(k for k in range(30) if echo_weight(1, k) >= math.log10(30))
    assert len(found.sufficient) == 1 + fewest
    assert "not proven smallest" in found.notes[0]
    assert not bo.decisive(star([(0.6, 0.4)] * 30)).notes


def test_the_strongest_order_takes_the_largest_factor_at_each_step():
    for puzzle in possible_puzzles(150):
        steps = bo.decompose(puzzle.case(), order="strongest").steps
        names = [step.name for step in steps]
        for k, step in enumerate(steps):
            before = puzzle.weight(names[:k])
            if math.isfinite(before):
                gains = [abs(puzzle.weight([*names[:k], name]) - before) for name in names[k:]]
                assert abs(step.weight) == close(max(gains))
