"""The ``statement`` key of a case: what its author adds to make a document fit to sign."""

import datetime
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bayesnet_odds.errors import CaseError, Error, Faults
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.inputs import is_list, text_of
from bayesnet_odds.model.names import as_name, match, repeated, shown
from bayesnet_odds.model.node import optional_text

SECTIONS = ("factors", "network", "sensitivity", "decision", "scale", "appendix")
"""Those that an author may leave out."""

MOST_DIGITS = 6

Hypotheses = tuple[Event | None, Event | None]


@dataclass(frozen=True)
class StatementDetails:
    """The keys under ``statement``, with their defaults. `about` has the events of h1 and h2."""

    reference: str | None = None
    author: str | None = None
    date: str | None = None
    h1: str | None = None
    h2: str | None = None
    information: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    rounding: int = 2
    sections: tuple[str, ...] = SECTIONS
    about: Hypotheses = field(default=(None, None), compare=False, repr=False)

    def to_mapping(self) -> dict[str, Any]:
        """Return the keys that differ from their defaults, as a file has them."""
        values = {key: getattr(self, key) for key in _READERS}
        return {key: value for key, value in values.items() if value != getattr(_NONE, key)}


_NONE = StatementDetails()


def parse_statement(written: object, hypotheses: Hypotheses) -> StatementDetails:
    """Read the key. The details of another case keep only the sentences that still fit."""
    if written is None or written is _NONE:
        return _NONE
    if isinstance(written, StatementDetails):
        sentences = dict(zip(written.about, (written.h1, written.h2), strict=True))
        h1, h2 = map(sentences.get, hypotheses)
        return replace(written, h1=h1, h2=h2, about=hypotheses)
    if not isinstance(written, Mapping):
        raise CaseError(f"it is {shown(written)}; write keys with values, as in 'author: A. Ray'")
    fields: dict[str, Any] = {}
    faults = Faults()
    for key, value in written.items():
        with faults:
            try:
                name = match(key, _READERS, "a key of a statement", CaseError)
                if name in fields:
                    raise CaseError(f"the key {shown(name)} comes twice; keep one")
                fields[name] = _read(name, value, hypotheses)
            except Error as error:
                raise error.under(key) from None
    faults.raise_any()
    return StatementDetails(**fields, about=hypotheses)


def _read(key: str, value: object, hypotheses: Hypotheses) -> object:
    if value is None:
        return getattr(_NONE, key)
    if key in ("h1", "h2") and hypotheses[0] is None:
        raise CaseError(f"there is a sentence for {key}, but the case has no h1; set h1 too")
    try:
        return _READERS[key](value)
    except Error as error:
        raise error.under(context=f"under {key}") from None


def _text(written: object) -> str | None:
    if isinstance(written, Mapping):
        raise CaseError("text that holds ': ' is read as a key and a value; put it in quotes")
    return optional_text(written, CaseError)


def _date(written: object) -> str | None:
    return str(written) if isinstance(written, datetime.date) else _text(written)


def _texts(written: object) -> tuple[str, ...]:
    texts = []
    for place, item in enumerate(_as_list(written)):
        try:
            texts.append(_text(item))
        except Error as error:
            raise error.under(place) from None
    return tuple(filter(None, texts))


def _rounding(written: object) -> int:
    text = text_of(written).strip().removesuffix(".0")
    if text not in map(str, range(1, MOST_DIGITS + 1)):
        raise CaseError(
            f"{shown(written)} will not do; give a number of significant digits, "
            f"from 1 to {MOST_DIGITS}"
        )
    return int(text)


def _sections(written: object) -> tuple[str, ...]:
    what = "a section that can be left out"
    names = [as_name(name, "a section", CaseError) for name in _as_list(written)]
    sections = tuple([match(name, SECTIONS, what, CaseError) for name in names])
    if (twice := repeated(sections)) is not None:
        raise CaseError(f"{twice} comes twice; list each section once")
    return sections


def _as_list(written: object) -> list[object]:
    if isinstance(written, set | frozenset):
        raise CaseError("a set has no order; give a list")
    return list(written) if is_list(written) else [written]


_READERS: dict[str, Callable[[object], object]] = {
    "reference": _text,
    "author": _text,
    "date": _date,
    "h1": _text,
    "h2": _text,
    "information": _texts,
    "assumptions": _texts,
    "rounding": _rounding,
    "sections": _sections,
}
