"""How far the weight moves when one number of the model does."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Derived
from bayesnet_odds.analyses.result import json_log
from bayesnet_odds.analyses.sensitivity.constants import constant_entries
from bayesnet_odds.analyses.sensitivity.entries import Entries
from bayesnet_odds.analyses.uncertainty.intervals import (
    LEVEL,
    Uncertainty,
    uncertainty,
    without_intervals,
)
from bayesnet_odds.engine.memory import room_left
from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.numbers import parse_number

_BYTES_PER_RECORD, _BYTES_PER_PARENT = 3000, 600  # as Python objects, and then as JSON


@dataclass(frozen=True, repr=False)
class Sensitivity(Derived):
    """Every entry of the model, widest swing first."""

    COLUMNS = ("node", "state", "condition", "value", "low", "high", "tipping")
    TEXT_COLUMNS = ("node", "state", "condition")

    spread: float
    threshold: float
    entries: Entries = field(compare=False)
    notes: tuple[str, ...]
    sampling: FrozenDict[str, Any] = field(default_factory=FrozenDict)  # options for `intervals`

    @cached_property
    def intervals(self) -> Uncertainty:
        """The case's `uncertainty`, which is shown with the entries."""
        try:
            return uncertainty(self.case, memory=self.decomposition.memory, **self.sampling)
        except TooLargeError as error:
            reason = f"There are no intervals: {error.message}."
            return without_intervals(self.decomposition, reason, LEVEL, 0)

    def _all_entries(self) -> Entries:
        """Return the entries for an export, if there is room to write them all out."""
        parents = max(len(node.parents) for node in self.case.network.nodes)
        need = len(self.entries) * (_BYTES_PER_RECORD + _BYTES_PER_PARENT * parents)
        work = f"writing out {len(self.entries):,} entries"
        room_left(self.decomposition.memory, need, work, ", or read only the widest, as text")
        return self.entries

    def records(self) -> list[dict[str, Any]]:
        records = []
        for entry in self._all_entries():
            event = ", ".join(f"{node}={'|'.join(s)}" for node, s in entry.condition.items())
            found = entry.to_dict() | {"state": entry.state or "", "condition": entry.row or event}
            records.append({key: found[key] for key in self.COLUMNS})
        return records

    def to_dict(self) -> dict[str, Any]:
        return {
            "weight": json_log(self.weight),
            "spread": self.spread,
            "threshold": self.threshold,
            "notes": list(self.notes),
            "intervals": self.intervals.to_dict(),
            "entries": [entry.to_dict() for entry in self._all_entries()],
        }


def sensitivity(
    case: Case,
    *,
    spread: float | str = 2,
    threshold: float | str = 1,
    memory: float | None = None,
) -> Sensitivity:
    """Vary each number in turn, scaling the rest of its row in proportion.

    Parameters
    ----------
    spread
        Each number's odds range from ÷`spread` to ×`spread`. An exact 0 or 1 moves by 0.001.
    threshold
        The factor for h1 at which an entry tips the case.

    Examples
    --------
    >>> from bayesnet_odds import Network, Node
    >>> test = Node("Test", parents=["User"], table={"User=yes": 0.99, "else": 0.01})
    >>> case = Case(Network([Node("User", table=0.005), test]), "User=yes", evidence={"Test": True})
    >>> entry = sensitivity(case, threshold=10).entries[0]
    >>> entry.row, round(entry.tipping, 9), round(entry.weight_at(0.99), 9)
    ('else', 0.099, 0.0)
    """
    reach, goal = (float(parse_number(number, CaseError)) for number in (spread, threshold))
    if reach < 1:
        raise CaseError(f"the spread {shown(spread)} is below 1; give a factor such as 2")
    if not goal:
        raise CaseError("the threshold is 0; give a factor, such as 1 or 10")
    result = decompose(case, memory=memory)
    entries = Entries(result, reach, goal, constant_entries(result, reach, goal))
    others = [node.name for node in case.network.nodes if not node.states]
    notes = [f"The distributions of {listing(others, most=3)} are not varied."] if others else []
    return Sensitivity(result, reach, goal, entries, tuple(notes))
