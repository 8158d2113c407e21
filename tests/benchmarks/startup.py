"""Whole commands."""

import argparse
import subprocess
import sys
import tempfile
import time

from tests.benchmarks.harness import milliseconds, print_row, record, times
from tests.shared import SHARED

ROUNDS = 7


def commands():
    program = [sys.executable, "-m", "bayesnet_odds"]
    yield 'python -c "import numpy"', [sys.executable, "-c", "import numpy"]
    yield 'python -c "import pgmpy.inference"', [sys.executable, "-c", "import pgmpy.inference"]
    for words in (
        "explain alarm",
        "explain alarm -o out.svg",
        "explain alarm -o out.html",
        "query alarm",
        "explain munin",
        "explain munin -o out.svg",
        "query munin",
    ):
        command, name, *rest = words.split()
        yield words, [*program, command, SHARED.resolve() / "cases/suite" / f"{name}.yaml", *rest]


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    best = {}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(ROUNDS):
            for name, command in commands():
                start = time.perf_counter()
                subprocess.run(command, check=True, capture_output=True, cwd=folder)
                best[name] = min(time.perf_counter() - start, best.get(name, float("inf")))
    print_row("Command", "ms", "Against importing NumPy", header=True)
    for name, seconds in best.items():
        print_row(f"`{name}`", milliseconds(seconds), times(seconds / next(iter(best.values()))))


if __name__ == "__main__":
    record(main)
