"""Auditing a model."""

import argparse
import time

import numpy as np
import pandas as pd

import bayesnet_odds as bo
from tests.audited import SETTINGS, findings_to_copy, heart, naive_bayes, table
from tests.benchmarks.harness import print_row, record
from tests.shared import SHARED


def rates(case, tables, **options):
    """Return the shares of tables with false alarms, and with the copy first and below 0.05."""
    found = []
    for seed in range(tables):
        right = bo.audit(case, table(case, seed=seed, **options))
        pair = findings_to_copy(case, seed) if case.evidence else ("E0", "E1")
        worst = bo.audit(case, table(case, seed=seed, copied=0.3, pair=pair, **options)).pairs[0]
        is_first = {worst.a, worst.b} == set(pair)
        alarms = bool(right.failed_pairs), bool(right.failed_pairs or right.failed_tables)
        found.append([*alarms, is_first, is_first and worst.p_value < 0.05])
    return [f"{share:.1%}" for share in np.mean(found, axis=0)]


def seconds(case, data):
    start = time.process_time()
    bo.audit(case, data)
    return f"{time.process_time() - start:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    tables = parser.parse_args().tables
    names = ("alarm", "hepar2") if SHARED else ()
    suite = {name: bo.read_case(SHARED / "cases" / "suite" / f"{name}.yaml") for name in names}
    headings = "A pair fails", "A pair or a table fails", "The copy is first", "And it fails"
    print_row(f"{tables} tables of 500 rows", *headings, header=True)
    for name, (model, options) in SETTINGS.items():
        print_row(name, *rates(model(), tables, **options))
    for name, case in suite.items():
        print_row(name, *rates(case, tables))
    print()
    print_row("Seconds for 10,000 rows", "Whole", "20% blanks", "No labels", header=True)
    for name, case in {**suite, "100 findings of three states": naive_bayes(100, states=3)}.items():
        ways = {}, {"blanks": 0.2}, {"hidden": case.h1.conditions}
        print_row(name, *[seconds(case, table(case, 10_000, **way)) for way in ways])
    if SHARED:
        data = pd.read_csv(SHARED / "data" / "heart.csv", na_values="?")
        worst = bo.audit(heart(data), data).pairs[0]
        print(f"\nOn heart, with naive Bayes: {worst.a} with {worst.b}, p = {worst.p_value:.1g}")


if __name__ == "__main__":
    record(main)
