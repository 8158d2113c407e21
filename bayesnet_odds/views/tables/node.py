"""One node's table, with labels for its states and for those of its parents."""

import itertools
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayesnet_odds.model.distributions import Distribution
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.rows.conditions import Condition, is_word
from bayesnet_odds.model.rows.values import RowValues
from bayesnet_odds.model.templates.constant_names import ConstantWords, in_words
from bayesnet_odds.model.variables import Variable
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.full_wording import states_in_full
from bayesnet_odds.views.tables.sheet import Cell, Column, Sheet, Text, cells, sheet_of

_MOST_PRINTED = 60  # rows
_ACROSS = 54  # characters that the numbers of a row may take on a page
_CELLS_AT_ONCE = 2**16


@sheet_of.register
def node_sheet(node: Node) -> Sheet:
    """The start of a node's table, with where its numbers came from."""
    title = f"{wording.node_words(node)} ({node.name})" if node.label else node.name
    if not node.variables or node.written is None:
        return replace(_as_written(node), title=title)
    return replace(node_table(node, str, _MOST_PRINTED), title=title)


def _as_written(node: Node) -> Sheet:
    """Show a node that no network has worked out."""
    heading = [f"States: {node.definition.values_words(12)}"] if node.is_discrete else []
    if node.parents:
        heading.append(f"Parents: {listing(node.parents, most=12)}")
    notes, written = [node.note] if node.note else [], node.written
    if written is None:
        return Sheet([], [], ["It has no table."], notes, heading=heading)
    kind = node.kind.replace("_", "-").capitalize()
    if not (node.parents and isinstance(written, Mapping)):
        is_long = isinstance(written, np.ndarray) and written.size > _MOST_PRINTED
        words = f"an array of shape {written.shape}" if is_long else wording.written_words(written)
        return Sheet([], [], notes=notes, heading=[*heading, f"{kind}: {words}"])
    pairs = itertools.islice(written.items(), _MOST_PRINTED)
    rows = [cells(text_of(key), wording.written_words(row)) for key, row in pairs]
    if len(written) > len(rows):
        notes.append(f"These are the first {len(rows)} rows.")
    return Sheet([Column("If", "left"), Column(kind, "left")], rows, notes=notes, heading=heading)


def node_table(node: Node, constant_words: ConstantWords, most: int = sys.maxsize - 1) -> Sheet:
    """Lay out the table of a node from a network, with at `most` so many rows and states.

    States that do not fit across a page go in the sheet's parts.
    """
    words, kind = _Words(node, constant_words), node.definition
    rows = list(itertools.islice(_rows(node, words), most + 1))
    notes = node_notes(node, constant_words)
    if len(rows) > most or len(node.states) > most:
        rows, notes = rows[:most], ["This is the start of a larger table.", *notes]
    headings = ["Distribution" if kind.is_continuous else "Relative likelihood"]
    if node.is_discrete:
        headings = [wording.state_words(node, state) for state in node.states]
    if node.is_discrete and not node.parents:
        pairs = zip(headings[:most], rows[0][1:], strict=False)
        columns = [Column("State", "left"), Column("Probability")]
        return Sheet(columns, [cells(*pair) for pair in pairs], notes=notes)
    if has_sizes_by_row(node):
        headings.append("Observations")
    align = "left" if kind.is_continuous else "right"
    sheet = Sheet([Column("If", "left"), *(Column(words, align) for words in headings)], rows)
    start = [0] if any(parent.states for parent in node.above) else []
    first, *others = [sheet.with_columns([*start, *places]) for places in _across(sheet, most)]
    return replace(first, parts=others, notes=notes)


def _across(sheet: Sheet, most: int) -> list[list[int]]:
    """Group the columns of numbers, so that each group fits across a page."""
    groups: list[list[int]] = []
    room = 0
    for place, column in enumerate(sheet.columns[1:][:most], 1):
        numbers = [cell.words for row in sheet.rows if isinstance(cell := row[place], Text)]
        width = 3 + max(map(len, [*numbers, *(word[:14] for word in column.heading.split())]))
        if width > room:
            groups.append([])
            room = _ACROSS
        groups[-1].append(place)
        room -= width
    return groups


def has_sizes_by_row(node: Node) -> bool:
    """Tell whether each combination of the parents' states has its own number of observations."""
    return np.ndim(node.sample_size) > 0 and not node.definition.is_factored


def node_notes(node: Node, constant_words: ConstantWords) -> list[str]:
    """Say how a node's numbers are worked out, and where they came from."""
    words, notes = _Words(node, constant_words), []
    if node.definition.rows_note:
        notes.append(node.definition.rows_note)
    if node.definition.is_continuous:
        families = {row.name: row.family for row in node.rows if isinstance(row, Distribution)}
        forms = [f"{name}({', '.join(family.arguments)})" for name, family in families.items()]
        notes += [f"Distributions are written as {listing(forms)}."] if forms else []
    notes += [f"Worked out as: {words.formula(formula)}" for formula in _formulas(node)]
    if node.cuts:
        cuts = listing([f"{cut:,.12g}" for cut in node.cuts], most=len(node.cuts))
        notes.append(f"The states are divided at {cuts}; a boundary belongs to the state above it.")
    if isinstance(node.sample_size, Mapping):
        sizes = [f"{size:,.12g}" for size in node.sample_size.values()]
        notes.append(f"In turn, the causes rest on {listing(sizes, most=len(sizes))} observations.")
    elif node.sample_size is not None and not np.ndim(node.sample_size):
        subject = "Each row" if node.parents else "It"
        notes.append(f"{subject} rests on {float(node.sample_size):,.12g} observations.")
    if node.pseudo_count:
        notes.append(f"To the count of each state, {node.pseudo_count:,.12g} was added.")
    return [*notes, f"Source: {node.note}"] if node.note else notes


def _formulas(node: Node) -> list[str]:
    """Return the formulas that do not stand under one number of the table."""
    if node.kind == "equals":
        return [node.written]
    if node.definition.is_continuous:
        written = node.written.values() if isinstance(node.written, Mapping) else [node.written]
        return list(dict.fromkeys(map(text_of, written))) if node.variables[0].degrees else []
    rows = [row.value for variable in node.variables for row in variable.rows or ()]
    return list(dict.fromkeys(f.text for r in rows if r.is_pending for f in r.formulas.values()))


class _Words:
    """The words for what a node's rows mention."""

    def __init__(self, node: Node, constant_words: ConstantWords) -> None:
        self.constant = constant_words
        self.nodes = {node.name: node}
        for name, states, label, wordings in node.above:
            worded = {state: wordings.get(state) for state in states}
            self.nodes[name] = (
                Node(name, worded, label=label) if states else Node(name, label=label)
            )

    def formula(self, text: str) -> str:
        def words_for(name: str) -> str | None:
            return self.nodes[name].label if name in self.nodes else self.constant(name)

        return in_words(text, words_for)

    def sources(self, row: RowValues) -> dict[int | None, list[str]]:
        """Name the constant or formula behind each number, or under ``None`` the whole row."""
        found: dict[int | None, str | None] = {
            state: self.constant(name) for state, name in (row.constants or {}).items()
        }
        for state, formula in (row.formulas or {}).items():
            if state is not None:
                found[state] = self.formula(formula.text)
            elif any(map(self.constant, formula.names)):
                found[None] = f"all from {self.formula(formula.text)}"
        return {state: [words] for state, words in found.items() if words}

    def condition(self, condition: Condition) -> str:
        found = [states_in_full(self.nodes[name], states) for name, states in condition.items()]
        return "; ".join(found) or "always"


def _rows(node: Node, words: _Words) -> Iterator[list[Cell]]:
    kind = node.definition
    for variable in node.variables:
        rows, lines = (
            variable.rows or (),
            variable.table if kind.is_continuous else variable.lines(),
        )
        for line, condition, cell in _conditions(node, variable, words):
            row = cells(condition)
            if kind.is_continuous:
                row.append(Text(words.formula(str(rows[line].value))))
            else:
                sources = words.sources(rows[line].value) if line < len(rows) else {}
                if any(parent.states for parent in node.above):
                    row = cells(Text(condition, sources.get(None, ())))
                elif None in sources:  # there is no column of conditions
                    sources[0] = sources[None]
                numbers = list(enumerate(lines[line].tolist()))[1 if kind.is_ratio else 0 :]
                row += [
                    Text(formatting.exact(number), sources.get(state, ()))
                    for state, number in numbers
                ]
            if has_sizes_by_row(node):
                row.append(Text(formatting.exact(node.sample_size.flat[cell])))
            yield row


def _conditions(node: Node, variable: Variable, words: _Words) -> Iterator[tuple[int, str, int]]:
    """Yield each line's number, the words for when it applies, and its first cell in the table.

    The conditions of a table never overlap, so a reader needs no rule for which of two rows wins.
    """
    rows = variable.rows or ()
    if node.definition.is_factored:
        cause = rows[0].condition
        yield 0, words.condition(cause) if cause else "any other cause", 0
        return
    parents = [parent for parent in node.above if parent.states]
    shape = [len(parent.states) for parent in parents]

    def condition(region: Sequence[Sequence[int]]) -> str:
        return words.condition(
            {
                parent.name: tuple([parent.states[place] for place in places])
                for parent, places in zip(parents, region, strict=True)
                if len(places) < len(parent.states)
            }
        )

    if variable.rows is None or variable.owners is None or has_sizes_by_row(node):
        for cell, index in enumerate(itertools.product(*map(range, shape))):
            line = cell if variable.owners is None else int(variable.owners[index])
            yield line, condition([[place] for place in index]), cell
        return
    owners, otherwise = np.asarray(variable.owners), []
    for line, (first, count) in _first_cells_and_counts(owners):
        if count == 1:
            yield line, condition([[int(i)] for i in np.unravel_index(first, shape)]), first
            continue
        regions = _regions(owners == line)
        start = list(itertools.islice(regions, 2))
        if start[1:] and line < len(rows) and is_word(rows[line].key, "else"):
            otherwise.append((line, "otherwise", first))
            continue
        for region in itertools.chain(start, regions):
            yield line, condition(region), first
    yield from otherwise


def _first_cells_and_counts(owners: Any) -> list[tuple[int, list[int]]]:
    """Find where each line starts, and how many cells it has, without sorting them all at once."""
    found: dict[int, list[int]] = {}
    for start in range(0, owners.size, _CELLS_AT_ONCE):
        cells = owners.flat[start : start + _CELLS_AT_ONCE]
        columns = np.unique(cells, return_index=True, return_counts=True)
        for line, first, count in zip(*(column.tolist() for column in columns), strict=True):
            found.setdefault(line, [start + first, 0])[1] += count
    return sorted(found.items())


def _regions(mask: Any) -> Iterator[tuple[list[int], ...]]:
    """Split the true cells of an array into blocks, each with its places on every axis."""
    if not mask.ndim:
        yield ()
        return
    alike = defaultdict(list)
    for place, part in enumerate(mask):
        if part.any():
            alike[part.tobytes()].append(place)
    for places in alike.values():
        for rest in _regions(mask[places[0]]):
            yield (places, *rest)
