"""A number that is not observed, and has a prior over which the likelihood is averaged."""

from typing import ClassVar, NoReturn

from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.events import EventParser
from bayesnet_odds.model.kinds.arguments import CallReader
from bayesnet_odds.model.kinds.base import Expansion
from bayesnet_odds.model.kinds.continuous import Continuous
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.variables import VariableBuilder


class Parameter(Continuous):
    """Each row is a density, or one number of which there is no doubt."""

    schema: ClassVar = {
        "description": "The prior of an unknown number, as in beta(1, 1) or 0.5, "
        "or one for each event.",
        "type": ["string", "number", "object"],
        "additionalProperties": {"type": ["string", "number"]},
    }
    roles = ()
    children_words = "only measurements as"
    is_parameter = True

    def expand(self, parents: Parents, builder: VariableBuilder) -> Expansion:
        return self.expand_rows(
            parents, builder, CallReader(self.node, parents, builder.constants).prior
        )

    def read_finding(self, written: object, parser: EventParser) -> NoReturn:
        raise CaseError(
            f"{self.node.name} is a parameter, and is not observed; give it a fixed prior"
        )
