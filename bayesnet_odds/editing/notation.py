"""Write new values in the notation of a text: YAML or JSON, its line ends and its indentation."""

import json
import re
from dataclasses import dataclass
from typing import Any

from bayesnet_odds.model.kinds import KINDS

_WIDTH = 72  # of a mapping that is written on one line
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_NEEDS_QUOTES = re.compile(r"""^[\s?:,\[\]{}#&*!|>'"%@`]|^-( |$)|^(---|\.\.\.|<<)|: | #|[:\s]$""")
_NEEDS_QUOTES_IN_BRACKETS = re.compile(r"[,\[\]{}:?]")
_UNPRINTABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Notation:
    is_json: bool
    newline: str = "\n"
    indent: int = 2

    def scalar(self, value: Any, in_brackets: bool, quote: str = "") -> str:
        """Write text with the `quote` that was there, or else with none if it can."""
        if value is None and not self.is_json:
            return ""
        if not isinstance(value, str):
            return json.dumps(value)
        if quote == "'" and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        if not quote and self._is_plain(value, in_brackets):
            return value
        text = json.dumps(value, ensure_ascii=False)
        return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

    def _is_plain(self, text: str, in_brackets: bool) -> bool:
        if self.is_json:
            return bool(_JSON_NUMBER.fullmatch(text))
        if in_brackets and _NEEDS_QUOTES_IN_BRACKETS.search(text):
            return False
        return bool(text) and text.isprintable() and not _NEEDS_QUOTES.search(text)

    def key(self, key: str, in_brackets: bool, quote: str = "") -> str:
        return self.scalar(key, in_brackets, '"' if self.is_json else quote)

    def inline(self, value: Any, in_brackets: bool) -> str:
        """Write a value on one line."""
        if isinstance(value, dict):
            return "{" + ", ".join(self.pair(key, item) for key, item in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(self.inline(item, True) for item in value) + "]"
        return self.scalar(value, in_brackets)

    def braces(self, value: Any, depth: int = 0) -> str:
        """Write a new JSON file, with a line for each key of the file and for each node."""
        if depth > 1 or not isinstance(value, dict):
            return self.inline(value, True)
        start = self.newline + " " * self.indent * depth
        lines = [
            f"{start}{' ' * self.indent}{self.key(key, True)}: {self.braces(item, depth + 1)}"
            for key, item in value.items()
        ]
        return f"{{{','.join(lines)}{start}}}"

    def pair(self, key: str, value: Any) -> str:
        """Write an entry of a mapping in braces."""
        return f"{self.key(key, True)}: {self.inline(value, True)}"

    def entry(self, key: str, value: Any, column: int) -> str:
        """Write an entry of a block mapping."""
        if column == 0 and value and isinstance(value, dict):
            return f"{self.key(key, False)}:{self.block(value, self.indent)}"
        comment = getattr(key, "comment", "")
        return f"{self.key(key, False)}:{self.after_colon(value, column)}{comment}"

    def after_colon(self, value: Any, column: int) -> str:
        """Write the value of a key that is in a column: on the same line, if it is short."""
        line = self.inline(value, False)
        is_node_or_table = isinstance(value, dict) and any(k in KINDS or "=" in k for k in value)
        if is_node_or_table or (isinstance(value, dict) and len(line) > _WIDTH):
            return self.block(value, column + self.indent)
        return f" {line}".rstrip()

    def block(self, mapping: dict[str, Any], column: int) -> str:
        start = self.newline + " " * column
        return "".join(start + self.entry(key, value, column) for key, value in mapping.items())
