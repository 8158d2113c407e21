"""Carry a change of a document into its text, and leave the rest of the text as it is."""

import re
from functools import cached_property
from typing import Any, NamedTuple

from bayesnet_odds.editing.documents import Document, is_same
from bayesnet_odds.editing.notation import Notation
from bayesnet_odds.editing.spans import Entry, Span, column_of, line_end, spans_of
from bayesnet_odds.formats.native.json_text import load_json
from bayesnet_odds.formats.native.yaml_text import load_yaml
from bayesnet_odds.model.names import candidates, fold

_COMMENT = re.compile(r"(?:[ \t]+|(?<=[\r\n]))#[^\r\n]*")


class Source:
    """A YAML or JSON `text`, and the `document` that it holds."""

    def __init__(self, text: str, is_json: bool) -> None:
        self.text, self.is_json = text, is_json
        plain = text.replace("\r\n", "\n").replace("\r", "\n")
        document = (load_json if is_json else load_yaml)(plain) if text.strip() else None
        self.document: Document = {} if document is None else document
        self.root = None if document is None else spans_of(text, is_json)

    @cached_property
    def notation(self) -> Notation:
        newline = re.search(r"\r\n?|\n", self.text)
        indent = re.search(r"[\r\n]( +)[^\s#]", self.text) if self.root else None
        width = min(len(indent[1]), 8) if indent else 2
        return Notation(self.is_json, newline[0] if newline else "\n", width)

    def comment_on(self, keyword: str, name: str) -> str:
        """Return the comment after the entry for a name, under a keyword of the file."""
        entries = self.root.entries if self.root else ()
        inner = [
            e for outer in entries if fold(outer.key or "") == keyword for e in outer.value.entries
        ]
        found = [entry for entry in inner if candidates(entry.key, [name])]
        return self.text[found[0].value.end : found[0].end].rstrip() if found else ""

    def text_of(self, document: Document) -> str:
        """Return the text, changed as little as will make it hold another document.

        Examples
        --------
        >>> Source("a:   [1, 2]  # why", False).text_of({"a": ["1", "5%"]})
        'a:   [1, 5%]  # why'
        """
        text, root, newline = self.text, self.root, self.notation.newline
        if is_same(document, self.document):
            return text
        if root is None:
            if self.is_json:
                return self.notation.braces(document) + newline
            above = text if text[-1:] in "\r\n" else text + newline
            return above + self.notation.block(document, 0).lstrip() + newline
        splicer = _Splicer(text, self.notation)
        if root.style == "block":
            inside = splicer.block(root, self.document, document)
        else:
            inside = splicer.flow(root, self.document, document)
        return text[: root.start] + inside + text[root.end :]


class _Item(NamedTuple):
    """A new key or item, and the `place` of the entry whose text it takes, if any."""

    key: str | None
    value: Any
    place: int | None


class _Splicer:
    """Makes the new text of each value, in order, so that an anchor comes before its aliases."""

    def __init__(self, text: str, notation: Notation) -> None:
        self.text, self.notation = text, notation
        self.anchors: dict[str | None, Any] = {}

    def value(self, span: Span, old: Any, new: Any, in_brackets: bool) -> str | None:
        """Return the new text of a span, or ``None`` if the value needs another shape."""
        written = self.text[span.start : span.end]
        is_like = isinstance(new, dict if isinstance(old, dict) else list) and new
        if span.style == "alias":
            is_true = span.anchor in self.anchors and is_same(self.anchors[span.anchor], new)
            return written if is_true else None
        if is_same(old, new) and not (span.has_anchors and span.entries):
            text = written
        elif span.style == "block" and is_like:
            text = self.block(span, old, new)
        elif span.style == "flow" and is_like and span.entries and written[0] in "[{":
            text = self.flow(span, old, new)
        elif span.style == "scalar" and written and isinstance(new, str):
            text = self.notation.scalar(new, in_brackets, _quote_of(written))
        else:
            return None
        self.anchors[span.anchor] = new
        return text

    def block(self, span: Span, old: Any, new: Any) -> str:
        """Each entry is its own lines, and the comments above them."""
        text, entries, notation = self.text, span.entries, self.notation
        column = column_of(text, entries[0].start)
        new_line = notation.newline + " " * column
        ends = [span.start, *[entry.end for entry in entries]]
        above = [text[end : entry.start] for end, entry in zip(ends, entries, strict=False)]
        above[0] = new_line if span.is_inline else above[0]
        items = self.items(span, old, new)
        kept = {item.place for item in items}
        pieces, comments = [], {}
        waiting = ""  # the comments above deleted entries, which may be about more than those
        for index, lines in enumerate(above):
            if index in kept:
                comments[index], waiting = waiting, ""
            elif "#" in lines:
                waiting += lines.rstrip()
        for key, value, place in items:
            if place is not None:
                entry = self.entry(entries[place], place, old, key, value, column)
                pieces.append(comments[place] + above[place] + entry)
            elif key is None:
                pieces.append(f"{new_line}- {notation.inline(value, False)}")
            else:
                pieces.append(new_line + notation.entry(key, value, column))
        joined = "".join(pieces) + waiting
        return joined.lstrip() if span.is_inline else joined

    def flow(self, span: Span, old: Any, new: Any) -> str:
        """Each entry is followed by its own comma and comment, where it has them."""
        text, entries, notation = self.text, span.entries, self.notation
        stops = [*[entry.start for entry in entries[1:]], span.end - 1]
        after = [text[entry.end : stop] for entry, stop in zip(entries, stops, strict=False)]
        opening = text[span.start : entries[0].start] if entries else "{"
        closing = after[-1] if after and "#" not in after[-1] else ""
        comma = _usual_comma(opening, after[:-1], notation.newline)
        items, pieces = self.items(span, old, new), [opening]
        for number, (key, value, place) in enumerate(items, 1):
            if place is not None:
                pieces.append(self.entry(entries[place], place, old, key, value, None))
            else:
                pieces.append(
                    notation.inline(value, True) if key is None else notation.pair(key, value)
                )
            own = "" if place is None else after[place]
            has_comma = own.lstrip().startswith(",") or bool(re.search(r"[\r\n]\s*,", own))
            if number == len(items):
                pieces.append(own if "#" in own else closing)
            elif "#" in own:
                pieces.append(own if has_comma else f",{own}")
            else:
                pieces.append(comma if place in (None, len(entries) - 1) else own)
        return "".join(pieces) + text[span.end - 1]

    def entry(
        self, entry: Entry, place: int, olds: Any, key: str | None, new: Any, column: int | None
    ) -> str:
        """Return the new text of an entry. One in brackets has no `column`."""
        text, span, notation, in_brackets = self.text, entry.value, self.notation, column is None
        head = text[entry.start : entry.key_end]
        if _is_merge(entry, text):
            return text[entry.start : entry.end]
        if key is not None and key != entry.key:
            mark = "? " if head.startswith("? ") else ""
            head = mark + notation.key(key, in_brackets, _quote_of(head))
        between, tail = text[entry.key_end : span.start], text[span.end : entry.end]
        value = self.value(span, olds[place if key is None else entry.key], new, in_brackets)
        if value is not None:
            return head + between + value + tail
        if span.style == "folded":
            between = text[span.start : line_end(text, span.start)]
        comment = "".join(_COMMENT.findall(between) + _COMMENT.findall(tail))
        if key is None:
            return f"{head} {notation.inline(new, in_brackets)}".lstrip() + comment
        if head.startswith("? "):
            head = notation.key(key, in_brackets)
        if column is None:
            return f"{head}: {notation.inline(new, True)}"
        first, newline, rest = notation.after_colon(new, column).partition(notation.newline)
        if span.style == "block":  # whose comments no longer have entries to stand by
            start = notation.newline + " " * (column + notation.indent)
            inside = _COMMENT.findall(text[span.start : span.end])
            rest += "".join(start + line.strip() for line in inside)
        return f"{head}:{first}{comment}{newline}{rest}"

    def items(self, span: Span, old: Any, new: Any) -> list[_Item]:
        """Pair what is new with the entries that are there."""
        if isinstance(new, list):
            return [_Item(None, *pair) for pair in zip(new, _places(old, new), strict=True)]
        merges = [i for i, entry in enumerate(span.entries) if _is_merge(entry, self.text)]
        places = {entry.key: i for i, entry in enumerate(span.entries) if i not in merges}
        items = []
        for key, value in new.items():
            before = getattr(key, "old", key)
            items.append(_Item(key, value, places.pop(before if before in places else key, None)))
        if merges and list(new) == list(old):
            merged = self.merged(span.entries[merges[0]].value)
            if merged and merged.keys() <= new.keys():
                return _with_merge(items, merges[0], merged, old)
        return items

    def merged(self, span: Span) -> Document | None:
        """Return what a ``<<`` now brings in, if it only names anchors that are still there."""
        merged: Document = {}
        for alias in [entry.value for entry in span.entries] or [span]:
            if alias.style != "alias" or not isinstance(self.anchors.get(alias.anchor), dict):
                return None
            merged |= {k: v for k, v in self.anchors[alias.anchor].items() if k not in merged}
        return merged


def _with_merge(items: list[_Item], place: int, merged: Document, old: Document) -> list[_Item]:
    """Keep a ``<<``, and write out only what differs from it, if the keys stay in order."""
    own = sorted([item for item in items if item.place is not None], key=lambda i: i.place or 0)
    added = [
        item
        for item in items
        if item.place is None and not (item.key in merged and is_same(item.value, merged[item.key]))
    ]
    keys = [item.key for item in own + added]
    if list(dict.fromkeys([*keys[:place], *merged, *keys[place:]])) != list(old):
        return items
    return [*own[:place], _Item("<<", None, place), *own[place:], *added]


def _is_merge(entry: Entry, text: str) -> bool:
    return entry.key == "<<" and text[entry.start] == "<"


def _places(old: list[Any], new: list[Any]) -> list[int | None]:
    """Match two lists from both ends, and what lies between by position."""
    shorter, same_ends = min(len(old), len(new)), 0
    while len(old) != len(new) and same_ends < shorter and old[~same_ends] == new[~same_ends]:
        same_ends += 1
    added = [None] * (len(new) - shorter)
    return [*range(shorter - same_ends), *added, *range(len(old) - same_ends, len(old))]


def _usual_comma(opening: str, commas: list[str], newline: str) -> str:
    """Return what most often stands between two entries in brackets."""
    plain = [comma for comma in commas if "#" not in comma]
    if plain:
        return max(dict.fromkeys(plain), key=plain.count)
    indent = re.search(r"[\r\n]([ \t]*)\Z", commas[-1] if commas else opening)
    return f",{newline}{indent[1]}" if indent else ", "


def _quote_of(written: str) -> str:
    return written[0] if written[0] in "'\"" else ""
