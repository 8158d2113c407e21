"""How far the weight moves when one number of the model does."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition, Derived
from bayesnet_odds.analyses.result import plain_fields
from bayesnet_odds.analyses.sensitivity.arguments import argument_entries, argument_notes
from bayesnet_odds.analyses.sensitivity.constants import constant_entries, constant_notes
from bayesnet_odds.analyses.sensitivity.entries import Entries, lines_with_unknowns
from bayesnet_odds.analyses.uncertainty.intervals import (
    LEVEL,
    Uncertainty,
    uncertainty,
    without_intervals,
)
from bayesnet_odds.engine.resources.memory import room_left
from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.inference.notes import nodes_words
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import parse_number

_BYTES_PER_RECORD, _BYTES_PER_PARENT = 3000, 600  # as Python objects, and then as JSON


@dataclass(frozen=True, repr=False)
class Sensitivity(Derived):
    """How far each number of the model can move the weight: the result of `sensitivity`.

    It prints the ten entries with the widest swing, and `draw` makes them a tornado plot.

    Attributes
    ----------
    decomposition : Decomposition
        The case with every number as written.
    spread : float
        The factor by which each number's odds were divided and multiplied.
    threshold : float
        The Bayes factor at which an entry tips the case.
    entries : sequence of Entry
        Every number, widest swing first. ``node``, ``state`` and ``condition`` say which it is,
        and ``value`` is as written. ``low`` and ``high`` are the least and greatest weight over its
        ``span``. ``tipping`` is the nearest value at which the factor crosses the threshold, or
        ``None``. ``weight_at(x)`` is the weight with the number at ``x``.
    notes : tuple of str
        What was not varied.
    shown_intervals : Uncertainty or None
        The intervals that are printed with the entries: none, until `with_intervals` adds them.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents=["User"], table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> entry = bo.sensitivity(case).entries[0]
    >>> entry.node, entry.value
    ('Test', 0.01)
    >>> round(10**entry.low, 1), round(10**entry.high, 1)
    (50.0, 197.0)
    """

    COLUMNS = ("node", "state", "condition", "value", "low", "high", "tipping")
    TEXT_COLUMNS = ("node", "state", "condition")

    spread: float
    threshold: float
    entries: Entries = field(compare=False)
    notes: tuple[str, ...]
    shown_intervals: Uncertainty | None = None

    def with_intervals(self, **sampling: Any) -> "Sensitivity":
        """Run `uncertainty`, and return a copy that prints its intervals below the entries.

        Parameters
        ----------
        **sampling
            ``level``, ``draws`` and ``seed``, as for `uncertainty`.

        Returns
        -------
        Sensitivity
            If the draws do not fit in memory, it has a note in place of the intervals.
        """
        return replace(self, shown_intervals=self._sample(**sampling))

    @cached_property
    def intervals(self) -> Uncertainty:
        """The case's `uncertainty`, which `to_dict` includes. It is sampled on first use."""
        return self.shown_intervals or self._sample()

    def _sample(self, **sampling: Any) -> Uncertainty:
        try:
            return uncertainty(self.case, memory=self.decomposition.memory, **sampling)
        except TooLargeError as error:
            reason = f"There are no intervals: {error.message}."
            return without_intervals(self.decomposition, reason, LEVEL, 0)

    def _check_room_for_entries(self) -> None:
        parents = max(len(node.parents) for node in self.case.network.nodes)
        need = len(self.entries) * (_BYTES_PER_RECORD + _BYTES_PER_PARENT * parents)
        work = f"holding {len(self.entries):,} entries at once"
        room_left(self.decomposition.memory, need, work, ", or loop over iter_rows()")

    def _table(self) -> Iterable[Iterable[Any]]:
        for node, state, condition, row, *numbers in self.entries.rows():
            event = ", ".join([f"{parent}={'|'.join(s)}" for parent, s in condition.items()])
            yield node, state or "", row or event, *numbers

    def records(self) -> list[dict[str, Any]]:
        self._check_room_for_entries()
        return super().records()

    def summary(self) -> dict[str, Any]:
        """Return all of `to_dict` but the entries, of which there can be millions."""
        return plain_fields(self, "weight spread threshold notes") | {
            "intervals": self.intervals.to_dict()
        }

    def to_dict(self) -> dict[str, Any]:
        self._check_room_for_entries()
        return self.summary() | {"entries": [entry.to_dict() for entry in self.entries]}


def sensitivity(
    case: Case,
    *,
    spread: float | str = 2,
    threshold: float | str = 1,
    memory: float | None = None,
) -> Sensitivity:
    r"""Find the numbers of the model on which the Bayes factor depends most.

    Each number :math:`x` is varied in turn, while the rest of its row is scaled in proportion. Any
    joint probability is then linear in :math:`x`, so the factor is a ratio of such lines:

    .. math::

        \frac{P(e \mid h_1)}{P(e \mid h_2)}
        = \frac{P(e, h_1)}{P(h_1)} \cdot \frac{P(h_2)}{P(e, h_2)}
        = \frac{a_1 + b_1 x}{c_1 + d_1 x} \cdot \frac{c_2 + d_2 x}{a_2 + b_2 x}

    One backward pass through the network gives the coefficients of every number at once, so the
    curves are exact. A constant that several rows share is not linear, and is scanned instead, as
    is each number in the distribution of a measurement or of a parameter.
    Numbers move one at a time; for their errors together, see `uncertainty`.

    Parameters
    ----------
    case : Case
        The network, the hypotheses and the findings.
    spread : float or str, default 2
        Each number's odds are divided and multiplied by this. An exact 0 or 1 moves by 0.001.
        A mean moves by ``ln(spread)`` standard deviations.
    threshold : float or str, default 1
        The factor for h1 at which an entry tips the case.
    memory : float, optional
        The memory budget, in bytes.

    Returns
    -------
    Sensitivity
        Every number, widest swing first.

    References
    ----------
    - Castillo, E., Gutiérrez, J. M. and Hadi, A. S. (1997). Sensitivity analysis in discrete
      Bayesian networks. *IEEE Transactions on Systems, Man, and Cybernetics, Part A*, 27(4).
    - Darwiche, A. (2003). A differential approach to inference in Bayesian networks. *Journal of
      the ACM*, 50(3).

    Examples
    --------
    A positive test is worth a factor of 99. That falls to 10 if 9.9% of others test positive too:

    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents=["User"], table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> entry = bo.sensitivity(case, threshold=10).entries[0]
    >>> entry.row, round(entry.tipping, 9), round(entry.weight_at(0.99), 9)
    ('else', 0.099, 0.0)
    """
    odds_factor, goal = (float(parse_number(number, CaseError)) for number in (spread, threshold))
    if odds_factor < 1:
        raise CaseError(f"the spread {shown(spread)} is below 1; give a factor such as 2")
    if not goal:
        raise CaseError("the threshold is 0; give a factor, such as 1 or 10")
    return vary(decompose(case, memory=memory), odds_factor, goal)


def vary(
    result: Decomposition, spread: float = 2.0, threshold: float = 1.0, has_arguments: bool = True
) -> Sensitivity:
    """Vary the numbers of a case that was weighed. Those of distributions are the slowest."""
    network = result.case.network
    searched, notes = constant_entries(result, spread, threshold), _notes(network)
    if has_arguments:
        searched += argument_entries(result, spread, threshold)
        notes += argument_notes(network)
    elif others := [node.name for node in network.nodes if node.definition.is_continuous]:
        named = nodes_words(network, others)
        notes.append(f"To save time, the numbers in the distributions of {named} were not varied.")
    entries = Entries(result, spread, threshold, searched)
    return Sensitivity(result, spread, threshold, entries, tuple(notes))


def _notes(network: Network) -> list[str]:
    notes = []
    if scaled := {
        network.nodes[variable.node].name: None
        for i, variable in ((i, network.variables[i]) for i in network.unknown_degrees)
        if variable.table.shape[-1] > 2 and lines_with_unknowns(network, i)
    }:
        notes.append(
            f"In {nodes_words(network, scaled)}, the numbers in a row with a counted constant "
            "move only with it."
        )
    return [*notes, *constant_notes(network)]
