"""Whatever is clicked, the text and the case agree, and nothing is lost."""

import json
import random
import re
import warnings
from pathlib import Path

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.editing.forms import entry_key
from bayesnet_odds.formats.native.yaml_text import load_yaml
from tests.random_edits import random_edit

ROOT = Path(__file__).parents[2]
ODD = (ROOT / "tests/editing/odd.yaml").read_text("utf-8")
FILES = [
    path.relative_to(ROOT).as_posix()
    for folder in ("examples", "tests/cases/language")
    for path in sorted((ROOT / folder).glob("*.yaml"))
]
STYLES = {
    "odd.yaml": ODD.encode(),
    "windows.yaml": ODD.replace("\n", "\r\n").encode("utf-8-sig"),
    "old_mac.yaml": ODD.replace("\n", "\r").encode(),
    "wide.yaml": ("\ufeff" + ODD).encode("utf-16-be"),
    "flow.yaml": json.dumps(load_yaml(ODD), ensure_ascii=False).replace("null", "").encode(),
    "tabs.json": json.dumps(load_yaml(ODD), indent="\t").encode(),
    "empty.yaml": b"",
    "empty.json": b"",
}
WITH_NUMBERS = [name for name in (*FILES, *STYLES) if "empty" not in name and "defence" not in name]


@pytest.fixture(params=[*FILES, *STYLES])
def workspace(request, opened, example):
    name = request.param
    return opened(STYLES[name], name) if name in STYLES else example(name)


def read_back(workspace):
    path = workspace.path.with_name(f"copy{workspace.path.suffix}")
    path.write_bytes(workspace.text.encode())
    with warnings.catch_warnings(action="ignore"):
        return bo.read_case(path)


def weights(case):
    try:
        return [step.weight for step in bo.decompose(case).steps]
    except bo.Error as error:
        return type(error)


def check_meaning(name, arguments, before, after):
    """Check an edit against the tables of the two networks."""
    if name in ("rename_node", "rename_state") and len(before.network) < 60:
        assert weights(after) == pytest.approx(weights(before), abs=1e-12)
    if name not in ("add_arrow", "delete_arrow", "add_row", "split_row"):
        return
    old, new = before.network[arguments["node"]], after.network[arguments["node"]]
    if old.table is None or not new.is_discrete:
        return
    if name == "add_arrow":
        assert np.allclose(new.table, old.table[..., None, :])
    elif name == "delete_arrow" and not old.definition.is_factored:
        parts = np.moveaxis(old.table, old.parents.index(arguments["parent"]), 0)
        assert any(np.allclose(new.table, part) for part in parts)
    elif name != "delete_arrow":
        assert np.allclose(new.table, old.table)


@pytest.mark.parametrize("seed", range(2))
def test_random_edits(workspace, seed):
    rng, data = random.Random(f"{seed}{workspace.path.name}"), workspace.path.read_bytes()
    texts = [workspace.text]
    for _ in range(8 if workspace.case and len(workspace.case.network) > 60 else 25):
        (name, arguments), before = random_edit(workspace, rng), workspace.case
        try:
            workspace.edit(name, **arguments)
        except bo.Error as error:
            assert "fitted into" not in str(error)  # noqa: PT017
            assert (workspace.text, workspace.case) == (texts[-1], before)
            continue
        if any("nothing uses it" in warning for warning in workspace.warnings):
            with pytest.raises(bo.ModelError, match="nothing uses it"):
                read_back(workspace)
            with pytest.raises(bo.ModelError, match="use or delete it"):
                workspace.save()  # what would not load is never written
            workspace.undo()
        if workspace.text != texts[-1]:
            texts.append(workspace.text)
        if workspace.case:
            assert read_back(workspace) == workspace.case
            check_meaning(name, arguments, before, workspace.case)
    assert len(texts) > 1
    workspace.save()
    for text in reversed(texts[:-1]):
        workspace.undo()
        assert workspace.text == text
    assert not workspace.can_undo
    workspace.save()
    assert workspace.path.read_bytes() == data


def fields_of(workspace):
    """List the fields that hold a number or a formula, of one instance of each node."""
    model, forms = workspace.model_form(), {}
    for node in workspace.case.network:
        form = workspace.form(node)
        forms.setdefault(form.instances, form)
    grids = [part.grid for part in (*forms.values(), *model.actions)]
    rows = [row for grid in grids for row in grid.rows]
    return [field for part in (*rows, *model.constants) for field in part.fields if field.text]


@pytest.mark.parametrize("workspace", WITH_NUMBERS, indirect=True)
def test_changing_one_number_changes_one_line(workspace):
    lines, count = workspace.text.splitlines(keepends=True), 0
    for field in fields_of(workspace)[:30]:
        digits = field.text.rstrip("%").rpartition("/")[2]
        # Aliases that no longer agree with their anchor must be written out.
        is_aliased = "*test" in workspace.text and re.search('"(Ill|Old|Test|Again)"', field.id)
        if is_aliased or not digits.replace(".", "").isdigit():
            continue
        # The same number with one more digit keeps any row valid.
        start, _, end = field.text.rpartition(digits)
        text = start + digits + ("0" if "." in digits else ".0") + end
        workspace.edit("set_fields", ids=[field.id], texts=[text])
        changed = workspace.text.splitlines(keepends=True)
        assert sum(a != b for a, b in zip(lines, changed, strict=True)) == 1
        assert len(workspace.text) == len("".join(lines)) + len(text) - len(field.text)
        workspace.undo()
        count += 1
    assert count


def test_entering_what_a_form_shows_changes_nothing(workspace):
    text = workspace.text
    for node in list(workspace.case.network)[:25] if workspace.case else ():
        form = workspace.form(node)
        fields = [form.label, form.note, form.role, form.cost, *filter(None, [form.cuts])]
        fields += [state.label for state in form.states]
        fields += [field for part in (*form.grid.rows, *form.constants) for field in part.fields]
        fields += [field for part in form.constants for field in (part.label, part.note)]
        workspace.edit("set_fields", ids=[f.id for f in fields], texts=[f.text for f in fields])
        assert workspace.text == text
    assert not workspace.can_undo


@pytest.mark.parametrize(
    "name", ["chest_pain", "trial", "car", "activity", "machine", "swabs", "defence", "break_in"]
)
def test_each_entry_of_a_sensitivity_analysis_has_its_field(example, name):
    workspace = example(f"examples/{name}.yaml")
    if workspace.case.h1 is None:
        workspace.edit("set_hypotheses", h1="Battery=yes" if name == "car" else "Guilty=yes")
    forms = list(map(workspace.form, workspace.case.network))
    parts = [part for form in forms for part in (*form.grid.rows, *form.constants)]
    keys = {field.entry for part in parts for field in part.fields}
    entries = bo.sensitivity(workspace.case).entries
    assert entries
    assert [entry for entry in entries if entry_key(entry) not in keys] == []
