import itertools
import json
import math
import pickle
import random
from collections import Counter
from fractions import Fraction

import pytest

import bayesnet_odds as bo
from bayesnet_odds.engine.maxima import most_probable as search
from bayesnet_odds.engine.maxima.tree import Tree
from tests.clinic import Clinic
from tests.models import EXAMPLES, burglary, grid, star
from tests.oracle import close, holds, likelihood, log10, possible_puzzles, relative
from tests.shared import CASES


@pytest.fixture(params=["exact bounds", "loose bounds", "best first"])
def way(request, monkeypatch):
    """Make small cases take each way that a large one can."""

    def ways(problem, variables, count, memory):
        if request.param == "best first":
            yield lambda: search._best_first(problem, variables, count, memory)
        tree = Tree.planned(problem, variables, request.param == "exact bounds")
        assert tree.is_exact or request.param == "loose bounds"
        yield lambda: search._by_beams(tree, variables, count, memory)

    monkeypatch.setattr(search, "_MOST_BRANCHES", 0)
    monkeypatch.setattr(search, "_ways", ways)


def joint_posteriors(puzzle, nodes, scale=lambda world: 1):
    masses = Counter()
    for world, mass in puzzle.worlds:
        findings = {**puzzle.given, **puzzle.evidence}.items()
        mass = mass * scale(world) * math.prod(likelihood(f, world[n]) for n, f in findings)
        masses[tuple(world[node] for node in nodes)] += mass
    return {states: mass / masses.total() for states, mass in masses.items() if mass}


def assert_are_the_best(result, expected, top):
    found = {tuple(each.states.values()): each.log10_posterior for each in result.explanations}
    best = sorted(expected.values(), reverse=True)
    assert list(found.values()) == close([log10(Fraction(p)) for p in best[:top]])
    assert list(found.values()) == close([log10(Fraction(expected[states])) for states in found])


@pytest.mark.parametrize("tiny", [0, 0.2])
def test_every_way_matches_the_full_joint(way, tiny):
    rng = random.Random(0)
    for puzzle in possible_puzzles(60, tiny=tiny):
        for name in list(puzzle.evidence)[rng.randint(1, 4) :]:
            del puzzle.evidence[name]
        puzzle.groups = {}
        nodes = rng.sample(list(puzzle.states), rng.randint(1, len(puzzle.states)))
        top = rng.choice([1, 3, 8])
        result = bo.explanations(puzzle.case(), nodes, top=top)
        assert_are_the_best(result, joint_posteriors(puzzle, nodes), top)


def test_prior_odds_count(way):
    for puzzle in possible_puzzles(25):
        puzzle.h2 = None
        if not puzzle.is_possible:
            continue
        scales = {True: 3 / puzzle.after([], puzzle.h1), False: 1 / puzzle.after([], puzzle.rival)}
        nodes = list(puzzle.states)[::2]
        expected = joint_posteriors(puzzle, nodes, lambda w, s=scales, h=puzzle.h1: s[holds(h, w)])
        assert_are_the_best(bo.explanations(puzzle.case(prior_odds=3), nodes), expected, 5)


@pytest.mark.parametrize("prior", [None, 0])
def test_prior_odds_stand_in_for_a_missing_or_zero_prior(way, prior):
    best, other = bo.explanations(star([(0.9, 0.1)], prior, prior_odds="1:3")).explanations
    assert (best.states, best.posterior, other.posterior) == (
        {"H": "yes"},
        relative(0.75),
        relative(0.25),
    )


@pytest.mark.parametrize(
    "case", [star([(0.9, 0.1)], None), star([(0.9, 0.1)], prior_odds="unknown")]
)
def test_a_missing_prior_is_refused(case):
    with pytest.raises(bo.CaseError, match="prior_odds"):
        bo.explanations(case)


def test_impossible_findings_are_named(way):
    with pytest.raises(bo.ImpossibleEvidenceError) as caught:
        bo.explanations(star([(0, 0.5), (0.2, 0.3), (0.5, 0)]))
    assert caught.value.findings == ["E0", "E2"]


def car(**findings):
    evidence = {"Cranks": "no", "Lights": "dim", "Gauge": "yes", "Hum": "no", **findings}
    return bo.read_case(EXAMPLES / "car.yaml").replace(evidence=evidence)


def test_the_car():
    result = bo.explanations(car())
    assert [(each.name, round(each.posterior, 5)) for each in result.explanations] == [
        ("Battery=yes", 0.49714),
        ("Terminals=yes", 0.19362),
        ("Alternator=yes", 0.1422),
        ("none", 0.10034),
        ("Battery=yes, Tank=yes", 0.0097),
    ]
    assert "Battery worn out: yes + Tank empty: yes" in str(result)
    assert "Starter" not in str(result)
    assert len(result.explanations[0].states) == 7
    assert pickle.loads(pickle.dumps(result)).to_dict() == json.loads(json.dumps(result.to_dict()))
    assert list(result.to_frame()["rank"]) == [1, 2, 3, 4, 5]
    assert "Battery" in bo.draw(result).dot


@pytest.mark.parametrize(
    ("case", "nodes"),
    [
        (car(Volts=11.9), ["Battery", "Alternator", "Terminals", "Flat"]),
        (bo.read_case(EXAMPLES / "coin.yaml"), None),
        (
            bo.read_case(EXAMPLES / "activity.yaml").replace(
                prior_odds=None, h1=None, given={"Act": "grab"}
            ),
            ["Collar.Left", "Belt.Left"],
        ),
        (bo.read_case(CASES / "language" / "labs.yaml"), None),
        (bo.read_case(CASES / "edge" / "ratios.yaml"), None),
    ],
)
def test_every_kind_of_node_agrees_with_a_ranking_of_all_the_states(way, case, nodes):
    result = bo.explanations(case, nodes)
    names = list(result.explanations[0].states)
    combinations = list(itertools.product(*map(case.network.states, names)))
    ranking = bo.rank(case, [dict(zip(names, each, strict=True)) for each in combinations])
    expected = [h.posterior for h in ranking.hypotheses[:5]]
    assert [each.posterior for each in result.explanations] == pytest.approx(expected, rel=1e-6)


def posterior_of(clinic, findings, ill):
    """P(exactly these diseases | findings), from the definition of a noisy-OR."""
    joint = math.prod(p if name in ill else 1 - p for name, p in clinic.priors.items())
    for name, state in findings.items():
        absent = (1 - clinic.leaks[name]) * math.prod(
            1 - clinic.strengths[name].get(d, 0) for d in ill
        )
        joint *= absent if state == "no" else 1 - absent
    return joint


def test_noisy_causes_match_every_combination(way):
    clinic = Clinic.drawn(10, 20, causes=(3, 8))
    findings = clinic.patient(6, 4)
    states = itertools.product(["yes", "no"], repeat=10)
    total = clinic.plain_sum(findings)
    expected = {
        each: posterior_of(clinic, findings, {f"D{i}" for i in range(10) if each[i] == "yes"})
        / total
        for each in states
    }
    result = bo.explanations(bo.Case(clinic.network(), evidence=findings), top=12)
    assert_are_the_best(result, expected, 12)


def test_150_diseases():
    case = bo.read_case(CASES / "noisy" / "positives_10.yaml")
    clinic, findings = Clinic.of(case.network), dict(case.evidence)
    total, result = clinic.plain_sum(findings), bo.explanations(case, top=8)
    for each in result.explanations:
        assert each.posterior == relative(posterior_of(clinic, findings, each.present) / total)
    # What is left over is too little to hide a rival to the first two, which proves them best.
    assert 1 - result.covered < result.explanations[1].posterior
    assert [each.name for each in result.explanations[:2]] == [
        "D91=yes, D96=yes",
        "D72=yes, D91=yes, D96=yes",
    ]


def test_ties_are_reported(way):
    faults = [bo.Node(name, table=0.1) for name in "ABC"]
    rows = {f"{name}=yes": 1 for name in "ABC"}
    network = bo.Network([*faults, bo.Node("Dark", parents=list("ABC"), noisy_or=rows)])
    case = bo.Case(network, evidence={"Dark": "yes"})
    whole, cut = (bo.explanations(case, top=top) for top in (3, 4))
    assert (whole.has_more_ties, cut.has_more_ties) == (False, True)
    assert [each.rank for each in cut.explanations] == [1, 1, 1, 4]
    assert "3 explanations tie as the most probable" in str(whole)
    assert "one more ties with #4" in str(cut)
    assert "At least 2 explanations tie" in str(bo.explanations(case, top=1))


def test_a_line_names_every_fault_and_nothing_else():
    nodes = [
        bo.Node("Common", table=0.6),
        bo.Node("Seen", table=0.1),
        bo.Node("Rare", table=0.1),
        bo.Node("Works", table=0.99),
        bo.Node("Valve", ["stuck", "free"], table=[0.1, 0.9]),
        bo.Node("Pipe", ["sound", "split"], table=[0.9, 0.1]),
    ]
    case = bo.Case(bo.Network(nodes), evidence={"Seen": "yes", "Works": "no", "Valve": "stuck"})
    best = bo.explanations(case, [node.name for node in nodes]).explanations[0]
    assert best.name == "Common=yes, Seen=yes, Works=no, Valve=stuck"


def test_a_long_chain_does_not_underflow():
    nodes = [bo.Node(f"N{i}", list("abc"), table=[0.4, 0.35, 0.25]) for i in range(1000)]
    result = bo.explanations(bo.Case(bo.Network(nodes)), top=2)
    best = 1000 * math.log10(0.4)
    assert [e.log10_posterior for e in result.explanations] == close(
        [best, best + math.log10(7 / 8)]
    )
    assert result.to_dict()["explanations"][0]["posterior"].endswith("e-398")


def test_a_search_that_cannot_finish_is_refused(monkeypatch):
    monkeypatch.setattr(search, "MOST_SECONDS", 0.2)
    case = grid(9)
    nodes = [name for name in case.network if name not in case.evidence]
    with pytest.raises(bo.TooLargeError, match="would not finish"):
        bo.explanations(case, nodes, memory=20_000)


@pytest.mark.parametrize("options", [{"top": 0}, {"top": "a"}, {"among": []}, {"among": "Nobody"}])
def test_bad_arguments_are_refused(options):
    with pytest.raises(bo.CaseError):
        bo.explanations(burglary(), **options)
