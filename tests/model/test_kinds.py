"""Noisy, likelihood, measurement and parameter nodes, and constants."""

import itertools
import json
import math
import pickle

import jsonschema
import numpy as np
import pytest
import yaml

import bayesnet_odds as bo
from bayesnet_odds.formats.native.document import FILE_KEYS, node_keys
from tests.models import EXAMPLES, every_kind
from tests.oracle import close

H = bo.Node("H", table=0.2)


def normal(x, mean, sd):
    return math.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi))


@pytest.mark.parametrize("states", [("yes", "no"), ("False", "True")])
def test_each_cause_that_holds_acts_independently(states):
    causes = {"A=b|c": 0.6, "A=c, B=yes": "1/2", "B=yes": 0.3, "leak": "1%"}
    roots = [bo.Node("A", list("abc"), table=[0.5, 0.3, 0.2]), bo.Node("B", table=0.4)]
    network = bo.Network([*roots, bo.Node("X", states, parents=["B", "A"], noisy_or=causes)])
    no = 0.99 * np.array([[0.7, 0.7 * 0.4, 0.7 * 0.4 * 0.5], [1, 0.4, 0.4]])
    absent = states.index("no" if "no" in states else "False")
    assert network["X"].table[..., absent] == pytest.approx(no, rel=1e-12)
    assert bo.query(network)["X"][False] == pytest.approx([0.4, 0.6] @ no @ [0.5, 0.3, 0.2])


def test_noisy_max_keeps_the_earliest_state_drawn():
    rows = {"H=yes": [0.5, 0.3, 0.2], "leak": [0.1, 0.2, 0.7]}
    network = bo.Network([H, bo.Node("X", ["high", "low", "none"], parents="H", noisy_max=rows)])
    wanted = [[1 - 0.5 * 0.9, 0.5 * 0.9 - 0.2 * 0.7, 0.2 * 0.7], [0.1, 0.2, 0.7]]
    assert network["X"].table == pytest.approx(np.array(wanted))


def test_fifty_causes_stay_factored():
    causes = [bo.Node(f"C{i}", table=0.1) for i in range(50)]
    strengths = {f"C{i}=yes": (i + 1) / 100 for i in range(50)}
    effect = bo.Node("X", parents=[c.name for c in causes], noisy_or=strengths)
    case = bo.Case(bo.Network([*causes, effect]), "C49=yes", evidence={"X": "yes"})
    quiet = math.prod(1 - (i + 1) / 1000 for i in range(49))
    assert bo.decompose(case).bayes_factor == pytest.approx((1 - quiet / 2) / (1 - quiet))
    with pytest.raises(bo.TooLargeError):
        _ = case.network["X"].table


def test_a_ratio_has_a_factor_and_no_probabilities():
    tip = bo.Node("Tip", parents="H", likelihood={"H=yes": 1e250, "else": "1e-250"})
    result = bo.decompose(bo.Case(bo.Network([H, tip]), "H=yes", evidence={"Tip": True}))
    assert (result.steps[0].p_h1, result.steps[0].p_h2, result.weight) == (None, None, close(500))
    assert bo.rank(result.case).hypotheses[0].steps[0].p is None


def test_readings_are_weighed_by_their_densities_without_underflow():
    rows = {"H=yes": "normal(0.1, 1)", "else": "Normal( 0, 1 )"}
    network = bo.Network([H, bo.Node("X", parents="H", measurement=rows)])
    near, far = (bo.decompose(bo.Case(network, "H=yes", evidence={"X": x})) for x in ("-1.5", 900))
    assert near.steps[0].p_h1 == pytest.approx(normal(-1.5, 0.1, 1))
    assert far.weight == close((90 - 0.005) / math.log(10))


@pytest.mark.parametrize(
    ("written", "x", "density"),
    [
        ("lognormal(1, 2)", 3, normal(math.log(3), 1, 2) / 3),
        ("beta(2, 3)", 0.25, 12 * 0.25 * 0.75**2),
        ("gamma(3, 2)", 1.5, 2**3 * 1.5**2 * math.exp(-3) / 2),
        ("exponential(4)", 0.5, 4 * math.exp(-2)),
        ("uniform(-1, 3)", 2, 1 / 4),
        ("binomial(5, 20%)", 2, 10 * 0.2**2 * 0.8**3),
        ("poisson(3)", 2, 4.5 * math.exp(-3)),
    ],
)
def test_each_family_means_what_the_manual_says(written, x, density):
    network = bo.Network([H, bo.Node("X", measurement=written)])
    result = bo.decompose(bo.Case(network, "H=yes", evidence={"X": x}))
    assert result.steps[0].p_h1 == pytest.approx(density, rel=1e-12)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"measurement": "norml(0, 1)"}, "did you mean 'normal'"),
        ({"measurement": "normal(0)"}, r"write normal\(mean, sd\)"),
        ({"measurement": "normal(0, -1)"}, "sd .* must be above 0"),
        ({"measurement": "normal(__import__('os'), 1)"}, "not allowed"),
        ({"measurement": "normal(Mu, 1)"}, "parameter among its parents"),
        ({"measurement": "binomial(2.5, 0.1)"}, "whole number"),
        ({"measurement": "uniform(2, 1)"}, "below its high"),
        ({"measurement": {"H=yes": "poisson(1)", "else": "normal(0, 1)"}}, "counts and densities"),
        ({"measurement": "poisson(1)", "states": list("ab")}, "takes no states"),
        ({"measurement": "poisson(1)", "table": 0.5}, "both table and measurement"),
        ({"parameter": "uniform(0, inf)"}, "improper prior.*undefined"),
        ({"parameter": "beta(0, 0)"}, "improper prior"),
        ({"parameter": "poisson(2)"}, "for counts"),
        ({"likelihood": {"H=yes": 0, "else": 0}}, "every likelihood is 0"),
        ({"likelihood": 4}, "a number for each side"),
        ({"noisy_or": {"H=yes": 1.5}}, "above 1"),
        ({"noisy_or": {"else": 0.5}}, "not an event"),
        ({"noisy_or": {"H=yes": 0.5}, "states": list("abc")}, "use noisy_max"),
        ({"table": {"H=yes": "transfr", "else": 0.5}}, "did you mean 'transfer'"),
        ({"table": {"else": 0.5}, "sample_size": 0}, "0 observations"),
    ],
)
def test_a_bad_node_is_named_with_the_cause(arguments, words):
    with pytest.raises(bo.ModelError, match=words) as caught:
        bo.Network([H, bo.Node("Odd", parents="H", **arguments)], {"transfer": 0.05})
    assert "Odd" in str(caught.value)


@pytest.mark.parametrize(
    ("prior", "child", "words"),
    [
        ("normal(0.5, 0.1)", {"measurement": "binomial(9, P)"}, "reaches outside its use in X"),
        (0, {"measurement": "normal(1, P)"}, "must be above 0"),
        ("gamma(1, 1)", {"measurement": "uniform(P, 5)"}, "below its high"),
        ("beta(1, 1)", {"table": {"else": 0.5}}, "only measurements as children"),
    ],
)
def test_a_parameter_must_suit_its_use(prior, child, words):
    with pytest.raises(bo.ModelError, match=words):
        bo.Network([bo.Node("P", parameter=prior), bo.Node("X", parents="P", **child)])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"evidence": {"Count": 21}}, "Count is 21.*n of 20"),
        ({"evidence": {"Count": 1.5}}, "whole number"),
        ({"evidence": {"Level": "high"}}, "for Level, 'high' is not a number"),
        ({"evidence": {"Tip": "no"}}, "only the ratio of Tip"),
        ({"evidence": {"Rate": 0.5}}, "Rate is a parameter"),
        ({"h1": "Level=3"}, "Level is a number"),
        ({"h1": "Tip=yes"}, "only the ratio of Tip"),
    ],
)
def test_a_finding_must_suit_its_node(arguments, words):
    with pytest.raises(bo.CaseError, match=words):
        every_kind().replace(**arguments)


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_every_kind_is_written_and_read_back(tmp_path, name):
    case = every_kind()
    bo.write_case(case, tmp_path / name)
    assert bo.read_case(tmp_path / name) == case == pickle.loads(pickle.dumps(case))
    other = [
        n.replace(noisy_or={"H=yes": 0.1}) if n.name == "Sign" else n for n in case.network.nodes
    ]
    assert bo.Network(other, case.network.constants) != case.network


def test_every_analysis_takes_every_kind():
    case = every_kind()
    drawn = (bo.decompose, bo.diagnose, bo.rank, bo.query, bo.sensitivity, bo.occam)
    for analyse in (*drawn, bo.shapley, bo.decisive, bo.next_evidence, bo.uncertainty):
        result = analyse(case)
        json.dumps(result.to_dict(), allow_nan=False)
        assert "nan" not in str(result).split()
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
        assert analyse not in drawn or "</svg>" in bo.draw(result)._repr_svg_()
    for order in itertools.islice(itertools.permutations(case.steps), 0, None, 17):
        assert bo.decompose(case, order=order).weight == close(bo.decompose(case).weight)


def test_pgmpy_agrees_on_all_but_parameters():
    case = every_kind()
    nodes = [node for node in case.network.nodes if node.name not in ("Rate", "Count")]
    case = case.without("Count").replace(network=bo.Network(nodes, case.network.constants))
    assert bo.verify(bo.decompose(case)).outcome == "agrees"
    assert bo.verify(bo.decompose(every_kind())).outcome == "no answer"


def test_the_schema_has_every_key_and_takes_every_example(run, tmp_path):
    schema = json.loads(run("schema").stdout)
    assert set(schema["properties"]) == set(FILE_KEYS)
    assert set(schema["$defs"]["node"]["properties"]) == set(node_keys())
    bo.write_case(every_kind(), tmp_path / "a.yaml")
    for path in (*EXAMPLES.glob("*.yaml"), tmp_path / "a.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text("utf-8")), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"nodes": {"A": {"tabel": 0.5}}}, schema)
