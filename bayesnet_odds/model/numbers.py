"""Numbers as users write them, and numbers too large or small for a double."""

import math
import re
import sys
from decimal import Context, Decimal
from fractions import Fraction
from numbers import Real

from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.model.names import fold, shown

NOISE = 1e-9
"""A weight this close to 0 is rounding noise, and has no direction."""

NEGLIGIBLE_WEIGHT = math.log10(1.005)
"""Below this weight, a factor is 1.00 to three digits."""

EXACT = Context(prec=400, traps=[])
"""Decimal arithmetic in which ``1 - p`` keeps every digit that a double could hold."""

_DECIMAL = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,9})?"
_NUMBER = re.compile(rf"\s*({_DECIMAL})\s*(?:(%)|/\s*({_DECIMAL}))?\s*")


def parse_number(value: object, error: type[Error], signed: bool = False) -> Decimal:
    """Read a finite number, not negative unless `signed`, keeping the digits as they were written.

    Examples
    --------
    >>> [float(parse_number(text, Error)) for text in ("1/200", "0.5%", "5e-3")]
    [0.005, 0.005, 0.005]
    """
    text = str(value) if isinstance(value, str | Real | Fraction | Decimal) else ""
    found = _NUMBER.fullmatch(text) if len(text) < 1000 else None
    if not found:
        hint = "use a decimal point" if re.fullmatch(r"\d+,\d+ ?%?", text) else "write one"
        raise error(f"{shown(value)} is not a number; {hint}, as in 0.25, 1e-9, 1/200 or 0.5%")
    written = Decimal(found[1])
    divisor = Decimal(100 if found[2] else found[3] or 1)
    if not divisor:
        raise error(f"{shown(value)} divides by zero; write a finite number")
    number = EXACT.divide(written, divisor)
    if number < 0 and not signed:
        raise error(f"{shown(value)} is negative; write a number that is 0 or more")
    if written and not sys.float_info.min <= abs(float(number)) < math.inf:
        raise error(f"{shown(value)} is beyond a double; keep it between 1e-307 and 1e308, or 0")
    return number if number else number.copy_abs()


def parse_count(value: object, error: type[Error]) -> Decimal:
    """Read a number of observations, which need not be whole. Its square must be a double."""
    if float(count := parse_number(value, error)) > 1e100:
        raise error(f"{shown(value)} is past the limit of 1e100 for a count; check it")
    return count


def is_number_text(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def parse_odds(value: object) -> float | str:
    """Read prior odds: a number, a ratio such as ``"1:199"``, or ``"unknown"``."""
    if isinstance(value, float) and value == math.inf:
        return value
    if not isinstance(value, str):
        return float(parse_number(value, CaseError))
    if fold(value) == "unknown":
        return "unknown"
    if "%" in value:
        raise CaseError(f"{shown(value)} is a percentage, not odds; for 20%, write 20:80")
    try:
        sides = [parse_number(side, CaseError) for side in value.split(":")]
    except CaseError:
        sides = []
    if len(sides) == 1:
        return float(sides[0])
    if len(sides) != 2 or not any(sides):
        raise CaseError(f"{shown(value)} is not odds; write 1:199, 0.005 or unknown")
    return float(parse_number(EXACT.divide(*sides), CaseError)) if sides[1] else math.inf


def odds_text(odds: float) -> str:
    """Write odds so that they read back exactly, as a ratio of whole numbers if there is one.

    Examples
    --------
    >>> odds_text(1 / 199), odds_text(1.5), odds_text(1e-30)
    ('1:199', '3:2', '1e-30')
    """
    if odds == math.inf:
        return "1:0"
    ratio = Fraction(odds).limit_denominator(10**9)
    exact = float(ratio) == odds and ratio.numerator * ratio.denominator < 10**10
    return f"{ratio.numerator}:{ratio.denominator}" if exact else repr(odds)


def power10(log10: float | None) -> float | None:
    """Return ``10 ** log10``, saturating at 0 and infinity as floats do."""
    try:
        return None if log10 is None else 10.0**log10
    except OverflowError:
        return math.inf


def scientific(log10: float, digits: int) -> str:
    """Write ``10 ** log10`` with an exponent, however large.

    Examples
    --------
    >>> scientific(602.505, 2)
    '3.2e+602'
    """
    exponent = math.floor(log10)
    mantissa, carry = f"{10 ** (log10 - exponent):.{digits - 1}e}".split("e")
    return f"{mantissa}e{exponent + int(carry):+d}"


def bytes_text(count: float) -> str:
    """Write an amount of memory.

    Examples
    --------
    >>> bytes_text(3 * 2**29), bytes_text(10**30)
    ('1.5 GiB', '1.0e+30 bytes')
    """
    for power, unit in enumerate(("bytes", "KiB", "MiB", "GiB", "TiB")):
        if count < 999.5 * 1024**power:
            return f"{count / 1024**power:.3g} {unit}"
    return f"{scientific(math.log10(count), 2)} bytes"


def direction(weight: float) -> int:
    """Return the sign of a weight, which for rounding noise is 0."""
    return (weight > NOISE) - (weight < -NOISE)
