import pickle

import pytest

import bayesnet_odds as bo
from bayesnet_odds.engine import within
from tests.models import burglary, grid, star
from tests.oracle import close, log10, possible_puzzles, relative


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


@pytest.mark.parametrize("prior_odds", [None, "unknown"])
def test_each_side_and_the_evidence_match_the_full_joint(prior_odds):
    for puzzle in possible_puzzles(60, tiny=0.05):
        result = bo.query(puzzle.case(prior_odds=prior_odds))
        if prior_odds is None:
            expected = log10(puzzle.after(puzzle.steps) / puzzle.after([]))
            assert result.log10_evidence == close(expected)
        for name, event in {"h1": puzzle.h1, "h2": puzzle.rival}.items():
            side, total = result.under(name), puzzle.after(puzzle.steps, event)
            assert side.log10_evidence == close(log10(total / puzzle.after([], event)))
            for node, states in puzzle.states.items():
                masses = [puzzle.after(puzzle.steps, event, {node: [s]}) for s in states]
                expected = [relative(mass / total) if total else None for mass in masses]
                assert list(side[node].values()) == expected


def court(**more):
    contact = bo.Node("Contact", parents="Guilty", table={"Guilty=yes": 0.9, "else": 0.1})
    fibres = bo.Node("Fibres", parents="Contact", table={"Contact=yes": 0.6, "else": 0.1})
    network = bo.Network([bo.Node("Guilty"), contact, fibres])
    return bo.Case(network, "Guilty=yes", evidence={"Fibres": "yes"}, **more)


def test_with_no_prior_every_view_shows_both_sides():
    result = bo.query(court())
    assert result.log10_evidence is None
    row = {"node": "Contact", "state": "yes", "probability": None}
    assert row | {"under_h1": relative(54 / 55), "under_h2": relative(0.4)} in result.records()
    assert "evidence is 0.550 under H1 and 0.150 under H2" in str(result)
    for text in (str(result), bo.draw(result).dot, bo.draw(bo.decompose(court())).dot):
        assert all(part in text for part in ("nder H1", "nder H2", "98.2%", "40.0%"))
    assert within(0, lambda: str(result)) is not None


def test_prior_odds_count_in_the_probability_of_the_evidence():
    assert 10 ** bo.query(court(prior_odds="1:3")).log10_evidence == relative(0.25)
    assert bo.query(star([(0.9, 0.1)], prior_odds="unknown")).log10_evidence is None


def test_a_ratio_gives_the_evidence_no_probability():
    ratio = bo.Node("R", parents="H", likelihood={"H=yes": 10, "else": 1})
    case = bo.Case(bo.Network([bo.Node("H", table=0.5), ratio]), "H=yes", evidence={"R": "yes"})
    assert bo.query(case).log10_evidence is None
    assert bo.query(case).under("h1").log10_evidence is None


def test_only_a_hypothesis_can_be_taken_as_true():
    with pytest.raises(bo.CaseError, match="h3"):
        bo.query(court()).under("h3")
    with pytest.raises(bo.CaseError, match="no hypothesis"):
        bo.query(burglary().network).under("h1")
