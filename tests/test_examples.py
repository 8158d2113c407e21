"""The examples in short form, each against a figure that is worked out here by other means."""

import itertools
import math

import numpy as np
import pytest

import bayesnet_odds as bo
from tests.models import EXAMPLES


def example(name):
    return bo.read_case(EXAMPLES / f"{name}.yaml")


def factor(name):
    return pytest.approx(bo.decompose(example(name)).bayes_factor, rel=1e-9)


@pytest.mark.parametrize(
    "name", ["activity", "paternity", "mixture", "machine", "trial", "defence"]
)
def test_invented_numbers_are_called_so(name):
    assert "invented" in (EXAMPLES / f"{name}.yaml").read_text("utf-8")


def test_activity_averages_over_the_rates():
    rate = np.polynomial.Polynomial([0, 1])
    cloth, leather = (0.001 + rate * (recovery - 0.001) for recovery in (0.8, 0.5))
    terms = (cloth**2 * (1 - leather)).coef

    def average(a, b):  # from the moments of a beta distribution
        return sum(
            c * math.prod((a + i) / (a + b + i) for i in range(k)) for k, c in enumerate(terms)
        )

    assert average(16, 6) / average(3, 29) == factor("activity")


def test_paternity_is_the_product_of_the_indices():
    markers = [
        ((6, 7), (8, 9), (6, 8), {6: 0.25, 8: 0.1}),
        ((8, 8), (10, 10), (8, 10), {8: 0.55, 10: 0.05}),
        ((16, 17), (15, 18), (15, 17), {15: 0.12, 17: 0.35}),
    ]

    def passes(adult, allele):
        return sum(0.998 if own == allele else 0.002 / 3 for own in adult) / 2

    index = 1
    for mother, man, child, frequencies in markers:
        ways = list(itertools.permutations(child))
        index *= sum(passes(mother, m) * passes(man, p) for m, p in ways)
        index /= sum(passes(mother, m) * frequencies[p] for m, p in ways)
    assert index == factor("paternity")


def test_the_mixture_follows_the_textbook_formula():
    a, b, c = 0.1, 0.2, 0.3
    ratio = c * (2 * a + 2 * b + c) / (12 * a * b * c * (a + b + c))
    assert ratio == factor("mixture")
    assert ratio == pytest.approx(6.25)


def test_the_machine_follows_the_forward_algorithm():
    def likelihood(onset):
        belief = np.array([0.01, 0.99])
        for day in "nynnyynnynnyyy":
            loud = np.array([0.85, 0.05])
            belief = belief @ [[0.6, 0.4], [onset, 1 - onset]] * (loud if day == "y" else 1 - loud)
        return belief.sum()

    assert likelihood(0.3) / likelihood(0.03) == factor("machine")


def test_the_two_sides_of_the_trial_agree_with_another_engine():
    found = bo.compare(example("trial"), example("defence"))
    assert [round(side.bayes_factor, 2) for side in (found.a, found.b)] == [4828.29, 400.98]
    assert [each.name for each in found.differences] == ["lab_error", "eye_accuracy"]
    assert bo.verify(found.b).outcome == "agrees"
