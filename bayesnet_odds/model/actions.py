"""What could be done, and the utility of each action in each state of some nodes."""

import itertools
import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesnet_odds.errors import CaseError, Error, Faults, TooLargeError
from bayesnet_odds.model.constants import NAME
from bayesnet_odds.model.events import EventParser
from bayesnet_odds.model.formulas.binding import bound_formula
from bayesnet_odds.model.formulas.evaluation import Evaluation, state_values
from bayesnet_odds.model.formulas.parsing import Formula, looks_like_formula, quoted
from bayesnet_odds.model.frozen import Array, FrozenDict, freeze
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import as_name, candidates, listing, repeated, shown
from bayesnet_odds.model.network import A_NODE, Network
from bayesnet_odds.model.numbers import is_number_text, parse_number
from bayesnet_odds.model.rows.conditions import Parents, assign, read_rows

MOST_CELLS = 2**20
"""Combinations of the states of the nodes that one action names."""

MOST_CELLS_IN_ALL = 2**24
"""The same, added up over all the actions."""

MOST_UTILITY = 1e300
"""The size of a utility, so that sums and differences are still doubles."""

_EXAMPLE = "treat: {Ill=yes: -5, else: -3}"


class Utility(NamedTuple):
    """One action's `table` of utilities, with an axis for each of `nodes`."""

    nodes: tuple[str, ...]
    table: Array
    constants: frozenset[str]


class Actions(FrozenDict[str, Any]):
    """Each action as it was written. `utilities` has them worked out on one `network`."""

    network: Network
    utilities: FrozenDict[str, Utility]

    def __reduce__(self) -> Any:
        return type(self), (dict(self),), vars(self)

    @property
    def nodes(self) -> list[str]:
        """The nodes on which some utility depends."""
        return list(dict.fromkeys(node for u in self.utilities.values() for node in u.nodes))


def parse_actions(written: object, network: Network) -> Actions:
    """Read the ``actions`` of a case."""
    if isinstance(written, Actions) and written.network is network:
        return written
    if not isinstance(written, Mapping | None):
        raise CaseError(f"{shown(written)} is not a mapping; write each action as in {_EXAMPLE}")
    rows, utilities, faults, cells = {}, {}, Faults(), 0
    names = [as_name(key, "the name of an action", CaseError) for key in written or ()]
    if (twice := repeated(names)) is not None:
        raise CaseError(f"the action {shown(twice)} comes twice; keep one", twice)
    for name, value in zip(names, (written or {}).values(), strict=True):
        with faults:
            try:
                utilities[name] = _utility(name, value := freeze(value), network)
            except Error as error:
                raise _as_case_error(error).under(name, context=f"for {shown(name)}") from None
            rows[name] = _as_written(value)
            cells += utilities[name].table.size
        if cells > MOST_CELLS_IN_ALL:
            raise TooLargeError(
                f"there are more than {MOST_CELLS_IN_ALL:,} utilities in all; "
                "sum some nodes up in one with 'equals', and name that",
                name,
            )
    faults.raise_any()
    actions = Actions(rows)
    actions.network, actions.utilities = network, FrozenDict(utilities)
    return actions


def _as_case_error(error: Error) -> Error:
    """Rows and formulas are read as a network's are, but a fault here is one of the case."""
    if isinstance(error, CaseError | TooLargeError):
        return error
    fault = CaseError(error.message, *error.keys)
    fault.others = list(map(_as_case_error, error.others))
    return fault


def _as_written(value: object) -> Any:
    """Keep a row's form, but make a plain number the same whether it came as text or not."""
    if isinstance(value, Mapping):
        return FrozenDict({text_of(key): _as_written(entry) for key, entry in value.items()})
    if isinstance(value, str) and (not is_number_text(value) or "%" in value or "/" in value):
        return value
    return float(parse_number(value, CaseError, signed=True))


def _utility(name: str, written: object, network: Network) -> Utility:
    if written is None or isinstance(written, tuple | np.ndarray) or written == {}:
        raise CaseError(f"there are no utilities by event; write them as in {_EXAMPLE}")

    def read(entry: object) -> float | Formula:
        return _entry(entry, network)

    is_keyed = isinstance(written, Mapping)
    keyed = written if isinstance(written, Mapping) else {"else": written}
    for key, entry in keyed.items():
        if entry is None and is_number_text(str(key)):  # what YAML makes of {A=x: 5,000}
            raise CaseError(f"a comma cuts a number before {key}; write it as in 5000 or 2.5", key)
    if not is_keyed:
        read(written)  # so that its fault names no row
    rows = read_rows(keyed, EventParser(network, A_NODE, CaseError), read)
    named = {n for row in rows if isinstance(row.value, Formula) for n in row.value.names}
    mentioned = named.union(*[row.condition or () for row in rows])
    parents = _parents([node for node in network if node in mentioned], network)
    rows, owners = assign(name, keyed, parents, read)
    numbers = [0.0 if isinstance(row.value, Formula) else row.value for row in rows]
    table = np.array(np.array(numbers)[owners])
    for number, (key, formula, _) in enumerate(rows):
        if isinstance(formula, Formula):
            cells = owners == number
            table[cells] = _worked_out(formula, cells, parents, network, key if is_keyed else None)
    table.flags.writeable = False
    return Utility(tuple(parents.names), table, frozenset(named - parents.names.keys()))


def _parents(nodes: list[str], network: Network) -> Parents:
    for node in map(network.__getitem__, nodes):
        if not node.is_discrete:
            raise CaseError(f"{node.name} is a {node.kind} node; name only discrete ones")
    parents = Parents({node: network.states(node) for node in nodes})
    if math.prod(parents.shape) > MOST_CELLS or len(nodes) > math.log2(MOST_CELLS):
        raise TooLargeError(
            f"the states of {listing(nodes, most=3)} have more than {MOST_CELLS:,} combinations; "
            "sum some of them up in a node with 'equals', and name that"
        )
    return parents


def _entry(written: object, network: Network) -> float | Formula:
    """Read one utility: a number, a constant, or a formula over constants and nodes."""
    written = written.replace("\N{MINUS SIGN}", "-") if isinstance(written, str) else written
    is_name = isinstance(written, str) and NAME.fullmatch(written)
    if not is_name and not looks_like_formula(written):
        number = float(parse_number(written, CaseError, signed=True))
        if abs(number) > MOST_UTILITY:
            raise CaseError(f"{shown(written)} is past the limit of 1e300; use larger units")
        return number
    text, constants = str(written), network.constants
    if len(found := candidates(text, constants.names)) == 1:
        text = quoted(found[0])
    nodes = {node.name: node.states for node in network.nodes}
    states = itertools.chain(*map(constants.states, constants))
    try:
        formula = bound_formula(text, nodes, constants.names, states)
    except Error as error:
        raise CaseError(error.message.replace("is not a parent or", "is not a node or")) from None
    for name in formula.names:
        if name in nodes and name in constants:
            raise CaseError(f"{name} is both a node and a constant; rename the constant")
    _require_means_exact(formula, network)
    return formula


def _require_means_exact(formula: Formula, network: Network) -> None:
    """Refuse a constant with counts, unless its mean gives the expected utility exactly."""
    in_tables = {name for degrees in network.unknown_degrees.values() for name in degrees}
    for name, degree in network.constants.degrees_in(formula, network.names).items():
        is_counted = name in network.unknowns or network.constants.definitions[name].parameters
        if is_counted and (name in in_tables or degree not in (0, 1)):
            why = "findings can tell about it" if name in in_tables else "this is not linear in it"
            raise CaseError(
                f"{name} rests on counts and {why}, so its mean will not do; "
                f"add a node whose table is {name}, and key the utilities by that node"
            )


def _worked_out(
    formula: Formula, cells: Any, parents: Parents, network: Network, key: Hashable
) -> Array:
    """Return a formula's value in some cells of a table."""
    index = np.argwhere(cells)
    values = dict(network.constants.values_in_formulas)
    for axis, (node, states) in enumerate(parents.names.items()):
        if node in formula.names:
            values[node] = state_values(states)[index[:, axis]]
    try:
        evaluation = Evaluation(formula, values)
        numbers = np.broadcast_to(evaluation.numbers(), len(index))
        for line in np.flatnonzero(~(np.abs(numbers) <= MOST_UTILITY))[:1]:
            cause = "is past the limit of 1e300" if np.isfinite(numbers[line]) else evaluation.cause
            where = f" where {parents.combination(index[line])}" if parents.names else ""
            raise evaluation.fault(cause + where, "change it")
    except Error as error:
        raise error if key is None else error.under(key, context=f"row {shown(key)}") from None
    return numbers
