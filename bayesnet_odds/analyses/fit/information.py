"""How much the data say about numbers that are learned only through nodes that nobody sees.

A row's *scores* are the derivatives of its log-likelihood by those numbers, and the sum of their
outer products is the *information*. If that is singular for every table of data, other numbers fit
exactly as well (Goodman, 1974). If not, its inverse says how large a sample with nothing hidden
would tell as much.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from bayesnet_odds.analyses.fit.densities import Densities
from bayesnet_odds.analyses.fit.em import EM
from bayesnet_odds.analyses.fit.expectation import Block, Entries, blocks_of, needed_in
from bayesnet_odds.analyses.fit.numbers import Numbers, Places
from bayesnet_odds.formats.tabular.distinct_rows import Rows
from bayesnet_odds.model.frozen import Array

MOST_NUMBERS = 1000
"""That are examined together."""

_SINGULAR = 1e-12  # an eigenvalue of the information, scaled to a diagonal of ones
_STEP = 1e-5  # of a measurement's number, as a share of its size


def free_places(numbers: Numbers, variables: Collection[int], vector: Array) -> Places:
    """List the numbers of some variables that can move. A row's largest follows from the rest."""
    entries, lines = [np.zeros(0, np.intp)], []
    for variable in variables:
        places = numbers.places[variable]
        if variable not in numbers.measurements:
            entries.append(places.ravel())
            continue
        for family, line in zip(numbers.measurements[variable].families, places, strict=True):
            lines.append(
                {"binomial": line[1:], "poisson": line[:1], "exponential": line[:1]}.get(
                    family, line
                )
            )
    found = np.unique(np.concatenate(entries))
    found = found[numbers.is_free[numbers.groups[found]]]
    found = found[np.lexsort((-vector[found], numbers.groups[found]))]
    return np.unique(np.concatenate([found[1:][np.diff(numbers.groups[found]) == 0], *lines]))


def _information(blocks: Sequence[Block], vector: Array, places: Places) -> Array:
    """Return the Fisher information of the logits of entries, and of measurements' numbers."""
    total = np.zeros((len(places), len(places)))
    for block in blocks:
        scores = np.zeros((len(places), len(block.rows)))
        for term, shares in block.run(vector).shares.items():
            if isinstance(term, Entries):
                _add_of_table(scores, term, shares, vector, places)
            elif isinstance(term, Densities):
                _add_of_readings(scores, term, shares, vector, places)
        total += (scores * block.rows.weights) @ scores.T
    return total


def _add_of_table(
    scores: Array, term: Entries, shares: Array, vector: Array, places: Places
) -> None:
    """An entry's score is its share, less its probability times the share of its whole row."""
    numbers, count = term.numbers, scores.shape[1]
    own = numbers.places[term.position]
    if not len(columns := np.flatnonzero(np.isin(places, own))):
        return
    shares = shares.reshape(-1, count) * term.needed
    entries = term.values(own).astype(np.intp).reshape(len(shares), -1)
    entries = np.broadcast_to(entries, shares.shape)

    def by_row_of_data(keys: Places, wanted: Places) -> Array:
        distinct, inverse = np.unique(wanted, return_inverse=True)
        found = distinct.searchsorted(keys).clip(max=len(distinct) - 1)
        cells, values = found * count + np.arange(count), shares * (distinct[found] == keys)
        sums = np.bincount(cells.ravel(), values.ravel(), len(distinct) * count)
        return np.asarray(sums.reshape(-1, count)[inverse], dtype=float)

    wanted = places[columns]
    rows = by_row_of_data(
        numbers.groups[entries.clip(max=len(numbers.groups) - 1)], numbers.groups[wanted]
    )
    scores[columns] += by_row_of_data(entries, wanted) - vector[wanted, None] * rows


def _add_of_readings(
    scores: Array, term: Densities, shares: Array, vector: Array, places: Places
) -> None:
    for member in filter(term.numbers.places.__contains__, term.members):
        for line in term.numbers.places[member]:
            for column in np.flatnonzero(np.isin(places, line)).tolist():
                step, place = np.zeros(len(vector)), places[column]
                is_mean = term.numbers.measurements[member].gaussian and place != line[1]
                step[place] = _STEP * (abs(vector[place]) + (vector[line[1]] if is_mean else 0))
                with np.errstate(invalid="ignore", divide="ignore"):
                    slopes = (term.logs(vector + step) - term.logs(vector - step)) / step[place]
                terms = shares * np.where(np.isfinite(slopes), slopes / 2, 0)
                scores[column] += terms.reshape(-1, scores.shape[1]).sum(axis=0)


def effective_sizes(
    numbers: Numbers, blocks: Sequence[Block], vector: Array, places: Places, expected: Array
) -> dict[int, float]:
    """For each row of a table, return the complete observations that would tell as much.

    `vector` has no zeros, and `expected` has the count of each row. One more observation of every
    state is assumed, so that what the data leave open has a finite variance.
    """
    information = _information(blocks, vector, places)
    entries = places[places < len(numbers.groups)]
    groups, p, part = numbers.groups[entries], vector[entries], slice(len(entries))
    states, is_same = numbers.by_row(np.ones(len(numbers.groups))), groups[:, None] == groups
    information[part, part] += np.eye(len(p)) + is_same * (
        states[groups] * np.outer(p, p) - p - p[:, None]
    )
    sizes = np.sqrt(np.maximum(information.diagonal(), 1e-100))
    scaled = information / sizes / sizes[:, None] + _SINGULAR * np.eye(len(places))
    covariances = (np.linalg.inv(scaled) / sizes / sizes[:, None])[part, part]
    spreads = np.bincount(
        groups, (covariances * is_same * (np.diag(p) - np.outer(p, p))).sum(axis=1)
    )
    return {
        group: float(
            np.clip((states[group] - 1) / spreads[group] - states[group], 0, expected[group])
        )
        for group in np.unique(groups).tolist()
    }


def unidentified(
    numbers: Numbers, rows: Rows, vector: Array, variables: Collection[int]
) -> tuple[int, int, set[int]]:
    """Return how many numbers there are, how many of them data can fix, and where the rest lie.

    That is found for tables drawn at random, on rows drawn from them with the blanks of the data.
    """
    rng, vector = np.random.default_rng(0), vector.copy()
    drawn = rng.uniform(0.1, 1, len(numbers.groups)) ** 2
    is_free = numbers.is_free[numbers.groups]
    vector[: len(drawn)][is_free] = (drawn / numbers.by_row(drawn)[numbers.groups])[is_free]
    places = free_places(numbers, variables, vector)
    blocks = blocks_of(numbers, _drawn(numbers, rows, vector, 2000 + 10 * len(places), rng))
    counts = EM(numbers, blocks).at(vector, may_be_impossible=True).counts
    is_open = (numbers.by_row(numbers.pooled(counts)) >= 20) & (numbers.stored == 0)
    places = places[np.append(is_open[numbers.groups], True)[places.clip(max=len(drawn))]]
    information = _information(blocks, vector, places)
    sizes = np.sqrt(information.diagonal())
    sizes[(sizes == 0) | ((places < len(drawn)) & (sizes < 1e-9))] = np.inf  # only rounding
    values, vectors = np.linalg.eigh(information / sizes / sizes[:, None])
    loose = places[(vectors[:, values < _SINGULAR] ** 2).sum(axis=1) > 1e-4]
    where = {variable for variable in variables if np.isin(numbers.places[variable], loose).any()}
    return len(places), int((values >= _SINGULAR).sum()), where


def _drawn(
    numbers: Numbers, rows: Rows, vector: Array, count: int, rng: np.random.Generator
) -> Rows:
    """Take rows of the data, with the rare patterns of blanks, and draw their states anew."""
    seen = {position: rows.has(position).astype(np.int8) for position in rows.columns}
    patterns = Rows(seen, rows.weights, np.arange(len(rows))).distinct().places
    rows = rows.take(np.append(rng.choice(patterns, count // 2), rng.choice(len(rows), count // 2)))
    states: dict[int, Places] = {}
    for position in reversed(needed_in(numbers.network, rows)):
        if position not in numbers.measurements:
            *parents, _ = numbers.network.variables[position].family
            lines = numbers.table(position, vector)[tuple([states[parent] for parent in parents])]
            states[position] = (rng.random((len(rows), 1)) >= lines.cumsum(-1)[..., :-1]).sum(1)
    columns = {
        position: np.where(column < 0, -1, states[position]) if position in states else column
        for position, column in rows.columns.items()
    }
    return replace(rows, columns=columns, weights=np.ones(len(rows))).distinct()
