"""Noisy causes: split, ordered and asked about in rows, against the full joint and plain sums."""

import functools
import itertools
import json
import math
import pickle
import random
from fractions import Fraction

import pandas as pd
import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.rank import likelihoods
from bayesnet_odds.engine.noisy import arrangement, cause_order, noisy_marginals
from bayesnet_odds.inference import joint
from tests.clinic import Clinic
from tests.oracle import Puzzle, close, log10, relative
from tests.shared import CASES

EXPECTED = json.loads((CASES / "noisy" / "expected.json").read_text())


class NoisyPuzzle(Puzzle):
    """A puzzle whose network writes some nodes by their `causes`, and not as whole tables."""

    def network(self):
        nodes = {node.name: node for node in super().network().nodes}
        for name, causes in self.causes.items():
            rows = {
                ", ".join(map("=".join, condition)) or "leak": [float(p) for p in row]
                for condition, row in causes.items()
            }
            kind = "noisy_or" if "yes" in self.states[name] else "noisy_max"
            nodes[name] = bo.Node(
                name, self.states[name], parents=self.parents[name], **{kind: rows}
            )
        return bo.Network(list(nodes.values()))


def strongest_of(rows, states):
    """Return the row of the strongest of some draws, by listing every way that they can fall."""
    order = [1, 0] if states[0] == "no" else range(len(states))
    chances = {order[-1]: Fraction(1)}
    for row in rows:
        before, chances = chances, dict.fromkeys(order, Fraction(0))
        for (held, p), (drawn, q) in itertools.product(before.items(), enumerate(row)):
            chances[min(held, drawn, key=order.index)] += p * q
    return [chances.get(state, Fraction(0)) for state in range(len(states))]


@functools.cache
def noisy_puzzle(seed):
    """Draw three causes, which may be linked, and five effects, which may cause each other."""
    rng = random.Random(seed)
    tiny = rng.choice([0, 0, 0.15])
    states, parents, rows, causes = {}, {}, {}, {}

    def row(name, zeros=0.15):
        drawn = [Fraction(rng.randint(1, 20)) for _ in states[name]]
        drawn = [n / 10**120 if rng.random() < tiny else n for n in drawn]
        drawn = [0 if rng.random() < zeros else n for n in drawn]
        return [n / sum(drawn) for n in drawn] if any(drawn) else row(name)

    for i, name in enumerate("ABCDEFGH"):
        is_noisy = i >= 3 and rng.random() < 0.9
        above = list(states) if rng.random() < 0.3 else list(states)[:3]
        parents[name] = rng.sample(above, rng.randint(2, 3) if i >= 3 else rng.randint(0, i))
        states[name] = rng.choice([["yes", "no"]] * 3 + [["no", "yes"], ["high", "low", "none"]])
        keys = list(itertools.product(*map(states.get, parents[name])))
        if not is_noisy:
            rows[name] = {key: row(name, 0.15 if parents[name] else 0) for key in keys}
            continue
        singles = [(p, s) for p in parents[name] for s in states[p][:-1]]
        conditions = [(single,) for single in singles]
        conditions += [()] if rng.random() < 0.7 else []
        conditions += [(singles[0], singles[-1])] if rng.random() < 0.2 else []
        causes[name] = {c: row(name) for c in rng.sample(conditions, len(conditions))}
        rows[name] = {}
        for key in keys:
            world = set(zip(parents[name], key, strict=True))
            acting = [draw for c, draw in causes[name].items() if world.issuperset(c)]
            rows[name][key] = strongest_of(acting, states[name])

    def finding(name):
        soft = {state: rng.choice([0.25, 0.5, 1.0]) for state in states[name]}
        return rng.choice([*states[name] * 3, states[name][1:], soft])

    claimed = rng.sample("ABCD", rng.choice([1, 1, 2]))
    puzzle = NoisyPuzzle(states, parents, rows, {name: states[name][:1] for name in claimed})
    puzzle.causes = causes
    observed = [n for n in states if n not in claimed and rng.random() < (0.7 if n > "C" else 0.15)]
    rng.shuffle(observed)
    cut = rng.choice([0, 0, 1])
    puzzle.given = {name: finding(name) for name in observed[:cut]}
    puzzle.evidence = {name: finding(name) for name in observed[cut:]}
    return puzzle


def puzzles(count):
    drawn = map(noisy_puzzle, itertools.count())
    return itertools.islice((p for p in drawn if p.evidence and p.is_possible), count)


@pytest.fixture
def lowered(monkeypatch, planned):
    """Send small networks the way of large ones."""
    monkeypatch.setattr(arrangement, "FEWEST_VARIABLES", 0)
    monkeypatch.setattr(noisy_marginals, "FEWEST_NODES", 1)
    monkeypatch.setattr(cause_order, "_MATRIX_BITS", 4)
    monkeypatch.setattr(likelihoods, "CHAINS_PER_PASS", 0)
    monkeypatch.setattr(likelihoods, "MOST_SHOWN", 2)
    monkeypatch.setattr(joint, "_FEW_COUNTS", 1)


@pytest.mark.parametrize("most_open_bits", [32, 0])
def test_chains_and_subsets_match_the_full_joint(lowered, monkeypatch, most_open_bits):
    monkeypatch.setattr(cause_order, "MOST_OPEN_BITS", most_open_bits)
    for puzzle in puzzles(40):
        steps, case = list(puzzle.steps), puzzle.case()
        totals = [puzzle.weight(steps[: k + 1]) for k in range(len(steps))]
        assert [step.total_weight for step in bo.decompose(case).steps] == close(totals)
        if math.isfinite(totals[-1]):
            alone = [step.alone for step in bo.diagnose(case).steps]
            assert alone == close([puzzle.weight([step]) for step in steps])


def test_marginals_match_the_full_joint(lowered):
    for puzzle in puzzles(40):
        found, total = bo.query(puzzle.case()), puzzle.after(puzzle.steps)
        for node, states in puzzle.states.items():
            logs = [log10(puzzle.after(puzzle.steps, {node: [s]}) / total) for s in states]
            assert list(found.log10_probabilities[node]) == close(logs)


def test_the_weight_of_each_next_outcome_matches_the_full_joint(lowered):
    for puzzle in puzzles(40):
        totals = [puzzle.after(puzzle.steps, h) for h in (puzzle.h1, puzzle.rival)]
        for candidate in bo.next_evidence(puzzle.case()).candidates if all(totals) else ():
            for outcome in candidate.outcomes:
                h1, h2 = (
                    log10(puzzle.after(puzzle.steps, h, {candidate.node: [outcome.state]}) / total)
                    for h, total in zip((puzzle.h1, puzzle.rival), totals, strict=True)
                )
                assert [outcome.weight] == close([h1 - h2])


def test_a_ranking_from_backward_passes_matches_the_full_joint(lowered):
    for puzzle in puzzles(25):
        steps, events = list(puzzle.steps), [{n: puzzle.states[n][-1:]} for n in "ABCE"]
        events.append({"B": puzzle.states["B"][:1], "C": puzzle.states["C"][:1]})
        ranking = bo.rank(puzzle.case(), events)
        for hypothesis in ranking.hypotheses:
            event = dict(hypothesis.event.conditions)
            logs = [log10(puzzle.after(steps[:k], event)) for k in range(len(steps) + 1)]
            differences = [after - before for before, after in itertools.pairwise(logs)]
            assert [step.log10_p for step in hypothesis.steps] == close(differences)
            assert hypothesis.prior == relative(puzzle.after([], event) / puzzle.after([]))
            share = puzzle.after(steps, event) / puzzle.after(steps)
            assert hypothesis.posterior == relative(share)
        overlap = any(puzzle.after([], *pair) for pair in itertools.combinations(events, 2))
        gap = puzzle.after([], *[{"not": event} for event in events]) > 0
        assert ("several can be true" in str(ranking.notes)) == overlap
        assert ("all can be false" in str(ranking.notes)) == gap


def test_scores_match_the_full_joint(lowered):
    for puzzle in puzzles(12):
        rng, nodes = random.Random(0), [node for node in "EFGH" if node not in puzzle.given]
        worlds = [world for world, _ in rng.choices(puzzle.worlds, k=3)]
        rows = [{node: world[node] for node in nodes if rng.random() < 0.8} for world in worlds]
        case = bo.Case(puzzle.network(), puzzle.h1)
        for row in rows:  # alone, a finding that is absent splits
            event = {node: [state] for node, state in row.items()}
            h1, h2 = (
                log10(puzzle.mass([], h, event) / puzzle.mass([], h))
                for h in (puzzle.h1, puzzle.rival)
            )
            for frame in ([row], [row, *rows]):
                scores = bo.score(case, pd.DataFrame(frame, columns=nodes))
                assert scores["weight"].iloc[0] == close(h1 - h2)


def test_sensitivity_is_the_same_with_the_causes_rearranged(monkeypatch):
    def curves(case):
        entries = bo.sensitivity(case).entries
        return {(e.node, e.row, e.state, str(e.condition)): e.weight_at(0.3) for e in entries}

    cases = [p.case() for p in puzzles(15) if math.isfinite(p.weight(p.steps))]
    as_written = list(map(curves, cases))
    monkeypatch.setattr(arrangement, "FEWEST_VARIABLES", 0)
    for case, expected in zip(cases, as_written, strict=True):
        assert curves(case) == pytest.approx(expected, abs=1e-8, nan_ok=True)


def test_intervals_are_the_same_with_the_causes_rearranged(monkeypatch):
    clinic = Clinic.drawn(12, 12, causes=(3, 6))
    nodes = [bo.Node(name, table=p, sample_size=500) for name, p in clinic.priors.items()]
    nodes += [node for node in clinic.network().nodes if node.parents]
    case = bo.Case(bo.Network(nodes), "D0=yes", evidence=clinic.patient(4, 4))
    rearranged = bo.uncertainty(case).records()
    monkeypatch.setattr(arrangement, "FEWEST_VARIABLES", math.inf)
    assert rearranged == [pytest.approx(record) for record in bo.uncertainty(case).records()]


def test_a_noisy_parent_of_an_unread_measurement_keeps_its_finding(lowered):
    nodes = [bo.Node("Flu", table=0.2), bo.Node("Cold", table=0.5)]
    causes = {"Flu=yes": 0.6, "Cold=yes": 0.2}
    nodes.append(bo.Node("Fever", parents=["Flu", "Cold"], noisy_or=causes))
    heat = {"Fever=yes": "normal(2, 3)", "else": "normal(0, 3)"}
    nodes.append(bo.Node("Heat", parents="Fever", measurement=heat))
    nodes.append(bo.Node("Dial", parents="Heat", measurement="normal(Heat, 4)"))
    case = bo.Case(bo.Network(nodes), "Flu=yes", evidence={"Dial": 5, "Fever": "no"})
    result = bo.decompose(case)
    assert result.bayes_factor == relative(0.4)
    density = math.exp(-0.5) / (5 * math.sqrt(2 * math.pi))  # of normal(0, 5), at 5
    assert sum(step.log10_p_h1 for step in result.steps) == close(math.log10(0.4 * 0.9 * density))


@pytest.mark.parametrize("name", EXPECTED)
def test_the_clinic_matches_its_reference_answers(name):
    case, expected = bo.read_case(CASES / "noisy" / name), EXPECTED[name]
    result = bo.decompose(case)
    assert result.weight == close(expected["weight"])
    assert len(result.steps) == len(case.evidence)
    for count, weight in expected["total_weight_after"].items():
        assert result.steps[int(count) - 1].total_weight == close(weight)
    posteriors = {h.name: h.posterior for h in bo.rank(case).hypotheses}
    for disease, posterior in expected["posteriors"].items():
        assert posteriors[f"{disease}=yes"] == relative(posterior)


@pytest.fixture(scope="module")
def patient():
    clinic = Clinic.drawn(60, 200, causes=(5, 20))
    findings = clinic.patient(10, 30)
    return clinic, findings, bo.Case(clinic.network(), "D0=yes", evidence=findings)


def test_every_unobserved_finding_is_a_candidate(patient):
    clinic, findings, case = patient
    candidates = bo.next_evidence(case).candidates
    assert len(candidates) == 160
    for candidate in candidates[::20]:
        for outcome in candidate.outcomes:
            both = clinic.plain_sum(findings | {candidate.node: outcome.state})
            assert outcome.probability == relative(both / clinic.plain_sum(findings))


def test_steps_that_are_read_late_are_right_and_can_be_stored(patient):
    clinic, findings, case = patient
    ranking = pickle.loads(pickle.dumps(bo.rank(case)))
    for hypothesis in ranking.hypotheses[::8]:
        (disease,) = hypothesis.event.conditions
        before, after = (clinic.plain_sum(dict([*findings.items()][:k]), disease) for k in (24, 25))
        assert hypothesis.steps[24].p == relative(after / before)
        assert hypothesis.steps == tuple(hypothesis.steps)


def test_causes_with_a_common_parent_stay_within_a_small_budget(patient):
    clinic, findings, case = patient
    nodes = [bo.Node("Old", table=0.3), *[node for node in case.network.nodes if node.parents]]
    for name, p in clinic.priors.items():
        nodes.append(bo.Node(name, parents="Old", table={"Old=yes": 3 * p, "else": p}))
    old = Clinic({name: 3 * p for name, p in clinic.priors.items()}, clinic.leaks, clinic.strengths)
    result = bo.decompose(bo.Case(bo.Network(nodes), "Old=yes", evidence=findings), memory=2**24)
    assert result.bayes_factor == relative(old.plain_sum(findings) / clinic.plain_sum(findings))


def test_too_many_present_findings_are_refused(patient):
    clinic, _, case = patient
    case = case.replace(evidence=dict.fromkeys(list(clinic.leaks)[:70], "yes"))
    with pytest.raises(bo.TooLargeError):
        bo.decompose(case)


def test_thousands_of_states_are_ranked():
    count = 3000
    source = bo.Node("Source", [f"s{i}" for i in range(count)], table=[1 / count] * count)
    rows = [[i / count, 1 - i / count] for i in range(count)]
    network = bo.Network([source, bo.Node("Match", parents="Source", table=rows)])
    ranking = bo.rank(bo.Case(network, evidence={"Match": "yes"}), "Source")
    expected = [i / math.comb(count, 2) for i in reversed(range(count))]
    assert [h.posterior for h in ranking.hypotheses] == pytest.approx(expected, rel=1e-9)
