"""What each edit writes."""

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.editing.forms import MOST_FIELDS

FLU = """\
# Is it flu?
nodes:
  Flu: {table: 10%}   # in winter
  Age: {states: [young, mid, old], cuts: [40, 65], table: [0.5, 0.3, 0.2]}
  # What was seen
  Fever:
    parents: [Flu, Age]
    table:
      Flu=yes: 0.9   # a study
      Flu=no, Age=old: 1/5
      else: 5%
  Cough: {parents: [Flu], noisy_or: {Flu=yes: 0.6, leak: 0.1}}
h1: Flu=yes
prior_odds: 1:4
evidence:
  Fever: yes   # at noon
  # by the nurse
  Cough: no
"""


def changes(workspace, name, /, **arguments):
    """Make an edit, and return the lines that went and those that came."""
    old = workspace.text.splitlines()
    workspace.edit(name, **arguments)
    new = workspace.text.splitlines()
    return [line for line in old if line not in new], [line for line in new if line not in old]


def fill(workspace, node, row, *texts):
    fields = workspace.form(node).grid.rows[row].fields
    pairs = [(f.id, text) for f, text in zip(fields, texts, strict=True) if text is not None]
    workspace.edit("set_fields", ids=[i for i, _ in pairs], texts=[text for _, text in pairs])


def grid(workspace, node):
    return {row.heading: [f.text for f in row.fields] for row in workspace.form(node).grid.rows}


def test_a_model_is_built_from_nothing(opened):
    workspace = opened("# Mine\n")
    assert workspace.case is None
    for name, kind in (("Ill", "table"), ("Test", "table"), ("Lab", "measurement")):
        workspace.edit("add_node", name=name, kind=kind)
    for node in ("Test", "Lab"):
        workspace.edit("add_arrow", parent="Ill", node=node)
    workspace.edit("set_hypotheses", h1="Ill=yes", h2="")
    workspace.edit("observe", node="Test", value="yes")
    workspace.edit("observe", node="Lab", value="1.5")
    assert workspace.unfilled == ("Ill", "Test", "Lab")
    assert bo.decompose(workspace.case).bayes_factor == pytest.approx(1)
    fill(workspace, "Test", 0, "90%", None)
    fill(workspace, "Test", 1, None, "0.7")
    fill(workspace, "Lab", 0, "normal(1, 1)")
    assert bo.decompose(workspace.case).bayes_factor == pytest.approx(3 * np.e)
    assert workspace.text == (
        "# Mine\n"
        "nodes:\n"
        "  Ill:\n    table: 0.5\n    note: Not yet filled in.\n"
        "  Test:\n    parents: [Ill]\n    table:\n      Ill=yes: 90%\n      Ill=no: {no: 0.7}\n"
        "  Lab:\n    parents: [Ill]\n"
        "    measurement:\n      Ill=yes: normal(1, 1)\n      Ill=no: normal(0, 1)\n"
        "h1: Ill=yes\n"
        "evidence:\n  Test: yes\n  Lab: 1.5\n"
    )


def test_case_edits_keep_the_network_and_parse_nothing(opened, monkeypatch):
    workspace = opened(FLU)
    network = workspace.case.network
    monkeypatch.setattr("yaml.parse", None)
    assert changes(workspace, "observe", node="Age", value="71") == ([], ["  Age: 71"])
    assert changes(workspace, "observe", node="Age", value="mid|old")[1] == ["  Age: [mid, old]"]
    workspace.edit("move_step", name="Cough", position="0")
    assert "evidence:\n  # by the nurse\n  Cough: no\n  Fever: yes   # at noon\n" in workspace.text
    workspace.edit("set_background", node="Fever", on="yes")
    workspace.edit("observe", node="Fever", value="no")
    assert "given:\n  Fever: no   # at noon\nevidence:" in workspace.text
    workspace.edit("clear", node="Cough")
    workspace.edit("set_prior", odds="")
    assert (workspace.case.evidence, workspace.case.prior_odds) == ({"Age": ("mid", "old")}, None)
    workspace.edit("clear_all")
    workspace.undo()
    workspace.redo()
    assert workspace.text.endswith("h1: Flu=yes\n")
    assert workspace.case.network is network


def test_a_finding_that_is_cleared_and_entered_again_leaves_the_file_as_it_was(opened):
    workspace = opened(FLU)
    workspace.edit("clear", node="Cough")
    workspace.edit("observe", node="Cough", value="no")
    assert workspace.is_saved


def test_prior_odds_and_sentences_follow_their_hypotheses(opened):
    workspace = opened(FLU + "statement: {author: A. Ray, h1: It is flu.}\n")
    workspace.edit("set_hypotheses", h1="Flu=no", h2="Flu=yes")
    case = workspace.case
    assert (case.prior_odds, case.statement.h1, case.statement.h2) == (4, None, "It is flu.")
    workspace.edit("set_hypotheses", h1="not (Flu=yes, Age=old)", h2="")
    case = workspace.case
    assert (case.prior_odds, case.statement.h2, case.statement.author) == (None, None, "A. Ray")
    assert (str(case.h1), str(case.h2)) == ("not (Flu=yes, Age=old)", "Flu=yes, Age=old")


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("add_arrow", {"parent": "Fever", "node": "Flu"}, "form a cycle"),
        ("add_arrow", {"parent": "Flu", "node": "Fever"}, "already"),
        ("add_node", {"name": " flu", "kind": "table"}, "in use"),
        ("add_node", {"name": "A=b", "kind": "table"}, "would be misread"),
        ("add_node", {"name": "", "kind": "table"}, "needs a name"),
        ("add_node", {"name": "\ud800", "kind": "table"}, "half of a character"),
        ("add_state", {"node": "Age", "state": "OLD"}, "in use"),
        ("delete_state", {"node": "Flu", "state": "no"}, "needs two states"),
        ("delete_row", {"node": "Fever", "row": "else"}, "no row covers"),
        ("observe", {"node": "Flu", "value": "maybe"}, "not a state"),
        ("set_prior", {"odds": "20%"}, "a percentage"),
        ("set_hypotheses", {"h1": "", "h2": "Flu=no"}, "no h1"),
        ("move_step", {"name": "Fever", "position": "-1"}, "not a position"),
        ("set_kind", {"node": "Flu", "kind": "measurement"}, "children"),
        ("set_fields", {"ids": ['["cell","Age","","old"]'], "texts": ["0.9"]}, "sum to 1.7"),
        ("set_fields", {"ids": ['["cell","Fever","Age=mid","yes"]'], "texts": ["1"]}, "no longer"),
        ("set_fields", {"ids": ["{"], "texts": ["1"]}, "no longer"),
        ("observe", {"node": "Flu"}, "takes node and value"),
        ("observe", {"node": ["Flu"], "value": "yes"}, "must be text"),
        ("explode", {}, "not an edit"),
    ],
)
def test_a_refused_edit_says_why_and_changes_nothing(opened, name, arguments, words):
    workspace = opened(FLU)
    before = workspace.revision, workspace.case
    with pytest.raises(bo.Error, match=words) as caught:
        workspace.edit(name, **arguments)
    assert "case.yaml" not in str(caught.value)
    assert (workspace.revision, workspace.case) == before
    assert (workspace.text, workspace.can_undo) == (FLU, False)


def test_a_rename_changes_only_the_name(opened):
    text = FLU + "groups: {Signs: [Fever, Cough]}\nactions: {rest: {Flu=yes: 1, else: -2*Fever}}\n"
    workspace = opened(text)
    workspace.edit("rename_node", node="Flu", name="Covid")
    workspace.edit("rename_node", node="Fever", name="Heat")
    workspace.edit("rename_state", node="Age", state="old", name="aged")
    assert workspace.text == text.replace("Flu", "Covid").replace("Fever", "Heat").replace(
        "old", "aged"
    )


def test_a_yes_no_node_keeps_its_meaning_under_other_states(opened):
    workspace = opened(
        "nodes:\n"
        "  A: {table: 0.2}\n"
        "  B: {parents: [A], table: 0.1 + A / 2}\n"
        "  C: {parents: [A], table: 0.3 if A == 'yes' else 0.6}\n"
        "  D: {parents: [B], equals: not B}\n"
    )
    assert changes(workspace, "rename_state", node="A", state="yes", name="on")[1] == [
        "  A: {states: [on, no], table: {on: 0.2}}",
        "  B: {parents: [A], table: 0.1 + (A == 'on') / 2}",
        "  C: {parents: [A], table: 0.3 if A == 'on' else 0.6}",
    ]
    workspace.edit("add_state", node="D", state="unsure")
    assert workspace.case.network["D"].table.tolist() == [[0, 1, 0], [1, 0, 0]]


def test_a_rename_that_would_change_a_meaning_is_refused(opened):
    workspace = opened(
        "nodes: {N: {states: [0, 1], table: [0.5, 0.5]}, B: {parents: [N], table: N / 10}}"
    )
    with pytest.raises(bo.ModelError, match="would change"):
        workspace.edit("rename_state", node="N", state="1", name="2")


def test_a_new_state_keeps_every_number(opened):
    workspace = opened(FLU)
    workspace.edit("add_state", node="Fever", state="high")
    assert list(grid(workspace, "Fever").values()) == [
        ["0.9", "0.1", "0"],
        ["1/5", "4/5", "0"],
        ["5%", "95%", "0"],
    ]
    assert "Flu=yes: [0.9, 0.1, 0]   # a study" in workspace.text
    workspace.edit("add_state", node="Cough", state="mild")
    assert grid(workspace, "Cough") == {"Flu=yes": ["0.6", "0", "0.4"], "leak": ["0.1", "0", "0.9"]}
    assert workspace.unfilled == ("Fever", "Cough")


def test_a_neutral_table_stays_even_as_states_come_and_go(opened):
    workspace = opened("")
    workspace.edit("add_node", name="A", kind="table")
    workspace.edit("add_node", name="B", kind="table")
    workspace.edit("add_arrow", parent="A", node="B")
    workspace.edit("rename_state", node="A", state="yes", name="<5, or none")
    workspace.edit("add_state", node="A", state=">=5")
    assert grid(workspace, "A") == {"": ["1/3"] * 3}
    assert list(grid(workspace, "B")) == ["A=<5, or none", "A=no", "A=>=5"]
    workspace.edit("delete_state", node="A", state="no")
    assert grid(workspace, "A") == {"": ["0.5", "0.5"]}


def test_a_deleted_state_leaves_its_share_to_the_others(opened):
    sick = "  Sick: {parents: [Age], equals: \"Age in {'mid', 'old'} or Age == 'old'\"}\n"
    workspace = opened(FLU.replace("h1:", f"{sick}h1:") + "given: {Age: [mid, old]}\n")
    workspace.edit("delete_state", node="Age", state="old")
    assert grid(workspace, "Age") == {"": ["0.625", "0.375"]}
    assert list(grid(workspace, "Fever")) == ["Flu=yes", "else"]
    assert grid(workspace, "Sick") == {"": ["Age in {'mid'} or 0"]}
    assert (workspace.case.given, workspace.case.network["Age"].cuts) == ({"Age": "mid"}, (40,))


def test_a_deleted_node_leaves_the_numbers_that_can_be_kept(opened):
    workspace = opened(FLU + "actions: {rest: {Flu=yes: 1, else: -2}}\n")
    workspace.edit("delete_node", node="Flu")
    assert grid(workspace, "Fever") == {"Age=old": ["1/5", ""], "else": ["5%", ""]}
    assert grid(workspace, "Cough") == {"leak": ["0.1", ""]}
    assert (workspace.case.h1, workspace.case.prior_odds) == (None, None)
    assert (workspace.case.actions, workspace.unfilled) == ({"rest": -2}, ("Fever",))
    for node in ("Age", "Fever", "Cough"):
        workspace.edit("delete_node", node=node)
    assert (workspace.case, workspace.problem) == (None, None)


def test_rows_are_added_and_split_with_the_numbers_that_applied(opened):
    workspace = opened(FLU)
    assert changes(workspace, "split_row", node="Fever", row="else", parent="Age") == (
        ["      else: 5%"],
        ["      Flu=no, Age=young: 5%", "      Flu=no, Age=mid: 5%"],
    )
    workspace.undo()
    assert changes(workspace, "add_row", node="Fever", condition="Age=mid") == (
        [],
        ["      Flu=yes, Age=mid: 0.9", "      Age=mid: 5%"],
    )


def test_a_noisy_node_becomes_the_same_table(opened):
    workspace = opened(FLU)
    workspace.edit("set_kind", node="Cough", kind="table")
    assert grid(workspace, "Cough") == {"Flu=yes": ["0.64", "0.36"], "Flu=no": ["0.1", "0.9"]}
    assert workspace.unfilled == ()
    workspace.edit("set_kind", node="Cough", kind="measurement")
    assert (workspace.unfilled, list(workspace.case.evidence)) == (("Cough",), ["Fever"])


def test_actions_get_rows_and_utilities(opened):
    workspace = opened(FLU)
    for name in ("rest", "work"):
        workspace.edit("add_action", name=name)
    workspace.edit("add_action_row", name="work", condition="Flu=yes, Age=old")
    rows = workspace.model_form().actions[1].grid.rows
    assert [row.heading for row in rows] == ["Flu=yes, Age=old", "Flu=yes", "else"]
    workspace.edit("set_fields", ids=[row.fields[0].id for row in rows], texts=["-9", "-2", "1"])
    assert workspace.case.actions.utilities["work"].table.tolist() == [[-2, -2, -9], [1, 1, 1]]
    workspace.edit("delete_action_row", name="work", row="Flu=yes")
    workspace.edit("delete_action", name="rest")
    assert workspace.case.actions == {"work": {"Flu=yes, Age=old": -9, "else": 1}}


def test_an_edit_to_a_template_reaches_all_its_instances(example):
    workspace = example("examples/activity.yaml")
    form = workspace.form("Sleeve.Found")
    assert (form.template, len(form.instances), form.label.text) == ("Item", 3, "His DNA is found")
    fill(workspace, "Sleeve.Found", 1, "1/4", None)
    assert workspace.case.network["Belt.Found"].table[:, 0].tolist() == [0.5, 0.25]
    (constant,) = workspace.form("Belt.Found").constants
    _, new = changes(workspace, "set_fields", ids=[constant.fields[0].id], texts=["40%"])
    assert new == [
        "  Belt: {use: Item, with: {recovery: 40%}, note: Leather gives up less to a swab.}"
    ]
    workspace.edit("delete_node", node="Collar.Found")
    assert list(workspace.case.network) == ["Act", "Collar.Left", "Sleeve.Left", "Belt.Left"]


def test_names_over_time_and_in_a_with_are_renamed(example):
    workspace = example("examples/machine.yaml")
    text = workspace.text
    workspace.edit("rename_node", node="Day3.Worn", name="Day3.Dry")
    workspace.edit("rename_node", node="AtFirst", name="Start")
    assert workspace.text == text.replace("Worn", "Dry").replace("AtFirst", "Start")
    with pytest.raises(bo.ModelError, match="only some instances"):
        workspace.edit("delete_node", node="Start")


def test_a_wildcard_is_spelled_out_only_when_it_must_be(example):
    workspace = example("examples/paternity.yaml")
    workspace.edit("rename_node", node="vWA.Child", name="Fits")
    workspace.edit("observe", node="TPOX.Fits", value="no")
    assert 'evidence: {"*.Fits": yes, TPOX.Fits: no}' in workspace.text
    workspace.edit("clear", node="TH01.Fits")
    assert workspace.case.evidence == {"TPOX.Fits": "no", "vWA.Fits": "yes"}
    assert 'given: {"*.Typed": yes}' in workspace.text


def test_another_file_is_amended_and_never_written(example):
    workspace = example("examples/defence.yaml")
    trial = workspace.path.with_name("trial.yaml")
    data = trial.read_bytes()
    assert workspace.form("Will").is_linked
    fill(workspace, "Will", 0, "10%", None)
    (constant,) = workspace.form("AlibiOK").constants
    workspace.edit("set_fields", ids=[constant.fields[0].id], texts=["1/2"])
    workspace.edit("rename_state", node="Motive", state="yes", name="strong")
    for name, arguments in (("delete_node", {}), ("rename_node", {"name": "Deed"})):
        with pytest.raises(bo.ModelError, match="another file"):
            workspace.edit(name, node="Will", **arguments)
    workspace.save()
    network = bo.read_network(workspace.path)
    assert (network["Will"].table[0, 0], network["AlibiOK"].table[0, 0]) == (0.1, 0.5)
    assert trial.read_bytes() == data


def test_a_template_in_another_file_is_not_changed(opened):
    opened("nodes: {Found: {parents: [Act], table: {Act=yes: 0.7, else: 0.1}}}", "swab.yaml")
    workspace = opened("nodes: {Act: {}, Grip: {use: swab.yaml}, Blade: {use: swab.yaml}}")
    assert grid(workspace, "Grip.Found") == {"Act=yes": ["0.7", ""], "else": ["0.1", ""]}
    with pytest.raises(bo.ModelError, match="template swab of another file"):
        fill(workspace, "Grip.Found", 0, "0.2", None)
    with pytest.raises(bo.ModelError, match="template swab of another file"):
        workspace.edit("rename_node", node="Act", name="Deed")


def test_an_outline_opens_with_neutral_tables(opened):
    text = (
        "constants: {kinds: {a: 0.2, b: 0.3, c: 0.5}}\n"
        "templates: {T: {nodes: {Type: {states: kinds, parents: [A]}}}}\n"
        "nodes:\n  A:\n  B: {parents: [A], note: To ask.}\n  X: {use: T}\n"
    )
    workspace = opened(text)
    assert (workspace.problem, workspace.unfilled, workspace.text) == (None, ("B", "X.Type"), text)
    assert np.allclose(workspace.case.network["X.Type"].table, 1 / 3)
    assert (workspace.form("B").note.text, grid(workspace, "A")) == ("To ask.", {"": ["", ""]})
    fill(workspace, "A", 0, "0.3", None)
    fill(workspace, "B", 0, "0.2", None)
    assert (
        "  A:\n    table: 0.3\n  B: {parents: [A], table: {else: 0.2}, note: To ask.}"
        in workspace.text
    )
    assert workspace.unfilled == ("X.Type",)


def test_one_of_two_numbers_brings_the_other_along(opened):
    workspace = opened("nodes: {A: {states: [a, b], table: [10%, 90%]}}")
    fill(workspace, "A", 0, "1/3", None)
    assert workspace.text == "nodes: {A: {states: [a, b], table: [1/3, 2/3]}}"
    with pytest.raises(bo.ModelError, match="sum to"):
        fill(workspace, "A", 0, "0.5", "2/3")


def test_an_edit_of_an_anchor_leaves_its_aliases_as_they_were(opened):
    workspace = opened(
        "nodes:\n  A: &a {table: &p 0.2}\n  B: {table: *p}\n  C: {<<: *a, cost: 1}\n"
    )
    fill(workspace, "A", 0, "0.9", None)
    assert [node.table[0] for node in workspace.case.network.nodes] == [0.9, 0.2, 0.2]


def test_a_large_table_is_capped(opened):
    roots = "".join(f"  R{i}: {{table: 0.5}}\n" for i in range(10))
    table = np.full([2] * 11, 0.5).tolist()
    parents = ", ".join(f"R{i}" for i in range(10))
    workspace = opened(f"nodes:\n{roots}  Wide: {{parents: [{parents}], table: {table}}}\n")
    shown = workspace.form("Wide").grid
    assert (len(shown.rows), shown.left_out) == (MOST_FIELDS // 2, 1024 - MOST_FIELDS // 2)
    fill(workspace, "Wide", 3, "0.1", None)
    assert workspace.case.network["Wide"].table.reshape(-1, 2)[3].tolist() == [0.1, 0.9]
