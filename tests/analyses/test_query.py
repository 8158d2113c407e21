import pickle

import pytest

import bayesnet_odds as bo
from tests.models import burglary, grid, star


def test_a_network_gives_its_priors():
    result = bo.query(burglary().network, "alarm")
    assert list(result) == ["Alarm"]
    assert result["ALARM"][True] == pytest.approx(0.002516442)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert list(result.to_frame()["state"]) == ["yes", "no"]


def test_a_node_that_was_not_asked_for_is_an_error():
    with pytest.raises(bo.CaseError, match="Alarm"):
        bo.query(burglary(), ["Alarm"])["Burglary"]


def test_impossible_findings_are_an_error():
    with pytest.raises(bo.ImpossibleEvidenceError) as caught:
        bo.query(star([(0, 0.5), (0.2, 0.3), (0.5, 0)]))
    assert caught.value.findings == ["E0", "E2"]


@pytest.mark.parametrize(
    "case", [star([(0.9, 0.1)], None), star([(0.9, 0.1)], prior_odds="unknown")]
)
def test_what_rests_on_a_missing_prior_is_none(case):
    result = bo.query(case)
    assert result.to_dict() == {"H": {"yes": None, "no": None}, "E0": {"yes": 1, "no": 0}}
    assert result.notes


def test_prior_odds_stand_in_for_a_missing_or_zero_prior():
    for prior in (None, 0):
        assert bo.query(star([(0.9, 0.1)], prior, prior_odds="1:3"))["H"]["yes"] == pytest.approx(
            0.75
        )


def test_nearly_sure_is_not_sure():
    text = str(bo.query(star([(0.9, 1e-9)] * 60), "H"))
    assert ">99.99%" in text
    assert "<0.01%" in text


def test_get_matches_loosely_and_has_a_default():
    result = bo.query(burglary())
    assert result.get("burglary").get("YES") == pytest.approx(0.284, abs=1e-3)
    assert (result.get("Nobody"), result["Alarm"].get("maybe", 0)) == (None, 0)


def test_a_small_budget_gives_the_same_marginals():
    case = grid(6)
    small, usual = bo.query(case, memory=12_000), bo.query(case)
    assert [small[n]["yes"] for n in usual] == pytest.approx([usual[n]["yes"] for n in usual])
