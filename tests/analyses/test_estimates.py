"""Estimates, against the exact answers."""

import json
import math

import numpy as np
import pytest

import bayesnet_odds as bo
from tests.models import EXAMPLES, burglary, every_kind, grid, star
from tests.oracle import possible_puzzles


@pytest.mark.parametrize("order", [1, -1])
def test_intervals_cover_the_exact_weight_as_often_as_they_claim(order):
    case = grid(5, 1)
    case = case.reorder(list(case.steps)[::order])
    exact, covered = bo.decompose(case), []
    for seed in range(200):
        found = bo.decompose(case, samples=4000, seed=seed)
        pairs = ((found, exact), (found.steps[2], exact.steps[2]))
        covered.append([abs(a.weight - b.weight) <= 1.96 * a.standard_error for a, b in pairs])
    assert all(0.9 <= share <= 0.99 for share in np.mean(covered, axis=0))


def test_random_cases_are_close_and_an_exclusion_is_never_claimed():
    answered = 0
    for puzzle in possible_puzzles(100):
        case = puzzle.case()
        exact = bo.decompose(case)
        if math.isinf(exact.weight) or math.isinf(exact.posterior_logit):
            with pytest.raises(bo.CaseError, match="samples"):
                bo.decompose(case, samples=4000)
            continue
        found, answered = bo.decompose(case, samples=20_000), answered + 1
        for a, b in zip((found, *found.steps), (exact, *exact.steps), strict=True):
            assert abs(a.weight - b.weight) <= 5 * a.standard_error + 1e-7
            assert a.posterior == pytest.approx(b.posterior, abs=0.04)
        for node, states in bo.query(case, samples=20_000).items():
            truth = bo.query(case, node)[node]
            assert states == pytest.approx(truth, abs=0.03)
            assert all(states[state] for state in truth if truth[state])
    assert answered > 60


def test_rare_hypotheses_noisy_nodes_and_readings():
    for case in (burglary(), every_kind().without("Count"), star([(0.9, 0.1)], prior=0)):
        found, exact = bo.decompose(case, samples=20_000), bo.decompose(case)
        assert abs(found.weight - exact.weight) <= 4 * found.standard_error + 1e-9 < 0.2
        assert found.prior == pytest.approx(exact.prior, rel=0.05)
    with pytest.raises(bo.CaseError, match="never sampled"):
        bo.decompose(every_kind(), samples=1000)


def test_too_few_samples_are_an_error():
    with pytest.raises(bo.CaseError, match=r"worth only \d+ of the 100 needed; try \d"):
        bo.decompose(burglary(), samples=50)


def test_a_wide_grid_is_refused_and_then_estimated():
    with pytest.raises(bo.TooLargeError, match="--samples"):
        bo.decompose(grid(30))
    a, b = (bo.decompose(grid(30, 1), samples=50_000, seed=seed) for seed in (0, 1))
    assert abs(a.weight - b.weight) < 4 * math.hypot(a.standard_error, b.standard_error) < 0.5


def test_every_view_says_that_it_is_an_estimate(run, tmp_path):
    paths = [tmp_path / name for name in ("a.svg", "a.html", "a.md", "w.svg")]
    outputs = [word for path in paths[:3] for word in ("-o", path)]
    words = ("explain", EXAMPLES / "burglary.yaml", "--samples", 5000)
    assert "By an estimate" in run(*words, *outputs, "--waterfall", paths[3]).stdout
    assert all("By an estimate" in path.read_text("utf-8") for path in paths)
    assert json.loads(run(*words, "--format", "json").stdout)["standard_error"] > 0
    assert "standard_error" in run(*words, "--format", "csv").stdout
    done = run("query", *words[1:], "--format", "json", "-o", paths[0])
    assert "estimates" in done.stderr
    assert "estimates" in paths[0].read_text("utf-8")
