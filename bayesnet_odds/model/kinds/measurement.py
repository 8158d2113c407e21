"""A number that is observed, such as a concentration or a count."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from bayesnet_odds.errors import CaseError, Error, ModelError
from bayesnet_odds.model.distributions import Distribution
from bayesnet_odds.model.events import EventParser
from bayesnet_odds.model.kinds.arguments import CallReader
from bayesnet_odds.model.kinds.base import Expansion
from bayesnet_odds.model.kinds.continuous import Continuous
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.conditions import Parents
from bayesnet_odds.model.variables import VariableBuilder

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node


class Measurement(Continuous):
    """One of its parents may be a parameter, which its distributions name as an argument.

    Or some may be measurements, in which its mean is linear. Those are not parents of its variable:
    the engine finds them in ``Network.linked_measurements``.
    """

    schema: ClassVar = {
        "description": "The distribution of an observed number, as in normal(7, 1.5), "
        "or one for each event.",
        "type": ["string", "object"],
        "additionalProperties": {"type": "string"},
    }
    roles = ("evidence",)
    children_words = "only measurements as"
    is_measured = True

    def accepts_parent(self, parent: "Node") -> bool:
        return parent.is_discrete or parent.definition.is_continuous

    def expand(self, parents: Parents, builder: VariableBuilder) -> Expansion:
        continuous = [name for name in self.node.parents if name not in parents.names]
        measured = [n for n in continuous if builder.nodes[builder.names[n]].definition.is_measured]
        parameters = [name for name in continuous if name not in measured]
        if parameters[1:]:
            raise ModelError(
                f"{listing(parameters)} are all parameters; keep one among the parents"
            )
        if parameters and measured:
            raise ModelError(
                f"{parameters[0]} is a parameter and {measured[0]} a measurement; "
                "keep one of the two kinds among the parents"
            )
        reader = CallReader(self.node, parents, builder.constants, parameters, measured)
        expansion = self.expand_rows(parents, builder, reader.distribution, parameters)
        if len({distribution.family.is_count for distribution in expansion.rows}) > 1:
            raise ModelError("the rows mix counts and densities; use one kind")
        if any(row.slopes for row in expansion.rows) and not _is_gaussian(expansion.rows):
            raise ModelError(
                "a mean names another measurement; make every row normal, or every row lognormal"
            )
        return expansion

    def check_in_network(self, builder: VariableBuilder) -> None:
        """Refuse a prior that reaches outside what this measurement can do with it."""
        self._check_measured_parents(builder)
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

    def _check_measured_parents(self, builder: VariableBuilder) -> None:
        """A normal parent takes part as it is, and a lognormal one through its logarithm."""
        node = self.node
        for parent, _, is_log in {slope for row in node.rows for slope in row.slopes}:
            rows = [row.value for row in builder.variables[builder.names[parent]].rows]
            if not _is_gaussian(rows):
                fault = (
                    f"the mean names {parent}; make that normal in every row or lognormal in "
                    "every row, with no parameter"
                )
            elif is_log != (rows[0].name == "lognormal"):
                term = parent if is_log else f"log({parent})"
                fault = (
                    f"the mean is not linear in {term}, as {parent} is {rows[0].name}; use {term}"
                )
            else:
                continue
            raise ModelError(
                f"in the measurement of {node.name}, {fault}", "nodes", node.name, "measurement"
            )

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


def _is_gaussian(rows: Sequence[Distribution]) -> bool:
    """Tell whether a measurement, or its logarithm, is normal with known numbers in every row."""
    families = {row.name for row in rows}
    return families in ({"normal"}, {"lognormal"}) and not any(row.parameter for row in rows)
