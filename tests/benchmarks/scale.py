"""Many rows and long cases."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import bayesnet_odds as bo
from tests.benchmarks import peers
from tests.benchmarks.cases import suite
from tests.benchmarks.harness import milliseconds, print_row, race, record, times
from tests.models import hidden_chain, sampled, star

ROWS, SAMPLE = 100_000, 150


def table(case, rows=ROWS, seed=0):
    return sampled(case.network, rows, blanks=0.2, seed=seed)[list(case.evidence)]


def ours(case):
    data = table(case).astype("str")

    def run():
        found = bo.score(case, data)
        return found.filter(regex="^weight_")[:SAMPLE].to_numpy(float)

    return run


def theirs(case, engine):
    return peers.agrum_rows(case, engine, table(case)[:SAMPLE])


def against_agrum():
    print_row("Network", "Columns", "Ours, ms", "pyAgrum, ms", "Ratio", header=True)
    for name, case in suite(["alarm", "hepar2", "win95pts"]):
        engines = {e: (theirs, case, e) for e in ("LazyPropagation", "VariableElimination")}
        mine, *others = race({"ours": (ours, case), **engines}, 120).values()
        peer = min(others, key=lambda other: other.seconds)
        if not np.allclose(mine.answer, peer.answer, rtol=0, atol=1e-9):
            sys.exit(f"the weights differ on {name}")
        seconds = mine.seconds, peer.seconds * ROWS / SAMPLE
        print_row(
            name, len(case.evidence), *map(milliseconds, seconds), times(seconds[1] / seconds[0])
        )


def command(*words):
    """Return the seconds and the peak MiB of a whole command."""
    # From a small process, as a child's peak starts at its parent's.
    script = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3);"
    script += "import resource; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    start = time.perf_counter()
    program = [
        sys.executable,
        "-c",
        script,
        sys.executable,
        "-m",
        "bayesnet_odds",
        *map(str, words),
    ]
    peak = subprocess.run(program, check=True, capture_output=True).stdout
    return time.perf_counter() - start, int(peak) / 1024


def long_cases(folder):
    print_row(
        "Findings",
        "1,000: s",
        "MiB",
        "10,000: s",
        "MiB",
        "Growth in time",
        "in memory",
        header=True,
    )
    shapes = {
        "siblings": lambda n: star([(0.6, 0.4 + i % 7 / 30) for i in range(n)]),
        "a hidden chain": hidden_chain,
    }
    for name, make in shapes.items():
        found = []
        for count in (1000, 10_000):
            bo.write_case(make(count), folder / "long.yaml")
            found += min(command("explain", folder / "long.yaml") for _ in range(3))
        growth = [times(found[i + 2] / found[i]) for i in (0, 1)]
        print_row(name, *[f"{number:.3g}" for number in found], *growth)


def file_to_file(folder, rows):
    ((_, case),) = suite(["alarm"])
    bo.write_case(case, folder / "alarm.yaml")
    block = table(case, min(rows, 500_000))
    header, body = block.to_csv(index=False).split("\n", 1)
    with (folder / "in.csv").open("w") as file:
        file.writelines([header + "\n", *[body] * (rows // len(block))])
    seconds, peak = command(
        "score", folder / "alarm.yaml", folder / "in.csv", "-o", folder / "out.csv"
    )
    size = (folder / "out.csv").stat().st_size / 2**30
    data, start = pd.read_csv(folder / "in.csv", dtype=str), time.perf_counter()
    bo.score(case, data)
    ratio = seconds / (time.perf_counter() - start)
    print(
        f"{rows:,} rows of alarm, CSV to CSV ({size:.1f} GiB): {seconds:.1f} s and {peak:.0f} MiB, "
        f"which is {ratio:.2f} times the time of `score` on them in memory."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10**6, help="to take from file to file")
    rows = parser.parse_args().rows
    against_agrum()
    with tempfile.TemporaryDirectory() as folder:
        print()
        long_cases(Path(folder))
        print()
        file_to_file(Path(folder), rows)


if __name__ == "__main__":
    record(main)
