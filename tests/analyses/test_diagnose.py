"""Each definition of a diagnosis against the full joint, and the known cases."""

import itertools
import json
import math
import pickle

import networkx as nx
import pytest

import bayesnet_odds as bo
from bayesnet_odds.views.tables.double_counting import pair_sentence
from tests.misleading import linked
from tests.models import EXAMPLES, burglary, illness, star
from tests.oracle import close, log10, possible_puzzles
from tests.shared import CASES, OWN_ANSWERS, needs_shared, reference_case

SMALL = [
    *[n for n, answer in OWN_ANSWERS.items() if any("alone" in s for s in answer.get("steps", ()))],
    *[
        pytest.param(f"{name}.yaml", marks=needs_shared)
        for name in ("edge/every_kind", "edge/overlap", "published/chest_clinic")
    ],
]


def sign(weight):
    return (weight > 1e-9) - (weight < -1e-9)


@pytest.mark.usefixtures("either_way")
def test_steps_pairs_and_conflict_match_the_full_joint():
    kinds = set()
    for puzzle in possible_puzzles(200):
        found, names = bo.diagnose(puzzle.case()), list(puzzle.steps)
        alone = {name: puzzle.weight([name]) for name in names}
        for step in found.steps:
            last = puzzle.weight(names) - puzzle.weight([n for n in names if n != step.name])
            assert (step.alone, step.last) == close((alone[step.name], last))
        assert found.naive_weight == close(sum(alone.values()))
        assert [found.gap] == close([puzzle.weight(names) - sum(alone.values())])
        wanted = {}
        for a, b in itertools.combinations(names, 2):
            both, apart = puzzle.weight([a, b]), alone[a] + alone[b]
            if abs(both - apart) > 1e-9:
                turns = [sign(alone[x]) * sign(both - alone[y]) for x, y in ((a, b), (b, a))]
                agreement = sign(alone[a]) * sign(alone[b])
                kind = {1: "redundant", 0: "undercutting", -1: "opposing"}[agreement]
                if agreement >= 0 and abs(both) > abs(apart):
                    kind = "synergistic"
                wanted[a, b] = close(both - apart), "reversing" if -1 in turns else kind
        assert {(p.a, p.b): (p.interaction, p.kind) for p in found.pairs} == wanted
        sizes = [round(abs(pair.interaction), 9) for pair in found.pairs]
        assert sizes == sorted(sizes, reverse=True)
        kinds.update(pair.kind for pair in found.pairs)
        each = math.prod(puzzle.after([name]) / puzzle.after([]) for name in names)
        assert found.conflict == close(log10(each * puzzle.after([]) / puzzle.after(names)))
        assert (found.worst_fit is not None) == (found.conflict > 1e-9)
        json.dumps(found.to_dict(), allow_nan=False)
        assert "nan" not in str(found).split()
    assert len(kinds) == 5


def test_the_probabilities_of_clusters_multiply_under_each_hypothesis():
    split = 0
    for puzzle in possible_puzzles(300):
        clusters = bo.diagnose(puzzle.case()).clusters
        assert sorted(itertools.chain(*clusters)) == sorted(puzzle.steps)
        split += len(clusters) > 1
        for h in (puzzle.h1, puzzle.rival):
            parts = [puzzle.after(cluster, h) / puzzle.after([], h) for cluster in clusters]
            assert math.prod(parts) == puzzle.after(puzzle.steps, h) / puzzle.after([], h)
    assert split > 50


def plain_puzzles():
    """Yield cases that the graph alone can judge: one two-state hypothesis node, hard givens."""
    for puzzle in possible_puzzles(900, zeros=0):
        known = {*puzzle.given, *puzzle.h1}
        if (
            not puzzle.h2
            and [len(puzzle.states.get(node, ())) for node in puzzle.h1] == [2]
            and all(isinstance(finding, str) for finding in puzzle.given.values())
            and known.isdisjoint(puzzle.evidence)
            and min(map(len, puzzle.states.values())) > 1
        ):
            yield puzzle, known


def test_clusters_are_finest_and_through_is_a_minimal_separator():
    separated = 0
    for puzzle, known in plain_puzzles():
        found, graph = bo.diagnose(puzzle.case()), puzzle.network().graph

        def apart(a, b, more=(), puzzle=puzzle, graph=graph, known=known):
            a, b = ({node for step in steps for node in puzzle.steps[step]} for steps in (a, b))
            return nx.is_d_separator(graph, a, b, known | set(more))

        for cluster in found.clusters:
            for size in range(1, len(cluster)):
                for part in itertools.combinations(cluster, size):
                    assert not apart(part, set(cluster) - set(part))
        for pair in found.pairs:
            through = pair.through
            if through:
                separated += 1
                assert apart([pair.a], [pair.b], through)
                assert not any(apart([pair.a], [pair.b], set(through) - {n}) for n in through)
            else:
                free = set(graph) - known - {*puzzle.steps[pair.a], *puzzle.steps[pair.b]}
                for size in range(len(free) + 1):
                    for nodes in itertools.combinations(free, size):
                        assert not apart([pair.a], [pair.b], nodes)
    assert separated > 10


@pytest.mark.parametrize("name", SMALL)
def test_the_reference_answers(name):
    path, answer = reference_case(name)
    case = bo.read_case(path)
    shares = bo.shapley(case).weights
    for step, wanted in zip(bo.diagnose(case).steps, answer["steps"], strict=True):
        found = {"alone": step.alone, "last": step.last, "shapley": shares[step.name]}
        assert found == close({key: wanted[key] and float(wanted[key]) for key in found})


@pytest.mark.parametrize(
    ("name", "through", "kind"),
    [
        ("published/burglary", "Alarm", "redundant"),
        ("published/fire_alarm", "Fire", "undercutting"),
        ("edge/echo", "Witness", "redundant"),
        ("edge/lumped", "Illness", "redundant"),
        ("edge/synergy", None, "synergistic"),
    ],
)
def test_the_known_causes_are_named(name, through, kind):
    pair = bo.diagnose(bo.read_case(CASES / f"{name}.yaml")).pairs[0]
    assert pair.kind == kind
    assert through is None or pair.through == [through]


def test_a_lumped_hypothesis_is_the_shared_node():
    case = bo.Case(illness(), "Illness=flu", evidence={"Fever": "yes", "Cough": "yes"})
    assert bo.diagnose(case).pairs[0].through == ["Illness"]
    assert bo.diagnose(case.replace(h2="Illness=cold")).clusters == [["Fever"], ["Cough"]]


def test_a_cluster_need_have_no_interacting_pair():
    parity = {"H=no": 0.5, "H=yes, A=yes, B=yes": 0.9, "H=yes, A=no, B=no": 0.9, "else": 0.1}
    roots = [bo.Node(name, table=0.5) for name in "HAB"]
    network = bo.Network([*roots, bo.Node("C", parents=list("HAB"), table=parity)])
    found = bo.diagnose(bo.Case(network, "H=yes", evidence=dict.fromkeys("ABC", "yes")))
    assert (found.pairs, found.clusters) == ((), [["A", "B", "C"]])
    assert found.unexplained == close(math.log10(1.8))
    assert "three or more" in str(found)
    assert "assumes" not in str(found)


def test_the_sentences():
    text = " ".join(str(bo.diagnose(burglary())).split())
    assert (
        "Multiplying the findings one by one overstates the evidence 2.5 times. "
        "JohnCalls and MaryCalls are redundant: both come through Alarm."
    ) in text
    assert "×982 where the model gives ×397" in text


def test_independence_is_called_an_assumption():
    found = bo.diagnose(star([(0.9, 0.01), (0.6, 0.5)]))
    assert found.dominant == "E0"
    assert "what the network assumes" in found.notes[0]
    assert bo.diagnose(bo.read_case(EXAMPLES / "shared_source.yaml")).pairs[0].through == [
        "Informant"
    ]


def test_the_finding_that_fits_worst_is_named():
    found = bo.diagnose(star([(0.9, 0.1), (0.9, 0.1), (0.001, 0.9), (0.9, 0.1)], prior=0.5))
    assert found.worst_fit == "E2"
    assert "E2 fits worst" in found.notes[-1]


@pytest.mark.parametrize("count", [0, 1, 100])
@pytest.mark.parametrize("analyse", [bo.diagnose, bo.shapley, bo.decisive, bo.rank])
def test_any_number_of_findings_gives_a_short_result(analyse, count):
    result = analyse(star([(0.6, 0.3)] * count))
    assert len(str(result).splitlines()) < count + 22
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert list(result.to_frame()) == result.columns()


def test_too_many_steps_are_refused():
    with pytest.raises(bo.TooLargeError, match="limit of 2,000"):
        bo.diagnose(star([(0.6, 0.3)] * 2001))


def test_findings_that_point_opposite_ways_are_not_redundant():
    for case in (linked(), linked().reorder(["B"]), linked().swap()):
        (pair,) = bo.diagnose(case).pairs
        assert pair.kind == "opposing"
        assert "opposite ways, and A strengthens B." in pair_sentence(pair)


def test_the_sentence_of_a_pair_is_true_in_the_full_joint():
    claims = 0
    for puzzle in possible_puzzles(300):
        for pair in bo.diagnose(puzzle.case()).pairs:
            sentence, both = pair_sentence(pair), puzzle.weight(pair[:2])
            for one, other in (pair[:2], pair[1::-1]):
                alone, after = puzzle.weight([other]), both - puzzle.weight([one])
                if f"{one} strengthens {other}" in sentence:
                    claims += 1
                    assert after / alone > 1
                if f"{one} says nothing alone, but weakens {other}" in sentence:
                    claims += 1
                    assert (sign(puzzle.weight([one])), -1e-9 < after / alone < 1) == (0, True)
    assert claims > 20


def test_what_each_hypothesis_fixes_through_the_tables_is_not_named():
    sign_rows = {"Act=yes": 0.8, "Act=no, Shed=yes": 0.3, "else": 0.01}
    signs = [bo.Node(name, parents=["Act", "Shed"], table=sign_rows) for name in "AB"]

    def through(*top):
        network = bo.Network([*top, bo.Node("Shed", table=0.3), *signs])
        case = bo.Case(network, "H=yes", evidence={"A": "yes", "B": "yes"})
        return bo.diagnose(case).pairs[0].through

    copy = [[1, 0], [0, 1]]
    assert through(bo.Node("H"), bo.Node("Act", parents="H", table=copy)) == ["Shed"]
    assert through(bo.Node("Act", table=0.5), bo.Node("H", parents="Act", table=copy)) == ["Shed"]
    leaky = bo.Node("Act", parents="H", table={"H=yes": 1, "else": 0.1})
    assert through(bo.Node("H"), leaky) == ["Act", "Shed"]


def test_with_many_zeros_through_still_separates_and_names_nothing_fixed():
    separated = 0
    for puzzle in possible_puzzles(500, zeros=0.4):
        sides = (puzzle.h1, puzzle.rival)
        for pair in bo.diagnose(puzzle.case()).pairs:
            through = pair.through
            separated += bool(through)
            for node in through:
                states = [{node: [state]} for state in puzzle.states[node]]
                assert any(sum(puzzle.after([], h, s) > 0 for s in states) > 1 for h in sides)
            for h, *states in itertools.product(sides, *map(puzzle.states.get, through)):
                known = {node: [state] for node, state in zip(through, states, strict=True)}
                none, a, b, both = (
                    puzzle.after(steps, h, known) for steps in ([], [pair.a], [pair.b], pair[:2])
                )
                assert not through or a * b == none * both
    assert separated > 10


def test_two_causes_of_the_hypothesis_are_not_called_directly_linked():
    case = bo.Case(
        burglary().network, "Alarm=yes", evidence={"Burglary": "yes", "Earthquake": "yes"}
    )
    assert "through a common effect" in pair_sentence(bo.diagnose(case).pairs[0])


def test_after_an_exclusion_only_the_one_step_that_causes_it_dominates():
    assert bo.diagnose(star([(0.5, 0), (0.9, 0.1)])).dominant == "E0"
    assert bo.diagnose(star([(0.5, 0), (0.5, 0), (0.9, 0.1)])).dominant is None
    # Each pair rules out H2, so the only step with any weight alone is beside the point.
    nodes = list(star([(0.9, 0.1)]).network.nodes)
    for first, second in ("AB", "CD"):
        rows = {"H=yes": 0.5, f"H=no, {first}=yes": 0, "else": 1}
        nodes += [bo.Node(first, table=0.5), bo.Node(second, parents=["H", first], table=rows)]
    case = bo.Case(bo.Network(nodes), "H=yes", evidence=dict.fromkeys(["E0", *"ABCD"], "yes"))
    assert bo.diagnose(case).dominant is None


def test_a_slight_conflict_is_measured_but_not_called_a_bad_fit():
    found = bo.diagnose(star([(0.6, 0.5), (0.5, 0.6)], prior=0.5))
    assert found.conflict == close(math.log10(0.55**2 / 0.3))
    assert "badly" not in str(found)
