"""The table of edits. Each takes an `Editor`, and then text as a web form gives it."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from bayesnet_odds.editing import case_edits, fields, node_edits, renaming, row_edits, state_edits
from bayesnet_odds.editing.editor import Editor
from bayesnet_odds.editing.notices import recorded
from bayesnet_odds.editing.versions import Version
from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.names import listing, shown


def _by_name(*edits: Callable[..., None]) -> dict[str, Callable[..., None]]:
    return {edit.__name__: edit for edit in edits}


CASE_EDITS = _by_name(
    case_edits.observe,
    case_edits.clear,
    case_edits.clear_all,
    case_edits.set_background,
    case_edits.set_hypotheses,
    case_edits.set_prior,
    case_edits.move_step,
)
EDITS = CASE_EDITS | _by_name(
    node_edits.add_node,
    renaming.rename_node,
    node_edits.delete_node,
    node_edits.add_arrow,
    node_edits.delete_arrow,
    node_edits.set_kind,
    state_edits.add_state,
    state_edits.rename_state,
    state_edits.delete_state,
    row_edits.accept_table,
    row_edits.add_row,
    row_edits.split_row,
    row_edits.delete_row,
    row_edits.add_constant,
    row_edits.delete_constant,
    row_edits.add_action,
    row_edits.delete_action,
    row_edits.add_action_row,
    row_edits.delete_action_row,
    fields.set_fields,
)
_FAR_REACHING = ("delete_node", "delete_arrow", "add_state", "rename_state", "delete_state")


def edited(version: Version, name: str, arguments: Mapping[str, Any]) -> Version:
    """Return the version that an edit makes, or raise one sentence with no file or line."""
    if name not in EDITS:
        raise Error(f"{shown(name)} is not an edit")
    editor = Editor(version, edits_model=name not in CASE_EDITS)
    try:
        with recorded():
            EDITS[name](editor, **_checked(name, arguments))
        if name not in CASE_EDITS:
            editor.finish()
            node_edits.drop_unused_withs(editor, version.document)
        new = version.with_document(editor.document)
        if new.error:
            raise new.error.under(context="after this change" if name in _FAR_REACHING else "")
    except Error as error:
        error.file, error.line, error.others = None, None, []
        raise
    if (
        name.startswith("rename_")
        and new.case
        and not renaming.means_the_same(editor.case, new.case)
    ):
        raise ModelError(
            "that name would change what a formula or a wildcard means; choose another"
        )
    return new


def _checked(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    _, *parameters = inspect.signature(EDITS[name]).parameters.values()
    names = [parameter.name for parameter in parameters]
    required = {p.name for p in parameters if p.default is p.empty}
    if not required <= arguments.keys() <= set(names):
        raise Error(f"{name} takes {listing(names) or 'nothing'}")
    checked = dict(arguments)
    for key, value in arguments.items():
        is_list = key in ("ids", "texts")
        texts = value if is_list and isinstance(value, list | tuple) else [value]
        if not all(isinstance(text, str) for text in texts):
            raise Error(f"the {key} of {name} must be text")
        if any("\ud800" <= character <= "\udfff" for text in texts for character in text):
            raise Error("the text holds half of a character; type it again")
        checked[key] = list(texts) if is_list else value
    return checked
