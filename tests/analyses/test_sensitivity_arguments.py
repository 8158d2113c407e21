"""The arguments of priors and measurements are varied too."""

import math

import numpy as np
import pytest
from scipy import optimize, special, stats

import bayesnet_odds as bo
from bayesnet_odds.analyses.report import extras
from tests.models import EXAMPLES


def coin_weight(a, b):
    """140 heads in 250 under a beta prior, against a fair coin."""
    log = special.betaln(140 + a, 110 + b) - special.betaln(a, b) + 250 * math.log(2)
    return log / math.log(10)


def by_name(result):
    return {(e.node, e.state, e.row or str(dict(e.condition))): e for e in result.entries}


def measured(rows, reading):
    level = bo.Node("Level", parents="H", measurement=rows)
    return bo.Case(
        bo.Network([bo.Node("H", table=0.3), level]), "H=yes", evidence={"Level": reading}
    )


def test_the_prior_on_the_coins_bias_can_reverse_the_result():
    result = bo.sensitivity(bo.read_case(EXAMPLES / "coin.yaml"))
    width, a, b = result.entries[:3]
    assert [(e.node, e.state, e.span) for e in (width, a, b)] == [
        ("Bias", "concentration", (0.5, 8)),
        ("Bias", "a", (0.5, 2)),
        ("Bias", "b", (0.5, 2)),
    ]
    assert width.ends == pytest.approx([coin_weight(0.25, 0.25), coin_weight(4, 4)], abs=1e-6)
    assert width.tipping == pytest.approx(
        2 * optimize.brentq(lambda x: coin_weight(x, x), 1, 9), rel=1e-5
    )
    assert a.weight_at(3) == pytest.approx(coin_weight(3, 1), abs=1e-6)
    best = -optimize.minimize_scalar(lambda x: -coin_weight(x, 1), bounds=(0.5, 2)).fun
    assert (a.low, a.high) == pytest.approx((coin_weight(0.5, 1), best), abs=1e-5)
    text = " ".join(str(result).split())
    assert (
        "the prior on Bias can tip it the other way: that happens if its concentration is 8.21"
        in text
    )
    assert "In between, it reaches" not in text


def test_a_mean_moves_by_standard_deviations_and_may_be_negative():
    case = measured({"H=yes": "normal(-1, 2)", "else": "normal(0, 1)"}, -3)
    entries = by_name(bo.sensitivity(case))
    mean, sd = entries["Level", "mean", "{'H': ('yes',)}"], entries["Level", "sd", "else"]

    def weight(mean=-1, sd=1):
        return (stats.norm.logpdf(-3, mean, 2) - stats.norm.logpdf(-3, 0, sd)) / math.log(10)

    assert mean.span == pytest.approx((-1 - 2 * math.log(2), -1 + 2 * math.log(2)))
    assert mean.ends == pytest.approx([weight(x) for x in mean.span])
    assert mean.weight_at("-7") == pytest.approx(weight(-7))
    assert mean.tipping == pytest.approx(-3 + math.sqrt(8 * (4.5 - math.log(2))))
    assert (sd.span, sd.ends) == ((0.5, 2), pytest.approx([weight(sd=0.5), weight(sd=2)]))
    with pytest.raises(bo.CaseError, match="the sd cannot be"):
        sd.weight_at(0)
    assert "The number" in bo.draw(mean)._repr_svg_()


def test_a_formula_of_numbers_alone_is_a_number():
    case = measured({"H=yes": "lognormal(log(5), 1)", "else": "lognormal(0, 1)"}, 5)
    mu = by_name(bo.sensitivity(case))["Level", "mu", "{'H': ('yes',)}"]
    assert (mu.value, mu.high) == pytest.approx((math.log(5), math.log(5) ** 2 / 2 / math.log(10)))


def test_an_end_of_a_uniform_stays_where_it_is_valid():
    rate = bo.Node("Rate", parents="H", parameter={"H=yes": "uniform(0, 1)", "else": 0.5})
    count = bo.Node("Count", parents="Rate", measurement="binomial(4, Rate)")
    case = bo.Case(bo.Network([bo.Node("H"), rate, count]), "H=yes", evidence={"Count": 4})
    high, low = sorted(bo.sensitivity(case).entries, key=lambda entry: entry.state)
    assert (low.span[0], high.span[1]) == (0, 1)
    assert 10**high.low == pytest.approx(16 * high.span[0] ** 4 / 5, rel=1e-6)


def every_form(m="1", s="2", p="0.3", t="1.5", f="0.7", g="3"):
    """Each letter is one argument: given, linked, in a template, beside a formula, or a count."""
    swab = bo.Node(
        "Mass", parents="H", measurement={"H=yes": f"gamma(2, {t})", "else": "exponential(1)"}
    )
    swab = bo.Template("Swab", [swab])
    nodes = [
        bo.Node("H", table=0.2),
        bo.Node("K", parents="H", table={"H=yes": "rate", "else": 0.4}),
        bo.Node(
            "Age",
            parents=["H", "K"],
            measurement={"H=yes, K=yes": f"normal({m}, 1)", "else": "normal(0, 2)"},
        ),
        bo.Node("X", parents="H", measurement={"H=yes": f"normal({g}, 1)", "else": "normal(2, 1)"}),
        bo.Node("Y", parents=["X"], measurement=f"normal(0.5 * X, {s})"),
        bo.Node("N", parents="K", measurement={"K=yes": f"binomial(9, {p})", "else": "poisson(2)"}),
        bo.Node("Z", parents="K", measurement=f"normal(2 if K else 0, {f})"),
        *[bo.Instance(name, swab) for name in "AB"],
    ]
    network = bo.Network(nodes, {"rate": {"counts": {"yes": 6, "no": 2}}})
    evidence = {"Y": 2.5, "N": 4, "Z": 1.2, "A.Mass": 0.8, "B.Mass": 2}
    return bo.Case(network, "H=yes", evidence=evidence, given={"Age": 0.4})


def test_each_form_of_argument_agrees_with_a_model_written_afresh():
    entries = bo.sensitivity(every_form()).entries
    places = {
        "m": ("Age", "mean", 1),
        "s": ("Y", "sd", 2),
        "p": ("N", "p", 0.3),
        "t": ("A.Mass", "rate", 1.5),
        "f": ("Z", "sd", 0.7),
        "g": ("X", "mean", 3),
    }
    for letter, place in places.items():
        (entry,) = [e for e in entries if (e.node, e.state, e.value) == place]
        afresh = [bo.decompose(every_form(**{letter: repr(x)})).weight for x in entry.span]
        assert entry.ends == pytest.approx(afresh, abs=1e-9)
        assert entry.swing > 1e-4
    assert not [e for e in entries if e.state == "n" or e.node == "B.Mass"]


def test_many_measurements_are_varied_one_part_at_a_time():
    rows = {"H=yes": "normal(1, 1)", "else": "normal(0, 1)"}
    nodes = [bo.Node(f"M{i}", parents="H", measurement=rows) for i in range(31)]
    readings = dict(
        zip([node.name for node in nodes], np.linspace(-1, 2.1, 31).tolist(), strict=True)
    )
    case = bo.Case(bo.Network([bo.Node("H"), *nodes]), "H=yes", evidence=readings)
    result = bo.sensitivity(case)
    first = result.entries[0]
    assert (first.node, first.state, first.row) == ("M30", "sd", "else")
    change = stats.norm.logpdf(2.1) - stats.norm.logpdf(2.1, 0, 0.5)
    assert first.high == pytest.approx(result.weight + change / math.log(10))
    assert len(result.to_dict()["entries"]) == 124


def test_a_report_that_has_no_time_for_the_arguments_says_so(monkeypatch):
    monkeypatch.setattr(extras, "_LONGER_FOR_ARGUMENTS", 0)
    page = bo.report(bo.read_case(EXAMPLES / "coin.yaml")).html
    assert "the numbers in the distributions of Bias and Heads were not varied" in page
    assert "No number that was varied moves" in page


@pytest.mark.parametrize("memory", [None, 10_000])
@pytest.mark.parametrize("findings", [{"Y": 2.5}, {"X": 1.0, "Y": 2.5}])
def test_linked_measurements_are_varied_on_one_network(findings, memory, monkeypatch):
    def weight(mean=3, sd=1, own_sd=2):
        def density(mean, sd):
            if "X" in findings:
                return stats.norm.pdf(1, mean, sd) * stats.norm.pdf(2.5, 0.5, own_sd)
            return stats.norm.pdf(2.5, mean / 2, math.hypot(sd / 2, own_sd))

        return math.log10(density(mean, sd) / density(2, 1))

    nodes = [
        bo.Node("H", table=0.2),
        bo.Node("X", parents="H", measurement={"H=yes": "normal(3, 1)", "else": "normal(2, 1)"}),
        bo.Node("Y", parents="X", measurement="normal(0.5 * X, 2)"),
    ]
    case = bo.Case(bo.Network(nodes), "H=yes", evidence=findings)
    if memory is None:  # with less, the values go one at a time
        monkeypatch.setattr(bo.Network, "__init__", None)
    entries = bo.sensitivity(case, memory=memory).entries
    mean, sd, own_sd = (
        next(e for e in entries if (e.node, e.state, e.condition.get("H", ("yes",))) == key)
        for key in [("X", "mean", ("yes",)), ("X", "sd", ("yes",)), ("Y", "sd", ("yes",))]
    )
    assert mean.weight_at(-4) == pytest.approx(weight(mean=-4))
    assert sd.weight_at(0.3) == pytest.approx(weight(sd=0.3))
    assert own_sd.weight_at(7) == pytest.approx(weight(own_sd=7))
    assert weight(mean=mean.tipping) == pytest.approx(0, abs=1e-7)
    assert np.isnan(sd.weights(np.array([-1.0, 1.0]))).tolist() == [True, False]
