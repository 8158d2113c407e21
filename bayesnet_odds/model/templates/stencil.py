"""A template's node with blanks in place of its names, so that each instance only fills them in."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bayesnet_odds.errors import Error
from bayesnet_odds.model.formulas.parsing import looks_like_formula, parse_formula, quoted
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.names import candidates
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import is_number_text
from bayesnet_odds.model.rows.renaming import Renaming

_BLANK = re.compile("(`?)\ue000(\\d+)\ue001\\1")  # private-use characters, around a number


class Stencil(Renaming):
    """The blanks stand for the node's parents, then itself, then the `constants` that it names.

    `is_constant` tells whether a whole entry, such as ``x - y``, is the name of one.
    """

    def __init__(self, node: Node, is_constant: Callable[[str], bool]) -> None:
        super().__init__(node.parents, {name: _blank(i) for i, name in enumerate(node.parents)})
        self.node, self.is_constant = node, is_constant
        self.constants: list[str] = []
        self.written = node.definition.renamed(self)
        self.sample_size = self.in_keys(node.sample_size)
        self.states_from = node.states_from and self._constant(node.states_from)

    def in_name(self, text: str) -> str:
        found = candidates(text, self.names)
        return text.replace(text.strip(), self.names[found[0]]) if len(found) == 1 else text

    def in_keys(self, rows: object) -> object:
        return super().in_keys(rows) if self.node.parents else rows

    def in_entry(self, text: str) -> str:
        return self.in_formula(text)

    def in_formula(self, text: str) -> str:
        if is_number_text(text):
            return text
        if text not in self.names and self.is_constant(text):
            return self._constant(text)
        if not looks_like_formula(text) or text in self.names:
            return quoted(self.in_name(text).strip()) if candidates(text, self.names) else text
        try:
            return parse_formula(text).renamed(self._in_formula).text
        except Error:
            return text  # its instances report it

    def _in_formula(self, name: str) -> str:
        if name == self.node.name:
            return _blank(len(self.names))
        if name in self.names or (candidates(name, self.names) and not self.is_constant(name)):
            return self.in_name(name)
        return self._constant(name)

    def _constant(self, name: str) -> str:
        if name not in self.constants:
            self.constants.append(name)
        return _blank(len(self.names) + 1 + self.constants.index(name))

    def fill(self, name: str, parents: Sequence[str], constants: Sequence[str]) -> Node:
        """Return the node of one instance, from the full names of what it mentions."""
        names = [*parents, name, *constants]

        node = object.__new__(Node)
        vars(node).update(
            {key: value for key, value in vars(self.node).items() if key not in _COMPILED},
            name=name,
            parents=tuple(parents),
            written=_filled(self.written, names),
            sample_size=_filled(self.sample_size, names),
            states_from=_filled(self.states_from, names),
        )
        return node


_COMPILED = ("table", "expansion")


def _filled(value: Any, names: Sequence[str]) -> Any:
    def spelled(blank: re.Match[str]) -> str:
        return quoted(names[int(blank[2])]) if blank[1] else names[int(blank[2])]

    if isinstance(value, str):
        return _BLANK.sub(spelled, value) if "\ue000" in value else value
    if isinstance(value, Mapping):
        return FrozenDict({_filled(k, names): _filled(item, names) for k, item in value.items()})
    return tuple([_filled(item, names) for item in value]) if isinstance(value, tuple) else value


def _blank(number: int) -> str:
    return f"\ue000{number}\ue001"
