import math
import pickle

import pytest

import bayesnet_odds as bo
from bayesnet_odds.model.scales import parse_scale, strength
from tests.models import burglary, illness

AWKWARD = [">=7.5", "(0,5]", "a|b", "a", "b", "None", "007", "1", "é", "x", "X"]
NETWORK = bo.Network([bo.Node("f(a, b)=c", AWKWARD), bo.Node("not"), bo.Node("V", AWKWARD)])


@pytest.mark.parametrize(
    ("written", "conditions"),
    [
        ("V=>=7.5", {"V": (">=7.5",)}),
        (" v = NONE | 007 ", {"V": ("None", "007")}),
        ("V=a|b", {"V": ("a|b",)}),
        ("V=b|a", {"V": ("a", "b")}),
        ("V=e\u0301", {"V": ("é",)}),
        ("V= X", {"V": ("X",)}),
        ("f(a, b)=c=(0,5], not=no", {"f(a, b)=c": ("(0,5]",), "not": ("no",)}),
        ({"V": 1, "not": True}, {"V": ("1",), "not": ("yes",)}),
        ({"not": "yes"}, {"not": ("yes",)}),
        ({"not": "not=yes"}, {"not": ("no",)}),
        ({"not": {"not": {"V": ["b", "a"], "not": "no"}}}, {"V": ("a", "b"), "not": ("no",)}),
    ],
)
def test_events_spell_any_name(written, conditions):
    h1 = bo.Case(NETWORK, written).h1
    assert (h1.conditions, h1.negated) == (conditions, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"h1": "Ilness=flu"}, "did you mean 'Illness'"),
        ({"h1": "Illness=flue"}, "did you mean 'flu'"),
        ({"h1": "Illness"}, "NODE=STATE"),
        ({"h1": "Illness=flu, Illness=cold"}, "named twice"),
        ({"h1": {"Illness": []}}, "no state"),
        ({"h1": "not Illness=flu"}, r"negation.*\{not: "),
        ({"h1": "NOT (Illness=flu)"}, "negation"),
        ({"h1": "Fever=yes, Illness != flu"}, "negation"),
        ({"h1": "Illness=not flu"}, "negation"),
        ({"h2": "Illness=flu"}, "no h1"),
        ({"h1": "Illness=cold|none", "h2": {"not": "Illness=flu"}}, "h1 and h2 are both"),
        ({"h1": "Fever=yes, Cough=no", "h2": "Cough=no, Fever=yes"}, "h1 and h2 are both"),
        ({"evidence": {"Fever": "yes"}, "given": {"fever": "yes"}}, "both given and weighed"),
        ({"evidence": {"Fever": "yes", "FEVER": "no"}}, "two findings"),
        ({"evidence": {"Fever": 0.5}}, "not a state"),
        ({"evidence": {"Fever": {"yes": 0.5}}}, "leaves out no"),
        ({"evidence": {"Fever": {"yes": 0, "no": 0}}}, "every likelihood"),
        ({"evidence": {"Fever": {"yes": -1, "no": 1}}}, "negative"),
        ({"evidence": ["Fever"]}, "not a mapping"),
        ({"groups": {"G": ["Fever"]}}, "not a node of the evidence"),
        ({"evidence": {"Fever": True}, "groups": {"G": ["Fever"], "F": ["Fever"]}}, "twice"),
        ({"evidence": {"Fever": True, "Cough": True}, "groups": {"Cough": ["Fever"]}}, "already"),
        ({"prior_odds": "5%"}, "percentage"),
        ({"prior_odds": "0:0"}, "not odds"),
        ({"prior_odds": -1}, "negative"),
        ({"scale": "jefreys"}, "did you mean 'jeffreys'"),
        ({"scale": {0.5: "weak"}}, "below 1"),
    ],
)
def test_a_bad_case(arguments, cause):
    with pytest.raises(bo.CaseError, match=cause):
        bo.Case(illness(), **arguments)


def test_a_name_that_fits_two_states_is_not_guessed():
    with pytest.raises(bo.CaseError, match="could mean 'High' or 'HIGH'"):
        bo.Case(bo.Network([bo.Node("V", ["High", "HIGH"])]), "V=high")


def test_a_superscript_is_not_a_digit():
    with pytest.raises(bo.CaseError, match="not a state"):
        bo.Case(bo.Network([bo.Node("V", ["x²", "y"])]), "V=x2")


def test_a_group_stands_where_its_first_finding_does():
    evidence = {"Cough": "yes", "Illness": ["flu", "cold"], "Fever": "no"}
    case = bo.Case(illness(), evidence=evidence, groups={"Signs": ["Fever", "Cough"]})
    assert case.steps == {"Signs": ("Cough", "Fever"), "Illness": ("Illness",)}
    assert list(case.reorder(["illness"]).steps) == ["Illness", "Signs"]
    assert list(case.without("Signs").evidence) == ["Illness"]
    assert case.without("Cough").steps == {"Illness": ("Illness",), "Signs": ("Fever",)}


def test_changes_make_new_cases():
    case = burglary().replace(prior_odds="1:4")
    changed = case.observe("johncalls", False).observe("Alarm", "yes")
    assert list(changed.evidence.values()) == ["no", "yes", "yes"]
    assert (str(case.swap().h1), case.swap().prior_odds) == ("Burglary=no", 4)
    assert case == pickle.loads(pickle.dumps(case)) != changed
    assert case != case.reorder(["MaryCalls"])
    with pytest.raises(TypeError):
        case.evidence["Alarm"] = "yes"
    with pytest.raises(bo.CaseError, match="twice"):
        case.reorder(["MaryCalls", "marycalls"])


@pytest.mark.parametrize(
    ("scale", "bands"),
    [
        ("jeffreys", {1: "none", 1 + 1e-10: "none", 1.01: "anecdotal", 3: "moderate"}),
        (
            "jeffreys",
            {10: "strong", 30: "very strong", 100: "very strong", 101: "extremely strong"},
        ),
        ("kass-raftery", {2: "barely worth mentioning", 3: "positive", 20: "strong"}),
        ("kass-raftery", {150: "strong", 151: "very strong", math.inf: "very strong"}),
        ("enfsi", {9: "weak", 10: "moderate", 100: "moderately strong", 1e3: "strong"}),
        ("enfsi", {1e4: "very strong", 999_999: "very strong", 1e6: "extremely strong"}),
        ({"10": "much", 2: "some"}, {1.5: "none", 2: "some", 10 - 1e-13: "much"}),
    ],
)
def test_verbal_scales(scale, bands):
    for factor, words in bands.items():
        assert strength(math.log10(factor), parse_scale(scale)) == words
        assert strength(-math.log10(factor), parse_scale(scale)) == words
