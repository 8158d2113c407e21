"""Random cases, and their answers from the full joint table in exact fractions.

Nothing here shares code with the package: a world is a dictionary, and a probability is a sum.
"""

import itertools
import math
import random
from dataclasses import dataclass, field
from fractions import Fraction

import pytest

import bayesnet_odds as bo


def close(value):
    """Match a weight, or several; the package says None where floats say NaN."""
    if isinstance(value, list | tuple):
        value = [None if item != item else item for item in value]
    return pytest.approx(value, abs=1e-9)


def relative(value):
    return pytest.approx(float(value), rel=1e-9, abs=1e-300)


def log10(value):
    return math.log10(value.numerator) - math.log10(value.denominator) if value else -math.inf


def holds(event, world):
    if "not" in event:
        return not holds(event["not"], world)
    return all(world[node] in states for node, states in event.items())


def likelihood(finding, state):
    if isinstance(finding, dict):
        return Fraction(finding[state])
    return int(state == finding if isinstance(finding, str) else state in finding)


@dataclass
class Puzzle:
    states: dict
    parents: dict
    rows: dict  # node -> parents' states -> probabilities
    h1: dict = None
    h2: dict = None
    given: dict = field(default_factory=dict)
    evidence: dict = field(default_factory=dict)
    groups: dict = field(default_factory=dict)

    def __post_init__(self):
        self.worlds = []
        for values in itertools.product(*self.states.values()):
            world = dict(zip(self.states, values, strict=True))
            entries = (
                self.rows[node][tuple(world[p] for p in self.parents[node])][
                    states.index(world[node])
                ]
                for node, states in self.states.items()
            )
            if mass := math.prod(entries):
                self.worlds.append((world, mass))

    @property
    def rival(self):
        return self.h2 or {"not": self.h1}

    @property
    def steps(self):
        step_of = {node: name for name, nodes in self.groups.items() for node in nodes}
        steps = {}
        for node in self.evidence:
            steps.setdefault(step_of.get(node, node), []).append(node)
        return steps

    def mass(self, nodes, *events):
        """P(the findings on these nodes, the events)."""
        findings = {**self.given, **self.evidence}
        return sum(
            (
                mass * math.prod(likelihood(findings[node], world[node]) for node in nodes)
                for world, mass in self.worlds
                if all(holds(event, world) for event in events)
            ),
            Fraction(0),
        )

    def after(self, steps, *events):
        """P(given, these steps, the events)."""
        return self.mass([*self.given, *(n for step in steps for n in self.steps[step])], *events)

    def weight(self, steps):
        """The weight of a set of steps; NaN if it rules out both hypotheses."""
        h1, h2 = (log10(self.after(steps, h) / self.after([], h)) for h in (self.h1, self.rival))
        return h1 - h2

    @property
    def is_possible(self):
        sides = (self.h1, self.rival)
        return all(self.after([], h) for h in sides) and any(
            self.after(self.steps, h) for h in sides
        )

    def network(self):
        nodes = []
        for name, states in self.states.items():
            rows = {
                ", ".join(map("{}={}".format, self.parents[name], key)): [float(p) for p in row]
                for key, row in self.rows[name].items()
            }
            nodes.append(
                bo.Node(name, states, parents=self.parents[name], table=rows.get("", rows))
            )
        return bo.Network(nodes[::-1])

    def case(self, **more):
        parts = {"given": self.given, "evidence": self.evidence, "groups": self.groups}
        return bo.Case(self.network(), self.h1, self.h2, **parts, **more)


def random_puzzle(seed, zeros=0.15, tiny=0.0, most_nodes=7):
    """Draw a case. `tiny` is the share of entries near 1e-120, whose products underflow."""
    rng = random.Random(seed)
    names = [f"N{i}" for i in range(rng.randint(4, most_nodes))]
    states = {name: list("abc"[: rng.choice([1, 2, 2, 2, 2, 2, 3, 3])]) for name in names}
    states[names[0]] = list("abc"[: rng.choice([2, 3])])
    parents = {
        name: rng.sample(names[:i], min(i, rng.randint(0, 3))) for i, name in enumerate(names)
    }

    def numbers(count, zeros):
        while True:
            drawn = [Fraction(rng.randint(1, 20)) for _ in range(count)]
            drawn = [n / 10**120 if rng.random() < tiny else n for n in drawn]
            drawn = [n * (rng.random() >= zeros) for n in drawn]
            if any(drawn):
                return drawn

    def row(name):
        drawn = numbers(len(states[name]), zeros if parents[name] else 0)
        return [number / sum(drawn) for number in drawn]

    def some_states(name):
        return rng.sample(states[name], rng.randint(1, max(1, len(states[name]) - 1)))

    def event():
        choices = [name for name in names if len(states[name]) > 1]
        nodes = rng.sample(choices, min(len(choices), rng.choice([1, 1, 2, 3])))
        conditions = {node: some_states(node) for node in nodes}
        return {"not": conditions} if rng.random() < 0.15 else conditions

    def finding(name):
        soft = dict(zip(states[name], map(float, numbers(len(states[name]), zeros)), strict=True))
        return rng.choice([rng.choice(states[name])] * 3 + [some_states(name), soft])

    rows = {
        name: {key: row(name) for key in itertools.product(*map(states.get, parents[name]))}
        for name in names
    }
    puzzle = Puzzle(states, parents, rows, h1=event())
    if rng.random() < 0.4:
        h2 = event()
        worlds = [dict(zip(names, v, strict=True)) for v in itertools.product(*states.values())]
        puzzle.h2 = h2 if any(holds(h2, w) != holds(puzzle.h1, w) for w in worlds) else None
    # A finding on a hypothesis node mostly rules one side out, so keep those rare.
    claimed = {node for h in (puzzle.h1, puzzle.rival) for node in h.get("not", h)}
    observed = [name for name in names if rng.random() < (0.15 if name in claimed else 0.8)]
    rng.shuffle(observed)
    cut = rng.choice([0, 0, 0, 1, 2])
    puzzle.given = {name: finding(name) for name in observed[:cut]}
    puzzle.evidence = {name: finding(name) for name in observed[cut:]}
    if len(puzzle.evidence) > 2 and rng.random() < 0.3:
        puzzle.groups = {"Group": rng.sample(list(puzzle.evidence), 2)}
    return puzzle


def possible_puzzles(count, **options):
    """Yield the first `count` puzzles that have an answer."""
    puzzles = (random_puzzle(seed, **options) for seed in itertools.count())
    return itertools.islice((puzzle for puzzle in puzzles if puzzle.is_possible), count)
