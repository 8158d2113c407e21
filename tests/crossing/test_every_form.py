"""Every form of the language, with every analysis, view and format: right, or clearly refused."""

import random
import re

import pytest

import bayesnet_odds as bo
from tests.crossing import data, outputs, questions
from tests.crossing.forms import CASE_FORMS, NODE_FORMS
from tests.crossing.mixture import Mixture

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CHECKS = (
    *("decompose", "estimates", "query", "diagnose", "sensitivity", "occam", "rank", "decide"),
    *("next_evidence", "preassess", "explanations", "simulate", "compare", "score", "validate"),
    *("log_likelihood", "fit", "audit", "native", "foreign", "renaming"),
)
SLOW_CHECKS = ("hidden", "mend", "learn", "report", "workbench", "commands")
NOT_DRAWN = (bo.Decision, bo.Decisive, bo.NextEvidence, bo.Shares, bo.Uncertainty)

CONTINUOUS = "measurement count counted_measurement linked repeat parameter"
OPEN_PRIOR = "no_prior unknown_odds stated_odds"
REFUSALS = {
    "estimates": {"parameter counted_measurement": "is never sampled"},
    "next_evidence": {"ratio": "Tip is a likelihood node"},
    "preassess": {"ratio": "only one ratio is known", "exclusion": "is already ruled out"},
    "explanations": {OPEN_PRIOR: "H has no table|leaves open"},
    "simulate": {OPEN_PRIOR: "cannot be drawn"},
    "decide": {"overlapping": "can both be true"},
    "log_likelihood": {"no_prior": "there is no table for H"},
    "foreign": {f"{CONTINUOUS} ratio no_prior": "which BIF cannot hold"},
}
"""For each check, the forms that may make it refuse, and the words that then say why."""


def mixtures(seed):
    """Deal out the forms, so that each comes at least once."""
    rng = random.Random(seed)
    nodes = rng.sample(list(NODE_FORMS), len(NODE_FORMS))
    for place, form in enumerate(CASE_FORMS):
        own = [nodes[(2 * place + i) % len(nodes)] for i in range(2)]
        yield (*own, *dict.fromkeys([form, "actions"]))


MIXTURES = list(mixtures(seed=0))


def results_of(check, forms, folder):
    mixture = Mixture([(NODE_FORMS | CASE_FORMS)[form] for form in forms])
    function = (vars(questions) | vars(data) | vars(outputs))[check]
    try:
        return function(mixture, mixture.case(folder / "case.json")) or []
    except bo.Error as error:
        for causes, words in REFUSALS.get(check, {}).items():
            if set(causes.split()) & set(forms) and re.search(words, str(error)):
                return []
        raise


def test_the_mixtures_hold_every_form():
    assert {form for forms in MIXTURES for form in forms} == {*NODE_FORMS, *CASE_FORMS}


@pytest.mark.parametrize("forms", MIXTURES, ids="-".join)
def test_each_analysis_agrees_with_the_full_joint_and_shows_itself(forms, tmp_path):
    checks = [check for check in CHECKS if check != "occam" or "parameter" in forms]
    results = [result for check in checks for result in results_of(check, forms, tmp_path)]
    for result in results:
        outputs.tables(result)
    drawn = [result for result in results if not isinstance(result, NOT_DRAWN)]
    for result in random.Random(str(forms)).sample(drawn, 1):
        outputs.picture(result)


@pytest.mark.parametrize("forms", MIXTURES, ids="-".join)
def test_the_slow_analyses_and_views_in_turn(forms, tmp_path):
    check = SLOW_CHECKS[MIXTURES.index(forms) % len(SLOW_CHECKS)]
    for result in results_of(check, forms, tmp_path):
        outputs.tables(result)
