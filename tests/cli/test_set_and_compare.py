import json
import shlex

import pytest

import bayesnet_odds as bo
from tests.models import EXAMPLES

TRIAL = EXAMPLES / "trial.yaml"
MODEL = """
constants: {rate: 0.1, twice: 2 * rate, row: {a: 0.5, b: 0.5}}
nodes:
  H: {table: 0.5}
  E: {parents: [H], table: {H=yes: 0.8, else: twice}}
  F: {states: [a, b], parents: [H], table: {H=yes: [0.5, 0.5], else: row}}
h1: H=yes
evidence: {E: yes, F: a}
"""


@pytest.mark.parametrize(
    ("setting", "factor"),
    [
        ("rate=5%", 8),
        ("Twice = rate / 2", 16),
        ("twice=0.4 if rate == 0.1 else 0.5", 2),
        ("row={a: 0.25, b: 0.75}", 8),
        ("row={counts: {a: 0, b: 8}}", 20),
        ("twice={counts: {yes: 3, no: 5}}", 2),
    ],
)
def test_set_takes_every_form_of_constant(run, file, setting, factor):
    done = run("explain", file(MODEL), "--set", setting, "--format", "json")
    found, value = json.loads(done.stdout), setting.partition("=")[2].strip()
    assert found["bayes_factor"] == pytest.approx(factor)
    assert value in found["title"]
    assert value in done.stderr


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["rat=0.2"], "rate"),
        (["rate"], "NAME=VALUE"),
        (["rate=0.1", "rate=0.2"], "set twice"),
        (["rate=0.9"], "twice"),
        (["row={a: [}"], ""),
    ],
)
def test_a_bad_setting_is_blamed_on_the_option(run, file, settings, words):
    done = run("explain", file(MODEL), *[f"--set={setting}" for setting in settings])
    assert done.exit_code == 2
    assert done.stderr.startswith("Error: option --set: ")
    assert words in done.stderr


def test_commands_that_write_a_model_write_what_was_set(run, file, tmp_path):
    data = file("H\nyes\nno\n", "data.csv")
    run("convert", TRIAL, tmp_path / "a.yaml", "--set", "lab_error=1/50")
    assert round(bo.decompose(bo.read_case(tmp_path / "a.yaml")).bayes_factor, 2) == 568.92
    run("fit", file(MODEL), data, "-o", tmp_path / "b.yaml", "--set", "rate=0.3")
    assert bo.read_network(tmp_path / "b.yaml").constants["rate"] == 0.3
    assert run("check", file(MODEL), "--set", "rate=0.9").exit_code == 2


def test_ask_repeats_the_setting_and_leaves_the_model_alone(run, file):
    path = file(MODEL)
    closing = run("ask", path, "--set", "rate=1 / 20", typed="stop\n").stdout.splitlines()[-1]
    assert "8.00 times" in run(*shlex.split(closing)[1:]).stdout
    assert run("ask", path, "--set", "rate=0.2", "-o", path).exit_code == 2
    assert path.read_text() == MODEL


def test_compare_sets_b_alone(run):
    for files in ([TRIAL], [TRIAL, TRIAL]):
        done = run("compare", *files, "--set", "lab_error=1/50", "--format", "json")
        found = json.loads(done.stdout)
        assert [round(found[side]["bayes_factor"], 2) for side in "ab"] == [4828.29, 568.92]
        assert found["names"] == ["trial.yaml", "trial.yaml with lab_error = 1/50"]
    assert run("compare", TRIAL).exit_code == 2


@pytest.mark.parametrize("has_case", [False, True])
def test_compare_puts_the_options_to_both(run, file, has_case):
    other = MODEL.replace("rate: 0.1", "rate: 0.2")
    other = file(other if has_case else other.partition("h1:")[0], "b.yaml")
    done = run("compare", file(MODEL), other, "-e", "E=no", "--order", "F", "--format", "json")
    found = json.loads(done.stdout)
    assert [found[side]["bayes_factor"] for side in "ab"] == pytest.approx([1 / 4, 1 / 3])
    assert (found["b"]["steps"][0]["name"], found["notes"]) == ("F", [])
