"""Give a node's parents new names, wherever its rows mention them."""

import re
from collections.abc import Mapping, Sequence

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.formulas.parsing import looks_like_formula, parse_formula, quoted
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import candidates


class Renaming:
    """New names for some `parents`. It needs no states, so it works before there is a network."""

    def __init__(self, parents: Sequence[str], names: Mapping[str, str]) -> None:
        self.names = {parent: names.get(parent, parent) for parent in parents}

    def in_name(self, text: str) -> str:
        """Rename a mention of a parent, unless it can be read as the new name already."""
        found = candidates(text, self.names)
        if len(found) != 1 or candidates(text, self.names.values()) == [self.names[found[0]]]:
            return text
        return text.replace(text.strip(), self.names[found[0]])

    def in_formula(self, text: str) -> str:
        """Rename the parents in an entry of a row. What cannot be read is left for later."""
        if not looks_like_formula(text):
            return text if (new := self.in_name(text)) == text else quoted(new.strip())
        try:
            return parse_formula(text).renamed(self.in_name).text
        except Error:
            return text

    def in_entries(self, written: object) -> object:
        """Rename the parents in the formulas of a row, or of many rows."""
        if isinstance(written, Mapping):
            return {key: self.in_entries(value) for key, value in written.items()}
        if isinstance(written, tuple):
            return tuple(map(self.in_entries, written))
        return self.in_entry(written) if isinstance(written, str) else written

    def in_entry(self, text: str) -> str:
        """One name that is spelled unlike any parent, if only in letter case, is a constant."""
        return self.in_formula(text) if text in self.names or looks_like_formula(text) else text

    def in_event(self, text: str) -> str:
        """Rename the parent at the start of each clause. Names may hold ``=`` and ``,``."""
        for equals in reversed([sign.start() for sign in re.finditer("=", text)]):
            if candidates(text[:equals], self.names):
                start, text = self.in_name(text[:equals]), text[equals:]
                break
        else:
            start = ""
        before, comma, rest = text.partition(",")
        return start + before + comma + (self.in_event(rest) if comma else "")

    def in_keys(self, rows: object) -> object:
        """Rename the parents in the keys of rows, if the rows are keyed by events."""
        if not isinstance(rows, Mapping):
            return rows
        renamed = {self.in_event(text_of(key)): row for key, row in rows.items()}
        if len(renamed) < len(rows):
            raise ModelError("two rows name the same event; keep one")
        return renamed
