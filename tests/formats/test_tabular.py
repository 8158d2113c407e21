"""Tables as people have them give the result of a clean one, or name the cause."""

import math

import dask.dataframe as dd
import networkx as nx
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.stats import lognorm

import bayesnet_odds as bo
from bayesnet_odds.formats.tabular import header
from tests.models import EXAMPLES, burglary, illness, sampled

pytestmark = pytest.mark.filterwarnings("ignore::bayesnet_odds.FewObservationsWarning")
FEVER, NO_FEVER = 0.9 / 0.3, 0.1 / 0.7
MARKER = {"Clot=yes": "lognormal(7.3, 0.8)", "else": "lognormal(5.8, 0.7)"}


def flu():
    return bo.Case(illness(), "Illness=flu", "Illness=cold")


def clot():
    leaves = [bo.Node(name, parents="Clot", measurement=MARKER) for name in ("Marker", "Other")]
    return bo.Case(bo.Network([bo.Node("Clot"), *leaves]), "Clot=yes")


def marker_weight(reading):
    h1, h2 = (lognorm.logpdf(reading, s, 0, math.exp(m)) for m, s in ((7.3, 0.8), (5.8, 0.7)))
    return pytest.approx((h1 - h2) / math.log(10))


def factors(case, data, **options):
    return pytest.approx((10 ** bo.score(case, data, **options)["weight"]).tolist())


@pytest.mark.parametrize(
    "text",
    [
        "id,Fever,complaint,second\n1,yes,headache,\n2,no,cough,fever\n3,,,\n",
        "id,Fever,complaint,second\n1,yes,cough,fever\n2,no,cough,fever\n3,,cough,fever\n",
        "Signs,,,\nSigns of,Fever,and,Cough\n\nid,Fever\n1,yes\n2,no\n3,\n",
        "Finding,Fever\nid,Fever\n1,yes\n2,no\n3,\n",
        'Fever,"case\nid",x\nyes,1,no\nno,2,no\n,3,no\n',
        "sep=;\r\nid;note;Fever\r\n1;café;TRUE\r\n2;naïve;FALSE\r\n3;;?\r\n".encode("cp1252"),
        "id\tFever\r\n1\tTRUE\r\n2\tFALSE\r\n3\t#N/A\r\n".encode("utf-16"),
        '"","fever."\n"1",TRUE\n"2",FALSE\n"3",NA\n',
        '"id" "Fever"\n"1" 7 TRUE\n"2" 8 FALSE\n"3" 9 NA\n',
        "Fever\tx\na\tT\t1\nb\tF\t1\nc\tNA\t1\n",
        "repair,Fever\ntotal,yes\npartial,no\ntotal,\n",
        'id, Fever\n1, "yes"\n2, "no"\n3, ""\n',
    ],
)
def test_the_header_is_found_and_no_row_is_lost(file, text):
    assert factors(flu(), file(text, "a.csv")) == [FEVER, NO_FEVER, 1]


def test_a_row_of_data_is_no_header_even_where_nothing_is_observed(file):
    assert factors(flu(), file("id,Fever,a,b\n1,,cough,fever\n", "a.csv")) == [1]


@pytest.mark.parametrize(
    ("text", "options", "reading"),
    [
        ("id\tMarker\n1\t1,200\n2\t1200\n3\t950.5\n", {}, 1200),
        ("id\tMarker\n1\t1.200\n2\t1200\n3\t950,5\n", {}, 1200),
        ("id;Marker\n1;1,200\n2;950,5\n", {}, 1.2),
        ("id\tMarker\n1\t1.200\n2\t1200\n", {}, 1.2),
        ("Marker;Other\n1,200;0,5\n", {}, 1.2),
        ('id,Marker\n1,"1,200.5"\n', {}, 1200.5),
        ("id;Marker\n1;1.200,5\n", {}, 1200.5),
        ("id;Marker\n1;1\xa0200,5\n", {}, 1200.5),
        ("Marker\n0,125\n", {}, 0.125),
        ("id;Marker\n1;1.200\n", {"decimal": ","}, 1200),
        ("id;Marker\n1;1.200\n", {"decimal": "."}, 1.2),
    ],
)
def test_a_column_tells_its_decimal_mark(file, monkeypatch, text, options, reading):
    monkeypatch.setattr(header, "CHUNK_CELLS", 1)  # the cell that tells is in a later chunk
    found = bo.score(clot(), file(text, "a.csv"), **options)
    assert found["weight_Marker"][0] == marker_weight(reading)


@pytest.mark.parametrize(
    "text", ["id\tMarker\n1\t1,200\n", "id;Marker\n1;1.200\n", "Marker;id\n1.200;1\n0.5;2\n0,5;3\n"]
)
def test_where_a_column_cannot_tell_a_message_says_so(run, file, tmp_path, text):
    bo.write_case(clot(), tmp_path / "a.yaml")
    done = run("score", tmp_path / "a.yaml", file(text, "a.csv"), "-o", tmp_path / "b.csv")
    assert "1 could not be weighed" in done.stderr
    assert "--decimal" in done.stderr


@pytest.mark.parametrize("heading", ["Sex_", "sex-", "S ex", " SEX"])
def test_punctuation_does_not_hide_a_column(heading):
    table = {"D=yes": 0.9, "D=no, Sex=m": 0.8, "else": 0.01}
    nodes = [
        bo.Node("Sex", ["m", "f"]),
        bo.Node("D"),
        bo.Node("T", parents=["D", "Sex"], table=table),
    ]
    case = bo.Case(bo.Network(nodes), "D=yes", given={"Sex": "f"})
    assert factors(case, pd.DataFrame({heading: ["m"], "T": ["yes"]})) == [0.9 / 0.8]


def test_an_exact_heading_wins_and_two_loose_ones_are_refused():
    assert factors(flu(), pd.DataFrame({"fe_ver": ["no"], "Fever": ["yes"]})) == [FEVER]
    with pytest.raises(bo.CaseError, match="two columns are named after Fever"):
        bo.score(flu(), pd.DataFrame({"fe_ver": ["no"], "Fever_": ["yes"]}))


def test_all_that_is_set_aside_is_reported(run, file, tmp_path):
    data = file(
        "Nights\nid,Mary,JohnCalls\n1,yes,NA\n2,no,NA\n3,no,-99.0\n4,no,\nTotal,1,0\n\n", "a.csv"
    )
    notes = [
        "Weighing JohnCalls; no column for MaryCalls; not weighing id and Mary",
        "Passed over 1 row above the header",
        "Passed over the last row, 'Total', as a footer",
        "Took 3 cells as unobserved: 2 'NA' in JohnCalls and 1 '-99.0' in JohnCalls",
    ]
    with pytest.warns(bo.DataWarning) as caught:
        assert factors(burglary(), data, missing=-99) == [1] * 4
    assert [str(warning.message) for warning in caught] == notes
    options = ("--missing", "-99", "-o", tmp_path / "b.csv")
    done = run("score", EXAMPLES / "burglary.yaml", data, *options)
    assert done.stderr.splitlines()[:-1] == [f"Note: {note}" for note in notes]


def test_a_column_with_the_name_of_a_result_is_kept():
    leaf = bo.Node("weight", parents="H", table={"H=yes": 0.8, "else": 0.08})
    case = bo.Case(bo.Network([bo.Node("H", table=0.5), leaf]), "H=yes")
    with pytest.warns(bo.DataWarning, match="weight is now input_weight"):
        found = bo.score(case, pd.DataFrame({"weight": ["yes"], "problem": ["knee"]}))
    assert found.iloc[0, :3].to_dict() == {
        "input_weight": "yes",
        "input_problem": "knee",
        "weight": pytest.approx(1),
    }


def test_an_encoding_is_for_the_files_that_need_one(run, file, tmp_path):
    network = "variable 天气 { type discrete [2] {晴, 雨}; } probability (天气) { table .7, .3; }"
    path = file(network.encode("gbk"), "a.bif")
    with pytest.warns(bo.DataWarning, match="not UTF-8.*--encoding"):
        bo.read_network(path)
    case = file("network: a.bif\nevidence: {天气: 雨}\n")
    assert bo.read_case(case, encoding="gbk").network["天气"].states == ("晴", "雨")
    assert run("convert", path, tmp_path / "b.yaml", "--encoding", "GBK").exit_code == 0
    data = file("天气\n雨\n雨\n".encode("gbk"), "a.csv")
    assert bo.fit(tmp_path / "b.yaml", data, encoding="gbk")["天气"].table.tolist() == [0.25, 0.75]
    assert "not an encoding" in run("check", path, "--encoding", "klingon").output


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_our_own_files_are_decoded_like_any_other(file, encoding):
    path = file("title: ×÷¬§ café €\nnodes: {A: {}}".encode(encoding))
    assert bo.read_case(path).title == "×÷¬§ café €"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook(run, tmp_path):
    rows = [["Ward 3"], [], ["id", "Fever"], [1, True], ["b", "no"], [], [3.5, "#N/A"]]
    path = workbook(tmp_path / "a.xlsx", Key=[["Fever", "over 38"], ["Cough", "any"]], Cases=rows)
    with pytest.warns(bo.DataWarning) as caught:
        assert factors(flu(), path) == [FEVER, NO_FEVER, 1]
    assert "Read the sheet 'Cases', and not 'Key'" in [str(w.message) for w in caught]
    bo.write_case(flu(), tmp_path / "a.yaml")
    assert run("score", tmp_path / "a.yaml", path, "-o", tmp_path / "b.parquet").exit_code == 0
    assert pd.read_parquet(tmp_path / "b.parquet")["id"].tolist() == ["1", "b", "3.5"]


def test_a_workbook_is_never_guessed_at(file, tmp_path):
    path = workbook(tmp_path / "a.xlsx", A=[["Fever"], ["yes"]], B=[["Fever"], ["no"], ["=A2"]])
    with pytest.raises(bo.CaseError, match=r"a\.xlsx: the sheets 'A' and 'B'.*--sheet"):
        bo.score(flu(), path)
    found = bo.score(flu(), path, sheet="b")
    assert 10 ** found["weight"][0] == pytest.approx(NO_FEVER)
    assert "never calculated" in found["problem"][1]
    with pytest.raises(bo.CaseError, match="not a whole"):
        bo.score(flu(), file(path.read_bytes()[:-40], "b.xlsx"))


def test_a_parquet_folder_keeps_its_order_and_every_column(tmp_path):
    for part in range(12):
        (tmp_path / f"ward={part // 11}").mkdir(exist_ok=True)
        columns = {"id": [part], "Cough": ["?"]} | ({"Fever": [True]} if part else {})
        pq.write_table(pa.table(columns), tmp_path / f"ward={part // 11}" / f"part.{part}.parquet")
    (tmp_path / "_SUCCESS").touch()
    found = bo.score(flu(), tmp_path)
    assert (found["id"].tolist(), found["ward"].tolist()) == ([*range(12)], [0] * 11 + [1])
    assert factors(flu(), tmp_path) == [1, *[FEVER] * 11]


def test_nan_and_lists_in_parquet(tmp_path):
    columns = {"Marker": [1200.0, math.nan, None], "tags": [[1], [], [2, 3]]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    found = bo.score(clot(), tmp_path / "a.parquet")
    assert found["weight"].tolist() == [marker_weight(1200), 0, 0]
    assert found["tags"].tolist() == columns["tags"]
    pq.write_table(pa.table({"Fever": [["yes"], ["no"]]}), tmp_path / "b.parquet")
    for data in (tmp_path / "b.parquet", pd.DataFrame({"Fever": [["yes"], ["no"]]})):
        with pytest.raises(bo.CaseError, match="the column Fever holds lists"):
            bo.score(flu(), data)


def test_a_dask_frame_is_fitted_and_validated_as_a_whole():
    data = sampled(illness(), 500, blanks=0.1).astype(object)
    parts, graph = dd.from_pandas(data, npartitions=7), nx.DiGraph([("Illness", "Fever")])
    assert bo.fit(graph, parts) == bo.fit(graph, data)
    whole, found = (bo.validate(flu(), table, "Illness") for table in (data, parts))
    assert (found.cases_h1, found.network) == (whole.cases_h1, pytest.approx(whole.network))


@pytest.mark.parametrize("cells", [1, 6, 9, 15, 10**6])
def test_chunks_may_end_anywhere(file, monkeypatch, cells):
    monkeypatch.setattr(header, "CHUNK_CELLS", cells)
    text = 'id,note,Fever\n1,5" nail,yes\n\n2,"a\n,,\nb",no\n3\n,,\n4,"""x""",yes,\nTotal,,2\n\n'
    found = bo.score(flu(), file(text, "a.csv"))
    assert found["note"].tolist() == ['5" nail', "a\n,,\nb", "", '"x"']
    assert factors(flu(), file(text, "a.csv")) == [FEVER, NO_FEVER, 1, FEVER]
    with pytest.raises(bo.CaseError, match="line 10: 'maybe'"):
        bo.fit([bo.Node("Fever")], file(text.replace("Total,,2", "5,,maybe"), "a.csv"))
