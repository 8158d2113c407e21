"""What other tools' files may hold beside plain tables: counts, formulas, levels and classes."""

import re

import pytest

import bayesnet_odds as bo

pytestmark = pytest.mark.filterwarnings("error")

AGRUM = """<?xml version="1.0" ?>
<!-- This network was created by pyAgrum 3.3.1 for any purpose you want -->
<smile version="1.0" id="n"><nodes>
<cpt id="A"><state id="y"/><state id="n"/><probabilities>0.5 0.5</probabilities></cpt>
<cpt id="B"><state id="y"/><state id="n"/><probabilities>0.5 0.5</probabilities></cpt>
<cpt id="C"><state id="y"/><state id="n"/><parents>A B</parents>
<probabilities>0.9 0.1 0.2 0.8 0.7 0.3 0.05 0.95</probabilities></cpt>
</nodes></smile>
"""
GENIE = re.sub(r"<!--.*-->", "", AGRUM)
ROWS = "((0.8, 0.2), (0.05, 0.95))"


@pytest.fixture
def hugin(file):
    """Read a NET file with these fields in the potential of B, whose parent is A."""

    def read(fields, root="data = (0.3 0.7);"):
        text = f"""net {{ }}
        node A {{ states = ("yes" "no"); }}
        node B {{ states = ("y" "n"); HR_Desc = "A test."; }}
        potential (A) {{ {root} }}
        potential (B | A) {{ {fields} }}"""
        return bo.read_network(file(text, "a.net"))

    return read


@pytest.fixture
def netica(file):
    """Read a DNE file with these fields in the node B, whose parent is A."""

    def read(fields, root="probs = (0.3, 0.7);", states="states = (y, n);"):
        text = f"""bnet t {{
        node A {{ kind = NATURE; states = (yes, no); parents = (); {root} }};
        node B {{ {states} parents = (A); comment = "A test."; {fields} }}; }};"""
        return bo.read_network(file(text, "a.dne"))

    return read


@pytest.fixture(params=["hugin", "netica"])
def counted(request, hugin, netica):
    """Read the same network with some counts, in either format."""
    if request.param == "hugin":
        return lambda counts: hugin(f"data = {ROWS}; experience = {counts};")
    return lambda counts: netica(f"probs = {ROWS}; numcases = {counts};")


@pytest.mark.parametrize(
    ("levels", "value", "state"),
    [
        ("0, 0, 5, 10", "0", "a"),
        ("0, 0, 5, 10", "3", "b"),
        ("0, 0, 5, 10", "5", "c"),
        ("0, 0, 5, 10", "10", "c"),
        ("0, 5, 5, 10", "5.0", "b"),
        ("0, 5, 10, 10", "10", "c"),
        ("10, 5, 0, 0", "0", "c"),
        ("10, 5, 0, 0", "10", "a"),
        ("-INFINITY, 0, 0, INFINITY", "-1e-9", "a"),
        ("-INFINITY, 0, 0, INFINITY", "INFINITY", "c"),
        ("1, 0, -1", "-1", "c"),
    ],
)
def test_a_value_falls_in_its_point_or_interval(netica, levels, value, state):
    fields = f"levels = ({levels}); functable = ({value}, #0);"
    table = netica(fields, states="states = (a, b, c);")["B"].table
    assert table[0].tolist() == [name == state for name in "abc"]


def test_a_value_is_not_taken_for_a_title_that_looks_like_it(netica):
    states = 'discrete = FALSE; statetitles = ("5", "10"); levels = (0, 5, 10);'
    assert netica("functable = (5, 1);", states=states)["B"].table.tolist() == [[0, 1], [1, 0]]
    with pytest.raises(bo.ModelError, match="'11' is not a state of B"):
        netica("functable = (11, 1);", states=states)


def signed(text, app):
    return text.replace("</smile>", f'<extensions><genie app="{app}"/></extensions></smile>')


@pytest.mark.parametrize(
    ("text", "chance"),
    [
        (AGRUM, 0.7),
        (signed(GENIE, "aGrUM 3.3.1"), 0.7),
        (GENIE, 0.2),
        (signed(AGRUM, "GeNIe 4.1"), 0.2),
        (GENIE.replace("<nodes>", "<nodes><!-- created by pyAgrum 3.3.1 -->"), 0.2),
    ],
)
def test_only_pyagrums_xdsl_has_its_parents_reversed(file, text, chance):
    node = bo.read_network(file(text, "a.xdsl"))["C"]
    assert (node.parents, node.table[0, 1, 0]) == (("A", "B"), chance)


def test_an_unknown_pyagrum_is_refused_only_where_the_order_matters(file):
    later = AGRUM.replace("3.3.1", "3.10.0")
    with pytest.raises(bo.ModelError, match=r"line 7: .*table of C.*save it from pyAgrum as"):
        bo.read_network(file(later, "a.xdsl"))
    one_parent = later.replace("A B", "A").replace(" 0.7 0.3 0.05 0.95", "")
    assert bo.read_network(file(one_parent, "a.xdsl"))["C"].table[1, 0] == 0.2


def test_counts_are_the_sample_size(counted):
    assert counted("(20, 20)")["B"].sample_size == counted("20")["B"].sample_size == 20
    network = counted("(20, 7.5)")
    assert (network["B"].sample_size.tolist(), network["B"].pseudo_count) == ([20, 7.5], None)
    assert bo.uncertainty(bo.Case(network, "A=yes", evidence={"B": "y"}), draws=50).covered == ["B"]
    assert counted("(0, 0)")["B"].sample_size is counted("()")["B"].sample_size is None


@pytest.mark.parametrize("none", ["0", "-1", "@undef", "*"])
def test_a_row_with_no_count_is_uncertain_and_not_exact(counted, none):
    with pytest.warns(bo.LossWarning, match="rows of B rest on no observations"):
        network = counted(f"(1000, {none})")
    node = network["B"]
    assert (node.sample_size.tolist(), node.table[:, 0].tolist()) == ([1000, 0], [0.8, 0.05])
    interval = bo.uncertainty(bo.Case(network, "A=yes", evidence={"B": "y"}), draws=200)
    assert interval.high - interval.low > 1


def test_bad_counts_are_named(counted):
    with pytest.warns(bo.LossWarning, match="counts of B are not one for each row"):
        assert counted("(1, 2, 3)")["B"].sample_size is None
    with pytest.raises(bo.ModelError, match=r"line \d: in the counts of B, 'many' is not a number"):
        counted("(1, many)")


def test_rows_of_counts_are_normalised_with_one_warning(hugin):
    with pytest.warns(bo.RescaledWarning, match="rows of A and B did not sum to 1") as caught:
        network = hugin("data = ((9 1) (1 1));", root="data = (0.333 0.666);")
    assert len(caught) == 1
    assert network["B"].table.tolist() == [[0.9, 0.1], [0.5, 0.5]]
    assert network["A"].table == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("row", "cause"),
    [("0 0", "sum to 0"), ("5 -1", "sum to 4|negative"), ("inf 1", "not a number")],
)
def test_a_row_that_is_no_counts_is_refused(hugin, row, cause):
    with pytest.raises(bo.ModelError, match=f"line 5: .*row A=no.*({cause})"):
        hugin(f"data = ((9 1) ({row}));")


def test_a_formula_is_kept_as_a_note(hugin, netica):
    formula = 'model_nodes = (); model_data = (A == "yes");'
    equation = 'equation = "B (A) =\\n A == yes";'
    with pytest.warns(bo.LossWarning, match="formulas of B are kept as notes"):
        assert hugin(f"{formula} data = {ROWS};")["B"].note == 'A test.\nFormula: A == "yes"'
    with pytest.warns(bo.LossWarning, match="formulas of B are kept as notes"):
        assert netica(f"{equation} probs = {ROWS};")["B"].note.endswith("la: B (A) = A == yes")
    assert hugin(f"model_nodes = (); model_data = ( ); data = {ROWS};")["B"].note == "A test."
    for read, fields in [(hugin, formula), (netica, equation)]:
        with pytest.raises(bo.ModelError, match="B has only a formula"):
            read(fields)
        with pytest.raises(bo.ModelError, match="A has only a formula"):
            read("", root=fields)


def test_a_root_may_have_no_table(file, hugin, netica):
    bif = """variable A { type discrete [2] { yes, no }; } probability ( A ) { }
    variable B { type discrete [2] { y, n }; } probability ( B | A ) { table .8 .05 .2 .95; }"""
    for network in [
        netica(f"probs = {ROWS};", root=""),
        netica(f"probs = {ROWS};", root="probs = (@undef, @undef); numcases = 1;"),
        hugin(f"data = {ROWS};", root=""),
        bo.read_network(file(bif, "a.bif")),
    ]:
        assert network.without_prior == ("A",)
        result = bo.decompose(bo.Case(network, "A=yes", evidence={"B": "y"}))
        assert result.bayes_factor == pytest.approx(16)
    xdsl = GENIE.replace("<probabilities>0.5 0.5</probabilities>", "", 1)
    assert bo.read_network(file(xdsl, "a.xdsl")).without_prior == ("A",)
    for read in (hugin, netica):
        with pytest.raises(bo.ModelError, match="B has no table; a node with parents needs one"):
            read("")


def test_blank_states_are_named_one_by_one(file, netica):
    net = """node D { states = ("shallow" "middling" ""); subtype = interval;
    state_values = (0 2 5 20); } potential (D) { data = (0.5 0.3 0.2); }"""
    assert bo.read_network(file(net, "a.net"))["D"].states == ("shallow", "middling", "5 to 20")
    labelled = net.replace("subtype = interval;", "").replace("state_values = (0 2 5 20);", "")
    assert bo.read_network(file(labelled, "a.net"))["D"].states[2] == "2"
    xdsl = GENIE.replace('<state id="n"/>', '<state id=""/><intervals>0 1 9</intervals>', 1)
    assert bo.read_network(file(xdsl, "a.xdsl"))["A"].states == ("y", "1 to 9")
    states = 'states = ("", high); discrete = FALSE; levels = (0, 1, 9);'
    assert netica(f"probs = {ROWS};", states=states)["B"].states == ("0 to 1", "high")


def test_a_node_inherits_from_its_classes(file):
    text = """define node bool { kind = NATURE; discrete = TRUE; states = (yes, no); };
    bnet t {
    define node rare (bool) { probs = (0.1, 0.9); }; define node odd { states = (a, b); };
    node A (bool) { parents = (); probs = (0.3, 0.7); };
    node B(rare, bool) { };
    node C (rare, odd) { states = (on, off); probs = (0.4, 0.6); }; };"""
    nodes = bo.read_network(file(text, "a.dne")).nodes
    assert [(n.states[0], n.table[0]) for n in nodes] == [("yes", 0.3), ("yes", 0.1), ("on", 0.4)]
    for old, new, cause in [
        ("states = (on, off);", "", "line 6: the classes of C differ in 'states'"),
        ("A (bool)", "A (boolean)", "line 4: 'boolean' is not a class defined before A"),
        ("NATURE", "DISCONNECTED", "line 4: 'A' is a disconnected link"),
    ]:
        with pytest.raises(bo.ModelError, match=cause):
            bo.read_network(file(text.replace(old, new), "a.dne"))


def test_an_impossible_entry_is_zero(netica):
    assert netica("probs = ((0.9, 0.1), (@imposs, 1));")["B"].table.tolist() == [[0.9, 0.1], [0, 1]]
    assert netica("probs = (0.9, @imposs);")["B"].table[1].tolist() == [0, 1]


@pytest.mark.parametrize(
    "table", ["probs = (1, 0, @imposs, @imposs);", "functable = (y, @imposs);"]
)
def test_a_row_for_parents_that_cannot_occur(netica, table):
    with pytest.warns(bo.LossWarning, match="parents of B cannot occur"):
        assert netica(table, root="probs = (1, 0);")["B"].table.tolist() == [[1, 0], [0.5, 0.5]]
    with pytest.raises(bo.ModelError, match=r"table of A.*sum to 0"):
        netica(f"probs = {ROWS};", root="probs = (@imposs, @imposs);")


def test_a_cost_is_read_or_reported(file):
    def cost(inside):
        text = GENIE.replace("</cpt>", f"<obscost>{inside}</obscost></cpt>", 1)
        return bo.read_network(file(text, "a.xdsl"))["A"].cost

    assert cost("<costs>3</costs>") == cost("<parents>B</parents><costs>3 3.0</costs>") == 3
    for inside in ("<costs>-1</costs>", "<parents>B</parents><costs>3 5</costs>"):
        with pytest.warns(bo.LossWarning, match="costs of A are negative or depend"):
            assert cost(inside) is None


XMLBIF = """<BIF><NETWORK><VARIABLE><NAME>A</NAME><VALUE>y</VALUE><VALUE>n</VALUE></VARIABLE>
<PROBABILITY><FOR>A</FOR><DEFAULT><TABLE>.5 .5</TABLE></DEFAULT></PROBABILITY></NETWORK></BIF>"""
SAVED = {
    "a.dne": "bnet t { node A { states = (y, n); probs = (.5, .5); evidence = y; }; };",
    "a.bif": """variable A { type discrete [2] { y n }; property "observed y"; }
        probability (A) { table .5 .5; }""",
    "a.xml": XMLBIF.replace("</VARIABLE>", "<PROPERTY>observed y</PROPERTY></VARIABLE>"),
    "a.xdsl": GENIE.replace(
        "</nodes>", '</nodes><cases><case><evidence node="A" state="y"/></case></cases>'
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_saved_findings_are_not_passed_over_in_silence(file, name):
    with pytest.warns(bo.LossWarning, match="findings saved on A are not read"):
        bo.read_network(file(SAVED[name], name))


def test_an_xmlbif_row_given_twice_is_refused(file):
    twice = XMLBIF.replace("</DEFAULT>", "</DEFAULT><DEFAULT><TABLE>.1 .9</TABLE></DEFAULT>")
    with pytest.raises(bo.ModelError, match="line 2: this row of A is given twice"):
        bo.read_network(file(twice, "a.xml"))
