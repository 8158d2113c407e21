"""What is written in rows, and names nodes: a node's table, its sample sizes, or an action."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from bayesnet_odds.editing import conditions
from bayesnet_odds.editing.documents import Document
from bayesnet_odds.editing.formulas import map_texts, with_names
from bayesnet_odds.model.names import candidates
from bayesnet_odds.model.numbers import is_number_text
from bayesnet_odds.model.rows.conditions import Condition, Parents, is_word


@dataclass
class Table:
    """The value under a `key` of its `holder`, to be changed in place.

    Attributes
    ----------
    parents
        What its conditions may name.
    nodes, constants
        What its formulas may name. The nodes come with their states.
    neutral
        A row that says nothing.
    is_noisy
        Whether its rows are causes, which need not cover every combination.
    is_one_row
        Whether a mapping is by state, as for a root, and not by condition.
    """

    holder: Document
    key: str
    parents: Parents
    nodes: Mapping[str, tuple[str, ...]]
    constants: Collection[str]
    neutral: Any = "0"
    is_noisy: bool = False
    is_one_row: bool = False

    @property
    def written(self) -> Any:
        return self.holder.get(self.key)

    @property
    def is_keyed(self) -> bool:
        return isinstance(self.written, dict) and not self.is_one_row

    @property
    def is_nested(self) -> bool:
        return isinstance(self.written, list) and bool(self.parents.names)

    @property
    def rows(self) -> Document:
        """Each row under its condition, however the table is written."""
        table = self.written
        if not self.is_nested:
            return table if self.is_keyed else {"else": table}
        for _ in range(len(self.parents.names) - 1):
            table = [row for rows in table for row in rows]
        return dict(zip(self.parents.combinations(), table, strict=True))

    def write(self, rows: Document, parents: Parents | None = None) -> None:
        """Write rows, over other `parents` if need be. One row gets no key if it needs none."""
        (key, first), *others = rows.items()
        self.parents = parents or self.parents
        texts = [row for row in (first, self.written) if isinstance(row, str)]
        is_as_before = len(texts) == 2 and is_number_text(texts[0]) == is_number_text(texts[1])
        is_bare = not others and is_word(key, "else") and (is_as_before or not self.parents.names)
        self.holder[self.key], self.is_one_row = (first if is_bare else rows), is_bare

    def change_rows(self, change: Callable[[Any], Any]) -> None:
        def nested(part: Any, depth: int) -> Any:
            return [nested(inner, depth - 1) for inner in part] if depth else change(part)

        if self.is_nested:
            self.holder[self.key] = nested(self.written, len(self.parents.names))
        elif self.written is not None:
            self.write({key: change(row) for key, row in self.rows.items()})

    def change_conditions(self, change: Callable[[Condition], Condition | None]) -> None:
        """Change the condition of each row that has one, or drop the row if there is then none."""
        if self.is_keyed:
            rows = conditions.rekeyed(self.written, self.parents, change)
            self.holder[self.key] = rows or {"leak": self.neutral}

    def change_formulas(self, change: Callable[[str], str]) -> None:
        if self.written is not None:
            self.holder[self.key] = map_texts(self.written, change)

    def node_named(self, word: str | None) -> str | None:
        """Return the node that a word of a formula stands for, if any."""
        if word not in self.nodes and word in self.constants:
            return None
        found = candidates(word, self.nodes)
        return found[0] if len(found) == 1 else None

    def replace_names(self, texts: Mapping[str, str], unless_compared: bool = False) -> None:
        """Put new text in place of some nodes in its formulas."""

        def replacement(word: str) -> str | None:
            return texts.get(self.node_named(word) or "")

        self.change_formulas(lambda text: with_names(text, replacement, unless_compared))

    def keep_states(self, node: str, states: tuple[str, ...]) -> None:
        """Keep what applies while a node is in some states. If that is one, no row names it."""
        remaining = {**self.parents.names, node: states}
        if len(states) == 1:
            del remaining[node]

        def narrowed(condition: Condition) -> Condition | None:
            if node not in condition:
                return condition
            left = tuple([state for state in condition[node] if state in states])
            return {**condition, node: left} if left and node in remaining else None

        if self.is_noisy:
            self.change_conditions(narrowed)
        elif self.is_keyed or self.is_nested:
            self.write(
                conditions.restricted(self.rows, self.parents, node, states), Parents(remaining)
            )
        self.parents = Parents(remaining)
