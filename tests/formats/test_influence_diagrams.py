"""Other tools' decision and utility nodes."""

import random
import re
import warnings

import numpy as np
import pytest

import bayesnet_odds as bo
from tests.oracle import close

# One diagram in each format. The decision is the middle parent of Gain, and Fee is added to that.
GAIN = "1 2 3 4 5 6 -7 -8 -9 10 20 30"
NET = f"""net {{ }}
node Oil {{ states = (wet dry); }}
node Price {{ states = (low fair high); }}
decision Drill {{ states = (yes no); }}
utility Gain {{ label = "Gain"; }}
utility Fee {{ }}
potential (Oil) {{ data = (0.25 0.75); }}
potential (Price) {{ data = (0.5 0.25 0.25); }}
potential (Drill | Price) {{ }}
potential (Gain | Oil Drill Price) {{ data = ({GAIN}); }}
potential (Fee | Drill) {{ data = (-0.1 0); }}
"""
DNE = f"""bnet Well {{
node Oil {{ states = (wet, dry); probs = (0.25, 0.75); }};
node Price {{ states = (low, fair, high); probs = (0.5, 0.25, 0.25); }};
node Drill {{ kind = DECISION; states = (yes, no); parents = (Price); functable = (no, no, yes); }};
node Gain {{ kind = UTILITY; discrete = FALSE; parents = (Oil, Drill, Price);
  functable = ({GAIN.replace(" ", ", ")}); }};
node Fee {{ kind = UTILITY; discrete = FALSE; parents = (Drill); functable = (-0.1, 0); }}; }};
"""
XDSL = f"""<smile><nodes>
<cpt id="Oil"><state id="wet"/><state id="dry"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="Price"><state id="low"/><state id="fair"/><state id="high"/>
  <probabilities>0.5 0.25 0.25</probabilities></cpt>
<decision id="Drill"><state id="yes"/><state id="no"/><parents>Price</parents></decision>
<utility id="Gain"><parents>Oil Drill Price</parents><utilities>{GAIN}</utilities></utility>
<utility id="Fee"><parents>Drill</parents><utilities>0.05 0</utilities></utility>
<mau id="Total"><parents>Gain Fee</parents><weights>1 -2</weights></mau>
</nodes></smile>
"""
XMLBIF = f"""<BIF VERSION="0.3"><NETWORK>
<VARIABLE TYPE="nature"><NAME>Oil</NAME><OUTCOME>wet</OUTCOME><OUTCOME>dry</OUTCOME></VARIABLE>
<VARIABLE><NAME>Price</NAME><OUTCOME>low</OUTCOME><OUTCOME>fair</OUTCOME><OUTCOME>high</OUTCOME>
</VARIABLE>
<VARIABLE TYPE="decision"><NAME>Drill</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE TYPE="utility"><NAME>Gain</NAME><OUTCOME>0</OUTCOME></VARIABLE>
<VARIABLE TYPE="utility"><NAME>Fee</NAME></VARIABLE>
<DEFINITION><FOR>Oil</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>Price</FOR><TABLE>0.5 0.25 0.25</TABLE></DEFINITION>
<DEFINITION><FOR>Drill</FOR><GIVEN>Price</GIVEN></DEFINITION>
<DEFINITION><FOR>Gain</FOR><GIVEN>Oil</GIVEN><GIVEN>Drill</GIVEN><GIVEN>Price</GIVEN>
<TABLE>{GAIN}</TABLE></DEFINITION>
<DEFINITION><FOR>Fee</FOR><GIVEN>Drill</GIVEN><TABLE>-0.1 0</TABLE></DEFINITION>
</NETWORK></BIF>
"""
TEXTS = {"a.net": NET, "a.dne": DNE, "a.xdsl": XDSL, "a.xml": XMLBIF}
TABLES = {"yes": [[0.9, 1.9, 2.9], [-7.1, -8.1, -9.1]], "no": [[4, 5, 6], [10, 20, 30]]}


def tables(case):
    return {name: utility.table.tolist() for name, utility in case.actions.utilities.items()}


@pytest.mark.parametrize("name", TEXTS)
def test_one_decision_becomes_actions(file, run, name):
    path = file(TEXTS[name], name)
    case = bo.read_case(path)
    assert (list(case.network), tables(case)) == (["Oil", "Price"], TABLES)
    assert case.network["Price"].note == "Known before the decision Drill."
    assert bo.read_network(path) == case.network
    assert run("convert", path, path.with_suffix(".yaml")).exit_code == 0
    assert bo.read_case(path.with_suffix(".yaml")) == case
    assert "The best action is “no”" in run("decide", path).output


def test_a_case_file_takes_the_actions_of_its_network_unless_it_has_its_own(file):
    file(NET, "a.net")
    file("network: a.net\nnodes: {More: {table: 0.5}}", "b.yaml")
    assert tables(bo.read_case(file("network: b.yaml\nh1: Oil=wet"))) == TABLES
    assert tables(bo.read_case(file("network: a.net\nactions: {x: 1}"))) == {"x": 1}


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("a.net", "(Oil) { data = (", "(Oil | Drill) { data = (1 0 ", "probabilities of Oil"),
        ("a.net", "node Price", "decision Price", "sequences of decisions are not solved"),
        ("a.net", "-0.1 0", "-infinity 0", "Fee is not a table of finite numbers"),
        ("a.dne", "functable = (-0.1, 0)", 'equation = "Fee (Drill) = 0"', "Fee is not a table"),
        (
            "a.xdsl",
            "<weights>1 -2</weights>",
            "<expressions>Gain*Fee</expressions>",
            "Total is not",
        ),
        ("a.xdsl", "Gain Fee</parents>", "Gain Drill</parents>", "Total is not"),
    ],
)
def test_otherwise_a_decision_is_a_root_and_one_warning_says_what_is_left_out(
    file, name, old, new, words
):
    with pytest.warns(bo.LossWarning, match=words) as warned:
        case = bo.read_case(file(TEXTS[name].replace(old, new), name))
    (message,) = [str(warning.message) for warning in warned]
    assert re.search("left out are the utilities Gain.* Fee.* arrows into Drill", message)
    assert (case.actions, case.network["Drill"].parents) == ({}, ())
    assert "Drill" in case.network.without_prior
    found = bo.query(case.replace(given={"Drill": "no"}), "Oil")
    assert found["Oil"]["wet"] == close(0.25)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("-0.1 0", "-0.1", "line 11: in the utilities of Fee, there are 1 number; it needs 2"),
        ("-0.1 0", "-0.1 nan", "line 11: in the utilities of Fee, 'nan' is not a number"),
        ("Fee | Drill", "Fee | Drill Drill", "line 11: the parents of Fee repeat"),
    ],
)
def test_damaged_utilities_are_refused(file, old, new, words):
    with pytest.raises(bo.ModelError, match=words):
        bo.read_case(file(NET.replace(old, new), "a.net"))


@pytest.mark.filterwarnings("ignore::bayesnet_odds.LossWarning")
@pytest.mark.filterwarnings("ignore::bayesnet_odds.RescaledWarning")
def test_a_damaged_diagram_gives_a_case_or_our_error(file):
    rng, outcomes = random.Random(0), set()
    for name, text in TEXTS.items():
        words = re.findall(r"\w+|\W", text)
        places = [place for place, word in enumerate(words) if word.isalnum()]
        for _ in range(250):
            changed = list(words)
            changed[rng.choice(places)] = rng.choice(["", "1e308", words[rng.choice(places)]])
            try:
                outcomes.add(bool(bo.read_case(file("".join(changed), name)).actions))
            except bo.Error:
                outcomes.add("refused")
    assert outcomes == {True, False, "refused"}


@pytest.mark.filterwarnings("ignore::bayesnet_odds.RescaledWarning")
@pytest.mark.parametrize("seed", range(5))
def test_utilities_and_the_value_of_a_test_agree_with_pyagrum(tmp_path, seed):
    with warnings.catch_warnings(action="ignore"):
        gum = pytest.importorskip("pyagrum")

    def diagram(arcs):
        made = gum.fastID(f"A[3]->B[2]->C[4];A->T[3];*D[3]->$U<-C;A->U;B->$V<-D{arcs}")
        rng = np.random.default_rng(seed)
        for name in "ABCT":
            shape = made.cpt(name).toarray().shape
            counts = rng.multinomial(100, rng.dirichlet([0.5] * shape[-1], size=shape[:-1]))
            made.cpt(name)[:] = counts / 100
        for name in "UV":
            made.utility(name)[:] = rng.integers(-99, 99, made.utility(name).toarray().shape) * 1.0
        return made

    def solved(arcs):
        engine = gum.ShaferShenoyLIMIDInference(diagram(arcs))
        engine.makeInference()
        return engine

    diagram("").saveBIFXML(str(tmp_path / "a.bifxml"))
    case = bo.read_case(tmp_path / "a.bifxml")
    utilities = [action.utility for action in sorted(bo.decide(case).actions)]
    assert utilities == close(solved("").posteriorUtility("D").toarray().tolist())
    for candidate in bo.next_evidence(case, ["T", "B"]).candidates:
        informed = solved(f";{candidate.node}->D").MEU()["mean"]
        assert candidate.value == close(informed - max(utilities))
