import contextlib
import itertools
import math
import tracemalloc

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.engine import Subsets, log_joint, log_marginals, within
from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.inference.joint import chain, problem_of
from tests.models import grid, hidden_chain, star
from tests.oracle import log10, random_puzzle


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("tiny", [0, 0.35])
@pytest.mark.usefixtures("either_way")
def test_any_batch_of_subsets_matches_the_full_joint(tiny):
    for seed in range(40):
        puzzle = random_puzzle(seed, tiny=tiny)
        case, nodes = puzzle.case(), [*puzzle.given, *puzzle.evidence]
        problem = problem_of(case)
        problem.outputs = [problem.add_event(case.h1)]
        on = np.random.default_rng(seed).random((9, len(nodes))) < 0.6
        expected = [
            log10(puzzle.mass(list(itertools.compress(nodes, row)), puzzle.h1)) for row in on
        ]
        found = log_joint(problem, Subsets(on.T))[:, 0] / math.log(10)
        assert found.tolist() == pytest.approx(expected, abs=1e-9)


@pytest.mark.usefixtures("either_way")
def test_a_condition_holds_in_every_row_and_in_the_marginals():
    for seed in range(40):
        puzzle = random_puzzle(seed)
        case, nodes = puzzle.case(), [*puzzle.given, *puzzle.evidence]
        problem = problem_of(case)
        problem.condition_on(case.h1)
        on = np.tri(len(nodes) + 1, len(nodes), -1, dtype=bool)
        expected = [log10(puzzle.mass(nodes[:count], puzzle.h1)) for count in range(len(on))]
        found = log_joint(problem, Subsets(on.T))
        assert (found / math.log(10)).tolist() == pytest.approx(expected, abs=1e-9)
        (marginal,) = log_marginals(problem, [0])
        assert np.logaddexp.reduce(marginal) == pytest.approx(found[-1], abs=1e-9)


def test_a_state_that_falls_beyond_a_double_is_revived():
    rows = [(0.5, 5e-10)] * 45 + [(5e-10, 0.5)] * 45 + [(0.1, 0.4)]
    case = star(rows)
    hidden = bo.Node("H", parents=["Top"], table={"Top=yes": 0.9, "else": 0.2})
    network = bo.Network([bo.Node("Top", table=0.3), hidden, *case.network.nodes[1:]])
    result = bo.decompose(case.replace(network=network, h1="Top=yes"))
    assert result.steps[44].total_weight == pytest.approx(math.log10(0.9 / 0.2), abs=1e-9)
    assert result.bayes_factor == pytest.approx((0.09 + 0.04) / (0.02 + 0.32), rel=1e-9)


@pytest.mark.usefixtures("either_way")
def test_soft_evidence_at_the_ends_of_a_double():
    soft = {"E0": {"yes": 1e-300, "no": 0}, "E1": {"yes": 1e308, "no": 1e308}}
    result = bo.decompose(star([(1e-200, 1e-300), (0.5, 0.1)]).replace(evidence=soft))
    assert (result.weight, result.log10_likelihood_h1) == pytest.approx((100, -192))


def test_a_long_hidden_chain_matches_a_plain_filter():
    result = bo.decompose(hidden_chain(1500))
    beliefs = np.eye(2)
    for step in result.steps:
        beliefs = beliefs * [0.6, 0.3]
        assert [step.p_h1, step.p_h2] == pytest.approx(beliefs.sum(axis=1), rel=1e-9)
        beliefs = beliefs / beliefs.sum(axis=1, keepdims=True) @ [[0.9, 0.1], [0.2, 0.8]]


@pytest.mark.parametrize("family", [hidden_chain, lambda count: star([(0.6, 0.3)] * count)])
def test_long_cases_are_not_quadratic(family):
    def entries(count):
        problem = problem_of(case := family(count))
        plan = Plan(Subproblem(problem, chain(case)))
        return sum(map(plan.entries, range(len(plan.sizes))))

    assert entries(2000) < 16 * entries(200)


def test_a_hypothesis_over_a_hundred_nodes():
    nodes = [bo.Node(f"P{i}", table=0.99) for i in range(100)]
    nodes.append(bo.Node("E", parents=["P0"], table={"P0=yes": 0.8, "else": 0.1}))
    case = bo.Case(bo.Network(nodes), {f"P{i}": "yes" for i in range(100)}, evidence={"E": "yes"})
    otherwise = (0.793 - 0.8 * 0.99**100) / (1 - 0.99**100)
    assert bo.decompose(case).bayes_factor == pytest.approx(0.8 / otherwise)


def test_a_small_budget_gives_the_same_answer_within_it():
    case = grid(15)
    free, needed = peak_of(lambda: bo.decompose(case))
    tight, used = peak_of(lambda: bo.decompose(case, memory=needed / 8))
    assert used < needed
    assert [s.weight for s in tight.steps] == pytest.approx(
        [s.weight for s in free.steps], abs=1e-9
    )


def test_marginals_within_a_small_budget():
    case = grid(6)
    free, tight = bo.query(case), bo.query(case, memory=6000)
    assert [tight[n]["yes"] for n in free] == pytest.approx([free[n]["yes"] for n in free])


@pytest.mark.parametrize("ask", [bo.decompose, bo.query])
def test_a_hopeless_network_is_refused_before_the_memory_is_taken(ask):
    case = grid(30)

    def refusal():
        with pytest.raises(bo.TooLargeError, match=r"needs about .* budget is 2 GiB") as caught:
            ask(case)
        return caught.value

    error, used = peak_of(refusal)
    assert error.estimate > 2**31
    assert used < 2**27


@pytest.mark.parametrize("memory", [0, -1, math.nan, "2G"])
def test_a_budget_must_be_a_positive_number(memory):
    with pytest.raises(bo.CaseError, match="memory budget"):
        bo.decompose(star([]), memory=memory)


def test_running_out_of_time_is_not_mistaken_for_a_lack_of_memory():
    def work():
        with contextlib.suppress(bo.TooLargeError):
            bo.decompose(grid(6))
        return "carried on"

    assert within(1e-9, work) is None
    assert within(60, work) == "carried on"
