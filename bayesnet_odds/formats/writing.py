"""Write networks and cases, in the format that the extension names."""

import os
import warnings
from typing import Any

from bayesnet_odds.errors import CaseError, Error, LossWarning
from bayesnet_odds.formats.native.document import case_document, case_fields
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.formats.registry import writable_format
from bayesnet_odds.formats.safe_io import write_file
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.network import Network


def write_network(network: Network | Any, path: PathLike) -> None:
    """Write a network, in the format that the extension names.

    A failed write leaves any old file whole.

    Parameters
    ----------
    network : Network or pgmpy model
        The network to write.
    path : str or path
        A ``.yaml``, ``.json``, ``.bif``, ``.net`` or ``.xdsl`` file. It may end in ``.gz``.

    Raises
    ------
    ModelError
        If the format cannot hold one of the nodes.

    Warns
    -----
    LossWarning
        If the format drops or respells something, such as labels or names.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import tempfile
    >>> network = bo.Network([bo.Node("Rain", table=0.2)])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bo.write_network(network, f"{folder}/rain.yaml")
    ...     bo.read_network(f"{folder}/rain.yaml") == network
    True
    """
    _refuse_swapped(network, path)
    _write(Case(network), path)


def write_case(case: Case, path: PathLike) -> None:
    """Write a case with its network, in one file.

    A failed write leaves any old file whole.

    Parameters
    ----------
    case : Case
        The case to write.
    path : str or path
        A ``.yaml`` or ``.json`` file, or any other that `write_network` takes.

    Warns
    -----
    LossWarning
        If the format holds only the network.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import tempfile
    >>> network = bo.Network([bo.Node("Rain", table=0.2)])
    >>> case = bo.Case(network, "Rain=yes")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bo.write_case(case, f"{folder}/rain.json")
    ...     bo.read_case(f"{folder}/rain.json") == case
    True
    """
    _refuse_swapped(case, path)
    if not isinstance(case, Case):
        raise CaseError(f"{shown(case)} is not a case; pass a Case, or use write_network")
    _write(case, path)


def _refuse_swapped(value: object, path: object) -> None:
    if isinstance(value, str | os.PathLike) and not isinstance(path, str | os.PathLike):
        raise Error("the arguments are swapped; put the path second")


def _write(case: Case, path: PathLike) -> None:
    form = writable_format(path)
    assert form.write
    try:
        write_file(path, form.write(case_document(case) if form.holds_case else case.network))
    except Error as error:
        raise error.at(os.fspath(path)) from None
    if not form.holds_case and (lost := list(case_fields(case))):
        message = f"the file holds only the network, and not the case's {listing(lost)}"
        warnings.warn(message, LossWarning, stacklevel=3)
