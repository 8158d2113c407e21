import math
import random
from fractions import Fraction

import pytest

import bayesnet_odds as bo
from tests.misleading import oil
from tests.models import burglary, illness, star
from tests.oracle import close, log10, possible_puzzles, relative


def fever(**more):
    return bo.Case(illness(**more), evidence={"Fever": "yes"})


def test_every_number_matches_the_full_joint():
    rng = random.Random(0)
    for puzzle in possible_puzzles(150):
        node = rng.choice(list(puzzle.states))
        events = [{node: [state]} for state in puzzle.states[node]]
        among = rng.choice([node, [puzzle.h1, puzzle.rival]])
        events = events if among == node else among
        case, names = puzzle.case(), list(puzzle.steps)
        found = bo.rank(case, among).hypotheses
        by_name = {hypothesis.name: hypothesis for hypothesis in found}
        for event in events:
            mine = by_name[str(case.replace(h1=event).h1)]
            assert mine.prior == relative(puzzle.after([], event) / puzzle.after([]))
            assert mine.posterior == relative(puzzle.after(names, event) / puzzle.after(names))
            chain = [puzzle.after(names[:k], event) for k in range(len(names) + 1)]
            if chain[0]:
                assert mine.log10_likelihood == close(log10(chain[-1] / chain[0]))
                ratios = zip(chain, chain[1:], strict=False)  # noqa: RUF007
                assert [s.p for s in mine.steps] == [
                    relative(b / a) if a else None for a, b in ratios
                ]
        posteriors = [round(hypothesis.posterior, 9) for hypothesis in found]
        assert posteriors == sorted(posteriors, reverse=True)


def test_faults_that_can_occur_together_need_not_sum_to_one():
    nodes = [
        bo.Node(n.name, table=n.written, role="hypothesis") if not n.parents else n
        for n in burglary().network.nodes
    ]
    found = bo.rank(bo.Case(bo.Network(nodes), evidence=burglary().evidence))
    # Russell and Norvig give 0.284 and 0.176.
    ranked = [(h.name, round(h.posterior, 3)) for h in found.hypotheses]
    assert ranked == [("Burglary=yes", 0.284), ("Earthquake=yes", 0.176)]
    assert "several can be true and all can be false" in found.notes[0]
    with pytest.raises(bo.CaseError, match="exclude each other"):
        bo.rank(found.case, priors={"Burglary=yes": 1, "Earthquake=yes": 1})


@pytest.mark.parametrize("prior", [(0.05, 0.15, 0.8), (0, 0.2, 0.8), None])
def test_priors_replace_those_of_the_network(prior):
    found = bo.rank(fever(prior=prior), "Illness", priors={"flu": 1, "Illness=cold": 2, "NONE": 10})
    wanted = [Fraction(n, 160) for n in (90, 60, 10)]
    assert [h.posterior for h in found.hypotheses] == list(map(relative, wanted))
    assert found.hypotheses[0].prior == relative(1 / 13)


def test_prior_odds_give_the_same_posterior_as_a_decomposition():
    case = fever().replace(h1="Illness=flu", prior_odds="1:1")
    assert bo.rank(case).hypotheses[0].posterior == relative(0.9 / (0.9 + 0.053 / 0.95))


def test_with_no_prior_the_likelihood_ranks():
    found = bo.rank(fever(prior=None), "Illness")
    assert [h.log10_likelihood for h in found.hypotheses] == close(
        [*map(math.log10, (0.9, 0.3, 0.01))]
    )
    assert found.hypotheses[0].posterior is None


def test_the_findings_that_separate_the_top_two_are_marked():
    text = str(bo.rank(fever().observe("Cough", "yes"), "Illness"))
    fever_row, cough_row = [line for line in text.splitlines() if " = yes " in line]
    assert "×3.00 for #1" in fever_row
    assert "for #" not in cough_row


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "nothing to rank"),
        ({"among": "Ilness"}, "did you mean 'Illness'"),
        ({"among": ["Illness", "Illness=flu"]}, "comes twice"),
        ({"among": "Illness", "priors": {"flu": 1}}, "no weight for Illness=cold"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(bo.CaseError, match=words):
        bo.rank(fever(), **arguments)


def test_of_several_graded_faults_the_usual_state_is_not_ranked():
    scale = bo.Node("Scale", ["heavy", "light", "None"], table=[0.05, 0.2, 0.75], role="hypothesis")
    leak = bo.Node("Leak", ["present", "absent"], table=[0.1, 0.9], role="hypothesis")
    names = [h.name for h in bo.rank(bo.Case(bo.Network([scale, leak]))).hypotheses]
    assert names == ["Scale=light", "Leak=present", "Scale=heavy"]


def test_findings_that_no_hypothesis_allows_give_zeros_and_impossible_ones_an_error():
    found = bo.rank(fever().observe("Illness", "none"), ["Illness=flu", "Illness=cold"])
    assert [hypothesis.posterior for hypothesis in found.hypotheses] == [0, 0]
    with pytest.raises(bo.ImpossibleEvidenceError):
        bo.rank(star([(0, 0)]))


def two_faults(first=0.1, second=0.1, **more):
    nodes = [
        bo.Node("A", table=first, role="hypothesis"),
        bo.Node("B", table=second, role="hypothesis"),
        bo.Node("Sign", parents="A", table={"A=yes": 0.9, "else": 0.01}),
    ]
    return bo.Case(bo.Network(nodes), **more)


def names(ranking):
    return [hypothesis.name for hypothesis in ranking.hypotheses]


def test_no_state_is_left_out_by_its_name():
    found = bo.rank(oil())
    assert names(found) == ["Oil=none", "Pump=worn", "Pump=broken", "Power=no", "Oil=low"]
    assert found.hypotheses[0].posterior == relative(0.0198 / (0.0198 + 0.00098))
    assert found.to_dict()["left_out"] == ["Pump=good", "Power=yes", "Oil=full"]
    assert "Pump=good, Power=yes and Oil=full" in found.notes[1]
    about = bo.next_evidence(oil().without("Noise")).among
    assert set(map(str, about)) == set(names(found))


def test_a_tie_or_a_missing_prior_leaves_nothing_out():
    assert names(bo.rank(two_faults(first=0.5))) == ["A=yes", "A=no", "B=yes"]
    for case in (two_faults(second=None), two_faults(h1="A=yes", prior_odds="unknown")):
        found = bo.rank(case.observe("Sign", "yes"))
        assert (len(found.hypotheses), found.left_out) == (4, ())


def test_stated_odds_decide_which_state_is_usual():
    assert bo.rank(two_faults(h1="A=yes", prior_odds="9:1")).left_out == ("A=yes", "B=no")


def test_a_given_symptom_does_not_make_its_fault_usual():
    best = bo.rank(two_faults(given={"Sign": "yes"})).hypotheses[0]
    assert (best.name, best.posterior) == ("A=yes", relative(10 / 11))


def test_a_given_circumstance_does_decide_what_is_usual():
    heating = {"Winter=yes": 0.99, "else": 0.01}
    nodes = [
        bo.Node("Winter", table=0.25),
        bo.Node("Heating", parents="Winter", table=heating, role="hypothesis"),
        bo.Node("Leak", table=0.05, role="hypothesis"),
    ]
    found = bo.rank(bo.Case(bo.Network(nodes), given={"Winter": "yes"}))
    assert names(found) == ["Leak=yes", "Heating=no"]


def test_a_usual_state_that_the_evidence_raises_is_listed_or_else_named():
    assert names(bo.rank(two_faults(first=0.6))) == ["A=no", "B=yes"]
    found = bo.rank(two_faults(first=0.6, evidence={"Sign": "yes"}))
    assert (names(found)[0], found.left_out) == ("A=yes", ("B=no",))
    found = bo.rank(two_faults(evidence={"Sign": "no"}))
    assert names(found) == ["B=yes", "A=yes"]
    assert "supports what is left out: A=no." in found.notes[-1]
