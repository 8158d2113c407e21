"""Factors for a statement. They are rounded towards 1, so none claims more than the model does."""

import math
from decimal import MAX_EMAX, ROUND_DOWN, Context, Decimal

from bayesnet_odds.model.numbers import direction
from bayesnet_odds.model.scales import Scale, bands_of, size_of
from bayesnet_odds.views import formatting

TABLE_DIGITS = 3
_SOUND_DIGITS, _MOST_DIGITS = 10, 12  # past the first, a long chain leaves noise: 8.9999999999 is 9
_JUST_OVER_ONE = 1e-6  # a weight that is shown as 1.00, and not as none at all


def _cut(weight: float, digits: int) -> Decimal:
    """Return the first digits of a factor or its reciprocal, whichever is at least 1."""
    context = Context(prec=digits, rounding=ROUND_DOWN, Emax=MAX_EMAX)
    if math.isfinite(size := size_of(weight)):
        return context.create_decimal(f"{size:.{max(digits, _SOUND_DIGITS)}g}")
    exponent, rest = divmod(abs(weight), 1)
    return context.create_decimal(f"{10**rest:.9f}e{int(exponent)}")


def rounded_down(weight: float, digits: int, scale: Scale) -> tuple[str, int]:
    """Write the size of a factor, and return the digits that kept it above 1 and in its band.

    Examples
    --------
    >>> [rounded_down(math.log10(x), 2, "jeffreys") for x in (396.6, 1 / 9.99, 100.7, 3.19e6)]
    [('390', 2), ('9.9', 2), ('100.7', 4), ('3.1 million', 2)]
    """
    size, bands = size_of(weight), bands_of(scale)

    def will_do(figure: Decimal) -> bool:
        is_in_band = all(b.is_reached_by(float(figure)) == b.is_reached_by(size) for b in bands)
        return is_in_band and figure > 1

    enough = (n for n in range(digits, _MOST_DIGITS) if will_do(_cut(weight, n)))
    digits = next(enough, _MOST_DIGITS) if direction(weight) else digits
    return amount(_cut(weight, digits)), digits


def amount(figure: Decimal) -> str:
    """Write a number as it would be read aloud.

    Examples
    --------
    >>> [amount(Decimal(text)) for text in ("12300", "1e6", "2.5e13", "3.2e602")]
    ['12,300', '1 million', '25 trillion', '3.2 × 10⁶⁰²']
    """
    return formatting.spelled(f"{Context(Emax=MAX_EMAX).normalize(figure):e}")


def weight_to_draw(weight: float) -> float:
    """Return the weight of a factor cut to the digits that a picture shows."""
    if math.isinf(weight) or not direction(weight):
        return weight
    figure = _cut(weight, TABLE_DIGITS if abs(weight) < 6 else 2)
    return math.copysign(max(float(figure.log10(Context(Emax=MAX_EMAX))), _JUST_OVER_ONE), weight)
