"""Random cases with constants from counts, and their answers in exact fractions.

The mass of each world is a polynomial in the unknowns. Its average is a sum of the moments of
Dirichlet distributions, which are ratios of rising factorials. No quadrature is involved.
"""

import itertools
import math
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields
from fractions import Fraction

import bayesnet_odds as bo
from tests.oracle import Puzzle, random_puzzle

# Each formula's entry for the first state and for the second. A monomial is a string of letters:
# p and q are numbers, P and Q are 1 less them, and x, y and z are the states of the row r.
FORMULAS = {
    "p": ({"p": 1}, {"P": 1}),
    "q": ({"q": 1}, {"Q": 1}),
    "p * q": ({"pq": 1}, {"": 1, "pq": -1}),
    "1 - (1 - p) ** 2": ({"": 1, "PP": -1}, {"PP": 1}),
    "q / 2 + 1 / 4": (
        {"q": Fraction(1, 2), "": Fraction(1, 4)},
        {"Q": Fraction(1, 2), "": Fraction(1, 4)},
    ),
}
LETTERS = {"p": "pP", "q": "qQ", "r": "xyz"}


def rising(a, n):
    return math.prod((a + i for i in range(n)), start=Fraction(1))


def moment(parameters, powers):
    return math.prod(map(rising, parameters, powers)) / rising(sum(parameters), sum(powers))


def times(a, b):
    product = defaultdict(Fraction)
    for (left, x), (right, y) in itertools.product(a.items(), b.items()):
        product["".join(sorted(left + right))] += x * y
    return product


@dataclass
class CountedPuzzle(Puzzle):
    """A puzzle in which a row may be one of the `FORMULAS`, or the row r."""

    parameters: dict = field(default_factory=dict)

    def __post_init__(self):
        self.worlds = []
        for values in itertools.product(*self.states.values()):
            world, polynomial = dict(zip(self.states, values, strict=True)), {"": Fraction(1)}
            for node in self.states:
                polynomial = times(polynomial, self._entry(node, world))
            if mass := sum(c * self._average(letters) for letters, c in polynomial.items() if c):
                self.worlds.append((world, mass))

    def _entry(self, node, world):
        row = self.rows[node][tuple(world[parent] for parent in self.parents[node])]
        place = self.states[node].index(world[node])
        if row == "r":
            return {"xyz"[place]: 1}
        return FORMULAS[row][place] if isinstance(row, str) else {"": row[place]}

    def _average(self, letters):
        powers = Counter(letters)
        return math.prod(
            moment(parameters, [powers[letter] for letter in LETTERS[name]])
            for name, parameters in self.parameters.items()
        )

    def changed(self, **changes):
        return CountedPuzzle(**{f.name: getattr(self, f.name) for f in fields(self)} | changes)

    def network(self):
        def written(row):
            if isinstance(row, str):
                return row if row == "r" else {"a": row}
            return [float(p) for p in row]

        nodes, constants = [], {}
        for name, states in self.states.items():
            rows = {
                ", ".join(map("{}={}".format, self.parents[name], key)): written(row)
                for key, row in self.rows[name].items()
            }
            table = rows.get("", rows)
            nodes.append(bo.Node(name, states, parents=self.parents[name], table=table))
        for name, parameters in self.parameters.items():
            states = "abc" if name == "r" else ["yes", "no"]
            counts = dict(zip(states, map(float, parameters), strict=True))
            constants[name] = {"counts": counts, "pseudo_count": 0}
        return bo.Network(nodes[::-1], constants)


def counted_puzzle(seed):
    rng, plain = random.Random(seed), random_puzzle(seed, most_nodes=6)
    for node, rows in plain.rows.items():
        choices = {2: list(FORMULAS), 3: ["r"]}.get(len(plain.states[node]))
        for key in rows:
            if choices and rng.random() < 0.5:
                rows[key] = rng.choice(choices)
    sizes = [Fraction(1, 4), Fraction(1), Fraction(1), Fraction(3), Fraction(21), Fraction(300)]
    parameters = {name: rng.choices(sizes, k=len(letters)) for name, letters in LETTERS.items()}
    parts = {f.name: getattr(plain, f.name) for f in fields(plain)}
    return CountedPuzzle(**parts, parameters=parameters)


def counted_puzzles(count):
    """Yield the first `count` puzzles that have evidence and an answer."""
    puzzles = map(counted_puzzle, itertools.count())
    return itertools.islice((p for p in puzzles if p.evidence and p.is_possible), count)
