"""Each analysis, view and format."""

import argparse
import functools
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import bayesnet_odds as bo
from bayesnet_odds.views.tables.export import export
from tests.benchmarks.cases import suite
from tests.benchmarks.harness import milliseconds, print_row, record
from tests.models import sampled

SMALL, LARGE = "child", "andes"
ROWS = {SMALL: 1000, LARGE: 20_000}


def prepare(name, seed, folder):
    """Write a case in every form, and return each feature as (Python call, command's words)."""
    ((_, case),) = suite([name], seed)
    counted = [node.replace(sample_size=100) for node in case.network.nodes]
    case = case.replace(network=bo.Network(counted))
    ((truth, _),) = case.h1.conditions.items()
    path, data = folder / "case.yaml", sampled(case.network, ROWS[name], 0.2)
    rows, result = data[[truth, *list(case.evidence)[:20]]], bo.decompose(case)
    bo.write_case(case, path)
    rows.to_csv(folder / "rows.csv", index=False)
    features = {}
    for kind in ("yaml", "json", "bif", "net", "xdsl"):
        other = folder / f"network.{kind}"
        features[f"write {kind}"] = (
            lambda p=other: bo.write_network(case.network, p),
            ("convert", path, other),
        )
        features[f"read {kind}"] = lambda p=other: bo.read_network(p), ("query", other, truth)
    commands = {"decompose": "explain", "next_evidence": "next", "uncertainty": "sensitivity"}
    for call in (
        "decompose",
        "query",
        "diagnose",
        "shapley",
        "decisive",
        "rank",
        "next_evidence",
        "sensitivity",
        "uncertainty",
    ):
        features[f"`{call}`"] = (
            lambda c=call: getattr(bo, c)(case),
            (commands.get(call, call), path),
        )
    score = "score", path, folder / "rows.csv"
    return features | {
        "strongest order": (
            lambda: bo.decompose(case, order="strongest"),
            ("explain", path, "--order", "strongest"),
        ),
        "`score`": (lambda: bo.score(case, rows), (*score, "-o", "scored.csv")),
        "`validate`": (
            lambda: bo.validate(case, rows, truth),
            ("validate", *score[1:], "--truth", truth),
        ),
        "Markdown": (lambda: export(result, "markdown"), ("explain", path, "-o", "a.md")),
        "`draw`": (lambda: bo.draw(result).render("png"), ("explain", path, "-o", "a.png")),
        "`waterfall`": (
            lambda: bo.waterfall(result).render("png"),
            ("explain", path, "--waterfall", "b.png"),
        ),
        "`report`": (lambda: bo.report(case), ("explain", path, "-o", "a.html")),
        "`check`": (None, ("check", path)),
    }


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=41, help="draws the cases")
    seed = parser.parse_args().seed
    warnings.simplefilter("ignore")
    columns = [f"{name}: {way}, ms" for name in ROWS for way in ("Python", "command")]
    print_row("Feature", *columns, header=True)
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        sets = {
            folder: prepare(name, seed, Path(folder))
            for name, folder in zip(ROWS, (small, large), strict=True)
        }
        for feature, (warm_up, _) in sets[small].items():
            cells = []
            if warm_up:
                warm_up()
            for folder, features in sets.items():
                call, words = features[feature]
                program = [sys.executable, "-m", "bayesnet_odds", *map(str, words)]
                whole = functools.partial(
                    subprocess.run, program, cwd=folder, check=True, capture_output=True
                )
                cells += [milliseconds(timed(call)) if call else "-", milliseconds(timed(whole))]
            print_row(feature, *cells)


if __name__ == "__main__":
    record(main)
