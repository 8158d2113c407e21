"""Many subsets."""

import itertools
import math
import random
import sys

import numpy as np

import bayesnet_odds as bo
from tests.benchmarks import peers
from tests.benchmarks.cases import suite
from tests.benchmarks.harness import (
    arguments,
    milliseconds,
    print_row,
    race,
    record,
    summary,
    times,
)

SAMPLE = 60
PLAYERS = 14


def ours(analysis, case):
    network, h1, evidence = case.network, str(case.h1), dict(case.evidence)
    return lambda: getattr(bo, analysis)(bo.Case(network, h1, evidence=evidence)).weight


def diagnosis_subsets(nodes):
    """Each finding alone, each prefix, each pair, and all but each one."""
    prefixes = [nodes[:k] for k in range(len(nodes) + 1)]
    others = [[other for other in nodes if other != node] for node in nodes]
    subsets = [*([node] for node in nodes), *prefixes, *itertools.combinations(nodes, 2), *others]
    return list(dict.fromkeys(map(tuple, subsets)))


def every_subset(nodes):
    return [s for size in range(len(nodes) + 1) for s in itertools.combinations(nodes, size)]


def check(case, sample, posteriors):
    """Compare the weights of the sampled subsets, which ours come from, with pyAgrum's."""
    result, nodes = bo.decompose(case), list(case.evidence)
    rows = [[nodes.index(n) if n in subset else -1 for n in nodes] for subset in sample]
    logits = result.prior_logit + result.weigher().weigh(rows)
    return np.allclose(1 / (1 + 10.0**-logits), posteriors, rtol=1e-9, atol=1e-100)


def compare(analysis, cases, subsets_of, cap):
    print_row(f"`{analysis}`", "Subsets", "Ours, ms", "pyAgrum, ms", "Ratio", header=True)
    ratios = []
    for name, case in cases:
        subsets = subsets_of(list(case.evidence))
        sample = random.Random(0).sample(subsets, min(SAMPLE, len(subsets)))
        engines = ("LazyPropagation", "VariableElimination")
        entries = {engine: (peers.agrum_subsets, case, engine, sample) for engine in engines}
        field = race({"ours": (ours, analysis, case), **entries}, cap)
        peer = min((field[engine] for engine in engines), key=lambda engine: engine.seconds)
        mine, theirs = field["ours"].seconds, peer.seconds * len(subsets) / len(sample)
        if math.isinf(mine) or (peer.answer and not check(case, sample, peer.answer)):
            sys.exit(f"{analysis} failed on {name}, or differs from pyAgrum by more than 1e-9")
        ratios.append(theirs / mine)
        print_row(name, f"{len(subsets):,}", *map(milliseconds, (mine, theirs)), times(ratios[-1]))
    print(f"\n`{analysis}`: {summary(ratios)}.\n")


def main():
    options = arguments(__doc__).parse_args()
    cases = list(suite(options.names, options.seed))
    compare("diagnose", cases, diagnosis_subsets, options.cap)
    shorter = [
        (name, case.replace(evidence=dict(list(case.evidence.items())[:PLAYERS])))
        for name, case in cases
        if len(case.evidence) >= PLAYERS
    ]
    compare("shapley", shorter, every_subset, options.cap)


if __name__ == "__main__":
    record(main)
