"""Find the names and quoted states in the text of a formula, even one that does not parse."""

import re

TOKEN = re.compile(
    r"""(?P<state>'[^']*'|"[^"]*")|`(?P<quoted>[^`]+)`"""
    r"""|(?<![\w.])(?P<name>[^\W\d][\w.]*+)(?!\s*\()"""
)
_KEYWORDS = ("if", "else", "and", "or", "not", "in")


def name_of(token: re.Match[str] | None) -> str | None:
    """Return the name of a node or constant that a token spells, if it spells one."""
    return None if token is None or token["name"] in _KEYWORDS else token["quoted"] or token["name"]
