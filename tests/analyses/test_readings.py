"""Measurements as candidates, against closed forms of their densities on a fine grid."""

import math

import numpy as np
import pytest
from scipy import stats

import bayesnet_odds as bo

ACTIONS = {"treat": {"H=yes": -5, "else": -3}, "wait": {"H=yes": -30, "else": 0}}


def line(low, high, to_reading=None):
    """The middles and widths of a million cells, which may be even on another scale."""
    edges = np.linspace(low, high, 1_000_001)
    ends, middles = (to_reading or np.array)(edges), (edges[1:] + edges[:-1]) / 2
    return (to_reading or np.array)(middles), np.diff(ends)


def check(nodes, logs, widths, evidence=None, so_far=(1, 1), constants=None):
    """`logs` has ln of X's density under H and not H; `so_far`, that of the evidence."""
    tip = bo.Node("Tip", parents="H", likelihood={"H=yes": 2, "else": 1})
    network = bo.Network([bo.Node("H", table=0.1), tip, *nodes], constants)
    case = bo.Case(network, "H=yes", evidence={"Tip": "yes", **(evidence or {})}, actions=ACTIONS)
    (found,) = bo.next_evidence(case, "X").candidates
    now = math.log10(2 * so_far[0] / so_far[1])
    shares = np.array([0.2, 0.9]) * so_far
    shares /= shares.sum()
    logs = np.array(logs)
    masses = np.exp(logs) * widths
    joint, utilities = masses * shares[:, None], np.array([[-5, -3], [-30, 0]])
    with np.errstate(all="ignore"):
        weights = (logs[0] - logs[1]) / math.log(10)
        bits = np.where(joint > 0, joint * np.log2(masses / joint.sum(axis=0)), 0).sum()
        expected = np.where(masses > 0, masses * weights, 0).sum(axis=1)
    value = (utilities @ joint).max(axis=0).sum() - (utilities @ shares).max()
    numbers = found.information, found.expected_h1, found.expected_h2, found.value
    assert numbers == pytest.approx((bits, *expected, value), rel=1e-6, abs=1e-6)
    reversal = joint.sum(axis=0)[np.sign(now) * (now + weights) < -1e-9].sum()
    assert found.reversal == pytest.approx(reversal, abs=2e-5)  # as near as the grid can tell
    assert found.outcomes == ()


def rows(first, second):
    return {"H=yes": first, "else": second}


@pytest.mark.parametrize(
    ("written", "first", "second", "grid"),
    [
        (("normal(2, 1)", "normal(0, 2)"), stats.norm(2), stats.norm(0, 2), (-20, 20)),
        (
            ("normal(1e6, 0.001)", "normal(1e6, 100)"),
            stats.norm(1e6, 0.001),
            stats.norm(1e6, 100),
            (-15, 15, lambda t: 1e6 + np.sinh(t) / 1000),
        ),
        (
            ("lognormal(1, 3)", "gamma(0.5, 2)"),
            stats.lognorm(3, 0, math.e),
            stats.gamma(0.5, 0, 0.5),
            (-50, 35, np.exp),
        ),
        (("beta(0.6, 2)", "uniform(0, 0.5)"), stats.beta(0.6, 2), stats.uniform(0, 0.5), (0, 1)),
    ],
)
def test_densities(written, first, second, grid):
    x, widths = line(*grid)
    if grid == (0, 1):
        x, widths = line(-30, 30, lambda t: 1 / (1 + np.exp(-t)))
    node = bo.Node("X", parents="H", measurement=rows(*written))
    check([node], [first.logpdf(x), second.logpdf(x)], widths)


def test_counts():
    x = np.arange(3000)
    node = bo.Node("X", parents="H", measurement=rows("poisson(1040)", "poisson(1000)"))
    check([node], [stats.poisson.logpmf(x, mean) for mean in (1040, 1000)], 1)


def test_a_count_with_a_parameter_that_was_measured_before():
    x = np.arange(41)
    nodes = [
        bo.Node("Rate", parents="H", parameter=rows("beta(2, 2)", 0.3)),
        bo.Node("Y", parents="Rate", measurement="binomial(10, Rate)"),
        bo.Node("X", parents="Rate", measurement="binomial(40, Rate)"),
    ]
    logs = stats.betabinom.logpmf(x, 40, 8, 6), stats.binom.logpmf(x, 40, 0.3)
    check(nodes, logs, 1, {"Y": 6}, (stats.betabinom.pmf(6, 10, 2, 2), stats.binom.pmf(6, 10, 0.3)))


def test_a_constant_with_counts_is_integrated_out():
    constants, x = {"rate": {"counts": {"yes": 1, "no": 0}}}, np.arange(501)
    node = bo.Node("X", parents="H", measurement=rows("binomial(500, rate)", "binomial(500, 0.3)"))
    logs = stats.betabinom.logpmf(x, 500, 2, 1), stats.binom.logpmf(x, 500, 0.3)
    check([node], logs, 1, constants=constants)
    node = bo.Node("X", parents="H", measurement=rows("normal(4 * rate, 1)", "normal(0, 1)"))
    (x, widths), normal = line(-8, 11), stats.norm
    between = np.where(x < 2, normal.cdf(x) - normal.cdf(x - 4), normal.sf(x - 4) - normal.sf(x))
    density = (x * between + normal.pdf(x) - normal.pdf(x - 4)) / 8
    check([node], [np.log(density), normal.logpdf(x)], widths, constants=constants)


def test_a_density_with_a_parameter_that_was_measured_before():
    x, widths = line(-15, 15)
    nodes = [
        bo.Node("Mean", parents="H", parameter=rows("normal(0, 30)", 0)),
        *[bo.Node(name, parents="Mean", measurement="normal(Mean, 1)") for name in "XY"],
    ]
    logs = stats.norm.logpdf(x, 2 * 900 / 901, math.sqrt(1 + 900 / 901)), stats.norm.logpdf(x)
    check(nodes, logs, widths, {"Y": 2}, (stats.norm.pdf(2, 0, math.sqrt(901)), stats.norm.pdf(2)))


@pytest.mark.parametrize(("reading", "sd"), [(1, 1), (60, 0.01)])
def test_a_linked_measurement_whose_child_was_read(reading, sd):
    """The second reading puts X in a narrow peak, far from where it would have been."""
    nodes = [
        bo.Node("X", parents="H", measurement=rows("normal(0.02, 1)", "normal(0, 1)")),
        bo.Node(
            "Y",
            parents=["X", "H"],
            measurement=rows(f"normal(2 * X + 0.01, {sd})", f"normal(2 * X, {sd})"),
        ),
    ]
    spread = 4 + sd**2
    surprises = np.array([reading - 0.05, reading])
    means, width = [0.02, 0] + 2 * surprises / spread, sd / math.sqrt(spread)
    x, widths = line(means[0] - 10 * width, means[0] + 10 * width)
    logs = [stats.norm.logpdf(x, mean, width) for mean in means]
    check(nodes, logs, widths, {"Y": reading}, stats.norm.pdf(surprises, 0, math.sqrt(spread)))


def test_a_reading_that_settles_it_is_worth_the_truth():
    level = bo.Node("X", parents="H", measurement=rows("normal(1e9, 1)", "normal(0, 1e-6)"))
    network = bo.Network([bo.Node("H", table=0.25, role="hypothesis"), level])
    (found,) = bo.next_evidence(bo.Case(network, actions=ACTIONS)).candidates
    entropy = stats.entropy([0.25, 0.75], base=2)
    assert (found.information, found.value) == pytest.approx((entropy, 0.75 * 3), abs=1e-6)


def test_what_cannot_be_integrated_is_named_and_not_guessed():
    # A hundredth of this lies nearer to 1 than a double can be.
    level = bo.Node("X", parents="H", measurement=rows("beta(0.1, 0.1)", "beta(1, 1)"))
    found = bo.next_evidence(bo.Case(bo.Network([bo.Node("H", table=0.5), level]), "H=yes"))
    assert (found.candidates, found.unranked) == ((), ("X",))
    assert "could not be integrated" in found.notes[0]
