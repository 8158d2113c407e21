"""The sensitivity to a constant, which several rows share and so is not linear."""

import math
from functools import partial

import numpy as np

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.sensitivity.entry import (
    ROW_CONSTANT,
    Entry,
    from_log_odds,
    span_of,
    swings,
    to_log_odds,
)
from bayesnet_odds.analyses.sensitivity.reweighing import ConstantEdit, Parts, with_share
from bayesnet_odds.analyses.sensitivity.search import Search
from bayesnet_odds.inference.notes import Advised, constant_words
from bayesnet_odds.inference.versions import constant_users, row_of
from bayesnet_odds.model.frozen import Array, FrozenDict
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network

_LOG_ODDS = np.concatenate([-(2.0 ** np.arange(9.25, 4, -0.25)), np.linspace(-16, 32, 385)])
_STEPS = np.array([0.35, 0.7, 1.4, 2.1, 3, 4.5, 7, 12, 24])  # in log odds, from the constant
_MANY_AT_ONCE = 400  # versions that fit in one run, if each is cheap


def _weights(edit: ConstantEdit, place: int, x: Array) -> Array:
    """Return the weight at values of a number, or of one place in a row."""
    return edit(with_share(row_of(edit.case.network, edit.name), place, x))


def _scan(value: float, most: float, is_costly: bool) -> Array:
    """Return the values among which to look for a tipping point."""
    is_ratio = math.isinf(most)
    near, scale = _LOG_ODDS, 1.0 if is_ratio else most
    if is_costly:
        centre = np.clip(to_log_odds(np.array(min(value / scale, most)), is_ratio), -30, 30)
        near = centre + np.concatenate([-_STEPS, _STEPS])
    return scale * from_log_odds(near, is_ratio)


def constant_entries(result: Decomposition, spread: float, threshold: float) -> list[Entry]:
    """Return one entry for each constant that can be varied."""
    case, network, entries = result.case, result.case.network, []
    parts = Parts(case, result.weight, result.memory)
    for name, users in constant_users(case).items():
        if not _can_vary(network, name):
            continue
        edit, row = parts.edit(name, users), row_of(network, name)
        is_row = not isinstance(network.constants[name], float)
        place = _widest_place(edit, row, spread) if is_row else 0
        curve, value = partial(_weights, edit, place), row.item(place)
        search = Search(curve, edit.is_rebuilt or edit.versions.at_once < _MANY_AT_ONCE)
        most = 1.0 if is_row else _most(network, name, users)
        low, high = (min(end, most) for end in span_of(value, spread, math.isinf(most)))
        ends, least, greatest = search.swing(low, high, result.weight)
        tipping = search.tipping(value, _scan(value, most, search.is_costly), math.log10(threshold))
        states = network.constants.states(name)
        state = (states[place] if states else f"number {place + 1}") if is_row else None
        which = name, state, FrozenDict[str, tuple[str, ...]](), ROW_CONSTANT if is_row else None
        entries.append(
            Entry(*which, value, (low, high), least, greatest, tipping, most, case, curve, ends)
        )
    return entries


def constant_notes(network: Network) -> list[str]:
    """Say how constants of each special kind were moved, or that they were not."""
    bases = [name for name, degrees in network.constants.degrees.items() if name in degrees]
    fixed = [name for name in bases if not _can_vary(network, name)]
    rows = [n for n in bases if n not in fixed and not isinstance(network.constants[n], float)]
    notes = []

    def some(names: list[str]) -> str:
        return listing([constant_words(network, name) for name in names[:3]] + names[3:], most=3)

    if network.unknowns:
        notes.append(
            f"For {some(list(network.unknowns))}, the mean moves and the size of the sample stays. "
            "Every factor is still averaged over what the counts leave open."
        )
    if rows:
        fact = "Of a row of numbers that has one source, only the one that matters most is listed."
        notes.append(Advised(fact, f"The rows are {some(rows)}."))
    if fixed:
        fact = "Constants that are states, below 0 or part of a rule were not varied."
        notes.append(Advised(fact, f"They are {some(fixed)}."))
    return notes


def _can_vary(network: Network, name: str) -> bool:
    if isinstance(network.constants[name], str) or name in network.constants_in_logic:
        return False
    row = row_of(network, name)
    return len(row) > 1 and row.item(0) >= 0


def _most(network: Network, name: str, users: list[int]) -> float:
    """Return the greatest value of a number, which is infinite if it is no probability."""
    variables = [network.variables[position] for position in users]
    tables = [v for v in variables if not network.nodes[v.node].definition.is_continuous]
    is_argument = bool(users) and not tables and name not in network.unknowns
    if network.constants[name] > 1 or is_argument:
        return math.inf
    rows = [row.value.constants or {} for variable in tables for row in variable.rows or ()]
    return 1 / max([1, *(list(named.values()).count(name) for named in rows)])


def _widest_place(edit: ConstantEdit, row: Array, spread: float) -> int:
    """Return the place in a row whose two ends give the weights farthest apart."""
    x = np.array([span_of(value, spread) for value in row.tolist()]).ravel()
    weights = edit(with_share(row, np.arange(len(row)).repeat(2), x)).reshape(-1, 2)
    return int(np.nan_to_num(np.abs(swings(*weights.T))).argmax())
