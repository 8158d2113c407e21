"""Counted rows with many states, and more unknowns than can be integrated exactly."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.engine.integrals import unknowns
from tests.counted import moment
from tests.oracle import close, log10


def paternity(sizes, mutation=Fraction(1, 500)):
    """Return a case with a counted row for each marker, and each marker's weight.

    The mother is 0 and 1, the man 2 and 3, and the child 0 and 2.
    """
    rng, nodes, constants = random.Random(0), [bo.Node("Father")], {"mutation": float(mutation)}
    given, evidence, weights = {}, {}, []
    for m, size in enumerate(sizes):
        counts, states = [rng.randint(0, 30) for _ in range(size)], [str(i) for i in range(size)]
        constants[f"alleles{m}"] = {"counts": dict(zip(states, counts, strict=True))}
        for who in (f"Mother{m}", f"Man{m}", f"Other{m}"):
            a, b, picks, copy, gene = (who + part for part in ("A", "B", "Picks", "Copy", "Gene"))
            mutates = f"1 - mutation if {gene} == {copy} else mutation / {size - 1}"
            nodes += [bo.Node(name, states, table=f"alleles{m}") for name in (a, b)]
            nodes += [
                bo.Node(picks, table=0.5),
                bo.Node(copy, states, parents=[a, b, picks], equals=f"{a} if {picks} else {b}"),
                bo.Node(gene, states, parents=[copy], table=mutates),
            ]
        genes = [f"Man{m}Gene", f"Other{m}Gene"]
        rule = f"{genes[0]} if Father else {genes[1]}"
        nodes.append(bo.Node(f"Paternal{m}", states, parents=["Father", *genes], equals=rule))
        for findings, name, pair, seen in (
            (given, f"MotherTyped{m}", [f"Mother{m}A", f"Mother{m}B"], "{0, 1}"),
            (given, f"ManTyped{m}", [f"Man{m}A", f"Man{m}B"], "{2, 3}"),
            (evidence, f"ChildTyped{m}", [f"Mother{m}Gene", f"Paternal{m}"], "{0, 2}"),
        ):
            nodes.append(bo.Node(name, parents=pair, equals=f"{{{', '.join(pair)}}} == {seen}"))
            findings[name] = "yes"
        # After the four typed alleles, a fifth is drawn from the urn.
        urn = [Fraction(n + 1 + (i < 4), sum(counts) + size + 4) for i, n in enumerate(counts)]
        mother, man = ([Fraction(i in own, 2) for i in range(size)] for own in ((0, 1), (2, 3)))
        mother, man, other = (
            [p * (1 - mutation) + (1 - p) * mutation / (size - 1) for p in row]
            for row in (mother, man, urn)
        )
        h1, h2 = (mother[0] * father[2] + mother[2] * father[0] for father in (man, other))
        weights.append(log10(h1 / h2))
    network = bo.Network(nodes, constants)
    return bo.Case(network, "Father=yes", given=given, evidence=evidence), weights


def test_sixteen_markers_of_up_to_fifty_alleles_are_exact():
    case, weights = paternity([*range(10, 40, 2), 50])
    found = bo.decompose(case)
    assert [step.weight for step in found.steps] == close(weights)
    assert found.samples is None


def test_the_mutation_rate_and_each_row_are_one_entry():
    found = bo.sensitivity(paternity([10, 12])[0])
    constants = {entry.node: entry for entry in found.entries if entry.node.islower()}
    assert [(name, constants[name].state) for name in sorted(constants)] == [
        ("alleles0", "2"),
        ("alleles1", "2"),
        ("mutation", None),
    ]
    wanted = sum(paternity([10, 12], Fraction(1, 10))[1])
    assert constants["mutation"].weight_at(0.1) == close(wanted)
    row, network = constants["alleles1"], found.case.network
    counts = np.array(network.unknowns["alleles1"].parameters)
    moved = counts * 0.5 / (1 - row.value)
    moved[2] = 0.5 * counts.sum()
    study = {"counts": {str(i): n for i, n in enumerate(moved.tolist())}, "pseudo_count": 0}
    edited = found.case.replace(network=network.with_constants({"alleles1": study}))
    assert row.weight_at(0.5) == close(bo.decompose(edited).weight)


def crowd(size=30, counts=5, seen=(0, 1, 0), rows=1):
    """Draws from a row under H2, each read with an error that tells all the states apart."""
    states, nodes, constants = [f"s{i}" for i in range(size)], [bo.Node("H", table=0.5)], {}
    likelihoods = [
        [1 if i == state else Fraction(i + 1, 20 * size) for i in range(size)] for state in seen
    ]
    evidence = {}
    for row in range(rows):
        constants[f"row{row}"] = {"counts": dict.fromkeys(states, counts), "pseudo_count": 0}
        for i, numbers in enumerate(likelihoods):
            table = {"H=yes": [1 / size] * size, "else": f"row{row}"}
            nodes.append(bo.Node(f"D{row}_{i}", states, parents="H", table=table))
            evidence[f"D{row}_{i}"] = dict(zip(states, map(float, numbers), strict=True))
    case = bo.Case(bo.Network(nodes, constants), "H=yes", evidence=evidence)
    return case, likelihoods


def exact_weight(likelihoods, counts):
    """Sum over the ways in which three draws can coincide, as in a Polya urn."""
    size, (a, b, c) = len(likelihoods[0]), np.array(likelihoods, dtype=object)
    apart = a.sum() * b.sum() * c.sum()
    pairs = sum((x * y).sum() * z.sum() for x, y, z in ((a, b, c), (a, c, b), (b, c, a)))
    ways = counts**3 * apart + counts**2 * pairs + 2 * counts * (a * b * c).sum()
    return log10(apart / size**3 / (ways / math.prod(size * counts + i for i in range(3))))


def test_the_urn_is_the_sum_of_the_moments():
    _, likelihoods = crowd(size=3)
    under_h2 = sum(
        moment([5] * 3, [draws.count(state) for state in range(3)])
        * math.prod(row[state] for row, state in zip(likelihoods, draws, strict=True))
        for draws in itertools.product(range(3), repeat=3)
    )
    under_h1 = math.prod(sum(row) / 3 for row in likelihoods)
    assert exact_weight(likelihoods, 5) == close(log10(under_h1 / under_h2))


@pytest.mark.parametrize(("counts", "rows"), [(5, 1), (Fraction(1, 4), 2)])
def test_an_estimate_says_so_and_its_error_covers(counts, rows):
    case, likelihoods = crowd(size=24, counts=float(counts), rows=rows)
    wanted, scores = rows * exact_weight(likelihoods, counts), []
    for seed in range(8):
        found = bo.decompose(case, seed=seed)
        scores.append((found.weight - wanted) / found.standard_error)
    assert 0.4 < np.sqrt(np.mean(np.square(scores))) < 1.7
    assert found == bo.decompose(case, seed=7)
    assert "estimates" in found.notes[0]
    assert "By an estimate" in str(found)


def test_linked_unknowns_that_would_take_too_long_are_drawn(monkeypatch):
    rows = {"previous.Worn=yes": 0.9, "previous.Worn=no, Bad=yes": 0.15, "else": 0.05}
    worn = bo.Node("Worn", parents=["previous.Worn", "Bad"], table=rows, sample_size=30)
    loud = bo.Node("Loud", parents="Worn", table={"Worn=yes": 0.7, "else": 0.2}, sample_size=30)
    days = bo.Instance("Day", bo.Template("Step", [worn, loud]), {"previous.Worn": "New"}, times=14)
    network = bo.Network([bo.Node("Bad"), bo.Node("New", table=0.01), days])
    case = bo.Case(network, "Bad=yes", evidence={f"Day{i}.Loud": i > 6 for i in range(1, 15)})
    exact = bo.decompose(case)
    monkeypatch.setattr(unknowns, "MOST_SECONDS", 0)
    found = bo.decompose(case)
    assert (exact.samples, bool(found.samples)) == (None, True)
    for ours, true in zip(found.steps, exact.steps, strict=True):
        assert abs(ours.weight - true.weight) < 4 * ours.standard_error < 0.02
    with pytest.raises(bo.TooLargeError, match="would take too long"):
        bo.diagnose(case)


def test_a_query_is_an_estimate_too():
    case, likelihoods = crowd()
    found = bo.query(case, ["H"])
    factor = 10 ** exact_weight(likelihoods, 5)
    assert found["H"]["yes"] == pytest.approx(factor / (1 + factor), abs=0.003)
    assert found.samples
    assert "standard errors" in found.notes[0]


@pytest.mark.parametrize("analysis", [bo.diagnose, bo.shapley, bo.sensitivity, bo.decisive])
def test_the_other_analyses_refuse(analysis):
    with pytest.raises(bo.TooLargeError, match=r"counts of row0 .* use explain or query"):
        analysis(crowd()[0])


def test_draws_that_miss_the_findings_are_refused():
    with pytest.raises(bo.TooLargeError, match=r"too few of .* draws"):
        bo.decompose(crowd(seen=[0] * 30)[0])
