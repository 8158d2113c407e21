"""Intervals for the weights, from how many observations each row rests on."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.analyses.decompose import Derived, decompose
from bayesnet_odds.analyses.joint import chain, problem_of
from bayesnet_odds.analyses.result import defined, json_log, whole_number
from bayesnet_odds.analyses.versions import in_play, uses, weights_of, with_constant
from bayesnet_odds.engine import cost
from bayesnet_odds.engine.allowance import paced
from bayesnet_odds.engine.progress import track
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.errors import CaseError
from bayesnet_odds.model.frozen import Array, FrozenList
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import parse_number

MOST_DRAWS = 10**6
_CHUNK_BYTES = 2**27
_ADVICE = (
    "There are no intervals, as no node that bears on the case says how many observations its "
    "rows rest on. Add sample_size to some, or learn them with fit."
)


class Interval(NamedTuple):
    """A step's weight in the chain, with the ends of its interval."""

    name: str
    weight: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, repr=False)
class Uncertainty(Derived):
    """Equal-tailed intervals, which reflect the nodes in `covered` and hold the others fixed."""

    COLUMNS = Interval._fields
    TEXT_COLUMNS = ("name",)

    level: float
    draws: int
    low: float | None
    high: float | None
    steps: tuple[Interval, ...]
    covered: FrozenList[str]
    notes: tuple[str, ...]

    def records(self) -> list[dict[str, Any]]:
        return [
            dict(zip(self.COLUMNS, (name, *map(json_log, weights)), strict=True))
            for name, *weights in self.steps
        ]

    def to_dict(self) -> dict[str, Any]:
        keys = ("weight", "low", "high", "level", "draws")
        lists = {"steps": self.records(), "covered": list(self.covered), "notes": list(self.notes)}
        return {key: json_log(getattr(self, key)) for key in keys} | lists


def uncertainty(
    case: Case,
    *,
    level: float | str = 0.9,
    draws: int = 4000,
    seed: int = 0,
    memory: float | None = None,
) -> Uncertainty:
    """Draw each written row of a node with a `sample_size` N from Dirichlet(N × row).

    A 0 stays 0. A constant is drawn once for all its rows, on the least N among them.
    """
    share = float(parse_number(level, CaseError))
    if not 0 < share < 1:
        raise CaseError(f"the level {shown(level)} is not between 0 and 1; write 0.9, or 90%")
    draws = whole_number(draws, "draws", 2, MOST_DRAWS)
    rng = np.random.default_rng(whole_number(seed, "seed"))
    result, network = decompose(case, memory=memory), case.network
    variables = in_play(case)
    owner = {i: network.nodes[network.variables[i].node] for i in variables}
    sizes = {i: _sizes(network, i) for i in variables if owner[i].sample_size is not None}
    covered = FrozenList(dict.fromkeys(owner[i].name for i in sizes))
    bounds, notes = [[math.nan] * 2] * (len(case.steps) + 1), [_ADVICE]
    if sizes:
        _, need = cost(problem_of(case), chain(case), memory)
        need += 32 * sum(network.variables[i].table.size for i in sizes)
        chunk = max(1, int(min(memory or math.inf, _CHUNK_BYTES) // need))
        starts = range(0, draws, chunk)
        constants, parts = uses(network, variables), []
        for start in paced(track(starts, "Drawing tables"), len(starts)):
            count = min(chunk, draws - start)
            lines = _drawn(network, sizes, constants, count, rng)
            parts.append(weights_of(case, lines, count, chain(case), memory))
        bounds = _bounds(np.concatenate(parts, axis=1), share)
        fixed = [
            name for name in dict.fromkeys(n.name for n in owner.values()) if name not in covered
        ]
        shared = [
            f"the constant {name}" for name, masks in constants.items() if masks.keys() & sizes
        ]
        rest = f", and take the other numbers of {listing(fixed, most=5)} as exact" if fixed else ""
        notes = [f"The intervals cover {listing([*shared, *covered], most=5)}{rest}."]
    (low, high), *rows = [list(map(defined, pair)) for pair in bounds]
    steps = [Interval(s.name, s.weight, a, b) for s, (a, b) in zip(result.steps, rows, strict=True)]
    return Uncertainty(result, share, draws, low, high, tuple(steps), covered, tuple(notes))


def _sizes(network: Network, position: int) -> Array:
    """Return each line's N, pseudo-counts included; infinite for one that nobody wrote."""
    variable = network.variables[position]
    node, sizes = network.nodes[variable.node], np.full(len(variable.lines()), np.inf)
    cells = np.broadcast_to(node.sample_size, variable.table.shape[:-1]).ravel()
    np.minimum.at(
        sizes, np.arange(len(cells)) if variable.owners is None else variable.owners.ravel(), cells
    )
    sizes[len(variable.rows or sizes) :] = np.inf
    return np.asarray(sizes + len(node.states) * (node.pseudo_count or 0))


def _drawn(
    network: Network,
    sizes: dict[int, Array],
    constants: dict[str, dict[int, Array]],
    count: int,
    rng: np.random.Generator,
) -> dict[int, Array]:
    lines = {i: _dirichlet(network.variables[i].lines(), n, count, rng) for i, n in sizes.items()}
    for name, masks in constants.items():
        behind = [sizes[i][mask.any(axis=1)].min() for i, mask in masks.items() if i in sizes]
        if behind:
            row = np.array([[network.constants[name], 1 - network.constants[name]]])
            x = _dirichlet(row, np.array([min(behind)]), count, rng)[:, 0, 0]
            for i, mask in masks.items():
                before = lines.get(i, network.variables[i].lines())
                lines[i] = with_constant(network, i, before, mask, x)
    return lines


def _dirichlet(lines: Array, sizes: Array, count: int, rng: np.random.Generator) -> Array:
    """Draw in logarithms, as a small count makes gamma variates that underflow to a false 0."""
    is_drawn = np.isfinite(sizes)[:, None]
    counts, shape = lines * np.where(is_drawn, sizes[:, None], 1), (count, *lines.shape)
    with np.errstate(divide="ignore", over="ignore"):
        logs = np.log(rng.standard_gamma(counts + 1, shape)) - rng.exponential(size=shape) / counts
    drawn = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -600)) * (lines > 0)
    return np.where(is_drawn, drawn / drawn.sum(axis=-1, keepdims=True), lines)


def _bounds(totals: Array, level: float) -> list[list[float]]:
    """Return the ends for the total, and then for each step."""
    with np.errstate(invalid="ignore"):  # after an exclusion, in every draw alike
        weights = np.vstack([totals[-1], np.diff(totals, axis=0)])
        ends = np.quantile(weights, [(1 - level) / 2, (1 + level) / 2], axis=1).T
    return list(np.where(np.isfinite(weights[:, :1]), ends, weights[:, :1]).tolist())
