"""Coverage of estimates."""

import argparse

from tests.benchmarks.harness import print_row, record
from tests.rare import CASES, coverage


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--samples", type=int, default=2000)
    options = parser.parse_args()
    print_row(
        "Case", "Answered", "Totals covered", "Steps covered", "Worst, in errors", header=True
    )
    for name, make in CASES.items():
        totals, steps = coverage(make(), options.seeds, options.samples)
        figures = ["-"] * 3
        if len(totals):
            shares = [f"{(errors <= 1.96).mean():.0%}" for errors in (totals, steps)]
            figures = [*shares, f"{max(*totals, *steps):.1f}"]
        print_row(name, f"{len(totals) / options.seeds:.0%}", *figures)


if __name__ == "__main__":
    record(main)
