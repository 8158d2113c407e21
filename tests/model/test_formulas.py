"""Formulas, constants and cuts, against the same models in plain tables."""

import itertools
import math
import pickle
import random
import re

import numpy as np
import pytest

import bayesnet_odds as bo

PARENTS = {"Flag": ["no", "yes"], "Dose": ["0", "1", "2.5"], "Age": ["young", "middle", "old"]}
MEANINGS = {"Flag": [False, True], "Dose": [0, 1, 2.5], "Age": PARENTS["Age"]}
FUNCTIONS = {"exp": math.exp, "log": math.log, "sqrt": math.sqrt}


def with_child(constants=None, **arguments):
    roots = [bo.Node(name, states) for name, states in PARENTS.items()]
    return bo.Network([*roots, bo.Node("X", parents=list(PARENTS), **arguments)], constants)


def by_python(formula, **constants):
    """Python's own reading of a formula that the test wrote, for each row in turn."""
    rows = [dict(zip(MEANINGS, row, strict=True)) for row in itertools.product(*MEANINGS.values())]
    values = [eval(formula, FUNCTIONS | constants | row) for row in rows]
    return np.reshape(values, (2, 3, 3))


def random_truth(rng, depth):
    a, b = random_number(rng, depth - 1), random_number(rng, depth - 1)
    simple = ["Flag", "(Age == 'old')", "(Age not in {'young', 'old'})", "(0 < Dose <= 1)"]
    if depth <= 0:
        return rng.choice(simple)
    p, q = random_truth(rng, depth - 1), random_truth(rng, depth - 1)
    sets = ["({Dose, Flag} == {0, 1})", "({Dose} < {1, Flag})", "({Dose, 1} >= {Flag})"]
    return rng.choice(
        [f"({p} and {q})", f"({p} or {q})", f"(not {p})", f"({a} > {b} + 0.013)", *sets]
    )


def random_number(rng, depth):
    if depth <= 0:
        return rng.choice(["p", "q", "Dose", "Flag", "2", "0.37"])
    a, b, c = (random_number(rng, depth - 1) for _ in range(3))
    test = random_truth(rng, depth - 1)
    return rng.choice(
        [
            *(f"({a} {sign} {b})" for sign in "+-*"),
            *(f"{a} / (1 + abs({b}))", f"(-{a})", f"({a}) ** 2", f"({a} if {test} else {b})"),
            *(f"min({a}, {b})", f"max([{a}, {b}, {c}])", f"sum([{a}, {b}, {test}])"),
            *(f"sqrt(abs({a}))", f"log(1 + abs({a}))", f"exp(-abs({a}))", "len({Dose, Flag, 1})"),
            *("(p / Dose if Dose else q)", "(Dose // 2 + Dose % 2)", "(Dose and 1 / Dose)"),
        ]
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_formula_gives_what_python_gives_row_by_row(seed):
    rng = random.Random(seed)
    formula = f"1 / (1 + abs({random_number(rng, 3)}))"
    network = pickle.loads(pickle.dumps(with_child({"p": 0.3, "q": "2 - p"}, table=formula)))
    assert network["X"].table[..., 0] == pytest.approx(by_python(formula, p=0.3, q=1.7))
    tables = np.broadcast_to(network.table_at(3, {"p": [0.11, 0.8]}), (2, 2, 3, 3, 2))
    for p, table in zip((0.11, 0.8), tables, strict=True):
        assert table[..., 1] == pytest.approx(1 - by_python(formula, p=p, q=2 - p))
    truth = random_truth(rng, 2)
    logic = with_child({"p": 0.3, "q": 1.7}, equals=truth)["X"].table
    assert (logic[..., 0] == by_python(truth, p=0.3, q=1.7)).all()


def test_the_nodes_own_name_gives_every_entry():
    formula = "1 - slip if X == Age else slip / (len(ages) - 1)"
    constants = {"slip": "2%", "ages": {"young": 0.5, "middle": 0.3, "old": 0.2}}
    table = with_child(constants, states="ages", table=formula)["X"].table
    assert table[1, 2] == pytest.approx(0.01 + 0.97 * np.eye(3))


def test_a_row_is_matched_by_state_and_may_be_looked_up():
    ages = {"old": 0.2, "young": 0.8}
    rows = {"Flag=yes": "ages", "else": [0.2, "0.1 * Dose", "0.8 - 0.1 * Dose"]}
    network = with_child({"ages": ages}, states=PARENTS["Age"], table=rows)
    assert network["X"].table[1, 0, 0].tolist() == [0.8, 0, 0.2]
    assert network["X"].table[0, 2, 0] == pytest.approx([0.2, 0.25, 0.55])
    assert network.table_at(3, {"ages": [[0.6, 0.4]]})[0, 1, 0, 0].tolist() == [0.4, 0, 0.6]
    looked_up = with_child({"ages": ages}, table="ages[Age] if Age in ages else 0")
    assert looked_up["X"].table[0, 0, :, 0].tolist() == [0.8, 0, 0.2]


def test_formulas_in_causes_ratios_and_distributions():
    noisy = with_child({"p": 0.2}, noisy_or={"Flag=yes": "p * Dose", "leak": "p / 2"})
    chance = "1 - (1 - Flag * p * Dose) * (1 - p / 2)"
    assert noisy["X"].table[..., 0] == pytest.approx(by_python(chance, p=0.2))
    case = bo.Case(with_child({"r": 4}, likelihood="r ** Dose"), "Dose=2.5", "Dose=1")
    case = case.replace(given={"Flag": "yes", "Age": "old"}, evidence={"X": "yes"})
    assert bo.decompose(case).bayes_factor == pytest.approx(8)
    measured = with_child({"r": 4}, measurement="normal(r * Dose, max(1, r / 2))")
    assert bo.decompose(case.replace(network=measured, evidence={"X": 9})).bayes_factor == (
        pytest.approx(math.exp((5**2 - 1**2) / 8))
    )


@pytest.mark.parametrize(
    ("formula", "degrees"),
    [
        ("p", {"p": 1}),
        ("either * p", {"p": 2, "q": 1}),
        ("p ** 3 if Flag else q / (1 + Dose)", {"p": 3, "q": 1}),
        ("p / (1 + q)", {"p": 1, "q": None}),
        ("0.1 if p > 0.5 else exp(-q)", {"p": None, "q": None}),
        ("1 / len(row)", {}),
        ("row['a'] * row['b']", {"row": 2}),
    ],
)
def test_degrees(formula, degrees):
    constants = {"p": 0.2, "q": 0.3, "either": "1 - (1 - p) * (1 - q)", "row": {"a": 1, "b": 0}}
    assert with_child(constants, table=formula).variables[3].degrees == degrees


def test_a_moved_constant_scales_the_rest_of_its_row():
    network = bo.Network([bo.Node("X", list("abc"), table=["p", 0.2, 0.6])], {"p": 0.2})
    assert network.table_at(0, {"p": [[0.6], [1]]}) == pytest.approx(
        np.array([[[0.6, 0.1, 0.3]], [[1, 0, 0]]])
    )


def test_counts_and_sample_sizes_make_unknowns():
    constants = {
        "p": {"counts": {"no": 26, "yes": 0}},
        "row": {"counts": {"a": 7, "b": 0, "c": 1}, "pseudo_count": 0.5},
        "q": "1/22",
        "exact": 0.5,
    }
    network = with_child(constants, table={"Flag=yes": "q", "else": "exact * p"}, sample_size=22)
    parameters = {name: unknown.parameters for name, unknown in network.unknowns.items()}
    assert parameters == {"p": (1, 27), "row": (7.5, 0.5, 1.5), "q": pytest.approx((1, 21))}
    assert network.constants["p"] == pytest.approx(1 / 28)
    assert list(network.with_constants({"p": 0.1}).unknowns) == ["row", "q"]


def test_names_that_look_like_formulas_stay_names():
    nodes = [bo.Node("*.b", table="x - y"), bo.Node("a.b", table="a.b"), bo.Node("c", table="x-y")]
    network = bo.Network(nodes, {"x - y": 0.7, "x": 0.3, "y": 0.1, "a.b": 0.6})
    assert [node.table[0] for node in network.nodes] == pytest.approx([0.7, 0.6, 0.2])
    assert bo.Case(network, evidence={"*.b": "yes"}).evidence == {"*.b": "yes"}


def test_renaming_a_parent_reaches_formulas_and_spares_constants():
    node = bo.Node("X", parents="Rain", table={"Rain=yes": "rain", "else": "0.1 + Rain / 2"})
    written = node.rename_parents({"Rain": "Wet day"}).written
    assert written == {"Wet day=yes": "rain", "else": "0.1 + `Wet day` / 2"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"table": "rat * 2"}, "'rat', in the formula 'rat * 2', is not a parent or a constant"),
        ({"table": "Age == old"}, "a state goes in quotes"),
        ({"table": "Age == 'olde'"}, "is not a state; did you mean 'old'?"),
        ({"table": "1 - (rate"}, "is not a number, a constant or a formula"),
        ({"table": "open('x')"}, "has a call that is not allowed"),
        ({"table": "(1).real"}, "not allowed"),
        ({"table": "[x for x in Age]"}, "not allowed"),
        ({"table": "rate ^ 2"}, "write a power as **"),
        ({"table": "Dose / 2"}, "gives 1.25 where Dose=2.5, which is not a probability"),
        ({"table": {"Flag=no": "rate / Dose", "else": 0}}, "divides by zero where Dose=0"),
        ({"table": "1 / Dose > 1"}, "divides by zero where Dose=0"),
        ({"table": "Age / 2"}, "uses the state 'young' as a number"),
        ({"table": "9**9**9"}, "has no finite value"),
        ({"table": "1 / 9**9**9"}, "has no finite value"),
        ({"table": "-" * 500 + "rate"}, "limit of 100 nested"),
        ({"table": "rate" + " + 0" * 600}, "limit of 2,000 characters"),
        ({"table": "0.3 + X / 10"}, "the probabilities sum to 0.7"),
        ({"table": "big"}, "is 3, which is not a probability"),
        ({"table": "2 * study"}, "out of range for some values of study"),
        ({"equals": "study > 0.5"}, "rests on a sample"),
        ({"equals": "Dose"}, "gives 2.5 where Flag=no, Dose=2.5, Age=young, which is not a state"),
        ({"noisy_or": {"Flag=yes": "Dose / 2"}}, "where Dose=2.5, the formula 'Dose / 2' gives"),
        ({"likelihood": "Dose - 1"}, "gives -1 where Dose=0"),
        ({"measurement": "normal(0, Dose)"}, "where Dose=0, the sd of"),
        ({"states": "rate", "table": "rate"}, "a constant that is a row"),
        ({"table": {"else": 0.5}, "cuts": [1, 2]}, "2 cuts for 2 states"),
        ({"states": [1, 2], "table": {"else": [1, 0]}, "cuts": [7]}, "names one state and falls"),
    ],
)
def test_bad_formulas(arguments, words):
    constants = {"rate": 0.1, "big": 3, "study": {"counts": {"yes": 1, "no": 9}}}
    with pytest.raises(bo.ModelError, match=re.escape(words)):
        with_child(constants, **arguments)


@pytest.mark.parametrize(
    ("constants", "words"),
    [
        ({"a": "b + 1", "b": "a"}, "form a cycle"),
        ({"a": "1 / (1 - 1)"}, "in the constant a, the formula '1 / (1 - 1)' divides by zero"),
        ({"a": {"x": 0.5, "y": 0.1}}, "sum to 0.6"),
        ({"a": {"counts": {"yes": 3}}}, "two states or more"),
        ({"a": {"value": 1, "lable": "x"}}, "did you mean 'label'?"),
    ],
)
def test_bad_constants(constants, words):
    with pytest.raises(bo.ModelError, match=re.escape(words)):
        bo.Network([bo.Node("X")], constants)


@pytest.mark.parametrize(
    "mean", ["A * A", "A * B", "1 / A", "abs(A)", "1 if A > 0 else 2", "log(A)"]
)
def test_a_mean_must_be_linear(mean):
    roots = [bo.Node(name, measurement="normal(0, 1)") for name in "AB"]
    child = bo.Node("C", parents=["A", "B"], measurement=f"normal({mean}, 1)")
    with pytest.raises(bo.ModelError, match="not linear"):
        bo.Network([*roots, child])


def test_a_number_picks_its_state_in_findings_and_cells():
    import pandas as pd

    rows = {"H=yes": [0.1, 0.2, 0.7], "else": [0.4, 0.4, 0.2]}
    age = bo.Node("Age", PARENTS["Age"], cuts=[40, 65], parents="H", table=rows)
    case = bo.Case(bo.Network([bo.Node("H", table=0.5), age]), "H=yes")
    ages = [-1, 39.9, "40", 64.99, 65, "old"]
    states = ["young", "young", "middle", "middle", "old", "old"]
    assert [case.observe("Age", age).evidence["Age"] for age in ages] == states
    data = pd.DataFrame({"Age": ages * 10})
    assert list(10 ** bo.score(case, data)["weight"][:6:2]) == pytest.approx([0.25, 0.5, 3.5])
    learned = bo.fit([bo.Node("Age", PARENTS["Age"], cuts=[30, 50])], data, pseudo_count=0)
    assert learned["Age"].table == pytest.approx(np.array([1, 2, 3]) / 6)
