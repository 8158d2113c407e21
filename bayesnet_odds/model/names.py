"""Match what a user typed to a name, and list names in sentences."""

import difflib
import itertools
import re
import unicodedata
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from enum import Enum
from functools import cached_property
from numbers import Number

import numpy as np

from bayesnet_odds.errors import Error
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.inputs import text_of

_TRUTHS = {True: ("yes", "true"), False: ("no", "false")}
_NAME_LIKE = str | Number | Enum
_BETWEEN_WORDS = re.compile(r"(?<![\d\s._-])[\s._-]++|(?<=\d)[\s._-]++(?!\d)")


def as_name(value: object, what: str, error: type[Error]) -> str:
    """Turn a value that declares a name into text: ``1`` is ``"1"``, ``True`` is ``"true"``."""
    if type(value) is str and value.strip():
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, _NAME_LIKE) and (text := text_of(value)).strip():
        return text
    raise error(f"{what} must be some text, not {shown(value)}")


def fold(name: str) -> str:
    """Drop the differences of letter case, surrounding spaces and Unicode normal form."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFC", name).casefold()).strip()


def candidates(value: object, names: Collection[str]) -> list[str]:
    """List the names that `value` could mean; exactly one is a match."""
    if isinstance(value, bool | np.bool_):
        return [name for name in names if fold(name) in _TRUTHS[bool(value)]]
    if not isinstance(value, Hashable) or value is None:
        return []
    text = text_of(value)  # as in pgmpy, anything that can be a key can be a name
    for spelling in (text, text.strip()):
        if spelling in names:
            return [spelling]
    folded = fold(text)
    if isinstance(names, Names):
        return list(names.folded.get(folded, ()))
    return [name for name in names if fold(name) == folded]


def matching_nodes(heading: object, names: Collection[str]) -> list[str]:
    """List the nodes that a column's heading could mean; exactly one is a match.

    Spaces, hyphens, underscores and dots do not hide a node, as programs swap one for another.

    Examples
    --------
    >>> matching_nodes("john_calls", ["JohnCalls"]), matching_nodes("x1_1", ["x11"])
    (['JohnCalls'], [])
    """
    if found := candidates(heading, names):
        return found
    names = names if isinstance(names, Names) else Names(names)
    return list(names.squeezed.get(_squeeze(text_of(heading)), ()))


def _squeeze(name: str) -> str:
    """Drop what separates words. What separates digits stays, as x1_1 is not x11."""
    return _BETWEEN_WORDS.sub("", fold(name)) or name


def match(value: object, names: Collection[str], what: str, error: type[Error]) -> str:
    """Return the one name that `value` means, or raise `error` with the nearest names.

    Examples
    --------
    >>> match(" HIGH", ["low", "high"], "a state of Risk", Error)
    'high'
    >>> match(False, ["TRUE", "FALSE"], "a state of Risk", Error)
    'FALSE'
    """
    if type(value) is str and value in names:
        return value
    found = candidates(value, names)
    if len(found) == 1:
        return found[0]
    if found:
        raise error(f"{shown(value)} could mean {_choices(found)}; spell it exactly")
    raise error(f"{shown(value)} is not {what}; {suggestion(value, names)}")


def suggestion(value: object, names: Collection[str]) -> str:
    """Say what to write in place of an unknown name."""
    by_fold = {fold(name): name for name in names}
    nearest = difflib.get_close_matches(
        fold(text_of(value)[:200]), by_fold, 3, 0.6 if len(names) > 5 else 0.65
    )
    if nearest:
        return f"did you mean {_choices([by_fold[name] for name in nearest])}?"
    return f"choose from {_choices(names)}" if names else "there are none"


class Names(FrozenDict[str, int]):
    """Many names with their positions, indexed so that a loose match takes constant time."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(zip(names, itertools.count()))

    @cached_property
    def folded(self) -> FrozenDict[str, tuple[str, ...]]:
        """The names that each folded spelling could mean."""
        return self._by(fold)

    @cached_property
    def squeezed(self) -> FrozenDict[str, tuple[str, ...]]:
        """The names that each spelling without spaces and punctuation could mean."""
        return self._by(_squeeze)

    def _by(self, spelling: Callable[[str], str]) -> FrozenDict[str, tuple[str, ...]]:
        alike: dict[str, list[str]] = {}
        for name in self:
            alike.setdefault(spelling(name), []).append(name)
        return FrozenDict({key: tuple(names) for key, names in alike.items()})


def repeated(names: Iterable[str]) -> str | None:
    """Return the first name that comes twice."""
    seen = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None


def listing(words: Sequence[str], conjunction: str = "and", most: int = 10) -> str:
    """Join words as a sentence would, cutting a long list short.

    Examples
    --------
    >>> listing(["a", "b", "c"]), listing(["a", "b", "c", "d"], "or", most=2)
    ('a, b and c', 'a, b or 2 more')
    """
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else "".join(words)


def counted(count: int, noun: str) -> str:
    """Write a count with its noun: ``1 node``, ``1,041 nodes``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shown(value: object) -> str:
    """Quote a user's value in a message, on one short line."""
    if value is None:
        return "an empty value"
    if isinstance(value, dict | list | tuple):
        return "a mapping" if isinstance(value, dict) else "a list"
    text = " ".join(repr(text_of(value) if isinstance(value, str) else value).split("\n"))
    return text if len(text) <= 80 else f"{text[:76]}...{text[-1]}"


def _choices(names: Collection[str]) -> str:
    return listing([shown(name) for name in names], "or")
