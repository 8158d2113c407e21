"""Put typed text into the fields of a form. A field's id says where its value is written."""

import json
from typing import Any

from bayesnet_odds.editing.documents import copy_of, get, put, section
from bayesnet_odds.editing.editor import Definition, Editor
from bayesnet_odds.editing.neutral import is_marked, marked
from bayesnet_odds.editing.rows import cells_of, is_equal, rest_of, row_like
from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.formats.native.yaml_text import load_yaml
from bayesnet_odds.model.constants import is_described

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
    rows: dict[tuple[str, str], dict[str | None, str]] = {}
    try:
        for written, typed in zip(ids, texts, strict=True):
            place, text = json.loads(written), typed.replace("\r\n", "\n").strip()
            if place[0] == "cell":
                rows.setdefault((place[1], place[2]), {})[place[3]] = text
            else:
                _set_field(editor, place, text)
        for (node, heading), cells in rows.items():
            _set_row(editor.definition(node), heading, cells)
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
        case ["constant", name, part, *path]:
            _set_constant(editor, name, part, path, text)
        case ["action", name, heading]:
            table = editor.action(name)
            _set_at(table.holder, [name, heading] if table.is_keyed else [name], text)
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
    elif written is not None:  # from which an earlier field may have taken the last wording
        wordings = dict.fromkeys(wordings)
    if text == (wordings[state] or "").strip():
        return
    if found.node.states_from:
        raise ModelError(f"the states of {found.name} are those of a constant, and have no labels")
    wordings[state] = text or None
    put(found.fields, "states", wordings if any(wordings.values()) else list(wordings))


def _set_row(found: Definition, heading: str, typed: dict[str | None, str]) -> None:
    table, kind = found.open_table(), found.node.kind
    rows, key = table.rows, heading or "else"
    old = rows[key]
    if None not in typed:
        new = _typed_row(found, old, typed)
    elif isinstance(old, str) and typed[None] == old.strip():
        new = old
    else:
        new = typed[None] if kind == "equals" else typed_value(typed[None])
    if not new and not (kind == "table" and not found.parents):
        raise ModelError("the row is empty; fill it in")
    if table.is_nested:
        news = iter((rows | {key: new}).values())
        table.change_rows(lambda _: next(news))
    elif kind == "equals" or table.is_one_row:
        put(found.fields, kind, new)
    else:
        table.write(rows | {key: new})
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
        elif other in cells and other not in typed and not is_equal(cells[state], before[state]):
            cells[other] = rest_of(cells[state])
    is_as_before = not changed and cells.keys() == before.keys()
    return old if is_as_before else row_like(old, cells, states)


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


def written_constant(editor: Editor, name: str) -> Any:
    holder, key = constant_holder(editor, name)
    return copy_of(holder.get(key) or editor.network.constants.definitions[name].written)


def _set_constant(editor: Editor, name: str, part: str, path: list[Any], text: str) -> None:
    """Set part of a constant. One from another file is copied here, and replaces that."""
    old, new = written_constant(editor, name), {"": written_constant(editor, name)}
    if part in ("value", "counts"):
        start = ["", part] if is_described(old) else [""]
        _set_at(new, [*start, *path], text if path else typed_value(text))
    elif is_described(old):
        _put_text(new[""], part, text)
    elif text:
        new[""] = {"value": old, part: text}
    if new[""] != old:
        holder, key = constant_holder(editor, name)
        (holder if key in holder else section(editor.document, "constants"))[key] = new[""]
