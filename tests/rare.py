"""Cases that are hard on a sampler, each small enough to have an exact answer."""

import numpy as np

import bayesnet_odds as bo
from tests.models import grid


def lab_error(side=6, rate=1e-6):
    """A match that only a lab error explains under H2, beside a grid that it does not touch."""
    field = grid(side, 1)
    table = {"Source=yes": 0.99, "Source=no, LabError=yes": 1, "else": 1e-9}
    nodes = [
        bo.Node("Source", table=0.5),
        bo.Node("LabError", table=rate),
        bo.Node("Match", parents=["Source", "LabError"], table=table),
    ]
    network = bo.Network([*field.network.nodes, *nodes])
    return bo.Case(network, "Source=yes", evidence={**field.evidence, "Match": "yes"})


def common_fault(side=6, faults=1, rate=1e-6):
    """Each of some rare faults, set off in the grid, would explain many improbable alarms."""
    field = grid(side, 1)
    nodes, evidence = list(field.network.nodes), {}
    for f in range(faults):
        table = [[rate, 1 - rate], [rate / 9, 1 - rate / 9]]
        nodes.append(bo.Node(f"Fault{f}", parents=[f"{f}_{f}"], table=table))
    for j in range(side):
        causes, cell = (
            [f"Fault{f}" for f in range(faults) if f == 0 or j % faults != f],
            f"{side - 1}_{j}",
        )
        chance = np.full((2,) * (len(causes) + 1), 0.9)
        chance[(1,) * len(causes)] = 3 * rate ** (1 / side), rate ** (1 / side) / 3
        table = np.stack([chance, 1 - chance], axis=-1)
        nodes.append(bo.Node(f"Alarm{j}", parents=[*causes, cell], table=table))
        evidence[f"Alarm{j}"] = "yes"
    return bo.Case(bo.Network(nodes), field.h1, evidence=evidence)


def redundant(side=6, count=40):
    """Many reports of one rare event, which the grid's far corner makes more probable."""
    field, corner = grid(side, 1), f"{side - 1}_{side - 1}"
    event = bo.Node("Event", parents=[corner], table={f"{corner}=yes": 1e-7, "else": 1e-9})
    table = {"Event=yes": 0.9, "else": 0.4}
    reports = [bo.Node(f"Report{i}", parents=["Event"], table=table) for i in range(count)]
    evidence = dict.fromkeys([*field.evidence][:-1] + [node.name for node in reports], "yes")
    network = bo.Network([*field.network.nodes, event, *reports])
    return bo.Case(network, field.h1, evidence=evidence)


def diagnosis(causes=12, findings=12):
    """Rare causes, of which several are needed to explain all the findings."""
    rng = np.random.default_rng(causes)
    nodes = [bo.Node(f"Cause{i}", table=10.0 ** -rng.integers(1, 6)) for i in range(causes)]
    chance = 1 - (1 - 1e-4) * np.einsum("a,b,c->abc", *[[0.2, 1]] * 3)
    for j in range(findings):
        parents = [f"Cause{i}" for i in rng.choice(causes, 3, replace=False)]
        nodes.append(bo.Node(f"Sign{j}", parents=parents, table=np.stack([chance, 1 - chance], -1)))
    evidence = {f"Sign{j}": "yes" for j in range(findings)}
    return bo.Case(bo.Network(nodes), "Cause0=yes", evidence=evidence)


CASES = {
    "mild grid": lambda: grid(7, 1),
    "nearly deterministic grid": lambda: grid(7, 0.1),
    "lab error beside a grid": lab_error,
    "rare fault within a grid": common_fault,
    "three rare faults": lambda: common_fault(faults=3),
    "40 reports of a rare event": redundant,
    "rare causes of 12 signs": diagnosis,
}


def coverage(case, seeds, samples):
    """Return the errors of the totals and of the steps, in standard errors, where not refused.

    A budget of one byte rules out exact inference, and leaves the sampler its loosest bound.
    """
    exact, totals, steps = bo.decompose(case), [], []
    for seed in range(seeds):
        try:
            found = bo.decompose(case, samples=samples, seed=seed, memory=1)
        except bo.CaseError as error:
            if "too few" not in str(error):
                raise
            continue
        pairs = zip((found, *found.steps), (exact, *exact.steps), strict=True)
        total, *rest = [abs(a.weight - b.weight) / a.standard_error for a, b in pairs]
        totals.append(total)
        steps += rest
    return np.array(totals), np.array(steps)
