"""What a reader is to call each constant, alone and within a formula."""

import re
from collections.abc import Callable

from bayesnet_odds.model.formulas.tokens import TOKEN, name_of
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.templates.origins import template_nodes

ConstantWords = Callable[[str], str | None]
"""The words for a constant, or none for a name that is no constant or is not to be shown."""


class ConstantNames:
    """Words for constants. One that only holds a number written in a template has none."""

    def __init__(self, network: Network) -> None:
        self.definitions = network.constants.definitions
        self.in_templates = {".".join(origin) for origin in template_nodes(network)}

    def __call__(self, name: str) -> str | None:
        if (constant := self.definitions.get(name)) is None:
            return None
        if constant.label:
            return constant.label
        if name.partition("[")[0] in self.in_templates and not constant.parameters:
            return None
        place, _, key = name.rpartition(".")
        if not place:
            return name
        label = self.definitions[key].label if key in self.definitions else None
        return f"{label or key} ({place.replace('.', ', ')})"


def in_words(formula: str, words_for: ConstantWords) -> str:
    """Put words in place of the names in a formula, wherever `words_for` has some."""

    def replaced(found: re.Match[str]) -> str:
        name = name_of(found)
        words = words_for(name) if name else None
        return f"“{words}”" if words and words != name else found[0]

    return TOKEN.sub(replaced, formula)
