"""Measurements that depend on each other, against SciPy's multivariate normal."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

import bayesnet_odds as bo
from bayesnet_odds.analyses.check import find_doubts, inference_cost
from bayesnet_odds.analyses.sensitivity.analysis import vary
from bayesnet_odds.engine.integrals import gaussian
from bayesnet_odds.engine.passes import run_plans
from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.planning.pruning import Pruned
from bayesnet_odds.engine.planning.schedule import SlicedPlan
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.inference.joint import chain, problem_of

LN10 = math.log(10)
YES_NO = ("yes", "no")


def close(value):
    return pytest.approx(value, abs=1e-9, rel=1e-9)


@pytest.fixture(params=["rotations", "cholesky"])
def method(request, monkeypatch):
    """Make small problems take each of the two ways to a density."""
    if request.param == "rotations":
        monkeypatch.setattr(gaussian, "_QUICK_SECONDS", math.inf)
    else:
        monkeypatch.setattr(gaussian, "_QUICK_SECONDS", 0)
        monkeypatch.setattr(gaussian, "_BLOCK", 512)


class Model:
    """Yes-or-no nodes D0 to D3, measurements M0 and on, and their joint worked out in full."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.tables, self.regressions = {}, {}
        for i in range(4):
            parents = rng.sample(list(self.tables), min(i, rng.randint(1, 2)))
            chances = {states: rng.uniform(0.1, 0.9) for states in combinations(parents)}
            self.tables[f"D{i}"] = parents, chances
        for i in range(rng.randint(3, 6)):
            discrete = rng.sample(list(self.tables), rng.randint(0 if i else 1, 2))
            measured = rng.sample(list(self.regressions), min(i, rng.choice([0, 1, 1, 2, 3])))
            rows = {
                states: (
                    rng.uniform(-1, 1),
                    {parent: rng.uniform(-1, 1) for parent in measured},
                    rng.uniform(0.5, 2),
                )
                for states in combinations(discrete)
            }
            self.regressions[f"M{i}"] = discrete, rows
        self.lognormal = {name for name in self.regressions if rng.random() < 0.25}
        findings = list(self.draw([*self.regressions, "D2", "D3"], 0.8).items())
        rng.shuffle(findings)
        given = max(0, min(rng.randint(0, 2), len(findings) - 2))
        self.given, self.evidence = dict(findings[:given]), dict(findings[given:])
        self.case = bo.Case(self.network(), "D0=yes", given=self.given, evidence=self.evidence)

    def draw(self, names, chance):
        findings = {}
        for name in names:
            if self.rng.random() < chance:
                x = self.rng.gauss(0, 1.5)
                x = math.exp(x) if name in self.lognormal else x
                findings[name] = self.rng.choice(YES_NO) if name in self.tables else x
        return findings

    def network(self):
        nodes = [
            bo.Node(name, parents=parents, table=keyed(parents, chances), sample_size=40)
            for name, (parents, chances) in self.tables.items()
        ]
        for name, (discrete, rows) in self.regressions.items():
            written = {states: self.written(name, *row) for states, row in rows.items()}
            parents = [*discrete, *next(iter(rows.values()))[1]]
            self.rng.shuffle(parents)
            nodes.append(bo.Node(name, parents=parents, measurement=keyed(discrete, written)))
        self.rng.shuffle(nodes)
        return bo.Network(nodes)

    def written(self, name, intercept, slopes, sd):
        terms = [
            f"{slope!r} * " + (f"log({parent})" if parent in self.lognormal else parent)
            for parent, slope in slopes.items()
        ]
        family = "lognormal" if name in self.lognormal else "normal"
        return f"{family}({' + '.join([repr(intercept), *terms])}, {sd!r})"

    def log_joint(self, findings):
        """Return ln P(given, findings), summed over every state of the discrete nodes."""
        findings, names, logs = {**self.given, **findings}, list(self.regressions), []
        read = [name for name in names if name in findings]
        places = [names.index(name) for name in read]
        x = [math.log(findings[n]) if n in self.lognormal else findings[n] for n in read]
        for states in combinations(self.tables):
            world = dict(zip(self.tables, states, strict=True))
            if any(findings.get(name, state) != state for name, state in world.items()):
                continue
            log = -sum(math.log(findings[name]) for name in read if name in self.lognormal)
            for name, (parents, chances) in self.tables.items():
                chance = chances[tuple(world[parent] for parent in parents)]
                log += math.log(chance if world[name] == "yes" else 1 - chance)
            rows = [rows[tuple(world[p] for p in ps)] for ps, rows in self.regressions.values()]
            slopes = np.array([[row[1].get(name, 0) for name in names] for row in rows])
            effects = np.linalg.inv(np.eye(len(names)) - slopes)[places]
            root = effects * [row[2] for row in rows]
            if read:
                mean = effects @ [row[0] for row in rows]
                log += stats.multivariate_normal.logpdf(x, mean, root @ root.T)
            logs.append(log)
        return logsumexp(logs)

    def log10_likelihood(self, findings, state):
        return (self.log_joint({**findings, "D0": state}) - self.log_joint({"D0": state})) / LN10

    def weight(self, findings):
        return self.log10_likelihood(findings, "yes") - self.log10_likelihood(findings, "no")

    def weight_of(self, names):
        return self.weight({name: self.evidence[name] for name in names})


def combinations(parents):
    return list(itertools.product(YES_NO, repeat=len(parents)))


def keyed(parents, rows):
    if not parents:
        return rows[()]
    return {
        ", ".join(map("=".join, zip(parents, states, strict=True))): row
        for states, row in rows.items()
    }


@pytest.mark.parametrize("seed", range(30))
def test_every_prefix_in_a_random_order(seed, method):
    model = Model(seed)
    result, names = bo.decompose(model.case), list(model.evidence)
    totals = np.cumsum([step.weight for step in result.steps])
    assert totals == close([model.weight_of(names[: k + 1]) for k in range(len(names))])
    assert result.log10_likelihood_h1 == close(model.log10_likelihood(model.evidence, "yes"))
    assert bo.decompose(model.case, memory=4000).weight == close(result.weight)


@pytest.mark.parametrize("seed", range(8))
def test_pruning_by_zeros(seed):
    model = Model(seed)
    case = model.case
    subproblem = Subproblem(problem_of(case, condition=case.h1), chain(case))
    pruned, findings = Pruned(subproblem), list(model.evidence.items())
    prefixes = [dict(findings[:k], D0="yes") for k in range(len(findings) + 1)]
    assert run_plans([SlicedPlan(Plan(pruned))]) == close(list(map(model.log_joint, prefixes)))
    assert sum(pruned.switch_counts) == len(findings)


@pytest.mark.parametrize("seed", range(30, 38))
def test_groups(seed):
    model = Model(seed)
    names = list(model.evidence)
    first = bo.decompose(model.case.replace(groups={"Panel": names[::2]})).steps[0]
    assert first.weight == close(model.weight_of(names[::2]))


@pytest.mark.parametrize("seed", range(40, 52))
def test_diagnosis(seed, method):
    model = Model(seed)
    found, names = bo.diagnose(model.case), set(model.evidence)
    alone, total = {name: model.weight_of([name]) for name in names}, model.weight_of(names)
    for step in found.steps:
        assert step.alone == close(alone[step.name])
        assert step.last == close(total - model.weight_of(names - {step.name}))
    listed = {frozenset((pair.a, pair.b)): pair.interaction for pair in found.pairs}
    for a, b in itertools.combinations(names, 2):
        interaction = model.weight_of([a, b]) - alone[a] - alone[b]
        assert listed.get(frozenset((a, b)), 0) == pytest.approx(interaction, abs=1e-8)


@pytest.mark.parametrize("seed", range(60, 64))
def test_shapley_and_decisive(seed):
    model = Model(seed)
    names = list(model.evidence)
    subsets = [s for k in range(len(names) + 1) for s in itertools.combinations(names, k)]
    weights = {frozenset(subset): model.weight_of(subset) for subset in subsets}
    for name, share in bo.shapley(model.case).weights.items():
        gains = [
            (weights[rest | {name}] - weight) / math.comb(len(names) - 1, len(rest))
            for rest, weight in weights.items()
            if name not in rest
        ]
        assert share == close(sum(gains) / len(names))
    total = weights[frozenset(names)]
    found = bo.decisive(model.case, threshold=10 ** abs(total / 2))
    assert found.sufficient_weight == close(weights[frozenset(found.sufficient)])


@pytest.mark.parametrize("seed", range(70, 80))
def test_posteriors_and_what_to_observe_next(seed):
    model = Model(seed)
    evidence = model.evidence
    posterior = math.exp(model.log_joint({**evidence, "D1": "yes"}) - model.log_joint(evidence))
    assert bo.query(model.case)["D1"]["yes"] == close(posterior)
    ranked = bo.rank(model.case, ["D0=yes", "D0=no"]).hypotheses
    expected = [model.log10_likelihood(evidence, state) for state in YES_NO]
    assert sorted(each.log10_likelihood for each in ranked) == close(sorted(expected))
    (candidate,) = bo.next_evidence(model.case, "D1").candidates
    gain = model.weight({**evidence, "D1": "yes"}) - model.weight(evidence)
    assert candidate.outcomes[0].weight == close(gain)


@pytest.mark.parametrize("seed", range(80, 86))
def test_sensitivity_curves(seed):
    model = Model(seed)
    entries = vary(bo.decompose(model.case), has_arguments=False).entries
    assert entries
    for entry in entries:
        parents, chances = model.tables[entry.node]
        row = tuple(entry.condition[parent][0] for parent in parents)
        before, chances[row] = chances[row], 0.3 if entry.state == "yes" else 0.7
        assert entry.weight_at(0.3) == close(model.weight(model.evidence))
        chances[row] = before


def test_intervals_match_those_of_the_same_likelihoods_as_a_ratio():
    source = bo.Node("S", parents="H", table={"H=yes": 0.8, "else": 0.3}, sample_size=30)
    x = bo.Node("X", parents="S", measurement={"S=yes": "normal(1, 3)", "else": "normal(0, 3)"})
    y = bo.Node("Y", parents="X", measurement="normal(2 * X, 8)")
    ratio = stats.norm.pdf(30, 2, 10) / stats.norm.pdf(30, 0, 10)
    same = bo.Node("Y", parents="S", likelihood={"S=yes": ratio, "else": 1})
    found, expected = (
        bo.uncertainty(bo.Case(bo.Network([bo.Node("H"), source, *nodes]), "H=yes", evidence=seen))
        for nodes, seen in (([x, y], {"Y": 30}), ([same], {"Y": "yes"}))
    )
    assert found.low < found.high
    assert (found.low, found.high) == close((expected.low, expected.high))


@pytest.mark.parametrize("seed", range(90, 98))
def test_scores_with_blanks(seed, method):
    model = Model(seed)
    names = [*model.regressions, "D3"]
    model.rng.shuffle(names)
    names = [name for name in names if name not in model.given]
    rows = [model.draw(names, chance) for chance in (1, 1, 0.7, 0.7, 0.5, 0.3, 0)]
    rows.append(rows[2])
    scored = bo.score(model.case, pd.DataFrame(rows, columns=names))
    for row, (_, found) in zip(rows, scored.iterrows(), strict=True):
        totals = np.cumsum([found[f"weight_{name}"] for name in names])
        prefixes = [{n: row[n] for n in names[: k + 1] if n in row} for k in range(len(names))]
        assert totals == close(list(map(model.weight, prefixes)))


def test_a_given_column_is_each_rows_own_background():
    case = labs().replace(given={"Radius": 5.0}, evidence=None)
    data = pd.DataFrame({"Area": [7.8, 7.0, 6.0], "Radius": [5.8, 6.5, None]})
    expected = [
        bo.decompose(case.replace(given=given, evidence={"Area": area})).weight
        for area, given in ((7.8, {"Radius": 5.8}), (7.0, {"Radius": 6.5}), (6.0, {}))
    ]
    assert list(bo.score(case, data)["weight"]) == close(expected)


@pytest.mark.parametrize("seed", range(100, 103))
def test_samples(seed):
    model = Model(seed)
    result = bo.decompose(model.case, samples=20_000, memory=1)
    assert result.samples
    assert abs(result.weight - model.weight(model.evidence)) < 4 * result.standard_error


def labs():
    radius = {"Ill=yes": "normal(7, 1.5)", "else": "normal(5, 1)"}
    area = {"Ill=yes": "normal(2 + 0.78 * Radius, 0.6)", "else": "normal(1.5 + 0.78 * Radius, 0.4)"}
    rim = "normal(0.59 * Depth + 0.2 * Area, 0.3)"
    nodes = [
        bo.Node("Ill", table=0.2),
        bo.Node("Radius", parents="Ill", measurement=radius),
        bo.Node("Depth", parents="Radius", measurement="normal(1 + 0.24 * Radius, 0.5)"),
        bo.Node("Area", parents=["Ill", "Radius"], measurement=area),
        bo.Node("Rim", parents=["Depth", "Area"], measurement=rim),
    ]
    return bo.Case(bo.Network(nodes), "Ill=yes", evidence={"Area": 7.8, "Rim": 2.6, "Radius": 5.8})


def test_lab_values_before_and_after_a_write_and_a_read(tmp_path):
    bo.write_case(labs(), tmp_path / "labs.yaml")
    for case in (labs(), bo.read_case(tmp_path / "labs.yaml")):
        totals = np.cumsum([step.weight for step in bo.decompose(case).steps])
        assert totals == close([1.4371460720097717, 1.461104174824166, 2.946477091713565])
    assert bo.verify(bo.decompose(case)).outcome == "no answer"


def test_a_measurement_blocks_a_path_only_once_it_is_read():
    case = labs().replace(evidence={"Area": 7.8, "Depth": 2.0})
    assert [pair.through for pair in bo.diagnose(case).pairs] == [["Radius"]]
    assert len(bo.diagnose(case.replace(given={"Radius": 5.8})).clusters) == 2


def test_validation_weighs_rows_as_score_does():
    case = labs().replace(evidence=None)
    data = pd.DataFrame({"Ill": ["yes", "no"], "Area": [7.8, 5.0], "Rim": [2.6, None]})
    ill, well = 1.461104174824166, bo.decompose(case.observe("Area", 5.0)).weight
    cost = (math.log2(1 + 10**-ill) + math.log2(1 + 10**well)) / 2
    assert bo.validate(case, data, truth="Ill").network.cllr == close(cost)


def test_check_doubts_only_the_arrow_with_no_slope():
    assert find_doubts(labs()) == []
    idle = bo.Node("Idle", parents=["Ill", "Rim"], measurement="normal(Ill + 0 * Rim, 1)")
    (doubt,) = find_doubts(labs().replace(network=bo.Network([*labs().network.nodes, idle])))
    assert "from Rim to Idle changes nothing" in doubt.message


def test_a_parameter_elsewhere_adds_its_own_weight():
    bias = bo.Node("Bias", parents="Ill", parameter={"Ill=yes": "beta(1, 1)", "else": 0.5})
    heads = bo.Node("Heads", parents="Bias", measurement="binomial(10, Bias)")
    network = bo.Network([*labs().network.nodes, bias, heads])
    case = bo.Case(network, "Ill=yes", evidence={"Heads": 9, **labs().evidence})
    assert bo.decompose(case).weight == pytest.approx(2.946477091713565 + math.log10(1024 / 110))


def test_readings_as_text_and_as_numbers_score_alike(tmp_path):
    cells = ["7.8", "-1e-3", "1", "0", "7.800", "39/5", "1e999", "NA", "-999"]
    (tmp_path / "rows.csv").write_text("\n".join(["Area", *cells]))
    case = labs().replace(evidence=None)
    scored = bo.score(case, tmp_path / "rows.csv", missing=["-999"])["weight"]
    expected = [bo.decompose(case.observe("Area", cell)).weight for cell in cells[:6]]
    assert list(scored[:6]) == close(expected)
    assert list(scored[7:]) == [0, 0]
    unmarked = bo.score(case, tmp_path / "rows.csv")
    assert list(unmarked["weight"][:6]) == close(expected)
    assert "beyond a double" in unmarked["problem"].iloc[6]


def series(count, slope=0.9, first_sd=1.0, sd=1.0, scale=1.0):
    """Return a chain of measurements, each of which is `scale` higher under H."""
    nodes = [bo.Node("H", table=0.5)]
    for i in range(count):
        mean, spread = (f" + {slope} * X{i - 1}", sd) if i else ("", first_sd)
        rows = {
            key: f"normal({shift * scale!r}{mean}, {spread * scale!r})"
            for key, shift in (("H=yes", 1), ("else", 0))
        }
        parents = ["H", f"X{i - 1}"] if i else ["H"]
        nodes.append(bo.Node(f"X{i}", parents=parents, measurement=rows))
    return bo.Network(nodes)


@pytest.mark.parametrize("slope", [0.9, 1.0, 1.5])
def test_a_long_series_in_a_random_order(slope):
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    evidence = {f"X{i}": x[i] for i in rng.permutation(1000)}
    result = bo.decompose(bo.Case(series(1000, slope), "H=yes", evidence=evidence))
    noise = x - slope * np.append(0, x[:-1])
    assert result.log10_likelihood_h1 == close(stats.norm.logpdf(noise, 1).sum() / LN10)
    assert result.weight == close((noise - 0.5).sum() / LN10)


@pytest.mark.parametrize("scale", [1e-250, 1e-155, 1e-30, 1e30, 1e155, 1e250])
def test_units_do_not_matter(scale, method):
    weights = []
    for unit in (1.0, scale):
        evidence = {"X4": 2 * unit, "X0": 0.3 * unit, "X2": -unit}
        result = bo.decompose(bo.Case(series(5, scale=unit), "H=yes", evidence=evidence))
        weights.append([step.weight for step in result.steps])
    assert weights[1] == close(weights[0])


@pytest.mark.parametrize("first_sd", [1e-12, 1e3, 1e8, 1e30])
@pytest.mark.parametrize("sd", [1e-3, 1.0])
def test_a_vague_or_sharp_parent_costs_no_digits(first_sd, sd, method):
    case = bo.Case(series(4, 1, first_sd, sd), "H=yes", evidence={"X3": 7.0, "X1": 5.0})
    first, both = np.cumsum([step.log10_p_h1 for step in bo.decompose(case).steps])
    variance = Fraction(first_sd) ** 2 + Fraction(sd) ** 2
    assert first == close(stats.norm.logpdf(7, 4, math.sqrt(variance + 2 * sd**2)) / LN10)
    parts = stats.norm.logpdf(5, 2, math.sqrt(variance)), stats.norm.logpdf(7, 7, sd * 2**0.5)
    assert both == close(sum(parts) / LN10)


@pytest.mark.parametrize("seed", range(20))
def test_sds_that_span_ten_powers_against_exact_fractions(seed, method):
    rng, count = random.Random(seed), 7
    nodes, effects, values = [bo.Node("H")], [], []
    for i in range(count):
        slopes = {j: rng.randint(1, 16) / 8 for j in rng.sample(range(i), min(i, 2))}
        sd = 10.0 ** rng.randint(-2, 8)
        mean = " + ".join(["0", *[f"{slope} * X{j}" for j, slope in slopes.items()]])
        parents = [f"X{j}" for j in slopes]
        nodes.append(bo.Node(f"X{i}", parents=parents, measurement=f"normal({mean}, {sd})"))
        own = np.array([Fraction(sd * (i == j)) for j in range(count)])
        effects.append(own + sum(Fraction(slope) * effects[j] for j, slope in slopes.items()))
        values.append(rng.gauss(sum(slope * values[j] for j, slope in slopes.items()), min(sd, 1)))
    order = rng.sample(range(count), 5)
    case = bo.Case(bo.Network(nodes), "H=yes", evidence={f"X{i}": values[i] for i in order})
    covariance, means = np.array(effects) @ np.array(effects).T, np.full(count, Fraction(0))
    for i, step in zip(order, bo.decompose(case).steps, strict=True):
        variance, error = covariance[i, i], Fraction(values[i]) - means[i]
        log = -float(error**2 / variance) / 2 - math.log(2 * math.pi * variance) / 2
        assert step.log10_p_h1 == close(log / LN10)
        means = means + covariance[i] * error / variance
        covariance = covariance - np.outer(covariance[i], covariance[i]) / variance


def test_a_series_may_spread_past_the_largest_double():
    result = bo.decompose(bo.Case(series(400, slope=10), "H=yes", evidence={"X399": 0.0}))
    log10_sd = 399 - math.log10(0.99) / 2
    assert result.log10_likelihood_h2 == close(math.log10(stats.norm.pdf(0)) - log10_sd)


def test_a_slope_past_double_precision_is_refused():
    with pytest.raises(bo.CaseError, match="double precision"):
        bo.decompose(bo.Case(series(2, 1e200, sd=1e-200), "H=yes", evidence={"X1": 1.0}))


def test_a_lognormal_reading_of_0_is_impossible():
    x = bo.Node("X", parents="H", measurement="lognormal(0, 1)")
    y = bo.Node("Y", parents="X", measurement="normal(log(X), 1)")
    network = bo.Network([bo.Node("H"), x, y])
    with pytest.raises(bo.ImpossibleEvidenceError, match=r"X ?= ?0 cannot be true"):
        bo.decompose(bo.Case(network, "H=yes", evidence={"Y": 1, "X": 0}))


def test_many_discrete_parents_are_refused_unless_the_order_keeps_them_apart():
    nodes = [bo.Node("H"), bo.Node("X0", measurement="normal(0, 1)")]
    for i in range(1, 61):
        rows = {f"S{i}=yes": f"normal(1 + X{i - 1}, 1)", "else": f"normal(X{i - 1}, 1)"}
        nodes.append(bo.Node(f"S{i}", parents="H", table={"H=yes": 0.9, "else": 0.2}))
        nodes.append(bo.Node(f"X{i}", parents=[f"S{i}", f"X{i - 1}"], measurement=rows))
    case = bo.Case(bo.Network(nodes), "H=yes", evidence={f"X{i}": i for i in range(61)})
    hit, miss = stats.norm.pdf([0, 1])
    step = math.log10((0.9 * hit + 0.1 * miss) / (0.2 * hit + 0.8 * miss))
    assert bo.decompose(case).weight == close(60 * step)
    with pytest.raises(bo.TooLargeError, match="must be weighed together"):
        bo.decompose(case.replace(evidence={"X60": 60}))
    assert "must be weighed together" in inference_cost(case.replace(evidence={"X60": 60}))


@pytest.mark.parametrize("slope", [1e-60, 1e-30, 1e290])
def test_a_slope_keeps_its_digits_beside_any_intercept(slope):
    case = bo.Case(series(2, slope, first_sd=max(1, 1 / slope)), "H=yes", given={"X0": 2 / slope})
    assert bo.decompose(case.replace(evidence={"X1": 4})).weight == close(1.5 / LN10)


@pytest.mark.parametrize(
    ("parent", "child", "words"),
    [
        ("gamma(2, 1)", "normal(X, 1)", "make that normal in every row"),
        ("normal(P, 1)", "normal(X, 1)", "with no parameter"),
        ("lognormal(0, 1)", "normal(X, 1)", r"use log\(X\)"),
        ("normal(0, 1)", "normal(X * X, 1)", "not linear"),
        ("normal(0, 1)", {"H=yes": "normal(X, 1)", "else": "gamma(2, 1)"}, "every row normal"),
    ],
)
def test_what_is_not_linear_and_gaussian_is_refused(parent, child, words):
    nodes = [
        bo.Node("H"),
        bo.Node("P", parameter="normal(0, 1)"),
        bo.Node("X", parents="P", measurement=parent),
        bo.Node("Y", parents=["H", "X"], measurement=child),
    ]
    with pytest.raises(bo.ModelError, match=words):
        bo.Network(nodes)


def counted(*nodes):
    """Return a case in which A and B share a rate that is Beta(1, 21), unless H holds."""
    rows = {"H=yes": 1, "else": "rate"}
    causes = [bo.Node(name, parents="H", table=rows, sample_size=22) for name in "AB"]
    y = bo.Node("Y", parents="X", measurement="normal(X, 4)")
    network = bo.Network([bo.Node("H"), *causes, *nodes, y], {"rate": "1/22"})
    return bo.Case(network, "H=yes", evidence={"Y": 20})


def test_a_counted_rate_above_an_unread_measurement_is_averaged_over():
    rows = {"A=yes, B=yes": "normal(20, 3)", "else": "normal(0, 3)"}
    case = counted(bo.Node("X", parents=["A", "B"], measurement=rows))
    both = (1 * 2) / (22 * 23)
    assert bo.decompose(case).weight == close(-math.log10(both + (1 - both) * math.exp(-8)))


def test_a_counted_rate_within_an_unread_measurement_is_refused():
    case = counted(bo.Node("X", parents="H", measurement="normal(H * rate, 3)"))
    with pytest.raises(bo.CaseError, match="cannot be averaged over"):
        bo.decompose(case)
