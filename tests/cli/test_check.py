import re

import pytest

from tests.models import EXAMPLES

FAULTY = """titel: x
nodes:
  A: {table: 1.5, role: hypo}
  B:
    parnts: [A]
    table: {A=yes: 0.3, else: 0.2}
  C:
    parents: [A]
    table:
      A=yess: 0.3
      A=no: [0.2, 0.2]
  D: {parents: [E], table: {else: 0.1}}
  F: {parents: [G], table: {else: 0.1}}
  G: {parents: [F], table: {else: 0.1}}
  M: {parents: [A], measurement: "norml(1, 2)"}
  S: {state: [low, high], table: [0.5, 0.5]}
  T: {parents: [S], table: {S=low: 0.1, else: 0.2}}
evidence:
  C: si
  S: low
  Z: yes
"""
SMELLY = """nodes:
  H: {role: hypothesis, states: [a, b, c], table: [0.2, 0.3, 0.5]}
  Other: {table: 0.5}
  Idle: {parents: [H, Other], table: {H=a: 0.9, else: 0.1}}
  Loose: {table: 0.5}
  Sure: {parents: [H], table: {H=b: 0, else: 0.5}}
  Noisy: {parents: [H, Other], noisy_or: {H=a: 0.5, leak: 0.1}}
  Level: {parents: [H], measurement: "normal(0, 1)"}
  Thin: {parents: [H], table: {H=a: 0.9, else: 0.1}, sample_size: 3}
"""


def test_every_error_has_its_line_and_none_follows_from_another(run, file):
    done = run("check", file(FAULTY))
    lines = list(map(int, re.findall(r"line (\d+):", done.stdout)))
    assert (done.exit_code, lines) == (2, [1, 3, 3, 5, 10, 11, 12, 13, 15, 16, 19, 21])


@pytest.mark.parametrize("text", ["", "nodes: [", "nodes: 3", "nodes: {A: 3}", "network: no.bif"])
def test_a_file_that_cannot_be_read_has_one_error(run, file, text):
    assert run("check", file(text)).stdout.endswith("\n1 error.\n")


def test_each_smell_has_its_line(run, file):
    done = run("check", file(SMELLY))
    wanted = [
        "line 4: the arrow from Other to Idle changes nothing",
        "line 7: the arrow from Other to Noisy changes nothing",
        "line 8: the arrow from H to Level changes nothing",
        "line 5: Loose has no path to a hypothesis",
        "line 6: Sure=yes alone would rule out H=b",
        "fewer than 10 observations",
        "6 doubts",
        "Exact inference with 5 of the nodes",
    ]
    for line, words in zip(done.stdout.splitlines(), wanted, strict=True):
        assert words in line
    assert done.exit_code == 0


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_the_examples_are_clean(run, path):
    assert "; 0 doubts." in run("check", path).stdout


def test_zeros_are_traced_to_every_hypothesis_or_it_says_so(run, file, monkeypatch):
    faults = "".join(f"  F{i}: {{role: hypothesis, table: 0.1}}\n" for i in range(40))
    path = file(f"nodes:\n{faults}  Sign: {{parents: [F39], table: {{F39=yes: 0, else: 0.5}}}}\n")
    assert "Sign=yes alone would rule out F39=yes" in run("check", path).stdout
    monkeypatch.setattr("bayesnet_odds.analyses.check._SECONDS", 0)
    assert "not traced to the 40 hypotheses" in run("check", path).stdout
