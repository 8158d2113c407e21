"""Read networks and cases from files, and give each error its file and line."""

import os
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.formats.native import document, yaml_text
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.formats.registry import readable_format
from bayesnet_odds.formats.safe_io import read_text
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

MOST_LINKS = 10
"""Files in a row that each name the next as their ``network``."""


def read_network(path: PathLike, *, encoding: str | None = None) -> Network:
    """Read the network in a file, in the format that its extension names.

    Parameters
    ----------
    path : str or path
        A file of ours (``.yaml``, ``.json``), or of BIF (``.bif``), XMLBIF (``.xml``), HUGIN
        (``.net``), GeNIe (``.xdsl``), Netica (``.dne``) or UAI (``.uai``). It may end in ``.gz``.
    encoding : str, optional
        The encoding of a file that is not in UTF-8 or UTF-16.

    Returns
    -------
    Network

    Raises
    ------
    ModelError
        If the file cannot be read, or its network is wrong. The error has the file and line.

    Warns
    -----
    LossWarning
        If part of another tool's file is not read.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import tempfile
    >>> network = bo.Network([bo.Node("Rain", table=0.2)])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bo.write_network(network, f"{folder}/rain.bif")
    ...     bo.read_network(f"{folder}/rain.bif")
    <Network of 1 node: Rain>
    """
    with located(path, encoding):
        return _network(parse(path, encoding), path, encoding)


def read_case(path: PathLike, *, encoding: str | None = None) -> Case:
    """Read a case with its network. A file with only a network gives a case with no hypotheses.

    Parameters
    ----------
    path : str or path
        Any file that `read_network` takes.
    encoding : str, optional
        The encoding of a file that is not in UTF-8 or UTF-16.

    Returns
    -------
    Case

    Raises
    ------
    ModelError
        If the file cannot be read, or its network is wrong. The error has the file and line.
    CaseError
        If the hypotheses or findings do not fit the network.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "rain.yaml")
    ...     _ = path.write_text("{nodes: {Rain: {table: 0.2}}, h1: Rain=yes}")
    ...     bo.read_case(path)
    <Case: Rain=yes against Rain=no; 0 findings>
    """
    with located(path, encoding):
        parsed = parse(path, encoding)
        network = _network(parsed, path, encoding)
        return Case(network) if parsed is network else document.case_from(parsed, network)


def read_nodes(path: PathLike, encoding: str | None = None) -> tuple[Sequence[Node], Any]:
    """Read the nodes and constants of a file whose nodes need have no tables."""
    *_, last = linked_files(path, encoding)
    with located(last, encoding):
        parsed = parse(last, encoding)
        if not isinstance(parsed, Network) and "network" not in document.file_fields(parsed):
            fields = document.file_fields(parsed)
            return document.nodes_from(fields), fields.get("constants")
        network = _network(parsed, last, encoding)
        return network.nodes, network.constants


def read_case_on(path: PathLike, network: Network, encoding: str | None = None) -> Case:
    """Put the case of a file to another network."""
    with located(path, encoding):
        parsed = parse(path, encoding)
        return Case(network) if isinstance(parsed, Network) else document.case_from(parsed, network)


def linked_files(path: PathLike, encoding: str | None = None) -> list[PathLike]:
    """Return a file, the one that it names as its ``network``, and so on."""
    paths = [path]
    while len(paths) <= MOST_LINKS and readable_format(paths[-1]).holds_case:
        with located(paths[-1], encoding):
            fields = document.file_fields(parse(paths[-1], encoding))
            name = None if "nodes" in fields else fields.get("network")
        linked = _linked_path(paths[-1], name) if isinstance(name, str) else ""
        if not os.path.isfile(linked):  # noqa: PTH113
            break
        paths.append(linked)
    return paths


@contextmanager
def located(path: PathLike, encoding: str | None = None) -> Iterator[None]:
    """Give errors about the contents of a file its name, and their line in it."""
    readable_format(path)  # a wrong extension is refused before any line is looked for
    try:
        yield
    except Error as error:
        lost = [e for e in error.all if e.file is None and e.line is None]
        lines = lines_in(path, [fault.keys for fault in lost], encoding)
        for fault, line in zip(lost, lines, strict=True):
            fault.line = line
        raise error.at(os.fspath(path)) from None


def lines_in(
    path: PathLike, places: Sequence[Sequence[Hashable]], encoding: str | None = None
) -> list[int | None]:
    """Return the line of each place, given by its keys, in a file of our own format."""
    if not places or not readable_format(path).holds_case:
        return [None] * len(places)
    return yaml_text.lines_of(read_text(path, encoding), places)


def parse(path: PathLike, encoding: str | None = None) -> Any:
    """Return the network in a file or, for our own format, its document."""
    return readable_format(path).read(read_text(path, encoding))


def _linked_path(path: PathLike, name: str) -> Path:
    return Path(path).parent / name.replace("\\", "/")


def _network(parsed: Any, path: PathLike, encoding: str | None, links: int = MOST_LINKS) -> Network:
    def read_linked(name: str) -> Network:
        linked = _linked_path(path, name)
        if not links:
            raise ModelError("the network paths go round in a circle; name a file that has nodes")
        if not os.path.isfile(linked):  # noqa: PTH113, as Path.is_file raises on a long name
            raise ModelError(f"there is no file {linked}; give the path from this file's folder")
        with located(linked, encoding):
            return _network(parse(linked, encoding), linked, encoding, links - 1)

    return parsed if isinstance(parsed, Network) else document.network_from(parsed, read_linked)
