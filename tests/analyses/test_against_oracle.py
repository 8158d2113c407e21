"""Seeded random cases against the full joint table."""

import math
import random
from dataclasses import replace
from fractions import Fraction

import pytest

import bayesnet_odds as bo
from bayesnet_odds.engine.contraction import matrices
from bayesnet_odds.engine.planning import schedule
from tests.oracle import Puzzle, close, log10, possible_puzzles, random_puzzle, relative


def check_chain(puzzle, result):
    names = list(puzzle.steps)
    assert [step.name for step in result.steps] == names
    assert result.weight == close(puzzle.weight(names))
    assert result.prior == relative(puzzle.after([], puzzle.h1) / puzzle.after([]))
    odds = puzzle.after([], puzzle.h1) / puzzle.after([], puzzle.rival)
    assert result.log10_prior_odds == close(log10(odds))
    for k, step in enumerate(result.steps):
        logs = [
            log10(puzzle.after(names[: k + 1], h) / before)
            if (before := puzzle.after(names[:k], h))
            else None
            for h in (puzzle.h1, puzzle.rival)
        ]
        assert [step.log10_p_h1, step.log10_p_h2] == close(logs)
        assert step.weight == close(None if None in logs else logs[0] - logs[1])
        assert step.total_weight == close(puzzle.weight(names[: k + 1]))
        posterior = puzzle.after(names[: k + 1], puzzle.h1) / puzzle.after(names[: k + 1])
        assert step.posterior == relative(posterior)


@pytest.mark.parametrize(("tiny", "count"), [(0, 400), (0.35, 150)])
@pytest.mark.usefixtures("either_way")
def test_every_step_matches_the_full_joint(tiny, count):
    exclusions = 0
    for puzzle in possible_puzzles(count, tiny=tiny):
        result = bo.decompose(puzzle.case())
        check_chain(puzzle, result)
        exclusions += math.isinf(result.weight)
    assert 0 < exclusions < count / 2


@pytest.mark.parametrize("tiny", [0, 0.35])
@pytest.mark.usefixtures("planned")
def test_splitting_and_slicing_change_nothing(monkeypatch, tiny):
    """Pretend that only one row fits, and only with a variable or two sliced out."""

    def fits(plan, memory):
        problem = plan.subproblem.problem
        free = set().union(*plan.subproblem.scopes).difference(problem.outputs)
        return len(plan.subproblem.batch) == 1 and (len(problem.slices) == 2 or not free)

    monkeypatch.setattr(schedule, "fits", fits)
    monkeypatch.setattr(schedule, "_CAREFUL_AT", 0)
    monkeypatch.setattr(schedule, "pruning_cost", lambda subproblem: (math.inf, math.inf))
    for puzzle in possible_puzzles(60, tiny=tiny):
        check_chain(puzzle, bo.decompose(puzzle.case()))


@pytest.mark.parametrize("block", [1, 24])
@pytest.mark.usefixtures("planned")
def test_gathering_in_blocks_changes_nothing(monkeypatch, block):
    monkeypatch.setattr(matrices, "BLOCK", block)
    for puzzle in possible_puzzles(40, tiny=0.2):
        check_chain(puzzle, bo.decompose(puzzle.case()))


def test_the_total_is_the_same_in_any_order():
    rng = random.Random(0)
    for puzzle in possible_puzzles(150):
        order = rng.sample(list(puzzle.steps), len(puzzle.steps))
        result = bo.decompose(puzzle.case(), order=order)
        assert [step.name for step in result.steps] == order
        assert result.weight == close(puzzle.weight(order))


def test_swapping_the_hypotheses_inverts_every_factor():
    for puzzle in possible_puzzles(150):
        case = puzzle.case()
        weights = [step.weight for step in bo.decompose(case).steps]
        swapped = [step.weight for step in bo.decompose(case.swap()).steps]
        assert swapped == close([weight and -weight for weight in weights])
        assert case.swap().swap() == case


def test_impossible_cases_name_a_minimal_clash():
    puzzles = [p for seed in range(500) if not (p := random_puzzle(seed, zeros=0.4)).is_possible]
    assert len(puzzles) > 100
    for puzzle in puzzles:
        sides = [puzzle.h1, puzzle.rival]
        sides = [h for h in sides if not puzzle.after([], h)][:1] or sides
        with pytest.raises(bo.ImpossibleEvidenceError) as caught:
            bo.decompose(puzzle.case())
        clash = caught.value.findings
        assert not any(puzzle.mass(clash, h) for h in sides)
        for spared in clash:
            assert any(puzzle.mass([node for node in clash if node != spared], h) for h in sides)


@pytest.mark.parametrize("tiny", [0, 0.35])
def test_query_matches_the_full_joint(tiny):
    for puzzle in possible_puzzles(120, tiny=tiny):
        result, total = bo.query(puzzle.case()), puzzle.after(puzzle.steps)
        for node, states in puzzle.states.items():
            expected = [log10(puzzle.after(puzzle.steps, {node: [s]}) / total) for s in states]
            assert list(result.log10_probabilities[node]) == close(expected)


def test_query_reweighs_the_hypotheses_by_prior_odds():
    for puzzle in (p for p in possible_puzzles(100) if p.h2 is None):
        result = bo.query(puzzle.case(prior_odds="2:7"))
        shares = [(h, n / puzzle.after([], h)) for h, n in ((puzzle.h1, 2), (puzzle.rival, 7))]
        total = sum(share * puzzle.after(puzzle.steps, h) for h, share in shares)
        for node, states in puzzle.states.items():
            part = sum(s * puzzle.after(puzzle.steps, h, {node: states[:1]}) for h, s in shares)
            assert result[node][states[0]] == relative(part / total)


def test_an_answer_without_a_root_table_holds_whatever_that_table_is():
    answered = refused = 0
    for puzzle in possible_puzzles(300, zeros=0):
        case, count = puzzle.case(), len(puzzle.states["N0"])
        nodes = [bo.Node(n.name, n.states) if n.name == "N0" else n for n in case.network.nodes]
        case = case.replace(network=bo.Network(nodes))
        other_prior = {(): [Fraction(n, 10) for n in ([9, 1], [1, 2, 7])[count - 2]]}
        fields = {key: value for key, value in vars(puzzle).items() if key != "worlds"}
        other = Puzzle(**fields | {"rows": puzzle.rows | {"N0": other_prior}})
        for node, states in bo.query(case).items():
            if states["a"] is not None:
                truth = other.after(other.steps, {node: ["a"]}) / other.after(other.steps)
                assert states["a"] == relative(truth)
        try:
            result = bo.decompose(case)
        except bo.CaseError as error:
            refused += "N0 has no table" in str(error)
            continue
        answered += 1
        assert result.weight == close(other.weight(other.steps))
        if "N0" in result.case.given and "N0" in other.evidence:
            evidence = {node: f for node, f in other.evidence.items() if node != "N0"}
            other = replace(
                other, given=other.given | {"N0": other.evidence["N0"]}, evidence=evidence
            )
        if result.prior is not None:
            check_chain(other, result)
    assert answered + refused == 300
    assert min(answered, refused) > 50
