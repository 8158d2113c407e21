"""A decomposition."""

import sys

import numpy as np

import bayesnet_odds as bo
from bayesnet_odds.engine.planning.cache import PLANS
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
from tests.models import sampled


def ours(case):
    """Time from a loaded network: checking the case, planning and reading every step count."""
    return PLANS.clear, _decomposing(case, dict(case.evidence))


def ours_repeated(case):
    """Time the same work, after one other case with newly drawn states on the same nodes."""
    world = sampled(case.network, 1).iloc[0]
    earlier = _decomposing(case, {node: world[node] for node in case.evidence})

    def reset():
        PLANS.clear()
        earlier()

    return reset, _decomposing(case, dict(case.evidence))


def _decomposing(case, evidence):
    network, h1 = case.network, str(case.h1)

    def run():
        result = bo.decompose(bo.Case(network, h1, evidence=evidence))
        return [result.prior, *[step.posterior for step in result.steps]]

    return run


def main():
    parser = arguments(__doc__)
    parser.add_argument("--no-pgmpy", action="store_true", help="leave out the slowest peer")
    options = parser.parse_args()

    columns = ["Case", "Findings", "Ours, ms", "pyAgrum usual, ms", "Ratio"]
    print_row(*columns, "pyAgrum compiled once, ms", "pgmpy, ms", "Our repeat, ms", header=True)
    ratios, disagreements = {"usual": [], "compiled": [], "pgmpy": []}, []
    against_faster, repeats = [], []
    for name, case in suite(options.names, options.seed):
        entries = {
            "ours": (ours, case),
            "repeat": (ours_repeated, case),
            "lazy": (peers.agrum_usual, case, "LazyPropagation"),
            "elimination": (peers.agrum_usual, case, "VariableElimination"),
            "compiled": (peers.agrum_compiled, case),
            **({} if options.no_pgmpy else {"pgmpy": (peers.pgmpy_usual, case)}),
        }
        field = race(entries, options.cap)
        if field["ours"].answer is None or field["repeat"].answer is None:
            sys.exit(f"decompose failed on {name}")
        for peer, contestant in field.items():
            answer = contestant.answer
            if answer and not np.allclose(answer, field["ours"].answer, rtol=1e-9, atol=1e-100):
                disagreements.append(f"{peer} on {name}")
        seconds = {peer: contestant.seconds for peer, contestant in field.items()}
        seconds["usual"] = min(seconds["lazy"], seconds["elimination"])
        for peer in ratios.keys() & seconds.keys():
            ratios[peer].append(seconds[peer] / seconds["ours"])
        against_faster.append(min(seconds["usual"], seconds["compiled"]) / seconds["ours"])
        repeats.append(seconds["ours"] / seconds["repeat"])
        shown = "ours", *ratios, "repeat"
        cells = [milliseconds(seconds[p]) if p in seconds else "-" for p in shown]
        print_row(name, len(case.evidence), *cells[:2], times(ratios["usual"][-1]), *cells[2:])
    print(f"\nAgainst pyAgrum's usual way: {summary(ratios['usual'])}.")
    print(f"Against pyAgrum compiled once: {summary(ratios['compiled'])}.")
    print(f"Against pyAgrum's faster way: {summary(against_faster)}.")
    print(f"Against pgmpy: {summary(ratios['pgmpy'])}.")
    print(f"A repeat against our first run: {summary(repeats)}.")
    if disagreements:
        sys.exit(f"Posteriors differ by more than 1e-9: {', '.join(disagreements)}.")
    print("Every posterior agrees to 1e-9.")


if __name__ == "__main__":
    record(main)
