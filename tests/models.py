"""Small networks that many tests share, and families that grow to any size."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import bayesnet_odds as bo

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"


def burglary():
    return bo.read_case(EXAMPLES / "burglary.yaml")


def illness(prior=(0.05, 0.15, 0.8)):
    return bo.Network(
        [
            bo.Node("Illness", ["flu", "cold", "none"], table=prior),
            bo.Node("Fever", parents=["Illness"], table=[[0.9, 0.1], [0.3, 0.7], [0.01, 0.99]]),
            bo.Node("Cough", parents=["Illness"], table=[[0.8, 0.2], [0.7, 0.3], [0.05, 0.95]]),
        ]
    )


def every_kind():
    """A case with one node of each kind, a constant and a sample size."""
    level = {"H=yes, Other=yes": "normal(2, 1)", "else": "normal(0, 2)"}
    nodes = [
        bo.Node("H", table=0.2),
        bo.Node("Other", table="slip", sample_size=40),
        bo.Node(
            "Sign",
            parents=["H", "Other"],
            noisy_or={"H=yes": 0.7, "Other=yes": 0.5, "leak": "slip"},
        ),
        bo.Node("Tip", parents="H", likelihood={"H=yes": 4, "else": "slip"}),
        bo.Node("Level", parents=["H", "Other"], measurement=level),
        bo.Node("Rate", parents="H", parameter={"H=yes": "beta(2, 2)", "else": 0.3}),
        bo.Node("Count", parents="Rate", measurement="binomial(20, Rate)"),
        bo.Node("Spare", parents="Other", table={"Other=yes": 0.9, "else": 0.2}),
    ]
    evidence = {"Sign": "yes", "Tip": "yes", "Level": 1.5, "Count": 11}
    return bo.Case(bo.Network(nodes, {"slip": "5%"}), "H=yes", evidence=evidence)


def star(rows, prior=0.3, **more):
    """One finding for each (P(yes | H), P(yes | not H))."""
    leaves = [
        bo.Node(f"E{i}", parents=["H"], table={"H=yes": top, "else": bottom})
        for i, (top, bottom) in enumerate(rows)
    ]
    network = bo.Network([bo.Node("H", table=prior), *leaves])
    return bo.Case(network, "H=yes", evidence={leaf.name: "yes" for leaf in leaves}, **more)


def hidden_chain(length):
    step, seen = [[0.9, 0.1], [0.2, 0.8]], [[0.6, 0.4], [0.3, 0.7]]
    nodes = [bo.Node("X0", table=0.3)]
    nodes += [bo.Node(f"X{i}", parents=[f"X{i - 1}"], table=step) for i in range(1, length)]
    nodes += [bo.Node(f"E{i}", parents=[f"X{i}"], table=seen) for i in range(length)]
    return bo.Case(bo.Network(nodes), "X0=yes", evidence={f"E{i}": "yes" for i in range(length)})


def sampled(network, count, blanks=0.0, seed=0):
    """Draw a frame of cases, with a share of the cells blank."""
    rng, drawn = np.random.default_rng(seed), {}
    for name in nx.topological_sort(network.graph):
        node = network[name]
        rows = node.table[tuple(drawn[parent] for parent in node.parents)]
        below = rows.cumsum(axis=-1)[..., :-1]
        drawn[name] = (rng.random((count, 1)) >= below).sum(axis=1)
    codes = {name: np.where(rng.random(count) < blanks, -1, drawn[name]) for name in network}
    return pd.DataFrame(
        {n: pd.Categorical.from_codes(codes[n], network[n].states) for n in network}
    )


def grid(side, evenness=0.3):
    """A square of nodes, each a child of those above and to the left, seen along its far edge."""
    rng = np.random.default_rng(side)
    nodes = []
    for i, j in np.ndindex(side, side):
        parents = [f"{a}_{b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
        table = rng.dirichlet([evenness] * 2, size=(2,) * len(parents))
        nodes.append(bo.Node(f"{i}_{j}", parents=parents, table=table))
    evidence = {f"{side - 1}_{j}": "yes" for j in range(side)}
    return bo.Case(bo.Network(nodes), f"{side - 2}_0=yes", evidence=evidence)


HOSTILE = [
    '<script>"x"</script>',
    "*a* _b_ `c` ~~d~~",
    "[a](b) ![c](d) [red]",
    "a|b \\N \\",
    "n:p {x} $y$ R&D",
    "# - 1. > x",
    "שלום 😀",
]


def hostile(name):
    """A case that uses one piece of text as a title, a name, a state and a label."""
    nodes = [
        bo.Node("H", {"yes": name, "no": None}, table=0.5, label=name),
        bo.Node(name, [name, "other"], parents=["H"], table=[[0.9, 0.1], [0.1, 0.9]]),
    ]
    return bo.Case(bo.Network(nodes), "H=yes", evidence={name: name}, title=name)
