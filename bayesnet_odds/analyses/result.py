"""What every result shares: plain data for programs, and numbers that JSON can hold."""

import itertools
import math
import sys
from collections.abc import Iterable, Iterator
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


class Result(Displayed):
    """An immutable answer that prints as a table and converts to plain data.

    A subclass declares what it exports. ``FIELDS`` lists the attributes that `to_dict` holds, in
    order and separated by spaces. ``COLUMNS`` names the columns of the rows that ``_table``
    returns, and ``TEXT_COLUMNS`` those of them that are not numbers.
    """

    FIELDS: ClassVar[str]
    COLUMNS: ClassVar[tuple[str, ...]]
    TEXT_COLUMNS: ClassVar[tuple[str, ...]] = ("name",)
    case: Case
    notes: tuple[str, ...]

    def _table(self) -> Iterable[Iterable[Any]]:
        """Return the rows of the main table, each of which starts with its values for `columns`."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--format json`` prints.

        Returns
        -------
        dict
            Plain data for strict JSON. A number that a double cannot hold is a string, such as
            ``"-inf"``, and an undefined one is ``None``.
        """
        return plain_fields(self, self.FIELDS)

    def records(self) -> list[dict[str, Any]]:
        """Return the rows of the main table, keyed by `columns`, with numbers as in JSON."""
        columns = self.columns()
        return [dict(zip(columns, row, strict=True)) for row in self.iter_rows()]

    def iter_rows(self) -> Iterator[list[Any]]:
        """Yield the values of `records` one row at a time, in the order of `columns`."""
        count = len(self.columns())
        for row in self._table():
            yield list(map(plain, itertools.islice(row, count)))

    def columns(self) -> list[str]:
        """Return the keys of `records`, even if there are none."""
        return list(self.COLUMNS)

    def to_frame(self) -> "pd.DataFrame":
        """Return the main table, which ``--format csv`` prints.

        Returns
        -------
        pandas.DataFrame
            One row for each of `records`. An undefined value is ``pandas.NA``, never NaN.
        """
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


def plain(value: Any) -> Any:
    """Turn a value into what strict JSON can hold. A named tuple becomes a dictionary.

    Examples
    --------
    >>> plain({"interval": (-math.inf, 0.5), "low": None})
    {'interval': ['-inf', 0.5], 'low': None}
    """
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return json_log(value)
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def plain_fields(source: object, fields: str, **ready: Any) -> dict[str, Any]:
    """Return the attributes that `fields` lists, as plain data; `ready` supplies some directly."""
    return {
        key: ready[key] if key in ready else plain(getattr(source, key)) for key in fields.split()
    }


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
