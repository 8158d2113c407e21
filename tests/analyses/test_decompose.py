"""Published figures, and each edge that the method documents."""

import json
import math
import pickle

import pandas as pd
import pytest

import bayesnet_odds as bo
from tests.models import burglary, illness, star

BOTH = {"Fever": "yes", "Cough": "yes"}


def notes(result):
    return " ".join(result.notes)


def test_burglary_gives_the_textbook_posterior():
    # Russell and Norvig: P(b, j, m) = 0.00059224 and P(not b, j, m) = 0.0014919.
    result = bo.decompose(burglary())
    assert result.posterior_odds == pytest.approx(0.00059224 / 0.0014919, rel=1e-4)
    assert result.posterior == pytest.approx(0.284, abs=5e-4)
    assert [round(step.bayes_factor, 2) for step in result.steps] == [16.54, 23.98]
    assert (result.favours, result.strength, result.notes) == ("h1", "extremely strong", ())


def test_hypotheses_that_leave_something_out():
    case = bo.Case(illness(), "Illness=flu", "Illness=cold", evidence=BOTH)
    result = bo.decompose(case)
    assert result.bayes_factor == pytest.approx(0.72 / 0.21)
    assert result.posterior == pytest.approx(0.036 / (0.036 + 0.0315 + 0.0004))
    assert "can both be false" in notes(result)
    stated = bo.decompose(case.replace(prior_odds="1:2"))
    assert (stated.prior, stated.posterior, stated.steps[0].posterior) == (None, None, None)
    assert stated.posterior_odds == pytest.approx(0.36 / 0.21)


def test_hypotheses_that_overlap():
    result = bo.decompose(
        bo.Case(illness(), "Illness=flu|cold", "Illness=cold|none", evidence=BOTH)
    )
    assert result.posterior == pytest.approx(0.0675 / 0.0679)
    assert "can both be true, so" in notes(result)


def test_given_can_make_the_hypotheses_exhaustive():
    given = {"Illness": ["flu", "cold"]}
    case = bo.Case(illness(None), "Illness=flu", evidence=BOTH, given=given, prior_odds=1)
    assert bo.decompose(case).posterior == pytest.approx(0.72 / 0.93)


def test_a_lumped_hypothesis_averages_over_its_priors():
    result = bo.decompose(bo.Case(illness(), "Illness=flu", evidence=BOTH))
    assert result.bayes_factor == pytest.approx(0.72 / (0.0319 / 0.95))
    assert "H2 lumps" in notes(result)


@pytest.mark.parametrize(("prior", "probability"), [(None, None), (0, 0.0), (1, 1.0)])
def test_the_factor_needs_no_prior(prior, probability):
    result = bo.decompose(star([(0.9, "1/52")], prior))
    assert result.bayes_factor == pytest.approx(46.8)
    assert result.prior == result.posterior == probability
    assert result.notes
    stated = bo.decompose(result.case.replace(prior_odds="1:199"))
    assert (stated.prior, stated.posterior) == pytest.approx((0.005, 46.8 / 245.8))


def test_a_zero_prior_is_lifted_only_for_the_hypothesis_that_fixes_it():
    rows = {"A=yes, B=yes": 0.9, "A=yes": 0.7, "B=yes": 0.4, "else": 0.1}
    nodes = [bo.Node("A", table=0), bo.Node("B", table=0.5)]
    network = bo.Network([*nodes, bo.Node("E", parents=["A", "B"], table=rows)])
    result = bo.decompose(bo.Case(network, "A=yes, B=yes", evidence={"E": "yes"}))
    assert result.bayes_factor == pytest.approx(0.9 / 0.25)


def test_a_missing_table_that_matters_is_named():
    with pytest.raises(bo.CaseError, match="Illness has no table"):
        bo.decompose(bo.Case(illness(None), "Illness=flu", evidence=BOTH))


def test_unknown_prior_odds_drop_every_prior_and_posterior():
    result = bo.decompose(burglary().replace(prior_odds="Unknown"))
    beliefs = [result.prior, result.posterior, result.prior_odds, result.posterior_odds]
    assert beliefs + [step.posterior for step in result.steps] == [None] * 6
    assert "%" not in str(result)
    drawing = bo.draw(result).dot  # whose only probabilities are those under each hypothesis
    assert ("P(H1)" in drawing, drawing.count("%")) == (False, 2 * 2 * 2)


def test_an_exclusion_is_exact_and_ends_the_factors():
    result = bo.decompose(star([(0.8, 0.1), (0, 0.5), (0.6, 0.05)]))
    assert (result.bayes_factor, result.weight, result.posterior) == (0, -math.inf, 0)
    assert [step.bayes_factor for step in result.steps] == [pytest.approx(8), 0, None]
    assert (result.steps[2].p_h1, result.steps[2].p_h2) == (None, pytest.approx(0.05))
    assert "E1 rules out H1" in notes(result)
    assert bo.decompose(result.case.swap()).to_dict()["bayes_factor"] == "inf"


def test_zero_times_infinity_is_none():
    for case in (star([(0.5, 0)], prior=0), star([(0.5, 0)], prior_odds=0)):
        result = bo.decompose(case)
        assert (result.weight, result.posterior, result.posterior_odds) == (math.inf, None, None)
        assert "undefined" in notes(result)


def test_findings_impossible_under_both_are_named():
    with pytest.raises(bo.ImpossibleEvidenceError, match="E1=yes and E3=yes") as caught:
        bo.decompose(star([(0.5, 0.2), (0, 0.5), (0.1, 0.3), (0.5, 0)]))
    assert pickle.loads(pickle.dumps(caught.value)).findings == ["E1", "E3"]


@pytest.mark.parametrize("h1", ["Illness=flu|cold|none", "Illness=flu|cold"])
def test_a_hypothesis_that_is_impossible_beforehand(h1):
    with pytest.raises(bo.ImpossibleEvidenceError, match=r"h2 .* probability 0"):
        bo.decompose(bo.Case(illness(), h1, given={"Illness": ["flu", "cold"]}))


def test_a_finding_on_the_hypothesis_narrows_it():
    result = bo.decompose(bo.Case(illness(), "Illness=flu", evidence={"Illness": ["flu", "cold"]}))
    assert result.bayes_factor == pytest.approx(0.95 / 0.15)


def test_a_factor_beyond_a_double():
    result = bo.decompose(star([(0.9, 1e-9)] * 60))
    assert result.weight == pytest.approx(60 * math.log10(9e8), abs=1e-9)
    assert (result.bayes_factor, result.posterior) == (math.inf, 1)
    assert result.to_dict()["bayes_factor"] == "1.79701030e+537"
    assert bo.decompose(result.case.swap()).to_dict()["bayes_factor"] == "5.56479838e-538"
    assert "1.8 × 10⁵³⁷ times" in str(result)
    assert "inf" not in str(result)
    assert "100%" not in str(result)
    json.dumps(result.to_dict(), allow_nan=False)


def test_not_h1_is_summed_and_never_subtracted():
    seal = bo.Node("Seal", ["intact", "cracked", "missing"], table=[1, 1e-18, 3e-18])
    rows = {"Seal=intact": 1e-20, "Seal=cracked": 0.5, "else": 0.9}
    network = bo.Network([seal, bo.Node("Leak", parents=["Seal"], table=rows)])
    result = bo.decompose(bo.Case(network, "Seal=intact", evidence={"Leak": "yes"}))
    assert result.posterior == pytest.approx(1 / 321)


def test_no_evidence_is_a_factor_of_one():
    result = bo.decompose(burglary().replace(evidence=None))
    assert (result.steps, result.bayes_factor, result.favours) == ((), 1, None)
    assert (result.strength, result.posterior) == ("none", pytest.approx(0.001))


def test_a_case_without_hypotheses_says_what_to_add():
    with pytest.raises(bo.CaseError, match="Burglary=yes"):
        bo.decompose(bo.Case(burglary().network))


def test_results_are_immutable_and_pickle():
    result = bo.decompose(burglary())
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(AttributeError):
        result.steps = ()


def test_the_frame_has_no_nan():
    frame = bo.decompose(star([(0, 0.5), (0.6, 0.05)])).to_frame()
    assert list(frame["name"]) == ["E0", "E1"]
    assert frame["weight"][0] == -math.inf
    assert frame["weight"][1] is pd.NA
    assert list(bo.decompose(star([])).to_frame()) == list(frame)


def test_prior_odds_that_lift_a_zero_prior_reveal_an_overlap():
    case = bo.Case(illness((0, 1, 0)), "Illness=flu", "Illness=flu|cold|none", prior_odds=0.3)
    result = bo.decompose(case.observe("Fever", "yes"))
    assert (result.posterior, result.to_dict()["prior_odds"]) == (None, 0.3)
