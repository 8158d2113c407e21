"""What `learn` finds in tables whose true model is known."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

import bayesnet_odds as bo
from bayesnet_odds.analyses.learn import cross_validation
from bayesnet_odds.analyses.learn.sample import folds_of
from tests.benchmarks.learn import log_losses, shared_table
from tests.models import EXAMPLES
from tests.shared import needs_shared


def patients(rows, seed=0):
    """Heat is normal, Echo repeats it, Marker is lognormal, and Itch mostly follows Rash."""
    rng = np.random.default_rng(seed)
    ill = rng.random(rows) < 0.3
    heat, rash = rng.normal(37 + 0.8 * ill, 0.5), rng.random(rows) < np.where(ill, 0.7, 0.2)
    return pd.DataFrame(
        {
            "Heat": heat,
            "Echo": rng.normal(2 * heat, 0.3),
            "Marker": rng.lognormal(3 + ill, 1),
            "Rash": np.where(rash, "yes", "no"),
            "Itch": np.where(rng.random(rows) < np.where(rash, 0.9, 0.1), "yes", "no"),
            "Ill": np.where(ill, "yes", "no"),
        }
    )


def true_weight(heat, marker, rash):
    """Echo and Itch add nothing to the findings that they follow."""
    log = stats.norm.logpdf(heat, 37.8, 0.5) - stats.norm.logpdf(heat, 37, 0.5)
    log += stats.norm.logpdf(math.log(marker), 4) - stats.norm.logpdf(math.log(marker), 3)
    return (log + math.log(0.7 / 0.2 if rash == "yes" else 0.3 / 0.8)) / math.log(10)


def weight(network, **evidence):
    return bo.decompose(bo.Case(network, "Ill=yes", evidence=evidence)).weight


def arrows(network):
    return {frozenset([node.name, parent]) for node in network.nodes for parent in node.parents[1:]}


def with_blanks(table, how):
    rng, findings = np.random.default_rng(1), table.drop(columns="Ill")
    if how == "at random":  # which leaves only 8% of the rows whole
        return findings.mask(rng.random(findings.shape) < 0.4).assign(Ill=table["Ill"])
    if how == "by another reading":
        is_skipped = (table["Heat"] < 37.2) & (rng.random(len(table)) < 0.8)
        return table.assign(Echo=table["Echo"].mask(is_skipped))
    return table


@pytest.mark.parametrize("blanks", ["none", "at random", "by another reading"])
def test_the_true_model_is_found(blanks):
    network = bo.learn(with_blanks(patients(6000), blanks), "Ill")
    assert arrows(network) == {frozenset(["Heat", "Echo"]), frozenset(["Rash", "Itch"])}
    assert [network[name].rows[0].name for name in ("Heat", "Marker")] == ["normal", "lognormal"]
    assert (network["Ill"].role, network["Ill"].table[0]) == (
        "hypothesis",
        pytest.approx(0.3, 0.05),
    )
    for heat, marker, rash in [(38, 60, "yes"), (36.8, 10, "no")]:
        found = weight(network, Heat=heat, Echo=2 * heat, Marker=marker, Rash=rash, Itch=rash)
        assert found == pytest.approx(true_weight(heat, marker, rash), abs=0.2)  # 3 sd
    echo = stats.norm.logpdf(76, [75.6, 74], math.hypot(1, 0.3)) @ [1, -1] / math.log(10)
    assert weight(network, Echo=76) == pytest.approx(echo, abs=0.08)
    assert weight(network, Itch="yes") == pytest.approx(math.log10(0.66 / 0.26), abs=0.06)


def test_exact_copies_count_once():
    table = patients(1500)[["Heat", "Rash", "Ill"]]
    copied = table.assign(
        Fahrenheit=32 + 1.8 * table["Heat"], Spots=table["Rash"], Red=table["Rash"]
    )
    once = weight(bo.learn(table, "Ill"), Heat=38, Rash="yes")
    findings = {"Heat": 38, "Fahrenheit": 100.4, "Rash": "yes", "Spots": "yes", "Red": "yes"}
    assert weight(bo.learn(copied, "Ill"), **findings) == pytest.approx(once, abs=0.08)


def test_a_reading_that_is_bad_at_both_ends_gets_cuts():
    rng = np.random.default_rng(0)
    sodium = rng.normal(140, 6, 1000).round()
    ill = rng.random(1000) < np.where(abs(sodium - 140) > 6, 0.8, 0.1)
    network = bo.learn(pd.DataFrame({"Sodium": sodium, "Ill": ill}), "Ill")
    low, middle, high = (weight(network, Sodium=reading) for reading in (90, 140, 200))
    assert network["Sodium"].cuts
    assert min(low, high) > 0.5 > -0.5 > middle


def test_a_measurement_may_depend_on_a_category():
    rng = np.random.default_rng(0)
    ill, male = rng.random((2, 3000)) < 0.5
    table = pd.DataFrame({"Iron": rng.normal(13 + 2 * male - ill), "Male": male, "Ill": ill})
    network = bo.learn(table, "Ill")
    assert network["Iron"].parents == ("Ill", "Male")
    for male, half_way in [(True, 14.5), (False, 12.5)]:
        assert weight(network, Male=male, Iron=half_way) == pytest.approx(0, abs=0.06)


def test_a_count_that_has_not_yet_been_0_may_be():
    rng = np.random.default_rng(0)
    ill = rng.random(300) < 0.5
    table = pd.DataFrame({"Visits": np.ceil(rng.lognormal(1 + ill, 0.7)), "Ill": ill})
    assert -2 < weight(bo.learn(table, "Ill"), Visits=0) < 0


@pytest.mark.parametrize("blanks", [0, 0.6])
def test_noise_is_not_taken_for_evidence(blanks):
    """With more columns than rows, any choice made outside the folds would look like skill."""
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(40, 50))).add_prefix("x")
    table = noise.mask(rng.random(noise.shape) < blanks).assign(Ill=["yes", "no"] * 20)
    assert 0.62 < bo.cross_validate(table, "Ill").network.log_loss < 0.9


def test_the_figures_are_those_of_written_networks_on_rows_held_back(tmp_path):
    table = with_blanks(patients(150), "at random")
    is_ill, (exact, naive) = (table["Ill"] == "yes").to_numpy(), np.empty((2, len(table)))
    folds = folds_of(np.where(is_ill, 0, 1), 5, np.random.default_rng(0))
    for fold in range(5):
        bo.write_network(bo.learn(table[folds != fold], "Ill"), tmp_path / "fold.yaml")
        case, held = bo.Case(bo.read_network(tmp_path / "fold.yaml"), "Ill=yes"), folds == fold
        exact[held] = bo.score(case, table[held])["posterior"]
        alone = sum(bo.score(case, table.loc[held, [name]])["weight"] for name in table.columns[:5])
        prior = case.network["Ill"].table
        naive[held] = expit(alone.to_numpy(float) * math.log(10) + math.log(prior[0] / prior[1]))
    result = bo.cross_validate(table, "Ill")
    for found, chances in [(result.network, exact), (result.independence, naive)]:
        expected = [judge(is_ill, chances) for judge in (log_loss, brier_score_loss, roc_auc_score)]
        assert found[:3] == pytest.approx(expected, abs=1e-3)
    assert result.case.network == bo.learn(table, "Ill")
    assert (result.rows, result.tested, str(result.case.h1)) == (150, 150, "Ill=yes")


def test_a_large_table_is_tested_on_some_rows_of_every_class(monkeypatch):
    monkeypatch.setattr(cross_validation, "MOST_ROWS_TESTED", 50)
    table = patients(400)[["Heat", "Ill"]]
    table.loc[:1, "Ill"] = "perhaps"
    learned, learn = [], cross_validation.network_of
    monkeypatch.setattr(cross_validation, "network_of", lambda *a: learned.append(1) or learn(*a))
    result = bo.cross_validate(table, "Ill")
    assert len(learned) <= 3  # the whole, one fold, and perhaps another for the rare class
    assert 50 <= result.tested <= 53
    assert f"Tested on {result.tested} of the rows" in str(result)
    assert result.case.h1 is None


def test_tiny_and_sparse_tables_give_finite_figures():
    rng = np.random.default_rng(0)
    for _ in range(12):
        rows = int(rng.integers(6, 16))
        classes = np.arange(rows) % rng.integers(2, 4)
        columns = {
            "number": rng.lognormal(size=rows),
            "twin": classes * 1.5,
            "count": rng.integers(0, 4, rows),
            "text": rng.choice(["a", "b", "c"], rows),
            "spike": np.where(rng.random(rows) < 0.5, 0, rng.normal(size=rows) * 1e9),
        }
        table = pd.DataFrame(columns).mask(rng.random((rows, 5)) < rng.choice([0, 0.5]))
        result = bo.cross_validate(table.assign(Ill=classes), "Ill")
        assert np.isfinite([*result.network, *result.independence]).all()


def test_units_do_not_matter():
    table = patients(300)[["Heat", "Echo", "Ill"]]
    moved = table.assign(Heat=1e9 + 1e3 * table["Heat"], Echo=-1e-9 * table["Echo"])
    found = weight(bo.learn(moved, "Ill"), Heat=1e9 + 38e3, Echo=-76e-9)
    assert found == pytest.approx(weight(bo.learn(table, "Ill"), Heat=38, Echo=76), abs=0.03)


def test_a_reading_far_out_is_remarked_on():
    network = bo.learn(EXAMPLES / "patients.csv", "pneumonia")

    def notes(**evidence):
        return " ".join(bo.decompose(bo.Case(network, "pneumonia=yes", evidence=evidence)).notes)

    assert "standard deviations" not in notes(temperature=40.2, pulse=120, crp=300)
    assert "read for temperature is over 6" in notes(temperature=386, pulse=96, crp=90)
    assert "read for crp is over 6" in notes(crp=1e9)
    with pytest.raises(bo.ImpossibleEvidenceError, match="a lognormal reading is above 0"):
        notes(crp=0)


@needs_shared
@pytest.mark.parametrize("name", ["heart", "biopsy", "wine"])
def test_real_tables_are_predicted_about_as_well_as_by_logistic_regression(name):
    ours, theirs = log_losses(*shared_table(name))
    assert ours < (1.5 if name == "biopsy" else 1.1) * theirs


def test_a_few_common_codes_are_states_and_other_numbers_always_have_a_place():
    table = pd.DataFrame({"Code": [3, 6, 7] * 20, "Dose": [0] * 59 + [8], "Ill": [0, 1] * 30})
    network = bo.learn(table.assign(Children=[0, 1, 2] * 20), "Ill")
    assert network["Code"].states == ("3", "6", "7")
    case = bo.Case(network, evidence={"Dose": 20, "Children": 5})
    assert list(case.evidence.values()) == ["4 or more", "2 or more"]
    with pytest.raises(bo.CaseError, match="choose from '3', '6' or '7'"):
        weight(network, Code=5)


def test_overlap_that_the_arrows_miss_is_not_counted_twice_in_a_large_table():
    """Twelve signs of one cause all overlap, and each can have only one of the others as parent."""
    rng = np.random.default_rng(0)
    ill = rng.random(30_000) < 0.5
    signs = rng.normal(rng.normal(ill), 1, (12, len(ill))).T > 0.5
    table = pd.DataFrame(signs).add_prefix("sign ").assign(Ill=ill)
    chance = ill[signs.all(axis=1)].mean()
    found = weight(bo.learn(table, "Ill"), **dict.fromkeys(table.columns[:-1], True))
    assert found == pytest.approx(math.log10(chance / (1 - chance)), abs=0.15)
