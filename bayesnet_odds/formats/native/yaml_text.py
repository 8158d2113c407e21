"""YAML as nested dictionaries, lists and text.

Every YAML scalar stays text, as YAML's own rules would turn ``no`` into false and ``1:4`` into 64.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import yaml

from bayesnet_odds.errors import Error, ModelError, TooLargeError
from bayesnet_odds.formats.safe_io import MOST_DEPTH, too_deep
from bayesnet_odds.model.names import candidates, shown

MOST_COPIES = 1_000_000
"""Values that aliases may add to a document."""

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_Lines = dict[tuple[int, Hashable], int]


def load_yaml(text: str) -> Any:
    """Parse one YAML document. An empty value is ``None``."""
    return _Builder(text, lines=None).document()


def lines_of(text: str, paths: Sequence[Sequence[Hashable]]) -> list[int | None]:
    """Follow each path of keys into a YAML or JSON text, and return the line that it reaches."""
    try:
        document, lines = load_with_lines(text)
    except Error:
        return [None] * len(paths)
    return [_line_of(document, lines, keys) for keys in paths]


def _line_of(value: Any, lines: _Lines, keys: Sequence[Hashable]) -> int | None:
    line = None
    for key in keys:
        found: Sequence[Hashable] = candidates(key, value) if isinstance(value, dict) else [key]
        if len(found) != 1 or (id(value), found[0]) not in lines:
            break
        line, value = lines[id(value), found[0]], value[found[0]]
    return line


def load_with_lines(text: str) -> tuple[Any, _Lines]:
    # JSON is nearly YAML, which has no escapes for surrogates and has more ways to end a line.
    """Parse YAML or JSON, and note the line of each key and item."""
    text = re.sub(r"\\u[dD][89a-fA-F]\w\w|[\x85\u2028\u2029]", "?", text)
    lines: _Lines = {}
    return _Builder(text, lines).document(), lines


class _Anchor(NamedTuple):
    value: Any
    size: int  # the values in it
    depth: int


class _Builder:
    """Builds values from the parser's events, within the limits on nesting and aliases."""

    def __init__(self, text: str, lines: _Lines | None) -> None:
        self.text = text
        self.events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)
        self.lines = lines
        self.anchors: dict[str, _Anchor] = {}
        self.count = self.copies = self.deepest = 0

    def document(self) -> Any:
        try:
            starts = (e for e in self.events if isinstance(e, yaml.DocumentStartEvent))
            value = self.value(next(self.events), 0) if next(starts, None) else None
            for second in starts:
                if self.value(next(self.events), 0) is not None:
                    raise _at(ModelError("a second document starts here; keep one"), second)
        except yaml.YAMLError as error:
            raise self.syntax_error(error) from None
        return value

    def value(self, event: Any, depth: int) -> Any:
        if type(event) is yaml.AliasEvent:
            return self.alias(event, depth)
        if event.tag:
            raise _at(_tagged(event.tag), event)
        before, outer = self.count, self.deepest
        self.count, self.deepest = before + 1, depth
        value: Any
        if type(event) is yaml.ScalarEvent:
            value = event.value if event.value or event.style else None
        elif depth >= MOST_DEPTH:
            raise _at(too_deep(), event)
        elif type(event) is yaml.SequenceStartEvent:
            value = self.sequence(depth + 1)
        else:
            value = self.mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = _Anchor(value, self.count - before, self.deepest - depth)
        self.deepest = max(outer, self.deepest)
        return value

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise _at(ModelError(f"*{event.anchor} has no anchor above it; add one"), event)
        anchor = self.anchors[event.anchor]
        self.count += anchor.size
        self.copies += anchor.size
        self.deepest = max(self.deepest, depth + anchor.depth)
        if self.deepest > MOST_DEPTH:
            raise _at(too_deep(), event)
        if self.copies > MOST_COPIES:
            raise _at(TooLargeError(f"aliases copy more than {MOST_COPIES:,} values"), event)
        return anchor.value

    def sequence(self, depth: int) -> list[Any]:
        items: list[Any] = []
        while type(event := next(self.events)) is not yaml.SequenceEndEvent:
            if self.lines is not None:
                self.lines[id(items), len(items)] = event.start_mark.line + 1
            if type(event) is yaml.ScalarEvent and event.value and not (event.anchor or event.tag):
                self.count += 1  # no call for each of the numbers of a large table
                items.append(event.value)
            else:
                items.append(self.value(event, depth))
        return items

    def mapping(self, depth: int) -> dict[str, Any]:
        items: dict[str, Any] = {}
        seen: set[tuple[str, bool]] = set()
        while type(event := next(self.events)) is not yaml.MappingEndEvent:
            key = self.value(event, depth)
            if not isinstance(key, str):
                raise _at(ModelError(f"{shown(key)} cannot be a key; write text, in quotes"), event)
            merges = key == "<<" and not getattr(event, "style", None)
            if (key, merges) in seen:
                raise _at(repeated_key(key), event)
            seen.add((key, merges))
            value = self.value(next(self.events), depth)
            added = _merged(value, items, event) if merges else {key: value}
            items |= added
            if self.lines is not None:
                self.lines |= {(id(items), name): event.start_mark.line + 1 for name in added}
        return items

    def syntax_error(self, error: Any) -> Error:
        if isinstance(error, yaml.reader.ReaderError):
            line = self.text.encode().count(b"\n", 0, error.position) + 1
            return ModelError("there is a control character here; remove it").at(None, line)
        mark = error.problem_mark
        lines = self.text.split("\n")
        rest = lines[mark.line :]
        if not "".join(rest)[mark.column :].strip():
            fault = ModelError("the file ends before a bracket or quote is closed; is it cut off?")
            return fault.at(None, (error.context_mark or mark).line + 1)
        advice = "check the indentation and brackets, and quote text that holds : # > or ,"
        if re.match(r" *\t", rest[0]):
            advice = "indent with spaces, not tabs"
        elif "\xa0" in "".join(lines[max(0, mark.line - 1) : mark.line + 1]):
            advice = "replace the no-break space on or just above this line with a plain one"
        fault = ModelError(f"{shown(rest[0].strip())} is not YAML here ({error.problem}); {advice}")
        return fault.at(None, mark.line + 1)


def _merged(value: Any, items: dict[str, Any], event: Any) -> dict[str, Any]:
    """Return what ``<<`` adds to `items`. Of several mappings, the first to have a key wins."""
    added: dict[str, Any] = {}
    for source in value if isinstance(value, list) else [value]:
        if not isinstance(source, dict):
            raise _at(ModelError("<< merges a mapping; name one, as in <<: *row"), event)
        added |= {key: v for key, v in source.items() if key not in items and key not in added}
    return added


def _tagged(tag: str) -> Error:
    return ModelError(
        f"YAML reads {shown(tag.replace('tag:yaml.org,2002:', '!!'))} as a tag, which means "
        "nothing here; remove it, quote the text, or to negate an event write {not: NODE=STATE}"
    )


def repeated_key(key: str) -> Error:
    return ModelError(f"the key {shown(key)} comes twice; keep one")


def _at(error: Error, event: Any) -> Error:
    return error.at(None, event.start_mark.line + 1)


def dump_yaml(document: Any) -> str:
    """Write YAML as a person would: lists of plain values on one line, and few quotes."""
    dumper = getattr(yaml, "CDumper", yaml.Dumper)
    events = [
        *(yaml.StreamStartEvent(), yaml.DocumentStartEvent()),
        *_events(document),
        *(yaml.DocumentEndEvent(), yaml.StreamEndEvent()),
    ]
    try:
        return str(yaml.emit(events, Dumper=dumper, allow_unicode=True, width=100))
    except UnicodeEncodeError as error:
        raise Error(
            f"{shown(error.object)} holds a lone surrogate, which YAML cannot; "
            "remove it, or write JSON"
        ) from None


def _events(value: Any) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        is_short = len(value) == 1 and all(type(item) is int for item in value.values())
        yield yaml.MappingStartEvent(None, None, True, flow_style=is_short)
        for pair in value.items():
            for part in pair:
                yield from _events(part)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        flat = not any(isinstance(item, list | dict) for item in value)
        yield yaml.SequenceStartEvent(None, None, True, flow_style=flat)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    else:
        text = "" if value is None else str(value)
        yield yaml.ScalarEvent(None, None, (True, True), text, style="'" if text == "<<" else None)
