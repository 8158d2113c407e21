"""Fitting measurements, noisy nodes, constants and templates."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import bayesnet_odds as bo
from tests.analyses.test_em import told
from tests.models import every_kind, sampled

pytestmark = pytest.mark.filterwarnings("ignore::bayesnet_odds.FewObservationsWarning")


def lab(family):
    return [bo.Node("Ill"), bo.Node("X", parents="Ill", measurement=family)]


@pytest.mark.parametrize(
    ("family", "source", "likeliest"),
    [
        ("normal", stats.norm(1e9, 0.01), lambda x: (x.mean(), x.std())),
        ("lognormal", stats.lognorm(0.5), lambda x: stats.norm.fit(np.log(x))),
        ("poisson", stats.poisson(4), lambda x: [x.mean()]),
        ("exponential", stats.expon(), lambda x: [1 / x.mean()]),
        ("binomial(9, 0.5)", stats.binom(9, 0.2), lambda x: (9, x.mean() / 9)),
        ("gamma", stats.gamma(3), lambda x: np.power(stats.gamma.fit(x, floc=0)[::2], [1, -1])),
        ("beta", stats.beta(2, 5), lambda x: stats.beta.fit(x, floc=0, fscale=1)[:2]),
    ],
)
def test_each_family_gets_its_likeliest_arguments(family, source, likeliest, tmp_path):
    data = pd.DataFrame({"Ill": [True, False] * 50, "X": source.rvs(100, random_state=0)})
    data.loc[:9, "X"] = None
    network = bo.fit(lab(family), data)
    for row, is_ill in zip(network["X"].rows, [True, False], strict=True):
        readings = data["X"][data["Ill"] == is_ill].dropna().to_numpy()
        assert row.arguments == pytest.approx(tuple(likeliest(readings)), rel=1e-6)
    bo.write_network(network, tmp_path / "a.yaml")
    assert bo.read_network(tmp_path / "a.yaml") == network


def lumps():
    radius = {"Ill=yes": "normal(7, 1.5)", "else": "normal(5, 1)"}
    return bo.Network(
        [
            bo.Node("Ill", table=0.3),
            bo.Node("Radius", parents="Ill", measurement=radius),
            bo.Node("Mass kg", parents="Radius", measurement="lognormal(0.5 * Radius - 3, 0.3)"),
            bo.Node(
                "Rim",
                parents=["Radius", "Mass kg"],
                measurement="normal(1 + 6 * Radius - 2 * log(`Mass kg`), 2)",
            ),
        ]
    )


def with_blanks(data, share):
    return data.mask(np.random.default_rng(0).random(data.shape) < share)


def test_linked_measurements_are_least_squares():
    data = bo.simulate(lumps(), 200)
    terms = np.column_stack([np.ones(200), data["Radius"], np.log(data["Mass kg"])])
    coefficients, (squares,), *_ = np.linalg.lstsq(terms, data["Rim"], rcond=None)
    (row,) = bo.fit(lumps(), data)["Rim"].rows
    assert [row.arguments[0], *(s.coefficient for s in row.slopes)] == pytest.approx(coefficients)
    assert row.arguments[1] == pytest.approx(np.sqrt(squares / 200))


def test_log_likelihood_of_linked_measurements_with_blanks():
    data = with_blanks(bo.simulate(lumps(), 25), 0.35)
    cases = [bo.Case(lumps(), evidence=row.dropna().to_dict()) for _, row in data.iterrows()]
    exact = sum(bo.query(case).log10_evidence for case in cases) * np.log(10)
    assert bo.log_likelihood(lumps(), data) == pytest.approx(exact, rel=1e-10)


def test_em_on_linked_measurements_reaches_the_maximum_of_a_direct_search():
    data = with_blanks(bo.simulate(lumps(), 300), 0.25)[["Ill", "Radius", "Mass kg"]]
    ill, x, y = data["Ill"], data["Radius"].to_numpy(), np.log(data["Mass kg"].to_numpy())
    has_x, has_y, is_state = (
        ~np.isnan(x),
        ~np.isnan(y),
        [(ill != s).to_numpy() for s in ("no", "yes")],
    )

    def depth(numbers):
        logit, m1, s1, m2, s2, a, b, s = numbers
        total = 0
        for sign, mean, sd, is_allowed in zip((1, -1), (m1, m2), (s1, s2), is_state, strict=True):
            alone = stats.norm.pdf(y, a + b * mean, np.hypot(b * sd, s))
            of_y = np.where(has_y, np.where(has_x, stats.norm.pdf(y, a + b * x, s), alone), 1)
            of_x = np.where(has_x, stats.norm.pdf(x, mean, sd), 1)
            total += special.expit(sign * logit) * is_allowed * of_x * of_y
        return -np.log(total).sum()

    with np.errstate(all="ignore"):
        best = optimize.minimize(depth, [-0.8, 7, 1.5, 5, 1, -3, 0.5, 0.3], method="BFGS")
    network = bo.fit(lumps(), data, pseudo_count=0)
    (yes, no), (mass,) = network["Radius"].rows, network["Mass kg"].rows
    found = [special.logit(network["Ill"].table[0]), *yes.arguments, *no.arguments]
    found += [mass.arguments[0], mass.slopes[0].coefficient, mass.arguments[1]]
    assert found == pytest.approx(best.x, abs=1e-3)


@pytest.mark.parametrize(
    ("written", "means"),
    [
        ("normal", [130, 100]),
        ({"Ill=yes": "normal(105, 20)", "else": "normal(120, 20)"}, [100, 130]),
    ],
)
def test_a_mixture_of_normals_is_identified_and_keeps_its_meaning(written, means):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"X": np.append(rng.normal(130, 8, 300), rng.normal(100, 5, 700))})
    network, _, doubts = told(lab(written), data, hidden="Ill")
    assert [row.arguments[0] for row in network["X"].rows] == pytest.approx(means, abs=1.5)
    assert not doubts


def test_a_mixture_of_single_trials_is_not_identified():
    data = pd.DataFrame({"X": [0, 1, 1] * 30})
    assert "cannot identify Ill" in told(lab("binomial(1, 0.5)"), data, hidden="Ill")[2]


@pytest.mark.parametrize("few", [[5.0], [5.0, 5.001], [5.0] * 20])
def test_few_or_equal_readings_never_give_a_spike(few):
    others = stats.norm(4, 2).rvs(100, random_state=0).tolist()
    data = pd.DataFrame({"Ill": [True] * len(few) + [False] * 100, "X": few + others})
    mean, sd = bo.fit(lab("normal"), data)["X"].rows[0].arguments
    assert mean == pytest.approx(np.mean(few))
    assert 0.5 < sd < 2.5


def test_a_count_that_is_always_0_rules_nothing_out():
    data = pd.DataFrame({"Ill": [True, False] * 20, "X": [3, 0] * 20})
    for family in ("poisson", "binomial(3, 0.5)"):
        network = bo.fit(lab(family), data)
        assert bo.log_likelihood(network, pd.DataFrame({"Ill": [True, False], "X": 1})) > -20


@pytest.mark.parametrize(
    ("family", "readings", "words"),
    [
        ("normal", [2, 2, 2], "X does not vary"),
        ("normal", [2, 1e200, 1], "row 1, X is 1e.200, which is too large"),
        ("lognormal", [2, 0, -1], r"row 1, X is 0, which no lognormal .*also in 1 later row"),
        ("poisson", [2, 1.5, 1], "row 1, X is 1.5; give a whole number"),
        ("normal", [2, np.inf, 1], "row 1, for X.*inf"),
        ("normal", [None] * 3, "X has no readings"),
    ],
)
def test_bad_readings(family, readings, words):
    with pytest.raises(bo.CaseError, match=words):
        bo.fit(lab(family), pd.DataFrame({"Ill": "yes", "X": readings}))


def fever(flu, cold, leak):
    causes = {"Flu=yes": flu, "Cold=yes": cold, "leak": leak}
    roots = [bo.Node(name, table=0.4) for name in ("Flu", "Cold")]
    return bo.Network([*roots, bo.Node("Fever", parents=["Flu", "Cold"], noisy_or=causes)])


def test_noisy_or_gets_its_likeliest_causes_and_stays_noisy():
    data = sampled(fever(0.7, 0.3, 0.1), 1000)
    flu, cold, hot = (data[name].to_numpy() == "yes" for name in data)

    def depth(p):
        cool = (1 - p[0] * flu) * (1 - p[1] * cold) * (1 - p[2])
        return -np.log(np.where(hot, 1 - cool, cool)).sum()

    best = optimize.minimize(depth, [0.5] * 3, bounds=[(0.01, 0.99)] * 3, tol=1e-12)
    node = bo.fit(fever(0.5, 0, 0.5), data, pseudo_count=0)["Fever"]
    assert list(node.written.values()) == pytest.approx(best.x, abs=1e-4)
    assert 50 < node.sample_size["Cold=yes"] < cold.sum()


def test_an_update_of_a_noisy_node_weighs_each_cause_by_its_own_sample(tmp_path):
    def table(leak, seed):
        rng = np.random.default_rng(seed)
        flu, cold = rng.random((2, 4000)) < [[0.3], [0.01]]
        cool = (1 - 0.7 * flu) * (1 - 0.3 * cold) * (1 - leak)
        return pd.DataFrame({"Flu": flu, "Cold": cold, "Fever": rng.random(4000) > cool})

    old, new, start = table(0.05, 0), table(0.15, 1), fever(0.5, 0.5, 0.5)
    bo.write_case(bo.Case(first := bo.fit(start, old)), tmp_path / "a.yaml")
    assert bo.read_case(tmp_path / "a.yaml").network == first
    updated = bo.fit(tmp_path / "a.yaml", new, update=True)["Fever"]
    at_once = bo.fit(start, pd.concat([old, new]))["Fever"]
    assert updated.written["leak"] == pytest.approx(at_once.written["leak"], abs=0.005)
    assert dict(updated.sample_size) == pytest.approx(dict(at_once.sample_size), rel=0.3)
    case = bo.Case(first, "Flu=yes", given={"Cold": "no"}, evidence={"Fever": "yes"})
    interval = bo.uncertainty(case)
    # The delta method, for 0.7 on 1,200 rows over 0.05 on 2,800, gives 0.037 as the weight's sd.
    assert interval.high - interval.low == pytest.approx(2 * 1.645 * 0.037, rel=0.3)


def test_a_sample_size_must_be_of_a_cause():
    flu = bo.Node("Flu", table=0.1)
    hot = bo.Node("Hot", parents="Flu", noisy_or={"Flu=yes": 0.5}, sample_size={"Flu=no": 9})
    with pytest.raises(bo.ModelError, match="'Flu=no' is not one of the causes"):
        bo.Network([flu, hot])


def test_noisy_max_is_recovered_through_blanks():
    def network(row, leak):
        causes = {"A=yes": row, "leak": leak}
        pain = bo.Node("Pain", ["bad", "mild", "none"], parents="A", noisy_max=causes)
        return bo.Network([bo.Node("A", table=0.5), pain])

    truth = network([0.5, 0.3, 0.2], [0.05, 0.15, 0.8])
    fitted = bo.fit(network([0.3, 0.3, 0.4], [0, 0, 1]), sampled(truth, 20_000, blanks=0.2))
    assert fitted["Pain"].kind == "noisy_max"
    assert fitted["Pain"].table == pytest.approx(truth["Pain"].table, abs=0.02)


def two_tests(rate):
    rows = [{"H=yes": 0.5, "else": "rate"}, {"H=yes": {"no": "rate"}, "H=no": "rate"}]
    leaves = [bo.Node(name, parents="H", table=row) for name, row in zip("XY", rows, strict=True)]
    return bo.Network([bo.Node("H"), *leaves], {"rate": rate})


RESULTS = pd.DataFrame(
    [
        ("yes", "yes", "yes", 8),
        ("yes", "no", "no", 2),
        ("no", "no", "no", 9),
        ("no", "yes", "no", 1),
    ],
    columns=["H", "X", "Y", "n"],
)


def test_rows_that_name_one_constant_pool_their_counts(tmp_path):
    network = bo.fit(two_tests({"value": 0.3, "label": "Slips"}), RESULTS, weights="n")
    assert network.constants["rate"] == pytest.approx(4 / 32)
    assert network.constants.definitions["rate"].label == "Slips"
    assert network.unknowns["rate"].parameters == pytest.approx((4, 28))
    assert network["X"].table[:, 0] == pytest.approx([9 / 12, 4 / 32])
    assert network.with_constants({"rate": 0.2})["Y"].table[:, 0] == pytest.approx([0.8, 0.2])
    again = bo.fit(network, RESULTS, weights="n", update=True)
    assert again.unknowns["rate"].parameters == pytest.approx((7, 55))
    bo.write_network(again, tmp_path / "a.yaml")
    assert bo.read_network(tmp_path / "a.yaml") == again


def test_an_update_adds_to_the_counts_of_a_study():
    network = bo.fit(two_tests({"counts": {"no": 17, "yes": 3}}), RESULTS, weights="n", update=True)
    assert network.constants.definitions["rate"].written["counts"] == {"no": 44, "yes": 6}


def test_a_constant_that_is_a_row_is_pooled_by_state():
    nodes = [bo.Node("A", "row", table="row"), bo.Node("B", ["z", "x", "y"], table="row")]
    network = bo.Network(nodes, {"row": {"x": 0.2, "y": 0.3, "z": 0.5}})
    fitted = bo.fit(network, pd.DataFrame({"A": list("xxy"), "B": list("xxz")}), pseudo_count=0)
    assert dict(fitted.constants["row"]) == pytest.approx({"x": 4 / 6, "y": 1 / 6, "z": 1 / 6})


def test_a_template_pools_its_measurements_causes_and_constants():
    nodes = [
        bo.Node("Level", parents="previous.Level", measurement="normal"),
        bo.Node("Sign", parents="H", noisy_or={"H=yes": 0.5}),
        bo.Node("Slip", table="p"),
    ]
    day = bo.Instance(
        "Day", bo.Template("Step", nodes, {"p": 0.5}), {"previous.Level": "X"}, times=2
    )
    x, first, second = np.random.default_rng(0).normal(size=(3, 40)).cumsum(axis=0) + 100
    data = pd.DataFrame({"H": True, "X": x, "Day1.Level": first, "Day2.Level": second})
    data = data.assign(**{"Day1.Sign": True, "Day2.Sign": x > 100, "Day1.Slip": False})
    network = bo.fit([bo.Node("H"), bo.Node("X", measurement="normal"), day], data)
    line = stats.linregress([*x, *first], [*first, *second])
    (row,) = network["Day2.Level"].rows
    assert (row.arguments[0], row.slopes[0]) == (
        pytest.approx(line.intercept),
        ("Day1.Level", pytest.approx(line.slope), False),
    )
    assert network["Day2.Sign"].table[0, 0] == pytest.approx((41 + (x > 100).sum()) / 82)
    assert network["Day2.Slip"].table[0] == pytest.approx(1 / 42)
    assert len(network.instances) == 6


def test_ratios_and_parameters_stay_and_their_columns_are_named():
    network = every_kind().network
    data = with_blanks(bo.simulate(network, 200), 0.1).assign(Tip="yes")
    fitted, notes, _ = told(network, data)
    assert "Not learning from Rate, Count and Tip" in notes
    assert [fitted[name].written for name in ("Tip", "Rate", "Count")] == [
        network[name].written for name in ("Tip", "Rate", "Count")
    ]
    assert fitted["Level"].rows[-1].arguments == pytest.approx((0, 2), abs=0.4)


@pytest.mark.parametrize("family", ["normal", "poisson"])
def test_em_converges_however_few_readings_a_row_has(family):
    rng = np.random.default_rng(0)
    for count in range(13):
        ill = [True] * count + [False] * 40 + [None] * 10
        readings = [*rng.poisson(9, count), *rng.poisson(4, 50)]
        _, notes, doubts = told(lab(family), pd.DataFrame({"Ill": ill, "X": readings}))
        assert ("EM converged" in notes, doubts) == (True, "")
