"""Everything a user can get wrong, under one root class."""

from collections.abc import Hashable, Iterable
from typing import Any, Self


class Error(Exception):
    """Something the user must fix.

    Attributes
    ----------
    keys
        Where the fault lies, as keys of the file format: ``("nodes", "Alarm", "table")``.
        A reader turns them into a line.
    file, line
        The place in a file, if the input came from one.
    others
        Further errors that were found in the same pass.
    """

    def __init__(self, message: str, *keys: Hashable) -> None:
        super().__init__(message)
        self.message = message
        self.keys = keys
        self.file: str | None = None
        self.line: int | None = None
        self.others: list[Error] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """Cross from a worker process whole."""
        return type(self), (self.message,), vars(self)

    def __str__(self) -> str:
        place = [self.file, f"line {self.line}" if self.line else None]
        return f"{', '.join(filter(None, place))}: {self.message}" if any(place) else self.message

    @property
    def all(self) -> list["Error"]:
        return [self, *self.others]

    def under(self, *keys: Hashable, context: str = "") -> Self:
        """Add the enclosing keys, and words for them, as the error travels outwards."""
        for error in self.all:
            error.keys = (*keys, *error.keys)
            error.message = f"{context}, {error.message}" if context else error.message
        return self

    def at(self, file: str | None, line: int | None = None) -> Self:
        """Add the place in a file, unless a file further in has claimed the error."""
        for error in self.all:
            if error.file is None:
                error.file, error.line = file, error.line or line
        return self


class Faults(list[Error]):
    """Gathers the error of each ``with`` block, so that one does not hide the next."""

    MOST = 50

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if not isinstance(error, Error):
            return False
        self.extend(error.all)
        error.others = []
        if len(self) >= self.MOST or isinstance(error, TooLargeError):
            self.raise_any()
        return True

    def raise_any(self) -> None:
        """Raise the first error, with the rest as its `others`."""
        if self:
            self[0].others = self[1:]
            raise self[0] from None


class ModelError(Error):
    """A network, or the file that should hold it, is wrong."""


class CaseError(Error):
    """The hypotheses, findings or options do not fit the network."""


class ImpossibleEvidenceError(Error):
    """The network gives probability 0 to something that the case takes as true.

    Attributes
    ----------
    findings
        The nodes of a clashing set of findings, from which none can be dropped.
    """

    def __init__(self, message: str, *keys: Hashable, findings: Iterable[str] = ()) -> None:
        super().__init__(message, *keys)
        self.findings = list(findings)


class TooLargeError(Error):
    """An input is past a stated limit, or exact inference does not fit the memory budget.

    Attributes
    ----------
    estimate
        The bytes that inference would need, or ``None`` for any other limit.
    """

    def __init__(self, message: str, *keys: Hashable, estimate: float | None = None) -> None:
        super().__init__(message, *keys)
        self.estimate = estimate


class DataWarning(UserWarning):
    """Part of the input was set aside or assumed: a column, a missing marker, an encoding."""


class FewObservationsWarning(UserWarning):
    """Some fitted rows rest on few observations."""


class LossWarning(UserWarning):
    """Part of a network or case was lost on its way to or from another tool's format."""


class RescaledWarning(UserWarning):
    """Some rows of a network did not quite sum to 1."""
