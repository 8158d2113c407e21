"""A printed factor lies in the band that is printed with it."""

import math
import re

import pytest

import bayesnet_odds as bo
from tests.models import star

# Each scale's bounds, and those that belong to the band below.
SCALES = [
    ("jeffreys", [3, 10, 30, 100], [100]),
    ("kass-raftery", [3, 20, 150], [150]),
    ("enfsi", [2, 10, 100, 1000, 10_000, 1_000_000], []),
    ({1.0025: "a", 7: "b", 12_345: "c", 2.5e9: "d"}, [1.0025, 7, 12_345, 2.5e9], []),
]
NUDGES = [0, *(sign * size for sign in (1, -1) for size in (4e-2, 4e-4, 3e-6, 5e-8))]


def weighed(factor, scale):
    return bo.decompose(star([(0.9, 0.9 / factor)], scale=scale))


@pytest.mark.parametrize(("scale", "bounds", "open_bounds"), SCALES)
def test_no_factor_is_rounded_across_a_bound(scale, bounds, open_bounds):
    for bound in bounds:
        for nudge in NUDGES:
            factor = 1 + (bound - 1) * (1 + nudge)
            text = " ".join(str(weighed(factor, scale)).split())
            for figure in re.search(r"×(\S+).* is (.+?) times", text).groups():
                printed = float(
                    figure.replace(",", "").replace(" million", "e6").replace(" billion", "e9")
                )
                assert printed == pytest.approx(factor, rel=0.05)
                if bound in open_bounds:
                    assert (printed > bound) == (nudge > 0)
                else:
                    assert (printed >= bound) == (nudge >= 0)


@pytest.mark.parametrize(
    ("factor", "scale", "figure", "words"),
    [
        (999.6, "enfsi", "999.6", "moderately strong"),
        (1000, "enfsi", "1,000", "strong"),
        (1.01, "enfsi", "1.01", "none"),
        (2, "enfsi", "2.00", "weak"),
        (1e6, "enfsi", "1 million", "extremely strong"),
        (2.5e10, "enfsi", "25 billion", "extremely strong"),
        (3e17, "enfsi", "3.0 × 10¹⁷", "extremely strong"),
        (2.999, "jeffreys", "2.999", "anecdotal"),
        (100.04, "jeffreys", "100.04", "extremely strong"),
    ],
)
def test_the_verdict(factor, scale, figure, words):
    result = weighed(factor, scale)
    assert result.weight == pytest.approx(math.log10(factor))
    verdict = f"is {figure} times more probable under H1 than under H2: {words}."
    assert verdict in " ".join(str(result).split())
