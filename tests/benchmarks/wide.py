"""Wide networks."""

import argparse
import math
import os
import sys
import time
from unittest import mock

import cotengra
import numpy as np
from threadpoolctl import threadpool_limits

import bayesnet_odds as bo
from bayesnet_odds.engine import Prefixes
from bayesnet_odds.engine.planning import pruning
from bayesnet_odds.engine.planning.cache import PLANS
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.inference.joint import problem_of
from tests.benchmarks.harness import milliseconds, print_row, record, summary, times
from tests.shared import SHARED, WHY, expected

ROUNDS = 3
TRIALS = 64


def pruned_tables(case):
    """Return the tables with all the findings on, less what zeros and equal numbers remove.

    The one rule that contracts tables is left out, as contraction is the peer's job.
    """
    problem = problem_of(case)
    problem.outputs = [problem.add_event(case.h1)]
    with mock.patch.object(pruning, "_MOST_HOLDERS", 0):
        return pruning.Pruned(Subproblem(problem, Prefixes([0] * len(problem.observations), 0, 1)))


def by_cotengra(pruned, seed):
    """Return log10 P(findings, h1), by random-greedy trials and subtree reconfiguration."""
    *potentials, constant = pruned.potentials()
    inputs = [list(map(cotengra.get_symbol, potential.variables)) for potential in potentials]
    output = list(map(cotengra.get_symbol, pruned.problem.outputs))
    sizes = {cotengra.get_symbol(v): size for v, size in enumerate(pruned.sizes)}
    greedy = cotengra.RandomGreedyOptimizer(max_repeats=TRIALS, seed=seed, parallel=False)
    tree = greedy.search(inputs, output, sizes).subtree_reconfigure(minimize="combo")
    if tree.max_size() > 2**27:  # to keep within our own budget
        tree = tree.slice_and_reconfigure(2**27)
    joint = tree.contract([potential.values[0] for potential in potentials])
    return math.log10(joint[0]) + constant.scale.item() / math.log(10)


def timed(cores, work, *arguments):
    """Return the seconds that some work takes on some cores, and its result.

    On one core, that is the processor's time, which other programs hardly change. On two, it has to
    be the clock's, so that figure needs a machine with nothing else to do.
    """
    clock = time.process_time if cores == 1 else time.perf_counter
    PLANS.clear()
    every_core = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(every_core)[:cores])
    try:
        with threadpool_limits(cores):
            start = clock()
            result = work(*arguments)
            return clock() - start, result
    finally:
        os.sched_setaffinity(0, every_core)


def as_one_step(case):
    return case.replace(groups={"all": list(case.evidence)})


def totals(cases, answers):
    """The peer's time is its median over three seeds, as its trees vary; ours has fixed seeds."""
    columns = "Ours, one core, ms", "Ours, two cores, ms", "cotengra, one core, ms"
    print_row("Total", *columns, "Against cotengra", "Second core", header=True)
    against, second = [], []
    for name, case in cases.items():
        pruned, grouped = pruned_tables(case), as_one_step(case)
        one, two, peer = [], [], []
        for seed in range(ROUNDS):
            two.append(timed(2, bo.decompose, grouped)[0])
            seconds, result = timed(1, bo.decompose, grouped)
            one.append(seconds)
            seconds, log_joint = timed(1, by_cotengra, pruned, seed)
            peer.append(seconds)
            for found in (result.log10_likelihood_h1, log_joint - math.log10(result.prior)):
                assert abs(found - answers[name]["log10_likelihood_h1"]) < 1e-9, name
        one, two, peer = (float(np.median(seconds)) for seconds in (one, two, peer))
        against.append(peer / one)
        second.append(one / two)
        print_row(name, *map(milliseconds, (one, two, peer)), times(against[-1]), times(second[-1]))
    print(f"\n- Against cotengra, one core each: {summary(against)}.")
    print(f"- The second core: {summary(second)}.\n")


def chains(cases, answers):
    print_row("Chain", "Findings", "Steps", "Total, ms", "Chain, ms", "Cost", header=True)
    for name, case in cases.items():
        total = min(timed(1, bo.decompose, as_one_step(case))[0] for _ in range(2))
        seconds, result = timed(1, bo.decompose, case)
        assert_matches(result, answers[name])
        counts = f"{len(case.evidence):,}", f"{len(result.steps):,}"
        print_row(name, *counts, milliseconds(total), milliseconds(seconds), times(seconds / total))
    print("\nEvery total, and every running total at which a step ends, agrees to 1e-9.")


def assert_matches(result, answer):
    counts = np.cumsum([len(nodes) for nodes in result.case.steps.values()])
    running = dict(zip(map(str, counts), result.steps, strict=True))
    pairs = [(getattr(result, key), answer[key]) for key in answer if "likelihood" in key]
    for count, weight in answer["total_weight_after"].items():
        if count in running:
            pairs.append((running[count].total_weight, weight))
    np.testing.assert_allclose(*zip(*pairs, strict=True), rtol=0, atol=1e-9)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these networks")
    only = parser.parse_args().names
    if SHARED is None:
        sys.exit(WHY)
    answers = expected("uai")
    names = only or [name for name in answers if name.startswith(("grid", "pedigree", "speech"))]
    cases = {name: bo.read_case(SHARED / "uai" / f"{name}.yaml") for name in names}
    print(f"The peer is cotengra {cotengra.__version__}.\n")
    totals({name: case for name, case in cases.items() if "speech" not in name}, answers)
    chains(cases, answers)


if __name__ == "__main__":
    record(main)
