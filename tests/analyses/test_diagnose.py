"""Each definition of a diagnosis against the full joint, and the known cases."""

import itertools
import json
import math
import pickle

import networkx as nx
import pytest

import bayesnet_odds as bo
from tests.models import EXAMPLES, burglary, illness, star
from tests.oracle import close, log10, possible_puzzles
from tests.shared import SHARED, expected, needs_shared

SMALL = {
    name: answer
    for name, answer in expected("cases").items()
    if any("alone" in step for step in answer.get("steps", ()))
}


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
                kind = "redundant" if abs(both) < abs(apart) else "synergistic"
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
    assert len(kinds) == 3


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
    for puzzle in possible_puzzles(900):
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


@needs_shared
@pytest.mark.parametrize("name", SMALL)
def test_the_reference_answers(name):
    case = bo.read_case(SHARED / "cases" / name)
    shares = bo.shapley(case).weights
    for step, wanted in zip(bo.diagnose(case).steps, SMALL[name]["steps"], strict=True):
        found = {"alone": step.alone, "last": step.last, "shapley": shares[step.name]}
        assert found == close({key: wanted[key] and float(wanted[key]) for key in found})


@needs_shared
@pytest.mark.parametrize(
    ("name", "through", "kind"),
    [
        ("published/burglary", "Alarm", "redundant"),
        ("published/fire_alarm", "Fire", "redundant"),
        ("edge/echo", "Witness", "redundant"),
        ("edge/lumped", "Illness", "redundant"),
        ("edge/synergy", None, "synergistic"),
    ],
)
def test_the_known_causes_are_named(name, through, kind):
    pair = bo.diagnose(bo.read_case(SHARED / "cases" / f"{name}.yaml")).pairs[0]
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
    assert "×982 where the truth is ×397" in text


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
