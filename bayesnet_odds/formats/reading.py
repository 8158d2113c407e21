"""Read networks and cases from files, and give each error its file and line."""

import os
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bayesnet_odds.errors import Error, ModelError, TooLargeError
from bayesnet_odds.formats.native import document, yaml_text
from bayesnet_odds.formats.native.outline import OutlineReader
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.formats.registry import readable_format
from bayesnet_odds.formats.safe_io import read_text
from bayesnet_odds.model.actions import Actions
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import as_name
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.templates.expansion import Expanded
from bayesnet_odds.model.templates.template import Template

MOST_LINKS = 10
"""Files in a row that each name the next as their ``network``, or as a template."""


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

    Another tool's influence diagram gives a case with `actions`, if it has one decision on which
    only utilities depend. A file that names it as its ``network`` takes them, if it has none.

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
        parsed, links = parse(path, encoding), _Links(encoding)
        outline = links.outline(parsed, path)
        network = outline if isinstance(outline, Network) else Network(outline)
        return _case(parsed, network, links.actions.get(os.path.realpath(path)))


def read_outline(path: PathLike, encoding: str | None = None) -> Template:
    """Read what a file has written, without building it, so that its nodes need have no tables."""
    with located(path, encoding):
        return _as_template(_Links(encoding).outline(parse(path, encoding), path))


def outline_in(
    parsed: Any,
    path: PathLike,
    encoding: str | None,
    on_link: Callable[[Path], object],
    on_unused: Callable[[Error], object] | None = None,
) -> tuple[Template | Network, Actions | None]:
    """Return what a document would have written at a path, and the actions of its ``network``.

    `on_link` hears of each file that is named, before it is read. `on_unused` is given the error
    about a constant that the document adds and does not use, which is otherwise raised.
    """
    links = _Links(encoding, on_link)
    return links.outline(parsed, path, on_unused), links.actions.get(os.path.realpath(path))


def read_case_on(path: PathLike, network: Network, encoding: str | None = None) -> Case:
    """Put the case of a file to another network."""
    with located(path, encoding):
        parsed, links = parse(path, encoding), _Links(encoding)
        with warnings.catch_warnings(action="ignore"):  # they were given when its network was read
            links.outline(parsed, path)
        return _case(parsed, network, links.actions.get(os.path.realpath(path)))


def linked_files(path: PathLike, encoding: str | None = None) -> list[PathLike]:
    """Return a file, and all that it names as its ``network`` or as templates, at any depth."""
    paths, seen = [path], {os.path.realpath(path)}
    for file in paths:
        if not readable_format(file).holds_case:
            continue
        with located(file, encoding):
            fields = document.file_fields(parse(file, encoding))
        for name in document.paths_in(fields):
            linked = _linked_path(file, name)
            if os.path.isfile(linked) and os.path.realpath(linked) not in seen:  # noqa: PTH113
                seen.add(os.path.realpath(linked))
                paths.append(linked)
    return paths


@contextmanager
def located(path: PathLike, encoding: str | None = None) -> Iterator[None]:
    """Give errors about the contents of a file its name, and their line in it."""
    readable_format(path)  # a wrong extension is refused before any line is looked for
    try:
        yield
    except Error as error:
        error.at(os.fspath(path))
        for file in {str(fault.file) for fault in error.all if fault.keys}:
            lost = [e for e in error.all if e.file == file and e.line is None and e.keys]
            lines = lines_in(file, [fault.keys for fault in lost], encoding)
            for fault, line in zip(lost, lines, strict=True):
                fault.line = line
        raise error from None


def with_places(
    remarks: Sequence[Error], network: Network, path: PathLike, encoding: str | None = None
) -> list[Error]:
    """Give remarks on a network their file and line. Of those on a template's node, keep one."""
    if not remarks:
        return []
    first, *first.others = remarks
    template = network.template
    try:
        with located(path, encoding):
            raise (Expanded(template) if template.levels else template).locate(first)
    except Error as error:
        return error.all


def lines_in(
    path: PathLike, places: Sequence[Sequence[Hashable]], encoding: str | None = None
) -> list[int | None]:
    """Return the line of each place, given by its keys, in a file of our own format."""
    if not places or not readable_format(path).holds_case:
        return [None] * len(places)
    return yaml_text.lines_of(read_text(path, encoding), places)


def parse(path: PathLike, encoding: str | None = None) -> Any:
    """Return a file's network, an influence diagram's case, or our own format's document."""
    return readable_format(path).read(read_text(path, encoding))


def _linked_path(path: PathLike, name: str) -> Path:
    return Path(path).parent / name.replace("\\", "/")


def _network(parsed: Any, path: PathLike, encoding: str | None) -> Network:
    outline = _Links(encoding).outline(parsed, path)
    return outline if isinstance(outline, Network) else Network(outline)


def _case(parsed: Any, network: Network, actions: Actions | None) -> Case:
    """Build a file's case. If it has none of its own, it takes an influence diagram's `actions`."""
    if isinstance(parsed, Network | Case):
        return Case(network, actions=actions)
    case = document.case_from(parsed, network)
    if actions and "actions" not in document.file_fields(parsed):
        return case.replace(actions=actions)
    return case


def _as_template(outline: Template | Network) -> Template:
    return outline.template if isinstance(outline, Network) else outline


class _Links:
    """Follows the paths in a file. Each file is read once, so it is one template to all."""

    def __init__(
        self, encoding: str | None, on_link: Callable[[Path], object] = lambda _: None
    ) -> None:
        self.encoding, self.on_link = encoding, on_link
        self.read: dict[str, Template | Network] = {}
        self.open: list[str] = []
        self.actions: dict[str, Actions] = {}  # of each influence diagram, and files built on it

    def outline(
        self, parsed: Any, path: PathLike, on_unused: Callable[[Error], object] | None = None
    ) -> Template | Network:
        """Return what a file has written or, for another tool's file, its network."""
        if isinstance(parsed, Case):
            self.actions[os.path.realpath(path)], parsed = parsed.actions, parsed.network
        if isinstance(parsed, Network):
            vars(parsed.template)["name"] = Path(path).name.partition(".")[0] or "Network"
            return parsed
        fields, base = document.file_fields(parsed), None
        self.open.append(os.path.realpath(path))
        try:
            if "network" in fields:
                try:
                    name = as_name(fields["network"], "the network's path", ModelError)
                    base = self._follow(path, name)
                except Error as error:
                    raise error if error.file else error.under("network") from None
                if actions := self.actions.get(os.path.realpath(_linked_path(path, name))):
                    self.actions[self.open[-1]] = actions
                if fields.keys().isdisjoint(("constants", "templates", "nodes")):
                    return base
            reader = OutlineReader(
                fields,
                os.fspath(path),
                lambda name: _as_template(self._follow(path, name)),
                None if base is None else _as_template(base),
            )
            return reader.outline(Path(path).name.partition(".")[0] or "Network", on_unused)
        finally:
            self.open.pop()

    def _follow(self, path: PathLike, name: str) -> Template | Network:
        linked = _linked_path(path, name)
        self.on_link(linked)
        if not os.path.isfile(linked):  # noqa: PTH113, as Path.is_file raises on a long name
            raise ModelError(f"there is no file {linked}; give the path from this file's folder")
        if (real := os.path.realpath(linked)) in self.open:
            raise ModelError("the network paths go round in a circle; name a file that has nodes")
        if len(self.open) > MOST_LINKS:
            raise TooLargeError(
                f"more than {MOST_LINKS} files name one another in a row; join some"
            )
        if real not in self.read:
            with located(linked, self.encoding):
                self.read[real] = self.outline(parse(linked, self.encoding), linked)
        return self.read[real]
