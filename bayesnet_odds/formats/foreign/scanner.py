"""A cursor over the text of a network file, for the formats with a grammar of their own."""

import re

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.names import shown

_SPACE = re.compile(r"\s*")


class Scanner:
    """Matches patterns one after another, and reports what does not fit with its line.

    `comment` has one group, which matches what must be kept although it may look like a comment.
    Every comment starts with one of `openers`.
    """

    def __init__(self, text: str, comment: re.Pattern[str], *openers: str) -> None:
        if any(opener in text for opener in openers):
            text = comment.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
        self.text = text
        self.position = len(text) - len(text.lstrip())

    @property
    def finished(self) -> bool:
        return self.position == len(self.text)

    def accept(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move past the pattern if it comes next."""
        found = pattern.match(self.text, self.position)
        if found:
            self.position = _SPACE.match(self.text, found.end()).end()  # type: ignore[union-attr]
        return found

    def expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        """Move past the pattern, which must come next."""
        found = self.accept(pattern)
        if found:
            return found
        rest = self.text[self.position :]
        if not rest or ("}" not in rest and self.text.count("{") > self.text.count("}")):
            fault = f"the file is cut off where {what} should be; get a whole copy"
        else:
            fault = f"{shown(rest.partition(chr(10))[0].strip())} should be {what}; mend it"
        raise self.locate(ModelError(fault), min(self.position, len(self.text.rstrip())))

    def locate(self, error: Error, position: int) -> Error:
        """Put an error on the line of a position in the text."""
        error.line = self.line_of(position)
        return error

    def line_of(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1
