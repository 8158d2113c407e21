"""Events: claims about the states of nodes, such as ``A=x|y, B=z``."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol

from bayesnet_odds.errors import Error
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import candidates, match, repeated, shown
from bayesnet_odds.model.values import match_state, meaning

_NEGATION = re.compile(r"^(?:not\b|[!~¬])\s*\(?|!(?==)|(?<==)\s*(?:not\b|!)", re.IGNORECASE)
_MOST_COMMAS = 16  # within the names of one node and its states


class Vocabulary(Protocol):
    """The nodes that an event may mention, and their states."""

    @property
    def names(self) -> Collection[str]: ...

    def states(self, name: str) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Event:
    """Each node of `conditions` is in one of its listed states; or, if `negated`, not all are."""

    conditions: FrozenDict[str, tuple[str, ...]]
    negated: bool = False

    def __hash__(self) -> int:
        # The states count too, or all the events on one node would collide in a dictionary.
        return hash((frozenset(self.conditions.items()), self.negated))

    def __str__(self) -> str:
        text = ", ".join(f"{node}={'|'.join(states)}" for node, states in self.conditions.items())
        return f"not ({text})" if self.negated else text

    def to_mapping(self) -> dict[str, object]:
        """Return the form that spells any name unambiguously."""
        mapping: dict[str, object] = {
            node: list(states) if states[1:] else states[0]
            for node, states in self.conditions.items()
        }
        return {"not": mapping} if self.negated else mapping

    def complement(self, vocabulary: Vocabulary) -> "Event":
        """Return the opposite event; on a single node, as a list of its other states."""
        if not self.negated:
            narrowed = self.narrowed(vocabulary)
            if len(narrowed) == 1:
                ((node, states),) = narrowed.items()
                others = tuple([state for state in vocabulary.states(node) if state not in states])
                return Event(FrozenDict({node: others}))
        return Event(self.conditions, not self.negated)

    def narrowed(self, vocabulary: Vocabulary) -> dict[str, tuple[str, ...]]:
        """Return the conditions that rule something out."""
        return {
            node: states
            for node, states in self.conditions.items()
            if len(states) < len(vocabulary.states(node))
        }

    @property
    def fixed(self) -> dict[str, str]:
        """The nodes that the event pins to one state."""
        conditions = {} if self.negated else self.conditions
        return {node: states[0] for node, states in conditions.items() if len(states) == 1}


@dataclass(frozen=True)
class EventParser:
    """Reads events against a vocabulary.

    Names may themselves hold ``=``, ``,`` and ``|``, so text is cut where the pieces are names.
    `what` words an unknown node: "a parent of Alarm".
    """

    vocabulary: Vocabulary
    what: str
    error: type[Error]

    def parse(self, written: object) -> Event:
        """Read an event from text, a mapping or another event."""
        if isinstance(written, str):
            return self._event(self._clauses(written))
        if isinstance(written, Event):
            event = self.parse_mapping(written.conditions)
            return event.complement(self.vocabulary) if written.negated else event
        if not isinstance(written, Mapping) or not written:
            raise self.error(f"{shown(written)} is not an event; write NODE=STATE")
        if list(written) == ["not"] and not self._is_about_a_node_named_not(written["not"]):
            return self.parse(written["not"]).complement(self.vocabulary)
        return self.parse_mapping(written)

    def parse_mapping(self, written: Mapping[str, object]) -> Event:
        """Read a mapping from nodes to a state or a list of states."""
        nodes = [self.node(name) for name in written]
        return self._event(
            [(node, self.states(node, v)) for node, v in zip(nodes, written.values(), strict=True)]
        )

    def node(self, name: object) -> str:
        """Match the name of a node."""
        return match(name, self.vocabulary.names, self.what, self.error)

    def states(self, node: str, written: object) -> tuple[str, ...]:
        """Match a state, a list of states or ``x|y``; the result is in the node's own order."""
        states = self.vocabulary.states(node)
        if not states:
            raise self.error(f"{node} is a number, and has no states; name a discrete node")
        if isinstance(written, str) and written in states:
            return (states[states.index(written)],)
        values: list[object] = [written]
        if is_list(written) and not candidates(written, states):
            values = list(written)
            _refuse_likelihoods(values, node, states, self.error)
        elif isinstance(written, str) and "|" in written and not self._names_a_state(node, written):
            values = list(written.split("|"))
        chosen = [self.state(node, value) for value in values]
        if not chosen:
            raise self.error(f"no state of {node} is listed; name at least one")
        if (twice := repeated(chosen)) is not None:
            raise self.error(f"the state {shown(twice)} of {node} comes twice; list each once")
        return tuple([state for state in states if state in chosen])

    def state(self, node: str, written: object) -> str:
        """Match one state."""
        return match_state(written, self.vocabulary.states(node), node, self.error)

    def _names_a_state(self, node: str, written: str) -> bool:
        return bool(candidates(written, self.vocabulary.states(node)))

    def _is_about_a_node_named_not(self, value: object) -> bool:
        return "not" in self.vocabulary.names and (
            is_list(value) or bool(candidates(value, self.vocabulary.states("not")))
        )

    def _event(self, clauses: Sequence[tuple[str, tuple[str, ...]]]) -> Event:
        conditions = FrozenDict(clauses)
        if len(conditions) < len(clauses):
            node = repeated(node for node, _ in clauses)
            raise self.error(f"{node} is named twice; for either of two states, write {node}=x|y")
        return Event(conditions)

    def _clauses(self, text: str) -> list[tuple[str, tuple[str, ...]]]:
        pieces = text.split(",")
        try:
            return [self._clause(piece) for piece in pieces]
        except Error as fault:
            # Perhaps some commas belong to names. Find the cuts that leave only whole clauses.
            read: dict[int, list[tuple[str, tuple[str, ...]]]] = {0: []}
            for stop in range(1, len(pieces) + 1):
                for start in range(max(0, stop - _MOST_COMMAS), stop):
                    if start in read and (clause := self._whole(",".join(pieces[start:stop]))):
                        read.setdefault(stop, [*read[start], clause])
            if len(pieces) not in read:
                raise fault from None
            return read[len(pieces)]

    def _clause(self, text: str) -> tuple[str, tuple[str, ...]]:
        name, equals, states = text.partition("=")
        if not equals:
            raise self.error(f"{shown(text.strip())} is not an event; write NODE=STATE")
        try:
            node = self.node(name)
            return node, self.states(node, states)
        except Error:
            plain, negations = _NEGATION.subn("", text.strip())
            if not negations or not (self._whole(plain) or self._whole(plain.removesuffix(")"))):
                raise
        raise self.error(
            f"{shown(text.strip())} is a negation, which this text cannot hold; list the other "
            "states, as in NODE=a|b, or write a hypothesis as {not: NODE=STATE}"
        )

    def _whole(self, text: str) -> tuple[str, tuple[str, ...]] | None:
        """Read one clause, trying each ``=`` as the one that follows the node."""
        parts = text.split("=", _MOST_COMMAS)
        for cut in range(1, len(parts)):
            nodes = candidates("=".join(parts[:cut]), self.vocabulary.names)
            if len(nodes) == 1:
                try:
                    return nodes[0], self.states(nodes[0], "=".join(parts[cut:]))
                except Error:
                    continue
        return None


def _refuse_likelihoods(
    values: list[object], node: str, states: tuple[str, ...], error: type[Error]
) -> None:
    """Refuse a list with a number for each state, which pyAgrum would take for likelihoods."""
    if len(values) != len(states) or len(states) < 2:
        return
    if all(isinstance(value, str) for value in values) and set(values) == set(states):
        return
    if all(isinstance(meaning(value), Decimal) for value in values):
        example = ", ".join(f"{s}: {v}" for s, v in zip(states[:3], values, strict=False))
        raise error(
            f"a list names states of {node}, each once, and this looks like a likelihood for each; "
            f"write likelihoods by state, as in {{{example}{', ...' if states[3:] else ''}}}"
        )
