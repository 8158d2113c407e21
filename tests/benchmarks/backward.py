"""The backward pass."""

import math
import sys

import bayesnet_odds as bo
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


def chain(case):
    return lambda: bo.decompose(case).weight


def candidates(case):
    return lambda: len(bo.next_evidence(case).candidates)


def entries(case):
    """Compute and sort every entry, and read the ten widest."""

    def run():
        found = bo.sensitivity(case).entries
        return len(found[:10]) and len(found)

    return run


def main():
    options = arguments(__doc__).parse_args()
    columns = ["Candidates", "`next_evidence`, ms", "Cost", "Entries", "`sensitivity`, ms", "Cost"]
    print_row("Case", *columns, header=True)
    costs = {"next_evidence": [], "sensitivity": []}
    for name, case in suite(options.names, options.seed):
        # Every other finding on a leaf is withdrawn, so that each case has leaves left to rank.
        leaves = [node for node in case.evidence if not case.network.graph.out_degree(node)]
        tasks = (candidates, case.without_findings(set(leaves[::2]))), (entries, case)
        cells = []
        for (key, ratios), (task, subject) in zip(costs.items(), tasks, strict=True):
            base, timed = race({0: (chain, subject), 1: (task, subject)}, options.cap).values()
            if math.isinf(timed.seconds):
                sys.exit(f"{key} failed on {name}")
            ratios.append(timed.seconds / base.seconds)
            cells += [f"{timed.answer:,}", milliseconds(timed.seconds), times(ratios[-1])]
        print_row(name, *cells)
    for key, ratios in costs.items():
        print(f"\n`{key}` costs {summary(ratios)}.")


if __name__ == "__main__":
    record(main)
