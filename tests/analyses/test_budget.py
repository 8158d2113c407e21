"""Every analysis keeps to its memory budget or refuses, and no optional part sinks a page."""

import contextlib
import json
import tracemalloc

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.report import extras

BUDGET = 8 * 2**20


def roots(count):
    return [bo.Node(f"P{i}", table=0.5) for i in range(count)]


def wide(count, table=None):
    """One finding with many parents, and three more on those parents."""
    parents = roots(count)
    if table is None:
        table = np.random.default_rng(0).dirichlet([1, 1], [2] * count)
    nodes = [bo.Node("E", parents=[p.name for p in parents], table=table, sample_size=50)]
    for i in range(3):
        nodes.append(bo.Node(f"C{i}", parents=f"P{i}", table={f"P{i}=yes": 0.7, "else": 0.2}))
    evidence = {node.name: "yes" for node in nodes}
    return bo.Case(bo.Network([*parents, *nodes]), "P0=yes", evidence=evidence)


def wide_readings(count):
    parents = roots(count)
    mean = bo.Node("M", parents="P0", parameter={"P0=yes": "normal(0, 1)", "else": "normal(1, 2)"})
    rows = {"P1=yes": "normal(M, 1)", "else": "normal(M, 2)"}
    reading = bo.Node("X", parents=[*(p.name for p in parents), "M"], measurement=rows)
    return bo.Case(bo.Network([*parents, mean, reading]), "P0=yes", evidence={"X": 0.3})


def echoes(count):
    rows = {"S=yes": 0.55, "else": 0.5}
    nodes = [bo.Node(f"E{i}", parents="S", table=rows, sample_size=99) for i in range(count)]
    source = bo.Node("S", parents="H", table={"H=yes": 0.9, "else": 0.1})
    network = bo.Network([bo.Node("H", table=0.5), source, *nodes])
    return bo.Case(network, "H=yes", evidence={node.name: "yes" for node in nodes})


CASES = {
    "4,096 rows": lambda: wide(12),
    "131,072 rows": lambda: wide(17),
    "two rows for a million": lambda: wide(20, {"P0=yes": 0.9, "else": 0.1}),
    "a parameter": lambda: wide_readings(8),
    "a parameter, too wide": lambda: wide_readings(13),
    "sixteen echoes": lambda: echoes(16),
}


def widest_curve(case, memory):
    entry = bo.sensitivity(case, memory=memory).entries[0]
    return entry.weight_at(entry.span[0])


ANALYSES = {
    "sensitivity": widest_curve,
    "JSON": lambda case, memory: json.dumps(bo.sensitivity(case, memory=memory).to_dict()),
    "uncertainty": lambda case, memory: bo.uncertainty(case, draws=40, memory=memory),
    **{
        name: getattr(bo, name)
        for name in ("diagnose", "shapley", "decisive", "next_evidence", "rank", "query")
    },
}


def peak_of(analyse, case):
    tracemalloc.start()
    try:
        with contextlib.suppress(bo.TooLargeError):
            analyse(case, memory=BUDGET)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", CASES)
def test_every_analysis_keeps_to_the_budget(name):
    bo.occam(wide_readings(2))  # so that imports are not counted
    case = CASES[name]()
    analyses = ANALYSES | {"occam": bo.occam} if "parameter" in name else ANALYSES
    peaks = {key: peak_of(analyse, case) for key, analyse in analyses.items()}
    assert {key: peak for key, peak in peaks.items() if peak > BUDGET} == {}


def test_a_refusal_names_a_budget_that_is_enough():
    case = wide(15)
    with pytest.raises(bo.TooLargeError, match=r"varying [\d,]+ numbers.*--memory") as refusal:
        bo.sensitivity(case, memory=BUDGET)
    assert bo.sensitivity(case, memory=2 * refusal.value.estimate).entries[0].swing > 0


def test_intervals_that_do_not_fit_leave_the_entries():
    found = bo.sensitivity(echoes(16), memory=2**20)
    assert found.entries[0].swing > 0
    assert found.intervals.low is None
    assert "no intervals: keeping 4,000 draws" in found.intervals.notes[0]


def test_a_report_leaves_out_what_does_not_fit():
    bo.report(echoes(2))
    case = CASES["two rows for a million"]()
    assert "leaves out the sensitivity" in " ".join(bo.report(case, memory=BUDGET).notes)
    assert peak_of(bo.report, case) < BUDGET


@pytest.mark.parametrize("failure", [MemoryError(), bo.CaseError("it cannot be integrated")])
def test_a_part_that_fails_sinks_neither_report_nor_waterfall(monkeypatch, failure):
    def fail(case, memory):
        raise failure

    monkeypatch.setattr(extras, "uncertainty", fail)
    case = echoes(2)
    assert "to work out here: the intervals." in bo.report(case).html
    assert "left out" in bo.waterfall(bo.decompose(case))._repr_svg_()
