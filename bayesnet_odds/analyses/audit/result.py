"""The result of `audit`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from bayesnet_odds.analyses.result import Result
from bayesnet_odds.model.case import Case

LEVEL, TABLE_LEVEL = 0.05, 0.01
"""The corrected p-values below which a pair and a table fail. Tables add few false alarms."""


class AuditedPair(NamedTuple):
    """Two findings, tested for more or less dependence than the model gives them.

    Attributes
    ----------
    a, b : str
        The nodes, with any ancestor of the other first.
    p_value : float
        Corrected for the number of pairs.
    has_arrow : bool
        Whether `a` is a parent of `b`, so that it is the numbers of `b` that were tested.
    correction : float or None
        The weight that the data add to the model's where the findings are as in `when`. The 20
        worst of the pairs that fail have one, if rows of both hypotheses are labelled.
    when : tuple of str, or None
        The states of `a` and `b` for which that matters most. A measurement is on one side of
        its median, as in "above 38".
    """

    a: str
    b: str
    p_value: float
    has_arrow: bool
    correction: float | None = None
    when: tuple[str, str] | None = None


class AuditedTable(NamedTuple):
    """A node whose own numbers were tested: its `name`, and a corrected `p_value`."""

    name: str
    p_value: float


@dataclass(frozen=True, repr=False)
class Audit(Result):
    """Where a table of cases disagrees with a model: the result of `audit`.

    Attributes
    ----------
    case : Case
        The network, any hypotheses and what is given.
    rows : float
        The number of rows, or the sum of their weights.
    pairs : tuple of AuditedPair
        Every pair of findings, worst first, with ``a``, ``b``, ``p_value``, ``has_arrow``,
        ``correction`` and ``when``.
    tables : tuple of AuditedTable
        Every node whose own numbers were tested, worst first, with ``name`` and ``p_value``.
    given : tuple of str
        The hypothesis nodes that have columns, given which the findings were compared.
    notes : tuple of str
        Sentences on how to read the result.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> network = bo.Network([bo.Node(name, table=0.5) for name in "ABC"])
    >>> data = bo.simulate(network, 200)
    >>> found = bo.audit(network, data.assign(C=data["A"]))
    >>> [(pair.a, pair.b) for pair in found.failed_pairs], found.failed_tables
    ([('A', 'C')], [])
    """

    FIELDS = "rows given pairs tables notes"
    COLUMNS = ("a", "b", "p_value", "correction")
    TEXT_COLUMNS = ("a", "b")

    case: Case
    rows: float
    pairs: tuple[AuditedPair, ...]
    tables: tuple[AuditedTable, ...]
    given: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def failed_pairs(self) -> list[AuditedPair]:
        """The pairs whose p-value is below 0.05."""
        return [pair for pair in self.pairs if pair.p_value < LEVEL]

    @property
    def failed_tables(self) -> list[AuditedTable]:
        """The tables whose p-value is below 0.01."""
        return [table for table in self.tables if table.p_value < TABLE_LEVEL]

    def _table(self) -> Iterable[Iterable[Any]]:
        return ((pair.a, pair.b, pair.p_value, pair.correction) for pair in self.pairs)
