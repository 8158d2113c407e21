"""Random versions of the tables, as far as the observations behind them leave room for doubt.

A row's counts are its probabilities times its sample size. Half of the draws come from
Dirichlet(counts), and half from Dirichlet(counts + 1). The first half keeps rare states as rare as
they were found. The second allows that they were missed by chance, and stops small counts from
biasing a sum of many weights.

A count below 1 is a number that the sample cannot have measured, and Dirichlet would scatter it
over hundreds of powers of ten. The first half holds it as written.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesnet_odds.inference.versions import constant_masks, with_constant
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
    def is_rare(self) -> Array:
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
    """The samples behind the variables in `counted`, and behind the constants that they name."""

    def __init__(self, case: Case, variables: list[int], counted: list[int]) -> None:
        self.case, network = case, case.network
        self.tables = {position: _sample(network, position) for position in counted}
        self.masks = constant_masks(network, variables)
        self.constants: dict[str, Sample] = {}
        for name, masks in self.masks.items():
            behind = [
                self.tables[i].sizes[mask.any(axis=1)].min()
                for i, mask in masks.items()
                if i in self.tables
            ]
            if behind:
                line = np.array([[network.constants[name], 1 - network.constants[name]]])
                size = min(behind)
                self.constants[name] = Sample(line, np.array([size]), line * max(size, 1))

    @property
    def has_unseen(self) -> bool:
        samples = [*self.tables.values(), *self.constants.values()]
        return any((sample.is_rare & (sample.counts == 0)).any() for sample in samples)

    def draw(self, start: int, stop: int, rng: np.random.Generator) -> dict[int, Array]:
        """Return the lines of each variable in the draws from `start` to `stop`."""
        network, adds_one = self.case.network, (np.arange(start, stop) % 2).astype(float)
        lines = {i: sample.draw(adds_one, rng) for i, sample in self.tables.items()}
        for name, sample in self.constants.items():
            x = sample.draw(adds_one, rng)[:, 0, 0]
            for i, mask in self.masks[name].items():
                before = lines[i] if i in lines else network.variables[i].lines()
                lines[i] = with_constant(network, i, before, mask, np.minimum(x, 1 - 2**-53))
        return lines

    def rare_numbers(self) -> Iterator[str]:
        """Name the numbers too small for their samples; of an observed node, only its state."""
        network, findings = self.case.network, {**self.case.given, **self.case.evidence}
        for name, sample in self.constants.items():
            if sample.is_rare.any():
                value, size = sample.lines[0, 0], f"{sample.sizes[0]:,g}"
                yield f"the constant {name} ({value:g}, on a sample of {size})"
        for position, sample in self.tables.items():
            variable, is_rare = network.variables[position], sample.is_rare
            node = network.nodes[variable.node]
            for masks in self.masks.values():
                if position in masks:
                    is_rare = is_rare & (masks[position] == 0)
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


def _sample(network: Network, position: int) -> Sample:
    """Work back from a table to its counts, without any pseudo-counts."""
    variable = network.variables[position]
    node, lines = network.nodes[variable.node], variable.lines()
    sizes = np.full(len(lines), np.inf)
    cells = np.broadcast_to(node.sample_size, variable.table.shape[:-1]).ravel()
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
