"""Estimates, against the exact answers. A budget of one byte forces sampling."""

import json
import math
import re

import pytest

import bayesnet_odds as bo
from tests import rare
from tests.models import EXAMPLES, burglary, every_kind, grid, star
from tests.oracle import possible_puzzles

LAB_ERROR_WEIGHT = math.log10(0.99 / (1e-6 + (1 - 1e-6) * 1e-9))


def test_a_cheap_case_is_exact_and_says_so():
    case = rare.lab_error()
    found, posteriors = bo.decompose(case, samples=10), bo.query(case, samples=10)
    assert found.weight == pytest.approx(LAB_ERROR_WEIGHT, abs=1e-12)
    assert found.to_dict()["standard_error"] == found.records()[0]["standard_error"] == 0
    assert posteriors.to_dict() == bo.query(case).to_dict()
    for result in (found, posteriors):
        assert result.samples == 0
        assert "exact, not an estimate" in result.notes[0]


@pytest.mark.parametrize("name", rare.CASES)
def test_standard_errors_cover_on_hostile_cases(name):
    totals, steps = rare.coverage(rare.CASES[name](), seeds=6, samples=2000)
    assert len(totals) == 6
    assert max(*totals, *steps) < 4.5
    assert (steps <= 1.96).mean() > 0.88


def test_standard_errors_are_not_far_too_large():
    totals, _ = rare.coverage(rare.diagnosis(), seeds=20, samples=2000)
    assert 0.4 < totals.mean() < 1.2  # 0.8 for a normal error


def test_a_rare_explanation_beside_a_network_that_is_too_wide():
    case = rare.lab_error(30)
    case = case.replace(groups={"Field": list(case.evidence)[:-1]})
    with pytest.raises(bo.TooLargeError) as refusal:
        bo.decompose(case)
    assert "samples" not in str(refusal.value)  # which most analyses do not take
    found = bo.decompose(case, samples=5000)
    assert found.samples == 5000
    assert abs(found.weight - LAB_ERROR_WEIGHT) < 3 * found.standard_error < 0.01


def test_random_cases_are_close_and_what_is_ruled_out_truly_is():
    for puzzle in possible_puzzles(100):
        case = puzzle.case()
        exact, found = bo.decompose(case), bo.decompose(case, samples=4000, memory=1)
        for a, b in zip((found, *found.steps), (exact, *exact.steps), strict=True):
            assert a.weight == pytest.approx(b.weight, abs=5 * a.standard_error + 1e-7)
            assert a.posterior == pytest.approx(b.posterior, abs=0.04)
        for node, states in bo.query(case, samples=4000, memory=1).items():
            truth = bo.query(case, node)[node]
            assert states == pytest.approx(truth, abs=0.04)
            assert all(bool(states[state]) == bool(truth[state]) for state in truth)


def test_a_state_that_no_draw_reaches_is_estimated_by_itself():
    case = rare.lab_error(rate=1e-12)
    found, exact = bo.query(case, samples=2000, memory=1), bo.query(case)
    for node, state in (("LabError", "yes"), ("Source", "no")):
        assert found[node][state] == pytest.approx(exact[node][state], rel=0.1, abs=0)
    error = float(re.search(r"([\d.]+)%", found.notes[0])[1]) / 100
    assert all(found[node] == pytest.approx(exact[node], abs=2 * error) for node in exact)


def test_stated_prior_odds_count_in_an_estimated_query():
    case = rare.common_fault().replace(prior_odds=0.05)
    found, exact = bo.query(case, samples=5000, memory=1), bo.query(case)
    error = float(re.search(r"([\d.]+)%", found.notes[0])[1]) / 100
    assert error < 0.05
    assert all(found[node] == pytest.approx(exact[node], abs=2 * error) for node in exact)


def test_rare_hypotheses_noisy_nodes_and_readings():
    for case in (burglary(), every_kind().without("Count"), star([(0.9, 0.1)], prior=0)):
        found, exact = bo.decompose(case, samples=20_000, memory=1), bo.decompose(case)
        assert abs(found.weight - exact.weight) <= 4 * found.standard_error + 1e-9 < 0.2
        assert found.prior == pytest.approx(exact.prior, rel=0.05)
    with pytest.raises(bo.CaseError, match="never sampled"):
        bo.decompose(every_kind(), samples=1000, memory=1)


def test_impossible_findings_are_an_error():
    field = grid(5)
    copy = bo.Node("Copy", parents=["4_4"], table=[[1, 0], [0, 1]])
    network = bo.Network([*field.network.nodes, copy])
    case = bo.Case(network, field.h1, evidence={**field.evidence, "Copy": "no"})
    for analyse in (bo.decompose, bo.query):
        with pytest.raises(bo.ImpossibleEvidenceError, match="cannot all be true"):
            analyse(case, samples=1000, memory=1)


def test_too_few_samples_are_an_error():
    with pytest.raises(bo.CaseError, match=r"too few to rule out .*; try \d"):
        bo.decompose(rare.diagnosis(), samples=12, memory=1)


def test_every_view_says_that_it_is_an_estimate(run, tmp_path):
    paths = [tmp_path / name for name in ("a.svg", "a.html", "a.md", "w.svg")]
    outputs = [word for path in paths[:3] for word in ("-o", path)]
    words = ("explain", EXAMPLES / "burglary.yaml", "--samples", 5000, "--memory", 1)
    assert "By an estimate" in run(*words, *outputs, "--waterfall", paths[3]).stdout
    assert all("By an estimate" in path.read_text("utf-8") for path in paths)
    assert json.loads(run(*words, "--format", "json").stdout)["standard_error"] > 0
    assert "standard_error" in run(*words, "--format", "csv").stdout
    done = run("query", *words[1:], "--format", "json", "-o", paths[0])
    assert "estimates" in done.stderr
    assert "estimates" in paths[0].read_text("utf-8")
