"""Intervals and standard errors cover the truth, on the models most likely to break them."""

import itertools
import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln

import bayesnet_odds as bo


def counted_case(rates, size, pseudo=None, constants=None):
    """Independent findings, each with its rates under H and under not H."""
    nodes = [
        bo.Node(
            f"E{i}",
            parents="H",
            table={"H=yes": a, "else": b},
            sample_size=size,
            pseudo_count=pseudo,
        )
        for i, (a, b) in enumerate(rates)
    ]
    network = bo.Network([bo.Node("H", table=0.5), *nodes], constants)
    return bo.Case(network, "H=yes", evidence={node.name: "yes" for node in nodes})


def from_counts(rates, size, pseudo):
    def study(rng):
        seen = (rng.binomial(size, rates) + pseudo) / (size + 2 * pseudo)
        return counted_case(seen.tolist(), size, pseudo or None)

    return study, sum(math.log10(a / b) for a, b in rates)


def with_a_constant(rate, size):
    def study(rng):
        rows = [(rng.binomial(size, 0.7) / size, "k") for _ in range(2)]
        return counted_case(rows, size, constants={"k": rng.binomial(size, rate) / size})

    return study, 2 * math.log10(0.7 / rate)


def with_many_states(states, size):
    """One common state and many rare ones, of which the finding is the first."""
    rows = np.array([[0.5, *[0.5 / (states - 1)] * (states - 1)], [1 / states] * states])

    def study(rng):
        table = (rng.multinomial(size, rows) + 1) / (size + states)
        names = [f"s{i}" for i in range(states)]
        node = bo.Node(
            "E", states=names, parents="H", table=table, sample_size=size, pseudo_count=1
        )
        return bo.Case(bo.Network([bo.Node("H"), node]), "H=yes", evidence={"E": "s0"})

    return study, math.log10(0.5 * states)


STUDIES = {
    "mild": from_counts([(0.7, 0.2)], 100, 0),
    "one in a million": from_counts([(0.9, 1e-6)], 1000, 0),
    "one in a million, smoothed": from_counts([(0.9, 1e-6)], 1000, 1),
    "one expected": from_counts([(0.6, 0.05)], 20, 0),
    "both rare": from_counts([(0.04, 0.01)], 50, 1),
    "tiny sample": from_counts([(0.8, 0.3)], 3, 1),
    "thirty small counts": from_counts([(0.6, 0.05)] * 30, 100, 1),
    "rare on both sides": from_counts([(0.5, 0.002), (0.01, 0.5)], 50, 1),
    "constant": with_a_constant(0.03, 40),
    "fifty states": with_many_states(50, 60),
}


def interval_coverage(name, repeats):
    (study, truth), rng = STUDIES[name], np.random.default_rng(0)
    found = [bo.uncertainty(study(rng), draws=400, seed=seed) for seed in range(repeats)]
    return np.mean([each.low <= truth <= each.high for each in found])


@pytest.mark.parametrize("name", STUDIES)
def test_a_90_percent_interval_covers(name):
    assert interval_coverage(name, 100) >= 0.83


def test_a_number_too_small_for_its_sample_is_named_and_not_trusted():
    found = bo.uncertainty(counted_case([(0.9, 1e-6)], 1000), draws=20_000)
    # With none in 1,000, the mid-p upper limit of the rate is ln(10) / 1,000.
    assert 10**found.low == pytest.approx(0.9 * 1000 / math.log(10), rel=0.05)
    assert 900_000 <= 10**found.high < 1_000_000
    assert "E0=yes in the else row (1e-06, on a sample of 1,000)" in found.notes[1]
    constant = bo.uncertainty(counted_case([(0.9, "k")], 1000, constants={"k": 1e-6}))
    assert "sample: the constant k (1e-06, on a sample of 1,000)." in constant.notes[-1]
    assert len(bo.uncertainty(counted_case([(0.9, 0.001)], 1000)).notes) == 1


@pytest.mark.parametrize("pseudo", [0, 1])
def test_a_state_that_fit_never_saw_leaves_one_end_open(pseudo):
    rows = [("yes", "yes")] * 15 + [("yes", "no")] * 5 + [("no", "no")] * 20
    graph = counted_case([(0.5, 0.5)], 1).network
    network = bo.fit(graph, pd.DataFrame(rows, columns=["H", "E0"]), pseudo)
    found = bo.uncertainty(bo.Case(network, "H=yes", evidence={"E0": "yes"}))
    assert 5 < 10**found.low < 8
    assert found.high == found.steps[0].high == math.inf
    assert "none in a sample of 20" in found.notes[1]
    assert re.search(r"is from ×[\d.]+, with no limit towards H1", " ".join(str(found).split()))


def reports_of_one_source(kinds):
    """A case with `count` reports of each kind, and the exact share of one report of each.

    A kind is (count, P(report | source), P(report | no source)).
    """
    rows = [{"S=yes": a, "else": b} for count, a, b in kinds for _ in range(count)]
    nodes = [bo.Node(f"E{i}", parents="S", table=row) for i, row in enumerate(rows)]
    source = bo.Node("S", parents="H", table={"H=yes": 0.9, "else": 0.001})
    network = bo.Network([bo.Node("H"), source, *nodes])
    case = bo.Case(network, "H=yes", evidence={node.name: "yes" for node in nodes})
    counts = np.array([kind[0] for kind in kinds])
    logs = np.array([math.log(a / b) for _, a, b in kinds])

    def weight(x):
        h1, h2 = (np.logaddexp(math.log(p) + x, math.log1p(-p)) for p in (0.9, 0.001))
        return (h1 - h2) / math.log(10)

    def log_choose(n, k):
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    shares = []
    for kind, log in enumerate(logs):
        others = counts - (np.arange(len(kinds)) == kind)
        before = np.array(list(itertools.product(*map(range, others + 1))))
        ways = log_choose(others, before).sum(axis=1) - log_choose(others.sum(), before.sum(axis=1))
        gains = weight(before @ logs + log) - weight(before @ logs)
        shares.append(np.exp(ways) @ gains / len(rows))
    return case, np.repeat(shares, counts)


def keys_and_locks(pairs):
    """Each pair reports on one source, and neither of the two says anything without the other."""
    nodes = [bo.Node("H"), bo.Node("S", parents="H", table={"H=yes": 0.9, "else": 0.001})]
    for i in range(pairs):
        table = np.array([[[0.99, 0.01], [0.01, 0.99]], [[0.01, 0.99], [0.99, 0.01]]])
        nodes += [
            bo.Node(f"K{i}", table=0.5),
            bo.Node(f"L{i}", parents=["S", f"K{i}"], table=table),
        ]
    case = bo.Case(bo.Network(nodes), "H=yes", evidence={node.name: "yes" for node in nodes[2:]})
    odds = 99.0**pairs
    total = math.log10((0.9 * odds + 0.1) / (0.001 * odds + 0.999))
    return case, np.full(2 * pairs, total / (2 * pairs))


CLUSTERS = {
    "unlike": lambda n: reports_of_one_source([(n // 3, 0.9, b) for b in (0.01, 0.1, 0.6)]),
    "one decisive, many weak": lambda n: reports_of_one_source(
        [(1, 0.9, 1e-9), (n - 1, 0.5, 0.49)]
    ),
    "one against many": lambda n: reports_of_one_source([(1, 1e-9, 0.9), (n - 1, 0.9, 0.01)]),
    "one weak, many strong": lambda n: reports_of_one_source([(1, 0.5, 0.4), (n - 1, 0.9, 1e-4)]),
    "for and against": lambda n: reports_of_one_source([(n // 2, 0.9, 0.1), (n // 2, 0.1, 0.9)]),
    "pairs": lambda n: keys_and_locks(n // 2),
}


def misses(case, exact, seed):
    """Return how many standard errors each share is off."""
    found = bo.shapley(case, seed=seed)
    shares, errors = (np.array(list(d.values())) for d in (found.weights, found.standard_errors))
    assert shares.sum() == pytest.approx(exact.sum(), abs=1e-9)
    return np.abs(shares - exact) / errors


@pytest.mark.parametrize("name", CLUSTERS)
def test_the_standard_errors_of_shares_cover(name):
    off = misses(*CLUSTERS[name](48), seed=0)
    assert np.mean(off < 2) >= 0.9
    assert off.max() < 5


def test_many_like_findings_get_equal_shares():
    case, exact = reports_of_one_source([(120, 0.9, 0.1)])
    found = bo.shapley(case)
    assert list(found.weights.values()) == pytest.approx(exact, abs=1e-12)
    assert max(found.standard_errors.values()) < 1e-9
