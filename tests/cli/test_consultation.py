"""The state of a consultation, without its dialogue."""

import pytest

import bayesnet_odds as bo
from bayesnet_odds.consultation import Consultation
from tests.models import star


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
