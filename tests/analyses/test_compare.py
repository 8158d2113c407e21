import itertools
import json
import math
import pickle
import random

import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.compare import analysis
from tests.models import EXAMPLES
from tests.oracle import close

TRIAL = bo.read_case(EXAMPLES / "trial.yaml")
DEFENCE = TRIAL.network.with_constants({"eye_accuracy": "30%", "lab_error": "1/50"})


def chain(numbers, **options):
    """H -> M -> E1 and E2, with its numbers: three of them constants and the rest in the nodes."""
    nodes = [
        bo.Node("H", table=numbers["H"]),
        bo.Node("M", parents="H", table={"H=yes": "p", "else": "q"}),
        bo.Node("E1", parents="M", table={"M=yes": "r", "else": 0.2}),
        bo.Node("E2", parents="M", table={"M=yes": numbers["E2"], "else": 0.3}),
    ]
    network = bo.Network(nodes, {name: numbers[name] for name in "pqr"})
    return bo.Case(network, "H=yes", evidence={"E1": "yes", "E2": "yes"}, **options)


def likelihoods(numbers):
    return [m * numbers["r"] * numbers["E2"] + (1 - m) * 0.06 for m in (numbers["p"], numbers["q"])]


def shapley_by_orders(names, weight):
    shares, orders = dict.fromkeys(names, 0), list(itertools.permutations(names))
    for order in orders:
        for place, name in enumerate(order):
            shares[name] += (weight(order[: place + 1]) - weight(order[:place])) / len(orders)
    return shares


def two_sides(seed):
    rng = random.Random(seed)
    return [{name: rng.randint(1, 999) / 1000 for name in ("H", "p", "q", "r", "E2")} for _ in "ab"]


def weigher(a, b):
    def weight(taken):
        h1, h2 = likelihoods(a | {name: b[name] for name in taken})
        return math.log10(h1 / h2)

    return weight


def plain(**tables):
    nodes = [bo.Node(name, parents="H", table=table) for name, table in tables.items()]
    network = bo.Network([bo.Node("H", table=0.5), *nodes])
    return bo.Case(network, "H=yes", evidence=dict.fromkeys(tables, "yes"))


def rates(h1, h2):
    return {"H=yes": h1, "else": h2}


def test_the_trial():
    found = bo.compare(TRIAL, DEFENCE)
    assert [round(side.bayes_factor, 2) for side in (found.a, found.b)] == [4828.29, 400.98]
    lab, eye = found.differences
    assert (lab.name, eye.name) == ("lab_error", "eye_accuracy")
    assert round(found.a.bayes_factor * 10**lab.alone, 2) == 568.92
    assert lab.share + eye.share == close(found.gap)
    assert pickle.loads(pickle.dumps(found)) == found
    assert json.loads(json.dumps(found.to_dict()))["differences"][0]["alone"] == lab.alone
    assert list(found.to_frame()["name"]) == ["lab_error", "eye_accuracy"]


@pytest.mark.parametrize("seed", range(6))
def test_against_the_formula_in_every_order(seed):
    a, b = two_sides(seed)
    weight, found = weigher(a, b), bo.compare(chain(a), chain(b))
    expected = shapley_by_orders(a, weight)
    assert {each.name: each.share for each in found.differences} == close(expected)
    assert all(each.alone == close(weight([each.name]) - weight([])) for each in found.differences)
    sizes = [abs(each.share) for each in found.differences]
    assert sizes == sorted(sizes, reverse=True)
    totals = [n["H"] * likelihoods(n)[0] + (1 - n["H"]) * likelihoods(n)[1] for n in (a, b)]
    assert found.model_weight == close(math.log10(totals[0] / totals[1]))


@pytest.mark.parametrize("seed", range(3))
def test_many_differences_give_estimates_that_say_so(seed, monkeypatch):
    monkeypatch.setattr(analysis, "EXACT_UP_TO", 4)
    a, b = two_sides(seed)
    found, expected = bo.compare(chain(a), chain(b)), shapley_by_orders(a, weigher(a, b))
    assert "estimates" in found.notes[0]
    assert "±" in str(found)
    assert sum(each.share for each in found.differences) == close(found.gap)
    for each in found.differences:
        assert abs(each.share - expected[each.name]) < 4 * each.standard_error < abs(found.gap)


def test_the_error_bars_hold_where_only_all_the_differences_together_matter():
    names = [f"p{i}" for i in range(14)]
    rows = rates(f"0.1 + 0.8 * {' * '.join(names)}", 0.1)
    nodes = [bo.Node("H", table=0.5), bo.Node("E", parents="H", table=rows)]
    a, b = (bo.Network(nodes, dict.fromkeys(names, value)) for value in (0, 1))
    found = bo.compare(bo.Case(a, "H=yes", evidence={"E": "yes"}), b)
    share = math.log10(9) / 14  # by symmetry
    assert all(abs(each.share - share) < 3 * each.standard_error for each in found.differences)


def test_too_many_differences_are_only_given_alone(monkeypatch):
    monkeypatch.setattr(analysis, "SAMPLED_UP_TO", 4)
    found = bo.compare(*map(chain, two_sides(0)))
    assert all(each.share is None and each.alone is not None for each in found.differences)
    assert "5 differences" in found.notes[0]


def test_stated_prior_odds_count_in_the_model_weight():
    a, b = two_sides(0)
    found = bo.compare(chain(a, prior_odds="1:3"), chain(b).network)
    first, second = (h1 + 3 * h2 for h1, h2 in map(likelihoods, (a, b)))
    assert found.model_weight == close(math.log10(first / second))


def test_no_model_weight_without_a_prior():
    a, b = two_sides(0)
    for case in (chain(a, prior_odds="unknown"), chain(a | {"H": None})):
        found = bo.compare(case, chain(b))
        assert found.model_weight is None
        assert "A prior is missing" in " ".join(found.notes)


def test_wording_and_spelling_are_no_difference():
    nodes = [node.replace(label="Other words") for node in TRIAL.network.nodes]
    nodes[0] = nodes[0].replace(table=[0.05, 0.95])
    network = bo.Network(nodes, TRIAL.network.constants).with_constants({"lab_error": "0.10%"})
    found = bo.compare(TRIAL, network)
    assert (found.differences, found.gap) == ((), close(0))


def test_a_node_that_only_b_has_goes_with_the_node_that_uses_it():
    a = plain(E=rates(0.9, 0.1))
    table = {"Slip=yes": 1, "Slip=no, H=yes": 0.9, "else": 0.1}
    more = [bo.Node("Slip", table=0.5), bo.Node("E", parents=["H", "Slip"], table=table)]
    found = bo.compare(a, bo.Network([bo.Node("H", table=0.2), *more]))
    shares = {each.name: each.share for each in found.differences}
    assert shares == close({"E": math.log10(0.95 / 0.55 / 9), "H": 0})
    assert "Slip" in found.notes[0]


def test_networks_that_cannot_be_mixed():
    a = plain(E=rates(0.9, 0.1))
    turned = [bo.Node("E", table=0.5), bo.Node("H", parents="E", table=[[0.8, 0.2], [0.2, 0.8]])]
    flipped = [
        bo.Node("H", ["no", "yes"], table=[0.5, 0.5]),
        bo.Node("E", parents="H", table=[[0.2, 0.8], [0.8, 0.2]]),
    ]
    for b, cause, factor in (
        (bo.Network(turned), "cycle", 4),
        (bo.Network(flipped), "other states", 4),
        (a.swap(), "hypotheses differ", 1 / 9),
    ):
        found = bo.compare(a, b)
        assert (found.differences, found.gap) == ((), close(math.log10(factor / 9)))
        assert cause in found.notes[0]
        assert cause in bo.report(found).html
        assert bo.draw(found).render("svg")


def test_an_exclusion_cannot_be_shared():
    a, b = plain(E=rates(0.9, 0.1), F=rates(0.5, 0.1)), plain(E=rates(0, 0.1), F=rates(0.5, 0.5))
    found = bo.compare(a, b)
    assert found.gap == -math.inf
    assert [each[:3] for each in found.differences] == [
        ("E", None, None),
        ("F", close(-math.log10(5)), None),
    ]
    assert "under B, H1 is ruled out" in found.notes[0]
    assert bo.compare(b, b).gap is None
    for result in (found, bo.compare(b, b), bo.compare(b, a)):
        assert "nan" not in f"{result} {result.to_dict()}".lower()
        assert bo.draw(result).render("svg")


def test_an_impossible_mixture_is_named():
    nodes = [bo.Node("H", table=0.5), bo.Node("E", parents="H", table=rates("p + q", 0.1))]
    case = bo.Case(bo.Network(nodes, {"p": 0.1, "q": 0.8}), "H=yes", evidence={"E": "yes"})
    found = bo.compare(case, case.network.with_constants({"p": 0.7, "q": 0.1}))
    assert [each[:3] for each in found.differences] == [
        ("p", None, None),
        ("q", close(math.log10(2 / 9)), None),
    ]
    assert "with only p from B" in found.notes[0]


def test_the_findings_must_be_the_same_but_not_their_order():
    with pytest.raises(bo.CaseError, match="differs from A's on Eye"):
        bo.compare(TRIAL, TRIAL.observe("Eye", "no"))
    found = bo.compare(TRIAL, TRIAL.reorder(["Match"]))
    assert found.a.steps == found.b.steps
    assert "A's order" in found.notes[0]


def test_names_stay_text_on_the_page():
    page = bo.report(bo.compare(TRIAL, DEFENCE, names=["<i>Crown</i>", "Defence"])).html
    assert "&lt;i&gt;Crown" in page
    assert all(words in page for words in ("×4,830", "×401", "1/1000 in A, 1/50 in B"))


def swabs(table, constants=None, **with_):
    item = bo.Template("Item", [bo.Node("Found", parents="H", table=table)], constants)
    items = [bo.Instance("Day", item, with_, times=3)]
    network = bo.Network([bo.Node("H", table=0.5), *items], {"low": 0.1, "high": 0.4})
    return bo.Case(network, "H=yes", evidence={"*.Found": "yes"})


@pytest.mark.parametrize(
    ("a", "b", "name"),
    [
        (swabs(rates(0.8, 0.1)), swabs(rates(0.4, 0.2)), "Item.Found"),
        (swabs(rates(0.8, "low")), swabs(rates("high", "2 * low")), "Item.Found"),
        (swabs(rates(0.8, "p"), p=0.1), swabs(rates(0.8, "p"), p=0.4), "Day.p"),
        (swabs(rates(0.8, "p"), p="low"), swabs(rates(0.8, "p"), p="high"), "Day.Found"),
        (
            swabs(rates(0.8, "q"), {"q": "p / 2"}, p=0.2),
            swabs(rates(0.8, "q"), {"q": "p * 2"}, p=0.2),
            "Item.q",
        ),
    ],
)
def test_what_is_written_once_is_one_difference(a, b, name):
    nodes = [
        node.replace(table=0.2) if node.name == "H" else node for node in b.network.template.nodes
    ]
    found = bo.compare(a, bo.Network(b.network.template.replace(nodes=nodes)))
    effect = close(3 * math.log10(2 / 8))
    assert [each[:3] for each in found.differences] == [
        (name, effect, effect),
        ("H", close(0), close(0)),
    ]


def test_a_long_chain():
    a, b = (plain(**{f"E{i}": rates(h1, 0.1) for i in range(2500)}) for h1 in (0.2, 0.1))
    found = bo.compare(a, b.replace(h1="H=no"))
    assert found.model_weight == close(2499 * math.log10(2))
    assert "2,500 steps together" in str(found)
