"""Saving, recovery, and changes from outside."""

import gzip
import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import bayesnet_odds as bo
from bayesnet_odds.editing.notices import listening, recorded
from bayesnet_odds.editing.workspace import Workspace

RAIN = "nodes:\n  Rain: {table: 20%}  # café\n  Wind: {table: 0.5}\n"
SNOW = RAIN.replace("20%", "35%")


def files(workspace):
    return sorted(path.name for path in workspace.path.parent.iterdir())


def observe(workspace, node="Rain"):
    workspace.edit("observe", node=node, value="yes")
    return workspace.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_save_keeps_the_encoding_and_line_ends(opened, encoding, newline):
    workspace = opened(RAIN.replace("\n", newline).encode(encoding))
    stamp = workspace.path.stat().st_ino
    workspace.save()
    assert workspace.path.stat().st_ino == stamp
    observe(workspace)
    assert not workspace.is_saved
    workspace.save()
    expected = f"{RAIN}evidence:\n  Rain: yes\n".replace("\n", newline)
    assert workspace.path.read_bytes() == expected.encode(encoding)
    assert (workspace.is_saved, workspace.refresh(), files(workspace)) == (
        True,
        False,
        ["case.yaml"],
    )


def test_what_an_old_encoding_cannot_hold_is_saved_as_utf8(opened):
    workspace = opened(RAIN.encode("cp1252"))
    workspace.edit("rename_node", node="Rain", name="雨")
    workspace.save()
    assert workspace.path.read_text("utf-8") == RAIN.replace("Rain", "雨")


def test_a_compressed_file_stays_compressed(opened):
    workspace = opened(gzip.compress(RAIN.encode()), "case.yaml.gz")
    text = observe(workspace)
    workspace.save()
    assert gzip.decompress(workspace.path.read_bytes()).decode() == text


def test_a_finding_may_follow_folded_text_with_no_line_end(opened):
    workspace = opened("nodes:\n  Rain:\n    note: >\n      Some\n      words")
    observe(workspace)
    workspace.save()
    assert bo.read_case(workspace.path).evidence == {"Rain": "yes"}


def test_a_file_that_does_not_exist_is_made_only_by_saving(tmp_path):
    workspace = Workspace(tmp_path / "new.json")
    assert (workspace.case, workspace.problem, files(workspace)) == (None, None, [])
    workspace.edit("add_node", name="Rain", kind="noisy_or")
    workspace.save()
    assert files(workspace) == ["new.json"]
    assert Workspace(workspace.path).unfilled == ("Rain",)
    workspace.edit("accept_table", node="Rain")
    assert workspace.unfilled == ()


def test_another_tools_file_is_saved_under_a_new_name(opened, tmp_path):
    network = bo.Network([bo.Node("Rain", table=0.2)])
    bo.write_network(network, tmp_path / "rain.bif.gz")
    data = (tmp_path / "rain.bif.gz").read_bytes()
    (tmp_path / "rain.yaml").write_text("mine")
    workspace = Workspace(tmp_path / "rain.bif.gz")
    assert (workspace.case.network, workspace.target.name) == (network, "rain-2.yaml")
    observe(workspace)
    workspace = Workspace(tmp_path / "rain.bif.gz")
    assert workspace.was_recovered
    (tmp_path / "rain-2.yaml").write_text("mine too")
    workspace.save()
    workspace.edit("clear_all")
    workspace.save()
    assert files(workspace) == ["rain-2.yaml", "rain-3.yaml", "rain.bif.gz", "rain.yaml"]
    assert bo.read_case(tmp_path / "rain-3.yaml") == bo.Case(network)
    assert (tmp_path / "rain.bif.gz").read_bytes() == data
    assert (tmp_path / "rain-2.yaml").read_text() == "mine too"


def test_unsaved_work_survives_a_killed_process(opened):
    first = opened(RAIN)
    script = (
        "import os, sys; from bayesnet_odds.editing.workspace import Workspace\n"
        "Workspace(sys.argv[1]).edit('add_node', name='Sun', kind='table'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, first.path], check=False).returncode == 9
    (draft,) = first.path.parent.glob(".*")
    assert os.name != "posix" or draft.stat().st_mode & 0o777 == 0o600
    second = Workspace(first.path)
    assert (second.was_recovered, second.is_saved, second.has_conflict) == (True, False, False)
    assert (second.unfilled, first.path.read_text("utf-8")) == (("Sun",), RAIN)
    assert second.revision != first.revision
    second.undo()
    assert (second.text, files(second)) == (RAIN, ["case.yaml"])


def test_a_draft_that_is_empty_is_passed_over(opened):
    workspace = opened(RAIN)
    observe(workspace)
    (draft,) = workspace.path.parent.glob(".*")
    draft.write_bytes(b"")
    assert not Workspace(workspace.path).was_recovered


def test_a_folder_that_cannot_be_written_does_not_stop_the_work(opened, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    workspace = opened(RAIN)
    monkeypatch.setattr("tempfile.mkstemp", refuse)
    monkeypatch.setattr("os.fsync", refuse)
    observe(workspace)
    assert "Permission denied" in str(workspace.draft_problem)
    with pytest.raises(bo.Error, match="cannot be written"):
        workspace.save()
    assert (workspace.is_saved, workspace.path.read_text("utf-8")) == (False, RAIN)
    assert files(workspace) == ["case.yaml"]


def test_an_edit_in_a_text_editor_is_taken_up_and_can_be_undone(opened):
    workspace = opened(RAIN)
    revision = workspace.revision
    os.utime(workspace.path, (1, 1))
    assert (workspace.refresh(), workspace.revision) == (False, revision)
    workspace.path.write_text(SNOW, "utf-8")
    assert (workspace.refresh(), workspace.is_saved) == (True, True)
    assert workspace.case.network["Rain"].table[0] == 0.35
    assert workspace.revision != revision
    workspace.undo()
    assert (workspace.text, workspace.is_saved, workspace.has_conflict) == (RAIN, False, False)


@pytest.mark.parametrize("broken", ["nodes:\n  Rain: {table: 2}\n", "nodes:\n  Rain: {table\n"])
def test_a_file_that_stops_loading_leaves_the_last_good_case(opened, broken):
    workspace = opened(RAIN)
    case = workspace.case
    workspace.path.write_text(broken)
    assert workspace.refresh()
    assert (workspace.case, workspace.problem.line) == (case, 2)
    assert workspace.problem.file == str(workspace.path)
    with pytest.raises(bo.Error, match="does not load"):
        observe(workspace)
    workspace.path.write_text(SNOW, "utf-8")
    assert (workspace.refresh(), workspace.problem) == (True, None)


def test_a_file_that_cannot_be_read_is_never_written(opened):
    workspace = opened(b"not compressed", "case.yaml.gz")
    assert "damaged" in str(workspace.problem)
    for act in (workspace.save, lambda: workspace.edit("add_node", name="A", kind="table")):
        with pytest.raises(bo.Error, match="damaged"):
            act()


def test_a_deleted_file_can_be_saved_again(opened):
    workspace = opened(RAIN)
    workspace.path.unlink()
    assert (workspace.refresh(), workspace.is_saved) == (True, False)
    workspace.save()
    assert workspace.path.read_text("utf-8") == RAIN


def test_a_linked_file_is_watched_and_unsaved_work_stays(opened, tmp_path):
    workspace = opened("network: base.yaml\n")
    assert "no file" in str(workspace.problem)
    (tmp_path / "base.yaml").write_text(RAIN, "utf-8")
    assert workspace.refresh()
    observe(workspace)
    (tmp_path / "base.yaml").write_text(SNOW + "\n", "utf-8")
    assert (workspace.refresh(), workspace.refresh(), workspace.has_conflict) == (
        True,
        False,
        False,
    )
    assert workspace.case.evidence == {"Rain": "yes"}
    workspace.undo()
    assert workspace.case.network["Rain"].table[0] == 0.35


@pytest.mark.parametrize("side", ["mine", "file"])
@pytest.mark.parametrize("how", ["refresh", "save", "restart"])
def test_when_both_sides_changed_neither_is_lost(opened, side, how):
    workspace = opened(RAIN)
    mine = observe(workspace)
    workspace.path.write_text(SNOW, "utf-8")
    if how == "refresh":
        assert workspace.refresh()
    if how == "restart":
        Workspace(workspace.path)
        workspace = Workspace(workspace.path)
    with pytest.raises(bo.Error, match="changed too"):
        workspace.save()
    assert (workspace.has_conflict, workspace.text) == (True, mine)
    workspace.resolve(side)
    workspace.save()
    chosen, other = (mine, SNOW) if side == "mine" else (SNOW, mine)
    assert (workspace.has_conflict, workspace.path.read_text("utf-8")) == (False, chosen)
    workspace.undo()
    assert workspace.text == other


def test_two_processes_keep_their_own_drafts(opened):
    first = opened(RAIN)
    second = Workspace(first.path)
    observe(first)
    theirs = observe(second, "Wind")
    first.save()
    assert (second.refresh(), second.has_conflict) == (True, True)
    third = Workspace(first.path)
    assert (third.text, third.has_conflict) == (theirs, True)
    third.resolve("file")
    second.refresh()  # and so writes the draft again that the third took over
    assert Workspace(first.path).text == theirs


def test_read_only_allows_a_case_and_writes_nothing(opened):
    observe(opened(RAIN), "Wind")
    workspace = opened(RAIN, read_only=True)
    before = files(workspace)
    observe(workspace)
    for act in (workspace.save, lambda: workspace.edit("delete_node", node="Rain")):
        with pytest.raises(bo.Error, match="read-only"):
            act()
    workspace.path.write_text(SNOW, "utf-8")
    assert (workspace.refresh(), workspace.has_conflict) == (True, False)
    assert workspace.case.evidence == {"Rain": "yes"}
    assert (workspace.case.network["Rain"].table[0], files(workspace)) == (0.35, before)


def test_warnings_are_kept_and_not_shown(opened, recwarn):
    workspace = opened("nodes: {Die: {states: [a, b, c], table: [0.333, 0.333, 0.333]}}")
    assert ("rescaled" in workspace.warnings[0], len(recwarn)) == (True, 0)


DIAGRAM = """
node Rain { states = ("yes" "no"); }
decision Go { states = ("walk" "drive"); }
utility Joy { }
potential (Rain) { data = (0.2 0.8); }
potential (Go) { }
potential (Joy | Go Rain) { data = ((-5 3) (1 2)); }
"""


@pytest.mark.parametrize("is_linked", [False, True])
def test_the_actions_of_an_influence_diagram_are_kept(opened, is_linked):
    workspace = opened(DIAGRAM, "go.net")
    if is_linked:
        workspace = opened("network: go.net\n")
        assert observe(workspace) == "network: go.net\nevidence:\n  Rain: yes\n"
    assert [action.name for action in workspace.model_form().actions] == ["walk", "drive"]
    workspace.edit("rename_state", node="Rain", state="yes", name="wet")
    workspace.save()
    assert bo.read_case(workspace.target) == workspace.case
    tables = [utility.table.tolist() for utility in workspace.case.actions.utilities.values()]
    assert tables == [[-5, 3], [1, 2]]


def test_a_null_in_json_stays_and_means_nothing(opened):
    nodes = '"nodes": {"A": {"table": 0.5, "note": null}, "Rain": {}}'
    workspace = opened(f'{{{nodes}, "h1": null, "evidence": {{"A": null}}}}', "case.json")
    assert observe(workspace).endswith('"evidence": {"A": null, "Rain": "yes"}}')
    workspace.edit("set_hypotheses", h1="A=yes")
    workspace.edit("rename_state", node="A", state="yes", name="on")
    workspace.save()
    assert bo.read_case(workspace.path) == workspace.case
    assert (str(workspace.case.h1), workspace.case.evidence) == ("A=on", {"Rain": "yes"})


def test_a_constant_is_added_to_another_files_network_before_it_is_used(opened, tmp_path):
    (tmp_path / "base.yaml").write_text(RAIN, "utf-8")
    workspace = opened("network: base.yaml\n")
    workspace.edit("add_constant", name="soaking", value="40")
    with pytest.raises(bo.ModelError, match="nothing uses the constant soaking yet"):
        workspace.save()  # as the file would not load
    workspace.edit("add_action", name="walk")
    utility = workspace.model_form().actions[0].grid.rows[0].fields[0]
    workspace.edit("set_fields", ids=[utility.id], texts=["-soaking * Rain"])
    workspace.save()
    assert bo.decide(bo.read_case(workspace.path)).actions[0].utility == pytest.approx(-8)


def test_threads_that_overlap_each_hear_their_own_warnings():
    turn = threading.Barrier(2, timeout=10)

    def warn(text):
        with recorded() as heard:
            turn.wait()
            warnings.warn(text, bo.DataWarning, stacklevel=1)
            turn.wait()
        return heard

    with listening(), ThreadPoolExecutor(2) as pool:
        assert list(pool.map(warn, "ab")) == [["a"], ["b"]]


def test_the_sample_sizes_of_causes_follow_the_causes(opened):
    causes = "noisy_or: {Rain=yes: 0.9, Wind=yes: 0.2, leak: 0.1}"
    sizes = "sample_size: {Rain=yes: 30, Wind=yes: 40, leak: 50}"
    workspace = opened(f"{RAIN}  Wet: {{parents: [Rain, Wind], {causes}, {sizes}}}\n".encode())
    workspace.edit("delete_row", node="Wet", row="leak")
    workspace.edit("delete_arrow", parent="Wind", node="Wet")
    workspace.edit("add_arrow", parent="Wind", node="Wet")
    workspace.save()
    assert bo.read_case(workspace.path).network["Wet"].sample_size == {
        "Rain=yes": 30,
        "Wind=yes": 0,
    }
