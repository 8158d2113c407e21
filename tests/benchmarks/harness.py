"""Time contestants in turn, each in a capped process of its own, and record the tables."""

import argparse
import compileall
import contextlib
import io
import math
import multiprocessing
import os
import platform
import statistics
import sys
import time
from importlib.metadata import version
from pathlib import Path

import bayesnet_odds as bo
from bayesnet_odds.formats.safe_io import write_file
from tests.shared import SHARED, WHY

PAGES = Path(__file__).parents[2] / "docs" / "benchmarks"
MEMORY_CAP = 8 * 2**30
ROUNDS = 5
ROUND_SECONDS = 0.05


def arguments(description, cap=30):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help="only these networks")
    parser.add_argument("--seed", type=int, help="draw fresh cases in place of the suite's")
    parser.add_argument("--cap", type=float, default=cap, help="seconds allowed for one run")
    return parser


def _serve(connection, prepare, arguments):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a peer that runs out of memory is noisy
    prepared = prepare(*arguments)
    reset, run = prepared if isinstance(prepared, tuple) else (lambda: None, prepared)
    connection.send("ready")
    while connection.recv():
        times = []
        while sum(times) < ROUND_SECONDS:
            reset()
            start = time.perf_counter()
            answer = run()
            times.append(time.perf_counter() - start)
        connection.send((min(times), answer))


class Contestant:
    """``prepare(*arguments)`` does what is not timed, and returns the function that is.

    It may also return a pair: a function to call, untimed, before every run, and the timed one.
    """

    def __init__(self, prepare, arguments, cap):
        context = multiprocessing.get_context("spawn")
        self.connection, other_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(other_end, prepare, arguments))
        self.process.start()
        other_end.close()
        self.cap, self.seconds, self.answer = cap, math.inf, None
        self.receive(120)

    def receive(self, patience):
        try:
            if self.connection.poll(patience):
                return self.connection.recv()
        except (EOFError, OSError):
            pass
        return self.stop()

    def take_turn(self):
        if self.process.is_alive():
            self.connection.send(True)
            if reply := self.receive(self.cap):
                self.seconds, self.answer = min(self.seconds, reply[0]), reply[1]

    def stop(self):
        self.process.kill()
        self.process.join()


def race(entries, cap):
    """Run ``{name: (prepare, *arguments)}`` in interleaved rounds. A failure takes for ever."""
    field = {name: Contestant(entry[0], entry[1:], cap) for name, entry in entries.items()}
    try:
        for round_ in range(ROUNDS):
            for contestant in field.values():
                if round_ < 2 or contestant.seconds < 2:
                    contestant.take_turn()
    finally:
        for contestant in field.values():
            contestant.stop()
    return field


def milliseconds(seconds):
    return "fails" if math.isinf(seconds) else f"{float(f'{seconds * 1e3:.3g}'):,.12g}"


def times(ratio):
    return f"{ratio:.1f}x" if ratio < 100 else "-" if math.isinf(ratio) else f"{ratio:,.0f}x"


def print_row(*cells, header=False):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    if header:
        print("|---" + "|--:" * (len(cells) - 1) + "|")


def summary(ratios):
    """Describe the ratios of the cases on which both sides finished."""
    finished = [ratio for ratio in ratios if 0 < ratio < math.inf]
    if not finished:
        return "no case finished"
    return (
        f"{times(statistics.geometric_mean(finished))} by geometric mean over {len(finished)} "
        f"cases, from {times(min(finished))} to {times(max(finished))}"
    )


def machine():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "pyagrum", "pgmpy"))
    processor = names[0] if names else platform.machine()
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {packages}"


class _Copying(io.StringIO):
    """Keeps what is printed, and still shows it at once."""

    def write(self, text):
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def record(main):
    """Run a benchmark, and make what it prints its page of the manual, under its title.

    Only a whole run is kept: with any argument, such as a fresh seed, the page stays as it is.
    """
    module = sys.modules[main.__module__]
    is_whole = not sys.argv[1:]
    if is_whole and SHARED is None:
        sys.exit(WHY)
    compileall.compile_dir(Path(bo.__file__).parent, quiet=1)  # as an install has it
    title, name = module.__doc__.splitlines()[0].rstrip("."), Path(module.__file__).stem
    with contextlib.redirect_stdout(_Copying()) as page:
        print(f"# {title}\n\nWritten by `python -m tests.benchmarks.{name}` on {machine()}.")
        print("[Performance](../performance.md) has the method.\n")
        main()
    if is_whole:
        write_file(PAGES / f"{name}.md", page.getvalue().rstrip() + "\n")
