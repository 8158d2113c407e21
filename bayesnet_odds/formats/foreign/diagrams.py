"""Influence diagrams: what becomes of a file's decision and utility nodes.

One decision on which only utilities depend becomes the actions of a case. Otherwise each decision
becomes a root with no table, and the utilities are left out.
"""

import math
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.formats.foreign.builder import UNDEFINED, NetworkBuilder, NodeDraft
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import counted, listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.conditions import Parents

MOST_UTILITIES = 2**16
"""Combinations of the states of all the nodes that the utilities depend on."""

_NO_NUMBER = UNDEFINED | {"@imposs", "inf", "infinity"}
_FORMULAS = "the formulas of {} are not worked out; the utilities saved beside them are used"


def take_decisions(builder: NetworkBuilder) -> dict[str, Any]:
    """Leave only the nodes of a network in a builder, and return any actions."""
    decisions = [draft for draft in builder.values() if draft.kind == "decision"]
    utilities = [draft for draft in builder.values() if draft.kind == "utility"]
    if not decisions and not utilities:
        return {}
    actions = {}
    if obstacle := _obstacle(builder, decisions, utilities):
        builder.warn("{}", _left_out(decisions, utilities, obstacle))
        for draft in decisions:
            draft.arguments["parents"], draft.shape = [], [len(draft.states)]
    else:
        (decision,) = decisions
        actions = _actions(builder, decision, utilities)
        for parent in map(builder.__getitem__, _parents(decision)):
            parts = parent.arguments.get("note"), f"Known before the decision {decision.name}."
            parent.arguments["note"] = "\n".join(filter(None, parts))
        del builder[decision.name]
    for draft in utilities:
        del builder[draft.name]
    return actions


def with_actions(network: Network, actions: dict[str, Any]) -> Network | Case:
    return Case(network, actions=actions) if actions else network


def _parents(draft: NodeDraft) -> list[str]:
    return list(draft.arguments.get("parents", ()))


def _obstacle(
    builder: NetworkBuilder, decisions: list[NodeDraft], utilities: list[NodeDraft]
) -> str | None:
    """Say why the decisions cannot be actions, if they cannot."""
    if len(decisions) != 1:
        return "sequences of decisions are not solved" if decisions else "there is no decision"
    name, chance = decisions[0].name, [d for d in builder.values() if d.kind == "chance"]
    if children := [draft.name for draft in chance if name in _parents(draft)]:
        return f"the decision changes the probabilities of {listing(children, most=3)}"
    if not utilities or not chance:
        return "there is no chance node" if utilities else "there are no utilities"
    for draft in utilities:
        words = {word.lower().lstrip("+-") for word in draft.utilities}
        kinds = {builder[parent].kind == "utility" for parent in _parents(draft)}
        if not words or words & _NO_NUMBER or kinds - {draft.is_weighted_sum}:
            return f"{draft.name} is not a table of finite numbers, or a weighted sum of such"
    shape = _axes(builder, utilities, decisions[0]).shape
    if math.prod(max(2, size) for size in shape) > MOST_UTILITIES:  # an array has few axes
        return f"the utilities have more than {MOST_UTILITIES:,} combinations of states"
    return None


def _left_out(decisions: list[NodeDraft], utilities: list[NodeDraft], obstacle: str) -> str:
    def names(drafts: list[NodeDraft]) -> str:
        return listing([draft.name for draft in drafts])

    lost = [f"the utilities {names(utilities)}"] if utilities else []
    if informed := [draft for draft in decisions if _parents(draft)]:
        lost.append(f"the arrows into {names(informed)}")
    parts = [f"no actions are read, as {obstacle}"]
    if decisions:
        subject = "each of the decisions" if decisions[1:] else "the decision"
        parts.append(f"{subject} {names(decisions)} is a root with no table, to be given")
    if lost:
        parts.append(f"left out are {', and '.join(lost)}")
    return "; ".join(parts)


def _axes(builder: NetworkBuilder, utilities: list[NodeDraft], decision: NodeDraft) -> Parents:
    """Return the decision, and then the chance nodes on which some utility depends."""
    named = {parent for draft in utilities for parent in _parents(draft)}
    chance = [draft for draft in builder.values() if draft.name in named and draft.kind == "chance"]
    return Parents({draft.name: tuple(draft.states) for draft in (decision, *chance)})


def _actions(
    builder: NetworkBuilder, decision: NodeDraft, utilities: list[NodeDraft]
) -> dict[str, Any]:
    """Add up the utilities that no weighted sum takes in, and key them for each action."""
    axes, tables = _axes(builder, utilities, decision), dict[str, NDArray[Any]]()
    for draft in utilities:
        with builder.at(draft.table_place):
            tables[draft.name] = _table(draft, axes, tables)
        if draft.has_formula:
            builder.warn(_FORMULAS, draft.name)
    inner = {parent for draft in utilities for parent in _parents(draft)}
    total = np.zeros(axes.shape, dtype=object) + sum(tables[n] for n in tables if n not in inner)
    _, *chance = axes.names.items()
    actions = {}
    for action, table in zip(decision.states, total.astype(float), strict=True):
        varies = [(table != table.take([0], axis)).any() for axis in range(table.ndim)]
        parents = Parents(dict(pair for pair, kept in zip(chance, varies, strict=True) if kept))
        numbers = table[tuple([slice(None) if kept else 0 for kept in varies])].ravel().tolist()
        rows = dict(zip(parents.combinations(), numbers, strict=True))
        actions[action] = rows if parents.names else numbers[0]
    return actions


def _table(draft: NodeDraft, axes: Parents, earlier: dict[str, NDArray[Any]]) -> NDArray[Any]:
    """Return a node's utilities along all the axes, as decimals, so that they add up exactly."""
    parents = _parents(draft)
    need = len(parents) if draft.is_weighted_sum else math.prod(draft.shape)
    try:
        if len(draft.utilities) != need:
            raise ModelError(
                f"there are {counted(len(draft.utilities), 'number')}; it needs {need:,}"
            )
        numbers = [parse_number(word, ModelError, signed=True) for word in draft.utilities]
        if draft.is_weighted_sum and (later := [name for name in parents if name not in earlier]):
            raise ModelError(f"{later[0]} is not defined yet; move it above")
    except Error as error:
        raise error.under(context=f"in the utilities of {draft.name}") from None
    if draft.is_weighted_sum:
        terms = [weight * earlier[name] for weight, name in zip(numbers, parents, strict=True)]
        return np.asarray(sum(terms, Decimal(0)))
    table = np.array(numbers, dtype=object).reshape(draft.shape[:-1])
    table = table.transpose([parents.index(name) for name in axes.names if name in parents])
    return table.reshape([len(s) if name in parents else 1 for name, s in axes.names.items()])
