"""Noisy causes."""

import argparse
import functools
import math
import time
from pathlib import Path

import bayesnet_odds as bo
from tests.benchmarks.harness import milliseconds, print_row, record, times
from tests.clinic import Clinic

CASES = Path(__file__).parents[1] / "cases" / "noisy"
SIZES = (300, 1000, 3000)


def timed(work, clock):
    """Return some work's result and its best time, of up to five runs in about a second."""
    seconds = []
    while len(seconds) < 5 and sum(seconds) < 1:
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return result, min(seconds)


def clinics():
    for present in (0, 5, 10, 15, 20):
        case = bo.read_case(CASES / f"positives_{present}.yaml")
        yield Clinic.of(case.network), case
    clinic = Clinic.drawn(600, 4000, causes=(2, 20))
    yield clinic, bo.Case(clinic.network(), "D0=yes", evidence=clinic.patient(20, 50))


def diagnose(clinic, case, measure):
    findings = dict(case.evidence)
    total, plain = measure(lambda: clinic.plain_sum(findings))
    ranking, ranked = measure(lambda: bo.rank(case))
    chain, chained = measure(lambda: bo.decompose(case))
    outlook, looked = measure(lambda: bo.next_evidence(case))
    (disease,) = case.h1.conditions
    posterior = clinic.plain_sum(findings, having=disease) / total
    (found,) = [h.posterior for h in ranking.hypotheses if h.event == case.h1]
    assert math.isclose(found, posterior, rel_tol=1e-9)
    assert math.isclose(chain.posterior, posterior, rel_tol=1e-9)
    best = outlook.candidates[0]
    absent = clinic.plain_sum(findings | {best.node: "no"}) / total
    assert math.isclose(best.outcomes[1].probability, absent, rel_tol=1e-9)
    assert len(outlook.candidates) == len(clinic.leaks) - len(findings)
    present = list(findings.values()).count("yes")
    sizes = (len(clinic.priors), len(clinic.leaks), present, len(findings) - present)
    seconds = map(milliseconds, (plain, ranked, 5 * plain + 0.1, chained, looked))
    print_row(*(f"{size:,}" for size in sizes), *seconds)


def many_states(count):
    states = [f"s{i}" for i in range(count)]
    source = bo.Node("Source", states, table=[1 / count] * count, role="hypothesis")
    rows = [[p := (i + 1) / (count + 1), 1 - p] for i in range(count)]
    match = bo.Node("Match", parents="Source", table=rows)
    return bo.Case(bo.Network([source, match]), evidence={"Match": "yes"})


def many_nodes(count):
    faults = [bo.Node(f"D{i}", table=0.1 / (i + 1), role="hypothesis") for i in range(count)]
    rows = {f"{fault.name}=yes": 0.5 for fault in faults}
    alarm = bo.Node("Alarm", parents=[fault.name for fault in faults], noisy_or=rows)
    return bo.Case(bo.Network([*faults, alarm]), evidence={"Alarm": "yes"})


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    measure = functools.partial(timed, clock=time.process_time)
    print_row("Hypotheses", *(f"{size:,}, ms" for size in SIZES), "Growth", header=True)
    for name, make in (("States of one node", many_states), ("Nodes", many_nodes)):
        seconds = [measure(functools.partial(bo.rank, make(size)))[1] for size in SIZES]
        print_row(name, *map(milliseconds, seconds), times(seconds[-1] / seconds[0]))
    print()
    columns = ["Plain sum, ms", "`rank`", "5 sums + 0.1 s", "`decompose`", "`next_evidence`"]
    print_row("Diseases", "Findings", "Present", "Absent", *columns, header=True)
    for clinic, case in clinics():
        diagnose(clinic, case, measure)


if __name__ == "__main__":
    record(main)
