"""Numbers for readers. All come from logarithms, so tiny never looks like impossible."""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal

import numpy as np

from bayesnet_odds.inference.logarithms import probability
from bayesnet_odds.model.numbers import direction, scientific
from bayesnet_odds.model.scales import SCALES, Band, Scale, bands_of, size_of

UNDEFINED = "n/a"
_NAMED_BANDS = [band for scale in SCALES for band in bands_of(scale) if band.bound > 1]
_MOST_EXTRA_DIGITS = 10
_LARGE_NUMBERS = {2: "million", 3: "billion", 4: "trillion"}  # by powers of a thousand
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(log10: float, extra_digits: int = 0) -> str:
    """Write a positive number to three digits, or to two with an exponent.

    Examples
    --------
    >>> [number(math.log10(x)) for x in (0.05131, 24, 396.6, 12345, 3.1e12)]
    ['0.0513', '24.0', '397', '12,300', '3.1e+12']
    """
    if not -4 <= log10 < 5.9997:
        return scientific(log10, 2 + extra_digits)
    digits = 3 + extra_digits
    value = Decimal(f"{10**log10:.12g}").normalize(Context(prec=digits, rounding=ROUND_HALF_UP))
    return f"{value:,.{max(0, digits - 1 - value.adjusted())}f}"


def guarded_bands(scale: Scale | None) -> list[Band]:
    """Return the bands that rounding must respect: every named scale's, and a case's own."""
    if scale is None or isinstance(scale, str):
        return _NAMED_BANDS
    return [*_NAMED_BANDS, *bands_of(scale)]


def _is_in_band(text: str, size: float, bands: list[Band]) -> bool:
    printed = float(text.replace(",", ""))
    return all(band.is_reached_by(printed) == band.is_reached_by(size) for band in bands)


def _size(weight: float, scale: Scale | None) -> str:
    """Write the size of a factor, with enough digits to keep it in its band."""
    size, bands = size_of(weight), guarded_bands(scale)
    for extra_digits in range(_MOST_EXTRA_DIGITS + 1):
        text = number(abs(weight), extra_digits)
        if _is_in_band(text, size, bands):
            break
    return text


def factor(weight: float | None, scale: Scale | None = None) -> str:
    """Write a factor of H1 over H2. It is never rounded into another band of a verbal scale.

    Examples
    --------
    >>> [factor(weight) for weight in (1.2185, -0.623, 1e-12, -math.inf)]
    ['×16.5', '÷4.20', '×1', 'rules out H1']
    >>> factor(math.log10(999.6))
    '×999.6'
    """
    if weight is None:
        return UNDEFINED
    if math.isinf(weight):
        return "rules out H2" if weight > 0 else "rules out H1"
    if not direction(weight):
        return "×1"
    return ("×" if weight > 0 else "÷") + _size(weight, scale)


def with_powers(number: str) -> str:
    """Write a power of ten as print does, in place of an ``e``."""
    return re.sub(r"e\+?(-?)0*(\d+)$", lambda e: " × 10" + (e[1] + e[2]).translate(_RAISED), number)


def spelled(text: str) -> str:
    """Write the large numbers in some figures as a sentence would have them.

    Examples
    --------
    >>> [spelled(text) for text in ("×397", "1.0e+6", "1:2.5e+10", "9.996e+5", "1.8e+537")]
    ['×397', '1 million', '1:25 billion', '999,600', '1.8 × 10⁵³⁷']
    """

    def words(match: re.Match[str]) -> str:
        thousands, rest = divmod(int(match[2]), 3)
        if thousands in _LARGE_NUMBERS:
            return f"{float(f'{match[1]}e{rest}'):.12g} {_LARGE_NUMBERS[thousands]}"
        if thousands < 2:
            return f"{float(match[0]):,.12g}"
        return with_powers(match[0])

    return re.sub(r"([\d.]+)e\+(\d+)", words, text)


def times(weight: float, scale: Scale | None = None) -> str:
    """Write the size of a factor for a sentence, with the digits to show that it is not 1."""
    if (text := _size(weight, scale)) != "1.00":
        return spelled(text)
    excess = 10 ** abs(weight) - 1
    shortest = f"{1 + excess:.{-math.floor(math.log10(excess))}f}"
    bands, size = guarded_bands(scale), size_of(weight)
    return shortest if _is_in_band(shortest, size, bands) else f"{size:.12g}"


def roughly(weight: float) -> str:
    """Write the size of an error for a sentence: to two digits, where those say enough."""
    return f"{10 ** abs(weight):.1f}" if math.log10(1.5) < abs(weight) < 0.99 else times(weight)


def chance(log10: float | None) -> str:
    """Write the probability of a step."""
    if log10 is None:
        return UNDEFINED
    if log10 == -math.inf or abs(log10) < 1e-13:
        return "0" if log10 < -1 else "1"
    return ">0.999" if log10 < 0 and number(log10) == "1.00" else number(log10)


def percent(logit: float | None) -> str:
    """Write the probability whose odds are ``10 ** logit``.

    Examples
    --------
    >>> [percent(logit) for logit in (-math.inf, -400, -3.3, 0, 3.3, 400, math.inf)]
    ['0%', '<0.01%', '0.05%', '50.0%', '99.95%', '>99.99%', '100%']
    """
    if logit is None:
        return UNDEFINED
    if math.isinf(logit):
        return "100%" if logit > 0 else "0%"
    lesser = round(100 * (probability(-abs(logit)) or 0), 12)
    if lesser < 0.01:
        return ">99.99%" if logit > 0 else "<0.01%"
    digits = 2 if lesser < 1 and round(100 * lesser) % 10 else 1
    return f"{100 - lesser if logit > 0 else lesser:.{digits}f}%"


def share(chance: float | None) -> str:
    """Write a probability that is known as a plain number."""
    if chance is None or not 0 < chance < 1:
        return UNDEFINED if chance is None else f"{chance:.0%}"
    return percent(math.log10(chance / (1 - chance)))


def error(standard_error: float) -> str:
    """Write the standard error of a weight as a share of its factor."""
    if not standard_error > 1e-7:
        return "±0%"
    return f"±{100 * math.expm1(math.log(10) * min(100, standard_error)):.2g}%"


def plain(value: float | None) -> str:
    """Write a number of the model, with the digits to show that it is not 1."""
    if value is None:
        return UNDEFINED
    digits = 2 - math.floor(math.log10(1 - value)) if 0.99 < value < 1 else 3
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.{digits}g}"


def exact(value: float) -> str:
    """Write a number of the model to six digits, or with more to show that it is not 1.

    Examples
    --------
    >>> [exact(value) for value in (1 / 3, 1e-6, 1 - 1e-9, 1, 2500, 1.5e-12)]
    ['0.333333', '0.000001', '0.999999999', '1', '2500', '1.5e-12']
    """
    if value and not 1e-9 <= abs(value) < 1e12:
        return f"{value:.6g}"
    digits = min(15, 3 - math.floor(math.log10(1 - value))) if 0.999 < value < 1 else 6
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def trimmed(figure: str) -> str:
    """Drop the zeros that end a round number's decimals."""
    return re.sub(r"\.0+(?!\d)|(?<=\.\d)0+(?!\d)", "", figure)


def odds(log10: float | None) -> str:
    """Write odds as a ratio with 1 on its smaller side."""
    if log10 is None:
        return UNDEFINED
    if math.isinf(log10):
        return "1:0" if log10 > 0 else "0:1"
    side = trimmed(number(abs(log10)))
    return f"{side}:1" if log10 > 0 else f"1:{side}"
