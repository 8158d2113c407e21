"""The result of `compare`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bayesnet_odds.analyses.compare.changes import Change
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.result import Result, plain_fields
from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.model.case import Case


class Difference(NamedTuple):
    """A constant or node that two models define differently, and what that does to the weight.

    Attributes
    ----------
    name : str
        The constant or node.
    alone : float or None
        The change in A's weight if only this is taken from B.
    share : float or None
        Its Shapley share of the gap. The shares sum to the gap.
    standard_error : float or None
        The standard error of the share if it is an estimate, and otherwise 0.
    kind : str
        ``"constant"`` or ``"node"``.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="User", table={"User=yes": 0.9, "else": "error"})
    >>> network = bo.Network([bo.Node("User", table=0.005), test], {"error": 0.001})
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> (found,) = bo.compare(case, network.with_constants({"error": 0.1})).differences
    >>> found.name, round(found.alone, 6), round(found.share, 6)
    ('error', -2.0, -2.0)
    """

    name: str
    alone: float | None
    share: float | None
    standard_error: float | None
    kind: str


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """The same findings weighed under two models: the result of `compare`.

    Attributes
    ----------
    a, b : Decomposition
        The two ledgers, with their steps in the same order.
    differences : tuple of Difference
        Each constant or node that differs, largest share first. It is empty, and a note says why,
        if the networks cannot be mixed.
    model_weight : float or None
        log10 of P(evidence | given) under A over that under B: the Bayes factor between the
        models. It is ``None`` where a prior is missing.
    names : pair of str
        What A and B are called, for readers.
    notes : tuple of str
        Sentences on how to read the result.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="User", table={"User=yes": 0.9, "else": "error"})
    >>> network = bo.Network([bo.Node("User", table=0.005), test], {"error": 0.001})
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> found = bo.compare(case, network.with_constants({"error": 0.1}))
    >>> round(found.a.bayes_factor), round(found.b.bayes_factor), round(found.gap, 6)
    (900, 9, -2.0)
    """

    FIELDS = "names gap model_weight differences notes a b"
    COLUMNS = Difference._fields
    TEXT_COLUMNS = ("name", "kind")

    a: Decomposition
    b: Decomposition
    differences: tuple[Difference, ...]
    model_weight: float | None
    names: tuple[str, str]
    notes: tuple[str, ...]
    changes: tuple[Change, ...] = field(compare=False)  # how each difference was written

    @property
    def case(self) -> Case:  # type: ignore[override]
        """A's case."""
        return self.a.case

    @property
    def gap(self) -> float | None:
        """``b.weight - a.weight``; ``None`` if both rule out the same hypothesis."""
        return nan_to_none(self.b.weight - self.a.weight)

    def _table(self) -> Iterable[Iterable[Any]]:
        return self.differences

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--format json`` prints."""
        return plain_fields(self, self.FIELDS, a=self.a.to_dict(), b=self.b.to_dict())
