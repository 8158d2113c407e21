"""All the errors of a file at once, found by leaving out each faulty part and reading on."""

import contextlib
import difflib
from collections.abc import Iterator
from typing import Any

from bayesnet_odds.errors import Error
from bayesnet_odds.formats.native.document import FILE_KEYS, case_from, is_instance, node_from
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.formats.reading import located, parse, read_case, read_network
from bayesnet_odds.model.kinds import KINDS
from bayesnet_odds.model.names import fold
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node


def errors_in(path: PathLike, encoding: str | None = None) -> list[Error]:
    """Return a file's errors in the order of their lines, without those that follow from others."""
    found: dict[str, Error] = {}

    @contextlib.contextmanager
    def noting(muted: set[str]) -> Iterator[None]:
        try:
            with located(path, encoding):
                yield
        except Error as fault:
            errors = [error for error in fault.all if muted.isdisjoint(error.keys[1:2])]
            found.update({str(error): error for error in errors})

    with noting(set()):
        read_case(path, encoding=encoding)
    with contextlib.suppress(Error):  # nothing can be read past a slip in the syntax
        document = parse(path, encoding) if found else None
        if isinstance(document, dict):
            fields = {fold(k): v for k, v in document.items() if fold(k) in FILE_KEYS and v}
            nodes, unsound, stateless = [], set[str](), set[str]()
            listed = fields.get("nodes")
            if isinstance(listed, dict) and (
                "network" in fields or any(map(is_instance, listed.values()))
            ):
                listed = None  # its nodes cannot be judged without the others
            for name, written in listed.items() if isinstance(listed, dict) else ():
                with noting(set()):
                    node_from(name, written)
                nodes.append(_without_faulty_keys(name, written, unsound, stateless))
            unsound.update(node.name for node in nodes if stateless.intersection(node.parents))
            if nodes:
                with noting(unsound):
                    Network(nodes, fields.get("constants"))
            roots = [Node(node.name, **node.definition.placeholder()) for node in nodes]
            outline = Network(roots) if roots else read_network(path, encoding=encoding)
            if roots and "actions" in fields:  # which may name the constants, if those are sound
                actions = fields.pop("actions")
                with contextlib.suppress(Error):
                    outline = Network(roots, fields.get("constants"))
                    fields["actions"] = actions
            with noting(stateless):
                unsure = ("h1", "h2", "actions") if stateless else ()
                fields = {k: v for k, v in fields.items() if k not in unsure}
                case_from(fields, outline)
    return sorted(found.values(), key=lambda error: (str(error.file), error.line or 0))


def _without_faulty_keys(name: str, written: Any, unsound: set[str], stateless: set[str]) -> Node:
    """Make a node without its faulty keys, and note whether it lost any that matter."""
    try:
        return node_from(name, written)
    except Error as fault:
        dropped = {fold(str(key)) for error in fault.all for key in error.keys[2:3]}
    vital = ("states", "parents", *KINDS)
    lost = {near for key in dropped for near in difflib.get_close_matches(key, vital, 1)}
    unsound.update([name] if lost or not dropped else [])
    stateless.update([name] if lost - {"parents", "table"} or not dropped else [])
    if not dropped or dropped.isdisjoint(map(fold, written)):
        return Node(name)
    rest = {key: value for key, value in written.items() if fold(key) not in dropped}
    return _without_faulty_keys(name, rest, unsound, stateless)
