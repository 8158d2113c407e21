"""The numbers of one row, with the constants and formulas that they came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesnet_odds.model.formulas.parsing import Formula

if TYPE_CHECKING:
    pass

ROUNDING = 1e-12
"""What adding up doubles may leave over."""


@dataclass(frozen=True, slots=True, eq=False)
class RowValues:
    """A row's number for each state, with what a sensitivity analysis must know of its form.

    `constants` and `formulas` are keyed by the position of the state. A formula under ``None``
    gives the whole row. One that names nodes is pending until the table is made.
    """

    values: list[float]
    stated: int = 0  # of two states, the one whose number was written
    constants: Mapping[int, str] | None = None
    formulas: Mapping[int | None, Formula] | None = None
    is_pending: bool = False
    is_rest_implied: bool = False

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RowValues):
            return False
        if (self.is_pending or other.is_pending) and self.formulas != other.formulas:
            return False
        return np.allclose(self.values, other.values, 1e-15, 0)

    @property
    def named(self) -> list[str]:
        """The constants that stand by themselves for an entry, or for the whole row."""
        whole = (self.formulas or {}).get(None)
        if whole and not self.is_pending:
            return list(whole.names)
        return list((self.constants or {}).values())
