"""What every result shares: plain data for programs, and numbers that JSON can hold."""

import math
import sys
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.display import Displayed
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.names import candidates, match
from bayesnet_odds.model.numbers import power10, scientific

if TYPE_CHECKING:
    import pandas as pd

V = TypeVar("V")


class ByName(FrozenDict[str, V]):
    """A mapping whose keys match as names do everywhere else."""

    def __missing__(self, key: object) -> V:
        return self[match(key, self, "in this result", CaseError)]

    def get(self, key: object, default: Any = None) -> Any:
        found = candidates(key, self)
        return self[found[0]] if len(found) == 1 else default


class Result(Displayed, ABC):
    """An immutable answer that prints as a table and converts to plain data."""

    COLUMNS: ClassVar[tuple[str, ...]]
    TEXT_COLUMNS: ClassVar[tuple[str, ...]]
    case: Case
    notes: tuple[str, ...]

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return what ``--format json`` prints."""

    @abstractmethod
    def records(self) -> list[dict[str, Any]]:
        """Return the rows of the main table, keyed by `COLUMNS`, with numbers as in JSON."""

    def columns(self) -> list[str]:
        """Return the keys of `records`, even if there are none."""
        return list(self.COLUMNS)

    def to_frame(self) -> "pd.DataFrame":
        """Return the main table. An undefined value is ``pandas.NA``, never NaN."""
        import pandas as pd

        frame = pd.DataFrame(self.records(), columns=self.columns(), dtype=object)
        for column in frame:
            if column in self.TEXT_COLUMNS:
                frame[column] = frame[column].astype(str)
            else:
                numbers = [None if value is None else float(value) for value in frame[column]]
                frame[column] = pd.array(numbers, dtype="Float64")
        return frame

    def __repr__(self) -> str:
        return str(self)


def json_log(value: float | None) -> float | str | None:
    """Return a weight or other logarithm for strict JSON."""
    return str(value) if value is not None and math.isinf(value) else value


def json_power(log10: float | None) -> float | str | None:
    """Return ``10 ** log10`` for strict JSON: as text, if a double cannot hold it.

    Examples
    --------
    >>> [json_power(weight) for weight in (2.0, 602.5, -math.inf, math.inf)]
    [100.0, '3.16227766e+602', 0.0, 'inf']
    """
    value = power10(log10)
    if log10 is None or value is None or math.isinf(log10):
        return json_log(value)
    return value if sys.float_info.min <= value < math.inf else scientific(log10, 9)
