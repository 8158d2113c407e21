"""Where each value of a YAML or JSON text stands."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import yaml

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_BLANKS = re.compile(r"(?:\s+|#[^\r\n]*)*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_NOT_YAML = re.compile(r"\\\\|\\u[dD][89a-fA-F]\w\w|[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class Span(NamedTuple):
    """A value, from `start` to `end` in the text. Its `anchor` lies before that.

    The `style` is "scalar", "folded", "alias", "flow" or "block". A block takes whole lines. It
    starts at the end of the line above it, unless it `is_inline`, as after a dash.
    """

    start: int
    end: int
    style: str
    anchor: str | None = None
    entries: tuple["Entry", ...] = ()
    has_anchors: bool = False  # or aliases, at any depth
    is_inline: bool = False


class Entry(NamedTuple):
    """An item of a list, or a key with its value. The key or dash is from `start` to `key_end`."""

    key: str | None
    start: int
    key_end: int
    value: Span
    end: int


def spans_of(text: str, is_json: bool) -> Span | None:
    """Find the values in a text that is known to parse. There is none if the text is empty."""
    reader = _Reader(text, is_json)
    for event in reader.events:
        if isinstance(event, yaml.DocumentStartEvent):
            return reader.value(next(reader.events), None)
    return None


def line_end(text: str, position: int) -> int:
    return _after(_REST_OF_LINE, text, position)


def column_of(text: str, position: int) -> int:
    start = position
    while start and text[start - 1] not in "\r\n":
        start -= 1
    return position - start


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


class _Reader:
    def __init__(self, text: str, is_json: bool) -> None:
        self.text, self.is_json = text, is_json
        if is_json:  # which is YAML, but for tabs and a few characters
            text = _NOT_YAML.sub(lambda found: "?" * len(found[0]), text).replace("\t", " ")
        self.events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)

    def value(self, event: Any, after: int | None) -> Span:
        """Read the value that starts with an event, and follows a key or dash that ends `after`."""
        start, end, anchor = event.start_mark.index, event.end_mark.index, event.anchor
        if type(event) is yaml.AliasEvent:
            return Span(start, end, "alias", anchor, has_anchors=True)
        if anchor:
            after = start + len(anchor) + 1
            start = min(_after(_BLANKS, self.text, after), end)
        if type(event) is yaml.ScalarEvent:
            if event.style in ("|", ">"):
                end = start + len(self.text[start:end].rstrip())
                return Span(start, end, "folded", anchor, has_anchors=bool(anchor))
            return Span(start, end, "scalar", anchor, has_anchors=bool(anchor))
        is_block = not event.flow_style
        entries, end = self.entries(start, type(event) is yaml.MappingStartEvent, is_block)
        has_anchors = bool(anchor) or any(entry.value.has_anchors for entry in entries)
        if not is_block:
            return Span(start, end, "flow", anchor, entries, has_anchors)
        above = start if after is None else min(start, line_end(self.text, after))
        return Span(above, entries[-1].end, "block", anchor, entries, has_anchors, above == start)

    def entries(self, end: int, is_mapping: bool, is_block: bool) -> tuple[tuple[Entry, ...], int]:
        text, entries = self.text, []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            key, start = None, event.start_mark.index
            if is_block:
                start = _after(_BLANKS, text, end)
            key_end = start + 1 if is_block else start
            if is_mapping:
                key_end = event.end_mark.index
                key = (
                    json.loads(text[start:key_end]) if self.is_json else getattr(event, "value", "")
                )
                event = next(self.events)
            is_explicit = is_mapping and text.startswith(("? ", "?\n", "?\r"), start)
            colon = _after(_BLANKS, text, key_end) if is_explicit else key_end
            value = self.value(event, colon)
            if value.start == value.end and not text[key_end : value.start].strip():
                value = Span(key_end, key_end, "scalar")  # a key with no colon
            end = line_end(text, value.end) if is_block else value.end
            entries.append(Entry(key, start, key_end, value, end))
        return tuple(entries), cast(Any, event).end_mark.index
