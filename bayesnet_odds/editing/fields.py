"""Put typed text into the fields of a form. A field's id says where its value is written."""

import json
from typing import Any

from bayesnet_odds.editing.documents import copy_of, get, put, section
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.neutral import is_marked, marked
from bayesnet_odds.editing.rows import cells_of, rest_of, row_like
from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.formats.native.yaml_text import load_yaml
from bayesnet_odds.model.constants import is_described
from bayesnet_odds.model.numbers import is_number_text

NODE_KEYS = ("label", "note", "role", "cost")


def field_id(*place: Any) -> str:
    return json.dumps(place, separators=(",", ":"))


def typed_value(text: str) -> Any:
    """Read a number or a formula, or a row in brackets or braces."""
    if text.lstrip().startswith(("[", "{")):
        try:
            return load_yaml(text)
        except Error:
            pass  # it may be a formula that starts with a set
    return text.strip()


def set_fields(editor: Editor, ids: list[str], texts: list[str]) -> None:
    """Set some fields at once.

    In a row over two states, one that is blank, or is not among the `ids`, gets the rest.
    """
    if len(ids) != len(texts):
        raise Error("there must be one text for each field")
    rows: dict[str, dict[str | None, str]] = {}
    try:
        for written, typed in zip(ids, texts, strict=True):
            place, text = json.loads(written), typed.replace("\r\n", "\n").strip()
            if place[0] == "cell":
                rows.setdefault(json.dumps(place[1:3]), {})[place[3]] = text
            else:
                _set_field(editor, place, text)
        for row, cells in rows.items():
            node, path = json.loads(row)
            _set_row(editor.definition(node), path, cells)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise Error("that field is no longer there; open the form again") from None


def _set_field(editor: Editor, place: list[Any], text: str) -> None:
    match place:
        case ["title"]:
            _put_text(editor.document, "title", text)
        case ["node", node, "note"]:
            fields = editor.definition(node).fields
            _put_text(fields, "note", marked(text) if is_marked(get(fields, "note")) else text)
        case ["node", node, keyword] if keyword in NODE_KEYS:
            _put_text(editor.definition(node).fields, keyword, text)
        case ["node", node, "cuts"]:
            cuts = [cut.strip() for cut in text.strip("[]").split(",") if cut.strip()]
            put(editor.definition(node).fields, "cuts", cuts)
        case ["state", node, state]:
            _set_wording(editor.definition(node), state, text)
        case ["constant", name, *path]:
            _set_constant(editor, name, path, text)
        case ["action", name, *path]:
            _set_at(get(editor.document, "actions"), [name, *path], text)
        case _:
            raise KeyError(place)


def _put_text(fields: Any, keyword: str, text: str) -> None:
    if text != str(get(fields, keyword) or "").strip():
        put(fields, keyword, text)


def _set_at(holder: Any, path: list[Any], value: Any) -> None:
    """Replace a value that is there."""
    for key in path[:-1]:
        holder = holder[key]
    old = holder[path[-1]]
    if not (isinstance(old, str) and old.strip() == value):
        holder[path[-1]] = value


def _set_wording(found: Definition, state: str, text: str) -> None:
    wordings = {name: found.node.wordings.get(name) for name in found.node.states}
    if isinstance(written := get(found.fields, "states"), dict):
        wordings = dict(written)
    elif not any([text, *wordings.values()]) and not isinstance(written, list | None):
        return
    if text != (wordings[state] or ""):
        if found.node.states_from:
            raise ModelError(
                f"the states of {found.name} are those of a constant, and have no labels"
            )
        wordings[state] = text or None
        put(found.fields, "states", wordings if any(wordings.values()) else list(wordings))


def _set_row(found: Definition, path: list[Any], typed: dict[str | None, str]) -> None:
    holder = {"table": found.table}
    old: Any = holder
    for key in ["table", *path]:
        old = old[key]
    if None in typed:
        new = typed[None] if found.kind == "equals" else typed_value(typed[None])
    else:
        new = _typed_row(found, old, typed)
    if not new and (path or found.kind != "table" or found.parents):
        raise ModelError("the row is empty; fill it in")
    _set_at(holder, ["table", *path], new)
    is_number = (
        isinstance(new, str) and is_number_text(new) and found.kind in ("table", "likelihood")
    )
    found.table = {"else": new} if is_number and found.parents and not path else holder["table"]
    found.mark(False)


def _typed_row(found: Definition, old: Any, typed: dict[Any, str]) -> Any:
    states, before = found.node.states, cells_of(old, found)
    if before is None or not typed.keys() <= set(states):
        raise KeyError(typed)
    cells = {state: text for state, text in (before | typed).items() if text}
    changed = [state for state in cells if cells[state] != before.get(state, "").strip()]
    if len(states) == 2 and len(changed) == 1:
        (state,), (other,) = changed, [s for s in states if s not in changed]
        if state not in before:  # the one that got the rest now says it all
            cells.pop(other, None)
        elif other in cells and other not in typed:
            cells[other] = rest_of(cells[state])
    return old if cells == before else row_like(old, cells, states)


def constant_holder(editor: Editor, name: str) -> tuple[Any, str]:
    """Return the mapping of this file in which a constant is written, and its key there."""
    expanded, own = editor.version.model.expanded, get(editor.document, "constants") or {}
    if name not in own and expanded and (place := expanded.written_at.get(name)):
        template, (keyword, *keys) = place
        holder = get(editor.owner(expanded.template_names.get(template)), str(keyword)) or {}
        if keyword == "nodes":
            holder = get(holder.get(keys[0]), "with") if keys[1] == "with" else None
        if holder and keys[-1] in holder:
            return holder, str(keys[-1])
    return own, name


def _set_constant(editor: Editor, name: str, path: list[Any], text: str) -> None:
    """Set part of a constant. One from another file is copied here, and replaces that."""
    editor.model  # noqa: B018
    holder, key = constant_holder(editor, name)
    written = (
        holder[key]
        if key in holder
        else copy_of(editor.network.constants.definitions[name].written)
    )
    new = {key: copy_of(written)}
    if path in (["label"], ["note"]):
        described = new[key] if is_described(written) else {"value": written}
        _put_text(described, path[0], text)
        new[key] = (
            written if list(described) == ["value"] and not is_described(written) else described
        )
    else:
        _set_at(new, [key, *path], text if path else typed_value(text))
    if new[key] != written:
        (holder if key in holder else section(editor.document, "constants")).update(new)
