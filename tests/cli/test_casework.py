"""A case from its assessment to its statement, as a laboratory takes it."""

import math

import pytest

import bayesnet_odds as bo

CASE = """
constants:
  firer: {counts: {many: 2, few: 1, none: 0}, label: Particles on a firer, note: Our study.}
templates:
  Stub:
    nodes:
      Left: {label: Particles left, states: firer, parents: [Fired],
             table: {Fired=yes: firer, else: stray}}
      Seen: {label: Particles seen, parents: [Left], table: {Left=none: 0.2, else: 0.8},
             sample_size: 20}
nodes:
  Fired: {}
  Hand: {use: Stub, with: {stray: {counts: {many: 0, few: 1, none: 8}}}}
h1: Fired=yes
evidence: {Hand.Seen: yes}
"""


@pytest.fixture
def case(tmp_path):
    (path := tmp_path / "case.yaml").write_text(CASE)
    return path


def test_query_gives_the_probability_of_the_evidence_in_full(run, case):
    printed = run("query", case, "--log10-evidence", "--under", "h1").stdout
    assert float(printed) == pytest.approx(math.log10(5 / 6 * 0.8 + 1 / 6 * 0.2), rel=1e-12)
    assert "add --under h1" in run("query", case, "--log10-evidence").stderr


@pytest.mark.parametrize("name", ["plan.docx", "plan.html"])
def test_a_preassessment_is_not_passed_off_as_a_report(run, case, name):
    refused = run("preassess", case, "Hand.Left", "-o", case.with_name(name))
    assert "no report holds this result" in refused.stderr
    assert not case.with_name(name).exists()


def test_the_other_side_s_counts_keep_the_label_and_not_the_source(case):
    counts = "{counts: {many: 1, few: 1, none: 1}}"
    (other := case.with_name("b.yaml")).write_text(
        f"network: case.yaml\nconstants: {{firer: {counts}}}"
    )
    constant = bo.read_network(other).constants.definitions["firer"]
    assert (constant.label, constant.note) == ("Particles on a firer", None)
    page = bo.report(bo.compare(bo.read_case(case), bo.read_network(other))).html
    assert "Source in A: Our study." in page
    assert "Source in B" not in page


def test_no_identifier_reaches_the_reader(case):
    words = bo.report(bo.read_case(case)).html.partition("How far can it be")[2]
    words = words.partition("<textarea")[0] + bo.statement(bo.read_case(case)).html
    assert "“stray (Hand)”" in words
    assert not [name for name in ("Hand.", "Stub.", "Fired=") if name in words]
