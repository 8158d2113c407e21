"""A model by itself: a node's table, a network in Jupyter, and an outline with no tables."""

import base64
import itertools
import pickle
import random
import re

import pytest

import bayesnet_odds as bo
from bayesnet_odds.views.network.graph import Graph
from bayesnet_odds.views.tables.node import node_table
from tests.models import EXAMPLES, HOSTILE, every_kind, hostile
from tests.views.test_tables import Page

OUTLINE = """\
templates:
  Item:
    nodes:
      Found: {label: DNA is found, parents: [Act], states: [much, none]}
nodes:
  Act: {role: hypothesis, table: 0.5}
  Collar: {use: Item}
  Cuff: {use: Item}
"""


def rows(node):
    return [re.split(r"\s{2,}", line.strip()) for line in str(node).splitlines()]


def test_a_node_prints_its_labelled_table():
    network = bo.read_network(EXAMPLES / "break_in.yaml")
    assert rows(pickle.loads(pickle.dumps(network["Parade"]))) == [
        ["Identity parade (Parade)"],
        [""],
        ["If", "picked the suspect", "picked another man", "picked nobody"],
        ["Who broke the window: the suspect", "0.5", "0.2", "0.3"],
        ["Who broke the window: someone else", "0.07", "0.38", "0.55"],
    ]
    assert "Source: Innocent transfer" in network["Deposit"]._repr_html_()
    assert "It has no table." in str(network["Breaker"])


def test_every_kind_of_node_prints():
    network = every_kind().network
    assert ["any other cause", "0.05", "0.95"] in rows(network["Sign"])
    assert ["H: yes", "4"] in rows(network["Tip"])
    assert ["otherwise", "normal(0, 2)"] in rows(network["Level"])
    assert ["H: no", "0.3"] in rows(network["Rate"])
    assert ["binomial(20, Rate)"] in rows(network["Count"])
    assert "It rests on 40 observations." in str(network["Other"])
    assert ["H=yes", "4"] in rows(network.template.nodes[3])  # as written, before any network


def test_each_row_has_its_own_observations():
    sizes = {"A=x": 5, "A=y": 7, "A=z": 9}
    child = bo.Node("B", parents="A", table={"else": 0.5}, sample_size=sizes)
    network = bo.Network([bo.Node("A", list("xyz")), child])
    assert [row[-1] for row in rows(network["B"])[2:]] == ["Observations", "5", "7", "9"]


def test_exactly_one_row_applies_and_has_the_table_s_numbers():
    """Rows as written overlap, and the most specific wins. Rows as shown must not."""
    rng, parents = random.Random(0), [bo.Node(name, list("012")) for name in "ABC"]
    for _ in range(40):
        written, event = {"else": rng.choice([0.5, "(1 + A) / 8"])}, []
        for name in rng.sample("ABC", rng.randint(1, 3)):
            event.append(f"{name}={'|'.join(rng.sample('012', rng.randint(1, 2)))}")
            written[", ".join(event)] = rng.choice([rng.randint(1, 99) / 100, "(B + C) / 5"])
        node = bo.Network([*parents, bo.Node("X", parents=list("ABC"), table=written)])["X"]
        shown = [(row[0].words, float(row[1].words)) for row in node_table(node, str).rows]
        for index in itertools.product(range(3), repeat=3):
            states = dict(zip("ABC", map(str, index), strict=True))
            applying = [
                number
                for words, number in shown
                if words != "otherwise"
                and all(states[part[0]] in part for part in words.split("; "))
            ]
            (number,) = applying or [dict(shown)["otherwise"]]
            assert number == pytest.approx(node.table[index][0])


def test_a_large_table_is_cut_and_says_so():
    parents = [bo.Node(f"P{i}") for i in range(12)]
    names = [parent.name for parent in parents]
    child = bo.Node("X", parents=names, table=f"({' + '.join(names)}) / 12")
    assert "the start of a larger table" in str(bo.Network([*parents, child])["X"])


@pytest.mark.parametrize("name", HOSTILE)
def test_users_text_stays_text(name):
    page = Page(hostile(name).network[name]._repr_html_())
    assert page.tags == Page(hostile("plain").network["plain"]._repr_html_()).tags
    assert name in page.text


def test_a_network_shows_its_picture_or_says_why_not(monkeypatch):
    network = bo.read_network(EXAMPLES / "break_in.yaml")
    picture = re.search('<img src="data:image/svg[+]xml;base64,(.*?)"', network._repr_html_())
    assert b"Identity parade" in base64.b64decode(picture[1])

    def fail(self, kind):
        raise bo.Error("Graphviz failed")

    monkeypatch.setattr(Graph, "render", fail)
    assert re.search("There is no picture: Graphviz failed.*Parade", network._repr_html_())


def test_an_outline_is_drawn(run, tmp_path):
    (path := tmp_path / "outline.yaml").write_text(OUTLINE)
    assert run("draw", path, "-o", tmp_path / "a.dot").exit_code == 0
    dot = (tmp_path / "a.dot").read_text()
    assert dot == bo.draw(path).dot
    assert [dot.count(words) for words in (" -> ", "(no table)", "much or none", "Cuff")] == [
        2,
        2,
        2,
        1,
    ]
    parents = [bo.Node(f"P{i}") for i in range(70)]  # too many for any table
    child = bo.Node("X", parents=[parent.name for parent in parents])
    assert bo.draw([*parents, child]).dot.count(" -> ") == 70


def test_a_fault_in_an_outline_has_its_line(run, tmp_path):
    (path := tmp_path / "a.yaml").write_text("nodes:\n  Rain:\n  Wet: {parents: [Rian]}\n")
    done = run("draw", path, "-o", tmp_path / "a.svg")
    assert re.search(r"a.yaml\D+3: .*did you mean 'Rain'", done.stderr)
