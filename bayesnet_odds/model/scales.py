"""Verbal scales: the words for the size of a Bayes factor."""

from collections.abc import Mapping
from typing import NamedTuple

from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.names import as_name, match, shown
from bayesnet_odds.model.numbers import direction, parse_number

Scale = str | FrozenDict[float, str]

SCALES: dict[str, dict[float, str]] = {
    "jeffreys": {
        1: "anecdotal",
        3: "moderate",
        10: "strong",
        30: "very strong",
        100: "extremely strong",
    },
    "kass-raftery": {1: "barely worth mentioning", 3: "positive", 20: "strong", 150: "very strong"},
    "enfsi": {
        2: "weak",
        10: "moderate",
        100: "moderately strong",
        1_000: "strong",
        10_000: "very strong",
        1_000_000: "extremely strong",
    },
}
_OPEN_BOUNDS = {"jeffreys": (1, 100), "kass-raftery": (1, 150)}


class Band(NamedTuple):
    """The words for the factors from a bound upwards; if `is_open`, not for the bound itself."""

    bound: float
    words: str
    is_open: bool

    def is_reached_by(self, factor: float) -> bool:
        return factor > self.bound if self.is_open else factor >= self.bound


def bands_of(scale: Scale) -> list[Band]:
    """Return the bands of a scale, lowest first."""
    if not isinstance(scale, str):
        return [Band(bound, words, False) for bound, words in scale.items()]
    open_bounds = _OPEN_BOUNDS.get(scale, ())
    return [Band(bound, words, bound in open_bounds) for bound, words in SCALES[scale].items()]


def size_of(weight: float) -> float:
    """Return the factor or its reciprocal, whichever is at least 1, free of rounding noise."""
    size = abs(weight * direction(weight))
    return float(f"{10**size:.12g}") if size < 308 else float("inf")


def parse_scale(written: object) -> Scale:
    """Read the name of a scale, or a mapping from each band's lower bound to its words."""
    if not isinstance(written, Mapping):
        return match(written, SCALES, "a known scale", CaseError)
    bands: dict[float, str] = {}
    for key, words in written.items():
        try:
            bound = float(parse_number(key, CaseError))
            if bound < 1 or bound in bands:
                raise CaseError(f"the bound {shown(key)} is below 1 or repeated; change it")
            bands[bound] = as_name(words, "a band's words", CaseError)
        except Error as error:
            raise error.under(key) from None
    if not bands:
        raise CaseError("there are no bands; map each lower bound to its words")
    return FrozenDict(sorted(bands.items()))


def strength(weight: float, scale: Scale) -> str:
    """Return the words for a weight, whichever way it points."""
    return band(weight, scale)[1]


def band(weight: float, scale: Scale) -> tuple[float, str]:
    """Return the lower bound and the words of a weight's band.

    Examples
    --------
    >>> [strength(weight, "jeffreys") for weight in (0, -1, 2, 2.1)]
    ['none', 'strong', 'very strong', 'extremely strong']
    """
    factor = size_of(weight)
    reached = [band for band in bands_of(scale) if band.is_reached_by(factor)]
    return (reached[-1].bound, reached[-1].words) if reached else (1, "none")
