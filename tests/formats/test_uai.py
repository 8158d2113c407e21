import json

import pytest

import bayesnet_odds as bo
from tests.benchmarks.wide import assert_matches
from tests.shared import SHARED, each_shared, expected

# The tables are not in the order of their variables, and x2's parents are x1 and then x0.
SMALL = """BAYES
3
2 3 2
3
3 1 0 2
1 0  # a comment
2 0 1

12
0.1 0.9  0.2 0.8  0.3 0.7  0.4 0.6  0.5 0.5  1 0
2
0.25 0.75
6
0.5 0.25 0.25
0.1 0.2 0.7
"""


def test_the_child_is_last_in_a_scope_and_fastest_in_a_table(file):
    network = bo.read_network(file(SMALL, "small.uai"))
    assert list(network) == ["x0", "x1", "x2"]
    assert (network["x1"].states, network["x2"].parents) == (("0", "1", "2"), ("x1", "x0"))
    assert network["x2"].table[..., 0].tolist() == [[0.1, 0.2], [0.3, 0.4], [0.5, 1]]
    assert bo.query(network, "x1")["x1"]["2"] == pytest.approx(0.25 * 0.25 + 0.75 * 0.7)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("BAYES", "MARKOV", 1, "MARKOV network.*only a BAYES file"),
        ("BAYES", "hello", 1, "must start with BAYES"),
        ("2 3 2\n", "2 x 2\n", 3, "should be the number of states of x1"),
        ("2 3 2\n", "2 0 2\n", 3, "x1 needs states"),
        ("2 3 2\n", "2 999999999999 2\n", 3, "too short for x1"),
        ("2\n3\n3 1", "2\n4\n3 1", 4, "4 tables for 3 variables"),
        ("3 1 0 2", "3 1 7 2", 5, "no variable 7"),
        ("3 1 0 2", "0", 5, "over no variables"),
        ("2 0 1", "2 1 0", 7, "x0 has two tables"),
        ("\n12\n", "\n11\n", 9, "x2 has 11 numbers; it needs 12"),
        ("0.25 0.75", "0.25 oops", 11, "table of x0"),
        ("0.25 0.75", "0.25 0.5", 11, "x0"),
        ("0.25 0.75", "-0.25 1.25", 11, "x0"),
        ("0.1 0.2 0.7\n", "", 13, "ends before the rest of the table of x1"),
        ("0.2 0.7\n", "0.2 0.7\n5\n", 16, "follows the last table"),
    ],
)
def test_a_fault_is_named_with_its_line(file, old, new, line, message):
    with pytest.raises(bo.ModelError, match=message) as caught:
        bo.read_network(file(SMALL.replace(old, new), "bad.uai"))
    assert caught.value.line == line
    assert "bad.uai" in str(caught.value)


def test_a_file_cut_anywhere_is_refused(file):
    for length in range(len(SMALL) - 3):
        with pytest.raises(bo.ModelError):
            bo.read_network(file(SMALL[:length], "cut.uai"))


@pytest.mark.parametrize("name", each_shared("uai"))
def test_explain_gives_the_reference_answers(run, name):
    """The chains of the two largest pedigrees are left to the benchmark, and their totals stay."""
    path, answer = SHARED / "uai" / f"{name}.yaml", expected("uai")[name]
    case = bo.read_case(path)
    if name in ("pedigree_70", "pedigree_75"):
        assert_matches(bo.decompose(case.replace(groups={"all": list(case.evidence)})), answer)
        return
    outcome = run("explain", path, "--format", "json")
    assert outcome.exit_code == 0, outcome.output
    found = json.loads(outcome.stdout)
    for key in ("weight", "log10_likelihood_h1", "log10_likelihood_h2"):
        assert float(found[key]) == pytest.approx(answer[key], abs=1e-9)
    nodes = list(case.evidence)
    for count, weight in answer["total_weight_after"].items():
        for step in found["steps"]:
            if step["name"].split(" to ")[-1] == nodes[int(count) - 1]:
                assert float(step["total_weight"]) == pytest.approx(weight, abs=1e-9)
    assert len(found["steps"]) == len(nodes) or "weighed as one step" in found["notes"][0]
