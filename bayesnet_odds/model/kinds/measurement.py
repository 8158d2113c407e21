"""A number that is observed, such as a concentration or a count."""

import functools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from bayesnet_odds.errors import CaseError, Error, ModelError
from bayesnet_odds.model.distributions import Distribution, parse_distribution
from bayesnet_odds.model.events import EventParser
from bayesnet_odds.model.kinds.base import Expansion
from bayesnet_odds.model.kinds.continuous import Continuous
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.rows.renaming import Renaming
from bayesnet_odds.model.variables import VariableBuilder

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node


class Measurement(Continuous):
    """One of its parents may be a parameter, which its distributions name as an argument."""

    schema: ClassVar = {
        "description": "The distribution of an observed number, as in normal(7, 1.5), "
        "or one for each event.",
        "type": ["string", "object"],
        "additionalProperties": {"type": "string"},
    }
    roles = ("evidence",)
    is_measured = True

    def accepts_parent(self, parent: "Node") -> bool:
        return parent.is_discrete or parent.definition.is_parameter

    def expand(self, parents: Parents, builder: VariableBuilder) -> Expansion:
        parameters = [name for name in self.node.parents if name not in parents.names]
        if parameters[1:]:
            raise ModelError(
                f"{listing(parameters)} are all parameters; keep one among the parents"
            )
        read = functools.partial(parse_distribution, parameters=parameters)
        expansion = self.expand_rows(parents, builder, read, parameters)
        if len({distribution.family.is_count for distribution in expansion.rows}) > 1:
            raise ModelError("the rows mix counts and densities; use one kind")
        return expansion

    def check_in_network(self, builder: VariableBuilder) -> None:
        """Refuse a prior that reaches outside what this measurement can do with it."""
        for use in self.node.rows:
            name = use.parameter
            for prior in builder.variables[builder.names[name]].rows if name else ():
                is_point = not isinstance(prior.value, Distribution)
                low, high = (prior.value, prior.value) if is_point else prior.value.support
                try:
                    use.check_range(low, high, is_point)
                except Error as error:
                    raise ModelError(
                        f"the prior {prior.value} of {name} reaches outside its use in "
                        f"{self.node.name}: {error.message}; choose a prior within that range",
                        *("nodes", name, "parameter", prior.key),
                    ) from None

    def renamed(self, renaming: Renaming) -> object:
        def in_arguments(row: object) -> object:
            if not isinstance(row, str):
                return row
            family, opening, rest = row.partition("(")
            inside, closing, end = rest.rpartition(")")
            arguments = ",".join(map(renaming.in_name, inside.split(",")))
            return family + opening + arguments + closing + end

        rows = super().renamed(renaming)
        if isinstance(rows, Mapping):
            return {key: in_arguments(row) for key, row in rows.items()}
        return in_arguments(rows)

    def read_finding(self, written: object, parser: EventParser) -> float:
        """Read the number that was observed."""
        node = self.node
        try:
            reading = float(parse_number(written, CaseError, signed=True))
        except Error as error:
            raise error.under(context=f"for {node.name}") from None
        if node.rows[0].family.is_count:
            most = max(
                row.arguments[0] if row.name == "binomial" else math.inf for row in node.rows
            )
            if not reading.is_integer() or not 0 <= reading <= most:
                need = "0 or more" if math.isinf(most) else f"from 0 to its n of {most:,.0f}"
                raise CaseError(f"{node.name} is {reading:.12g}; give a whole number {need}")
        elif reading in (0, 1) and any(
            row.log_density(reading, 0.5) == math.inf for row in node.rows
        ):
            raise CaseError(
                f"the density of {node.name} is infinite at {reading:g}; give more digits"
            )
        return reading
