"""The ``statement`` key: reading, writing, and sentences that keep to their events."""

import datetime
import json
import pickle

import jsonschema
import pytest

import bayesnet_odds as bo
from bayesnet_odds.formats.native.schema import schema_text

WRITTEN = {
    "reference": "007/2024",
    "author": "Dr A. Ray\nCounty Laboratory",
    "date": "2024-03-01",
    "h1": "He grabbed her.",
    "h2": "He shook her hand.",
    "information": ["They met at noon: both say so.", "no"],
    "assumptions": ["Nothing was washed."],
    "rounding": 1,
    "sections": ["scale", "factors"],
}
NETWORK = bo.Network(
    [
        bo.Node("Act", ["grab", "shake", "nothing"], table=[0.2, 0.3, 0.5]),
        bo.Node("Dna", parents="Act", table={"Act=grab": 0.8, "else": 0.1}),
    ]
)
CASE = bo.Case(NETWORK, "Act=grab", "Act=shake", evidence={"Dna": "yes"}, statement=WRITTEN)


def sentences(case):
    return case.statement.h1, case.statement.h2


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
@pytest.mark.parametrize("written", [WRITTEN, {"sections": []}])
def test_it_survives_a_write_and_a_read(tmp_path, name, written):
    case = CASE.replace(statement=written)
    bo.write_case(case, tmp_path / name)
    assert bo.read_case(tmp_path / name) == case != CASE.replace(statement=None)
    if name == "a.json":
        document = json.loads((tmp_path / name).read_text())
        assert document["statement"] == written
        jsonschema.validate(document, json.loads(schema_text()))


def test_a_sentence_keeps_to_its_event():
    grabbed, shook = sentences(CASE)
    assert sentences(CASE.swap()) == (shook, grabbed)
    assert sentences(CASE.replace(h1="Act=grab")) == (grabbed, None)  # h2 is now shake or nothing
    assert sentences(CASE.replace(h1="Act=nothing", h2="Act=grab")) == (None, grabbed)
    assert sentences(CASE.replace(h1="Act=grab, Dna=yes")) == (None, None)
    assert sentences(CASE.replace(h1=None)) == (None, None)
    assert sentences(bo.Case(NETWORK, "Dna=yes", statement=CASE.statement)) == (None, None)
    assert sentences(pickle.loads(pickle.dumps(CASE)).without("Dna")) == (grabbed, shook)
    assert CASE.replace(h1="Act=nothing").statement.author == WRITTEN["author"]


def test_the_command_line_says_that_it_dropped_a_sentence(run, tmp_path):
    bo.write_case(CASE, path := tmp_path / "a.yaml")
    said = run("explain", path, "--h2", "Act=nothing").stderr
    assert said == "Note: The file's sentence for h2 is for another event, and is not used.\n"
    assert not run("explain", path, "--h1", "Act=shake", "--h2", "Act=grab").stderr


def test_python_values_and_blanks():
    written = {"Date": datetime.date(2024, 3, 1), "author": None, "information": "One thing."}
    assert CASE.replace(statement=written).statement.to_mapping() == {
        "date": "2024-03-01",
        "information": ("One thing.",),
    }


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        ("  auther: me", 4, "did you mean 'author'"),
        ("  rounding: 0", 4, "from 1 to 6"),
        ("  rounding: 2.5", 4, "from 1 to 6"),
        ("  sections: [scale, apendix]", 4, "did you mean 'appendix'"),
        ("  sections: [scale, scale]", 4, "comes twice"),
        ("  information:\n  - Fine.\n  - He said: no.", 6, "put it in quotes"),
        ("  author: [me, you]", 4, "must be some text"),
        ("  author: me\n  assumptions:", 5, "assumptions is empty"),
        ("  - me", 3, "write keys with values"),
    ],
)
def test_an_error_has_its_line(tmp_path, lines, line, words):
    (path := tmp_path / "a.yaml").write_text(
        f"nodes: {{A: {{}}}}\nh1: A=yes\nstatement:\n{lines}\n"
    )
    with pytest.raises(bo.CaseError, match=words) as caught:
        bo.read_case(path)
    assert caught.value.line == line


def test_a_sentence_needs_a_hypothesis():
    with pytest.raises(bo.CaseError, match="the case has no h1"):
        bo.Case(NETWORK, statement={"h1": "He did it."})
