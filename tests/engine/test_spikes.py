"""An integral over a counted constant does not step over a narrow spike."""

import math

import pytest

import bayesnet_odds as bo

RATE = {"p": {"counts": {"yes": 0, "no": 2}}}  # whose density is 3 (1 - p)²
AT_THE_SPIKE = 3 * 0.7**2


def chance(formula, constants=RATE):
    found = bo.Node("Found", parents="H", table={"H=yes": formula, "else": 1})
    network = bo.Network([bo.Node("H"), found], constants)
    return bo.decompose(bo.Case(network, "H=yes", evidence={"Found": "yes"})).bayes_factor


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1e-5 + 0.5 * max(0, 1 - abs(p - 0.3) * 1e5)", 1e-5 + 0.5e-5 * AT_THE_SPIKE),
        ("max(0, 1e-4 - abs(p - 0.3))", 1e-8 * AT_THE_SPIKE),
        ("max(0, min(p - 0.29999, 0.30001 - p))", 1e-10 * AT_THE_SPIKE),
        ("exp(-1e8 * (p * p - 0.6 * p + 0.09)) / 2", math.pi**0.5 * 0.5e-4 * AT_THE_SPIKE),
        ("1e-9 + exp(-1e8 * p) / 2", 1e-9 + 1.5e-8),
    ],
)
def test_a_spike_has_its_area(formula, expected):
    assert chance(formula) == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_precise_reading_is_found_beside_a_broad_one():
    works = bo.Node("Works", parents="H", table={"H=yes": 0.5, "else": 0})
    rows = {"Works=yes": "normal(p, 0.00001)", "else": "uniform(0, 1)"}
    network = bo.Network(
        [bo.Node("H"), works, bo.Node("X", parents="Works", measurement=rows)], RATE
    )
    result = bo.decompose(bo.Case(network, "H=yes", evidence={"X": 0.3}))
    assert result.bayes_factor == pytest.approx(0.5 + 0.5 * AT_THE_SPIKE, rel=1e-6)


def test_a_spike_that_moves_with_another_unknown_is_refused():
    constants = RATE | {"q": {"counts": {"yes": 3, "no": 3}}}
    with pytest.raises(bo.CaseError, match="Found changes too suddenly with p"):
        chance("max(0, 1 - abs(p - q) * 1e5)", constants)
