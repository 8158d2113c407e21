"""Intervals and large exports."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import bayesnet_odds as bo
from tests.benchmarks.cases import suite
from tests.benchmarks.harness import milliseconds, print_row, record


def timed(work, rounds):
    """Return the least seconds on the clock, and on the processors."""
    times = []
    for _ in range(rounds):
        clock, processors = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - clock, time.process_time() - processors))
    return [min(column) for column in zip(*times, strict=True)]


def uncertainty_row(seed):
    """Time 4,000 draws of every table of andes."""
    ((_, case),) = suite(["andes"], seed)
    nodes = [node.replace(sample_size=100) for node in case.network.nodes]

    def fresh():  # so that no plan is reused
        return case.replace(network=bo.Network(nodes))

    cases = [fresh() for _ in range(12)]
    one, _ = timed(lambda: bo.decompose(cases.pop()), 10)
    clock, processors = timed(lambda: bo.uncertainty(cases.pop()), 2)
    ratios = [f"{seconds / one:.0f}" for seconds in (clock, processors)]
    print_row(f"andes, seed {seed}", milliseconds(one), milliseconds(clock), *ratios)


def export_row(label, words, output):
    """Time a whole process, whose standard output goes to a file."""
    start = time.perf_counter()
    with (output.parent / "printed").open("wb") as printed:
        command = [sys.executable, "-m", "bayesnet_odds", "sensitivity", *map(str, words)]
        process = subprocess.Popen(command, stdout=printed, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    sizes = output.stat().st_size / 2**20, usage.ru_maxrss / 2**10
    print_row(label, *[f"{s:.1f}" for s in seconds], *[f"{size:,.0f}" for size in sizes])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[41, 42, 43], help="draw the cases")
    seeds = parser.parse_args().seeds
    warnings.simplefilter("ignore")
    # These come first, as a child's peak memory starts at its parent's.
    mildew = Path(os.environ["BAYESNET_ODDS_SHARED"]) / "cases/suite/mildew.yaml"
    columns = "Seconds", "Processor seconds", "Written, MiB", "Peak memory, MiB"
    print_row("`sensitivity` of mildew", *columns, header=True)
    with tempfile.TemporaryDirectory() as folder:
        printed, file = Path(folder) / "printed", Path(folder) / "entries.json"
        export_row("the ten widest entries", [mildew], printed)
        export_row("`--format json`", [mildew, "--format", "json"], printed)
        export_row("`--format csv`", [mildew, "--format", "csv"], printed)
        export_row("`-o entries.json`", [mildew, "-o", file], file)
        export_row("the same, over that file", [mildew, "-o", file], file)
    print()
    columns = "`decompose`, ms", "`uncertainty`, ms", "Decompositions", "By processor time"
    print_row("Case", *columns, header=True)
    for seed in seeds:
        uncertainty_row(seed)


if __name__ == "__main__":
    record(main)
