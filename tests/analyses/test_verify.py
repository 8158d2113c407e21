import dataclasses

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.verify.second_engine import pgmpy_weight
from tests.models import burglary, star
from tests.oracle import possible_puzzles


def test_the_second_engine_matches_the_full_joint():
    with np.errstate(divide="ignore"):
        for puzzle in possible_puzzles(60):
            assert pgmpy_weight(puzzle.case()) == pytest.approx(
                puzzle.weight(puzzle.steps), abs=1e-9
            )


@pytest.mark.parametrize("prior", [None, 0])
def test_the_second_engine_needs_no_prior(prior):
    assert pgmpy_weight(star([(0.5, 0.05)], prior)) == pytest.approx(1)


def test_a_wrong_total_is_caught():
    result = bo.decompose(burglary())
    wrong = dataclasses.replace(result, log10_likelihood_h1=result.log10_likelihood_h1 + 1e-7)
    assert bo.verify(wrong).outcome == "disagrees"


@pytest.mark.parametrize("rows", [[(0.001, 0.002)] * 130, [(0.9, 1e-9)] * 60])
def test_underflow_in_pgmpy_is_no_answer(rows):
    assert bo.verify(bo.decompose(star(rows))).outcome == "no answer"


def test_running_out_of_time_is_no_answer():
    assert "could not answer" in bo.verify(bo.decompose(burglary()), seconds=0.01).message
