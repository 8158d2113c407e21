"""What a statement says: its conclusion, its rounding, its labels and its appendix."""

import math
import random
import re
from dataclasses import replace
from fractions import Fraction

import lxml.html
import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.model.scales import SCALES, strength
from bayesnet_odds.views import formatting
from bayesnet_odds.views.statement import appendix, sections
from bayesnet_odds.views.statement.rounding import rounded_down, weight_to_draw
from tests.models import EXAMPLES, every_kind, hidden_chain, star

H1, H2 = "the proposition “He did it” (H1)", "the proposition “Another did” (H2)"
NO_PICTURE = ["factors", "sensitivity", "decision", "scale", "appendix"]


def lines(case, **options):
    """Return the headings, paragraphs and rows of a statement. The waterfall is left blank."""
    source = bo.statement(case, **options).html_with(lambda layout: "").replace("<br>", " / ")
    parts = lxml.html.fromstring(source).xpath("//h1 | //h2 | //h3 | //p | //li | //tr")
    return [
        " | ".join(cell.text_content() for cell in (part if part.tag == "tr" else [part]))
        for part in parts
    ]


def text(case, **options):
    return "\n".join(lines(case, **options))


def without_network(case, **details):
    return case.replace(statement={**case.statement.to_mapping(), "sections": NO_PICTURE} | details)


def one_finding(top, bottom, **more):
    case = star([(top, bottom)], **more)
    return without_network(case, h1="He did it.", h2="Another did.")


@pytest.mark.parametrize(
    ("top", "bottom", "scale", "expected"),
    [
        (0.9, 3e-4, "enfsi", f"provide strong support for {H1} rather than {H2}."),
        (3e-4, 0.9, "enfsi", f"provide strong support for {H2} rather than {H1}."),
        (3e-4, 0.9, "enfsi", "about 3,000 times more probable if H2 is true than if H1 is true."),
        (0.9999, 0.001, "enfsi", "provide moderately strong support"),
        (0.9999, 0.001, "enfsi", "about 990 times"),
        (0.32, 1e-7, "enfsi", "about 3.2 million times"),
        (0.6, 0.4, "enfsi", f"provide no support for {H1} rather than {H2}, or the reverse."),
        (0.6, 0.4, "enfsi", "On the scale used, support begins at 2."),
        (0.5, 0.5, {1: "some"}, "provide no support"),
        (0.5, 0.5, "jeffreys", "as probable if H1 is true as if H2 is true."),
        (0.50025, 0.5, "jeffreys", "about 1.0005 times"),
        (0.50025, 0.5, "jeffreys", "5 significant digits. A factor so close to 1 does almost"),
        (0.6, 0.4, "kass-raftery", f"provide support that is barely worth mentioning for {H1}"),
        (0.9, 0.1, {2: "limited support"}, f"provide limited support for {H1}"),
        (0.9, 0.1, {2: "limited support"}, "The verbal scale was chosen by the author."),
        (0, 0.5, "enfsi", f"The findings exclude {H1}. They are possible under {H2}."),
        (0.5, 0, "enfsi", f"The findings exclude {H2}."),
        (0.5, 0, "enfsi", "rests on a probability of exactly 0"),
    ],
)
def test_the_conclusion(top, bottom, scale, expected):
    said = text(one_finding(top, bottom, scale=scale))
    assert expected in said
    assert "new information comes to light, the findings must be evaluated again" in said


def value_of(figure):
    """Read a figure as a person would."""
    number, *rest = figure.replace(",", "").split()
    powers = {"million": 6, "billion": 9, "trillion": 12}
    raised = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
    power = powers.get(rest[0]) or int(rest[1][2:].translate(raised)) if rest else 0
    return Fraction(number) * 10**power


def test_rounding_never_overstates_or_leaves_the_band():
    rng, own = random.Random(0), {1.5: "some", 150: "much", 2718: "most"}
    bounds = [bound for scale in (*SCALES.values(), own) for bound in scale]
    near = [
        Fraction(b) * (1 + Fraction(s, 10**k)) for b in bounds for s in (-1, 0, 1) for k in (2, 7)
    ]
    far = [
        Fraction(rng.randint(1001, 9999), 1000) * 10 ** rng.choice([0, 3, 7, 20, 600]) for _ in near
    ]
    for size in [size for size in near + far if size > 1]:
        weight = math.log10(size.numerator) - math.log10(size.denominator)
        drawn = formatting.spelled(formatting.factor(weight_to_draw(-weight)))
        assert drawn[0] == "÷"
        assert size * Fraction(9, 10) < value_of(drawn[1:]) <= size
        for scale in (*SCALES, own):
            figure, digits = rounded_down(weight, asked := rng.randint(1, 4), scale)
            stated = value_of(figure)
            assert 1 < stated <= size < stated * (1 + Fraction(10, 10**digits))
            assert digits >= asked
            if size < 10**300:
                assert strength(math.log10(stated), scale) == strength(weight, scale)


def test_the_author_chooses_the_digits_and_is_told_of_more():
    def said(factor, digits):
        return text(without_network(star([(factor / 1000, 0.001)]), rounding=digits))

    assert re.search(r"about 300 times.* down to 1 significant digit\.", said(396.6, 1))
    assert re.search(r"about 396.6 times.* down to 4 significant digits", said(396.66, 4))
    assert re.search(r"about 100.7 times.* down to 4 significant digits", said(100.77, 1))


def test_the_scale_is_printed_with_its_source_and_its_boundaries():
    said = lines(one_finding(0.9, 0.1))
    assert any("H. Jeffreys, Theory of Probability" in line for line in said)
    start = said.index("Factor | Words")
    assert said[start + 4 : start + 7] == [
        "at least 10, and below 30 | strong support",
        "at least 30, and at most 100 | very strong support",
        "above 100 | extremely strong support",
    ]


def test_without_a_prior_there_are_no_odds():
    assert "The probability of H1 goes from 30.0% to 79.4%." in text(one_finding(0.9, 0.1))
    assert "odds of H1" not in text(one_finding(0.9, 0.1, prior_odds="unknown"))
    assert "No findings can raise H1" in text(one_finding(0.9, 0.1, prior=0))
    assert "exclude the only proposition" in text(one_finding(0.9, 0, prior=0))


def test_an_estimate_says_so_and_says_if_its_band_is_in_doubt():
    result = replace(bo.decompose(one_finding(0.11, 0.01)), samples=500, standard_error=0.05)
    said = text(result)  # 11 over and times 10 ** 0.1
    assert "By an estimate, the findings provide strong support" in said
    assert "between 8.73 for H1 and 13.8 for H1" in said
    assert "ranges from moderate support for H1 to strong support for H1" in said
    sampled = bo.decompose(without_network(hidden_chain(4)), samples=2000, memory=1)
    assert "estimated from up to 2,000 random draws" in text(sampled)


def test_propositions_are_in_full_and_never_another_s():
    network = bo.Network([bo.Node(name, table=0.5, label=f"Fact {name}") for name in "ABCDEFGH"])
    case = bo.Case(network, dict.fromkeys("ABCDEFGH", "yes"), statement={"h1": "All is so."})
    said = lines(without_network(case))
    every = "; and ".join(f"Fact {name}: yes" for name in "ABCDEFGH")
    assert {"H1 | All is so.", f"H2 | At least one of these is untrue: {every}"} < set(said)
    assert "All is so" not in text(without_network(case.replace(h1="A=no")))


def test_a_reader_sees_labels_and_no_advice():
    """Every name starts with zz, and every name has a label."""
    case = every_kind()
    names = {name: f"zz{name}" for name in case.network}
    nodes = [
        node.rename_parents({parent: names[parent] for parent in node.parents}).replace(
            name=names[node.name], label=f"The {node.name}"
        )
        for node in case.network.template.nodes
    ]
    seen = bo.Node("zzSeen", parents="zzH", label="Seen", table={"zzH=yes": "zzhalf", "else": 0.01})
    part = bo.Template("zzPart", [seen])
    nodes += [bo.Instance(f"zz{name}", part, label=name) for name in ("Cuff", "Collar")]
    constants = {
        "slip": {"label": "A slip", "value": "zzrate / 2"},
        "zzrate": {"label": "A rate", "value": 0.1},
        "zzhalf": {"label": "A half", "counts": {"yes": 5, "no": 5}},
    }
    evidence = {names[name]: finding for name, finding in case.evidence.items()}
    case = bo.Case(
        bo.Network(nodes, constants),
        "zzH=yes",
        evidence={**evidence, "*.zzSeen": "yes"},
        given={"zzSpare": {"yes": 0.5, "no": 0.25}},
        actions={"act": {"zzH=yes": "10 * zzrate", "else": -1}, "wait": 0},
    )
    said = text(case)
    assert not re.findall(r".*(?:zz|--|sample_size|prior_odds|JSON|'bayesnet).*", said)
    assert "The Spare: uncertain, with a relative likelihood of 0.5 if yes and 0.25 if no" in said
    assert "A slip | 0.05 | Worked out as: “A rate” / 2" in said
    assert "act | The H: yes | 10 * “A rate”" in said
    assert "The best action is “act”" in said


def test_a_step_that_a_wide_network_joined_has_words():
    case = without_network(star([(0.9, 0.1)] * 3, groups={"E1 to E2": ["E1", "E2"]}))
    said = text(replace(bo.decompose(case), joined="E1 to E2"))
    assert (
        "2 | 2 findings, weighed together / E1: yes / E2: yes | 0.810 | 0.0100 | 81 for H1" in said
    )


def test_the_example_has_its_author_s_words_and_its_sources():
    said = lines(without_network(bo.read_case(EXAMPLES / "activity.yaml")))
    assert {
        "Reference | Example 24/0117",
        "H1 | Mr Adams grabbed Ms Brown by her clothing.",
        "Her coat and belt were collected two hours later.",
        "The items did not touch each other after they were collected.",
        "Name | Dr A. Example, reporting scientist",
        "Chance that a grab leaves DNA | 0.727273 | An invented study of 20 staged grabs."
        " / Counts (yes: 15; no: 5), with 1 added to each.",
        "Belt | Leather gives up less to a swab.",
        "His DNA was left (Belt): yes | 0.5 / Chance that a swab picks DNA up (Belt) | 0.5",
    } < set(said)


def test_sections_can_be_left_out_and_so_can_the_model():
    case = bo.read_case(EXAMPLES / "activity.yaml")
    bare = text(without_network(case, sections=[]))
    assert "His DNA is found (Belt): no" in bare
    assert "ENFSI Guideline" in bare
    assert not re.search("Appendix|Probability if H1|at least 10|one at a time", bare)
    private = text(without_network(case), model=False)
    assert "Probability if H1" in private
    assert not re.search("Appendix|invented study|Leather|0.727|one at a time", private)


def test_a_large_model_says_what_is_left_out(monkeypatch):
    monkeypatch.setattr(appendix, "MOST_NUMBERS", 8)
    monkeypatch.setattr(sections, "MOST_LISTED", 2)
    case = star([(0.9, 0.1), (0.8, 0.4), (0.6, 0.2), (0.5, 0.25), (0.3, 0.1)]).without("E0")
    nodes = [node.replace(note=f"Study {node.name}") for node in case.network.nodes]
    said = text(without_network(case.replace(network=bo.Network(nodes))))
    assert " | 2 more steps, too many to list |  |  | 6 for H1" in said
    assert "This appendix has 2 of its 6 tables" in said
    printed, left_out = said.split("Tables that are left out")
    assert re.findall("Study (..?)", printed) == ["E1", "E2"]  # which bear on the factor
    assert re.findall("Study (..?)", left_out) == ["H", "E0", "E3", "E4"]
    assert "These hold 14 numbers." in left_out


def test_a_chain_that_is_too_long_to_diagnose_has_a_statement():
    case = without_network(star([(0.5, 0.25)] * 2001), sections=["factors"])
    assert " | 1 more step, too many to list |  |  | 2 for H1" in lines(case)


def test_a_prior_that_could_reverse_the_conclusion_is_named():
    said = text(without_network(bo.read_case(EXAMPLES / "coin.yaml")))
    assert "But the prior on Bias can tip it the other way" in said
    assert "the concentration of the prior on Bias" in said


def test_a_long_table_is_named_on_each_page_and_its_numbers_in_full():
    causes = [bo.Node(name, table=0.5) for name in "HABCD"]
    table = np.linspace(0.1, 0.9, 32).reshape([2] * 5)
    sign = bo.Node("Sign", parents=list("HABCD"), table=np.stack([table, 1 - table], axis=-1))
    case = bo.Case(bo.Network([*causes, sign]), "H=yes", evidence={"Sign": "yes"})
    said = lines(without_network(case))
    assert "Sign, if | yes | no" in said
    assert not [line for line in said if " more |" in line]
