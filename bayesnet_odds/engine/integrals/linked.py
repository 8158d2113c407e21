"""Measurements that depend on each other, as one potential for each linked set of them.

The potential is over the set's discrete parents, with a variant for each subset of its readings
that the batch uses. A reading that is on whenever a child of it is needed is only a number in that
child's mean, and does not link the two. So a series that is weighed in order falls apart.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayesnet_odds.engine.batch import Batch, Cases, Key, Prefixes
from bayesnet_odds.engine.contraction.potential import LOGARITHMS, Potential
from bayesnet_odds.engine.integrals.gaussian import Readings, Regression, log_densities
from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network

MOST_DISTRIBUTIONS = 2**20
"""The limit on the measurements in a set, times the combinations of their discrete parents."""


class Measured(NamedTuple):
    """The readings of a measurement, one for each variant after "off", and when they are on."""

    readings: Array
    switch: bool | Key


class VariedRow(NamedTuple):
    """Other numbers for one `row` of a measurement: a pair for each state of a `variable`."""

    variable: int
    row: int
    intercepts: Array
    sds: Array


class LinkedSet:
    """Measurements that a batch must weigh together.

    Attributes
    ----------
    members
        Each measurement, parents first, with those of its parents that it is linked to.
    parents
        The discrete parents of them all.
    switching
        The members whose findings differ within the batch.
    """

    def __init__(
        self,
        network: Network,
        batch: Batch,
        members: dict[int, list[int]],
        measured: Mapping[int, Measured],
        varied: Mapping[int, VariedRow],
    ) -> None:
        self.network, self.batch, self.members, self.measured = network, batch, members, measured
        families = [network.variables[member].family[:-1] for member in members]
        self.varied = {member: varied[member] for member in members if member in varied}
        self.versions = {row.variable: len(row.sds) for row in self.varied.values()}
        self.parents = sorted(set(self.versions).union(*families))
        self.read = [member for member in members if member in measured]
        self.switching = [member for member in self.read if measured[member].switch is not True]

    def size(self, scope: Sequence[int]) -> int:
        """Count the members' distributions, over the states of some discrete parents."""
        return math.prod(self._shape(scope)) * len(self.members)

    def check_size(self, scope: Sequence[int]) -> None:
        """Refuse a set whose unobserved discrete parents, in `scope`, have too many states."""
        if self.size(scope) > MOST_DISTRIBUTIONS:
            most = MOST_DISTRIBUTIONS // len(self.members)
            raise TooLargeError(
                f"the measurements {self._names(list(self.members))} must be weighed together, "
                f"and their discrete parents {self._names(scope)} have over {most:,} combinations "
                "of states; give them fewer discrete parents, or put some of those in given"
            )

    def potential(self, scope: Sequence[int], fixed: Mapping[int, int]) -> Potential:
        """Return the density of the readings, over the discrete parents that are not `fixed`."""
        shape = self._shape(scope)
        states: dict[int, int | Key] = {v: fixed[v] for v in self.parents if v in fixed}
        combinations = np.indices(shape).reshape(len(shape), math.prod(shape))
        states.update(zip(scope, combinations, strict=True))
        key, rows = self._variants()
        readings, jacobians = self._readings(rows)
        logs = log_densities(self._regressions(states, math.prod(shape)), readings)
        if not (logs < np.inf).all():
            raise CaseError(
                f"the measurements {self._names(list(self.members))} cannot be weighed in double "
                "precision; rescale them, or give them less extreme slopes and sds"
            )
        logs += jacobians[:, None]
        return Potential(list(scope), logs.reshape(-1, *shape), LOGARITHMS, key)

    def _shape(self, scope: Sequence[int]) -> list[int]:
        return [self.versions.get(v) or len(self.network.nodes[v].states) for v in scope]

    def _names(self, positions: Sequence[int]) -> str:
        names = [self.network.nodes[v].name for v in positions if v not in self.versions]
        return listing(names, most=4)

    def _variants(self) -> tuple[Key | None, Key]:
        """Return the potential's key, and for each variant a row of the batch that uses it."""

        def merged(members: list[int]) -> tuple[Key, int]:
            if len(members) == 1:
                readings, switch = self.measured[members[0]]
                return np.asarray(switch), 1 + len(readings)
            half = len(members) // 2
            (a, a_count), (b, b_count) = merged(members[:half]), merged(members[half:])
            key, of_a, _ = self.batch.merge(a, b, a_count, b_count)
            return key, len(of_a)

        if not self.switching:
            return None, np.zeros(1, dtype=np.intp)
        key, count = merged(self.switching)
        rows = np.zeros(count, dtype=np.intp)
        rows[self.batch.variant_of_each_row(key)] = np.arange(len(self.batch))
        return key, rows

    def _readings(self, rows: Key) -> tuple[Readings, Array]:
        """Return what is read in some rows, and what taking logarithms adds to their densities."""
        batch, switches = self.batch, [self.measured[member].switch for member in self.read]
        variants: list[int | Key]
        if isinstance(batch, Prefixes):
            count, prefixes, cases = 1, batch.start + rows, np.zeros_like(rows)
            firsts = [0 if isinstance(key, bool) else key[1] for key in switches]
            variants = [1] * len(switches)
        elif isinstance(batch, Cases):
            count = batch.variants.shape[1]
            prefixes, cases = batch.start + rows // count, rows % count
            firsts = [0 if isinstance(key, bool) else key[-1, 0] for key in switches]
            variants = [1 if isinstance(key, bool) else key[-1, 1:] for key in switches]
        else:  # each subset is a case of its own
            count, prefixes, cases = len(rows), np.zeros_like(rows), np.arange(len(rows))
            firsts = [0] * len(switches)
            variants = [1 if isinstance(key, bool) else key[rows] for key in switches]
        order = np.argsort(firsts, kind="stable")
        values, jacobians = np.empty((len(order), count)), np.zeros((len(order) + 1, count))
        for column, i in enumerate(order.tolist()):
            scaled, logs = self._on_normal_scale(self.read[i])
            values[column] = np.append(np.nan, scaled)[variants[i]]
            jacobians[column + 1] = jacobians[column] + np.append(0.0, logs)[variants[i]]
        places = np.flatnonzero([member in self.measured for member in self.members])
        lengths = np.sort(firsts).searchsorted(prefixes, "right")
        return Readings(values.T, places[order], cases, lengths), jacobians[lengths, cases]

    def _on_normal_scale(self, measurement: int) -> tuple[Array, Array]:
        """Return the readings, or their logarithms, and what that adds to each log density."""
        readings = self.measured[measurement].readings
        if self.network.nodes[measurement].rows[0].name == "normal":
            return readings, np.zeros(len(readings))
        logs = np.log(np.where(readings > 0, readings, 1.0))
        return logs, np.where(readings > 0, -logs, -np.inf)

    def _regressions(self, states: Mapping[int, int | Key], count: int) -> list[Regression]:
        """Return each member's regression, in each of `count` combinations of states."""
        network, regressions = self.network, []
        places = {member: place for place, member in enumerate(self.members)}
        for member, linked in self.members.items():
            variable, rows = network.variables[member], network.nodes[member].rows
            owners = np.asarray(variable.owners)[tuple([states[v] for v in variable.family[:-1]])]
            owners = np.broadcast_to(owners, count)
            intercept, sd = np.array([row.arguments for row in rows])[owners].T
            if varied := self.varied.get(member):
                is_varied, version = owners == varied.row, states[varied.variable]
                intercept = np.where(is_varied, varied.intercepts[version], intercept)
                sd = np.where(is_varied, varied.sds[version], sd)
            slopes, by_row = {}, [{s.parent: s.coefficient for s in row.slopes} for row in rows]
            for parent in network.linked_measurements[member]:
                name = network.nodes[parent].name
                slope = np.array([row.get(name, 0.0) for row in by_row])[owners]
                if parent in linked:
                    slopes[places[parent]] = slope
                else:
                    intercept = intercept + slope * self._on_normal_scale(parent)[0]
            regressions.append(Regression(intercept, slopes, sd))
        return regressions


def linked_sets(
    network: Network,
    batch: Batch,
    readings: Mapping[int, Array],
    switches: Mapping[int, bool | Key],
    varied: Mapping[int, VariedRow],
) -> dict[int, LinkedSet]:
    """Return the sets that some findings need, each under the position of one of its members."""
    measured = {v: Measured(readings[v], switches[v]) for v in readings if switches[v] is not False}
    needed_from, known_from = dict.fromkeys(measured, 0), {}  # rows of the batch
    for variable, (_, switch) in measured.items():
        if isinstance(switch, bool):
            known_from[variable] = 0
        elif isinstance(batch, Prefixes):
            needed_from[variable] = known_from[variable] = int(switch[1])
    links: dict[int, list[int]] = {}
    for child, parents in reversed(list(network.linked_measurements.items())):
        if (row := needed_from.get(child)) is not None:
            links[child] = [p for p in parents if known_from.get(p, math.inf) > row]
            for parent in links[child]:
                needed_from[parent] = min(row, needed_from.get(parent, row))
    return {
        members[-1]: LinkedSet(network, batch, {m: links[m] for m in members}, measured, varied)
        for members in connected(dict(reversed(links.items())))
    }


def connected(links: Mapping[int, Sequence[int]]) -> list[list[int]]:
    """Part measurements, each with its parents, into the sets that those links join, in order."""
    leaders = {member: member for member in links}

    def leader(member: int) -> int:
        while (above := leaders[member]) != member:
            leaders[member] = leaders[above]  # which shortens the next search
            member = above
        return member

    for child, parents in links.items():
        for parent in parents:
            leaders[leader(child)] = leader(parent)
    sets: dict[int, list[int]] = {}
    for member in links:
        sets.setdefault(leader(member), []).append(member)
    return list(sets.values())
