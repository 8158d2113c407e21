"""Integrals and best fits, against closed forms."""

import math
import random

import numpy as np
import pytest
from scipy.special import betaln, gammaln

import bayesnet_odds as bo
from tests.models import EXAMPLES, burglary
from tests.shared import CASES, OWN_ANSWERS

LN10 = math.log(10)


def case_of(prior, other, uses, **more):
    """H=yes has `prior`, H=no has `other`, and there is a reading for each (use, x)."""
    unknown = bo.Node("T", parents="H", parameter={"H=yes": prior, "else": other})
    leaves = [bo.Node(f"X{i}", parents="T", measurement=use) for i, (use, _) in enumerate(uses)]
    evidence = {f"X{i}": x for i, (_, x) in enumerate(uses)}
    network = bo.Network([bo.Node("H", table=0.5), unknown, *leaves])
    return bo.Case(network, "H=yes", evidence=evidence, **more)


def right(ln):
    return pytest.approx(ln / LN10, abs=2e-7)


def log_normal(x, mean, variance):
    return -((x - mean) ** 2) / (2 * variance) - math.log(2 * math.pi * variance) / 2


def test_normal_normal_from_narrow_peaks_to_far_tails():
    rng = random.Random(0)
    for _ in range(40):
        mean, width = rng.uniform(-5, 5), 10 ** rng.uniform(-3, 3)
        truth = mean + width * rng.choice([0, 1, -8, 60]) * rng.random()
        sds = [width * 10 ** rng.uniform(-6, 1) for _ in range(rng.randint(1, 3))]
        uses = [(f"normal(T, {sd!r})", rng.gauss(truth, sd * rng.choice([1, 30]))) for sd in sds]
        result = bo.decompose(case_of(f"normal({mean!r}, {width!r})", truth, uses))
        variance = width**2
        for step, sd, (_, x) in zip(result.steps, sds, uses, strict=True):
            assert step.log10_p_h1 == right(log_normal(x, mean, variance + sd**2))
            mean += (x - mean) * variance / (variance + sd**2)
            variance = 1 / (1 / variance + 1 / sd**2)


@pytest.mark.parametrize(("a", "b"), [(0.001, 0.001), (0.5, 2), (3, 1), (2000, 10), (2, 1e6)])
@pytest.mark.parametrize("counts", [[0], [3, 0], [250_000, 251_000]])
def test_gamma_poisson(a, b, counts):
    result = bo.decompose(case_of(f"gamma({a}, {b})", 1, [("poisson(T)", k) for k in counts]))
    total = a + sum(counts)
    ln = gammaln(total) - gammaln(a) + a * math.log(b) - total * math.log(b + len(counts))
    assert result.log10_likelihood_h1 == right(ln - sum(gammaln(k + 1) for k in counts))


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.5, 0.5), (0.05, 3), (1000, 1000), (40, 0.3)])
@pytest.mark.parametrize(
    ("k", "n"), [(0, 10), (10, 10), (0, 10**7), (3, 10**7), (51 * 10**5, 10**7)]
)
def test_beta_binomial(a, b, k, n):
    result = bo.decompose(case_of(f"beta({a}, {b})", 0.5, [(f"binomial({n}, T)", k)]))
    assert result.weight == right(betaln(a + k, b + n - k) - betaln(a, b) + n * math.log(2))


@pytest.mark.parametrize(
    ("prior", "use", "x", "density"),
    [
        ("uniform(0, 10)", "uniform(0, T)", math.pi, math.log(10 / math.pi) / 10),
        ("gamma(0.5, 2)", "exponential(T)", 1e6, 0.5 * 2**0.5 / (2 + 1e6) ** 1.5),
        ("normal(0, 3)", "lognormal(T, 4)", 1e9, math.exp(log_normal(math.log(1e9), 0, 25)) / 1e9),
        ("lognormal(0, 6)", "uniform(0, T)", 1, math.exp(18) * math.erfc(6 / 2**0.5) / 2),
    ],
)
def test_jumps_and_heavy_tails(prior, use, x, density):
    result = bo.decompose(case_of(prior, 5, [(use, x)]))
    assert result.log10_likelihood_h1 == right(math.log(density))


def test_a_narrow_peak_does_not_hide_under_a_wide_one():
    rows = {"Sharp=yes": "normal(T, 1e-5)", "else": "normal(T, 3)"}
    leaves = [bo.Node(name, parents=["Sharp", "T"], measurement=rows) for name in "AB"]
    unknown = bo.Node("T", parents="H", parameter={"H=yes": "normal(0, 4)", "else": 0})
    network = bo.Network([bo.Node("H", table=0.5), bo.Node("Sharp", table=0.01), unknown, *leaves])
    a, b = 1.2345, 1.23453
    result = bo.decompose(bo.Case(network, "H=yes", evidence={"A": a, "B": b}))
    parts = [
        share * math.exp(log_normal(a - b, 0, 2 * v) + log_normal((a + b) / 2, 0, 16 + v / 2))
        for share, v in ((0.01, 1e-10), (0.99, 9))
    ]
    assert result.log10_likelihood_h1 == right(math.log(sum(parts)))


def test_an_integral_that_cannot_be_trusted_is_refused():
    with pytest.raises(bo.CaseError, match="T cannot be integrated"):
        bo.decompose(case_of("normal(0, 1)", 1, [("normal(T, 1e-16)", 1.1)]))


def test_readings_that_share_a_parameter_interact_through_it():
    found = bo.diagnose(case_of("beta(1, 1)", 0.5, [("binomial(9, T)", 9)] * 2))
    assert found.pairs[0].through == ["T"]
    assert found.pairs[0].interaction == right(math.log(100 / 19))


def test_the_coin():
    found = bo.occam(bo.read_case(EXAMPLES / "coin.yaml"))
    best = 140 * math.log(0.56) + 110 * math.log(0.44) + 250 * math.log(2)
    assert (found.best_fit_weight, found.notes) == (right(best), ())
    assert found.best_fit == {"h1": {"Bias": pytest.approx(0.56, abs=1e-6)}, "h2": {"Bias": 0.5}}
    assert found.weight == pytest.approx(
        found.best_fit_weight + found.penalty_h1 - found.penalty_h2
    )
    assert found.widths[0.25] == right(betaln(156, 126) - betaln(16, 16) + 250 * math.log(2))


@pytest.mark.parametrize("name", ["published/euro_coin.yaml", "published/lindley.yaml"])
def test_the_reference_best_fits(name):
    found = bo.occam(bo.read_case(CASES / name))
    assert found.best_fit_weight == pytest.approx(OWN_ANSWERS[name]["best_fit_weight"], abs=1e-7)


def test_a_best_fit_keeps_within_its_prior_and_respects_the_background():
    case = case_of("uniform(0, 2)", "normal(0, 1)", [("normal(T, 1)", x) for x in (3, 7, 40)])
    found = bo.occam(case.without("X2").replace(given={"X2": 40}))
    assert [found.best_fit[h]["T"] for h in ("h1", "h2")] == pytest.approx([2, 5], abs=1e-4)
    assert found.best_fit_weight == right(-(1 + 25) / 2 + (4 + 4) / 2)


def test_a_best_fit_still_sums_the_discrete_nodes():
    rows = {"Swapped=yes": "normal(0, 1)", "else": "normal(T, 1)"}
    nodes = [
        *[bo.Node("H", table=0.5), bo.Node("Swapped", table=0.25)],
        bo.Node("T", parents="H", parameter={"H=yes": "normal(0, 9)", "else": 0}),
        bo.Node("X", parents=["Swapped", "T"], measurement=rows),
    ]
    found = bo.occam(bo.Case(bo.Network(nodes), "H=yes", evidence={"X": 2}))
    assert found.best_fit_weight == right(math.log(0.25 + 0.75 * math.exp(2)))


def tied(readings, share):
    """Each mean has one reading, which measures it only if a hidden switch is on."""
    nodes = [bo.Node("H", table=0.5), bo.Node("On", table=share)]
    for i in range(len(readings)):
        rows = {"On=yes": f"normal(T{i}, 0.01)", "else": f"normal(T{i}, 1)"}
        prior = {"H=yes": "normal(0, 3)", "else": 0}
        nodes.append(bo.Node(f"T{i}", parents="H", parameter=prior))
        nodes.append(bo.Node(f"X{i}", parents=["On", f"T{i}"], measurement=rows))
        other = {"On=yes": "normal(0, 1)", "else": f"normal(T{i}, 1)"}
        nodes.append(bo.Node(f"Y{i}", parents=["On", f"T{i}"], measurement=other))
    evidence = {f"X{i}": x for i, x in enumerate(readings)}
    evidence |= {f"Y{i}": 0 for i in range(len(readings))}
    return bo.Case(bo.Network(nodes), "H=yes", evidence=evidence)


@pytest.mark.parametrize("readings", [(6, -7), (6, -7, 5), (5, 6, -7, 8)])
def test_tied_parameters_reach_the_higher_of_two_peaks(readings):
    """From the priors' centres, no mean alone gains by moving to where all of them should be."""
    found = bo.occam(tied(readings, 0.5))
    peak = len(readings) * (log_normal(0, 0, 1e-4) + log_normal(0, 0, 1))
    assert found.log10_best_likelihoods[0] == right(math.log(0.5) + peak)
    assert list(found.best_fit["h1"].values()) == pytest.approx(readings, abs=1e-5)
    assert ("not proven highest" in str(found)) == (len(readings) > 2)


def test_a_mixture_of_two_means_against_a_plain_grid():
    rng, means = np.random.default_rng(0), np.linspace(-10, 10, 801)
    for _ in range(6):
        xs, shares = rng.uniform(-9, 9, 5).round(2), rng.uniform(0.05, 0.95, 5)
        prior = {"H=yes": "uniform(-10, 10)", "else": 0}
        nodes = [bo.Node("H", table=0.5), *[bo.Node(n, parents="H", parameter=prior) for n in "AB"]]
        logs = np.zeros((len(means), len(means)))
        for i, (x, share) in enumerate(zip(xs, shares, strict=True)):
            nodes.append(bo.Node(f"Z{i}", table=share))
            for name, state in (("A", "yes"), ("B", "no")):
                rows = {f"Z{i}={state}": f"normal({name}, 1)", "else": "uniform(-10, 10)"}
                nodes.append(bo.Node(f"{name}{i}", parents=[f"Z{i}", name], measurement=rows))
            near = np.exp(log_normal(x, means, 1)) / 20
            logs += np.log(share * near[:, None] + (1 - share) * near)
        evidence = {f"{name}{i}": x for i, x in enumerate(xs) for name in "AB"}
        found = bo.occam(bo.Case(bo.Network(nodes), "H=yes", evidence=evidence))
        assert -1e-9 < found.log10_best_likelihoods[0] * LN10 - logs.max() < 1e-3


def test_independent_parameters_need_no_caveat():
    case = tied((1, 2, 3), 0.5)
    found = bo.occam(case.replace(given={"On": "no"}))
    assert list(found.best_fit["h1"].values()) == pytest.approx([0.5, 1, 1.5], abs=1e-5)
    assert "proven" not in str(found)


def test_a_likelihood_with_no_bound_has_no_best_fit():
    found = bo.occam(case_of("gamma(3, 1)", 1, [("normal(5, T)", 5)]))
    assert found.best_fit_weight == math.inf
    assert "without bound" in str(found)


def test_occam_needs_a_parameter():
    with pytest.raises(bo.CaseError, match="no parameter"):
        bo.occam(burglary())
