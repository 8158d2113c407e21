"""The benchmark's cases: the fixed suite, or fresh ones on the same networks."""

import sys

import numpy as np

import bayesnet_odds as bo
from tests.models import sampled
from tests.shared import SHARED, WHY


def suite(only=(), seed=None):
    """Yield (name, case); with a seed, a fresh case with as many findings as the suite's."""
    if SHARED is None:
        sys.exit(WHY)
    for number, path in enumerate(sorted((SHARED / "cases" / "suite").glob("*.yaml"))):
        if not only or path.stem in only:
            case = bo.read_case(path)
            if seed is not None:
                case = fresh(
                    case.network, len(case.evidence), np.random.default_rng([seed, number])
                )
            yield path.stem, case


def fresh(network, findings, rng):
    """Draw a hypothesis on any node with children, and findings on any other nodes."""
    while True:
        world = sampled(network, 1, seed=rng).iloc[0]
        node = str(rng.choice([name for name in network if network.graph.out_degree(name)]))
        others = rng.permutation([name for name in network if name != node])[:findings].tolist()
        if bo.query(network, node)[node][world[node]] < 0.999:
            return bo.Case(network, {node: world[node]}, evidence={n: world[n] for n in others})
