"""The state of a consultation, without its dialogue."""

import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.consultation import Consultation
from bayesnet_odds.views.consultation import closing
from tests.models import EXAMPLES, every_kind, star


def test_questions_come_best_first_and_undo_takes_back_answers_and_skips(capsys):
    start = star([(0.6, 0.4), (0.9, 0.1)]).replace(evidence={})
    weak, strong = (node.name for node in start.network.nodes[1:])
    consultation = Consultation(start)
    assert consultation.next_question().node.name == strong
    (step,) = consultation.answer({strong: "yes"}).steps
    assert step.bayes_factor == pytest.approx(0.9 / 0.1)
    consultation.skip(weak)
    assert consultation.next_question() is None
    consultation.undo()
    assert consultation.next_question().node.name == weak
    consultation.undo()
    assert consultation.case == start
    with pytest.raises(bo.CaseError, match="nothing to undo"):
        consultation.undo()
    assert capsys.readouterr() == ("", "")


def test_an_impossible_answer_changes_nothing():
    start = star([(0, 0)]).replace(evidence={})
    consultation = Consultation(start)
    with pytest.raises(bo.ImpossibleEvidenceError):
        consultation.answer({start.network.nodes[1].name: "yes"})
    assert (consultation.case, consultation.history) == (start, [])


def test_once_saved_every_change_is_saved_and_no_other_file_is_replaced(tmp_path):
    full, path = star([(0.9, 0.1)]), str(tmp_path / "a.yaml")
    consultation = Consultation(full.replace(evidence={}))
    consultation.save(path)
    consultation.answer(full.evidence)
    with pytest.raises(bo.Error, match="exists"):
        Consultation(full.replace(evidence={})).save(path)
    assert bo.read_case(path) == full
    consultation.undo()
    assert not bo.read_case(path).evidence


def test_a_consultation_stops_when_nothing_left_is_worth_its_cost():
    case = bo.read_case(EXAMPLES / "embolism.yaml")
    consultation = Consultation(case)
    assert consultation.next_question().node.name == "CT"
    consultation.reply("CT", "DDimer=negative")
    assert (consultation.next_question(), consultation.decision().best) == (None, ("wait",))
    value = (0.15 * 0.04 * 0.83 * 25_000 - 0.85 * 0.45 * 0.04 * 3000) / (0.15 * 0.04 + 0.85 * 0.45)
    assert f"is worth {value:.2f} and costs 600" in closing(consultation.next_evidence(), set())[1]


def test_what_is_free_is_asked_although_it_has_no_value_alone():
    actions = {"act": {"H=yes": 1, "else": -1}, "wait": 0}
    case = star([(0.6, 0.4)] * 3).replace(evidence={}, actions=actions)
    node, reasons = Consultation(case).next_question()
    assert (node.name, reasons.candidates[0].value) == ("E0", 0)


def test_a_ratio_with_a_cost_is_named_and_not_asked():
    nodes = every_kind().network.nodes
    network = bo.Network([nodes[0], nodes[3].replace(cost=1)], {"slip": 0.05})
    consultation = Consultation(bo.Case(network, "H=yes", actions={"a": "H", "b": 0.5}))
    assert consultation.next_question() is None
    assert "no known value: Tip" in closing(consultation.next_evidence(), set())[-1]
