"""Each question about one case, checked against a `Mixture`. Checks return their results."""

import itertools
import math
import pickle

import numpy as np
import pytest

import bayesnet_odds as bo
from tests.crossing.forms import utility
from tests.crossing.mixture import Mixture

_GRID = [(x / 3, 1 / 3) for x in range(-21, 31)]
READINGS = dict.fromkeys(("Level", "Size", "Day2.Heat"), _GRID) | {
    "Mass": [(math.exp(x / 2), math.exp(x / 2) * width / 2) for x, width in _GRID],
    "Cells": [(k, 1) for k in range(20)],
    "Hits": [(k, 1) for k in range(3)],
    "More heads": [(k, 1) for k in range(4)],
}
"""Values and widths, by which a sum stands for an integral over a measurement."""


def near(value):
    return pytest.approx(value, abs=2e-6)


def has_prior(m):
    """Stated odds are a whole prior only if exactly one of the hypotheses is true."""
    if m.odds is not None:
        return m.h2 is None
    return not {"no_prior", "unknown_odds"} & set(m.forms)


def unseen(m):
    return [name for name in m.states if name not in m.given | m.evidence and name != "H"]


def decompose(m, case):
    result, seen = bo.decompose(case), {}
    for step in result.steps:
        seen |= {node: m.evidence[node] for node in case.groups.get(step.name, [step.name])}
        assert step.total_weight == near(m.weight(seen))
    assert seen == m.evidence
    assert result.posterior == (near(m.posterior(m.h1)) if has_prior(m) else None)
    assert bo.decompose(case, order="strongest").weight == near(result.weight)
    assert bo.decompose(case.swap()).weight == near(-result.weight)
    assert bo.decompose(pickle.loads(pickle.dumps(case))).weight == near(result.weight)
    return [result]


def estimates(m, case):
    """A budget of one byte forces draws, whose standard error must cover the truth."""
    result = bo.decompose(case, samples=2000, memory=1)
    error = 5 * result.standard_error + 1e-6
    assert result.weight == pytest.approx(m.weight(m.evidence), abs=error)
    return [result, bo.query(case, samples=500, memory=1)]


def query(m, case):
    result = bo.query(case)
    for name in unseen(m):
        first = m.states[name][0]
        if has_prior(m):
            assert result[name][first] == near(m.posterior({name: [first]}))
        for key, side in zip(("h1", "h2"), m.sides, strict=True):
            if total := m.under(side, m.evidence):
                expected = m.under(side, m.evidence, {name: [first]}) / total
                assert result.under(key)[name][first] == near(expected)
    if has_prior(m) and "Tip" not in m.evidence:
        assert result.log10_evidence == near(math.log10(m.chance(m.evidence)))
    return [result, result.under("h1")]


def diagnose(m, case):
    result = bo.diagnose(case)
    steps = [case.groups.get(step.name, [step.name]) for step in result.steps]
    alone = [m.weight({node: m.evidence[node] for node in step}) for step in steps]
    assert result.naive_weight == near(sum(alone))
    others = [bo.shapley(case), bo.decisive(case), bo.uncertainty(case, draws=50)]
    assert [other.weight for other in others] == near([m.weight(m.evidence)] * 3)
    return [result, *others]


def sensitivity(m, case):
    result = bo.sensitivity(case)
    for entry in result.entries:
        assert entry.weight_at(entry.value) == near(m.weight(m.evidence))
        if entry.node in ("slope", "slip"):
            other = case.replace(network=case.network.with_constants({entry.node: 0.3}))
            assert entry.weight_at(0.3) == near(bo.decompose(other).weight)
    return [result]


def occam(m, case):
    result = bo.occam(case)
    assert result.weight == near(m.weight(m.evidence))
    return [result]


def rank(m, case):
    result = bo.rank(case, "H")
    assert len(result.hypotheses) == 3
    if has_prior(m):
        expected = sorted((m.posterior({"H": [state]}) for state in "abc"), reverse=True)
        assert [hypothesis.posterior for hypothesis in result.hypotheses] == near(expected)
    return [result]


def _utilities(m, findings):
    """Each action's utility, times P(findings | given)."""
    worlds = [{"H": h, "Spare": spare} for h in "abc" for spare in ("yes", "no")]
    chances = [m.chance(findings, {node: [s] for node, s in w.items()}) for w in worlds]
    return {a: np.dot(chances, [utility(a, w) for w in worlds]) for a in ("act", "wait")}


def decide(m, case):
    result = bo.decide(case)
    if has_prior(m):
        expected = {a: u / m.chance(m.evidence) for a, u in _utilities(m, m.evidence).items()}
        assert {action.name: action.utility for action in result.actions} == near(expected)
    return [result]


def _without_last(m, case):
    """Take back the last finding, so that each kind of node is a candidate in its turn."""
    last = [name for name in m.evidence if name != "Grouped"][-1:] or ["Grouped"]
    evidence = {name: finding for name, finding in m.evidence.items() if name not in last}
    return last[0], evidence, case.replace(evidence=evidence, groups=None)


def next_evidence(m, case):
    last, evidence, case = _without_last(m, case)
    result = bo.next_evidence(case, ["Spare", last])
    assert {c.node for c in result.candidates} | set(result.unranked) == {"Spare", last}
    for candidate in [c for c in result.candidates if c.node in m.states]:
        after = {s: evidence | {candidate.node: s} for s in m.states[candidate.node]}
        for outcome in candidate.outcomes if math.isfinite(m.weight(evidence)) else ():
            if any(m.under(side, after[outcome.state]) for side in m.sides):
                assert outcome.weight == near(m.weight(after[outcome.state]) - m.weight(evidence))
        if case.actions and has_prior(m):
            best = [max(_utilities(m, f).values()) for f in (evidence, *after.values())]
            assert candidate.value == near((sum(best[1:]) - best[0]) / m.chance(evidence))
    for candidate in [c for c in result.candidates if c.node in READINGS]:
        after = [(evidence | {candidate.node: x}, width) for x, width in READINGS[candidate.node]]
        if math.isfinite(before := m.weight(evidence)):
            top, bottom = (np.array([m.under(h, f) * width for f, width in after]) for h in m.sides)
            expected = np.dot(top, np.log10(top / bottom) - before) / top.sum()
            assert candidate.expected_h1 == pytest.approx(expected, abs=1e-4)
        if case.actions and has_prior(m):
            best = sum(max(_utilities(m, f).values()) * width for f, width in after)
            expected = (best - max(_utilities(m, evidence).values())) / m.chance(evidence)
            assert candidate.value == pytest.approx(expected, abs=0.05)
    return [result]


def preassess(m, case):
    last, evidence, case = _without_last(m, case)
    result = bo.preassess(case, ["Spare", last], samples=None if last in m.states else 400)
    if last in m.states:
        expected = np.zeros(2)
        for spare, state in itertools.product(("yes", "no"), m.states[last]):
            after = evidence | {"Spare": spare, last: state}
            chances = np.array([m.under(h, after) / m.under(h, evidence) for h in m.sides])
            expected += chances * (chances[0] >= 10**0.1234 * chances[1])
        assert result.at_least(0.1234) == near(expected.tolist())
    else:  # Turing: under h2, a factor of k or more has a chance of at most 1/k.
        assert result.at_least(0.5)[1] <= result.at_least(0.5)[0] / 10**0.5 + 0.05
    return [result]


def explanations(m, case):
    among = ["H", unseen(m)[-1]]
    result = bo.explanations(case, among, top=3)
    every = itertools.product(*[m.states[name] for name in among])
    chances = [m.posterior({n: [s] for n, s in zip(among, e, strict=True)}) for e in every]
    expected = [chance for chance in sorted(chances, reverse=True)[:3] if chance]
    assert [line.posterior for line in result.explanations] == near(expected)
    return [result]


def simulate(m, case):
    drawn = bo.simulate(case, 4000)
    assert not drawn.isna().any().any()
    for name, states in m.states.items():
        p = m.posterior({name: states[:1]})
        error = math.sqrt(max(0, p * (1 - p)) / len(drawn))
        assert (drawn[name] == states[0]).mean() == pytest.approx(p, abs=5 * error + 1e-3)
    for name in READINGS.keys() & set(drawn) - {*m.evidence, *m.given}:
        mean = sum(x * width * m.chance(m.evidence | {name: x}) for x, width in READINGS[name])
        error = 5 * drawn[name].sem()
        assert drawn[name].mean() == pytest.approx(mean / m.chance(m.evidence), abs=error)


def compare(m, case):
    other = Mixture(*m.recipe)
    other.nodes["G"]["table"] = 0.7
    other.worlds = [(w, p * (0.7 / 0.4 if w["G"] == "yes" else 0.5)) for w, p in other.worlds]
    result = bo.compare(case, other.case(m.folder / "other.json"))
    assert [difference.name for difference in result.differences] == ["G"]
    if math.isfinite(m.weight(m.evidence)):
        assert result.gap == near(other.weight(m.evidence) - m.weight(m.evidence))
        assert result.differences[0].alone == near(result.gap)
    if has_prior(m):
        ratio = m.chance(m.evidence) / other.chance(m.evidence)
        assert result.model_weight == near(math.log10(ratio))
    return [result]
