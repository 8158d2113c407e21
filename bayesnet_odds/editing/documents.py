"""A file as nested dictionaries, lists and text. Its keywords may be in any letter case."""

from collections.abc import Mapping
from typing import Any

from bayesnet_odds.formats.native.document import FILE_KEYS, node_keys
from bayesnet_odds.model.names import fold

Document = dict[str, Any]

_FILE_ORDER = tuple(dict.fromkeys(("format", "title", *FILE_KEYS)))


class Renamed(str):
    """A key that takes the place of an `old` one, and so keeps its comments."""

    old: str

    @classmethod
    def of(cls, old: str, new: str) -> "Renamed":
        key = cls(new)
        key.old = getattr(old, "old", old)
        return key


class Commented(str):
    """A key that has moved from another mapping, with the `comment` at the end of its line."""

    comment = ""


def key_in(fields: Mapping[str, Any], keyword: str) -> str:
    """Return a keyword as it is spelled among some fields."""
    return next((key for key in fields if fold(key) == keyword), keyword)


def get(fields: Any, keyword: str) -> Any:
    """Return the value under a keyword, or ``None``."""
    return fields.get(key_in(fields, keyword)) if isinstance(fields, Mapping) else None


def put(fields: Document, keyword: str, value: Any) -> None:
    """Set a keyword of a file or a node, at its usual place. An empty value removes it."""
    key = key_in(fields, keyword)
    if not value:
        if fields.get(key):
            del fields[key]
        return
    order = _FILE_ORDER if keyword in _FILE_ORDER else node_keys()
    is_new = key not in fields
    fields[key] = value
    if is_new and keyword in order:
        keys, earlier = list(fields)[:-1], order[: order.index(keyword)]
        place = max([i + 1 for i, other in enumerate(keys) if fold(other) in earlier], default=0)
        for later in keys[place:]:
            fields[later] = fields.pop(later)


def section(fields: Document, keyword: str) -> Document:
    """Return the mapping under a keyword, made if need be, for the caller to add to."""
    if get(fields, keyword) is None:
        put(fields, keyword, {"": None})
        get(fields, keyword).clear()
    return get(fields, keyword)  # type: ignore[no-any-return]


def rename_key(mapping: Document, old: str, new: str) -> None:
    """Change a key, and keep its place."""
    pairs = [(Renamed.of(key, new) if key == old else key, v) for key, v in mapping.items()]
    mapping.clear()
    mapping.update(pairs)


def copy_of(value: Any) -> Any:
    """Copy a document, with each number as text. What an alias shared is then apart."""
    if isinstance(value, Mapping):
        return {key: copy_of(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if type(item) is str else copy_of(item) for item in value]
    return str(value) if type(value) in (int, float) else value


def is_same(a: Any, b: Any) -> bool:
    """Compare two values, the order of their keys too."""
    return a is b or (a == b and repr(a) == repr(b))
