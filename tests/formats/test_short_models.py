"""Short models in files: their answers, their errors, and what is kept when they are written."""

import json
import warnings
from pathlib import Path

import jsonschema
import pytest
from click.testing import CliRunner

import bayesnet_odds as bo
from bayesnet_odds.cli import main
from bayesnet_odds.formats.native.schema import schema_text
from bayesnet_odds.formats.native.yaml_text import load_yaml

FOLDER = Path(__file__).parents[1] / "cases" / "language"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(**texts):
        for name, text in texts.items():
            Path(f"{name}.yaml").write_text(text)

    return write


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("suffix", [".yaml", ".json"])
def test_each_form_is_written_back_as_it_was(name, suffix, tmp_path):
    case, copy = bo.read_case(FOLDER / name), tmp_path / f"copy{suffix}"
    bo.write_case(case, copy)
    assert bo.read_case(copy) == case
    original = load_yaml((FOLDER / name).read_text())
    assert load_yaml(copy.read_text()) == original | {"format": "1"}
    jsonschema.validate(original, json.loads(schema_text()))


@pytest.mark.parametrize("name", EXPECTED)
def test_each_form_gives_its_answer_before_and_after_a_write(name, tmp_path):
    bo.write_case(bo.read_case(FOLDER / name), tmp_path / name)
    for folder in (FOLDER, tmp_path):
        totals = [step.total_weight for step in bo.decompose(bo.read_case(folder / name)).steps]
        assert totals == pytest.approx(EXPECTED[name]["total_weights"], abs=1e-9)


SWAB = "constants: {rate: 0.1}\nnodes:\n  Found: {parents: [H], table: {H=yes: 0.8, else: rate}}\n"
TWO = "nodes:\n  H: {table: 0.5}\n  A: {use: swab.yaml}\n  B: {use: swab.yaml, with: {rate: 0.4}}\n"


def test_a_template_from_another_file_is_written_into_the_copy(files):
    files(swab=SWAB, two=TWO)
    network = bo.read_network("two.yaml")
    assert [network[name].table[1, 0] for name in ("A.Found", "B.Found")] == [0.1, 0.4]
    bo.write_network(network, "copy.yaml")
    Path("swab.yaml").unlink()
    assert bo.read_network("copy.yaml") == network


def test_a_file_amends_another(files):
    nodes = "nodes: {H: {table: 0.1}, B.Found: {table: 1}, New: {table: other}}"
    files(
        swab=SWAB,
        two=TWO,
        mine=f"network: two.yaml\nconstants: {{swab.rate: 0.2, other: 0}}\n{nodes}",
    )
    network = bo.read_network("mine.yaml")
    last = {node.name: node.table[..., 0].flat[-1] for node in network.nodes}
    assert last == {"H": 0.1, "A.Found": 0.2, "B.Found": 1, "New": 0}
    bo.write_network(network, "copy.yaml")
    assert bo.read_network("copy.yaml") == network
    files(mine="network: swab.yaml\nconstants: {Rate: 0.2}")
    with pytest.raises(bo.ModelError, match="line 2: the file that this one amends has rate"):
        bo.read_network("mine.yaml")


@pytest.mark.parametrize("target", ["swab.yaml", "two.yaml"])
def test_no_command_replaces_a_file_that_it_read(files, target):
    files(swab=SWAB, two=TWO, mine="network: two.yaml\nnodes: {New: {}}")
    before = Path(target).read_text()
    assert "overwrite an input" in CliRunner().invoke(main, ["convert", "mine.yaml", target]).output
    assert Path(target).read_text() == before


def test_an_error_names_the_file_in_which_it_was_written(files):
    files(
        swab=SWAB.replace("rate}}", "3 * rate}}"), two=TWO, mine="network: two.yaml\nnodes: {N: {}}"
    )
    with pytest.raises(bo.ModelError, match=r"^swab.yaml, line 3: in the table of B.Found, row"):
        bo.read_network("mine.yaml")
    files(swab=SWAB, two=TWO.replace("0.5", "5"))
    with pytest.raises(bo.ModelError, match=r"^two.yaml, line 2: in the table of H"):
        bo.read_network("mine.yaml")


STEP = """templates:
  Step:
    nodes:
      Load: {states: [0, 1, 2], table: [0.5, 0.3, 0.2]}
      Worn:
        parents: [previous.Worn, Load]
        table:
          previous.Worn=yes: 0.9
          else: wear * Load
constants: {wear: 0.1}
nodes:
  Start: {table: 0.1}
  Day:
    use: Step
    times: 200
    with:
      previous.Worn: Start
"""
DOUBLING = "".join(
    f"  T{i}: {{nodes: {{L: {{use: T{i + 1}}}, R: {{use: T{i + 1}}}}}}}\n" for i in range(60)
)


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        (
            "wear * Load",
            "wear / Load",
            9,
            "Day1.Worn, row 'else', the formula 'wear / Day1.Load' d",
        ),
        ("wear * Load", "wear * 6 * Load", 9, "gives 1.2 where Day1.Load=2"),
        ("wear * Load", "waer * Load", 9, "did you mean 'wear'?"),
        ("yes: 0.9", "yes: 9", 8, "9 is above 1"),
        ("Worn, Load]", "Worn, Lode]", 6, "'Lode' is not a node here"),
        ("previous.Worn: Start", "wear: 0.2", 6, "say in 'with' what it is at first"),
        ("Worn: Start", "Worn: Start\n      waer: 0.2", 18, "'waer' is given, but Step never uses"),
        ("Worn: Start", "Worn: Start\n      Load: Start", 18, "has its own node of that name"),
        ("Worn: Start", "Worn: Start\n      wear: Start", 18, "does not use it as a node"),
        ("Worn: Start", "Worn: Strat", 17, "'Strat'"),
        ("Worn: Start", "Worn: Start\n      wear: 1 / (1 - 1)", 18, "divides by zero"),
        ("use: Step", "use: Stpe", 14, "did you mean 'Step'?"),
        ("use: Step", "use: none.yaml", 14, "there is no file"),
        ("use: Step", "use: model.yaml", 14, "go round in a circle"),
        ("times: 200", "times: 1e9", 15, "past the limit of 500,000 nodes"),
        ("times: 200", "times: 2.5", 15, "give a whole number"),
        ("      Load:", "      Again: {use: Step}\n      Load:", 4, "Step -> Step form a cycle"),
        ("    nodes:", "    constants: {wear: a, a: wear}\n    nodes:", 3, "form a cycle"),
        ("templates:\n", f"templates:\n{DOUBLING}  T60: {{nodes: {{X: {{}}}}}}\n", 22, "past the"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_gets_one_sentence_with_its_line(files, old, new, line, words):
    files(model=STEP.replace(old, new))
    with pytest.raises(bo.Error) as caught:
        bo.read_network("model.yaml")
    assert words in caught.value.message
    assert (caught.value.file, caught.value.line, caught.value.others) == ("model.yaml", line, [])


def test_another_tool_gets_the_tables_and_the_loss_is_named(files):
    files(model=STEP.replace("200", "3"))
    network = bo.read_network("model.yaml")
    with pytest.warns(bo.LossWarning, match="drops the templates, names of constants and formulas"):
        bo.write_network(network, "model.bif")
    for ours, theirs in zip(network.nodes, bo.read_network("model.bif").nodes, strict=True):
        assert (ours.table == theirs.table).all()


def test_cuts_pass_through_hugin_and_come_from_netica(tmp_path):
    age = bo.Node("Age", ["young", "middle", "old"], cuts=[40, 65.5], table=[0.2, 0.3, 0.5])
    with warnings.catch_warnings(action="error"):
        bo.write_network(bo.Network([age]), tmp_path / "age.net")
    assert bo.read_network(tmp_path / "age.net")["Age"].cuts == (40, 65.5)
    text = (
        "bnet A { node Age { discrete = FALSE; levels = (%s); parents = (); probs = (.2, .8); }; };"
    )
    (tmp_path / "age.dne").write_text(text % "0, 40, INFINITY")
    case = bo.Case(bo.read_network(tmp_path / "age.dne"), evidence={"Age": 40})
    assert case.evidence == {"Age": "40 to INFINITY"}
    (tmp_path / "age.dne").write_text(text % "90, 40, 0")
    assert bo.read_network(tmp_path / "age.dne")["Age"].cuts is None


def test_check_puts_a_doubt_about_all_instances_once_on_its_line(files):
    files(model=STEP.replace("wear * Load", "wear"))
    output = CliRunner().invoke(main, ["check", "model.yaml"]).output
    assert "model.yaml, line 6: the arrow from Day1.Load to Day1.Worn changes nothing" in output
    assert "1 doubt." in output


def test_a_wildcard_on_the_command_line(files):
    files(swab=SWAB, two=TWO)
    arguments = ["explain", "two.yaml", "--h1", "H=yes", "-e", "*.Found=yes", "--format", "json"]
    result = json.loads(CliRunner().invoke(main, arguments).stdout)
    assert result["bayes_factor"] == pytest.approx(8 * 2)


def test_fit_writes_the_template_back(files):
    files(swab="nodes: {Found: {parents: [H]}}", two=TWO.replace(", with: {rate: 0.4}", ""))
    Path("data.csv").write_text("H,A.Found,B.Found\n" + "yes,yes,no\nno,no,no\n" * 10)
    CliRunner().invoke(main, ["fit", "two.yaml", "data.csv", "-o", "out.yaml"])
    assert load_yaml(Path("out.yaml").read_text())["nodes"]["B"] == {"use": "swab"}
    assert bo.read_network("out.yaml")["B.Found"].table[:, 0] == pytest.approx([1 / 2, 1 / 22])
