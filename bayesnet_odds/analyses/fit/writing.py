"""Put what was learned back into the outline, in the form in which it was written."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesnet_odds.analyses.fit.measurements import FEW
from bayesnet_odds.analyses.fit.outline import Outline
from bayesnet_odds.analyses.fit.search import Search
from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.constants import is_described
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.inputs import texts_in
from bayesnet_odds.model.names import as_name, candidates, counted, listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.conditions import Parents

Thin = list[tuple[float, str, Parents, Any]]
"""Rows on few observations: how many, the node, its parents, and their states."""


class Fitted:
    """The fitted `network`, and the `changed` nodes, of which a template's are under its first."""

    def __init__(self, outline: Outline, search: Search) -> None:
        self.outline, self.search, self.numbers = outline, search, (numbers := search.numbers)
        self.notes, self.thin = list[str](), Thin()
        self._is_seen, self._sizes, self._vector = search.is_seen, search.sizes, search.vector
        self._constants = {
            name: self._constant(name)
            for name, places in numbers.constants.items()
            if self._is_seen[numbers.groups[places[0]]]
        }
        self.changed: dict[str, dict[str, Any]] = {}
        for position in dict.fromkeys(numbers.goal.pools.values()):
            node = outline.network.nodes[position]
            if arguments := self._arguments(position):
                self.changed[node.name] = arguments
        template = outline.pools.outline_with(self.changed)
        if self._constants:
            template = template.replace(constants={**template.constants, **self._constants})
        self.network = Network(template)
        self._note_constants()

    def _arguments(self, position: int) -> dict[str, Any] | None:
        """Return the arguments of a node that hold its new numbers, if it has any."""
        kind = self.outline.network.nodes[position].definition
        if kind.is_measured:
            return self._lines(position)
        return self._causes(position) if kind.is_factored else self._table(position)

    def _parents(self, position: int) -> Parents:
        """Return a node's discrete parents, by the names that it was written with."""
        network = self.outline.network
        names = self.outline.pools.as_written(network.nodes[position].name).parents
        above = zip(names, map(network.nodes.__getitem__, network.families[position]), strict=False)
        return Parents({name: parent.states for name, parent in above if parent.is_discrete})

    def _table(self, position: int) -> dict[str, Any] | None:
        numbers, node = self.numbers, self.outline.network.nodes[position]
        places, parents = numbers.places[position], self._parents(position)
        groups = numbers.groups[places[..., 0]]
        is_seen, is_unwritten = self._is_seen[groups], position in self.outline.unwritten
        if not is_unwritten and not is_seen.any():
            return None
        if is_unwritten and not numbers.goal.pseudo_count and not is_seen.all():
            unseen = parents.combination(np.argwhere(~is_seen)[0].tolist()) or node.name
            raise CaseError(f"no row has {unseen}, so it needs a pseudo-count above 0")
        pseudo = self._pseudo_count(position)
        old = 0 if node.sample_size is None else node.sample_size
        sizes = np.where(is_seen, self._sample(groups, len(node.states), pseudo), old)
        table: Any = self._vector[places]
        if named := self._named(position):
            rows = [
                self._row_as_written(position, line) if line in named else row
                for line, row in zip(
                    np.ravel(np.asarray(self.outline.network.variables[position].owners)).tolist(),
                    table.reshape(-1, len(node.states)).tolist(),
                    strict=True,
                )
            ]
            table = (
                dict(zip(parents.combinations(), rows, strict=True)) if node.parents else rows[0]
            )
        size = sizes if sizes.ndim else int(sizes) if sizes % 1 == 0 else float(sizes)
        return {"table": table, "sample_size": size, "pseudo_count": pseudo or None}

    def _causes(self, position: int) -> dict[str, Any] | None:
        """Write a row and a sample size for each cause."""
        numbers, node = self.numbers, self.outline.network.nodes[position]
        draws = [v for v in numbers.variables_of[position] if v in numbers.places]
        own, pseudo = self.outline.pools.as_written(node.name), self._pseudo_count(position)
        rows, sizes, is_changed = {}, {}, False
        for (key, row), draw in zip(own.written.items(), draws, strict=True):
            line = numbers.places[draw][self.outline.network.variables[draw].owners == 0][0]
            group, values = numbers.groups[line[0]], self._vector[line].tolist()
            rows[key] = row
            sizes[key] = node.definition.sizes_of(self.outline.network.variables[draw]) or 0.0
            if self._is_seen[group]:
                size = float(self._sample(group, len(node.states), pseudo))
                sizes[key], is_changed = round(size, 6), True
            if self._is_seen[group] and not self._named(draw):
                rows[key] = values[node.states.index(node.yes)] if node.yes else values
        if not is_changed:
            return None
        return {node.kind: rows, "sample_size": sizes, "pseudo_count": pseudo or None}

    def _lines(self, position: int) -> dict[str, Any] | None:
        numbers, search = self.numbers, self.search
        measurement, parents = numbers.measurements[position], self._parents(position)
        name, is_unwritten = measurement.name, position in self.outline.unwritten
        if position not in search.moments:
            if is_unwritten:
                raise CaseError(f"the column {name} has no readings to learn from; add some")
            return None
        counts, lines = search.moments[position][:, -1, -1], self._vector[numbers.places[position]]
        cells = list(np.ndindex(parents.shape))
        self.thin += [(counts[i], name, parents, cells[i]) for i in np.flatnonzero(counts < FEW)]
        if flat := [
            parents.combination(cells[i]) for i in search.flat.get(position, ()) if counts[i] >= 0.5
        ]:
            where = listing(flat, "or", most=5)
            self.notes.append(
                f"{name} has too few distinct readings where {where}, so it borrows a spread"
            )
        names = self.outline.pools.as_written(name).parents
        texts = [measurement.text(cell, line, names) for cell, line in enumerate(lines)]
        rows = dict(zip(parents.combinations(), texts, strict=True))
        return {"measurement": rows if parents.names else texts[0]}

    def _pseudo_count(self, position: int) -> float:
        """An update keeps the pseudo-count that is already in a table."""
        node, goal = self.outline.network.nodes[position], self.numbers.goal
        if goal.update and node.sample_size is not None and np.any(node.sample_size):
            return node.pseudo_count or 0.0
        return goal.pseudo_count

    def _sample(self, groups: Any, states: int, pseudo_count: float) -> Array:
        """Return the sample size of some rows, for a node that has this pseudo-count."""
        numbers = self.numbers
        surplus = (numbers.pseudo_counts[groups] - pseudo_count) * states
        return np.asarray(np.maximum(0, self._sizes[groups] + numbers.stored[groups] + surplus))

    def _named(self, variable: int) -> list[int]:
        """List the written rows of a variable that go on naming a constant."""
        lines = self.numbers.goal.constants.get(variable, {})
        return [line for line, name in lines.items() if name in self._constants]

    def _row_as_written(self, position: int, line: int) -> Any:
        node = self.outline.pools.as_written(self.outline.network.nodes[position].name)
        rows = node.written
        if not node.parents or isinstance(rows, str):
            return rows
        if isinstance(rows, Mapping):
            return list(rows.values())[line]
        for index in np.unravel_index(line, self._parents(position).shape):
            rows = rows[index]
        return rows

    def _constant(self, name: str) -> Any:
        """Write a constant's new value or, if it has counts, add the new ones."""
        numbers, places = self.numbers, self.numbers.constants[name]
        constant = self.outline.network.constants.definitions[name]
        fields = dict(constant.written) if is_described(constant.written) else {}
        values = self._vector[places]
        if constant.parameters:
            group = numbers.groups[places[0]]
            added = numbers.pooled(self.search.counts)[places]
            added *= self._sizes[group] / self.search.expected[group]
            by_state = dict(zip(constant.states, added.tolist(), strict=True))
            counts = {
                state: float(parse_number(count, CaseError))
                + by_state[as_name(state, "", CaseError)]
                for state, count in fields["counts"].items()
            }
            return {**fields, "counts": counts}
        value = values.tolist() if constant.is_row else values[0].item()
        if constant.states:
            value = dict(zip(constant.states, values.tolist(), strict=True))
        return {**fields, "value": value} if fields or is_described(value) else value

    def _note_constants(self) -> None:
        pools, known = self.outline.pools, self.outline.network.constants.names
        entries = (
            entry for name in self.changed for entry in texts_in(pools.by_name[name].written)
        )
        named = {name for entry in entries for name in candidates(entry, known)}
        if parted := [
            n for n in pools.outline.constants if n in named and n not in self._constants
        ]:
            self.notes.append(
                f"Each learned row has its own number in place of {listing(parted, most=5)}"
            )


def thin_rows(network: Network, others: Thin | None = None) -> str:
    """Name the rows that rest on few observations, fewest first; or return nothing."""
    thin = list(others or ())
    for node in network.nodes:
        if isinstance(node.sample_size, Mapping):  # by cause
            few = [(size, key) for key, size in node.sample_size.items() if size < FEW]
            thin += [(size, f"{node.name} from {key}", Parents({}), ()) for size, key in few]
        elif node.sample_size is not None:
            counts = np.asarray(node.sample_size)
            above = node.parents if counts.ndim else ()
            parents = Parents({parent: network.states(parent) for parent in above})
            thin += [(counts[tuple(i)], node.name, parents, i) for i in np.argwhere(counts < FEW)]
    thin.sort(key=lambda row: row[0])
    named = [
        f"{name}{' given ' if len(index) else ''}{parents.combination(list(index))} ({count:.2g})"
        for count, name, parents, index in thin[:5]
    ]
    more = f"; and {len(thin) - 5:,} more" if thin[5:] else ""
    lead = f"fewer than {FEW} observations stand behind {counted(len(thin), 'row')}"
    return f"{lead}: {'; '.join(named)}{more}" if thin else ""
