"""A finding of which only the likelihood ratio is known, as when an expert reports one."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from bayesnet_odds.errors import CaseError, ModelError
from bayesnet_odds.model.events import EventParser
from bayesnet_odds.model.formulas.parsing import looks_like_formula
from bayesnet_odds.model.kinds.base import YES_NO, Expansion, Kind
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.conditions import Parents, Row, assign
from bayesnet_odds.model.rows.entries import EntryReader
from bayesnet_odds.model.rows.recipe import tabulate
from bayesnet_odds.model.rows.values import RowValues
from bayesnet_odds.model.values import matching_states
from bayesnet_odds.model.variables import VariableBuilder


class Likelihood(Kind):
    """Its variable has the states "not seen", with a table of ones, and "seen"."""

    schema: ClassVar = {
        "description": "Numbers in proportion to the probability of this finding, by event.",
        "type": ["object", "string"],
        "minProperties": 1,
        "additionalProperties": {"$ref": "#/$defs/number"},
    }
    fixed_states = ("yes",)
    roles = ("evidence",)
    is_discrete = False
    is_ratio = True
    has_rows_of_numbers = True

    def expand(self, parents: Parents, builder: VariableBuilder) -> Expansion:
        def read(written: object) -> RowValues:
            entries = EntryReader(node, builder.constants, parents)
            ratio = float(parse_number(entries.read(1, written), ModelError))
            return RowValues([1.0, ratio], 1, entries.named, entries.formulas, entries.is_pending)

        node = self.node
        is_formula = looks_like_formula(node.written)
        if not (is_formula or isinstance(node.written, Mapping)) or not parents.names:
            raise ModelError(
                "a ratio needs parents, and a number for each side, as in {Fraud=yes: 4, else: 1}"
            )
        if is_formula:
            rows, owners = [Row(None, read(node.written))], np.zeros(parents.shape, dtype=np.int32)
        else:
            rows, owners = assign(node.name, node.written, parents, read)
        table, lines, recipe = tabulate(node, parents, rows, owners, builder.constants)
        if not table[..., 1].any():
            raise ModelError("every likelihood is 0; make at least one positive")
        builder.put(node.name, node.parents, table, rows, lines, recipe)
        return Expansion(None, tuple([row.value for row in rows]), owners.tolist())

    @property
    def answers(self) -> tuple[str, ...]:
        return YES_NO

    def read_finding(self, written: object, parser: EventParser) -> str:
        if matching_states(written, YES_NO) != ["yes"]:
            raise CaseError(
                f"only the ratio of {self.node.name} is known; write yes, or leave it out"
            )
        return "yes"

    def values_words(self, most: int) -> str:
        return "a likelihood ratio"

    def entry_words(self, label: str, outcome: str, condition: str, is_else: bool) -> str:
        return super().entry_words(label, f"the likelihood of {label}", condition, is_else)
