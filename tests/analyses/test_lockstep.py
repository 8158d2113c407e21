"""Draws that run in lockstep get the weights that each version of the network has by itself."""

import functools

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.uncertainty.draws import Samples
from bayesnet_odds.engine import lockstep
from bayesnet_odds.inference import versions
from bayesnet_odds.inference.joint import chain
from tests.analyses.test_budget import BUDGET, peak_of
from tests.analyses.test_coverage import counted_case, interval_coverage
from tests.models import grid
from tests.oracle import close, possible_puzzles


@pytest.fixture(autouse=True)
def verdicts(monkeypatch):
    """Send even the smallest case through lockstep, and collect which versions it vouched for."""
    monkeypatch.setattr(versions, "_CHUNK_BYTES", 1)
    monkeypatch.setattr(versions, "_SLOWER_BY_VERSION", 1e30)
    found, run = [], lockstep.Lockstep.run

    def recorded(*arguments):
        logs, is_exact = run(*arguments)
        found.extend(is_exact)
        return logs, is_exact

    monkeypatch.setattr(lockstep.Lockstep, "run", recorded)
    return found


def assert_as_usual(case, count=6):
    """Draw every table, and compare with the usual engine, which takes one version at a time."""
    nodes = [
        node.replace(sample_size=20) if node.kind == "table" and node.table is not None else node
        for node in case.network.nodes
    ]
    case = case.replace(network=bo.Network(nodes, case.network.constants))
    variables = versions.relevant_variables(case)
    counted = [i for i in variables if nodes[case.network.variables[i].node].sample_size]
    lines, _ = Samples(case, counted).draw(0, count, np.random.default_rng(0))
    together, apart = (
        versions.Versions(case, lines, chain(case), None, total).weights(lines, count)
        for total in (4000, 1)
    )
    np.testing.assert_allclose(together, apart, rtol=1e-12, atol=1e-11)


@pytest.mark.parametrize("is_split", [False, True])
def test_the_stated_tables_give_the_weights_of_the_full_joint(monkeypatch, verdicts, is_split):
    if is_split:
        monkeypatch.setattr(lockstep, "_MOST_GATHERED", 0)
        monkeypatch.setattr(lockstep, "_PER_PRODUCT", 1.0)
    for puzzle in possible_puzzles(80, tiny=0.1):
        case = puzzle.case()
        varied = versions.relevant_variables(case)
        lines = {i: np.array([case.network.variables[i].lines()] * 2) for i in varied}
        found = versions.Versions(case, varied, chain(case), None, 4000).weights(lines, 2)
        steps = list(puzzle.steps)
        for k, row in enumerate(found.tolist()):
            assert row == close([puzzle.weight(steps[:k])] * 2)
    assert np.mean(verdicts) > 0.3


def test_random_draws_of_small_networks_full_of_zeros(verdicts):
    for puzzle in possible_puzzles(80, zeros=0.3):
        assert_as_usual(puzzle.case())
    assert np.mean(verdicts) > 0.9


def test_draws_of_a_grid(verdicts):
    assert_as_usual(grid(6))
    assert verdicts == [True] * 6


def test_ratios_above_1_and_densities_are_scaled(verdicts):
    nodes = [
        bo.Node("H", table=0.3),
        bo.Node("S", parents="H", table={"H=yes": 0.9, "else": 0.2}),
        bo.Node("M", parents="S", measurement={"S=yes": "normal(0, 1e-3)", "else": "normal(0, 1)"}),
        *[
            bo.Node(f"L{i}", parents="S", likelihood={"S=yes": 1e90, "else": 3e89})
            for i in range(5)
        ],
    ]
    evidence = {"M": 0.002} | {f"L{i}": "yes" for i in range(5)}
    assert_as_usual(bo.Case(bo.Network(nodes), "H=yes", evidence=dict(list(evidence.items())[:3])))
    assert all(verdicts)
    assert_as_usual(bo.Case(bo.Network(nodes), "H=yes", evidence=evidence))


def test_versions_that_underflow_are_left_to_the_usual_engine(verdicts):
    assert_as_usual(counted_case([(0.9, 1e-60)] * 8, 20))
    assert verdicts == [False, True] * 3  # the first half of the draws holds 1e-60 as written


def test_a_table_that_is_too_extreme_for_plain_numbers():
    assert_as_usual(
        counted_case([(0.9, 1e-300), (0.3, 0.6)], 20).replace(evidence={"E0": "no", "E1": "yes"})
    )


def test_exclusive_hypotheses_stay_in_lockstep(verdicts):
    nodes = [
        bo.Node("H", states=["a", "b", "c"], table=[0.2, 0.3, 0.5]),
        bo.Node("E", parents="H", table=[[0.9, 0.1], [0.4, 0.6], [0.2, 0.8]]),
    ]
    assert_as_usual(bo.Case(bo.Network(nodes), "H=a", "H=b", evidence={"E": "yes"}))
    assert verdicts == [True] * 6


@pytest.mark.parametrize("name", ["one in a million", "rare on both sides", "constant"])
def test_a_90_percent_interval_covers(name, verdicts):
    assert interval_coverage(name, 100) >= 0.83
    assert all(verdicts)
    assert len(verdicts) == 100 * 400


def test_lockstep_keeps_to_the_budget(verdicts):
    case = grid(8)
    case = case.replace(network=bo.Network([n.replace(sample_size=50) for n in case.network.nodes]))
    assert peak_of(functools.partial(bo.uncertainty, draws=1000), case) < BUDGET
    assert len(verdicts) == 1000
