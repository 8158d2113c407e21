"""Printing a result and rendering a picture run no inference."""

import pytest

import bayesnet_odds as bo
from bayesnet_odds.engine import within
from tests.models import EXAMPLES


def example(name):
    return bo.read_case(EXAMPLES / f"{name}.yaml")


def runs_the_engine(work):
    return within(0, work) is None


@pytest.mark.parametrize(
    "analyse", [bo.decompose, bo.diagnose, bo.shapley, bo.rank, bo.query, bo.sensitivity]
)
def test_printing_runs_nothing(analyse):
    assert runs_the_engine(lambda: analyse(example("swabs")))
    result = analyse(example("swabs"))
    assert not runs_the_engine(lambda: repr(result) + result._repr_html_())


def test_intervals_are_printed_on_request():
    result = bo.sensitivity(example("swabs"))
    assert "interval" not in str(result)
    assert "The 80% interval" in str(result.with_intervals(level=0.8, draws=100))
    assert result.to_dict()["intervals"]["draws"] == 4000


def test_a_chart_has_its_numbers_before_it_is_rendered():
    constant = bo.sensitivity(example("swabs")).entries[0]
    for subject in (bo.occam(example("coin")), constant):
        picture = bo.draw(subject)
        assert not runs_the_engine(picture._repr_svg_)
