"""Draws against the full joint table, closed forms and plain integrals."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import bayesnet_odds as bo
from bayesnet_odds.analyses.simulate import simulate
from bayesnet_odds.inference.simulation import simulator_of
from tests.clinic import Clinic
from tests.models import EXAMPLES, burglary, every_kind, hidden_chain, illness
from tests.oracle import holds, likelihood, possible_puzzles

RARE = 1e-5  # the p-value below which draws count as wrong


def assert_share(hits, expected):
    assert stats.binomtest(int(hits.sum()), len(hits), expected).pvalue > RARE, hits.mean()


def assert_follows(values, distribution):
    assert stats.kstest(values, distribution.cdf).pvalue > RARE


@pytest.mark.parametrize("tiny", [0, 0.3])
def test_whole_rows_follow_the_joint_table_under_a_hypothesis(tiny):
    for puzzle in possible_puzzles(30, tiny=tiny, most_nodes=6):
        case, findings = puzzle.case(), {**puzzle.given, **puzzle.evidence}
        masses = {
            tuple(puzzle.states[n].index(state) for n, state in world.items()): mass
            * math.prod(likelihood(finding, world[n]) for n, finding in findings.items())
            for world, mass in puzzle.worlds
            if holds(puzzle.h1, world)
        }
        if not (total := sum(masses.values())):
            with pytest.raises(bo.ImpossibleEvidenceError, match="nothing can be drawn under"):
                simulator_of(case, case.h1)
            continue
        drawn = simulator_of(case, case.h1).draw(4000, np.random.default_rng(0))
        seen = Counter(zip(*(drawn[name].tolist() for name in puzzle.states), strict=True))
        assert all(masses.get(world) for world in seen)
        counts, shares = np.array([(seen[w], float(m / total)) for w, m in masses.items()]).T
        tails = stats.binom.cdf(counts, 4000, shares), stats.binom.sf(counts - 1, 4000, shares)
        assert np.min(tails) > RARE / 10


def test_findings_whose_probability_underflows():
    case = hidden_chain(1500)
    later = np.ones(2)
    for _ in range(1499):
        later = np.array([[0.9, 0.1], [0.2, 0.8]]) @ (later * [0.6, 0.3])
        later /= later.sum()
    first = later * [0.3 * 0.6, 0.7 * 0.3]
    assert_share(simulate(case, 1000)["X0"] == "yes", first[0] / first.sum())


def test_noisy_nodes_that_are_split_and_rearranged():
    clinic = Clinic.drawn(12, 30, (3, 6))
    findings = clinic.patient(5, 12)
    drawn = simulate(bo.Case(clinic.network(), evidence=findings), 20_000)
    total = clinic.plain_sum(findings)
    for disease in clinic.priors:
        assert_share(drawn[disease] == "yes", clinic.plain_sum(findings, disease) / total)
    for name in clinic.leaks:
        expected = float(findings.get(name) == "yes")
        if name not in findings:
            expected = clinic.plain_sum({**findings, name: "yes"}) / total
        assert_share(drawn[name] == "yes", expected)


def test_a_parameter_is_a_number_from_its_posterior():
    drawn = simulate(case := every_kind(), 20_000)
    is_h1 = drawn["H"] == "yes"
    assert_share(is_h1, bo.decompose(case).posterior)
    assert_follows(drawn["Rate"][is_h1], stats.beta(13, 11))
    assert drawn["Rate"][is_h1].is_unique
    assert set(drawn["Rate"][~is_h1]) == {0.3}
    assert (set(drawn["Count"]), set(drawn["Level"]), set(drawn["Tip"])) == ({11}, {1.5}, {"yes"})


@pytest.mark.parametrize(
    ("prior", "use", "reading", "posterior"),
    [
        ("normal(0, 1)", "normal(T, 1)", 200, stats.norm(100, 0.5**0.5)),
        ("beta(0.5, 0.5)", "binomial(10, T)", 0, stats.beta(0.5, 10.5)),
        ("gamma(2, 1)", "poisson(T)", 3, stats.gamma(5, scale=0.5)),
    ],
)
def test_a_second_measurement_of_a_parameter(prior, use, reading, posterior):
    nodes = [
        bo.Node("T", parameter=prior),
        bo.Node("First", parents="T", measurement=use),
        bo.Node("Close", parents="T", measurement="normal(T, 1e-12)"),
    ]
    drawn = simulate(bo.Case(bo.Network(nodes), evidence={"First": reading}), 20_000)
    assert_follows(drawn["Close"], posterior)


def test_linked_measurements_above_and_below_a_reading():
    nodes = [
        bo.Node("H", table=0.5),
        bo.Node(
            "A", parents="H", measurement={"H=yes": "lognormal(1, 1)", "else": "lognormal(0, 1)"}
        ),
        bo.Node("B", parents="A", measurement="normal(2 * log(A), 1)"),
        bo.Node("C", parents=["A", "B"], measurement="normal(B - log(A), 0.5)"),
    ]
    drawn = simulate(bo.Case(bo.Network(nodes), evidence={"B": 3}), 20_000)
    one, zero = stats.norm.pdf(3, [2, 0], 5**0.5)
    assert_share(drawn["H"] == "yes", one / (one + zero))
    own = drawn[drawn["H"] == "yes"]
    assert_follows(np.log(own["A"]), stats.norm(1.4, 0.2**0.5))
    assert_follows(own["C"], stats.norm(1.6, 0.45**0.5))


@pytest.mark.parametrize(("evidence", "a"), [({}, 2), ({"A": "yes"}, 3)])
@pytest.mark.parametrize("formula", ["rate", "sqrt(rate)"])
def test_a_counted_constant_is_shared_within_a_row(evidence, a, formula):
    nodes = [bo.Node("A", table="rate"), *(bo.Node(name, table=formula) for name in "BC")]
    network = bo.Network(nodes, {"rate": {"counts": {"yes": 1, "no": 2}}})
    drawn = simulate(bo.Case(network, evidence=evidence), 20_000)
    power = 2 if formula == "rate" else 1
    both, _ = integrate.quad(lambda x: x**power * stats.beta.pdf(x, a, 3), 0, 1)
    assert_share((drawn["B"] == "yes") & (drawn["C"] == "yes"), both)


def test_a_measurement_of_a_counted_constant():
    nodes = [bo.Node("A", table="rate"), bo.Node("M", measurement="normal(10 * rate, 1e-9)")]
    network = bo.Network(nodes, {"rate": {"counts": {"yes": 1, "no": 2}}})
    drawn = simulate(network, 10_000)
    assert_follows(drawn["M"][drawn["A"] == "yes"] / 10, stats.beta(3, 3))
    with pytest.raises(bo.CaseError, match="M cannot be drawn exactly"):
        simulate(bo.Case(network, evidence={"A": "yes"}), 1)


def test_prior_odds_count_and_a_missing_prior_is_refused():
    case = bo.Case(illness(None), "Illness=flu", "Illness=cold", evidence={"Fever": "yes"})
    with pytest.raises(bo.CaseError, match="Illness has no table"):
        simulate(case, 1)
    assert set(simulate(case.observe("Illness", "cold"), 9)["Illness"]) == {"cold"}
    test = bo.Node("Test", parents="Ill", table={"Ill=yes": 0.9, "else": 0.1})
    case = bo.Case(bo.Network([bo.Node("Ill"), test]), "Ill=yes", evidence={"Test": "yes"})
    assert_share(simulate(case.replace(prior_odds="1:3"), 5000)["Ill"] == "yes", 0.75)
    with pytest.raises(bo.CaseError, match="leaves the probability of H1 open"):
        simulate(case.replace(prior_odds="unknown"), 1)
    settled = case.replace(prior_odds="unknown", given={"Ill": "no"})
    assert set(simulate(settled, 9)["Ill"]) == {"no"}


def test_seeds_sizes_and_what_cannot_be_drawn():
    case = burglary()
    assert simulate(case, 50).equals(simulate(case, 50))
    assert not simulate(case, 50).equals(simulate(case, 50, seed=1))
    assert simulate(case, 0).shape == (0, 5)
    with pytest.raises(bo.CaseError, match="number of rows"):
        simulate(case, -1)
    with pytest.warns(bo.DataWarning, match="No column for Tip"):
        assert "Tip" not in simulate(every_kind().network, 5)
    with pytest.raises(bo.ImpossibleEvidenceError, match="A=yes cannot be true"):
        simulate(bo.Case(bo.Network([bo.Node("A", table=0)]), evidence={"A": "yes"}), 1)


@pytest.mark.parametrize(("name", "read"), [("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet)])
def test_the_command_writes_the_same_rows(run, tmp_path, name, read):
    words = "simulate", EXAMPLES / "burglary.yaml", "--rows", 40, "-o", tmp_path / name
    assert "Drew 40 rows, given 2 findings" in run(*words, "--seed", 3).output
    expected = simulate(burglary(), 40, seed=3)
    assert read(tmp_path / name).to_numpy().tolist() == expected.to_numpy().tolist()
    run(*words, "--no-evidence")
    assert "no" in set(read(tmp_path / name)["JohnCalls"])
