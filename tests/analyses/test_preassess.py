import itertools
import json
import math
import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import bayesnet_odds as bo
from bayesnet_odds.analyses.preassess import analysis, outcomes
from bayesnet_odds.engine import within
from bayesnet_odds.model.scales import strength
from tests.models import EXAMPLES, star
from tests.oracle import close, log10, possible_puzzles, relative
from tests.shared import CASES


def planned(count, **options):
    """Yield puzzles in which both hypotheses are open, with tests and each outcome's chances."""
    for puzzle in possible_puzzles(count, **options):
        puzzle.groups, puzzle.evidence = {}, dict(list(puzzle.evidence.items())[:1])
        tests = [node for node in puzzle.states if node not in puzzle.given | puzzle.evidence][-3:]
        sides = (puzzle.h1, puzzle.rival)
        if tests and all(totals := [puzzle.after(puzzle.steps, h) for h in sides]):
            states = itertools.product(*map(puzzle.states.get, tests))
            events = [{n: [s] for n, s in zip(tests, each, strict=True)} for each in states]
            chances = [
                [puzzle.after(puzzle.steps, h, e) / t for h, t in zip(sides, totals, strict=True)]
                for e in events
            ]
            yield puzzle, tests, [pair for pair in chances if any(pair)]


@pytest.mark.parametrize("scale", ["jeffreys", "enfsi"])
def test_every_definition_matches_the_full_joint(scale):
    without_exclusions = 0
    for puzzle, tests, chances in planned(60):
        result = bo.preassess(puzzle.case(scale=scale), tests)
        assert result.samples == 0
        assert result.misleading_h1 == relative(sum(p for p, q in chances if p < q))
        assert result.misleading_h2 == relative(sum(q for p, q in chances if p > q))
        for factor in (Fraction(1, 3), 1, 2, 10):
            reaching = [(p, q) for p, q in chances if p >= factor * q]
            expected = tuple(relative(sum(pair[side] for pair in reaching)) for side in (0, 1))
            assert result.at_least(math.log10(factor)) == expected
        bands = Counter(), Counter()
        for p, q in chances:
            name = strength(log10(p) - log10(q), scale)
            key = name, None if name == "none" else "h1" if p > q else "h2"
            bands[0][key] += p
            bands[1][key] += q
        for band in result.bands:
            expected = [relative(side.pop((band.name, band.favours), 0)) for side in bands]
            assert [band.p_h1, band.p_h2] == expected
        assert not any(bands)
        if all(q for _, q in chances):
            without_exclusions += 1
            assert result.chances[1] @ 10**result.weights == relative(1)
    assert without_exclusions > 5


def test_draws_estimate_what_listing_gives(monkeypatch):
    monkeypatch.setattr(analysis, "MOST_LISTED", 0)
    for puzzle, tests, chances in planned(25):
        result = bo.preassess(puzzle.case(), tests, samples=2000)
        exact = sum(p for p, q in chances if p < q), sum(q for p, q in chances if p > q)
        found = np.array([result.misleading_h1, result.misleading_h2])
        assert (abs(found - exact) <= 4 * np.array(result.misleading_errors)).all()
        weights = [log10(p) - log10(q) for p, q in chances]
        assert all(any(w == close(each) for each in weights) for w in result.weights)


def reading(gap):
    rows = {"H=yes": f"normal({gap}, 1)", "else": "normal(0, 1)"}
    return bo.Case(bo.Network([bo.Node("H"), bo.Node("X", parents="H", measurement=rows)]), "H=yes")


@pytest.mark.parametrize("gap", [0.5, 3, 6, 9])
def test_two_standard_errors_cover_the_truth(gap):
    """The natural weight is normal, with mean ±gap²/2. At a gap of 9 no draw misleads."""
    case, hits = reading(gap), []
    for seed in range(150):
        result = bo.preassess(case, "X", samples=400, seed=seed)
        found = [
            result.misleading_h1,
            result.misleading_h2,
            *result.at_least(1),
            *result.at_least(3),
        ]
        errors = [*result.misleading_errors, *result.at_least_errors(1), *result.at_least_errors(3)]
        exact = [stats.norm.cdf(-gap / 2)] * 2
        exact += [
            stats.norm.sf(weight * math.log(10), sign * gap**2 / 2, gap)
            for weight in (1, 3)
            for sign in (1, -1)
        ]
        hits.append(abs(np.array(found) - exact) <= 2 * np.array(errors))
    assert np.mean(hits, axis=0).min() >= 0.9
    if gap == 0.5:  # and they are not needlessly wide
        assert np.mean(hits, axis=0)[0] < 1


def test_a_rare_result_is_estimated_from_the_draws_under_the_other_hypothesis():
    result = bo.preassess(reading(4), "X")
    exact = stats.norm.sf(6 * math.log(10), -8, 4)
    assert exact < 1e-7
    assert result.at_least(6)[1] == pytest.approx(exact, rel=0.2)
    assert result.chances[1] @ 10**result.weights == pytest.approx(1, abs=0.01)


def test_many_tests_match_a_binomial():
    case = star([(0.6, 0.4)] * 40, None).replace(evidence=None)
    result = bo.preassess(case, [f"E{i}" for i in range(40)], samples=4000)
    assert result.samples == 4000
    for band in result.bands:
        weights = {k: (2 * k - 40) * math.log10(1.5) for k in range(41)}
        sides = {k: "h1" if k > 20 else "h2" if k < 20 else None for k in weights}
        counts = [k for k, w in weights.items() if (strength(w, "jeffreys"), sides[k]) == band[:2]]
        assert abs(band.p_h1 - stats.binom.pmf(counts, 40, 0.6).sum()) <= 4 * band.error_h1
        assert abs(band.p_h2 - stats.binom.pmf(counts, 40, 0.4).sum()) <= 4 * band.error_h2
    assert "±" in str(result)


def test_a_parameter_is_integrated():
    result = bo.preassess(bo.read_case(EXAMPLES / "coin.yaml").replace(evidence=None), "Heads")
    fair = stats.binom.pmf(range(251), 250, 0.5)
    exact = (fair > 1 / 251).sum() / 251, fair[fair < 1 / 251].sum()
    found = np.array([result.misleading_h1, result.misleading_h2])
    assert (abs(found - exact) < 4 * np.array(result.misleading_errors)).all()


def test_counted_constants_and_templates():
    case = bo.read_case(EXAMPLES / "activity.yaml").without("Belt.Found")
    result = bo.preassess(case, "*.Found")
    step = bo.decompose(case.observe("Belt.Found", "no")).steps[-1]
    assert result.tests == ("Belt.Found",)
    assert (result.misleading_h1, result.misleading_h2) == (
        relative(step.p_h1),
        relative(1 - step.p_h2),
    )


def test_linked_measurements_are_weighed_after_the_findings():
    case = bo.read_case(CASES / "language" / "labs.yaml").replace(evidence={"Radius": 5.8})
    result = bo.preassess(case, ["Area", "Rim"])
    areas = np.linspace(-6, 6, 120_001)
    ill, well = stats.norm.pdf(areas, 2, 0.6), stats.norm.pdf(areas, 1.5, 0.4)
    exact = ill[ill < well].sum() * 1e-4, well[ill > well].sum() * 1e-4
    found = np.array([result.misleading_h1, result.misleading_h2])
    assert (abs(found - exact) < 4 * np.array(result.misleading_errors)).all()


def test_a_test_that_says_nothing_never_misleads():
    coin = bo.read_case(EXAMPLES / "coin.yaml")
    others = [
        bo.Node("Rate", parameter="beta(2, 3)"),
        bo.Node("Count", parents="Rate", measurement="binomial(30, Rate)"),
    ]
    case = coin.replace(network=bo.Network([*coin.network.nodes, *others]))
    result = bo.preassess(case, "Count", samples=200)
    assert (result.misleading_h1, result.misleading_h2) == (0, 0)
    assert [band.name for band in result.bands if band.p_h1] == ["none"]


def test_an_exclusion_is_said_and_drawn():
    result = bo.preassess(star([(1, 0.2)], 0).replace(evidence=None), "E0")
    assert result.at_least(-1000) == (1, relative(0.2))
    assert "If H2 is true, the chance of ruling out H1 is 80.0%" in str(result)
    assert "Chance of at least" in bo.draw(result).render("svg").decode()
    assert pickle.loads(pickle.dumps(result)).to_dict() == json.loads(json.dumps(result.to_dict()))
    assert len(result.to_frame()) == 11
    assert within(0, lambda: repr(result) + result._repr_html_()) is not None


def test_a_tiny_chance_is_not_zero():
    result = bo.preassess(star([(0.5, 1e-200)] * 3).replace(evidence=None), ["E0", "E1", "E2"])
    assert result.weights[-1] == close(600 - 3 * math.log10(2))
    assert result.misleading_h2 == relative(3e-200)
    assert "<0.01% if H2 is true" in str(result)


@pytest.mark.parametrize(
    ("case", "tests", "words"),
    [
        (star([(0.9, 0.1)]), "E0", "already has a finding"),
        (star([(0.9, 0.1)]), [], "no tests"),
        (star([(0.9, 0.1)]), "Nobody", "not a node"),
        (star([(0, 0.1), (0.5, 0.2)]).without("E1"), "E1", "h1 .* already ruled out"),
        (star([(0, 0), (0.5, 0.2)]).without("E1"), "E1", "cannot be true"),
        (star([(0.9, 0.1)]).replace(h1=None, evidence=None), "E0", "no hypothesis"),
        (bo.read_case(EXAMPLES / "coin.yaml"), "Bias", "parameter"),
    ],
)
def test_what_cannot_be_assessed_is_refused(case, tests, words):
    with pytest.raises(bo.Error, match=words):
        bo.preassess(case, tests)


def test_a_ratio_or_a_missing_table_is_refused():
    ratio = bo.Node("R", parents="H", likelihood={"H=yes": 10, "else": 1})
    test = bo.Node("T", parents=["H", "Other"], table={"H=yes, Other=yes": 0.9, "else": 0.1})
    case = bo.Case(bo.Network([bo.Node("H"), bo.Node("Other"), ratio, test]), "H=yes")
    for name, words in {"R": "only one ratio", "T": "Other has no table"}.items():
        with pytest.raises(bo.CaseError, match=words):
            bo.preassess(case, name)


def test_slow_draws_are_fewer_and_then_refused(monkeypatch):
    case, tests = star([(0.6, 0.4)] * 40).replace(evidence=None), [f"E{i}" for i in range(40)]
    monkeypatch.setattr(outcomes, "MOST_SECONDS", 0.05)
    assert 100 <= bo.preassess(case, tests).samples < 10_000
    monkeypatch.setattr(outcomes, "MOST_SECONDS", 1e-4)
    with pytest.raises(bo.TooLargeError, match="assess fewer at once"):
        bo.preassess(case, tests)
