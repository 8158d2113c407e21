"""The forms of a short model, used together with the other parts of the library."""

import copy
import math
import warnings

import pandas as pd
import pytest
from scipy import stats

import bayesnet_odds as bo

STUDY = {"rate": {"counts": {"yes": 1, "no": 3}}, "twice": "1 - (1 - rate) ** 2"}


def finding(name, otherwise):
    return bo.Node(name, parents="H", table={"H=yes": 0.9, "else": otherwise})


@pytest.mark.parametrize("edge", [0.4, 0.3334, 0.6665, 0.5])
def test_a_bend_in_a_counted_constant_is_found_beside_the_end_of_a_panel(edge):
    network = bo.Network([bo.Node("H"), finding("X", f"max(0, rate - {edge})")], STUDY)
    past_edge = stats.beta(3, 4).sf(edge) / 3 - edge * stats.beta(2, 4).sf(edge)
    found = bo.decompose(bo.Case(network, "H=yes", evidence={"X": "yes"}))
    assert found.weight == pytest.approx(math.log10(0.9 / past_edge), abs=1e-6)


@pytest.mark.parametrize(
    "jump",
    [
        "0.9 if 0.3 < rate < 0.301 else 0",
        "0.9 * (twice > 0.9999)",
        "min(1, 0.9 if rate else 0.1)",
        "(1000 * rate) % 1",
        "rate // 2",
    ],
)
def test_a_formula_that_jumps_in_a_counted_constant_is_refused(jump):
    reading = bo.Node("X", measurement=f"normal({jump}, 1)")
    for node, more in ((finding("X", jump), {}), (finding("X", "k"), {"k": jump}), (reading, {})):
        with pytest.raises(bo.ModelError, match="may jump as rate changes"):
            bo.Network([bo.Node("H"), node], STUDY | more)


@pytest.mark.parametrize(
    "test", ["Age == 71", "Age != 'yes' and H", "Age == 'old' == H", "Age in {'old', 40}"]
)
def test_a_comparison_with_a_state_that_the_parent_lacks_is_refused(test):
    age = bo.Node("Age", ["young", "old"], cuts=[65], table=[0.5, 0.5])
    with pytest.raises(bo.ModelError, match=r"is not a state of (Age|H);"):
        bo.Network([bo.Node("H"), age, bo.Node("X", parents=["H", "Age"], equals=test)])


def test_a_number_may_name_one_of_mixed_states():
    allele = bo.Node("Allele", [9, 9.3, "other"], table=[0.2, 0.3, 0.5])
    network = bo.Network([allele, bo.Node("X", parents="Allele", equals="Allele == 9.3")])
    assert network["X"].table[:, 0].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("formula", "words"),
    [("normal(0, 1)", "measurement"), ("log(0)", "the log of"), ("sqrt(-1)", "the sqrt of")],
)
def test_a_formula_without_a_value_says_why(formula, words):
    with pytest.raises(bo.ModelError, match=words):
        bo.Network([bo.Node("X", table=formula)])


def test_a_copy_of_the_constants_keeps_their_counts_and_formulas():
    more = {"row": {"counts": {"a": 1, "b": 3}}, "pair": ["rate", "1 - rate"], "p": 0.1}
    nodes = [bo.Node("H"), finding("X", "twice"), finding("Y", "pair")]
    network = bo.Network(nodes, STUDY | more)
    both = stats.beta(2, 4).expect(lambda rate: rate * (1 - (1 - rate) ** 2))
    for copied in ({**network.constants, "p": 0.2}, copy.deepcopy(dict(network.constants))):
        for again in (bo.Network(network.nodes, copied), network.with_constants(copied)):
            assert again.unknowns == network.unknowns
            case = bo.Case(again, "H=yes", evidence={"X": "yes", "Y": "yes"})
            assert bo.decompose(case).bayes_factor == pytest.approx(0.81 / both)
    rate = network.constants["rate"]
    assert list(network.with_constants({"rate": float(rate), "p": rate}).unknowns) == ["row"]


def test_fit_keeps_the_tables_that_share_a_study():
    nodes = [bo.Node("H"), finding("X", "rate"), finding("Y", "twice"), finding("Z", 0.5)]
    data = pd.DataFrame({name: ["yes"] * 10 for name in "HXYZ"})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fitted = bo.fit(bo.Network(nodes, STUDY), data)
    assert any("plain table: X and Y" in str(warning.message) for warning in caught)
    assert fitted["Z"].table[0, 0] == pytest.approx(11 / 12)
    both = stats.beta(2, 4).expect(lambda rate: rate * (1 - (1 - rate) ** 2))
    found = bo.decompose(bo.Case(fitted, "H=yes", evidence={"X": "yes", "Y": "yes"}))
    assert found.bayes_factor == pytest.approx(0.81 / both)


def test_plain_tables_say_that_they_fix_an_unknown(tmp_path):
    item = bo.Template("Item", [finding("X", 0.2).replace(sample_size=10)])
    sampled = bo.Network([bo.Node("H", table=0.5), bo.Instance("Swab", item, times=2)])
    with pytest.warns(bo.LossWarning, match="as known exactly"):
        bo.write_network(sampled, tmp_path / "sampled.net")
    counted = bo.Network([bo.Node("H", table=0.5), finding("X", "twice")], STUDY)
    with pytest.warns(bo.LossWarning, match="takes rate as known exactly"):
        bo.to_pgmpy(counted)


def test_pgmpy_is_refused_a_measurement():
    with pytest.raises(bo.ModelError, match="X is a measurement node"):
        bo.to_pgmpy(bo.Network([bo.Node("X", measurement="normal(0, 1)")]))


BASE = """
constants: {row: {counts: {a: 1, b: 7}}, rate: 0.2}
templates:
  Item:
    constants: {error: 0.1}
    nodes:
      Kind: {states: own, parents: [H], table: {H=yes: [0.9, 0.1], else: own}}
      Seen: {parents: [H], table: {H=yes: 0.8, else: error}}
nodes:
  H: {}
  A: {use: Item, with: {own: row}}
  B: {use: Item, with: {own: {a: 0.3, b: 0.7}}}
  C: {parents: [H], table: {H=yes: 0.5, else: rate}}
"""


def amended(folder, text):
    (folder / "base.yaml").write_text(BASE)
    (folder / "other.yaml").write_text(f"network: base.yaml\n{text}")
    return bo.read_network(folder / "other.yaml")


@pytest.mark.parametrize("name", ["rates", "error", "A.error", "A.own", "Item.Seen[H=no]"])
def test_an_amendment_that_would_change_nothing_is_refused(name, tmp_path):
    with pytest.raises(bo.ModelError, match=r"other.yaml, line 2: .* nothing uses it"):
        amended(tmp_path, f"constants: {{'{name}': 0.5}}")


def test_an_amendment_may_add_what_it_uses(tmp_path):
    network = amended(
        tmp_path,
        "constants: {x: 0.8, rate: x/2, Item.error: 0.3, 'Item.Seen[H=yes]': 0.6, sd: 2,"
        " my k: 0.1}\n"
        "nodes: {M: {measurement: 'normal(0,sd)'}, N: {table: '2*`my k`'}}",
    )
    assert network["C"].table[:, 0].tolist() == [0.5, 0.4]
    assert network["A.Seen"].table[:, 0].tolist() == [0.6, 0.3]


@pytest.mark.parametrize(("name", "node"), [("row", "A.Kind"), ("B.own", "B.Kind")])
@pytest.mark.parametrize("row", [{"b": 0.6, "a": 0.4}, {"counts": {"b": 5, "a": 3}}])
def test_a_replaced_row_keeps_the_order_of_its_states(name, node, row, tmp_path):
    from_file = amended(tmp_path, f"constants: {{{name}: {row}}}")
    for network in (from_file, amended(tmp_path, "").with_constants({name: row})):
        case = bo.Case(network, "H=yes", evidence={node: "a"})
        assert bo.decompose(case).bayes_factor == pytest.approx(0.9 / 0.4)


def test_fit_names_a_constant_that_its_rows_no_longer_share():
    nodes = [bo.Node("H"), finding("X", "p"), finding("Y", "p"), finding("Z", "p / 2")]
    network = bo.Network(nodes, {"p": 0.1, "q": 0.2})
    data = pd.DataFrame({name: ["yes", "no"] * 10 for name in "HXY"})
    with pytest.warns(bo.DataWarning, match="its own number in place of p$"):
        bo.fit(network, data)


def test_a_formula_that_a_counted_constant_can_take_past_1_names_the_parents_states():
    dose = bo.Node("Dose", [0, 1, 2], table=[0.5, 0.3, 0.2])
    with pytest.raises(bo.ModelError, match="of X, where Dose=2, a formula is out of range"):
        bo.Network([dose, bo.Node("X", parents="Dose", table="rate * Dose")], STUDY)
    with pytest.raises(bo.ModelError, match="of X, a formula is out of range"):
        bo.Network([bo.Node("X", table="rate * 2")], STUDY)
    for causes in ({"Dose=2": "rate * 2"}, {"Dose=2": 0.5, "leak": "rate * 2"}):
        with pytest.raises(bo.ModelError, match="a formula is out of range"):
            bo.Network([dose, bo.Node("X", parents="Dose", noisy_or=causes)], STUDY)
