"""Diagnostic networks in the shape of QMR, and their answers from a plain sum in NumPy."""

import random
from dataclasses import dataclass

import numpy as np

import bayesnet_odds as bo


@dataclass
class Clinic:
    """Diseases with their priors, and findings with a leak and a strength for each cause."""

    priors: dict
    leaks: dict
    strengths: dict

    @classmethod
    def drawn(cls, diseases, findings, causes, seed=0):
        """Draw a clinic whose findings each have a number of causes in the range `causes`."""
        rng = random.Random(seed)
        priors = {f"D{i}": 10 ** rng.uniform(-3.5, -1.7) for i in range(diseases)}
        leaks = {f"F{i}": 10 ** rng.uniform(-4, -2) for i in range(findings)}
        levels, names = [0.025, 0.2, 0.5, 0.8, 0.985], list(priors)
        strengths = {
            finding: {d: rng.choice(levels) for d in rng.sample(names, rng.randint(*causes))}
            for finding in leaks
        }
        return cls(priors, leaks, strengths)

    @classmethod
    def of(cls, network):
        """Read the numbers of a network, as they were written."""
        priors = {node.name: node.table[0] for node in network.nodes if not node.parents}
        rows = {node.name: node.written for node in network.nodes if node.parents}
        strengths = {
            finding: {key.split("=")[0]: float(p) for key, p in row.items() if key != "leak"}
            for finding, row in rows.items()
        }
        return cls(
            priors, {finding: float(row["leak"]) for finding, row in rows.items()}, strengths
        )

    def network(self):
        nodes = [bo.Node(name, table=p, role="hypothesis") for name, p in self.priors.items()]
        for name, causes in self.strengths.items():
            rows = {f"{cause}=yes": p for cause, p in causes.items()} | {"leak": self.leaks[name]}
            nodes.append(bo.Node(name, parents=list(causes), noisy_or=rows, role="evidence"))
        return bo.Network(nodes)

    def patient(self, present, absent, seed=0):
        """Draw findings in any order. Those present have a cause among the first three diseases."""
        rng = random.Random(seed)
        typical = [f for f, causes in self.strengths.items() if causes.keys() & {"D0", "D1", "D2"}]
        findings = dict.fromkeys(rng.sample(typical, present), "yes")
        findings |= dict.fromkeys(rng.sample(sorted(self.leaks.keys() - findings), absent), "no")
        return dict(rng.sample(list(findings.items()), len(findings)))

    def plain_sum(self, findings, having=None):
        """Return P(findings), jointly with any one disease, adding only positive numbers.

        There is one axis for each finding that is present: is it explained yet?
        """
        present = [name for name, state in findings.items() if state == "yes"]
        absent = [name for name, state in findings.items() if state == "no"]
        total = np.array(np.prod([1 - self.leaks[name] for name in absent]))
        for name in present:
            total = np.multiply.outer(total, [1 - self.leaks[name], self.leaks[name]])
        for disease, prior in self.priors.items():
            spared = np.prod([1 - self.strengths[name].get(disease, 0) for name in absent])
            ill = np.asarray(total * (prior * spared))
            for axis, name in enumerate(present):
                if strength := self.strengths[name].get(disease):
                    sides = ill.reshape(2**axis, 2, -1)
                    sides[:, 1] += strength * sides[:, 0]
                    sides[:, 0] *= 1 - strength
            if disease != having:
                ill += total * (1 - prior)
            total = ill
        return float(total.flat[-1])
