"""Time `decompose` against pyAgrum and pgmpy: ``python -m tests.benchmarks.decompose``."""

import sys

import numpy as np

import bayesnet_odds as bo
from tests.benchmarks import peers
from tests.benchmarks.cases import suite
from tests.benchmarks.harness import (
    arguments,
    machine,
    milliseconds,
    print_row,
    race,
    summary,
    times,
)


def ours(case):
    """Time from a loaded network: checking the case, planning and reading every step count."""
    network, h1, evidence = case.network, str(case.h1), dict(case.evidence)

    def run():
        result = bo.decompose(bo.Case(network, h1, evidence=evidence))
        return [result.prior, *[step.posterior for step in result.steps]]

    return run


def main():
    parser = arguments(__doc__)
    parser.add_argument("--no-pgmpy", action="store_true", help="leave out the slowest peer")
    options = parser.parse_args()

    print(machine(), end="\n\n")
    columns = ["Case", "Findings", "Ours, ms", "pyAgrum usual, ms", "Ratio"]
    print_row(*columns, "pyAgrum compiled once, ms", "pgmpy, ms", header=True)
    ratios, disagreements = {"usual": [], "compiled": [], "pgmpy": []}, []
    for name, case in suite(options.names, options.seed):
        entries = {
            "ours": (ours, case),
            "lazy": (peers.agrum_usual, case, "LazyPropagation"),
            "elimination": (peers.agrum_usual, case, "VariableElimination"),
            "compiled": (peers.agrum_compiled, case),
            **({} if options.no_pgmpy else {"pgmpy": (peers.pgmpy_usual, case)}),
        }
        field = race(entries, options.cap)
        if field["ours"].answer is None:
            sys.exit(f"decompose failed on {name}")
        for peer, contestant in field.items():
            answer = contestant.answer
            if answer and not np.allclose(answer, field["ours"].answer, rtol=1e-9, atol=1e-100):
                disagreements.append(f"{peer} on {name}")
        seconds = {peer: contestant.seconds for peer, contestant in field.items()}
        seconds["usual"] = min(seconds["lazy"], seconds["elimination"])
        for peer in ratios.keys() & seconds.keys():
            ratios[peer].append(seconds[peer] / seconds["ours"])
        cells = [milliseconds(seconds[p]) if p in seconds else "-" for p in ("ours", *ratios)]
        print_row(name, len(case.evidence), *cells[:2], times(ratios["usual"][-1]), *cells[2:])
    print(f"\nAgainst pyAgrum's usual way: {summary(ratios['usual'])}.")
    print(f"Against pyAgrum compiled once: {summary(ratios['compiled'])}.")
    print(f"Against pgmpy: {summary(ratios['pgmpy'])}.")
    if disagreements:
        sys.exit(f"Posteriors differ by more than 1e-9: {', '.join(disagreements)}.")
    print("Every posterior agrees to 1e-9.")


if __name__ == "__main__":
    main()
