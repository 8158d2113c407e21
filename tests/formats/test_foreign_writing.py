"""Written files follow the other tool's rules, and pyAgrum and pgmpy agree with them."""

import re
import warnings
from xml.etree import ElementTree

import numpy as np
import pytest

import bayesnet_odds as bo

ODD = bo.Network(
    [
        bo.Node(
            "1st test", ["very high", "0-10", ">=7.5"], table=[0.2, 0.3, 0.5], role="hypothesis"
        ),
        bo.Node("Dose", [1, 2], table=[0.5, 0.5], cost=3, role="evidence"),
        bo.Node("One", ["only"], table=[1]),
        bo.Node("_Sign", ["a b", "a_b", "a-b", "-1", "1"], table=[0.2] * 5),
        bo.Node(
            "Ill", parents=["One", "Dose"], noisy_or={"Dose=2": 0.5, "leak": 0.2}, role="hypothesis"
        ),
    ]
)


@pytest.fixture
def gum():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pytest.importorskip("pyagrum")


def uneven(**counts):
    """A network with two and three parents of unequal sizes, and no two rows alike."""
    rng, sizes = np.random.default_rng(0), {"A": 2, "B": 3, "C": 4, "D": 2, "E": 3}
    parents = {"D": ["B", "A"], "E": ["A", "C", "B"]}
    return bo.Network(
        bo.Node(
            name,
            [f"s{i}" for i in range(size)],
            parents=parents.get(name, []),
            table=rng.dirichlet(np.ones(size), [sizes[p] for p in parents.get(name, [])]),
            **counts.get(name, {}),
        )
        for name, size in sizes.items()
    )


COUNTED = uneven(
    A={"sample_size": 12},
    D={"sample_size": 20},
    E={"sample_size": np.arange(24).reshape(2, 4, 3), "pseudo_count": 0.5},
)


def table_in(model, node):
    """Return pyAgrum's table for one of our nodes, with our axes."""
    table = model.cpt(node.name)
    axes = list(reversed(table.names))
    return table.toarray().transpose([axes.index(name) for name in (*node.parents, node.name)])


def written(network, path):
    """Write a network, and return the text of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        bo.write_network(network, path)
    return " ".join(str(warning.message) for warning in caught)


def test_xdsl_follows_the_rules_of_smile(tmp_path):
    message = written(ODD, tmp_path / "a.xdsl")
    nodes = ElementTree.parse(tmp_path / "a.xdsl").find("nodes")
    for node in nodes:
        states = [state.get("id") for state in node.findall("state")]
        assert len(set(states)) == len(states) >= 2
        assert all(re.fullmatch(r"[A-Za-z]\w*", name) for name in (node.get("id"), *states))
        has_fault = any(state.get("fault") == "true" for state in node.findall("state"))
        assert has_fault == (node.get("diagtype") == "target")
    for change in [
        "1st test as x1st_test and _Sign as Sign",
        "'very high' as very_high, '0-10' as x0_10, '>=7.5' as ge_7_5, '1' as x1, '2' as x2",
        "'a b' as a_b_2, 'a-b' as a_b_3 and '-1' as minus_1",
        "gives One a second state",
        "marks as faults every state of 1st test and Ill=yes",
    ]:
        assert change in message


def test_respelled_xdsl_reads_back_with_its_states_and_numbers(tmp_path):
    written(ODD, tmp_path / "a.xdsl")
    back = bo.read_network(tmp_path / "a.xdsl")
    assert (back["x1st_test"].label, back["x1st_test"].states) == ("1st test", ODD.nodes[0].states)
    assert (back["Dose"].cost, back["Dose"].role) == (3, "evidence")
    assert back["One"].table.tolist() == [1, 0]
    result = bo.decompose(bo.Case(back, "Dose=2", evidence={"Ill": "yes"}))
    assert result.bayes_factor == pytest.approx(0.6 / 0.2)


def test_net_holds_counts(tmp_path):
    assert not written(COUNTED, tmp_path / "a.net")
    assert bo.read_network(tmp_path / "a.net") == COUNTED
    assert "drops the sample sizes and pseudo-counts" in written(COUNTED, tmp_path / "a.bif")
    noisy = bo.Network([*ODD.nodes[:-1], ODD["Ill"].replace(sample_size=9)])
    assert "sample sizes of noisy nodes" in written(noisy, tmp_path / "a.net")


@pytest.mark.parametrize("kind", ["BIF", "NET", "XDSL"])
def test_pgmpy_reads_uneven_parents_and_counts(tmp_path, kind):
    from pgmpy import readwrite

    written(COUNTED, path := tmp_path / f"a.{kind.lower()}")
    theirs = bo.from_pgmpy(getattr(readwrite, f"{kind}Reader")(str(path)).get_model())
    for node in COUNTED.nodes:
        assert theirs[node.name].parents == node.parents
        assert theirs[node.name].table == pytest.approx(node.table)


@pytest.mark.parametrize("name", ["a.bif", "a.net"])
def test_pyagrum_reads_what_we_write(gum, tmp_path, name):
    written(COUNTED, tmp_path / name)
    model = gum.loadBN(str(tmp_path / name))
    for node in COUNTED.nodes:
        assert table_in(model, node) == pytest.approx(node.table, abs=1e-6)


@pytest.mark.parametrize("name", ["a.xdsl", "a.bif", "a.net", "a.bifxml"])
def test_we_read_what_pyagrum_writes(gum, tmp_path, name):
    gum.initRandom(1)
    model = gum.fastBN("B[3]->D[2]<-A[2];A->E[3]<-C[4];B->E")
    gum.saveBN(model, str(tmp_path / name))
    network = bo.read_network(tmp_path / name)
    assert sorted(len(node.parents) for node in network.nodes) == [0, 0, 0, 2, 3]
    for node in network.nodes:
        assert node.table == pytest.approx(table_in(model, node), abs=1e-5)


NAMES = ["a b", "1", "1st", "0-10", ">=7.5", "a.b", "a-b", "é", "_a", "1.5", "a/b", "a+", "-1"]
NAMES += ["1e5", "a%", "table", "default", "type", "Type", "node", "data", "experience", "class"]


@pytest.mark.parametrize("name", ["a.bif", "a.net"])
def test_a_warning_comes_just_when_pyagrum_cannot_open_the_file(gum, tmp_path, name):
    cases = [(text, ["x", "y"]) for text in NAMES] + [("A", [text, "y"]) for text in NAMES]
    wrong = []
    for node, states in [*cases, ("A", ["only"])]:
        root = bo.Node(node, states, table=np.full(len(states), 1 / len(states)))
        child = bo.Node("B", parents=[node], table=np.full((len(states), 2), [1e-9, 1 - 1e-9]))
        is_warned = "will not open" in written(bo.Network([root, child]), tmp_path / name)
        try:
            gum.loadBN(str(tmp_path / name))
            opens = True
        except gum.GumException:
            opens = False
        if is_warned == opens:
            wrong.append((node, states, opens))
    assert not wrong


def test_a_bif_that_others_cannot_open_gets_a_warning(tmp_path):
    message = written(ODD, tmp_path / "a.bif")
    assert re.search("will not open.*'1st test', 'very high'.*single state of One", message)
    assert not written(uneven(), tmp_path / "a.bif")
