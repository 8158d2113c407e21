"""Which priors a factor needs: those it does are named, and the others may be missing."""

import math
import re
from dataclasses import replace
from fractions import Fraction

import pytest

import bayesnet_odds as bo
from tests.misleading import screening
from tests.models import burglary, star
from tests.oracle import close, possible_puzzles


def named(case):
    notes = [note for note in bo.decompose(case).notes if note.startswith("Whatever")]
    return set(re.findall(r"[A-Z]\w*", notes[0].partition(" for ")[2])) if notes else set()


@pytest.mark.parametrize("odds", ["unknown", "1:9"])
def test_the_priors_behind_a_hypothesis_are_named(odds):
    nodes = [
        bo.Node("Present", table=0.1),
        bo.Node("Guilty", parents="Present", table={"Present=yes": 0.3, "else": 0}),
        bo.Node("Eye", parents="Present", table={"Present=yes": 0.9, "else": 0.01}),
        bo.Node("Match", parents="Guilty", table={"Guilty=yes": 0.9, "else": 0.01}),
    ]
    case = bo.Case(bo.Network(nodes), "Guilty=yes", evidence={"Match": "yes"}, prior_odds=odds)
    assert named(case) == set()
    assert named(case.observe("Eye", "yes")) == {"Present", "Guilty"}
    assert named(burglary().replace(prior_odds=odds)) == {"Earthquake"}
    assert named(star([(0.9, 0.1)], prior_odds=odds)) == set()
    assert named(screening(0.5).replace(prior_odds=odds)) == set()


def test_a_prior_that_is_not_named_does_not_change_the_factor():
    counts = {True: 0, False: 0}
    for puzzle in possible_puzzles(250, zeros=0):
        priors = named(puzzle.case(prior_odds="unknown"))
        claimed = {node for h in (puzzle.h1, puzzle.rival) for node in h.get("not", h)}
        for root, states in puzzle.states.items():
            if puzzle.parents[root] or root in claimed or len(states) < 2:
                continue
            counts[root in priors] += 1
            if root not in priors:
                row = [Fraction(n, 10) for n in ([9, 1], [1, 2, 7])[len(states) - 2]]
                other = replace(puzzle, rows=puzzle.rows | {root: {(): row}})
                assert other.weight(other.steps) == close(puzzle.weight(puzzle.steps))
    assert min(counts.values()) > 30


@pytest.mark.parametrize(
    "analyse", [bo.decompose, bo.diagnose, bo.shapley, bo.sensitivity, bo.uncertainty]
)
def test_an_observed_root_needs_no_table(analyse):
    assert analyse(screening()).weight == close(math.log10(9))


def test_an_observed_root_with_no_table_is_said_to_be_given():
    for result in (bo.decompose(screening()), bo.rank(screening()), bo.next_evidence(screening())):
        assert result.case.given == {"Male": "yes"}
        assert any("no weight alone: Male" in note for note in result.notes)
    assert bo.decompose(screening()).posterior == close(9 / 13)


def test_an_observed_root_that_bears_on_the_hypothesis_does_need_one():
    ill = bo.Node("Ill", parents="Male", table={"Male=yes": 0.3, "else": 0.1})
    case = bo.Case(bo.Network([bo.Node("Male"), ill]), "Ill=yes", evidence={"Male": "yes"})
    with pytest.raises(bo.CaseError, match="Male has no table"):
        bo.decompose(case)
