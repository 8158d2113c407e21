"""Fitting with blanks and hidden nodes."""

import argparse
import re
import tempfile
import time
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

import bayesnet_odds as bo
from tests.benchmarks.harness import milliseconds, print_row, record, times
from tests.benchmarks.peers import agrum_network
from tests.models import sampled
from tests.shared import SHARED

PUBLISHED = [
    ("carcinoma", list("ABCDEFG"), 2, None, -317.2568),
    ("carcinoma", list("ABCDEFG"), 3, None, -293.705),
    ("dentistry", [f"V{i}" for i in range(1, 6)], 2, "freq", -7465.385),
]


def ours(*arguments, **options):
    """Return the network, the seconds, and the iterations that `fit` reports."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = time.process_time()
        network = bo.fit(*arguments, **options)
        seconds = time.process_time() - start
    report = re.search(r"EM converged .* after (\d+)", "\n".join(str(w.message) for w in caught))
    return network, seconds, int(report[1])


def agrum(truth, data, most):
    """Run pyAgrum's EM with a pseudo-count of 1. Reading the file is not timed."""
    import pyagrum as gum

    gum.setNumberOfThreads(1)
    model = agrum_network(truth)
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder) / "data.csv", index=False, na_rep="?")
        learner = gum.BNLearner(str(path), model, ["?"])
    learner.setNumberOfThreads(1)
    learner.useSmoothingPrior(1)
    learner.useEM(1e-6)
    learner.EMsetMaxIter(most)
    learner.setVerbosity(True)
    start = time.process_time()
    fitted = learner.learnParameters(model.dag())
    seconds = time.process_time() - start

    def table(node):
        axes = fitted.cpt(node.name).reorganize([node.name, *reversed(node.parents)])
        return axes.toarray().reshape(node.table.shape)

    network = bo.Network(node.replace(table=table(node)) for node in truth.nodes)
    return network, seconds, learner.EMnbrIterations()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-iterations", type=int, default=20, help="the most pyAgrum may take")
    most = parser.parse_args().peer_iterations
    truth = bo.read_case(SHARED / "cases/suite/alarm.yaml").network
    outline = [node.replace(table=None) for node in truth.nodes]
    data = sampled(truth, 2000, blanks=0.2)
    ours(outline, data[:50])  # imports
    print("EM on 2,000 rows of alarm with 20% blanks, and a pseudo-count of 1:\n")
    print_row("", "Iterations", "Seconds", "ms each", "Log-likelihood", header=True)
    runs = {"bayesnet-odds": ours(outline, data), "pyAgrum": agrum(truth, data, most)}
    for name, (network, seconds, count) in runs.items():
        height = bo.log_likelihood(network, data)
        print_row(name, count, f"{seconds:.2f}", milliseconds(seconds / count), f"{height:,.2f}")
    own, peer = (seconds / count for _, seconds, count in runs.values())
    print(f"\nEach iteration is {times(peer / own)} as fast.\n")

    print_row("Rows", "Iterations", "Seconds", "µs for each row and iteration", header=True)
    for rows in (2000, 20_000, 200_000):
        _, seconds, count = ours(outline, sampled(truth, rows, blanks=0.2))
        print_row(f"{rows:,}", count, f"{seconds:.2f}", f"{1e6 * seconds / rows / count:.1f}")

    print()
    print_row("Data", "States", "Published", "Lowest of 10 seeds", "Seconds each", header=True)
    for name, raters, states, weights, published in PUBLISHED:
        arrows, path = [("Class", rater) for rater in raters], SHARED / f"data/{name}.csv"
        options = {"hidden": {"Class": range(states)}, "weights": weights}
        fits = [ours(arrows, path, 0, seed=seed, **options) for seed in range(10)]
        lowest = min(bo.log_likelihood(network, path, weights=weights) for network, *_ in fits)
        seconds = sum(seconds for _, seconds, _ in fits) / len(fits)
        print_row(name, states, published, f"{lowest:.4f}", f"{seconds:.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        record(main)
