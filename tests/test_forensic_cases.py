"""Paternity and a mixture on many markers, from the file to the report, against closed forms."""

import math
from pathlib import Path

import numpy as np
import pytest
import yaml

import bayesnet_odds as bo

EXAMPLES = Path(__file__).parents[1] / "examples"
MUTATION = 0.002


def frequencies(size, counted):
    """Return a marker's row as it is written, and the counts that it stands for."""
    drawn = np.random.default_rng(size).integers(1, 60, size)
    counts = {5 + i: int(count) for i, count in enumerate(drawn)}
    if counted:
        return {"counts": counts}, {allele: count + 1 for allele, count in counts.items()}
    return {allele: f"{count}/{drawn.sum()}" for allele, count in counts.items()}, counts


def chance(counts, alleles, counted):
    """Return the chance of drawing these alleles in turn. If counted, each draw adds to the urn."""
    urn, product = dict(counts), 1.0
    for allele in alleles:
        product *= urn[allele] / sum(urn.values())
        if counted:
            urn[allele] += 1
    return product


def passed(allele, pair, size):
    return sum(1 - MUTATION if own == allele else MUTATION / (size - 1) for own in pair) / 2


def paternity(sizes, counted=False):
    """Return the example with a marker of each size, and its weight. The first has a mutation."""
    file = yaml.safe_load((EXAMPLES / "paternity.yaml").read_text())
    file["nodes"] = {"Father": file["nodes"]["Father"]}
    weight = 0.0
    for i, size in enumerate(sizes):
        row, counts = frequencies(size, counted)
        mother, man, child = (5, 6), (7, 8), (5, 9 if i == 0 else 7)
        names = ["mother1", "mother2", "man1", "man2", "child1", "child2"]
        typed = dict(zip(names, mother + man + child, strict=True))
        file["nodes"][f"M{i}"] = {"use": "Marker", "with": {**typed, "alleles": row}}
        father = stranger = 0.0
        for maternal, paternal in (child, child[::-1]):
            from_mother = passed(maternal, mother, size)
            father += (
                from_mother * passed(paternal, man, size) * chance(counts, mother + man, counted)
            )
            stranger += from_mother * chance(counts, (*mother, *man, paternal), counted)
        weight += math.log10(father / stranger)
    return file, weight


def mixture(sizes, counted=False):
    """Return the example with a marker of each size, and its weight."""
    file = yaml.safe_load((EXAMPLES / "mixture.yaml").read_text())
    del file["nodes"]["vWA"]
    weight = 0.0
    for i, size in enumerate(sizes):
        row, counts = frequencies(size, counted)
        a, b, c = 5, 7, 8
        file["nodes"][f"M{i}"] = {"use": "Marker", "with": {"a": a, "b": b, "c": c, "alleles": row}}
        one = [(2, (a, c)), (2, (b, c)), (1, (c, c))]
        two = [(12, (a, b, c, twice)) for twice in (a, b, c)]
        top, bottom = (
            sum(n * chance(counts, drawn, counted) for n, drawn in ways) for ways in (one, two)
        )
        weight += math.log10(top / bottom)
    return file, weight


@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize(("model", "sizes"), [(paternity, [8, 20]), (mixture, [8, 50])])
def test_the_total_is_the_closed_form(model, sizes, counted, tmp_path):
    file, weight = model(sizes, counted)
    (tmp_path / "case.yaml").write_text(yaml.safe_dump(file, sort_keys=False))
    case = bo.read_case(tmp_path / "case.yaml")
    assert bo.decompose(case).weight == pytest.approx(weight, abs=1e-9)
    if not counted:
        bo.report(case, tmp_path / "report.html")
        assert "alleles (M1)" in (tmp_path / "report.html").read_text()
        rates = ["mutation"] if model is paternity else []
        entries = sorted(entry.node for entry in bo.sensitivity(case).entries)
        assert entries == ["M0.alleles", "M1.alleles", *rates]


def test_what_is_given_in_every_instance_is_said_once(tmp_path):
    (tmp_path / "case.yaml").write_text(yaml.safe_dump(paternity([5] * 4)[0], sort_keys=False))
    case = bo.read_case(tmp_path / "case.yaml")
    assert "Given Has the reported alleles: yes in all 8 instances of Adult\n" in str(
        bo.decompose(case)
    )
    for given in ({**case.given, "M0.Man.Typed": "no"}, dict(list(case.given.items())[1:])):
        assert "in all" not in str(bo.decompose(case.replace(given=given)))
