import shlex

import pytest
from click.testing import CliRunner

import bayesnet_odds as bo
from bayesnet_odds.cli import main
from tests.models import EXAMPLES, every_kind

CAR = str(EXAMPLES / "car.yaml")


def consult(replies, *words):
    typed = "".join(f"{reply}\n" for reply in replies)
    done = CliRunner().invoke(main, ["ask", *map(str, words)], typed, catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout


def test_a_whole_consultation(tmp_path):
    replies = ["why", "maybe", "Y", "undo", "2", "skip", "volts=11.2", "yes", "stop", "no"]
    text = consult(replies, CAR, "-o", tmp_path / "monday.yaml")
    case = bo.read_case(tmp_path / "monday.yaml")
    assert case.evidence == {"Cranks": "no", "Volts": 11.2, "Warning": "yes"}
    assert text.count("Does the engine turn over?  [1] yes  [2] no") == 4
    assert "'maybe' is not an answer" in text
    assert "it tells most for its cost" in text
    last = bo.decompose(case.replace(h1="Alternator=yes"))
    assert f"last time? yes  ×{last.steps[-1].bayes_factor:.1f}" in text
    assert f"Alternator failed: yes  {last.posterior:.1%}" in " ".join(text.split()).replace(
        ": yes ", ": yes  "
    )


def test_the_end_of_input_loses_no_answer(run):
    text = consult(["no", "dim"], CAR, "-e", "Hum=no", "--given", "Crust=no")
    _, *words = shlex.split(text.splitlines()[-1])
    assert words[:6] == ["rank", CAR, "--given", "Crust=no", "-e", "Hum=no"]
    assert "Cranks=no" in words
    assert run(*words).exit_code == 0


def test_ctrl_c_while_thinking_loses_no_answer(monkeypatch):
    real = bo.next_evidence

    def interrupted(case, **options):
        if case.evidence:
            raise KeyboardInterrupt
        return real(case, **options)

    monkeypatch.setattr("bayesnet_odds.analyses.consultation.next_evidence", interrupted)
    done = CliRunner().invoke(main, ["ask", CAR], "no\n")
    assert (done.exit_code, done.stdout.split()[-1]) == (130, "Cranks=no")


def test_an_impossible_answer_is_asked_again(file):
    leaf = "{parents: [H], table: {H=yes: 1, else: 0}}"
    path = file(f"nodes: {{H: {{table: 0.5}}, A: {leaf}, B: {leaf}}}\nh1: H=yes\n")
    text = consult(["A=yes, B=no", "yes"], path)
    assert "cannot all be true" in text
    assert "rules out H2" in text
    assert text.endswith("-e A=yes\n")


def test_readings_are_ranked_and_ratios_asked_last_and_saved_on_request(tmp_path):
    bo.write_case(every_kind().replace(evidence={"Sign": "yes"}), tmp_path / "a.yaml")
    save = f"save {tmp_path / 'b.json'}"
    replies = ["21", "11", "skip", "Level=high", save, "Level=1.5", "skip", "why", "no"]
    text = consult(replies, tmp_path / "a.yaml")
    assert "could move the ranking" in text
    assert "Only the ratio for yes is known" in text
    assert bo.read_case(tmp_path / "b.json").evidence == every_kind().without("Tip").evidence


@pytest.mark.parametrize("name", ["case.yaml", "case.txt"])
def test_the_model_is_never_overwritten(run, file, name):
    path = file((EXAMPLES / "car.yaml").read_text("utf-8"))
    assert run("ask", path, "-o", path.with_name(name)).exit_code == 2
    assert path.read_text("utf-8").startswith("# Trouble")
