"""Read and write networks and cases, in the format that the extension names."""

import os
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bayesnet_odds.errors import CaseError, Error, LossWarning, ModelError
from bayesnet_odds.formats.disk import PathLike, by_extension, read_text, write_file
from bayesnet_odds.formats.foreign import genie, xmlbif
from bayesnet_odds.formats.foreign.bif import dump_bif, parse_bif
from bayesnet_odds.formats.foreign.drafts import Drafts
from bayesnet_odds.formats.foreign.hugin import dump_net, parse_net
from bayesnet_odds.formats.foreign.netica import parse_dne
from bayesnet_odds.formats.foreign.xml_tree import read_tree
from bayesnet_odds.formats.native import document, syntax
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node

MOST_LINKS = 10
"""Files in a row that each name the next as their ``network``."""


def _parse_xml(text: str) -> Network:
    root = read_tree(text)
    if root.tag not in ("bif", "smile"):
        raise ModelError("this XML is neither XMLBIF nor GeNIe's; save the network as one of them")
    build = xmlbif.network_from if root.tag == "bif" else genie.network_from
    return build(root, Drafts(text, int))


_OURS = {".yaml": syntax.load_yaml, ".yml": syntax.load_yaml, ".json": syntax.load_json}
# A reader returns a network or, for our own format, a document.
_READERS: dict[str, Callable[[str], Any]] = {
    **_OURS,
    ".bif": parse_bif,
    **dict.fromkeys([".net", ".oobn"], parse_net),
    **dict.fromkeys([".xdsl", ".xml", ".bifxml", ".xmlbif", ".xbif"], _parse_xml),
    **dict.fromkeys([".dne", ".dnet"], parse_dne),
}
_DUMPERS = {".yaml": syntax.dump_yaml, ".yml": syntax.dump_yaml, ".json": syntax.dump_json}
_EXPORTERS = {".bif": dump_bif, ".net": dump_net, ".xdsl": genie.dump_xdsl}


def read_network(path: PathLike, *, encoding: str | None = None) -> Network:
    """Read the network in a file, in the format that its extension names.

    Parameters
    ----------
    path : str or path
        A file of ours (``.yaml``, ``.json``), or of BIF (``.bif``), XMLBIF (``.xml``), HUGIN
        (``.net``), GeNIe (``.xdsl``) or Netica (``.dne``). It may end in ``.gz``.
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
    while len(paths) <= MOST_LINKS and _reader(paths[-1]) in _OURS.values():
        with located(paths[-1], encoding):
            fields = document.file_fields(parse(paths[-1], encoding))
            name = None if "nodes" in fields else fields.get("network")
        if not isinstance(name, str) or not os.path.isfile(linked := _beside(paths[-1], name)):  # noqa: PTH113
            break
        paths.append(linked)
    return paths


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


@contextmanager
def located(path: PathLike, encoding: str | None = None) -> Iterator[None]:
    """Give errors about the contents of a file its name, and their line in it."""
    _reader(path)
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
    if not places or _reader(path) not in _OURS.values():
        return [None] * len(places)
    return syntax.lines_of(read_text(path, encoding), places)


def _refuse_swapped(value: object, path: object) -> None:
    if isinstance(value, str | os.PathLike) and not isinstance(path, str | os.PathLike):
        raise Error("the arguments are swapped; put the path second")


def check_writable(path: PathLike, has_case: bool = False) -> None:
    """Refuse, before any work is done, a path whose extension will not do."""
    by_extension(path, dict.fromkeys(_DUMPERS if has_case else [*_DUMPERS, *_EXPORTERS]))


def _write(case: Case, path: PathLike) -> None:
    writers: dict[str, Callable[[Any], str]] = {**_DUMPERS, **_EXPORTERS}
    write = by_extension(path, writers)
    try:
        if write in _DUMPERS.values():
            write_file(path, write(document.case_document(case)))
            return
        write_file(path, write(case.network))
    except Error as error:
        raise error.at(os.fspath(path)) from None
    if lost := list(document.case_fields(case)):
        message = f"the file holds only the network, and not the case's {listing(lost)}"
        warnings.warn(message, LossWarning, stacklevel=3)


def _reader(path: PathLike) -> Callable[[str], Any]:
    return by_extension(path, _READERS, ModelError)


def parse(path: PathLike, encoding: str | None = None) -> Any:
    """Return the network in a file or, for our own format, its document."""
    return _reader(path)(read_text(path, encoding))


def _beside(path: PathLike, name: str) -> Path:
    return Path(path).parent / name.replace("\\", "/")


def _network(parsed: Any, path: PathLike, encoding: str | None, links: int = MOST_LINKS) -> Network:
    def read_linked(name: str) -> Network:
        linked = _beside(path, name)
        if not links:
            raise ModelError("the network paths go round in a circle; name a file that has nodes")
        if not os.path.isfile(linked):  # noqa: PTH113, as Path.is_file raises on a long name
            raise ModelError(f"there is no file {linked}; give the path from this file's folder")
        with located(linked, encoding):
            return _network(parse(linked, encoding), linked, encoding, links - 1)

    return parsed if isinstance(parsed, Network) else document.network_from(parsed, read_linked)
