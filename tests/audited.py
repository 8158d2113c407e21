"""Models, and tables drawn from them, on which an audit is judged."""

import numpy as np

import bayesnet_odds as bo


def naive_bayes(findings=8, low=0.2, high=0.8, states=2, seed=0):
    """Findings E0, E1, ... whose first state has a chance between two ends under each side."""
    rng, nodes = np.random.default_rng(seed), [bo.Node("H", table=0.4)]
    for i in range(findings):
        first = rng.uniform(low, high, (2, 1))
        table = np.hstack([first, (1 - first) * rng.dirichlet([3] * (states - 1), 2)])
        names = ["yes", "no"] if states == 2 else list("abcdefghij"[:states])
        nodes.append(bo.Node(f"E{i}", names, parents="H", table=table))
    return bo.Case(bo.Network(nodes), "H=yes")


def measured():
    """Measurements of several families, of which three are linked, beside two discrete findings."""
    rows = {
        "E0": ([], "normal(1, 1)", "normal(0, 1.5)"),
        "E1": ([], "normal(2, 2)", "normal(0, 1)"),
        "Linked": (["E0"], "normal(1 + 0.8 * E0, 0.5)", "normal(0.5 * E0, 1)"),
        "Logged": (["Linked"], "lognormal(0.5 * Linked, 1)", "lognormal(0.3 * Linked, 0.5)"),
        "Count": ([], "poisson(1.5)", "poisson(0.2)"),
        "Wait": ([], "gamma(2, 1)", "exponential(1)"),
    }
    nodes = [
        bo.Node(name, parents=["H", *above], measurement={"H=yes": first, "else": second})
        for name, (above, first, second) in rows.items()
    ]
    signs = [bo.Node(name, parents="H", table=[[0.7, 0.3], [0.1, 0.9]]) for name in "AB"]
    return bo.Case(bo.Network([bo.Node("H", table=0.4), *nodes, *signs]), "H=yes")


def shared_source():
    """Naive Bayes, and three more findings that come through Source."""
    source = bo.Node("Source", parents="H", table=[[0.8, 0.2], [0.2, 0.8]])
    papers = [bo.Node(name, parents="Source", table=[[0.9, 0.1], [0.1, 0.9]]) for name in "ABC"]
    return bo.Case(bo.Network([*naive_bayes(5).network.nodes, source, *papers]), "H=yes")


def heart(data):
    """Return naive Bayes, with a normal measurement for each column of many values."""
    nodes = [bo.Node("disease", role="hypothesis")]
    for name, column in data.drop(columns="disease").items():
        states = [f"{value:g}" for value in sorted(column.dropna().unique())]
        kind = {"measurement": "normal(0, 1)"} if len(states) > 5 else {"states": states}
        nodes.append(bo.Node(name, parents="disease", **kind))
    return bo.fit(nodes, data)


def table(case, rows=500, seed=0, blanks=0.0, hidden=(), copied=0.0, pair=("E0", "E1")):
    """Draw a table, in a share of whose rows the second of a pair has `copied` the first."""
    data, rng = bo.simulate(case.network, rows, seed=seed), np.random.default_rng([seed, 1])
    if copied:
        data[pair[1]] = data[pair[1]].mask(rng.random(rows) < copied, data[pair[0]])
    data = data.drop(columns=list(hidden))
    return data.mask(rng.random(data.shape) < blanks) if blanks else data


def findings_to_copy(case, seed):
    """Draw two of a case's findings that have the same states."""
    states = {name: case.network.states(name) for name in case.evidence}
    pairs = [(a, b) for a in states for b in states if a != b and states[a] == states[b]]
    return pairs[np.random.default_rng([seed, 2]).integers(len(pairs))]


SETTINGS = {
    "naive Bayes": (naive_bayes, {}),
    "five states each": (lambda: naive_bayes(states=5), {}),
    "sparse cells": (lambda: naive_bayes(12, 0.005, 0.08), {}),
    "measurements": (measured, {}),
    "20% blanks": (naive_bayes, {"blanks": 0.2}),
    "measurements, 20% blanks": (measured, {"blanks": 0.2}),
    "a hidden source": (shared_source, {"hidden": ["Source"]}),
    "no column for the hypothesis": (naive_bayes, {"hidden": ["H"]}),
}
