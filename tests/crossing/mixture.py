"""A random case that mixes forms of the language, beside its law in plain Python.

No answer here shares code with the package. A world is a dictionary of every discrete node and of
every unknown number, whose integral is a sum over Gauss-Legendre points.
"""

import json
import math
import random

import numpy as np

import bayesnet_odds as bo

YES_NO = ("yes", "no")
GRADES = ("high", "low", "none")


def normal(x, mean, sd):
    return math.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi))


def beta_points(a, b, count):
    """Points and weights that average a polynomial over Beta(a, b), for whole a and b."""
    points, weights = np.polynomial.legendre.leggauss(count)
    points = (points + 1) / 2
    weights = weights * points ** (a - 1) * (1 - points) ** (b - 1)
    return dict(zip(points.tolist(), (weights / weights.sum()).tolist(), strict=True))


def holds(event, world):
    if "not" in event:
        return not holds(event["not"], world)
    return all(world[node] in states for node, states in event.items())


class Mixture:
    """A case file's `document`, and the answers to questions about it.

    H has three states and G has two. Each of the `forms` is a function that changes the case, or
    adds nodes below H and an earlier yes/no node, with findings on some.
    """

    def __init__(self, forms, seed=0):
        self.recipe, self.forms = (forms, seed), tuple([form.__name__ for form in forms])
        self.rng = random.Random(f"{self.forms} {seed}")
        self.nodes, self.constants, self.templates = {}, {}, {}
        self.evidence, self.given, self.keys = {}, {}, {}
        self.h1, self.h2, self.odds = {"H": ["a"]}, None, None
        self.laws, self.densities, self.states, self.sources, self.cuts = {}, [], {}, [], {}
        prior = {"a": 0.2, "b": 0.3, "c": 0.5}
        self.add("H", lambda w: prior, list(prior), states=list(prior), table=prior)
        self.add_yes_no("G", lambda w: 0.4, table=0.4)
        self.add_finding("Spare", "G")
        del self.evidence["Spare"]
        for form in forms:
            form(self, self.rng.choice(self.sources))
        self.worlds = [({}, 1.0)]
        for name, law in self.laws.items():
            self.worlds = [
                (world | {name: value}, mass * p)
                for world, mass in self.worlds
                for value, p in law(world).items()
                if p
            ]

    def numbers(self, count):
        return [self.rng.randint(8, 92) / 100 for _ in range(count)]

    def add(self, name, law, values, **written):
        self.laws[name], self.states[name] = law, list(values)
        if written:
            self.nodes[name] = written

    def add_yes_no(self, name, chance, **written):
        self.add(name, lambda w: {"yes": chance(w), "no": 1 - chance(w)}, YES_NO, **written)
        self.sources.append(name)

    def add_finding(self, name, source, chance=None, **written):
        """Add a yes/no node below H and `source`, by default with a plain table, and observe it."""
        if not chance:
            p, q, r = self.numbers(3)
            written["table"] = {f"H=a, {source}=yes": p, "H=a": q, "else": r}

            def chance(w):
                return (p if w[source] == "yes" else q) if w["H"] == "a" else r

        self.add_yes_no(name, chance, parents=["H", source], **written)
        self.evidence[name] = self.rng.choice(YES_NO)

    def add_graded(self, name, source, **written):
        rows = {"yes": [0.5, 0.3, 0.2], "no": [0.1, 0.3, 0.6], "a": [0.7, 0.05, 0.25]}
        table = {"H=a": rows["a"]} | {f"H=b|c, {source}={s}": rows[s] for s in YES_NO}

        def law(w):
            return dict(zip(GRADES, rows["a" if w["H"] == "a" else w[source]], strict=True))

        self.add(name, law, GRADES, states=GRADES, parents=["H", source], table=table, **written)

    def add_reading(self, name, reading, density, **written):
        self.nodes[name], self.evidence[name] = written, reading
        self.densities.append(lambda w, seen: density(w, seen[name]) if name in seen else 1)

    def rate(self):
        """Return the name of the one counted constant that many forms share."""
        self.constants["rate"] = {"counts": {"yes": 1, "no": 2}}
        points = beta_points(2, 3, 7)
        self.laws.setdefault("rate", lambda w: points)
        return "rate"

    @property
    def document(self):
        parts = {"constants": self.constants, "templates": self.templates, "nodes": self.nodes}
        parts |= {"h1": self.h1, "h2": self.h2, "given": self.given, "evidence": self.evidence}
        return {key: part for key, part in (parts | self.keys).items() if part}

    def case(self, path):
        self.folder = path.parent
        path.write_text(json.dumps(self.document))
        return bo.read_case(path)

    def rows(self, count, blanks=0.2):
        """Draw rows in which H and the observable nodes are filled in, but for some blanks."""
        nodes = self.nodes | {"H": self.nodes["H"] | {"table": [0.2, 0.3, 0.5]}}
        path = self.folder / "whole.json"
        path.write_text(json.dumps(self.document | {"nodes": nodes}))
        drawn = bo.simulate(bo.read_network(path), count).drop(columns="Bias", errors="ignore")
        is_blank = np.random.default_rng(0).random(drawn.shape) < blanks
        return drawn.mask(is_blank).assign(H=drawn["H"])

    @property
    def sides(self):
        return self.h1, self.h2 or {"not": self.h1}

    def mass(self, findings, *events):
        """P(findings, events) under the network's own prior."""
        total, discrete = (
            0,
            {n: self.weights(n, f) for n, f in findings.items() if n in self.states},
        )
        for world, mass in self.worlds:
            for name, weights in discrete.items():
                mass *= weights.get(world[name], 0)
            if mass and all(holds(event, world) for event in events):
                total += mass * math.prod(density(world, findings) for density in self.densities)
        return total

    def weights(self, name, finding):
        if name in self.cuts and isinstance(finding, float):
            finding = self.states[name][sum(finding >= cut for cut in self.cuts[name])]
        if isinstance(finding, dict):
            return finding
        return dict.fromkeys(finding if isinstance(finding, list) else [finding], 1)

    def under(self, side, findings, *events, given=None):
        """P(findings, events | given, side)."""
        given = self.given if given is None else given
        return self.mass(given | findings, side, *events) / self.mass(given, side)

    def weight(self, findings, given=None):
        top, bottom = (self.under(side, findings, given=given) for side in self.sides)
        return math.log10(top / bottom) if top and bottom else math.inf if top else -math.inf

    def chance(self, findings, *events):
        """P(findings, events | given), at any stated prior odds."""
        if self.odds is None:
            return self.mass(self.given | findings, *events) / self.mass(self.given)
        top, bottom = (self.under(side, findings, *events) for side in self.sides)
        return (self.odds * top + bottom) / (self.odds + 1)

    def posterior(self, *events):
        return self.chance(self.evidence, *events) / self.chance(self.evidence)
