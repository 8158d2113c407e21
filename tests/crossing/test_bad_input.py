"""Damaged and oversized input gets one clear error."""

import io
import os
import re
import zipfile

import docx
import openpyxl
import pandas as pd
import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.audit.predictions import Predictor
from bayesnet_odds.editing.storage import digest_of
from bayesnet_odds.editing.workspace import Workspace
from bayesnet_odds.formats.safe_io import MOST_BYTES
from bayesnet_odds.formats.tabular import excel
from bayesnet_odds.model import actions
from tests.models import star

CASE = star([(0.8, 0.1), (0.6, 0.3)], statement={"sections": []})


def damaged(save, path, old, new):
    """Save an office file with a pattern replaced in all its parts."""
    save(whole := io.BytesIO())
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(old, new, source.read(name)))
    return path


def save_workbook(file):
    book = openpyxl.Workbook()
    for row in (["E0", "E1"], ["yes", "no"], ["no", "no"]):
        book.active.append(row)
    book.save(file)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"<sheetView ", b'<sheetView x="1" '),
        (b'sheetId="1"', b'sheetId="x"'),
        (b't="inlineStr">', b't="s"><v>9</v>'),
        (b"</sheetData>.*", b""),
    ],
)
def test_a_damaged_workbook(old, new, tmp_path):
    with pytest.raises(bo.CaseError, match=r"a\.xlsx: the file is not a whole"):
        bo.score(CASE, damaged(save_workbook, tmp_path / "a.xlsx", old, new))


def test_a_workbook_with_a_row_far_past_the_last(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "MOST_ROWS", 120)
    for last, rows in ((b"120", 2), (b"121", None), (b"2000000000", None)):
        path = damaged(save_workbook, tmp_path / "a.xlsx", rb'( r="[AB]?)3"', rb'\g<1>%s"' % last)
        if rows:
            assert bo.score(CASE, path)["E0"].isin(["yes", "no"]).sum() == rows
        else:
            with pytest.raises(bo.TooLargeError, match="over 120 rows"):
                bo.score(CASE, path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'w:w="12240"', b'w:w="wide"'),
        (b'w:type="paragraph"', b'w:type="character"'),
        (b"(?s)<w:body>.*</w:body>", b""),
    ],
)
def test_damaged_styles(old, new, tmp_path):
    path = damaged(docx.Document().save, tmp_path / "styles.docx", old, new)
    with pytest.raises(bo.Error, match=r"styles\.docx: its styles or its page are damaged"):
        bo.statement(CASE, tmp_path / "out.docx", styles=path)
    assert not (tmp_path / "out.docx").exists()


@pytest.mark.parametrize("count", ["1.1e100", "1e308"])
def test_a_count_that_sums_could_not_hold(count):
    data = pd.DataFrame({"H": ["yes", "no"], "E0": "yes", "E1": "no", "n": count})
    for analysis in (bo.fit, bo.audit, bo.log_likelihood):
        with pytest.raises(bo.CaseError, match="past the limit of 1e100"):
            analysis(CASE.network, data, weights="n")
    with pytest.raises(bo.ModelError, match="past the limit of 1e100"):
        bo.Network([bo.Node("X", table="p")], {"p": {"counts": {"yes": count, "no": count}}})


@pytest.mark.parametrize(
    ("yes", "no", "square"), [(1e100, 1e100, 1 / 4), (1e100, 1, 1), (1e-30, 1e-30, 1 / 2)]
)
def test_counts_just_within_the_limits(yes, no, square):
    nodes = [bo.Node("H"), bo.Node("X", parents="H", table={"H=yes": 0.8, "else": "p * p"})]
    network = bo.Network(nodes, {"p": {"counts": {"yes": yes, "no": no}, "pseudo_count": 0}})
    found = bo.sensitivity(bo.Case(network, "H=yes", evidence={"X": "yes"}))
    assert 10**found.weight == pytest.approx(0.8 / square)


def test_an_audit_that_must_refuse_does_so_before_its_easier_work(monkeypatch):
    asked = []

    def refuse(self, position, usable):
        asked.append(self.network.nodes[position].name)
        raise bo.TooLargeError("too wide")

    monkeypatch.setattr(Predictor, "_by_engine", refuse)
    nodes = [bo.Node(name, table="p") for name in "ABC"]
    network = bo.Network(nodes, {"p": {"counts": {"yes": 1, "no": 1}}})
    with pytest.raises(bo.TooLargeError):
        bo.audit(network, bo.simulate(network, 20))
    assert asked == ["C"]


def test_many_actions_that_are_each_within_the_limit(monkeypatch):
    monkeypatch.setattr(actions, "MOST_CELLS_IN_ALL", 16)
    utilities = dict.fromkeys("ab", "H + E0 + E1")
    assert list(CASE.replace(actions=utilities).actions) == ["a", "b"]
    with pytest.raises(bo.TooLargeError, match="more than 16 utilities"):
        CASE.replace(actions=utilities | {"c": 0})


def test_a_utility_node_with_more_parents_than_an_array_has_axes(file):
    names = [f"N{i}" for i in range(70)]
    nodes = "".join(f"node {n} {{states = (a);}} potential ({n}) {{data = (1);}}" for n in names)
    utility = f"utility U {{}} potential (U | D {' '.join(names)}) {{data = (1 2);}}"
    with pytest.warns(bo.LossWarning, match="no actions are read"):
        bo.read_case(file(f"net {{}} {nodes} decision D {{states = (a b);}} {utility}", "a.net"))


def test_no_part_of_an_arrow_becomes_part_of_a_name():
    data = pd.DataFrame({"A": ["yes", "no"] * 10, "B": "yes"})
    assert list(bo.fit("A --> B", data)) == ["A", "B"]
    with pytest.raises(bo.ModelError, match="is not a list of arrows"):
        bo.fit("A <-> B", data)


@pytest.mark.parametrize(("ending", "size"), [("", 0), ("\n", 2 * MOST_BYTES)])
def test_a_draft_that_is_cut_short_or_huge_is_passed_over(ending, size, file):
    path = file(text := "nodes: {A: {}}\n", "a.yaml")
    draft = file(digest_of(text) + ending, ".a.yaml.12345678.draft")
    if size:
        os.truncate(draft, size)
    assert Workspace(path).text == text
