"""The result of `preassess`."""

import bisect
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.preassess.outcomes import Outcomes
from bayesnet_odds.analyses.result import Result, json_power, plain_fields
from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.numbers import NOISE, direction
from bayesnet_odds.model.scales import bands_of, size_of, strength


class BandChance(NamedTuple):
    """The chance that the tests' factor falls in one band of the verbal scale.

    Attributes
    ----------
    name : str
        The band's words.
    favours : str or None
        ``"h1"``, ``"h2"``, or ``None`` for the band round a factor of 1.
    bound : float
        The size of factor at which the band starts.
    log10_p_h1, log10_p_h2 : float
        log10 of `p_h1` and `p_h2`.
    error_h1, error_h2 : float
        Their standard errors, which are 0 if they are exact.
    """

    name: str
    favours: str | None
    bound: float
    log10_p_h1: float
    log10_p_h2: float
    error_h1: float
    error_h2: float

    @property
    def p_h1(self) -> float:
        """The chance of this band if h1 is true."""
        return float(10**self.log10_p_h1)

    @property
    def p_h2(self) -> float:
        """The chance of this band if h2 is true."""
        return float(10**self.log10_p_h2)


@dataclass(frozen=True, repr=False)
class Preassessment(Result):
    """What some tests could add, under each hypothesis: the result of `preassess`.

    Attributes
    ----------
    case : Case
        The case, with the findings so far.
    tests : tuple of str
        The nodes that would be observed.
    samples : int
        The number of draws under each hypothesis; 0 if the answer is exact.
    notes : tuple of str
        Sentences on how to read the result.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="Ill", table={"Ill=yes": 0.9, "else": 0.05})
    >>> result = bo.preassess(bo.Case(bo.Network([bo.Node("Ill"), test]), "Ill=yes"), "Test")
    >>> [(band.name, band.favours, round(band.p_h1, 6)) for band in result.bands if band.p_h1]
    [('strong', 'h1', 0.9), ('moderate', 'h2', 0.1)]
    """

    FIELDS = "title h1 h2 tests misleading_h1 misleading_h2 misleading_errors samples notes bands"
    COLUMNS = ("name", "favours", "bound", "p_h1", "p_h2", "error_h1", "error_h2")
    TEXT_COLUMNS = ("name", "favours")

    case: Case
    tests: tuple[str, ...]
    samples: int
    notes: tuple[str, ...]
    outcomes: Outcomes = field(compare=False)

    @property
    def weights(self) -> Array:
        """The weight of each outcome that is possible, or that was drawn, in rising order."""
        return self.outcomes.weights

    @property
    def chances(self) -> Array:
        """The chance of each of `weights`, with a row for h1 and a row for h2."""
        return np.exp(self.outcomes.logs)

    @cached_property
    def bands(self) -> tuple[BandChance, ...]:
        """Every band of the case's scale, from the strongest for h1 to the strongest for h2."""
        scale = bands_of(self.case.scale)

        def level(weight: float) -> int:
            size, sign = size_of(float(weight)), direction(float(weight))
            return sign * sum(band.is_reached_by(size) for band in scale)

        edges = [*(math.log10(band.bound) for band in scale), math.inf]
        found = []
        for number in range(len(scale), -len(scale) - 1, -1):
            sides = bisect.bisect_left, bisect.bisect_right
            part = slice(*[search(self.weights, number, key=level) for search in sides])
            if number:
                band, sign = scale[abs(number) - 1], direction(number)
                name, bound = band.words, float(band.bound)
                ends = sorted(sign * edge for edge in edges[abs(number) - 1 : abs(number) + 1])
            else:
                name, bound, ends = strength(0, self.case.scale), 1.0, [-edges[0], edges[0]]
            favours = {1: "h1", -1: "h2"}.get(direction(number))
            chances, errors = self.outcomes.log10_chances(part), self.outcomes.errors(part, *ends)
            found.append(BandChance(name, favours, bound, *chances, *errors))
        return tuple(found)

    @property
    def log10_misleading(self) -> tuple[float, float]:
        """log10 of `misleading_h1` and of `misleading_h2`."""
        for_h2, for_h1 = map(self.outcomes.log10_chances, self._favouring)
        return for_h2[0], for_h1[1]

    @property
    def misleading_h1(self) -> float:
        """The chance that the tests favour h2, if h1 is true."""
        return float(10 ** self.log10_misleading[0])

    @property
    def misleading_h2(self) -> float:
        """The chance that the tests favour h1, if h2 is true."""
        return float(10 ** self.log10_misleading[1])

    @property
    def misleading_errors(self) -> tuple[float, float]:
        """The standard errors of `misleading_h1` and `misleading_h2`; 0 if they are exact."""
        (for_h2, for_h1), errors = self._favouring, self.outcomes.errors
        return errors(for_h2, -math.inf, 0)[0], errors(for_h1, 0, math.inf)[1]

    @property
    def _favouring(self) -> tuple[slice, slice]:
        """The outcomes that favour h2, and those that favour h1."""
        start, stop = self.weights.searchsorted(-NOISE), self.weights.searchsorted(NOISE, "right")
        return slice(start), slice(stop, None)

    def at_least(self, weight: float) -> tuple[float, float]:
        """Return the chances that the tests add at least some weight for h1.

        Parameters
        ----------
        weight : float
            log10 of a factor.

        Returns
        -------
        tuple of float
            The chance if h1 is true, and the chance if h2 is true.
        """
        h1, h2 = self.outcomes.log10_chances(self._from(weight))
        return 10**h1, 10**h2

    def at_least_errors(self, weight: float) -> tuple[float, float]:
        """Return the standard errors of `at_least`, which are 0 if it is exact."""
        return self.outcomes.errors(self._from(weight), weight, math.inf)

    def _from(self, weight: float) -> slice:
        if not isinstance(weight, int | float | np.number) or math.isnan(weight):
            raise CaseError(f"{shown(weight)} is not a weight; give log10 of a factor")
        return slice(self.weights.searchsorted(weight - NOISE), None)

    def _table(self) -> Iterable[Iterable[Any]]:
        for name, favours, bound, h1, h2, *errors in self.bands:
            yield name, favours or "neither", bound, json_power(h1), json_power(h2), *errors

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--format json`` prints."""
        case, (h1, h2) = self.case, map(json_power, self.log10_misleading)
        pairs = zip(self.records(), self.bands, strict=True)
        bands = [record | {"favours": band.favours} for record, band in pairs]
        named = {"title": case.title, "h1": str(case.h1), "h2": str(case.h2)}
        return plain_fields(
            self, self.FIELDS, **named, misleading_h1=h1, misleading_h2=h2, bands=bands
        )
