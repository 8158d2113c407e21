"""Expected utilities as probabilities, so that the engine finds them like any others.

After Cooper (1988), the nodes that some actions name get one more child. It has a state for each
action's gains, with a probability in proportion to them, and one for its losses. Keeping the two
apart loses no digits where a rare outcome is far worse than all the others.
"""

from typing import NamedTuple

import numpy as np

from bayesnet_odds.engine import Problem
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.posteriors import Mixture, missing_tables
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.variables import dynamic_range_of

TIE = 1e-11
"""Utilities are equal if they differ by less than this share of their sizes."""


class Expected(NamedTuple):
    """The `mean` of each action's utility, and of its `size`, with actions on the last axis."""

    mean: Array
    size: Array

    def margins(self, action: int) -> Array:
        """Return how much better each action is than one of them, which in a tie is 0."""
        margins = self.mean - self.mean[..., action, None]
        return np.where(abs(margins) > TIE * (self.size + self.size[..., action, None]), margins, 0)

    def best(self) -> list[int]:
        """Return the best action and any that tie with it."""
        return np.flatnonzero(self.margins(int(self.mean.argmax())) == 0).tolist()


class Utilities:
    """The actions of a case, in `groups` that name the same nodes."""

    def __init__(self, case: Case) -> None:
        self.case, self.utilities = case, list(case.actions.utilities.values())
        self.groups: dict[tuple[str, ...], list[int]] = {}
        for action, utility in enumerate(self.utilities):
            self.groups.setdefault(utility.nodes, []).append(action)
        self.scales = np.array(
            [(abs(u.table).max() or 1) * len(self.groups[u.nodes]) for u in self.utilities]
        )

    def settled_by(self, event: Event) -> Expected | None:
        """Return the utilities if an event fixes all their nodes, so that no sum is needed."""
        fixed, network = event.fixed, self.case.network
        if not fixed.keys() >= set(self.case.actions.nodes):
            return None
        places = {node: network.states(node).index(state) for node, state in fixed.items()}
        means = np.array([u.table[tuple([places[n] for n in u.nodes])] for u in self.utilities])
        return Expected(means, abs(means))

    def add(self, problem: Problem, nodes: tuple[str, ...]) -> int:
        """Add the variable of one group to a problem."""
        actions = self.groups[nodes]
        shares = np.stack([self.utilities[a].table / self.scales[a] for a in actions], axis=-1)
        rest = 1 - abs(shares).sum(axis=-1, keepdims=True)
        table = np.concatenate([shares, -shares, rest], axis=-1).clip(0)
        variable = problem.add(tuple([problem.network.names[node] for node in nodes]), table)
        problem.put(variable, table, dynamic_range_of(table))
        return variable

    def expected(self, probabilities: Array) -> Expected:
        """Turn the probabilities of the states of each group's variable in turn into utilities."""
        gains, losses = np.empty((2, *probabilities.shape[:-1], len(self.utilities)))
        start = 0
        for actions in self.groups.values():
            own = probabilities[..., start : start + 2 * len(actions)]
            gains[..., actions], losses[..., actions] = np.split(own, 2, axis=-1)
            start += 2 * len(actions) + 1
        return Expected((gains - losses) * self.scales, (gains + losses) * self.scales)


def require_utilities(case: Case, mixture: Mixture) -> None:
    """Refuse a case whose expected utilities need a table that is missing."""
    for root in missing_tables(case, mixture, case.actions.nodes):
        raise CaseError(
            f"{root} has no table, and the utilities depend on it; "
            "give it a table, or fix its state in given",
            *("nodes", root),
        )
