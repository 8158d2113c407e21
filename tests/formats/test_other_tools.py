"""HUGIN, GeNIe, XMLBIF and Netica: reading, refusing and writing."""

import gzip
import math
import random
import re

import numpy as np
import pytest

import bayesnet_odds as bo
from tests.models import EXAMPLES, HOSTILE, every_kind, hostile
from tests.shared import SHARED, each_shared, expected

# One network in each format. P(Wet=yes | Sky, Hose) is 0.1, 0.2, ... 0.6, Hose varying fastest.
NET = """net { node_size = (80 40); }
potential (Wet | Sky Hose) { data = (((.1 .9) % on, 1
  (.2 .8)) ((.3 .7) (.4 .6)) ((.5 .5) (.6 .4))); experience = (9 9 9 9 9 9); }
discrete node Sky { states = ("clear" "grey" "dark"); label = "The sky"; HR_Desc = "a; {b} % c"; }
node Hose { states = (on off); }
node Wet { states = ("yes" "no"); label = "Wet"; }
potential (Sky |) { data = (0.5 0.25 0.25); }
potential (Hose) { data = (1e-1 0.9); }
"""
DNE = """// ~->[DNET-1]->~
bnet Lawn { visual V1 { font = font {shape= "A}"; size= 9;}; };
node Title { kind = CONSTANT; discrete = FALSE; parents = (); };
node Sky { kind = NATURE; states = (clear, grey, dark); parents = (); probs = (0.5, 0.25);
  title = "The\\nsky"; comment = "a; {b} \\
     % c"; };
node Hose { states = (on, off); probs = (0.1, 0.9); };
node Wet { states = (yes, no); parents = (Sky, Hose); /* flat */
  probs = (.1, .9, .2, .8, .3, .7, .4, .6, .5, .5, .6, .4); // dark off ;
}; };
"""
XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0"><nodes>
<cpt id="Sky" diagtype="target"><state id="clear"/><state id="grey"/><state id="dark"/>
  <probabilities>0.5 0.25 0.25</probabilities></cpt>
<cpt id="Hose"><state id="on"/><state id="off"/><probabilities>0.1 0.9</probabilities></cpt>
<cpt id="Wet" diagtype="observation"><state id="yes"/><state id="no"/><parents>Sky Hose</parents>
  <probabilities>.1 .9 .2 .8 .3 .7 .4 .6 .5 .5 .6 .4</probabilities></cpt>
</nodes><extensions><genie><submodel><node id="Sky"><name>The sky</name>
<comment>a; {b} % c</comment></node></submodel></genie></extensions></smile>
"""
XMLBIF = """  <?XML VERSION="1.0"?><!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>
<BIF><NETWORK>
<VARIABLE><NAME>Sky</NAME><VALUE>clear</VALUE><VALUE>grey</VALUE><VALUE>dark</VALUE></VARIABLE>
<VARIABLE><NAME>Hose</NAME><TYPE>discrete</TYPE><VALUE>on</VALUE><VALUE>off</VALUE></VARIABLE>
<VARIABLE><NAME>Wet</NAME><VALUE>yes</VALUE><VALUE>no</VALUE></VARIABLE>
<PROBABILITY><FOR>Sky</FOR><DEFAULT><TABLE>0.5 0.25 0.25</TABLE></DEFAULT></PROBABILITY>
<PROBABILITY><FOR>Hose</FOR><TABLE>0.1 0.9</TABLE></PROBABILITY>
<PROBABILITY><FOR>Wet</FOR><GIVEN>Sky</GIVEN><GIVEN>Hose</GIVEN>
<TABLE>.1 .2 .3 .4 .5 .6 .9 .8 .7 .6 .5 .4</TABLE></PROBABILITY>
</NETWORK></BIF>
"""
TEXTS = {"a.net": NET, "a.dne": DNE, "a.xdsl": XDSL, "a.xml": XMLBIF}
WRITTEN = ["a.bif", "a.net", "a.xdsl", "a.yaml", "a.json"]
FILES = expected("formats")
pytestmark = pytest.mark.filterwarnings("ignore::bayesnet_odds.RescaledWarning")


@pytest.fixture
def texts(file, tmp_path):
    """The samples above, and the same network as we write it in the other formats."""
    nodes = bo.read_network(file(XMLBIF, "a.xml"))
    for name in ("a.bif", "a.yaml", "a.json"):
        bo.write_network(nodes, tmp_path / name)
    return TEXTS | {n: (tmp_path / n).read_text("utf-8") for n in ("a.bif", "a.yaml", "a.json")}


def check_lawn(network, grey="grey"):
    assert network["Sky"].states == ("clear", grey, "dark")
    assert network["Sky"].table.tolist() == [0.5, 0.25, 0.25]
    assert network["Wet"].table[..., 0].tolist() == [[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]]


def test_every_format_as_people_save_it(file, texts):
    for name, text in texts.items():
        check_lawn(bo.read_network(file(text, name)))
        saved = "\ufeff" + text.replace("grey", "grisâtre").replace("\n", "\r\n").rstrip()
        check_lawn(bo.read_network(file(saved, name.upper())), "grisâtre")
        check_lawn(bo.read_network(file(gzip.compress(text.encode()), f"{name}.gz")))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("name", TEXTS)
def test_old_encodings(file, name, encoding):
    data = TEXTS[name].replace("grey", "grisâtre").encode(encoding)
    check_lawn(bo.read_network(file(data, name)), "grisâtre")


def test_a_declared_encoding_is_honoured(file):
    data = XDSL.replace("ISO-8859-1", "windows-1251").replace("grey", "серое").encode("cp1251")  # noqa: RUF001
    assert bo.read_network(file(data, "a.xdsl"))["Sky"].states[1].encode("cp1251")[0] == 0xF1


@pytest.mark.parametrize("name", ["a.net", "a.dne", "a.xdsl"])
def test_titles_comments_and_roles_are_kept(file, name):
    sky, wet = map(bo.read_network(file(TEXTS[name], name)).__getitem__, ("Sky", "Wet"))
    assert (sky.label, sky.note, wet.label) == ("The sky", "a; {b} % c", None)
    assert name != "a.xdsl" or (sky.role, wet.role) == ("hypothesis", "evidence")


def test_noisy_max_stays_factored(file):
    effect = """<noisymax id="X"><state id="on"/><state id="off"/><parents>Hose</parents>
    <strengths>1 0</strengths><parameters>0.8 0.2 0 1 0.1 0.9</parameters></noisymax></nodes>"""
    node = bo.read_network(file(XDSL.replace("</nodes>", effect), "a.xdsl"))["X"]
    assert (node.kind, node.table[:, 1].tolist()) == ("noisy_max", pytest.approx([0.9, 0.18]))


def test_unnamed_states_and_function_tables(file):
    nodes = """node T { discrete = FALSE; levels = (0, 5, INFINITY); parents = (Hose);
    functable = (7.5, #0); }; };"""
    node = bo.read_network(file(DNE[: DNE.rindex("};")] + nodes, "a.dne"))["T"]
    assert (node.states, node.table.tolist()) == (("0 to 5", "5 to INFINITY"), [[0, 1], [1, 0]])
    unnamed = NET.replace("(on off);", '("" ""); subtype = interval; state_values = (0 1 9);')
    assert bo.read_network(file(unnamed, "a.net"))["Hose"].states == ("0 to 1", "1 to 9")


@pytest.mark.parametrize(
    ("name", "old", "new", "line", "words"),
    [
        ("a.net", "node Hose", "function Hose", 5, "'Hose' is a function node"),
        ("a.net", "node Hose", "continuous node Hose", 5, "'Hose' is a continuous node"),
        ("a.net", "(.6 .4)", "(.6)", 2, "table of Wet, there are 11 numbers"),
        ("a.net", "1e-1 0.9", "0 0", 8, "table of Hose.*sum to 0"),
        ("a.net", "(Sky |)", "(Skye |)", 7, "did you mean 'Sky'"),
        ("a.net", "potential (Hose) { data = (1e-1 0.9); }", "", 5, "Hose has no table"),
        ("a.net", "off);", "off)" + "x {" * 60, 5, "nested past"),
        ("a.dne", "kind = NATURE", "kind = UTILITY", 9, "Wet depends on the utility Sky"),
        ("a.dne", "(Sky, Hose);", "(Sky, Hose); delays = (1, 0);", 8, "dynamic"),
        ("a.dne", "node Wet", "nde Wet", 8, "should be 'node'"),
        ("a.dne", "(0.1, 0.9)", "(0.1, @undef)", 7, "'@undef' is not a number"),
        ("a.xdsl", '<cpt id="Hose">', '<cpt id="Hose" dynamic="plate">', 5, "dynamic"),
        ("a.xdsl", "</nodes>", '<equation id="E"/></nodes>', 8, "'E' is an equation node"),
        ("a.xdsl", "0.1 0.9", "0,1 0,9", 5, "4 numbers"),
        ("a.xml", "[<!ELEMENT", '[<!ENTITY a SYSTEM "other.xml"><!ELEMENT', 1, "never expanded"),
        ("a.xml", "<BIF>", "<BIF>" + "<a>" * 60, 2, "nested past"),
        ("a.xml", "discrete", "continuous", 4, "'Hose' is a continuous node"),
    ],
)
def test_a_fault_gets_its_line_and_cause(file, name, old, new, line, words):
    with pytest.raises(bo.Error, match=f"{name}, line {line}: .*{words}"):
        bo.read_network(file(TEXTS[name].replace(old, new), name))


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_cut_off_anywhere_is_refused(file, name):
    text = TEXTS[name].rstrip("\n;")
    for end in range(len(text)):
        with pytest.raises(bo.Error):
            bo.read_network(file(text[:end], name))


@pytest.mark.filterwarnings("ignore::bayesnet_odds.LossWarning")
def test_a_damaged_file_gives_a_network_or_our_error(file, texts):
    rng, outcomes = random.Random(0), set()
    for name, text in texts.items():
        pieces = [*re.findall(r"\w+|.", text), "\n", "\0", "1e999", "nan", "-1", "9" * 5000]
        for _ in range(300):
            start = rng.randrange(len(text))
            damaged = text[:start] + rng.choice(pieces) + text[start + rng.choice([0, 1, 9]) :]
            try:
                outcomes.add(type(bo.read_network(file(damaged, name))))
            except bo.Error:
                outcomes.add(None)
    assert outcomes == {bo.Network, None}


@pytest.mark.filterwarnings("ignore::bayesnet_odds.LossWarning")
@pytest.mark.parametrize("name", each_shared("formats"))
def test_files_saved_by_other_tools(name):
    answer, path = FILES[name], SHARED / "formats" / name
    if answer.get("refuse") == "no table":  # it is a root, which needs none
        assert list(bo.read_network(path).without_prior) == answer["names"]
        return
    if answer.get("refuse") == "decision or utility node":  # each has a sequence of decisions
        with pytest.warns(bo.LossWarning, match="sequences of decisions") as warned:
            network = bo.read_network(path)
        (warning,) = [str(each.message) for each in warned if "decision" in str(each.message)]
        assert all(name in warning for name in answer["names"])
        assert set(network.without_prior) == set(answer["names"]) & set(network)
        return
    if "refuse" in answer:
        with pytest.raises(bo.ModelError) as caught:
            bo.read_network(path)
        assert any(node in caught.value.message for node in answer["names"])
        return
    network = bo.read_network(path)
    assert (len(network), len(network.graph.edges)) == (answer["nodes"], answer["edges"])
    for sample in answer["assignments"]:
        places = {
            node: state if isinstance(state, int) else network[node].states.index(state)
            for node, state in sample["states"].items()
        }
        entries = [n.table[tuple(places[m] for m in (*n.parents, n.name))] for n in network.nodes]
        assert sum(map(math.log10, entries)) == pytest.approx(sample["log10_p"], abs=1e-9)


@pytest.mark.filterwarnings("ignore::bayesnet_odds.LossWarning")
@pytest.mark.parametrize("source", each_shared("networks"))
def test_every_writer_round_trips_the_public_networks(source, tmp_path):
    network = bo.read_network(SHARED / "networks" / source)
    for name in WRITTEN:
        bo.write_network(network, tmp_path / name)
        assert bo.read_network(tmp_path / name) == network


@pytest.mark.filterwarnings("ignore::bayesnet_odds.LossWarning")
@pytest.mark.parametrize("kind", ["BIF", "NET", "XDSL"])
def test_pgmpy_reads_what_we_write(tmp_path, kind):
    from pgmpy import readwrite

    network, path = bo.read_network(EXAMPLES / "chest_pain.yaml"), tmp_path / f"a.{kind.lower()}"
    bo.write_network(network, path)
    theirs = bo.from_pgmpy(getattr(readwrite, f"{kind}Reader")(str(path)).get_model())
    for node in network.nodes:
        assert (theirs[node.name].states, theirs[node.name].parents) == (node.states, node.parents)
        assert theirs[node.name].table == pytest.approx(node.table, rel=1e-15)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a.bif", "drops the labels, roles, costs and names of constants.*whole tables of Flat"),
        ("a.net", "drops the roles, costs and names of constants.*whole tables of Flat"),
        ("a.xdsl", "drops the names of constants; and it marks as faults Battery=yes, "),
    ],
)
def test_what_a_format_cannot_hold_is_reported(tmp_path, name, words):
    car = bo.read_network(EXAMPLES / "car.yaml")
    network = bo.Network(car.nodes[:-1], car.constants)
    with pytest.warns(bo.LossWarning, match=words):
        bo.write_network(network, tmp_path / name)
    back = bo.read_network(tmp_path / name)
    assert all(np.allclose(back[n].table, network[n].table, 1e-15, 0) for n in network)
    assert name != "a.xdsl" or (back["Dead"].kind, back["Hum"].cost) == ("noisy_max", 2)
    with pytest.raises(bo.ModelError, match="Tip is a likelihood node"):
        bo.write_network(every_kind().network, tmp_path / name)
    assert bo.read_network(tmp_path / name) == back


@pytest.mark.filterwarnings("ignore::bayesnet_odds.LossWarning")
@pytest.mark.parametrize("text", [text.replace('"', "") for text in HOSTILE])
@pytest.mark.parametrize("name", WRITTEN[:3])
def test_any_name_survives_as_a_name_or_a_label(tmp_path, name, text):
    bo.write_network(hostile(text).network, tmp_path / name)
    node = bo.read_network(tmp_path / name).nodes[1]
    assert (node.label or node.name, node.states[0]) == (text, text)


def test_convert_writes_yaml_that_a_person_would_edit(run, file, tmp_path):
    uncounted = NET.replace("experience = (9 9 9 9 9 9);", "")
    source = file(uncounted.replace("(.3 .7) (.4 .6)", "(.1 .9) (.1 .9)"), "a.net")
    assert run("convert", source, tmp_path / "a.yaml").exit_code == 0
    text = (tmp_path / "a.yaml").read_text("utf-8")
    assert "      Sky=dark, Hose=off: 0.6\n      else: 0.1\n" in text
    assert "    label: The sky\n" in text
    done = run("convert", EXAMPLES / "burglary.yaml", tmp_path / "b.bif")
    assert "not the case's title, h1 and evidence" in done.stderr
