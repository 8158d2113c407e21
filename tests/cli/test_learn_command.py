"""Tables as they come, on their way to a model file and to one row's explanation."""

import json

import numpy as np
import pandas as pd
import pytest

import bayesnet_odds as bo
from tests.models import EXAMPLES

PATIENTS = EXAMPLES / "patients.csv"
TABLE = pd.read_csv(PATIENTS, skiprows=1, keep_default_na=False, na_values="").iloc[:120]


def learned(data, target="pneumonia", **options):
    with pytest.warns(bo.DataWarning) as caught:
        network = bo.learn(data, target, **options)
    return network, "\n".join(str(warning.message) for warning in caught)


def test_from_a_table_to_one_row(run, tmp_path):
    model = tmp_path / "model.yaml"
    done = run("learn", PATIENTS, "--target", "Pneumonia", "-o", model, "--format", "json")
    figures = json.loads(done.stdout)
    assert figures["network"]["log_loss"] < figures["independence"]["log_loss"]
    assert "Left out id (an identifier) and clinic (constant)." in figures["notes"]
    case = bo.read_case(model)
    assert case.network == bo.learn(PATIENTS, "pneumonia")
    done = run("explain", model, "--row", f"{PATIENTS}:4", "-e", "pulse=80", "--format", "json")
    findings = {"temperature": 37.3, "pulse": 80, "oxygen": 95, "crackles": "no"}
    findings |= {"dull_chest": "no", "cough": "dry"}
    assert json.loads(done.stdout) == bo.decompose(case.replace(evidence=findings)).to_dict()
    assert "Not weighing id, clinic and pneumonia" in done.stderr


def test_a_row_replaces_the_evidence_and_what_is_given(run, file):
    table = file("Burglary,Earthquake,MaryCalls\nno,no,no\nyes,yes,yes\nno,no,loudly\n", "a.csv")
    model = file((EXAMPLES / "burglary.yaml").read_text() + "given: {Earthquake: no}\n")
    typed = run("explain", model, "--given", "Earthquake=yes", "-e", "JohnCalls=?")
    assert run("explain", model, "--row", f"{table}:2").stdout == typed.stdout != ""
    for row, words in [
        (3, "a.csv, line 4: 'loudly' is not a state of MaryCalls"),
        (4, "a.csv: there is no row 4, as the table has 3 rows"),
        (0, "a row from 1 up"),
    ]:
        done = run("explain", model, "--row", f"{table}:{row}")
        assert (done.exit_code, words in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", lambda path: TABLE.to_csv(path, sep=";", decimal=",", na_rep="NA")),
        ("a.xlsx", lambda path: TABLE.to_excel(path, startrow=2)),
        ("a.parquet", TABLE.to_parquet),
    ],
)
def test_every_kind_of_file_gives_the_same_network(tmp_path, name, write):
    write(tmp_path / name)
    assert bo.learn(tmp_path / name, "pneumonia") == bo.learn(TABLE, "pneumonia")


def test_the_types_of_a_frame_do_not_matter():
    expected = bo.learn(TABLE, "pneumonia")
    for table in (
        TABLE.convert_dtypes(),
        TABLE.astype(object),
        TABLE.astype({"cough": "category", "pneumonia": "category", "crp": "float32"}),
        TABLE.set_axis([0] * len(TABLE)),
    ):
        assert bo.learn(table, "pneumonia") == expected


def test_all_that_is_set_aside_is_named():
    rng = np.random.default_rng(0)
    table = TABLE.assign(
        name=[f"Patient {i}" for i in range(120)],
        WardID=rng.integers(0, 60, 120),
        serial=np.arange(120) ** 2,
        seen=pd.date_range("2020-01-01", periods=120),
        nothing=None,
        pulse=TABLE["pulse"].mask(TABLE.index < 3, -99),
        gene=["AA", "Aa"] * 60,
        pneumonia=TABLE["pneumonia"].mask(TABLE.index >= 118).mask(TABLE.index == 5, "NO"),
    )
    network, notes = learned(table, missing=-99)
    assert list(network.names) == ["pneumonia", *TABLE.columns[2:-1], "gene"]
    assert notes.splitlines() == [
        "Passed over 2 rows with no pneumonia",
        "In gene, 'AA' and 'Aa' are separate states",
        "Left out id (an identifier), clinic (constant), name (an identifier or free text), "
        "WardID (an identifier), serial (an identifier), seen (dates or times) and nothing (empty)",
        "Took 3 cells as unobserved: 3 '-99' in pulse",
    ]
    assert "118 rows" in network["pneumonia"].note


NAMES = [
    ["a, b", "x = 1", "size (cm", "it's", "a`b", "log", "1", "not"],
    ["if", "*", "<b>&", 'say "x"', "two\nlines", "naïve µ", "x.y", "else"],
    ["a - b", "a", "b", "[0, 1)", "- x", "# c: d", "normal", "inf"],
]


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("suffix", [".yaml", ".json"])
def test_awkward_names(tmp_path, names, suffix):
    rng = np.random.default_rng(0)
    ill = rng.integers(0, 2, 200)
    kind = np.where(rng.random(200) < 0.2, ill, rng.integers(0, 3, 200))
    shared = rng.normal(ill + 3 * kind)
    numbers = [np.exp(rng.normal(shared, 0.3) / 3) for _ in range(6)]
    plain = pd.DataFrame(np.transpose([*numbers, kind, ill])).astype({6: str, 7: str})
    states = {"0.0": "<=50K, or so", "1.0": "a|b=c", "2.0": "else"}
    awkward = plain.replace(states).set_axis(names, axis="columns")
    result = bo.cross_validate(awkward, names[-1])
    bo.write_case(result.case, tmp_path / f"a{suffix}")
    case = bo.read_case(tmp_path / f"a{suffix}")
    assert case == result.case
    assert sum(len(node.parents) - 1 for node in case.network.nodes[1:]) > 5
    scored = bo.score(case, awkward)
    assert scored["problem"].isna().all()
    is_first = awkward[names[-1]] == case.h1.conditions[case.network.nodes[0].name][0]
    assert ((scored["posterior"] > 0.5) == is_first).mean() > 0.6


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("age;sick;ills\n1;2;3\n", "the target 'ill' is not a column; did you mean 'ills'?"),
        ("x,ill\n1,a\n2,a\n", "the target ill has only one class, 'a'"),
        ("x,ill\n", "the target ill has no values"),
        ("", "the table is empty"),
        ("x,ill\n1,\u00e9\n2,e\u0301\n", "only one class"),
        ("x,ill\n1,a\n2,a\n3,b\n", "only one row of 'b', and a class needs two"),
        ("x,y,ill\n1,,a\n1,,a\n1,,b\n1,,b\n", "no column to learn from, as x (constant) and y"),
        ("ill\na\na\nb\nb\n", "no column to learn from, besides the target"),
        ("x,x,ill\n1,2,a\n", "two columns are named x"),
        ("x,ill\n1,Flu\n2,flu\n", "only one class"),
        ("x,ill\n" + "".join(f"1,{i}.5\n" for i in range(101)), "past the limit of 100 classes"),
        (
            "x,ill\n.1,a\n.2,a\n.3,b\n<.1,b\n.4,b\n.5,b\n",
            "line 5: the column x holds numbers, and '<.1' is not one",
        ),
        ("x,ill\n.1,a\n.2,a\n.3,b\n-,b\n.4,b\n.5,b\n", "say --missing '-'"),
        ("x;ill\n1.200;a\n1.300;a\n2.400;b\n3.100;b\n", "give the decimal mark"),
        ("x,ill\n1e200,a\n1,a\n2,b\n3,b\n", "too large or too small"),
        ("," * 600 + "ill\n", "past the limit of 500"),
    ],
)
def test_bad_data_gets_one_clear_error(run, file, tmp_path, text, words):
    done = run("learn", file(text, "a.csv"), "--target", "ill", "-o", tmp_path / "a.yaml")
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "a.csv" in done.stderr
    assert words in done.stderr
    assert not (tmp_path / "a.yaml").exists()


def test_a_format_with_no_measurements_is_refused_at_once(run, tmp_path):
    done = run("learn", PATIENTS, "--target", "pneumonia", "-o", tmp_path / "a.bif")
    assert (done.exit_code, "write .yaml or .json" in done.stderr) == (2, True)


def test_a_table_as_it_is_typed_gives_the_result_of_a_clean_one():
    typed = TABLE.copy()
    typed.loc[::7, "cough"] = TABLE["cough"].str.upper() + " "
    typed.loc[::5, "crackles"] = TABLE["crackles"].map({"yes": "Y", "no": "0"})
    typed.loc[::3, "pneumonia"] = TABLE["pneumonia"].str.title()
    network, notes = learned(typed)
    assert network == bo.learn(TABLE, "pneumonia")
    assert "'WET' as 'wet'" in notes
    arrows = "pneumonia -> cough, crackles"
    assert bo.fit(arrows, typed) == bo.fit(arrows, TABLE)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%d-%b-%y", "%m/%d/%y %I:%M %p", "%H:%M"])
def test_dates_in_text_and_numbered_samples_are_left_out(form):
    times = pd.date_range("2020-01-01", periods=12, freq="25h").strftime(form).tolist()
    table = TABLE.assign(seen=times * 10, **{"Sample Number": [*range(40)] * 3})
    assert "seen (dates or times) and Sample Number (an identifier)" in learned(table)[1]


def test_rare_counts_share_a_state():
    counts = np.repeat([0, 1, 2, 3, 5, 8], [400, 300, 280, 12, 5, 3])
    ill = np.random.default_rng(0).random(1000) < np.where(counts == 1, 0.8, 0.2)
    node = bo.learn(pd.DataFrame({"kin": counts, "ill": ill}), "ill")["kin"]
    assert node.states[:2] == ("0", "1")
    assert max(node.cuts) <= 3


def test_a_row_is_read_as_any_table_is(run, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "a.xlsx") as writer:
        for name, john in (("May", "yes"), ("June", "-")):
            row = pd.DataFrame({"JohnCalls": [john], "MaryCalls": ["yes"]})
            row.to_excel(writer, sheet_name=name, index=False)
    model = EXAMPLES / "burglary.yaml"
    done = run("explain", model, "--row", f"{book}:1", "--sheet", "June", "--missing", "-")
    assert done.stdout == run("explain", model, "-e", "JohnCalls=?").stdout != ""
    assert "add --row" in run("explain", model, "--sheet", "June").stderr


@pytest.mark.parametrize("target", ["pneumonia", "cough"])
def test_validate_finds_the_answers_and_warns_of_the_rows_learned_from(run, tmp_path, target):
    bo.write_case(case := bo.cross_validate(TABLE, target).case, model := tmp_path / "a.yaml")
    done = run("validate", model, PATIENTS, "--format", "json", "-o", tmp_path / "a.svg")
    assert json.loads(done.stdout) == bo.validate(case, PATIENTS, target).to_dict()
    assert "the figures flatter it" in done.stdout
    assert (tmp_path / "a.svg").exists()
    if target == "cough":
        assert "or compare all 3 with rank" in run("explain", model).stderr


def test_an_audit_says_why_a_learned_model_may_fail():
    network = bo.learn(TABLE, "pneumonia")
    assert not any("'learn'" in note for note in bo.audit(network, bo.simulate(network, 300)).notes)
    failing = bo.audit(network, TABLE.assign(oxygen=TABLE["pulse"]))
    assert any("'learn' made this model" in note for note in failing.notes)


def test_an_update_never_forgets_the_rows_that_were_learned_from():
    with pytest.raises(bo.CaseError, match="learn again from the old and new rows"):
        bo.fit(bo.learn(TABLE, "pneumonia"), TABLE[:10], update=True)


def test_readings_that_trail_off_towards_zero_leave_room_for_it():
    rng = np.random.default_rng(0)
    ill = rng.integers(0, 2, 2000)
    debt = rng.lognormal(0.3 * ill, 0.6)
    assert (
        bo.learn(pd.DataFrame({"debt": debt, "ill": ill}), "ill")["debt"].rows[0].name
        == "lognormal"
    )
    debt[0] = 0.004
    network = bo.learn(pd.DataFrame({"debt": debt, "ill": ill}), "ill")
    assert bo.score(bo.Case(network), pd.DataFrame({"debt": [0]}))["problem"].isna().all()
