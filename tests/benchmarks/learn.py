"""Learning from a table."""

import argparse
import multiprocessing
import os
import resource
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

import bayesnet_odds as bo
from tests.benchmarks.harness import print_row, record

TARGETS = {
    "heart": "disease",
    "wdbc": "tumour",
    "wine": "cultivar",
    "biopsy": "class",
    "pima": "type",
}


def shared_table(name):
    """Return the complete rows, as logistic regression takes no others."""
    path = Path(os.environ["BAYESNET_ODDS_SHARED"], "data", f"{name}.csv")
    return pd.read_csv(path, na_values="?").dropna(), TARGETS[name]


def log_losses(table, target):
    """Return the five-fold log loss of `learn`, by way of `score`, and of the regression."""
    classes = table[target].astype(str).to_numpy()
    labels, (ours, theirs) = np.unique(classes), np.empty((2, len(table), len(set(classes))))
    features = pd.get_dummies(table.drop(columns=target), dtype=float).to_numpy(float)
    for kept, held in StratifiedKFold(5, shuffle=True, random_state=0).split(table, classes):
        network = bo.learn(table.iloc[kept], target)
        scored = bo.score(bo.Case(network), table.iloc[held], among=target)
        ours[held] = scored[[f"p_{target}={label}" for label in labels]].to_numpy(float)
        scaled = np.nan_to_num(StandardScaler().fit(features[kept]).transform(features))
        regression = LogisticRegression(max_iter=2000).fit(scaled[kept], classes[kept])
        theirs[held] = regression.predict_proba(scaled[held])
    return log_loss(classes, ours), log_loss(classes, theirs)


def compare(tables):
    headings = ("Table", "Rows", "Columns", "`learn`", "Logistic regression", "Ratio")
    print_row(*headings, header=True)
    ratios = []
    for name, (table, target) in tables.items():
        ours, theirs = log_losses(table, target)
        ratios.append(ours / theirs)
        size = f"{len(table):,}", table.shape[1] - 1
        print_row(name, *size, f"{ours:.3f}", f"{theirs:.3f}", f"{ratios[-1]:.2f}")
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}\n")


def large_table(rows):
    """Return 50 normal, 20 lognormal and 30 text columns that overlap, with 5% blanks."""
    rng, columns = np.random.default_rng(0), {}
    ill = rng.integers(0, 2, rows)
    causes = rng.normal(0.3 * ill, 1, (10, rows))
    for place in range(100):
        values = rng.normal(causes[place % 10] + 0.5 * causes[(3 * place + 1) % 10])
        if place < 70:
            values = (values if place < 50 else np.exp(values) + 0.01).round(3)
        else:
            values = np.array(list("abcd"))[np.digitize(values, [-1, 0, 1])]
        columns[f"c{place}"] = pd.Series(values).mask(rng.random(rows) < 0.05)
    return pd.DataFrame(columns).assign(ill=ill)


def _write(rows, path):
    large_table(rows).to_csv(path, index=False)


def _cost(path):
    start = time.process_time()
    bo.learn(path, "ill")
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def scale(sizes):
    print_row("Rows, of 100 columns in CSV", "Seconds", "Peak memory, MiB", header=True)
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, context.Pool(1, maxtasksperchild=1) as pool:
        for rows in sizes:
            pool.apply(_write, (rows, path := Path(folder, "table.csv")))
            seconds, memory = pool.apply(_cost, (path,))
            print_row(f"{rows:,}", f"{seconds:.1f}", f"{memory:,.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="CSV:TARGET", help="only these tables")
    named = [text.rsplit(":", 1) for text in parser.parse_args().tables]
    warnings.simplefilter("ignore", bo.DataWarning)
    if named:
        compare({Path(path).stem: (pd.read_csv(path), target) for path, target in named})
    else:
        compare({name: shared_table(name) for name in TARGETS})
        compare({"digits": (datasets.load_digits(as_frame=True).frame, "target")})
        scale([25_000, 50_000, 100_000])


if __name__ == "__main__":
    record(main)
