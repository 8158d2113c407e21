"""Constants from counts are integrated out in every analysis. The answers are exact fractions."""

import itertools
import json
import math
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses import decompose, query
from bayesnet_odds.analyses.check import find_doubts
from bayesnet_odds.analyses.sensitivity import constants
from bayesnet_odds.analyses.verify.second_engine import pgmpy_weight
from bayesnet_odds.engine.integrals import unknowns
from tests.analyses import (
    test_against_oracle,
    test_credit,
    test_next_evidence,
    test_rank,
    test_score,
)
from tests.counted import counted_puzzles, moment
from tests.oracle import close, log10

PUZZLES = list(counted_puzzles(50))
STUDY = {"counts": {"yes": 0, "no": 20}, "label": "DNA arrives innocently"}


def swabs(rate=STUDY, count=3, under_h2="rate", **more):
    names = [f"S{i}" for i in range(count)]
    table = {"H=yes": 0.8, "else": under_h2}
    nodes = [bo.Node("H"), *(bo.Node(name, parents="H", table=table, **more) for name in names)]
    return bo.Case(bo.Network(nodes, {"rate": rate}), "H=yes", evidence=dict.fromkeys(names, "yes"))


@pytest.mark.parametrize("case", [swabs(), swabs("1/22", sample_size=22)])
def test_three_findings_that_share_1_in_22(case):
    assert bo.decompose(case).bayes_factor == pytest.approx(0.8**3 * 22 * 23 * 24 / 6, rel=1e-12)
    found = bo.diagnose(case)
    assert 10**found.naive_weight == pytest.approx(0.8**3 * 22**3)
    assert (found.clusters, found.pairs[0].through) == ([["S0", "S1", "S2"]], ["rate"])
    assert "No findings interact" not in str(found)


@pytest.mark.parametrize("name", ["shared_rate.yaml", "transfer.yaml"])
def test_the_worked_cases(name):
    folder = Path(__file__).parents[1] / "cases" / "language"
    wanted = json.loads((folder / "expected.json").read_text("utf-8"))[name]["total_weights"]
    steps = bo.decompose(bo.read_case(folder / name)).steps
    assert [step.total_weight for step in steps] == close(wanted)


def test_a_number_written_once_under_a_sample_size():
    found = bo.Node("Found", parents="H", table={"H=yes": 0.8, "else": "1/22"}, sample_size=22)
    swab = bo.Template("Swab", [found])
    items = [bo.Instance(name, swab) for name in "ABC"]
    case = bo.Case(bo.Network([bo.Node("H"), *items]), "H=yes", evidence={"*.Found": "yes"})
    wanted = moment([Fraction(88, 5), Fraction(22, 5)], [3, 0]) / moment([1, 21], [3, 0])
    assert bo.decompose(case).weight == close(log10(wanted))


def test_a_coarse_search_finds_the_same_ends_and_tipping_point(monkeypatch):
    fine = bo.sensitivity(swabs(), threshold=10).entries[0]
    monkeypatch.setattr(constants, "_MANY_AT_ONCE", math.inf)
    coarse = bo.sensitivity(swabs(), threshold=10).entries[0]
    assert [coarse.low, coarse.high, coarse.tipping] == close([fine.low, fine.high, fine.tipping])
    size = 22 * coarse.tipping
    assert 0.8**3 * 22 * 23 * 24 / (size * (size + 1) * (size + 2)) == pytest.approx(10)


def test_a_kept_plan_holds_no_points_of_an_earlier_network():
    for no, count in itertools.product((20, 200, 20), (30, 31)):
        found = bo.decompose(swabs({"counts": {"yes": 0, "no": no}}, count))
        assert found.weight == close(
            count * math.log10(0.8) - log10(moment([1, no + 1], [count, 0]))
        )


def test_validation_sets_the_average_against_independence():
    import pandas as pd

    data = pd.DataFrame({"H": ["yes", "no"], **{f"S{i}": ["yes", "yes"] for i in range(3)}})
    found = bo.validate(swabs(), data, "H")
    for scores, factor in ((found.network, 1036.288), (found.independence, 5451.776)):
        assert scores.cllr == pytest.approx((math.log2(1 + 1 / factor) + math.log2(1 + factor)) / 2)


def test_a_plain_value_gives_the_plug_in_figure():
    case = swabs()
    plain = case.replace(network=case.network.with_constants({"rate": "1/22"}))
    assert round(bo.decompose(plain).bayes_factor) == 5452


@pytest.mark.parametrize(
    ("module", "test", "arguments"),
    [
        (test_against_oracle, "test_the_total_is_the_same_in_any_order", ()),
        (test_against_oracle, "test_query_matches_the_full_joint", (0,)),
        (test_against_oracle, "test_query_reweighs_the_hypotheses_by_prior_odds", ()),
        (test_credit, "test_shares_are_the_mean_over_every_order", ()),
        (test_credit, "test_decisive_sets_are_the_smallest", (1,)),
        (test_credit, "test_the_strongest_order_takes_the_largest_factor_at_each_step", ()),
        (test_rank, "test_every_number_matches_the_full_joint", ()),
        (test_next_evidence, "test_each_number_matches_adding_the_outcome", ()),
        (test_next_evidence, "test_among_is_about_the_pattern_of_hypotheses_that_hold", ()),
        (test_score, "test_each_row_equals_its_decomposition", (0, None, None)),
    ],
)
def test_the_checks_of_each_analysis_hold_with_counts(monkeypatch, module, test, arguments):
    monkeypatch.setattr(module, "possible_puzzles", lambda count, **_: iter(PUZZLES[:count]))
    getattr(module, test)(*arguments)


@pytest.mark.parametrize("setting", [{}, {"_FEW_POINTS": 0}])
@pytest.mark.usefixtures("either_way")
def test_every_step_matches_the_moments_with_or_without_lumps(monkeypatch, setting):
    for name, value in setting.items():
        monkeypatch.setattr(unknowns, name, value)
    for puzzle in PUZZLES:
        test_against_oracle.check_chain(puzzle, bo.decompose(puzzle.case()))


def test_panels_match_the_moments(monkeypatch):
    monkeypatch.setattr(unknowns, "MOST_DEGREE", 1)
    for puzzle in PUZZLES[:12]:
        fixed = {"q": 0.5, "r": {"a": 0.25, "b": 0.25, "c": 0.5}}
        huge = Fraction(10**30)  # so that only p is unknown
        sizes = {"q": [huge, huge], "r": [huge, huge, 2 * huge]}
        puzzle = puzzle.changed(parameters=puzzle.parameters | sizes)
        case = puzzle.case()
        found = bo.decompose(case.replace(network=case.network.with_constants(fixed)))
        assert found.weight == pytest.approx(puzzle.weight(puzzle.steps), abs=1e-6)


def test_pairs_and_clusters_match_the_moments():
    named = 0
    for puzzle in PUZZLES:
        found, names = bo.diagnose(puzzle.case()), list(puzzle.steps)
        gaps = {
            (a, b): puzzle.weight([a, b]) - puzzle.weight([a]) - puzzle.weight([b])
            for a, b in itertools.combinations(names, 2)
        }
        wanted = {pair: close(gap) for pair, gap in gaps.items() if abs(gap) > 1e-9}
        assert {(pair.a, pair.b): pair.interaction for pair in found.pairs} == wanted
        assert sum(map(puzzle.weight, found.clusters)) == close(found.weight)
        named += any({"p", "q", "r"}.intersection(pair.through) for pair in found.pairs)
        assert str(found)
    assert named > 5


def test_pgmpy_matches_the_moments():
    with np.errstate(divide="ignore"):
        for puzzle in PUZZLES[:25]:
            assert pgmpy_weight(puzzle.case()) == close(puzzle.weight(puzzle.steps))


def moved(row, place, x):
    rest = sum(row) - row[place]
    others = [p / rest if rest else Fraction(1, len(row) - 1) for p in row]
    return [sum(row) * (x if i == place else (1 - x) * p) for i, p in enumerate(others)]


def edited(puzzle, entry, x):
    if entry.node in puzzle.parameters:
        row = moved(puzzle.parameters[entry.node], "abc".index(entry.state or "a"), x)
        return puzzle.changed(parameters=puzzle.parameters | {entry.node: row})
    rows = puzzle.rows[entry.node]
    key = tuple(entry.condition[parent][0] for parent in puzzle.parents[entry.node])
    row = moved(rows[key], puzzle.states[entry.node].index(entry.state), x)
    return puzzle.changed(rows=puzzle.rows | {entry.node: rows | {key: row}})


def test_each_entry_of_a_sensitivity_analysis_is_what_editing_gives():
    rng, compared = random.Random(0), 0
    for puzzle in PUZZLES[:16]:
        entries = list(bo.sensitivity(puzzle.case()).entries)
        counted = [entry for entry in entries if entry.node in puzzle.parameters]
        assert sorted(entry.node for entry in counted) == ["p", "q", "r"]
        others = [entry for entry in entries if entry not in counted][:4]
        for entry in (*counted, *others):
            for x in (Fraction(3, 10), Fraction(rng.randint(0, 1))):
                if (other := edited(puzzle, entry, x)).is_possible:
                    assert entry.weight_at(float(x)) == close(other.weight(other.steps))
                    compared += 1
            if entry.tipping is not None:
                assert entry.weight_at(entry.tipping) == pytest.approx(0, abs=1e-6)
    assert compared > 150


def test_a_constant_that_a_formula_names_moves_beside_an_unknown():
    def case(background):
        table = {"H=yes": 0.8, "else": "rate + (1 - rate) * 2 * background"}
        nodes = [bo.Node("H"), *(bo.Node(name, parents="H", table=table) for name in "AB")]
        network = bo.Network(nodes, {"rate": STUDY, "background": background})
        return bo.Case(network, "H=yes", evidence={"A": "yes", "B": "yes"})

    (entry,) = [e for e in bo.sensitivity(case(0.01)).entries if e.node == "background"]
    b = Fraction(1, 5)
    terms = [moment([1, 21], [2 - k, k]) * (2 * b) ** k * math.comb(2, k) for k in range(3)]
    assert entry.weight_at(0.2) == close(log10(Fraction(16, 25) / sum(terms)))
    assert entry.weight_at(0.9) is None  # as the formula then gives no probability


@pytest.mark.parametrize("counts", [(1, 21), (0.5, 0.5), (300, 700)])
@pytest.mark.parametrize(
    ("formula", "function"),
    [
        ("sqrt(rate)", math.sqrt),
        ("min(1, 3 * rate)", lambda x: min(1, 3 * x)),
        ("0.01 + abs(rate - 1 / 3)", lambda x: 0.01 + abs(x - 1 / 3)),
    ],
)
def test_rows_that_are_no_polynomial(counts, formula, function):
    from scipy import integrate, stats

    def average(power):
        beta = stats.beta(*counts)
        cuts = [0, beta.cdf(1 / 3), 1]
        return sum(
            integrate.quad(lambda u: function(beta.ppf(u)) ** power, *ends, epsabs=1e-12)[0]
            for ends in itertools.pairwise(cuts)
        )

    study = {"counts": dict(zip(["yes", "no"], counts, strict=True)), "pseudo_count": 0}
    case = swabs(study, 2, formula)
    assert bo.decompose(case).bayes_factor == pytest.approx(0.64 / average(2), rel=1e-6)
    unobserved = bo.query(case.replace(evidence=None, given={"H": "no"}, h1=None, h2=None), ["S0"])
    assert unobserved["S0"]["yes"] == pytest.approx(average(1), rel=1e-6)


@pytest.mark.parametrize("count", [200, 600])
def test_hundreds_of_findings_on_one_rate(count):
    wanted = count * math.log10(0.8) - log10(moment([1, 21], [count, 0]))
    assert bo.decompose(swabs(count=count)).weight == pytest.approx(wanted, abs=1e-6)


def measured(*more, **evidence):
    rows = {"H=yes": "binomial(10, 0.5)", "else": "binomial(10, rate)"}
    nodes = [*swabs(count=1).network.nodes, bo.Node("K", parents="H", measurement=rows), *more]
    evidence = {"S0": "yes", "K": 4, **evidence}
    return bo.Case(bo.Network(nodes, {"rate": STUDY}), "H=yes", evidence=evidence)


def test_a_measurement_shares_the_unknown():
    found = bo.sensitivity(measured())
    assert found.weight == pytest.approx(
        math.log10(0.8 / 2**10 / moment([1, 21], [5, 6])), abs=1e-6
    )
    (entry,) = [entry for entry in found.entries if entry.node == "rate"]
    wanted = math.log10(0.8 / 2**10 / moment([11, 11], [5, 6]))
    assert entry.weight_at(0.5) == pytest.approx(wanted, abs=1e-6)


def test_occam_averages_the_counts_and_fits_the_parameter():
    bias = bo.Node("Bias", parents="H", parameter={"H=yes": "beta(1, 1)", "else": 0.5})
    heads = bo.Node("Heads", parents="Bias", measurement="binomial(4, Bias)")
    case = swabs()
    network = bo.Network([*case.network.nodes, bias, heads], case.network.constants)
    found = bo.occam(case.replace(network=network, evidence={**case.evidence, "Heads": 3}))
    counted = 0.8**3 * 22 * 23 * 4
    assert 10**found.weight == pytest.approx(counted * (1 / 5) / (4 / 16))
    assert 10**found.best_fit_weight == pytest.approx(counted * 0.75**3 * 0.25 * 16)


def test_counts_in_a_prior_are_refused_and_not_plugged_in():
    mean = bo.Node("Mean", parameter="normal(rate, 1)")
    case = measured(mean, bo.Node("X", parents="Mean", measurement="normal(Mean, 1)"), X=0.5)
    with pytest.raises(bo.CaseError, match="Mean names rate, whose counts cannot be averaged"):
        bo.decompose(case)


@pytest.mark.parametrize("count", [3, 40])
def test_noisy_causes_share_an_unknown(count):
    names = [f"S{i}" for i in range(count)]
    signs = [bo.Node(n, parents="H", noisy_or={"H=yes": 1, "leak": "rate"}) for n in names]
    network = bo.Network([bo.Node("H", table=0.5), *signs], {"rate": STUDY})
    case = bo.Case(network, "H=yes", evidence=dict.fromkeys(names[1:], "yes"))
    seen = moment([1, 21], [count - 1, 0])
    assert bo.decompose(case).weight == close(-log10(seen))
    wanted = (1 + moment([1, 21], [count, 0])) / (1 + seen)
    assert 1 - bo.query(case)["S0"]["no"] == pytest.approx(wanted, rel=1e-12)
    absent = case.replace(
        given={"H": "no"}, evidence=dict.fromkeys(names[1:], "no"), h1=None, h2=None
    )
    assert bo.query(absent)["S0"]["yes"] == pytest.approx(1 / (21 + count))
    assert count > 3 or pgmpy_weight(case) == close(-log10(seen))


def test_samples_draw_the_unknowns_too(monkeypatch):
    from bayesnet_odds.inference import estimates

    for module in (decompose, query):
        monkeypatch.setattr(module, "EXACT_SECONDS", 0)
    monkeypatch.setattr(estimates, "_EXACT_PREFIX_SECONDS", 0)
    found = bo.decompose(swabs(), samples=2000)
    assert found.samples
    assert abs(found.weight - math.log10(1036.288)) < 3 * found.standard_error < 0.1
    case = swabs().replace(given={"H": "no"}, evidence={"S0": "yes"}, h1=None, h2=None)
    assert bo.query(case, ["S1"], samples=20_000)["S1"]["yes"] == pytest.approx(2 / 23, abs=0.01)


def test_an_interval_is_of_the_factor_with_the_rate_known():
    from scipy import stats

    found = bo.uncertainty(swabs(), draws=40_000)
    wanted = 3 * np.log10(0.8 / stats.beta(1, 21).ppf([0.95, 0.05]))
    assert [found.low, found.high] == pytest.approx(wanted, abs=0.08)
    assert found.covered == ["rate"]
    assert "if those numbers were known exactly" in " ".join(found.notes)


def test_an_arrow_between_two_unknowns_with_one_mean_is_not_idle():
    sign = bo.Node("S", parents="H", table={"H=yes": "a", "else": "b"})
    case = bo.Case(bo.Network([bo.Node("H"), sign], {"a": STUDY, "b": STUDY}), "H=yes")
    assert find_doubts(case) == []


def test_the_views_name_the_constant_by_its_label():
    case = swabs()
    found = bo.diagnose(case)
    assert "both come through “DNA arrives innocently”" in str(found)
    for result in (found, found.decomposition):
        assert "from counts" in bo.draw(result).dot


def test_a_constant_with_the_name_of_a_node():
    table = {"H=yes": 0.8, "else": "A"}
    nodes = [bo.Node("H"), *(bo.Node(name, parents="H", table=table) for name in "AB")]
    case = bo.Case(bo.Network(nodes, {"A": STUDY}), "H=yes", evidence={"A": "yes", "B": "yes"})
    assert "both come through “DNA arrives innocently”" in str(bo.diagnose(case))
