"""Each analysis of a table, checked on rows from a `Mixture`. Checks return their results."""

import math

import numpy as np
import pandas as pd
import pytest

import bayesnet_odds as bo
from tests.crossing.outputs import native, report
from tests.crossing.questions import has_prior, near


def _filled(row, leaving=()):
    return {name: cell for name, cell in row.items() if pd.notna(cell) and name not in leaving}


def score(m, case):
    data = m.rows(4).drop(columns="G")
    data = data.drop(columns=m.h1.keys() - {"H", "G"})
    if "Tip" in m.evidence | m.given:
        data["Tip"] = ["yes", None] * 2
    scored, ranked = bo.score(case, data), bo.score(case, data, among="H")
    for i, row in enumerate(data.to_dict("records")):
        given = {n: f for n, f in m.given.items() if n not in data}
        given |= {n: f for n, f in _filled(row).items() if n in m.given}
        findings = _filled(row, (*m.h1, *m.given, *("H" if "roles" in m.forms else "")))
        is_possible = any(m.mass(given | findings, h) for h in m.sides)
        if is_possible and all(m.mass(given, h) for h in m.sides):
            assert scored["weight"][i] == near(m.weight(findings, given))
        if has_prior(m) and m.odds is None:
            findings.pop("H", None)
            expected = m.mass(given | findings, {"H": ["b"]}) / m.mass(given | findings)
            assert ranked["p_H=b"][i] == near(expected)


def validate(m, case):
    data = m.rows(60).drop(columns="G")
    results = [bo.validate(case, data, "H", among="H")]
    best = bo.score(case, data, among="H")["best"]
    if has_prior(m):
        assert results[0].network.accuracy == near((best == "H=" + data["H"].astype(str)).mean())
    return [*results, bo.validate(case.replace(h1="H=a", h2="H=c"), data, "H")]


def log_likelihood(m, case):
    data = m.rows(4).assign(n=[1, 2, 0.5, 3])
    expected = [row["n"] * math.log(m.mass(_filled(row, "n"))) for row in data.to_dict("records")]
    assert bo.log_likelihood(case.network, data, weights="n") == pytest.approx(sum(expected))


def fit(m, case):
    """The fitted model is no less likely than the truth, and is itself a model like any other."""
    data = m.rows(300, blanks=m.rng.choice([0, 0.1]))
    fitted = bo.fit(case.network, data, 0)
    assert list(fitted) == list(case.network)
    if "no_prior" not in m.forms:
        assert bo.log_likelihood(fitted, data) >= bo.log_likelihood(case.network, data) - 1e-6
    case = case.replace(network=bo.fit(case.network, data))
    assert bo.fit(case.network, data, update=True).unknowns.keys() == case.network.unknowns.keys()
    native(m, case)
    return [bo.decompose(case), bo.uncertainty(case, draws=20)]


def hidden(m, case):
    """EM without the column of G ends no lower than the truth."""
    data = m.rows(200, blanks=0).drop(columns="G")
    fitted = bo.fit(case.network, data, 0, hidden="G")
    if "no_prior" not in m.forms:
        assert bo.log_likelihood(fitted, data) >= bo.log_likelihood(case.network, data) - 0.01
    return [bo.uncertainty(case.replace(network=fitted), draws=20)]


def learn(m, case):
    """A learned model is a model like any other."""
    data = m.rows(150, blanks=0.1)
    network = bo.learn(data, "H")
    row = _filled(data.iloc[0].to_dict(), "H")
    evidence = {name: cell for name, cell in row.items() if name in network}
    case = bo.Case(
        network, "H=a", evidence=evidence, actions={"act": -1, "wait": "-4 * (H == 'a')"}
    )
    result = bo.decompose(case)
    assert bo.score(case, data[:1])["weight"][0] == near(result.weight)
    joint = [bo.log_likelihood(network, data[:1].assign(H=h)) for h in ("a", None)]
    assert math.exp(joint[0] - joint[1]) == near(result.posterior)
    assert bo.simulate(case, 2000)["H"].eq("a").mean() == pytest.approx(result.posterior, abs=0.06)
    native(m, case)
    report(m, case)
    empty = case.replace(evidence=None)
    tests = [bo.next_evidence(empty), bo.preassess(empty, list(evidence), samples=100)]
    return [result, bo.decide(case), bo.explanations(case), bo.audit(network, data), *tests]


def audit(m, case):
    """Rows from the model itself pass, so there is nothing to mend."""
    data = m.rows(300, blanks=m.rng.choice([0, 0.1]))
    result = bo.audit(case.replace(given=None), data)
    assert all(1e-4 < test.p_value <= 1 for test in (*result.pairs, *result.tables))
    if not result.failed_pairs:
        assert bo.mend(case.replace(given=None), data) == case.network
    return [result]


def mend(m, case):
    """Where Spare copies a finding, that shows, and the mended model is more likely."""
    data = m.rows(500, blanks=0)
    copied = [name for name in data if name in m.evidence | m.given or name == "G"][-1]
    column = data[copied]
    is_high = column == column.mode()[0] if copied in m.states else column > column.median()
    data["Spare"] = np.where(is_high ^ (np.arange(500) % 10 == 0), "yes", "no")
    result = bo.audit(case.replace(given=None), data)
    assert result.failed_pairs or result.failed_tables
    mended = bo.mend(case.network, data)
    assert mended.unknowns.keys() == case.network.unknowns.keys()
    if "no_prior" not in m.forms:
        assert bo.log_likelihood(mended, data) >= bo.log_likelihood(case.network, data)
    return [result, bo.decompose(case.replace(network=mended))]
