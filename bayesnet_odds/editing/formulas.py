"""Change the names and states in a formula, and leave the rest of its text as it is."""

import re
from collections.abc import Callable
from typing import Any

from bayesnet_odds.model.formulas.parsing import quoted
from bayesnet_odds.model.formulas.tokens import TOKEN, name_of

_COMPARISON = re.compile(r"\s*(?:[=!]=\s*|(?:not\s+)?in\s*[{\[(]\s*)")

IsMeant = Callable[[str, str | None], bool]
"""Takes a quoted state, and the name to which it is compared."""


def names_in(text: str) -> list[str]:
    """List what may be names in an entry: all of it, and each word."""
    return [text.strip(), *filter(None, map(name_of, TOKEN.finditer(text)))]


def with_names(
    text: str, replacement: Callable[[str], str | None], unless_compared: bool = False
) -> str:
    """Put new text in place of each name that has some, `unless_compared` to a quoted state.

    Examples
    --------
    >>> with_names("2*Dose if Age=='Dose' else 0", {"Dose": "`Daily dose`"}.get)
    "2*`Daily dose` if Age=='Dose' else 0"
    """
    kept = {name.start() for _, name in _states_in(text) if name} if unless_compared else set()

    def replaced(token: re.Match[str]) -> str:
        name = name_of(token)
        return (name and token.start() not in kept and replacement(name)) or token[0]

    return replacement(text.strip()) or TOKEN.sub(replaced, text)


def with_states(text: str, is_meant: IsMeant, new: str) -> str:
    """Rename a quoted state."""
    for state, name in reversed(_states_in(text)):
        if is_meant(state[0][1:-1], name_of(name)):
            text = text[: state.start()] + state_text(new) + text[state.end() :]
    return text


def without_state(text: str, is_meant: IsMeant, holds: bool = False) -> str:
    """Take a quoted state out of a formula's comparisons, as it never or always `holds`.

    Examples
    --------
    >>> without_state("A in {'x', 'y'} or A == 'x' or 'x' != A", lambda state, _: state == "x")
    "A in {'y'} or 0 or 1"
    """
    for state, name in reversed(_states_in(text)):
        if name is None or not is_meant(state[0][1:-1], name_of(name)):
            continue
        first, last = sorted([name, state], key=re.Match.start)
        before, after = text[: state.start()].rstrip(), text[state.end() :]
        is_in_set = first is name and before.endswith((",", "{", "[", "("))
        if is_in_set and re.match(r"\s*,\s*['\"]", after):
            text = text[: state.start()] + after.partition(",")[2].lstrip()
        elif is_in_set and before.endswith(","):
            text = before[:-1] + after
        else:
            is_negated = bool(re.search(r"!=|\bnot\b", text[first.end() : last.start()]))
            rest = after.lstrip(", ")[1:] if is_in_set else text[last.end() :]
            text = f"{text[: first.start()]}{int(holds != is_negated)}{rest}"
    return text


def _states_in(text: str) -> list[tuple[re.Match[str], re.Match[str] | None]]:
    """List each quoted state, with the name to which it is compared, if there is one."""
    if "'" not in text and '"' not in text:
        return []
    tokens = [token for token in TOKEN.finditer(text) if token["name"] not in ("not", "in")]
    found: list[tuple[re.Match[str], re.Match[str] | None]] = []

    def between(place: int) -> str:
        return (
            text[tokens[place - 1].end() : tokens[place].start()] if 0 < place < len(tokens) else ""
        )

    for place, token in enumerate(tokens):
        if not token["state"]:
            continue
        name = None
        if between(place).strip() == "," and tokens[place - 1]["state"]:
            name = found[-1][1]
        elif _COMPARISON.fullmatch(between(place)) and name_of(tokens[place - 1]):
            name = tokens[place - 1]
        elif between(place + 1).strip() in ("==", "!=") and name_of(tokens[place + 1]):
            name = tokens[place + 1]
        found.append((token, name))
    return found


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
