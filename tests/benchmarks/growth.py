"""Growth with the findings and the rows."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import bayesnet_odds as bo
from bayesnet_odds.engine.planning.cache import PLANS
from tests.benchmarks.harness import milliseconds, print_row, record

FINDINGS, ROWS = 15, 2000
SIZES = {"Usual": (1, 1), "10 × findings": (10, 1), "10 × rows": (1, 10)}
ON_ROWS = ("learn", "cross_validate", "fit", "audit", "mend", "simulate", "score", "validate")


def clinic(findings, rng):
    """Three diseases, and a chain of hidden signs that each have three tests and two readings."""
    diseases = ["flu", "cold", "none"]
    nodes = [bo.Node("Ill", states=diseases, table=[0.2, 0.3, 0.5], role="hypothesis")]

    def table(name, parents, **more):
        shape = [3 if parent == "Ill" else 2 for parent in parents]
        return bo.Node(name, parents=parents, table=rng.dirichlet([2, 2], shape), **more)

    def reading(name, parents, slope=""):
        rows = {f"{parents[0]}={s}": f"normal({rng.normal():.2f}{slope}, 1)" for s in ("yes", "no")}
        return bo.Node(name, parents=parents, measurement=rows, cost=0.1)

    for k in range(findings // 5):
        sign = f"Sign{k}"
        nodes += [
            table(sign, ["Ill", f"Sign{k - 1}"] if k else ["Ill"]),
            table(f"A{k}", [sign], cost=0.1),
            table(f"B{k}", [sign, "Ill"], cost=0.1),
            table(f"C{k}", [f"A{k}", "Ill"], cost=0.1),
            reading(f"M{k}", [sign]),
            reading(f"L{k}", [sign, f"M{k}"], f" + 0.5 * M{k}"),
        ]
    return bo.Network(nodes)


def prepare(findings, rows, seed, folder):
    """Write a case and its data, and return each feature as (Python call, command's words)."""
    rng = np.random.default_rng(seed)
    network = clinic(findings, rng)
    data = bo.simulate(network, rows, seed=seed)
    tests = [name for name in network if name[0] in "ABCML"]
    actions = {"treat": -3, "wait": {"Ill=flu": -10, "else": 0}}
    whole = bo.Case(network, "Ill=flu", evidence=data[tests].iloc[0].to_dict(), actions=actions)
    half = whole.replace(evidence={name: whole.evidence[name] for name in tests[::2]})
    bare, planned = bo.Case(network), tests[1::2]
    data[tests] = data[tests].mask(rng.random((rows, len(tests))) < 0.1)
    seen = data[["Ill", *tests]]
    copied = seen.assign(B0=seen["A0"])  # which gives `mend` something to do
    for name, case in {"whole": whole, "half": half, "bare": bare}.items():
        bo.write_case(case, folder / f"{name}.yaml")
    for name, frame in {"all": data, "seen": seen, "copied": copied}.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    scored = "bare.yaml seen.csv --among Ill"
    return {
        "learn": (lambda: bo.learn(seen, "Ill"), None),
        "cross_validate": (
            lambda: bo.cross_validate(seen, "Ill"),
            "learn seen.csv --target Ill -o out.yaml",
        ),
        "fit": (lambda: bo.fit(network, data), "fit bare.yaml all.csv -o out.yaml"),
        "audit": (lambda: bo.audit(whole, seen), "audit whole.yaml seen.csv"),
        "mend": (lambda: bo.mend(whole, copied), "audit whole.yaml copied.csv -o out.yaml"),
        "simulate": (lambda: bo.simulate(half, rows), f"simulate half.yaml --rows {rows} -o a.csv"),
        "score": (lambda: bo.score(bare, seen, among="Ill"), f"score {scored} -o a.csv"),
        "validate": (
            lambda: bo.validate(bare, seen, "Ill", among="Ill"),
            f"validate {scored} --truth Ill",
        ),
        "query": (lambda: bo.query(half), "query half.yaml"),
        "explanations": (lambda: bo.explanations(whole), "explanations whole.yaml"),
        "decide": (lambda: bo.decide(whole), "decide whole.yaml"),
        "next_evidence": (lambda: bo.next_evidence(half), "next half.yaml"),
        "preassess": (
            lambda: bo.preassess(half, planned),
            f"preassess half.yaml {' '.join(planned)}",
        ),
        "sensitivity": (lambda: bo.sensitivity(whole), "sensitivity whole.yaml"),
        "report": (lambda: bo.report(whole), "explain whole.yaml -o out.html"),
        "statement": (
            lambda: bo.statement(whole, folder / "out.docx"),
            "explain whole.yaml -o out.docx",
        ),
    }


def in_python(call):
    PLANS.clear()
    start = time.process_time()
    call()
    return time.process_time() - start


def as_command(words, folder):
    program = [sys.executable, "-m", "bayesnet_odds", *words.split()]
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(program, cwd=folder, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these features")
    parser.add_argument("--seed", type=int, default=7, help="draws the model and its data")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"Processor time in ms. The usual size is {FINDINGS} findings and {ROWS:,} rows.\n")
    columns = [f"{way}: {size.lower()}" for way in ("Python", "Command") for size in SIZES]
    print_row("Feature", *columns, header=True)
    with tempfile.TemporaryDirectory() as root:
        inputs = {}
        for findings, rows in SIZES.values():
            (folder := Path(root, f"{findings}_{rows}")).mkdir()
            inputs[folder] = prepare(findings * FINDINGS, rows * ROWS, options.seed, folder)
        usual = next(iter(inputs.values()))
        for name in options.names or usual:
            usual[name][0]()  # to import what it needs
            python, commands = ["-"] * len(SIZES), ["-"] * len(SIZES)
            for place, folder in enumerate(list(inputs)[: 3 if name in ON_ROWS else 2]):
                call, words = inputs[folder][name]
                python[place] = milliseconds(in_python(call))
                if words:
                    commands[place] = milliseconds(as_command(words, folder))
            print_row(f"`{name}`", *python, *commands)


if __name__ == "__main__":
    record(main)
