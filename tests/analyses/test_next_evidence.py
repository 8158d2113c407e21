"""The outlook against the full joint."""

import itertools
import math
from dataclasses import replace

import pytest

import bayesnet_odds as bo
from tests.misleading import linked
from tests.models import EXAMPLES, burglary, illness
from tests.oracle import close, possible_puzzles, relative


def information(joint):
    """From rows of P(outcome, hypothesis)."""
    columns = [sum(column) for column in zip(*joint, strict=True)]
    pairs = ((p, sum(row) * c) for row in joint for p, c in zip(row, columns, strict=True))
    return sum(p * math.log2(p / product) for p, product in pairs if p)


def with_candidates(count):
    for puzzle in possible_puzzles(count):
        claimed = {node for h in (puzzle.h1, puzzle.rival) for node in h.get("not", h)}
        if free := [
            n for n in puzzle.states if n not in {*claimed, *puzzle.given, *puzzle.evidence}
        ]:
            yield puzzle, free


def test_each_number_matches_adding_the_outcome():
    for puzzle, free in with_candidates(200):
        found, steps = bo.next_evidence(puzzle.case(), free).candidates, list(puzzle.steps)
        sides, total = (puzzle.h1, puzzle.rival), puzzle.weight(steps)
        now = [puzzle.after(steps, h) for h in sides]
        for candidate in found:
            joint, expected, reversal = [], [0, 0], 0
            for outcome in candidate.outcomes:
                seen = {candidate.node: [outcome.state]}
                chance = puzzle.after(steps, seen) / puzzle.after(steps)
                after = replace(puzzle, evidence=puzzle.evidence | seen).weight([*steps, *seen])
                assert outcome.probability == relative(chance)
                assert [outcome.weight] == close([after - total])
                masses = [puzzle.after(steps, h, seen) for h in sides]
                joint.append([mass / sum(now) for mass in masses])
                reversal += chance * (abs(total) > 1e-9 < abs(after) and total * after < 0)
                for side, mass in enumerate(masses):
                    expected[side] += mass / now[side] * (after - total) if mass else 0
            reversal = reversal if abs(total) > 1e-9 else None
            assert (candidate.information, candidate.reversal) == close(
                (information(joint), reversal)
            )
            expected = expected if math.isfinite(total) else [None, None]
            assert [candidate.expected_h1, candidate.expected_h2] == close(expected)
        assert all(a.information > b.information - 1e-9 for a, b in itertools.pairwise(found))


def test_among_is_about_the_pattern_of_hypotheses_that_hold():
    for puzzle, free in with_candidates(100):
        node, *free = free
        events = [puzzle.h1, *({node: [state]} for state in puzzle.states[node][:2])]
        steps = list(puzzle.steps)
        patterns = list(itertools.product(*[(event, {"not": event}) for event in events]))
        for candidate in bo.next_evidence(puzzle.case(), free, among=events).candidates:
            joint = [
                [
                    puzzle.after(steps, {candidate.node: [s]}, *p) / puzzle.after(steps)
                    for p in patterns
                ]
                for s in puzzle.states[candidate.node]
            ]
            assert candidate.information == close(information(joint))


@pytest.mark.parametrize(("odds", "share"), [("1:3", 0.25), ("unknown", 0.5), (None, 0.5)])
def test_information_is_at_the_current_odds_or_even_ones(odds, share):
    case = bo.Case(illness(None), "Illness=flu", "Illness=cold", prior_odds=odds)
    (fever,) = bo.next_evidence(case, "Fever").candidates
    joint = [[share * 0.9, (1 - share) * 0.3], [share * 0.1, (1 - share) * 0.7]]
    assert (fever.information, fever.outcomes[0].probability) == close(
        (information(joint), sum(joint[0]))
    )


def test_candidates_come_from_roles_and_are_ranked_by_cost():
    found = bo.next_evidence(bo.read_case(EXAMPLES / "car.yaml").observe("Cranks", "yes"))
    rates = [candidate.information / candidate.cost for candidate in found.candidates]
    assert (len(rates), found.unranked, rates) == (7, (), sorted(rates, reverse=True))
    assert found.left_out == ("Flat", "NoPower", "NoTurn", "NoFuel")
    assert "no evidence role: “Battery is flat”, “No power reaches the car”" in found.notes[0]


def test_of_many_faults_the_most_uncertain_are_used_and_it_says_so():
    faults = [bo.Node(f"F{i}", table=(i + 1) / 100, role="hypothesis") for i in range(30)]
    tests = [bo.Node(f"T{i}", parents=f"F{i}", table=[[1, 0], [0, 1]]) for i in range(30)]
    found = bo.next_evidence(bo.Case(bo.Network(faults + tests)))
    assert found.candidates[0].information == close(information([[0.3, 0], [0, 0.7]]))
    assert "10 most uncertain of the 30" in found.notes[0]


@pytest.mark.parametrize(("name", "words"), [("Burglary", "hypothesis"), ("JohnCalls", "already")])
def test_a_candidate_must_be_open_to_observation(name, words):
    with pytest.raises(bo.CaseError, match=words):
        bo.next_evidence(burglary(), [name])


def test_compound_hypotheses_that_start_on_one_node_stay_apart():
    among = ["Burglary=yes, Earthquake=yes", "Burglary=yes, Earthquake=no"]
    case = bo.Case(burglary().network)
    (alarm,) = bo.next_evidence(case, "Alarm", among=among).candidates
    cells = [(0.001 * 0.002, 0.95), (0.001 * 0.998, 0.94), (0.999, 0.002 * 0.29 + 0.998 * 0.001)]
    joint = [[p * q for p, q in cells], [p * (1 - q) for p, q in cells]]
    assert alarm.information == pytest.approx(information(joint), rel=1e-9)


def test_a_node_with_a_child_is_offered():
    found = bo.next_evidence(linked().replace(evidence=None)).candidates
    assert [candidate.node for candidate in found] == ["A", "B"]
    assert found[0].information == close(information([[0.1, 0.3], [0.4, 0.2]]))


def test_a_candidate_that_needs_a_missing_table_is_named():
    more = [bo.Node("Age"), bo.Node("Grey", parents="Age", table={"Age=yes": 0.9, "else": 0.1})]
    case = bo.Case(bo.Network([*linked().network.nodes, *more]), "H=yes")
    found = bo.next_evidence(case)
    assert (len(found.candidates), found.to_dict()["left_out"]) == (2, ["Age", "Grey"])
    assert "no table: Age and Grey" in found.notes[0]
    with pytest.raises(bo.CaseError, match="Age has no table"):
        bo.next_evidence(case.replace(evidence=linked().evidence))


def test_with_nothing_to_reverse_there_is_no_reversal():
    found = bo.next_evidence(linked().replace(evidence=None))
    assert [candidate.reversal for candidate in found.candidates] == [None, None]
    assert "Reverses" not in str(found)
    assert "Reverses" in str(bo.next_evidence(linked().without("B")))
