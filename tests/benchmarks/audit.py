"""How often an audit raises a false alarm, how often it finds a copied finding, and its speed.

Run as ``python -m tests.benchmarks.audit [TABLES]``.
"""

import sys
import time

import numpy as np
import pandas as pd

import bayesnet_odds as bo
from tests.audited import SETTINGS, naive_bayes, table
from tests.shared import SHARED


def rates(case, tables, has_copy=True, **options):
    """Return the share of tables with a false pair, any false alarm, and the copy first."""
    found = []
    for seed in range(tables):
        right = bo.audit(case, table(case, seed=seed, **options))
        found.append([bool(right.failed_pairs), bool(right.failed_pairs or right.failed_tables)])
        if has_copy:
            worst = bo.audit(case, table(case, seed=seed, copied=0.3, **options)).failed_pairs[:1]
            found[-1].append([(pair.a, pair.b) for pair in worst] == [("E0", "E1")])
    return " | ".join([f"{share:.1%}" for share in np.mean(found, axis=0)])


def seconds(case, data):
    start = time.process_time()
    bo.audit(case, data)
    return f"{time.process_time() - start:.1f}"


def main(tables=200):
    names = ("alarm", "hepar2") if SHARED else ()
    suite = {name: bo.read_case(SHARED / "cases" / "suite" / f"{name}.yaml") for name in names}
    print(f"| {tables} tables of 500 rows | A false pair | Or a false table | The copy is first |")
    print("|---|--:|--:|--:|")
    for name, (model, options) in SETTINGS.items():
        print(f"| {name} | {rates(model(), tables, **options)} |", flush=True)
    for name, case in suite.items():
        print(f"| {name} | {rates(case, tables, has_copy=False)} | |", flush=True)
    print("\n| Seconds for 10,000 rows | Whole | 20% blanks | No column for the hypothesis |")
    print("|---|--:|--:|--:|")
    for name, case in {**suite, "100 findings of three states": naive_bayes(100, states=3)}.items():
        ways = {}, {"blanks": 0.2}, {"hidden": case.h1.conditions}
        times = [seconds(case, table(case, 10_000, **way)) for way in ways]
        print(f"| {name} | {' | '.join(times)} |", flush=True)
    if SHARED:
        data = pd.read_csv(SHARED / "data" / "heart.csv", na_values="?")
        worst = bo.audit(heart(data), data).pairs[0]
        print(f"\nOn heart, with naive Bayes: {worst.a} with {worst.b}, p = {worst.p_value:.1g}")


def heart(data):
    """Return naive Bayes, with a normal measurement for each column of many values."""
    nodes = [bo.Node("disease", role="hypothesis")]
    for name, column in data.drop(columns="disease").items():
        states = [f"{value:g}" for value in sorted(column.dropna().unique())]
        kind = {"measurement": "normal(0, 1)"} if len(states) > 5 else {"states": states}
        nodes.append(bo.Node(name, parents="disease", **kind))
    return bo.fit(nodes, data)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
