"""Random versions of the tables, as far as the observations behind them leave room for doubt.

A row's counts are its probabilities times its sample size. Half of the draws come from
Dirichlet(counts), and half from Dirichlet(counts + 1). The first half keeps rare states as rare as
they were found. The second allows that they were missed by chance, and stops small counts from
biasing a sum of many weights.

A count below 1 is a number that the sample cannot have measured, and Dirichlet would scatter it
over hundreds of powers of ten. The first half holds it as written.

A constant is drawn once for all its rows. One with counts of its own is drawn from the Dirichlet
distribution over which the factor is averaged.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.engine.integrals.jacobi import dirichlet_draws
from bayesnet_odds.inference.versions import constant_users, row_of
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.findings import finding_text
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network

UNSEEN_WEIGHT = 40
"""A count of 0 is drawn as ``10**-UNSEEN_WEIGHT``, so that the steps after it keep a weight."""

_ROUNDING = 0.01  # of a count that is worked back from a probability in a file


class Sample(NamedTuple):
    """Rows of probabilities, and the observations behind each: infinite where it is exact."""

    lines: Array
    sizes: Array
    counts: Array

    @property
    def is_rare(self) -> NDArray[np.bool_]:
        """Whether each number stands for less than one observation."""
        return np.asarray((self.counts < 1 - _ROUNDING) & np.isfinite(self.sizes)[:, None])

    def draw(self, adds_one: Array, rng: np.random.Generator) -> Array:
        """Return one version of the lines for each of `adds_one`."""
        adds_one = adds_one[:, None, None]
        drawn = rng.standard_gamma(self.counts + adds_one)
        held = np.where(self.counts > 0, self.counts, 10.0**-UNSEEN_WEIGHT)
        drawn = np.where(self.is_rare & (adds_one == 0), held, drawn)
        drawn /= drawn.sum(axis=-1, keepdims=True)
        return np.where(np.isfinite(self.sizes)[:, None], drawn, self.lines)


class Samples:
    """The samples behind the variables in `counted`, and behind the unknowns that matter.

    Attributes
    ----------
    users : mapping of str to list of int
        The unknowns that are drawn, with the variables that depend on each.
    constants : mapping of str to Sample
        The samples of those that have no counts of their own, but are in rows with a sample size.
    averaged : list of str
        The unknowns that some distribution names. They are integrated out in every draw.
    """

    def __init__(self, case: Case, counted: list[int]) -> None:
        self.case, network = case, case.network
        self.counted = dict.fromkeys(counted)
        self.users: dict[str, list[int]] = {}
        self.constants: dict[str, Sample] = {}
        self.averaged: list[str] = []
        for name, users in constant_users(case).items():
            kinds = [network.nodes[network.variables[i].node].definition for i in users]
            is_sampled = name in network.unknowns or any(
                i in self.counted and _named(network, i, name).any() for i in users
            )
            if not users or not is_sampled:
                continue
            if any(kind.is_continuous for kind in kinds):
                self.averaged.append(name)
                continue
            self.users[name] = users
            if network.constants.definitions[name].parameters is None:
                self.constants[name] = self._sample_of(name)

    @cached_property
    def tables(self) -> dict[int, Sample]:
        """The sample behind each variable in `counted`."""
        return {position: _sample(self.case.network, position) for position in self.counted}

    def _sample_of(self, name: str) -> Sample:
        network = self.case.network
        if name in network.unknowns:
            size = sum(network.unknowns[name].parameters)
        else:  # as it is exactly 0 or 1
            named = [(i, _named(network, i, name).any(axis=1)) for i in self.users[name]]
            size = min(
                self.tables[i].sizes[lines].min(initial=np.inf)
                for i, lines in named
                if i in self.tables
            )
        line = row_of(network, name)[None]
        return Sample(line, np.array([size]), line * (max(size, 1) if size < np.inf else 1))

    @property
    def has_unseen(self) -> bool:
        samples = [*self.tables.values(), *self.constants.values()]
        return any((sample.is_rare & (sample.counts == 0)).any() for sample in samples)

    def draw(
        self, start: int, stop: int, rng: np.random.Generator
    ) -> tuple[dict[int, Array], dict[str, Array]]:
        """Return each variable's lines and each constant's values, from `start` to `stop`."""
        network, adds_one = self.case.network, (np.arange(start, stop) % 2).astype(float)
        lines = {i: sample.draw(adds_one, rng) for i, sample in self.tables.items()}
        values = {}
        for name in self.users:
            if name in self.constants:
                rows = self.constants[name].draw(adds_one, rng)[:, 0]
            else:
                rows = dirichlet_draws(
                    np.array(network.unknowns[name].parameters), stop - start, rng
                )
            is_number = isinstance(network.constants[name], float)
            values[name] = np.minimum(rows[:, 0], 1 - 2**-53) if is_number else rows
        for i in self.varied if values else ():
            if not values.keys().isdisjoint(network.variables[i].degrees):
                lines[i] = network.lines_at(i, values, lines.get(i))
        return lines, values

    @cached_property
    def varied(self) -> set[int]:
        """The variables whose tables differ from draw to draw."""
        return set(self.counted).union(*self.users.values())

    def rare_numbers(self) -> Iterator[str]:
        """Name the numbers too small for their samples; of an observed node, only its state."""
        network, findings = self.case.network, self.case.findings
        for name, sample in self.constants.items():
            if sample.is_rare.any():
                is_row = not isinstance(network.constants[name], float)
                value = sample.lines.min() if is_row else sample.lines[0, 0]
                yield f"the constant {name} ({value:g}, on a sample of {sample.sizes[0]:,g})"
        for position, sample in self.tables.items():
            variable, is_rare = network.variables[position], sample.is_rare
            node = network.nodes[variable.node]
            is_rare = is_rare & ~_named(network, position)
            if position == variable.node and isinstance(found := findings.get(node.name), str):
                is_rare = is_rare & [state == found for state in node.states]
            for line in np.flatnonzero(is_rare.any(axis=1)):
                condition, word = network.condition(variable, int(line))
                parents = [finding_text(p, "|".join(states)) for p, states in condition.items()]
                row = f" in the {word} row" if word else ""
                row = f" if {listing(parents, most=3)}" if parents and not word else row
                for state in np.flatnonzero(is_rare[line]):
                    size = f"{sample.sizes[line]:,g}"
                    count = sample.counts[line, state]
                    seen = f"{sample.lines[line, state]:.3g}, on" if count else "none in"
                    yield f"{node.name}={node.states[state]}{row} ({seen} a sample of {size})"


def _named(network: Network, position: int, name: str | None = None) -> NDArray[np.bool_]:
    """Mark the entries of a variable's lines that are a given constant outright, or any."""
    variable = network.variables[position]
    marks = np.zeros(variable.lines().shape, dtype=bool)
    for line, row in enumerate(variable.rows or ()):
        for state, constant in (row.value.constants or {}).items():
            marks[line, state] = name in (None, constant)
    return marks


def _sample(network: Network, position: int) -> Sample:
    """Work back from a table to its counts, without any pseudo-counts."""
    variable = network.variables[position]
    node, lines = network.nodes[variable.node], variable.lines()
    sizes = np.full(len(lines), np.inf)
    cells = np.broadcast_to(node.definition.sizes_of(variable), variable.table.shape[:-1]).ravel()
    np.minimum.at(
        sizes, np.arange(len(cells)) if variable.owners is None else variable.owners.ravel(), cells
    )
    sizes[len(variable.rows or sizes) :] = np.inf  # lines that nobody wrote
    if not node.pseudo_count:
        sizes[sizes == 0] = np.inf  # rows that are not from data
    observed = np.where(np.isfinite(sizes), sizes, 1)[:, None]
    counts = lines * observed
    if pseudo := node.pseudo_count:
        smoothed = lines * (observed + pseudo * lines.shape[1])
        fitted = np.where(np.abs(smoothed - pseudo) < _ROUNDING, 0, smoothed - pseudo)
        # A row that was edited since, or that had no observations, is taken as written.
        is_fitted = (fitted >= 0).all(axis=1, keepdims=True) & fitted.any(axis=1, keepdims=True)
        counts = np.where(is_fitted & (observed > 0), fitted, smoothed)
    return Sample(lines, sizes, counts)
