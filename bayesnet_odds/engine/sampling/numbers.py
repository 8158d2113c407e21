"""Draw parameters and measurements, once the states of their discrete parents are known."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bayesnet_odds.engine.batch import Key
from bayesnet_odds.engine.integrals.quadrature import Grid
from bayesnet_odds.engine.sampling.states import States
from bayesnet_odds.model.distributions import Distribution
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.kinds.arguments import DistributionRecipe
from bayesnet_odds.model.network import Network

_PROBES, _MARGIN = 65, 0.1  # points in a panel, and what ln of a density may rise between them

Numbers = dict[int, Array]


def row_of_each_draw(network: Network, variable: int, states: States, rows: int) -> Key:
    """Return which of a continuous node's rows applies in each draw."""
    source = network.variables[variable]
    owners = np.asarray(source.owners)
    return np.broadcast_to(owners[tuple([states[v] for v in source.family[: owners.ndim]])], rows)


def alike(keys: Sequence[Key]) -> Iterator[tuple[list[int], Key]]:
    """Yield each distinct combination of some keys, with the draws that have it."""
    order = np.lexsort(keys)
    ordered = np.array(keys)[:, order]
    starts = np.flatnonzero(np.diff(ordered, prepend=-1).any(axis=0))
    return zip(ordered[:, starts].T.tolist(), np.split(order, starts[1:]), strict=False)


def draw_forwards(
    network: Network,
    variable: int,
    lines: Key,
    numbers: Numbers,
    constants: Mapping[str, Array],
    rng: np.random.Generator,
) -> Array:
    """Draw a node given its parents, where each draw has its own values of some `constants`."""
    recipe, drawn = network.variables[variable].recipe, np.empty(len(lines))
    varied = None
    if constants and isinstance(recipe, DistributionRecipe):
        varied = recipe.arguments_at(constants)
    for (line,), some in alike([lines]):
        row = network.nodes[variable].rows[line]
        arguments: list[Any] = [row]  # of a parameter of which there is no doubt
        slopes: list[Any] = []
        if isinstance(row, Distribution):
            arguments, slopes = list(row.arguments), [slope.coefficient for slope in row.slopes]
        if varied:
            arguments, slopes = (
                [a if isinstance(a, str) else a[some] for a in part] for part in varied[line]
            )
        if not isinstance(row, Distribution):
            drawn[some] = arguments[0]
            continue
        arguments = [
            numbers[network.names[a]][some] if isinstance(a, str) else a for a in arguments
        ]
        for slope, (parent, _, is_log) in zip(slopes, row.slopes, strict=True):
            values = numbers[network.names[parent]][some]
            arguments[0] = arguments[0] + slope * (np.log(values) if is_log else values)
        drawn[some] = _random(row, arguments, len(some), rng)
    return drawn


def _random(row: Distribution, arguments: list[Any], size: int, rng: np.random.Generator) -> Array:
    """Draw from a row's family. Where its arguments are out of range, the result is NaN."""
    if row.name == "normal":  # which needs no SciPy
        mean, sd = arguments
        return np.where(sd >= 0, mean + sd * rng.standard_normal(size), np.nan)
    from scipy import stats

    family = row.family
    if row.name == "binomial":
        arguments = [np.asarray(arguments[0], dtype=np.int64), arguments[1]]
    try:
        with np.errstate(all="ignore"):
            draw = getattr(stats, family.scipy_name).rvs
            drawn = draw(*family.scipy_arguments(*arguments), size=size, random_state=rng)
    except ValueError:
        return np.full(size, np.nan)
    if family.is_count or np.isinf(drawn).any():
        return np.asarray(drawn, dtype=float)
    # Rounding must not put a draw on the edge of its range, where a density may be infinite.
    low, high = family.support
    return np.asarray(np.clip(drawn, low + np.finfo(float).tiny, np.nextafter(high, low)))


def draw_parameter(grid: Grid, states: States, rng: np.random.Generator) -> Array:
    """Turn the drawn points of a parameter with readings into numbers.

    A point stands for its panel, which has its exact probability. Within that, the posterior is
    smooth, and rejection draws from it quickly. In a lump the likelihood is flat.
    """
    problem, network, points = grid.problem, grid.problem.network, states[grid.parameter]
    readings = {
        variable: reading
        for variable, reading in problem.measured.items()
        if problem.parameter_of(variable) == grid.parameter
    }
    drawn = grid.points[points]
    panels = np.searchsorted(grid.cuts, drawn) - 1
    lines = [row_of_each_draw(network, v, states, len(points)) for v in (grid.parameter, *readings)]
    for (panel, line, *used), some in alike([np.maximum(panels, 0), *lines]):
        if not isinstance(prior := grid.priors[line], Distribution):
            continue
        low, high = grid.cuts[panel : panel + 2]
        if grid.is_lump[panel]:
            drawn[some] = _from_prior(prior, low, high, drawn[some], rng)
        else:
            uses = [
                (network.nodes[variable].rows[row], reading)
                for (variable, reading), row in zip(readings.items(), used, strict=True)
            ]
            drawn[some] = _by_rejection(prior, uses, low, high, len(some), rng)
    return drawn


def _from_prior(
    prior: Distribution, low: float, high: float, points: Array, rng: np.random.Generator
) -> Array:
    """Draw between two ends. The `points` stay where a double cannot hold the prior's mass."""
    tail, inverse = ("cdf", "ppf") if prior.scipy("cdf", low) < 0.5 else ("sf", "isf")
    first, last = prior.scipy(tail, [low, high])
    drawn = prior.scipy(inverse, first + (last - first) * rng.random(len(points)))
    return np.where((drawn > low) & (drawn < high), drawn, points)


def _by_rejection(
    prior: Distribution,
    uses: list[tuple[Distribution, Array]],
    low: float,
    high: float,
    size: int,
    rng: np.random.Generator,
) -> Array:
    def log_posterior(x: Array) -> Array:
        return prior.log_density(x) + sum(row.log_density(reading, x) for row, reading in uses)

    inside = np.nextafter(low, high), np.nextafter(high, low)
    bound, drawn = log_posterior(np.linspace(*inside, _PROBES)).max() + _MARGIN, np.zeros(0)
    while len(drawn) < size:
        tried = rng.uniform(*inside, 4 * size + _PROBES)
        is_kept = log_posterior(tried) - bound > -rng.standard_exponential(len(tried))
        drawn = np.append(drawn, tried[is_kept])
    return drawn[:size]


def draw_linked(
    network: Network,
    members: Sequence[int],
    readings: Mapping[int, Array],
    states: States,
    rows: int,
    rng: np.random.Generator,
) -> Numbers:
    """Draw the unread among some linked measurements, given those that were read.

    Each member has an equation: its distance from its mean, in sds, is standard normal. With fresh
    noise added to every equation, their least-squares solution is an exact draw (Papandreou and
    Yuille, 2010).
    """
    places = {member: place for place, member in enumerate(members)}
    is_log = np.array([network.nodes[m].rows[0].name == "lognormal" for m in members])
    is_read = np.array([member in readings for member in members])
    values = np.array([readings[m][0] if m in readings else 1.0 for m in members])
    np.log(values, out=values, where=is_log)
    drawn = np.empty((len(members), rows))
    for lines, some in alike([row_of_each_draw(network, m, states, rows) for m in members]):
        used = [network.nodes[m].rows[line] for m, line in zip(members, lines, strict=True)]
        intercepts, sds = np.array([row.arguments for row in used]).T
        equations = np.eye(len(members))
        for equation, row in zip(equations, used, strict=True):
            for slope in row.slopes:
                equation[places[network.names[slope.parent]]] -= slope.coefficient
        targets = (intercepts - equations[:, is_read] @ values[is_read]) / sds
        q, r = np.linalg.qr(equations[:, ~is_read] / sds[:, None])
        noise = rng.standard_normal((len(members), len(some)))
        drawn[np.ix_(~is_read, some)] = np.linalg.solve(r, q.T @ (targets[:, None] + noise))
    return {
        member: np.exp(drawn[place]) if is_log[place] else drawn[place]
        for member, place in places.items()
        if not is_read[place]
    }
