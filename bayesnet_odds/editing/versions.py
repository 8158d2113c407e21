"""One version of the text, with the case that it holds."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from bayesnet_odds.editing.documents import Document, copy_of, get, is_same, key_in, put
from bayesnet_odds.editing.formulas import map_texts
from bayesnet_odds.editing.neutral import with_tables
from bayesnet_odds.editing.notices import recorded
from bayesnet_odds.editing.splicing import Source
from bayesnet_odds.editing.storage import Stamp, stamp_of
from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.formats.native.document import case_from, file_fields
from bayesnet_odds.formats.native.json_text import JsonObject
from bayesnet_odds.formats.native.yaml_text import lines_of
from bayesnet_odds.formats.reading import located, outline_in
from bayesnet_odds.formats.registry import readable_format
from bayesnet_odds.model.case import CASE_KEYS, Case
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.templates.expansion import Expanded
from bayesnet_odds.model.templates.template import Instance

MODEL_KEYS = ("network", "constants", "templates", "nodes")


class Model:
    """A `text` that has been read: its `network`, or the `problem` that it has.

    `links` has a stamp for each file that it names, from just before that was read.
    `actions` are those of an influence diagram that is its ``network``.
    `unused` tells of a constant that it adds to that network and does not use yet. A file may not.
    """

    def __init__(self, text: str, path: Path, encoding: str | None) -> None:
        self.text, self.path, self.encoding = text, path, encoding
        self.is_json = readable_format(path).name == "JSON"
        self.source = Source("", self.is_json)
        self.network: Network | None = None
        self.problem: Error | None = None
        self.actions: Document = {}
        self.unused: list[Error] = []
        self.links: dict[Path, Stamp] = {}
        with recorded() as self.warnings:
            try:
                self.source = Source(text, self.is_json)
                self.network = self._network()
            except Error as error:
                self.problem = error

    def _network(self) -> Network | None:
        fields = file_fields(self.source.document)
        if "network" not in fields and fields.get("nodes", {}) == {}:
            return None
        outline, actions = outline_in(
            self.source.document, self.path, self.encoding, self._note_link, self.unused.append
        )
        self.actions = copy_of(actions or {})
        return outline if isinstance(outline, Network) else Network(with_tables(outline))

    def _note_link(self, path: Path) -> None:
        self.links.setdefault(path, stamp_of(path))

    @property
    def is_stale(self) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in self.links.items())

    @cached_property
    def expanded(self) -> Expanded | None:
        """What tells the meaning of a name in each instance, if there are instances."""
        network = self.network
        return Expanded(network.template) if network and network.instances else None

    @cached_property
    def replaceable(self) -> set[str]:
        """The nodes that the file would have without any written under its own ``nodes``."""
        members = self.network.template.nodes if self.network else ()
        names = {
            n for member in members if isinstance(member, Instance) for n in member.node_names()
        }
        if linked := get(self.source.document, "network"):
            with recorded():
                base, _ = outline_in({"network": linked}, self.path, self.encoding, self._note_link)
            names.update(base.names)
        return names


class UndoPoint(NamedTuple):
    """All that undo must keep of a version."""

    text: str
    changes: Document


@dataclass(frozen=True)
class Version:
    """A model, with `changes` to the keys of its case. They need no parsing, so a click is fast."""

    model: Model
    changes: Document = field(default_factory=dict)

    @property
    def undo_point(self) -> UndoPoint:
        return UndoPoint(self.model.text, self.changes)

    @cached_property
    def document(self) -> Document:
        if not self.changes:
            return self.model.source.document
        document = dict(self.model.source.document)
        for key, value in self.changes.items():
            put(document, key, value)
        return document

    @property
    def borrows_actions(self) -> bool:
        return bool(self.model.actions) and get(self.document, "actions") is None

    @property
    def whole_document(self) -> Document:
        """The document, with any actions that it takes from its network."""
        borrowed = {key_in(self.document, "actions"): self.model.actions}
        return self.document | borrowed if self.borrows_actions else self.document

    @cached_property
    def text(self) -> str:
        return self.model.source.text_of(self.document) if self.changes else self.model.text

    @cached_property
    def _outcome(self) -> Case | Error | None:
        if self.model.network is None:
            return self.model.problem
        fields = {key: value for key, value in self.whole_document.items() if value is not None}
        if self.model.is_json:  # in which a null is no slip
            fields = {k: JsonObject(v) if isinstance(v, dict) else v for k, v in fields.items()}
        try:
            with recorded():
                return case_from(fields, self.model.network)
        except Error as error:
            return error

    @property
    def case(self) -> Case | None:
        return self._outcome if isinstance(self._outcome, Case) else None

    @property
    def error(self) -> Error | None:
        return self._outcome if isinstance(self._outcome, Error) else None

    @cached_property
    def problem(self) -> Error | None:
        """The `error`, with its file and line."""
        if self.error is None:
            return None
        path = os.fspath(self.model.path)
        own = [fault for fault in self.error.at(path).all if fault.file == path and not fault.line]
        for fault, line in zip(own, lines_of(self.text, [f.keys for f in own]), strict=True):
            fault.line = line
        try:
            with recorded(), located(path, self.model.encoding):
                raise self.error
        except Error:
            return self.error

    def with_document(self, document: Document) -> "Version":
        """Return the version that holds another document."""
        model, written = self.model, self.model.source.document
        if self.borrows_actions and is_same(get(document, "actions"), model.actions):
            put(document, "actions", None)
        # Whether a constant that is added to another file's is used may turn on the actions.
        keys = (*MODEL_KEYS, "actions") if get(written, "network") else MODEL_KEYS
        if all(is_same(get(document, key), get(written, key)) for key in keys):
            values: dict[str, Any] = {key: get(document, key) for key in CASE_KEYS}
            changes = {k: v for k, v in values.items() if not is_same(v, get(written, k))}
            return replace(self, changes=changes)
        new = Model(model.source.text_of(document), model.path, model.encoding)
        _require_same(new.source.document, document)
        return Version(new)

    def check_text(self) -> None:
        """Make sure that the text says what was meant, before it replaces the user's."""
        if self.model.unused:
            name = self.model.unused[0].keys[-1]
            raise ModelError(f"nothing uses the constant {name} yet; use or delete it, then save")
        if self.changes:
            try:
                written = Source(self.text, self.model.is_json).document
            except Error:
                written = {}
            _require_same(written, self.document)


def _require_same(written: Document, meant: Document) -> None:
    # Folded text at the very end of a file gains a line end when more follows it.
    if written != meant and map_texts(written, str.rstrip) != map_texts(meant, str.rstrip):
        raise ModelError("this cannot be fitted into the file's text; make the change by hand")
