"""Change the names and states in a formula, and leave the rest of its text as it is."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from bayesnet_odds.model.formulas.parsing import quoted

_TOKEN = re.compile(
    r"""(?P<state>'[^']*'|"[^"]*")|`(?P<quoted>[^`]+)`"""
    r"""|(?<![\w.])(?P<name>[^\W\d][\w.]*+)(?!\s*\()"""
)
_KEYWORDS = ("if", "else", "and", "or", "not", "in")
_COMPARISON = re.compile(r"\s*(?:[=!]=|(?:not\s+)?in\b)[\s{\[(]*")


def names_in(text: str) -> list[str]:
    """List what may be names in an entry: all of it, and each word."""
    words = [token["quoted"] or token["name"] for token in _TOKEN.finditer(text)]
    return [text.strip(), *[word for word in words if word and word not in _KEYWORDS]]


def with_names(text: str, replacement: Callable[[str], str | None]) -> str:
    """Put new text in place of each name for which there is some.

    Examples
    --------
    >>> with_names("2*Dose if Age=='Dose' else 0", {"Dose": "`Daily dose`"}.get)
    "2*`Daily dose` if Age=='Dose' else 0"
    """

    def replaced(token: re.Match[str]) -> str:
        is_name = not token["state"] and token["name"] not in _KEYWORDS
        return (is_name and replacement(token["quoted"] or token["name"])) or token[0]

    return replacement(text.strip()) or _TOKEN.sub(replaced, text)


def with_states(text: str, replacement: Callable[[str, str | None], str | None]) -> str:
    """Replace quoted states. `replacement` gets one, and the name to which it is compared."""
    last: re.Match[str] | None = None
    compared: str | None = None

    def replaced(token: re.Match[str]) -> str:
        nonlocal last, compared
        if not token["state"]:
            last = last if token["name"] in ("not", "in") else token
            return token[0]
        between = text[last.end() : token.start()] if last else ""
        if not (last and last["state"] and between.strip() == ","):
            is_compared = last and not last["state"] and _COMPARISON.fullmatch(between)
            compared = (last["quoted"] or last["name"]) if last and is_compared else None
        sign = _COMPARISON.match(text, token.end())
        following = sign and _TOKEN.match(text, sign.end())
        name = compared or (following and (following["quoted"] or following["name"])) or None
        last, new = token, replacement(token[0][1:-1], name)
        return token[0] if new is None else state_text(new)

    return _TOKEN.sub(replaced, text)


def state_text(state: str) -> str:
    return f'"{state}"' if "'" in state else f"'{state}'"


def operand(text: str) -> str:
    """Write a constant's name or a formula so that it can stand inside another formula."""
    is_name = re.fullmatch(r"[^\W\d][\w.]*(?: (?!(?:if|and|or|in)\b)[\w.]+)*", text)
    return quoted(text) if is_name and not text.startswith("not ") else f"({text})"


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Change each text in a row or a table, but not the keys."""
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def texts_of(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_of(item)
    elif isinstance(value, str):
        yield value
