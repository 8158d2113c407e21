import random

import pytest

import bayesnet_odds as bo
from tests.shared import SHARED, needs_shared

TEXT = """network lawn { property source = http://example.org/lawn; }
variable Sky { type discrete [ 3 ] { clear, <5_oktas, (5-8] }; }
variable Hose { type discrete [ 2 ] { on, off }; }
variable Wet { type discrete [ 2 ] { yes, no }; }
probability ( Sky ) { table 0.5, 0.25, 0.25; }
probability ( Hose ) { default 0.1 0.9; }
probability ( Wet | Sky, Hose ) {
  (clear, off) 0, 1; // dry
  ((5-8], off) 0.5, 0.5;
  /* all the rest */ default 0.75, 0.25;
}
"""
QUOTED = """network "lawn" {}
probability ( "Wet" "Sky" "Hose" ) { table .75 0 .75 .75 .75 .5 .25 1 .25 .25 .25 .5 ; }
variable "Sky" { property "a; {b}" ; type discrete[3] { "clear" "<5_oktas" "(5-8]" }; }
variable "Hose" { type discrete[2] { "on" "off" }; }
variable "Wet" { type discrete[2] { "yes" "no" }; }
probability ( "Sky" ) { table 0.5 0.25 0.25 ; }
probability ( "Hose" ) { table 1e-1 9e-1 ; }
"""


@pytest.mark.parametrize("text", [TEXT, QUOTED, "\ufeff" + TEXT.replace("\n", "\r\n").strip()])
def test_each_dialect_gives_the_same_network(file, text):
    network = bo.read_network(file(text, "lawn.BIF"))
    assert network["Sky"].states == ("clear", "<5_oktas", "(5-8]")
    assert network["Hose"].table.tolist() == [0.1, 0.9]
    assert network["Wet"].table[..., 0].tolist() == [[0.75, 0], [0.75, 0.75], [0.75, 0.5]]


def test_bare_names_may_hold_spaces(file):
    text = TEXT.replace("Hose", "Garden hose").replace("off", "turned off")
    assert bo.read_network(file(text, "a.bif"))["Garden hose"].states == ("on", "turned off")


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("[ 3 ]", "[ 4 ]", 2, "should have 4"),
        ("variable Wet", "variable Hose", 4, "declared twice"),
        ("discrete [ 2 ] { on, off }", "continuous", 3, "type discrete"),
        ("Sky, Hose )", "Sky, House )", 7, "mean 'Hose'"),
        ("(clear, off)", "(claer, off)", 8, "mean 'clear'"),
        ("(clear, off)", "(clear)", 8, "one state for each"),
        ("((5-8], off)", "(clear, off)", 9, "twice"),
        ("0.5, 0.5;", "0.5;", 9, "1 number"),
        ("0.5, 0.5;", "0.5, 0.7;", 9, "sum to 1.2"),
        ("0.5, 0.5;", "1.5, -0.5;", 9, "negative"),
        ("0.5, 0.5;", "nan, 0.5;", 9, "not a number"),
        ("0.5, 0.5;", "1e-400, 1;", 9, "beyond a double"),
        ("default 0.75, 0.25;", "", 7, "no row covers Sky=clear, Hose=on"),
        ("( Hose ) {", "( Hose | Wet ) {", 7, "cycle"),
        ("probability ( Hose ) { default 0.1 0.9; }", "", 3, "Hose has no table"),
        ("0.25;\n}\n", "0.2", 10, "cut off"),
    ],
)
def test_a_fault_gets_its_line(file, old, new, line, cause):
    with pytest.raises(bo.ModelError, match=rf"a\.bif, line {line}: .*{cause}"):
        bo.read_network(file(TEXT.replace(old, new), "a.bif"))


def test_a_file_cut_off_anywhere_is_refused(file):
    ends = range(TEXT.index("variable Wet") + 1, len(TEXT) - 1)
    for end in [*range(TEXT.index("probability")), *ends]:
        with pytest.raises(bo.ModelError):
            bo.read_network(file(TEXT[:end], "a.bif"))


@pytest.mark.filterwarnings("ignore::bayesnet_odds.RescaledWarning")
def test_a_damaged_file_gives_a_network_or_our_error(file):
    rng, refused = random.Random(0), 0
    for text in [TEXT, QUOTED] * 300:
        start = rng.randrange(len(text))
        damaged = text[:start] + rng.choice(["", *'(){};,|"0 ']) + text[start + rng.randrange(12) :]
        try:
            bo.read_network(file(damaged, "a.bif"))
        except bo.Error:
            refused += 1
    assert 300 < refused < 600


@needs_shared
def test_all_the_public_networks_load():
    sizes = [len(bo.read_network(path)) for path in (SHARED / "networks").glob("*.bif.gz")]
    assert (len(sizes), min(sizes), max(sizes)) == (24, 5, 1041)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("table 0.5, 0.25, 0.25;", "table 0.5, 0.25, 0.25", 5, "';' is missing"),
        ("0, 1;", "0, 1", 8, "';' is missing"),
        ("0.5, 0.5;", "0.5, 0.5", 9, "';' is missing"),
        ("0.75, 0.25;", "0.75, 0.25", 10, "';' is missing"),
        ("= http://example.org/lawn;", "= lawn", 1, "';' is missing"),
        ("Hose { type", "Hose { property a = b\n type", 3, "';' is missing"),
        ("default 0.1 0.9;", "() 0.1 0.9; default -1 2;", 6, "negative"),
        ("default 0.75, 0.25;", "", 7, "add that row"),
        ("rest */", "rest", 10, "never closed"),
        ("0.25;\n}\n", "0.25;\n}\nthe end", 12, "'the end' should be"),
        ("probability ( Hose ) { default 0.1 0.9; }", "", 3, "Hose has no table"),
    ],
)
def test_a_slip_in_a_whole_file_is_named(file, old, new, line, cause):
    with pytest.raises(bo.ModelError, match=f"line {line}: .*{cause}") as caught:
        bo.read_network(file(TEXT.replace(old, new), "a.bif"))
    assert "cut off" not in caught.value.message
    assert "function" not in caught.value.message


def test_rows_left_to_a_function_are_refused(file):
    with pytest.raises(bo.ModelError, match="'function' property"):
        bo.read_network(file(TEXT.replace("default 0.75, 0.25", "property function max"), "a.bif"))
