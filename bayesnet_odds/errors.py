"""Everything a user can get wrong, under one root class."""

from collections.abc import Hashable, Iterable
from typing import Any, Self


class Error(Exception):
    """Something the user must fix: the root of every error in this package.

    Attributes
    ----------
    message : str
        The cause and what to do, without the place in a file.
    keys : tuple
        Where the fault lies, as keys of the file format: ``("nodes", "Alarm", "table")``.
        A reader turns them into a line.
    file : str or None
        The file, if the input came from one.
    line : int or None
        The line in that file.
    others : list of Error
        Further errors that were found in the same pass.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> try:
    ...     bo.Network([bo.Node("Rain", table=[0.5, 0.6])])
    ... except bo.Error as error:
    ...     print(error.keys)
    ('nodes', 'Rain', 'table')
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
        """This error, and then its `others`."""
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
    """A network, or the file that should hold it, is wrong.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> try:
    ...     bo.Network([bo.Node("Rain", table=[0.5, 0.6])])
    ... except bo.ModelError as error:
    ...     print(error)
    in the table of Rain, the probabilities sum to 1.1; make them sum to 1
    """


class CaseError(Error):
    """The hypotheses, findings or options do not fit the network.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> try:
    ...     bo.Case(bo.Network([bo.Node("Rain")]), h1="Rian=yes")
    ... except bo.CaseError as error:
    ...     print(error)
    in h1, 'Rian' is not a node of the network; did you mean 'Rain'?
    """


class ImpossibleEvidenceError(Error):
    """The network gives probability 0 to something that the case takes as true.

    Attributes
    ----------
    findings : list of str
        The nodes of a set of findings that clash, and would not if any one were dropped.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> network = bo.Network([bo.Node("H", table=0.5), bo.Node("Never", table=0)])
    >>> try:
    ...     bo.decompose(bo.Case(network, "H=yes", evidence={"Never": "yes"}))
    ... except bo.ImpossibleEvidenceError as error:
    ...     print(error.findings)
    ['Never']
    """

    def __init__(self, message: str, *keys: Hashable, findings: Iterable[str] = ()) -> None:
        super().__init__(message, *keys)
        self.findings = list(findings)


class TooLargeError(Error):
    """An input is past a stated limit, or exact inference does not fit the memory budget.

    Attributes
    ----------
    estimate : float or None
        The bytes that inference would need, or ``None`` for any other limit.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> roots = [bo.Node(f"R{i}", table=0.5) for i in range(30)]
    >>> wide = bo.Node("Wide", parents=[root.name for root in roots], table={"else": 0.5})
    >>> try:
    ...     bo.Network([*roots, wide])
    ... except bo.TooLargeError as error:
    ...     print(error.keys)
    ('nodes', 'Wide', 'parents')
    """

    def __init__(self, message: str, *keys: Hashable, estimate: float | None = None) -> None:
        super().__init__(message, *keys)
        self.estimate = estimate


class DataWarning(UserWarning):
    """Part of the input was set aside or assumed: a column, a missing marker, an encoding.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import warnings
    >>> network = bo.Network([bo.Node("Rain", table=0.2)])
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", bo.DataWarning)
    ...     case = bo.Case(network, evidence={"Rain": "NA"})
    >>> print(caught[0].message)
    Taken as unobserved: Rain (NA)
    """


class FewObservationsWarning(UserWarning):
    """Some rows that `fit` learned rest on few observations, so their numbers are rough.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import warnings
    >>> import pandas as pd
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", bo.FewObservationsWarning)
    ...     network = bo.fit([bo.Node("Rain")], pd.DataFrame({"Rain": ["yes", "no"]}))
    >>> bo.FewObservationsWarning in [warning.category for warning in caught]
    True
    """


class FitWarning(UserWarning):
    """The numbers that `fit` learned are in doubt, as EM has not settled on one answer.

    It did not converge, the data cannot identify a hidden node, or the network is too wide for it.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import warnings
    >>> import pandas as pd
    >>> data = pd.DataFrame({"Test": ["yes", "no"] * 20})
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always")
    ...     network = bo.fit([("Ill", "Test")], data, hidden="Ill")
    >>> [str(w.message)[:28] for w in caught if w.category is bo.FitWarning]
    ['the data cannot identify Ill']
    """


class LossWarning(UserWarning):
    """Part of a network or case was lost on its way to or from another tool's format.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import warnings
    >>> import tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> network = bo.Network([bo.Node("Rain", table=0.2, cost=3)])
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", bo.LossWarning)
    ...     bo.write_network(network, f"{folder.name}/rain.bif")
    >>> print(caught[0].message)
    the BIF file drops the costs
    >>> folder.cleanup()
    """


class RescaledWarning(UserWarning):
    """Some rows of a network did not quite sum to 1, and were divided by their sums.

    Published tables are often rounded. A sum more than 0.01 from 1 is an error instead.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import warnings
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", bo.RescaledWarning)
    ...     network = bo.Network([bo.Node("Die", ["a", "b", "c"], table=[0.333] * 3)])
    >>> print(caught[0].message)
    rows of Die summed to up to 0.001 away from 1, and were rescaled
    """
